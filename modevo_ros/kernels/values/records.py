"""Dataclasses in compiled routines: their constructors, fields and properties, `replace` and `==`."""

import dataclasses
import functools
import inspect
import operator
from typing import Any, TypeVar, dataclass_transform

from llvmlite import ir
from numba.core import types
from numba.core.imputils import lower_getattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr

from modevo_ros.kernels.values.heap import BlockType, RecordType, TextType, load, new_block, type_for, word_address
from modevo_ros.kernels.values.routines import call, define, signature_of

Class = TypeVar("Class", bound=type)


@dataclass_transform(frozen_default=True)
def record(cls: Class) -> Class:
    """Make a class a frozen dataclass that routines can construct. They can read any dataclass that they are given."""
    dataclasses.dataclass(frozen=True)(cls)

    def typer(*args: Any, **keywords: Any) -> Any:
        return type_for(cls)(*type_for(cls).fields.values()).replace(pysig=inspect.signature(cls))

    define(cls, typer)(lambda context, builder, signature, args: new_block(context, builder, args, signature.args))
    return cls


@infer_getattr
class _Attributes(AttributeTemplate):
    key = RecordType

    def generic_resolve(self, kind: RecordType, name: str) -> Any:
        member = getattr(kind.cls, name, None)
        return (
            signature_of(member.fget, kind.cls).return_type if isinstance(member, property) else kind.fields.get(name)
        )


@lower_getattr_generic(RecordType)
def _get(context: Any, builder: ir.IRBuilder, kind: RecordType, block: ir.Value, name: str) -> ir.Value:
    if name not in kind.fields:
        return call(context, builder, getattr(kind.cls, name).fget, [block], kind.cls)
    return load(builder, word_address(builder, block, list(kind.fields).index(name)), kind.fields[name])


def _type_replace(kind: RecordType, /, **changes: Any) -> Any:
    names = [inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD) for name in ("_original", *changes)]
    return kind(kind, *(kind.fields[name] for name in changes)).replace(pysig=inspect.Signature(names))


@define(dataclasses.replace, _type_replace, RecordType)
def _replace(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
    kind, changes = signature.return_type, dict(zip(signature.pysig.parameters, args, strict=True))
    values = [changes[name] if name in changes else _get(context, builder, kind, args[0], name) for name in kind.fields]
    return new_block(context, builder, values, list(kind.fields.values()))


def _type_equal(kind: RecordType | TextType, other: types.Type) -> Any:
    fields = kind.fields.values() if isinstance(kind, RecordType) else ()
    return None if kind != other or any(isinstance(field, BlockType) for field in fields) else types.boolean(kind, kind)


@define(operator.eq, _type_equal, RecordType)
def _equal_records(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
    kind, alike = signature.args[0], []
    for name, field in kind.fields.items():
        compare = builder.fcmp_ordered if field == types.float64 else builder.icmp_signed
        alike.append(compare("==", *(_get(context, builder, kind, block, name) for block in args)))
    return functools.reduce(builder.and_, alike)


@define(operator.eq, _type_equal, TextType)
def _equal_texts(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
    return builder.icmp_signed("==", *args)

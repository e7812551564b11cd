"""Lists and tuples in named memory, for numba: indexing and, in a checked stage, `len`, `for` and unpacking."""

import operator
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.imputils import RefType, iternext_impl
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

from modevo_ros.kernels.faults import checked_index
from modevo_ros.kernels.layout import Series
from modevo_ros.kernels.memory import load, store
from modevo_ros.kernels.memory_types import ListIteratorType, ListType, MemoryType, type_of

_INTP = cgutils.intp_t


def _item_type(kind: Any) -> Any:
    """Return the type of a list's items, or None if `kind` is no list."""
    is_list = isinstance(kind, MemoryType) and isinstance(kind.layout, Series)
    return type_of(kind.layout.item, kind.checked) if is_list else None


def _place(builder: ir.IRBuilder, kind: MemoryType, start: ir.Value, index: ir.Value) -> ir.Value:
    return builder.gep(start, [builder.mul(index, _INTP(kind.layout.item.size))])


def _checked_place(builder: ir.IRBuilder, kind: MemoryType, value: ir.Value, index: ir.Value) -> ir.Value:
    start, length = kind.unpack(builder, value)
    return _place(builder, kind, start, checked_index(builder, index, length) if kind.checked else index)


@infer_global(operator.getitem)
class _GetItem(AbstractTemplate):
    def generic(self, args: Any, keywords: Any) -> Any:
        item = _item_type(args[0])
        return item(args[0], types.intp) if item is not None and isinstance(args[1], types.Integer) else None


@infer_global(operator.setitem)
class _SetItem(AbstractTemplate):
    def generic(self, args: Any, keywords: Any) -> Any:
        item = _item_type(args[0])
        return (
            types.none(args[0], types.intp, item) if item is not None and isinstance(args[1], types.Integer) else None
        )


@infer_global(len)
class _Length(AbstractTemplate):
    def generic(self, args: Any, keywords: Any) -> Any:
        return types.intp(*args) if isinstance(args[0], ListType) else None


@lower_builtin(operator.getitem, MemoryType, types.intp)
def _get_item(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
    kind = signature.args[0]
    return load(context, builder, _checked_place(builder, kind, *args), kind.layout.item, kind.checked)


@lower_builtin(operator.setitem, MemoryType, types.intp, types.Any)
def _set_item(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
    kind = signature.args[0]
    store(context, builder, _checked_place(builder, kind, *args[:2]), kind.layout.item, signature.args[2], args[2])
    return context.get_dummy_value()


@lower_builtin(len, ListType)
def _length(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
    return signature.args[0].unpack(builder, args[0])[1]


@register_model(ListIteratorType)
class _IteratorModel(models.StructModel):
    def __init__(self, manager: Any, iterator: ListIteratorType) -> None:
        super().__init__(manager, iterator, [("items", iterator.items), ("index", types.EphemeralPointer(types.intp))])


@lower_builtin("getiter", ListType)
def _iterate(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
    return cgutils.make_anonymous_struct(builder, [args[0], cgutils.alloca_once_value(builder, _INTP(0))])


@lower_builtin("iternext", ListIteratorType)
@iternext_impl(RefType.UNTRACKED)
def _next(context: Any, builder: ir.IRBuilder, signature: Any, args: Any, result: Any) -> None:
    kind, (items, counter) = signature.args[0].items, cgutils.unpack_tuple(builder, args[0], 2)
    (start, length), index = kind.unpack(builder, items), builder.load(counter)
    valid = builder.icmp_signed("<", index, length)
    result.set_valid(valid)
    with builder.if_then(valid):
        result.yield_(load(context, builder, _place(builder, kind, start, index), kind.layout.item, checked=True))
        builder.store(builder.add(index, _INTP(1)), counter)

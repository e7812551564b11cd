"""Named memory for numba: in a kernel, `s.x` and `s.cylinders[i].y` are loads and stores at a layout's offsets."""

import operator
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.imputils import lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model

from modevo_ros.kernels.lanes import LANES, Lanes, Words, lanes_type, words_type
from modevo_ros.kernels.layout import Bounded, Leaf, Series, Structure

_FLOAT = ir.FloatType()
_LEAF_TYPES = {
    "lanes": lanes_type,
    "words": words_type,
    "index": types.intp,
    "float": types.float32,
    "int": types.intp,
    "bool": types.boolean,
}


class MemoryType(types.Type):
    """A pointer to float32 memory that has a layout. It is not reference-counted, so passing it is free."""

    def __init__(self, layout: Structure | Series) -> None:
        self.layout = layout
        super().__init__(layout.name if isinstance(layout, Structure) else f"list[{type_of(layout.item)}]")

    @property
    def key(self) -> Any:
        return self.layout


class StackType(types.Type):
    """A `Stack`'s memory and its capacity. That is no part of the type, so one function serves every size."""

    def __init__(self, item: Leaf | Structure) -> None:
        self.item = item
        super().__init__(f"Stack[{type_of(item)}]")

    @property
    def key(self) -> Any:
        return self.item


def type_of(layout: Any) -> types.Type:
    if isinstance(layout, Bounded):
        return StackType(layout.item)
    return _LEAF_TYPES[layout.kind] if isinstance(layout, Leaf) else MemoryType(layout)


@register_model(MemoryType)
class _MemoryModel(models.PrimitiveModel):
    def __init__(self, manager: Any, memory: MemoryType) -> None:
        super().__init__(manager, memory, _FLOAT.as_pointer())


@register_model(StackType)
class _StackModel(models.PrimitiveModel):
    def __init__(self, manager: Any, stack: StackType) -> None:
        super().__init__(manager, stack, ir.LiteralStructType([_FLOAT.as_pointer(), cgutils.intp_t]))


def load(context: Any, builder: ir.IRBuilder, pointer: ir.Value, layout: Any) -> ir.Value:
    """LLVM code for the value at `pointer`: a number or a vector itself, and anything larger by reference."""
    if isinstance(layout, Bounded):
        return cgutils.make_anonymous_struct(builder, [pointer, cgutils.intp_t(layout.capacity)])
    if isinstance(layout, Series) and layout.indirect:
        return builder.gep(pointer, [builder.fptosi(builder.load(pointer), cgutils.intp_t)])
    if not isinstance(layout, Leaf):
        return pointer
    kind = type_of(layout)
    if layout.size == LANES:
        return builder.load(builder.bitcast(pointer, kind.llvm.as_pointer()), align=4)
    if layout.kind == "index":
        return builder.sext(builder.load(builder.bitcast(pointer, cgutils.int32_t.as_pointer())), cgutils.intp_t)
    return context.cast(builder, builder.load(pointer), types.float32, kind)


def store(context: Any, builder: ir.IRBuilder, pointer: ir.Value, layout: Any, kind: Any, value: Any) -> None:
    """LLVM code that writes `value`, of numba's type `kind`. A record is copied."""
    if not (layout.size == LANES and isinstance(layout, Leaf)) and not _is_record(layout):
        raise TypeError("a kernel can assign only to Lanes fields; settings are read-only")
    value = context.cast(builder, value, kind, type_of(layout))
    if isinstance(layout, Structure):
        move(builder, pointer, value, cgutils.intp_t(layout.size))
        return
    if layout.kind == "index":
        value = builder.trunc(value, cgutils.int32_t)
    builder.store(value, builder.bitcast(pointer, value.type.as_pointer()), align=4)


def _is_record(layout: Any) -> bool:
    """An `Index`, or a structure of only those and stacks."""
    if isinstance(layout, Structure):
        return all(isinstance(field, Bounded) or _is_record(field) for *_, field in layout.fields)
    return isinstance(layout, Leaf) and layout.kind == "index"


def move(builder: ir.IRBuilder, target: ir.Value, source: ir.Value, slots: ir.Value) -> None:
    """LLVM code that copies memory, which may overlap."""
    cgutils.raw_memmove(builder, target, source, slots, cgutils.intp_t(4))


def _item(builder: ir.IRBuilder, series: Series, start: ir.Value, index: ir.Value) -> ir.Value:
    return builder.gep(start, [builder.mul(index, index.type(series.item.size))])


def _is_series(kind: Any) -> bool:
    return isinstance(kind, MemoryType) and isinstance(kind.layout, Series)


@infer_getattr
class _Fields(AttributeTemplate):
    key = MemoryType

    def generic_resolve(self, memory: MemoryType, name: str) -> Any:
        field = memory.layout.find(name) if isinstance(memory.layout, Structure) else None
        return field and type_of(field[1])


@lower_getattr_generic(MemoryType)
def _get_field(context: Any, builder: ir.IRBuilder, memory: Any, start: ir.Value, name: str) -> ir.Value:
    offset, layout = memory.layout.find(name)
    return load(context, builder, builder.gep(start, [cgutils.intp_t(offset)]), layout)


@lower_setattr_generic(MemoryType)
def _set_field(context: Any, builder: ir.IRBuilder, signature: Any, args: Any, name: str) -> None:
    offset, layout = signature.args[0].layout.find(name)
    store(context, builder, builder.gep(args[0], [cgutils.intp_t(offset)]), layout, signature.args[1], args[1])


@infer_global(operator.getitem)
class _GetItem(AbstractTemplate):
    def generic(self, args: Any, keywords: Any) -> Any:
        if _is_series(args[0]) and isinstance(args[1], types.Integer):
            return type_of(args[0].layout.item)(args[0], types.intp)
        return None


@infer_global(operator.setitem)
class _SetItem(AbstractTemplate):
    def generic(self, args: Any, keywords: Any) -> Any:
        if _is_series(args[0]) and isinstance(args[1], types.Integer):
            return types.none(args[0], types.intp, type_of(args[0].layout.item))
        return None


@lower_builtin(operator.getitem, MemoryType, types.intp)
def _get_item(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
    series = signature.args[0].layout
    return load(context, builder, _item(builder, series, *args), series.item)


@lower_builtin(operator.setitem, MemoryType, types.intp, types.Any)
def _set_item(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
    series = signature.args[0].layout
    store(context, builder, _item(builder, series, *args[:2]), series.item, signature.args[2], args[2])
    return context.get_dummy_value()


@intrinsic
def gather(typing: Any, table: Any, index: Words) -> Any:
    """`table[index]` for each lane. The caller keeps every index inside the table, in finished lanes too."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> Lanes:
        values = ir.Constant(lanes_type.llvm, ir.Undefined)
        for lane in map(cgutils.int32_t, range(LANES)):
            cell = builder.gep(args[0], [builder.extract_element(args[1], lane)])
            values = builder.insert_element(values, builder.load(cell), lane)
        return values

    return (lanes_type(table, words_type), emit) if _is_series(table) else None


@intrinsic
def address_of(typing: Any, array: Any) -> Any:
    """Where an array starts. The caller keeps it alive."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        return builder.ptrtoint(context.make_array(array)(context, builder, args[0]).data, cgutils.intp_t)

    return types.intp(array), emit


def pointer_cast(layout: Structure | Series) -> Any:
    """A kernel function that reads the memory at an integer address through `layout`."""

    @intrinsic
    def cast(typing: Any, address: int) -> Any:
        def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
            return builder.inttoptr(args[0], _FLOAT.as_pointer())

        return MemoryType(layout)(types.intp), emit

    return cast

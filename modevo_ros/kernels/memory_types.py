"""numba's type for each layout, and how a value of it is held and passed."""

import functools
import hashlib
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import NativeValue, models, register_model, unbox

from modevo_ros.kernels.lanes import lanes_type, mask_type, summed_type, words_type
from modevo_ros.kernels.layout import Group, Leaf, Series, Structure

POINTER = ir.FloatType().as_pointer()
_LEAF_TYPES = {
    "lanes": lanes_type,
    "summed": summed_type,
    "rounded": lanes_type,
    "mask": mask_type,
    "words": words_type,
    "index": types.intp,
    "single": types.float32,
    "float": types.float32,
    "int": types.intp,
    "bool": types.boolean,
}


class MemoryType(types.Type):
    """A pointer to float32 memory that has a layout. It is not reference-counted, so passing it is free."""

    checked = False

    def __init__(self, layout: Structure | Series) -> None:
        self.layout: Any = layout
        super().__init__(layout.name if isinstance(layout, Structure) else f"list[{type_of(layout.item)}]")

    @property
    def key(self) -> Any:
        return self.layout

    @property
    def mangling_args(self) -> tuple[str, tuple[str]]:
        """The parts of a function's symbol that name this type. A digest tells apart layouts of the same name."""
        return type(self).__name__, (_digest(self.layout),)

    def unpack(self, builder: ir.IRBuilder, value: ir.Value) -> tuple[ir.Value, Any]:
        """Return LLVM code for the pointer, and for the length if the memory is checked."""
        return value, None


@functools.cache
def _digest(layout: Structure | Series) -> str:
    return hashlib.sha256(repr(layout).encode()).hexdigest()[:16]


class CheckedType(MemoryType):
    """Memory whose indices are checked. It is a pointer together with the length of its open-ended list, if any."""

    checked = True

    def unpack(self, builder: ir.IRBuilder, value: ir.Value) -> tuple[ir.Value, Any]:
        return builder.extract_value(value, 0), builder.extract_value(value, 1)


class ListType(CheckedType, types.IterableType, types.Sized):
    """A `Series` in checked memory, which is a pointer together with the number of its items."""

    @property
    def iterator_type(self) -> "ListIteratorType":
        return ListIteratorType(self)


class ListIteratorType(types.SimpleIteratorType):
    """The iterator of a `for` loop over a `ListType`."""

    def __init__(self, items: ListType) -> None:
        self.items = items
        super().__init__(f"iter({items})", type_of(items.layout.item, checked=True))

    @property
    def key(self) -> Any:
        return self.items


def type_of(layout: Any, checked: bool = False) -> types.Type:
    """Return numba's type for a value of this layout."""
    if isinstance(layout, Leaf):
        return _LEAF_TYPES[layout.kind]
    if isinstance(layout, Group):
        return types.Tuple([type_of(item, checked) for _, item in layout.items])
    if not checked:
        return MemoryType(layout)
    return ListType(layout) if isinstance(layout, Series) else CheckedType(layout)


@register_model(MemoryType)
class _MemoryModel(models.PrimitiveModel):
    def __init__(self, manager: Any, memory: MemoryType) -> None:
        super().__init__(manager, memory, POINTER)


@register_model(CheckedType)
@register_model(ListType)
class _CheckedModel(models.StructModel):
    def __init__(self, manager: Any, memory: CheckedType) -> None:
        super().__init__(manager, memory, [("start", types.CPointer(types.float32)), ("length", types.intp)])


@unbox(MemoryType)
def _from_python(memory: MemoryType, pair: ir.Value, c: Any) -> NativeValue:
    """Convert an argument from Python, which passes memory as a pair of integers: its address and its length."""
    address, length = (c.pyapi.number_as_ssize_t(c.pyapi.tuple_getitem(pair, index)) for index in range(2))
    start = c.builder.inttoptr(address, POINTER)
    return NativeValue(cgutils.make_anonymous_struct(c.builder, [start, length]) if memory.checked else start)

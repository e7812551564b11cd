"""Records end to end in an int32 array, without the empty room of their stacks."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, register_jitable
from numpy.typing import NDArray

from modevo_ros.kernels.layout import Bounded, Structure
from modevo_ros.kernels.memory import MemoryType, load, move, type_of
from modevo_ros.kernels.stacks import StackCode

_INTP = cgutils.intp_t


def _transfer(context: Any, builder: ir.IRBuilder, layout: Any, place: ir.Value, copy: Any) -> None:
    """Call `copy(place, slots)` for each part of a record that is in use, in order."""
    if _is_flat(layout):
        copy(place, _INTP(layout.size))
    elif isinstance(layout, Structure):
        for _, offset, field in layout.fields:
            _transfer(context, builder, field, builder.gep(place, [_INTP(offset)]), copy)
    else:
        copy(place, _INTP(1))
        stack = StackCode(context, builder, type_of(layout), load(context, builder, place, layout))
        stack.checked_place(stack.length, _INTP(layout.capacity + 1))
        if _is_flat(layout.item):
            copy(stack.place(_INTP(0)), stack.slots(stack.length))
        else:
            with cgutils.for_range(builder, stack.length) as loop:
                _transfer(context, builder, layout.item, stack.place(loop.index), copy)


def _is_flat(layout: Any) -> bool:
    return (
        all(_is_flat(field) for *_, field in layout.fields)
        if isinstance(layout, Structure)
        else not isinstance(layout, Bounded)
    )


def _packer(outwards: bool) -> Any:
    def typed(typing: Any, record: Any, words: Any, at: Any) -> Any:
        def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
            first = context.make_array(words)(context, builder, args[1]).data
            cursor = cgutils.alloca_once_value(builder, args[2])

            def copy(place: ir.Value, slots: ir.Value) -> None:
                packed = builder.bitcast(builder.gep(first, [builder.load(cursor)]), place.type)
                move(builder, *((packed, place) if outwards else (place, packed)), slots)
                builder.store(builder.add(builder.load(cursor), slots), cursor)

            _transfer(context, builder, record.layout, args[0], copy)
            return builder.load(cursor)

        return (types.intp(record, words, types.intp), emit) if isinstance(record, MemoryType) else None

    return intrinsic(typed)


pack_record = _packer(outwards=True)
"""`pack_record(record, words, at)` writes to an int32 array that has room, and gives the index after the record."""
unpack_record = _packer(outwards=False)
"""The reverse. A packed record is its fields in order, and a packed stack its length and then its items."""


@register_jitable
def with_room(array: NDArray[Any], used: int, more: int) -> NDArray[Any]:
    """`array`, or a longer one that starts with its `used` items."""
    if used + more <= len(array):
        return array
    longer = np.empty(2 * used + more, array.dtype)
    for index in range(used):
        longer[index] = array[index]
    return longer

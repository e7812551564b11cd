"""Run a compiled routine over many packed values."""

import ctypes
import functools
import threading
from collections.abc import Callable
from types import FunctionType
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic
from numpy.typing import NDArray

from modevo_ros.kernels.compiling import lean_kernel
from modevo_ros.kernels.values import heap
from modevo_ros.kernels.values.heap import WORD, HeapFullError, load, store, word_address
from modevo_ros.kernels.values.packing import Packed, copy_packed
from modevo_ros.kernels.values.routines import call, signature_of

CALLS_AT_ONCE = 128  # few enough for their results to stay in the processor's cache
LARGEST_HEAP = 1 << 27  # words

_heap, _heap_in_use = np.empty(1 << 18, np.int64), threading.Lock()
_call_with_row: Any = None  # each kernel has its own


def for_each(function: Callable[..., Any], *columns: Packed | NDArray[np.int64] | bytes | int) -> Packed:
    """Return the packed results of a routine for each row of `columns`. It compiles at its first use.

    Each column is one argument: an array of shape (calls,) of packed values or whole numbers, or one such value for
    all calls. The routine returns a record or a sequence, and the result has the shape (calls,). If it returns
    several, the result has the shape (calls, results).
    """
    returned = signature_of(function).return_type
    calls = next(len(column) for column in columns if isinstance(column, np.ndarray))
    rows = np.empty((calls, len(columns)), np.int64)
    for index, column in enumerate(columns):
        rows[:, index] = _words(column)
    results = np.empty((calls, len(_results(returned))), object)
    with _heap_in_use:
        for first in range(0, len(rows), CALLS_AT_ONCE):
            part = slice(first, first + CALLS_AT_ONCE)
            results[part].ravel()[:] = _run(_kernel_for(function), rows[part], results[part].size)
    return results if isinstance(returned, types.BaseTuple) else results[:, 0]


def _words(column: Any) -> Any:
    """Return whole numbers as they are, and the addresses of packed values."""
    if isinstance(column, bytes):
        column = np.array([column], object)
    if not (isinstance(column, np.ndarray) and column.dtype == object):
        return column
    addresses: Any = (ctypes.c_char_p * len(column))()
    addresses[:] = column.tolist()
    return np.frombuffer(addresses, np.int64)


def _run(compiled: Callable[..., None], rows: NDArray[np.int64], results: int) -> list[bytes]:
    """Return the routine's results for these rows. If the heap is too small, start again with a larger one."""
    global _heap
    ends = np.empty(results, np.int64)
    while True:
        bottom = _heap.ctypes.data
        heap.free_room[:] = bottom, bottom + _heap.nbytes
        try:
            compiled(rows.ctypes.data, ends.ctypes.data, len(rows))
            break
        except HeapFullError:
            if len(_heap) >= LARGEST_HEAP:
                raise
            _heap = np.empty(2 * len(_heap), np.int64)
    stops = (ends - bottom).tolist()
    return list(map(bytes, map(_heap.data.cast("B").__getitem__, map(slice, [0, *stops], stops))))


def _results(returned: types.Type) -> list[types.Type]:
    """Return the type of each value that a routine with this return type gives."""
    return list(returned) if isinstance(returned, types.BaseTuple) else [returned]


def _call_with_each_row(rows: int, ends: int, calls: int) -> None:
    for row in range(calls):
        _call_with_row(rows, ends, row)


@functools.cache
def _kernel_for(function: Callable[..., Any]) -> Callable[..., None]:
    """Return `_call_with_each_row` for one routine, under the routine's name, by which it is cached on disk."""
    loop = FunctionType(_call_with_each_row.__code__, globals() | {"_call_with_row": _caller_of(function)})
    loop.__module__, loop.__qualname__ = function.__module__, f"{function.__module__}.{function.__qualname__}"
    return lean_kernel(loop)


def _caller_of(function: Callable[..., Any]) -> Any:
    """Return a kernel function that calls the routine once, and leaves nothing on the heap but its packed results."""
    signature = signature_of(function)
    kinds = _results(signature.return_type)

    def emit(context: Any, builder: ir.IRBuilder, _: Any, args: Any) -> None:
        rows, ends, row = args
        words = word_address(builder, rows, builder.mul(row, WORD(len(signature.args))))
        ends = word_address(builder, ends, builder.mul(row, WORD(len(kinds))))
        room = heap.free_room_address(builder)
        kept = load(builder, room)
        arguments = [load(builder, word_address(builder, words, index)) for index in range(len(signature.args))]
        returned = call(context, builder, function, arguments)
        values = cgutils.unpack_tuple(builder, returned, len(kinds)) if returned.type != WORD else [returned]
        packed = load(builder, room)
        garbage = builder.sub(packed, kept)
        for index, (kind, value) in enumerate(zip(kinds, values, strict=True)):
            copy_packed(context, builder, kind, value)
            store(builder, word_address(builder, ends, index), builder.sub(load(builder, room), garbage))
        size = builder.sub(load(builder, room), packed)
        cgutils.raw_memmove(builder, *(builder.inttoptr(at, cgutils.voidptr_t) for at in (kept, packed)), size, 1)
        store(builder, room, builder.add(kept, size))

    @intrinsic
    def call_with_row(typing: Any, rows: int, ends: int, row: int) -> Any:
        return types.none(types.int64, types.int64, types.int64), emit

    return call_with_row

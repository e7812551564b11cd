"""A value as `bytes`: its blocks end to end, its own first. Compiled routines read that form where it lies."""

import functools
import hashlib
import struct
from array import array
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from operator import getitem, itemgetter
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numpy.typing import NDArray

from modevo_ros.kernels.values.heap import (
    WORD,
    WORD_BYTES,
    BlockType,
    RecordType,
    SequenceType,
    TextType,
    allocate,
    load,
    store,
    type_for,
    word_address,
)

Packed: TypeAlias = NDArray[np.object_]
"""Many packed values: an array of `bytes` objects, which can be indexed and joined without copying their content."""

_TEXTS: dict[int, str] = {}  # each text that has been packed, by its number


def pack(hint: Any, value: Any) -> bytes:
    """Return a record or a sequence of the type `hint` as bytes, which only this process can unpack."""
    words = array("q")
    _writer(type_for(hint))(value, words, 0)
    return words.tobytes()


@functools.cache
def _writer(kind: Any) -> Callable[[Any, Any, int], int]:
    """Return a function of `(value, words, index)` that gives the word for that index, and appends any blocks."""
    if isinstance(kind, TextType):
        return lambda text, words, index: _number_of(text)
    if kind == types.float64:
        return lambda number, words, index: struct.unpack("q", struct.pack("d", number))[0]
    if not isinstance(kind, BlockType):
        return lambda number, words, index: int(number)

    def write_block(parts: list[tuple[Any, Any]], words: Any, index: int) -> int:
        first = len(words)
        words.extend([0] * len(parts))
        for place, (write, part) in enumerate(parts, first):
            words[place] = write(part, words, place)
        return WORD_BYTES * (first - index)

    if isinstance(kind, RecordType):
        fields = [(name, _writer(field)) for name, field in kind.fields.items()]
        return lambda value, *place: write_block([(write, getattr(value, name)) for name, write in fields], *place)
    length, item = _writer(types.int64), _writer(kind.item)
    return lambda items, *place: write_block([(length, len(items)), *[(item, each) for each in items]], *place)


def _number_of(text: str) -> int:
    number = int.from_bytes(hashlib.blake2b(text.encode(), digest_size=WORD_BYTES).digest(), signed=True)
    _TEXTS[number] = text
    return number


def unpack(hint: Any, packed: bytes) -> Any:
    """Return the value of the type `hint` that `pack` or a compiled routine gave as these bytes."""
    return _reader(type_for(hint))([WORD_BYTES, *array("q", packed)], 0)


@functools.cache
def _reader(kind: Any) -> Callable[[list[int], int], Any]:
    """Return a function of `(words, index)` that gives the value that this word holds or points to."""
    if isinstance(kind, RecordType):
        fields = list(enumerate(map(_reader, kind.fields.values())))

        def read_record(words: list[int], index: int) -> Any:
            first = index + words[index] // WORD_BYTES
            return kind.cls(*[read(words, first + field) for field, read in fields])

        return read_record
    if isinstance(kind, SequenceType):
        read, collection = _reader(kind.item), list if kind.is_list else tuple

        def read_sequence(words: list[int], index: int) -> Any:
            first = index + words[index] // WORD_BYTES + 1
            return collection([read(words, item) for item in range(first, first + words[first - 1])])

        return read_sequence
    if isinstance(kind, TextType):
        return lambda words, index: _TEXTS[words[index]]
    if kind == types.float64:
        return lambda words, index: struct.unpack("d", struct.pack("q", words[index]))[0]
    return (lambda words, index: bool(words[index])) if kind == types.boolean else getitem


def join_numbers(sequences: Collection[bytes], dtype: type) -> tuple[NDArray[Any], NDArray[np.int64]]:
    """Return the items of packed sequences of `np.int64` or `np.float64` end to end, and where each sequence starts."""
    lengths = np.fromiter(map(len, sequences), np.int64, len(sequences)) // WORD_BYTES - 1
    items = b"".join(map(itemgetter(slice(WORD_BYTES, None)), sequences))
    return np.frombuffer(items, dtype), lengths.cumsum() - lengths


def count_records(cls: type, tuples: Iterable[bytes]) -> dict[Any, int]:
    """Return how often each record is in some packed tuples. Records of this class hold only numbers and text."""
    size = WORD_BYTES * len(type_for(cls).fields)
    blocks = b"".join([packed[len(packed) - len(packed) // (size + WORD_BYTES) * size :] for packed in tuples])
    return {unpack(cls, block): count for block, count in Counter(np.frombuffer(blocks, f"V{size}").tolist()).items()}


def copy_packed(context: Any, builder: ir.IRBuilder, kind: Any, block: ir.Value) -> ir.Value:
    """Return LLVM code that packs a record or a sequence at the top of the heap, and gives its address."""
    is_sequence = isinstance(kind, SequenceType)
    size = builder.add(load(builder, block), WORD(1)) if is_sequence else WORD(len(kind.fields))
    copy = allocate(context, builder, size)

    def copy_word(index: ir.Value | int, part_kind: types.Type) -> None:
        part = load(builder, word_address(builder, block, index), part_kind)
        if isinstance(part_kind, BlockType):
            part = copy_packed(context, builder, part_kind, part)
        store(builder, word_address(builder, copy, index), part, part_kind)

    if is_sequence:
        copy_word(0, types.int64)
        with cgutils.for_range(builder, size, start=WORD(1)) as loop:
            copy_word(loop.index, kind.item)
    else:
        for index, field in enumerate(kind.fields.values()):
            copy_word(index, field)
    return copy

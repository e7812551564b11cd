"""How compiled routines hold values: each is one 64-bit word, and a record or a sequence is the address of a block.

A record's block is its fields. A sequence's is its length and then its items. Within a block, another block is named
by its distance in bytes, so blocks that lie together can be moved or stored as they are. New blocks come from one
heap, which `for_each` empties after each call. Nothing is counted or freed, which keeps both code and compiling quick.
"""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any, get_args, get_origin, get_type_hints

import llvmlite.binding
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.typeconv import Conversion
from numba.extending import intrinsic, models, register_model

WORD = ir.IntType(64)
WORD_BYTES = 8

free_room = np.zeros(2, np.int64)
"""The addresses at which the heap's free room starts and ends. Compiled code finds this array by its symbol."""
_SYMBOL = "modevo_free_room"
llvmlite.binding.add_symbol(_SYMBOL, free_room.ctypes.data)


class HeapFullError(MemoryError):
    """A routine has used up the heap."""


class TextType(types.Type):
    """A `str`, as the number that `packing.py` gives it."""


class BlockType(types.Type):
    """A record or a sequence."""


class RecordType(BlockType):
    """numba's type for a dataclass. `fields` has the type of each field by its name."""

    def __init__(self, cls: Any) -> None:
        hints = get_type_hints(cls)
        self.cls, self.fields = cls, {field.name: type_for(hints[field.name]) for field in dataclasses.fields(cls)}
        super().__init__(f"{cls.__module__}.{cls.__qualname__}")


class SequenceType(BlockType, types.IterableType):
    """numba's type for a `tuple[T, ...]`, or for a `list[T]`, whose items can be assigned to."""

    def __init__(self, item: types.Type, is_list: bool = False) -> None:
        self.item, self.is_list = item, is_list
        super().__init__(f"list[{item}]" if is_list else f"tuple[{item}, ...]")

    @property
    def iterator_type(self) -> "IteratorType":
        return IteratorType(self)

    def can_convert_from(self, context: Any, other: types.Type) -> Conversion | None:
        """Let a literal, such as `()` or `(a, b)`, serve as a tuple of any length."""
        fits = isinstance(other, types.BaseTuple) and all(context.can_convert(item, self.item) for item in other)
        return Conversion.safe if fits and not self.is_list else None


class IteratorType(types.SimpleIteratorType):
    """The iterator of a `for` loop over a `SequenceType`."""

    def __init__(self, sequence: SequenceType) -> None:
        super().__init__(f"iter({sequence})", sequence.item)


@register_model(TextType)
@register_model(RecordType)
@register_model(SequenceType)
class _WordModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: types.Type) -> None:
        super().__init__(manager, kind, WORD)


_SCALARS = {int: types.int64, float: types.float64, bool: types.boolean, str: TextType("str"), type(None): types.none}


@functools.cache
def type_for(hint: Any) -> types.Type:
    """Return numba's type for an annotation of a routine or a record."""
    origin, args = get_origin(hint), get_args(hint)
    if hint in _SCALARS:
        return _SCALARS[hint]
    if origin is list or (origin is tuple and args[-1] is ...):
        return SequenceType(type_for(args[0]), origin is list)
    if origin is tuple:
        return types.Tuple([type_for(arg) for arg in args])
    if dataclasses.is_dataclass(hint):
        return RecordType(hint)
    raise TypeError(f"A routine cannot hold {hint}. Use int, float, bool, str, a record, tuple[T, ...] or list[T].")


def word_address(builder: ir.IRBuilder, block: ir.Value, index: ir.Value | int) -> ir.Value:
    """Return LLVM code for the address of a block's word."""
    offset = WORD(WORD_BYTES * index) if isinstance(index, int) else builder.mul(index, WORD(WORD_BYTES))
    return builder.add(block, offset)


def load(builder: ir.IRBuilder, address: ir.Value, kind: types.Type = types.int64) -> ir.Value:
    """Return LLVM code for the value of this type in the word at `address`."""
    word = builder.load(builder.inttoptr(address, WORD.as_pointer()))
    if isinstance(kind, BlockType):
        return builder.add(address, word)
    return builder.trunc(word, ir.IntType(1)) if kind == types.boolean else _bitcast(builder, word, kind)


def store(builder: ir.IRBuilder, address: ir.Value, value: ir.Value, kind: types.Type = types.int64) -> None:
    """Emit LLVM code that puts a value of this type in the word at `address`."""
    word = builder.sub(value, address) if isinstance(kind, BlockType) else to_word(builder, value)
    builder.store(word, builder.inttoptr(address, WORD.as_pointer()))


def to_word(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    """Return LLVM code for the 64 bits of a value."""
    return builder.zext(value, WORD) if isinstance(value.type, ir.IntType) else builder.bitcast(value, WORD)


def _bitcast(builder: ir.IRBuilder, word: ir.Value, kind: types.Type) -> ir.Value:
    return builder.bitcast(word, ir.DoubleType()) if kind == types.float64 else word


def free_room_address(builder: ir.IRBuilder) -> ir.Value:
    """Return LLVM code for the address of `free_room`."""
    return builder.ptrtoint(
        builder.module.globals.get(_SYMBOL) or ir.GlobalVariable(builder.module, WORD, _SYMBOL), WORD
    )


def allocate(context: Any, builder: ir.IRBuilder, words: ir.Value | int) -> ir.Value:
    """Return LLVM code for the address of a new block, which raises `HeapFullError` if there is no room."""
    room = free_room_address(builder)
    block = load(builder, room)
    end = word_address(builder, block, words)
    with cgutils.if_unlikely(builder, builder.icmp_unsigned(">", end, load(builder, word_address(builder, room, 1)))):
        context.call_conv.return_user_exc(builder, HeapFullError)
    store(builder, room, end)
    return block


def new_block(context: Any, builder: ir.IRBuilder, values: Sequence[ir.Value], kinds: Sequence[types.Type]) -> ir.Value:
    """Return LLVM code for the address of a new block that holds these values."""
    block = allocate(context, builder, len(values))
    for index, (value, kind) in enumerate(zip(values, kinds, strict=True)):
        store(builder, word_address(builder, block, index), value, kind)
    return block


@intrinsic
def read_word(typing: Any, address: int) -> Any:
    """Return the word at an address."""
    return types.int64(types.int64), lambda context, builder, signature, args: load(builder, *args)


@intrinsic
def write_word(typing: Any, address: int, word: int) -> Any:
    """Put a word at an address."""
    return types.none(types.int64, types.int64), lambda context, builder, signature, args: store(builder, *args)


@intrinsic
def allocate_words(typing: Any, words: int) -> Any:
    """Return the address of a new block."""
    return types.int64(types.int64), lambda context, builder, signature, args: allocate(context, builder, *args)

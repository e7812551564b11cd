"""Tuples and lists of any length in compiled routines. The Python of each function says what its compiled form does."""

import operator
from collections.abc import Callable
from typing import Any, TypeVar

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.imputils import RefType, iternext_impl
from numba.extending import lower_builtin, lower_cast, models, register_model

from modevo_ros.kernels.values.heap import (
    WORD,
    WORD_BYTES,
    BlockType,
    IteratorType,
    SequenceType,
    allocate_words,
    load,
    new_block,
    read_word,
    store,
    to_word,
    word_address,
    write_word,
)
from modevo_ros.kernels.values.routines import call, define, routine

Item = TypeVar("Item")


def appended(items: tuple[Item, ...], item: Item) -> tuple[Item, ...]:
    """Return the items with one more at the end."""
    return (*items, item)


def inserted(items: tuple[Item, ...], index: int, item: Item) -> tuple[Item, ...]:
    """Return the items with one more at this index, which is from 0 to their length."""
    return _spliced(items, index, 0, (item,))


def replaced(items: tuple[Item, ...], index: int, item: Item) -> tuple[Item, ...]:
    """Return the items with another in place of the one at this index, which counts from 0."""
    return _spliced(items, index, 1, (item,))


def without(items: tuple[Item, ...], index: int) -> tuple[Item, ...]:
    """Return the items without the one at this index, which counts from 0."""
    return _spliced(items, index, 1, ())


def _spliced(items: tuple[Item, ...], index: int, removed: int, new: tuple[Item, ...]) -> tuple[Item, ...]:
    if not 0 <= index <= len(items) - removed:
        raise IndexError(index)
    return items[:index] + new + items[index + removed :]


def repeated(item: Item, count: int) -> list[Item]:
    """Return a list that has the item `count` times."""
    return [item] * count


@routine
def find(items: tuple[int, ...], wanted: int) -> int:
    """Return the index of the first item that equals `wanted`, or −1."""
    for index in range(len(items)):
        if items[index] == wanted:
            return index
    return -1


def _item_address(builder: ir.IRBuilder, block: ir.Value, index: ir.Value) -> ir.Value:
    return word_address(builder, block, builder.add(index, WORD(1)))


def _checked_address(context: Any, builder: ir.IRBuilder, block: ir.Value, index: ir.Value) -> ir.Value:
    length = load(builder, block)
    index = builder.select(builder.icmp_signed("<", index, WORD(0)), builder.add(index, length), index)
    with cgutils.if_unlikely(builder, builder.icmp_unsigned(">=", index, length)):
        context.call_conv.return_user_exc(builder, IndexError)
    return _item_address(builder, block, index)


@lower_cast(types.BaseTuple, SequenceType)
def _from_literal(context: Any, builder: ir.IRBuilder, literal: Any, kind: SequenceType, value: ir.Value) -> ir.Value:
    given = zip(cgutils.unpack_tuple(builder, value, len(literal)), literal, strict=True)
    items = [context.cast(builder, item, item_type, kind.item) for item, item_type in given]
    return new_block(context, builder, [WORD(len(items)), *items], [types.int64] + [kind.item] * len(items))


@define(len, lambda kind: types.int64(kind), SequenceType)
def _length(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
    return load(builder, args[0])


@define(bool, lambda kind: types.boolean(kind), SequenceType)
def _has_items(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
    return builder.icmp_signed(">", load(builder, args[0]), WORD(0))


@define(operator.getitem, lambda kind, index: kind.item(kind, types.int64), SequenceType, types.Integer)
def _get(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
    return load(builder, _checked_address(context, builder, *args), signature.return_type)


def _type_set(kind: SequenceType, index: Any, item: Any) -> Any:
    return types.none(kind, types.int64, kind.item) if kind.is_list else None


@define(operator.setitem, _type_set, SequenceType, types.Integer)
def _set(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> None:
    store(builder, _checked_address(context, builder, *args[:2]), args[2], signature.args[2])


def _type_contains(kind: SequenceType, item: Any) -> Any:
    return types.boolean(kind, types.int64) if kind.item == types.int64 else None


@define(operator.contains, _type_contains, SequenceType, types.Integer)
def _contains(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
    return builder.icmp_signed(">=", call(context, builder, find, args), WORD(0))


@register_model(IteratorType)
class _IteratorModel(models.StructModel):
    def __init__(self, manager: Any, kind: IteratorType) -> None:
        super().__init__(manager, kind, [("next", types.EphemeralPointer(types.int64)), ("end", types.int64)])


@lower_builtin("getiter", SequenceType)
def _iterate(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
    following = cgutils.alloca_once_value(builder, word_address(builder, args[0], 1))
    return cgutils.make_anonymous_struct(builder, [following, _item_address(builder, args[0], load(builder, args[0]))])


@lower_builtin("iternext", IteratorType)
@iternext_impl(RefType.UNTRACKED)
def _next(context: Any, builder: ir.IRBuilder, signature: Any, args: Any, result: Any) -> None:
    following, end = cgutils.unpack_tuple(builder, args[0], 2)
    address = builder.load(following)
    valid = builder.icmp_unsigned("<", address, end)
    result.set_valid(valid)
    with builder.if_then(valid):
        result.yield_(load(builder, address, signature.args[0].yield_type))
        builder.store(word_address(builder, address, 1), following)


@routine
def _copy_items(target: int, source: int, count: int, are_blocks: bool) -> int:
    """Copy items from one address to another, and return the address after them."""
    shift, end = (source - target) * are_blocks, target + WORD_BYTES * count
    while target < end:
        write_word(target, read_word(source) + shift)
        target, source = target + WORD_BYTES, source + WORD_BYTES
    return end


@routine
def _splice(block: int, index: int, removed: int, new: int, added: int, are_blocks: bool) -> int:
    """Return a copy of a sequence in which `removed` items from `index` give way to `added` ones from address `new`."""
    later = read_word(block) - index - removed
    if index < 0 or later < 0:
        raise IndexError
    copy = allocate_words(1 + index + added + later)
    write_word(copy, index + added + later)
    target = _copy_items(copy + WORD_BYTES, block + WORD_BYTES, index, are_blocks)
    target = _copy_items(target, new, added, are_blocks)
    _copy_items(target, block + WORD_BYTES * (1 + index + removed), later, are_blocks)
    return copy


def _define_splice(function: Callable[..., Any], has_index: bool, has_item: bool, removed: int) -> None:
    """Teach numba a function of `(items, index, item)` that may lack the index, which is then the end, or the item."""

    def typer(items: Any, *others: Any) -> Any:
        kind = SequenceType(types.unliteral(others[-1])) if isinstance(items, types.BaseTuple) else items
        return kind(kind, *[types.int64] * has_index, *[kind.item] * has_item)

    @define(function, typer)
    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        item_type, index = signature.return_type.item, args[1] if has_index else load(builder, args[0])
        new = builder.ptrtoint(cgutils.alloca_once(builder, WORD), WORD)
        if has_item:
            store(builder, new, args[-1], item_type)
        arguments = [args[0], index, WORD(removed), new, WORD(int(has_item)), _is_block(item_type)]
        return call(context, builder, _splice, arguments)


def _is_block(kind: types.Type) -> ir.Value:
    return cgutils.true_bit if isinstance(kind, BlockType) else cgutils.false_bit


_define_splice(appended, has_index=False, has_item=True, removed=0)
_define_splice(inserted, has_index=True, has_item=True, removed=0)
_define_splice(replaced, has_index=True, has_item=True, removed=1)
_define_splice(without, has_index=True, has_item=False, removed=1)


def _type_concatenate(first: Any, second: Any) -> Any:
    """Return the signature of `+` for two tuples. One of them may be a literal, and for `+=` both may be."""
    kinds = [kind for kind in (first, second) if isinstance(kind, SequenceType)]
    if not kinds and isinstance(second, types.UniTuple):
        kinds = [SequenceType(types.unliteral(second.dtype))]
    return kinds[0](kinds[0], kinds[0]) if kinds and not kinds[0].is_list else None


@define(operator.add, _type_concatenate, SequenceType)
@define(operator.add, _type_concatenate, types.BaseTuple, SequenceType)
@define(operator.iadd, _type_concatenate, SequenceType)
@define(operator.iadd, _type_concatenate, types.BaseTuple)
def _concatenate(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
    (first, second), are_blocks = args, _is_block(signature.return_type.item)
    new = word_address(builder, second, 1), load(builder, second)
    return call(context, builder, _splice, [first, load(builder, first), WORD(0), *new, are_blocks])


def _type_repeated(item: Any, count: Any) -> Any:
    kind = SequenceType(types.unliteral(item), is_list=True)
    return kind(kind.item, types.int64)


@define(repeated, _type_repeated)
def _repeat(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
    return call(context, builder, _fill, [to_word(builder, args[0]), args[1], _is_block(signature.args[0])])


@routine
def _fill(word: int, count: int, is_block: bool) -> int:
    """Return a new sequence that has one value `count` times."""
    count *= count > 0
    block = allocate_words(1 + count)
    write_word(block, count)
    for index in range(1, 1 + count):
        address = block + WORD_BYTES * index
        write_word(address, word - address * is_block)
    return block

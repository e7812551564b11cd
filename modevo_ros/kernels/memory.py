"""Named memory for numba: in a kernel, `s.x` and `s.cylinders[i].y` are loads and stores at a layout's offsets."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.errors import TypingError
from numba.core.imputils import lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import intrinsic

from modevo_ros.kernels import sums
from modevo_ros.kernels.lanes import LANES, Lanes, Words, lanes_type, splat, summed_type, words_type
from modevo_ros.kernels.layout import Floats, Group, Leaf, Rows, Series, Single, Structure, layout_of
from modevo_ros.kernels.memory_types import POINTER, ListType, MemoryType, type_of

_INTP, _INT32 = cgutils.intp_t, cgutils.int32_t
_MOST_FLOATS = 2**31  # of a table, that an index can reach


def _load_as(builder: ir.IRBuilder, pointer: ir.Value, kind: ir.Type) -> ir.Value:
    return builder.load(builder.bitcast(pointer, kind.as_pointer()), align=4)


def load(
    context: Any, builder: ir.IRBuilder, pointer: ir.Value, layout: Any, checked: bool = False, length: Any = None
) -> ir.Value:
    """Return LLVM code for the value at `pointer`: a number, vector or fixed tuple itself, and all else by reference.

    `length` is that of an open-ended list, which the layout does not know.
    """
    if isinstance(layout, Leaf):
        return _load_leaf(context, builder, pointer, layout)
    if isinstance(layout, Group):
        items = [load(context, builder, builder.gep(pointer, [_INTP(at)]), item, checked) for at, item in layout.items]
        return context.make_tuple(builder, type_of(layout, checked), items)
    if isinstance(layout, Series) and layout.indirect:
        offset, length = cgutils.unpack_tuple(builder, _load_as(builder, pointer, ir.ArrayType(_INTP, 2)))
        pointer = builder.gep(pointer, [offset])
    elif isinstance(layout, Series) and layout.size:
        length = _INTP(layout.size // layout.item.size)
    elif isinstance(layout, Structure) or length is None:
        length = _INTP(0)
    return cgutils.make_anonymous_struct(builder, [pointer, length]) if checked else pointer


def _load_leaf(context: Any, builder: ir.IRBuilder, pointer: ir.Value, leaf: Leaf) -> ir.Value:
    if leaf.kind == "mask":
        return builder.fcmp_unordered("!=", _load_as(builder, pointer, lanes_type.llvm), lanes_type.llvm(0))
    stored = {"index": types.int32, "bool": types.float32}.get(leaf.kind, type_of(leaf))
    return context.cast(builder, _load_as(builder, pointer, context.get_value_type(stored)), stored, type_of(leaf))


def store(context: Any, builder: ir.IRBuilder, pointer: ir.Value, layout: Any, kind: Any, value: Any) -> None:
    """Emit LLVM code that writes `value`, of numba's type `kind`."""
    if not (isinstance(layout, Leaf) and (layout.per_lane or layout.is_item)):
        raise TypingError("only a field of the state can be assigned to; settings are read-only")
    stored = {"index": types.int32, "mask": lanes_type, "rounded": summed_type}.get(layout.kind, type_of(layout))
    value = context.cast(builder, value, kind, stored)
    if layout.kind == "summed":
        value = sums.settle(builder, value)
    if value.type == lanes_type.llvm:
        value = _fenced(builder, value)
    builder.store(value, builder.bitcast(pointer, value.type.as_pointer()), align=4)


def _fenced(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    """Return LLVM code for the same lanes, so that `s.x = where(mask, new, s.x)` does not become a masked store.

    On AMD's processors with AVX2, that takes several times as long as a blend and a plain store.
    """
    signature, name = ir.FunctionType(value.type, [value.type]), f"llvm.arithmetic.fence.v{LANES}f32"
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), [value])


@infer_getattr
class _Fields(AttributeTemplate):
    key = MemoryType

    def generic_resolve(self, memory: MemoryType, name: str) -> Any:
        field = memory.layout.find(name) if isinstance(memory.layout, Structure) else None
        return field and type_of(field[1], memory.checked)


@lower_getattr_generic(MemoryType)
def _get_field(context: Any, builder: ir.IRBuilder, memory: Any, value: ir.Value, name: str) -> ir.Value:
    (offset, layout), (start, length) = memory.layout.find(name), memory.unpack(builder, value)
    return load(context, builder, builder.gep(start, [_INTP(offset)]), layout, memory.checked, length)


@lower_setattr_generic(MemoryType)
def _set_field(context: Any, builder: ir.IRBuilder, signature: Any, args: Any, name: str) -> None:
    memory = signature.args[0]
    (offset, layout), (start, _) = memory.layout.find(name), memory.unpack(builder, args[0])
    store(context, builder, builder.gep(start, [_INTP(offset)]), layout, signature.args[1], args[1])


def _is_table(kind: Any) -> bool:
    return isinstance(kind, ListType) and kind.layout.item == layout_of(float)


def _load_cells(builder: ir.IRBuilder, table: ir.Value, index: ir.Value, width: int) -> list[ir.Value]:
    """Return LLVM code for each lane's cell of `width` floats. An index is clamped, and an empty table gives zeros."""
    cell = ir.VectorType(ir.FloatType(), width)
    start, length = cgutils.unpack_tuple(builder, table, 2)
    zeros = cgutils.global_constant(builder.module, builder.module.get_unique_name("zeros"), cell(0))
    start = builder.select(builder.icmp_signed("<", length, _INTP(width)), builder.bitcast(zeros, POINTER), start)
    length = builder.select(builder.icmp_signed("<", length, _INTP(_MOST_FLOATS)), length, _INTP(_MOST_FLOATS))
    last = builder.trunc(builder.sub(builder.udiv(length, _INTP(width)), _INTP(1)), _INT32)
    offsets = builder.mul(_clamped(builder, index, splat(builder, last)), index.type([width] * LANES))
    places = (builder.extract_element(offsets, _INT32(lane)) for lane in range(LANES))
    return [_load_as(builder, builder.gep(start, [builder.zext(place, _INTP)]), cell) for place in places]


def _clamped(builder: ir.IRBuilder, index: ir.Value, last: ir.Value) -> ir.Value:
    """Return LLVM code for each index held from 0 to `last`."""
    # A NaN that was cut to a whole number is "poison" to LLVM, which may then drop the clamp. Freezing prevents that.
    frozen = ir.Instruction(builder.block, index.type, "freeze", [index])
    builder._insert(frozen)
    index = builder.select(builder.icmp_signed("<", frozen, last), frozen, last)
    return builder.select(builder.icmp_signed(">", index, index.type(None)), index, index.type(None))


def _shuffle(builder: ir.IRBuilder, first: ir.Value, second: ir.Value, order: Any) -> ir.Value:
    return builder.shuffle_vector(first, second, ir.VectorType(_INT32, len(order))(list(order)))


def _join(builder: ir.IRBuilder, vectors: list[ir.Value]) -> ir.Value:
    """Return LLVM code for these vectors end to end. Their number is a power of two."""
    if len(vectors) == 1:
        return vectors[0]
    first, second = _join(builder, vectors[: len(vectors) // 2]), _join(builder, vectors[len(vectors) // 2 :])
    return _shuffle(builder, first, second, range(2 * first.type.count))


@intrinsic
def gather(typing: Any, table: Floats, index: Words) -> Any:
    """Return `table[index]` for each lane. An index outside the table reads the nearer end, and an empty table is 0.

    A wrong index is no error here, because a lane whose episode has ended runs on with whatever it holds.
    """

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> Lanes:
        return _join(builder, _load_cells(builder, args[0], args[1], width=1))

    return (lanes_type(table, words_type), emit) if _is_table(table) else None


@intrinsic
def gather_four(typing: Any, table: Floats, index: Words) -> Any:
    """Return row `index` of a table with four floats a row, as four `Lanes`. The index is clamped as in `gather`."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> Any:
        def mix(first: ir.Value, second: ir.Value, *order: int) -> ir.Value:
            """Shuffle each block of four lanes alike: 0 to 3 pick from `first`, and 4 to 7 from `second`."""
            picks = [block + pick % 4 + pick // 4 * LANES for block in range(0, LANES, 4) for pick in order]
            return _shuffle(builder, first, second, picks)

        rows = _load_cells(builder, args[0], args[1], width=4)
        a, b, c, d = (_join(builder, rows[lane::4]) for lane in range(4))
        halves = [(mix(a, b, *order), mix(c, d, *order)) for order in ((0, 4, 1, 5), (2, 6, 3, 7))]
        columns = [mix(*half, *order) for half in halves for order in ((0, 1, 4, 5), (2, 3, 6, 7))]
        return context.make_tuple(builder, signature.return_type, columns)

    return (types.UniTuple(lanes_type, 4)(table, words_type), emit) if _is_table(table) else None


@intrinsic
def address_of(typing: Any, array: Any) -> Any:
    """Return where an array starts. The caller keeps it alive."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        return builder.ptrtoint(context.make_array(array)(context, builder, args[0]).data, _INTP)

    return types.intp(array), emit


@intrinsic
def cells_of(typing: Any, rows: Rows) -> Any:
    """Return unchecked rows as a list of single numbers, in which a row's lane is the item `LANES` × row + lane."""
    return MemoryType(layout_of(list[Single]))(rows), lambda context, builder, signature, args: args[0]


def pointer_cast(layout: Structure | Series) -> Any:
    """Return a kernel function that takes an integer address, and gives unchecked memory with this `layout`."""

    @intrinsic
    def cast(typing: Any, address: int) -> Any:
        def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
            return builder.inttoptr(args[0], POINTER)

        return MemoryType(layout)(types.intp), emit

    return cast

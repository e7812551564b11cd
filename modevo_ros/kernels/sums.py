"""Sums that stay exact over millions of steps, with no change to the stage that adds them up.

Adding 0.1 to a float32 ten million times gives 8.8% too much. So in a long episode each `Lanes` field gets a second
row, for what rounding has dropped from it. Reading the field gives `SummedLanes`, which is both. Through + and − and
`where` that keeps track of the rounding, and storing it folds that back in. Any other operation takes its value alone,
so LLVM removes the bookkeeping wherever the result is not stored.
"""

from llvmlite import ir
from numba.core import cgutils


def exactly(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    """Return LLVM code for `Lanes` as a sum whose error is −0, which LLVM can skip adding."""
    return cgutils.pack_array(builder, [value, builder.fneg(value.type(None))])


def add(builder: ir.IRBuilder, first: ir.Value, second: ir.Value) -> ir.Value:
    """Return LLVM code for a sum, with its rounding error by Knuth's TwoSum."""
    (a, a_error), (b, b_error) = cgutils.unpack_tuple(builder, first), cgutils.unpack_tuple(builder, second)
    value = builder.fadd(a, b)
    b_part = builder.fsub(value, a)
    dropped = builder.fadd(builder.fsub(a, builder.fsub(value, b_part)), builder.fsub(b, b_part))
    return cgutils.pack_array(builder, [value, builder.fadd(dropped, builder.fadd(a_error, b_error))])


def subtract(builder: ir.IRBuilder, first: ir.Value, second: ir.Value) -> ir.Value:
    """Return LLVM code for a difference, with its rounding error."""
    negated = [builder.fneg(part) for part in cgutils.unpack_tuple(builder, second)]
    return add(builder, first, cgutils.pack_array(builder, negated))


def select(builder: ir.IRBuilder, mask: ir.Value, chosen: ir.Value, other: ir.Value) -> ir.Value:
    """Return LLVM code for `where`."""
    pairs = zip(cgutils.unpack_tuple(builder, chosen), cgutils.unpack_tuple(builder, other), strict=True)
    return cgutils.pack_array(builder, [builder.select(mask, *pair) for pair in pairs])


def settle(builder: ir.IRBuilder, summed: ir.Value) -> ir.Value:
    """Return LLVM code for the same sum, with the nearest float32 as its value."""
    value, error = cgutils.unpack_tuple(builder, summed)
    error = builder.select(builder.fcmp_ordered("==", error, error), error, error.type(None))  # an infinity's is NaN
    nearest = builder.fadd(value, error)
    return cgutils.pack_array(builder, [nearest, builder.fsub(error, builder.fsub(nearest, value))])

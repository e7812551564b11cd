"""Vector types for numba: a value holds one number for each of `LANES` episodes that run side by side.

A kernel is written as if for one episode, with `where` in place of `if`. Every operation is one LLVM vector
instruction, so nothing depends on an auto-vectoriser, and arithmetic is strict float32: a lane's result is
the same on every CPU and whatever its neighbours hold.
"""

import operator
from collections.abc import Callable
from typing import Annotated, Any, TypeAlias

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.typing.templates import AbstractTemplate, infer, infer_global
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic, lower_builtin, lower_cast, models, register_model

from modevo_ros.kernels import sums

LANES = 32

Lanes: TypeAlias = Annotated[Any, "lanes"]
"""A float32 a lane. Takes + − * / **, comparisons and `abs`, and mixes with plain numbers."""
Mask: TypeAlias = Annotated[Any, "mask"]
"""A truth value a lane. Takes & | ^ ~, and counts as 0 or 1 in arithmetic."""
Words: TypeAlias = Annotated[Any, "words"]
"""A uint32 a lane. Takes + − * & | ^ << >> and comparisons, which are unsigned, and wraps round."""


class VectorType(types.Type):
    """numba's type for `Lanes`, `Mask`, `Words` or `SummedLanes`, by that name."""

    def __init__(self, name: str) -> None:
        super().__init__(name)

    @property
    def llvm(self) -> Any:
        """The LLVM type that holds such a value."""
        vector = ir.VectorType({"Mask": ir.IntType(1), "Words": ir.IntType(32)}.get(self.name, ir.FloatType()), LANES)
        return ir.ArrayType(vector, 2) if self == summed_type else vector

    def unify(self, context: Any, other: types.Type) -> types.Type | None:
        """Let a variable start as a plain number, as in `total = 0.0`, or as a narrower vector."""
        if self == mask_type:
            return self if _is_truth(other) else lanes_type.unify(context, other)
        is_narrower = isinstance(other, (types.Number, types.Boolean)) or other == mask_type
        return self if is_narrower or (self, other) == (summed_type, lanes_type) else None


lanes_type, mask_type, words_type = VectorType("Lanes"), VectorType("Mask"), VectorType("Words")
summed_type = VectorType("SummedLanes")  # a value and its rounding error; see `sums`


def _is_truth(kind: types.Type) -> bool:
    return kind == mask_type or isinstance(kind, types.Boolean) or getattr(kind, "literal_value", None) in (0, 1)


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: VectorType) -> None:
        super().__init__(manager, vector, vector.llvm)


def splat(builder: ir.IRBuilder, scalar: ir.Value) -> ir.Value:
    """Return LLVM code for a vector with `scalar` in every lane."""
    empty = ir.Constant(ir.VectorType(scalar.type, LANES), ir.Undefined)
    first = builder.insert_element(empty, scalar, cgutils.int32_t(0))
    return builder.shuffle_vector(first, empty, ir.Constant(words_type.llvm, None))


@lower_cast(types.Number, VectorType)
@lower_cast(types.Boolean, VectorType)
def _broadcast(context: Any, builder: ir.IRBuilder, source: Any, target: VectorType, value: ir.Value) -> Any:
    if target == summed_type:
        return sums.exactly(builder, context.cast(builder, value, source, lanes_type))
    element = {lanes_type: types.float32, mask_type: types.boolean, words_type: types.uint32}[target]
    return splat(builder, context.cast(builder, value, source, element))


@lower_cast(VectorType, VectorType)
def _convert(context: Any, builder: ir.IRBuilder, source: Any, target: VectorType, value: ir.Value) -> Any:
    if source == summed_type:
        return context.cast(builder, builder.extract_value(value, 0), lanes_type, target)
    if target == summed_type:
        return sums.exactly(builder, context.cast(builder, value, source, lanes_type))
    if target == mask_type:
        return builder.fcmp_unordered("!=", context.cast(builder, value, source, lanes_type), lanes_type.llvm(0))
    if source == mask_type:
        return builder.select(value, ir.Constant(target.llvm, 1), ir.Constant(target.llvm, 0))
    return (builder.sitofp if target == lanes_type else builder.fptosi)(value, target.llvm)


def _operand_type(args: tuple[Any, ...]) -> VectorType | None:
    """Return the type in which an operator takes these operands: that of the widest."""
    if not all(isinstance(arg, (VectorType, types.Number, types.Boolean)) for arg in args):
        return None
    widest = next((kind for kind in (summed_type, lanes_type, words_type, mask_type) if kind in args), None)
    has_float = any(isinstance(arg, types.Float) for arg in args)
    return lanes_type if has_float and widest in (words_type, mask_type) else widest


def _define(functions: list[Any], emitters: dict[VectorType, Callable[..., Any]], compares: bool = False) -> None:
    """Teach numba each of `functions` for the vector types in `emitters`, which give the LLVM code for each type.

    Operands of another vector type are converted to `Lanes`, if it is among them. With `compares`, the result is a
    `Mask`.
    """

    class Typer(AbstractTemplate):
        def generic(self, args: tuple[Any, ...], keywords: Any) -> Any:
            kind = _operand_type(args)
            kind = kind if kind is None or kind in emitters else lanes_type
            if kind is None or kind not in emitters:
                return None
            return (mask_type if compares else kind)(*[kind] * len(args))

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, args: list[ir.Value]) -> Any:
        return emitters[signature.args[0]](builder, *args)

    for function in functions:
        infer_global(function)(Typer)
        lower_builtin(function, types.VarArg(VectorType))(lower)


def _llvm_function(name: str) -> Callable[..., Any]:
    """Return an emitter that calls one of LLVM's own functions of a float vector, such as "sqrt"."""

    def emit(builder: ir.IRBuilder, value: ir.Value) -> Any:
        signature = ir.FunctionType(value.type, [value.type])
        function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.v{LANES}f32")
        return builder.call(function, [value])

    return emit


def _comparison(symbol: str) -> dict[VectorType, Callable[..., Any]]:
    """Return an emitter for each vector type of the comparison with this symbol, such as "<="."""
    compare = ir.IRBuilder.fcmp_unordered if symbol == "!=" else ir.IRBuilder.fcmp_ordered

    def compare_sums(builder: ir.IRBuilder, *operands: ir.Value) -> Any:
        """Compare what would be stored, so that a sum which `clip` lets through is not then rounded past its bound."""
        return compare(builder, symbol, *(builder.extract_value(sums.settle(builder, each), 0) for each in operands))

    return {
        summed_type: compare_sums,
        lanes_type: lambda builder, a, b: compare(builder, symbol, a, b),
        words_type: lambda builder, a, b: builder.icmp_unsigned(symbol, a, b),
    }


def floor(value: Lanes) -> Lanes:
    """Return the whole number at or below each lane."""
    raise TypeError("floor works only inside a kernel")


def sqrt(value: Lanes) -> Lanes:
    """Return the square root of each lane."""
    raise TypeError("sqrt works only inside a kernel")


_B = ir.IRBuilder
_define([operator.add, operator.iadd], {lanes_type: _B.fadd, words_type: _B.add, summed_type: sums.add})
_define([operator.sub, operator.isub], {lanes_type: _B.fsub, words_type: _B.sub, summed_type: sums.subtract})
_define([operator.mul, operator.imul], {lanes_type: _B.fmul, words_type: _B.mul})
_define([operator.truediv, operator.itruediv], {lanes_type: _B.fdiv})
_define([operator.and_, operator.iand], {mask_type: _B.and_, words_type: _B.and_})
_define([operator.or_, operator.ior], {mask_type: _B.or_, words_type: _B.or_})
_define([operator.xor, operator.ixor], {mask_type: _B.xor, words_type: _B.xor})
_define([operator.lshift], {words_type: _B.shl})
_define([operator.rshift], {words_type: _B.lshr})
_define([operator.invert], {mask_type: _B.not_})
_define([operator.neg], {lanes_type: _B.fneg})
_define([abs], {lanes_type: _llvm_function("fabs")})
_define([floor], {lanes_type: _llvm_function("floor")})
_define([sqrt], {lanes_type: _llvm_function("sqrt")})
for _name, _symbol in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
    _define([getattr(operator, _name)], _comparison(_symbol), compares=True)


class _MixedTuples(AbstractTemplate):
    """Let `(s.x, 2 * s.y)` be indexed and looped over, although only its first item is `SummedLanes`."""

    def generic(self, args: Any, keywords: Any) -> Any:
        uniform = tuple(self._uniform(arg) for arg in args)
        return self.context.resolve_function_type(self.key, uniform, keywords) if uniform != tuple(args) else None

    def _uniform(self, kind: Any) -> Any:
        is_mixed = isinstance(kind, types.Tuple) and _holds_vectors(kind)
        item = self.context.unify_types(*kind) if is_mixed else None
        return kind if item is None else types.UniTuple(item, len(kind))


def _holds_vectors(kind: Any) -> bool:
    return any(map(_holds_vectors, kind)) if isinstance(kind, types.BaseTuple) else isinstance(kind, VectorType)


infer(type("MixedLoop", (_MixedTuples,), {"key": "getiter"}))
for _function in (operator.getitem, enumerate, zip):
    infer_global(_function)(_MixedTuples)


@intrinsic
def where(typing: Any, mask: Mask, chosen: Lanes, other: Lanes) -> Any:
    """Return `chosen` in the lanes where `mask` holds, and `other` elsewhere. A number holds unless it is 0."""
    if not isinstance(mask, (VectorType, types.Number, types.Boolean)):
        return None
    kind = next((kind for kind in (words_type, summed_type) if kind in (chosen, other)), lanes_type)
    if mask_type in (chosen, other) and _is_truth(chosen) and _is_truth(other):
        kind = mask_type
    select: Any = sums.select if kind == summed_type else _B.select
    return kind(mask_type, kind, kind), lambda context, builder, signature, args: select(builder, *args)


@intrinsic
def lane_bits(typing: Any, mask: Mask) -> Any:
    """Return the mask as an integer: bit i is lane i."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: list[ir.Value]) -> Any:
        return builder.zext(builder.bitcast(args[0], ir.IntType(LANES)), ir.IntType(64))

    return types.int64(mask_type), emit


@intrinsic
def to_words(typing: Any, value: Lanes) -> Any:
    """Return each lane, cut to a whole number."""
    return words_type(words_type), lambda context, builder, signature, args: args[0]


@intrinsic
def to_lanes(typing: Any, value: Any) -> Any:
    """Return words below 2³¹, a mask or a plain number, as floats."""
    return lanes_type(lanes_type), lambda context, builder, signature, args: args[0]


@intrinsic
def from_bits(typing: Any, bits: Words) -> Any:
    """Return the floats that have these bit patterns."""
    return lanes_type(words_type), lambda context, builder, _, args: builder.bitcast(args[0], lanes_type.llvm)


first_lane = trailing_zeros
"""Return the number of the lowest lane whose bit is set, in an integer such as `lane_bits` gives."""

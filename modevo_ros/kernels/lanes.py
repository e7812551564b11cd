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
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, lower_cast, models, register_model

LANES = 32

Lanes: TypeAlias = Annotated[Any, "lanes"]
"""A float32 a lane. Takes + − * /, comparisons and `abs`, and mixes with plain numbers."""
Mask: TypeAlias = Annotated[Any, "mask"]
"""A truth value a lane. Takes & | ^ ~, and counts as 0 or 1 in arithmetic."""
Words: TypeAlias = Annotated[Any, "words"]
"""A uint32 a lane. Takes + * & ^ << >>, and wraps round."""


class VectorType(types.Type):
    def __init__(self, name: str) -> None:
        super().__init__(name)

    @property
    def llvm(self) -> ir.VectorType:
        element = {"Lanes": ir.FloatType(), "Mask": ir.IntType(1), "Words": ir.IntType(32)}[self.name]
        return ir.VectorType(element, LANES)

    def unify(self, context: Any, other: types.Type) -> types.Type | None:
        """Let a variable start as a plain number, as in `total = 0.0`."""
        return self if isinstance(other, (types.Number, types.Boolean)) else None


lanes_type, mask_type, words_type = VectorType("Lanes"), VectorType("Mask"), VectorType("Words")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: VectorType) -> None:
        super().__init__(manager, vector, vector.llvm)


def splat(builder: ir.IRBuilder, scalar: ir.Value) -> ir.Value:
    """LLVM code for a vector with `scalar` in every lane."""
    empty = ir.Constant(ir.VectorType(scalar.type, LANES), ir.Undefined)
    first = builder.insert_element(empty, scalar, cgutils.int32_t(0))
    return builder.shuffle_vector(first, empty, ir.Constant(words_type.llvm, None))


@lower_cast(types.Number, VectorType)
@lower_cast(types.Boolean, VectorType)
def _broadcast(context: Any, builder: ir.IRBuilder, source: Any, target: VectorType, value: ir.Value) -> Any:
    element = {lanes_type: types.float32, mask_type: types.boolean, words_type: types.uint32}[target]
    return splat(builder, context.cast(builder, value, source, element))


@lower_cast(VectorType, VectorType)
def _convert(context: Any, builder: ir.IRBuilder, source: Any, target: VectorType, value: ir.Value) -> Any:
    if target == mask_type:
        raise TypeError(f"{source} is not a Mask: compare it, as in `x > 0`")
    if source == mask_type:
        return builder.select(value, ir.Constant(target.llvm, 1), ir.Constant(target.llvm, 0))
    return (builder.sitofp if target == lanes_type else builder.fptosi)(value, target.llvm)


def _define(functions: list[Any], emitters: dict[VectorType, Callable[..., Any]], compares: bool = False) -> None:
    """Give each of `functions` to vectors. Operands become the first of `emitters`' types that one has."""

    class Typer(AbstractTemplate):
        def generic(self, args: tuple[Any, ...], keywords: Any) -> Any:
            present = [kind for kind in emitters if kind in args]
            if not present and mask_type in args and lanes_type in emitters:
                present = [lanes_type]
            if present and all(isinstance(arg, (VectorType, types.Number, types.Boolean)) for arg in args):
                return (mask_type if compares else present[0])(*[present[0]] * len(args))
            return None

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, args: list[ir.Value]) -> Any:
        return emitters[signature.args[0]](builder, *args)

    for function in functions:
        infer_global(function)(Typer)
        lower_builtin(function, types.VarArg(VectorType))(lower)


def _llvm_function(name: str) -> Callable[..., Any]:
    def emit(builder: ir.IRBuilder, value: ir.Value) -> Any:
        signature = ir.FunctionType(value.type, [value.type])
        function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.v{LANES}f32")
        return builder.call(function, [value])

    return emit


def _comparison(symbol: str) -> Callable[..., Any]:
    compare = ir.IRBuilder.fcmp_unordered if symbol == "!=" else ir.IRBuilder.fcmp_ordered
    return lambda builder, a, b: compare(builder, symbol, a, b)


def floor(value: Lanes) -> Lanes:
    """The whole number at or below each lane."""
    raise TypeError("floor works only inside a kernel")


def sqrt(value: Lanes) -> Lanes:
    """The square root of each lane."""
    raise TypeError("sqrt works only inside a kernel")


_B = ir.IRBuilder
_define([operator.add, operator.iadd], {lanes_type: _B.fadd, words_type: _B.add})
_define([operator.sub, operator.isub], {lanes_type: _B.fsub})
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
    _define([getattr(operator, _name)], {lanes_type: _comparison(_symbol)}, compares=True)


@intrinsic
def where(typing: Any, mask: Mask, chosen: Lanes, other: Lanes) -> Any:
    """`chosen` in the lanes where `mask` holds, `other` elsewhere."""
    if mask != mask_type and not isinstance(mask, types.Boolean):
        return None
    kind = words_type if words_type in (chosen, other) else lanes_type
    return kind(mask_type, kind, kind), lambda context, builder, signature, args: builder.select(*args)


@intrinsic
def lane_bits(typing: Any, mask: Mask) -> Any:
    """The mask as an integer: bit i is lane i."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: list[ir.Value]) -> Any:
        return builder.zext(builder.bitcast(args[0], ir.IntType(LANES)), ir.IntType(64))

    return types.int64(mask_type), emit


@intrinsic
def to_words(typing: Any, value: Lanes) -> Any:
    """Each lane, cut to a whole number."""
    return words_type(words_type), lambda context, builder, signature, args: args[0]


@intrinsic
def to_lanes(typing: Any, value: Any) -> Any:
    """Words below 2³¹, a mask or a plain number, as floats."""
    return lanes_type(lanes_type), lambda context, builder, signature, args: args[0]


@intrinsic
def from_bits(typing: Any, bits: Words) -> Any:
    """The floats that have these bit patterns."""
    return lanes_type(words_type), lambda context, builder, _, args: builder.bitcast(args[0], lanes_type.llvm)

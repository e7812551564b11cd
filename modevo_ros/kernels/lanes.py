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
"""A float32 a lane. Takes + − * / **, comparisons and `abs`, and mixes with plain numbers."""
Mask: TypeAlias = Annotated[Any, "mask"]
"""A truth value a lane. Takes & | ^ ~, and counts as 0 or 1 in arithmetic."""
Words: TypeAlias = Annotated[Any, "words"]
"""A uint32 a lane. Takes + − * & | ^ << >> and comparisons, which are unsigned, and wraps round."""


class VectorType(types.Type):
    def __init__(self, name: str) -> None:
        super().__init__(name)

    @property
    def llvm(self) -> ir.VectorType:
        element = {"Lanes": ir.FloatType(), "Mask": ir.IntType(1), "Words": ir.IntType(32)}[self.name]
        return ir.VectorType(element, LANES)

    def unify(self, context: Any, other: types.Type) -> types.Type | None:
        """Let a variable start as a plain number, as in `total = 0.0`."""
        if self == mask_type and not _is_truth(other):
            return lanes_type.unify(context, other)
        is_lesser = isinstance(other, (types.Number, types.Boolean)) or other in (self, mask_type)
        return self if is_lesser else None


lanes_type, mask_type, words_type = VectorType("Lanes"), VectorType("Mask"), VectorType("Words")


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
    element = {lanes_type: types.float32, mask_type: types.boolean, words_type: types.uint32}[target]
    return splat(builder, context.cast(builder, value, source, element))


@lower_cast(VectorType, VectorType)
def _convert(context: Any, builder: ir.IRBuilder, source: Any, target: VectorType, value: ir.Value) -> Any:
    if target == mask_type:
        return builder.fcmp_unordered("!=", context.cast(builder, value, source, lanes_type), lanes_type.llvm(0))
    if source == mask_type:
        return builder.select(value, ir.Constant(target.llvm, 1), ir.Constant(target.llvm, 0))
    return (builder.sitofp if target == lanes_type else builder.fptosi)(value, target.llvm)


def _operand_type(args: tuple[Any, ...]) -> VectorType | None:
    """Return the type in which an operator takes these operands: that of the widest."""
    if not all(isinstance(arg, (VectorType, types.Number, types.Boolean)) for arg in args):
        return None
    present = [kind for kind in (lanes_type, words_type, mask_type) if kind in args]
    return lanes_type if present and any(isinstance(arg, types.Float) for arg in args) else next(iter(present), None)


def _define(functions: list[Any], emitters: dict[VectorType, Callable[..., Any]], compares: bool = False) -> None:
    """Give each of `functions` to the types in `emitters`. Other vectors become `Lanes`, if those are among them."""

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
    def emit(builder: ir.IRBuilder, value: ir.Value) -> Any:
        signature = ir.FunctionType(value.type, [value.type])
        function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.v{LANES}f32")
        return builder.call(function, [value])

    return emit


def _comparison(symbol: str) -> dict[VectorType, Callable[..., Any]]:
    compare = ir.IRBuilder.fcmp_unordered if symbol == "!=" else ir.IRBuilder.fcmp_ordered
    return {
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
_define([operator.add, operator.iadd], {lanes_type: _B.fadd, words_type: _B.add})
_define([operator.sub, operator.isub], {lanes_type: _B.fsub, words_type: _B.sub})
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


@intrinsic
def where(typing: Any, mask: Mask, chosen: Lanes, other: Lanes) -> Any:
    """Return `chosen` in the lanes where `mask` holds, and `other` elsewhere. A number holds unless it is 0."""
    if not isinstance(mask, (VectorType, types.Number, types.Boolean)):
        return None
    kind = words_type if words_type in (chosen, other) else lanes_type
    if mask_type in (chosen, other) and _is_truth(chosen) and _is_truth(other):
        kind = mask_type
    return kind(mask_type, kind, kind), lambda context, builder, signature, args: builder.select(*args)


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

"""Elementary functions of `Lanes`, from + − * / alone, so that every CPU and exported C agree to the bit."""

import operator
from math import pi
from typing import Any

from numba.core import types
from numba.extending import overload

from modevo_ros.kernels.compiling import inline
from modevo_ros.kernels.lanes import (
    Lanes,
    Mask,
    VectorType,
    floor,
    from_bits,
    lane_bits,
    sqrt,
    to_lanes,
    to_words,
    where,
)

ROOTS_IN_A_POWER = 24  # one for each binary place of the exponent
TANH_LIMIT = 4.97  # where the approximation below reaches 1
TANH_NUMERATOR = (135135.0, 17325.0, 378.0)  # Lambert's continued fraction, cut after seven terms
TANH_DENOMINATOR = (135135.0, 62370.0, 3150.0, 28.0)


@inline
def any_lane(mask: Mask) -> bool:
    """Return whether `mask` holds in some lane. Use it only to skip work whose result `mask` would discard."""
    return lane_bits(mask) != 0


@inline
def minimum(value: Lanes, limit: Lanes) -> Lanes:
    """Return the smaller of the two. A NaN `value` stays NaN."""
    return where(limit < value, limit, value)


@inline
def maximum(value: Lanes, limit: Lanes) -> Lanes:
    """Return the larger of the two. A NaN `value` stays NaN."""
    return where(limit > value, limit, value)


@inline
def clip(value: Lanes, low: Lanes, high: Lanes) -> Lanes:
    """Return the value held between `low` and `high`. A NaN stays NaN."""
    return minimum(maximum(value, low), high)


@inline
def nearest(value: Lanes) -> Lanes:
    """Return the nearest whole number; halves go up."""
    return floor(value + 0.5)


@overload(operator.pow, jit_options={"forceinline": True, "_nrt": False})
@overload(operator.ipow, jit_options={"forceinline": True, "_nrt": False})
def _power(base: Any, exponent: Any) -> Any:
    """Teach numba `Lanes ** number`, by squares and square roots. For a constant exponent, the loops fold away."""

    def power(base: Any, exponent: Any) -> Any:
        size = abs(float(exponent))
        whole = int(size) if size < 2.0**62 else 2**62
        fraction, result, square, root = size - whole, to_lanes(1.0), to_lanes(base), to_lanes(base)
        while whole:
            if whole & 1:
                result *= square
            square, whole = square * square, whole >> 1
        for _ in range(ROOTS_IN_A_POWER):
            if fraction == 0.0:
                break
            root, fraction = sqrt(root), 2.0 * fraction
            if fraction >= 1.0:
                result, fraction = result * root, fraction - 1.0
        return 1.0 / result if exponent < 0 else result

    return power if isinstance(base, VectorType) and isinstance(exponent, types.Number) else None


@inline
def tanh(value: Lanes) -> Lanes:
    """Return the hyperbolic tangent within 1e-4, and within 1e-6 for |value| < 3."""
    x = clip(value, -TANH_LIMIT, TANH_LIMIT)
    xx = x * x
    a0, a1, a2 = TANH_NUMERATOR
    b0, b1, b2, b3 = TANH_DENOMINATOR
    return x * (a0 + xx * (a1 + xx * (a2 + xx))) / (b0 + xx * (b1 + xx * (b2 + xx * b3)))


@inline
def exp(value: Lanes) -> Lanes:
    """Return the exponential, within 1e-5 relative for |value| < 80, and saturated beyond."""
    power = clip(value, -80.0, 80.0) * 1.44269504
    whole = floor(power)
    x = power - whole
    fraction = 1.0000026 + x * (0.69300383 + x * (0.24144276 + x * (0.05201146 + x * 0.01353417)))
    return fraction * from_bits(to_words(whole + 127.0) << 23)


@inline
def wrap(angle: Lanes) -> Lanes:
    """Return the same angle within ±π, in radians."""
    return angle - 2 * pi * nearest(angle * (0.5 / pi))


@inline
def cos_and_sin(angle: Lanes) -> tuple[Lanes, Lanes]:
    """Return the cosine and the sine, within 1e-6 for angles of a few turns. They share half of their work."""
    half_turns = nearest(angle * (1 / pi))
    x = angle - pi * half_turns
    xx = x * x
    cosine = 1.0 + xx * (-0.4999993 + xx * (0.04166395 + xx * (-0.0013855657 + xx * 2.3189014e-05)))
    sine = x + x * xx * (-0.16666657 + xx * (0.008333017 + xx * (-0.00019806615 + xx * 2.600055e-06)))
    is_even = half_turns == 2.0 * floor(0.5 * half_turns)
    return where(is_even, cosine, -cosine), where(is_even, sine, -sine)


@inline
def sin(angle: Lanes) -> Lanes:
    """Return the sine, within 1e-6 for angles of a few turns."""
    return cos_and_sin(angle)[1]


@inline
def cos(angle: Lanes) -> Lanes:
    """Return the cosine, within 1e-6 for angles of a few turns."""
    return sin(angle + pi / 2)


@inline
def atan2(y: Lanes, x: Lanes) -> Lanes:
    """Return the direction of the point (x, y), within 2e-5 rad."""
    across, along = abs(to_lanes(y)), abs(to_lanes(x))
    t = minimum(across, along) / maximum(maximum(across, along), 1e-30)
    tt = t * t
    angle = t * (0.999866 + tt * (-0.3302995 + tt * (0.180141 + tt * (-0.085133 + tt * 0.0208351))))
    angle = where(across > along, pi / 2 - angle, angle)
    angle = where(x < 0.0, pi - angle, angle)
    return where(y < 0.0, -angle, angle)

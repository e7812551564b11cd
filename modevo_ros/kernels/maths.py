"""Elementary functions of `Lanes`, from + − * / alone, so that every CPU and exported C agree to the bit."""

from math import pi

from modevo_ros.kernels.compiling import inline
from modevo_ros.kernels.lanes import Lanes, Mask, floor, from_bits, lane_bits, to_lanes, to_words, where

TANH_LIMIT = 4.97  # where the approximation below reaches 1
TANH_NUMERATOR = (135135.0, 17325.0, 378.0)  # Lambert's continued fraction, cut after seven terms
TANH_DENOMINATOR = (135135.0, 62370.0, 3150.0, 28.0)


@inline
def any_lane(mask: Mask) -> bool:
    """Whether `mask` holds in some lane. Use it only to skip work whose result `mask` would discard."""
    return lane_bits(mask) != 0


@inline
def minimum(value: Lanes, limit: Lanes) -> Lanes:
    """The smaller of the two. A NaN `value` stays NaN."""
    return where(limit < value, limit, value)


@inline
def maximum(value: Lanes, limit: Lanes) -> Lanes:
    """The larger of the two. A NaN `value` stays NaN."""
    return where(limit > value, limit, value)


@inline
def clip(value: Lanes, low: Lanes, high: Lanes) -> Lanes:
    return minimum(maximum(value, low), high)


@inline
def nearest(value: Lanes) -> Lanes:
    """The nearest whole number; halves go up."""
    return floor(value + 0.5)


@inline
def tanh(value: Lanes) -> Lanes:
    """Within 1e-4 of the true function, and within 1e-6 for |value| < 3."""
    x = clip(value, -TANH_LIMIT, TANH_LIMIT)
    xx = x * x
    a0, a1, a2 = TANH_NUMERATOR
    b0, b1, b2, b3 = TANH_DENOMINATOR
    return x * (a0 + xx * (a1 + xx * (a2 + xx))) / (b0 + xx * (b1 + xx * (b2 + xx * b3)))


@inline
def exp(value: Lanes) -> Lanes:
    """Within 1e-5 relative for |value| < 80, and saturated beyond."""
    power = clip(value, -80.0, 80.0) * 1.44269504
    whole = floor(power)
    x = power - whole
    fraction = 1.0000026 + x * (0.69300383 + x * (0.24144276 + x * (0.05201146 + x * 0.01353417)))
    return fraction * from_bits(to_words(whole + 127.0) << 23)


@inline
def wrap(angle: Lanes) -> Lanes:
    """The same angle within ±π."""
    return angle - 2 * pi * nearest(angle * (0.5 / pi))


@inline
def sin(angle: Lanes) -> Lanes:
    """Within 1e-6 for angles of a few turns."""
    half_turns = nearest(angle * (1 / pi))
    x = angle - pi * half_turns
    xx = x * x
    sine = x + x * xx * (-0.16666657 + xx * (0.008333017 + xx * (-0.00019806615 + xx * 2.600055e-06)))
    return where(half_turns == 2.0 * floor(0.5 * half_turns), sine, -sine)


@inline
def cos(angle: Lanes) -> Lanes:
    return sin(angle + pi / 2)


@inline
def atan2(y: Lanes, x: Lanes) -> Lanes:
    """Within 2e-5 rad."""
    across, along = abs(to_lanes(y)), abs(to_lanes(x))
    t = minimum(across, along) / maximum(maximum(across, along), 1e-30)
    tt = t * t
    angle = t * (0.999866 + tt * (-0.3302995 + tt * (0.180141 + tt * (-0.085133 + tt * 0.0208351))))
    angle = where(across > along, pi / 2 - angle, angle)
    angle = where(x < 0.0, pi - angle, angle)
    return where(y < 0.0, -angle, angle)

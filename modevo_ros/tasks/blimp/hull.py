"""The blimp's constants, for every world. The paper gives no model, so all are ours.

The body frame has its origin at the hull's centre, which is the centre of buoyancy: x forward, y left, z up.
"""

from math import asin, pi, sqrt
from typing import NamedTuple

PERIOD = 0.025  # the paper's
AIR_DENSITY = 1.225

RADIUS = 5.0
HALF_THICKNESS = RADIUS / 3
DISPLACED_MASS = AIR_DENSITY * 4 / 3 * pi * RADIUS**2 * HALF_THICKNESS
KEEL = 1.0  # from the centre down to the centre of mass

# About the centre of mass, as for a uniform spheroid.
TILT_INERTIA = DISPLACED_MASS * (RADIUS**2 + HALF_THICKNESS**2) / 5
YAW_INERTIA = DISPLACED_MASS * 2 * RADIUS**2 / 5


def lamb_factors(thickness: float) -> tuple[float, float, float]:
    """Return an oblate spheroid's added mass edgewise and broadside, and its added inertia in tilt, after Lamb.

    Each is a share of the displaced air's. `thickness` is the short axis over the long one, between 0 and 1.
    """
    ee, tt = 1 - thickness**2, 1 + thickness**2
    gamma = 2 / ee * (1 - thickness * asin(sqrt(ee)) / sqrt(ee))
    alpha = 1 - gamma / 2
    return alpha / (2 - alpha), gamma / (2 - gamma), ee**2 * (gamma - alpha) / (tt * (2 * ee - tt * (gamma - alpha)))


_EDGEWISE, _BROADSIDE, _TILT = lamb_factors(HALF_THICKNESS / RADIUS)
EDGEWISE_ADDED_MASS, BROADSIDE_ADDED_MASS = _EDGEWISE * DISPLACED_MASS, _BROADSIDE * DISPLACED_MASS
ADDED_TILT_INERTIA = _TILT * TILT_INERTIA

# Force or moment over the square of the airspeed or rate, from textbook drag coefficients of 0.2 and 1.
EDGEWISE_DRAG = AIR_DENSITY / 2 * 0.2 * pi * RADIUS * HALF_THICKNESS
BROADSIDE_DRAG = AIR_DENSITY / 2 * 1.0 * pi * RADIUS**2
TILT_DRAG = BROADSIDE_DRAG * 8 / (15 * pi) * RADIUS**3  # the broadside drag, summed over a turning disc
YAW_DRAG = EDGEWISE_DRAG * RADIUS**3 / 4  # a guess at skin friction


class Motor(NamedTuple):
    """One motor, with its position in metres and its unit axis in the body's frame."""

    name: str
    position: tuple[float, float, float]
    axis: tuple[float, float, float]  # of a positive thrust
    thrust: float  # the most, either way, N


GONDOLA_DEPTH = 2.0  # from the centre down to the three level motors
GONDOLA_ARM = 1.0  # from the middle to each forward motor
LIFT_THRUST, SIDE_THRUST, FORWARD_THRUST = 50.0, 120.0, 60.0
MOTOR_LAG = 0.2  # time constant, s

FORE, AFT, LEFT, RIGHT, SIDE, THRUST_LEFT, THRUST_RIGHT = range(7)
MOTORS = (
    Motor("fore", (RADIUS, 0, 0), (0, 0, 1), LIFT_THRUST),
    Motor("aft", (-RADIUS, 0, 0), (0, 0, 1), LIFT_THRUST),
    Motor("left", (0, RADIUS, 0), (0, 0, 1), LIFT_THRUST),
    Motor("right", (0, -RADIUS, 0), (0, 0, 1), LIFT_THRUST),
    Motor("side", (0, 0, -GONDOLA_DEPTH), (0, 1, 0), SIDE_THRUST),
    Motor("thrust_left", (0, GONDOLA_ARM, -GONDOLA_DEPTH), (1, 0, 0), FORWARD_THRUST),
    Motor("thrust_right", (0, -GONDOLA_ARM, -GONDOLA_DEPTH), (1, 0, 0), FORWARD_THRUST),
)

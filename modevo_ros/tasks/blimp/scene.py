"""How the blimp, its target, the wind and the thrusts are drawn, in any world."""

import math

import numpy as np
from numpy.typing import ArrayLike

from modevo_ros.kernels.layout import View
from modevo_ros.tasks.blimp import hull
from modevo_ros.tasks.scene import Color, Quaternion, Shape, Vector, rotation_matrix, turned

HULL: Color = (0.45, 0.66, 0.82, 0.55)
DARK: Color = (0.17, 0.19, 0.23, 1.0)
TARGET: Color = (0.0, 0.62, 0.45, 1.0)
WIND: Color = (0.45, 0.4, 0.75, 1.0)
THRUST: Color = (0.84, 0.37, 0.0, 1.0)

GONDOLA_SIZE = (1.2, 2 * hull.GONDOLA_ARM, 0.6)
METRES_PER_NEWTON = 0.03
WIND_SECONDS = 3.0  # the arrow is as long as the air moves in this time
WIND_HEIGHT = 4.0  # above the hull's centre


def xyz(vector: View) -> Vector:
    """Return a vector of the state as a tuple."""
    return vector.x, vector.y, vector.z


def attitude_of(state: View) -> Quaternion:
    """Return the blimp's orientation as a quaternion (x, y, z, w)."""
    return (*xyz(state.attitude), state.attitude.w)


def blimp_shapes(state: View) -> list[Shape]:
    """Return the hull, the gondola and the motors, arrows for the thrusts and the wind, and the target."""
    centre, attitude = xyz(state.position), attitude_of(state)
    rotation = rotation_matrix(attitude)

    def on_hull(point: Vector) -> Vector:
        x, y, z = (centre + rotation @ point).tolist()
        return x, y, z

    size = (2 * hull.RADIUS, 2 * hull.RADIUS, 2 * hull.HALF_THICKNESS)
    shapes = [
        Shape("ellipsoid", "robot", centre, attitude, size, color=HULL),
        Shape("box", "robot", on_hull((0, 0, -hull.GONDOLA_DEPTH)), attitude, GONDOLA_SIZE, color=DARK),
    ]
    for motor, thrust in zip(hull.MOTORS, state.thrusts, strict=True):
        seat = on_hull(motor.position)
        shapes.append(Shape("box", "robot", seat, attitude, (0.3, 0.3, 0.3), color=DARK))
        shapes.append(_arrow("thrusts", seat, rotation @ motor.axis * (METRES_PER_NEWTON * thrust), THRUST))
    wind = (WIND_SECONDS * state.wind_x, WIND_SECONDS * state.wind_y, 0.0)
    shapes.append(_arrow("wind", (centre[0], centre[1], centre[2] + WIND_HEIGHT), wind, WIND))
    return shapes + _target_shapes(xyz(state.target))


def _target_shapes(target: Vector) -> list[Shape]:
    """Return a ball where the hull's centre should be, over a mark on the ground."""
    ground = (target[0], target[1], 0.0)
    return [
        Shape("ellipsoid", "target", target, size=(0.6, 0.6, 0.6), color=TARGET),
        Shape("lines", "target", size=(0.03, 0.0, 0.0), points=(ground, target), color=TARGET),
        Shape("cylinder", "target", ground, size=(2.0, 2.0, 0.05), color=TARGET),
    ]


def _arrow(group: str, tail: Vector, reach: ArrayLike, color: Color) -> Shape:
    x, y, z = np.asarray(reach).tolist()
    pointing = turned(math.atan2(y, x), math.atan2(-z, math.hypot(x, y)))
    return Shape("arrow", group, tail, pointing, (math.hypot(x, y, z), 0.12, 0.12), color=color)

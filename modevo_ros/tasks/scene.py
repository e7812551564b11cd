"""What a world looks like, as plain data: shapes for rviz and replays, and the state of a robot's body.

Everything is SI, with z up. Quaternions are (x, y, z, w), as in ROS and PyBullet.
"""

import math
from dataclasses import dataclass
from typing import Literal

Vector = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]
Color = tuple[float, float, float, float]

ORIGIN: Vector = (0.0, 0.0, 0.0)
UPRIGHT: Quaternion = (0.0, 0.0, 0.0, 1.0)


@dataclass(frozen=True, slots=True)
class Shape:
    """One thing to draw, in the world's frame.

    Attributes:
        kind: A `box`, `cylinder` (its axis is its own z) or `ellipsoid` is centred on `position`.
            An `arrow` starts at `position` and points along its own x. `lines` joins `points` in pairs.
        group: What it is part of, such as "arena" or "ir". The group "robot" is what a URDF would also
            show, and its first shape is the one that leaves a trail.
        size: Full extents along its own x, y and z, so a cylinder's is (diameter, diameter, height).
            An arrow's is (length, width, width). For lines, the first value is their width.
        points: For lines only: start, end, start, end and so on, in the world's frame.
        color: Red, green, blue and opacity, each 0 to 1.
    """

    kind: Literal["box", "cylinder", "ellipsoid", "arrow", "lines"]
    group: str
    position: Vector = ORIGIN
    orientation: Quaternion = UPRIGHT
    size: Vector = ORIGIN
    points: tuple[Vector, ...] = ()
    color: Color = (0.5, 0.5, 0.5, 1.0)


@dataclass(frozen=True, slots=True)
class RangeReading:
    """A range sensor that looks along its own x. Its pose is in the frame of the robot's base."""

    frame: str
    position: Vector
    orientation: Quaternion
    field_of_view: float
    max_range: float
    distance: float  # infinite when nothing is in range, as REP 117 asks


@dataclass(frozen=True, slots=True)
class Body:
    """A robot's state. The pose is in the world's frame and the twist in the base's, as in `Odometry`."""

    position: Vector
    orientation: Quaternion
    linear_velocity: Vector = ORIGIN
    angular_velocity: Vector = ORIGIN
    joint_names: tuple[str, ...] = ()
    joint_positions: tuple[float, ...] = ()
    ranges: tuple[RangeReading, ...] = ()
    frame: str = "base_link"
    joint_velocities: tuple[float, ...] = ()  # empty if they are not known


def turned(yaw: float, pitch: float = 0.0) -> Quaternion:
    """A turn by `yaw` about z, then by `pitch` about the new y (positive tips x downwards), in radians."""
    cos_yaw, sin_yaw = math.cos(yaw / 2), math.sin(yaw / 2)
    cos_pitch, sin_pitch = math.cos(pitch / 2), math.sin(pitch / 2)
    return (-sin_yaw * sin_pitch, cos_yaw * sin_pitch, sin_yaw * cos_pitch, cos_yaw * cos_pitch)

"""What a world looks like, as plain data: shapes for rviz, the live view and replays, and a robot's body.

Everything is SI, with z up. Quaternions are (x, y, z, w), as in ROS and PyBullet; transforms3d puts w first.
"""

import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from transforms3d.euler import euler2quat, quat2euler
from transforms3d.quaternions import quat2mat

Vector = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]
Color = tuple[float, float, float, float]
Bounds = NDArray[np.float64]
"""The lowest and the highest corner of an upright box, of shape (2, 3)."""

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

    def __post_init__(self) -> None:
        """Turn lists and arrays into tuples, since viewers compare each shape with the one before it."""
        for name in ("position", "orientation", "size", "color"):
            if type(values := getattr(self, name)) is not tuple:
                object.__setattr__(self, name, tuple(map(float, values)))
        if type(self.points) is not tuple or (self.points and type(self.points[0]) is not tuple):
            object.__setattr__(self, "points", tuple(tuple(map(float, point)) for point in self.points))

    @property
    def is_drawable(self) -> bool:
        """Whether it can be drawn. It cannot if it is lines without points, or has a number that is not finite."""
        numbers = itertools.chain(self.position, self.orientation, self.size, self.color, *self.points)
        return (self.kind != "lines" or len(self.points) > 1) and math.isfinite(sum(numbers))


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
    """Return a turn by `yaw` about z, then by `pitch` about the new y (positive tips x downwards), in radians."""
    w, x, y, z = euler2quat(yaw, pitch, 0.0, "rzyx").tolist()
    return x, y, z, w


def heading_of(orientation: Quaternion) -> float:
    """Return the yaw of an orientation, in radians anticlockwise from the x axis."""
    x, y, z, w = orientation
    return quat2euler((w, x, y, z))[2]


def rotation_matrix(orientation: Quaternion) -> NDArray[np.float64]:
    """Return the matrix, of shape (3, 3), that takes a vector from a frame with this orientation into the world's."""
    x, y, z, w = orientation
    return quat2mat((w, x, y, z))


def axes_of(orientation: Quaternion) -> tuple[Vector, Vector, Vector]:
    """Return the x, y and z axes of something that has this orientation, as unit vectors."""
    ahead, left, up = rotation_matrix(orientation).T.tolist()
    return tuple(ahead), tuple(left), tuple(up)


def along_arrow(arrow: Shape, distance: float) -> Vector:
    """Return the point that lies `distance` metres from an arrow's tail, towards its tip."""
    (x, y, z), (ahead_x, ahead_y, ahead_z) = arrow.position, axes_of(arrow.orientation)[0]
    return x + distance * ahead_x, y + distance * ahead_y, z + distance * ahead_z


def bounding_box(shapes: Iterable[Shape]) -> Bounds:
    """Return the box around one or more drawable shapes, of shape (2, 3) in metres.

    A round shape counts as the box that holds it.
    """
    points: list[Vector] = []
    for shape in shapes:
        if shape.kind == "lines":
            points += shape.points
        elif shape.kind == "arrow":
            points += shape.position, along_arrow(shape, shape.size[0])
        else:
            (x, y, z), (length, width, height) = shape.position, shape.size
            half_x, half_y, half_z = (
                (abs(ahead * length) + abs(left * width) + abs(up * height)) / 2
                for ahead, left, up in zip(*axes_of(shape.orientation), strict=True)
            )
            points += (x - half_x, y - half_y, z - half_z), (x + half_x, y + half_y, z + half_z)
    return np.array([[extreme(values) for values in zip(*points, strict=True)] for extreme in (min, max)], float)


def extent_of(bounds: Bounds) -> float:
    """Return the longest side of a box, in metres."""
    return float((bounds[1] - bounds[0]).max())


def robot_in(shapes: Iterable[Shape]) -> Shape | None:
    """Return the first shape of the group "robot", which stands for the whole robot, or None."""
    return next((shape for shape in shapes if shape.group == "robot"), None)


def ring_points(centre: Vector, radius: float, sides: int = 24) -> tuple[Vector, ...]:
    """Return the `points` of lines that make a level ring."""
    x, y, z = centre
    angles = (side * math.tau / sides for side in range(sides + 1))
    corners = ((x + radius * math.cos(angle), y + radius * math.sin(angle), z) for angle in angles)
    return tuple(point for pair in itertools.pairwise(corners) for point in pair)

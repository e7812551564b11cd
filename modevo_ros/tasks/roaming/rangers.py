"""Native range sensors: each reports the nearest point of a wall or cylinder within its cone, worked out exactly."""

import math
from dataclasses import dataclass

from modevo_ros.kernels.compiling import inline
from modevo_ros.kernels.lanes import Lanes, sqrt, to_lanes, where
from modevo_ros.kernels.layout import Rows
from modevo_ros.kernels.maths import any_lane, cos, maximum, minimum, sin
from modevo_ros.tasks.arena.floor import FAR, Arena, distance_squared, square
from modevo_ros.tasks.arena.infrared import Sighted, add_noise
from modevo_ros.tasks.roaming.profile import Profile


@dataclass(frozen=True)
class Seat:
    """In the robot's frame."""

    x: float
    y: float


@dataclass(frozen=True)
class Cones:
    """A profile's sensors, as the kernel reads them."""

    count: int
    seats: tuple[Seat, ...]
    edge_along: float  # the cosine of half the field of view
    edge_across: float  # and its sine
    near: float
    far: float
    cylinder_radius: float
    horizon: float  # from the robot's centre to the axis of the furthest cylinder that can show

    @classmethod
    def of(cls, profile: Profile, cylinder_radius: float) -> "Cones":
        seats = tuple(Seat(*sensor.seat(profile.radius)[:2]) for sensor in profile.sensors)
        half = math.radians(profile.field_of_view_deg) / 2
        horizon = max(math.hypot(seat.x, seat.y) for seat in seats) + profile.far + cylinder_radius
        return cls(
            len(seats), seats, math.cos(half), math.sin(half), profile.near, profile.far, cylinder_radius, horizon
        )


@inline
def _from_edge(cones: Cones, along: Lanes, across: Lanes) -> tuple[Lanes, Lanes]:
    """A vector in the sensor's frame, turned into that of the cone's nearer edge. Inside, `across` is negative."""
    aside = abs(across)
    return along * cones.edge_along + aside * cones.edge_across, aside * cones.edge_along - along * cones.edge_across


@inline
def _to_wall(cones: Cones, gap: Lanes, along: Lanes, across: Lanes) -> Lanes:
    """The wall is `gap` away, in the unit direction (`along`, `across`)."""
    facing, outside = _from_edge(cones, along, across)
    return where(outside < 0.0, gap, where(facing > 1e-6, gap / facing, FAR))


@inline
def _to_cylinder(cones: Cones, along: Lanes, across: Lanes) -> Lanes:
    ahead, outside = _from_edge(cones, along, across)
    depth = square(cones.cylinder_radius) - square(outside)
    on_edge = where((depth > 0.0) & (ahead > 0.0), ahead - sqrt(maximum(depth, 0.0)), FAR)
    return where(outside < 0.0, sqrt(square(along) + square(across)) - cones.cylinder_radius, on_edge)


@inline
def read_ranges(cones: Cones, arena: Arena, s: Sighted, readings: Rows) -> None:
    """Write each sensor's closeness, as `Profile.closeness` defines it. An eye's `reach` is its error in distance."""
    robot = s.robot
    ahead_x, ahead_y = cos(robot.heading), sin(robot.heading)
    for index in range(cones.count):
        seat, eye = cones.seats[index], s.eyes[index]
        x, y = robot.x + seat.x * ahead_x - seat.y * ahead_y, robot.y + seat.x * ahead_y + seat.y * ahead_x
        look_x, look_y = cos(robot.heading + eye.bearing), sin(robot.heading + eye.bearing)
        distance = to_lanes(FAR)
        for side in (-1.0, 1.0):
            distance = minimum(distance, _to_wall(cones, 0.5 * arena.width - side * x, side * look_x, look_y))
            distance = minimum(distance, _to_wall(cones, 0.5 * arena.height - side * y, side * look_y, look_x))
        for number in range(arena.cylinders):
            cylinder = s.cylinders[number]
            in_sight = distance_squared(cylinder, robot.x, robot.y) < square(cones.horizon)
            if any_lane(in_sight):
                to_x, to_y = cylinder.x - x, cylinder.y - y
                seen = _to_cylinder(cones, to_x * look_x + to_y * look_y, to_y * look_x - to_x * look_y)
                distance = minimum(distance, where(in_sight, seen, FAR))
        shown = (cones.far - distance + eye.reach) * s.light.falloff / (cones.far - cones.near)
        readings[index] = where(distance < cones.far, shown, 0.0)
    add_noise(s.random, s.light.noise, cones.count, readings)

"""Native range sensors and laser sectors: each reports the nearest point within its cone, worked out exactly."""

import itertools
import math
from dataclasses import dataclass
from typing import Self

from modevo_ros.kernels.compiling import inline
from modevo_ros.kernels.lanes import Lanes, sqrt, where
from modevo_ros.kernels.layout import Rows
from modevo_ros.kernels.maths import any_lane, cos, maximum, sin
from modevo_ros.tasks.wheeled.plan import FloorPlan
from modevo_ros.tasks.wheeled.profile import Profile, closeness
from modevo_ros.tasks.wheeled.queries import distance_squared, ray_to_disc
from modevo_ros.tasks.wheeled.readers import IN_THE_WAY
from modevo_ros.tasks.wheeled.sensors import SensingState, add_noise
from modevo_ros.tasks.wheeled.state import Pose
from modevo_ros.tasks.wheeled.walls import (
    Wall,
    as_ray_target,
    nearest_point,
    ray_nearness,
    wall_relative_to,
    walls_in_sight,
)

Frame = tuple[Lanes, Lanes, Lanes, Lanes]
"""Where a mount is: its x and y in metres, and the cosine and sine of its heading."""


@dataclass(frozen=True)
class Cone:
    """The unit directions of a cone's axis and of its two edges, in the robot's frame."""

    x: float
    y: float
    left_x: float
    left_y: float
    right_x: float
    right_y: float
    adjoins: bool  # its left edge is the right edge of the cone before it, on the same mount
    guards: int  # 1 or -1 if the robot may not drive forwards or backwards while it is blind; else 0


@dataclass(frozen=True)
class Mount:
    """A place on the robot, in metres, from which the sensors numbered from `first` to before `stop` look out."""

    x: float
    y: float
    first: int
    stop: int
    behind: float  # none of them sees anything further back than this, m


@dataclass(frozen=True)
class Cones:
    """A profile's sensors, as the kernel reads them. The sectors of a laser share one mount, and so most work."""

    cones: tuple[Cone, ...]
    mounts: tuple[Mount, ...]
    edge_along: float  # the cosine of half the field of view
    edge_across: float  # and its sine

    @classmethod
    def of(cls, profile: Profile) -> Self:
        """Return the cones and mounts of a profile's sensors."""
        seats, half = profile.seats(), math.radians(profile.field_of_view_deg) / 2
        cones, mounts = [], []
        for before, (x, y, bearing) in zip([(math.nan,) * 3, *seats], seats, strict=False):
            adjoins = math.dist(before, (x, y, bearing + 2 * half)) < 1e-9
            guards = _guarded_direction(profile, bearing)
            cones.append(Cone(*_unit(bearing), *_unit(bearing + half), *_unit(bearing - half), adjoins, guards))
        for (x, y), group in itertools.groupby(range(len(seats)), key=lambda sensor: seats[sensor][:2]):
            sensors = list(group)
            widest = max(abs(math.remainder(seats[sensor][2], math.tau)) for sensor in sensors) + half
            behind = profile.far * min(math.cos(min(widest, math.pi)), 0) - 1e-6
            mounts.append(Mount(x, y, sensors[0], sensors[-1] + 1, behind))
        return cls(tuple(cones), tuple(mounts), math.cos(half), math.sin(half))


def _guarded_direction(profile: Profile, bearing: float) -> int:
    """Return `Cone.guards`. It follows `ScanReader.is_blocked`, for lasers that give 0 for too near and too far."""
    if profile.sensing != "scan" or 0.0 not in profile.nothing_seen:
        return 0
    ahead = math.cos(bearing)
    return int(math.copysign(1, ahead)) if abs(ahead) >= math.cos(math.radians(IN_THE_WAY)) - 1e-9 else 0


def _unit(angle: float) -> tuple[float, float]:
    return math.cos(angle), math.sin(angle)


@inline
def _in_frame(frame: Frame, x: Lanes, y: Lanes) -> tuple[Lanes, Lanes]:
    """Return a vector of the world as it is ahead and to the left in a frame."""
    return x * frame[2] + y * frame[3], y * frame[2] - x * frame[3]


@inline
def _see_wall(cones: Cones, mount: Mount, wall: Wall, x: Lanes, y: Lanes, nearness: Rows) -> None:
    """Raise each sensor's `nearness`, which is 1 / distance, to that of a wall within its cone.

    There the wall is nearest either at its nearest point of all, (x, y), or where it crosses an edge of the cone.
    """
    nearest = 1.0 / maximum(sqrt(x * x + y * y), 1e-6)
    x, y, target, right = x * nearest, y * nearest, as_ray_target(wall), nearest
    for sensor in range(mount.first, mount.stop):
        cone = cones.cones[sensor]
        left = right if cone.adjoins else ray_nearness(target, cone.left_x, cone.left_y)
        right = ray_nearness(target, cone.right_x, cone.right_y)
        seen = where(x * cone.x + y * cone.y > cones.edge_along, nearest, maximum(left, right))
        nearness[sensor] = maximum(nearness[sensor], seen)


@inline
def _see_cylinder(cones: Cones, mount: Mount, x: Lanes, y: Lanes, radius: float, nearness: Rows) -> None:
    """Raise each sensor's `nearness` to that of a cylinder whose centre is at (x, y) from the mount."""
    nearest = sqrt(x * x + y * y) - radius
    for sensor in range(mount.first, mount.stop):
        cone = cones.cones[sensor]
        ahead, aside = x * cone.x + y * cone.y, abs(y * cone.x - x * cone.y)
        along_edge = ahead * cones.edge_along + aside * cones.edge_across
        outside = aside * cones.edge_along - ahead * cones.edge_across
        distance = where(outside < 0.0, nearest, ray_to_disc(along_edge, outside, radius))
        nearness[sensor] = maximum(nearness[sensor], 1.0 / maximum(distance, 1e-6))


@inline
def _look(cones: Cones, mount: Mount, plan: FloorPlan, s: SensingState, frame: Frame, nearness: Rows) -> None:
    """Write 1 / the distance that each of a mount's sensors finds. Beyond the plan's sight, it may miss things."""
    x, y, walls, sight = frame[0], frame[1], plan.room.walls, plan.room.sight
    first, count = walls_in_sight(walls, s.room, x, y)
    number = 0
    while any_lane(count > number):
        x1, y1, x2, y2 = wall_relative_to(walls, first, count, number, x, y)
        wall = _in_frame(frame, x1, y1) + _in_frame(frame, x2, y2)
        ahead, left = nearest_point(wall)
        if any_lane((ahead * ahead + left * left < sight * sight) & (maximum(wall[0], wall[2]) > mount.behind)):
            _see_wall(cones, mount, wall, ahead, left, nearness)
        number += 1
    for cylinder in s.cylinders:
        if any_lane(distance_squared(cylinder, x, y) < (sight + plan.cylinder_radius) ** 2):
            ahead, left = _in_frame(frame, cylinder.x - x, cylinder.y - y)
            _see_cylinder(cones, mount, ahead, left, plan.cylinder_radius, nearness)


@inline
def read_cones(cones: Cones, profile: Profile, plan: FloorPlan, s: SensingState, pose: Pose, readings: Rows) -> None:
    """Write each sensor's `closeness` as seen from `pose`. A thing in the blind zone reads as touching."""
    count, ahead_x, ahead_y = len(cones.cones), cos(pose.heading), sin(pose.heading)
    for sensor in range(count):
        readings[sensor] = 0.0
    for mount in cones.mounts:
        x, y = pose.x + mount.x * ahead_x - mount.y * ahead_y, pose.y + mount.x * ahead_y + mount.y * ahead_x
        heading = pose.heading + s.sensors[mount.first].turn
        _look(cones, mount, plan, s, (x, y, cos(heading), sin(heading)), readings)
    s.hidden_ahead = s.hidden_behind = 0.0
    for sensor in range(count):
        distance, guards = 1.0 / readings[sensor], cones.cones[sensor].guards
        if guards > 0:
            s.hidden_ahead = maximum(s.hidden_ahead, distance < profile.blind_zone)
        elif guards < 0:
            s.hidden_behind = maximum(s.hidden_behind, distance < profile.blind_zone)
        shown = closeness(profile, distance - s.sensors[sensor].reach) * s.lighting.falloff
        readings[sensor] = where(distance < profile.blind_zone, 1.0, where(distance < profile.far, shown, 0.0))
    add_noise(s.random, s.lighting.noise, count, readings)

"""The arena and what stands in it: placing, driving and touching. The origin is the arena's centre."""

import math
from dataclasses import dataclass

from modevo_ros.files.schema import SettingError, setting
from modevo_ros.kernels.chance import Stream, noise, spread, uniform, uniform_where
from modevo_ros.kernels.compiling import inline
from modevo_ros.kernels.lanes import Lanes, Mask, to_lanes, where
from modevo_ros.kernels.maths import any_lane, cos, minimum, sin, wrap
from modevo_ros.tasks.arena.variation import Variation
from modevo_ros.tasks.khepera.body import CYLINDER_RADIUS

# Where a cylinder is. Squared distances are far below FAR, so adding `place * FAR` hides all but those on the floor.
ON_FLOOR, HELD, OUT, ABSENT = 0.0, 1.0, 2.0, 3.0
FAR = 1000.0
MAX_COVER = 0.4  # discs dropped at random jam at about 0.55 of the area
MAX_TRIES = 1000
START_GAP = 0.01  # from a Khepera's rim to anything; ours


@dataclass(frozen=True)
class Arena:
    width: float = setting(0.6, "Between the walls along x, m.", low=0.2, high=10)
    height: float = setting(0.35, "Between the walls along y, m.", low=0.2, high=10)
    cylinders: int = setting(5, "Cylinders placed at random.", low=0, high=500)
    clearance: float = setting(
        0.06,
        "Least gap from a cylinder to a wall or another cylinder, m. The default lets the robot pass.",
        low=0,
        high=1,
    )

    def __post_init__(self) -> None:
        spacing = 2 * CYLINDER_RADIUS + self.clearance
        room = max(self.width - self.clearance, 0) * max(self.height - self.clearance, 0)
        too_narrow = min(self.width, self.height) < spacing + self.clearance
        most = 0 if too_narrow else int(MAX_COVER * room / (math.pi * spacing**2 / 4))
        if self.cylinders > most:
            raise SettingError(
                "cylinders",
                f"is {self.cylinders}, but this arena has room for {most}. Raise arena.width or arena.height.",
            )


class Cylinder:
    x: Lanes
    y: Lanes
    place: Lanes


class Wheel:
    gain: Lanes
    command: Lanes  # the previous step's, m/s


class Robot:
    x: Lanes
    y: Lanes
    heading: Lanes  # anticlockwise from +x
    delay: Lanes  # the share of a step for which the previous command still holds
    slip: Lanes
    bulge: Lanes  # added to its radius in collisions, m
    left: Wheel
    right: Wheel


@inline
def square(value: Lanes) -> Lanes:
    return value * value


@inline
def distance_squared(cylinder: Cylinder, x: Lanes, y: Lanes) -> Lanes:
    """From a point to the cylinder's axis; over FAR unless the cylinder is on the floor."""
    return square(cylinder.x - x) + square(cylinder.y - y) + cylinder.place * FAR


@inline
def near_cylinder(cylinders: list[Cylinder], count: int, x: Lanes, y: Lanes, gap: Lanes) -> Mask:
    """Whether the point is within `gap` of the side of one of the first `count` cylinders."""
    closest = to_lanes(FAR)
    for index in range(count):
        closest = minimum(closest, distance_squared(cylinders[index], x, y))
    return closest < square(gap + CYLINDER_RADIUS)


@inline
def wall_gap(arena: Arena, x: Lanes, y: Lanes) -> Lanes:
    """From a point to the nearest wall's inner face; negative outside."""
    return minimum(0.5 * arena.width - abs(x), 0.5 * arena.height - abs(y))


@inline
def _free_spot(arena: Arena, random: Stream, cylinders: list[Cylinder], count: int, gap: float) -> tuple[Lanes, Lanes]:
    """A random point that is `gap` from the walls and from the first `count` cylinders."""
    x, y = to_lanes(0.0), to_lanes(0.0)
    reach_x, reach_y, seeking = 0.5 * arena.width - gap, 0.5 * arena.height - gap, x == 0.0
    for _ in range(MAX_TRIES):
        x = where(seeking, uniform_where(random, seeking, -reach_x, reach_x), x)
        y = where(seeking, uniform_where(random, seeking, -reach_y, reach_y), y)
        seeking = near_cylinder(cylinders, count, x, y, gap)
        if not any_lane(seeking):
            break
    return x, y


@inline
def scatter(arena: Arena, random: Stream, cylinders: list[Cylinder], robot: Robot, room: float) -> None:
    """Place the cylinders, then the robot with its centre at least `room` from everything."""
    for index in range(arena.cylinders):
        x, y = _free_spot(arena, random, cylinders, index, arena.clearance + CYLINDER_RADIUS)
        cylinders[index].x, cylinders[index].y = x, y
    robot.x, robot.y = _free_spot(arena, random, cylinders, arena.cylinders, room)
    robot.heading = spread(random, math.pi)


@inline
def vary_wheels(variation: Variation, random: Stream, robot: Robot) -> None:
    robot.left.gain = 1.0 + spread(random, variation.wheel_gain)
    robot.right.gain = 1.0 + spread(random, variation.wheel_gain)
    robot.delay = uniform(random, 0.0, variation.delay)
    robot.slip = uniform(random, 0.0, variation.slip)
    robot.bulge = uniform(random, 0.0, variation.body)


@inline
def _roll(variation: Variation, random: Stream, robot: Robot, wheel: Wheel, speed: Lanes, driving: Mask) -> Lanes:
    """The wheel's mean speed over the ground in this step."""
    ground = (speed + robot.delay * (wheel.command - speed)) * wheel.gain
    if variation.slip > 0:
        ground *= 1.0 + noise(random, robot.slip)
    wheel.command = where(driving, speed, 0.0)
    return where(driving, ground, 0.0)


@inline
def drive(
    variation: Variation,
    random: Stream,
    robot: Robot,
    speeds: tuple[Lanes, Lanes],
    driving: Mask,
    wheel_base: float,
    period: float,
) -> None:
    """Move along the arc that the left and right wheel `speeds` give. Lanes that are not `driving` stand still."""
    left = _roll(variation, random, robot, robot.left, speeds[0], driving)
    right = _roll(variation, random, robot, robot.right, speeds[1], driving)
    turn = (right - left) * (period / wheel_base)
    chord = (left + right) * (0.5 * period) * (1.0 - square(turn) * (1 / 24))
    direction = robot.heading + 0.5 * turn
    robot.x += chord * cos(direction)
    robot.y += chord * sin(direction)
    robot.heading = wrap(robot.heading + turn)

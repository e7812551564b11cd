"""Lay out an episode: its room, cylinders, start and goal, all clear of each other and connected."""

import math

from modevo_ros.kernels.chance import spread, uniform_where
from modevo_ros.kernels.compiling import inline
from modevo_ros.kernels.lanes import Lanes, Mask, floor, to_lanes, to_words, where
from modevo_ros.kernels.maths import any_lane, maximum, minimum
from modevo_ros.kernels.memory import gather_four
from modevo_ros.tasks.seeds import PURPOSE_SHIFT, Purpose
from modevo_ros.tasks.wheeled.plan import FloorPlan
from modevo_ros.tasks.wheeled.queries import near_cylinder, space_at, wall_distance
from modevo_ros.tasks.wheeled.state import ArenaState

MAX_TRIES = 1000
PURPOSES = len(Purpose)

Box = tuple[Lanes, Lanes, Lanes, Lanes]
"""The left, bottom, right and top, in metres."""
Gaps = tuple[float, float]
"""The least distances from a point to a wall and to a cylinder's side, in metres."""


@inline
def _inner_box(plan: FloorPlan, gap: float) -> Box:
    room = plan.room
    left, bottom = to_lanes(room.left + gap), to_lanes(room.bottom + gap)
    return left, bottom, to_lanes(room.left + room.width - gap), to_lanes(room.bottom + room.height - gap)


@inline
def _try_spot(
    plan: FloorPlan, s: ArenaState, box: Box, count: int, gaps: Gaps, seeking: Mask
) -> tuple[Lanes, Lanes, Mask]:
    """Return a random point of the box, and whether it keeps the `gaps` to walls and the first `count` cylinders."""
    x, y = uniform_where(s.random, seeking, box[0], box[2]), uniform_where(s.random, seeking, box[1], box[3])
    is_free = seeking & ~near_cylinder(plan, s, count, x, y, gaps[1])
    if not plan.room.is_rectangle:
        is_free &= (space_at(plan.room, s.room, x, y) > 0.0) & (wall_distance(plan, s, x, y, gaps[0]) >= gaps[0])
    return x, y, is_free


@inline
def _free_spot(plan: FloorPlan, s: ArenaState, count: int, gaps: Gaps, seeking: Mask) -> tuple[Lanes, Lanes, Mask]:
    """Return a point that `_try_spot` accepts for each `seeking` lane, and the lanes for which none was found."""
    x, y, box = to_lanes(0.0), to_lanes(0.0), _inner_box(plan, gaps[0])
    for _ in range(MAX_TRIES):
        tried_x, tried_y, is_free = _try_spot(plan, s, box, count, gaps, seeking)
        x, y, seeking = where(is_free, tried_x, x), where(is_free, tried_y, y), seeking & ~is_free
        if not any_lane(seeking):
            break
    return x, y, seeking


@inline
def _fall_back(plan: FloorPlan, s: ArenaState, stuck: Mask) -> None:
    """Stand the `stuck` lanes' cylinders on a random choice of the plan's sites, and then find the robot a place."""
    first, site = s.room * (1 + plan.site_count), to_lanes(0.0)
    for index in range(plan.cylinders):
        later = plan.cylinders - 1 - index
        spare = plan.site_count - site - later  # the sites that this cylinder could take
        site += 1.0 + floor(uniform_where(s.random, stuck, 0.0, minimum(2.0 * spare / (later + 1), spare - 0.01)))
        x, y, _, _ = gather_four(plan.sites, to_words(first + site))
        cylinder = s.cylinders[index]
        cylinder.x, cylinder.y = where(stuck, x, cylinder.x), where(stuck, y, cylinder.y)
    x, y, missed = _free_spot(plan, s, plan.cylinders, (plan.start_gap, plan.start_gap), stuck)
    sure_x, sure_y, _, _ = gather_four(plan.sites, to_words(first))
    s.robot.x = where(stuck, where(missed, sure_x, x), s.robot.x)
    s.robot.y = where(stuck, where(missed, sure_y, y), s.robot.y)


@inline
def lay_out(plan: FloorPlan, s: ArenaState) -> None:
    """Choose the room, and place the cylinders and then the robot at random.

    Of random rooms, training, selection and test episodes each have their own.
    """

    if plan.room.versions > 1:
        each = plan.room.versions // PURPOSES
        s.room = to_lanes(s.random.seed >> PURPOSE_SHIFT) * each + floor(uniform_where(s.random, True, 0.0, each))
    stuck = s.room < 0.0  # in no lane, so far
    for index in range(plan.cylinders):
        x, y, missed = _free_spot(plan, s, index, (plan.wall_gap, plan.clearance + plan.cylinder_radius), ~stuck)
        s.cylinders[index].x, s.cylinders[index].y = x, y
        stuck |= missed
    s.robot.x, s.robot.y, missed = _free_spot(plan, s, plan.cylinders, (plan.start_gap, plan.start_gap), ~stuck)
    if any_lane(stuck | missed):
        _fall_back(plan, s, stuck | missed)
    s.robot.heading = spread(s.random, math.pi)


@inline
def spot_near_robot(plan: FloorPlan, s: ArenaState, least: float, most: float) -> tuple[Lanes, Lanes]:
    """Return a random point where the robot could stand and that it can reach, `least` to `most` metres from it.

    If the room has none so far off, return the furthest that was found.
    """
    robot, gap = s.robot, plan.start_gap
    left, bottom, right, top = _inner_box(plan, gap)
    left, bottom = maximum(left, robot.x - most), maximum(bottom, robot.y - most)
    box = left, bottom, minimum(right, robot.x + most), minimum(top, robot.y + most)
    x, y, furthest = robot.x, robot.y, to_lanes(0.0)
    for _ in range(MAX_TRIES):
        seeking = furthest < least * least
        if not any_lane(seeking):
            break
        tried_x, tried_y, is_free = _try_spot(plan, s, box, plan.cylinders, (gap, gap), seeking)
        squared = (tried_x - robot.x) ** 2 + (tried_y - robot.y) ** 2
        better = is_free & (squared > furthest) & (squared <= most * most)
        x, y, furthest = where(better, tried_x, x), where(better, tried_y, y), where(better, squared, furthest)
    return x, y

"""The deceptive maze of Kheperax (Grillotti and Cully 2023), the usual benchmark of quality diversity."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from modevo_ros.files.schema import setting
from modevo_ros.kernels.compiling import inline, stage
from modevo_ros.kernels.lanes import Lanes, Mask, sqrt, where
from modevo_ros.kernels.layout import Rows, derived
from modevo_ros.kernels.maths import any_lane, cos, sin
from modevo_ros.networks.ports import Port
from modevo_ros.tasks.scene import Shape
from modevo_ros.tasks.tally import NamedValues, Tally
from modevo_ros.tasks.task import Task
from modevo_ros.tasks.wheeled.arena import Arena
from modevo_ros.tasks.wheeled.motion import roll
from modevo_ros.tasks.wheeled.plan import FloorPlan, floor_plan
from modevo_ros.tasks.wheeled.queries import cast_rays, wall_distance, way_to_wall
from modevo_ros.tasks.wheeled.scene import arena_shapes, chassis_shapes, goal_shapes
from modevo_ros.tasks.wheeled.state import ArenaState

# All of these are Kheperax's, in units of the maze's side, which we call a metre.
BORDER = ((0.0, 0.0, 1.0, 0.0), (1.0, 0.0, 1.0, 1.0), (1.0, 1.0, 0.0, 1.0), (0.0, 1.0, 0.0, 0.0))
WALLS = (
    (0.25, 0.25, 0.25, 0.75),
    (0.14, 0.45, 0.0, 0.65),
    (0.25, 0.75, 0.0, 0.8),
    (0.25, 0.75, 0.66, 0.875),
    (0.355, 0.0, 0.525, 0.185),
    (0.25, 0.5, 0.75, 0.215),
    (1.0, 0.25, 0.435, 0.55),
)
START_X, START_Y, START_HEADING = 0.15, 0.15, math.pi / 2
TARGET_X, TARGET_Y, TARGET_RADIUS = 0.15, 0.9, 0.05
RADIUS = 0.015
STRIDE = 0.025  # a wheel's longest way in a step
LASER_RANGE = 0.2
NOTHING = -1.0  # what a laser reads if no wall is in range, and a bumper if it is not pressed

PERIOD = 0.1  # s; ours, since Kheperax counts only steps
DIAGONAL = math.sqrt(0.5)
LIGHT = (0.88, 0.16, 0.2)  # the colour of a laser


class State(ArenaState):
    x: Lanes  # where the robot was before its last move, which is Kheperax's descriptor
    y: Lanes
    distance: Lanes  # from the robot to the target
    energy: Lanes  # the sum of the powers so far
    power: Lanes  # the sum of the squares of both wheels' ways in the last step, m²
    stuck: Mask  # it touched a wall before the last step
    settled: Mask  # it was stuck before that too, and its power has stopped changing
    right_bumper: Mask
    left_bumper: Mask


@dataclass(frozen=True)
class Maze(Task):
    """A round robot with three lasers and two bumpers. Once it touches a wall, it stays there.

    Kheperax steps a robot that is stuck to the end. Here its episode ends when it has settled, and the steps that are
    left are charged at the same power. For a network without memory that gives the same score.
    """

    name: ClassVar[str] = "maze"
    measures: ClassVar[tuple[str, ...]] = ("x", "y", "distance", "energy")
    weights: ClassVar[dict[str, float]] = {"energy": -1.0, "distance": 0.0}
    descriptors: ClassVar = {"x": (0.0, 1.0), "y": (0.0, 1.0)}
    deterministic: ClassVar[bool] = True
    period: ClassVar[float] = PERIOD
    inputs: ClassVar = (
        *(Port(f"laser_{side}", "m", NOTHING, LASER_RANGE) for side in ("right", "ahead", "left")),
        *(Port(f"bumper_{side}", "", NOTHING, 1) for side in ("right", "left")),
    )
    outputs: ClassVar = tuple(Port(side, "m/s", -STRIDE / PERIOD, STRIDE / PERIOD) for side in ("left", "right"))

    steps: int = setting(250, "Most control steps in an episode.", low=1, high=1_000_000)
    stop_at_target: bool = setting(False, "An episode ends when the robot reaches the target.")

    @derived
    def plan(self) -> FloorPlan:
        """The walls, as the queries take them."""
        return floor_plan(Arena(walls=(*BORDER, *WALLS)), RADIUS, LASER_RANGE)

    @stage
    def reset(self, s: State) -> None:
        s.robot.x, s.robot.y, s.robot.heading = START_X, START_Y, START_HEADING

    @stage
    def sense(self, s: State, observation: Rows) -> None:
        ahead_x, ahead_y = cos(s.robot.heading), sin(s.robot.heading)
        left_x, left_y = DIAGONAL * (ahead_x - ahead_y), DIAGONAL * (ahead_x + ahead_y)
        lasers = (left_y, -left_x), (ahead_x, ahead_y), (left_x, left_y)
        cast_rays(self.plan, s, s.robot.x, s.robot.y, lasers, LASER_RANGE, observation)
        for laser in range(len(lasers)):
            observation[laser] = where(observation[laser] < LASER_RANGE, observation[laser], NOTHING)
        observation[3], observation[4] = where(s.right_bumper, 1.0, NOTHING), where(s.left_bumper, 1.0, NOTHING)

    @stage
    def act(self, s: State, action: Rows) -> None:
        """As in Kheperax, a move may end in a wall, and the robot notices that a step later."""
        left, right = action[0] * PERIOD, action[1] * PERIOD
        touches = wall_distance(self.plan, s, s.robot.x, s.robot.y, 2 * RADIUS) <= RADIUS
        if any_lane(touches & ~s.stuck):
            _press_bumpers(self.plan, s)
        power = left * left + right * right
        s.settled, s.stuck, s.power = s.stuck & (power == s.power), touches, power
        s.x, s.y = s.robot.x, s.robot.y
        roll(s.robot, where(touches, 0.0, left), where(touches, 0.0, right), 2 * RADIUS)

    @stage
    def referee(self, s: State) -> None:
        s.distance = sqrt((s.robot.x - TARGET_X) ** 2 + (s.robot.y - TARGET_Y) ** 2)
        s.energy += s.power * where(s.settled, self.steps - s.steps + 1.0, 1.0)
        s.done = s.settled | ((s.distance < TARGET_RADIUS) & self.stop_at_target)

    def failures(self, tally: Tally) -> NamedValues:
        return {"off_target": np.greater_equal(tally["distance"], TARGET_RADIUS)}

    def figures(self, tally: Tally) -> NamedValues:
        return {"distance_m": tally["distance"]}

    def scene(self, state: Any, observation: list[float]) -> list[Shape]:
        x, y, heading, beams = state.robot.x, state.robot.y, state.robot.heading, []
        for side, reading in zip((-1, 0, 1), observation, strict=False):
            length, angle = LASER_RANGE if reading == NOTHING else reading, heading + side * math.pi / 4
            ends = (x, y, RADIUS), (x + length * math.cos(angle), y + length * math.sin(angle), RADIUS)
            color = (*LIGHT, 0.2 if reading == NOTHING else 1.0)
            beams.append(Shape("lines", "ir", size=(RADIUS / 5, 0.0, 0.0), points=ends, color=color))
        target = goal_shapes(TARGET_X, TARGET_Y, TARGET_RADIUS)
        return [*arena_shapes(self.plan), *target, *chassis_shapes((x, y, heading), RADIUS), *beams]


@inline
def _press_bumpers(plan: FloorPlan, s: State) -> None:
    """Each bumper covers one of the two front quarters of the body."""
    to_x, to_y = way_to_wall(plan, s, s.robot.x, s.robot.y, RADIUS)
    ahead_x, ahead_y = cos(s.robot.heading), sin(s.robot.heading)
    in_front, to_left = to_x * ahead_x + to_y * ahead_y > 0.0, to_y * ahead_x - to_x * ahead_y
    s.right_bumper, s.left_bumper = in_front & (to_left <= 0.0), in_front & (to_left >= 0.0)

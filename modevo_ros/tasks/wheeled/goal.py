"""A wheeled task whose robot also senses a goal: how far off it is, and at what bearing."""

import math
from dataclasses import dataclass, field

from modevo_ros.files.schema import SettingError, setting
from modevo_ros.kernels.compiling import inline, stage
from modevo_ros.kernels.lanes import Lanes, sqrt
from modevo_ros.kernels.layout import Rows, View, derived
from modevo_ros.kernels.maths import atan2, minimum, wrap
from modevo_ros.networks.ports import Port, Ports
from modevo_ros.tasks.scene import Shape
from modevo_ros.tasks.wheeled.placing import spot_near_robot
from modevo_ros.tasks.wheeled.scene import Place, goal_shapes
from modevo_ros.tasks.wheeled.task import WheeledState, WheeledTask, reset_robot, sense_distances

# Ours, in robot radii.
USUAL_DISTANCE = 35
SENSED_DISTANCE = 10  # a goal that is further reads as this far, so one across a hall is nothing new to a controller


@dataclass(frozen=True)
class Goal:
    """The `goal` section of a config."""

    distance: float | None = setting(None, "The furthest from the start, m. By default 35 radii.", low=0.05, high=1000)
    tolerance: float | None = setting(None, "It is reached this near, m. By default one radius.", low=0.001, high=10)


class GoalState(WheeledState):
    """The base of the state of a task with a goal."""

    goal_x: Lanes  # m
    goal_y: Lanes
    start_distance: Lanes  # from the start to the goal in a straight line, m


@dataclass(frozen=True)
class GoalTask(WheeledTask):
    """A wheeled task in which each episode has a goal that the robot can reach.

    On a real robot, the bridge takes the goal from `goal_pose`, and the robot's pose from its odometry.
    """

    goal: Goal = field(default_factory=Goal)

    def __post_init__(self) -> None:
        super().__post_init__()
        room, width = self.plan.room, 2 * self.profile.radius
        if self.plan.cylinders and self.plan.clearance < width:
            raise SettingError("arena.clearance", f"must be at least {width:g}, or cylinders could wall a goal off.")
        if 2 * self.tolerance > min(self.goal_range, max(room.width, room.height) - 2 * self.plan.start_gap) / 2:
            raise SettingError("goal.tolerance", "is so large that the robot would start at its goal. Lower it.")

    @derived
    def tolerance(self) -> float:
        """The distance within which the goal is reached, in metres."""
        return self.goal.tolerance or self.profile.radius

    @derived
    def goal_range(self) -> float:
        """The furthest that a goal lies from the start, in metres."""
        return self.goal.distance or USUAL_DISTANCE * self.profile.radius

    @property
    def sensor_kinds(self) -> tuple[str, ...]:
        return (*super().sensor_kinds, "goal")

    @property
    def inputs(self) -> Ports:
        distance = Port("goal_distance", "m", 0, SENSED_DISTANCE * self.profile.radius)
        return (*super().inputs, distance, Port("goal_bearing", "rad", -math.pi, math.pi))

    def goal_inputs(self, place: Place, x: float, y: float) -> tuple[float, float]:
        """Return the distance in metres and the bearing in radians of a goal at (x, y), as `sense` gives them."""
        ahead, left = x - place[0], y - place[1]
        bearing = math.remainder(math.atan2(left, ahead) - place[2], math.tau)
        return min(math.hypot(ahead, left), SENSED_DISTANCE * self.profile.radius), bearing

    @stage
    def reset(self, s: GoalState) -> None:
        reset_robot(self, s)
        s.goal_x, s.goal_y = spot_near_robot(self.plan, s, 2.0 * self.tolerance, self.goal_range)
        s.start_distance = goal_distance(s)

    @stage
    def sense(self, s: GoalState, observation: Rows) -> None:
        sense_distances(self, s, observation)
        observation[-2] = minimum(goal_distance(s), SENSED_DISTANCE * self.profile.radius)
        observation[-1] = wrap(atan2(s.goal_y - s.robot.y, s.goal_x - s.robot.x) - s.robot.heading)

    def scene(self, state: View, observation: list[float]) -> list[Shape]:
        return [*super().scene(state, observation), *goal_shapes(state.goal_x, state.goal_y, self.tolerance)]


@inline
def goal_distance(s: GoalState) -> Lanes:
    """Return the distance from the robot's centre to the goal in a straight line, in metres."""
    return sqrt((s.goal_x - s.robot.x) ** 2 + (s.goal_y - s.robot.y) ** 2)

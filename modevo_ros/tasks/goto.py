"""Drive to a goal without touching anything, from distance sensors and the goal's distance and bearing."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from modevo_ros.files.schema import setting
from modevo_ros.kernels.compiling import stage
from modevo_ros.kernels.lanes import Lanes
from modevo_ros.kernels.maths import maximum, wrap
from modevo_ros.tasks.tally import NamedValues, Tally
from modevo_ros.tasks.wheeled.goal import GoalState, GoalTask, goal_distance
from modevo_ros.tasks.wheeled.queries import obstacle_distance
from modevo_ros.tasks.wheeled.state import CONTACTS

# Ours, as is the whole score.
ELBOW_ROOM = 1.0  # robot radii from the rim, within which an obstacle counts as crowding
MOST_CROWDING = 3.0  # seconds of it that count, so that a goal in a tight place is still worth reaching
DETOUR = 5  # a test lasts this many times as long as the furthest goal takes at full speed in a straight line


class State(GoalState):
    arrived: Lanes
    remaining: Lanes  # the share of the start's distance from the goal that is left
    crowding: Lanes  # summed over the steps: the square of the share of its elbow room that the robot gave up
    turn: Lanes  # in the last step, rad
    wobble: Lanes  # the sum of the changes in that, rad


@dataclass(frozen=True)
class Goto(GoalTask):
    """Drive to the goal. An episode ends there, which is a success, or at the first touch, or after `steps`."""

    name: ClassVar[str] = "goto"
    measures: ClassVar[tuple[str, ...]] = ("arrived", "remaining", "crowding", "wobble", *CONTACTS)
    weights: ClassVar[dict[str, float]] = {
        "arrived": 1.0,
        "progress": 0.3,
        "time": -0.3,
        "fault": -1.0,
        "crowding": 0.0,
        "wobble": 0.0,
    }
    reckoned: ClassVar[tuple[str, ...]] = ("wobble",)
    usual_rooms: ClassVar[int] = 32

    steps: int = setting(400, "Most control steps in an episode.", low=1, high=1_000_000)

    @stage
    def referee(self, s: State) -> None:
        radius, distance, touched = self.profile.radius, goal_distance(s), s.hit_wall + s.hit_cylinder > 0.0
        gap = obstacle_distance(self.plan, s, s.robot.x, s.robot.y, (1 + ELBOW_ROOM) * radius) - radius
        turn = wrap(s.robot.heading - s.previous.heading)
        s.crowding += maximum(1.0 - gap / (ELBOW_ROOM * radius), 0.0) ** 2
        s.wobble += abs(turn - s.turn)
        s.turn, s.remaining = turn, distance / maximum(s.start_distance, self.tolerance)
        s.arrived = (distance < self.tolerance) & ~touched
        s.done = (distance < self.tolerance) | touched

    def terms(self, tally: Tally) -> NamedValues:
        sharpest = 2 * self.profile.max_speed * self.period / self.profile.wheel_base
        return {
            "arrived": tally["arrived"],
            "progress": np.maximum(1 - tally["remaining"], -1),
            "time": np.where(tally["arrived"], tally.steps / self.steps, 1.0),
            "crowding": np.minimum(tally["crowding"] * self.period, MOST_CROWDING),
            "wobble": tally["wobble"] / (sharpest * tally.steps),
            "fault": tally.any_of(CONTACTS),
        }

    def failures(self, tally: Tally) -> NamedValues:
        return super().failures(tally) | {"out_of_time": ~tally.any_of(("arrived", *CONTACTS))}

    def figures(self, tally: Tally) -> NamedValues:
        return {"time_s": tally.steps * self.period}

    def operator_reports(self) -> dict[str, int | None]:
        """Return the measures to report. Crowding is hard to judge by eye, so it is asked for only if it is scored."""
        reports = super().operator_reports()
        return {name: most for name, most in reports.items() if name != "crowding" or self.score[name]}

    def for_test(self) -> Self:
        needed = round(DETOUR * self.goal_range / (self.profile.max_speed * self.period))
        return replace(self, steps=min(max(self.steps, needed), 1_000_000))

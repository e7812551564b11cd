"""Explore an arena without touching anything: one of the two simpler tasks that Nolfi (1997) mentions."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

from modevo_ros.kernels.compiling import stage
from modevo_ros.kernels.lanes import Lanes, Words, floor, sqrt, to_lanes, to_words
from modevo_ros.kernels.maths import clip, cos, maximum, sin, wrap
from modevo_ros.tasks.tally import NamedValues, Tally
from modevo_ros.tasks.wheeled.state import CONTACTS
from modevo_ros.tasks.wheeled.task import WheeledState, WheeledTask

# Ours, as is the whole score.
COLUMNS, ROWS = 6, 4
ENOUGH_CELLS = COLUMNS * ROWS // 2
TEST_STEPS = 2000


class State(WheeledState):
    cruised: Lanes
    visited: Words  # a bit for each cell of the floor
    cells: Lanes


@dataclass(frozen=True)
class Avoid(WheeledTask):
    """Explore the arena. An episode succeeds if the robot enters half of the floor's cells and touches nothing."""

    name: ClassVar[str] = "avoid"
    measures: ClassVar[tuple[str, ...]] = ("cells", "cruised", *CONTACTS)
    weights: ClassVar[dict[str, float]] = {"explored": 1.0, "cruising": 1.0, "fault": -1.0}
    reckoned: ClassVar[tuple[str, ...]] = ("cruised",)
    usual_cylinders: ClassVar[int] = 1

    @stage
    def referee(self, s: State) -> None:
        """Count the cells entered and the distance cruised, and end the episode at a touch.

        A step at full speed straight ahead adds 1 to `cruised`. The square root makes even a slight curve cost.
        """
        robot, room, stride = s.robot, self.plan.room, self.profile.max_speed * self.period
        ahead = (robot.x - s.previous.x) * cos(robot.heading) + (robot.y - s.previous.y) * sin(robot.heading)
        turning = abs(wrap(robot.heading - s.previous.heading)) * (0.5 * self.profile.wheel_base / stride)
        s.cruised += maximum(ahead / stride, 0.0) * maximum(1.0 - sqrt(turning), 0.0)
        column = clip(floor((robot.x - room.left) / room.width * COLUMNS), 0.0, COLUMNS - 1)
        row = clip(floor((robot.y - room.bottom) / room.height * ROWS), 0.0, ROWS - 1)
        cell = 1 << to_words(row * COLUMNS + column)
        s.cells += to_lanes(s.visited & cell) == 0.0
        s.visited |= cell
        s.done = s.hit_wall + s.hit_cylinder > 0.0

    def terms(self, tally: Tally) -> NamedValues:
        explored = tally["cells"] / (COLUMNS * ROWS)
        return {"explored": explored, "cruising": tally["cruised"] / self.steps, "fault": tally.any_of(CONTACTS)}

    def failures(self, tally: Tally) -> NamedValues:
        return super().failures(tally) | {"explored_little": (tally["cells"] < ENOUGH_CELLS) & ~tally.any_of(CONTACTS)}

    def figures(self, tally: Tally) -> NamedValues:
        return {"explored": self.terms(tally)["explored"]}

    def operator_reports(self) -> dict[str, int | None]:
        return super().operator_reports() | {"cells": COLUMNS * ROWS}

    def for_test(self) -> Self:
        return replace(self, steps=max(self.steps, TEST_STEPS))

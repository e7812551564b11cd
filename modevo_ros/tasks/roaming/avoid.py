"""Explore an arena without touching anything: one of the two simpler tasks that Nolfi (1997) mentions."""

from dataclasses import dataclass
from typing import ClassVar

from modevo_ros.kernels.compiling import stage
from modevo_ros.kernels.lanes import floor, sqrt, to_lanes, to_words
from modevo_ros.kernels.maths import clip, cos, maximum, sin, wrap
from modevo_ros.tasks.khepera.body import PERIOD
from modevo_ros.tasks.roaming.task import FAULTS, Roaming, State, remember_place
from modevo_ros.tasks.tally import NamedValues, Tally

# Ours, as is the whole score.
COLUMNS, ROWS = 6, 4
ENOUGH_CELLS = COLUMNS * ROWS // 2


@dataclass(frozen=True)
class Avoid(Roaming):
    """A success enters half of the floor's cells and touches nothing."""

    name: ClassVar[str] = "avoid"
    measures: ClassVar[tuple[str, ...]] = ("cells", "cruised", *FAULTS)
    weights: ClassVar[dict[str, float]] = {"explored": 1.0, "cruising": 1.0, "fault": -1.0}
    test_steps: ClassVar[int] = 2000

    @stage
    def referee(self, s: State) -> None:
        """A step of full speed straight ahead adds 1 to `cruised`. The root makes even a slight curve cost."""
        robot, stride = s.robot, self.profile.max_speed * PERIOD
        ahead = (robot.x - s.last_x) * cos(robot.heading) + (robot.y - s.last_y) * sin(robot.heading)
        turning = abs(wrap(robot.heading - s.last_heading)) * (0.5 * self.profile.wheel_base / stride)
        s.cruised += maximum(ahead / stride, 0.0) * maximum(1.0 - sqrt(turning), 0.0)
        remember_place(s)
        column = clip(floor((robot.x / self.ground.width + 0.5) * COLUMNS), 0.0, COLUMNS - 1)
        row = clip(floor((robot.y / self.ground.height + 0.5) * ROWS), 0.0, ROWS - 1)
        cell = 1 << to_words(row * COLUMNS + column)
        s.cells += to_lanes(s.visited & cell) == 0.0
        s.visited |= cell
        s.done = s.hit_wall + s.hit_cylinder > 0.0

    def terms(self, tally: Tally) -> NamedValues:
        explored = tally["cells"] / (COLUMNS * ROWS)
        return {"explored": explored, "cruising": tally["cruised"] / self.steps, "fault": tally.any_of(FAULTS)}

    def failures(self, tally: Tally) -> NamedValues:
        return super().failures(tally) | {"explored_little": (tally["cells"] < ENOUGH_CELLS) & ~tally.any_of(FAULTS)}

    def figures(self, tally: Tally) -> NamedValues:
        return {"explored": self.terms(tally)["explored"]}

"""Find a cylinder and stay by it, avoiding walls: one of the two simpler tasks that Nolfi (1997) mentions."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

from modevo_ros.files.schema import SettingError
from modevo_ros.kernels.compiling import stage
from modevo_ros.kernels.lanes import Lanes, where
from modevo_ros.tasks.tally import NamedValues, Tally
from modevo_ros.tasks.wheeled.queries import cylinder_distance
from modevo_ros.tasks.wheeled.state import CONTACTS
from modevo_ros.tasks.wheeled.task import WheeledState, WheeledTask

# Ours, as is the whole score.
STAY = 100  # steps
TEST_STEPS = 2000


class State(WheeledState):
    beside: Lanes  # steps spent by a cylinder
    stayed: Lanes  # the latest unbroken run of them


@dataclass(frozen=True)
class Discriminate(WheeledTask):
    """Find a cylinder and stay by it. An episode succeeds if the robot is by one for its last 100 steps.

    The robot is by a cylinder when the gap between them is under its own diameter.
    """

    name: ClassVar[str] = "discriminate"
    measures: ClassVar[tuple[str, ...]] = ("beside", "stayed", *CONTACTS)
    weights: ClassVar[dict[str, float]] = {"beside": 1.0, "fault": -0.5}
    usual_cylinders: ClassVar[int] = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.arena.cylinders:
            raise SettingError("arena.cylinders", "is 0, which leaves nothing to find. Raise it.")

    @stage
    def referee(self, s: State) -> None:
        beside = cylinder_distance(self.plan, s, s.robot.x, s.robot.y) < 3.0 * self.profile.radius
        s.beside += beside
        s.stayed = where(beside, s.stayed + 1.0, 0.0)
        s.done = s.hit_wall + s.hit_cylinder > 0.0

    def terms(self, tally: Tally) -> NamedValues:
        return {"beside": tally["beside"] / self.steps, "fault": tally.any_of(CONTACTS)}

    def failures(self, tally: Tally) -> NamedValues:
        elsewhere = (tally["stayed"] < min(STAY, self.steps)) & ~tally.any_of(CONTACTS)
        return super().failures(tally) | {"ended_elsewhere": elsewhere}

    def figures(self, tally: Tally) -> NamedValues:
        return {"beside": self.terms(tally)["beside"]}

    def operator_reports(self) -> dict[str, int | None]:
        return super().operator_reports() | dict.fromkeys(("beside", "stayed"), self.steps)

    def for_test(self) -> Self:
        return replace(self, steps=max(self.steps, TEST_STEPS))

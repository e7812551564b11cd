"""Find a cylinder and stay by it, avoiding walls: one of the two simpler tasks that Nolfi (1997) mentions."""

from dataclasses import dataclass
from typing import ClassVar

from modevo_ros.files.schema import SettingError
from modevo_ros.kernels.compiling import stage
from modevo_ros.kernels.lanes import where
from modevo_ros.tasks.arena.floor import near_cylinder
from modevo_ros.tasks.roaming.task import FAULTS, Roaming, State
from modevo_ros.tasks.tally import NamedValues, Tally

STAY = 100  # steps; ours, as is the whole score


@dataclass(frozen=True)
class Discriminate(Roaming):
    """The robot is by a cylinder when the gap is under its own diameter. A success is there for the last 10 s."""

    name: ClassVar[str] = "discriminate"
    measures: ClassVar[tuple[str, ...]] = ("beside", "stayed", *FAULTS)
    weights: ClassVar[dict[str, float]] = {"beside": 1.0, "fault": -0.5}
    test_steps: ClassVar[int] = 2000

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.arena.cylinders:
            raise SettingError("arena.cylinders", "is 0, which leaves nothing to find. Raise it.")

    @stage
    def referee(self, s: State) -> None:
        reach = self.girth + 2.0 * self.profile.radius
        beside = near_cylinder(s.cylinders, self.arena.cylinders, s.robot.x, s.robot.y, reach)
        s.beside += beside
        s.stayed = where(beside, s.stayed + 1.0, 0.0)
        s.done = s.hit_wall + s.hit_cylinder > 0.0

    def terms(self, tally: Tally) -> NamedValues:
        return {"beside": tally["beside"] / self.steps, "fault": tally.any_of(FAULTS)}

    def failures(self, tally: Tally) -> NamedValues:
        elsewhere = (tally["stayed"] < min(STAY, self.steps)) & ~tally.any_of(FAULTS)
        return super().failures(tally) | {"ended_elsewhere": elsewhere}

    def figures(self, tally: Tally) -> NamedValues:
        return {"beside": self.terms(tally)["beside"]}

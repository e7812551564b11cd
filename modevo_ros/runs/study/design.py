"""A study's own keys, and a study whose conditions have been checked."""

from dataclasses import dataclass, field
from typing import Literal

from modevo_ros.files.schema import SettingError, setting
from modevo_ros.runs.config import Config

MAX_RUNS = 100_000
NAME_FACTOR = "name"
"""Among a condition's factors, that of its name under `conditions`. The others are the keys of the grid."""


@dataclass(frozen=True)
class Tests:
    """The `tests` section of a study file, which says how its champions are tested."""

    pybullet: int = setting(0, "Episodes in PyBullet for each champion.", low=0, high=10_000)
    as_trained: tuple[str, ...] = setting((), "Task keys at which each condition is tested with its own value.")


@dataclass(frozen=True)
class ReportSettings:
    """The `report` section of a study file, which says what its report compares."""

    measure: Literal["best", "mean", "best_success"] = setting("best", "The column of `history.csv` to compare.")
    threshold: float | None = setting(None, "Count the generations until the measure reaches this.")
    generations: tuple[int, ...] = setting((), "Generations, from 0, at which to compare. By default the last.")
    pass_rate: float = setting(0.5, "A champion passes if this share of its episodes succeed.", low=0, high=1)

    def __post_init__(self) -> None:
        if len(self.generations) > 50 or any(number < 0 for number in self.generations):
            raise SettingError("generations", "must list at most 50 generations, none below 0.")


@dataclass(frozen=True)
class Design:
    """The keys of a study file, beside `base`, `conditions`, `grid` and any key of a config."""

    seeds: int = setting(10, "Runs of each condition, with seeds counted up from `seed`.", low=1, high=MAX_RUNS)
    tests: Tests = field(default_factory=Tests)
    report: ReportSettings = field(default_factory=ReportSettings)


@dataclass(frozen=True)
class Study:
    """A study that is ready to run.

    Attributes:
        conditions: Each condition's config by its title, with its first seed, and with its protocol in `test`.
        factors: For each title, the value of each of the grid's keys as text. A study with no grid has none.
    """

    name: str
    design: Design
    conditions: dict[str, Config]
    factors: dict[str, dict[str, str]]

    @property
    def generations(self) -> int:
        """The length of the longest condition."""
        return max(config.generations for config in self.conditions.values())

    def notices(self) -> list[str]:
        """Return what the user should know of settings that the study will never reach, each once."""
        notices = [notice for config in self.conditions.values() for notice in config.notices()]
        if late := [str(number) for number in self.design.report.generations if number >= self.generations]:
            notices += [f"With generations={self.generations}, the report cannot compare at {', '.join(late)}."]
        return list(dict.fromkeys(notices))

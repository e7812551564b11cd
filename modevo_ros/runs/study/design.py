"""A study's own keys, and a study whose conditions have been checked."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from modevo_ros.errors import ModevoError
from modevo_ros.files.overrides import leaves
from modevo_ros.files.schema import SettingError, locate, setting
from modevo_ros.runs.config import Config
from modevo_ros.runs.unused import is_the_users
from modevo_ros.tasks.tally import Tally
from modevo_ros.tasks.task import Task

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


def has_success_rate(task: Task) -> bool:
    """Return whether a task has a success rate, which it does if it names any kind of failure."""
    with np.errstate(all="ignore"):
        return task.success(Tally(np.ones(1), {name: np.zeros(1) for name in task.measures})) is not None


def unused_design_keys(study: Study, written: dict[str, Any], shortened: bool) -> Iterator[ModevoError]:
    """Yield an error for each of a study's own keys that the user gave, and that can have no effect.

    `written` has those keys as they were written. `shortened` says that the command line set `generations` for a
    study whose `report.generations` is in its file, as for a quick trial.
    """
    report, tasks = study.design.report, [config.protocol for config in study.conditions.values()]
    unrated = [task.name for task in tasks if not has_success_rate(task)]
    no_rate = f"cannot be used, since {unrated and unrated[0]} has no `failures`, and so no success rate."
    problems = {}
    if unrated and report.measure == "best_success":
        yield locate(written, "report.measure", study.name).error(f"{no_rate} Use best or mean.")
    if len(unrated) == len(tasks):
        problems["report.pass_rate"] = f"{no_rate} Remove it."
    if report.measure == "best_success" and not 0 <= (report.threshold or 0) <= 1:
        problems["report.threshold"] = f"is {report.threshold:g}, but best_success is a share, from 0 to 1."
    if max(report.generations, default=0) >= study.generations and not shortened:
        last = f"the last generation is {study.generations - 1}, since they count from 0"
        problems["report.generations"] = f"has {max(report.generations)}, but {last}. Lower it."
    if study.design.tests.pybullet > 1 and any(task.deterministic for task in tasks):
        problems["tests.pybullet"] = "cannot be used, since every episode of the task is the same. Set it to 1."
    for key, problem in problems.items():
        if key in dict(leaves(written)) and is_the_users(place := locate(written, key, study.name)):
            yield place.error(problem)

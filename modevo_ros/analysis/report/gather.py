"""Read a study's runs one at a time, and keep only what its report needs of each."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np

from modevo_ros.analysis.statistics import Sample
from modevo_ros.errors import ModevoError
from modevo_ros.files.reading import read_bytes
from modevo_ros.runs.folder import HISTORY
from modevo_ros.runs.history import read_history
from modevo_ros.runs.study.record import Condition, Record, Slot

CURVE_POINTS = 200


@dataclass
class Outcome:
    """One run. Without a history it has no curve; until it is finished it has no summary."""

    seed: int
    status: Literal["finished", "unfinished", "failed"] = "unfinished"
    failure: str = ""
    summary: dict[str, Any] = field(default_factory=dict)
    curve: Sample = field(default_factory=lambda: np.zeros(0))  # the measure's mean in each whole bin so far
    at: dict[int, float] = field(default_factory=dict)  # the measure at the compared generations
    reached: int | None = None  # the first generation at the threshold


@dataclass
class Group:
    """A condition's runs."""

    condition: Condition
    outcomes: list[Outcome] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.condition.name

    @property
    def generations(self) -> int:
        return int(self.condition.config["generations"])

    @property
    def bins(self) -> Any:
        """The first generation of each bin of the curves, then the number of generations."""
        return np.append(np.arange(0, self.generations, math.ceil(self.generations / CURVE_POINTS)), self.generations)

    @property
    def evolved(self) -> list[Outcome]:
        """The runs whose evolution is complete, though a test in another world may not be."""
        return [outcome for outcome in self.outcomes if outcome.summary]

    def tests(self, world: str) -> list[dict[str, Any]]:
        return [outcome.summary["test"][world] for outcome in self.evolved if world in outcome.summary["test"]]


def compared_generations(record: Record) -> list[int]:
    """Those asked for that the study has, and its last."""
    last = max(condition.config["generations"] for condition in record.conditions) - 1
    return sorted({last, *(number for number in record.report.generations if number <= last)})


def gather(record: Record, folder: Path) -> list[Group]:
    groups, compared = (
        {condition.name: Group(condition) for condition in record.conditions},
        compared_generations(record),
    )
    for slot in record.slots(folder):
        group = groups[slot.condition.name]
        try:
            outcome = _read(slot, record, group, compared)
        except ModevoError as error:
            outcome = Outcome(slot.seed, "failed", str(error))
        group.outcomes.append(outcome)
    return list(groups.values())


def _read(slot: Slot, record: Record, group: Group, compared: list[int]) -> Outcome:
    outcome, settings = Outcome(slot.seed, summary=slot.evolved() or {}), record.report
    if slot.failure.exists():
        outcome.status, outcome.failure = "failed", read_bytes(slot.failure).decode(errors="replace").split("\n")[0]
    elif outcome.summary and record.is_tested(outcome.summary):
        outcome.status = "finished"
    if not (outcome.summary or (slot.folder / HISTORY).exists()):
        return outcome
    values = read_history(slot.folder).get(settings.measure, np.zeros(0))[: group.generations]
    if outcome.summary:
        if len(values) < min(outcome.summary["generations"], group.generations):
            raise ModevoError(f"{slot.folder / HISTORY}: lacks rows or columns of its run. Restore it from a copy.")
        values = np.pad(values, (0, group.generations - len(values)), "edge")  # a run that stopped at its target
        outcome.at = {number: float(values[number]) for number in compared if number < len(values)}
        if settings.threshold is not None and (values >= settings.threshold).any():
            outcome.reached = int(np.argmax(values >= settings.threshold))
    edges = group.bins[group.bins <= len(values)]
    if len(edges) > 1:
        outcome.curve = np.add.reduceat(values[: edges[-1]], edges[:-1]) / np.diff(edges)
    return outcome

"""Read a study's runs one at a time, and keep only what its report needs of each."""

import json
import math
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np

from modevo_ros.analysis.statistics import Sample
from modevo_ros.errors import ModevoError
from modevo_ros.files.overrides import leaves
from modevo_ros.runs.folder import HISTORY
from modevo_ros.runs.history import read_history, read_statistics
from modevo_ros.runs.study.common import Settings, task_part
from modevo_ros.runs.study.record import Record
from modevo_ros.runs.study.slot import Condition, Slot, first_result, results_on_one_protocol

CURVE_POINTS = 200
UNRECORDED = "tested_by"  # marks the settings of a protocol that format version 1 did not record

Status = Literal["finished", "unfinished", "failed", "changed"]


@dataclass
class Outcome:
    """What a report needs of one run. It has no curve without a history, and no summary until it has evolved."""

    seed: int
    folder: Path  # that of its champion
    status: Status = "unfinished"
    cause: str = ""  # why it failed, or how it was changed
    summary: dict[str, Any] = field(default_factory=dict)
    results: dict[str, Any] = field(default_factory=dict)  # by world, if they are of its group's protocol
    curve: Sample = field(default_factory=lambda: np.zeros(0))  # the measure's mean in each whole bin so far
    at: dict[int, float] = field(default_factory=dict)  # the measure at the compared generations
    statistics: dict[str, Sample] = field(default_factory=dict)  # each of the search's, at the end of each bin
    reached: int | None = None  # the first generation at the threshold


@dataclass
class Group:
    """A condition's runs.

    Attributes:
        protocol: A label such as P1. Groups with the same one were tested alike, under the `protocol_settings`.
        training: A label such as T1. Groups with the same one were scored alike, under the `training_settings`.
    """

    condition: Condition
    outcomes: list[Outcome] = field(default_factory=list)
    protocol: str = ""
    protocol_settings: Settings = field(default_factory=dict)
    training: str = ""
    training_settings: Settings = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.condition.name

    @property
    def generations(self) -> int:
        return self.condition.generations

    @property
    def bins(self) -> Any:
        """The edges of the curves' bins, of shape (bins + 1,): each one's first generation, and then their number."""
        return np.append(np.arange(0, self.generations, math.ceil(self.generations / CURVE_POINTS)), self.generations)

    @property
    def evolved(self) -> list[Outcome]:
        """The runs whose evolution is complete, though a test in another world may not be."""
        return [outcome for outcome in self.outcomes if outcome.summary]

    def tests(self, world: str) -> list[dict[str, Any]]:
        """Return each champion's result in a world."""
        return [outcome.results[world] for outcome in self.outcomes if world in outcome.results]


def compared_generations(record: Record) -> list[int]:
    """Return the generations, from 0, at which conditions are compared: those that the user listed, and the last."""
    last = max(condition.generations for condition in record.conditions) - 1
    return sorted({last, *(number for number in record.report.generations if number <= last)})


def gather(record: Record, folder: Path) -> list[Group]:
    """Return a group for each condition of the study in `folder`, with its runs read and its labels set."""
    groups = {condition.name: Group(condition) for condition in record.conditions}
    compared = compared_generations(record)
    for slot in record.slots(folder):
        group = groups[slot.condition.name]
        try:
            outcome = _read_outcome(slot, record, group, compared)
        except ModevoError as error:
            outcome = Outcome(slot.seed, slot.folder, "failed", str(error))
        group.outcomes.append(outcome)
    protocols: dict[str, str] = {}
    trainings: dict[str, str] = {}
    for group in groups.values():
        group.protocol_settings = _with_digests(_settle_protocol(group), group.condition)
        group.training_settings = _with_digests(
            _training_settings(group.condition, record.report.measure), group.condition
        )
        group.protocol = protocols.setdefault(_key(group.protocol_settings), f"P{len(protocols) + 1}")
        group.training = trainings.setdefault(_key(group.training_settings), f"T{len(trainings) + 1}")
    return list(groups.values())


def _key(settings: Settings | None) -> str:
    return json.dumps(settings, sort_keys=True)


def _settle_protocol(group: Group) -> Settings:
    """Return the protocol of most of a group's champions, and give only those their `results`.

    They differ only while a study of format version 1, which recorded none, is being tested again.
    """
    condition = group.condition
    keys = [_key(first_result(run.summary).get("protocol")) for run in group.evolved]
    (commonest, _), *_ = Counter(keys or [_key(condition.protocol)]).most_common()
    for run, key in zip(group.evolved, keys, strict=True):
        if key == commonest:
            run.results = results_on_one_protocol(run.summary)
        elif run.status == "finished":
            run.status = "unfinished"
    return json.loads(commonest) or task_part(condition.config) | {UNRECORDED: "an earlier release"}


def _training_settings(condition: Condition, measure: str) -> Settings:
    """Return what sets the scale of a condition's training fitness. The best of few episodes is the luckiest."""
    config, settings = condition.config, task_part(condition.config)
    if measure == "mean":
        return settings
    later = {str(stage["from"]): stage["episodes"] for stage in config.get("stages") or [] if "episodes" in stage}
    return settings | {"episodes": [config.get("episodes"), later] if later else config.get("episodes")}


def _with_digests(settings: Settings, condition: Condition) -> Settings:
    """Return the settings with the start of the digest of the user's task, and of each file that they name."""
    named = {"task", *(value for _, value in leaves(settings) if isinstance(value, str))}
    return settings | {"digests": [digest[:8] for name, digest in sorted(condition.files.items()) if name in named]}


def _read_outcome(slot: Slot, record: Record, group: Group, compared: list[int]) -> Outcome:
    """Return the outcome of one run. `compared` lists the generations at which to keep the measure."""
    found, settings = slot.read_folder(), record.report
    if found.change:
        return Outcome(slot.seed, slot.folder, "changed", found.change)
    outcome = Outcome(slot.seed, found.folder, summary=found.summary or {})
    if slot.failure.exists():
        outcome.status, outcome.cause = "failed", slot.cause_of_failure()
    elif outcome.summary and record.is_tested(outcome.summary):
        outcome.status = "finished"
    if not (outcome.summary or (slot.folder / HISTORY).exists()):
        return outcome
    length = outcome.summary.get("generations", group.generations)
    values = read_history(slot.folder).get(settings.measure, np.zeros(0))[:length]
    if outcome.summary:
        if len(values) < length:
            raise ModevoError(f"{slot.folder / HISTORY}: lacks rows or columns of its run. Restore it from a copy.")
        values = np.pad(values, (0, group.generations - len(values)), "edge")  # a run that stopped at its target
        outcome.at = {number: float(values[number]) for number in compared if number < len(values)}
        for name, of_search in read_statistics(slot.folder).items():
            outcome.statistics[name] = of_search[np.minimum(group.bins[1:], min(length, len(of_search))) - 1]
        if settings.threshold is not None and (values >= settings.threshold).any():
            outcome.reached = int(np.argmax(values >= settings.threshold))
    edges = group.bins[group.bins <= len(values)]
    if len(edges) > 1:
        outcome.curve = np.add.reduceat(values[: edges[-1]], edges[:-1]) / np.diff(edges)
    return outcome

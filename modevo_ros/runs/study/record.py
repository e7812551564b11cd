"""A study's folder: `study.json`, which says what it should hold, and where each run and each failure lies."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from modevo_ros.errors import ModevoError
from modevo_ros.files.formats import check_format, stored
from modevo_ros.files.overrides import first_difference
from modevo_ros.files.reading import parse_json, read_bytes
from modevo_ros.files.schema import SettingError, parse, plain, setting
from modevo_ros.files.writing import json_text, write_file
from modevo_ros.runs.config import Config, parse_config
from modevo_ros.runs.folder import read_summary
from modevo_ros.runs.study.job import named_files
from modevo_ros.runs.study.plan import MAX_RUNS, ReportSettings, Study, Tests
from modevo_ros.tasks.catalog import fingerprint

RECORD = "study.json"


@dataclass(frozen=True)
class Condition:
    name: str
    config: dict[str, Any]  # resolved, with the first seed
    seeds: int = setting(1, "How many runs.", low=1, high=MAX_RUNS)
    files: dict[str, str] = field(default_factory=dict)  # the SHA-256 of a user's task and of each named file

    def __post_init__(self) -> None:
        if not all(isinstance(self.config.get(key), int) for key in ("seed", "generations")):
            raise SettingError("config", "lacks its seed or generations. Restore the file from a copy.")

    @property
    def folder_name(self) -> str:
        """The name if it is harmless in a path, else what is harmless of it and a digest of the whole."""
        safe = re.sub(r"[^A-Za-z0-9_]+", "-", self.name).strip("-")[:60]
        digest = hashlib.sha256(self.name.encode()).hexdigest()[:8]
        return safe if safe == self.name else f"{safe}-{digest}".lstrip("-")


class Slot(NamedTuple):
    """One run of a study."""

    condition: Condition
    seed: int
    folder: Path

    @property
    def failure(self) -> Path:
        """The file that says why the last attempt failed."""
        return self.folder.with_name(f"{self.folder.name}.failed.txt")

    def evolved(self) -> dict[str, Any] | None:
        """The run's summary, if its evolution is complete."""
        summary = read_summary(self.folder)
        wanted = self.condition.config["generations"]
        return summary if summary and (summary["generations"] >= wanted or summary.get("reached_target")) else None


@dataclass(frozen=True)
class Record:
    name: str
    conditions: tuple[Condition, ...]
    tests: Tests
    report: ReportSettings

    @classmethod
    def of(cls, study: Study) -> "Record":
        conditions = tuple(
            Condition(name, config.to_plain(), study.design.seeds, _digests(config))
            for name, config in study.conditions.items()
        )
        return cls(study.name, conditions, study.design.tests, study.design.report)

    def slots(self, folder: Path) -> Iterator[Slot]:
        """Seed by seed, so that an unfinished study has about as many runs of each condition."""
        for index in range(max((condition.seeds for condition in self.conditions), default=0)):
            for condition in self.conditions:
                if index < condition.seeds:
                    seed = condition.config["seed"] + index
                    yield Slot(condition, seed, folder / "runs" / condition.folder_name / f"seed-{seed}")

    def is_tested(self, summary: dict[str, Any]) -> bool:
        return summary["test"].get("pybullet", {}).get("episodes", 0) >= self.tests.pybullet


def _digests(config: Config) -> dict[str, str]:
    named = named_files(config.to_plain()).items()
    return fingerprint(config.task) | {path: hashlib.sha256(content).hexdigest() for path, content in named}


def read_record(folder: Path) -> Record:
    path = folder / RECORD
    return parse(Record, check_format(parse_json(read_bytes(path), str(path)), "study", str(path)), str(path))


def extend_record(folder: Path, asked: Record) -> None:
    """Add what is `asked` to the folder's record. No run ever leaves the record, and none changes its meaning."""
    old = read_record(folder) if (folder / RECORD).exists() else replace(asked, conditions=())
    conditions = {condition.name: condition for condition in old.conditions}
    for new in asked.conditions:
        if was := conditions.get(new.name):
            _check_same(was, new, folder)
        conditions[new.name] = replace(new, seeds=max(new.seeds, was.seeds if was else 0))
    folders: dict[str, str] = {}
    for name, condition in conditions.items():
        if (other := folders.setdefault(condition.folder_name.casefold(), name)) != name:
            raise ModevoError(f"The conditions '{other}' and '{name}' would share a folder on some disks. Rename one.")
    record = replace(asked, conditions=tuple(conditions.values()))
    write_file(folder / RECORD, json_text(stored("study", plain(record))))


def _check_same(old: Condition, new: Condition, folder: Path) -> None:
    fix = "A study is never overwritten: choose another folder, or another name for the condition."
    longer = {"generations": max(old.config["generations"], new.config["generations"])}
    held = old.config
    if held != new.config and held.get("task") == new.config["task"] and old.files == new.files:
        held = parse_config(held, str(folder / RECORD)).to_plain()  # keys newer than the study get their defaults
    if difference := first_difference(held | longer, new.config):
        key, was, now = difference
        raise ModevoError(f"{folder}: holds the condition '{old.name}' with {key}={was}, not {now}. {fix}")
    if difference := first_difference(old.files, new.files):
        raise ModevoError(f"{folder}: the file at {difference[0]} has changed since the study began. {fix}")

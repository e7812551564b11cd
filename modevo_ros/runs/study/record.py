"""A study's `study.json`, which says what its folder should hold, and how a new command may change that."""

import contextlib
import hashlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from modevo_ros.errors import ModevoError
from modevo_ros.files.formats import VERSION, check_format, stored
from modevo_ros.files.overrides import first_conflict, first_difference
from modevo_ros.files.reading import parse_json, read_bytes
from modevo_ros.files.schema import parse, plain
from modevo_ros.files.writing import json_text, write_file
from modevo_ros.resources import RECORD, resume_command
from modevo_ros.runs.champion import result_folders
from modevo_ros.runs.config import Config, parse_config
from modevo_ros.runs.folder import with_ancestor_named
from modevo_ros.runs.study.design import NAME_FACTOR, ReportSettings, Study, Tests
from modevo_ros.runs.study.job import named_files
from modevo_ros.runs.study.slot import Condition, Slot, Summary, count_pybullet_episodes


@dataclass(frozen=True)
class Record:
    """The content of `study.json`.

    Attributes:
        shorter: The conditions as they were before a command asked for more generations, if one has.
    """

    name: str
    conditions: tuple[Condition, ...]
    tests: Tests
    report: ReportSettings
    shorter: tuple[Condition, ...] = ()

    @classmethod
    def of(cls, study: Study) -> "Record":
        """Return the record of a study that is new."""
        conditions = tuple(
            Condition(
                name,
                config.to_plain(),
                study.design.seeds,
                _digests(config),
                study.factors[name],
                config.protocol.to_plain(),
                VERSION,
            )
            for name, config in study.conditions.items()
        )
        return cls(study.name, conditions, study.design.tests, study.design.report)

    def slots(self, folder: Path) -> Iterator[Slot]:
        """Yield the runs seed by seed, so that an unfinished study has about as many of each condition."""
        return _slots(self.conditions, folder)

    def is_tested(self, summary: Summary) -> bool:
        """Return whether a run's champion has been tested in each world that the study asks for."""
        return count_pybullet_episodes(summary) >= self.tests.pybullet

    def furthest(self, folder: Path) -> "Record":
        """Return the record to report on: that of the `shorter` study while more of its runs have ended, else this."""
        if self.shorter and _count_ended(self.shorter, folder) > _count_ended(self.conditions, folder):
            return replace(self, conditions=self.shorter)
        return self


def _slots(conditions: Iterable[Condition], folder: Path) -> Iterator[Slot]:
    listed = list(conditions)
    for index in range(max((condition.seeds for condition in listed), default=0)):
        for condition in listed:
            if index < condition.seeds:
                seed = condition.config["seed"] + index
                yield Slot(condition, seed, folder / "runs" / condition.folder_name / f"seed-{seed}")


def _count_ended(conditions: Iterable[Condition], folder: Path, *, failures: bool = True) -> int:
    """Return how many runs have evolved to their condition's end. With `failures`, those that failed count too."""
    count = 0
    for slot in _slots(conditions, folder):
        with contextlib.suppress(ModevoError):
            count += (failures and slot.failure.exists()) or slot.evolved() is not None
    return count


def _digests(config: Config) -> dict[str, str]:
    """Return the SHA-256 of the user's code and of each file that the config names."""
    named = named_files(config.to_plain()).items()
    return config.fingerprint() | {path: hashlib.sha256(content).hexdigest() for path, content in named}


def read_record(folder: Path) -> Record:
    """Return the record of the study in a folder."""
    path = folder / RECORD
    data = parse_json(read_bytes(path), str(path))
    record = parse(Record, check_format(data, "study", str(path)), str(path))
    return (
        replace(record, conditions=tuple(map(_from_version_1, record.conditions))) if data["version"] == 1 else record
    )


def _from_version_1(condition: Condition) -> Condition:
    """Return a condition of version 1 with its factors, which only its title had: `name, key=value, key=value`."""
    name, *parts = re.split(r"(?:^|, )([\w.]+)=", condition.name)
    factors = dict(zip(parts[::2], parts[1::2], strict=True))
    if not factors or any(key.partition(".")[0] not in {*condition.config, "base"} for key in factors):
        factors = {}
    elif name:
        factors = {NAME_FACTOR: name} | factors
    return replace(condition, config=with_ancestor_named(condition.config), factors=factors)


def extend_record(folder: Path, asked: Record) -> Record:
    """Add what is `asked` to the folder's record, and return the record of the asked conditions as it now stands.

    No finished run ever leaves the record, and none changes its meaning. Runs that an earlier command asked for and
    never finished do leave it, so that a mistyped command does no lasting harm.
    """
    old = read_record(folder) if (folder / RECORD).exists() else replace(asked, conditions=())
    held = {condition.name: condition for condition in old.conditions}
    wanted = {
        new.name: _continued(held[new.name], new, folder) if new.name in held else new for new in asked.conditions
    }
    lengths = {name: (held[name].generations, new.generations) for name, new in wanted.items() if name in held}
    _check_shortening([wanted[name] for name, (was, now) in lengths.items() if now < was], old, folder)
    conditions = []
    for name, condition in (held | wanted).items():
        seeds = wanted[name].seeds if name in wanted else 0
        if name in held and held[name].seeds > seeds:
            seeds = max(seeds, _seeds_with_results(held[name], folder))
        conditions += [replace(condition, seeds=seeds)] * (seeds > 0)
    _check_folder_names(conditions)
    shorter = old.furthest(folder).conditions if any(now > was for was, now in lengths.values()) else old.shorter
    is_back = all(wanted[each.name].generations <= each.generations for each in shorter if each.name in wanted)
    keeps_shorter = not is_back or not any(each.name in wanted for each in shorter)
    record = replace(asked, conditions=tuple(conditions), shorter=shorter if keeps_shorter else ())
    write_file(folder / RECORD, json_text(stored("study", plain(record))))
    return replace(asked, conditions=tuple(wanted.values()))


def _seeds_with_results(condition: Condition, folder: Path) -> int:
    """Return how many seeds it takes to reach the last one that has ever finished."""
    slots = enumerate(_slots([condition], folder), 1)
    return max((count for count, slot in slots if result_folders(slot.folder)), default=0)


def _check_folder_names(conditions: list[Condition]) -> None:
    folders: dict[str, str] = {}
    for condition in conditions:
        if (other := folders.setdefault(condition.folder_name.casefold(), condition.name)) != condition.name:
            raise ModevoError(
                f"The conditions '{other}' and '{condition.name}' would share a folder on some disks. Rename one."
            )


def _refusal(folder: Path, old: Condition, difference: tuple[str, Any, Any]) -> ModevoError:
    """Return the error for a command that would change a condition. `difference` is (key, old value, new value)."""
    key, was, now = difference
    return ModevoError(
        f"{folder}: holds the condition '{old.name}' with {key}={was!s:.120}, not {now!s:.120}. A study is never "
        "overwritten: choose another folder or another name for the condition, or go on with that study as it is: "
        + resume_command("study", folder)
    )


def _continued(old: Condition, new: Condition, folder: Path) -> Condition:
    """Return `new` as the continuation of `old`, or refuse it if it would give other runs."""
    free, held = {"generations": None, "test": None}, old.config
    if held.get("task") == new.config["task"]:
        if conflict := first_conflict(old.files, new.files):
            fix = "Restore it, or choose another folder."
            raise ModevoError(f"{folder}: the file at {conflict[0]} has changed since the study began. {fix}")
        if held | free != new.config | free:  # keys that are newer than the study get their defaults
            held = parse_config(held, str(folder / RECORD)).to_plain()
    if difference := first_difference(held | free, new.config | free):
        raise _refusal(folder, old, difference)
    # More generations can bring in a stage, and so another protocol. Version 1 had no common one.
    is_fixed = old.began_in > 1 and old.generations == new.generations
    if is_fixed and (conflict := first_conflict({"test": old.protocol}, {"test": new.protocol})):
        raise _refusal(folder, old, conflict)
    return replace(new, began_in=old.began_in)


def _check_shortening(shortened: list[Condition], old: Record, folder: Path) -> None:
    """Refuse fewer generations than finished runs have, unless the study was once as short."""
    names, before = [new.name for new in shortened], {(each.name, each.generations) for each in old.shorter}
    longer = [condition for condition in old.conditions if condition.name in names]
    if all((new.name, new.generations) in before for new in shortened):
        return
    if _count_ended(longer, folder, failures=False) and not _count_ended(shortened, folder, failures=False):
        was = next(condition for condition in longer if condition.name == names[0])
        raise _refusal(folder, was, ("generations", was.generations, shortened[0].generations))

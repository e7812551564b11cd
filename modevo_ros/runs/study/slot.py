"""One run of a study: what its folder should hold, and what it does hold."""

import hashlib
import itertools
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from modevo_ros.files.overrides import differences, first_conflict
from modevo_ros.files.reading import read_bytes
from modevo_ros.files.schema import SettingError, setting
from modevo_ros.networks.controller import CHAMPION
from modevo_ros.resources import CONFIG
from modevo_ros.runs.champion import describes, read_champion, result_folders
from modevo_ros.runs.folder import claim, claimed, read_config, read_summary, write_config
from modevo_ros.runs.history import Generation, history_rows
from modevo_ros.runs.study.design import MAX_RUNS

Summary = dict[str, Any]
_STEPS = Generation._fields.index("steps")
_CHECKED_BY_RESULT = ("generations", "target", "test")  # a run may have been taken past its end, or tested again


@dataclass(frozen=True)
class Condition:
    """What `study.json` holds of a condition.

    Attributes:
        config: Every setting, with the first seed.
        files: The SHA-256 of a user's task and of each file that the config names.
        factors: The value of each of the grid's keys, as text.
        protocol: The task settings on which its champions are tested; None if format version 1 wrote the record.
        began_in: The format version in which the condition entered the study.
    """

    name: str
    config: dict[str, Any]
    seeds: int = setting(1, "How many runs.", low=1, high=MAX_RUNS)
    files: dict[str, str] = field(default_factory=dict)
    factors: dict[str, str] = field(default_factory=dict)
    protocol: dict[str, Any] | None = None
    began_in: int = 1
    _agreeing: set[bytes] = field(default_factory=set, init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        if not all(isinstance(self.config.get(key), int) for key in ("seed", "generations")):
            raise SettingError("config", "lacks its seed or generations. Restore the file from a copy.")

    @property
    def generations(self) -> int:
        return self.config["generations"]

    @property
    def folder_name(self) -> str:
        """The name of its folder. A name with unsafe characters loses them, and gains a digest of the whole."""
        safe = re.sub(r"[^A-Za-z0-9_]+", "-", self.name).strip("-")[:60]
        digest = hashlib.sha256(self.name.encode()).hexdigest()[:8]
        return safe if safe == self.name else f"{safe}-{digest}".lstrip("-")

    def conflict_with(self, folder: Path, seed: int) -> tuple[str, Any, Any] | None:
        """Return a key at which the run in `folder` differs from this condition with `seed`, or None.

        The key is followed by the run's value and the condition's.
        """
        # Parsing YAML would take most of a report's time, and a condition's configs differ only in their seed.
        text, count = re.subn(rb"(?m)^seed: %d\r?$" % seed, b"", read_bytes(folder / CONFIG))
        if count == 1 and text in self._agreeing:
            return None
        ours = {key: value for key, value in self.config.items() if key not in _CHECKED_BY_RESULT}
        conflict = first_conflict(read_config(folder), ours | {"seed": seed})
        if count == 1 and not conflict:
            self._agreeing.add(text)
        return conflict

    def is_on_protocol(self, summary: Summary) -> bool:
        """Return whether a run's champion was tested as the condition's are, as far as the record says."""
        recorded = first_result(summary).get("protocol")
        return self.protocol is None or (recorded is not None and not first_conflict(recorded, self.protocol))


def first_result(summary: Summary) -> dict[str, Any]:
    """Return the champion's result in the world that the search used."""
    return next(iter(summary["test"].values()))


def results_on_one_protocol(summary: Summary) -> dict[str, Any]:
    """Return the champion's result by world, without any that a launch has added under other settings."""
    protocol = first_result(summary).get("protocol", {})
    return {
        world: result
        for world, result in summary["test"].items()
        if all(None in values for _, *values in differences(protocol, result.get("protocol", {})))
    }


def count_pybullet_episodes(summary: Summary) -> int:
    """Return how many episodes of its protocol the champion has been tested on in PyBullet."""
    return results_on_one_protocol(summary).get("pybullet", {}).get("episodes", 0)


class FolderContent(NamedTuple):
    """What a run's folder holds for its condition.

    Attributes:
        folder: Where the champion and the summary are. It is in `earlier/` if the run has gone on since.
        summary: That of the run at the condition's end; None if it has not come so far.
        change: If the run is not the condition's, and cannot become it by going on: how it differs.
    """

    folder: Path
    summary: Summary | None = None
    change: str = ""


class Slot(NamedTuple):
    """The place for one run of a study: a condition, a seed, and a folder that may or may not hold that run yet."""

    condition: Condition
    seed: int
    folder: Path

    @property
    def config(self) -> dict[str, Any]:
        """The run's whole config, as plain data."""
        return self.condition.config | {"seed": self.seed}

    @property
    def failure(self) -> Path:
        """The file that says why the last attempt failed."""
        return self.folder.with_name(f"{self.folder.name}.failed.txt")

    def cause_of_failure(self) -> str:
        """Return the first line of `failure`; empty if the last attempt did not fail."""
        return read_bytes(self.failure).decode(errors="replace").split("\n")[0] if self.failure.exists() else ""

    def evolved(self) -> Summary | None:
        """Return the run's summary if its evolution is complete, and otherwise None."""
        return self.read_folder().summary

    def read_folder(self) -> FolderContent:
        """Return what the folder holds. Raises `ModevoError` if a file is damaged."""
        condition, rows = self.condition, history_rows(self.folder)
        if (self.folder / CONFIG).exists() and (conflict := condition.conflict_with(self.folder, self.seed)):
            return FolderContent(self.folder, change="It has {}={!s:.80}, not {!s:.80}.".format(*conflict))
        target, change = condition.config.get("target"), ""
        for folder in result_folders(self.folder):
            if not (summary := read_summary(folder)):  # the run has just retired it
                continue
            length, stopped = summary["generations"], summary.get("reached_target") or summary.get("ended_by")
            if summary.get("target", target) != target:
                change = f"It ran with target={summary['target']}, not {target}."
            elif length == condition.generations or (stopped and length < condition.generations):
                change = self._describe_mismatch(folder, summary, rows)
                return FolderContent(self.folder, change=change) if change else FolderContent(folder, summary)
        if len(rows) > condition.generations:
            change = f"It has gone on to {len(rows)} generations, and has no champion from {condition.generations}."
        return FolderContent(self.folder, change=change)

    def _describe_mismatch(self, folder: Path, summary: Summary, history: list[bytes]) -> str:
        """Return a sentence that says why a summary or its champion is not this run's, or "" if both are."""
        row = history[summary["generations"] - 1 :][:1]
        if row and "steps" in summary and row[0].split(b",")[_STEPS : _STEPS + 1] != [b"%d" % summary["steps"]]:
            return "Its summary.json is not of the run in its history.csv."
        if (folder / CHAMPION).exists():
            champion = read_champion(folder)
            ours = {"network": self.condition.config["network"], "origin": {"seed": self.seed}}
            as_evolved = champion | {"network": champion.get("origin", {}).get("network", champion.get("network"))}
            if not describes(summary, champion) or first_conflict(as_evolved, ours):
                return "Its champion.json is not the one that it chose and tested."
        if self.condition.began_in > 1 and "protocol" in first_result(summary):
            return "" if self.condition.is_on_protocol(summary) else "Its champion was chosen on another protocol."
        return ""

    def set_aside(self) -> Path:
        """Move the run's folder out of the study's way, and return where it now is."""
        claim(self.folder, CONFIG).release()  # refuses a run that is under way
        places = (self.folder.with_name(f"changed-{number}-{self.folder.name}") for number in itertools.count(1))
        return self.folder.rename(next(place for place in places if not place.exists()))

    def adopt_protocol(self) -> None:
        """Give a run that has begun the condition's `test` section, on which its search does not depend."""
        if (self.folder / CONFIG).exists() and read_config(self.folder).get("test", {}) != self.config["test"]:
            with claimed(self.folder, CONFIG):
                write_config(self.folder, self.config)

"""What a run starts from: the run that its folder already holds, or a saved champion."""

import shlex
from pathlib import Path

from modevo_ros.errors import ModevoError
from modevo_ros.files.overrides import first_difference
from modevo_ros.files.schema import plain
from modevo_ros.networks.controller import load_controller
from modevo_ros.networks.network import Genome
from modevo_ros.runs.config import Config, parse_config
from modevo_ros.runs.folder import CONFIG, read_config
from modevo_ros.tasks.catalog import check_fit, fingerprint

_ENDS = {"generations": None, "target": None}  # they say only where a run stops


def check_same_run(folder: Path, config: Config, generations_done: int, files: dict[str, str] | None) -> None:
    """Refuse to go on unless only `generations` and `target` differ from the run, whose fingerprint is `files`."""
    if not (folder / CONFIG).exists():
        return
    again = shlex.join(["modevo", "evolve", str(folder), "--out", str(folder)])
    fix = f"A run is never overwritten: choose another folder, or go on with that run as it is: {again}"
    old, new = read_config(folder), config.to_plain()
    if old != new and old.get("task") == new["task"]:  # keys that are newer than the run get their defaults
        old = parse_config(old, str(folder / CONFIG)).to_plain()
    if difference := first_difference(old | _ENDS, new | _ENDS):
        key, was, now = difference
        raise ModevoError(f"{folder}: holds a run with {key}={was!s:.120}, not {now!s:.120}. {fix}")
    if files is not None and (difference := first_difference(files, fingerprint(config.task))):
        raise ModevoError(
            f"{folder}: the file at {difference[0]} has changed since the run began. Choose another folder."
        )
    if config.generations < generations_done:
        raise ModevoError(
            f"{folder}: holds {generations_done} generations, more than generations={config.generations}. {fix}"
        )


def load_ancestor(config: Config) -> Genome | None:
    """The genome of the controller that `ancestor` names."""
    if (path := config.ancestor) is None:
        return None
    ancestor = load_controller(path if path.exists() or path.suffix else path.name)  # a shipped champion's name
    check_fit(ancestor, config.task)
    free = dict.fromkeys(config.network.breeding_keys)
    theirs, ours = plain(ancestor.network.architecture) | free, plain(config.network) | free
    if difference := first_difference(theirs, ours, "network"):
        key, was, now = difference
        raise ModevoError(f"{ancestor.source}: cannot start this run: it has {key}={was}, not {now}. Set {key}={was}.")
    return ancestor.genome

"""What a run starts from: the run that its folder already holds, or a saved champion."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

from modevo_ros.errors import ModevoError
from modevo_ros.files.overrides import differences, first_difference, nested
from modevo_ros.files.schema import Place, locate, parse_at, plain
from modevo_ros.networks.network import Genome
from modevo_ros.resources import CONFIG, resume_command
from modevo_ros.runs.ancestor import Ancestor
from modevo_ros.runs.champion import mention_caveats
from modevo_ros.runs.config import Config, parse_config
from modevo_ros.runs.folder import began_in_version_1, read_config
from modevo_ros.runs.unused import is_the_users
from modevo_ros.tasks.catalog import check_fit

_ENDS = dict.fromkeys(("generations", "target", "solved_at", "max_steps", "max_seconds"))  # only where a run stops


def as_it_began(config: Config, held: dict[str, Any]) -> Config:
    """Return `config` with what format version 1 made of the same command, if `held`, its stored config, shows that.

    There a stage won over the user's keys, the shipped recipes had other stages, and the graph cut the race short.
    """
    stored = {str(stage.get("from")): stage for stage in map(nested, held.get("stages") or [])}
    own = [stage for stage in map(nested, config.stages) if is_the_users(locate(stage, "from", ""))]
    same_stages = all(
        now is None for stage in own for _, _, now in differences(stored.get(str(stage["from"]), {}), stage)
    )
    keys = ["stages"] * same_stages + ["selection"] * (config.evaluator == "graph")
    new = config.to_plain()
    kept = {key: held[key] for key in keys if key in held and held[key] != new[key]}
    return parse_config(new | kept, "the stored config") if kept else config


def describe_kept(asked: Config, used: Config) -> list[str]:
    """Return a notice if `as_it_began` has changed a config."""
    keys = [f"`{key}`" for key in ("stages", "selection") if getattr(asked, key) != getattr(used, key)]
    notice = f"This began under an earlier release, and goes on with the {' and '.join(keys)} that it began with."
    return [notice] * bool(keys)


def config_to_go_on(folder: Path, config: Config) -> Config:
    """Return the config under which the run in `folder` goes on, if there is one. Only where it ends may differ."""
    if not (folder / CONFIG).exists():
        return config
    old, asked = read_config(folder), config
    if old.get("task") == config.task.name:
        if config.ancestor == Ancestor(str(folder.resolve())):  # as in `ancestor=khepera --out khepera`
            config = replace(config, ancestor=parse_at(Ancestor | None, old.get("ancestor"), Place(str(folder))))
        if began_in_version_1(folder):
            config = as_it_began(config, old)
        if old != config.to_plain():  # keys that are newer than the run get their defaults
            old = parse_config(old, str(folder / CONFIG)).to_plain()
    if difference := first_difference(old | _ENDS, config.to_plain() | _ENDS):
        key, was, now = difference
        raise ModevoError(f"{folder}: holds a run with {key}={was!s:.120}, not {now!s:.120}. {_fix(folder)}")
    for notice in describe_kept(asked, config):
        logging.getLogger(__name__).warning(notice)
    return config


def _fix(folder: Path) -> str:
    again = resume_command("evolve", folder)
    return f"A run is never overwritten: choose another folder, or go on with that run as it is: {again}"


def check_progress(folder: Path, config: Config, generations_done: int, files: dict[str, str] | None) -> None:
    """Refuse to go on with a run that is past the config's end, or whose `files`, a fingerprint, have changed."""
    if files is not None and (difference := first_difference(files, config.fingerprint())):
        raise ModevoError(
            f"{folder}: the file at {difference[0]} has changed since the run began. Choose another folder."
        )
    if config.generations < generations_done:
        raise ModevoError(
            f"{folder}: holds {generations_done} generations, more than generations={config.generations}. "
            + _fix(folder)
        )


def load_ancestor(config: Config) -> Genome | None:
    """Return the genome of the controller that `ancestor` names, if it names one."""
    if config.ancestor is None:
        return None
    ancestor = config.ancestor.load()
    mention_caveats(ancestor)
    check_fit(ancestor, config.task)
    free = dict.fromkeys(config.network.breeding_keys)
    theirs, ours = ancestor.evolved_as.network | free, plain(config.network) | free
    if difference := first_difference(theirs, ours, "network"):
        key, was, now = difference
        raise ModevoError(f"{ancestor.source}: cannot start this run: it has {key}={was}, not {now}. Set {key}={was}.")
    return config.built_network.parse(ancestor.evolved_as.genome, ancestor.source)

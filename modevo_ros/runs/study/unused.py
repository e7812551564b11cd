"""Find the keys of a study that can have no effect, so that they are refused and not ignored."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from modevo_ros.errors import ModevoError
from modevo_ros.files.overrides import leaves
from modevo_ros.files.schema import Place, UnknownKeyError, locate, plain
from modevo_ros.runs.config import Config
from modevo_ros.runs.layers import CHOICES
from modevo_ros.runs.study.common import Settings
from modevo_ros.runs.study.design import Study
from modevo_ros.runs.unused import is_the_users, unused_keys
from modevo_ros.tasks.tally import Tally
from modevo_ros.tasks.task import Task


def _has_success_rate(task: Task) -> bool:
    """Return whether a task has a success rate, which it does if it names any kind of failure."""
    with np.errstate(all="ignore"):
        return task.success(Tally(np.ones(1), {name: np.zeros(1) for name in task.measures})) is not None


def unused_design_keys(study: Study, written: dict[str, Any], shortened: bool) -> Iterator[ModevoError]:
    """Yield an error for each of a study's own keys that the user gave, and that can have no effect.

    `written` has those keys as they were written. `shortened` says that the command line set `generations` for a
    study whose `report.generations` is in its file, as for a quick trial.
    """
    report, tasks = study.design.report, [config.protocol for config in study.conditions.values()]
    unrated = [task.name for task in tasks if not _has_success_rate(task)]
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


def unused_axes(axes: dict[str, list[Any]], forced: Settings) -> Iterator[ModevoError]:
    """Yield an error for each key of the grid that is the seed, or that one of the `forced` overrides sets."""
    for key in axes:
        place = Place("the study").child(key)
        if key == "seed":
            yield ModevoError(f"{place.source}: grid.seed would compare a condition with itself. Set seeds=N instead.")
        elif any(f"{key}.".startswith(f"{given}.") for given, _ in leaves(forced)):
            yield ModevoError(f"{place.source}: grid.{key} cannot be used, since an override sets it. Leave one out.")


def unused_choice_keys(layers: list[Settings], conditions: dict[str, Config]) -> Iterator[ModevoError]:
    """Yield an error for each key of `network` or `search` that was written for any kind, and that no kind has."""
    for layer, (section, choice) in itertools.product(layers, CHOICES.items()):
        if isinstance(keys := layer.get(section), dict) and choice.tag not in keys:
            known = {key: None for config in conditions.values() for key in plain(getattr(config, section))}
            for key in keys:
                if key not in known and is_the_users(place := locate(layer, f"{section}.{key}", "")):
                    yield UnknownKeyError(place, known)


def unused_everywhere(conditions: dict[str, Config], resolved: dict[str, Settings]) -> Iterator[ModevoError]:
    """Yield an error for each key that has no effect in any of the conditions that have it."""
    unused = {title: unused_keys(config, resolved[title]) for title, config in conditions.items()}
    values = {title: dict(leaves(data)) for title, data in resolved.items()}
    for title, errors in unused.items():
        for key, error in errors.items():
            if all(key in unused[other] for other in conditions if values[other].get(key) == values[title][key]):
                yield error

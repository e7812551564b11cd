"""The test protocol: the one set of task settings under which a champion is chosen, tested, replayed and inspected."""

import logging
from numbers import Integral
from typing import Any

from modevo_ros.errors import ModevoError
from modevo_ros.files.overrides import Overrides, leaves, merge, nested
from modevo_ros.files.schema import UnknownKeyError, dotted_keys, locate
from modevo_ros.networks.controller import Controller
from modevo_ros.networks.network import COSTS
from modevo_ros.runs.champion import mention_caveats, summary_of
from modevo_ros.tasks.catalog import check_fit, fingerprint, parse_task, task_class
from modevo_ros.tasks.seeds import MAX_SEED, Purpose, Seeds, episode_seeds
from modevo_ros.tasks.task import Task

MAX_EPISODES = 1_000_000

_log = logging.getLogger(__name__)


def protocol_of(trained_on: dict[str, Any], test: dict[str, Any], source: str) -> Task:
    """Return the task `trained_on`, less the aids to training, with the settings in `test` over it.

    `test` is laid on twice, since `Task.protocol` derives some settings from others: more cylinders get more steps.
    """
    protocol = parse_task(merge(trained_on, test), source).protocol()
    protocol = parse_task(merge(protocol.to_plain(), test), source) if test else protocol
    for name in protocol.cost_weights:
        raise locate(test, f"score.{name}", source).error("is an aid to training, which no test weighs. Remove it.")
    return protocol


def task_for_test(controller: Controller, overrides: Overrides = (), world: str | None = None) -> Task:
    """Return a controller's test protocol for the `world` of that name, with `overrides` over it."""
    layer, name = nested(overrides), controller.task.get("task")
    trained_on, test = (controller.task, controller.test) if layer.get("task", name) == name else ({}, {})
    if trained_on:
        cls = task_class(trained_on, controller.source)
        trained_on, test = (without_unread_files(settings, cls, world) for settings in (trained_on, test))
    try:
        task = protocol_of(trained_on, merge(test, layer), controller.source)
    except UnknownKeyError as error:
        if (key := error.place.key) in ("seed", "episodes", "backend", "workers"):
            raise error.place.error(f"is not one of the task's keys, but an option. Write --{key}.") from None
        raise error.among(task_keys(merge(trained_on, layer), controller.source)) from None
    check_fit(controller, task)
    mention_caveats(controller)
    _mention_changed_files(controller, task, given=dict(leaves(layer)).keys() - {"task"})
    return task


def task_keys(data: dict[str, Any], source: str) -> list[str]:
    """Return every dotted key of the task that the plain `data` names, with its score terms."""
    task = task_class(data, source)
    return [*dotted_keys(task, data), *(f"score.{term}" for term in (*task.weights, *COSTS))]


def without_unread_files(settings: dict[str, Any], task: type[Task], world: str | None) -> dict[str, Any]:
    """Return a task's plain `settings` with each file unset that the world of this name does not read."""
    world, given = world or next(iter(task.worlds)), dict(leaves(settings))
    return merge(settings, {key: None for key, readers in task.files.items() if world not in readers and key in given})


def _mention_changed_files(controller: Controller, task: Task, given: set[str]) -> None:
    then = controller.origin.get("files") or summary_of(controller).get("files", {})  # version 1 has only the second
    for key, digest in fingerprint(task).items():
        if then.get(key, digest) != digest and key not in given:
            _log.warning(
                f"The file at `{key}` has changed since {controller.source} was evolved. "
                "What follows is for the file as it is now."
            )


def unseen_seeds(seed: int, episodes: int) -> Seeds:
    """Return the seeds of the first test episodes for `seed`, of shape (episodes,). All worlds share them."""
    for name, value, low, high in (("seed", seed, 0, MAX_SEED), ("episodes", episodes, 1, MAX_EPISODES)):
        if not (isinstance(value, Integral) and low <= value <= high):
            raise ModevoError(f"{name} is {value}; it must be a whole number from {low} to {high:,}.")
    return episode_seeds(Purpose.TEST, seed, episodes)[0]


def seed_for_test(controller: Controller, seed: int | None) -> int:
    """Return `seed`, or by default that of the controller's run, which gives the episodes in its `summary.json`."""
    return controller.origin.get("seed", 0) if seed is None else seed

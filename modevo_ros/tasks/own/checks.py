"""Check a user's task before anything depends on it: what every task needs, whatever its worlds."""

import inspect
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from modevo_ros.errors import ModevoError
from modevo_ros.files.code import blaming
from modevo_ros.networks.ports import Port, names
from modevo_ros.tasks.tally import Tally
from modevo_ros.tasks.task import Task
from modevo_ros.tasks.world import World

_TALLY_SHAPES = ((5,), (2, 3))  # (episodes,) and (genomes, episodes)


def check_class(cls: Any, path: str) -> None:
    """Raise `ModevoError` if a task's class lacks something that every task needs. `path` names the user's file."""

    def refuse(problem: str) -> ModevoError:
        return ModevoError(f"{path}: {cls.__name__} {problem}")

    for name in ("measures", "weights", "period", "inputs", "outputs"):
        if getattr(cls, name, None) is getattr(Task, name, None):
            raise refuse(f"has no `{name}`. Add it; docs/own_task.md lists what a task needs.")
    if not isinstance(cls.weights, dict) or not cls.weights:
        raise refuse(f'has weights = {cls.weights!r}; expected the score\'s terms, such as {{"error": -1.0}}.')


def check_task(task: Task, path: str) -> None:
    """Raise `ModevoError` if a task's ports, period, measures, worlds or score are malformed."""
    with blaming(path, f"{type(task).__name__} failed its checks"):
        _check_ports(task, path)
        if not (isinstance(task.measures, tuple | list) and all(isinstance(name, str) for name in task.measures)):
            raise ModevoError(f'{path}: measures is {task.measures!r}; expected a tuple of names, such as ("error",).')
        _check_worlds(task, path)
        for shape in _TALLY_SHAPES:
            _check_score(task, Tally(np.ones(shape), {name: np.zeros(shape) for name in task.measures}), path)


def _check_worlds(task: Task, path: str) -> None:
    """Let the search's world, and the native one, check the task with a class method `check_task(task, path)`.

    The others are not imported, since they may need a simulator that is not installed.
    """
    if not (isinstance(task.worlds, Mapping) and task.worlds):
        raise ModevoError(f'{path}: worlds is {task.worlds!r}; expected classes by name, such as {{"python": Pond}}.')
    for name in sorted({task.training_world, "native"} & set(task.worlds)):
        world: Any = task.world_class(name)
        if not (isinstance(world, type) and issubclass(world, World)):
            raise ModevoError(f"{path}: the world '{name}' is {world!r:.60}; expected a subclass of World.")
        if inspect.isabstract(world):
            raise ModevoError(f"{path}: {world.__name__} has no `{min(world.__abstractmethods__)}`. Add it.")
        world.check_task(task, path)


def _check_ports(task: Task, path: str) -> None:
    for side in ("inputs", "outputs"):
        ports = getattr(task, side)
        if not (isinstance(ports, tuple | list) and ports and all(isinstance(port, Port) for port in ports)):
            raise ModevoError(f"{path}: {side} is {ports!r}; expected a tuple of Port, such as (Port(...),).")
        if len(set(names(tuple(ports)))) < len(ports):
            raise ModevoError(f"{path}: two of the {side} have one name. Rename one.")
    if not (isinstance(task.period, int | float) and 0 < task.period < math.inf):
        raise ModevoError(f"{path}: period is {task.period!r}; expected the seconds in a control step, above 0.")


def _check_score(task: Task, tally: Tally, path: str) -> None:
    """Check that the terms, failures, figures and fitness each give one value for each episode of the tally."""
    shape = tally.steps.shape
    with np.errstate(all="ignore"):
        parts = {name: getattr(task, name)(tally) for name in ("terms", "failures", "figures")}
        for method, values in parts.items():
            place = f"{path}, line {getattr(task, method).__code__.co_firstlineno}"
            if not isinstance(values, dict):
                raise ModevoError(f"{place}: {method} gives {values!r:.60}; expected a dict of arrays by name.")
            for name, value in values.items():
                if np.shape(value) != shape and (method != "terms" or task.score.get(name)):
                    raise ModevoError(
                        f"{place}: {method} gives '{name}' with shape {np.shape(value)} for a tally of shape {shape}. "
                        "Give one value for each episode."
                    )
        if missing := [name for name in task.weights if name not in parts["terms"]]:
            raise ModevoError(f"{path}: the weight '{missing[0]}' has no term. Add it to measures or to terms().")
        for method in ("fitness", *["success"] * bool(parts["failures"])):
            if (found := np.shape(getattr(task, method)(tally))) != shape:
                raise ModevoError(f"{path}: {method} has shape {found} for a tally of shape {shape}. Make them equal.")

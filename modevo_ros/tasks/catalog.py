"""Find a task by its name, and build it from plain settings."""

import os
import pkgutil
from pathlib import Path
from typing import Any

from modevo_ros.errors import ModevoError, suggest
from modevo_ros.files.schema import locate, parse
from modevo_ros.networks.controller import Controller
from modevo_ros.networks.ports import names
from modevo_ros.tasks.own.checks import check_class, check_task
from modevo_ros.tasks.own.source import TaskSource, blaming, entry_points, from_entry_point, from_file, task_in
from modevo_ros.tasks.task import Task

TASKS = {
    "khepera": "modevo_ros.tasks.khepera.task:Khepera",
    "avoid": "modevo_ros.tasks.avoid:Avoid",
    "discriminate": "modevo_ros.tasks.discriminate:Discriminate",
    "goto": "modevo_ros.tasks.goto:Goto",
    "cartpole": "modevo_ros.tasks.cartpole.task:Cartpole",
    "blimp": "modevo_ros.tasks.blimp.task:Blimp",
    "double_pole": "modevo_ros.tasks.double_pole.task:DoublePole",
    "reach": "modevo_ros.tasks.jointed.reach:Reach",
    "hold": "modevo_ros.tasks.jointed.hold:Hold",
}

_OWN: dict[str, type[Task]] = {}  # users' tasks that this process has been given
_SOURCES: dict[type[Task], TaskSource] = {}


def register_task(source: TaskSource) -> str:
    """Run a user's task file, make its task known by name in place of any earlier version, and return the name."""
    cls = task_in(source)
    if cls.name in TASKS:
        raise ModevoError(f"{source.path}: the task's name is '{cls.name}', which is a shipped task's. Choose another.")
    with blaming(source.path, f"{cls.__name__} cannot be used"):
        check_class(cls, source.path)
    _OWN[cls.name], _SOURCES[cls] = cls, source
    return cls.name


def choose_task(task: str | os.PathLike[str] | None) -> dict[str, str]:
    """Return the override that selects a task, given as a name or as a Python file, which is run.

    Only what the user types may come here. A name in a stored file goes to `task_class`, which runs no file.
    """
    if task is None:
        return {}
    is_name = isinstance(task, str) and task.isidentifier() and (task in task_names() or not Path(task).is_file())
    return {"task": str(task) if is_name else register_task(from_file(task))}


def task_names() -> list[str]:
    """Return the names of the shipped tasks, of those registered, and of the installed entry points."""
    return list(TASKS | _OWN | entry_points())


def task_class(data: dict[str, Any], source: str) -> Any:
    """Return the class that the `task` key of `data` names."""
    name = data.get("task")
    if isinstance(name, str) and name in TASKS:
        return pkgutil.resolve_name(TASKS[name])
    if isinstance(name, str) and name not in _OWN and (point := entry_points().get(name)):
        own = from_entry_point(point)
        if register_task(own) != name:
            raise ModevoError(f"{own.path}: the task's name is not '{name}', as its entry point's is. Make them equal.")
    if not isinstance(name, str) or name not in _OWN:
        found = "is missing." if name is None else f"is {name!r}, which is not known."
        fix = f"{suggest(name, task_names())} For a task of your own, add --task FILE."
        raise locate(data, "task", source).error(f"{found} {fix}")
    return _OWN[name]


def parse_task(data: dict[str, Any], source: str) -> Task:
    """Return the task that `Task.to_plain` gave this data for. A user's task is checked."""
    cls, settings = task_class(data, source), {key: value for key, value in data.items() if key != "task"}
    if cls not in _SOURCES:
        return parse(cls, settings, source)
    path = _SOURCES[cls].path
    if isinstance(settings.get("score"), dict):
        settings["score"] = _dotted(settings["score"])
    with blaming(path, f"{cls.__name__} cannot be built"):
        task = parse(cls, settings, source)
        protocol = task.protocol()
    if type(protocol) is not cls:
        raise ModevoError(f"{path}: for_test gives {protocol!r:.60}; expected a {cls.__name__}. Use `replace(self)`.")
    check_task(task, path)
    if protocol != task:
        check_task(protocol, path)
    return task


def _dotted(section: dict[str, Any]) -> dict[str, Any]:
    """Return a section with its inner keys joined by dots. A config unfolds a score term such as `robot.x`."""
    flat: dict[str, Any] = {}
    for key, value in section.items():
        if isinstance(value, dict) and value:
            flat |= {f"{key}.{inner}": item for inner, item in _dotted(value).items()}
        else:
            flat[key] = value
    return flat


def source_of(task: Task) -> TaskSource | None:
    """Return the file of a user's task, or None for a shipped one."""
    return _SOURCES.get(type(task))


class PortableTask:
    """A task on its way to another process, where it unpickles as the task itself. A user's takes its file along."""

    def __init__(self, task: Task) -> None:
        self._parts = source_of(task), task.to_plain()

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild_task, self._parts


def _rebuild_task(source: TaskSource | None, settings: dict[str, Any]) -> Task:
    if source:
        register_task(source)
    return parse_task(settings, "the task")


def fingerprint(task: Task) -> dict[str, str]:
    """Return the SHA-256 of each file that results depend on, by its key. A user's code is under `task`."""
    source = source_of(task)
    return ({"task": source.digest} if source else {}) | task.fingerprint()


def check_fit(controller: Controller, task: Task) -> None:
    """Refuse a controller whose ports or period are not the task's."""
    for what, own, needed in (
        ("inputs", names(controller.inputs), names(task.inputs)),
        ("outputs", names(controller.outputs), names(task.outputs)),
        ("period", controller.period, task.period),
    ):
        if own != needed:
            raise ModevoError(
                f"{controller.source}: is a controller for {controller.task.get('task')}, with {what} {own}, "
                f"but {task.name} has {what} {needed}. Use a controller that was evolved for {task.name}."
            )

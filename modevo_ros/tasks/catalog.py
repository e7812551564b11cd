"""Find a task by its name, take a user's code, and build a task from plain settings."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from modevo_ros.errors import ModevoError
from modevo_ros.files.catalog import Catalog, code_of
from modevo_ros.files.code import Code, CodeFile, blaming
from modevo_ros.files.schema import Choice, locate, parse
from modevo_ros.networks.controller import Controller
from modevo_ros.networks.ports import Ports, names
from modevo_ros.tasks.own.checks import check_class, check_task
from modevo_ros.tasks.task import Task

TASKS = {
    "khepera": "modevo_ros.tasks.khepera.task:Khepera",
    "avoid": "modevo_ros.tasks.avoid:Avoid",
    "discriminate": "modevo_ros.tasks.discriminate:Discriminate",
    "goto": "modevo_ros.tasks.goto:Goto",
    "maze": "modevo_ros.tasks.maze:Maze",
    "cartpole": "modevo_ros.tasks.cartpole.task:Cartpole",
    "blimp": "modevo_ros.tasks.blimp.task:Blimp",
    "double_pole": "modevo_ros.tasks.double_pole.task:DoublePole",
    "reach": "modevo_ros.tasks.jointed.reach:Reach",
    "hold": "modevo_ros.tasks.jointed.hold:Hold",
    "gym": "modevo_ros.tasks.gym.task:Gym",
}

CATALOG = Catalog("task", "modevo_ros.tasks", TASKS, Task, check_class)

OwnCode: TypeAlias = str | os.PathLike[str] | type | Sequence[type] | None
"""What `task=` takes: a task's name, or the user's own code as a Python file, a class or a list of classes."""


def register(code: Code) -> list[Any]:
    """Run a user's code, make its classes known by name in place of any earlier versions, and return them."""
    classes: list[Any] = [cls for cls in code.classes() if issubclass(cls, Task | Choice)]
    if (tasks := sum(issubclass(cls, Task) for cls in classes)) > 1 or not classes:
        raise ModevoError(
            f"{code.path}: defines {tasks} subclasses of Task that have a name of their own; expected 1, or else a "
            'network, a search or an operator. Give one of them a line such as `name = "boat"`.'
        )
    names_taken = set()
    for cls in classes:
        catalog = CATALOG if issubclass(cls, Task) else cls.options
        catalog.add(cls, code)
        if (catalog.role, cls.name) in names_taken:
            raise ModevoError(f"{code.path}: has more than one {catalog.role} named '{cls.name}'. Rename one.")
        names_taken.add((catalog.role, cls.name))
    return classes


def code_in(given: OwnCode) -> list[Code]:
    """Return the code that the user gave as `task=`: none for a name, and a `Snapshot` of each class."""
    if given is None or _is_a_name(given):
        return []
    if isinstance(given, str | os.PathLike):
        return [CodeFile.read(given)]
    from modevo_ros.tasks.own.snapshot import Snapshot  # a file need not wait for cloudpickle

    classes: Any = given if isinstance(given, list | tuple) else [given]
    for cls in classes:
        if not (isinstance(cls, type) and issubclass(cls, Task | Choice)):
            raise ModevoError(
                f"task has {cls!r:.60}; expected a name, a file, or the class of a task, a network, a search or an "
                "operator. Give the class itself, and its settings as overrides."
            )
        if "name" not in vars(cls):
            raise ModevoError(f'{cls.__name__} has no name of its own. Give it a line such as `name = "boat"`.')
    return [Snapshot.of(cls) for cls in classes]


def _is_a_name(given: OwnCode) -> bool:
    if isinstance(given, type):
        return f"{given.__module__}:{given.__name__}" in TASKS.values()
    return isinstance(given, str) and given.isidentifier() and (given in CATALOG or not Path(given).is_file())


def choose_task(given: OwnCode) -> dict[str, str]:
    """Run and register the code that the user gave as `task=`, and return the override that selects its task, if any.

    Only what the user types may come here. A name in a stored file goes to `task_class`, which runs no file.
    """
    if _is_a_name(given):
        return {"task": getattr(given, "name", str(given))}
    tasks = [cls.name for code in code_in(given) for cls in register(code) if issubclass(cls, Task)]
    if len(tasks) > 1:
        raise ModevoError(f"task has the tasks {' and '.join(tasks)}. Give only one.")
    return {"task": tasks[0]} if tasks else {}


def task_names() -> list[str]:
    """Return the names of the shipped tasks, of those registered, and of the installed entry points."""
    return list(CATALOG)


def task_class(data: dict[str, Any], source: str) -> Any:
    """Return the class that the `task` key of `data` names."""
    if data.get("task") not in CATALOG:
        raise locate(data, "task", source).error(CATALOG.describe_unknown(data.get("task")))
    return CATALOG[data["task"]]


def parse_task(data: dict[str, Any], source: str) -> Task:
    """Return the task that `Task.to_plain` gave this data for. A user's task is checked."""
    cls, settings = task_class(data, source), {key: value for key, value in data.items() if key != "task"}
    if not (code := code_of(cls)):
        return parse(cls, settings, source)
    path = code.path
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


class PortableTask:
    """A task on its way to another process, where it unpickles as the task itself. A user's takes its code along."""

    def __init__(self, task: Task) -> None:
        self._parts = code_of(task), task.preparation(), task.to_plain()

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild_task, self._parts


def _rebuild_task(code: Code | None, prepare: Callable[[], None] | None, settings: dict[str, Any]) -> Task:
    if prepare:
        prepare()
    if code:
        register(code)
    return parse_task(settings, "the task")


def fingerprint(task: Task) -> dict[str, str]:
    """Return the SHA-256 of each file that results depend on, by its key. A user's code is under `task`."""
    code = code_of(task)
    return ({"task": code.digest} if code else {}) | task.fingerprint()


def check_fit(controller: Controller, task: Task) -> None:
    """Refuse a controller whose ports or period are not the task's."""
    for what, own, needed in (
        ("inputs", names(controller.inputs), names(task.inputs)),
        ("outputs", names(controller.outputs), names(task.outputs)),
        ("a choice of", _choices(controller.outputs), _choices(task.outputs)),
        ("period", controller.period, task.period),
    ):
        if own != needed:
            raise ModevoError(
                f"{controller.source}: is a controller for {controller.task.get('task')}, with {what} {own}, "
                f"but {task.name} has {what} {needed}. Use a controller that was evolved for {task.name}."
            )


def _choices(outputs: Ports) -> list[str]:
    return [f"{port.levels} from {port.low:g} to {port.high:g}" for port in outputs if port.unordered]

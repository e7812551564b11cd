"""Find a task by its name, and build it from plain settings."""

import pkgutil
from typing import Any

from modevo_ros.errors import ModevoError, suggest
from modevo_ros.files.schema import locate, parse
from modevo_ros.networks.controller import Controller
from modevo_ros.networks.ports import names
from modevo_ros.tasks.task import Task

TASKS = {
    "khepera": "modevo_ros.tasks.khepera.task:Khepera",
    "cartpole": "modevo_ros.tasks.cartpole.task:Cartpole",
    "blimp": "modevo_ros.tasks.blimp.task:Blimp",
    "double_pole": "modevo_ros.tasks.double_pole.task:DoublePole",
}


def task_class(data: dict[str, Any], source: str) -> Any:
    """The class that the `task` key of `data` names."""
    name = data.get("task")
    if not isinstance(name, str) or name not in TASKS:
        found = "is missing." if name is None else f"is {name!r}, which is not known."
        raise locate(data, "task", source).error(f"{found} {suggest(name, TASKS)}")
    return pkgutil.resolve_name(TASKS[name])


def parse_task(data: dict[str, Any], source: str) -> Task:
    """The reverse of `Task.to_plain`."""
    return parse(task_class(data, source), {key: value for key, value in data.items() if key != "task"}, source)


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

"""The tasks' bodies and sensors in PyBullet: a second opinion that shares no dynamics with the search."""

import importlib
import pkgutil
from typing import TYPE_CHECKING

from modevo_ros.errors import ModevoError

if TYPE_CHECKING:
    from modevo_ros.bullet.world import BulletWorld
    from modevo_ros.tasks.task import Task


def open_world(task: "Task") -> "BulletWorld":
    """The task's world: the class that `bullet/<task's name>.py` calls `WORLD`. Close it after use."""
    if task.name in (module.name for module in pkgutil.iter_modules(__path__)):
        module = importlib.import_module(f"{__name__}.{task.name}")
        if hasattr(module, "WORLD"):
            return module.WORLD(task)
    raise ModevoError(f"The task {task.name} has no PyBullet world. Use the native backend.")

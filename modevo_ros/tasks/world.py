"""A world runs one task's episodes, one at a time and step by step. An evaluator runs many."""

import os
import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from modevo_ros.errors import ModevoError
from modevo_ros.kernels.sources import is_shipped
from modevo_ros.networks.controller import Controller
from modevo_ros.networks.network import Genomes, Runnable
from modevo_ros.networks.ports import names
from modevo_ros.tasks.scene import Body, Shape, Vector
from modevo_ros.tasks.seeds import Seeds
from modevo_ros.tasks.tally import Tally
from modevo_ros.tasks.task import Task

MAX_WORKERS = 1024

Values = NDArray[np.float64]


class World(ABC):
    """What a controller acts in: native kernels, PyBullet or anything else. A task names its worlds in `Task.worlds`.

    `__init__` raises `ModevoError` for a setting of the task that this world cannot use. A world serves many
    episodes, in any order, so nothing of one may outlast the next `reset`.

    Attributes:
        watch: Set it to see inside a step that outlasts a period, such as a gripper procedure. The world calls it
            whenever there is a new scene, with the seconds since the last one. Watching changes nothing.
    """

    test_episodes: ClassVar[int] = 10
    """How many episodes a test in this world has by default."""
    evaluator: ClassVar[str] = "modevo_ros.tasks.stepwise.evaluator:StepwiseEvaluator"
    """The `module:Class` of the `Evaluator` for this world. It is built from the world's name and a worker count."""
    side_by_side: ClassVar[int] = 1
    """How many such worlds one process may step in turn, so that one forward pass serves them all. Raise it, to 32 at
    most, only if they share no state. It helps where a step takes under a tenth of a millisecond."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.watch: Callable[[float], None] | None = None

    @classmethod  # noqa: B027 - most worlds have nothing to check
    def check_task(cls, task: Task, path: str) -> None:
        """Raise `ModevoError` if a user's task, from the file at `path`, cannot run in this world."""

    @classmethod
    def runs_users_code(cls, task: Task) -> bool:
        """Return whether this world runs Python that is not ours, and so is to be watched from another process."""
        return not is_shipped(cls)

    @abstractmethod
    def reset(self, seed: int) -> Values:
        """Begin the episode with this 32-bit seed, and return its first observation, of shape (inputs,)."""

    @abstractmethod
    def step(self, action: ArrayLike) -> Values:
        """Apply an action of shape (outputs,) for one control step, and return the next observation."""

    @property
    @abstractmethod
    def done(self) -> bool:
        """Whether the episode is over, by the task's rules or at its limit of steps."""

    @property
    def terminated(self) -> bool:
        """Whether the task's rules have ended the episode, as opposed to its limit of steps."""
        return self.done and self.tally().steps < self.task.steps

    @abstractmethod
    def tally(self) -> Tally:
        """Return the steps and the task's measures so far, each as one number."""

    def scene(self) -> list[Shape]:
        """Return the shapes that show the world as it is now."""
        return []

    def position(self) -> Vector | None:
        """Return the robot's (x, y, z) in metres, or None if the scene has no robot."""
        return next((shape.position for shape in self.scene() if shape.group == "robot"), None)

    def robot_description(self) -> str | None:
        """Return the text of the robot's URDF, or None if this world has none."""
        return None

    def body(self) -> Body | None:
        """Return the pose, joints and range readings of the robot, or None if this world has no such body."""
        return None

    def play(self, controller: Controller, seed: int) -> Iterator[tuple[Values, Values]]:
        """Run an episode, and yield each observation with its action just before that is applied."""
        controller.reset()
        observation = self.reset(seed)
        while not self.done:
            action = controller.step(observation)
            yield observation, action
            observation = self.step(action)

    def close(self) -> None:  # noqa: B027 - most worlds hold nothing
        """Free what the world holds."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def checked_observation(observation: Any, task: Task) -> Values:
    """Return what a user's `reset` or `step` gave as an array of shape (inputs,), or raise `ModevoError`."""
    try:
        values = np.array(observation, np.float64, ndmin=1)
        if observation is not None and values.shape == (len(task.inputs),):
            return values
    except (TypeError, ValueError):
        pass
    expected = f"a number for each of the inputs: {', '.join(names(task.inputs)):.200}"
    raise ModevoError(f"the observation is {observation!r:.80}; expected {expected}.")


class Evaluator(Protocol):
    def __call__(self, task: Task, network: Runnable, genomes: Genomes, seeds: Seeds) -> Tally:
        """Run each genome once for each seed in its row of `seeds`. The tally has their shape, (genomes, episodes)."""


def make_evaluator(task: Task, world: str | None = None, workers: int | None = None) -> Evaluator:
    """Return the quickest way to run episodes in one of the task's worlds. Results do not depend on `workers`."""
    world = world or task.training_world
    return pkgutil.resolve_name(task.world_class(world).evaluator)(world=world, workers=workers)


def count_workers(workers: int | None) -> int:
    """Return `workers`, or by default the number of cores that this process may use."""
    if workers is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not 1 <= workers <= MAX_WORKERS:
        raise ModevoError(f"workers is {workers}; it must be from 1 to {MAX_WORKERS}.")
    return workers

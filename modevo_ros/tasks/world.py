"""One episode at a time, step by step: for replays, simulator nodes and worlds with other dynamics."""

from collections.abc import Callable, Iterator
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from modevo_ros.kernels.lanes import LANES
from modevo_ros.kernels.layout import View, allocate
from modevo_ros.networks.controller import Controller
from modevo_ros.tasks.scene import Shape, Vector
from modevo_ros.tasks.task import Tally, Task

Values = NDArray[np.float64]


class World:
    """A task's native world. It runs the rollout's own stages, so an episode here equals the same seed's there.

    A subclass overrides `start`, `advance` and perhaps `observe`. It writes what happened into `state`, where the
    task's referee judges it.

    Set `watch` to see inside a step that outlasts a period, such as a gripper procedure. The world calls it whenever
    there is a new scene, with the seconds since the last one. Watching changes nothing.
    """

    def __init__(self, task: Task) -> None:
        self.task = task
        self.seed = 0
        self.watch: Callable[[float], None] | None = None
        self._memory = allocate(task.state_rows * LANES)
        self._observation = allocate(len(task.inputs) * LANES).reshape(-1, LANES)
        self._action = allocate(len(task.outputs) * LANES).reshape(-1, LANES)
        self.state = View(task.state_layout, self._memory)
        self._reset = task.reset.bind(task.packed, self._memory)
        self._referee = task.referee.bind(task.packed, self._memory)
        self._sense = task.sense.bind(task.packed, self._memory, self._observation)
        self._act = task.act.bind(task.packed, self._memory, self._action)

    def reset(self, seed: int) -> Values:
        """Begin the episode with this 32-bit seed, and give its first observation."""
        self._memory.fill(0)
        self.seed = self.state.random.seed = seed
        self._reset()
        self.start()
        return self.observe()

    def step(self, action: ArrayLike) -> Values:
        """Apply an action for one control step, and give the next observation."""
        self.advance(np.asarray(action, np.float64))
        self.state.steps += 1
        self._referee()
        return self.observe()

    def start(self) -> None:
        """Set the bodies as `state` has them."""

    def advance(self, action: Values) -> None:
        self._action[:] = action[:, None]
        self._act()

    def observe(self) -> Values:
        self._sense()
        return self._observation[:, 0].astype(np.float64)

    def scene(self) -> list[Shape]:
        """The world as it is now."""
        return self.task.scene(self.state, self._observation[:, 0].tolist())

    def position(self) -> Vector | None:
        """Of the robot in the scene, if there is one."""
        return next((shape.position for shape in self.scene() if shape.group == "robot"), None)

    @property
    def done(self) -> bool:
        return bool(self.state.done) or self.state.steps >= self.task.steps

    def tally(self) -> Tally:
        return {name: self.state[name] for name in ("steps", *self.task.measures)}

    def play(self, controller: Controller, seed: int) -> Iterator[tuple[Values, Values]]:
        """Run an episode. Yields each observation and its action just before the action is applied."""
        controller.reset()
        observation = self.reset(seed)
        while not self.done:
            action = controller.step(observation)
            yield observation, action
            observation = self.step(action)

    def close(self) -> None:
        """Free what the world holds."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

"""A task's stages as a `World`: for replays and simulator nodes, and as the base of worlds with other dynamics."""

from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from modevo_ros.kernels.lanes import LANES
from modevo_ros.kernels.layout import View, allocate
from modevo_ros.tasks.own.stage_checks import check_stages
from modevo_ros.tasks.scene import Shape
from modevo_ros.tasks.state import count_rows, measure_rows
from modevo_ros.tasks.tally import Tally
from modevo_ros.tasks.task import Task
from modevo_ros.tasks.world import Values, World


class StageWorld(World):
    """Calls the task's stages for one episode at a time.

    A world with other dynamics overrides `start`, `advance` and perhaps `observe`. It writes what happened into
    `state`, where the task's own referee judges it.

    Attributes:
        state: The fields of the episode's state, by name.
        seed: The seed of the episode under way.
    """

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self.seed = 0
        self._memory = allocate(count_rows(task) * LANES)
        self._measure_rows = measure_rows(task)
        self._observation = allocate(len(task.inputs) * LANES).reshape(-1, LANES)
        self._action = allocate(len(task.outputs) * LANES).reshape(-1, LANES)
        self.state = View(task.state_layout, self._memory)
        self._reset = task.reset.bind(task.packed, self._memory)
        self._referee = task.referee.bind(task.packed, self._memory)
        self._sense = task.sense.bind(task.packed, self._memory, self._observation)
        self._act = task.act.bind(task.packed, self._memory, self._action)

    @classmethod
    def check_task(cls, task: Task, path: str) -> None:
        """Raise `ModevoError` if a user's task, from the file at `path`, has stages that cannot run."""
        check_stages(task, path)

    def reset(self, seed: int) -> Values:
        self._memory.fill(0)
        self.seed = self.state.random.seed = seed
        self._reset()
        self.start()
        return self.observe()

    def step(self, action: ArrayLike) -> Values:
        self.advance(np.asarray(action, np.float64))
        self.state.steps += 1
        self._referee()
        return self.observe()

    def start(self) -> None:
        """Set the bodies as `state` has them, after the task's `reset`."""

    def advance(self, action: Values) -> None:
        """Move the world on by one period."""
        self._action[:] = action[:, None]
        self._act()

    def observe(self) -> Values:
        """Return the task's inputs as they are now."""
        self._sense()
        return self._observation[:, 0].astype(np.float64)

    def scene(self) -> list[Shape]:
        return self.task.scene(self.state, self._observation[:, 0].tolist())

    @property
    def done(self) -> bool:
        return bool(self.state.done) or self.state.steps >= self.task.steps

    @property
    def terminated(self) -> bool:
        return bool(self.state.done)

    def tally(self) -> Tally:
        measures = {name: self._memory.item(row * LANES) for name, row in self._measure_rows.items()}
        return Tally(measures.pop("steps"), measures)


class NativeWorld(StageWorld):
    """The four stages alone. The rollout runs 32 such episodes at once, each equal to the same seed's here."""

    test_episodes: ClassVar[int] = 500
    evaluator: ClassVar[str] = "modevo_ros.tasks.rollout:NativeEvaluator"

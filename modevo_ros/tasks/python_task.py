"""A task whose `reset` and `step` are ordinary Python."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from modevo_ros.errors import ModevoError
from modevo_ros.kernels.lanes import LANES
from modevo_ros.tasks.scene import Shape
from modevo_ros.tasks.tally import Tally
from modevo_ros.tasks.task import Task
from modevo_ros.tasks.world import Values, World, checked_observation

_EPISODES_OWN = ("random", "steps", "done")


class PythonWorld(World):
    """Calls the `reset` and `step` of a `PythonTask`.

    Attributes:
        state: The `s` of the episode under way.
    """

    test_episodes: ClassVar[int] = 100
    side_by_side: ClassVar[int] = LANES
    task: "PythonTask"

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self.state, self._observation = SimpleNamespace(), np.zeros(0)

    @classmethod
    def check_task(cls, task: Task, path: str) -> None:
        for name in task.measures:
            if name in _EPISODES_OWN or not name.isidentifier():
                fix = f"A measure is a field of `s` other than {', '.join(_EPISODES_OWN)}. Rename it."
                raise ModevoError(f"{path}: has the measure '{name}'. {fix}")

    @classmethod
    def runs_users_code(cls, task: Task) -> bool:
        return True

    def reset(self, seed: int) -> Values:
        measures = dict.fromkeys(self.task.measures, 0.0)
        self.state = SimpleNamespace(random=np.random.default_rng(seed), steps=0, done=False, **measures)
        self._observation = checked_observation(self.task.reset(self.state), self.task)
        return self._observation

    def step(self, action: ArrayLike) -> Values:
        self.state.steps += 1
        self._observation = checked_observation(self.task.step(self.state, np.asarray(action, float)), self.task)
        return self._observation

    @property
    def done(self) -> bool:
        return bool(self.state.done) or self.state.steps >= self.task.steps

    @property
    def terminated(self) -> bool:
        return bool(self.state.done)

    def tally(self) -> Tally:
        return Tally(self.state.steps, {name: float(getattr(self.state, name)) for name in self.task.measures})

    def scene(self) -> list[Shape]:
        return self.task.scene(self.state, self._observation.tolist())  # type: ignore[arg-type]


@dataclass(frozen=True)
class PythonTask(Task):
    """A task that needs no kernels. Its `measures` are by default the names in its `weights`.

    `reset` and `step` keep all that changes in `s`, which is new for each episode and takes any attribute. It begins
    with each measure at 0, and with these:

    - `s.random`, a numpy `Generator` that the episode's seed has started;
    - `s.steps`, the number of the step under way, from 1;
    - `s.done`, which is set to True to end the episode early.
    """

    worlds: ClassVar[Mapping[str, str | type]] = {"python": PythonWorld}

    @property
    def measures(self) -> tuple[str, ...]:  # type: ignore[override]
        return tuple(name for name in self.weights if name != "steps")

    @abstractmethod
    def reset(self, s: Any) -> ArrayLike:  # type: ignore[override]
        """Draw the start of an episode, and return its first observation: a number for each input."""

    @abstractmethod
    def step(self, s: Any, action: Values) -> ArrayLike:
        """Apply an action of shape (outputs,) for one period, update the measures, and return the next observation."""

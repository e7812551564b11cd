"""Any world of any task as a `gymnasium.Env`."""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from modevo_ros.envs.rules import Actions, observation_space, outcome, refuse_options, rewards, seeds_from
from modevo_ros.tasks.seeds import Purpose
from modevo_ros.tasks.task import Task

Observation = NDArray[np.float32]


class TaskEnv(gymnasium.Env[Any, Any]):
    """Observations and actions are those of a `Controller`, and an episode's rewards add up to its fitness.

    Attributes:
        task: The task with its settings.
        world: The `World` that it steps.
    """

    def __init__(self, task: Task, world: str | None, purpose: Purpose) -> None:
        self.task, self.world, self._purpose = task, task.open_world(world), purpose
        self._actions, self._seeds = Actions(task), seeds_from(purpose, None)
        self.observation_space, self.action_space = observation_space(task), self._actions.space
        self._paid, self._is_under_way, self._is_open = np.zeros(1), False, True

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Begin the next episode, or the first of those that `seed` chooses. Return its observation, and no info."""
        refuse_options(options)
        super().reset(seed=seed)
        if seed is not None:
            self._seeds = seeds_from(self._purpose, seed)
        self._paid, self._is_under_way = np.zeros(1), True
        return np.array(self.world.reset(next(self._seeds)), np.float32), {}

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Make one control step. `terminated` is an end by the task's rules, and `truncated` its limit of steps."""
        if not self._is_under_way:
            raise gymnasium.error.ResetNeeded("No episode is under way. Call reset.")
        observation = np.array(self.world.step(self._actions.checked(action, 1)[0].astype(np.float64)), np.float32)
        done, tally = bool(self.world.done), self.world.tally().reshaped(1)
        reward = rewards(self.task, tally, self._paid, np.array([done])).item()
        if not done:
            return observation, reward, False, False, {}
        self._is_under_way, terminated = False, bool(self.world.terminated)
        truncated = not terminated or tally.steps.item() >= self.task.steps
        return observation, reward, terminated, truncated, _first_of(outcome(self.task, tally))

    def close(self) -> None:
        """Close the world. Closing again does nothing."""
        if self._is_open:
            self._is_open = self._is_under_way = False
            self.world.close()


def _first_of(info: dict[str, Any]) -> dict[str, Any]:
    return {key: _first_of(value) if isinstance(value, dict) else value.item() for key, value in info.items()}

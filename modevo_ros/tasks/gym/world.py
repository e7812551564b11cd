"""A Gymnasium environment as a `World`."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from modevo_ros.kernels.lanes import LANES
from modevo_ros.tasks.gym.registry import is_gymnasiums_own
from modevo_ros.tasks.gym.spaces import action_maker
from modevo_ros.tasks.gym.task import Gym
from modevo_ros.tasks.tally import Tally
from modevo_ros.tasks.world import Values, World


class GymWorld(World):
    """It adds up the rewards, and flattens each observation.

    Attributes:
        env: The `gymnasium.Env`.
    """

    test_episodes: ClassVar[int] = 100
    side_by_side: ClassVar[int] = LANES
    done = terminated = False

    def __init__(self, task: Gym) -> None:
        super().__init__(task)
        self.env = task.make()
        self._make_action = action_maker(self.env.action_space)
        self._steps, self._reward = 0, 0.0

    @classmethod
    def runs_users_code(cls, task: Any) -> bool:
        return not is_gymnasiums_own(task.spec)

    def reset(self, seed: int) -> Values:
        observation, _ = self.env.reset(seed=seed)
        self._steps, self._reward, self.done, self.terminated = 0, 0.0, False, False
        return np.array(observation, np.float64).ravel()

    def step(self, action: ArrayLike) -> Values:
        observation, reward, terminated, truncated, _ = self.env.step(self._make_action(np.asarray(action)))
        self._steps += 1
        self._reward += float(reward)
        if terminated or truncated:
            self.done, self.terminated = True, bool(terminated)
        return np.array(observation, np.float64).ravel()

    def tally(self) -> Tally:
        return Tally(self._steps, {"reward": self._reward})

    def close(self) -> None:
        self.env.close()

"""Many episodes of a task's kernels as one `gymnasium.vector.VectorEnv`."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from modevo_ros.envs.rules import Actions, observation_space, outcome, refuse_options, rewards, seeds_from
from modevo_ros.errors import ModevoError
from modevo_ros.tasks.many_episodes import ManyEpisodes
from modevo_ros.tasks.seeds import Purpose
from modevo_ros.tasks.task import Task

Flags = NDArray[np.bool_]


class KernelVectorEnv(VectorEnv):  # type: ignore[type-arg, unused-ignore]
    """Gives what Gymnasium's `SyncVectorEnv` gives of as many `TaskEnv`s in the native world."""

    def __init__(self, task: Task, count: int, purpose: Purpose, autoreset_mode: AutoresetMode) -> None:
        self.task, self.num_envs, self._purpose, self._mode = task, count, purpose, autoreset_mode
        self.metadata = {"autoreset_mode": autoreset_mode, "render_modes": []}
        self._actions, self._episodes = Actions(task), ManyEpisodes(task, count)
        self.single_observation_space, self.single_action_space = observation_space(task), self._actions.space
        self.observation_space = batch_space(self.single_observation_space, count)
        self.action_space = batch_space(self.single_action_space, count)
        self._seeds = [seeds_from(purpose, None) for _ in range(count)]
        self._paid, self._ended, self._has_begun = np.zeros(count), np.zeros(count, bool), np.zeros(count, bool)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.float32], dict[str, Any]]:
        """Begin an episode in each environment, or in those of `options["reset_mask"]`. Number i gets `seed` + i."""
        options, count = dict(options or {}), self.num_envs
        chosen = np.asarray(options.pop("reset_mask", np.ones(count, bool)))
        refuse_options(options)
        seeds = [None] * count if seed is None else seed if isinstance(seed, Sequence) else range(seed, seed + count)
        if len(seeds) != count or chosen.shape != (count,) or chosen.dtype != bool:
            raise ModevoError(f"A list of seeds, or a reset_mask of bools, needs one item for each of {count}.")
        if isinstance(seed, int):
            super().reset(seed=seed)
        for index in np.flatnonzero(chosen).tolist():
            if seeds[index] is not None:
                self._seeds[index] = seeds_from(self._purpose, seeds[index])
        self._begin(chosen)
        return self._episodes.observations(), {}

    def _begin(self, chosen: Flags) -> None:
        places = np.flatnonzero(chosen)
        self._episodes.begin(places, [next(self._seeds[place]) for place in places])
        self._paid[places], self._ended[places], self._has_begun[places] = 0.0, False, True

    def step(self, actions: Any) -> tuple[NDArray[np.float32], NDArray[np.float64], Flags, Flags, dict[str, Any]]:
        """Make one control step in each environment, and begin new episodes as the autoreset mode says."""
        restarting = self._ended.copy()
        if not self._has_begun.all() or (self._mode == AutoresetMode.DISABLED and restarting.any()):
            raise gymnasium.error.ResetNeeded("An environment has no episode under way. Call reset.")
        self._episodes.step(self._actions.checked(actions, self.num_envs))
        tally = self._episodes.tally()
        terminated, truncated = self._episodes.done() & ~restarting, (tally.steps >= self.task.steps) & ~restarting
        ended = terminated | truncated
        reward = np.where(restarting, 0.0, rewards(self.task, tally, self._paid, ended))
        self._ended, info = ended.copy(), _only_for(outcome(self.task, tally), ended) if ended.any() else {}
        if self._mode == AutoresetMode.SAME_STEP and info:
            final, restarting = np.full(self.num_envs, None, object), ended
            for place, observation in zip(np.flatnonzero(ended), self._episodes.observations()[ended], strict=True):
                final[place] = observation
            info = {"final_obs": final, "_final_obs": ended.copy(), "final_info": info, "_final_info": ended.copy()}
        if restarting.any():
            self._begin(restarting)
        return self._episodes.observations(), reward, terminated, truncated, info


def _only_for(info: dict[str, Any], chosen: Flags) -> dict[str, Any]:
    """Return an info as vector environments give it: 0 for the others, and beside each key a mask under `_key`."""
    masked: dict[str, Any] = {}
    for key, value in info.items():
        masked[key] = (
            _only_for(value, chosen) if isinstance(value, dict) else np.where(chosen, value, value.dtype.type())
        )
        masked[f"_{key}"] = chosen.copy()
    return masked

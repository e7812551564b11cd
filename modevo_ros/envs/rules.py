"""What the single and the vector environment share: spaces, actions, rewards and the order of episodes."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from modevo_ros.errors import ModevoError
from modevo_ros.networks.controller import LARGEST_INPUT
from modevo_ros.tasks.seeds import MAX_SEED, Purpose, episode_seeds
from modevo_ros.tasks.tally import Tally
from modevo_ros.tasks.task import Task

Doubles = NDArray[np.float64]


def observation_space(task: Task) -> spaces.Box:
    """Return a Box that holds all that a controller takes. A port's bounds give its scale, and may be passed."""
    return spaces.Box(-LARGEST_INPUT, LARGEST_INPUT, (len(task.inputs),), np.float32)


class Actions:
    """Holds an agent to what a controller can command.

    Attributes:
        space: A Box of the output ports' ranges, or a Discrete for a single unordered output of whole numbers.
    """

    def __init__(self, task: Task) -> None:
        first, outputs = task.outputs[0], task.outputs
        self._low, self._high = np.array([(port.low, port.high) for port in outputs], np.float32).T
        self._stepped = [index for index, port in enumerate(outputs) if port.levels > 1]
        self._intervals = np.array([outputs[index].levels - 1 for index in self._stepped], np.float32)
        is_whole = first.low.is_integer() and first.high - first.low + 1 == first.levels
        self.space: spaces.Space[Any] = spaces.Box(self._low, self._high)
        if len(outputs) == 1 and first.unordered and is_whole:
            self.space = spaces.Discrete(first.levels, start=int(first.low))

    def checked(self, actions: ArrayLike, count: int) -> NDArray[np.float32]:
        """Return `count` actions within the ports' ranges and on their levels, of shape (count, outputs)."""
        values, shape = np.asarray(actions, np.float32), (count, len(self._low))
        if [size for size in values.shape if size != 1] != [size for size in shape if size != 1]:
            raise ModevoError(f"The action has shape {values.shape}; expected {shape[count == 1 :]}.")
        if np.isnan(values).any():
            raise ModevoError("The action holds a NaN; expected numbers.")
        values = np.minimum(np.maximum(values.reshape(shape), self._low), self._high)
        if self._stepped:
            low, high = self._low[self._stepped], self._high[self._stepped]
            level = (high - low) / self._intervals
            values[:, self._stepped] = high - level * np.floor((high - values[:, self._stepped]) / level + 0.5)
        return values


def rewards(task: Task, tally: Tally, paid: Doubles, ended: NDArray[np.bool_]) -> Doubles:
    """Return how far each episode's fitness so far is above what it has been `paid`, and add that to `paid`.

    So an episode's rewards add up to its fitness. One that is undefined before the end, as 0 / 0 is, pays 0 until then.
    """
    with np.errstate(all="ignore"):
        fitness = task.fitness(tally)
        owed = np.where(np.isfinite(fitness) | ended, fitness - paid, 0.0)
        paid += owed
    return owed


def outcome(task: Task, tally: Tally) -> dict[str, Any]:
    """Return the info of ended episodes: their `measures`, and `is_success` if the task has failures."""
    with np.errstate(all="ignore"):
        success = task.success(tally)
        return {"measures": tally.measures} | (
            {} if success is None else {"is_success": success & np.isfinite(task.fitness(tally))}
        )


def seeds_from(purpose: Purpose, seed: int | None) -> Iterator[int]:
    """Yield the seeds of the episodes that `Problem.evaluate`, or a test, plays for `seed`; by default a random one."""
    seed = int(np.random.default_rng().integers(MAX_SEED)) if seed is None else seed % (MAX_SEED + 1)
    for start, stop in itertools.pairwise(itertools.chain([0], (16 * 2**power for power in itertools.count()))):
        yield from map(int, episode_seeds(purpose, seed, stop)[0, start:])


def refuse_options(options: dict[str, Any] | None) -> None:
    """Raise `ModevoError` for any option to `reset`, since none would be used."""
    if options:
        raise ModevoError(f"reset has no option '{next(iter(options))}'. Give a task's settings to make_env.")

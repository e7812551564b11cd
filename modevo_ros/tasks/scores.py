"""What a search learns of the genomes that it asked about."""

import math
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from modevo_ros.networks.network import Sizes
from modevo_ros.tasks.tally import Tally
from modevo_ros.tasks.task import Task

Fitness: TypeAlias = NDArray[np.float64]
"""One value for each genome, of shape (genomes,). Higher is better. One that could not be scored has −∞, never NaN."""


@dataclass(frozen=True)
class Scores:
    """The results of some genomes, each of which ran the same number of episodes.

    Attributes:
        fitness: The mean over each genome's episodes, of shape (genomes,); −∞ if an episode's score is not finite.
        terms: Each score term before its weight, of shape (genomes, episodes). `connections` and `modules` are among
            them if the task's `score` names them.
        measures: Each of the task's measures at the end of an episode, of shape (genomes, episodes).
        steps: The control steps that each episode lasted, of shape (genomes, episodes).
        success: Whether each episode succeeded, of shape (genomes, episodes); None if the task has no `failures`.
    """

    fitness: Fitness
    terms: dict[str, NDArray[np.float64]] = field(default_factory=dict)
    measures: dict[str, NDArray[np.float64]] = field(default_factory=dict)
    steps: NDArray[np.float64] = field(default_factory=lambda: np.zeros((0, 0)))
    success: NDArray[np.bool_] | None = None

    @classmethod
    def of(cls, task: Task, tally: Tally, sizes: Sizes | None = None) -> "Scores":
        """Score a tally of shape (genomes, episodes), with the genomes' `sizes` if the task has `cost_weights`."""
        costs = {name: getattr(sizes, name)[:, None] for name in task.cost_weights} if sizes else {}
        with np.errstate(all="ignore"):  # whoever asked reports the scores that are not finite
            terms = task.terms(tally)
            by_episode = task.weigh(terms, tally)
            for name, cost in costs.items():
                by_episode = by_episode + task.score[name] * cost
            fitness = by_episode.sum(axis=1) / by_episode.shape[1]
            success = task.success(tally)
        fitness[~np.isfinite(fitness)] = -math.inf
        if success is not None:
            success = success & np.isfinite(by_episode)
        arrays = {name: _full(terms[name], by_episode.shape) for name in task.weights}
        arrays |= {name: _full(cost, by_episode.shape) for name, cost in costs.items()}
        return cls(fitness, arrays, tally.measures, tally.steps, success)

    def __len__(self) -> int:
        return len(self.fitness)

    def __getitem__(self, genomes: slice | NDArray[np.intp]) -> "Scores":
        """Return the scores of a slice of the genomes, or of those at these indices."""
        terms, measures = (
            {name: values[genomes] for name, values in named.items()} for named in (self.terms, self.measures)
        )
        success = None if self.success is None else self.success[genomes]
        return Scores(self.fitness[genomes], terms, measures, self.steps[genomes], success)

    def terms_not_finite(self) -> list[str]:
        """Return the names of the terms that are NaN or infinite for a genome that has no fitness."""
        unscored = self.fitness == -math.inf
        return [name for name, values in self.terms.items() if not np.isfinite(values[unscored]).all()]


def _full(values: object, shape: tuple[int, ...]) -> NDArray[np.float64]:
    """Return the values in this shape. A task may give one number for a term that has no weight."""
    array = np.asarray(values, np.float64)
    return array if array.shape == shape else np.broadcast_to(array, shape)

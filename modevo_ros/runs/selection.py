"""Choose among a few genomes on fresh episodes: the islands that go on, and the champion."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from modevo_ros.files.schema import setting
from modevo_ros.networks.network import Genome
from modevo_ros.tasks.scores import Scores
from modevo_ros.tasks.seeds import Purpose, Seeds, episode_seeds


@dataclass(frozen=True)
class Selection:
    """The champion wins a race on validation episodes: each round drops the worse half, so close ones run longest."""

    candidates: int = setting(20, "Most genomes of the last generation that compete.", low=1, high=1000)
    episodes: int = setting(100, "Episodes for each contender in a round, and to judge an island.", low=1, high=10_000)


def race(score: Callable[[list[Genome], Seeds], Scores], genomes: list[Genome], episodes: int, seed: int) -> Genome:
    """Return the genome with the most successes over the rounds. Fitness settles a tie, or a task with none."""
    contenders = np.arange(len(genomes))
    successes, fitness, heat = np.zeros(len(genomes)), np.zeros(len(genomes)), 0
    while len(contenders) > 1:
        seeds = episode_seeds(Purpose.SELECTION, seed, episodes, genomes=len(contenders), generation=heat)
        scores = score([genomes[index] for index in contenders], seeds)
        if scores.success is not None:
            successes[contenders] += scores.success.sum(axis=1)
        fitness[contenders] += scores.fitness
        order = np.lexsort((-fitness[contenders], -successes[contenders], np.isinf(fitness[contenders])))
        contenders, heat = contenders[order[: (len(contenders) + 1) // 2]], heat + 1
    return genomes[contenders[0]]

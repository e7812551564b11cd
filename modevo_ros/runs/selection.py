"""Choose among a few genomes on fresh episodes: the islands that go on, and the champion."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from modevo_ros.files.schema import setting
from modevo_ros.networks.network import Genome, Network
from modevo_ros.search.algorithm import Fitness
from modevo_ros.tasks.rollout import Evaluator
from modevo_ros.tasks.seeds import Purpose, episode_seeds
from modevo_ros.tasks.task import Tally, Task


@dataclass(frozen=True)
class Selection:
    """The champion wins a race on validation episodes: each round drops the worse half, so close ones run longest."""

    candidates: int = setting(20, "Most genomes of the last generation that compete.", low=1, high=1000)
    episodes: int = setting(100, "Episodes for each contender in a round, and to judge an island.", low=1, high=10_000)


def mean_fitness(task: Task, tally: Tally) -> Fitness:
    """Each genome's mean over its episodes. One that is not finite ranks last."""
    fitness = task.fitness(tally).sum(axis=1) / tally["steps"].shape[1]
    fitness[~np.isfinite(fitness)] = -math.inf
    return fitness


def _protocols(task: Task) -> list[Task]:
    """The test protocol with the user's score; also under the search's variation, so that robustness counts."""
    protocol: Any = replace(task.for_test(), score=task.score)
    variation = getattr(task, "variation", None)
    if variation == getattr(protocol, "variation", None):
        return [protocol]
    return [protocol, replace(protocol, variation=variation)]


def race(evaluate: Evaluator, task: Task, network: Network, genomes: list[Genome], episodes: int, seed: int) -> Genome:
    """The genome with the most successes over the rounds; fitness settles a tie."""
    contenders, protocols = np.arange(len(genomes)), _protocols(task)
    successes, fitness, heat = np.zeros(len(genomes)), np.zeros(len(genomes)), 0
    while len(contenders) > 1:
        for protocol in protocols:
            seeds = episode_seeds(Purpose.SELECTION, seed, episodes, genomes=len(contenders), generation=heat)
            tally = evaluate(protocol, network, [genomes[index] for index in contenders], seeds)
            successes[contenders] += protocol.success(tally).sum(axis=1)
            fitness[contenders] += mean_fitness(protocol, tally)
            heat += 1
        order = np.lexsort((-fitness[contenders], -successes[contenders], np.isinf(fitness[contenders])))
        contenders = contenders[order[: (len(contenders) + 1) // 2]]
    return genomes[contenders[0]]

"""An evolution strategy that follows the fitness gradient, for noisy tasks with many weights.

After Salimans, Ho, Chen, Sidor and Sutskever (2017): mirrored pairs of genomes round one centre, ranks in place of
fitness, and Adam-like steps. Every episode adds to the gradient, so one or two a genome are enough.
"""

from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from modevo_ros.files.schema import setting
from modevo_ros.kernels.chance import mix
from modevo_ros.kernels.compiling import inline, kernel
from modevo_ros.kernels.layout import Floats
from modevo_ros.networks.fixed import FixedNetwork
from modevo_ros.networks.network import Genome, Genomes
from modevo_ros.search.algorithm import Algorithm, Draw
from modevo_ros.tasks.scores import Fitness, Scores

CENTRE, MOMENTUM, AVERAGE = range(3)
MOMENTUM_KEPT, POWER_KEPT, AVERAGE_KEPT = 0.9, 0.99, 0.99  # the shares that one generation keeps; ours
_SIGNS_A_WORD = 32


class Cloud(NamedTuple):
    vectors: NDArray[np.float64]  # rows CENTRE, MOMENTUM and AVERAGE (of recent centres)
    power: float  # the running mean square of the gradient
    age: int
    population: int
    draw: Draw  # of this generation's directions


@inline
def _draw_signs(signs: Floats, key: int) -> None:
    """±1 for each gene. They estimate a gradient as well as Gaussian numbers do, at a bit each."""
    for first in range(0, len(signs), _SIGNS_A_WORD):
        word, part = mix(key, first), signs[first : first + _SIGNS_A_WORD]
        for gene in range(len(part)):
            part[gene] = np.int32(word >> gene & 1) * 2 - 1


@inline
def _key(draw: tuple[int, ...], pair: int) -> int:
    return mix(mix(mix(draw[0], draw[1]), draw[2]), pair)


@kernel
def _scatter(centre: Floats, sigma: float, population: int, draw: tuple[int, ...]) -> Floats:
    """The last of an odd population is the centre itself."""
    genomes, signs = np.empty((population, len(centre)), np.float32), np.empty(len(centre), np.float32)
    for pair in range(population // 2):
        _draw_signs(signs, _key(draw, pair))
        for gene in range(len(centre)):
            genomes[2 * pair, gene] = centre[gene] + np.float32(sigma) * signs[gene]
            genomes[2 * pair + 1, gene] = centre[gene] - np.float32(sigma) * signs[gene]
    for gene in range(len(centre) * (population % 2)):
        genomes[-1, gene] = centre[gene]
    return genomes


@kernel
def _gradient(ranks: NDArray[np.intp], genes: int, draw: tuple[int, ...]) -> NDArray[np.float64]:
    gradient, signs = np.zeros(genes), np.empty(genes, np.float32)
    for pair in range(len(ranks) // 2):
        lead = (ranks[2 * pair] - ranks[2 * pair + 1]) / len(ranks)
        if lead != 0:
            _draw_signs(signs, _key(draw, pair))
            for gene in range(genes):
                gradient[gene] += lead * signs[gene]
    return gradient


@dataclass(frozen=True)
class Strategy(Algorithm):
    """Its champion is the centre or the centre's running average, never one of the scattered genomes."""

    rivals: ClassVar[int] = 2

    sigma: float = setting(0.02, "Each weight's distance from the centre, as a share of its limit.", low=1e-6, high=1)
    rate: float = setting(0.006, "The centre's typical step, as a share of the limit.", low=0, high=1)

    def start(self, network: FixedNetwork, population: int, draw: Draw, ancestor: Floats | None = None) -> Cloud:
        random = np.random.default_rng(draw).normal(0, self.sigma * network.weight_limit, network.genes)
        centre = random if ancestor is None else ancestor
        return Cloud(np.array([centre, np.zeros(network.genes), centre], np.float64), 0.0, 0, population, draw)

    def ask(self, network: FixedNetwork, state: Cloud) -> Floats:
        centre = state.vectors[CENTRE].astype(np.float32)
        return _scatter(centre, self.sigma * network.weight_limit, state.population, tuple(state.draw))

    def tell(self, network: FixedNetwork, state: Cloud, scores: Scores, draw: Draw) -> Cloud:
        fitness = scores.fitness
        ordered = np.sort(fitness)
        ranks = ordered.searchsorted(fitness, "left") + ordered.searchsorted(fitness, "right")  # ties share one
        gradient, age = _gradient(ranks, network.genes, tuple(state.draw)), state.age + 1
        centre, momentum, average = state.vectors
        momentum = MOMENTUM_KEPT * momentum + (1 - MOMENTUM_KEPT) * gradient
        power = POWER_KEPT * state.power + (1 - POWER_KEPT) * float((gradient * gradient).sum()) / network.genes
        scale = (1 - MOMENTUM_KEPT**age) * (power / (1 - POWER_KEPT**age) + 1e-12) ** 0.5
        limit = network.weight_limit * (1 - self.sigma)
        centre = (centre + momentum * (self.rate * network.weight_limit / scale)).clip(-limit, limit)
        average = average + (centre - average) * ((1 - AVERAGE_KEPT) / (1 - AVERAGE_KEPT**age))
        return Cloud(np.array([centre, momentum, average]), power, age, state.population, draw)

    def leaders(self, state: Cloud, genomes: Genomes, fitness: Fitness, count: int) -> list[Genome]:
        return list(state.vectors[[AVERAGE, CENTRE][:count]].astype(np.float32))

    def dump(self, network: FixedNetwork, state: Cloud) -> dict[str, Any]:
        return state._asdict() | {"vectors": state.vectors.tolist(), "draw": list(state.draw)}

    def parse(self, network: FixedNetwork, data: Any, source: str) -> Cloud:
        return Cloud(**data | {"vectors": np.array(data["vectors"]), "draw": Draw(*data["draw"])})

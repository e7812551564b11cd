"""Nolfi's genetic algorithm (1997, section 2.3): 8-bit genes, truncation selection and bit mutation."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from modevo_ros.files.schema import setting
from modevo_ros.kernels.chance import mix
from modevo_ros.kernels.compiling import inline, kernel
from modevo_ros.kernels.layout import Floats
from modevo_ros.networks.fixed import FixedNetwork
from modevo_ros.search.algorithm import Algorithm, Draw, ranking
from modevo_ros.tasks.scores import Scores

Genes = NDArray[np.uint8]
"""Shape (population, genes). 0 to 255 stand for evenly spaced weights from −limit to +limit."""


@inline
def _chance(key: int, number: int) -> float:
    """Above 0 and up to 1."""
    return ((mix(key, number) >> 10) + 1) * 2.0**-53


@inline
def _mutate(child: Genes, rate: float, key: int) -> None:
    """Redraw each bit with probability `rate`, which flips it with half that, by jumping from flip to flip."""
    if rate == 0:
        return
    scale, bit, draws = 1 / math.log1p(-rate / 2), -1.0, 0
    while True:
        bit += 1 + np.floor(math.log(_chance(key, draws)) * scale)
        if bit >= 8 * len(child):
            return
        child[int(bit) >> 3] ^= 128 >> (int(bit) & 7)
        draws += 1


@inline
def _cross(child: Genes, mate: Genes, cut: int) -> None:
    """Take the bits from `cut` on from `mate`."""
    gene, tail = cut >> 3, 255 >> (cut & 7)
    child[gene] = child[gene] & (255 - tail) | mate[gene] & tail
    for later in range(gene + 1, len(child)):
        child[later] = mate[later]


@kernel
def _breed(
    genes: Genes, parents: NDArray[np.intp], mutation: float, crossover: float, seed: int, generation: int, island: int
) -> Genes:
    population, length = genes.shape
    children = genes[parents[np.arange(population) * len(parents) // population]]
    for index, child in enumerate(children):
        key = mix(mix(mix(seed, generation), island), index)
        if _chance(key, 0) <= crossover:
            _cross(child, genes[mix(key, 1) % population], 1 + mix(key, 2) % (8 * length - 1))
        _mutate(child, mutation, mix(key, 3))
    return children


@kernel
def _to_weights(genes: Genes, limit: float) -> Floats:
    weights = np.empty(genes.shape, np.float32)
    for index in range(genes.size):
        weights.flat[index] = (np.float32(genes.flat[index]) - np.float32(127.5)) * np.float32(limit / 127.5)
    return weights


@dataclass(frozen=True)
class Genetic(Algorithm):
    """The best genomes each leave an equal number of mutated copies."""

    parents: float = setting(0.2, "Share of the population that reproduces: 20 of the paper's 100.", low=0, high=1)
    mutation: float = setting(0.02, "Chance that a bit is redrawn.", low=0, high=1)
    crossover: float = setting(0.0, "Chance of one-point crossover with a random genome.", low=0, high=1)

    def start(self, network: FixedNetwork, population: int, draw: Draw, ancestor: Floats | None = None) -> Genes:
        if ancestor is None:
            return np.random.default_rng(draw).integers(256, size=(population, network.genes), dtype=np.uint8)
        nearest = np.rint(ancestor / network.weight_limit * 127.5 + 127.5).clip(0, 255).astype(np.uint8)
        genes = self.tell(network, np.tile(nearest, (population, 1)), Scores(np.zeros(population)), draw)
        genes[0] = nearest
        return genes

    def ask(self, network: FixedNetwork, state: Genes) -> Floats:
        return _to_weights(state, network.weight_limit)

    def tell(self, network: FixedNetwork, state: Genes, scores: Scores, draw: Draw) -> Genes:
        parents = ranking(scores.fitness)[: max(round(self.parents * len(state)), 1)]
        return _breed(state, parents, self.mutation, self.crossover, *draw)

    def dump(self, network: FixedNetwork, state: Genes) -> list[str]:
        return [genome.tobytes().hex() for genome in state]

    def parse(self, network: FixedNetwork, data: list[str], source: str) -> Genes:
        return np.frombuffer(bytearray.fromhex("".join(data)), np.uint8).reshape(len(data), network.genes)

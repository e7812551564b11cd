"""CMA-ES (Hansen and Ostermeier 2001) with restarts, on the update rule of the `cmaes` library."""

import functools
import math
import threading
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from cmaes import CMA, SepCMA
from numpy.typing import NDArray

from modevo_ros.errors import ModevoError
from modevo_ros.files.schema import setting
from modevo_ros.kernels.layout import Floats
from modevo_ros.networks.fixed import FixedNetwork
from modevo_ros.search.algorithm import Algorithm, Draw, ranking
from modevo_ros.tasks.scores import Scores

Doubles = NDArray[np.float64]

MIN_POPULATION = 5  # the update needs two parents, and a kept genome takes a place
MAX_UPDATE_SIZE = 50_000_000  # population × genes²: the library's update holds two such arrays
# A gene's standard deviation, in weight limits. Below the least, float32 genomes are alike. Above the most, samples
# straddle the mirror images of an optimum, and the search no longer converges.
LEAST_SPREAD, MOST_SPREAD = 1e-6, 0.5


class Distribution(NamedTuple):
    """All that the library changes. It has no public way to save that, so these are its attributes without the `_`."""

    mean: Doubles
    sigma: float
    C: Doubles  # the covariance, or its diagonal
    p_sigma: Doubles
    pc: Doubles
    g: int  # generations since the start


class State(NamedTuple):
    """Points are in units of the weight limit, and unbounded."""

    distribution: Distribution
    samples: Doubles  # (genomes, genes)
    home: Doubles  # the mean of every start
    kept: Floats  # no row or one: the ancestor, or the winner before the last restart
    record: float | None  # the best fitness of this start
    stale: int  # generations since that


@dataclass(frozen=True)
class CmaEs(Algorithm):
    """After a restart, the best genome so far keeps a place in each generation, so that it can still be champion."""

    sigma: float = setting(0.2, "First spread of a gene (s.d.), over the weight limit.", low=1e-5, high=MOST_SPREAD)
    patience: int = setting(0, "Restart after this many generations with no new best; 0: on collapse only.", low=0)
    diagonal: bool = setting(False, "Learn no correlations (sep-CMA-ES), which is far cheaper with many genes.")

    def start(self, network: FixedNetwork, population: int, draw: Draw, ancestor: Floats | None = None) -> State:
        genes = network.genes
        if population < MIN_POPULATION:
            raise ModevoError(f"population is {population}; cmaes needs at least {MIN_POPULATION}.")
        if not self.diagonal and population * genes**2 > MAX_UPDATE_SIZE:
            raise ModevoError(
                f"population {population:,} times {genes:,} genes squared is over cmaes's limit of "
                f"{MAX_UPDATE_SIZE:,}. Lower one, or set search.diagonal=true."
            )
        if ancestor is None:
            return self._restart(np.zeros(genes), np.empty((0, genes), np.float32), population, draw)
        home = np.clip(ancestor.astype(np.float64) / network.weight_limit, -1, 1)
        return self._restart(home, ancestor[None], population, draw)

    def _restart(self, home: Doubles, kept: Floats, population: int, draw: Draw) -> State:
        covariance = np.ones(len(home)) if self._is_diagonal(len(home)) else np.eye(len(home))
        distribution = Distribution(home, self.sigma, covariance, np.zeros_like(home), np.zeros_like(home), 0)
        return State(distribution, _sample(distribution, population - len(kept), draw), home, kept, None, 0)

    def _is_diagonal(self, genes: int) -> bool:
        return self.diagonal and genes > 1  # SepCMA refuses a single gene

    def ask(self, network: FixedNetwork, state: State) -> Floats:
        """Points beyond the weight limit are mirrored back, since clipping them would leave the search on a plateau."""
        folded = np.abs((state.samples - 1) % 4 - 2) - 1
        return np.vstack([state.kept, (network.weight_limit * folded).astype(np.float32)])

    def tell(self, network: FixedNetwork, state: State, scores: Scores, draw: Draw) -> State:
        fitness = scores.fitness
        own = fitness[len(state.kept) :]
        distribution = _narrowed(self._update(state.distribution, state.samples[ranking(own)]))
        best = float(own.max())
        improved = math.isfinite(best) and (state.record is None or best > state.record)
        record, stale = (best, 0) if improved else (state.record, state.stale + 1)
        if _is_usable(distribution) and not 0 < self.patience <= stale:
            samples = _sample(distribution, len(own), draw)
            return state._replace(distribution=distribution, samples=samples, record=record, stale=stale)
        return self._restart(state.home, self.ask(network, state)[ranking(fitness)[:1]], len(fitness), draw)

    def _update(self, distribution: Distribution, best_first: Doubles) -> Distribution:
        library = SepCMA if self._is_diagonal(len(distribution.mean)) else CMA
        optimiser = _optimiser(library, *best_first.shape, threading.get_ident())
        for name, value in distribution._asdict().items():
            setattr(optimiser, f"_{name}", np.copy(value) if np.ndim(value) else value)
        optimiser.tell([(point, rank) for rank, point in enumerate(best_first)])
        return Distribution(*(getattr(optimiser, f"_{name}") for name in Distribution._fields))

    def dump(self, network: FixedNetwork, state: State) -> list[Any]:
        return [np.asarray(value).tolist() for value in (*state.distribution, *state[1:])]

    def parse(self, network: FixedNetwork, data: list[Any], source: str) -> State:
        values: list[Any] = [np.array(value) if isinstance(value, list) else value for value in data]
        *distribution, samples, home, kept, record, stale = values
        kept = kept.astype(np.float32).reshape(-1, network.genes)
        return State(Distribution(*distribution), samples, home, kept, record, stale)


@functools.lru_cache(maxsize=4)
def _optimiser(library: type, population: int, genes: int, thread: int) -> Any:
    """Building one takes as long as an update, so each thread keeps its own and gives it the distribution anew."""
    optimiser = library(np.zeros(genes), 1.0, population_size=population, seed=0)
    optimiser._cmu = min(optimiser._cmu, 1 - optimiser._c1)  # SepCMA's passes 1 in a large population
    return optimiser


def _is_usable(distribution: Distribution) -> bool:
    variances = distribution.C if distribution.C.ndim == 1 else np.linalg.eigvalsh(distribution.C)
    return variances.min() > 1e-13 * variances.max() and distribution.sigma**2 * variances.max() > LEAST_SPREAD**2


def _narrowed(distribution: Distribution) -> Distribution:
    """With no gene spread wider than `MOST_SPREAD`, and the same correlations."""
    covariance, most = distribution.C, (MOST_SPREAD / distribution.sigma) ** 2
    scale = np.sqrt(most / np.maximum(covariance if covariance.ndim == 1 else covariance.diagonal(), most))
    return distribution._replace(C=covariance * (scale**2 if covariance.ndim == 1 else np.outer(scale, scale)))


def _sample(distribution: Distribution, count: int, draw: Draw) -> Doubles:
    """The library's own `ask` multiplies two matrices for every sample, and draws from a stream of its own."""
    normal = np.random.default_rng(draw).standard_normal((count, len(distribution.mean)))
    covariance = distribution.C
    steps = normal * np.sqrt(covariance) if covariance.ndim == 1 else normal @ np.linalg.cholesky(covariance).T
    return distribution.mean + distribution.sigma * steps

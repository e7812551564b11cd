"""CMA-ES (Hansen and Ostermeier 2001) with restarts, as a search within the weight limit."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from modevo_ros.errors import ModevoError
from modevo_ros.files.schema import setting
from modevo_ros.kernels.layout import Floats
from modevo_ros.networks.fixed import FixedNetwork
from modevo_ros.networks.network import Genome, Genomes
from modevo_ros.search.algorithm import Algorithm, Draw, ranking
from modevo_ros.search.covariance import Distribution, Doubles
from modevo_ros.tasks.scores import Fitness, Scores

MIN_POPULATION = 5  # the update needs two parents, and a kept genome takes a place
MAX_UPDATE_SIZE = 50_000_000  # population × genes², which is the work of one update
# A gene's standard deviation, in weight limits. Below the least, float32 genomes are alike. Above the most, samples
# straddle the mirror images of an optimum, and the search no longer converges.
LEAST_SPREAD, MOST_SPREAD = 1e-6, 0.5
# After each update, the linear algebra's idle threads would go on spinning on the cores that the episodes need.
_on_one_thread = ThreadpoolController().wrap(limits=1, user_api="blas")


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
        distribution = Distribution.round_about(home, self.sigma, diagonal=self.diagonal and len(home) > 1)
        samples = distribution.sample(population - len(kept), np.random.default_rng(draw))
        return State(distribution, samples, home, kept, None, 0)

    def ask(self, network: FixedNetwork, state: State) -> Floats:
        """Points beyond the weight limit are mirrored back, since clipping them would leave the search on a plateau."""
        folded = np.abs((state.samples - 1) % 4 - 2) - 1
        return np.vstack([state.kept, (network.weight_limit * folded).astype(np.float32)])

    @_on_one_thread
    def tell(self, network: FixedNetwork, state: State, scores: Scores, draw: Draw) -> State:
        fitness = scores.fitness
        own = fitness[len(state.kept) :]
        distribution = state.distribution.updated(state.samples[ranking(own)]).narrowed(MOST_SPREAD)
        best = float(own.max())
        improved = math.isfinite(best) and (state.record is None or best > state.record)
        record, stale = (best, 0) if improved else (state.record, state.stale + 1)
        if _is_usable(distribution) and not 0 < self.patience <= stale:
            samples = distribution.sample(len(own), np.random.default_rng(draw))
            return state._replace(distribution=distribution, samples=samples, record=record, stale=stale)
        return self._restart(state.home, self.ask(network, state)[ranking(fitness)[:1]], len(fitness), draw)

    def leaders(self, state: State, genomes: Genomes, fitness: Fitness, count: int) -> list[Genome]:
        """The second candidate is the mean of the better half, which is free of most of the samples' scatter."""
        best = super().leaders(state, genomes, fitness, len(genomes))
        middle = [np.mean(best[: len(best) // 2], axis=0)] if len(best) >= MIN_POPULATION else []
        return [*best[:1], *middle, *best[1:]][:count]

    def dump(self, network: FixedNetwork, state: State) -> list[Any]:
        return [np.asarray(value).tolist() for value in (*state.distribution, *state[1:])]

    def parse(self, network: FixedNetwork, data: list[Any], source: str) -> State:
        values: list[Any] = [np.array(value) if isinstance(value, list) else value for value in data]
        *distribution, samples, home, kept, record, stale = values
        kept = kept.astype(np.float32).reshape(-1, network.genes)
        return State(Distribution(*distribution), samples, home, kept, record, stale)


def _is_usable(distribution: Distribution) -> bool:
    """Return whether the distribution has neither collapsed nor grown too thin to be sampled."""
    variances = distribution.principal_variances()
    return variances.min() > 1e-13 * variances.max() and distribution.sigma**2 * variances.max() > LEAST_SPREAD**2

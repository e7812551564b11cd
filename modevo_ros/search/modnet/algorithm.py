"""ModNet's genetic algorithm (Doncieux and Meyer, section 1.2). The paper gives no selection; ours is by rank."""

import math
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from modevo_ros.files.schema import setting
from modevo_ros.kernels.values.draws import mixed
from modevo_ros.networks.modnet.chromosome import Chromosome
from modevo_ros.networks.modnet.network import Modnet, ModularNetwork
from modevo_ros.networks.modnet.population import Population
from modevo_ros.search.algorithm import Algorithm, Draw, ranking
from modevo_ros.search.breeding import Operator
from modevo_ros.search.modnet.breeding import breed, count_lineages, create_founders, key_of
from modevo_ros.search.modnet.settings import Rates
from modevo_ros.tasks.scores import Scores


class State(NamedTuple):
    """All that ModNet's search carries from one generation to the next."""

    genomes: Population
    retired: Population  # none or one: the best before a restart. It is scored, to stay a candidate, and never breeds
    record: float = -math.inf  # the best fitness since the last restart
    stale: int = 0  # generations since then


@dataclass(frozen=True)
class ModnetSearch(Algorithm, Rates):
    """A search that keeps the best genomes, and replaces the rest with children of parents chosen by rank."""

    evolves: ClassVar = Modnet

    elite: int = setting(1, "The best genomes that pass on unchanged.", low=0, high=100_000)
    tournament: int = setting(8, "A parent is the best of this many; 2 is linear ranking.", low=1, high=1000)
    patience: int = setting(0, "Restart after this many generations with no new best; 0: never.", low=0)

    def start(self, network: ModularNetwork, population: int, draw: Draw, ancestor: Chromosome | None = None) -> State:
        if ancestor is None:
            return State(create_founders(network, population, draw), Population.of([]))
        first = Population.of([ancestor])
        copies = first[np.zeros(population - 1, np.intp)]
        mutants = breed(network, copies, copies, replace(self, crossover=0), draw)
        return State(Population.joined([first, mutants]), Population.of([]))

    def ask(self, network: ModularNetwork, state: State) -> Population:
        return Population.joined([state.genomes, state.retired])

    def tell(self, network: ModularNetwork, state: State, scores: Scores, draw: Draw) -> State:
        fitness, size = scores.fitness, len(state.genomes)
        order = ranking(fitness[:size])
        best = float(fitness[order[0]])
        stale = 0 if best > state.record else state.stale + 1
        if 0 < self.patience <= stale:
            winner = self.ask(network, state)[ranking(fitness)[:1]]
            return State(create_founders(network, len(fitness) - 1, draw), winner)
        ranked, kept = state.genomes[order], min(self.elite, size - 1)
        parents, mates = self._winning_ranks(size, 2 * (size - kept), draw).reshape(2, -1)
        children = breed(network, ranked[parents], ranked[mates], self, draw)
        return State(Population.joined([ranked[:kept], children]), state.retired, max(best, state.record), stale)

    def _winning_ranks(self, size: int, count: int, draw: Draw) -> NDArray[np.intp]:
        """Return the winning rank, from 0, in each of `count` tournaments among `size` genomes.

        The least of n uniform draws is distributed as 1 − u^(1/n) for one such draw u, so each tournament takes only
        one.
        """
        even = ((mixed(key_of(draw), np.arange(-count, 0)) >> 11) + 0.5) * 2.0**-52
        return (size * (1 - even ** (1 / self.tournament))).astype(np.intp)

    def dump(self, network: ModularNetwork, state: State) -> list[Any]:
        return [*([network.dump(genome) for genome in part] for part in state[:2]), state.record, state.stale]

    def parse(self, network: ModularNetwork, data: list[Any], source: str) -> State:
        genomes, retired = (Population.of(network.parse(genome, source) for genome in part) for part in data[:2])
        return State(genomes, retired, *data[2:])

    def census(self, network: ModularNetwork, state: State) -> dict[str, int]:
        return count_lineages(self.ask(network, state))


@dataclass(frozen=True)
class ModnetOperator(Operator, Rates):
    """ModNet's crossover and mutations, for the searches that choose parents in other ways."""

    evolves: ClassVar = Modnet

    def create(self, network: ModularNetwork, count: int, draw: Draw) -> Population:
        return create_founders(network, count, draw)

    def breed(self, network: ModularNetwork, parents: Population, mates: Population, draw: Draw) -> Population:
        return breed(network, parents, mates, self, draw)

    def census(self, genomes: Population) -> dict[str, int]:
        return count_lineages(genomes)

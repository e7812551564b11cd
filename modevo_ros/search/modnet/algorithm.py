"""ModNet's genetic algorithm (Doncieux and Meyer, section 1.2). The paper gives no selection; ours is by rank."""

import functools
import math
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from modevo_ros.files.schema import setting
from modevo_ros.networks.modnet.chromosome import Chromosome
from modevo_ros.networks.modnet.network import ModularNetwork
from modevo_ros.networks.modnet.population import Population
from modevo_ros.search.algorithm import Algorithm, Draw, ranking
from modevo_ros.search.modnet.generation import Rates, breed, lineages_in_use
from modevo_ros.tasks.scores import Scores


class State(NamedTuple):
    genomes: Population
    retired: Population  # none or one: the best before a restart. It is scored, to stay a candidate, and never breeds
    record: float = -math.inf  # the best fitness since the last restart
    stale: int = 0  # generations since then


@dataclass(frozen=True)
class ModnetSearch(Algorithm):
    """The best genomes are kept, and the rest replaced by children of parents chosen by rank."""

    elite: int = setting(1, "The best genomes that pass on unchanged.", low=0, high=100_000)
    tournament: int = setting(8, "A parent is the best of this many; 2 is linear ranking.", low=1, high=1000)
    crossover: float = setting(0.6, "Chance of taking model-modules from a mate: the paper's.", low=0, high=1)
    mutation: float = setting(0.1, "Chance that a gene changes: the paper's.", low=0, high=1)
    creep: bool = setting(True, "A gene changes by a step of random scale; otherwise one bit flips.")
    restructure: float = setting(0.3, "Chance of a mutation of the three lists.", low=0, high=1)
    reshape: float = setting(0.1, "Chance of a structural mutation, for each open model-module.", low=0, high=1)
    override: float = setting(0.005, "The same for each one whose structure the pool gave.", low=0, high=1)
    group: float = setting(0.01, "Chance that two modules become a supra-module.", low=0, high=1)
    patience: int = setting(0, "Restart after this many generations with no new best; 0: never.", low=0)

    @functools.cached_property
    def _rates(self) -> Rates:
        return Rates(*(kind(getattr(self, name)) for name, kind in Rates.__annotations__.items()))

    def start(self, network: ModularNetwork, population: int, draw: Draw, ancestor: Chromosome | None = None) -> State:
        parents = network.pack([] if ancestor is None else [ancestor])
        genomes = breed(network, parents, len(parents), population, self._rates._replace(tournament=0), draw)
        return State(genomes, network.pack([]))

    def ask(self, network: ModularNetwork, state: State) -> Population:
        return Population.joined([state.genomes, state.retired]) if state.retired else state.genomes

    def tell(self, network: ModularNetwork, state: State, scores: Scores, draw: Draw) -> State:
        fitness = scores.fitness
        size = len(state.genomes)
        order = ranking(fitness[:size])
        best = float(fitness[order[0]])
        stale = 0 if best > state.record else state.stale + 1
        if 0 < self.patience <= stale:
            winner = self.ask(network, state)[ranking(fitness)[0]]
            return self.start(network, len(fitness) - 1, draw)._replace(retired=network.pack([winner]))
        children = breed(network, state.genomes[order], min(self.elite, size - 1), size, self._rates, draw)
        return State(_by_circuit(network, children), state.retired, max(best, state.record), stale)

    def dump(self, network: ModularNetwork, state: State) -> list[Any]:
        return [*([network.dump(genome) for genome in part] for part in state[:2]), state.record, state.stale]

    def parse(self, network: ModularNetwork, data: list[Any], source: str) -> State:
        genomes, retired = (network.pack([network.parse(genome, source) for genome in part]) for part in data[:2])
        return State(genomes, retired, *data[2:])

    def census(self, network: ModularNetwork, state: State) -> dict[str, int]:
        """How many genomes have a module of each lineage."""
        rows = lineages_in_use(self.ask(network, state))
        counts = Counter(rows.view(f"V{rows.strides[0]}").ravel().tolist())
        return {network.lineages.name(memoryview(row).cast("i")): count for row, count in counts.items()}


def _by_circuit(network: ModularNetwork, genomes: Population) -> Population:
    """Genomes of one circuit next to each other, where the rollout runs them side by side."""
    batch = network.batch(genomes)
    return replace(genomes, batch=batch)[np.argsort(batch.code_start, kind="stable")]

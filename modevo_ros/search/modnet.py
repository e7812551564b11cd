"""ModNet's genetic algorithm (Doncieux and Meyer, section 1.2). The paper gives no selection; ours is by rank."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

from modevo_ros.files.schema import setting
from modevo_ros.networks.modnet.chromosome import Chromosome
from modevo_ros.networks.modnet.network import ModularNetwork
from modevo_ros.search.algorithm import Algorithm, Draw, Fitness, ranking
from modevo_ros.search.modnet_lists import Breeder

Population = list[Chromosome]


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

    def start(self, network: ModularNetwork, population: int, draw: Draw, ancestor: Chromosome | None = None) -> State:
        breeder = Breeder(network, draw)
        if ancestor is None:
            return State([breeder.founder() for _ in range(population)], [])
        return State([ancestor, *(self._mutate(breeder, ancestor) for _ in range(population - 1))], [])

    def ask(self, network: ModularNetwork, state: State) -> Population:
        return state.genomes + state.retired

    def tell(self, network: ModularNetwork, state: State, fitness: Fitness, draw: Draw) -> State:
        order = ranking(fitness[: len(state.genomes)]).tolist()
        best = float(fitness[order[0]])
        stale = 0 if best > state.record else state.stale + 1
        if 0 < self.patience <= stale:
            winner = self.ask(network, state)[ranking(fitness)[0]]
            return self.start(network, len(fitness) - 1, draw)._replace(retired=[winner])
        children = self._breed(Breeder(network, draw), [state.genomes[index] for index in order])
        return State(_by_circuit(network, children), state.retired, max(best, state.record), stale)

    def _breed(self, breeder: Breeder, ranked: Population) -> Population:
        chance, kept = breeder.random.random, min(self.elite, len(ranked) - 1)

        def rank() -> int:
            return int(len(ranked) * min([chance() for _ in range(self.tournament)]))

        children = []
        for parent in sorted(rank() for _ in range(len(ranked) - kept)):
            child = ranked[parent]
            if chance() < self.crossover:
                child = breeder.cross(child, ranked[rank()])
            children.append(self._mutate(breeder, child))
        return ranked[:kept] + children

    def _mutate(self, breeder: Breeder, genome: Chromosome) -> Chromosome:
        chance, workshop, models = breeder.random.random, breeder.workshop, list(genome.models)
        for index in dict.fromkeys(genome.modules):
            model = workshop.mutate(models[index], self.mutation, self.creep)
            models[index] = (
                workshop.reshape(model) if chance() < (self.reshape if model.open else self.override) else model
            )
        genome = Chromosome(tuple(models), genome.modules, genome.links)
        if chance() < self.restructure:
            genome = breeder.random.choice(breeder.list_mutations)(genome)
        return breeder.group(genome) if chance() < self.group else genome

    def dump(self, network: ModularNetwork, state: State) -> list[Any]:
        return [*([network.dump(genome) for genome in part] for part in state[:2]), state.record, state.stale]

    def parse(self, network: ModularNetwork, data: list[Any], source: str) -> State:
        genomes, retired = ([network.parse(genome, source) for genome in part] for part in data[:2])
        return State(genomes, retired, *data[2:])

    def census(self, network: ModularNetwork, state: State) -> dict[str, int]:
        """How many genomes have a module of each lineage."""
        genomes = self.ask(network, state)
        return Counter(genome.models[model].name for genome in genomes for model in dict.fromkeys(genome.modules))


def _by_circuit(network: ModularNetwork, genomes: Population) -> Population:
    """Genomes of one circuit next to each other, where the rollout runs them side by side."""
    groups: dict[bytes, Population] = {}
    for genome in genomes:
        groups.setdefault(network.topology(genome).circuit.code.tobytes(), []).append(genome)
    return [genome for alike in groups.values() for genome in alike]

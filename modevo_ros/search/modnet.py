"""ModNet's genetic algorithm (Doncieux and Meyer, section 1.2). The paper gives no selection; ours is by rank."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from modevo_ros.files.schema import setting
from modevo_ros.networks.modnet.chromosome import Chromosome
from modevo_ros.networks.modnet.network import ModularNetwork
from modevo_ros.search.algorithm import Algorithm, Draw, Fitness, ranking
from modevo_ros.search.modnet_lists import Breeder

Population = list[Chromosome]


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

    def start(
        self, network: ModularNetwork, population: int, draw: Draw, ancestor: Chromosome | None = None
    ) -> Population:
        breeder = Breeder(network, draw)
        if ancestor is None:
            return [breeder.founder() for _ in range(population)]
        return [ancestor, *(self._mutate(breeder, ancestor) for _ in range(population - 1))]

    def ask(self, network: ModularNetwork, state: Population) -> Population:
        return state

    def tell(self, network: ModularNetwork, state: Population, fitness: Fitness, draw: Draw) -> Population:
        breeder, ranked = Breeder(network, draw), [state[index] for index in ranking(fitness).tolist()]
        chance, kept = breeder.random.random, min(self.elite, len(state) - 1)

        def rank() -> int:
            return int(len(ranked) * min([chance() for _ in range(self.tournament)]))

        children = []
        for parent in sorted(rank() for _ in range(len(state) - kept)):
            child = ranked[parent]
            if chance() < self.crossover:
                child = breeder.cross(child, ranked[rank()])
            children.append(self._mutate(breeder, child))
        return _by_circuit(network, ranked[:kept] + children)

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

    def dump(self, network: ModularNetwork, state: Population) -> list[Any]:
        return [network.dump(genome) for genome in state]

    def parse(self, network: ModularNetwork, data: list[Any], source: str) -> Population:
        return [network.parse(genome, source) for genome in data]

    def census(self, network: ModularNetwork, state: Population) -> dict[str, int]:
        """How many genomes have a module of each lineage."""
        return Counter(genome.models[model].name for genome in state for model in dict.fromkeys(genome.modules))


def _by_circuit(network: ModularNetwork, genomes: Population) -> Population:
    """Genomes of one circuit next to each other, where the rollout runs them side by side."""
    groups: dict[bytes, Population] = {}
    for genome in genomes:
        groups.setdefault(network.topology(genome).circuit.code.tobytes(), []).append(genome)
    return [genome for alike in groups.values() for genome in alike]

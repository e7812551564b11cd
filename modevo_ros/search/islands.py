"""Independent searches that are scored as one batch, so that poor starts can be dropped early."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from modevo_ros.networks.network import Genome, Genomes, Network
from modevo_ros.search.algorithm import Algorithm, Draw
from modevo_ros.tasks.scores import Fitness, Scores


@dataclass(frozen=True)
class Islands:
    network: Network
    states: dict[int, Any]
    """Each island's search state, by its number."""
    scored: dict[int, tuple[Genomes, Fitness]]
    """Each island's last scored genomes."""

    @classmethod
    def start(
        cls, search: Algorithm, network: Network, count: int, population: int, seed: int, ancestor: Genome | None
    ) -> Self:
        draws = (Draw(seed, 0, island) for island in range(count))
        return cls(network, {draw.island: search.start(network, population, draw, ancestor) for draw in draws}, {})

    def ask(self, search: Algorithm) -> list[Genomes]:
        return [search.ask(self.network, state) for state in self.states.values()]

    def tell(self, search: Algorithm, asked: list[Genomes], scores: Scores, seed: int, generation: int) -> Self:
        """`scores` are of all `asked` genomes in order, and `generation` the number of the one to breed."""
        states, scored, first = {}, {}, 0
        for (island, state), genomes in zip(self.states.items(), asked, strict=True):
            own, first = scores[first : first + len(genomes)], first + len(genomes)
            states[island] = search.tell(self.network, state, own, Draw(seed, generation, island))
            scored[island] = (genomes, own.fitness)
        return type(self)(self.network, states, scored)

    def leaders(self, search: Algorithm, count: int) -> dict[int, list[Genome]]:
        """Up to `count` candidates for champion from each island that has any; the fittest island comes first."""
        means = {
            island: float(finite.mean())
            for island, (_, fitness) in self.scored.items()
            if len(finite := fitness[fitness > -np.inf])
        }
        fittest_first = sorted(means, key=lambda island: -means[island])
        return {island: search.leaders(self.states[island], *self.scored[island], count) for island in fittest_first}

    def keep(self, islands: list[int]) -> Self:
        kept = sorted(islands)
        return replace(self, states={i: self.states[i] for i in kept}, scored={i: self.scored[i] for i in kept})

    def census(self, search: Algorithm) -> Counter[str]:
        total: Counter[str] = Counter()
        for state in self.states.values():
            total.update(search.census(self.network, state))
        return total

    def dump(self, search: Algorithm) -> list[Any]:
        return [[island, search.dump(self.network, state)] for island, state in self.states.items()]

    @classmethod
    def parse(cls, search: Algorithm, network: Network, data: list[Any], source: str) -> Self:
        return cls(network, {island: search.parse(network, state, source) for island, state in data}, {})

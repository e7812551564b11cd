"""Independent searches that are scored as one batch, so that poor starts can be dropped early."""

import json
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from modevo_ros.errors import ModevoError
from modevo_ros.files.catalog import blaming_own, code_of
from modevo_ros.networks.network import Genome, Genomes, Network
from modevo_ros.search.algorithm import Algorithm, Draw
from modevo_ros.search.members import Members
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
        """Return `count` islands at generation 0."""
        with blaming_own(search):
            states = {
                island: search.start(network, population, Draw(seed, 0, island), ancestor) for island in range(count)
            }
        return cls(network, states, {})

    def ask(self, search: Algorithm) -> list[Genomes]:
        """Return each island's genomes to score. Those of a user's search are checked."""
        with blaming_own(search):
            asked = [search.ask(self.network, state) for state in self.states.values()]
        if not (code := code_of(search)):
            return asked
        try:
            if len({len(self.network.checked(genomes)) for genomes in asked}) > 1:
                raise ModevoError("Each island must have as many genomes as the others.")
        except (ModevoError, TypeError) as error:
            raise ModevoError(
                f"{code.path}: {type(search).__name__}.ask gives what cannot be scored. {error}"
            ) from None
        return [self.network.checked(genomes) for genomes in asked]

    def tell(self, search: Algorithm, asked: list[Genomes], scores: Scores, seed: int, generation: int) -> Self:
        """Return the islands at `generation`, given the `scores` of all the `asked` genomes in order."""
        states, scored, first = {}, {}, 0
        for (island, state), genomes in zip(self.states.items(), asked, strict=True):
            own, first = scores[first : first + len(genomes)], first + len(genomes)
            with blaming_own(search):
                states[island] = search.tell(self.network, state, own, Draw(seed, generation, island))
            scored[island] = (genomes, own.fitness)
        return type(self)(self.network, states, scored)

    def rehearse(self, search: Algorithm, asked: list[Genomes], scores: Scores, seed: int) -> None:
        """Go through `tell` and drop the outcome. A user's search is refused if a run of it could not be resumed."""
        self.census(search)
        if not (code := code_of(search)):
            self.tell(search, asked, scores, seed, 0)
            return
        start = f"{code.path}: {type(search).__name__}"
        with blaming_own(search):
            saved = json.dumps(self.dump(search))
            copy = self.parse(search, self.network, json.loads(saved), code.path)
            after, after_copy = (
                json.dumps(each.tell(search, asked, scores, seed, 0).dump(search)) for each in (self, copy)
            )
        if json.dumps(self.dump(search)) != saved:
            raise ModevoError(f"{start}.tell changes the state that it is given. Return a new one.")
        if after != after_copy:
            raise ModevoError(f"{start}.tell does not repeat itself. Take all chance from np.random.default_rng(draw).")

    def leaders(self, search: Algorithm, count: int) -> dict[int, list[Genome]]:
        """Return up to `count` candidates for champion from each island that has any, the fittest island first."""
        means = {
            island: float(finite.mean())
            for island, (_, fitness) in self.scored.items()
            if len(finite := fitness[fitness > -np.inf])
        }
        fittest_first = sorted(means, key=lambda island: -means[island])
        return {island: search.leaders(self.states[island], *self.scored[island], count) for island in fittest_first}

    def keep(self, islands: list[int]) -> Self:
        """Return only the islands with these numbers."""
        kept = sorted(islands)
        return replace(self, states={i: self.states[i] for i in kept}, scored={i: self.scored[i] for i in kept})

    def census(self, search: Algorithm) -> Counter[str]:
        """Return the sum of the islands' `Algorithm.census`."""
        total: Counter[str] = Counter()
        for state in self.states.values():
            total.update(search.census(self.network, state))
        return total

    def statistics(self, search: Algorithm) -> dict[str, float]:
        """Return `Algorithm.statistics` of all the islands together."""
        with blaming_own(search):
            figures = {
                name: float(value) for name, value in search.statistics(self.network, [*self.states.values()]).items()
            }
            if not all(name.isidentifier() for name in figures):
                raise ValueError(f"statistics gives the names {list(figures)}; each must be letters, digits and _")
        return figures

    def archive(self, search: Algorithm) -> Members | None:
        """Return `Algorithm.archive` of all the islands together."""
        with blaming_own(search):
            return search.archive(self.network, list(self.states.values()))

    def dump(self, search: Algorithm) -> list[Any]:
        """Return the states as plain data."""
        return [[island, search.dump(self.network, state)] for island, state in self.states.items()]

    @classmethod
    def parse(cls, search: Algorithm, network: Network, data: list[Any], source: str) -> Self:
        """Return the islands that `dump` gave this data for."""
        return cls(network, {island: search.parse(network, state, source) for island, state in data}, {})

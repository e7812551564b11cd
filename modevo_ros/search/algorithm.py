"""The ask/tell interface. An algorithm is its settings; all that changes is in a state value that it passes on."""

from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from modevo_ros.files.schema import Choice
from modevo_ros.networks.network import Genome, Genomes
from modevo_ros.tasks.scores import Fitness, Scores


class Draw(NamedTuple):
    """All that an algorithm's random numbers may depend on. `np.random.default_rng(draw)` takes it."""

    seed: int
    generation: int
    island: int = 0


@dataclass(frozen=True)
class Algorithm(Choice):
    """The `search` section of a config."""

    tag: ClassVar[str] = "algorithm"
    options: ClassVar[dict[str, str]] = {
        "genetic": "modevo_ros.search.genetic:Genetic",
        "strategy": "modevo_ros.search.strategy:Strategy",
        "modnet": "modevo_ros.search.modnet.algorithm:ModnetSearch",
        "cmaes": "modevo_ros.search.cmaes:CmaEs",
    }

    rivals: ClassVar[int] = 1
    """This many genomes in a row are compared with each other, so they always meet the same episodes."""

    def start(self, network: Any, population: int, draw: Draw, ancestor: Genome | None = None) -> Any:
        """The state of generation 0: random genomes, or relatives of `ancestor`."""
        raise NotImplementedError

    def ask(self, network: Any, state: Any) -> Genomes:
        """The genomes to score. Asking again gives the same."""
        raise NotImplementedError

    def tell(self, network: Any, state: Any, scores: Scores, draw: Draw) -> Any:
        """Return the next generation's state, given the `scores` of the genomes that `ask` gave for `state`."""
        raise NotImplementedError

    def leaders(self, state: Any, genomes: Genomes, fitness: Fitness, count: int) -> list[Genome]:
        """Up to `count` candidates for champion, best first. `state` is what `tell` made of this `fitness`."""
        return [genomes[index] for index in ranking(fitness)[:count] if fitness[index] > -np.inf]

    def dump(self, network: Any, state: Any) -> Any:
        """The state as plain data, for a checkpoint."""
        raise NotImplementedError

    def parse(self, network: Any, data: Any, source: str) -> Any:
        """The reverse of `dump`."""
        raise NotImplementedError

    def census(self, network: Any, state: Any) -> dict[str, int]:
        """How many genomes carry each heritable part, by its name, for `census.csv`."""
        return {}


def ranking(fitness: Fitness) -> NDArray[np.intp]:
    """Indices from best to worst; the earlier wins a tie."""
    return np.argsort(-fitness, kind="stable")

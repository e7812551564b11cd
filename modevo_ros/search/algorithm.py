"""The ask/tell interface. An algorithm is its settings; all that changes is in a state value that it passes on."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from modevo_ros.files.catalog import Catalog
from modevo_ros.files.schema import Choice
from modevo_ros.networks.fixed import FixedArchitecture
from modevo_ros.networks.network import Architecture, Genome, Genomes
from modevo_ros.networks.saving import decode, encode
from modevo_ros.search.members import Axis, Members
from modevo_ros.tasks.scores import Fitness, Scores
from modevo_ros.tasks.task import Task


class Draw(NamedTuple):
    """All that an algorithm's random numbers may depend on. `np.random.default_rng(draw)` takes it."""

    seed: int
    generation: int
    island: int = 0

    def for_selection(self) -> np.random.Generator:
        """Return random numbers that are independent of those that an `Operator` makes of the same draw."""
        return np.random.default_rng((*self, 1))


class Evolver(Choice):
    """A search or an operator, which is made for some kinds of network."""

    evolves: ClassVar[type] = FixedArchitecture
    """It takes this architecture and its subclasses."""

    @classmethod
    def suits(cls, architecture: type[Architecture]) -> bool:
        """Return whether it can evolve an architecture. A user's is known by its name, since it may be a copy."""
        names = {vars(base).get("name") for base in architecture.__mro__} - {None}
        return issubclass(architecture, cls.evolves) or vars(cls.evolves).get("name") in names

    @classmethod
    def usual_for(cls, architecture: type[Architecture]) -> str | None:
        """Return the name of the first of the options that suits an architecture, if any does."""
        return next((name for name in cls.options if cls.options[name].suits(architecture)), None)

    def describe_misfit(self, architecture: Architecture) -> str:
        """Return the end of a message about its `tag`, for an architecture that it does not suit."""
        usable = [name for name in self.options.known() if self.options[name].suits(type(architecture))]
        return f"is {self.choice}; {architecture.choice} needs {' or '.join(usable) or 'one of its own'}."


@dataclass(frozen=True)
class Algorithm(Evolver, ABC):
    """The base of a search. Its fields are the `search` section of a config.

    No method may change the state that it is given, and all chance must come from the `draw`. Then a run is the same
    for any number of workers, and across a kill and a resume.
    """

    tag: ClassVar[str] = "algorithm"
    options: ClassVar[Catalog] = Catalog(
        "search",
        "modevo_ros.searches",
        {
            "genetic": "modevo_ros.search.genetic:Genetic",
            "strategy": "modevo_ros.search.strategy:Strategy",
            "modnet": "modevo_ros.search.modnet.algorithm:ModnetSearch",
            "cmaes": "modevo_ros.search.cmaes:CmaEs",
            "nsga2": "modevo_ros.search.nsga2:Nsga2",
            "map_elites": "modevo_ros.search.map_elites:MapElites",
        },
    )
    rivals: ClassVar[int] = 1
    """This many genomes in a row are compared with each other, so they always meet the same episodes."""
    lasting_keys: ClassVar[tuple[str, ...]] = ()
    """The settings that shape the state, and that a stage therefore cannot change."""

    def fitted(self, task: Task, architecture: Architecture) -> Self:
        """Return these settings with any defaults that depend on the task. Raises `SettingError` if they do not fit."""
        return self

    @property
    def keeps_scores(self) -> bool:
        """Whether it compares genomes of different generations by their scores, so that the task must not change."""
        return False

    @property
    def axes(self) -> tuple[Axis, ...]:
        """The descriptors and objectives that it goes by, beside fitness."""
        return ()

    @abstractmethod
    def start(self, network: Any, population: int, draw: Draw, ancestor: Genome | None = None) -> Any:
        """Return the state of generation 0, which has `population` random genomes, or relatives of `ancestor`."""

    @abstractmethod
    def ask(self, network: Any, state: Any) -> Genomes:
        """Return this generation's genomes; for a fixed network, of shape (population, `network.genes`)."""

    @abstractmethod
    def tell(self, network: Any, state: Any, scores: Scores, draw: Draw) -> Any:
        """Return the next generation's state, given the `scores` of the genomes that `ask` gave for `state`."""

    def leaders(self, state: Any, genomes: Genomes, fitness: Fitness, count: int) -> list[Genome]:
        """Return up to `count` candidates for champion, best first. `state` is what `tell` made of this `fitness`."""
        return [genomes[index] for index in ranking(fitness)[:count] if fitness[index] > -np.inf]

    def dump(self, network: Any, state: Any) -> Any:
        """Return the state as plain data, for a checkpoint. This takes containers of numbers, arrays and genomes."""
        return encode(state, network)

    def parse(self, network: Any, data: Any, source: str) -> Any:
        """Return the state that `dump` gave this data for."""
        return decode(data, network, source)

    def census(self, network: Any, state: Any) -> dict[str, int]:
        """Return how many genomes carry each heritable part, by its name, for `census.csv`."""
        return {}

    def statistics(self, network: Any, states: list[Any]) -> dict[str, float]:
        """Return figures of the whole search, given each island's state after `tell`, for `statistics.csv`."""
        return {}

    def archive(self, network: Any, states: list[Any]) -> Members | None:
        """Return the genomes that the run's folder is to keep beside the champion, given each island's state."""
        return None


def ranking(fitness: Fitness) -> NDArray[np.intp]:
    """Return the indices from best to worst; the earlier wins a tie."""
    return np.argsort(-fitness, kind="stable")

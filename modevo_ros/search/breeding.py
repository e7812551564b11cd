"""How new genomes are made, apart from how their parents are chosen. This lets one search evolve any network."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from modevo_ros.errors import ModevoError
from modevo_ros.files.catalog import Catalog, blaming_own
from modevo_ros.files.schema import SettingError, setting
from modevo_ros.kernels.layout import Floats
from modevo_ros.networks.fixed import FixedNetwork
from modevo_ros.networks.network import Architecture, Genome, Genomes, Network
from modevo_ros.search.algorithm import Algorithm, Draw, Evolver
from modevo_ros.tasks.task import Task


@dataclass(frozen=True)
class Operator(Evolver, ABC):
    """The base of a way to make genomes. Its fields are the `search.breeding` section of a config."""

    tag: ClassVar[str] = "operator"
    options: ClassVar[Catalog] = Catalog(
        "operator",
        "modevo_ros.operators",
        {
            "gaussian": "modevo_ros.search.breeding:Gaussian",
            "modnet": "modevo_ros.search.modnet.algorithm:ModnetOperator",
        },
    )

    @abstractmethod
    def create(self, network: Any, count: int, draw: Draw) -> Genomes:
        """Return `count` random genomes for generation 0."""

    @abstractmethod
    def breed(self, network: Any, parents: Any, mates: Any, draw: Draw) -> Genomes:
        """Return one child for each parent. `mates` has a second parent for each, in case it is wanted."""

    def census(self, genomes: Any) -> dict[str, int]:
        """Return how many of a generation's genomes carry each heritable part, by its name, for `census.csv`."""
        return {}


@dataclass(frozen=True)
class Gaussian(Operator):
    """Adds normal noise to every gene, and may also step along the line to the mate (Vassiliades and Mouret 2018)."""

    sigma: float = setting(0.02, "The noise's standard deviation, as a share of the weight limit.", low=0, high=1)
    line: float = setting(0.0, "The same for the step, as a share of the way to the mate.", low=0, high=10)

    def create(self, network: FixedNetwork, count: int, draw: Draw) -> Floats:
        """Weights are uniform with a variance of 1 / their neuron's inputs (LeCun), and biases are 0."""
        reach = np.sqrt(3 * (network.fan_in > 0) / network.fan_in.clip(1)).clip(max=network.weight_limit)
        return (np.random.default_rng(draw).uniform(-1, 1, (count, network.genes)) * reach).astype(np.float32)

    def breed(self, network: FixedNetwork, parents: Floats, mates: Floats, draw: Draw) -> Floats:
        random, limit = np.random.default_rng(draw), network.weight_limit
        children = parents + self.sigma * limit * random.standard_normal(parents.shape, np.float32)
        if self.line:
            children += self.line * random.standard_normal((len(parents), 1), np.float32) * (mates - parents)
        return children.clip(-limit, limit, out=children)


@dataclass(frozen=True)
class BreedingAlgorithm(Algorithm):
    """The base of a search that only chooses parents, and leaves the making of genomes to its `breeding` operator."""

    evolves: ClassVar[type] = Architecture

    breeding: Operator | None = field(default=None, metadata={"doc": "The operator. By default, the network's usual."})

    def fitted(self, task: Task, architecture: Architecture) -> Self:
        if self.breeding and not self.breeding.suits(type(architecture)):
            raise SettingError("breeding.operator", self.breeding.describe_misfit(architecture))
        return self

    def founders(self, network: Network, count: int, draw: Draw, ancestor: Genome | None = None) -> Any:
        """Return the genomes of generation 0: random ones, or else `ancestor` and its children."""
        if ancestor is None:
            return self._made_by("create", network, count, count, draw)
        alone, first = network.join([[ancestor]]), np.zeros(count - 1, np.intp)
        return network.join([alone, self.children(network, alone, first, first, draw)])

    def children(
        self, network: Network, genomes: Any, parents: NDArray[np.intp], mates: NDArray[np.intp], draw: Draw
    ) -> Any:
        """Return a child of each pair of `genomes` whose indices `parents` and `mates` give."""
        return self._made_by("breed", network, len(parents), genomes[parents], genomes[mates], draw)

    def census(self, network: Any, state: Any) -> dict[str, int]:
        return self.breeding.census(self.ask(network, state)) if self.breeding else {}

    def _made_by(self, method: str, network: Network, count: int, *arguments: Any) -> Any:
        if not self.breeding:
            name = type(network.architecture).__name__
            raise ModevoError(f"No operator can make genomes for {name}. Give it an Operator with `evolves = {name}`.")
        with blaming_own(self.breeding):
            genomes = getattr(self.breeding, method)(network, *arguments)
            if len(genomes) != count:
                raise ValueError(f"{method} gives {len(genomes)} genomes, not {count}")
            return network.checked(genomes)

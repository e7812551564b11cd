"""Networks of one topology, whose genome is a vector of weights, and a builder for their circuits."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from modevo_ros.errors import ModevoError
from modevo_ros.files.schema import SettingError, setting
from modevo_ros.kernels.layout import Floats
from modevo_ros.networks.circuit import MAX_WEIGHTS, Activation, Circuit, Kind, Unit
from modevo_ros.networks.network import Architecture, Batch, Genomes, Network
from modevo_ros.networks.ports import Ports


class Wiring:
    """Collects units, and notes which gene gives each weight."""

    def __init__(self, inputs: Ports, outputs: Ports) -> None:
        self.ports, self.output_ports = inputs, outputs
        self.inputs = list(range(1, len(inputs) + 1))
        self.units: list[Unit] = []
        self.genes = 0
        self.gene_of_weight: list[int] = []  # −1 − i for constant i
        self.constants: list[float] = []
        self.modules: list[list[range]] = []  # for each motor, the genes of each competing module
        self.updates = 1
        self._rows = len(inputs) + 1

    def rows(self, count: int) -> list[int]:
        self._rows += count
        return list(range(self._rows - count, self._rows))

    def new_genes(self, count: int) -> list[int]:
        self.genes += count
        if self.genes > MAX_WEIGHTS:
            raise SettingError("", f"needs over {MAX_WEIGHTS:,} weights. Make the network smaller.")
        return list(range(self.genes - count, self.genes))

    def constant(self, value: float) -> int:
        """A stand-in for a gene that always has this value."""
        self.constants.append(value)
        return -len(self.constants)

    def neuron(self, sources: list[int], activation: Activation, genes: list[int] | None = None) -> int:
        """The row of a new weighted sum, with new genes unless given."""
        self.gene_of_weight += genes or self.new_genes(len(sources))
        self.units.append(Unit(Kind.SUM, activation, self.rows(1)[0], sources))
        return self.units[-1].target

    def winner(self, pairs: Sequence[tuple[int, int]], activation: Activation) -> int:
        """The row of the value whose selector is highest among the (selector, value) `pairs`."""
        self.units.append(Unit(Kind.WINNER, activation, self.rows(2)[0], [row for pair in pairs for row in pair]))
        return self.units[-1].target

    def remember(self, rows: list[int], context: list[int]) -> None:
        """Copy `rows` to `context`, where the next update reads them."""
        self.units += [Unit(Kind.COPY, Activation.LINEAR, to, [row]) for row, to in zip(rows, context, strict=True)]


@dataclass(frozen=True)
class FixedArchitecture(Architecture):
    algorithms: ClassVar[tuple[str, ...]] = ("genetic", "strategy", "cmaes")

    weight_limit: float = setting(10.0, "Weights and biases lie within ± this.", low=0.001, high=1000)

    def wire(self, wiring: Wiring, motors: int) -> list[int]:
        """Add the units, and give the rows that drive the motors."""
        raise NotImplementedError

    def build(self, inputs: Ports, outputs: Ports) -> "FixedNetwork":
        return FixedNetwork(self, inputs, outputs)


class FixedNetwork(Network):
    def __init__(self, architecture: FixedArchitecture, inputs: Ports, outputs: Ports) -> None:
        super().__init__(architecture, inputs, outputs)
        wiring = Wiring(inputs, outputs)
        motors = architecture.wire(wiring, len(outputs))
        self.circuit = Circuit.of(len(inputs), wiring.units, motors, wiring.updates)
        self.genes, self.modules, self.weight_limit = wiring.genes, wiring.modules, architecture.weight_limit
        self._constants = np.array(wiring.constants[::-1], np.float32)
        self._gene_of_weight = wiring.gene_of_weight
        self._one_to_one = wiring.gene_of_weight == list(range(wiring.genes))

    def checked(self, genomes: Genomes) -> Floats:
        genes = self._as_array(genomes)
        if not len(genes):
            raise ModevoError("There are no genomes. Give at least one.")
        if not np.isfinite(genes).all():
            genome, gene = np.argwhere(~np.isfinite(genes))[0]
            raise ModevoError(f"genomes[{genome}, {gene}] is {genes[genome, gene]}; expected a finite number.")
        return genes

    def _as_array(self, genomes: Genomes) -> Floats:
        expected = f"expected (genomes, {self.genes}): a row of this network's weights for each genome"
        try:
            genes = np.asarray(genomes, np.float32)
        except (TypeError, ValueError):
            raise ModevoError(f"The genomes are not rows of numbers of one length; {expected}.") from None
        if genes.ndim != 2 or genes.shape[1] != self.genes:
            raise ModevoError(f"The genomes have shape {genes.shape}; {expected}.")
        return genes

    def _weights(self, genomes: Genomes) -> Floats:
        genes = self._as_array(genomes)
        if self._one_to_one:
            return genes
        return np.hstack([genes, np.tile(self._constants, (len(genes), 1))])[:, self._gene_of_weight]

    def join(self, populations: Sequence[Floats]) -> Floats:
        return np.concatenate(populations)

    def batch(self, genomes: Genomes) -> Batch:
        weights = self._weights(genomes)
        starts = np.arange(0, weights.size, weights.shape[1], dtype=np.int64)
        return Batch(self.circuit.code, np.zeros(len(weights), np.int64), weights.ravel(), starts)

    def dump(self, genome: Floats) -> list[float]:
        return [float(str(weight)) for weight in np.asarray(genome, np.float32)]  # the shortest exact decimal

    def parse(self, data: Any, source: str) -> Floats:
        fix = "Restore the file from a copy."
        if not isinstance(data, list) or len(data) != self.genes:
            found = f"has {len(data)} weights" if isinstance(data, list) else "is not a list"
            raise ModevoError(f"{source}: genome {found}; {self.architecture.choice} needs {self.genes} here. {fix}")
        for index, weight in enumerate(data):
            if type(weight) not in (int, float) or not abs(weight) < 1e30:
                raise ModevoError(f"{source}: genome[{index}] is {weight!r}; expected a finite number. {fix}")
        return np.array(data, np.float32)

"""Networks of one topology, whose genome is a vector of weights."""

import functools
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from modevo_ros.errors import ModevoError
from modevo_ros.files.catalog import blaming_own
from modevo_ros.files.schema import SettingError, setting
from modevo_ros.kernels.layout import Floats
from modevo_ros.networks.circuit import ONE, Kind
from modevo_ros.networks.network import Architecture, Batch, Genomes, Network
from modevo_ros.networks.ports import Port, Ports
from modevo_ros.networks.wiring import Wiring


@dataclass(frozen=True)
class FixedArchitecture(Architecture):
    """The base of a network whose topology its settings give. Every search but `modnet` can evolve it."""

    weight_limit: float = setting(10.0, "Weights and biases lie within ± this.", low=0.001, high=1000)
    prune_below: float = setting(0.0, "A gene that is nearer to 0 than this gives the weight 0.", low=0)

    def __post_init__(self) -> None:
        if self.prune_below >= self.weight_limit:
            raise SettingError("prune_below", f"would prune every weight. Keep it below {self.weight_limit:g}.")

    @abstractmethod
    def wire(self, wiring: Wiring, motors: int) -> list[int]:
        """Add the neurons to `wiring`, and return the one that drives each of the task's `motors` outputs."""

    def build(self, inputs: Ports, outputs: Ports) -> "FixedNetwork":
        return FixedNetwork(self, inputs, outputs)


def _motors_of(output: Port) -> Ports:
    """Return a port for each neuron that drives this output. An unordered one has one for each of its levels."""
    levels = range(output.levels)
    return tuple(Port(f"{output.name}_{level}", "", -1, 1) for level in levels) if output.unordered else (output,)


class FixedNetwork(Network):
    """A population of its genomes is a float32 array of shape (genomes, `genes`).

    Attributes:
        genes: The length of a genome.
        weight_limit: The bound within which a search should keep each gene.
    """

    def __init__(self, architecture: FixedArchitecture, inputs: Ports, outputs: Ports) -> None:
        super().__init__(architecture, inputs, outputs)
        wiring = Wiring(inputs, tuple(motor for port in outputs for motor in _motors_of(port)))
        with blaming_own(architecture):
            motors = architecture.wire(wiring, len(wiring.output_ports))
        self.circuit, rows = wiring.circuit(motors), iter(motors)
        if any(port.unordered for port in outputs):
            motors = [wiring.choice([*islice(rows, port.levels)]) if port.unordered else next(rows) for port in outputs]
            wiring.output_ports = outputs
            self.circuit = wiring.circuit(motors)
        self.genes, self.weight_limit = wiring.genes, architecture.weight_limit
        self._prune_below = architecture.prune_below
        self._constants = np.array(wiring.constants[::-1], np.float32)
        self._gene_of_weight = wiring.gene_of_weight
        self._one_to_one = wiring.gene_of_weight == list(range(wiring.genes))

    @functools.cached_property
    def fan_in(self) -> NDArray[np.int64]:
        """For each gene, how many values its neuron reads, the bias apart; 0 for a gene that is a bias."""
        links = (np.not_equal(unit.sources, ONE) for unit in self.circuit.units() if unit.kind == Kind.SUM)
        by_gene = np.zeros(self.genes + len(self._constants), np.int64)
        by_gene[self._gene_of_weight] = np.concatenate([is_link * is_link.sum() for is_link in links])
        return by_gene[: self.genes]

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
        if self._prune_below:
            genes = np.where(np.abs(genes) < self._prune_below, np.float32(0), genes)
        if self._one_to_one:
            return genes
        return np.hstack([genes, np.tile(self._constants, (len(genes), 1))])[:, self._gene_of_weight]

    def join(self, populations: Sequence[Floats]) -> Floats:
        return np.concatenate(populations, dtype=np.float32)

    def batch(self, genomes: Genomes) -> Batch:
        weights = self._weights(genomes)
        starts = np.arange(len(weights), dtype=np.int64) * weights.shape[1]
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

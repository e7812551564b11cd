"""Networks whose genome is any plain data, and gives the topology as well as the weights."""

import pickle
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from modevo_ros.errors import ModevoError
from modevo_ros.files.catalog import blaming_own
from modevo_ros.files.schema import SettingError
from modevo_ros.networks.circuit import Circuit
from modevo_ros.networks.network import Architecture, Batch, Genome, Genomes, Network, starts_of
from modevo_ros.networks.ports import Ports
from modevo_ros.networks.saving import decode, encode
from modevo_ros.networks.wiring import Wiring


@dataclass(frozen=True)
class VariableArchitecture(Architecture):
    """The base of a network whose topology evolves. It needs an `Operator` that makes its genomes.

    A genome is made of lists, tuples, dicts, numbers, text and NumPy arrays.
    """

    @abstractmethod
    def wire(self, wiring: Wiring, genome: Genome) -> list[int]:
        """Add the genome's neurons to `wiring`, each with its `weights`, and return the one that drives each output."""

    def build(self, inputs: Ports, outputs: Ports) -> "VariableNetwork":
        return VariableNetwork(self, inputs, outputs)


@dataclass(frozen=True, eq=False)
class SealedGenomes(Sequence[Genome]):
    """A population that hands out copies, so that an operator may change a parent in place to make its child."""

    sealed: NDArray[np.object_]  # each genome's pickle. They never leave the process

    @classmethod
    def of(cls, genomes: Iterable[Genome]) -> "SealedGenomes":
        """Return these genomes as a population."""
        return genomes if isinstance(genomes, cls) else cls(np.array([pickle.dumps(each) for each in genomes], object))

    def __len__(self) -> int:
        return len(self.sealed)

    def __getitem__(self, index: Any) -> Any:
        """Return a copy of one genome, or a population for a slice or an array of indices."""
        taken = self.sealed[index]
        return pickle.loads(taken) if isinstance(taken, bytes) else SealedGenomes(taken)


class VariableNetwork(Network):
    architecture: VariableArchitecture

    def checked(self, genomes: Genomes) -> SealedGenomes:
        if not len(genomes):
            raise ModevoError("There are no genomes. Give at least one.")
        return SealedGenomes.of(genomes)

    def join(self, populations: Sequence[Genomes]) -> SealedGenomes:
        return SealedGenomes(np.concatenate([SealedGenomes.of(each).sealed for each in populations]))

    def batch(self, genomes: Genomes) -> Batch:
        circuits, weights = zip(*map(self._wire, genomes), strict=True)
        codes = {circuit.code.tobytes(): circuit.code for circuit in circuits}
        starts = dict(zip(codes, starts_of(list(codes.values())), strict=True))
        code_start = np.array([starts[circuit.code.tobytes()] for circuit in circuits])
        all_weights = np.concatenate(weights, dtype=np.float32, casting="unsafe")
        if not np.isfinite(all_weights).all():
            raise ModevoError(
                f"A genome of {self.architecture.choice} has a weight that is NaN or infinite. Mend that."
            )
        return Batch(np.concatenate(list(codes.values())), code_start, all_weights, starts_of(weights))

    def _wire(self, genome: Genome) -> tuple[Circuit, list[float]]:
        wiring = Wiring(self.inputs, self.outputs)
        with blaming_own(self.architecture):
            motors = self.architecture.wire(wiring, genome)
        try:
            if wiring.genes:
                raise SettingError("", "has a neuron without weights. Give each its own, as in weights=[0.5, 1].")
            return wiring.circuit(motors), wiring.constants
        except SettingError as error:
            raise ModevoError(f"A genome of {self.architecture.choice} {error.problem}") from None

    def dump(self, genome: Genome) -> Any:
        return encode(genome, self)

    def parse(self, data: Any, source: str) -> Genome:
        return decode(data, self, source)

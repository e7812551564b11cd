"""What a network gives the rest of the package: genomes as circuits, and as plain data."""

from abc import ABC, abstractmethod
from collections.abc import Sequence, Sized
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from modevo_ros.files.catalog import Catalog
from modevo_ros.files.schema import Choice
from modevo_ros.kernels.layout import Floats
from modevo_ros.networks.circuit import LENGTH, ONE, WEIGHTS, Circuit, Kind
from modevo_ros.networks.ports import Ports

Genome: TypeAlias = Any
"""A float32 vector for a fixed topology, a ModNet chromosome, or a user's plain data. It is never changed in place."""
Genomes: TypeAlias = Sequence[Genome] | Floats
"""What `Network.checked` and `Network.join` return can also be indexed with an array of indices."""


class Batch(NamedTuple):
    """Many genomes' circuits, end to end. Genomes with the same `code_start` can run side by side."""

    code: NDArray[np.int32]
    code_start: NDArray[np.int64]
    weights: Floats
    weight_start: NDArray[np.int64]
    synchronous: bool = False  # all the circuits have that form, so different ones can run side by side too

    def decoded(self, genome: int) -> tuple[Circuit, Floats]:
        """Return the circuit of the genome at this index, and the weights of its SUM units in order."""
        code, weights = self.code[self.code_start[genome] :], self.weights[self.weight_start[genome] :]
        return Circuit(code[: code[LENGTH]]), weights[: code[WEIGHTS]]


def starts_of(parts: Sequence[Sized]) -> NDArray[np.int64]:
    """Return where each part begins, when they lie end to end."""
    return np.cumsum([0, *map(len, parts)], dtype=np.int64)[:-1]


class Runnable(Protocol):
    """All that the rollout needs of a network."""

    inputs: Ports
    outputs: Ports

    def batch(self, genomes: Genomes) -> Batch: ...


class Sizes(NamedTuple):
    """What some genomes' networks cost. Each has the shape (genomes,)."""

    connections: NDArray[np.int64]
    modules: NDArray[np.int64]


COSTS = Sizes._fields
"""The names that any task's `score` can weigh, and that a search can take as objectives or descriptors."""


@dataclass(frozen=True)
class Architecture(Choice, ABC):
    """The `network` section of a config. A user's subclasses `FixedArchitecture` or `VariableArchitecture`."""

    tag: ClassVar[str] = "architecture"
    options: ClassVar[Catalog] = Catalog(
        "network",
        "modevo_ros.networks",
        {
            "feedforward": "modevo_ros.networks.layered:Feedforward",
            "hidden": "modevo_ros.networks.layered:Hidden",
            "recurrent": "modevo_ros.networks.layered:Recurrent",
            "designed_modular": "modevo_ros.networks.layered:DesignedModular",
            "emergent_modular": "modevo_ros.networks.layered:EmergentModular",
            "mlp": "modevo_ros.networks.layered:Mlp",
            "modnet": "modevo_ros.networks.modnet.network:Modnet",
            "pid": "modevo_ros.networks.pid:Pid",
            "circuit": "modevo_ros.networks.written:WrittenCircuit",
        },
    )
    breeding_keys: ClassVar[tuple[str, ...]] = ()
    """Settings that do not change what a genome computes, so an ancestor's may differ."""

    @abstractmethod
    def build(self, inputs: Ports, outputs: Ports) -> "Network":
        """Return the network for these ports. Raises `SettingError` if the settings do not suit them."""


class Network(ABC):
    """An architecture, fitted to a task's ports."""

    def __init__(self, architecture: Architecture, inputs: Ports, outputs: Ports) -> None:
        self.architecture, self.inputs, self.outputs = architecture, inputs, outputs

    @abstractmethod
    def batch(self, genomes: Genomes) -> Batch:
        """Return the genomes' circuits and weights."""

    def checked(self, genomes: Genomes) -> Genomes:
        """Return genomes from outside the package as `batch` takes them, or raise `ModevoError`."""
        return genomes

    @abstractmethod
    def join(self, populations: Sequence[Any]) -> Any:
        """Return the genomes of several populations, each of which may also be a list, as one."""

    @abstractmethod
    def dump(self, genome: Genome) -> Any:
        """Return the genome as plain data."""

    @abstractmethod
    def parse(self, data: Any, source: str) -> Genome:
        """Return the genome that `dump` gave this data for. Raises `ModevoError`, naming `source`, for any other."""

    def decode(self, genome: Genome) -> tuple[Circuit, Floats]:
        """Return the genome's circuit, and the weights of its SUM units in order."""
        return self.batch([genome]).decoded(0)

    def sizes(self, genomes: Genomes) -> Sizes:
        """Return each genome's weights that are neither 0 nor biases, and its modules that compete, or else 1."""
        batch = self.batch(genomes)
        connections, modules = np.zeros((2, len(genomes)), np.int64)
        for start in np.unique(batch.code_start):
            alike = np.flatnonzero(batch.code_start == start)
            units = list(batch.decoded(alike[0])[0].units())
            links = np.flatnonzero([row != ONE for unit in units if unit.kind == Kind.SUM for row in unit.sources])
            connections[alike] = np.count_nonzero(batch.weights[batch.weight_start[alike, None] + links], axis=1)
            modules[alike] = sum(len(unit.sources) // 2 for unit in units if unit.kind == Kind.WINNER) or 1
        return Sizes(connections, modules)

"""What a network gives the rest of the package: genomes as circuits, and as plain data."""

from abc import ABC, abstractmethod
from collections.abc import Sequence, Sized
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from modevo_ros.files.schema import Choice
from modevo_ros.kernels.layout import Floats
from modevo_ros.networks.circuit import LENGTH, WEIGHTS, Circuit
from modevo_ros.networks.ports import Ports

Genome: TypeAlias = Any
"""A float32 vector of weights for a fixed topology, or a ModNet chromosome. It is never changed in place."""
Genomes: TypeAlias = Sequence[Genome] | Floats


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
    """Where each begins, when they lie end to end."""
    return np.cumsum([0, *map(len, parts)], dtype=np.int64)[:-1]


class Runnable(Protocol):
    """All that the rollout needs of a network."""

    inputs: Ports
    outputs: Ports

    def batch(self, genomes: Genomes) -> Batch: ...


@dataclass(frozen=True)
class Architecture(Choice):
    """The `network` section of a config."""

    tag: ClassVar[str] = "architecture"
    options: ClassVar[dict[str, str]] = {
        "feedforward": "modevo_ros.networks.layered:Feedforward",
        "hidden": "modevo_ros.networks.layered:Hidden",
        "recurrent": "modevo_ros.networks.layered:Recurrent",
        "designed_modular": "modevo_ros.networks.layered:DesignedModular",
        "emergent_modular": "modevo_ros.networks.layered:EmergentModular",
        "mlp": "modevo_ros.networks.layered:Mlp",
        "modnet": "modevo_ros.networks.modnet.network:Modnet",
        "pid": "modevo_ros.networks.pid:Pid",
    }
    algorithms: ClassVar[tuple[str, ...]]
    """The values of `search.algorithm` that can evolve it; the first is the default."""
    breeding_keys: ClassVar[tuple[str, ...]] = ()
    """Settings that do not change what a genome computes, so an ancestor's may differ."""

    def build(self, inputs: Ports, outputs: Ports) -> "Network":
        """Raises `SettingError` if these settings do not suit the ports."""
        raise NotImplementedError


class Network(ABC):
    """An architecture, fitted to a task's ports."""

    def __init__(self, architecture: Architecture, inputs: Ports, outputs: Ports) -> None:
        self.architecture, self.inputs, self.outputs = architecture, inputs, outputs

    @abstractmethod
    def batch(self, genomes: Genomes) -> Batch:
        """The genomes' circuits and weights."""

    def checked(self, genomes: Genomes) -> Genomes:
        """Return genomes from outside the package as `batch` takes them, or raise `ModevoError`."""
        return genomes

    @abstractmethod
    def join(self, populations: Sequence[Any]) -> Genomes:
        """What a search asked for on several islands, as one population."""

    @abstractmethod
    def dump(self, genome: Genome) -> Any:
        """The genome as plain data."""

    @abstractmethod
    def parse(self, data: Any, source: str) -> Genome:
        """The reverse of `dump`. Raises `ModevoError`, naming `source`, for anything but a valid genome."""

    def decode(self, genome: Genome) -> tuple[Circuit, Floats]:
        """The genome's circuit, and the weights of its SUM units in order."""
        return self.batch([genome]).decoded(0)

"""ModNet's three lists (the paper's section 1.1), and what their 8-bit genes stand for. Nothing here is mutable."""

from typing import NamedTuple

import numpy as np

# Ours. The first four keep a circuit under `MAX_WEIGHTS`.
MAX_MODULES = 128
MAX_PORTS = 16  # a module's inputs, and its outputs
MAX_HIDDEN = 16
MAX_SYNAPSES = 96  # a module's connections, counted once for each target
MAX_JUNCTIONS = 2 * MAX_MODULES * MAX_PORTS
MAX_TASK_PORTS = 10_000  # a task's inputs and outputs together
MAX_POOL = 256

# The value of each gene from 0 to 255. The paper gives the 8 bits; the ranges are ours.
_GENES = np.arange(256)
WEIGHTS = (_GENES - 127.5) / 25.5  # −5 to 5
SLOPES = 2.0 ** ((_GENES - 128) / 24)  # 1/40 to 39
TIME_CONSTANTS = 2.0 ** (_GENES / 32)  # 1 to 250 updates
UNIT_SLOPE, NO_LAG = 128, 0


class Connection(NamedTuple):
    """One weight, from a neuron to each (neuron, sign) of `targets`. It takes the slope of its first target."""

    source: int
    targets: tuple[tuple[int, int], ...]


class Shape(NamedTuple):
    """A module's structure. Its neurons are numbered inputs first, then outputs, then hidden ones."""

    inputs: int
    outputs: int
    hidden: int
    connections: tuple[Connection, ...]

    @property
    def ports(self) -> tuple[int, int]:
        return self.inputs, self.outputs

    @property
    def first_hidden(self) -> int:
        return self.inputs + self.outputs

    @property
    def neurons(self) -> int:
        return self.inputs + self.outputs + self.hidden

    @property
    def synapses(self) -> int:
        return sum(len(connection.targets) for connection in self.connections)


class Model(NamedTuple):
    """A model-module. Its `name` is its lineage's: mutation and crossover keep it."""

    name: str
    shape: Shape
    weights: bytes  # for each connection
    slopes: bytes  # for each output and hidden neuron
    time_constants: bytes  # for each hidden neuron; a port's neuron may belong to several modules, and has none
    open: bool  # its structure was left to evolution


class Links(NamedTuple):
    """The network's neuron that each of a module's ports is fused with. Ports that name one neuron become one.

    Neuron 0 is the bias. The network's inputs and outputs follow, and any later number is a junction between modules.
    """

    sources: tuple[int, ...]
    targets: tuple[int, ...]


class Chromosome(NamedTuple):
    models: tuple[Model, ...]
    modules: tuple[int, ...]  # each is a copy of the model-module with this index, and shares its genes
    links: tuple[Links, ...]  # for each module

    def without_module(self, index: int) -> "Chromosome":
        models, modules, links = self
        return Chromosome(models, modules[:index] + modules[index + 1 :], links[:index] + links[index + 1 :])

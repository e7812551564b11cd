"""ModNet's three lists (the paper's section 1.1), and what their 8-bit genes stand for. Nothing here is mutable."""

import re

import numpy as np

from modevo_ros.kernels.values import record, without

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


_BORN = re.compile(r"(.*)_g(\d+)(?:i(\d+))?_(\d+)")
_KIND_LENGTH = 32  # letters, which leaves room in a name for the numbers


@record
class Span:
    """The whole numbers from `start` to `stop` − 1."""

    start: int
    stop: int


@record
class Lineage:
    """What a model-module and its descendants share. Mutation and crossover keep it.

    `d_g12i2_3` came from the pool's `d` in generation 12, on island 2, and the serial 3 tells it from others born then.
    A name of any other form has the serial 0, and is all in `stem`.
    """

    stem: str
    kind: str  # the stem of the new lineages that come from this one
    generation: int
    island: int
    serial: int

    @classmethod
    def named(cls, name: str) -> "Lineage":
        """Return the lineage that has this name."""
        parts = _BORN.fullmatch(name)
        kind = (parts[1] if parts else name)[:_KIND_LENGTH]
        numbers = [int(number) for number in parts.groups(0)[1:]] if parts else [0, 0, 0]
        born = cls(kind, kind, *numbers)
        return born if born.name == name and max(numbers) < 2**63 else cls(name, kind, 0, 0, 0)

    @property
    def name(self) -> str:
        island = f"i{self.island}" if self.island else ""
        return f"{self.stem}_g{self.generation}{island}_{self.serial}" if self.serial else self.stem


@record
class Target:
    """A neuron that a connection drives, with its weight (`sign` 1) or with the opposite (−1)."""

    neuron: int
    sign: int


@record
class Connection:
    """One weight, from the neuron `source` to each of `targets`. It takes the slope of its first target."""

    source: int
    targets: tuple[Target, ...]


@record
class Shape:
    """A module's structure. Its neurons are numbered inputs first, then outputs, then hidden ones."""

    inputs: int
    outputs: int
    hidden: int
    connections: tuple[Connection, ...]

    @property
    def ports(self) -> tuple[int, int]:
        """The numbers of inputs and of outputs."""
        return self.inputs, self.outputs

    @property
    def first_hidden(self) -> int:
        """The number of the first hidden neuron."""
        return self.inputs + self.outputs

    @property
    def neurons(self) -> int:
        """How many neurons there are, with the ports."""
        return self.inputs + self.outputs + self.hidden

    @property
    def synapses(self) -> int:
        """The number of connections, each counted once for each of its targets."""
        count = 0
        for connection in self.connections:
            count += len(connection.targets)
        return count


@record
class Model:
    """A model-module: a structure and its genes, each from 0 to 255."""

    lineage: Lineage
    shape: Shape
    weights: tuple[int, ...]  # for each connection
    slopes: tuple[int, ...]  # for each output and hidden neuron
    time_constants: tuple[int, ...]  # for each hidden neuron; a port's may belong to several modules, and has none
    open: bool  # its structure was left to evolution

    @property
    def name(self) -> str:
        return self.lineage.name


@record
class Links:
    """The network's neuron that each of a module's ports is fused with. Ports that name one neuron become one.

    Neuron 0 is the bias. The network's inputs and outputs follow, and any later number is a junction between modules.
    """

    sources: tuple[int, ...]
    targets: tuple[int, ...]


@record
class Chromosome:
    """ModNet's genome: the list of model-modules, the list of modules and the list of links."""

    models: tuple[Model, ...]
    modules: tuple[int, ...]  # each is a copy of the model-module with this index, and shares its genes
    links: tuple[Links, ...]  # for each module

    def without_module(self, index: int) -> "Chromosome":
        """Return the chromosome without one module and its links. Its model-module stays."""
        return Chromosome(self.models, without(self.modules, index), without(self.links, index))


@record
class Blueprint:
    """A module of a pool: a model-module with a `Span` of starting values in place of each gene.

    Evolution chooses what it leaves open: a gene whose span is empty, or all connections if it has none.
    """

    lineage: Lineage
    shape: Shape
    weights: tuple[Span, ...]
    slopes: tuple[Span, ...]
    time_constants: tuple[Span, ...]
    open: bool

    @property
    def name(self) -> str:
        return self.lineage.name

"""ModNet's settings, and its chromosomes as circuits and as plain data."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from modevo_ros.errors import ModevoError
from modevo_ros.files.schema import Place, SettingError, parse_at, pointing_into, setting
from modevo_ros.kernels.values import for_each, pack
from modevo_ros.kernels.values.packing import join_numbers
from modevo_ros.networks.modnet.chromosome import (
    MAX_HIDDEN,
    MAX_MODULES,
    MAX_TASK_PORTS,
    Chromosome,
)
from modevo_ros.networks.modnet.decoding import Decoding, count_live_parts, decode, live_parts
from modevo_ros.networks.modnet.notation import WrittenChromosome, dump_model
from modevo_ros.networks.modnet.pattern import Pattern
from modevo_ros.networks.modnet.pool import Pool
from modevo_ros.networks.modnet.population import Population
from modevo_ros.networks.network import Architecture, Batch, Genomes, Network, Sizes
from modevo_ros.networks.ports import Ports, names

DEFAULT_POOL = ["pid", "unspecified"]


@dataclass(frozen=True)
class Modnet(Architecture):
    """The settings of ModNet: tanh neurons in modules, whose number, wiring and insides evolve."""

    breeding_keys: ClassVar[tuple[str, ...]] = (
        "slopes",
        "time_constants",
        "bias",
        "max_modules",
        "max_hidden",
        "pattern",
        "pool",
    )

    slopes: bool = setting(True, "Each neuron's slope evolves.")
    time_constants: bool = setting(True, "Each hidden neuron's time constant evolves.")
    bias: bool | None = setting(None, "Modules may read a constant 1. By default, if an input is never negative.")
    updates: int = setting(1, "Updates in each control step; a connection takes one.", low=1, high=16)
    max_modules: int = setting(32, "Most modules, and most model-modules.", low=1, high=MAX_MODULES)
    max_hidden: int = setting(4, "A module grows to at most this many hidden neurons.", low=0, high=MAX_HIDDEN)
    pattern: Pattern = field(default_factory=Pattern, metadata={"doc": "Where modules are first tried."})
    pool: Pool = field(
        default_factory=lambda: Pool.from_plain(DEFAULT_POOL, Place("the default pool")),
        metadata={"doc": "The modules that evolution starts from: names, files, champions or sections."},
    )

    def __post_init__(self) -> None:
        if len(self.pattern.lines) > self.max_modules:
            lines = len(self.pattern.lines)
            raise SettingError("max_modules", f"is {self.max_modules}, but the pattern has {lines} lines. Raise it.")

    def build(self, inputs: Ports, outputs: Ports) -> "ModularNetwork":
        return ModularNetwork(self, inputs, outputs)


class ModularNetwork(Network):
    """ModNet for one task's ports. Its genomes are `Chromosome`s.

    Attributes:
        sensors: The numbers of the neurons that hold the inputs, and of the bias if modules may read it.
        motors: The numbers of the neurons that give the outputs.
        routes: The connectivity pattern, in terms of those numbers.
    """

    architecture: Modnet

    def __init__(self, architecture: Modnet, inputs: Ports, outputs: Ports) -> None:
        super().__init__(architecture, inputs, outputs)
        if len(inputs) + len(outputs) > MAX_TASK_PORTS:
            raise SettingError("", f"has over {MAX_TASK_PORTS:,} inputs and outputs. Give the task fewer.")
        self.neurons: list[str] = []
        """The names of the bias, inputs and outputs. One that is taken gets a prime."""
        for name in ("bias", *names(inputs), *names(outputs)):
            while name in self.neurons:
                name += "'"
            self.neurons.append(name)
        bias = any(port.low >= 0 for port in inputs) if architecture.bias is None else architecture.bias
        self.sensors = range(0 if bias else 1, 1 + len(inputs))
        self.motors = range(self.sensors.stop, len(self.neurons))
        self.routes = architecture.pattern.routes(architecture.pool, self.neurons, self.motors.start)

    def checked(self, genomes: Genomes) -> Genomes:
        are_chromosomes = isinstance(genomes, Population) or all(isinstance(each, Chromosome) for each in genomes)
        if not (len(genomes) and are_chromosomes):
            raise ModevoError(
                "ModNet's genomes are chromosomes, not rows of weights. For those, set network.architecture=mlp."
            )
        return genomes

    @functools.cached_property
    def _decoding(self) -> Decoding:
        return Decoding.of(len(self.inputs), len(self.outputs), self.architecture.updates)

    @functools.cached_property
    def _packed_decoding(self) -> bytes:
        return pack(Decoding, self._decoding)

    def batch(self, genomes: Genomes) -> Batch:
        """Return the genomes' circuits, in which genomes of the same structure share their code.

        Only a `Population` is decoded by a kernel. So a controller, which has one chromosome, never waits for the
        decoder to compile.
        """
        if isinstance(genomes, Population):
            codes, weights = for_each(decode, genomes.packed, self._packed_decoding).T.tolist()
        else:
            decoded = [decode(genome, self._decoding) for genome in genomes]
            codes = [pack(list[int], code) for code, _ in decoded]
            weights = [pack(list[float], each) for _, each in decoded]
        circuits = dict.fromkeys(codes)
        code, starts = join_numbers(circuits, np.int64)
        code_start = np.fromiter(map(dict(zip(circuits, starts.tolist(), strict=True)).get, codes), np.int64)
        all_weights, weight_start = join_numbers(weights, np.float64)
        return Batch(code.astype(np.int32), code_start, all_weights.astype(np.float32), weight_start, synchronous=True)

    def join(self, populations: Sequence[Genomes]) -> Population:
        return Population.joined([Population.of(genomes) for genomes in populations])

    def sizes(self, genomes: Genomes) -> Sizes:
        """Return how many connections and modules of each genome lie on a path from an input to an output.

        There is one connection for each target of a shared weight, and for each copy of a model-module.
        """
        counts = for_each(count_live_parts, Population.of(genomes).packed, self._packed_decoding)
        return Sizes(*join_numbers(counts.tolist(), np.int64)[0].reshape(-1, 2).T)

    def live_modules(self, genome: Chromosome) -> list[int]:
        """Return the indices of the modules that lie on a path from an input to an output."""
        return list(live_parts(genome, self._decoding)[1])

    def label(self, neuron: int) -> str | int:
        """Return how a file names a neuron: by its port's name, or by its number among the junctions, from 0."""
        return self.neurons[neuron] if neuron < len(self.neurons) else neuron - len(self.neurons)

    def dump(self, genome: Chromosome) -> dict[str, Any]:
        return {
            "models": [dump_model(model) for model in genome.models],
            "modules": [genome.models[model].name for model in genome.modules],
            "links": [
                {"from": [*map(self.label, links.sources)], "to": [*map(self.label, links.targets)]}
                for links in genome.links
            ],
        }

    def parse(self, data: Any, source: str) -> Chromosome:
        place = Place(source, "genome")
        written = parse_at(WrittenChromosome, data, place)
        with pointing_into(data, place):
            return written.read(self.neurons, self.motors.start)

"""Modules and chromosomes as plain data. Pools and controller files share the notation, so a champion can be a pool.

`files/schema.py` checks the keys and types against the dataclasses here, and their methods check what the names mean.
"""

import re
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from modevo_ros.errors import suggest
from modevo_ros.files.schema import COMMA, Notation, Place, SettingError, parse_at
from modevo_ros.networks.modnet.chromosome import (
    MAX_HIDDEN,
    MAX_JUNCTIONS,
    MAX_MODULES,
    MAX_PORTS,
    MAX_SYNAPSES,
    NO_LAG,
    SLOPES,
    TIME_CONSTANTS,
    UNIT_SLOPE,
    WEIGHTS,
    Blueprint,
    Chromosome,
    Connection,
    Lineage,
    Links,
    Model,
    Shape,
    Span,
    Target,
)

_SIGNS = {"any": Span(0, 256), "positive": Span(128, 256), "negative": Span(0, 128)}
_OPEN = Span(0, 0)


class Name(str, Notation):
    """The name of a module or of a neuron."""

    @classmethod
    def from_plain(cls, value: Any, place: Place) -> Self:
        if not isinstance(value, str) or not re.fullmatch(r"[^\W\d]\w{0,63}", value):
            found = "is empty" if value is None else f"is {value!r:.70}"
            raise place.error(
                f"{found}; expected a name of up to 64 letters, digits and _ that starts with a letter. "
                "Write several as [a, b]."
            )
        return cls(value)

    def as_plain(self) -> str:
        return str(self)


class Weight(Notation):
    """A weight as it is written: a number, or "any", "positive" or "negative". It is parsed to that float or word."""

    @classmethod
    def from_plain(cls, value: Any, place: Place) -> Any:
        if not isinstance(value, str) or re.search(r"\d", value):
            return parse_at(float, value, place)
        if value and value not in _SIGNS:
            raise place.error(f"is {value!r}; expected a number or a sign. {suggest(value, _SIGNS)}")
        return value or None


@dataclass(frozen=True)
class WrittenConnection:
    """A connection as a file has it, with neurons by name."""

    from_: list[str] = field(metadata={"key": "from", "most": MAX_SYNAPSES})
    to: list[str] = field(metadata={"most": MAX_SYNAPSES})  # a − before a name opposes it
    weight: Weight | None = None

    def read(self, neurons: list[str], inputs: int, key: str) -> tuple[Connection, Span]:
        """Return the connection among these neurons, and the genes that it may start with."""
        ends = [("from", name) for name in self.from_] + [("to", name.removeprefix("-")) for name in self.to]
        for side, name in ends:
            if name not in neurons:
                problem = f"names {name!r}, which is no neuron of this module. {suggest(name, neurons)}"
                raise SettingError(f"{key}.{side}", problem)
            if side == "to" and name in neurons[:inputs]:
                problem = f"names the input '{name}'. A connection ends at an output or a hidden neuron."
                raise SettingError(f"{key}.to", problem)
        if len(self.from_) > 1:
            raise SettingError(f"{key}.from", f"names {len(self.from_)} neurons. Write a connection for each.")
        targets = (Target(neurons.index(name.removeprefix("-")), -1 if name[0] == "-" else 1) for name in self.to)
        weight: Any = "any" if self.weight is None else self.weight
        genes = _SIGNS.get(weight) or _nearest_gene(weight, WEIGHTS, f"{key}.weight")
        return Connection(neurons.index(self.from_[0]), tuple(targets)), genes


@dataclass(frozen=True)
class WrittenModule:
    """A module of a pool, or a model-module of a chromosome."""

    name: Name
    inputs: list[Name] = field(metadata={"most": MAX_PORTS})
    outputs: list[Name] = field(metadata={"most": MAX_PORTS})
    hidden: list[Name] = field(default_factory=list, metadata={"most": MAX_HIDDEN})
    connections: list[WrittenConnection] = field(default_factory=list, metadata={"most": MAX_SYNAPSES})
    slopes: dict[str, float | None] = field(default_factory=dict)
    time_constants: dict[str, float | None] = field(default_factory=dict)
    open: bool | None = None  # by default, if it has no connections

    def blueprint(self) -> Blueprint:
        """Return the module for a pool. Unless evolution made its structure, a neuron that dangles is a mistake."""
        blueprint = self._read()
        if not blueprint.open or (self.hidden and not self.connections):
            _check_paths(blueprint.shape, self._neurons())
        return blueprint

    def model(self) -> Model:
        """Return the module as a model-module, for which every weight must be a number."""
        module = self._read()
        for index, genes in enumerate(module.weights):
            if genes.stop - genes.start > 1:
                raise SettingError(f"connections[{index}]", "has no number for its weight. Give it one.")
        weights = tuple(genes.start for genes in module.weights)
        slopes = tuple(UNIT_SLOPE if genes == _OPEN else genes.start for genes in module.slopes)
        lags = tuple(NO_LAG if genes == _OPEN else genes.start for genes in module.time_constants)
        return Model(module.lineage, module.shape, weights, slopes, lags, module.open)

    def _neurons(self) -> list[str]:
        """Return the names of the inputs, outputs and hidden neurons, in that order. A repeated name is refused."""
        neurons: list[str] = []
        for key in ("inputs", "outputs", "hidden"):
            for name in getattr(self, key):
                if name in neurons:
                    raise SettingError(key, f"names '{name}', which module '{self.name}' already has. Rename one.")
                neurons.append(name)
        return neurons

    def _read(self) -> Blueprint:
        neurons, inputs, outputs = self._neurons(), len(self.inputs), len(self.outputs)
        pairs = [each.read(neurons, inputs, f"connections[{index}]") for index, each in enumerate(self.connections)]
        shape = Shape(inputs, outputs, len(self.hidden), tuple(connection for connection, _ in pairs))
        if shape.synapses > MAX_SYNAPSES:
            problem = f"has {shape.synapses} targets, over the limit of {MAX_SYNAPSES}. Split the module."
            raise SettingError("connections", problem)
        return Blueprint(
            Lineage.named(str(self.name)),
            shape,
            tuple(genes for _, genes in pairs),
            _neuron_genes(self.slopes, neurons[inputs:], SLOPES, "slopes"),
            _neuron_genes(self.time_constants, neurons[inputs + outputs :], TIME_CONSTANTS, "time_constants"),
            not pairs if self.open is None else self.open,
        )


@dataclass(frozen=True)
class WrittenLinks:
    """A module's links as a file has them. Each item is the name of a task's port, or the number of a junction."""

    from_: list[Any] = field(metadata={"key": "from", "most": MAX_PORTS})
    to: list[Any] = field(metadata={"most": MAX_PORTS})

    def read(self, model: Model, ports: list[str], first_output: int) -> Links:
        """Return the links of a copy of `model`. `ports` names the bias, inputs and outputs."""
        ends = []
        sides = ("from", self.from_, model.shape.inputs, 0), ("to", self.to, model.shape.outputs, first_output)
        for key, labels, count, first in sides:
            if len(labels) != count:
                problem = f"links {len(labels)} ports, but '{model.name}' has {count} there. Link each once."
                raise SettingError(key, problem)
            for label in labels:
                if not (type(label) is int and 0 <= label < MAX_JUNCTIONS) and label not in ports[first:]:
                    fix = suggest(label, ports[first:])
                    raise SettingError(key, f"names {label!r}; expected a port's name or a junction's number. {fix}")
            ends.append(tuple(len(ports) + label if type(label) is int else ports.index(label) for label in labels))
        return Links(*ends)


@dataclass(frozen=True)
class WrittenChromosome:
    """A chromosome as a controller file or a checkpoint has it."""

    models: list[WrittenModule] = field(metadata={"most": MAX_MODULES})
    modules: list[str] = field(metadata={"most": MAX_MODULES})  # the name of each one's model-module
    links: list[WrittenLinks] = field(metadata={"most": MAX_MODULES})

    def read(self, ports: list[str], first_output: int) -> Chromosome:
        """Return the chromosome. `ports` names the bias, inputs and outputs."""
        known: list[str] = [model.name for model in self.models]
        if len(set(known)) < len(known):
            raise SettingError("models", "has two model-modules of one name. Rename one.")
        for index, name in enumerate(self.modules):
            if name not in known:
                problem = f"is {name!r}, which is no model-module. {suggest(name, known)}"
                raise SettingError(f"modules[{index}]", problem)
        if len(self.links) != len(self.modules):
            problem = f"has {len(self.links)} items for {len(self.modules)} modules. Give each module one."
            raise SettingError("links", problem)
        models = tuple(_within(f"models[{index}]", each.model) for index, each in enumerate(self.models))
        modules = tuple(map(known.index, self.modules))
        links = [
            _within(f"links[{index}]", each.read, models[modules[index]], ports, first_output)
            for index, each in enumerate(self.links)
        ]
        return Chromosome(models, modules, tuple(links))


def _within(key: str, read: Any, *arguments: Any) -> Any:
    """Return `read(*arguments)`, and put `key` before the key of any `SettingError` that it raises."""
    try:
        return read(*arguments)
    except SettingError as error:
        raise error.within(key) from None


def _check_paths(shape: Shape, neurons: list[str]) -> None:
    """Raise `SettingError` if a neuron lies on no path from an input to an output."""
    ends = [(each.source, target.neuron) for each in shape.connections for target in each.targets]
    driven, heard = set(range(shape.inputs)), set(range(shape.inputs, shape.first_hidden))
    for _ in neurons:
        driven |= {target for source, target in ends if source in driven}
        heard |= {source for source, target in ends if target in heard}
    for neuron, name in enumerate(neurons):
        if neuron not in driven or neuron not in heard:
            gap = "no input leads to it" if neuron not in driven else "it leads to no output"
            raise SettingError("connections", f"leaves '{name}' dangling: {gap}. Connect it, or remove it.")


def _neuron_genes(given: dict[str, Any], neurons: list[str], table: NDArray[np.float64], key: str) -> tuple[Span, ...]:
    """Return each neuron's gene for the value that is `given` by its name, or an empty span if none is."""
    if given and not neurons:
        raise SettingError(key, "is given, but the module has no hidden neuron. Remove it.")
    for name in given:
        if name not in neurons:
            fix = COMMA if name.isdigit() else suggest(name, neurons)
            raise SettingError(f"{key}.{name}", f"is not a known key. {fix}")
    return tuple(_OPEN if given.get(n) is None else _nearest_gene(given[n], table, f"{key}.{n}") for n in neurons)


def _nearest_gene(number: float, table: NDArray[np.float64], key: str) -> Span:
    """Return a span of the one gene whose value in `table` is nearest to `number`."""
    low, high = _written(table[0]), _written(table[-1])
    if not low <= number <= high:
        raise SettingError(key, f"is {number:g}; it must be from {low:g} to {high:g}.")
    gene = int(np.abs(table - number).argmin())
    return Span(gene, gene + 1)


def _written(value: float) -> float:
    """Return the value to four digits, which tell any two genes apart."""
    return float(f"{value:.4g}")


_WEIGHTS, _SLOPES, _TIME_CONSTANTS = ([_written(value) for value in t] for t in (WEIGHTS, SLOPES, TIME_CONSTANTS))


def neuron_names(shape: Shape) -> list[str]:
    """Return the names that `dump_model` gives to a module's neurons."""
    kinds = (("in", shape.inputs), ("out", shape.outputs), ("h", shape.hidden))
    return [f"{kind}{number}" for kind, count in kinds for number in range(1, count + 1)]


def dump_model(model: Model) -> dict[str, Any]:
    """Return a model-module as the plain data of a `WrittenModule`."""
    shape, names = model.shape, neuron_names(model.shape)
    hidden = names[shape.first_hidden :]
    connections = [
        {
            "from": names[each.source],
            "to": ["-" * (end.sign < 0) + names[end.neuron] for end in each.targets],
            "weight": _WEIGHTS[gene],
        }
        for each, gene in zip(shape.connections, model.weights, strict=True)
    ]
    return {
        "name": model.name,
        "inputs": names[: shape.inputs],
        "outputs": names[shape.inputs : shape.first_hidden],
        "hidden": hidden,
        "connections": connections,
        "slopes": {name: _SLOPES[gene] for name, gene in zip(names[shape.inputs :], model.slopes, strict=True)},
        "time_constants": {
            name: _TIME_CONSTANTS[gene] for name, gene in zip(hidden, model.time_constants, strict=True)
        },
        "open": model.open,
    }

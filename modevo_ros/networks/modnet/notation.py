"""A model-module as plain data. Pools and controller files share the notation, so a champion can serve as a pool."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from modevo_ros.errors import suggest
from modevo_ros.files.schema import COMMA, Place, parse_at
from modevo_ros.networks.modnet.chromosome import (
    MAX_HIDDEN,
    MAX_PORTS,
    MAX_SYNAPSES,
    NO_LAG,
    SLOPES,
    TIME_CONSTANTS,
    UNIT_SLOPE,
    WEIGHTS,
    Blueprint,
    Connection,
    Lineage,
    Model,
    Shape,
    Span,
    Target,
)

_NAME = re.compile(r"[^\W\d]\w{0,63}")
_SIGNS = {"any": Span(0, 256), "positive": Span(128, 256), "negative": Span(0, 128)}
_MODULE_KEYS = ("name", "inputs", "outputs", "hidden", "connections", "slopes", "time_constants", "open")

Entry = tuple[Any, Place]


def entries(value: Any, place: Place, keys: Sequence[str], required: int) -> dict[str, Entry]:
    """Each key's value, or None, and its place. The first `required` keys must be there."""
    if not isinstance(value, dict):
        raise place.error(f"is {value!r:.60}; expected a section with the keys {', '.join(keys)}.")
    for key in value:
        if key not in keys:
            fix = COMMA if str(key).isdigit() else suggest(key, keys)
            raise place.child(key).error(f"is not a known key. {fix}")
    here = Place(place.child(next(iter(value), "")).source, place.key, place.folder)
    found = {key: (None, here.child(key)) for key in keys} | {key: (value[key], here.child(key)) for key in value}
    for key in keys[:required]:
        if found[key][0] in (None, []):
            raise found[key][1].error("is missing. Add it.")
    return found


def listed(value: Any) -> list[Any]:
    """A list of one may be written without its brackets."""
    return value if isinstance(value, list) else [] if value is None else [value]


def parse_name(value: Any, place: Place) -> str:
    if not isinstance(value, str) or not _NAME.fullmatch(value):
        raise place.error(
            f"has {value!r:.70}; expected a name of up to 64 letters, digits and _ that starts with a letter. "
            "Write several as [a, b]."
        )
    return str(value)


def parse_blueprint(value: Any, place: Place, *, evolved: bool = False) -> Blueprint:
    """An `evolved` module may hold neurons that lead nowhere; in a written one they are mistakes."""
    found = entries(value, place, _MODULE_KEYS, required=3)
    name = parse_name(*found["name"])
    neurons: list[str] = []
    counts = []
    for key, limit in (("inputs", MAX_PORTS), ("outputs", MAX_PORTS), ("hidden", MAX_HIDDEN)):
        given, here = listed(found[key][0]), found[key][1]
        if len(given) > limit:
            raise here.error(f"has {len(given)} neurons, over the limit of {limit}. Split the module.")
        for neuron in given:
            if parse_name(neuron, here) in neurons:
                raise here.error(f"names '{neuron}', which module '{name}' already has. Rename one.")
            neurons.append(neuron)
        counts.append(len(given))
    inputs, outputs, hidden = counts

    given, here = found["connections"]
    pairs = [_connection(item, here.item(i), neurons, inputs) for i, item in enumerate(listed(given))]
    shape = Shape(inputs, outputs, hidden, tuple(connection for connection, _ in pairs))
    if shape.synapses > MAX_SYNAPSES:
        raise here.error(f"has {shape.synapses} targets, over the limit of {MAX_SYNAPSES}. Split the module.")
    is_open = not pairs if found["open"][0] is None else parse_at(bool, *found["open"])
    if not (evolved or (is_open and pairs)):
        _check_paths(shape, neurons, is_open, here)
    return Blueprint(
        Lineage.named(name),
        shape,
        tuple(weight for _, weight in pairs),
        _neuron_genes(*found["slopes"], neurons[inputs:], SLOPES),
        _neuron_genes(*found["time_constants"], neurons[inputs + outputs :], TIME_CONSTANTS),
        is_open,
    )


def _connection(value: Any, place: Place, neurons: list[str], inputs: int) -> tuple[Connection, Span]:
    found = entries(value, place, ("from", "to", "weight"), required=2)

    def number(name: Any, key: str) -> int:
        if name not in neurons:
            raise found[key][1].error(f"names {name!r}, which is no neuron of this module. {suggest(name, neurons)}")
        return neurons.index(name)

    source, *others = (number(name, "from") for name in listed(found["from"][0]))
    if others:
        raise found["from"][1].error(f"names {1 + len(others)} neurons. Write a connection for each.")
    targets = []
    for name in map(str, listed(found["to"][0])):
        targets.append(Target(number(name.removeprefix("-"), "to"), -1 if name.startswith("-") else 1))
        if targets[-1].neuron < inputs:
            raise found["to"][1].error(f"names the input '{name}'. A connection ends at an output or a hidden neuron.")
    weight, here = found["weight"]
    if weight is None or (isinstance(weight, str) and not re.search(r"\d", weight)):
        if (weight or "any") not in _SIGNS:
            raise here.error(f"is {weight!r}; expected a number or a sign. {suggest(weight, _SIGNS)}")
        return Connection(source, tuple(targets)), _SIGNS[weight or "any"]
    gene = _nearest_gene(weight, here, WEIGHTS)
    return Connection(source, tuple(targets)), Span(gene, gene + 1)


def _check_paths(shape: Shape, neurons: list[str], is_open: bool, place: Place) -> None:
    if is_open and not shape.hidden:
        return
    ends = [(each.source, target.neuron) for each in shape.connections for target in each.targets]
    driven, heard = set(range(shape.inputs)), set(range(shape.inputs, shape.first_hidden))
    for _ in neurons:
        driven |= {target for source, target in ends if source in driven}
        heard |= {source for source, target in ends if target in heard}
    for neuron, name in enumerate(neurons):
        if neuron not in driven or neuron not in heard:
            gap = "no input leads to it" if neuron not in driven else "it leads to no output"
            raise place.error(f"leaves '{name}' dangling: {gap}. Connect it, or remove it.")


def _neuron_genes(value: Any, place: Place, neurons: list[str], table: NDArray[np.float64]) -> tuple[Span, ...]:
    if value and not neurons:
        raise place.error("is given, but the module has no hidden neuron. Remove it.")
    found = entries(value or {}, place, neurons, required=0)
    genes = [None if found[name][0] is None else _nearest_gene(*found[name], table) for name in neurons]
    return tuple(Span(0, 0) if gene is None else Span(gene, gene + 1) for gene in genes)


def _nearest_gene(value: Any, place: Place, table: NDArray[np.float64]) -> int:
    number = parse_at(float, value, place)
    low, high = _written(table[0]), _written(table[-1])
    if not low <= number <= high:
        raise place.error(f"is {number:g}; it must be from {low:g} to {high:g}.")
    return int(np.abs(table - number).argmin())


def _written(value: float) -> float:
    """Four digits tell any two genes apart."""
    return float(f"{value:.4g}")


_WEIGHTS, _SLOPES, _TIME_CONSTANTS = ([_written(value) for value in t] for t in (WEIGHTS, SLOPES, TIME_CONSTANTS))


def neuron_names(shape: Shape) -> list[str]:
    kinds = (("in", shape.inputs), ("out", shape.outputs), ("h", shape.hidden))
    return [f"{kind}{number}" for kind, count in kinds for number in range(1, count + 1)]


def dump_model(model: Model) -> dict[str, Any]:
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


def parse_model(value: Any, place: Place) -> Model:
    """The reverse of `dump_model`."""
    module = parse_blueprint(value, place, evolved=True)
    for index, genes in enumerate(module.weights):
        if genes.stop - genes.start > 1:
            raise place.child("connections").item(index).error("has no number for its weight. Give it one.")
    return Model(
        module.lineage,
        module.shape,
        tuple(genes.start for genes in module.weights),
        tuple(genes.start if genes.stop else UNIT_SLOPE for genes in module.slopes),
        tuple(genes.start if genes.stop else NO_LAG for genes in module.time_constants),
        module.open,
    )

"""From a chromosome to a circuit. The costly part depends on structure alone, and is cached.

All neurons update at once: y ← y + (tanh(slope · Σ weight · source) − y) / time constant.
"""

import functools
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from modevo_ros.kernels.layout import Floats
from modevo_ros.networks.circuit import Activation, Circuit, Kind, Unit
from modevo_ros.networks.modnet.chromosome import SLOPES, TIME_CONSTANTS, UNIT_SLOPE, WEIGHTS, Chromosome, Links, Shape

_VALUES = np.concatenate([WEIGHTS, -WEIGHTS, 1 - 1 / TIME_CONSTANTS, 1 / TIME_CONSTANTS]).astype(np.float32)
_SAME, _OPPOSITE, _KEEP, _TAKE = range(0, 1024, 256)  # the parts of _VALUES
_SLOPES = SLOPES.astype(np.float32)
_NO_SLOPE = bytes([UNIT_SLOPE])  # gene 0 of every genome, for weights that take no slope


class Synapse(NamedTuple):
    """A weight of the circuit is `_VALUES[table + genes[gene]] · _SLOPES[genes[slope]]`."""

    source: int
    module: int
    table: int
    gene: int
    slope: int


class Topology(NamedTuple):
    circuit: Circuit
    recipe: NDArray[np.intp]  # rows: each weight's table, gene and slope
    modules: frozenset[int]  # those on a path from an input to an output


def topology_of(chromosome: Chromosome, inputs: int, outputs: int, updates: int) -> Topology:
    used = tuple([(model.shape, any(model.time_constants)) for model in chromosome.models])
    return _topology(used, chromosome.modules, chromosome.links, inputs, outputs, updates)


def weights_of(chromosome: Chromosome, topology: Topology) -> Floats:
    parts = [model.weights + model.slopes + model.time_constants for model in chromosome.models]
    genes = np.frombuffer(_NO_SLOPE + b"".join(parts), np.uint8)
    table, gene, slope = topology.recipe
    return _VALUES[table + genes[gene]] * _SLOPES[genes[slope]]


@functools.lru_cache(maxsize=2048)
def _topology(
    models: tuple[tuple[Shape, bool], ...],
    modules: tuple[int, ...],
    links: tuple[Links, ...],
    inputs: int,
    outputs: int,
    updates: int,
) -> Topology:
    motors = range(1 + inputs, 1 + inputs + outputs)
    incoming, lags = _fuse(models, modules, links, motors.stop)
    incoming = _prune(incoming, range(motors.start), motors)
    rows = {neuron: neuron for neuron in range(motors.stop)}
    for neuron in incoming:
        rows.setdefault(neuron, len(rows))

    units: list[Unit] = []
    weights: list[tuple[int, ...]] = []
    spare, waiting = len(rows), []

    def commit(neuron: int, new_value: int) -> None:
        if neuron in lags:
            units.append(Unit(Kind.SUM, Activation.LINEAR, rows[neuron], (rows[neuron], new_value)))
            weights.extend([(_KEEP, lags[neuron], 0), (_TAKE, lags[neuron], 0)])
        else:
            units.append(Unit(Kind.COPY, Activation.LINEAR, rows[neuron], (new_value,)))

    for neuron, still_read in _readers_first(incoming):
        target = spare if still_read or neuron in lags else rows[neuron]
        units.append(Unit(Kind.SUM, Activation.TANH, target, [rows[synapse.source] for synapse in incoming[neuron]]))
        weights += [synapse[2:] for synapse in incoming[neuron]]
        if still_read:
            waiting.append((neuron, spare))
            spare += 1
        elif neuron in lags:
            commit(neuron, spare)
    for neuron, row in waiting:
        commit(neuron, row)
    live = frozenset(synapse.module for synapses in incoming.values() for synapse in synapses)
    return Topology(Circuit.of(inputs, units, motors, updates), np.array(weights, np.intp).reshape(-1, 3).T, live)


def _fuse(
    models: tuple[tuple[Shape, bool], ...], modules: tuple[int, ...], links: tuple[Links, ...], first_junction: int
) -> tuple[dict[int, list[Synapse]], dict[int, int]]:
    """Each neuron's synapses, and the time-constant gene of each that has one."""
    starts = [len(_NO_SLOPE)]
    for shape, _ in models:
        starts.append(starts[-1] + len(shape.connections) + shape.outputs + 2 * shape.hidden)
    free = max([first_junction, *(max(sources + targets) + 1 for sources, targets in links)])
    incoming = defaultdict(list)
    lags: dict[int, int] = {}
    for module, (model, (sources, targets)) in enumerate(zip(modules, links, strict=True)):
        shape, lagging = models[model]
        hidden = range(free, free := free + shape.hidden)
        neurons = (*sources, *targets, *hidden)
        slopes = starts[model] + len(shape.connections) - shape.inputs
        for gene, (source, ends) in enumerate(shape.connections, starts[model]):
            for end, sign in ends:
                table = _SAME if sign > 0 else _OPPOSITE
                incoming[neurons[end]].append(Synapse(neurons[source], module, table, gene, slopes + ends[0][0]))
        if lagging:
            lags.update(zip(hidden, range(starts[model + 1] - shape.hidden, starts[model + 1]), strict=True))
    return incoming, lags


def reached(starts: Iterable[int], onward: Mapping[int, Iterable[int]]) -> set[int]:
    """`starts`, and all that `onward` leads to from them."""
    found = set(starts)
    queue = list(found)
    for neuron in queue:
        for other in onward.get(neuron, ()):
            if other not in found:
                found.add(other)
                queue.append(other)
    return found


def _prune(incoming: dict[int, list[Synapse]], sensors: range, motors: range) -> dict[int, list[Synapse]]:
    """Drop the neurons that no input reaches, which stay at 0, and those that reach no output."""
    readers = defaultdict(list)
    for neuron, synapses in incoming.items():
        for synapse in synapses:
            readers[synapse.source].append(neuron)
    driven = reached(sensors, readers)
    live = driven & reached(motors, {neuron: [s.source for s in synapses] for neuron, synapses in incoming.items()})
    return {
        neuron: [s for s in synapses if s.source in live] for neuron, synapses in incoming.items() if neuron in live
    }


def _readers_first(incoming: dict[int, list[Synapse]]) -> Iterable[tuple[int, bool]]:
    """An order in which neurons update in place and still see old values. One in a loop is `still_read` later."""
    sources = {neuron: {s.source for s in synapses} - {neuron} for neuron, synapses in incoming.items()}
    readers = dict.fromkeys(incoming, 0)
    for read in sources.values():
        for source in read & readers.keys():
            readers[source] += 1
    while readers:
        neuron = min(readers, key=readers.__getitem__)
        yield neuron, readers.pop(neuron) > 0
        for source in sources[neuron] & readers.keys():
            readers[source] -= 1

"""From a chromosome to a circuit: fuse the modules into one network, prune it, and write its units.

All neurons update at once: y ← y + (tanh(slope · Σ weight · source) − y) / time constant.
"""

import numpy as np

from modevo_ros.kernels.values import appended, record, repeated, routine
from modevo_ros.networks.circuit import HEADER, INPUTS, LENGTH, OUTPUTS, ROWS, UPDATES, WEIGHTS, Activation, Kind
from modevo_ros.networks.modnet import chromosome as genes
from modevo_ros.networks.modnet.chromosome import NO_LAG, Chromosome

_SUM, _COPY, _LINEAR, _TANH = map(int, (Kind.SUM, Kind.COPY, Activation.LINEAR, Activation.TANH))
_UNIT_WORDS = 4  # before a unit's sources


@record
class Decoding:
    """All that decoding needs besides a chromosome: the network's settings, and the value of each gene."""

    inputs: int
    outputs: int
    updates: int
    weights: tuple[float, ...]
    slopes: tuple[float, ...]
    time_constants: tuple[float, ...]

    @classmethod
    def of(cls, inputs: int, outputs: int, updates: int) -> "Decoding":
        """Return the decoding for a network with so many inputs, outputs, and updates in each control step.

        Weights and slopes are rounded to float32 before they are multiplied, as stored controllers expect.
        """
        tables = (genes.WEIGHTS.astype(np.float32), genes.SLOPES.astype(np.float32), genes.TIME_CONSTANTS)
        return cls(inputs, outputs, updates, *(tuple(table.tolist()) for table in tables))


@record
class Wire:
    """A synapse between two of the network's neurons, and the module that it belongs to."""

    source: int
    target: int
    weight: float  # times its slope
    module: int


@record
class Wiring:
    """The network as neurons: the bias, the inputs, the outputs, the junctions, then each module's hidden ones."""

    wires: list[Wire]
    time_constants: list[int]  # each neuron's gene


@routine
def fuse(chromosome: Chromosome, decoding: Decoding) -> Wiring:
    """Return the network in which all ports that are linked to one neuron have become that neuron."""
    first_hidden, hidden, synapses = 1 + decoding.inputs + decoding.outputs, 0, 0
    for module in range(len(chromosome.modules)):
        shape, links = chromosome.models[chromosome.modules[module]].shape, chromosome.links[module]
        hidden, synapses = hidden + shape.hidden, synapses + shape.synapses
        for neuron in links.sources + links.targets:
            first_hidden = max(first_hidden, neuron + 1)
    wires, time_constants, count = repeated(Wire(0, 0, 0.0, 0), synapses), repeated(NO_LAG, first_hidden + hidden), 0
    for module in range(len(chromosome.modules)):
        model, links = chromosome.models[chromosome.modules[module]], chromosome.links[module]
        neurons = links.sources + links.targets  # the network's number for each of the module's neurons
        for gene in model.time_constants:
            neurons, time_constants[first_hidden] = appended(neurons, first_hidden), gene
            first_hidden += 1
        for index in range(len(model.weights)):
            connection = model.shape.connections[index]
            slope = model.slopes[connection.targets[0].neuron - model.shape.inputs]
            weight = decoding.weights[model.weights[index]] * decoding.slopes[slope]
            for target in connection.targets:
                wires[count] = Wire(neurons[connection.source], neurons[target.neuron], target.sign * weight, module)
                count += 1
    return Wiring(wires, time_constants)


@routine
def prune(wiring: Wiring, decoding: Decoding) -> Wiring:
    """Return the network with only its live wires: those on a path from an input, or the bias, to an output."""
    driven, heard = repeated(False, len(wiring.time_constants)), repeated(False, len(wiring.time_constants))
    for port in range(1 + decoding.inputs + decoding.outputs):
        driven[port], heard[port] = port <= decoding.inputs, port > decoding.inputs
    spreading, count = True, 0
    while spreading:
        spreading, count = False, 0
        for wire in wiring.wires:
            is_driven, is_heard = driven[wire.source], heard[wire.target]
            count += is_driven & is_heard
            if is_driven and not driven[wire.target]:
                driven[wire.target] = spreading = True
            if is_heard and not heard[wire.source]:
                heard[wire.source] = spreading = True
    live, count = repeated(Wire(0, 0, 0.0, 0), count), 0
    for wire in wiring.wires:
        if driven[wire.source] & heard[wire.target]:
            live[count] = wire
            count += 1
    return Wiring(live, wiring.time_constants)


@routine
def write_circuit(wiring: Wiring, decoding: Decoding) -> tuple[list[int], list[float]]:
    """Return the code and the weights of a pruned network's circuit, in the synchronous form of `circuit.py`."""
    neurons, ports = len(wiring.time_constants), 1 + decoding.inputs + decoding.outputs
    fan_in, read_later = repeated(0, neurons), repeated(False, neurons)
    for wire in wiring.wires:
        fan_in[wire.target] += 1
        read_later[wire.source] |= wire.target > wire.source
    row_of, rows, sum_words, update_words, lagging = repeated(0, neurons), 0, 0, 0, 0
    for neuron in range(neurons):
        row_of[neuron] = rows
        rows += (neuron < ports) | (fan_in[neuron] > 0)
        if fan_in[neuron]:
            lags = wiring.time_constants[neuron] != NO_LAG
            sum_words, lagging = sum_words + _UNIT_WORDS + fan_in[neuron], lagging + lags
            update_words += (_UNIT_WORDS + 1 + lags) * (lags | read_later[neuron])

    sum_at, sum_weight = HEADER + decoding.outputs, 0
    update_at, update_weight = sum_at + sum_words, len(wiring.wires)
    weights = repeated(0.0, update_weight + 2 * lagging)
    code = _empty_code(update_at + update_words, 2 * rows, len(weights), decoding)
    next_source, next_weight = repeated(0, neurons), repeated(0, neurons)
    for neuron in range(neurons):
        if not fan_in[neuron]:
            continue
        row, gene = row_of[neuron], wiring.time_constants[neuron]
        new_row = row + rows * ((gene != NO_LAG) | read_later[neuron])
        next_source[neuron], next_weight[neuron] = (
            _put_unit(code, sum_at, _SUM, _TANH, new_row, fan_in[neuron]),
            sum_weight,
        )
        sum_at, sum_weight = next_source[neuron] + fan_in[neuron], sum_weight + fan_in[neuron]
        if gene != NO_LAG:
            at, rate = _put_unit(code, update_at, _SUM, _LINEAR, row, 2), 1 / decoding.time_constants[gene]
            code[at], code[at + 1], weights[update_weight], weights[update_weight + 1] = row, new_row, 1 - rate, rate
            update_at, update_weight = at + 2, update_weight + 2
        elif new_row != row:
            at = _put_unit(code, update_at, _COPY, _LINEAR, row, 1)
            code[at], update_at = new_row, at + 1
    for wire in wiring.wires:
        code[next_source[wire.target]], weights[next_weight[wire.target]] = row_of[wire.source], wire.weight
        next_source[wire.target] += 1
        next_weight[wire.target] += 1
    return code, weights


@routine
def _empty_code(length: int, rows: int, weights: int, decoding: Decoding) -> list[int]:
    """Return a circuit's header and outputs, with room for its units."""
    code = repeated(0, length)
    code[INPUTS], code[OUTPUTS], code[UPDATES] = decoding.inputs, decoding.outputs, decoding.updates
    code[ROWS], code[WEIGHTS], code[LENGTH] = rows, weights, length
    for output in range(decoding.outputs):
        code[HEADER + output] = 1 + decoding.inputs + output
    return code


@routine
def _put_unit(code: list[int], at: int, kind: int, activation: int, target: int, sources: int) -> int:
    """Write the start of a unit into `code`, and return where its sources go."""
    code[at], code[at + 1], code[at + 2], code[at + 3] = kind, activation, target, sources
    return at + _UNIT_WORDS


@routine
def decode(chromosome: Chromosome, decoding: Decoding) -> tuple[list[int], list[float]]:
    """Return the code and the weights of the chromosome's circuit."""
    return write_circuit(prune(fuse(chromosome, decoding), decoding), decoding)


@routine
def live_parts(chromosome: Chromosome, decoding: Decoding) -> tuple[int, tuple[int, ...]]:
    """Return the number of live wires, and the indices of the modules that have any."""
    wires = prune(fuse(chromosome, decoding), decoding).wires
    modules: tuple[int, ...] = ()
    for wire in wires:
        if not modules or modules[-1] != wire.module:
            modules = appended(modules, wire.module)
    return len(wires), modules


@routine
def count_live_parts(chromosome: Chromosome, decoding: Decoding) -> tuple[int, ...]:
    """Return the numbers of live wires and of live modules."""
    wires, modules = live_parts(chromosome, decoding)
    return wires, len(modules)

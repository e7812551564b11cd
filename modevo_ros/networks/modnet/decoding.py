"""From packed chromosomes to circuits.

All neurons update at once: y ← y + (tanh(slope · Σ weight · source) − y) / time constant.
"""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from modevo_ros.kernels.compiling import kernel, routine
from modevo_ros.kernels.layout import Floats, Index, Stack, layout_of
from modevo_ros.kernels.memory import address_of, pointer_cast
from modevo_ros.kernels.packing import unpack_record, with_room
from modevo_ros.networks.circuit import HEADER, LENGTH, MAX_WEIGHTS, Activation, Kind, begin_unit, write_header
from modevo_ros.networks.modnet.chromosome import (
    MAX_HIDDEN,
    MAX_JUNCTIONS,
    MAX_MODULES,
    MAX_SYNAPSES,
    MAX_TASK_PORTS,
    NO_LAG,
    SLOPES,
    TIME_CONSTANTS,
    UNIT_SLOPE,
    WEIGHTS,
)
from modevo_ros.networks.modnet.records import GenomeRecord, ModelRecord, ModuleRecord
from modevo_ros.networks.network import Batch

_VALUES = np.concatenate([WEIGHTS, -WEIGHTS, 1 - 1 / TIME_CONSTANTS, 1 / TIME_CONSTANTS]).astype(np.float32)
_SAME, _OPPOSITE, _KEEP, _TAKE = range(0, 1024, 256)  # the parts of _VALUES
_SLOPES = SLOPES.astype(np.float32)
_SUM, _COPY, _LINEAR, _TANH = map(int, (Kind.SUM, Kind.COPY, Activation.LINEAR, Activation.TANH))
_MAX_NEURONS = 1 + MAX_TASK_PORTS + MAX_JUNCTIONS + MAX_MODULES * MAX_HIDDEN


class Weight:
    """It is `_VALUES[value] · _SLOPES[slope]`."""

    value: Index
    slope: Index


class Wire:
    """A synapse between two of the network's neurons."""

    source: Index
    target: Index
    weight: Weight


class Neuron:
    lags: Index  # it has a time constant
    time_constant: Index
    driven: Index  # an input leads to it
    heard: Index  # it leads to an output
    row: Index  # in the circuit
    wires: Index  # how many end at it
    first_wire: Index  # in `Decoder.incoming`
    readers: Index  # other neurons that read it, and have no unit yet
    last_reader: Index
    new_row: Index  # where its new value waits


class Decoder:
    genome: GenomeRecord
    neurons: Annotated[Stack[Neuron], _MAX_NEURONS]
    wires: Annotated[Stack[Wire], MAX_MODULES * MAX_SYNAPSES]
    incoming: Annotated[Stack[Wire], MAX_MODULES * MAX_SYNAPSES]  # the live ones, by target
    pending: Annotated[Stack[Index], _MAX_NEURONS]  # live neurons that have no unit yet
    waiting: Annotated[Stack[Index], _MAX_NEURONS]  # those whose old value is still read
    code: Annotated[Stack[Index], HEADER + MAX_TASK_PORTS + 11 * MAX_WEIGHTS]
    weights: Annotated[Stack[Weight], MAX_WEIGHTS]


_LAYOUT = layout_of(Decoder)
_decoder_at = pointer_cast(_LAYOUT)


def decode(words: NDArray[np.int32], starts: NDArray[np.int64], inputs: int, outputs: int, updates: int) -> Batch:
    """Each circuit is there once, in the order of the chromosomes that first have it."""
    code_start, weight_start = np.empty((2, len(starts)), np.int64)
    seen, scratch = np.full(2 * len(starts), -1), np.empty(_LAYOUT.size, np.int32)
    code, weights = np.empty(len(words), np.int32), np.empty(len(words), np.float32)
    outcome = _decode(words, starts, inputs, outputs, updates, scratch, seen, code, code_start, weights, weight_start)
    code, code_used, weights, weights_used = outcome
    return Batch(code[:code_used], code_start, weights[:weights_used], weight_start)


@kernel
def _decode(
    words: NDArray[np.int32],
    starts: NDArray[np.int64],
    inputs: int,
    outputs: int,
    updates: int,
    scratch: NDArray[np.int32],
    seen: NDArray[np.int64],
    code: NDArray[np.int32],
    code_start: NDArray[np.int64],
    weights: Floats,
    weight_start: NDArray[np.int64],
) -> tuple[Any, ...]:
    d, code_used, weights_used = _decoder_at(address_of(scratch)), 0, 0
    for genome in range(len(starts)):
        unpack_record(d.genome, words, starts[genome])
        _fuse(d, 1 + inputs + outputs)
        _prune(d, inputs, outputs)
        _write_circuit(d, inputs, outputs, updates)
        code, weights = with_room(code, code_used, len(d.code)), with_room(weights, weights_used, len(d.weights))
        slot = _slot_of(d.code, seen, code)
        if seen[slot] < 0:
            seen[slot] = code_used
            for word in d.code:
                code[code_used] = word
                code_used += 1
        code_start[genome], weight_start[genome] = seen[slot], weights_used
        for weight in d.weights:
            weights[weights_used] = _VALUES[weight.value] * _SLOPES[weight.slope]
            weights_used += 1
    return code, code_used, weights, weights_used


@routine
def _slot_of(circuit: Stack[int], seen: NDArray[np.int64], code: NDArray[np.int32]) -> int:
    """`seen` is a hash table of places in `code`. Gives the slot that has this circuit, or the empty one for it."""
    slot = 0
    for word in circuit:
        slot = (slot * 1_000_003 + word) & 0xFFFFFFFF
    while True:
        slot = (slot + 1) % len(seen)
        start, alike = seen[slot], 0
        if start < 0:
            return slot
        if code[start + LENGTH] == len(circuit):
            while alike < len(circuit) and code[start + alike] == circuit[alike]:
                alike += 1
            if alike == len(circuit):
                return slot


@routine
def _fuse(d: Decoder, ports: int) -> None:
    """Make the neurons, which are the ports, the junctions and then each module's hidden ones, and their wires."""
    d.neurons.clear()
    d.wires.clear()
    for module in d.genome.modules:
        for neuron in module.sources:
            ports = max(ports, neuron + 1)
        for neuron in module.targets:
            ports = max(ports, neuron + 1)
    for _ in range(ports):
        d.neurons.push()
    for module in d.genome.modules:
        _add_module(d, module, d.genome.models[module.model])


@routine
def _add_module(d: Decoder, module: ModuleRecord, model: ModelRecord) -> None:
    first_hidden, lags = len(d.neurons), False
    for gene in model.time_constants:
        lags |= gene != NO_LAG
    for gene in model.time_constants:
        neuron = d.neurons.push()
        neuron.lags, neuron.time_constant = lags, gene
    connection = slope = -1
    for synapse in model.synapses:
        if synapse.connection != connection:
            connection, slope = synapse.connection, model.slopes[synapse.target - model.inputs]
        wire = d.wires.push()
        wire.source = _fused(module, first_hidden, synapse.source)
        wire.target = _fused(module, first_hidden, synapse.target)
        wire.weight.value = (_SAME if synapse.sign > 0 else _OPPOSITE) + model.weights[connection]
        wire.weight.slope = slope


@routine
def _fused(module: ModuleRecord, first_hidden: int, neuron: int) -> int:
    """The network's number for one of a module's neurons."""
    if neuron < len(module.sources):
        return module.sources[neuron]
    neuron -= len(module.sources)
    return module.targets[neuron] if neuron < len(module.targets) else first_hidden + neuron - len(module.targets)


@routine
def _prune(d: Decoder, inputs: int, outputs: int) -> None:
    """Leave out the neurons that no input reaches, which stay at 0, and those that reach no output."""
    for port in range(1 + inputs + outputs):
        neuron = d.neurons[port]
        neuron.row, neuron.driven, neuron.heard = port, port <= inputs, port > inputs
    spreading = True
    while spreading:
        spreading = False
        for wire in d.wires:
            source, target = d.neurons[wire.source], d.neurons[wire.target]
            spreading |= (source.driven > target.driven) | (target.heard > source.heard)
            target.driven, source.heard = target.driven | source.driven, source.heard | target.heard
    _sort_wires(d)


@routine
def _sort_wires(d: Decoder) -> None:
    """List the live neurons in the order of their first wires, each with its live wires."""
    d.pending.clear()
    d.incoming.clear()
    for wire in d.wires:
        target = d.neurons[wire.target]
        if target.driven & target.heard and not target.first_wire:
            d.pending.append(wire.target)
            target.first_wire = -1
        target.wires += d.neurons[wire.source].driven & target.heard
    for index in d.pending:
        target = d.neurons[index]
        for _ in range(target.wires):
            d.incoming.push()
        target.first_wire, target.wires = len(d.incoming) - target.wires, 0
    for wire in d.wires:
        target = d.neurons[wire.target]
        if d.neurons[wire.source].driven & target.heard:
            d.incoming[target.first_wire + target.wires] = wire
            target.wires += 1


@routine
def _write_circuit(d: Decoder, inputs: int, outputs: int, updates: int) -> None:
    """Readers come first, so neurons update in place and still see old values. One in a loop waits to the end."""
    d.code.clear()
    d.weights.clear()
    d.waiting.clear()
    for _ in range(HEADER):
        d.code.append(0)
    spare = 1 + inputs + outputs
    for motor in range(1 + inputs, spare):
        d.code.append(motor)
    for index in d.pending:
        _count_reader(d, index, 1)
        if index > inputs + outputs:
            d.neurons[index].row, spare = spare, spare + 1
    while len(d.pending):
        index = _take_least_read(d)
        neuron = d.neurons[index]
        neuron.new_row = spare if neuron.readers or neuron.lags else neuron.row
        _write_sum(d, neuron)
        if neuron.readers:
            d.waiting.append(index)
            spare += 1
        elif neuron.lags:
            _write_update(d, neuron)
        _count_reader(d, index, -1)
    for index in d.waiting:
        _write_update(d, d.neurons[index])
    write_header(d.code, inputs, outputs, updates)


@routine
def _count_reader(d: Decoder, reader: int, change: int) -> None:
    """Change the count of readers, once for each other neuron that `reader` reads."""
    neuron = d.neurons[reader]
    for wire in range(neuron.first_wire, neuron.first_wire + neuron.wires):
        index = d.incoming[wire].source
        source = d.neurons[index]
        if index != reader and source.last_reader != change * reader:
            source.last_reader, source.readers = change * reader, source.readers + change


@routine
def _take_least_read(d: Decoder) -> int:
    best, fewest = 0, _MAX_NEURONS
    for place in range(len(d.pending)):
        readers = d.neurons[d.pending[place]].readers
        if readers < fewest:
            best, fewest = place, readers
        if not fewest:
            break
    neuron = d.pending[best]
    del d.pending[best]
    return neuron


@routine
def _write_sum(d: Decoder, neuron: Neuron) -> None:
    begin_unit(d.code, _SUM, _TANH, neuron.new_row, neuron.wires)
    for index in range(neuron.first_wire, neuron.first_wire + neuron.wires):
        wire = d.incoming[index]
        d.code.append(d.neurons[wire.source].row)
        d.weights.append(wire.weight)


@routine
def _write_update(d: Decoder, neuron: Neuron) -> None:
    """Bring the new value into the neuron's own row."""
    begin_unit(d.code, _SUM if neuron.lags else _COPY, _LINEAR, neuron.row, 1 + neuron.lags)
    if neuron.lags:
        d.code.append(neuron.row)
        for part in (_KEEP, _TAKE):
            weight = d.weights.push()
            weight.value, weight.slope = part + neuron.time_constant, UNIT_SLOPE
    d.code.append(neuron.new_row)

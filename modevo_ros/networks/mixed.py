"""The forward pass for lanes that each have another circuit, as when ModNet's genomes run one episode each.

All the lanes' synapses lie in one list, which is summed one number at a time; the activations are still vectors. Each
neuron's terms are added in the order of its circuit, so a lane's result is that of `circuit.think`, to the bit. The
circuits must have the synchronous form that `circuit.py` describes.

The neurons' memory has four parts of `Synapses.part` rows each. A cell is one lane of one row.
"""

from modevo_ros.kernels.compiling import unchecked_stage
from modevo_ros.kernels.lanes import LANES, where
from modevo_ros.kernels.layout import Index, Rows, Single, layout_of
from modevo_ros.kernels.maths import tanh
from modevo_ros.kernels.memory import cells_of
from modevo_ros.networks.circuit import (
    HEADER,
    INPUTS,
    LENGTH,
    OUTPUTS,
    ROWS,
    UPDATES,
    Activation,
    Kind,
    Scaling,
    read_inputs,
    write_outputs,
)

# The parts: each neuron's value, the sum of its terms so far, and the weights of its old and new value if it lags.
_VALUES, _SUMS, _KEEP, _TAKE, _PARTS = range(5)


class Synapse:
    """It adds the cell `source`, times its weight, to the cell `target`."""

    source: Index
    target: Index
    weight: Single


class Synapses:
    """Those of all the lanes that have a circuit. It starts as zeros."""

    part: Index
    rows: Index  # no lane has more neurons
    count: Index
    items: list[Synapse]


def rows_for_mixed(neuron_rows: int, weights: int) -> tuple[int, int]:
    """Return the rows that the neurons and the `Synapses` take, if no circuit has more rows or weights than these."""
    return _PARTS * neuron_rows // 2, 1 + layout_of(Synapse).size * weights


@unchecked_stage
def think_mixed(code: list[Index], synapses: Synapses, neurons: Rows, signals: Rows, scaling: list[Scaling]) -> None:
    """Run one control step, as `think` does. `code` is that of any of the circuits, for its ports and updates."""
    cells, part, items = cells_of(neurons), synapses.part, synapses.items
    read_inputs(code, neurons, signals, scaling)
    for _ in range(code[UPDATES]):
        for index in range(synapses.count):
            synapse = items[index]
            cells[synapse.target] += synapse.weight * cells[synapse.source]
        for row in range(1 + code[INPUTS], synapses.rows):
            new, take = tanh(neurons[_SUMS * part + row]), neurons[_TAKE * part + row]
            lagged = 0.0 + neurons[_KEEP * part + row] * neurons[row] + take * new  # from +0, as a SUM unit starts
            neurons[row], neurons[_SUMS * part + row] = where(take != 0.0, lagged, new), 0.0
    write_outputs(code, neurons, signals, scaling)


@unchecked_stage
def add_circuit(
    code: list[Index], weights: list[Single], synapses: Synapses, neurons: Rows, neuron_rows: int, lane: int
) -> None:
    """Give a free lane a circuit and its weights. The neurons' memory has `neuron_rows`.

    Every neuron's first term is listed, then every second one, so that an addition seldom waits for the one before.
    """
    cells, part, own_rows = cells_of(neurons), neuron_rows // _PARTS, code[ROWS] >> 1
    synapses.part = part
    if own_rows > synapses.rows:
        synapses.rows = own_rows
    term, terms = 0, 1
    while term < terms:
        at, weight = HEADER + code[OUTPUTS], 0
        while at < code[LENGTH]:
            kind, activation, row, count = code[at], code[at + 1], code[at + 2], code[at + 3]
            if activation == Activation.TANH and term < count:
                synapse = synapses.items[synapses.count]
                synapse.source, synapse.weight = code[at + 4 + term] * LANES + lane, weights[weight + term]
                synapse.target = (_SUMS * part + (row - own_rows if row >= own_rows else row)) * LANES + lane
                synapses.count, terms = synapses.count + 1, count if count > terms else terms
            elif activation == Activation.LINEAR and kind == Kind.SUM:
                cells[(_KEEP * part + row) * LANES + lane] = weights[weight]
                cells[(_TAKE * part + row) * LANES + lane] = weights[weight + 1]
            at, weight = at + 4 + count, weight + count * (kind == Kind.SUM)
        term += 1


@unchecked_stage
def drop_circuits(synapses: Synapses, neurons: Rows, lanes: int) -> None:
    """Free the lanes whose bits are set, and clear their neurons."""
    cells, part, items, kept, last = cells_of(neurons), synapses.part, synapses.items, 0, 0
    for lane in range(LANES):
        if lanes >> lane & 1:
            for row in range(synapses.rows):
                cells[row * LANES + lane] = cells[(_TAKE * part + row) * LANES + lane] = 0.0
    for index in range(synapses.count):
        old, new = items[index], items[kept]
        if not lanes >> (old.target & (LANES - 1)) & 1:
            new.source, new.target, new.weight = old.source, old.target, old.weight
            kept, last = kept + 1, old.target if old.target > last else last
    synapses.count, synapses.rows = kept, last // LANES + 1 - _SUMS * part

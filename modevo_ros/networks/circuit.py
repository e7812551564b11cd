"""The one form that every network runs in: a list of units over rows of neuron values, and its forward pass.

A circuit is data, so a new architecture or topology needs no compiling. Row 0 holds 1, for biases, and the scaled
inputs follow. Units run in order, and rows keep their values between control steps: a unit that reads a row
written by a later unit sees the previous step's value.

In a synchronous circuit, such as ModNet's, all neurons update at once. The first half of its rows are the 1, the
inputs, the outputs and its other neurons. Its tanh SUM units come first, one for each neuron. Each writes its neuron's
row if no later one reads that, and otherwise the same row of the second half. A COPY then brings that new value home,
or for a neuron that lags, a linear SUM of its old value and the new.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from modevo_ros.kernels.compiling import inline, unchecked_stage
from modevo_ros.kernels.lanes import Lanes, to_lanes, where
from modevo_ros.kernels.layout import Floats, Index, Rows
from modevo_ros.kernels.maths import clip, maximum, nearest, tanh
from modevo_ros.networks.ports import Ports

ONE = 0  # the row that holds 1
MAX_WEIGHTS = 20_000

# A circuit's code is this header, each output's row, then for each unit: kind, activation, target, count, sources.
INPUTS, OUTPUTS, ROWS, WEIGHTS, UPDATES, LENGTH, HEADER = range(7)


class Kind(IntEnum):
    SUM = 0  # of the sources, each times the next weight
    WINNER = 1  # the sources are (selector, value) pairs: the value with the highest selector, the first on a tie
    COPY = 2  # of the one source
    TWIN = 3  # only in the code: a SUM that shares its sources with the next, so that they are loaded once for both


class Activation(IntEnum):
    LINEAR = 0
    TANH = 1
    LOGISTIC = 2
    SIGNED_LOGISTIC = 3  # 2·logistic − 1: a logistic motor neuron on the outputs' scale
    RELU = 4


class Unit(NamedTuple):
    """Writes row `target`. A WINNER also writes the winning pair's number to the row after it."""

    kind: Kind
    activation: Activation
    target: int
    sources: Sequence[int]


def _are_twins(first: Unit, second: Unit) -> bool:
    """Return whether two units in a row are sums of the same sources, whose order does not matter."""
    is_apart = first.target != second.target and first.target not in second.sources
    return first.kind == second.kind == Kind.SUM and list(first.sources) == list(second.sources) and is_apart


@dataclass(frozen=True, eq=False)
class Circuit:
    code: NDArray[np.int32]

    @classmethod
    def of(cls, inputs: int, units: Sequence[Unit], outputs: Sequence[int], updates: int = 1) -> "Circuit":
        """`outputs` are the rows that drive the output ports. The units run `updates` times a control step."""
        code, rows, weights = [0] * HEADER + list(outputs), [inputs, *outputs], 0
        is_twin = False
        for unit, following in zip_longest(units, units[1:]):
            kind, activation, target, sources = unit
            is_twin = not is_twin and following is not None and _are_twins(unit, following)
            code += [Kind.TWIN if is_twin else kind, activation, target, len(sources), *sources]
            rows += [target + (kind == Kind.WINNER), *sources]
            weights += len(sources) if kind == Kind.SUM else 0
        code[INPUTS], code[OUTPUTS], code[UPDATES] = inputs, len(outputs), updates
        code[ROWS], code[WEIGHTS], code[LENGTH] = max(rows) + 1, weights, len(code)
        return cls(np.array(code, np.int32))

    @property
    def outputs(self) -> list[int]:
        return self.code[HEADER : HEADER + self.code[OUTPUTS]].tolist()

    def units(self) -> Iterator[Unit]:
        code = self.code.tolist()
        at = HEADER + code[OUTPUTS]
        while at < len(code):
            kind, activation, target, count = code[at : at + 4]
            at += 4 + count
            kind = Kind.SUM if kind == Kind.TWIN else Kind(kind)
            yield Unit(kind, Activation(activation), target, code[at - count : at])


class Scaling:
    """How one port's SI value relates to a neuron's."""

    gain: float
    middle: float
    intervals: float  # between an output's levels; 0 for none


def scaling_of(inputs: Ports, outputs: Ports) -> Floats:
    """Return a `Scaling` for each input, then each output, as an array of shape (ports, 3)."""
    rows = [(1 / port.scale, port.mean, 0) for port in inputs]
    rows += [((port.high - port.low) / 2, (port.high + port.low) / 2, max(port.levels - 1, 0)) for port in outputs]
    return np.array(rows, np.float32)


@inline
def _activate(activation: int, value: Lanes) -> Lanes:
    if activation == Activation.LINEAR:
        return value
    if activation == Activation.TANH:
        return tanh(value)
    if activation == Activation.RELU:
        return maximum(value, 0.0)
    signed = tanh(0.5 * value)
    return 0.5 * signed + 0.5 if activation == Activation.LOGISTIC else signed


@inline
def _update(code: list[Index], weights: Rows, neurons: Rows) -> None:
    at, weight, end = HEADER + code[OUTPUTS], 0, code[LENGTH]
    while at < end:
        kind, activation, target, count = code[at], code[at + 1], code[at + 2], code[at + 3]
        first, at = at + 4, at + 4 + count
        if kind == Kind.SUM:
            value = to_lanes(0.0)
            for source in range(first, at):
                value += weights[weight] * neurons[code[source]]
                weight += 1
        elif kind == Kind.TWIN:
            value, twin = to_lanes(0.0), to_lanes(0.0)
            for source in range(first, at):
                value += weights[weight] * neurons[code[source]]
                twin += weights[weight + count] * neurons[code[source]]
                weight += 1
            neurons[code[at + 2]] = _activate(code[at + 1], twin)
            at, weight = at + 4 + count, weight + count
        elif kind == Kind.WINNER:
            highest, value, winner = neurons[code[first]], neurons[code[first + 1]], to_lanes(0.0)
            for pair in range(1, count >> 1):
                selector = neurons[code[first + 2 * pair]]
                wins = selector > highest
                highest = where(wins, selector, highest)
                value = where(wins, neurons[code[first + 2 * pair + 1]], value)
                winner = where(wins, pair, winner)
            neurons[target + 1] = winner
        else:
            value = neurons[code[first]]
        neurons[target] = _activate(activation, value)


@inline
def _to_port(scaling: Scaling, neuron: Lanes) -> Lanes:
    value = clip(neuron, -1.0, 1.0)
    if scaling.intervals > 0:  # counted from the top, so that a silent neuron leaves a trigger off
        below = nearest((1.0 - value) * 0.5 * scaling.intervals)
        return scaling.middle + scaling.gain - below * (2.0 * scaling.gain / scaling.intervals)  # exact, if whole
    return scaling.middle + scaling.gain * value


@inline
def read_inputs(code: list[Index], neurons: Rows, signals: Rows, scaling: list[Scaling]) -> None:
    """Put the 1 and the scaled observation into the first rows of `neurons`."""
    neurons[ONE] = 1.0
    for port in range(code[INPUTS]):
        neurons[1 + port] = (signals[port] - scaling[port].middle) * scaling[port].gain


@inline
def write_outputs(code: list[Index], neurons: Rows, signals: Rows, scaling: list[Scaling]) -> None:
    """Put the action into `signals`, after the observation."""
    inputs = code[INPUTS]
    for port in range(code[OUTPUTS]):
        signals[inputs + port] = _to_port(scaling[inputs + port], neurons[code[HEADER + port]])


@unchecked_stage
def think(code: list[Index], weights: Rows, neurons: Rows, signals: Rows, scaling: list[Scaling]) -> None:
    """Run one control step. `signals` holds the observation, and receives the action after it."""
    read_inputs(code, neurons, signals, scaling)
    for _ in range(code[UPDATES]):
        _update(code, weights, neurons)
    write_outputs(code, neurons, signals, scaling)

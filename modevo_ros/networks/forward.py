"""A circuit's forward pass from Python, one control step at a time."""

import functools
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from modevo_ros.kernels.lanes import LANES
from modevo_ros.kernels.layout import Floats, allocate
from modevo_ros.networks.circuit import ROWS, Circuit, Kind, Unit, scaling_of, think
from modevo_ros.networks.ports import Ports, names


class ForwardPass:
    """The search's own forward pass with one lane in use, and the values of its neurons.

    `weights` are those of the circuit's SUM units, in order.
    """

    def __init__(self, circuit: Circuit, weights: Floats, inputs: Ports, outputs: Ports) -> None:
        self.circuit, self.weights, self.inputs, self.outputs = circuit, weights, inputs, outputs
        self._signals = allocate((len(inputs) + len(outputs)) * LANES).reshape(-1, LANES)
        self._neurons = allocate(circuit.code[ROWS] * LANES).reshape(-1, LANES)

    @functools.cached_property
    def _think(self) -> Callable[[], None]:
        weights = np.repeat(self.weights, LANES)
        scaling = scaling_of(self.inputs, self.outputs)
        return think.bind(self.circuit.code, weights, self._neurons, self._signals, scaling)

    @functools.cached_property
    def contests(self) -> dict[str, Unit]:
        """For each output that modules compete for, the unit that decides."""
        units = {unit.target: unit for unit in self.circuit.units() if unit.kind == Kind.WINNER}
        rows = zip(names(self.outputs), self.circuit.outputs, strict=True)
        return {name: units[row] for name, row in rows if row in units}

    def reset(self) -> None:
        """Clear the memory, as at the start of an episode."""
        self._neurons.fill(0)

    def step(self, observation: ArrayLike) -> NDArray[np.float64]:
        """Return the action, of shape (outputs,), for an observation of shape (inputs,), which is not checked.

        A simulated world's NaN passes through, as it does in the search, and spoils that episode's score.
        """
        count = len(self.inputs)
        self._signals[:count, 0] = observation
        self._think()
        return self._signals[count:, 0].astype(np.float64)

    def winners(self) -> dict[str, int]:
        """Return, for each output that modules compete for, which one (from 0) had it in the last step."""
        return {name: int(self._neurons[unit.target + 1, 0]) for name, unit in self.contests.items()}

"""A circuit's forward pass from Python, for up to `LANES` episodes at once."""

import numpy as np
from numpy.typing import NDArray

from modevo_ros.kernels.lanes import LANES
from modevo_ros.kernels.layout import Floats, allocate
from modevo_ros.networks.circuit import INPUTS, ROWS, WEIGHTS, Circuit, think


class SideBySide:
    """One circuit, with other weights and another memory in each lane. No lane's result depends on another's.

    Args:
        scaling: That of the ports, from `scaling_of`.

    Attributes:
        observations: Where to write each lane's observation before `step`, of shape (`LANES`, inputs).
    """

    def __init__(self, circuit: Circuit, scaling: Floats) -> None:
        sizes, inputs = (circuit.code[WEIGHTS], circuit.code[ROWS], len(scaling)), circuit.code[INPUTS]
        self._weights, self._neurons, signals = (allocate(rows * LANES).reshape(-1, LANES) for rows in sizes)
        self.observations, self._actions = signals[:inputs].T, signals[inputs:].T
        self._think = think.bind(circuit.code, self._weights, self._neurons, signals, scaling)

    def begin(self, lane: int, weights: Floats) -> None:
        """Clear a lane's memory, and give it the weights of the circuit's SUM units, in order."""
        self._neurons[:, lane] = 0
        self._weights[:, lane] = weights

    def step(self) -> NDArray[np.float64]:
        """Return each lane's action, in a new array of shape (`LANES`, outputs)."""
        self._think()
        return self._actions.astype(np.float64, order="C")

    def summary(self, lane: int) -> list[float]:
        """Return what is kept of a lane's episode as it ends: the sum of its last observation, to compare by."""
        return [sum(self.observations[lane].tolist())]


class Surveying(SideBySide):
    """It also keeps, of each input in each lane, the count, sum, sum of squares, least and most of the values."""

    def __init__(self, circuit: Circuit, scaling: Floats) -> None:
        super().__init__(circuit, scaling)
        self._seen = np.zeros((5, *self.observations.shape))

    def begin(self, lane: int, weights: Floats) -> None:
        super().begin(lane, weights)
        self._seen[:, lane] = [[0.0], [0.0], [0.0], [np.inf], [-np.inf]]

    def step(self) -> NDArray[np.float64]:
        values, (count, total, squares, least, most) = self.observations.astype(np.float64), self._seen
        with np.errstate(invalid="ignore"):
            count += 1
            total += values
            squares += values * values
        np.minimum(least, values, out=least)
        np.maximum(most, values, out=most)
        return super().step()

    def summary(self, lane: int) -> list[float]:
        """Return those five for a lane's episode: an array of shape (5, inputs), flattened."""
        return self._seen[:, lane].ravel().tolist()

"""The native sensors' noise, for a world that works out its readings another way."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from modevo_ros.kernels.chance import Stream
from modevo_ros.kernels.compiling import stage
from modevo_ros.kernels.lanes import LANES, Lanes
from modevo_ros.kernels.layout import Rows, View, allocate, layout_of, pack
from modevo_ros.tasks.wheeled.sensors import add_noise


class _State:
    random: Stream
    deviation: Lanes


@dataclass(frozen=True)
class _Sensors:
    count: int

    @stage
    def scatter(self, s: _State, readings: Rows) -> None:
        add_noise(s.random, s.deviation, self.count, readings)


class SensorNoise:
    """Adds the native noise to readings of shape (count,), each from 0 to 1. The same seed gives the same noise."""

    def __init__(self, count: int, deviation: float, seed: int) -> None:
        sensors, layout = _Sensors(count), layout_of(_State)
        self._readings = allocate(count * LANES).reshape(-1, LANES)
        self._settings, self._memory = pack(sensors), allocate(layout.size)
        state = View(layout, self._memory)
        state.random.seed = seed ^ 0xFFFFFFFF  # not the stream that laid out the episode
        state.deviation = deviation
        self._scatter = sensors.scatter.bind(self._settings, self._memory, self._readings)

    def __call__(self, readings: NDArray[np.float64]) -> NDArray[np.float64]:
        self._readings[:, 0] = readings
        self._scatter()
        return self._readings[:, 0].astype(np.float64)

"""What all distance sensors share: their settings, how they differ between episodes, and their noise."""

import hashlib
from dataclasses import dataclass
from math import radians
from pathlib import Path
from typing import Annotated

from modevo_ros.files.schema import setting
from modevo_ros.kernels.chance import Stream, spread, two_noises, uniform
from modevo_ros.kernels.compiling import inline
from modevo_ros.kernels.lanes import Lanes
from modevo_ros.kernels.layout import Rows
from modevo_ros.kernels.maths import clip
from modevo_ros.tasks.wheeled.profile import MAX_SENSORS
from modevo_ros.tasks.wheeled.state import ArenaState
from modevo_ros.tasks.wheeled.variation import Variation

LUMP_GAP = 0.012  # the shortest wavelength of a ripple along the gap, m; ours
LUMP_BEARING = radians(25)  # and along the bearing
TABLES = ("wall_table", "cylinder_table")


@dataclass(frozen=True)
class Sensors:
    """The `sensors` section of a config."""

    noise: float = setting(0.03, "Scatter (s.d.) of a mid-range reading; less towards 0 and 1.", low=0, high=1)
    wall_table: Path | None = setting(None, "A `.sample` file of a Khepera's readings of a wall, for the formula.")
    cylinder_table: Path | None = setting(None, "The same for a cylinder.")

    def tables(self) -> dict[str, Path]:
        """Return the files that are given, by their keys."""
        return {key: path for key in TABLES if (path := getattr(self, key))}

    def fingerprint(self) -> dict[str, str]:
        """Return the SHA-256 of each table, by its dotted key."""
        return {f"sensors.{key}": hashlib.sha256(path.read_bytes()).hexdigest() for key, path in self.tables().items()}


class SensorState:
    """How one sensor differs from the usual in this episode. The fields after `reach` are for infrared alone."""

    turn: Lanes  # anticlockwise, rad
    reach: Lanes  # how much further it sees, m
    sharpness: Lanes  # 1 / its share of the usual width
    lump_phase: Lanes  # in turns
    lumps_per_metre: Lanes
    lumps_per_radian: Lanes


class SurfaceState:
    """How one kind of object shows to infrared in this episode."""

    shift: Lanes  # how much further it seems, m
    lump_phase: Lanes


class Lighting:
    """What all sensors share in this episode."""

    wall: SurfaceState
    cylinder: SurfaceState
    falloff: Lanes
    lumps: Lanes
    noise: Lanes


class SensingState(ArenaState):
    """The state of an episode whose robot has distance sensors."""

    lighting: Lighting
    sensors: Annotated[list[SensorState], MAX_SENSORS]
    hidden_ahead: Lanes  # 1 while something is in the laser's blind zone, and in the way of driving forwards
    hidden_behind: Lanes


@inline
def vary_sensors(settings: Sensors, variation: Variation, s: SensingState, count: int) -> None:
    """Draw how this episode's first `count` sensors differ from the usual."""
    random, lighting = s.random, s.lighting
    for surface in (lighting.wall, lighting.cylinder):
        surface.shift, surface.lump_phase = spread(random, variation.surface), uniform(random, 0.0, 1.0)
    lighting.falloff = 1.0 + spread(random, variation.falloff)
    lighting.lumps = uniform(random, 0.0, variation.lumps)
    lighting.noise = abs(settings.noise + spread(random, variation.noise))
    for index in range(count):
        sensor = s.sensors[index]
        sensor.turn = spread(random, variation.bearing)
        sensor.reach = spread(random, variation.reach)
        sensor.sharpness = 1.0 / (1.0 + spread(random, variation.width))
        sensor.lump_phase = uniform(random, 0.0, 1.0)
        sensor.lumps_per_metre = spread(random, 1 / LUMP_GAP)
        sensor.lumps_per_radian = spread(random, 1 / LUMP_BEARING)


@inline
def _scattered(reading: Lanes, noise: Lanes) -> Lanes:
    reading = clip(reading, 0.0, 1.0)
    return clip(reading + noise * (0.1 + 3.6 * reading * (1.0 - reading)), 0.0, 1.0)


@inline
def add_noise(random: Stream, deviation: Lanes, count: int, readings: Rows) -> None:
    """Clip the first `count` readings to between 0 and 1, and add noise to them in place.

    Its standard deviation is `deviation` at mid-range and a tenth of that at either end, as for a real sensor.
    """
    for index in range(0, count, 2):
        first, second = two_noises(random, deviation)
        readings[index] = _scattered(readings[index], first)
        if index + 1 < count:
            readings[index + 1] = _scattered(readings[index + 1], second)

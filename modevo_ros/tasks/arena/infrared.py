"""Native infrared sensors: a formula fitted to a real Khepera's readings, or a user's measured tables.

For an object whose surface is `gap` from the rim, at `bearing` from the robot's centre, sensor i reads

    clip(1.2 · exp((reach_i − shortfall − gap) / decay − ((bearing − bearing_i) / width)²) − 0.2, 0, 1).

Readings add over objects and are clipped again.
"""

import hashlib
import math
from dataclasses import dataclass, field, replace
from math import pi, radians
from pathlib import Path
from typing import Protocol

import numpy as np

from modevo_ros.errors import ModevoError
from modevo_ros.files.schema import SettingError, setting
from modevo_ros.kernels.chance import Stream, noise, spread, uniform
from modevo_ros.kernels.compiling import inline
from modevo_ros.kernels.lanes import Lanes, floor, sqrt, to_lanes, to_words, where
from modevo_ros.kernels.layout import Floats, Rows
from modevo_ros.kernels.maths import any_lane, atan2, clip, nearest, wrap
from modevo_ros.kernels.memory import gather
from modevo_ros.tasks.arena.floor import FAR, Arena, Cylinder, Robot, distance_squared, square
from modevo_ros.tasks.arena.samples import read_samples
from modevo_ros.tasks.arena.variation import Variation
from modevo_ros.tasks.khepera.body import CYLINDER_RADIUS

FLOOR = 0.2  # the formula's, and what makes its 1.2
SPAN = math.log((1 + FLOOR) / FLOOR)  # of the exponent, from a reading of 0 to one of 1
LUMP_GAP = 0.012  # the shortest wavelength of a ripple along the gap, m; ours
LUMP_BEARING = radians(25)  # and along the bearing
TABLES = ("wall_table", "cylinder_table")
TABLE_KEYS = tuple(f"sensors.{key}" for key in TABLES)


@dataclass(frozen=True)
class Sensors:
    noise: float = setting(0.03, "Scatter (s.d.) of a mid-range reading; less towards 0 and 1.", low=0, high=1)
    wall_table: Path | None = setting(None, "A `.sample` file of readings of a wall, in place of the formula.")
    cylinder_table: Path | None = setting(None, "The same for a cylinder.")

    def tables(self) -> dict[str, Path]:
        return {key: path for key in TABLES if (path := getattr(self, key))}

    def fingerprint(self) -> dict[str, str]:
        return {f"sensors.{key}": hashlib.sha256(path.read_bytes()).hexdigest() for key, path in self.tables().items()}


@dataclass(frozen=True)
class Sensor:
    bearing: float  # of its strongest response, anticlockwise from the heading
    reach: float  # the gap to a wall at which it saturates


@dataclass(frozen=True)
class Table:
    """Measured readings, flat, with a last distance of zeros. There is no table if `angles` is 0."""

    angles: int = 0
    distances: int = 0
    sensors: int = 0
    first_gap: float = 0.0
    gap_step: float = 1.0
    cells: Floats = field(default_factory=lambda: np.zeros(0, np.float32))


@dataclass(frozen=True)
class Surface:
    """How one kind of object shows."""

    shortfall: float
    decay: float
    width: float
    table: Table = field(default_factory=Table)
    horizon: float = 0.0  # the gap beyond which no sensor answers, whatever the variation


@dataclass(frozen=True)
class Optics:
    """A robot's infrared sensors, as the kernels read them."""

    radius: float
    count: int
    sensors: tuple[Sensor, ...]
    wall: Surface
    cylinder: Surface
    noise: float = 0.0

    def fitted(self, settings: Sensors, variation: Variation) -> "Optics":
        """With the user's tables and noise. Raises `SettingError` for a table that cannot be used."""
        wall = self._surface(self.wall, "wall_table", settings, variation)
        cylinder = self._surface(self.cylinder, "cylinder_table", settings, variation)
        return replace(self, wall=wall, cylinder=cylinder, noise=settings.noise)

    def _surface(self, surface: Surface, key: str, settings: Sensors, variation: Variation) -> Surface:
        reach = max(sensor.reach for sensor in self.sensors)
        beyond_reach = surface.decay * SPAN - surface.shortfall
        if path := settings.tables().get(key):
            surface = replace(surface, table=self._table(path, f"sensors.{key}"))
            last_gap = surface.table.first_gap + surface.table.distances * surface.table.gap_step
            beyond_reach = last_gap - min(sensor.reach for sensor in self.sensors)
        slack = variation.reach + variation.surface + variation.lumps
        return replace(surface, horizon=reach + max(beyond_reach, 0) / (1 - variation.falloff) + slack)

    def _table(self, path: Path, key: str) -> Table:
        try:
            samples = read_samples(path)
        except ModevoError as error:
            raise SettingError(key, f"cannot be used: {error}") from None
        distances, angles, sensors = samples.readings.shape
        if sensors < self.count:
            raise SettingError(
                key, f"has {sensors} sensors in {path}; this robot needs {self.count}. Use its own table."
            )
        cells = np.append(samples.readings, np.zeros(angles * sensors, np.float32))
        return Table(angles, distances, sensors, samples.first_gap, samples.gap_step, cells)


# Fitted to the tables that Nolfi's group measured on a Khepera. The six front sensors come first, left to right.
_BEARINGS = (69.3, 42.1, 8.4, -15.8, -44.2, -74.3, -168.5, 166.2)
_REACHES = (0.0195, 0.0191, 0.0177, 0.0153, 0.0200, 0.0231, 0.0182, 0.0234)
KHEPERA_SENSORS = tuple(Sensor(radians(bearing), reach) for bearing, reach in zip(_BEARINGS, _REACHES, strict=True))
WALL = Surface(shortfall=0.0, decay=0.0087, width=radians(36.1))
CYLINDER = Surface(shortfall=0.0036, decay=0.00685, width=radians(22.3))


def wall_gap_at(sensor: Sensor, reading: float) -> float:
    """The formula in reverse, for a wall that the sensor faces."""
    return sensor.reach - WALL.decay * math.log((reading + FLOOR) / (1 + FLOOR))


class Eye:
    """One sensor as it is in this episode."""

    bearing: Lanes
    reach: Lanes
    sharpness: Lanes  # 1 / its share of the usual width
    lump_phase: Lanes  # in turns
    lumps_a_metre: Lanes
    lumps_a_radian: Lanes


class Sheen:
    """How one kind of object shows in this episode."""

    shift: Lanes  # how much further it seems, m
    lump_phase: Lanes


class Light:
    """What all sensors share in this episode."""

    wall: Sheen
    cylinder: Sheen
    falloff: Lanes
    lumps: Lanes
    noise: Lanes


@inline
def vary_sensors(optics: Optics, variation: Variation, random: Stream, eyes: list[Eye], light: Light) -> None:
    for sheen in (light.wall, light.cylinder):
        sheen.shift, sheen.lump_phase = spread(random, variation.surface), uniform(random, 0.0, 1.0)
    light.falloff = 1.0 + spread(random, variation.falloff)
    light.lumps = uniform(random, 0.0, variation.lumps)
    light.noise = abs(optics.noise + spread(random, variation.noise))
    for index in range(optics.count):
        sensor, eye = optics.sensors[index], eyes[index]
        eye.bearing = sensor.bearing + spread(random, variation.bearing)
        eye.reach = sensor.reach + spread(random, variation.reach)
        eye.sharpness = 1.0 / (1.0 + spread(random, variation.width))
        eye.lump_phase = uniform(random, 0.0, 1.0)
        eye.lumps_a_metre = spread(random, 1 / LUMP_GAP)
        eye.lumps_a_radian = spread(random, 1 / LUMP_BEARING)


@inline
def _ripple(eye: Eye, sheen: Sheen, gap: Lanes, aside: Lanes) -> Lanes:
    """A triangle wave within ±1."""
    phase = eye.lump_phase + sheen.lump_phase + eye.lumps_a_metre * gap + eye.lumps_a_radian * aside
    return 4.0 * abs(phase - nearest(phase)) - 1.0


@inline
def _response(level: Lanes) -> Lanes:
    """The formula within 0.0003, from 1 + its exponent / SPAN. A quartic on that short range is cheaper than `exp`."""
    x = clip(level, 0.0, 1.0)
    return x * (0.352498 + x * (0.371394 + x * (0.056874 + x * 0.219234)))


@inline
def _look_up(table: Table, sensor: int, gap: Lanes, bearing: Lanes) -> Lanes:
    """The nearest cell. A gap under the first reads as the first."""
    distance = clip(nearest((gap - table.first_gap) / table.gap_step), 0.0, table.distances)
    angle = nearest(bearing * (-table.angles / (2 * pi)))
    angle -= table.angles * floor((angle + 0.5) / table.angles)
    cell = distance * table.angles + angle
    inside = (cell >= 0.0) & (cell < (table.distances + 1) * table.angles)  # false for NaN
    return gather(table.cells, to_words(where(inside, cell * table.sensors + sensor, 0.0)))


@inline
def _see(
    optics: Optics, surface: Surface, eyes: list[Eye], light: Light, sight: tuple[Lanes, Lanes, Sheen], readings: Rows
) -> None:
    """Add one object to the readings. `sight` is its gap, its bearing and its sheen."""
    gap, bearing, sheen = sight
    seen = gap < surface.horizon
    if not any_lane(seen):
        return
    gap, bearing = where(seen, gap + sheen.shift, FAR), wrap(bearing)
    lumpy, measured = any_lane(light.lumps > 0.0), surface.table.angles > 0
    peak, falloff = 1.0 - surface.shortfall / (surface.decay * SPAN), light.falloff * (1 / (surface.decay * SPAN))
    narrowness = 1 / (square(surface.width) * SPAN)
    for index in range(optics.count):
        eye, usual = eyes[index], optics.sensors[index]
        aside = bearing - eye.bearing
        if abs(usual.bearing) > pi / 2:  # the others are blind where the bearing wraps
            aside = wrap(aside)
        aside *= eye.sharpness
        excess = gap - eye.reach
        if lumpy:
            excess += light.lumps * _ripple(eye, sheen, gap, aside)
        if measured:
            readings[index] += _look_up(
                surface.table, index, usual.reach + excess * light.falloff, usual.bearing + aside
            )
        else:
            readings[index] += _response(peak - excess * falloff - square(aside) * narrowness)


@inline
def _see_walls(optics: Optics, arena: Arena, robot: Robot, eyes: list[Eye], light: Light, readings: Rows) -> None:
    """The nearer wall of each pair."""
    for axis in range(2):
        offset, size = (robot.y, arena.height) if axis else (robot.x, arena.width)
        gap = 0.5 * size - optics.radius - abs(offset)
        bearing = where(offset < 0.0, -pi, 0.0) + axis * (pi / 2) - robot.heading
        _see(optics, optics.wall, eyes, light, (gap, bearing, light.wall), readings)


@inline
def _see_cylinders(
    optics: Optics, cylinders: list[Cylinder], count: int, robot: Robot, eyes: list[Eye], light: Light, readings: Rows
) -> None:
    """Nearest first, until no lane has another in range: seldom more than two rounds."""
    touching, last = optics.radius + CYLINDER_RADIUS, to_lanes(-1.0)
    while True:
        closest, x, y = to_lanes(FAR), to_lanes(0.0), to_lanes(0.0)
        for index in range(count):
            distance = distance_squared(cylinders[index], robot.x, robot.y)
            nearer = (distance > last) & (distance < closest)
            closest = where(nearer, distance, closest)
            x, y = where(nearer, cylinders[index].x, x), where(nearer, cylinders[index].y, y)
        gap, last = sqrt(closest) - touching, closest
        if not any_lane(gap < optics.cylinder.horizon):
            return
        bearing = atan2(y - robot.y, x - robot.x) - robot.heading
        _see(optics, optics.cylinder, eyes, light, (gap, bearing, light.cylinder), readings)


@inline
def add_noise(random: Stream, deviation: Lanes, count: int, readings: Rows) -> None:
    """Clip the readings and scatter them: fully at mid-range, by a tenth at either end, as a real sensor does."""
    for index in range(count):
        reading = clip(readings[index], 0.0, 1.0)
        scatter = deviation * (0.1 + 3.6 * reading * (1.0 - reading))
        readings[index] = clip(reading + noise(random, scatter), 0.0, 1.0)


@inline
def read_sensors(optics: Optics, arena: Arena, s: "Sighted", cylinders: int, readings: Rows) -> None:
    """Write the first `optics.count` rows of `readings`, for the walls and the first `cylinders` of the state's."""
    for index in range(optics.count):
        readings[index] = 0.0
    _see_walls(optics, arena, s.robot, s.eyes, s.light, readings)
    _see_cylinders(optics, s.cylinders, cylinders, s.robot, s.eyes, s.light, readings)
    add_noise(s.random, s.light.noise, optics.count, readings)


class Sighted(Protocol):
    """The fields that a task's state needs for `read_sensors`."""

    random: Stream
    robot: Robot
    light: Light
    eyes: list[Eye]
    cylinders: list[Cylinder]

"""Native infrared sensors: a formula fitted to a real Khepera's readings, or a user's measured tables.

For an object whose surface is `gap` from the rim, at `bearing` from the robot's centre, sensor i reads

    clip(1.2 · exp((reach_i − shortfall − gap) / decay − ((bearing − bearing_i) / width)²) − 0.2, 0, 1).

Readings add over objects and are clipped again.
"""

import math
from dataclasses import dataclass, field, replace
from math import pi, radians
from pathlib import Path
from typing import Any, Self

import numpy as np

from modevo_ros.errors import ModevoError
from modevo_ros.files.schema import SettingError
from modevo_ros.kernels.compiling import inline
from modevo_ros.kernels.lanes import Lanes, Words, floor, sqrt, to_lanes, to_words, where
from modevo_ros.kernels.layout import Floats, Rows, derived
from modevo_ros.kernels.maths import any_lane, atan2, clip, maximum, nearest, wrap
from modevo_ros.kernels.memory import gather, gather_four
from modevo_ros.tasks.wheeled.khepera_body import CYLINDER_RADIUS, RADIUS
from modevo_ros.tasks.wheeled.plan import Room
from modevo_ros.tasks.wheeled.queries import distance_squared
from modevo_ros.tasks.wheeled.samples import Samples, read_samples
from modevo_ros.tasks.wheeled.sensors import Lighting, SensingState, Sensors, SensorState, SurfaceState, add_noise
from modevo_ros.tasks.wheeled.variation import Variation
from modevo_ros.tasks.wheeled.walls import nearest_point, wall_relative_to, walls_in_sight

FLOOR = 0.2  # the formula's, and what makes its 1.2
SPAN = math.log((1 + FLOOR) / FLOOR)  # of the exponent, from a reading of 0 to one of 1
# Over that span, the eighth power of a parabola fits `exp` and is far quicker. Its argument runs from DARK to BRIGHT.
DARK, BRIGHT, CURVE_OFFSET = 0.532417, 0.695527, 0.540651
SLOPE = (BRIGHT - DARK) / SPAN  # of that argument, for a unit of the exponent
TABLE_SENSORS = 8  # readings in a cell of a `Table`
MAX_BEARING_ERROR = radians(35)  # by which a measured sensor may differ from the Khepera's; ours
OUT_OF_SIGHT = 1000.0  # m


@dataclass(frozen=True)
class Sensor:
    """Where one infrared sensor looks, in radians, and how far, in metres."""

    bearing: float  # of its strongest response, anticlockwise from the heading
    reach: float  # the gap to a wall at which it saturates


@dataclass(frozen=True)
class Table:
    """Measured readings. There is no table if `angles` is 0.

    `cells` is flat, from shape (distances + 1, angles + 1, TABLE_SENSORS). The last distance holds zeros, and the last
    angle repeats the first.
    """

    angles: int = 0
    distances: int = 0
    first_gap: float = 0.0
    gap_step: float = 1.0
    cells: Floats = field(default_factory=lambda: np.zeros(0, np.float32))


@dataclass(frozen=True)
class Surface:
    """How one kind of object shows to infrared: the formula's constants in metres and radians, or a table."""

    shortfall: float
    decay: float
    width: float
    table: Table = field(default_factory=Table)
    edge: float = 0.0  # the gap beyond which no sensor answers, however its own reach varies
    fade: float = 0.0  # the longest stretch from a sensor's reach to there, which `variation.falloff` scales
    horizon: float = 0.0  # the gap beyond which no sensor answers, whatever the variation

    @derived
    def levels(self) -> tuple[float, float, float]:
        """The level of `_response` straight ahead at a sensor's reach, and its fall with a metre and a radian²."""
        return BRIGHT - SLOPE * self.shortfall / self.decay, SLOPE / self.decay, SLOPE / self.width**2


# Fitted to the tables that Nolfi's group measured on a Khepera. The six front sensors come first, left to right.
_BEARINGS = (69.3, 42.1, 8.4, -15.8, -44.2, -74.3, -168.5, 166.2)
_REACHES = (0.0195, 0.0191, 0.0177, 0.0153, 0.0200, 0.0231, 0.0182, 0.0234)
KHEPERA_SENSORS = tuple(Sensor(radians(bearing), reach) for bearing, reach in zip(_BEARINGS, _REACHES, strict=True))
WALL = Surface(shortfall=0.0, decay=0.0087, width=radians(36.1))
CYLINDER = Surface(shortfall=0.0036, decay=0.00685, width=radians(22.3))


@dataclass(frozen=True)
class Optics:
    """A Khepera's first infrared sensors, as the kernels read them."""

    sensors: tuple[Sensor, ...]
    wall: Surface
    cylinder: Surface
    varies: bool  # some sensor differs from the usual in some episode

    @classmethod
    def of(cls, count: int, settings: Sensors, variation: Variation) -> Self:
        """Return `count` sensors with the user's tables. Raises `SettingError` for a table that cannot be used."""
        sensors = KHEPERA_SENSORS[:count]
        wall, cylinder = (
            _fitted(surface, sensors, f"sensors.{key}", getattr(settings, key), variation)
            for key, surface in (("wall_table", WALL), ("cylinder_table", CYLINDER))
        )
        varies = any((variation.reach, variation.bearing, variation.width, variation.falloff, variation.lumps))
        return cls(sensors, wall, cylinder, varies)

    @property
    def sight(self) -> float:
        """How far from the robot's centre a wall can show, in metres."""
        return RADIUS + max(self.wall.horizon, self.cylinder.horizon)


def _fitted(
    surface: Surface, sensors: tuple[Sensor, ...], key: str, path: Path | None, variation: Variation
) -> Surface:
    reaches = np.array([sensor.reach for sensor in sensors])
    beyond_reach: Any = surface.decay * SPAN - surface.shortfall
    if path and sensors:
        table = _table(sensors, path, key)
        last_gap = table.first_gap + (table.distances - 0.5) * table.gap_step
        surface, beyond_reach = replace(surface, table=table), last_gap - reaches
    edge = float((reaches + np.maximum(beyond_reach, 0)).max(initial=0)) + variation.reach
    fade = float(np.max(beyond_reach, initial=0))
    horizon = edge + fade * (1 / (1 - variation.falloff) - 1) + variation.surface + variation.lumps
    return replace(surface, edge=edge, fade=fade, horizon=horizon)


def _table(sensors: tuple[Sensor, ...], path: Path, key: str) -> Table:
    try:
        samples = read_samples(path)
    except ModevoError as error:
        raise SettingError(key, f"cannot be used: {error}") from None
    distances, angles, count = samples.readings.shape
    if count < len(sensors):
        raise SettingError(key, f"has {count} sensors in {path}; this robot needs {len(sensors)}. Use its own table.")
    for index, (sensor, measured) in enumerate(zip(sensors, _bearings(samples), strict=False)):
        if abs(math.remainder(measured - sensor.bearing, math.tau)) > MAX_BEARING_ERROR:
            raise SettingError(
                key,
                f"is {path}, whose sensors do not point as this robot's do: sensor {index} looks towards "
                f"{math.degrees(measured):.0f}°, and a Khepera's towards {math.degrees(sensor.bearing):.0f}°. "
                "Use this robot's own table.",
            )
    cells = np.zeros((distances + 1, angles + 1, TABLE_SENSORS), np.float32)
    cells[:-1, :, : len(sensors)] = samples.readings[:, [*range(angles), 0], : len(sensors)]
    return Table(angles, distances, samples.first_gap, samples.gap_step, cells.ravel())


def _bearings(samples: Samples) -> list[float]:
    """Return the direction in which each sensor answers most, in radians; NaN for one that has none."""
    angles = samples.readings.shape[1]
    light = samples.readings.sum(axis=0)
    pulls = np.exp(-1j * math.tau * np.arange(angles) / angles) @ light
    return np.where(np.abs(pulls) > light.sum(axis=0) / 2, np.angle(pulls), np.nan).tolist()


def wall_gap_at(sensor: Sensor, reading: float) -> float:
    """Return the gap in metres at which a wall that the sensor faces gives this reading: the formula in reverse."""
    return sensor.reach - WALL.decay * math.log((reading + FLOOR) / (1 + FLOOR))


@inline
def _ripple(sensor: SensorState, look: SurfaceState, gap: Lanes, aside: Lanes) -> Lanes:
    """Return a triangle wave within ±1."""
    phase = sensor.lump_phase + look.lump_phase + sensor.lumps_per_metre * gap + sensor.lumps_per_radian * aside
    return 4.0 * abs(phase - nearest(phase)) - 1.0


@inline
def _horizon(optics: Optics, surface: Surface, lighting: Lighting, look: SurfaceState) -> Lanes:
    """Return the gap beyond which no sensor answers in this episode."""
    if not optics.varies:
        return surface.edge - look.shift
    return surface.edge - look.shift + surface.fade * maximum(1.0 / lighting.falloff - 1.0, 0.0) + lighting.lumps


@inline
def _curve(level: Lanes) -> Lanes:
    return (((level * level + CURVE_OFFSET) ** 2) ** 2) ** 2


@inline
def _response(level: Lanes) -> Lanes:
    """Return the formula within 0.0001, for a `level` that rises with its exponent. Above BRIGHT, it is over 1."""
    return _curve(maximum(level, DARK)) - _curve(to_lanes(DARK))


@inline
def _cell(table: Table, gap: Lanes, bearing: Lanes) -> Words:
    """Return the number of the nearest cell. A gap under the first reads as the first."""
    distance = clip((gap - table.first_gap) * (1 / table.gap_step) + 0.5, 0.5, table.distances + 0.5)
    turns = 0.5 / table.angles - bearing * (0.5 / pi)
    return to_words(distance) * (table.angles + 1) + to_words((turns - floor(turns)) * table.angles)


@inline
def _add_light(readings: Rows, index: int, light: Lanes, adding: bool) -> None:
    readings[index] = readings[index] + light if adding else maximum(readings[index], light)


@inline
def _look_up_all(table: Table, count: int, cell: Words, readings: Rows, adding: bool) -> None:
    """Read the first `count` sensors from one cell, as they can if none differs from the usual."""
    for first in range(0, count, 4):
        lights = gather_four(table.cells, cell * (TABLE_SENSORS // 4) + first // 4)
        for index in range(4):
            if first + index < count:
                _add_light(readings, first + index, lights[index], adding)


@inline
def _see(
    optics: Optics,
    surface: Surface,
    s: SensingState,
    sight: tuple[Lanes, Lanes, SurfaceState],
    readings: Rows,
    adding: bool,
) -> None:
    """Put one object into the readings, by `adding` or where it is brighter. `sight` is its gap, bearing and look."""
    gap, bearing, look = sight
    lighting, table = s.lighting, surface.table
    seen = gap < _horizon(optics, surface, lighting, look)
    if not any_lane(seen):
        return
    gap, bearing = where(seen, gap + look.shift, OUT_OF_SIGHT), where(seen, wrap(bearing), 0.0)
    if table.angles and not optics.varies:
        _look_up_all(table, len(optics.sensors), _cell(table, gap, bearing), readings, adding)
        return
    peak, usual_falloff, narrowness = surface.levels
    falloff = usual_falloff * lighting.falloff
    for index in range(len(optics.sensors)):
        sensor, usual = s.sensors[index], optics.sensors[index]
        aside, excess = bearing - usual.bearing, gap - usual.reach
        if abs(usual.bearing) > pi / 2:  # the others are blind where the bearing wraps
            aside = wrap(aside)
        if optics.varies:
            aside = (aside - sensor.turn) * sensor.sharpness
            excess += lighting.lumps * _ripple(sensor, look, gap, aside) - sensor.reach
        if table.angles:
            cell = _cell(table, usual.reach + excess * lighting.falloff, usual.bearing + aside)
            light = gather(table.cells, cell * TABLE_SENSORS + index)
        else:
            light = _response(peak - excess * falloff - aside * aside * narrowness)
        _add_light(readings, index, light, adding)


@inline
def _see_rectangle(optics: Optics, room: Room, s: SensingState, readings: Rows) -> None:
    """See the nearer wall of each pair."""
    for axis in range(2):
        offset, size = (s.robot.y, room.height) if axis else (s.robot.x, room.width)
        gap = 0.5 * size - RADIUS - abs(offset)
        bearing = where(offset < 0.0, -pi, 0.0) + axis * (pi / 2) - s.robot.heading
        _see(optics, optics.wall, s, (gap, bearing, s.lighting.wall), readings, True)


@inline
def _see_walls(optics: Optics, room: Room, s: SensingState, readings: Rows) -> None:
    """See each wall where it is nearest: as a wall if that is square on, and as a cylinder if it is an end.

    Only the brightest counts, or a wall in many pieces would be brighter than a whole one.
    """
    robot = s.robot
    first, count = walls_in_sight(room.walls, s.room, robot.x, robot.y)
    number = 0
    while any_lane(count > number):
        x1, y1, x2, y2 = wall = wall_relative_to(room.walls, first, count, number, robot.x, robot.y)
        x, y = nearest_point(wall)
        gap, number = sqrt(x * x + y * y) - RADIUS, number + 1
        if any_lane(gap < room.sight - RADIUS):
            is_square_on = (x1 * (x2 - x1) + y1 * (y2 - y1)) * (x2 * (x2 - x1) + y2 * (y2 - y1)) <= 0.0
            bearing = atan2(y, x) - robot.heading
            for as_wall in (True, False):
                surface, look = (optics.wall, s.lighting.wall) if as_wall else (optics.cylinder, s.lighting.cylinder)
                shown = where(is_square_on ^ as_wall, OUT_OF_SIGHT, gap)
                _see(optics, surface, s, (shown, bearing, look), readings, False)


@inline
def _see_cylinders(optics: Optics, s: SensingState, readings: Rows) -> None:
    """See each lane's first cylinder in range, then its second, and so on. There are seldom more than two rounds."""
    robot, touching = s.robot, RADIUS + CYLINDER_RADIUS
    in_range = (touching + _horizon(optics, optics.cylinder, s.lighting, s.lighting.cylinder)) ** 2
    count = to_lanes(0.0)
    for cylinder in s.cylinders:
        cylinder.seen_before = count
        count += distance_squared(cylinder, robot.x, robot.y) < in_range
    number = 0
    while any_lane(count > number):
        x, y = to_lanes(0.0), to_lanes(0.0)
        for cylinder in s.cylinders:  # the last that has so many before it is the one that raised the count
            is_next = cylinder.seen_before == number
            x, y = where(is_next, cylinder.x, x), where(is_next, cylinder.y, y)
        x, y = x - robot.x, y - robot.y
        gap = where(count > number, sqrt(x * x + y * y) - touching, OUT_OF_SIGHT)
        _see(optics, optics.cylinder, s, (gap, atan2(y, x) - robot.heading, s.lighting.cylinder), readings, True)
        number += 1


@inline
def read_infrared(optics: Optics, room: Room, s: SensingState, readings: Rows) -> None:
    """Write a reading from 0 to 1 for each sensor, into the first rows of `readings`."""
    for index in range(len(optics.sensors)):
        readings[index] = 0.0
    if room.is_rectangle:
        _see_rectangle(optics, room, s, readings)
    else:
        _see_walls(optics, room, s, readings)
    _see_cylinders(optics, s, readings)
    add_noise(s.random, s.lighting.noise, len(optics.sensors), readings)

"""An arena worked out for one robot, as kernels, PyBullet and pictures read it."""

import functools
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from modevo_ros.errors import ModevoError
from modevo_ros.files.schema import SettingError
from modevo_ros.kernels.grid import Grid
from modevo_ros.kernels.layout import Floats
from modevo_ros.tasks.seeds import Purpose
from modevo_ros.tasks.wheeled import khepera_body
from modevo_ros.tasks.wheeled.arena import RANDOM_ROOM_SIDE, START_GAP, USUAL_CLEARANCE, Arena
from modevo_ros.tasks.wheeled.maps import Map
from modevo_ros.tasks.wheeled.rooms import random_room, rectangle
from modevo_ros.tasks.wheeled.space import OUTSIDE, free_space
from modevo_ros.tasks.wheeled.walls import Points, Segments, WallIndex, Walls, bounds_of

MAX_COVER = 0.4  # discs dropped at random jam at about 0.55 of the area


@dataclass(frozen=True, eq=False)
class Room:
    """The fixed part of a floor plan. Lengths are in metres.

    Attributes:
        is_rectangle: It has four walls about the origin and nothing else, for which kernels have a quicker way.
        left, bottom, width, height: The box that holds every place where the robot can be, up to the walls.
        sight: How far from a point a query can see walls.
        versions: How many rooms there are: 1, or the random ones, an equal number for each `Purpose` of an episode.
        space: The result of `free_space`. A rectangle has none.
        segments: Each version's walls.
    """

    is_rectangle: bool
    left: float
    bottom: float
    width: float
    height: float
    sight: float
    versions: int
    walls: WallIndex
    space: Grid
    segments: dict[int, Segments]

    def clearance(self, version: int, points: Points) -> NDArray[np.floating]:
        """Return a lower bound of each point's distance to a wall, or a value of `free_space` that is not positive."""
        if self.is_rectangle:
            gap = (np.array([self.width, self.height]) / 2 - np.abs(points)).min(axis=1)
            return np.where(gap < -khepera_body.WALL_THICKNESS, OUTSIDE, gap.clip(0))
        space, rows = self.space, self.space.rows // self.versions
        column, row = np.floor((points - (space.left, space.bottom)) / space.cell_size).astype(np.intp).T
        row, column = version * rows + row.clip(0, rows - 1), column.clip(0, space.columns - 1)
        values = space.values[row * space.columns + column]
        return np.where(values > 0, (values - space.cell_size / math.sqrt(2)).clip(0), values)


@dataclass(frozen=True, eq=False)
class FloorPlan:
    """A room with the rules for placing cylinders and the robot in it. Lengths are in metres.

    Attributes:
        scale: The robot's size, in Kheperas.
        start_gap: The least distance from the centre of a robot that starts, or from a goal, to anything.
        clearance: The least gap between two cylinders.
        wall_gap: The least distance from a cylinder's axis to a wall. By default, larger ones keep further off.
        sites: For each version of the room, a start and then `site_count` places for cylinders that suit it and each
            other, each as x, y, 0, 0. An episode falls back on them if chance finds no layout.
    """

    room: Room
    scale: float
    start_gap: float
    cylinders: int
    cylinder_radius: float
    clearance: float
    wall_gap: float
    sites: Floats
    site_count: int


def floor_plan(arena: Arena, radius: float = khepera_body.RADIUS, sight: float = 0.0) -> FloorPlan:
    """Return the plan for a robot of this `radius`, whose sensors see `sight` from its centre, both in metres.

    Raises `SettingError` for an arena in which some episode would have no valid layout.
    """
    try:
        return _floor_plan(arena, arena.read_map(), radius, sight)
    except SettingError as error:
        raise error.within("arena") from None


def empty_rectangle(width: float, height: float) -> FloorPlan:
    """Return the plan of a rectangle about the origin for a Khepera, with its sides in metres."""
    return floor_plan(Arena(width, height))


@functools.lru_cache(maxsize=8)  # each stage and protocol of a run builds its task anew
def _floor_plan(arena: Arena, nav_map: Map | None, radius: float, sight: float) -> FloorPlan:
    scale, count = radius / khepera_body.RADIUS, arena.cylinders or 0
    for key in ("cylinder_radius", "clearance"):
        if getattr(arena, key) is not None and not count:
            raise SettingError(key, f"has no effect without cylinders. Raise arena.cylinders, or set arena.{key}=null.")
    cylinder_radius = arena.cylinder_radius or khepera_body.CYLINDER_RADIUS * scale
    clearance = USUAL_CLEARANCE * scale if arena.clearance is None else arena.clearance
    wall_gap = clearance + cylinder_radius
    wall_gap += (arena.clearance is None) * max(cylinder_radius - khepera_body.CYLINDER_RADIUS, 0)
    start_gap = radius + START_GAP * scale
    room = _room(arena, nav_map, radius, max(sight, 2 * start_gap, 1.1 * wall_gap * bool(count)))
    if not room.is_rectangle:  # a start must also be able to reach the centre of its cell
        start_gap = max(start_gap, radius + room.space.cell_size)
    sites = [_sites(room, version, start_gap, wall_gap, cylinder_radius, clearance) for version in range(room.versions)]
    site_count = min(map(len, sites)) - 1
    if site_count < 0:
        key = "map" if nav_map else "walls" if arena.walls else "width" if room.width < room.height else "height"
        raise SettingError(key, f"leaves no room for a robot {2 * radius:g} m wide. Check that lengths are in metres.")
    spacing = 2 * cylinder_radius + clearance
    area = max(room.width - clearance, 0) * max(room.height - clearance, 0)
    if count > (most := min(site_count, int(MAX_COVER * area / (math.pi * spacing**2 / 4)))):
        raise SettingError("cylinders", f"is {count}, but this arena has room for {most}. Lower it, or enlarge that.")
    site_count = min(site_count, 4 * count)
    table = np.pad([places[: 1 + site_count] for places in sites], ((0, 0), (0, 0), (0, 2)))
    return FloorPlan(
        room,
        scale,
        start_gap,
        count,
        cylinder_radius,
        clearance,
        wall_gap,
        table.astype(np.float32).ravel(),
        site_count,
    )


def _room(arena: Arena, nav_map: Map | None, radius: float, sight: float) -> Room:
    scale, own = radius / khepera_body.RADIUS, np.array(arena.walls).reshape(-1, 4)
    if nav_map:
        try:
            outline = nav_map.walls()
        except ModevoError as error:
            raise SettingError("map", f"cannot be used: {error}") from None
        return _with_walls([Walls(outline, own)], radius, sight, nav_map)
    if arena.walls and not (arena.has_size or arena.rooms):
        enclosed = _with_walls([Walls(sheets=own)], radius, sight)
        if enclosed.width:
            return enclosed
    sides = [RANDOM_ROOM_SIDE] * 2 if arena.rooms else [khepera_body.ARENA_WIDTH, khepera_body.ARENA_HEIGHT]
    holding_own = 2 * np.abs(own.reshape(-1, 2)).max(axis=0, initial=0)
    width, height = np.maximum(np.multiply(sides, scale), holding_own).tolist()
    width, height = arena.width or width, arena.height or height
    if (np.abs(own.reshape(-1, 2, 2)) > (width / 2 + 1e-6, height / 2 + 1e-6)).any(axis=2).all(axis=1).any():
        raise SettingError("walls", "has one with both ends outside the rectangle, which is centred on (0, 0).")
    if arena.rooms:
        rooms = [random_room(number, width, height, radius) for number in range(len(Purpose) * arena.rooms)]
        return _with_walls([Walls(outlines, np.vstack([sheets, own])) for outlines, sheets in rooms], radius, sight)
    walls = rectangle(width, height)
    if arena.walls:
        return _with_walls([Walls(walls, own)], radius, sight)
    index = WallIndex.of([Walls(walls)], sight)
    return Room(True, -width / 2, -height / 2, width, height, sight, 1, index, Grid.of([0]), {0: walls})


def _with_walls(rooms: list[Walls], radius: float, sight: float, nav_map: Map | None = None) -> Room:
    """Return the room that these walls enclose; its width is 0 if there is none."""
    segments = [walls.segments for walls in rooms]
    space = free_space(segments, radius, nav_map.is_explored if nav_map else None)
    reached = space.values.reshape(len(rooms), -1, space.columns).max(axis=0) > 0
    low = high = np.zeros(2)
    if reached.any():
        cells = np.array([np.flatnonzero(reached.any(axis=axis))[[0, -1]] for axis in (0, 1)]).T
        first, last = (space.left, space.bottom) + space.cell_size * (cells + 0.5)
        least, most = bounds_of(np.vstack(segments))
        margin = radius + 2 * space.cell_size
        low, high = np.maximum(first - margin, least), np.minimum(last + margin, most)
    (left, bottom), (width, height) = low.tolist(), (high - low).tolist()
    index = WallIndex.of(rooms, sight)
    return Room(False, left, bottom, width, height, sight, len(rooms), index, space, dict(enumerate(segments)))


def _sites(
    room: Room, version: int, start_gap: float, wall_gap: float, cylinder_radius: float, clearance: float
) -> Points:
    """Return a start and then places for cylinders on a square lattice; nothing if there is no start."""

    def lattice(gap: float, spacing: float) -> Points:
        ends = ((room.left, room.width), (room.bottom, room.height))
        spacing = max(spacing, math.sqrt(room.width * room.height / 100_000))  # more would only take time
        lines = (np.arange(first + gap, first + length - gap + 1e-9, spacing) for first, length in ends)
        points = np.stack(np.meshgrid(*lines), axis=-1).reshape(-1, 2)
        return points[room.clearance(version, points) >= gap - 1e-9]

    start = lattice(start_gap, start_gap)[:1]
    if not len(start):
        return start
    places = lattice(wall_gap, clearance + 2 * cylinder_radius)
    return np.vstack([start, places[np.hypot(*(places - start).T) >= start_gap + cylinder_radius]])

"""Walls as line segments with no thickness, indexed so that a kernel meets only those near each robot."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from modevo_ros.files.schema import SettingError
from modevo_ros.kernels.compiling import inline, kernel
from modevo_ros.kernels.grid import Grid, cell_of
from modevo_ros.kernels.lanes import Lanes, to_lanes, to_words, where
from modevo_ros.kernels.layout import Floats
from modevo_ros.kernels.maths import clip, minimum
from modevo_ros.kernels.memory import gather_four

Points: TypeAlias = NDArray[np.float64]
"""Shape (n, 2): x and y in metres."""
Segments: TypeAlias = NDArray[np.float64]
"""Shape (n, 4): x1, y1, x2 and y2 in metres."""
Wall: TypeAlias = tuple[Lanes, Lanes, Lanes, Lanes]
"""x1, y1, x2 and y2 of one wall for each lane."""

FEW_WALLS = 16  # so few are quicker to go through than to look up
CELLS_IN_SIGHT = 8  # smaller cells shorten the lists, and take more memory
MAX_GRID_CELLS = 400_000
MAX_ENTRIES = 2**24  # a float32 counts them exactly
NOWHERE = (1e6, 1e6, 1e6, 2e6)  # a wall for the lanes whose lists have ended
OVERLAP = 1e-6  # each wall is longer by this share of its coordinates, so that no ray slips through a joint
_NONE = np.zeros((0, 4))


class Walls(NamedTuple):
    """A room's walls.

    Attributes:
        outlines: The sides of solid things. Free space is to the left of each, and from the right it is never seen.
        sheets: Walls that have free space on both sides.
    """

    outlines: Segments = _NONE
    sheets: Segments = _NONE

    @property
    def segments(self) -> Segments:
        """All of them, the outlines first."""
        return np.vstack(self)


@dataclass(frozen=True, eq=False)
class WallIndex:
    """For each cell of each room, a list of the walls that can be seen from it, the nearest first.

    Attributes:
        entries: The lists end to end, four values a wall. With few walls, there is one list and no cells.
        few: The length of that one list; 0 if there are cells.
        cells: Where the cells are. Each has four values: its first entry, how many it has, how many of those can be
            the nearest wall to a point in it, and a distance within which no point of it has a wall.
    """

    entries: Floats
    few: int
    rooms: int
    cells: Grid

    @classmethod
    def of(cls, rooms: list[Walls], sight: float) -> Self:
        """Return the index of each room's walls, for queries that look at most `sight` metres away."""
        if len(rooms) == 1 and len(walls := rooms[0].segments) <= FEW_WALLS:
            return cls(_overlapping(walls).ravel(), len(walls), 1, Grid.of([0]))
        low, high = bounds_of(np.vstack([room.segments for room in rooms]), margin=sight)
        size = max(sight / CELLS_IN_SIGHT, math.sqrt(len(rooms) * np.prod(high - low) / MAX_GRID_CELLS))
        columns, rows = np.ceil((high - low) / size).astype(int).tolist()
        entries, cells, total = [np.array([NOWHERE], np.float32)], [], 1
        for room in rooms:
            seen, table = _wall_lists(
                (room.segments - np.tile(low, 2)) / size, len(room.outlines), rows, columns, sight / size
            )
            if total + table[:, 1].sum() > MAX_ENTRIES:
                raise SettingError("", "has too many walls within the sensors' range. Crop it, or lower profile.far.")
            entries.append(_overlapping(room.segments)[seen])
            cells.append(np.add(table, (total, 0, 0, 0)) * (1, 1, 1, size))
            total += len(seen)
        grid = Grid(np.vstack(cells, dtype=np.float32).ravel(), len(rooms) * rows, columns, low[0], low[1], size)
        return cls(np.vstack(entries).ravel(), 0, len(rooms), grid)


def _overlapping(walls: Segments) -> Floats:
    along = walls[:, 2:] - walls[:, :2]
    extra = along / np.hypot(*along.T)[:, None] * OVERLAP * np.abs(walls).max(axis=1, keepdims=True)
    return (walls + np.hstack([-extra, extra])).astype(np.float32)


def bounds_of(walls: Segments, margin: float = 0.0) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the lower left and the upper right corner of the box that holds the walls, with a margin."""
    corners = walls.reshape(-1, 2)
    return corners.min(axis=0) - margin, corners.max(axis=0) + margin


def offsets_to(walls: Segments, points: Points) -> Points:
    """Return the vector from each point to the nearest place on its wall. The two arrays broadcast."""
    start, along = walls[..., :2] - points, walls[..., 2:] - walls[..., :2]
    share = -(start * along).sum(axis=-1) / (along * along).sum(axis=-1)
    return start + share.clip(0, 1)[..., None] * along


@kernel
def _wall_lists(
    walls: Segments, outlines: int, rows: int, columns: int, sight: float
) -> tuple[NDArray[np.int64], Points]:
    """Return the numbers of the walls in each cell's list, end to end, and each cell's four values; all in cells.

    It goes over the walls twice: to count, and to fill the lists. Past `MAX_ENTRIES` it only counts.
    """
    half, table = math.sqrt(0.5), np.zeros((rows * columns, 4))  # from a cell's centre to its corner
    seen, distances, reach = np.zeros(0, np.int64), np.zeros(0), sight + half
    for filling in (False, True):
        for wall in range(len(walls)):
            x1, y1, x2, y2 = walls[wall, 0], walls[wall, 1], walls[wall, 2], walls[wall, 3]
            length = math.hypot(x2 - x1, y2 - y1)
            along_x, along_y = (x2 - x1) / length, (y2 - y1) / length
            for row in range(max(int(min(y1, y2) - reach), 0), min(int(max(y1, y2) + reach) + 1, rows)):
                for column in range(max(int(min(x1, x2) - reach), 0), min(int(max(x1, x2) + reach) + 1, columns)):
                    x, y, cell = column + 0.5 - x1, row + 0.5 - y1, table[row * columns + column]
                    ahead, left = x * along_x + y * along_y, y * along_x - x * along_y
                    distance = math.sqrt(max(-ahead, ahead - length, 0.0) ** 2 + left**2)
                    if distance > reach or (wall < outlines and left < -half):
                        continue
                    at = int(cell[0] + cell[1])
                    cell[1] += 1
                    if filling:
                        while at > cell[0] and distances[at - 1] > distance:
                            seen[at], distances[at], at = seen[at - 1], distances[at - 1], at - 1
                        seen[at], distances[at] = wall, distance
        total = int(table[:, 1].sum())
        if total > MAX_ENTRIES:
            return seen, table
        if not filling:
            seen, distances, first = np.zeros(total, np.int64), np.zeros(total), 0.0
            for cell in table:
                cell[0], cell[1], first = first, 0.0, first + cell[1]
    for cell in table:
        first, cell[3] = int(cell[0]), sight
        for at in range(first, first + int(cell[1])):
            cell[2] += distances[at] <= distances[first] + 2 * half
            cell[3] = min(cell[3], distances[at] - half)
    return seen, table


@inline
def walls_in_sight(index: WallIndex, room: Lanes, x: Lanes, y: Lanes) -> tuple[Lanes, Lanes]:
    """Return the first entry and the number of the walls that may be in sight of a point."""
    if index.few:
        return to_lanes(0.0), to_lanes(index.few)
    first, count, _, _ = gather_four(index.cells.values, to_words(cell_of(index.cells, x, y, room, index.rooms)))
    return first, count


@inline
def walls_nearest(index: WallIndex, room: Lanes, x: Lanes, y: Lanes, limit: Lanes) -> tuple[Lanes, Lanes]:
    """Return the first entry and the number of the walls that may be the nearest to a point, within `limit` metres."""
    if index.few:
        return to_lanes(0.0), to_lanes(index.few)
    first, _, count, least = gather_four(index.cells.values, to_words(cell_of(index.cells, x, y, room, index.rooms)))
    return first, where(least < limit, count, 0.0)


@inline
def wall_relative_to(index: WallIndex, first: Lanes, count: Lanes, number: int, x: Lanes, y: Lanes) -> Wall:
    """Return the wall with this `number` in each lane's list, relative to the point (x, y)."""
    if index.few:
        entries, at = index.entries, 4 * number
        return entries[at] - x, entries[at + 1] - y, entries[at + 2] - x, entries[at + 3] - y
    x1, y1, x2, y2 = gather_four(index.entries, to_words(where(count > number, first + number, 0.0)))
    return x1 - x, y1 - y, x2 - x, y2 - y


@inline
def nearest_point(wall: Wall) -> tuple[Lanes, Lanes]:
    """Return the point of a wall that is nearest to the origin."""
    x1, y1, x2, y2 = wall
    along_x, along_y = x2 - x1, y2 - y1
    share = clip(-(x1 * along_x + y1 * along_y) / (along_x * along_x + along_y * along_y), 0.0, 1.0)
    return x1 + share * along_x, y1 + share * along_y


@inline
def as_ray_target(wall: Wall) -> Wall:
    """Return a wall in the form that `ray_nearness` takes: its ends over their cross product."""
    x1, y1, x2, y2 = wall
    scale = 1.0 / (x1 * y2 - y1 * x2)
    return x1 * scale, y1 * scale, x2 * scale, y2 * scale


@inline
def ray_nearness(target: Wall, along_x: Lanes, along_y: Lanes) -> Lanes:
    """Return 1 / the distance at which a ray from the origin, in this unit direction, hits a wall; 0 for a miss.

    The direction is a weighted sum of the wall's ends. The ray hits if both weights are positive, at 1 / their sum.
    """
    x1, y1, x2, y2 = target
    first, second = along_x * y2 - along_y * x2, along_y * x1 - along_x * y1
    return where(minimum(first, second) >= 0.0, first + second, 0.0)

"""Where among walls a round robot can be: one connected region for each room, worked out on a fine grid."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from modevo_ros.kernels.grid import Grid
from modevo_ros.tasks.wheeled.walls import Points, Segments, bounds_of

CELLS_PER_RADIUS = 4  # so a passage of one and a half times the robot's width is always found
MAX_CELLS = 8_000_000
DOUBT = 0.8  # cells by which a wall may be nearer than the cell that stands for it
UNREACHED, OUTSIDE = 0.0, -1.0

Allowed = Callable[[Points], NDArray[np.bool_]]


def free_space(rooms: list[Segments], radius: float, allowed: Allowed | None = None) -> Grid:
    """Return a grid with a layer for each room, in which a robot of this radius can drive between any positive cells.

    Such a cell holds a lower bound of its distance to the nearest wall, in metres. They make up the largest region
    that the walls enclose, counting and keeping only the `allowed` points. The others hold `UNREACHED` if they are in
    the same room as that region, and `OUTSIDE` if a wall parts them from it.
    """
    low, high = bounds_of(np.vstack(rooms))
    size = max(radius / CELLS_PER_RADIUS, math.sqrt(len(rooms) * np.prod(high - low + radius) / MAX_CELLS))
    corner = low - 2 * size
    columns, rows = (np.ceil((high - low) / size) + 5).astype(int).tolist()
    layers = [
        _layer(_wall_cells((walls.reshape(-1, 2) - corner) / size, rows, columns), radius / size) for walls in rooms
    ]
    space = np.empty((len(rooms), rows, columns), np.float32)
    for values, (room_of, region_of, clearance) in zip(space, layers, strict=True):
        if allowed:
            row, column = np.nonzero(region_of)
            barred = ~allowed(corner + size * (np.stack([column, row], axis=1) + 0.5))
            region_of[row[barred], column[barred]] = 0
        values.fill(OUTSIDE)
        if region_of.any():
            chosen = region_of == np.bincount(region_of[region_of > 0]).argmax()
            values[room_of == room_of.flat[chosen.argmax()]] = UNREACHED
            values[chosen] = size * clearance[chosen]
    return Grid.of(space.reshape(-1, columns), left=corner[0], bottom=corner[1], cell_size=size)


def _wall_cells(ends: Points, rows: int, columns: int) -> NDArray[np.bool_]:
    """Return the cells that walls pass through. `ends` are each wall's start and end in turn, in cells."""
    starts, along = ends[::2], ends[1::2] - ends[::2]
    counts = np.ceil(2 * np.hypot(*along.T)).astype(int) + 1
    wall = np.repeat(np.arange(len(counts)), counts)
    share = (np.arange(len(wall)) - (np.cumsum(counts) - counts)[wall]) / (counts[wall] - 1)
    column, row = (starts[wall] + share[:, None] * along[wall]).astype(np.intp).T
    drawn = np.zeros((rows, columns), bool)
    drawn[row, column] = True
    return drawn


def _layer(drawn: NDArray[np.bool_], radius: float) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.float32]]:
    """Return each cell's room and drivable region, numbered from 1 with 0 for none, and its clearance in cells."""
    from scipy import ndimage  # an empty rectangle needs none of this

    clearance = (ndimage.distance_transform_edt(~drawn) - DOUBT).astype(np.float32)
    room_of, _ = ndimage.label(~drawn)
    enclosed = room_of != room_of[0, 0]
    region_of, _ = ndimage.label(enclosed & (clearance >= math.hypot(radius, 0.5)))  # clear between two centres too
    return room_of, region_of, clearance

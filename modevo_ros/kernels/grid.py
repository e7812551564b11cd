"""Values that a stage looks up: a table by its index, or an image by a place on the floor."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from modevo_ros.errors import ModevoError
from modevo_ros.kernels.compiling import inline
from modevo_ros.kernels.lanes import Lanes, floor, to_lanes, to_words, where
from modevo_ros.kernels.layout import Floats
from modevo_ros.kernels.maths import clip
from modevo_ros.kernels.memory import gather

MAX_CELLS = 2**24  # a float32 counts them exactly


@dataclass(frozen=True, eq=False)
class Grid:
    """Numbers on square cells. Give one to a stage as a `derived` property, and read it with `look_up`.

    `left` and `bottom` are the place of the first cell's lower left corner, and `cell_size` its side, in metres.
    """

    values: Floats  # row after row, from the bottom
    rows: int
    columns: int
    left: float
    bottom: float
    cell_size: float

    @classmethod
    def of(cls, values: ArrayLike, *, left: float = 0.0, bottom: float = 0.0, cell_size: float = 1.0) -> Self:
        """Return the grid of an array of shape (rows, columns), whose first row is at the bottom.

        An image's first row is its top, so give `np.flipud(image)`. A table of shape (columns,) is one row.
        """
        array = np.atleast_2d(np.asarray(values, np.float32))
        if array.ndim != 2 or not 0 < array.size <= MAX_CELLS or not cell_size > 0:
            raise ModevoError(
                f"A grid has shape {array.shape} and cell_size {cell_size}; expected (rows, columns) with 1 to "
                f"{MAX_CELLS:,} cells, and a size above 0."
            )
        return cls(array.ravel(), array.shape[0], array.shape[1], left, bottom, cell_size)


@inline
def _whole_within(position: Lanes, count: int) -> Lanes:
    """Return the index from 0 to `count` − 1 that is nearest below `position`; 0 for NaN."""
    return where(position > 0.0, clip(floor(position), 0.0, count - 1), 0.0)


@inline
def cell_of(grid: Grid, x: Lanes, y: Lanes, layer: Lanes, layers: int) -> Lanes:
    """Return the index in `grid.values` of the cell at (x, y) in metres, or of the nearest one beyond an edge.

    The grid's rows are split into `layers` images of one size, and `layer` chooses one of them, from 0.
    """
    rows = grid.rows // layers
    row = _whole_within((y - grid.bottom) / grid.cell_size, rows) + layer * rows
    return row * grid.columns + _whole_within((x - grid.left) / grid.cell_size, grid.columns)


@inline
def look_up(grid: Grid, x: Lanes, y: Lanes) -> Lanes:
    """Return the value of the cell that holds (x, y), or beyond an edge of the nearest cell. For a table, y is 0."""
    return gather(grid.values, to_words(cell_of(grid, to_lanes(x), to_lanes(y), 0.0, 1)))

"""Fit any scene in front of one fixed camera.

The scene is moved and scaled, and the camera is not. So a user can turn and zoom undisturbed, and lines look
alike for a 60 cm arena and a 50 m map.
"""

import itertools
import math
from collections.abc import Set

import numpy as np
from numpy.typing import NDArray

from modevo_ros.tasks.scene import Bounds, extent_of

# Ours. The camera looks at the origin from −y, and its distance is in viser's units.
DISTANCE = 6.0
FIELD_OF_VIEW = math.radians(32)  # from the bottom to the top
FROM_ABOVE, FROM_THE_SIDE = math.radians(52), math.radians(16)
FILL = 0.92  # of the picture's width or height
OVERHANG = 0.02  # of the extent: what may stick out before the frame grows
EMPTY = 0.6  # a scene that has shrunk to this share of the frame is framed anew
SMALLEST_EXTENT = 1e-3  # metres

_CORNERS = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))


class Framing:
    """The box that is kept in sight. It grows with the scene, and otherwise stands still.

    Attributes:
        bounds: That box, in metres.
        elevation: The camera's angle over the ground: high for a world that spreads, and low for one that stands up.
    """

    def __init__(self) -> None:
        self.bounds: Bounds = np.zeros((2, 3))
        self.elevation = FROM_ABOVE
        self._groups: Set[str] = frozenset()

    def include(self, bounds: Bounds, groups: Set[str]) -> None:
        """Keep a scene with these bounds in sight. One with other `groups` of shapes is taken for a new scene."""
        if groups != self._groups or extent_of(bounds) < EMPTY * extent_of(self.bounds):
            _, deep, tall = bounds[1] - bounds[0]
            self.bounds, self._groups = bounds, groups
            self.elevation = FROM_ABOVE if deep > 2 * tall else FROM_THE_SIDE
        else:
            overhang = OVERHANG * self.extent
            low, high = self.bounds
            self.bounds = np.array([np.minimum(low, bounds[0] + overhang), np.maximum(high, bounds[1] - overhang)])

    @property
    def extent(self) -> float:
        """The longest side of the box, in metres."""
        return max(extent_of(self.bounds), SMALLEST_EXTENT)

    @property
    def camera_position(self) -> NDArray[np.float64]:
        """Where the camera is, of shape (3,), in viser's units."""
        return DISTANCE * np.array([0, -math.cos(self.elevation), math.sin(self.elevation)])

    def scale(self, aspect: float) -> float:
        """Return the viser units in a metre at which the centred box fills a picture. `aspect` is width over height."""
        corners = _CORNERS * np.maximum(self.bounds[1] - self.bounds[0], SMALLEST_EXTENT)
        up = corners @ (0, math.sin(self.elevation), math.cos(self.elevation))
        nearer = corners @ self.camera_position / DISTANCE
        slope = FILL * math.tan(FIELD_OF_VIEW / 2)
        # A corner is in sight while scale × offset ≤ slope × (DISTANCE − scale × nearer).
        offset = np.maximum(np.abs(corners[:, 0]) / aspect, np.abs(up))
        return DISTANCE / float((offset / slope + nearer).max())

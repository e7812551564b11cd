"""The solids of a scene as polygons, for replays and the live view."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Mesh:
    """A convex solid of unit size around the origin.

    Attributes:
        corners: Of shape (corners, 3).
        faces: For each, the indices of its corners, anticlockwise as seen from outside.
        normals: Of shape (faces, 3). They point outwards, and are of any length.
    """

    corners: NDArray[np.float64]
    faces: list[list[int]]
    normals: NDArray[np.float64]


def solid_of_revolution(profile: Sequence[tuple[float, float]], sides: int) -> Mesh:
    """Return the solid that a rising profile of (radius, z) makes when turned about z, with both ends capped."""
    angles = (np.arange(sides) + 0.5) * 2 * math.pi / sides
    corners = np.array([(r * math.cos(a), r * math.sin(a), z) for r, z in profile for a in angles])
    rings = np.arange(len(corners)).reshape(-1, sides).tolist()
    faces = [rings[0][::-1], rings[-1]]
    for low, high in itertools.pairwise(rings):
        faces += [[low[side - 1], low[side], high[side], high[side - 1]] for side in range(sides)]
    first, second, third = (corners[[face[index] for face in faces]] for index in range(3))
    return Mesh(corners, faces, np.cross(second - first, third - second))


def unit_meshes(sides: int) -> dict[str, Mesh]:
    """Return the mesh of each kind of `Shape` that is a solid. Anything round has this many `sides`."""
    latitudes = np.linspace(-1.45, 1.45, sides // 2 + 1)
    return {
        "box": solid_of_revolution([(math.sqrt(0.5), -0.5), (math.sqrt(0.5), 0.5)], sides=4),
        "cylinder": solid_of_revolution([(0.5, -0.5), (0.5, 0.5)], sides),
        "ellipsoid": solid_of_revolution(
            [(0.5 * math.cos(angle), 0.5 * math.sin(angle)) for angle in latitudes], sides
        ),
    }

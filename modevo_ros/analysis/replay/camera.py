"""Draw shapes with Pillow: a parallel projection, flat shading, and the far things first."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL.ImageDraw import ImageDraw

from modevo_ros.analysis.meshes import unit_meshes
from modevo_ros.tasks.scene import Shape, along_arrow, axes_of

Points = NDArray[np.float64]
Stroke = Callable[[ImageDraw], None]

SUN = np.array([-0.35, -0.45, 0.82])
AMBIENT = 0.62
FROM_ABOVE, FROM_THE_SIDE = math.radians(58), math.radians(12)
MARGIN = 0.02  # of the width

_MESHES = unit_meshes(sides=20)


def _outline(shape: Shape) -> Points:
    """Return points in the world's frame that span a shape: a solid's corners, or the ends of lines."""
    if shape.kind == "lines":
        return np.reshape(shape.points, (-1, 3))
    if shape.kind == "arrow":
        return np.array([shape.position, along_arrow(shape, shape.size[0])])
    return (_MESHES[shape.kind].corners * shape.size) @ np.array(axes_of(shape.orientation)) + shape.position


class Camera:
    """A view from −y that frames all of `shapes` in `width` by at most `max_height` pixels, from the row `top` down.

    It looks from above at a world that spreads over the ground, and from the side at one that stands up.
    """

    def __init__(self, shapes: Iterable[Shape], width: int, max_height: int, *, top: int = 0) -> None:
        points = np.concatenate([np.zeros((1, 3)), *(_outline(shape) for shape in set(shapes) if shape.is_drawable)])
        _, deep, tall = np.ptp(points, axis=0)
        elevation = FROM_ABOVE if deep > 1.2 * tall else FROM_THE_SIDE
        self._towards = np.array([0, -math.cos(elevation), math.sin(elevation)])
        across = np.array([[1, 0], [0, -math.sin(elevation)], [0, -math.cos(elevation)]])
        flat, margin = points @ across, MARGIN * width
        span = np.maximum(np.ptp(flat, axis=0), 1e-9)
        self._scale = float(np.min((np.array([width, max_height]) - 2 * margin) / span))
        self.height = round(span[1] * self._scale + 2 * margin)
        self._projection = across * self._scale
        middle = (flat.min(axis=0) + span / 2) * self._scale
        self._offset = np.array([width / 2, top + self.height / 2]) - middle
        self._strokes = lru_cache(maxsize=512)(self._plan)  # most shapes stand still

    def project(self, points: ArrayLike) -> Points:
        """Return the pixels, of shape (n, 2), of points in metres, of shape (n, 3)."""
        return np.asarray(points) @ self._projection + self._offset

    def draw(self, pen: ImageDraw, shapes: Iterable[Shape], on_the_ground: Stroke) -> None:
        """Draw the shapes. `on_the_ground` is painted over whatever lies under z = 0, and beneath everything else."""
        plans = [self._strokes(shape) for shape in shapes if shape.is_drawable]
        for _, strokes in sorted([*plans, ((0.5, 0.0), [on_the_ground])], key=lambda plan: plan[0]):
            for stroke in strokes:
                stroke(pen)

    def _plan(self, shape: Shape) -> tuple[tuple[float, float], list[Stroke]]:
        """Return a shape's place in the order of painting, and its strokes."""
        points = _outline(shape)
        order = (float(points[:, 2].max() > 1e-6), float(points.mean(axis=0) @ self._towards))
        pixels = self.project(points)
        if shape.kind == "lines":
            width = max(2, round(shape.size[0] * self._scale))
            ends = pixels.reshape(-1, 4).tolist()
            return order, [partial(ImageDraw.line, xy=xy, fill=_rgba(shape), width=width) for xy in ends]
        if shape.kind == "arrow":
            return order, self._arrow(shape, *pixels)
        return order, self._solid(replace(shape, size=tuple(np.maximum(shape.size, 1e-9))), pixels)

    def _arrow(self, shape: Shape, tail: Points, tip: Points) -> list[Stroke]:
        length = math.dist(tail, tip)
        if length < 1:
            return []
        half = max(1.0, shape.size[1] * self._scale / 2)
        neck = length - min(6 * half, length / 2)
        side = [(0, half), (neck, half), (neck, 3 * half)]
        cos, sin = (tip - tail) / length
        corners = np.array([*side, (length, 0), *((x, -y) for x, y in side[::-1])]) @ [[cos, sin], [-sin, cos]]
        return [partial(ImageDraw.polygon, xy=(corners + tail).ravel().tolist(), fill=_rgba(shape))]

    def _solid(self, shape: Shape, pixels: Points) -> list[Stroke]:
        mesh = _MESHES[shape.kind]
        normals = (mesh.normals / shape.size) @ np.array(axes_of(shape.orientation))
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        light = np.minimum(AMBIENT + (1 - AMBIENT) * np.maximum(normals @ SUN / SUN[2], 0), 1)
        return [
            partial(ImageDraw.polygon, xy=pixels[mesh.faces[face]].ravel().tolist(), fill=_rgba(shape, light[face]))
            for face in np.flatnonzero(normals @ self._towards > 0)
        ]


def _rgba(shape: Shape, light: float = 1.0) -> tuple[int, ...]:
    """Return a shape's colour as RGBA bytes, dimmed by a `light` from 0 to 1."""
    *color, opacity = shape.color
    return (*(int(255 * light * part) for part in color), int(255 * opacity))

"""The line that a robot leaves behind it in a live view."""

import math
from dataclasses import replace

from modevo_ros.tasks.scene import Color, Shape, Vector, bounding_box, extent_of, robot_in

GROUP = "trail"

# Ours. Lengths are shares of the scene's extent.
SPACING = 0.01
WIDTH = 0.003
COLOR: Color = (0.0, 0.45, 0.7, 0.8)
PIECES, SEGMENTS_PER_PIECE = 25, 20


class Trail:
    """One episode's trail. It is kept in pieces, so that only the newest changes; a new piece replaces the oldest."""

    def __init__(self) -> None:
        self._pieces: dict[int, Shape] = {}
        self._segments = 0
        self._end: Vector | None = None
        self._extent = 0.0

    def follow(self, scene: list[Shape]) -> list[Shape]:
        """Extend the trail to where the robot is in this scene, and return its pieces."""
        robot = robot_in(scene)
        if robot and robot.is_drawable:
            if self._end is None:
                self._end = robot.position
                self._extent = extent_of(bounding_box(shape for shape in scene if shape.is_drawable))
            elif math.dist(self._end, robot.position) > SPACING * self._extent:
                self._add(self._end, robot.position)
        return list(self._pieces.values())

    def _add(self, start: Vector, end: Vector) -> None:
        number, within = divmod(self._segments, SEGMENTS_PER_PIECE)
        slot = number % PIECES
        piece = self._pieces[slot] if within else Shape("lines", GROUP, size=(WIDTH * self._extent, 0, 0), color=COLOR)
        self._pieces[slot] = replace(piece, points=(*piece.points, start, end))
        self._segments, self._end = self._segments + 1, end

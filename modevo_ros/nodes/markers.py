"""A scene as rviz markers, with the robot's trail and captions. They are in the fixed frame, so they need no `tf`."""

import math
from collections import Counter, deque
from dataclasses import replace

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import ColorRGBA, Header, String
from visualization_msgs.msg import Marker, MarkerArray

from modevo_ros.nodes import contract
from modevo_ros.nodes.geometry import WORLD_FRAME, point, pose, vector
from modevo_ros.tasks.scene import Color, Shape

KINDS = {
    "box": Marker.CUBE,
    "cylinder": Marker.CYLINDER,
    "ellipsoid": Marker.SPHERE,
    "arrow": Marker.ARROW,
    "lines": Marker.LINE_LIST,
}

# Ours. Lengths are shares of the scene's extent.
TRAIL_POINTS = 500
TRAIL_SPACING = 0.01
TRAIL_WIDTH = 0.003
TEXT_HEIGHT = 0.035
TRAIL: Color = (0.0, 0.45, 0.7, 0.8)
INK: Color = (0.1, 0.1, 0.12, 1.0)
SMALLEST = 1e-6  # metres; rviz reports a marker with a side of 0 as an error


class Markers:
    """Publishes `markers`, and draws into them what the manager and the controller say of themselves.

    Args:
        captions: Whether to draw that. Of two nodes that draw one scene, only one should.
        follows_robot: Whether the scene is only the robot and its surroundings, so that the captions move with it.
    """

    def __init__(self, node: Node, *, captions: bool = True, follows_robot: bool = False) -> None:
        self._follows_robot = follows_robot
        self._publisher = node.create_publisher(MarkerArray, "markers", contract.NEWEST)
        self._texts = {"progress": "", "modules": ""}
        self._trail: deque[Point] = deque(maxlen=TRAIL_POINTS)
        self._bounds: tuple[np.ndarray, np.ndarray] | None = None
        self._drawn: set[tuple[str, int]] = set()
        if captions:
            contract.CAPTION.subscribe(node, self._on_caption)
            contract.MODULES.subscribe(node, self._on_modules)

    @property
    def wanted(self) -> bool:
        """Whether anyone is looking."""
        return bool(self._publisher.get_subscription_count())

    def clear(self) -> None:
        """Begin a new trail, in a scene that may have another size."""
        self._trail.clear()
        self._bounds = None

    def show(self, shapes: list[Shape], stamp: Time, frame: str = WORLD_FRAME) -> None:
        """Publish these shapes in place of the last."""
        markers = [_marker(shape) for shape in shapes]
        if shapes:
            self._bounds = low, high = _bounds(shapes) if self._follows_robot or not self._bounds else self._bounds
            extent = float((high - low).max())
            markers += self._trail_markers(shapes, extent) + self._text_markers(low, high, extent)
        counts: Counter[str] = Counter()
        header = Header(frame_id=frame, stamp=stamp)
        for marker in markers:
            marker.header, marker.id = header, counts[marker.ns]
            counts[marker.ns] += 1
        drawn = {(marker.ns, marker.id) for marker in markers}
        markers += [Marker(header=header, ns=ns, id=id_, action=Marker.DELETE) for ns, id_ in self._drawn - drawn]
        self._drawn = drawn
        self._publisher.publish(MarkerArray(markers=markers))

    def _trail_markers(self, shapes: list[Shape], extent: float) -> list[Marker]:
        if robot := next((shape for shape in shapes if shape.group == "robot"), None):
            last = self._trail[-1] if self._trail else None
            if last is None or math.dist(robot.position, (last.x, last.y, last.z)) > TRAIL_SPACING * extent:
                self._trail.append(point(robot.position))
        if len(self._trail) < 2:
            return []
        marker = _marker(Shape("lines", "trail", size=(TRAIL_WIDTH * extent, 0, 0), color=TRAIL))
        marker.type, marker.points = Marker.LINE_STRIP, list(self._trail)
        return [marker]

    def _text_markers(self, low: np.ndarray, high: np.ndarray, extent: float) -> list[Marker]:
        """Side by side, above the scene's far edge."""
        markers = []
        for side, (name, text) in zip((-1, 1), self._texts.items(), strict=True):
            if text:
                place = ((low[0] + high[0]) / 2 + side * extent / 4, high[1], high[2] + 4 * TEXT_HEIGHT * extent)
                marker = _marker(Shape("box", name, place, color=INK))
                marker.type, marker.text = Marker.TEXT_VIEW_FACING, text
                marker.scale = vector((0, 0, TEXT_HEIGHT * extent))
                markers.append(marker)
        return markers

    def _on_caption(self, message: String) -> None:
        self._texts["progress"] = message.data

    def _on_modules(self, message: JointState) -> None:
        winners = zip(message.name, message.position, strict=False)
        self._texts["modules"] = "\n".join(f"{name}=module{module + 1:.0f}" for name, module in winners)


def _marker(shape: Shape) -> Marker:
    if shape.kind != "lines":
        shape = replace(shape, size=tuple(max(side, SMALLEST) for side in shape.size))  # type: ignore[arg-type]
    red, green, blue, opacity = map(float, shape.color)
    return Marker(
        ns=shape.group,
        type=KINDS[shape.kind],
        pose=pose(shape.position, shape.orientation),
        scale=vector(shape.size),
        color=ColorRGBA(r=red, g=green, b=blue, a=opacity),
        points=[point(place) for place in shape.points],
    )


def _bounds(shapes: list[Shape]) -> tuple[np.ndarray, np.ndarray]:
    """Roughly: the shapes are taken as upright."""
    corners = [
        corner
        for shape in shapes
        for corner in shape.points or np.add(shape.position, np.outer((-0.5, 0.5), shape.size)).tolist()
    ]
    return np.min(corners, axis=0), np.max(corners, axis=0)

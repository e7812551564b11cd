"""A scene as rviz markers, with the robot's trail and captions, and markers as a scene again.

Markers are in the fixed frame, so they need no `tf`. A viewer keeps each until it is replaced or deleted, so a message
has only those that have changed.
"""

import time
from collections import Counter
from dataclasses import replace
from typing import Any, NamedTuple

from builtin_interfaces.msg import Time
from rclpy.node import Node
from rclpy.qos import QoSProfile
from sensor_msgs.msg import JointState
from std_msgs.msg import ColorRGBA, Header, String
from visualization_msgs.msg import Marker, MarkerArray

from modevo_ros.nodes import contract
from modevo_ros.nodes.geometry import WORLD_FRAME, point, pose, vector
from modevo_ros.tasks.scene import Bounds, Color, Shape, bounding_box, extent_of
from modevo_ros.tasks.trail import Trail

MARKERS = contract.Topic("markers", MarkerArray, QoSProfile(depth=30))
KINDS = {
    "box": Marker.CUBE,
    "cylinder": Marker.CYLINDER,
    "ellipsoid": Marker.SPHERE,
    "arrow": Marker.ARROW,
    "lines": Marker.LINE_LIST,
}
_KIND_OF_TYPE: dict[int, Any] = {number: kind for kind, number in KINDS.items()}

# Ours.
TEXT_HEIGHT = 0.035  # of the scene's extent
INK: Color = (0.1, 0.1, 0.12, 1.0)
SMALLEST = 1e-6  # metres; rviz reports a marker with a side of 0 as an error
# A viewer can miss a message, above all just after it has joined. So the whole scene is sent again after a pause that
# doubles from the first of these to the second, in seconds.
FIRST_REPEAT, LONGEST_REPEAT = 0.25, 8.0
# A marker takes some 0.3 ms to build, send, read and draw, so a busy scene is shown less often, and spares a search.
MARKERS_PER_SECOND, LONGEST_REST = 250, 0.09

Key = tuple[str, int]
"""A marker's namespace and id."""


class Drawn(NamedTuple):
    """What one marker shows: a shape, or else a text in that shape's place."""

    shape: Shape
    text: str = ""


class Markers:
    """Publishes `markers`, and draws into them what the manager and the controller say of themselves.

    Args:
        captions: Whether to draw that. Of two nodes that draw one scene, only one should.
        follows_robot: Whether the scene is only the robot and its surroundings, so that the captions move with it.
    """

    def __init__(self, node: Node, *, captions: bool = True, follows_robot: bool = False) -> None:
        self._follows_robot = follows_robot
        self._publisher = MARKERS.publisher(node)
        self._texts = {"progress": "", "modules": ""}
        self._trail = Trail()
        self._bounds: Bounds | None = None
        self._drawn: dict[Key, Drawn] = {}
        self._ever_drawn: set[Key] = set()
        self._frame, self._viewers = WORLD_FRAME, 0
        self._repeat_at, self._repeat_after = 0.0, FIRST_REPEAT
        self._rest_until = 0.0
        if captions:
            contract.CAPTION.subscribe(node, self._on_caption)
            contract.MODULES.subscribe(node, self._on_modules)

    @property
    def wanted(self) -> bool:
        """Whether `show` should be called now: there is a subscriber, and the last picture is not too recent.

        A new subscriber gets the whole scene with the next `show`.
        """
        if (viewers := self._publisher.get_subscription_count()) != self._viewers:
            self._viewers, self._repeat_at, self._repeat_after = viewers, 0.0, FIRST_REPEAT
        return bool(viewers) and time.monotonic() >= self._rest_until

    def clear(self) -> None:
        """Begin a new trail, in a scene that may have another size."""
        self._trail, self._bounds, self._repeat_at = Trail(), None, 0.0

    def show(self, shapes: list[Shape], stamp: Time, frame: str = WORLD_FRAME) -> None:
        """Publish these shapes in place of the last."""
        drawn, now = self._with_keys(shapes), time.monotonic()
        changed = [key for key, item in drawn.items() if self._drawn.get(key) != item]
        gone = self._drawn.keys() - drawn.keys()
        if now >= self._repeat_at or frame != self._frame:
            changed, gone = list(drawn), self._ever_drawn - drawn.keys()
            self._repeat_at = now + self._repeat_after
            self._repeat_after = min(2 * self._repeat_after, LONGEST_REPEAT)
        self._drawn, self._frame = drawn, frame
        self._ever_drawn.update(changed)
        header = Header(frame_id=frame, stamp=stamp)
        markers = [_marker(header, key, drawn[key]) for key in changed]
        markers += [Marker(header=header, ns=ns, id=number, action=Marker.DELETE) for ns, number in gone]
        self._rest_until = now + min(len(markers) / MARKERS_PER_SECOND, LONGEST_REST)
        if markers:
            self._publisher.publish(MarkerArray(markers=markers))

    def _with_keys(self, shapes: list[Shape]) -> dict[Key, Drawn]:
        """Return the shapes, the trail and the captions, each numbered within its group."""
        counts: Counter[str] = Counter()
        drawn = {}
        for item in (*map(Drawn, (*shapes, *self._trail.follow(shapes))), *self._captions(shapes)):
            drawn[item.shape.group, counts[item.shape.group]] = item
            counts[item.shape.group] += 1
        return drawn

    def _captions(self, shapes: list[Shape]) -> list[Drawn]:
        """Return the texts side by side, above the scene's far edge."""
        if self._bounds is None or self._follows_robot:
            if not (drawable := [shape for shape in shapes if shape.is_drawable]):
                return []
            self._bounds = bounding_box(drawable)
        (left, _, _), (right, far, top) = self._bounds.tolist()
        extent, captions = extent_of(self._bounds), []
        for side, (name, text) in zip((-1, 1), self._texts.items(), strict=True):
            if text:
                place = ((left + right) / 2 + side * extent / 4, far, top + 4 * TEXT_HEIGHT * extent)
                captions.append(Drawn(Shape("box", name, place, size=(0, 0, TEXT_HEIGHT * extent), color=INK), text))
        return captions

    def _on_caption(self, message: String) -> None:
        self._texts["progress"] = message.data

    def _on_modules(self, message: JointState) -> None:
        winners = zip(message.name, message.position, strict=False)
        self._texts["modules"] = "\n".join(f"{name}=module{module + 1:.0f}" for name, module in winners)


def _marker(header: Header, key: Key, item: Drawn) -> Marker:
    shape = item.shape
    if shape.kind != "lines" and not item.text:
        shape = replace(shape, size=tuple(max(side, SMALLEST) for side in shape.size))  # type: ignore[arg-type]
    red, green, blue, opacity = map(float, shape.color)
    return Marker(
        header=header,
        ns=key[0],
        id=key[1],
        type=Marker.TEXT_VIEW_FACING if item.text else KINDS[shape.kind],
        pose=pose(shape.position, shape.orientation),
        scale=vector(shape.size),
        color=ColorRGBA(r=red, g=green, b=blue, a=opacity),
        points=[point(place) for place in shape.points],
        text=item.text,
    )


class ReceivedMarkers:
    """The scene that rviz would hold after the same messages, from any number of publishers.

    It knows the types of marker that `Markers` sends, and takes all to be in one frame.
    """

    def __init__(self) -> None:
        self._shapes: dict[Key, Shape] = {}
        self._texts: dict[Key, str] = {}

    def take(self, message: MarkerArray) -> None:
        """Add, replace and delete markers as a message asks."""
        for marker in message.markers:
            key = marker.ns, marker.id
            if marker.action == Marker.DELETEALL:
                self._shapes.clear()
                self._texts.clear()
            elif marker.action == Marker.DELETE:
                self._shapes.pop(key, None)
                self._texts.pop(key, None)
            elif marker.type == Marker.TEXT_VIEW_FACING:
                self._texts[key] = marker.text
            elif marker.type in _KIND_OF_TYPE and (shape := _shape(marker)) != self._shapes.get(key):
                self._shapes[key] = shape  # an equal one stays the same object, which is quick to compare

    def shapes(self) -> list[Shape]:
        """Return the shapes, in their order within each group."""
        return [self._shapes[key] for key in sorted(self._shapes)]

    def caption(self) -> dict[str, str]:
        """Return what the manager says is being shown, such as {"generation": "7"}."""
        return self._items("progress")

    def modules(self) -> dict[str, int]:
        """Return the number of the winning module, from 0, for each output that modules compete for."""
        numbers = {name: value.removeprefix("module") for name, value in self._items("modules").items()}
        return {name: int(number) - 1 for name, number in numbers.items() if number.isdecimal()}

    def _items(self, group: str) -> dict[str, str]:
        lines = (line.rpartition("=") for line in self._texts.get((group, 0), "").splitlines())
        return {name: value for name, _, value in lines}


def _shape(marker: Marker) -> Shape:
    place, turn, size, color = marker.pose.position, marker.pose.orientation, marker.scale, marker.color
    return Shape(
        _KIND_OF_TYPE[marker.type],
        marker.ns,
        (place.x, place.y, place.z),
        (turn.x, turn.y, turn.z, turn.w),
        (size.x, size.y, size.z),
        tuple((each.x, each.y, each.z) for each in marker.points),
        (color.r, color.g, color.b, color.a),
    )

"""How a jointed robot is drawn: by its URDF's boxes, cylinders and spheres, and where it has none as a stick figure."""

from collections.abc import Sequence
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import numpy as np
from transforms3d.quaternions import mat2quat

from modevo_ros.files.urdf_joints import Transform, attribute, origin_of, transform
from modevo_ros.tasks.jointed.hold import Hold
from modevo_ros.tasks.jointed.mechanism import BASE, Array
from modevo_ros.tasks.jointed.reach import Reach
from modevo_ros.tasks.jointed.task import JointedTask
from modevo_ros.tasks.scene import Color, Shape, Vector

STICKS: tuple[Color, ...] = ((0.16, 0.44, 0.62, 1.0), (0.95, 0.62, 0.13, 1.0))
PLAIN: Color = (0.55, 0.52, 0.48, 1.0)
TIP: Color = (0.88, 0.16, 0.2, 1.0)
AIM: Color = (0.0, 0.62, 0.45, 0.35)
STICK_WIDTH = 0.035  # of the robot's size


class _Part(NamedTuple):
    """A solid that is fixed to a body, with its pose in that body's frame."""

    body: int
    kind: Any
    pose: Transform
    size: Vector
    color: Color

    def shape(self, frames: Array, group: str = "robot", color: Color | None = None) -> Shape:
        pose = frames[self.body] @ self.pose
        position, orientation = tuple(pose[:3, 3].tolist()), tuple(np.roll(mat2quat(pose[:3, :3]), -1).tolist())
        return Shape(self.kind, group, position, orientation, self.size, color=color or self.color)


class Drawing:
    """The shapes of a task's robot, and of its aim: a ball for a target, or a pale copy of the robot at its goal."""

    def __init__(self, task: JointedTask) -> None:
        self._task, mechanism = task, task.mechanism
        ends = self._ends()
        self._width = STICK_WIDTH * (sum(max(map(np.linalg.norm, own), default=0) for own in ends.values()) or 1)
        self._parts = _visuals(task)
        for body in sorted(ends.keys() - {part.body for part in self._parts}):
            color = PLAIN if body == BASE else STICKS[body % len(STICKS)]
            self._parts += [self._ball(body, np.zeros(3), 1.5, PLAIN)]
            self._parts += [
                self._stick(body, end, color) for end in ends[body] if np.linalg.norm(end) > self._width / 2
            ]
        if isinstance(task, Reach):
            body, point = task.tip
        else:
            body = len(mechanism.moving) - 1
            point = max(ends[body], key=np.linalg.norm, default=np.zeros(3))
        self._parts.insert(0, self._ball(body, point[:3], 1.2, TIP))  # the first leaves the trail

    def _ends(self) -> dict[int, list[Array]]:
        """Return where each body's sticks end: at the next joints, or else its links, or else past its mass."""
        task, mechanism = self._task, self._task.mechanism
        ends: dict[int, list[Array]] = {body: [] for body in range(BASE, len(mechanism.moving))}
        for parent, origin in zip(mechanism.parents, mechanism.origins, strict=True):
            ends[parent].append(origin[:3, 3])
        for body in (body for body, own in ends.items() if not own):
            own = [pose[:3, 3] for on, pose in mechanism.links.values() if on == body and pose[:3, 3].any()]
            ends[body] = own or ([2 * task.masses[body].centre] if task.model else [])
        return ends

    def _ball(self, body: int, centre: Array, widths: float, color: Color) -> _Part:
        diameter = widths * self._width
        return _Part(body, "ellipsoid", transform(tuple(centre), (0, 0, 0)), (diameter, diameter, diameter), color)

    def _stick(self, body: int, end: Array, color: Color) -> _Part:
        length = float(np.linalg.norm(end))
        turn = (0.0, float(np.arccos(end[2] / length)), float(np.arctan2(end[1], end[0])))
        return _Part(body, "cylinder", transform(tuple(end / 2), turn), (self._width, self._width, length), color)

    def shapes(self, positions: Sequence[float], target: Array | None) -> list[Shape]:
        """Return the scene for these positions of the sensed joints, in the root link's frame."""
        task, frames = self._task, self._task.mechanism.frames(positions)
        shapes = [part.shape(frames) for part in self._parts]
        if isinstance(task, Hold):
            frames = task.mechanism.frames([task.goal_of(joint) for joint in task.sensed])
            shapes += [part.shape(frames, "goal", AIM) for part in self._parts[1:] if part.body != BASE]
        if isinstance(task, Reach) and target is not None:
            diameter = 2 * task.tolerance
            shapes += [Shape("ellipsoid", "goal", tuple(target.tolist()), size=(diameter,) * 3, color=AIM)]
        return shapes


def _visuals(task: JointedTask) -> list[_Part]:
    """Return the URDF's primitives, less those of a body that is mostly a mesh and so would be drawn in pieces."""
    if not task.model:
        return []
    robot, parts, meshed = task.model.tree(), [], set()
    colors = {each.get("name"): attribute(each, "color", "rgba") for each in robot.iter("material") if len(each)}
    for link in robot.findall("link"):
        body, pose = task.mechanism.links[link.attrib["name"]]
        visuals = [each for each in link.findall("visual") if _solid(each)]
        solids = visuals or [each for each in link.findall("collision") if _solid(each)]
        if not solids and link.find("visual") is not None and np.array_equal(pose, np.eye(4)):
            meshed.add(body)
        for element in solids:
            rgba = attribute(element, "material/color", "rgba") or colors.get(attribute(element, "material", "name"))
            kind, size = _solid(element)
            parts.append(_Part(body, kind, pose @ origin_of(element), size, _color(rgba or "", body)))
    return [part for part in parts if part.body not in meshed]


def _solid(element: Element) -> Any:
    """Return the kind and size of the primitive in a `<visual>` or a `<collision>`, or None if it has none."""
    diameter, length = (float(attribute(element, "geometry/*", key, "0")) for key in ("radius", "length"))
    diameter *= 2
    if size := attribute(element, "geometry/box", "size"):
        return "box", tuple(map(float, size.split()))
    if diameter:
        return ("cylinder", (diameter, diameter, length)) if length else ("ellipsoid", (diameter,) * 3)
    return None


def _color(rgba: str, body: int) -> Color:
    """Return a material's colour, but never the white of the page, or else the colour of that body's sticks."""
    try:
        red, green, blue, opacity = (min(max(float(part), 0.0), 1.0) for part in rgba.split())
    except ValueError:
        return PLAIN if body == BASE else STICKS[body % len(STICKS)]
    return min(red, 0.9), min(green, 0.9), min(blue, 0.9), opacity

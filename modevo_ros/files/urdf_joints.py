"""A URDF's joints as plain data, which a controller file can carry."""

from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import NDArray
from transforms3d.euler import euler2mat, euler2quat
from transforms3d.quaternions import axangle2quat, qmult, rotate_vector

Triple = tuple[float, float, float]
Transform = NDArray[np.float64]
"""A pose as a homogeneous matrix of shape (4, 4), in metres."""


@dataclass(frozen=True)
class Joint:
    """A joint under the URDF's own names, in radians or metres. A limit that the file does not give is None.

    Attributes:
        mimic: The joint that it follows, if any: its position is `multiplier` times that one's, plus `offset`.
        interfaces: Its command interfaces under `<ros2_control>`, such as "position".
        is_motorised: Whether the file gives it a motor; see `read_joints`.
    """

    name: str
    type: str
    parent: str
    child: str
    xyz: Triple = (0.0, 0.0, 0.0)
    rpy: Triple = (0.0, 0.0, 0.0)
    axis: Triple = (1.0, 0.0, 0.0)
    lower: float | None = None
    upper: float | None = None
    velocity: float | None = None
    effort: float | None = None
    damping: float = 0.0
    friction: float = 0.0
    mimic: str = ""
    multiplier: float = 1.0
    offset: float = 0.0
    interfaces: tuple[str, ...] = ()
    is_motorised: bool = False

    @property
    def slides(self) -> bool:
        """Whether the joint is prismatic, so that its position is in metres and not in radians."""
        return self.type == "prismatic"

    def at(self, position: float = 0.0) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Return the child's pose in the parent's frame, with the joint at `position` (radians or metres).

        The pose is a position of shape (3,) in metres, and an (x, y, z, w) quaternion of shape (4,).
        """
        offset, turn = np.array(self.xyz), euler2quat(*self.rpy)
        if self.slides:
            offset += rotate_vector(np.multiply(self.axis, position), turn)
        elif position:
            turn = qmult(turn, axangle2quat(self.axis, position))
        return offset, np.roll(turn, -1)


def transform(xyz: Triple, rpy: Triple) -> Transform:
    """Return the pose of an `<origin>` with this offset in metres, and this roll, pitch and yaw in radians."""
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = euler2mat(*rpy), xyz
    return pose


def origin_of(element: Element) -> Transform:
    """Return the pose in an element's `<origin>`."""
    return transform(_triple(element, "origin", "xyz"), _triple(element, "origin", "rpy"))


def attribute(element: Element, path: str, key: str, default: str = "") -> str:
    """Return an attribute of the first element at `path` under this one, or `default` if either is absent."""
    found = element.find(path)
    return default if found is None else found.get(key, default)


def _triple(element: Element, path: str, key: str, default: str = "0 0 0") -> Any:
    return tuple(map(float, attribute(element, path, key, default).split()))


def read_joints(urdf: str) -> dict[str, Joint]:
    """Return the joints in the text of a checked URDF, by name.

    The motorised ones are those with a command interface. In a file with none, they are those with a transmission;
    failing that, those with an effort limit; and failing that, all.
    """
    robot = ElementTree.fromstring(urdf)
    elements = {joint.attrib["name"]: joint for joint in robot.findall("joint")}
    interfaces = {
        joint.get("name"): tuple(interface.get("name", "") for interface in joint.findall("command_interface"))
        for joint in robot.findall("ros2_control/joint")
    }
    moving = {name for name, joint in elements.items() if joint.get("type") != "fixed" and joint.find("mimic") is None}
    motorised = (
        {name for name in moving if interfaces.get(name)}
        or moving & {joint.get("name") for joint in robot.findall("transmission/joint")}
        or {name for name in moving if _positive_limit(elements[name], "effort")}
        or moving
    )
    return {name: _joint(joint, interfaces.get(name, ()), name in motorised) for name, joint in elements.items()}


def _positive_limit(joint: Element, key: str) -> float | None:
    """Return the limit of velocity or effort. Exporters write 0 or −1 for one that they do not know."""
    value = float(attribute(joint, "limit", key, "0"))
    return value if value > 0 else None


def _joint(joint: Element, interfaces: tuple[str, ...], is_motorised: bool) -> Joint:
    def number(path: str, key: str, default: str = "0") -> float:
        return float(attribute(joint, path, key, default))

    kind, axis = joint.get("type", ""), _triple(joint, "axis", "xyz", "1 0 0")
    has_ends = kind in ("revolute", "prismatic") and joint.find("limit") is not None
    return Joint(
        name=joint.attrib["name"],
        type=kind,
        parent=attribute(joint, "parent", "link"),
        child=attribute(joint, "child", "link"),
        xyz=_triple(joint, "origin", "xyz"),
        rpy=_triple(joint, "origin", "rpy"),
        axis=tuple(part / (float(np.linalg.norm(axis)) or 1) for part in axis),
        lower=number("limit", "lower") if has_ends else None,
        upper=number("limit", "upper") if has_ends else None,
        velocity=_positive_limit(joint, "velocity"),
        effort=_positive_limit(joint, "effort"),
        damping=number("dynamics", "damping"),
        friction=number("dynamics", "friction"),
        mimic=attribute(joint, "mimic", "joint"),
        multiplier=number("mimic", "multiplier", "1"),
        offset=number("mimic", "offset"),
        interfaces=interfaces,
        is_motorised=is_motorised,
    )

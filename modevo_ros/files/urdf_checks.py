"""Check that a URDF is one tree of named links and joints, with numbers where it needs them."""

import math
from pathlib import Path
from xml.etree import ElementTree

from modevo_ros.errors import ModevoError

MAX_LINKS = 128  # PyBullet's
_NUMBERS = {"xyz": 3, "rpy": 3, "size": 3, "scale": 3, "radius": 1, "length": 1}
_NUMBERS |= dict.fromkeys(("ixx", "ixy", "ixz", "iyy", "iyz", "izz", "lower", "upper", "effort", "velocity"), 1)
_NUMBERS |= dict.fromkeys(("damping", "friction", "multiplier", "offset"), 1)


def check_robot(robot: ElementTree.Element, path: Path) -> None:
    """Raise `ModevoError` for what PyBullet would crash on, or would silently ignore. `path` names the file."""
    links = [link.get("name") for link in robot.findall("link")]
    if not 1 <= len(links) <= MAX_LINKS:
        raise ModevoError(f"{path}: has {len(links)} links; expected from 1 to {MAX_LINKS}.")
    for kind in ("link", "joint"):
        names = [element.get("name") for element in robot.findall(kind)]
        if faulty := [name for name in names if not name or names.count(name) > 1]:
            raise ModevoError(f"{path}: a {kind}'s name is {faulty[0]!r}. Give each {kind} a name of its own.")
        for element in robot.findall(kind):
            _check_numbers(element, f"{path}: the {kind} '{element.get('name')}'")
    parents: dict[str | None, str | None] = {}
    for joint in robot.findall("joint"):
        parent, child = (next((end.get("link") for end in joint.findall(tag)), None) for tag in ("parent", "child"))
        if unknown := [name for name in (parent, child) if name not in links]:
            raise ModevoError(f"{path}: the joint '{joint.get('name')}' joins {unknown[0]!r}, which is not a link.")
        if child in parents:
            raise ModevoError(f"{path}: the link '{child}' is the child of two joints. A URDF is a tree.")
        parents[child] = parent
    reached = [link for link in links if link not in parents][:1]
    for link in reached:
        reached += [child for child, parent in parents.items() if parent == link]
    if apart := [link for link in links if link not in reached]:
        raise ModevoError(f"{path}: the link '{apart[0]}' is not joined to the rest. A URDF is one tree.")


def _check_numbers(element: ElementTree.Element, place: str) -> None:
    for part in element.iter():
        for key, text in part.attrib.items():
            if count := _NUMBERS.get(key, (part.tag, key) == ("mass", "value")):
                try:
                    numbers = [float(word) for word in text.split()]
                except ValueError:
                    numbers = []
                if len(numbers) != count or not all(map(math.isfinite, numbers)):
                    expected = "a number" if count == 1 else "three numbers with spaces between them"
                    raise ModevoError(f'{place} has {key}="{text}"; expected {expected}, with decimal points.')

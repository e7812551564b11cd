"""Rewrite a URDF so that PyBullet simulates what it describes."""

import functools
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from modevo_ros.errors import ModevoError
from modevo_ros.files.urdf import Urdf

# A mass of exactly 0 would pin the link to the world.
_MASSLESS = '<inertial><mass value="1e-7"/>'
_MASSLESS += '<inertia ixx="1e-12" iyy="1e-12" izz="1e-12" ixy="0" ixz="0" iyz="0"/></inertial>'


@functools.lru_cache(maxsize=16)
def physical_urdf(urdf: Urdf, scale: float) -> bytes:
    """Return only what physics needs, with meshes found, and with inertias scaled, which `globalScaling` leaves out.

    PyBullet would give each link with no inertia a mass of 1 kg, say so on stdout, and spend time on it in every tick.
    So such a frame is massless here, and left out if nothing hangs on it.
    """
    whole, meshes = urdf.tree(), urdf.collision_meshes()
    links = {link.attrib["name"]: link for link in whole.findall("link")}
    joints = {_end(joint, "child"): joint for joint in whole.findall("joint")}  # by the link that each one moves
    _check_masses(urdf, links, joints)
    parents = {_end(joint, "parent") for joint in joints.values()}
    robot = Element("robot", name="robot")
    for name, link in links.items():
        parts = link.findall("inertial") if _has_mass(link) else [ElementTree.fromstring(_MASSLESS)]
        if _has_mass(link) or link.findall("collision") or name in parents or name not in joints:
            ElementTree.SubElement(robot, "link", name=name).extend([*parts, *link.findall("collision")])
            robot.extend([joints[name]] if name in joints else [])
    for mesh in robot.iter("mesh"):
        mesh.set("filename", str(meshes[mesh.get("filename", "")]))
    for inertia in robot.iter("inertia"):
        moments = {key: float(value) * scale**2 for key, value in inertia.attrib.items()}
        # PyBullet zeroes the inertia of a flat plate if rounding makes one moment more than the other two together.
        spare = 1e-6 * max(moments.values(), default=0)
        inertia.attrib = {key: repr(value + spare * (key[-1] == key[-2])) for key, value in moments.items()}
    return ElementTree.tostring(robot)


def _end(joint: Element, which: str) -> str:
    return joint.findall(which)[0].attrib["link"]


def _has_mass(link: Element) -> bool:
    return any(float(mass.get("value", 0)) > 0 for mass in link.findall("inertial/mass"))


def _check_masses(urdf: Urdf, links: dict[str, Element], joints: dict[str, Element]) -> None:
    """Refuse a moving link that has no mass, neither of its own nor in a link that is fixed to it."""
    weighed = set()
    for name in (name for name, link in links.items() if _has_mass(link)):
        while name in joints and joints[name].get("type") == "fixed":
            name = _end(joints[name], "parent")
        weighed.add(name)
    for name, joint in joints.items():
        if joint.get("type") != "fixed" and name not in weighed:
            raise ModevoError(f"{urdf.path}: the link '{name}' moves, but has no mass. Give it an <inertial>.")

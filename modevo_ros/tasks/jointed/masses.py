"""The mass of each body of a mechanism, from the `<inertial>` elements of the links that it is made of."""

from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from modevo_ros.errors import ModevoError
from modevo_ros.files.urdf import Urdf
from modevo_ros.files.urdf_joints import Transform, attribute, origin_of
from modevo_ros.tasks.jointed.mechanism import BASE, Array, Mechanism, rest_of
from modevo_ros.tasks.physics import GRAVITY

LEAST_GYRATION = 0.002  # metres; ours: a point mass on its own axis would have no inertia to divide by


class Mass(NamedTuple):
    """A rigid body's mass in kg, its centre in metres, and its inertia about that centre, of shape (3, 3), in kg m²."""

    mass: float
    centre: Array
    inertia: Array

    def moved(self, pose: Transform) -> "Mass":
        """Return the same body in another frame, in which its own has this pose."""
        turn = pose[:3, :3]
        return Mass(self.mass, turn @ self.centre + pose[:3, 3], turn @ self.inertia @ turn.T)

    def about(self, point: Array) -> Array:
        """Return the inertia about a point, by the parallel axis theorem."""
        arm = self.centre - point
        return self.inertia + self.mass * (arm @ arm * np.eye(3) - np.outer(arm, arm))


class Load(NamedTuple):
    """What a joint carries when all are at rest.

    Attributes:
        inertia: In kg m², or for a slider in kg.
        weight: The effort that it would take to hold it all out level, or for a slider to lift it.
    """

    inertia: float
    weight: float


def _joined(parts: list[Mass]) -> Mass:
    total = sum(part.mass for part in parts)
    centre = np.sum([part.mass * part.centre for part in parts], axis=0) / total
    return Mass(total, centre, np.sum([part.about(centre) for part in parts], axis=0))


def _mass_of(link: Element) -> Mass | None:
    inertial = link.find("inertial")
    if inertial is None or (mass := float(attribute(inertial, "mass", "value", "0"))) <= 0:
        return None
    keys = [["i" + "".join(sorted(row + column)) for column in "xyz"] for row in "xyz"]
    inertia = np.array([[float(attribute(inertial, "inertia", key, "0")) for key in row] for row in keys])
    return Mass(mass, np.zeros(3), inertia).moved(origin_of(inertial))


def _possible(body: Mass) -> Mass:
    """Return the body with the least more inertia that a real one could have. PyBullet drops an impossible one."""
    moments, axes = np.linalg.eigh(body.inertia)
    moments = np.maximum(moments, body.mass * LEAST_GYRATION**2)
    moments[:2] += max(moments[2] - moments[0] - moments[1], 0) / 2  # none is more than the other two together
    return body._replace(inertia=axes @ np.diag(moments) @ axes.T)


def body_masses(urdf: Urdf, mechanism: Mechanism) -> list[Mass]:
    """Return each body's mass in its own frame. A link with no inertia adds none, and a body with none is refused."""
    parts: list[list[Mass]] = [[] for _ in mechanism.moving]
    for link in urdf.tree().findall("link"):
        body, pose = mechanism.links[link.attrib["name"]]
        if body != BASE and (mass := _mass_of(link)):
            parts[body].append(mass.moved(pose))
    for joint, own in zip(mechanism.moving, parts, strict=True):
        if not own:
            raise ModevoError(f"the link '{joint.child}' moves, but has no mass. Give it an <inertial>.")
    return [_possible(_joined(own)) for own in parts]


def joint_loads(mechanism: Mechanism, masses: list[Mass]) -> list[Load]:
    """Return the load on each moving joint."""
    frames, loads = mechanism.frames([rest_of(joint) for joint in mechanism.independent]), []
    for body, joint in enumerate(mechanism.moving):
        parts = [masses[index].moved(frames[index]) for index in mechanism.carried_by(body)]
        whole, pivot, axis = _joined(parts), frames[body, :3, 3], frames[body, :3, :3] @ joint.axis
        if joint.slides:
            loads.append(Load(whole.mass, GRAVITY * whole.mass))
        else:
            moment = sum(part.mass * np.linalg.norm(part.centre - pivot) for part in parts)
            loads.append(Load(float(axis @ whole.about(pivot) @ axis), GRAVITY * float(moment)))
    return loads

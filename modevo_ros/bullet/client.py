"""One private PyBullet simulation, spoken to in SI units."""

import tempfile
import weakref
import xml.etree.ElementTree as ElementTree
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import pybullet

from modevo_ros.tasks.physics import GRAVITY
from modevo_ros.tasks.scene import ORIGIN, UPRIGHT, Body, Quaternion, Vector

BASE = -1  # PyBullet's link index for a body's base


class Client:
    """A headless simulation. Any PyBullet function is also a method, in PyBullet's own (scaled) units.

    Args:
        tick: The physics step in seconds.
        iterations: Of the contact solver, per tick.
        scale: PyBullet's lengths per metre. Its tolerances suit things of about a metre, so a small robot is
            simulated enlarged, with gravity to match; masses and times stay as they are.
    """

    def __init__(self, *, tick: float, iterations: int = 50, scale: float = 1.0) -> None:
        self.tick, self.iterations, self.scale = tick, iterations, scale
        self.id = pybullet.connect(pybullet.DIRECT)
        self.close = weakref.finalize(self, pybullet.disconnect, self.id)
        self.clear()

    def __getattr__(self, name: str) -> Any:
        function, client = getattr(pybullet, name), self.id

        def bound(*args: Any, **keywords: Any) -> Any:
            return function(*args, physicsClientId=client, **keywords)

        setattr(self, name, bound)
        return bound

    def clear(self) -> None:
        """Remove everything. Rebuild for each episode: motors and contacts remember their past otherwise."""
        self.resetSimulation()
        self.setGravity(0, 0, -GRAVITY * self.scale)
        self.setPhysicsEngineParameter(
            numSolverIterations=self.iterations,
            deterministicOverlappingPairs=1,
            collisionFilterMode=0,  # two links collide only if each one's mask has the other's group
            enableFileCaching=0,
        )
        self._motors: dict[Hashable, Callable[[], None]] = {}
        self._set_batch(1)

    def command(self, motor: Hashable, send: Callable[[], None]) -> None:
        """Send a command to a motor, and keep it for `set_tick`."""
        self._motors[motor] = send
        send()

    def set_tick(self, tick: float) -> None:
        """PyBullet turns a motor's force into an impulse per tick on receiving it, so commands are sent again."""
        if tick != self.tick:
            self.tick = tick
            self._set_batch(self._batch)
            for send in self._motors.values():
                send()

    def _set_batch(self, ticks: int) -> None:
        self.setPhysicsEngineParameter(fixedTimeStep=ticks * self.tick, numSubSteps=ticks)
        self._batch = ticks

    def advance(self, ticks: int) -> None:
        """Simulate `ticks` physics steps. A force applied from outside lasts for one call."""
        # Bullet counts its substeps by dividing two floats, which is exact only for a power of two.
        batch = ticks & -ticks
        if batch != self._batch:
            self._set_batch(batch)
        for _ in range(ticks // batch):
            self.stepSimulation()

    def scaled(self, vector: Vector) -> Vector:
        """Metres to PyBullet's lengths."""
        return (vector[0] * self.scale, vector[1] * self.scale, vector[2] * self.scale)

    def metres(self, vector: Vector) -> Vector:
        """PyBullet's lengths to metres."""
        return (vector[0] / self.scale, vector[1] / self.scale, vector[2] / self.scale)

    def pose(self, body: int) -> tuple[Vector, Quaternion]:
        """Of a body's centre of mass."""
        position, orientation = self.getBasePositionAndOrientation(body)
        return self.metres(position), orientation


@dataclass(frozen=True, slots=True)
class Joint:
    """A moving joint. `unit` is PyBullet's units per radian or metre; the limits are the URDF's, scaled."""

    index: int  # also that of the link which it moves
    unit: float
    effort: float
    speed: float


class Model:
    """A robot loaded from a URDF, with SI joints by name and no damping of PyBullet's own."""

    def __init__(
        self,
        client: Client,
        urdf: Path,
        position: Vector = ORIGIN,
        orientation: Quaternion = UPRIGHT,
        *,
        fixed: bool = False,
    ) -> None:
        self.client = client
        scale = client.scale
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / urdf.name
            path.write_bytes(_physical_part(urdf, scale))
            self.id = client.loadURDF(
                str(path),
                client.scaled(position),
                orientation,
                useFixedBase=fixed,
                globalScaling=scale,
                flags=pybullet.URDF_USE_INERTIA_FROM_FILE | pybullet.URDF_USE_IMPLICIT_CYLINDER,
            )
        client.changeDynamics(self.id, BASE, linearDamping=0, angularDamping=0, maxJointVelocity=1000)
        self._base_from_mass = pybullet.invertTransform(*client.getDynamicsInfo(self.id, BASE)[3:5])
        self.joints: dict[str, Joint] = {}
        for index in range(client.getNumJoints(self.id)):
            _, name, kind, *_, effort, speed = client.getJointInfo(self.id, index)[:12]
            if kind == pybullet.JOINT_PRISMATIC:
                self.joints[name.decode()] = Joint(index, scale, effort * scale, speed * scale)
            elif kind == pybullet.JOINT_REVOLUTE:
                self.joints[name.decode()] = Joint(index, 1.0, effort * scale**2, speed)

    def pose(self) -> tuple[Vector, Quaternion]:
        """Of the URDF's root link, which need not be at its centre of mass."""
        centre = self.client.getBasePositionAndOrientation(self.id)
        position, orientation = pybullet.multiplyTransforms(*centre, *self._base_from_mass)
        return self.client.metres(position), orientation

    def position(self, name: str) -> float:
        """Of a joint, in radians or metres."""
        joint = self.joints[name]
        return self.client.getJointState(self.id, joint.index)[0] / joint.unit

    def move(self, name: str, target: float) -> None:
        """Send a joint towards a position, within the URDF's limits of effort and speed."""
        joint = self.joints[name]
        send = partial(
            self.client.setJointMotorControl2,
            self.id,
            joint.index,
            pybullet.POSITION_CONTROL,
            targetPosition=target * joint.unit,
            force=joint.effort,
            maxVelocity=joint.speed,
            positionGain=0.5,
        )
        self.client.command((self.id, name), send)

    def body(self) -> Body:
        """The root link's pose and twist, and the joints."""
        position, orientation = self.pose()
        linear, angular = self.client.getBaseVelocity(self.id)
        inverse = pybullet.invertTransform(ORIGIN, orientation)[1]
        (vx, vy, vz), (wx, wy, wz) = (pybullet.rotateVector(inverse, v) for v in (linear, angular))
        x, y, z = self._base_from_mass[0]
        at_root = (vx + wy * z - wz * y, vy + wz * x - wx * z, vz + wx * y - wy * x)
        angles = tuple(self.position(name) for name in self.joints)
        return Body(position, orientation, self.client.metres(at_root), (wx, wy, wz), (*self.joints,), angles)


@cache
def _physical_part(urdf: Path, scale: float) -> bytes:
    """The URDF without visuals and bare frames, and with inertias scaled, which `globalScaling` leaves out.

    PyBullet would give each bare frame a mass of 1 kg, say so on stdout, and spend time on it in every tick.
    """
    robot = ElementTree.parse(urdf).getroot()
    parents = {parent.get("link") for parent in robot.findall("joint/parent")}
    for link in robot.findall("link"):
        name = link.get("name")
        if len(link) == 0 and name not in parents:
            robot.remove(link)
            robot.remove(robot.findall(f"joint/child[@link='{name}']/..")[0])
        for visual in link.findall("visual"):
            link.remove(visual)
    for inertia in robot.iter("inertia"):
        inertia.attrib = {key: repr(float(value) * scale**2) for key, value in inertia.attrib.items()}
    return ElementTree.tostring(robot)

"""One private PyBullet simulation, spoken to in SI units."""

import tempfile
import weakref
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pybullet

from modevo_ros.bullet.physical import physical_urdf
from modevo_ros.errors import ModevoError
from modevo_ros.files.urdf import Urdf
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
        """Call `send` to command a motor, and keep it so that `set_tick` can send it again."""
        self._motors[motor] = send
        send()

    def set_tick(self, tick: float) -> None:
        """Change the physics step, in seconds.

        PyBullet turns a motor's force into an impulse per tick on receiving it, so all commands are sent again.
        """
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
        """Return a vector in metres in PyBullet's lengths."""
        return (vector[0] * self.scale, vector[1] * self.scale, vector[2] * self.scale)

    def metres(self, vector: Vector) -> Vector:
        """Return a vector in PyBullet's lengths in metres."""
        return (vector[0] / self.scale, vector[1] / self.scale, vector[2] / self.scale)

    def pose(self, body: int) -> tuple[Vector, Quaternion]:
        """Return the position in metres and the orientation (x, y, z, w) of a body's centre of mass."""
        position, orientation = self.getBasePositionAndOrientation(body)
        return self.metres(position), orientation


@dataclass(frozen=True, slots=True)
class Joint:
    """A moving joint. `unit` is PyBullet's units per radian or metre; the limits are the URDF's, scaled."""

    index: int  # also that of the link which it moves
    unit: float
    effort: float
    speed: float
    turns: bool  # or else it slides


class Model:
    """A robot loaded from a URDF, with SI joints by name and no damping of PyBullet's own."""

    def __init__(
        self,
        client: Client,
        urdf: Urdf,
        position: Vector = ORIGIN,
        orientation: Quaternion = UPRIGHT,
        *,
        fixed: bool = False,
    ) -> None:
        self.client = client
        scale = client.scale
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "robot.urdf"
            path.write_bytes(physical_urdf(urdf, scale))
            try:
                self.id = client.loadURDF(
                    str(path),
                    client.scaled(position),
                    orientation,
                    useFixedBase=fixed,
                    globalScaling=scale,
                    flags=pybullet.URDF_USE_INERTIA_FROM_FILE | pybullet.URDF_USE_IMPLICIT_CYLINDER,
                )
            except pybullet.error:
                raise ModevoError(f"{urdf.path}: PyBullet cannot load it, for the reason printed above.") from None
        client.changeDynamics(self.id, BASE, linearDamping=0, angularDamping=0, maxJointVelocity=1000)
        self._base_from_mass = pybullet.invertTransform(*client.getDynamicsInfo(self.id, BASE)[3:5])
        self.joints: dict[str, Joint] = {}
        for index in range(client.getNumJoints(self.id)):
            _, name, kind, *_, effort, speed = client.getJointInfo(self.id, index)[:12]
            if kind == pybullet.JOINT_PRISMATIC:
                self.joints[name.decode()] = Joint(index, scale, effort * scale, speed * scale, turns=False)
            elif kind == pybullet.JOINT_REVOLUTE:
                self.joints[name.decode()] = Joint(index, 1.0, effort * scale**2, speed, turns=True)

    def pose(self) -> tuple[Vector, Quaternion]:
        """Return the position in metres and the orientation (x, y, z, w) of the URDF's root link.

        That link need not be at the centre of mass.
        """
        centre = self.client.getBasePositionAndOrientation(self.id)
        position, orientation = pybullet.multiplyTransforms(*centre, *self._base_from_mass)
        return self.client.metres(position), orientation

    def axis(self, name: str) -> Vector:
        """Return the direction of a joint's axis in the world."""
        index = self.joints[name].index
        orientation = self.client.getLinkState(self.id, index, computeForwardKinematics=True)[1]
        return pybullet.rotateVector(orientation, self.client.getJointInfo(self.id, index)[13])

    def lowest_point(self, link: int) -> float | None:
        """Return the height in metres of the lowest point of a link's collision shapes, or None if it has none."""
        depth = 100.0  # in PyBullet's lengths
        below = self.client.createCollisionShape(pybullet.GEOM_PLANE)
        points = self.client.getClosestPoints(
            self.id, -1, 2 * depth, linkIndexA=link, collisionShapeB=below, collisionShapePositionB=(0, 0, -depth)
        )
        return (min(point[8] for point in points) - depth) / self.client.scale if points else None

    def position(self, name: str) -> float:
        """Return a joint's position, in radians or metres."""
        joint = self.joints[name]
        return self.client.getJointState(self.id, joint.index)[0] / joint.unit

    def move(self, name: str, target: float) -> None:
        """Send a joint towards a position in radians or metres, within the URDF's limits of effort and speed."""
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
        """Return the root link's pose and twist, and the joints' positions."""
        position, orientation = self.pose()
        linear, angular = self.client.getBaseVelocity(self.id)
        inverse = pybullet.invertTransform(ORIGIN, orientation)[1]
        (vx, vy, vz), (wx, wy, wz) = (pybullet.rotateVector(inverse, v) for v in (linear, angular))
        x, y, z = self._base_from_mass[0]
        at_root = (vx + wy * z - wz * y, vy + wz * x - wx * z, vz + wx * y - wy * x)
        angles = tuple(self.position(name) for name in self.joints)
        return Body(position, orientation, self.client.metres(at_root), (wx, wy, wz), (*self.joints,), angles)

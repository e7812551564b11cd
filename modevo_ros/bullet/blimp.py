"""The blimp in PyBullet, which integrates the rigid body and its weight. It has no air, so those forces are ours.

Added mass differs by direction, which no rigid body's does. The URDF's `air` link carries the mean of the edgewise
and broadside values, and the added inertia. The rest is a force from the change of its momentum, one tick late;
all of it, applied that way, would outweigh the blimp and be unstable.
"""

import math

import numpy as np
import pybullet

from modevo_ros.bullet.client import BASE, Client, Model
from modevo_ros.bullet.world import BulletWorld
from modevo_ros.files.urdf import read_urdf
from modevo_ros.resources import resource
from modevo_ros.tasks.blimp import hull
from modevo_ros.tasks.blimp.scene import attitude_of, xyz
from modevo_ros.tasks.blimp.task import Blimp
from modevo_ros.tasks.physics import GRAVITY
from modevo_ros.tasks.scene import Body
from modevo_ros.tasks.world import Values

TICKS = 2  # physics steps in a control step
AIR = 0  # the link, whose origin is the hull's centre
CARRIED_MASS = (hull.EDGEWISE_ADDED_MASS + hull.BROADSIDE_ADDED_MASS) / 2
UNCARRIED_MASS = np.array([hull.EDGEWISE_ADDED_MASS] * 2 + [hull.BROADSIDE_ADDED_MASS]) - CARRIED_MASS
LIFT = GRAVITY * (hull.DISPLACED_MASS + CARRIED_MASS)  # buoyancy; and the carried air floats too

_LIMITS = np.array([motor.thrust for motor in hull.MOTORS])
_WRENCHES = np.array([(*motor.axis, *np.cross(motor.position, motor.axis)) for motor in hull.MOTORS])


class BlimpWorld(BulletWorld):
    """The blimp's hull as a rigid body, on which we apply the motors' and the air's forces."""

    def __init__(self, task: Blimp) -> None:
        super().__init__(task, Client(tick=hull.PERIOD / TICKS), read_urdf(resource("urdf", "blimp.urdf")))

    def start(self) -> None:
        client, state = self.client, self.state
        client.clear()
        self.model = Model(client, self.urdf, xyz(state.position), attitude_of(state))
        inertia = client.getDynamicsInfo(self.model.id, BASE)[2]
        client.changeDynamics(self.model.id, BASE, mass=state.mass, localInertiaDiagonal=inertia)
        self._strengths, self._thrusts = np.array(list(state.strengths)), np.zeros(len(hull.MOTORS))
        self._read()
        self._before = self._rotation, self._velocity

    def _read(self) -> None:
        link = self.client.getLinkState(self.model.id, AIR, computeLinkVelocity=True, computeForwardKinematics=True)
        self._centre, self._attitude = link[:2]
        self._rotation = np.reshape(pybullet.getMatrixFromQuaternion(self._attitude), (3, 3))
        self._velocity, self._spin = np.array(link[6]), link[7] @ self._rotation

    def advance(self, action: Values) -> None:
        state = self.state
        wanted, wind = self._strengths * action.clip(-_LIMITS, _LIMITS), np.array([state.wind_x, state.wind_y, 0.0])
        for _ in range(TICKS):
            self._thrusts = wanted + (self._thrusts - wanted) * math.exp(-self.client.tick / hull.MOTOR_LAG)
            self._push(wind)
            self.client.advance(1)
            self._read()
        for vector, values in (
            (state.position, self._centre),
            (state.velocity, self._velocity),
            (state.attitude, self._attitude),
            (state.spin, self._spin),
        ):
            for axis, value in zip("xyzw", values, strict=False):
                vector[axis] = value
        for motor, thrust in enumerate(self._thrusts):
            state.thrusts[motor] = thrust

    def _push(self, wind: Values) -> None:
        """Apply everything but the weight, for one tick."""
        rotation, (old_rotation, old_velocity) = self._rotation, self._before
        self._before = rotation, self._velocity
        airspeed = (self._velocity - wind) @ rotation
        momentum = UNCARRIED_MASS * airspeed
        change = rotation @ momentum - old_rotation @ (UNCARRIED_MASS * ((old_velocity - wind) @ old_rotation))
        wrench = self._thrusts @ _WRENCHES + _drag(airspeed, self._spin)
        wrench[3:] += _munk_moment(airspeed)
        force = rotation @ wrench[:3] - change / self.client.tick + (0.0, 0.0, LIFT)
        self.client.applyExternalForce(self.model.id, AIR, force.tolist(), self._centre, pybullet.WORLD_FRAME)
        self.client.applyExternalTorque(self.model.id, AIR, (rotation @ wrench[3:]).tolist(), pybullet.WORLD_FRAME)

    def body(self) -> Body:
        return self.model.body()


def _drag(airspeed: Values, spin: Values) -> list[float]:
    """Return the drag's force in N and its moment in N·m, as six values in the body's frame."""
    (u, v, w), (p, q, r) = airspeed.tolist(), spin.tolist()
    edgewise, tilting = -hull.EDGEWISE_DRAG * math.hypot(u, v), -hull.TILT_DRAG * math.hypot(p, q)
    broadside, yawing = -hull.BROADSIDE_DRAG * abs(w), -hull.YAW_DRAG * abs(r)
    return [edgewise * u, edgewise * v, broadside * w, tilting * p, tilting * q, yawing * r]


def _munk_moment(airspeed: Values) -> tuple[float, float, float]:
    """Return the moment that turns the hull broadside to the flow, in N·m in the body's frame."""
    u, v, w = airspeed.tolist()
    excess = hull.BROADSIDE_ADDED_MASS - hull.EDGEWISE_ADDED_MASS
    return -excess * v * w, excess * u * w, 0.0

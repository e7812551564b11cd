"""A round robot that two wheels drive by their contact with the floor."""

import math
from functools import partial
from pathlib import Path

import pybullet

from modevo_ros.bullet.arena import CHASSIS, CYLINDER, FLOOR, WALL, WHEEL
from modevo_ros.bullet.client import BASE, Client, Model
from modevo_ros.tasks.scene import WHEEL_JOINTS, turned

# Ours.
TYRE_FRICTION = 1.0
CHASSIS_FRICTION = 0.04  # Teflon
TOUCH = 5e-5  # things nearer than this many metres are in contact


class WheeledRobot(Model):
    """A robot whose URDF has its root on the floor under its centre, and the joints in `WHEEL_JOINTS`."""

    def __init__(self, client: Client, urdf: Path, x: float, y: float, heading: float, *, wheel_radius: float) -> None:
        super().__init__(client, urdf, (x, y, 0.0), turned(heading))
        self.wheel_radius = wheel_radius
        self._wheels = [self.joints[name].index for name in WHEEL_JOINTS]
        self._efforts = [self.joints[name].effort for name in WHEEL_JOINTS]
        client.changeDynamics(self.id, BASE, lateralFriction=CHASSIS_FRICTION)
        client.setCollisionFilterGroupMask(self.id, BASE, CHASSIS, FLOOR | WALL | CYLINDER)
        for wheel in self._wheels:
            client.changeDynamics(self.id, wheel, lateralFriction=TYRE_FRICTION)
            client.setCollisionFilterGroupMask(self.id, wheel, WHEEL, FLOOR)
        self.drive(0.0, 0.0)

    def drive(self, left: float, right: float) -> None:
        """Set the speeds of the wheels' rims, in m/s. They hold until the next call."""
        send = partial(
            self.client.setJointMotorControlArray,
            self.id,
            self._wheels,
            pybullet.VELOCITY_CONTROL,
            targetVelocities=(left / self.wheel_radius, right / self.wheel_radius),
            forces=self._efforts,
        )
        self.client.command((self.id, WHEEL_JOINTS), send)

    def travel(self) -> tuple[float, float]:
        """How far the left and right rims have turned, in metres, as encoders would count it."""
        left, right = (self.position(name) * self.wheel_radius for name in WHEEL_JOINTS)
        return left, right

    def place(self) -> tuple[float, float, float]:
        """The centre's x and y in metres, and the heading in radians."""
        (x, y, _), (qx, qy, qz, qw) = self.pose()
        return x, y, math.atan2(2 * (qw * qz + qx * qy), 1 - 2 * (qy * qy + qz * qz))

    def contacts(self) -> set[tuple[int, int]]:
        """What touched in the last tick, as (a link of the robot, another body)."""
        touch = TOUCH * self.client.scale
        return {
            (link, other)
            for _, _, other, link, _, _, _, _, distance, force, *_ in self.client.getContactPoints(self.id)
            if distance < touch or force > 0
        }

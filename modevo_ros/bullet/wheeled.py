"""A robot that two wheels drive by their contact with the floor, from any URDF."""

import functools
import math
from typing import NamedTuple

import numpy as np
import pybullet

from modevo_ros.bullet.arena import CHASSIS, CYLINDER, FLOOR, WALL, WHEEL
from modevo_ros.bullet.client import BASE, Client, Model
from modevo_ros.errors import ModevoError
from modevo_ros.files.urdf import Urdf
from modevo_ros.tasks.physics import GRAVITY
from modevo_ros.tasks.scene import Vector, heading_of, turned
from modevo_ros.tasks.wheeled.scene import Place, on_robot

# Ours.
TYRE_FRICTION = 1.0
CHASSIS_FRICTION = 0.04  # Teflon, for skids and casters
TOUCH = 5e-5  # things nearer than this many metres are in contact
WHEEL_BASE_TOLERANCE = 0.15  # the share by which a URDF's may differ from the profile's, which may allow for slip


class Axle(NamedTuple):
    """What a URDF says of a robot's two driven wheels. In each pair, the left wheel comes first."""

    joints: tuple[str, str]
    signs: tuple[float, float]  # 1 if turning the joint forwards drives the robot forwards, or else −1
    radius: float  # m
    middle: Vector  # in the frame of the root link
    mass: float  # of the whole robot, kg
    height: float  # of its top above the floor, m


@functools.cache
def find_axle(urdf: Urdf, wheel_base: float) -> Axle:
    """Return the axle of the two joints that turn about y, one on each side and `wheel_base` metres apart."""
    client = Client(tick=1.0, scale=1 / wheel_base)
    model = Model(client, urdf)
    wheels = []
    for name, joint in model.joints.items():
        place = client.getLinkState(model.id, joint.index, computeForwardKinematics=True)[4]
        axis, bottom = model.axis(name), model.lowest_point(joint.index)
        if joint.turns and abs(axis[1]) > 0.99 and bottom is not None:
            x, y, z = client.metres(place)
            wheels.append((y, name, math.copysign(1, axis[1]), z - bottom, x, z))
    links = range(BASE, client.getNumJoints(model.id))
    mass = sum(client.getDynamicsInfo(model.id, link)[0] for link in links)
    top = max(client.getAABB(model.id, link)[1][2] for link in links) / client.scale
    client.close()
    pairs = [
        (left, right)
        for left in wheels
        for right in wheels
        if abs(left[0] - right[0] - wheel_base) < WHEEL_BASE_TOLERANCE * wheel_base
        and math.dist(left[3:], right[3:]) < 0.02 * wheel_base
    ]
    if len(pairs) != 1:
        found = ", ".join(f"{name} at y = {y:.3g}" for y, name, *_ in wheels) or "none"
        raise ModevoError(
            f"{urdf.path}: has {len(pairs)} pairs of wheels that are {wheel_base:g} m apart, the profile's wheel_base; "
            f"expected 1. A wheel is a link with a collision shape that turns about y, and x is ahead. Found: {found}."
        )
    (left_y, left, left_sign, radius, x, z), (right_y, right, right_sign, *_) = pairs[0]
    return Axle((left, right), (left_sign, right_sign), radius, (x, (left_y + right_y) / 2, z), mass, top - z + radius)


class WheeledRobot(Model):
    """A robot whose axle's middle is at `place`. Its other joints stay as they are, and its casters slide."""

    def __init__(self, client: Client, urdf: Urdf, place: Place, *, wheel_base: float) -> None:
        self.axle = axle = find_axle(urdf, wheel_base)
        root = on_robot(place, (-axle.middle[0], -axle.middle[1], axle.radius - axle.middle[2]))
        super().__init__(client, urdf, root, turned(place[2]))
        self._wheels = [self.joints[name].index for name in axle.joints]
        slipping = axle.mass * GRAVITY * axle.radius * client.scale**2  # for a URDF that gives no limit
        self._efforts = [self.joints[name].effort or slipping for name in axle.joints]
        for link in range(BASE, client.getNumJoints(self.id)):
            is_wheel = link in self._wheels
            client.changeDynamics(self.id, link, lateralFriction=TYRE_FRICTION if is_wheel else CHASSIS_FRICTION)
            group, mask = (WHEEL, FLOOR) if is_wheel else (CHASSIS, FLOOR | WALL | CYLINDER)
            client.setCollisionFilterGroupMask(self.id, link, group, mask)
        self.drive(0.0, 0.0)

    def let_wheels_touch(self) -> None:
        """Make the wheels collide with walls and cylinders too, as the rest does."""
        for wheel in self._wheels:
            self.client.setCollisionFilterGroupMask(self.id, wheel, CHASSIS, FLOOR | WALL | CYLINDER)

    def drive(self, left: float, right: float) -> None:
        """Set the speeds of the wheels' rims, in m/s. They hold until the next call."""
        send = functools.partial(
            self.client.setJointMotorControlArray,
            self.id,
            self._wheels,
            pybullet.VELOCITY_CONTROL,
            targetVelocities=(np.multiply(self.axle.signs, (left, right)) / self.axle.radius).tolist(),
            forces=self._efforts,
        )
        self.client.command((self.id, self.axle.joints), send)

    def travel(self) -> tuple[float, float]:
        """Return how far the left and right rims have turned, in metres, as encoders would count it."""
        axle = self.axle
        left, right = (
            sign * axle.radius * self.position(name) for name, sign in zip(axle.joints, axle.signs, strict=True)
        )
        return left, right

    def place(self) -> Place:
        """Return the x and y of the axle's middle in metres, and the heading in radians."""
        (x, y, _), orientation = self.pose()
        heading = heading_of(orientation)
        return (*on_robot((x, y, heading), self.axle.middle)[:2], heading)

    def contacts(self) -> set[tuple[int, int]]:
        """Return what touched in the last tick, as (a link of the robot, another body)."""
        touch = TOUCH * self.client.scale
        return {
            (link, other)
            for _, _, other, link, _, _, _, _, distance, force, *_ in self.client.getContactPoints(self.id)
            if distance < touch or force > 0
        }

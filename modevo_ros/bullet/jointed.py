"""A jointed robot in PyBullet, with its base fixed. Nothing collides."""

import math
from collections.abc import Sequence
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np
import pybullet
from transforms3d.euler import mat2euler

from modevo_ros.bullet.client import Client, Model
from modevo_ros.files.urdf import Urdf
from modevo_ros.tasks.jointed.mechanism import BASE
from modevo_ros.tasks.jointed.task import JointedTask
from modevo_ros.tasks.scene import ORIGIN, UPRIGHT, Body

# Ours.
SERVO_TICK, FREE_TICK = 0.025, 0.005  # seconds, at most; a joint that no motor holds needs the shorter
SERVO_LAG = 0.07  # seconds in which a position servo would close its error at its first speed
UNLIMITED = 1e9  # the effort of a motor whose URDF gives none, and of a mimic joint's coupling


class JointedRobot:
    """The task's robot, which takes commands as ros2_control's forward controllers pass them on.

    Each of the mechanism's bodies is one link here, with the same index. Its joint's damping and friction act through
    PyBullet's motor, since PyBullet's own damping is unstable on a light link, and it passes over a URDF's friction.

    Args:
        period: The seconds for which `advance` moves it on.

    Attributes:
        positions, velocities: Those of the task's sensed joints, in SI units.
    """

    def __init__(self, task: JointedTask, period: float) -> None:
        mechanism, self._task, self._period = task.mechanism, task, period
        self._ticks = math.ceil(period / (SERVO_TICK if task.is_servoed else FREE_TICK))
        self._all = list(range(len(mechanism.moving)))
        self._sensed = [mechanism.moving.index(joint) for joint in task.sensed]
        self._driven = [mechanism.moving.index(joint) for joint in task.driven]
        self._motors = [(joint.velocity or math.inf, joint.effort or UNLIMITED) for joint in task.driven]
        self._dampings = [joint.damping for joint in mechanism.moving]
        self._description = _merged_urdf(task)
        self.client = Client(tick=period / self._ticks)
        self._load()

    def _load(self) -> None:
        self.client.clear()
        self._id = Model(self.client, self._description, fixed=True).id
        self._usual = [self.client.getDynamicsInfo(self._id, body)[:3] for body in self._all]
        for body in sorted(set(self._all) - set(self._sensed)):
            self._couple(body)
        self._read()

    def _couple(self, body: int) -> None:
        """Make a mimic joint follow its leader. A gear keeps one's position plus `gearRatio` times the other's."""
        mechanism, client = self._task.mechanism, self.client
        leader = self._sensed[mechanism.sources[body]]
        gear = client.createConstraint(self._id, body, self._id, leader, pybullet.JOINT_GEAR, (1, 0, 0), ORIGIN, ORIGIN)
        ratio, offset = -mechanism.gains[body], mechanism.offsets[body]
        client.changeConstraint(gear, gearRatio=ratio, relativePositionTarget=offset, erp=0.2, maxForce=UNLIMITED)

    def place(self, positions: Sequence[float], masses: Sequence[float], frictions: Sequence[float]) -> None:
        """Put the robot at rest in a pose, with nothing left of its past.

        Args:
            positions: One for each sensed joint.
            masses: A factor on each body's mass.
            frictions: Dry friction to add to each body's joint, in N m or N.
        """
        client, mechanism = self.client, self._task.mechanism
        if not math.isfinite(sum(self.positions)):  # a NaN would outlast the reset
            self._load()
        values = mechanism.gains * np.array(positions)[mechanism.sources] + mechanism.offsets
        for body, (mass, _, inertia) in enumerate(self._usual):
            moments = [moment * masses[body] for moment in inertia]
            client.changeDynamics(self._id, body, mass=mass * masses[body], localInertiaDiagonal=moments)
            client.resetJointState(self._id, body, values[body], 0.0)
        self._frictions = [joint.friction + more for joint, more in zip(mechanism.moving, frictions, strict=True)]
        self._read()

    def advance(self, commands: Sequence[float]) -> None:
        """Move on by one period, under a position, velocity or effort for each driven joint, by the task's mode."""
        client, mode, states = self.client, self._task.mode, self._states
        speeds = [0.0] * len(states)
        forces = [self._frictions[body] + self._dampings[body] * abs(states[body][1]) for body in self._all]
        if mode != "effort":
            for command, body, (fastest, strongest) in zip(commands, self._driven, self._motors, strict=True):
                position, velocity = states[body][:2]
                speed = command if mode == "velocity" else (command - position) / max(SERVO_LAG, self._period)
                speeds[body] = speed = min(max(speed, -fastest), fastest)
                is_braking = (speed - velocity) * velocity < 0  # then the joint's resistance helps the motor
                forces[body] = strongest + forces[body] if is_braking else max(strongest - forces[body], 0.0)
        client.setJointMotorControlArray(
            self._id, self._all, pybullet.VELOCITY_CONTROL, targetVelocities=speeds, forces=forces
        )
        for _ in range(self._ticks):  # one by one, since in a batch of n ticks PyBullet's motors are n times as strong
            if mode == "effort":
                client.setJointMotorControlArray(self._id, self._driven, pybullet.TORQUE_CONTROL, forces=commands)
            client.stepSimulation()
        self._read()

    def _read(self) -> None:
        self._states = states = self.client.getJointStates(self._id, self._all)
        self.positions = [states[body][0] for body in self._sensed]
        self.velocities = [states[body][1] for body in self._sensed]

    def body(self) -> Body:
        """Return the state of all the URDF's joints that are not fixed: the mimic and the locked ones too."""
        mechanism = self._task.mechanism
        states = {joint.name: state[:2] for joint, state in zip(mechanism.moving, self._states, strict=True)}
        states |= {name: (position, 0.0) for name, position in mechanism.fixed_at.items()}
        positions, velocities = zip(*states.values(), strict=True)
        joints = {"joint_names": tuple(states), "joint_positions": positions, "joint_velocities": velocities}
        return Body(ORIGIN, UPRIGHT, frame=mechanism.root, **joints)


def _merged_urdf(task: JointedTask) -> Urdf:
    """Return a URDF with one link for each body, and no shapes. PyBullet spends as long on a fixed link as on any."""
    mechanism, robot = task.mechanism, Element("robot", name="robot")
    SubElement(robot, "link", name=str(BASE))
    for body, (joint, mass) in enumerate(zip(mechanism.moving, task.masses, strict=True)):
        inertial = SubElement(SubElement(robot, "link", name=str(body)), "inertial")
        SubElement(inertial, "origin", xyz=_words(*mass.centre))
        SubElement(inertial, "mass", value=_words(mass.mass))
        moments = {f"i{'xyz'[i]}{'xyz'[j]}": _words(mass.inertia[i, j]) for i in range(3) for j in range(i, 3)}
        SubElement(inertial, "inertia", moments)
        has_ends, origin = joint.type != "continuous" and not joint.mimic, mechanism.origins[body]
        element = SubElement(robot, "joint", name=str(body), type="prismatic" if joint.slides else "revolute")
        SubElement(element, "parent", link=str(mechanism.parents[body]))
        SubElement(element, "child", link=str(body))
        SubElement(element, "origin", xyz=_words(*origin[:3, 3]), rpy=_words(*mat2euler(origin)))
        SubElement(element, "axis", xyz=_words(*joint.axis))
        lower, upper = (joint.lower, joint.upper) if has_ends else (1, -1)  # PyBullet's sign for no limits
        SubElement(element, "limit", lower=str(lower), upper=str(upper), effort="0", velocity="0")
    assert task.model
    return Urdf(ElementTree.tostring(robot, "unicode"), task.model.path)


def _words(*numbers: float) -> str:
    return " ".join(repr(float(number)) for number in numbers)

"""The Khepera's gripper turret: an arm, two fingers and a light barrier."""

import pybullet

from modevo_ros.bullet.arena import CYLINDER, CYLINDER_MASK, GRIPPER, WALL, Arena
from modevo_ros.bullet.client import BASE
from modevo_ros.bullet.wheeled import WheeledRobot
from modevo_ros.tasks.scene import ORIGIN
from modevo_ros.tasks.wheeled import khepera_body as body

ARM = "arm_joint"
FINGERS = ("left_finger_joint", "right_finger_joint")
FINGER_FRICTION = 0.8  # ours
SQUARE_ON = 0.9  # ours: least cosine between a contact's normal and the way that its finger closes


class Gripper:
    """A robot's gripper, which starts with its arm up and its fingers open. Call `update` after simulating.

    Friction alone holds a 3 g cylinder unreliably at this tick, so a constraint takes over once the inner
    faces of both fingers press on one. It stays just where it was caught.
    """

    def __init__(self, robot: WheeledRobot, arena: Arena) -> None:
        self.robot, self.arena, self.client = robot, arena, robot.client
        self.held: int | None = None
        self.closing = False
        self._constraint = -1
        self._arm = robot.joints[ARM].index
        self._fingers = [robot.joints[name].index for name in FINGERS]
        for link in (self._arm, *self._fingers):
            self.client.changeDynamics(robot.id, link, lateralFriction=FINGER_FRICTION)
            self.client.setCollisionFilterGroupMask(robot.id, link, GRIPPER, WALL | CYLINDER)
        # PyBullet takes a link's rays from its centre of mass.
        x, _, z = self.client.metres(self.client.getDynamicsInfo(robot.id, self._arm)[3])
        height = (body.FINGER_BOTTOM + body.FINGER_TOP) / 2 - body.ARM_PIVOT_HEIGHT - z
        self._beams = [
            [self.client.scaled((beam - x, side, height)) for beam in body.BARRIER_BEAMS]
            for side in (body.FINGER_OPENING / 2, -body.FINGER_OPENING / 2)
        ]
        self.client.resetJointState(robot.id, self._arm, body.ARM_UP)
        self.move_arm(body.ARM_UP)
        self.open()

    @property
    def arm_angle(self) -> float:
        """The arm's angle, in radians above level."""
        return self.robot.position(ARM)

    @property
    def opening(self) -> float:
        """The gap between the fingers, in metres."""
        return body.FINGER_OPENING - sum(self.robot.position(name) for name in FINGERS)

    def move_arm(self, angle: float) -> None:
        """Start to move the arm to this angle, in radians above level."""
        self.robot.move(ARM, angle)

    def close(self) -> None:
        """Start to close the fingers, unless they already hold something."""
        if self.held is None:
            self.closing = True
            for name in FINGERS:
                self.robot.move(name, body.FINGER_OPENING / 2)

    def open(self) -> None:
        """Start to open the fingers, and let go of what they hold."""
        self.closing = False
        if self.held is not None:
            self.client.removeConstraint(self._constraint)
            self.client.setCollisionFilterGroupMask(self.held, BASE, CYLINDER, CYLINDER_MASK)
            self.client.changeDynamics(self.held, BASE, activationState=pybullet.ACTIVATION_STATE_WAKE_UP)
            self.held = None
        for name in FINGERS:
            self.robot.move(name, 0.0)

    def update(self) -> None:
        """Take hold of a cylinder that the closing fingers have centred and both press on."""
        if not self.closing:
            return
        left, right = (self.robot.position(name) for name in FINGERS)
        pinched = self._pressed(self._fingers[0], 1) & self._pressed(self._fingers[1], -1)
        if pinched and abs(left - right) < body.FINGER_THICKNESS:
            self._hold(min(pinched))

    def barrier(self) -> bool:
        """Return whether anything interrupts the light between the fingers."""
        hits = self.client.rayTestBatch(*self._beams, parentObjectUniqueId=self.robot.id, parentLinkIndex=self._arm)
        return any(hit[0] >= 0 for hit in hits)

    def _pressed(self, finger: int, side: int) -> set[int]:
        """Return the cylinders on a finger's inner face. `side` is 1 for the left finger and −1 for the right."""
        outwards = pybullet.rotateVector(self.robot.pose()[1], (0, side, 0))
        points = self.client.getContactPoints(self.robot.id, linkIndexA=finger)
        return {
            other
            for _, _, other, _, _, _, _, normal, _, force, *_ in points
            if other in self.arena.cylinders
            and force > 0
            and sum(a * b for a, b in zip(normal, outwards, strict=True)) > SQUARE_ON
        }

    def _hold(self, cylinder: int) -> None:
        client, robot = self.client, self.robot
        arm = client.getLinkState(robot.id, self._arm, computeForwardKinematics=True)[:2]
        position, orientation = pybullet.multiplyTransforms(
            *pybullet.invertTransform(*arm), *client.getBasePositionAndOrientation(cylinder)
        )
        self._constraint = client.createConstraint(
            robot.id, self._arm, cylinder, BASE, pybullet.JOINT_FIXED, ORIGIN, position, ORIGIN, orientation
        )
        # The fingers stop where they are, so that they do not fight the constraint.
        client.setCollisionFilterGroupMask(cylinder, BASE, CYLINDER, CYLINDER_MASK & ~GRIPPER)
        for name in FINGERS:
            robot.move(name, robot.position(name))
        self.held, self.closing = cylinder, False

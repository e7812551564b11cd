"""The cartpole in PyBullet."""

import pybullet
from numpy.typing import ArrayLike

from modevo_ros.bullet.client import Client, Model
from modevo_ros.bullet.world import BulletWorld
from modevo_ros.files.urdf import read_urdf
from modevo_ros.resources import resource
from modevo_ros.tasks.cartpole.task import MAX_FORCE, PERIOD, Cartpole
from modevo_ros.tasks.scene import Body
from modevo_ros.tasks.world import Values

TICKS = 16  # physics steps in a control step; a power of two, so that one call, and its force, covers them all


class CartpoleWorld(BulletWorld):
    """The cart and the pole of cartpole.urdf, with this episode's masses."""

    def __init__(self, task: Cartpole) -> None:
        super().__init__(task, Client(tick=PERIOD / TICKS), read_urdf(resource("urdf", "cartpole.urdf")))

    def start(self) -> None:
        client, state = self.client, self.state
        client.clear()
        self.model = Model(client, self.urdf, fixed=True)
        self._joints = [self.model.joints[name].index for name in ("slider", "hinge")]
        # A joint is held by a motor until that is given no force.
        client.setJointMotorControlArray(self.model.id, self._joints, pybullet.VELOCITY_CONTROL, forces=[0, 0])
        for link, mass in zip(self._joints, (state.cart_mass, state.pole_mass), strict=True):
            usual, _, inertia = client.getDynamicsInfo(self.model.id, link)[:3]
            scaled = [moment * mass / usual for moment in inertia]
            client.changeDynamics(self.model.id, link, mass=mass, localInertiaDiagonal=scaled)
        self._place()

    def _place(self) -> None:
        state = self.state
        for joint, motion in zip(self._joints, ((state.position, state.speed), (state.angle, state.spin)), strict=True):
            self.client.resetJointState(self.model.id, joint, *motion)

    def advance(self, action: Values) -> None:
        client, state = self.client, self.state
        force = state.strength * min(max(action[0], -MAX_FORCE), MAX_FORCE)
        client.setJointMotorControl2(self.model.id, self._joints[0], pybullet.TORQUE_CONTROL, force=force)
        client.advance(TICKS)
        cart, pole = client.getJointStates(self.model.id, self._joints)
        (state.position, state.speed), (state.angle, state.spin) = cart[:2], pole[:2]

    def step(self, action: ArrayLike) -> Values:
        """Take a step, and move the bodies too if the referee has disturbed the state."""
        disturbances = self.state.disturbance.rung
        observation = super().step(action)
        if self.state.disturbance.rung != disturbances:
            self._place()
        return observation

    def body(self) -> Body:
        return self.model.body()

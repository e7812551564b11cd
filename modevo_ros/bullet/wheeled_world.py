"""Any wheeled task in PyBullet."""

import math
from collections.abc import Callable
from dataclasses import asdict, replace

import numpy as np

from modevo_ros.bullet.arena import Arena
from modevo_ros.bullet.client import Client
from modevo_ros.bullet.collector import small_robot_client
from modevo_ros.bullet.gripper import Gripper
from modevo_ros.bullet.infrared import Infrared
from modevo_ros.bullet.rangers import DistanceSensors, Laser, RangeFans
from modevo_ros.bullet.wheeled import WheeledRobot, find_axle
from modevo_ros.bullet.world import BulletWorld
from modevo_ros.errors import ModevoError
from modevo_ros.kernels.layout import View
from modevo_ros.tasks.scene import Body, Shape, Vector
from modevo_ros.tasks.wheeled.noise import SensorNoise
from modevo_ros.tasks.wheeled.profile import Profile, limit_wheel_speeds, without_advance
from modevo_ros.tasks.wheeled.readers import BadReading
from modevo_ros.tasks.wheeled.scene import Place, chassis_shapes
from modevo_ros.tasks.wheeled.task import WheeledTask
from modevo_ros.tasks.wheeled.urdf import urdf_of
from modevo_ros.tasks.world import Values


def _khepera_sensors(robot: WheeledRobot, arena: Arena, profile: Profile) -> DistanceSensors:
    Gripper(robot, arena)  # holds the arm up
    return Infrared(robot, count=len(profile.sensors))


SENSORS: dict[str, Callable[[WheeledRobot, Arena, Profile], DistanceSensors]] = {
    "khepera": _khepera_sensors,
    "ranges": lambda robot, arena, profile: RangeFans(robot.client, profile),
    "scan": lambda robot, arena, profile: Laser(robot.client, profile),
}


def client_for(task: WheeledTask) -> Client:
    """Return a simulation for a task's robot. Raises `ModevoError` for a setting that only the native world can use."""
    keys = [f"sensors.{key}" for key in task.sensors.tables()]
    keys += [f"variation.{key}" for key, value in asdict(task.variation).items() if value and key != "noise"]
    if keys:
        raise ModevoError(f"{keys[0]} is for the native world: PyBullet has its own sensors and wheels. Remove it.")
    return small_robot_client(task.period, task.plan.scale)


class WheeledWorld(BulletWorld):
    """A wheeled task's world, in which PyBullet moves the robot and measures the distances.

    The task's own `sense` decides when readings come, and gives any other input.
    """

    task: WheeledTask

    def __init__(self, task: WheeledTask) -> None:
        urdf = urdf_of(task.profile)
        axle = find_axle(urdf, task.profile.wheel_base)
        self._height = max(2 * axle.height, task.profile.radius) if task.profile.urdf else None
        super().__init__(task, client_for(task), urdf)

    def start(self) -> None:
        task, client, state, profile = self.task, self.client, self.state, self.task.profile
        client.clear()
        self.arena = Arena(client, task.plan, int(state.room), self._height)
        self.robot = WheeledRobot(client, self.urdf, _place_of(state.robot), wheel_base=profile.wheel_base)
        if profile.urdf:  # ours are spheres within the outline
            self.robot.let_wheels_touch()
        self.sensors = SENSORS[profile.sensing](self.robot, self.arena, profile)
        for cylinder in state.cylinders:
            self.arena.add_cylinder(cylinder.x, cylinder.y)
        self._noise = SensorNoise(len(profile.sensors), state.lighting.noise, self.seed)
        self._readings, self._taken, self._failing = np.ones(len(profile.sensors)), math.nan, False

    def advance(self, action: Values) -> None:
        task, state, robot = self.task, self.state, self.state.robot
        left, right = (0.0, 0.0) if state.feed.stale or self._failing else limit_wheel_speeds(task.profile, *action)
        left, right = without_advance(left, right, self.sensors.is_blocked(left + right))
        self.sensors.moved((left + right) / 2 * task.period, (right - left) / task.profile.wheel_base * task.period)
        state.previous.x, state.previous.y, state.previous.heading = _place_of(robot)
        self.drive(left, right, task.period)

    def drive(self, left: float, right: float, seconds: float) -> bool:
        """Run the wheels at these speeds in m/s, note the outcome in `state`, and return whether the robot touches."""
        state = self.state
        self.robot.drive(left, right)
        self.client.advance(round(seconds / self.client.tick))
        state.robot.x, state.robot.y, state.robot.heading = self.robot.place()
        touching = {other for _, other in self.robot.contacts()}
        state.hit_wall += not touching.isdisjoint(self.arena.walls)
        state.hit_cylinder += not touching.isdisjoint(self.arena.cylinders)
        return bool(touching - {self.arena.floor})

    def observe(self) -> Values:
        observation, feed = super().observe(), self.state.feed
        if not self.task.timing.trail or feed.taken != self._taken:
            self._taken = feed.taken
            try:
                self._readings, self._failing = self.sensors.read(_place_of(feed.pose)), False
            except BadReading:  # the bridge would stop the robot
                self._failing = True
        observation[: len(self._readings)] = self._noise(self._readings)
        return observation

    def body(self) -> Body:
        return replace(self.robot.body(), ranges=self.sensors.ranges(self.robot.place()))

    def scene(self) -> list[Shape]:
        return self.task.scene(self.state, self._readings.tolist())

    def position(self) -> Vector:
        return chassis_shapes(self.robot.place(), self.task.profile.radius)[0].position


def _place_of(pose: View) -> Place:
    return pose.x, pose.y, pose.heading

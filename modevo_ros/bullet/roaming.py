"""A profile's robot among walls and cylinders in PyBullet, for `avoid` and `discriminate`."""

import math
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from modevo_ros.bullet import collector
from modevo_ros.bullet.arena import Arena
from modevo_ros.bullet.client import BASE, Client
from modevo_ros.bullet.gripper import Gripper
from modevo_ros.bullet.infrared import Infrared
from modevo_ros.bullet.khepera import mention_ignored
from modevo_ros.bullet.wheeled import WheeledRobot
from modevo_ros.bullet.world import BulletWorld
from modevo_ros.tasks.arena.noise import SensorNoise
from modevo_ros.tasks.khepera import body
from modevo_ros.tasks.roaming.profile import Profile
from modevo_ros.tasks.roaming.task import Roaming
from modevo_ros.tasks.roaming.urdf import urdf_text, wheel_radius
from modevo_ros.tasks.scene import Body, RangeReading, Shape, turned
from modevo_ros.tasks.world import Values

RAY_SPACING_DEG = 3.0  # at most; ours


class Rangers:
    """Each sensor is a fan of rays, and reports the shortest."""

    def __init__(self, robot: WheeledRobot, profile: Profile) -> None:
        self.robot, self.profile, client = robot, profile, robot.client
        self._seats = [sensor.seat(profile.radius) for sensor in profile.sensors]
        rays = 2 * math.ceil(profile.field_of_view_deg / RAY_SPACING_DEG / 2) + 1
        fan = math.radians(profile.field_of_view_deg) * np.linspace(-0.5, 0.5, rays)
        x, y, angle = np.array([(x, y, bearing + aside) for x, y, bearing in self._seats for aside in fan]).T
        # PyBullet takes a body's rays from its centre of mass.
        starts = client.scale * np.stack([x, y, 0 * x + body.IR_HEIGHT], 1) - client.getDynamicsInfo(robot.id, BASE)[3]
        ends = starts + client.scale * profile.far * np.stack([np.cos(angle), np.sin(angle), 0 * angle], 1)
        self._rays = starts.tolist(), ends.tolist()

    def read(self) -> Values:
        return np.array([self.profile.closeness(distance) for distance in self._distances()])

    def ranges(self) -> tuple[RangeReading, ...]:
        view, far = math.radians(self.profile.field_of_view_deg), self.profile.far
        return tuple(
            RangeReading(f"ir_{index}", (x, y, body.IR_HEIGHT), turned(bearing), view, far, distance)
            for index, ((x, y, bearing), distance) in enumerate(zip(self._seats, self._distances(), strict=True))
        )

    def _distances(self) -> list[float]:
        hits = self.robot.client.rayTestBatch(*self._rays, parentObjectUniqueId=self.robot.id)
        lengths = [self.profile.far * fraction if other >= 0 else math.inf for other, _, fraction, _, _ in hits]
        return np.reshape(lengths, (len(self._seats), -1)).min(1).tolist()


class RoamingWorld(BulletWorld):
    task: Roaming

    def __init__(self, task: Roaming) -> None:
        self._folder = tempfile.TemporaryDirectory()
        urdf = collector.URDF if task.is_khepera else Path(self._folder.name) / "wheeled.urdf"
        if not task.is_khepera:
            urdf.write_text(urdf_text(task.profile))
        tick, scale = body.PERIOD / collector.TICKS_PER_PERIOD, collector.SCALE / task.scale
        super().__init__(task, Client(tick=tick, iterations=collector.ITERATIONS, scale=scale), urdf)
        mention_ignored(task.sensors, task.variation)

    def start(self) -> None:
        task, client, robot, count = self.task, self.client, self.state.robot, len(self.task.inputs)
        client.clear()
        self.arena = Arena(client, task.ground.width, task.ground.height, cylinder_radius=task.cylinder_radius)
        place = robot.x, robot.y, robot.heading
        self.robot = WheeledRobot(client, self.urdf, *place, wheel_radius=wheel_radius(task.profile))
        if task.is_khepera:
            Gripper(self.robot, self.arena)  # holds the arm up
        for cylinder in self.state.cylinders:
            self.arena.add_cylinder(cylinder.x, cylinder.y)
        self._sensors = Infrared(self.robot, count=count) if task.is_khepera else Rangers(self.robot, task.profile)
        self._noise = SensorNoise(count, self.state.light.noise, self.seed)

    def advance(self, action: Values) -> None:
        state = self.state
        self.robot.drive(*self.task.profile.limited(*action))
        self.client.advance(collector.TICKS_PER_PERIOD)
        state.robot.x, state.robot.y, state.robot.heading = self.robot.place()
        touching = {other for _, other in self.robot.contacts()}
        state.hit_wall += not touching.isdisjoint(self.arena.walls)
        state.hit_cylinder += not touching.isdisjoint(self.arena.cylinders)

    def observe(self) -> Values:
        return self._noise(self._sensors.read())

    def body(self) -> Body:
        return replace(self.robot.body(), ranges=self._sensors.ranges())

    def scene(self) -> list[Shape]:
        return self.arena.shapes() + self.task.robot_shapes(self.robot.place(), self._sensors.read().tolist())

    def close(self) -> None:
        super().close()
        self._folder.cleanup()

"""The garbage-collecting task in PyBullet."""

from dataclasses import fields, replace

import numpy as np

from modevo_ros.bullet.collector import URDF, Collector, Events
from modevo_ros.bullet.infrared import Infrared
from modevo_ros.bullet.wheeled_world import client_for
from modevo_ros.bullet.world import BulletWorld
from modevo_ros.tasks.khepera.scene import gripper_shapes
from modevo_ros.tasks.khepera.state import FRONT_SENSORS
from modevo_ros.tasks.khepera.task import LEFT, PICK_UP, RELEASE, RIGHT, Khepera
from modevo_ros.tasks.scene import Body, Shape, Vector
from modevo_ros.tasks.wheeled import scene
from modevo_ros.tasks.wheeled.noise import SensorNoise
from modevo_ros.tasks.wheeled.profile import limit_wheel_speeds
from modevo_ros.tasks.wheeled.state import HELD, ON_FLOOR, OUT
from modevo_ros.tasks.world import Values

NOTHING = Events()


class KheperaWorld(BulletWorld):
    """The Khepera with a working gripper, among cylinders that can be pushed, lifted and dropped."""

    task: Khepera

    def __init__(self, task: Khepera) -> None:
        task.refuse_native_rules("PyBullet")
        super().__init__(task, client_for(task), URDF)

    def start(self) -> None:
        state = self.state
        *cylinders, self._spare = state.cylinders
        place = (state.robot.x, state.robot.y, state.robot.heading)
        places = [(cylinder.x, cylinder.y) for cylinder in cylinders]
        self.collector = Collector(
            self.client, self.task.plan, place, places, version=int(state.room), watch=self._show
        )
        self._cylinders = dict(zip(self.collector.arena.cylinders, cylinders, strict=True))
        self._spare_seen = self._spare_state()
        self._front = Infrared(self.collector.robot, count=FRONT_SENSORS)
        self._all = Infrared(self.collector.robot)
        self._noise = SensorNoise(FRONT_SENSORS, state.lighting.noise, self.seed)

    def advance(self, action: Values) -> None:
        """Drive for a step, or run a gripper procedure in its place."""
        collector, state = self.collector, self.state
        if action[PICK_UP] > 0.5 and not state.holding:
            events = collector.pick_up()
        elif action[RELEASE] > 0.5 and state.holding:
            events = collector.release()
        else:
            events = collector.drive(
                *limit_wheel_speeds(self.task.profile, action[LEFT], action[RIGHT]), self.task.period
            )
        state.robot.x, state.robot.y, state.robot.heading = collector.robot.place()
        if events != NOTHING:
            for field in fields(events):
                state[field.name] += getattr(events, field.name)
            self._note_cylinders()

    def observe(self) -> Values:
        if self._spare_state() != self._spare_seen:
            self._move_spare_cylinder()
        self.state.holding = barrier = self.collector.gripper.barrier()
        return np.append(self._noise(self._front.read()), barrier)

    def body(self) -> Body:
        return replace(self.collector.robot.body(), ranges=self._all.ranges())

    def scene(self) -> list[Shape]:
        arena, gripper, place = self.collector.arena, self.collector.gripper, self.collector.robot.place()
        return [
            *arena.shapes(),
            *scene.chassis_shapes(place),
            *gripper_shapes(place, gripper.arm_angle, gripper.opening),
            *self._front.shapes(),
        ]

    def position(self) -> Vector:
        return scene.chassis_shapes(self.collector.robot.place())[0].position  # without casting the rays

    def _show(self, seconds: float) -> None:
        if self.watch:
            self.watch(seconds)

    def _spare_state(self) -> tuple[float, float, float]:
        return self._spare.x, self._spare.y, self._spare.place

    def _note_cylinders(self) -> None:
        arena, held = self.collector.arena, self.collector.gripper.held
        for body, cylinder in self._cylinders.items():
            cylinder.x, cylinder.y, _ = self.client.pose(body)[0]
            cylinder.place = HELD if body == held else OUT if arena.is_outside(body) else ON_FLOOR
        self._spare_seen = self._spare_state()

    def _move_spare_cylinder(self) -> None:
        """Put the spare cylinder's body where the referee has moved it in the state."""
        for body in [body for body, cylinder in self._cylinders.items() if cylinder is self._spare]:
            self.collector.arena.remove_cylinder(body)
            del self._cylinders[body]
        self._cylinders[self.collector.arena.add_cylinder(self._spare.x, self._spare.y)] = self._spare
        self._spare_seen = self._spare_state()

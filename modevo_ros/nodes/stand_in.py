"""The simulator as a stand-in for a robot: in real time, on the topics that the robot's own driver would have."""

import math
import time
from collections import deque
from typing import Any

import numpy as np
from sensor_msgs.msg import LaserScan, Range
from std_msgs.msg import Header, Int64

from modevo_ros.bullet.wheeled_world import WheeledWorld
from modevo_ros.errors import ModevoError
from modevo_ros.files.overrides import nested, split_settings
from modevo_ros.networks.controller import Controller, load_controller
from modevo_ros.nodes import contract
from modevo_ros.nodes.base import ModevoNode
from modevo_ros.nodes.geometry import wheel_speeds
from modevo_ros.nodes.markers import Markers
from modevo_ros.nodes.robot_state import DEPTH, RobotState, range_message
from modevo_ros.nodes.robot_topics import command_topic
from modevo_ros.runs.protocol import seed_for_test, task_for_test, unseen_seeds
from modevo_ros.tasks.catalog import choose_task
from modevo_ros.tasks.task import Task
from modevo_ros.tasks.wheeled.profile import limit_wheel_speeds
from modevo_ros.tasks.wheeled.task import WheeledTask

# Ours, in seconds.
TICK = 0.025
MAX_LAG = 0.2  # a simulation that falls further behind does not hurry to catch up
ARENA_SECONDS = 1.0  # between pictures of it; the bridge draws the robot


def rehearsed_task(node: ModevoNode) -> tuple[Controller, Task]:
    """Declare a stand-in's parameters, and return the controller that they name, with its test protocol in PyBullet."""
    controller = load_controller(node.setting("controller", "", "The controller whose robot and arena it has."))
    settings = split_settings(node.setting("overrides", "", "key=value settings, with spaces between them."))
    own_task = choose_task(node.setting("task_file", "", "A Python file with a task of your own; it is run.") or None)
    return controller, task_for_test(controller, nested(settings) | own_task, "pybullet")


class StandIn(ModevoNode):
    """Simulates the robot and the arena that a controller is tested in. Like a real robot, it keeps its last speed."""

    def __init__(self) -> None:
        super().__init__("simulator")
        controller, task = rehearsed_task(self)
        if not isinstance(task, WheeledTask) or task.profile.sensing == "khepera":
            raise ModevoError(f"{controller.source}: is not for a robot that the bridge drives, so none can stand in.")
        self._profile, self._period, seed = task.profile, task.period, seed_for_test(controller, None)
        self._world = WheeledWorld(task)
        self._world.reset(int(unseen_seeds(seed, 1)[0]))
        self._random, self._wheels, self._touching = np.random.default_rng(seed), (0.0, 0.0), False
        self._robot, self._markers = RobotState(self, task.profile.odom_topic), Markers(self, captions=False)
        self._robot.describe(self._world.robot_description())
        is_laser = task.profile.sensing == "scan"
        names = [task.profile.scan_topic] if is_laser else [sensor.name for sensor in task.profile.sensors]
        self._sensors = [self.create_publisher(LaserScan if is_laser else Range, name, DEPTH) for name in names]
        self._contacts, self._contact_count = self.create_publisher(Int64, "contacts", contract.LATCHED), 0
        self._contacts.publish(Int64(data=0))
        self._in_flight: deque[tuple[float, list[Any]]] = deque()
        self._simulated = self._next_reading = time.monotonic()
        command_topic(task.profile).subscribe(self, self._on_command)
        self.create_wall_timer(TICK, self._tick)
        self.create_wall_timer(ARENA_SECONDS, self._show_arena)
        x, y, _ = self._world.robot.place()
        self.get_logger().info(f"Standing in for {task.profile.name}, which is at ({x:.2f}, {y:.2f}) in odom.")

    def close(self) -> None:
        self._world.close()

    def _on_command(self, message: Any) -> None:
        twist = getattr(message, "twist", message)
        wheels = wheel_speeds(twist, self._profile.wheel_base)
        self._wheels = limit_wheel_speeds(self._profile, *wheels) if all(map(math.isfinite, wheels)) else (0, 0)

    def _tick(self) -> None:
        now, world, profile = time.monotonic(), self._world, self._profile
        self._simulated = max(self._simulated, now - MAX_LAG)
        if ticks := int((now - self._simulated) / world.client.tick):
            self._simulated += ticks * world.client.tick
            self._note_contact(world.drive(*self._wheels, ticks * world.client.tick))
        header = Header(stamp=self.get_clock().now().to_msg())
        self._robot.show(world.robot.body(), header.stamp)
        if now >= self._next_reading:
            self._next_reading = max(self._next_reading + (1 / profile.rate if profile.rate else self._period), now)
            if self._random.random() >= profile.dropouts:
                self._in_flight.append((now + profile.latency, self._readings(header)))
        while self._in_flight and self._in_flight[0][0] <= now:
            for publisher, message in zip(self._sensors, self._in_flight.popleft()[1], strict=True):
                publisher.publish(message)

    def _readings(self, header: Header) -> list[Any]:
        place, sensors = self._world.robot.place(), self._world.sensors
        if (scan := sensors.scan(place)) is None:
            return [range_message(reading, header.stamp) for reading in sensors.ranges(place)]
        ranges, *numbers = scan
        message = LaserScan(ranges=ranges.tolist(), **dict(zip(scan._fields[1:], map(float, numbers), strict=True)))
        message.angle_max = message.angle_min + (len(ranges) - 1) * message.angle_increment
        message.header.stamp, message.header.frame_id = header.stamp, "base_scan"
        return [message]

    def _note_contact(self, touching: bool) -> None:
        if touching and not self._touching:
            self._contact_count += 1
            self._contacts.publish(Int64(data=self._contact_count))
            self.get_logger().warning(
                "The robot has touched something at ({:.2f}, {:.2f}).".format(*self._world.robot.place()[:2])
            )
        self._touching = touching

    def _show_arena(self) -> None:
        if self._markers.wanted:
            self._markers.show(self._world.arena.shapes(), self.get_clock().now().to_msg())

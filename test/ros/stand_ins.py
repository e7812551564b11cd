"""Robots as their own drivers show them. Names, types and conventions are from those drivers' sources."""

import math
import time

from geometry_msgs.msg import Twist, TwistStamped
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import LaserScan, Range

EPUCK = [f"ps{index}" for index in range(8)]
THYMIO = [f"proximity/{name}" for name in ("left", "center_left", "center", "center_right", "right")]
THYMIO += ["proximity/rear_left", "proximity/rear_right"]

# The command's type, the range topics, what nothing looks like, max_range, an obstacle on the left, the wheel base.
ROBOTS = {
    "epuck2": (Twist, EPUCK, 0.08, 0.025, {"ps6": 0.014}, 0.05685),
    "webots_epuck": (TwistStamped, EPUCK, 0.07, 0.0666, {"ps6": 0.015}, 0.05694),
    "thymio": (Twist, THYMIO, -1.0, 0.14, {"proximity/left": 0.05}, 0.0935),
    "turtlebot3": (TwistStamped, [], 0.0, 3.5, dict.fromkeys(range(20, 41), 0.22), 0.16),
}


class StandIn:
    """Lives on `node`. `commands` holds the time of each, and the left and right speeds in m/s."""

    def __init__(self, node, name, command_type=None, command_qos=1):
        own_type, topics, self._nothing, self._max_range, self.left_obstacle, self._base = ROBOTS[name]
        self.seen, self.commands, self.silent, self.last_sent = {}, [], False, 0.0
        self._ranges = {topic: node.create_publisher(Range, topic, 1) for topic in topics}
        self._scans = None if topics else node.create_publisher(LaserScan, "scan", qos_profile_sensor_data)
        node.create_subscription(command_type or own_type, "cmd_vel", self._obey, command_qos)
        node.create_timer(0.064 if topics else 0.2, self._sense)

    def _obey(self, message):
        twist = getattr(message, "twist", message)
        ahead, turn = twist.linear.x, twist.angular.z * self._base / 2
        self.commands.append((time.monotonic(), (ahead - turn, ahead + turn)))

    def _sense(self):
        """When `silent`, only the first sensor fails."""
        if not self.silent:
            self.last_sent = time.monotonic()
        for topic, publisher in list(self._ranges.items())[self.silent :]:
            publisher.publish(Range(range=self.seen.get(topic, self._nothing), max_range=self._max_range))
        if self._scans and not self.silent:
            rays = [self.seen.get(degree, 2.0 if degree % 5 else self._nothing) for degree in range(360)]
            self._scans.publish(LaserScan(angle_increment=math.radians(1), range_min=0.12, range_max=3.5, ranges=rays))

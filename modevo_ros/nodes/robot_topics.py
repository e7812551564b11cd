"""The topics of a wheeled robot's own driver, and its messages as plain values."""

import math
from collections.abc import Callable
from typing import Any

from builtin_interfaces.msg import Time
from geometry_msgs.msg import Twist, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import LaserScan, Range

from modevo_ros.nodes import contract, endpoints
from modevo_ros.nodes.contract import Topic
from modevo_ros.nodes.geometry import vector
from modevo_ros.robots.bridge import inputs
from modevo_ros.tasks.scene import heading_of
from modevo_ros.tasks.wheeled.profile import Profile
from modevo_ros.tasks.wheeled.readers import Scan

ANY_PUBLISHER = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
ACK_TIMEOUT = Duration(seconds=1)  # to wait for the robot to confirm the last stop command


def odometry_of(message: Odometry) -> inputs.Odometry:
    """Return a message's frame and pose. The heading is NaN if its quaternion is no rotation."""
    position, turn = message.pose.pose.position, message.pose.pose.orientation
    quaternion = (turn.x, turn.y, turn.z, turn.w)
    heading = heading_of(quaternion) if 0.5 < math.hypot(*quaternion) < 2 else math.nan
    return inputs.Odometry(message.header.frame_id.lstrip("/"), (position.x, position.y, heading))


def _same_fields(plain: Any) -> Callable[[Any], Any]:
    return lambda message: plain(*(getattr(message, name) for name in plain._fields))


_MESSAGES: dict[type, tuple[Any, Callable[[Any], Any]]] = {
    Scan: (LaserScan, _same_fields(Scan)),
    inputs.Range: (Range, _same_fields(inputs.Range)),
    inputs.Odometry: (Odometry, odometry_of),
}
"""For each kind of plain value, the ROS type that carries it and the function that reads it."""


def command_topic(profile: Profile) -> Topic:
    """Return the topic on which a robot takes its speed."""
    kind = TwistStamped if profile.command_type == "TwistStamped" else Twist
    return Topic(profile.command_topic, kind, contract.NEWEST)


class RobotTopics:
    """The bridge's `RobotLink`. It calls `take` with the topic and the plain value of each sensor message."""

    def __init__(self, node: Node, take: Callable[[str, Any], None]) -> None:
        self._node, self._take, self._robot_time = node, take, Time()
        self._streams: dict[str, Topic] = {}
        self._subscriptions: dict[str, Any] = {}
        self._command: Topic | None = None
        self._commands: Any = None

    def join(self, profile: Profile, streams: dict[str, type]) -> None:
        wanted = {name: Topic(name, _MESSAGES[kind][0], ANY_PUBLISHER) for name, kind in streams.items()}
        for name in [name for name, topic in self._streams.items() if wanted.get(name) != topic]:
            self._node.destroy_subscription(self._subscriptions.pop(name))
        for name in wanted.keys() - self._subscriptions.keys():
            self._subscriptions[name] = wanted[name].subscribe(self._node, self._reader(name, streams[name]))
        self._streams, command = wanted, command_topic(profile)
        if command != self._command:
            if self._command:
                self._node.destroy_publisher(self._commands)
            self._command, self._commands = command, command.publisher(self._node)

    def send(self, speed: float, turn_rate: float) -> None:
        message = twist = Twist(linear=vector((speed, 0, 0)), angular=vector((0, 0, turn_rate)))
        if self._commands.msg_type is TwistStamped:  # in the robot's own time, against which it judges a command's age
            message = TwistStamped(twist=twist)
            message.header.stamp, message.header.frame_id = self._robot_time, "base_link"
        self._commands.publish(message)

    def problems(self) -> list[str]:
        """Return what is wrong with the publishers and subscribers of the robot's topics.

        Two publishers of one sensor are two robots, as when a rehearsal shares a namespace with the real one.
        """
        node, command = self._node, self._command
        assert command is not None
        fix = "Check the robot's driver, and command_topic and command_type in the profile."
        doubled = [node.resolve_topic_name(name) for name in self._streams if node.count_publishers(name) > 1]
        return [
            *endpoints.rival_publishers(node, command.name, allowed=1),
            *(f"{problem} {fix}" for problem in endpoints.sending_problems(node, command)),
            *(f"{name} has several publishers, so its readings may be another robot's." for name in doubled),
        ]

    def why_silent(self, topics: list[str]) -> tuple[str, str]:
        cause = " ".join(endpoints.receiving_problems(self._node, self._streams[topics[0]]))
        if cause.startswith("Nothing"):
            cause += " Check namespace:=, and for a robot on another machine discovery:=subnet."
        return ", ".join(map(self._node.resolve_topic_name, topics)), cause

    def flush(self) -> None:
        self._commands.wait_for_all_acked(ACK_TIMEOUT)

    def _reader(self, name: str, kind: type) -> Callable[[Any], None]:
        def read(message: Any) -> None:
            self._robot_time = message.header.stamp
            self._take(name, _MESSAGES[kind][1](message))

        return read

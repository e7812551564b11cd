"""The bridge node: it joins the topics of a differential-drive robot's own driver, as its profile names them."""

import functools
import json
import math
import time
from collections.abc import Sequence
from typing import Any

from builtin_interfaces.msg import Time
from geometry_msgs.msg import Twist, TwistStamped
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import LaserScan, Range

from modevo_ros.errors import ModevoError
from modevo_ros.nodes import contract, endpoints
from modevo_ros.nodes.contract import Topic
from modevo_ros.nodes.driver_node import DriverNode
from modevo_ros.nodes.geometry import vector
from modevo_ros.robots.hardware import Hardware, HardwareError
from modevo_ros.robots.ranges import from_range, from_scan
from modevo_ros.robots.trial import Trial
from modevo_ros.tasks.roaming.profile import Profile, load_profile
from modevo_ros.tasks.roaming.task import Roaming
from modevo_ros.tasks.task import Task

ANY_PUBLISHER = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
LAST_WORD = Duration(seconds=1)  # to wait for the robot to confirm the last stop command
SHAPING = ("sensing", "sensors", "near", "far", "radius")  # a controller is no good for a robot that differs in these


class RobotBridge(DriverNode):
    def __init__(self) -> None:
        super().__init__("robot_bridge", task="avoid")
        profile = load_profile(self.setting("profile", "", "A YAML file, or a shipped name such as thymio."))
        if profile.sensing == "khepera":
            raise ModevoError(f"{profile.name} is driven over its serial port. Launch with robot:=khepera.")
        if self._task_text in ("avoid", "discriminate"):
            self.set_task(json.dumps({"task": self._task_text, "profile": profile.as_plain()}))
        self.drive(Topics(self, profile))


class Topics(Hardware):
    """A robot as its topics. Ages go by arrival here, so the robot's clock need not agree with ours."""

    def __init__(self, node: Node, profile: Profile) -> None:
        self._node, self._profile = node, profile
        if profile.sensing == "scan":
            self._sensors = [Topic(profile.scan_topic, LaserScan, ANY_PUBLISHER)]
        else:
            self._sensors = [Topic(sensor.name, Range, ANY_PUBLISHER) for sensor in profile.sensors]
        self._latest: dict[str, tuple[float, Any]] = {}
        for topic in self._sensors:
            topic.subscribe(node, functools.partial(self._keep, topic.name))
        self._stamped, self._robot_time, self._has_moved = profile.command_type == "TwistStamped", Time(), False
        self._command = Topic(profile.command_topic, TwistStamped if self._stamped else Twist, contract.NEWEST)
        self._commands = self._command.publisher(node)

    def configure(self, task: Task) -> None:
        own = self._profile
        fix = f"Evolve for this robot: modevo evolve avoid profile={own.name}"
        if not isinstance(task, Roaming):
            raise ModevoError(f"{own.name} can do avoid and discriminate, not {task.name}. {fix}")
        if different := [key for key in SHAPING if getattr(task.profile, key) != getattr(own, key)]:
            raise ModevoError(
                f"The controller was evolved for {task.profile.name}, which differs from {own.name} in "
                f"{', '.join(different)}. {fix}"
            )

    def problems(self) -> list[str]:
        name = self._command.name
        fix = "Check the robot's driver, and command_topic and command_type in the profile."
        unheard = [f"{problem} {fix}" for problem in endpoints.to_subscriber(self._node, self._command)]
        return endpoints.rivals(self._node, name, allowed=1) + unheard

    def watch(self) -> None:
        oldest = time.monotonic() - self._profile.timeout
        if stale := [topic for topic in self._sensors if self._latest.get(topic.name, (-math.inf,))[0] < oldest]:
            names = ", ".join(self._node.resolve_topic_name(topic.name) for topic in stale)
            cause = " ".join(endpoints.from_publisher(self._node, stale[0]))
            if cause.startswith("Nothing"):
                cause += " Check namespace:=, and for a robot on another machine discovery:=subnet."
            raise HardwareError(f"No reading came on {names} within {self._profile.timeout:g} s. {cause}".rstrip())

    def read(self) -> list[float]:
        self.watch()
        values = []
        for topic in self._sensors:
            message = self._latest[topic.name][1]
            try:
                if topic.type is Range:
                    values.append(from_range(self._profile, message.range, message.max_range))
                else:
                    limits = message.range_min, message.range_max
                    values += from_scan(
                        self._profile, message.ranges, message.angle_min, message.angle_increment, limits
                    )
            except HardwareError as error:
                raise HardwareError(f"The reading on {self._node.resolve_topic_name(topic.name)} {error}") from None
        return values

    def apply(self, action: Sequence[float], trial: Trial) -> None:
        left, right = self._profile.limited(*action)
        self._has_moved = True
        self._send((left + right) / 2, (right - left) / self._profile.wheel_base)

    def brake(self) -> None:
        self._send(0.0, 0.0)

    def close(self) -> None:
        if self._has_moved:
            self.brake()
            self._commands.wait_for_all_acked(LAST_WORD)

    def _keep(self, name: str, message: Any) -> None:
        self._latest[name], self._robot_time = (time.monotonic(), message), message.header.stamp

    def _send(self, speed: float, turn_rate: float) -> None:
        message = twist = Twist(linear=vector((speed, 0, 0)), angular=vector((0, 0, turn_rate)))
        if self._stamped:  # in the robot's own time, simulated or not, against which it judges a command's age
            message = TwistStamped(twist=twist)
            message.header.stamp, message.header.frame_id = self._robot_time, "base_link"
        self._commands.publish(message)

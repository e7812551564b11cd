"""The bridge node: it joins the topics of a differential-drive robot's own driver, as its profile names them."""

import json
from typing import Any

from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Odometry
from std_msgs.msg import String

from modevo_ros.errors import ModevoError
from modevo_ros.files.urdf import read_urdf
from modevo_ros.networks.controller import load_controller
from modevo_ros.nodes import contract
from modevo_ros.nodes.driver_node import DriverNode
from modevo_ros.nodes.goal_frames import GoalFrames
from modevo_ros.nodes.markers import Markers
from modevo_ros.nodes.robot_topics import ANY_PUBLISHER, RobotTopics, odometry_of
from modevo_ros.robots.bridge import inputs
from modevo_ros.robots.bridge.hardware import Bridge
from modevo_ros.tasks.task import Task
from modevo_ros.tasks.wheeled import scene
from modevo_ros.tasks.wheeled.profile import load_profile

GOALS = 10  # kept for a moment, so that none is lost


class RobotBridge(DriverNode):
    """The node of `robot:=PROFILE`. It takes goals on `goal_pose`, and draws the robot on `markers`."""

    hardware: Bridge

    def __init__(self) -> None:
        super().__init__("robot_bridge", task="avoid")
        name = self.setting("profile", "", "A YAML file, or a shipped name such as thymio.")
        rehearsed = self.setting("controller", "", "In place of `profile`, a controller whose own robot is there.")
        robot = None if rehearsed and not name else load_profile(name)
        if robot and robot.sensing == "khepera":
            raise ModevoError(f"{robot.name} is driven over its serial port. Launch with robot:=khepera.")
        if self._task_text.isidentifier():
            first = robot.as_plain() if robot else load_controller(rehearsed).task["profile"]
            self.set_task(json.dumps({"task": self._task_text, "profile": first | {"urdf": None}}))
        if robot and robot.urdf:
            descriptions = self.create_publisher(String, "robot_description", contract.LATCHED)
            descriptions.publish(String(data=read_urdf(robot.urdf).text))
        self._markers, self._frames = Markers(self, follows_robot=True), GoalFrames(self)
        self._pose = inputs.Odometry("odom", (0.0, 0.0, 0.0))
        self._odometry: Any = None
        topics = RobotTopics(self, lambda topic, message: self.hardware.take(topic, message))
        self.drive(Bridge(robot, topics, lambda: self.driver.robot_clock()))
        self.create_subscription(PoseStamped, "goal_pose", self._on_goal, GOALS)

    def configure(self, task: Task) -> str:
        world = super().configure(task)
        if self._odometry is None:  # only to draw the robot where it is
            topic = self.hardware.profile.odom_topic
            self._odometry = self.create_subscription(Odometry, topic, self._on_odometry, ANY_PUBLISHER)
        return world

    def after_reading(self) -> None:
        if not self._markers.wanted:
            return
        profile, (frame, place), seeker = self.hardware.profile, self._pose, self._seeker
        shapes = scene.chassis_shapes(place, profile.radius) + scene.beam_shapes(profile, place, self.hardware.read())
        if seeker and seeker.point:
            shapes += scene.goal_shapes(*seeker.point, seeker.tolerance)
        self._markers.show(shapes, self.stamp(), frame)

    @property
    def _seeker(self) -> inputs.GoalSeeker | None:
        return self.hardware.inputs.get("goal")  # type: ignore[return-value]

    def _on_odometry(self, message: Odometry) -> None:
        self._pose = pose if (pose := odometry_of(message)).is_finite else self._pose

    def _on_goal(self, message: PoseStamped) -> None:
        if self._seeker is None:
            self.get_logger().warning(f"The goal is refused: the task {self.task.name} takes none.")
            return
        goal = inputs.Goal(message.header.frame_id.lstrip("/"), (message.pose.position.x, message.pose.position.y))
        self._seeker.aim(goal, self._frames.transform)

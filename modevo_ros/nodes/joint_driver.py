"""The driver node for a jointed robot: it reads `joint_states`, and commands a forward controller of ros2_control."""

import json

from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import JointState

from modevo_ros.errors import ModevoError
from modevo_ros.files.overrides import nested, split_settings
from modevo_ros.files.schema import parse
from modevo_ros.networks.controller import load_controller
from modevo_ros.nodes.driver_node import DriverNode
from modevo_ros.nodes.forward_controller import JOINT_STATES, ForwardController
from modevo_ros.nodes.markers import Markers
from modevo_ros.robots.joints.hardware import Joints
from modevo_ros.robots.joints.layout import Connection
from modevo_ros.runs.protocol import task_for_test
from modevo_ros.tasks.jointed.scene import Drawing
from modevo_ros.tasks.task import Task

TARGETS = 10  # kept for a moment, so that none is lost
FRAME_SECONDS = 0.1  # ours: between pictures, which must not hold up a short period


class JointDriver(DriverNode):
    """The node of `robot:=joints`. It takes targets on `goal_pose`, and draws the robot on `markers`."""

    hardware: Joints

    def __init__(self) -> None:
        super().__init__("joint_driver", task="reach")
        settings = self.setting("driver", "", "key=value settings with spaces between them, as in 'name=arm'.")
        connection = parse(Connection, nested(split_settings(settings)), "driver")
        if controller := self.setting("controller", "", "The controller whose robot it is, until a manager says."):
            self.set_task(json.dumps(task_for_test(load_controller(controller), world="robot").to_plain()))
        self._markers, self._drawn_at = Markers(self), 0.0
        self.drive(Joints(connection, ForwardController(self), lambda: self.driver.robot_clock()))
        JOINT_STATES.subscribe(self, self._on_joint_states)
        self.create_subscription(PoseStamped, "goal_pose", self._on_target, TARGETS)

    def configure(self, task: Task) -> str:
        world = super().configure(task)
        self._drawing = Drawing(self.hardware.task)
        self._drawing.shapes([0.0] * len(self.hardware.task.sensed), None)  # compiles now, not while the robot moves
        return world

    def after_reading(self) -> None:
        if self._markers.wanted and (now := self.driver.wall_clock()) - self._drawn_at >= FRAME_SECONDS:
            self._drawn_at = now
            self._markers.show(self._drawing.shapes(self.hardware.positions, self.hardware.target), self.stamp())

    def _on_joint_states(self, message: JointState) -> None:
        stamp = message.header.stamp.sec + message.header.stamp.nanosec / 1e9
        self.hardware.states.take(message.name, message.position, message.velocity, stamp)

    def _on_target(self, message: PoseStamped) -> None:
        point = message.pose.position
        try:
            self.hardware.aim(message.header.frame_id.lstrip("/"), (point.x, point.y, point.z))
        except ModevoError as error:
            self.get_logger().warning(str(error))

"""The simulator as a stand-in for a ros2_control robot and its forward controller, in real time."""

import math
import time
from random import Random

from std_msgs.msg import Float64MultiArray

from modevo_ros.bullet.jointed import JointedRobot
from modevo_ros.errors import ModevoError
from modevo_ros.nodes.base import ModevoNode
from modevo_ros.nodes.forward_controller import commands_topic
from modevo_ros.nodes.robot_state import RobotState
from modevo_ros.nodes.stand_in import MAX_LAG, rehearsed_task
from modevo_ros.robots.joints.target import format_point
from modevo_ros.runs.protocol import seed_for_test
from modevo_ros.tasks.jointed.task import JointedTask

LONGEST_TICK = 0.02  # seconds; ours


class JointStandIn(ModevoNode):
    """Simulates the robot that a controller is tested on. Like a forward controller, it keeps its last command."""

    def __init__(self) -> None:
        super().__init__("simulator")
        controller, task = rehearsed_task(self)
        if not isinstance(task, JointedTask):
            raise ModevoError(f"{controller.source}: is not for a jointed robot, so none can stand in.")
        self.declare_parameter("joints", task.joints)
        self.setting("interface_name", task.mode, "What its commands are.")
        self._seconds, random = min(task.period / 2, LONGEST_TICK), Random(seed_for_test(controller, None))
        self._robot, self._state = JointedRobot(task, self._seconds), RobotState(self)
        start = task.draw_start(random)
        self._robot.place(start, *task.draw_variation(random))
        self._state.describe(task.model.text if task.model else None)
        self._commands = [start[task.sensed.index(joint)] * (task.mode == "position") for joint in task.driven]
        self._simulated = time.monotonic()
        commands_topic(self.get_name()).subscribe(self, self._on_command)
        self.create_wall_timer(self._seconds, self._tick)
        target = task.draw_target(random)
        hint = "" if target is None else f" It can reach {format_point(target)} in {task.mechanism.root}, for one."
        self.get_logger().info(f"Standing in for {task.urdf}, under {task.mode} commands.{hint}")

    def close(self) -> None:
        self._robot.client.close()

    def _on_command(self, message: Float64MultiArray) -> None:
        if len(message.data) == len(self._commands) and all(map(math.isfinite, message.data)):
            self._commands = list(message.data)

    def _tick(self) -> None:
        now = time.monotonic()
        self._simulated = max(self._simulated, now - MAX_LAG)
        while self._simulated + self._seconds / 2 < now:
            self._simulated += self._seconds
            self._robot.advance(self._commands)
        self._state.show(self._robot.body(), self.get_clock().now().to_msg())

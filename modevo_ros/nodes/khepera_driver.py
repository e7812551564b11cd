"""The driver node for a Khepera I or II on a serial port."""

import math

from geometry_msgs.msg import Twist

from modevo_ros.files.overrides import merge
from modevo_ros.files.schema import parse
from modevo_ros.nodes import contract
from modevo_ros.nodes.driver_node import DriverNode
from modevo_ros.nodes.geometry import wheel_speeds
from modevo_ros.nodes.markers import Markers
from modevo_ros.nodes.robot_state import RobotState
from modevo_ros.resources import resource
from modevo_ros.robots.khepera.hardware import KheperaHardware
from modevo_ros.robots.khepera.robot import Connection, KheperaRobot
from modevo_ros.tasks.khepera.scene import gripper_shapes
from modevo_ros.tasks.wheeled import khepera_body as body
from modevo_ros.tasks.wheeled import scene
from modevo_ros.tasks.wheeled.profile import load_profile

TWIST_SECONDS = 0.2  # a `cmd_vel` holds this long; ours


class KheperaDriver(DriverNode):
    """The node of `robot:=khepera`. When it is armed and between episodes, `cmd_vel` drives the robot."""

    hardware: KheperaHardware

    def __init__(self) -> None:
        super().__init__("khepera_driver", task="avoid")  # until a manager sets one; this needs no gripper
        port = self.setting("port", "", "The serial port, such as /dev/ttyUSB0.")
        settings = self.setting("driver", "", "key=value settings with spaces between them, as in 'baud=9600'.")
        robot = KheperaRobot.connect(parse(Connection, merge({"port": port}, settings.split()), "driver"))
        self.get_logger().info(f"Found a {robot}.")
        self._markers, self._state = Markers(self), RobotState(self)
        self._state.describe(resource("urdf", "khepera.urdf").read_text())
        self._wheels, self._wheels_until, self._profile = (0.0, 0.0), 0.0, load_profile("khepera")
        self.drive(KheperaHardware(robot))
        self.create_subscription(Twist, "cmd_vel", self._on_twist, contract.NEWEST)

    def after_reading(self) -> None:
        hardware, now, stamp = self.hardware, self.driver.robot_clock(), self.stamp()
        if self.guard.live and not self.episode:
            hardware.drive(*(self._wheels if now < self._wheels_until else (0.0, 0.0)))
            self.guard.commanded(self.driver.robot_clock())
        arm, place = hardware.robot.arm_angle, hardware.odometry.place
        opening = 2 * body.CYLINDER_RADIUS if hardware.holding else body.FINGER_OPENING
        self._state.show(hardware.odometry.body(arm, opening, hardware.proximity), stamp)
        if self._markers.wanted:
            gripper = gripper_shapes(place, arm, opening) if hardware.robot.gripper_version else []
            floor = scene.floor_shape((0.0, 0.0), 1.0, 1.0)  # the robot does not know where the walls are
            beams = scene.beam_shapes(self._profile, place, hardware.proximity)
            self._markers.show([floor, *scene.chassis_shapes(place), *gripper, *beams], stamp)

    def _on_twist(self, twist: Twist) -> None:
        wheels = wheel_speeds(twist, body.WHEEL_BASE)
        if self.episode or not self.guard.live:
            self.get_logger().warning(
                "cmd_vel is taken only when armed and between episodes.", throttle_duration_sec=10
            )
        elif all(map(math.isfinite, wheels)):
            self._wheels, self._wheels_until = wheels, self.driver.robot_clock() + TWIST_SECONDS
        else:
            self.stop("a cmd_vel was not finite")

"""A robot's state on the topics that stock ROS tools expect."""

from typing import Any

from builtin_interfaces.msg import Time
from geometry_msgs.msg import Transform, TransformStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from sensor_msgs.msg import Imu, JointState, Range
from std_msgs.msg import Header, String

from modevo_ros.files.urdf_joints import Joint, read_joints
from modevo_ros.nodes import contract
from modevo_ros.nodes.geometry import WORLD_FRAME, pose, quaternion, vector
from modevo_ros.tasks.scene import Body, RangeReading

try:
    from tf2_msgs.msg import TFMessage
except ImportError:  # the ROS wheels have none
    TFMessage = None

DEPTH = 10


class RobotState:
    """Publishes `robot_description`, `joint_states`, `odom`, `imu`, `range/FRAME`, and `tf` where tf2_msgs exists."""

    def __init__(self, node: Node, odom_topic: str = "odom") -> None:
        self._node = node
        self._joints: dict[str, Joint] = {}
        self._urdf: str | None = None
        self._descriptions = node.create_publisher(String, "robot_description", contract.LATCHED)
        self._joint_states = node.create_publisher(JointState, "joint_states", DEPTH)
        self._odometry = node.create_publisher(Odometry, odom_topic, DEPTH)
        self._imu = node.create_publisher(Imu, "imu", DEPTH)
        self._ranges: dict[str, Any] = {}
        if TFMessage:
            self._moving = node.create_publisher(TFMessage, "tf", DEPTH)
            self._fixed = node.create_publisher(TFMessage, "tf_static", contract.LATCHED)

    def describe(self, urdf: str | None) -> None:
        """Take the text of the robot's URDF, if it has one."""
        if urdf == self._urdf:
            return
        self._urdf, self._joints = urdf, read_joints(urdf) if urdf else {}
        self._descriptions.publish(String(data=urdf or ""))
        if TFMessage:
            fixed = (joint for joint in self._joints.values() if joint.type == "fixed")
            transforms = [_transform(Time(), joint.parent, joint.child, *joint.at()) for joint in fixed]
            self._fixed.publish(TFMessage(transforms=transforms))

    def show(self, body: Body, stamp: Time) -> None:
        """Publish the state of this body. A message is built only if it has a subscriber."""
        if self._joint_states.get_subscription_count():
            message = JointState(header=Header(stamp=stamp), name=body.joint_names)
            message.position = list(map(float, body.joint_positions))
            message.velocity = list(map(float, body.joint_velocities))
            self._joint_states.publish(message)
        if self._odometry.get_subscription_count():
            self._odometry.publish(_odometry(body, stamp))
        if self._imu.get_subscription_count():
            self._imu.publish(_imu(body, stamp))
        if TFMessage and self._moving.get_subscription_count():
            self._moving.publish(TFMessage(transforms=self._transforms(body, stamp)))
        for reading in body.ranges:
            if reading.frame not in self._ranges:
                self._ranges[reading.frame] = self._node.create_publisher(Range, f"range/{reading.frame}", DEPTH)
            if self._ranges[reading.frame].get_subscription_count():
                self._ranges[reading.frame].publish(range_message(reading, stamp))

    def _transforms(self, body: Body, stamp: Time) -> list[TransformStamped]:
        transforms = [_transform(stamp, WORLD_FRAME, body.frame, body.position, body.orientation)]
        for name, position in zip(body.joint_names, body.joint_positions, strict=True):
            if joint := self._joints.get(name):
                transforms.append(_transform(stamp, joint.parent, joint.child, *joint.at(position)))
        return transforms


def range_message(reading: RangeReading, stamp: Time) -> Range:
    """Return a reading as its ROS message."""
    message = Range(header=Header(frame_id=reading.frame, stamp=stamp), radiation_type=Range.INFRARED)
    message.field_of_view, message.max_range = float(reading.field_of_view), float(reading.max_range)
    message.range = float(reading.distance)
    return message


def _transform(stamp: Time, parent: str, child: str, position: Any, orientation: Any) -> TransformStamped:
    transform = Transform(translation=vector(position), rotation=quaternion(orientation))
    return TransformStamped(header=Header(frame_id=parent, stamp=stamp), child_frame_id=child, transform=transform)


def _odometry(body: Body, stamp: Time) -> Odometry:
    message = Odometry(header=Header(frame_id=WORLD_FRAME, stamp=stamp), child_frame_id=body.frame)
    message.pose.pose = pose(body.position, body.orientation)
    message.twist.twist.linear = vector(body.linear_velocity)
    message.twist.twist.angular = vector(body.angular_velocity)
    return message


def _imu(body: Body, stamp: Time) -> Imu:
    message = Imu(header=Header(frame_id=body.frame, stamp=stamp), orientation=quaternion(body.orientation))
    message.angular_velocity = vector(body.angular_velocity)
    message.linear_acceleration_covariance[0] = -1  # the message's sign for "not measured"
    return message

"""Convert between tuples and geometry messages.

rclpy silently garbles a number that is not a Python float, so every such message is made here.
"""

from collections.abc import Iterable

from geometry_msgs.msg import Point, Pose, Quaternion, Twist, Vector3

WORLD_FRAME = "odom"


def point(values: Iterable[float]) -> Point:
    x, y, z = map(float, values)
    return Point(x=x, y=y, z=z)


def vector(values: Iterable[float]) -> Vector3:
    x, y, z = map(float, values)
    return Vector3(x=x, y=y, z=z)


def quaternion(values: Iterable[float]) -> Quaternion:
    """Return the message for a quaternion that is given as (x, y, z, w)."""
    x, y, z, w = map(float, values)
    return Quaternion(x=x, y=y, z=z, w=w)


def pose(position: Iterable[float], orientation: Iterable[float]) -> Pose:
    """Return the message for a position in metres and a quaternion (x, y, z, w)."""
    return Pose(position=point(position), orientation=quaternion(orientation))


def wheel_speeds(twist: Twist, wheel_base: float) -> tuple[float, float]:
    """Return the left and right wheel's speed for a `cmd_vel`, in m/s. The wheels are `wheel_base` metres apart."""
    ahead, turn = twist.linear.x, twist.angular.z * wheel_base / 2
    return ahead - turn, ahead + turn

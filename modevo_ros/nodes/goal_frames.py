"""Bring a goal into the odometry's frame, through tf2 where that is installed."""

from rclpy.node import Node
from rclpy.time import Time
from transforms3d.quaternions import rotate_vector

from modevo_ros.robots.bridge.inputs import Goal, Point

try:
    import tf2_ros
except ImportError:  # the ROS wheels have none
    tf2_ros = None


class GoalFrames:
    """Listens to tf from the start, so that a goal in `map` can be placed as soon as it comes."""

    def __init__(self, node: Node) -> None:
        if tf2_ros:
            self._buffer = tf2_ros.Buffer()
            self._listener = tf2_ros.TransformListener(self._buffer, node)

    def transform(self, goal: Goal, frame: str) -> Point:
        """Return the goal's point in `frame`, by the latest transform. Raises `LookupError` if there is none."""
        advice = f"Send it in the odometry's frame, '{frame}'."
        if not tf2_ros:
            raise LookupError(f"tf2 is not installed. {advice}")
        try:
            found = self._buffer.lookup_transform(frame, goal.frame, Time()).transform
        except tf2_ros.TransformException as error:
            raise LookupError(f"tf2 has no transform from it ({error}). {advice}") from None
        turn, shift = found.rotation, found.translation
        x, y, _ = rotate_vector((*goal.point, 0.0), (turn.w, turn.x, turn.y, turn.z))
        return float(x + shift.x), float(y + shift.y)

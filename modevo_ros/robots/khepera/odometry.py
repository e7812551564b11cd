"""Where a Khepera believes itself to be, and its state in the form that the simulators publish."""

import math
from collections.abc import Sequence

from modevo_ros.robots.khepera import protocol
from modevo_ros.tasks.scene import Body, RangeReading, turned
from modevo_ros.tasks.wheeled import infrared
from modevo_ros.tasks.wheeled import khepera_body as body

JOINTS = ("left_wheel_joint", "right_wheel_joint", "arm_joint", "left_finger_joint", "right_finger_joint")
FAINTEST = 0.02  # a lower reading is noise; ours
MAX_RANGE = 0.04  # the paper's


class Odometry:
    """A Khepera's pose, worked out from its wheels' counters. The origin is where they were first read."""

    def __init__(self) -> None:
        self.place = (0.0, 0.0, 0.0)  # x and y in metres, and the heading
        self._travel, self._speed, self._turn_rate = [0.0, 0.0], 0.0, 0.0
        self._last: tuple[Sequence[int], float] | None = None

    def update(self, counters: Sequence[int], now: float) -> None:
        """Move the pose on to these readings of the left and right counter, taken at `now` seconds."""
        before, then = self._last or (counters, now - body.PERIOD)
        self._last = counters, now
        left, right = (protocol.wrapped(new - old) * protocol.TICK for new, old in zip(counters, before, strict=True))
        if max(abs(left), abs(right)) > protocol.TOP_SPEED * protocol.SPEED_UNIT * (now - then):
            return  # no wheel is that fast: the robot has restarted, and its counters with it
        ahead, turn, (x, y, heading) = (left + right) / 2, (right - left) / body.WHEEL_BASE, self.place
        chord, direction = ahead * (math.sin(turn / 2) / (turn / 2) if turn else 1), heading + turn / 2
        self.place = x + chord * math.cos(direction), y + chord * math.sin(direction), heading + turn
        self._travel = [self._travel[0] + left, self._travel[1] + right]
        self._speed, self._turn_rate = ahead / (now - then), turn / (now - then)

    def body(self, arm: float, opening: float, readings: Sequence[float]) -> Body:
        """Return the robot's state, with these infrared readings from 0 to 1.

        The arm is `arm` radians above level, and the fingers are `opening` metres apart.
        """
        x, y, heading = self.place
        finger = (body.FINGER_OPENING - opening) / 2
        joints = (*(travel / body.WHEEL_RADIUS for travel in self._travel), arm, finger, finger)
        ranges = tuple(_range(index, reading) for index, reading in enumerate(readings))
        twist = (self._speed, 0.0, 0.0), (0.0, 0.0, self._turn_rate)
        return Body((x, y, 0.0), turned(heading), *twist, JOINTS, joints, ranges)


def _range(index: int, reading: float) -> RangeReading:
    """Return an infrared reading as the distance to a wall. It is only for display, since colour changes it."""
    gap = infrared.wall_gap_at(infrared.KHEPERA_SENSORS[index], reading)
    seat = body.IR_PLACES[index]
    position = body.RADIUS * math.cos(seat), body.RADIUS * math.sin(seat), body.IR_HEIGHT
    distance, view = gap if reading > FAINTEST else math.inf, 2 * infrared.WALL.width
    return RangeReading(f"ir_{index}", position, turned(body.IR_POINTING[index]), view, MAX_RANGE, distance)

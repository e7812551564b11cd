"""One class for each kind of sensor: it takes that sensor's messages as they come, and gives a controller's inputs."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar, NamedTuple

from modevo_ros.robots.trial import Trial
from modevo_ros.tasks.wheeled.goal import GoalTask
from modevo_ros.tasks.wheeled.profile import Profile
from modevo_ros.tasks.wheeled.readers import BadReading, RangeReader, Scan, ScanReader
from modevo_ros.tasks.wheeled.scene import Place
from modevo_ros.tasks.wheeled.task import WheeledTask

Point = tuple[float, float]


class Range(NamedTuple):
    """The fields of a `sensor_msgs/Range` that the bridge uses, in metres."""

    range: float
    min_range: float
    max_range: float


class Odometry(NamedTuple):
    """The robot's x and y in metres and its heading in radians, in the named frame."""

    frame: str
    place: Place

    @property
    def is_finite(self) -> bool:
        return all(map(math.isfinite, self.place))


class Goal(NamedTuple):
    """The point that the robot should drive to, in metres in the named frame."""

    frame: str
    point: Point


Transform = Callable[[Goal, str], Point]
"""Returns a goal's point in the frame of this name. Raises `LookupError`, with the reason, if it cannot."""


class Input(ABC):
    """One kind of sensor of a task, on a robot with this `profile`.

    Attributes:
        streams: The kind of message on each topic that must keep coming, or the robot stops.
    """

    streams: dict[str, type]
    measures: ClassVar[tuple[str, ...]] = ()
    """Those that it counts in a trial, if the task has them."""

    @abstractmethod
    def __init__(self, task: WheeledTask, profile: Profile) -> None: ...

    @abstractmethod
    def take(self, topic: str, message: object) -> list[float]:
        """Return the values that a message on one of its `streams` gives. Raises `BadReading` for a broken one."""

    def moved(self, metres: float, radians: float) -> None:  # noqa: B027 - most have no use for it
        """Take note of how far the robot has been driven and turned since the last call."""

    def is_blocked(self, speed: float) -> bool:
        """Return whether driving at this speed, in m/s, could hit something that the sensor cannot see."""
        return False

    def reason_to_stand(self, trial: Trial) -> str:
        """Return why the robot has nothing to do now, if that is so."""
        return ""


class Ranges(Input):
    """Range sensors, each with a `Range` topic of its own."""

    def __init__(self, task: WheeledTask, profile: Profile) -> None:
        self._readers = {sensor.name: RangeReader(profile) for sensor in profile.sensors}
        self.streams = dict.fromkeys(self._readers, Range)

    def take(self, topic: str, message: Range) -> list[float]:  # type: ignore[override]
        return [self._readers[topic].read(*message)]


class Sectors(Input):
    """The sectors of one laser."""

    def __init__(self, task: WheeledTask, profile: Profile) -> None:
        self._reader, self.streams = ScanReader(profile), {profile.scan_topic: Scan}

    def take(self, topic: str, message: Scan) -> list[float]:  # type: ignore[override]
        return self._reader.read(message).tolist()

    def moved(self, metres: float, radians: float) -> None:
        self._reader.moved(metres, radians)

    def is_blocked(self, speed: float) -> bool:
        return self._reader.is_blocked(speed)


class GoalSeeker(Input):
    """The distance and bearing of the latest goal, from the robot's odometry.

    Attributes:
        point: The goal in the odometry's frame, while the robot has one to drive to.
        tolerance: The distance within which it is reached, in metres.
    """

    measures: ClassVar[tuple[str, ...]] = ("arrived", "remaining")

    def __init__(self, task: GoalTask, profile: Profile) -> None:
        self._task, self.streams = task, {profile.odom_topic: Odometry}
        self.tolerance = task.tolerance
        self._goal: Goal | None = None
        self.point: Point | None = None
        self._idle = "There is no goal yet. Send one on goal_pose, as rviz's 2D Goal Pose does."
        self._start_distance = self._distance = math.nan

    def aim(self, goal: Goal, transform: Transform) -> None:
        """Take a new goal, in place of any other. It is placed anew at each pose, since a map's frame drifts."""
        self._goal, self._transform, self.point, self._start_distance = goal, transform, None, math.nan
        self._idle = "Waiting for odometry to place the goal."
        if not all(map(math.isfinite, goal.point)):
            self._drop(f"The goal {goal.point} is refused: it is not finite.")

    def take(self, topic: str, message: Odometry) -> list[float]:  # type: ignore[override]
        if not message.is_finite:
            raise BadReading("has a pose that is not finite, or no orientation")
        if goal := self._goal:
            try:
                self.point = goal.point if goal.frame == message.frame else self._transform(goal, message.frame)
            except LookupError as error:
                self._drop(f"The goal in the frame '{goal.frame}' is refused: {error.args[0]}")
        if self.point is None:
            return [0.0, 0.0]
        self._distance = math.dist(message.place[:2], self.point)
        self._start_distance = self._distance if math.isnan(self._start_distance) else self._start_distance
        return list(self._task.goal_inputs(message.place, *self.point))

    def reason_to_stand(self, trial: Trial) -> str:
        if self.point is not None:
            trial.sensed["remaining"] = self._distance / max(self._start_distance, self.tolerance)
            if self._distance >= self.tolerance:
                return ""
            trial.sensed["arrived"] = 1
            trial.end()
            self._drop("At the goal ({:.2f}, {:.2f}).".format(*self.point))
        return self._idle

    def _drop(self, reason: str) -> None:
        self._goal, self.point, self._idle = None, None, reason


INPUTS: dict[str, type[Input]] = {"ranges": Ranges, "scan": Sectors, "goal": GoalSeeker}
"""By the names in `WheeledTask.sensor_kinds`."""

"""The bridge's rules: which controllers suit a robot, when its readings are too old, and what its wheels are told."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Protocol

from modevo_ros.errors import ModevoError
from modevo_ros.robots.bridge.inputs import INPUTS, Input
from modevo_ros.robots.hardware import Hardware, HardwareError
from modevo_ros.robots.trial import Trial
from modevo_ros.tasks.task import Task
from modevo_ros.tasks.wheeled.profile import Profile, limit_wheel_speeds
from modevo_ros.tasks.wheeled.readers import BadReading
from modevo_ros.tasks.wheeled.task import WheeledTask

_INPUT_KEYS = ("sensors", "field_of_view_deg", "near", "far")  # what a controller's inputs mean
HELD_BACK = "Something may be hidden in the laser's blind zone, so the robot can turn but not drive that way."


class RobotLink(Protocol):
    """What the bridge needs of the robot's topics."""

    def join(self, profile: Profile, streams: dict[str, type]) -> None:
        """Command the robot of this profile from now on, and pass each message of these streams to `Bridge.take`."""

    def send(self, speed: float, turn_rate: float) -> None:
        """Command a speed in m/s and a turn rate in rad/s."""

    def problems(self) -> list[str]:
        """Return what is wrong with who is on the robot's topics."""

    def why_silent(self, topics: list[str]) -> tuple[str, str]:
        """Return the full names of these topics, and a likely reason why nothing comes on them."""

    def flush(self) -> None:
        """Wait briefly until the robot has the last command."""


class Bridge(Hardware):
    """A wheeled robot behind the topics of its own ROS driver.

    A reading's age counts from its arrival here, by `clock`, so the robot's own clock need not agree.

    Args:
        robot: The robot's profile. Without one, it is taken to be the robot that the controller was evolved for.

    Attributes:
        profile: The robot's, with the sectors that the controller needs and the lower of their speed limits.
        inputs: One for each of the task's kinds of sensor, by its name.
    """

    profile: Profile

    def __init__(self, robot: Profile | None, link: RobotLink, clock: Callable[[], float]) -> None:
        self._robot, self._link, self._clock = robot, link, clock
        self.inputs: dict[str, Input] = {}
        self._streams: dict[str, Input] = {}
        self._latest: dict[str, tuple[float, list[float] | BadReading]] = {}
        self._command, self._commanded, self._has_moved = (0.0, 0.0), 0.0, False
        self._held_back = False

    def configure(self, task: Task) -> None:
        robot = self._robot or getattr(task, "profile", None)
        if not (isinstance(task, WheeledTask) and robot and set(task.sensor_kinds) <= set(INPUTS)):
            made_for = f"{task.name} on a {task.profile.name}" if isinstance(task, WheeledTask) else task.name
            raise ModevoError(
                f"The bridge drives wheeled robots with range sensors or a laser, and this controller is for "
                f"{made_for}. {_advice(self._robot)}"
            )
        if len(task.inputs) != len(task.profile.sensors) + 2 * ("goal" in task.sensor_kinds):
            raise ModevoError(f"{task.name} has inputs of its own, for which the bridge has no sensor. Write a driver.")
        profile = _profile_for_controller(robot, task.profile)
        self.profile, self._latest = profile, {}
        self.inputs = {kind: INPUTS[kind](task, profile) for kind in task.sensor_kinds}
        self._streams = {topic: each for each in self.inputs.values() for topic in each.streams}
        self._link.join(profile, {topic: each.streams[topic] for topic, each in self._streams.items()})

    def take(self, topic: str, message: Any) -> None:
        """Take a message of one of the streams, as it arrives."""
        self._note_movement()
        try:
            self._latest[topic] = self._clock(), self._streams[topic].take(topic, message)
        except BadReading as error:
            self._latest[topic] = self._clock(), error

    def senses(self, task: Task) -> tuple[str, ...]:
        kinds = [kind for kind in getattr(task, "sensor_kinds", ()) if kind in INPUTS]
        return tuple(name for kind in kinds for name in INPUTS[kind].measures if name in task.measures)

    def problems(self) -> list[str]:
        return self._link.problems()

    def watch(self) -> None:
        self.read()

    def read(self) -> list[float]:
        oldest, values = self._clock() - self.profile.timeout, []
        if stale := [topic for topic in self._streams if self._latest.get(topic, (-math.inf,))[0] < oldest]:
            names, cause = self._link.why_silent(stale)
            raise HardwareError(f"No reading came on {names} within {self.profile.timeout:g} s. {cause}".rstrip())
        for topic in self._streams:
            _, reading = self._latest[topic]
            if isinstance(reading, BadReading):
                raise HardwareError(f"The reading on {self._link.why_silent([topic])[0]} {reading}")
            values += reading
        return values

    def reason_to_stand(self, trial: Trial) -> str:
        return " ".join(filter(None, (each.reason_to_stand(trial) for each in self.inputs.values())))

    def reason_to_hold_back(self) -> str:
        return HELD_BACK if self._held_back else ""

    def apply(self, action: Sequence[float], trial: Trial) -> None:
        """Command the wheels. Whatever the controller says, the robot only turns if its way may hide an obstacle."""
        left, right = limit_wheel_speeds(self.profile, *action)
        speed, self._has_moved = (left + right) / 2, True
        is_blocked = any(each.is_blocked(speed) for each in self.inputs.values())
        self._held_back = is_blocked and speed != 0
        self._send(0.0 if is_blocked else speed, (right - left) / self.profile.wheel_base)

    def brake(self) -> None:
        self._held_back = False
        self._send(0.0, 0.0)

    def close(self) -> None:
        if self._has_moved:
            self.brake()
            self._link.flush()

    def _send(self, speed: float, turn_rate: float) -> None:
        self._note_movement()
        self._command = speed, turn_rate
        self._link.send(speed, turn_rate)

    def _note_movement(self) -> None:
        now = self._clock()
        for each in self.inputs.values():
            each.moved(*(rate * (now - self._commanded) for rate in self._command))
        self._commanded = now


def _advice(robot: Profile | None) -> str:
    return f"Evolve for this robot: modevo evolve avoid profile={robot.name}" if robot else "Use another controller."


def _profile_for_controller(robot: Profile, evolved_for: Profile) -> Profile:
    """Return the robot's profile as this controller needs it. A laser can be cut into whatever sectors it knows."""
    keys = ("sensing", "radius") if robot.sensing == "scan" else ("sensing", "radius", *_INPUT_KEYS)
    different = [key for key in keys if getattr(robot, key) != getattr(evolved_for, key)]
    if not different and {seat[:2] for seat in robot.seats()} != {seat[:2] for seat in evolved_for.seats()}:
        different = ["the laser's place"]
    if different:
        raise ModevoError(
            f"The controller was evolved for {evolved_for.name}, which differs from {robot.name} in "
            f"{', '.join(different)}. {_advice(robot)}"
        )
    limits = {key: min(getattr(robot, key), getattr(evolved_for, key)) for key in ("max_speed", "max_turn")}
    return replace(robot, **limits, **{key: getattr(evolved_for, key) for key in _INPUT_KEYS})

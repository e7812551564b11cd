"""The latest state of each joint, gathered by name from `joint_states` messages, which may each have only some."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from modevo_ros.files.urdf_joints import Joint
from modevo_ros.robots.hardware import HardwareError
from modevo_ros.tasks.jointed.task import JointedTask

LEAP = 2.0  # ours: a servoed joint cannot seem this many times as fast as its limit


@dataclass
class _State:
    position: float
    arrival: float
    mark: tuple[float, float]  # the stamp and position from which the next estimate of its velocity starts
    velocity: float = math.nan
    leapt: float = -math.inf  # when its position last made a leap


class JointStates:
    """The latest position and velocity of each of a task's joints.

    A state is too old `timeout` seconds after its arrival, by `clock`, so the robot's own clock need not agree.

    A joint whose messages have no velocity, or NaN as ros2_control gives for one that it lacks, gets the change in its
    position over at least half a period.
    """

    def __init__(self, task: JointedTask, timeout: float, clock: Callable[[], float]) -> None:
        self._period, self._timeout, self._clock = task.period, timeout, clock
        self._joints = {joint.name: joint for joint in task.kinematics}
        self._fastest = {joint.name: joint.velocity for joint in task.driven if task.mode != "effort"}
        self._states: dict[str, _State] = {}
        self._foreign_names: set[str] = set()  # the names in the last message that had none of ours

    def take(self, names: Sequence[str], positions: Sequence[float], velocities: Sequence[float], stamp: float) -> None:
        """Take a message as it arrives. Its `stamp` is in seconds, and 0 if it has none."""
        now = self._clock()
        if len(positions) != len(names):
            return
        if len(velocities) != len(names):
            velocities = [math.nan] * len(names)
        for name, position, velocity in zip(names, positions, velocities, strict=True):
            if joint := self._joints.get(name):
                self._update(joint, position, velocity, stamp or now, now)
        if self._joints.keys().isdisjoint(names):
            self._foreign_names = set(names)

    def _update(self, joint: Joint, position: float, velocity: float, stamp: float, now: float) -> None:
        state = self._states.get(joint.name)
        if state is None or now - state.arrival > self._timeout or not math.isfinite(position + state.position):
            self._states[joint.name] = _State(position, now, (stamp, position), velocity)
            return
        fastest = self._fastest.get(joint.name) or math.inf
        if abs(_change(joint, state.position, position)) > LEAP * fastest * (now - state.arrival + self._period):
            state.leapt = now
        seconds = stamp - state.mark[0]
        if math.isfinite(velocity):
            state.velocity, state.mark = velocity, (stamp, position)
        elif seconds >= self._period / 2:
            state.velocity, state.mark = _change(joint, state.mark[1], position) / seconds, (stamp, position)
        elif seconds < 0:
            state.velocity, state.mark = math.nan, (stamp, position)
        state.position, state.arrival = position, now

    def read(self, names: Sequence[str]) -> tuple[list[float], list[float], float]:
        """Return these joints' positions and velocities in SI units, and the age of the oldest state in seconds.

        Raises `HardwareError` if a state is missing, too old, not finite or has leapt.
        """
        now, states = self._clock(), self._states
        if silent := [name for name in names if name not in states or now - states[name].arrival > self._timeout]:
            others = ", ".join(sorted({*states, *self._foreign_names}.difference(silent)))
            beside = f" It has had {others:.200}." if others else ""
            raise HardwareError(f"joint_states had nothing of {', '.join(silent)} within {self._timeout:g} s.{beside}")
        for name in names:
            state = states[name]
            if not math.isfinite(state.position):
                raise HardwareError(f"joint_states gives {name} the position {state.position}.")
            if now - state.leapt < self._timeout:
                cause = "Check that only one node publishes it; a joint_state_publisher may be running too."
                raise HardwareError(f"The position of {name} on joint_states leaps. {cause}")
            if not math.isfinite(state.velocity):
                raise HardwareError(f"joint_states gives {name} no velocity, nor yet two stamps to work it out from.")
        own = [states[name] for name in names]
        return [each.position for each in own], [each.velocity for each in own], now - min(e.arrival for e in own)


def _change(joint: Joint, old: float, new: float) -> float:
    """Return how far a joint has moved. Some drivers give a continuous joint's angle from −π to π."""
    return math.remainder(new - old, math.tau) if joint.type == "continuous" else new - old

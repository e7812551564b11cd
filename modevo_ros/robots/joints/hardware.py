"""The rules for a robot behind one of ros2_control's forward command controllers.

Such a controller writes its last message to the joints for ever, and has no timeout. So each stop must be a command.
"""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Protocol

from modevo_ros.errors import ModevoError
from modevo_ros.files.urdf_joints import Triple
from modevo_ros.robots.guard import BRAKE_REPEATS
from modevo_ros.robots.hardware import Hardware, HardwareError
from modevo_ros.robots.joints.layout import Connection, Layout, agreed_order
from modevo_ros.robots.joints.states import JointStates
from modevo_ros.robots.joints.target import format_point, placed_target
from modevo_ros.robots.trial import Trial
from modevo_ros.tasks.jointed.commands import Commander
from modevo_ros.tasks.jointed.mechanism import Array, range_of
from modevo_ros.tasks.jointed.reach import Reach
from modevo_ros.tasks.jointed.referee import Referee
from modevo_ros.tasks.jointed.task import JointedTask
from modevo_ros.tasks.task import Task

NO_TARGET = "There is no target. Send one on goal_pose."


class ControllerLink(Protocol):
    """What the hardware needs of the forward controller's node."""

    def join(self, name: str) -> None:
        """Command the controller of this name from now on."""

    def layout(self) -> Layout | None:
        """Return its parameters, or None while it is being asked."""

    def send(self, values: list[float]) -> None:
        """Publish a command."""

    def problems(self) -> list[str]:
        """Return what is wrong with who is on its topic."""

    def why_silent(self) -> str:
        """Return a likely reason why nothing comes on `joint_states`, if the graph shows one."""

    def flush(self) -> None:
        """Wait briefly until it has the last command."""


class Joints(Hardware):
    """A jointed robot that gives `joint_states` and takes the commands of a forward controller.

    Under velocity or effort commands, a stop is zero for each joint. Under position commands, it is the present pose.

    Attributes:
        states: Give it each `joint_states` message.
        positions: Those of the task's sensed joints, at the last reading.
        target: For `reach`, where the link is to go, in the root link's frame.
    """

    task: JointedTask
    states: JointStates

    def __init__(self, connection: Connection, link: ControllerLink, clock: Callable[[], float]) -> None:
        self._connection, self._link, self._clock, self._has_moved = connection, link, clock, False

    def configure(self, task: Task) -> None:
        if not isinstance(task, JointedTask):
            raise ModevoError(f"robot:=joints runs controllers for reach and hold, and this one is for {task.name}.")
        self._link.join(self._connection.name_for(task))
        self.task, self.states = task, JointStates(task, self._connection.timeout, self._clock)
        self._commander, self._referee = Commander(task), Referee(task)
        self._sensed_names = [joint.name for joint in task.sensed]
        self.target: Array | None = None
        self._idle = NO_TARGET
        self._pose: dict[str, float] = {}  # in position mode, the last command
        self._stopped_at = -math.inf

    def senses(self, task: Task) -> tuple[str, ...]:
        return task.measures

    def aim(self, frame: str, point: Triple) -> None:
        """Take a new target, in metres in the named frame, or raise `ModevoError` and keep the old one."""
        if not isinstance(self.task, Reach):
            raise ModevoError(f"The target is refused: the task {self.task.name} takes none.")
        try:
            self.target, self._referee.settled = placed_target(self.task, frame, point), 0
        except ModevoError as error:
            self._idle = str(error)
            raise

    # Reading

    def _order(self) -> list[str]:
        """Return the joints of a command in order, or raise `HardwareError` if none may be sent."""
        try:
            return agreed_order(self.task, self._connection, self._link.layout())
        except ModevoError as error:
            raise HardwareError(str(error)) from None

    def problems(self) -> list[str]:
        if problems := self._link.problems():
            return problems
        try:
            order = self._order()
        except HardwareError as error:
            return [str(error)]
        if self.task.mode == "position":
            with suppress(HardwareError):  # `read` says what is wrong with the states
                return self._out_of_range(self._measured_pose(order)[0])
        return []

    def _out_of_range(self, pose: dict[str, float]) -> list[str]:
        """Return a problem for each driven joint to which any position within its limits would be a jump."""
        problems = []
        for joint in self.task.driven:
            (lower, upper), stride = range_of(joint), (joint.velocity or 0) * self.task.period
            if not lower - stride <= pose[joint.name] <= upper + stride:
                problems += [f"{joint.name} is outside its limits of {lower:g} to {upper:g}. Move it back first."]
        return problems

    def _measured_pose(self, names: list[str]) -> tuple[dict[str, float], float]:
        positions, _, age = self.states.read(names)
        return dict(zip(names, positions, strict=True)), age

    def watch(self) -> None:
        self._state()

    def _state(self) -> tuple[list[float], list[float], float]:
        try:
            return self.states.read(self._sensed_names)
        except HardwareError as error:
            raise HardwareError(f"{error} {self._link.why_silent()}".rstrip()) from None

    def read(self) -> list[float]:
        self.positions, velocities, _ = self._state()
        self._sensed = self.task.observe(self.positions, velocities, self.target)
        return self._sensed.inputs

    def reason_to_stand(self, trial: Trial) -> str:
        """Return why the robot stands still: it has no target, or has settled at its target.

        The controller stays at work at the target during a trial, and on a robot that a stop would not hold in place.
        """
        if not isinstance(task := self.task, Reach):
            return ""
        if self.target is not None and trial.endless and task.is_servoed and self._referee.settled >= task.stay_steps:
            self._idle, self.target = f"At the target {format_point(self.target)}.", None
        return self._idle if self.target is None else ""

    # Commanding

    def apply(self, action: Sequence[float], trial: Trial) -> None:
        order, state = self._order(), self._state()
        is_position = self.task.mode == "position"
        if is_position and self._commander.set_points is None:
            self._pose, _ = self._measured_pose(order)  # a locked joint stays as it is now
        command = self._pose if is_position else dict.fromkeys(order, 0.0)
        command.update(zip(self.task.joints, self._commander.command(action, *state), strict=True))
        self._has_moved = True
        self._send(command, order)
        self._score(action, trial)

    def _score(self, action: Sequence[float], trial: Trial) -> None:
        if trial.steps == 1:
            self._referee = Referee(self.task)
        self._referee.step(action, self._sensed)
        trial.sensed.update(self._referee.measures())
        if trial.over:
            self.target, self._idle = None, NO_TARGET

    def brake(self) -> None:
        """Command a stop, unless the controller's layout is unknown or wrong, since it may take zero for a position."""
        if self.task.mode == "position" and self._commander.set_points is not None:
            self._hold_here()
        with suppress(HardwareError):
            order = self._order()
            if self.task.mode != "position":
                self._send(dict.fromkeys(order, 0.0), order)
            elif self._clock() - self._stopped_at <= (BRAKE_REPEATS + 1) * self.task.period:
                self._send(self._pose, order)  # any later, and something else may have moved the robot

    def _hold_here(self) -> None:
        """Make the measured pose the one to hold. It is taken once, or an arm would sink by its sag at each repeat.

        A pose that is older than a period would be a jump back, so then the last set-points stand.
        """
        self._commander.reset()
        self._stopped_at = self._clock()
        with suppress(HardwareError):
            pose, age = self._measured_pose(self.task.joints)
            if age <= self.task.period:
                for joint in self.task.driven:
                    lower, upper = range_of(joint)
                    self._pose[joint.name] = min(max(pose[joint.name], lower), upper)

    def _send(self, command: dict[str, float], order: list[str]) -> None:
        if unknown := [name for name in order if name not in command]:
            raise HardwareError(f"The forward controller has taken on {', '.join(unknown)}.")
        self._link.send([command[name] for name in order])

    def close(self) -> None:
        if self._has_moved:
            self.brake()
            self._link.flush()

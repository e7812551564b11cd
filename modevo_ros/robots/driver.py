"""The loop that steps any `Hardware` under the guard's rules. It knows no ROS, and is given its clocks."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from enum import Enum

from modevo_ros.errors import ModevoError
from modevo_ros.networks.controller import Controller
from modevo_ros.robots.clock_watch import NO_CLOCK, ClockWatch
from modevo_ros.robots.controller_check import controller_problems
from modevo_ros.robots.guard import LONGEST_PAUSE, Guard, clamped, reading_problem
from modevo_ros.robots.hardware import Hardware, HardwareError, Procedure
from modevo_ros.robots.host import Host
from modevo_ros.robots.trial import Trial
from modevo_ros.tasks.task import Task

# Ours, in seconds.
TICK = 0.02  # between looks at the deadlines, and steps of a procedure
SETTLING = 2.0  # a problem is reported only after this long, since nodes take time to find each other

MOVING = "Armed: the robot moves. `stop` or Ctrl-C stops it."

Clock = Callable[[], float]
"""Returns a time in seconds."""


class State(Enum):
    """What a driven robot is doing, as the diagnostics report it."""

    READY = "ready"
    MOVING = "moving"
    STANDING = "standing"
    NOT_READY = "not ready"
    PAUSED = "paused"
    AWAITING_REPORT = "awaiting a report"
    STOPPED = "stopped"


class Driver:
    """Steps a robot: it reads the sensors, passes actions to the motors, and stops them when anything is wrong.

    Its host calls `cycle` once in each control period of `robot_clock`, and `tick` every `TICK` seconds of
    `wall_clock`.

    The two clocks differ only for a simulated robot. Until it is armed, it sends observations as previews.

    Attributes:
        cycle_seconds: The wall time between the last two cycles.
        reading_seconds: The wall time that the last good reading took.
    """

    task: Task
    trial: Trial

    def __init__(
        self,
        hardware: Hardware,
        host: Host,
        *,
        armed: bool = False,
        wall_clock: Clock = time.monotonic,
        robot_clock: Clock | None = None,
    ) -> None:
        self.hardware, self.guard, self._host = hardware, Guard(self._brake, armed=armed), host
        self.wall_clock, self.robot_clock = wall_clock, robot_clock or wall_clock
        self.cycle_seconds = self.reading_seconds = math.nan
        self._clock_watch = ClockWatch() if robot_clock else None
        self._controller: Controller | None = None
        self._procedure: Procedure | None = None
        self._trouble, self._last_pause, self._status = "No reading has come yet.", "", ""
        self._timely_answers, self._previewing = 0, True
        self._last_cycle, self._quiet_until = math.nan, math.inf

    # What the manager and the controller ask

    def configure(self, task: Task) -> None:
        """Get ready for this task, or raise `ModevoError` and stay as before."""
        trial = Trial(task, self.hardware.senses(task))
        self.hardware.configure(task)
        self.task, self.trial, self._quiet_until = task, trial, self.wall_clock() + SETTLING

    def begin_episode(self, *, endless: bool = False) -> None:
        """Stop, and begin a trial. The robot moves again once it is armed and has passed the checks."""
        self.guard.halt()
        self.trial.begin(endless=endless)
        self._timely_answers, self._quiet_until = 0, self.wall_clock() + SETTLING

    def end_episode(self) -> None:
        """Disarm. Arming lasts for one episode, so that the robot waits while the operator sets up the next."""
        self.guard.disarm()
        self._set_status("The episode has ended, and the robot is not armed.")

    def take_controller(self, controller: Controller) -> None:
        """Stop until this controller, which now answers the observations, has passed the checks."""
        self.guard.halt()
        self._controller, self._timely_answers = controller, 0

    def act(self, action: Sequence[float]) -> None:
        """Take the action that answers the last observation, if the robot may move."""
        self._timely_answers += 1
        try:
            safe = clamped(action, self.task.outputs)
        except ModevoError as error:
            if not self.guard.stop_reason:
                self.stop(str(error))
            return
        if self.guard.live and not self._previewing:
            with self.pause_on_hardware_error():
                self.trial.step(safe)
                if procedure := self.hardware.apply(safe, self.trial):
                    self._start_procedure(procedure)
                else:
                    self.guard.commanded(self.robot_clock())

    # What the operator asks. Each returns the answer, or raises `ModevoError` with the reason for a refusal.

    def arm(self) -> str:
        """Let the robot move, unless a check fails or the last trial still needs its report."""
        if self._awaits_report:
            raise ModevoError(f"Not armed: the last trial has no report. Write: {self.trial.report_template()}.")
        self.guard.arm([] if self.guard.live else self._failed_checks())
        return "Armed."

    def stop(self, reason: str) -> str:
        """Brake, and refuse to arm until `clear` is called."""
        self.guard.stop(reason)
        self._set_status(f"Stopped ({reason}). Nothing moves until `clear` and then `arm`.")
        return "Stopped."

    def clear(self) -> str:
        """Take back a stop. The robot must then be armed again."""
        if not self.guard.stop_reason:
            return "There is no stop to clear."
        self.guard.clear()
        self._set_status("The stop is cleared, and the robot is not armed.")
        return "Cleared."

    def report(self, words: str) -> None:
        """End the episode with the operator's `name=count` words."""
        if self._host.episode and self.trial.endless:
            raise ModevoError("The robot is being driven, which needs no report.")
        if not (self._host.episode and self.trial.steps):
            raise ModevoError("No trial has run since the last report. Arm the robot first.")
        self._host.finish(self.trial.tally(words))

    def diagnose(self) -> tuple[State, list[str]]:
        """Return the robot's state, and what keeps it from moving."""
        if self.guard.stop_reason:
            return State.STOPPED, [f"Stopped ({self.guard.stop_reason})."]
        if self.guard.live:
            if self.guard.is_paused:
                return State.PAUSED, [self._last_pause]
            return State.STANDING if self._previewing and self._host.episode else State.MOVING, []
        if self._awaits_report:
            return State.AWAITING_REPORT, []
        problems = self._failed_checks()
        return State.NOT_READY if problems else State.READY, problems

    # What the timers call

    def cycle(self) -> None:
        """Review the checks, read the sensors, and send the observation."""
        host, now = self._host, self.wall_clock()
        self.cycle_seconds, self._last_cycle = now - self._last_cycle, now
        if self._procedure or self._clock_has_stopped:
            return
        if host.awaiting:
            self._timely_answers = 0
        if self._awaits_report:
            self._end_trial()
        self.guard.repeat_brake()
        self._review_checks()
        if self._procedure:
            return
        with self.pause_on_hardware_error():
            values = self._read()
            if not host.episode:
                self.guard.clear_deadline()
            elif not self.trial.over:
                self._previewing = not self.guard.live or self._stand_if_idle()
                host.send_reading(values, preview=self._previewing)
            host.after_reading()

    def tick(self) -> None:
        """Look at the deadlines, or take a procedure's next step."""
        if self._clock_watch:
            self._clock_watch.look(self.wall_clock(), self.robot_clock())
        with self.pause_on_hardware_error():
            if self.guard.has_paused_too_long(self.wall_clock()):
                self._disarm(f"Nothing could be commanded for {LONGEST_PAUSE:g} s. {self._last_pause}")
            elif self._clock_has_stopped:  # no cycle comes to do these
                self.guard.repeat_brake()
                self._review_checks()
                raise HardwareError(NO_CLOCK)
            elif self._procedure:
                self._step_procedure(self._procedure)
            elif self.guard.is_overdue(self.robot_clock(), self.task.period):
                self._pause("No action came in time. Check the controller node.")
            elif self.guard.live:
                self.hardware.watch()

    @contextmanager
    def pause_on_hardware_error(self) -> Iterator[None]:
        """Pause the robot if the enclosed code raises `HardwareError`. Put it around any use of the hardware."""
        try:
            yield
        except HardwareError as error:
            self._host.awaiting, in_procedure = False, self._procedure is not None
            self._pause(f"{str(error).rstrip('.')}.")
            if in_procedure:
                self._disarm(f"A procedure broke off: {self._trouble}")

    @property
    def _clock_has_stopped(self) -> bool:
        return self._clock_watch is not None and self._clock_watch.has_stopped

    @property
    def _awaits_report(self) -> bool:
        return bool(self._host.episode) and self.trial.over

    def _read(self) -> Sequence[float]:
        before = self.wall_clock()
        values = self.hardware.read()
        if problem := reading_problem(values, self.task.inputs):
            raise HardwareError(problem)
        self._trouble, self.reading_seconds = "", self.wall_clock() - before
        return values

    def _stand_if_idle(self) -> bool:
        """Return whether a robot that may move has nothing to do, keep it still if so, and update the status."""
        if reason := self.hardware.reason_to_stand(self.trial):
            self.hardware.brake()
            self.guard.clear_deadline()
            self._set_status(f"Armed, and standing still. {reason}")
        elif restraint := self.hardware.reason_to_hold_back():
            self._set_status(f"Armed, and held back. {restraint}")
        else:
            self._set_status(MOVING)
        return bool(reason)

    def _review_checks(self) -> None:
        """Let an armed robot move if nothing is wrong, and stop a moving one if something is."""
        guard = self.guard
        if guard.live:
            if problems := self._conflicts():
                self._disarm(" ".join(problems))
        elif not guard.stop_reason and not self._awaits_report:
            if problems := self._failed_checks():
                if self.wall_clock() > self._quiet_until:
                    self._set_status(f"Not ready. {' '.join(problems)}", warn=True)
            elif guard.armed:
                guard.go_live()
                self._host.awaiting = False
                self._set_status(MOVING)
                with self.pause_on_hardware_error():
                    if procedure := self.hardware.prepare():
                        self._start_procedure(procedure)
            elif self._host.episode:
                self._quiet_until = self.wall_clock() + SETTLING
                self._set_status(
                    "Ready, and not armed. Place the robot, then `arm` it: `modevo operate` takes that word."
                )

    def _conflicts(self) -> list[str]:
        return self._host.rival_controllers() + self.hardware.problems()

    def _failed_checks(self) -> list[str]:
        if self._clock_has_stopped:
            return [NO_CLOCK]
        problems = self._conflicts() + ([self._trouble] if self._trouble else [])
        if self.reading_seconds > self.task.period:
            problems.append(f"Reading the sensors takes longer than the control period of {self.task.period:g} s.")
        if problems or not self._host.episode:
            return problems
        return self._host.unheard_controller() or controller_problems(self._controller, self.task, self._timely_answers)

    def _start_procedure(self, procedure: Procedure) -> None:
        self._procedure = procedure
        self._host.set_busy(True)
        self.guard.clear_deadline()
        self._step_procedure(procedure)

    def _step_procedure(self, procedure: Procedure) -> None:
        try:
            next(procedure)
        except StopIteration:
            self._drop_procedure()

    def _drop_procedure(self) -> None:
        self._procedure = None
        self._host.set_busy(False)

    def _brake(self) -> None:
        self.hardware.brake()
        self._drop_procedure()

    def _pause(self, trouble: str) -> None:
        self._trouble = self._last_pause = trouble
        self.guard.pause(self.wall_clock())
        if self.guard.live:
            self._host.show_pause(trouble)

    def _disarm(self, reason: str) -> None:
        self.guard.disarm()
        self._quiet_until = self.wall_clock() + SETTLING  # so that the reason stands for a while
        self._set_status(f"Disarmed. {reason}", warn=True)

    def _end_trial(self) -> None:
        self.guard.disarm()
        if not self.trial.needs_report:
            self._host.finish(self.trial.tally())
            return
        sensed = "".join(f", {name} {self.trial.sensed[name]:g}" for name in self.trial.own_measures)
        self._set_status(
            f"The trial is over: steps {self.trial.steps}{sensed}. In `modevo operate`, type what you saw: "
            f"{self.trial.report_template()}."
        )

    def _set_status(self, status: str, *, warn: bool = False) -> None:
        if status != self._status:
            self._status = status
            self._host.show_status(status, warn=warn)

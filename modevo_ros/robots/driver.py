"""The loop that steps any `Hardware` under the guard's rules. It knows no ROS, and is given its clocks."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from enum import Enum
from typing import Protocol

from modevo_ros.errors import ModevoError
from modevo_ros.networks.controller import Controller
from modevo_ros.robots.guard import LONGEST_PAUSE, ClockWatch, Guard, clamped, reading_problem
from modevo_ros.robots.hardware import Hardware, HardwareError, Procedure
from modevo_ros.robots.trial import Trial
from modevo_ros.tasks.catalog import check_fit
from modevo_ros.tasks.tally import Tally
from modevo_ros.tasks.task import Task

# Ours, in seconds.
TICK = 0.02  # between looks at the deadlines, and steps of a procedure
SETTLING = 2.0  # a problem is news only after this long, since nodes take time to find each other
PROOFS = 3  # observations in a row that the controller must answer in time before the robot moves

MOVING = "Armed: the robot moves. `stop` or Ctrl-C stops it."
NO_CLOCK = (
    "use_sim_time is true, but /clock is silent or nearly at a standstill. Run the simulator, or set it to false."
)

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


class Host(Protocol):
    """What a driver needs of the node that it runs in.

    Attributes:
        episode: The id of the episode under way; empty between episodes.
        awaiting: The last observation has had no action yet. Once it is false, a late action is dropped.
    """

    episode: str
    awaiting: bool

    def send_reading(self, values: Sequence[float], *, preview: bool) -> None:
        """Send an observation to the controller. The answer to a preview is not for the motors."""

    def after_reading(self) -> None:
        """Do whatever else belongs to a cycle that had a reading."""

    def finish(self, tally: Tally) -> None:
        """End the episode with this result."""

    def set_busy(self, busy: bool) -> None:
        """Say whether a procedure is holding up the observations."""

    def show_status(self, status: str, *, warn: bool) -> None:
        """Tell the operator what the robot now does or waits for."""

    def show_pause(self, trouble: str) -> None:
        """Tell the operator why a moving robot has paused."""

    def rival_controllers(self) -> list[str]:
        """Return the problem, if more than one node sends actions."""

    def unheard_controller(self) -> list[str]:
        """Return the problem, if no node's actions can arrive."""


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
        self._proofs, self._previewing = 0, True
        self._last_cycle, self._settled = math.nan, math.inf

    # What the manager and the controller ask

    def configure(self, task: Task) -> None:
        """Get ready for this task, or raise `ModevoError` and stay as before."""
        trial = Trial(task, self.hardware.senses(task))
        self.hardware.configure(task)
        self.task, self.trial, self._settled = task, trial, self.wall_clock() + SETTLING

    def begin_episode(self, *, endless: bool = False) -> None:
        """Stop, and begin a trial. The robot moves again once it is armed and has passed the checks."""
        self.guard.halt()
        self.trial.begin(endless=endless)
        self._proofs, self._settled = 0, self.wall_clock() + SETTLING

    def end_episode(self) -> None:
        """Disarm. Arming lasts for one episode, so that the robot waits while the operator sets up the next."""
        self.guard.disarm()
        self._say("The episode has ended, and the robot is not armed.")

    def take_controller(self, controller: Controller) -> None:
        """Stop until this controller, which now answers the observations, has passed the checks."""
        self.guard.halt()
        self._controller, self._proofs = controller, 0

    def act(self, action: Sequence[float]) -> None:
        """Take the action that answers the last observation, if the robot may move."""
        self._proofs += 1
        try:
            safe = clamped(action, self.task.outputs)
        except ModevoError as error:
            if not self.guard.latch:
                self.stop(str(error))
            return
        if self.guard.live and not self._previewing:
            with self.pause_on_hardware_error():
                self.trial.step(safe)
                if procedure := self.hardware.apply(safe, self.trial):
                    self._start(procedure)
                else:
                    self.guard.commanded(self.robot_clock())

    # What the operator asks. Each returns the answer, or raises `ModevoError` with the reason for a refusal.

    def arm(self) -> str:
        """Let the robot move, unless a check fails or the last trial still needs its report."""
        if self._awaits_report:
            raise ModevoError(f"Not armed: the last trial has no report. Write: {self.trial.question()}.")
        self.guard.arm([] if self.guard.live else self._failed_checks())
        return "Armed."

    def stop(self, reason: str) -> str:
        """Brake, and refuse to arm until `clear` is called."""
        self.guard.stop(reason)
        self._say(f"Stopped ({reason}). Nothing moves until `clear` and then `arm`.")
        return "Stopped."

    def clear(self) -> str:
        """Take back a stop. The robot must then be armed again."""
        if not self.guard.latch:
            return "There is no stop to clear."
        self.guard.clear()
        self._say("The stop is cleared, and the robot is not armed.")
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
        if self.guard.latch:
            return State.STOPPED, [f"Stopped ({self.guard.latch})."]
        if self.guard.live:
            if self.guard.is_paused:
                return State.PAUSED, [self._last_pause]
            return State.STANDING if self._previewing and self._host.episode else State.MOVING, []
        if self._awaits_report:
            return State.AWAITING_REPORT, []
        problems = self._failed_checks()
        return State.NOT_READY if problems else State.READY, problems

    # What time asks

    def cycle(self) -> None:
        """Review the checks, read the sensors, and send the observation."""
        host, now = self._host, self.wall_clock()
        self.cycle_seconds, self._last_cycle = now - self._last_cycle, now
        if self._procedure or self._clock_stands:
            return
        if host.awaiting:
            self._proofs = 0
        if self._awaits_report:
            self._end_trial()
        self.guard.repeat_brake()
        self._review()
        if self._procedure:
            return
        with self.pause_on_hardware_error():
            values = self._read()
            if not host.episode:
                self.guard.handed_over()
            elif not self.trial.over:
                self._previewing = not self.guard.live or self._stands()
                host.send_reading(values, preview=self._previewing)
            host.after_reading()

    def tick(self) -> None:
        """Look at the deadlines, or take a procedure's next step."""
        if self._clock_watch:
            self._clock_watch.look(self.wall_clock(), self.robot_clock())
        with self.pause_on_hardware_error():
            if self.guard.has_paused_too_long(self.wall_clock()):
                self._disarm(f"Nothing could be commanded for {LONGEST_PAUSE:g} s. {self._last_pause}")
            elif self._clock_stands:  # no cycle comes to do these
                self.guard.repeat_brake()
                self._review()
                raise HardwareError(NO_CLOCK)
            elif self._procedure:
                self._proceed(self._procedure)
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
    def _clock_stands(self) -> bool:
        return self._clock_watch is not None and self._clock_watch.stands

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

    def _stands(self) -> bool:
        """Return whether a robot that may move has nothing to do, and if so keep it still. That is no fault."""
        if reason := self.hardware.reason_to_stand(self.trial):
            self.hardware.brake()
            self.guard.handed_over()
        self._say(f"Armed, and standing still. {reason}" if reason else MOVING)
        return bool(reason)

    def _review(self) -> None:
        """Let an armed robot move if nothing is wrong, and stop a moving one if something is."""
        guard = self.guard
        if guard.live:
            if problems := self._conflicts():
                self._disarm(" ".join(problems))
        elif not guard.latch and not self._awaits_report:
            if problems := self._failed_checks():
                if self.wall_clock() > self._settled:
                    self._say(f"Not ready. {' '.join(problems)}", warn=True)
            elif guard.armed:
                guard.go_live()
                self._host.awaiting = False
                self._say(MOVING)
                with self.pause_on_hardware_error():
                    if procedure := self.hardware.prepare():
                        self._start(procedure)
            elif self._host.episode:
                self._settled = self.wall_clock() + SETTLING
                self._say("Ready, and not armed. Place the robot, then `arm` it: `modevo operate` takes that word.")

    def _conflicts(self) -> list[str]:
        return self._host.rival_controllers() + self.hardware.problems()

    def _failed_checks(self) -> list[str]:
        if self._clock_stands:
            return [NO_CLOCK]
        problems = self._conflicts() + ([self._trouble] if self._trouble else [])
        if self.reading_seconds > self.task.period:
            problems.append(f"Reading the sensors takes longer than the control period of {self.task.period:g} s.")
        return problems or (self._controller_problems() if self._host.episode else [])

    def _controller_problems(self) -> list[str]:
        if problems := self._host.unheard_controller():
            return problems
        if self._controller is None:
            return ["No controller has been announced on loaded_controller."]
        try:
            check_fit(self._controller, self.task)
        except ModevoError as error:
            return [str(error)]
        return [] if self._proofs >= PROOFS else ["Waiting for the controller to answer each observation in time."]

    def _start(self, procedure: Procedure) -> None:
        self._procedure = procedure
        self._host.set_busy(True)
        self.guard.handed_over()
        self._proceed(procedure)

    def _proceed(self, procedure: Procedure) -> None:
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
        self._settled = self.wall_clock() + SETTLING  # so that the reason stands for a while
        self._say(f"Disarmed. {reason}", warn=True)

    def _end_trial(self) -> None:
        self.guard.disarm()
        if not self.trial.needs_report:
            self._host.finish(self.trial.tally())
            return
        sensed = "".join(f", {name} {self.trial.sensed[name]:g}" for name in self.trial.own)
        self._say(
            f"The trial is over: steps {self.trial.steps}{sensed}. In `modevo operate`, type what you saw: "
            f"{self.trial.question()}."
        )

    def _say(self, status: str, *, warn: bool = False) -> None:
        if status != self._status:
            self._status = status
            self._host.show_status(status, warn=warn)

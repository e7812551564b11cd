"""A world node for a physical robot: it steps any `Hardware` on the clock, under the guard's rules."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rclpy.time import Time
from std_msgs.msg import String

from modevo_ros.errors import ModevoError
from modevo_ros.networks.controller import Controller
from modevo_ros.nodes import contract, endpoints
from modevo_ros.nodes.world_node import WorldNode
from modevo_ros.robots.guard import LONGEST_PAUSE, Guard, clamped
from modevo_ros.robots.hardware import Hardware, HardwareError, Procedure
from modevo_ros.robots.trial import Trial
from modevo_ros.tasks.catalog import check_fit
from modevo_ros.tasks.task import Task
from modevo_ros.tasks.world import Values

# Ours, in seconds.
TICK = 0.02  # between looks at the deadlines, and steps of a procedure
SETTLING = 2.0  # a problem is news only after this long, since nodes take time to find each other
LOG_SECONDS = 2.0
PROOFS = 3  # observations in a row that the controller must answer in time before the robot moves


class DriverNode(WorldNode):
    """Until it is armed, it publishes observations as a preview, and logs the actions in place of taking them.

    A subclass calls this `__init__`, declares its own parameters, and then calls `drive` with its hardware.
    """

    def __init__(self, name: str, task: str = "khepera") -> None:
        super().__init__(name, lock_step=False, task=task)
        self._armed_at_start = self.setting("armed", False, "Move in the first episode, once the checks pass.")
        self.setting("report", "", "The operator's name=count words. Setting it ends the episode.", changes=True)
        self._statuses, self._status = contract.STATUS.publisher(self), ""
        self._controller: Controller | None = None
        self._procedure: Procedure | None = None
        self._trouble, self._proofs, self._nanoseconds = "No reading has come yet.", 0, 0
        self._last_pause, self._cycle_seconds = "", 0.0

    def drive(self, hardware: Hardware) -> None:
        self.hardware, self.guard = hardware, Guard(self._brake, armed=self._armed_at_start)
        self._cycles = self.create_timer(1.0, self._cycle)  # `configure` sets its period
        self.open()
        self._settled = time.monotonic() + SETTLING
        self.create_timer(TICK, self._tick)
        self.on_change(self._on_report)
        contract.CONTROLLER.subscribe(self, self._on_controller)
        self.offer("arm", self._arm)
        self.offer("stop", lambda: self.stop("by the stop service"))
        self.offer("clear", self._clear)
        for number in (signal.SIGTSTP, signal.SIGQUIT):  # Ctrl-Z would freeze the node with the wheels turning
            signal.signal(number, lambda *_: self.ending.set())

    def stamp(self) -> Any:
        """The time now, and later than any before, even if the system's clock is set back."""
        self._nanoseconds = max(self.get_clock().now().nanoseconds, self._nanoseconds + 1)
        return Time(nanoseconds=self._nanoseconds).to_msg()

    def after_reading(self) -> None:
        """Called in each cycle that had a reading, for what else a subclass publishes or takes."""

    def stop(self, reason: str) -> str:
        self.guard.stop(reason)
        self._say(f"Stopped ({reason}). Nothing moves until `clear` and then `arm`.")
        return "Stopped."

    def configure(self, task: Task) -> str:
        trial = Trial(task, self.hardware.senses(task))
        self.hardware.configure(task)
        self._trial, self._cycles.timer_period_ns = trial, round(task.period * 1e9)
        self._cycles.reset()
        return "robot"

    def observed_measures(self) -> tuple[str, ...]:
        return self._trial.own

    def begin(self, seed: int) -> None:
        self.guard.halt()
        self._trial.begin()
        self._proofs, self._settled = 0, time.monotonic() + SETTLING

    def halt(self) -> None:
        """Arming lasts for one episode, so that the robot waits while the operator sets up the next."""
        self.guard.disarm()
        self._say("The episode has ended, and the robot is not armed.")

    def act(self, action: Values) -> None:
        self._proofs += 1
        try:
            safe = clamped(action.tolist(), self.task.outputs)
        except ModevoError as error:
            if not self.guard.latch:
                self.stop(str(error))
            return
        if not self.guard.live:
            self._show_preview(safe)
        elif not self.previewing:
            with self.talking():
                self._trial.step(safe)
                if procedure := self.hardware.apply(safe, self._trial):
                    self._start(procedure)
                else:
                    self.guard.commanded(time.monotonic())

    def close(self) -> None:
        self.hardware.close()

    @contextmanager
    def talking(self) -> Iterator[None]:
        """Around any use of the hardware: a failure pauses the robot."""
        try:
            yield
        except HardwareError as error:
            self.awaiting, in_procedure = False, self._procedure is not None
            self._pause(f"{str(error).rstrip('.')}.")
            if in_procedure:
                self._disarm(f"A procedure broke off: {self._trouble}")

    def _cycle(self) -> None:
        if self._procedure:
            return
        if self.awaiting:
            self._proofs = 0
        if self.episode and self._trial.over:
            self._end_trial()
        self.guard.repeat_brake()
        self._review()
        if self._procedure:
            return
        with self.talking():
            before = time.monotonic()
            values = self.hardware.read()
            self._trouble, self._cycle_seconds = "", time.monotonic() - before
            if self.episode and not self._trial.over:
                self.observe(values, self.stamp(), preview=not self.guard.live)
            elif not self.episode:
                self.guard.handed_over()
            self.after_reading()

    def _tick(self) -> None:
        now = time.monotonic()
        with self.talking():
            if self._procedure:
                self._proceed(self._procedure)
            elif self.guard.has_paused_too_long(now):
                self._disarm(f"Nothing could be commanded for {LONGEST_PAUSE:g} s. {self._last_pause}")
            elif self.guard.is_overdue(now, self.task.period):
                self._pause("No action came in time. Check the controller node.")
            elif self.guard.live:
                self.hardware.watch()

    def _review(self) -> None:
        """Let an armed robot move if nothing is wrong, and stop a moving one if something is."""
        guard = self.guard
        if guard.live:
            if problems := self._conflicts():
                self._disarm(" ".join(problems))
        elif not guard.latch and not (self.episode and self._trial.over):
            if problems := self._problems():
                if time.monotonic() > self._settled:
                    self._say(f"Not ready. {' '.join(problems)}", warn=True)
            elif guard.armed:
                guard.go_live()
                self.awaiting = False
                self._say("Armed: the robot moves. `stop` or Ctrl-C stops it.")
                with self.talking():
                    if procedure := self.hardware.prepare():
                        self._start(procedure)
            elif self.episode:
                self._settled = time.monotonic() + SETTLING
                self._say("Ready, and not armed. Place the robot, then `arm` it: `modevo operate` takes that word.")

    def _conflicts(self) -> list[str]:
        return endpoints.rivals(self, contract.ACTION.name, allowed=1) + self.hardware.problems()

    def _problems(self) -> list[str]:
        problems = self._conflicts() + [self._trouble] * bool(self._trouble)
        if self._cycle_seconds > self.task.period:
            problems.append(f"Reading the sensors takes longer than the control period of {self.task.period:g} s.")
        return problems + (self._controller_problems() if self.episode and not problems else [])

    def _controller_problems(self) -> list[str]:
        if problems := endpoints.from_publisher(self, contract.ACTION):
            return problems
        if self._controller is None:
            return [f"No controller has been announced on {contract.CONTROLLER.name}."]
        try:
            check_fit(self._controller, self.task)
        except ModevoError as error:
            return [str(error)]
        return [] if self._proofs >= PROOFS else ["Waiting for the controller to answer each observation in time."]

    def _start(self, procedure: Procedure) -> None:
        self._procedure = procedure
        self.set_busy(True)
        self.guard.handed_over()
        self._proceed(procedure)

    def _proceed(self, procedure: Procedure) -> None:
        try:
            next(procedure)
        except StopIteration:
            self._drop_procedure()

    def _drop_procedure(self) -> None:
        self._procedure = None
        self.set_busy(False)

    def _brake(self) -> None:
        self.hardware.brake()
        self._drop_procedure()

    def _pause(self, trouble: str) -> None:
        self._trouble = self._last_pause = trouble
        self.guard.pause(time.monotonic())
        if self.guard.live:
            self.get_logger().warning(f"Paused: {trouble}", throttle_duration_sec=LOG_SECONDS)

    def _disarm(self, reason: str) -> None:
        self.guard.disarm()
        self._say(f"Disarmed. {reason}", warn=True)

    def _end_trial(self) -> None:
        self.guard.disarm()
        if not self._trial.needs_report:
            self.finish(self._trial.tally())
            return
        sensed = "".join(f", {name} {self._trial.sensed[name]:g}" for name in self._trial.own)
        self._say(
            f"The trial is over: steps {self._trial.steps}{sensed}. In `modevo operate`, type what you saw: "
            f"{self._trial.question()}."
        )

    def _on_report(self, changes: dict[str, Any]) -> None:
        if "report" in changes:
            if not (self.episode and self._trial.steps):
                raise ModevoError("No trial has run since the last report. Arm the robot first.")
            self.finish(self._trial.tally(changes["report"]))

    def _on_controller(self, message: String) -> None:
        self.guard.halt()
        self._controller, self._proofs = contract.read_controller(message), 0

    def _arm(self) -> str:
        if self.episode and self._trial.over:
            raise ModevoError(f"Not armed: the last trial has no report. Write: {self._trial.question()}.")
        self.guard.arm([] if self.guard.live else self._problems())
        return "Armed."

    def _clear(self) -> str:
        if not self.guard.latch:
            return "There is no stop to clear."
        self.guard.clear()
        self._say("The stop is cleared, and the robot is not armed.")
        return "Cleared."

    def _show_preview(self, action: list[float]) -> None:
        def words(names: list[str], values: Any) -> str:
            return " ".join(f"{name}={value:.2g}" for name, value in zip(names, values, strict=True))

        if not self.guard.armed:
            seen = words(self._observation.name, (round(value, 2) for value in self._observation.position))
            preview = f"Sees {seen}; would do {words(self._output_names, action)}"
            self.get_logger().info(preview, throttle_duration_sec=LOG_SECONDS)

    def _say(self, status: str, *, warn: bool = False) -> None:
        if status != self._status:
            self._status = status
            self._statuses.publish(String(data=status))
            if warn:  # rclpy wants one severity for each line of code
                self.get_logger().warning(status)
            else:
                self.get_logger().info(status)

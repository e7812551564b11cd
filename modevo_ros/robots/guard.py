"""The safety rules that every driver shares: when a robot may move, and when it must stop. Times are in seconds."""

import math
from collections.abc import Callable, Sequence

from modevo_ros.errors import ModevoError
from modevo_ros.networks.controller import LARGEST_INPUT
from modevo_ros.networks.ports import Ports

# Ours.
LATENESS = 0.08  # a command holds for one period and this much more
LONGEST_PAUSE = 2.0  # after a longer one, a robot that started by itself would take someone by surprise
BRAKE_REPEATS = 5  # cycles; one stop command can be lost


class Guard:
    """Keeps track of whether the robot may move, and calls `brake` whenever it must stop.

    A command's age is measured by the robot's clock, and the length of a pause by the wall clock.

    Attributes:
        armed: The operator wants the robot to move.
        live: It may move: it is armed, and has since passed its checks.
        stop_reason: Why it was stopped for good; empty if it was not.
    """

    def __init__(self, brake: Callable[[], None], *, armed: bool = False) -> None:
        self._brake, self.armed, self.live, self.stop_reason = brake, armed, False, ""
        self._commanded: float | None = None  # when the robot last took a command; None while none holds
        self._paused: float | None = None
        self._repeats = 0

    def arm(self, problems: Sequence[str]) -> None:
        """Note that the operator wants the robot to move. Raises `ModevoError` after a stop, or for any `problems`."""
        if self.stop_reason:
            raise ModevoError(f"Not armed: the robot was stopped ({self.stop_reason}). Clear that first.")
        if problems:
            raise ModevoError(f"Not armed. {' '.join(problems)}")
        self.armed = True

    def go_live(self) -> None:
        """Let the robot move if it is armed. Call it when all the checks have passed."""
        self.live = self.armed

    def halt(self) -> None:
        """Stop, and check again before moving. A robot that was never live is left to whoever else drives it."""
        was_live, self.live, self._paused = self.live, False, None
        if was_live:
            self._stop_motors()

    def disarm(self) -> None:
        """Stop, and stay still until the operator arms the robot again."""
        self.armed = False
        self.halt()

    def stop(self, reason: str) -> None:
        """Brake, whatever the state, and refuse to arm until `clear`."""
        self.stop_reason, self.armed, self.live, self._paused = reason, False, False, None
        self._stop_motors()

    def clear(self) -> None:
        """Take back a `stop`, so that the robot can be armed again."""
        self.stop_reason = ""

    def commanded(self, now: float) -> None:
        """Note that the motors took a command, which must be renewed."""
        self._commanded, self._paused, self._repeats = now, None, 0

    def clear_deadline(self) -> None:
        """Note that no command needs renewing: the robot stands, or a procedure ends its own movement."""
        self._commanded, self._paused, self._repeats = None, None, 0

    def is_overdue(self, now: float, period: float) -> bool:
        """Return whether the last command has outlived its control period by more than `LATENESS`."""
        return self._commanded is not None and now - self._commanded > period + LATENESS

    def pause(self, now: float) -> None:
        """Brake, because a reading or a command is missing. The next command ends the pause."""
        if self.live and self._paused is None:
            self._paused = now
            self._stop_motors()

    @property
    def is_paused(self) -> bool:
        return self._paused is not None

    def has_paused_too_long(self, now: float) -> bool:
        """Return whether the pause has lasted more than `LONGEST_PAUSE`."""
        return self._paused is not None and now - self._paused > LONGEST_PAUSE

    def repeat_brake(self) -> None:
        """Send a recent stop command again. Call it once in each cycle."""
        if self._repeats:
            self._repeats -= 1
            self._brake()

    def _stop_motors(self) -> None:
        self._commanded, self._repeats = None, BRAKE_REPEATS
        self._brake()


def reading_problem(values: Sequence[float], ports: Ports) -> str | None:
    """Return why a controller cannot take these values as its inputs, or None if it can."""
    if len(values) != len(ports):
        return f"There are {len(values)} readings for {len(ports)} inputs."
    for value, port in zip(values, ports, strict=True):
        if value is None or not abs(value) < LARGEST_INPUT:
            return f"The reading of {port.name} is {value}; a controller needs a finite number."
    return None


def clamped(action: Sequence[float], ports: Ports) -> list[float]:
    """Return each value within its port's limits. Raises `ModevoError` for one that is not finite."""
    for value, port in zip(action, ports, strict=True):
        if not math.isfinite(value):
            raise ModevoError(f"the command for {port.name} was {value}")
    return [min(max(float(value), port.low), port.high) for value, port in zip(action, ports, strict=True)]

"""What the driver node needs from a robot. It adds the loop, the safety rules and the operator itself."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from modevo_ros.errors import ModevoError

if TYPE_CHECKING:
    from modevo_ros.robots.trial import Trial
    from modevo_ros.tasks.task import Task

Procedure = Iterator[None]
"""A movement that outlasts a control step. It yields whenever it waits, and may be dropped at any of those points."""


class HardwareError(ModevoError):
    """A reading or a command failed, and the next may work. The driver brakes, and tries again."""


class Hardware:
    """A subclass gives `configure`, `read`, `apply` and `brake`. No method may block for more than about 0.1 s."""

    def configure(self, task: "Task") -> None:
        """Get ready for this task, or raise `ModevoError` if the robot cannot do it."""
        raise NotImplementedError

    def read(self) -> Sequence[float]:
        """Fresh values of the task's inputs, or `HardwareError`. Never an old or a guessed one."""
        raise NotImplementedError

    def apply(self, action: Sequence[float], trial: "Trial") -> Procedure | None:
        """Command the motors, or give a procedure to run. `action` is finite and within the task's limits."""
        raise NotImplementedError

    def brake(self) -> None:
        """Command all motors to stop, even if the robot does not answer."""
        raise NotImplementedError

    def senses(self, task: "Task") -> tuple[str, ...]:
        """Those of the task's measures that the robot counts in `trial.sensed`. The operator gives the rest."""
        return ()

    def problems(self) -> list[str]:
        """Reasons of its own not to move now. It is asked in every cycle."""
        return []

    def prepare(self) -> Procedure | None:
        """What to do when armed, before the first action."""
        return None

    def watch(self) -> None:
        """Raise `HardwareError` if readings that arrive by themselves have stopped. It is called between cycles."""

    def close(self) -> None:
        """Brake, and free the robot."""
        self.brake()

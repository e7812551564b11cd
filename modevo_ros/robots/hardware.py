"""What the driver node needs from a robot. It adds the loop, the safety rules and the operator itself."""

from abc import ABC, abstractmethod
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


class Hardware(ABC):
    """A robot's sensors and motors, as the driver uses them.

    A subclass gives `configure`, `read`, `apply` and `brake`. No method may block for more than about 0.1 s.
    """

    @abstractmethod
    def configure(self, task: "Task") -> None:
        """Get ready for this task, or raise `ModevoError` if the robot cannot do it."""

    @abstractmethod
    def read(self) -> Sequence[float]:
        """Return fresh values of the task's inputs, in their order and units, or raise `HardwareError`.

        Never return an old or a guessed value.
        """

    @abstractmethod
    def apply(self, action: Sequence[float], trial: "Trial") -> Procedure | None:
        """Command the motors, or return a procedure for the driver to run.

        `action` has one value for each of the task's outputs, in its unit. Each is finite and within the output's
        limits.
        """

    @abstractmethod
    def brake(self) -> None:
        """Command all motors to stop, even if the robot does not answer."""

    def senses(self, task: "Task") -> tuple[str, ...]:
        """Return the task's measures that the robot counts in `trial.sensed`. The operator gives the rest."""
        return ()

    def problems(self) -> list[str]:
        """Return the hardware's own reasons not to move now, as sentences. The driver asks in every cycle."""
        return []

    def reason_to_stand(self, trial: "Trial") -> str:
        """Return why an armed robot has nothing to do now, as when it has no goal. It is asked after each reading."""
        return ""

    def reason_to_hold_back(self) -> str:
        """Return why it did not carry out all of the last action, if so. The driver shows this as its status."""
        return ""

    def prepare(self) -> Procedure | None:
        """Return a procedure to run when armed, before the first action, if there is one."""
        return None

    def watch(self) -> None:  # noqa: B027 - most hardware is polled
        """Raise `HardwareError` if readings that arrive by themselves have stopped. It is called between cycles."""

    def close(self) -> None:
        """Brake, and free the robot."""
        self.brake()

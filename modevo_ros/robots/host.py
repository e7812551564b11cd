"""What the driver needs of the node that it runs in. `DriverNode` is the implementation."""

from collections.abc import Sequence
from typing import Protocol

from modevo_ros.tasks.tally import Tally


class Host(Protocol):
    """The driver's way to the controller, the manager and the operator.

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

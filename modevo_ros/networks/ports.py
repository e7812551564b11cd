"""The named values that go into and come out of a controller."""

import math
from dataclasses import dataclass, field
from typing import Any

from modevo_ros.files.schema import SettingError, setting


def _rare(default: Any) -> Any:
    """Return a field that a file holds only where it is not at its default."""
    return field(default=default, metadata={"omit_default": True})


@dataclass(frozen=True)
class Port:
    """One value of an observation or an action, in SI units.

    An input reaches the network less its `mean`, and divided by its `scale`. An output neuron's −1 to 1 is stretched
    from `low` to `high`, and rounded to one of `levels` evenly spaced values unless that is 0.

    Attributes:
        unordered: The output's levels are only labels, such as the numbers of actions. A fixed network then has a
            neuron for each, and the most active one decides.
        normalised: The input's `mean` and `deviation` are measured before a search, since its bounds say little of its
            usual values. That is so of any input that lacks a bound.
        deviation: It is 0 until measured. So it is in a task's ports, and not in those of a controller.
    """

    name: str
    unit: str = ""
    low: float = _rare(-math.inf)
    high: float = _rare(math.inf)
    levels: int = setting(0, "Number of values that an output can take; 0 for any.", low=0, high=65536)
    unordered: bool = _rare(False)
    normalised: bool = _rare(False)
    mean: float = _rare(0.0)
    deviation: float = _rare(0.0)

    def __post_init__(self) -> None:
        for number in ("low", "high", "mean", "deviation"):  # so that a file reads back as it was written
            object.__setattr__(self, number, float(getattr(self, number)))
        if not self.low < self.high:
            raise SettingError("low", f"is {self.low} for port '{self.name}'; it must be below high ({self.high}).")
        if not self.deviation >= 0:
            raise SettingError("deviation", f"is {self.deviation} for port '{self.name}'; it must be at least 0.")
        if self.unordered and self.levels < 2:
            raise SettingError("levels", f"is {self.levels} for the unordered port '{self.name}'; it needs 2 or more.")
        if self.span == math.inf:
            object.__setattr__(self, "normalised", True)

    @property
    def span(self) -> float:
        """The largest magnitude within its bounds."""
        return max(abs(self.low), abs(self.high))

    @property
    def scale(self) -> float:
        """The distance from the `mean` that reaches the network as ±1: the `deviation`, the `span`, or else 1."""
        return self.deviation or (self.span if self.span < math.inf else 1.0)

    @property
    def rest(self) -> float:
        """The command that does least: 0, or the end of the range that is nearest to it."""
        return min(max(0.0, self.low), self.high)


Ports = tuple[Port, ...]


def names(ports: Ports) -> list[str]:
    """Return the ports' names, in order."""
    return [port.name for port in ports]


def check_outputs(outputs: Ports) -> None:
    """Raise `SettingError` for an output that lacks a bound, or asks for what only an input can have."""
    for port in outputs:
        if port.normalised or port.mean or port.deviation:
            raise SettingError("", f"cannot drive the output '{port.name}'. Give that only a finite low and high.")

"""The named values that go into and come out of a controller."""

from dataclasses import dataclass

from modevo_ros.files.schema import SettingError, setting


@dataclass(frozen=True)
class Port:
    """One value of an observation or an action, in SI units.

    An input reaches the network divided by `span`. An output neuron's −1 to 1 is stretched from `low` to `high`,
    and rounded to one of `levels` evenly spaced values unless that is 0.
    """

    name: str
    unit: str
    low: float
    high: float
    levels: int = setting(0, "Number of values that an output can take; 0 for any.", low=0, high=65536)

    def __post_init__(self) -> None:
        for end in ("low", "high"):  # so that a file reads back as it was written
            object.__setattr__(self, end, float(getattr(self, end)))
        if not self.low < self.high:
            raise SettingError("low", f"is {self.low} for port '{self.name}'; it must be below high ({self.high}).")

    @property
    def span(self) -> float:
        """The value that reaches the network as ±1."""
        return max(abs(self.low), abs(self.high))

    @property
    def rest(self) -> float:
        """The command that does least: 0, or the end of the range that is nearest to it."""
        return min(max(0.0, self.low), self.high)


Ports = tuple[Port, ...]


def names(ports: Ports) -> list[str]:
    return [port.name for port in ports]

"""Tasks that hold some degrees of freedom at their targets, and their fitness (Doncieux and Meyer, section 2.1)."""

from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from modevo_ros.files.schema import setting
from modevo_ros.kernels.compiling import inline
from modevo_ros.kernels.lanes import Lanes, Mask, where
from modevo_ros.networks.controller import Controller, load_controller
from modevo_ros.networks.ports import Port, Ports
from modevo_ros.resources import resource
from modevo_ros.tasks.tally import NamedValues, Tally
from modevo_ros.tasks.task import Episode, Task


class Freedom(NamedTuple):
    """A degree of freedom. Its deviation from the target is an input, and a state field of the same name.

    The field `<name>_squares` sums the deviation's square over the steps.
    """

    name: str
    unit: str
    bound: float  # a larger deviation ends the episode
    span: float  # the deviation that reaches the network as 1


class Alarm:
    """The state of an event that comes at evenly spaced steps. `rung` counts how often it has come."""

    rung: Lanes


@inline
def rings(alarm: Alarm, s: Episode, first: int, interval: int, limit: int) -> Mask:
    """Return whether the alarm rings at this step, and count it if so.

    It rings at step `first` and every `interval` steps after it, but not at step `limit`, which no action follows.
    """
    ringing = (s.steps >= first + interval * alarm.rung) & (s.steps < limit)
    alarm.rung = where(ringing, alarm.rung + 1.0, alarm.rung)
    return ringing


@inline
def within(deviation: Lanes, bound: float) -> Mask:
    """Return whether a deviation is within ± `bound`. NaN is not."""
    return abs(deviation) <= bound


def measures_of(freedoms: tuple[Freedom, ...]) -> tuple[str, ...]:
    """Return the names of the measures: each freedom's sum of squares, and then each one's last deviation."""
    return tuple(freedom.name + suffix for suffix in ("_squares", "") for freedom in freedoms)


@dataclass(frozen=True)
class Regulation(Task):
    """A task that holds its `freedoms` at their targets.

    An episode succeeds if every degree of freedom stays within its bound to the end.

    The score terms, of which the first two sum to the paper's fitness:

    - `survival`: the percentage of the steps spent within bounds;
    - `error`: 1 − the mean of (deviation / bound)², where each step after a failure counts as 1;
    - `tracking` (ours): minus the `total_error`, which is the RMS of deviation / span over the steps taken.
    """

    freedoms: ClassVar[tuple[Freedom, ...]]
    weights: ClassVar[dict[str, float]] = {"survival": 1.0, "error": 1.0, "tracking": 0.0}

    steps: int = setting(1000, "Most control steps in an episode.", low=1, high=1_000_000)

    @property
    def inputs(self) -> Ports:
        return tuple(Port(name, unit, -span, span) for name, unit, _, span in self.freedoms)

    def failures(self, tally: Tally) -> NamedValues:
        """Return whether each degree of freedom ended out of bounds, compared in float32 as the kernels do."""
        return {
            f"{name}_out_of_bounds": ~(np.abs(tally[name]) <= float(np.float32(bound)))
            for name, _, bound, _ in self.freedoms
        }

    def survived(self, tally: Tally) -> Any:
        """Return whether every degree of freedom stayed within its bound."""
        return ~np.any(list(self.failures(tally).values()), axis=0)

    def steps_survived(self, tally: Tally) -> Any:
        """Return the number of steps that ended within bounds."""
        return tally.steps - 1 + self.survived(tally)

    def terms(self, tally: Tally) -> NamedValues:
        missed = self.steps - tally.steps
        errors = [(tally[f"{name}_squares"] / bound**2 + missed) / self.steps for name, _, bound, _ in self.freedoms]
        return {
            "survival": 100 * self.steps_survived(tally) / self.steps,
            "error": 1 - np.minimum(sum(errors) / len(errors), 1),
            "tracking": -self._total_error(tally),
        }

    def _total_error(self, tally: Tally) -> Any:
        squares = sum(tally[f"{name}_squares"] / span**2 for name, _, _, span in self.freedoms)
        return np.sqrt(squares / (len(self.freedoms) * tally.steps))

    def figures(self, tally: Tally) -> NamedValues:
        errors = {
            f"rms_{name}_{unit}": np.sqrt(tally[f"{name}_squares"] / tally.steps) for name, unit, _, _ in self.freedoms
        }
        return {"survival": self.steps_survived(tally) / self.steps, **errors, "total_error": self._total_error(tally)}

    def baselines(self) -> dict[str, Controller]:
        """Return the shipped PID controller, and the same with no gain. A user's subclass has none."""
        path = resource("config") / "baselines" / f"{self.name}.json"
        if not path.is_file():
            return {}
        pid = load_controller(path)
        idle = Controller(pid.network, np.zeros_like(pid.genome), period=pid.period, task=pid.task)
        return {"do_nothing": idle, "pid": pid}

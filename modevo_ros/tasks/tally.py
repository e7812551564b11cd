"""What is kept of an episode when it ends."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

NamedValues: TypeAlias = dict[str, Any]
"""Values by name, such as score terms. Each has the shape of the tally that it was worked out from."""


class Tally(dict[str, Any]):
    """The control steps and each of a task's measures at the end of some episodes.

    All values have one shape: a number for a single episode, (episodes,) for one controller, or (genomes, episodes).
    `tally["steps"]` and `tally["released"]` read them by name.
    """

    def __init__(self, steps: Any, measures: Mapping[str, Any]) -> None:
        super().__init__(steps=steps)
        self.update(measures)

    @property
    def steps(self) -> Any:
        """The control steps that each episode lasted."""
        return self["steps"]

    @property
    def measures(self) -> NamedValues:
        """The task's measures by name, without the steps."""
        return {name: values for name, values in self.items() if name != "steps"}

    def reshaped(self, *shape: int) -> "Tally":
        """Return the same values as float64 arrays of this shape."""
        arrays = {name: np.asarray(values, np.float64).reshape(shape) for name, values in self.items()}
        return Tally(arrays.pop("steps"), arrays)

    def any_of(self, events: Sequence[str]) -> NDArray[np.bool_]:
        """Return whether at least one of these counted measures is above 0, for each episode."""
        return np.greater(sum(self[event] for event in events), 0)


def stack(tallies: Sequence[Tally]) -> Tally:
    """Join the tallies of single episodes into one of shape (episodes,)."""
    arrays = {name: np.array([tally[name] for tally in tallies], np.float64) for name in tallies[0]}
    return Tally(arrays.pop("steps"), arrays)

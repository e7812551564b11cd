"""Genomes that a search keeps with what it has measured of them: an archive, a front or a set of parents."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from modevo_ros.errors import ModevoError, suggest
from modevo_ros.files.schema import SettingError
from modevo_ros.networks.network import COSTS, Genome, Genomes, Network
from modevo_ros.tasks.scores import Scores
from modevo_ros.tasks.task import Task

Column = NDArray[np.float64]
"""One value for each member."""


@dataclass(frozen=True)
class Descriptor:
    """A value that tells behaviours apart, with the range that matters."""

    name: str
    low: float
    high: float

    def __post_init__(self) -> None:
        if not self.low < self.high:
            raise SettingError("low", f"is {self.low:g} for '{self.name}'; it must be below high ({self.high:g}).")


@dataclass(frozen=True)
class Axis:
    """A value along which members are drawn: an objective, or a descriptor with its range and perhaps its cells."""

    name: str
    sign: int = 0  # 1 for an objective that is maximised, and −1 for one that is minimised
    low: float | None = None
    high: float | None = None
    cells: int = 0


@dataclass(frozen=True)
class Members:
    """Some genomes, with a column of finite values for each name.

    Attributes:
        genomes: As `Network.join` returns them.
        values: `fitness`, `success` if the task has failures, and whatever else the search goes by.
        axes: The values along which a report draws them.
    """

    genomes: Any
    values: dict[str, Column]
    axes: tuple[Axis, ...] = ()

    @classmethod
    def of(cls, network: Network, genomes: Genomes, scores: Scores, axes: Sequence[Axis]) -> Self:
        """Return the genomes with their means over their episodes. Any with a NaN or an infinity is left out."""
        values = mean_values(network, genomes, scores, axes)
        is_finite = np.isfinite(list(values.values())).all(axis=0)
        members = cls(genomes, values, tuple(axes))
        return members if is_finite.all() else members[np.flatnonzero(is_finite)]

    def __len__(self) -> int:
        return len(self.genomes)

    def __getitem__(self, indices: NDArray[np.intp]) -> Self:
        """Return the members at these indices."""
        values = {name: column[indices] for name, column in self.values.items()}
        return replace(self, genomes=self.genomes[indices], values=values)

    def with_values(self, **columns: NDArray[Any]) -> Self:
        """Return the same members with further or other columns."""
        return replace(self, values=self.values | columns)

    def without(self, name: str) -> Self:
        """Return the same members without one column."""
        return replace(self, values={other: column for other, column in self.values.items() if other != name})

    def points(self, descriptors: Sequence[Descriptor]) -> NDArray[np.float64]:
        """Return each member's place, of shape (members, descriptors): 0 at a `low`, and 1 at a `high`."""
        return np.column_stack([(self.values[each.name] - each.low) / (each.high - each.low) for each in descriptors])

    def best_first(self) -> NDArray[np.intp]:
        """Return the indices in the order of the champion's race: by success, and then by fitness."""
        return np.lexsort([-self.values[name] for name in ("fitness", "success") if name in self.values])

    def leaders(self, count: int) -> list[Genome]:
        """Return the genomes of the best members."""
        return list(self.genomes[self.best_first()[:count]])

    def as_tuple(self) -> tuple[Any, ...]:
        """Return what a checkpoint keeps: the arguments from which the axes alone are missing."""
        return self.genomes, self.values


def join_members(network: Network, parts: Sequence[Members | None]) -> Members:
    """Return the members of all the parts that are there, in order, with the columns that all of them have."""
    first, *others = present = [part for part in parts if part is not None]
    if not others:
        return first
    names = [name for name in first.values if all(name in other.values for other in others)]
    values = {name: np.concatenate([part.values[name] for part in present]) for name in names}
    return Members(network.join([part.genomes for part in present]), values, first.axes)


def mean_values(network: Network, genomes: Genomes, scores: Scores, axes: Sequence[Axis]) -> dict[str, Column]:
    """Return each genome's fitness, its success rate, and its mean for each axis.

    If a task has a term and a measure of one name, an objective is the term, and a descriptor the measure.
    """
    values = {"fitness": scores.fitness} | ({} if scores.success is None else {"success": scores.success.mean(axis=1)})
    sizes = None
    for axis in axes:
        by_episode = {"steps": scores.steps} | scores.measures | scores.terms | ({} if axis.sign else scores.measures)
        if axis.name in by_episode:
            with np.errstate(invalid="ignore"):
                values.setdefault(axis.name, by_episode[axis.name].mean(axis=1))
        elif axis.name in COSTS:
            sizes = sizes or network.sizes(genomes)
            values[axis.name] = getattr(sizes, axis.name).astype(np.float64)
    return values


def check_names(key: str, names: Sequence[str], task: Task, *others: str) -> None:
    """Refuse a setting that has a name twice, or one that is neither among `others` nor known to `mean_values`."""
    known = [*others, "fitness", *task.weights, *task.measures, "steps", *COSTS]
    for name in names:
        if name not in known:
            raise SettingError(key, f"has '{name}', which {task.name} does not measure. {suggest(name, known)}")
        if names.count(name) > 1:
            raise SettingError(key, f"has '{name}' twice. Remove one.")


def descriptors_for(task: Task, given: tuple[Descriptor, ...]) -> tuple[Descriptor, ...]:
    """Return the descriptors that were given, or else the task's usual ones. Raises `SettingError` for none."""
    descriptors = given or tuple(Descriptor(name, *map(float, ends)) for name, ends in task.descriptors.items())
    if not descriptors:
        example = f"[{{name: {next(iter(task.measures), 'steps')}, low: 0, high: 1}}]"
        raise SettingError("descriptors", f"is missing. Give some measures with their ranges, as in {example}.")
    check_names("descriptors", [each.name for each in descriptors], task)
    return descriptors


def check_any_left(members: Members) -> None:
    """Refuse to go on without a single parent."""
    if not len(members):
        names = " or ".join(axis.name for axis in members.axes)
        raise ModevoError(f"Every genome's {names} is NaN or infinite. Look for a division by 0 in the task.")

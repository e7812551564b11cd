"""MAP-Elites (Mouret and Clune 2015): a grid over some descriptors, which keeps the fittest genome of each cell."""

import math
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from modevo_ros.files.schema import SettingError, setting
from modevo_ros.networks.network import Architecture, Genome, Genomes, Network
from modevo_ros.search.algorithm import Draw
from modevo_ros.search.breeding import BreedingAlgorithm
from modevo_ros.search.members import Axis, Descriptor, Members, check_any_left, descriptors_for, join_members
from modevo_ros.tasks.scores import Fitness, Scores
from modevo_ros.tasks.task import Task

MAX_CELLS = 1_000_000


class State(NamedTuple):
    children: Any  # the genomes to score
    elites: Members | None = None  # one for each occupied cell, in the order of their `cell` column


@dataclass(frozen=True)
class MapElites(BreedingAlgorithm):
    """Each child has a random elite as its parent. A descriptor beyond its range counts for the cell at that end."""

    lasting_keys: ClassVar[tuple[str, ...]] = ("descriptors", "cells")

    descriptors: tuple[Descriptor, ...] = setting((), "The grid's axes. By default, the task's usual ones.")
    cells: int | tuple[int, ...] = setting(50, "Cells along each descriptor, or a list with each one's.", low=1)

    def fitted(self, task: Task, architecture: Architecture) -> Self:
        search = replace(super().fitted(task, architecture), descriptors=descriptors_for(task, self.descriptors))
        shape, count = search.shape, len(search.descriptors)
        if len(shape) != count or min(shape) < 1:
            raise SettingError("cells", f"is {list(shape)}; expected a number from 1 for each of {count} descriptors.")
        if math.prod(shape) > MAX_CELLS:
            raise SettingError("cells", f"makes {math.prod(shape):,} cells; the limit is {MAX_CELLS:,}. Lower it.")
        return search

    @property
    def keeps_scores(self) -> bool:
        return True

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of cells along each descriptor."""
        return self.cells if isinstance(self.cells, tuple) else (self.cells,) * len(self.descriptors)

    @property
    def axes(self) -> tuple[Axis, ...]:
        pairs = zip(self.descriptors, self.shape, strict=True)
        return tuple(Axis(each.name, 0, each.low, each.high, cells) for each, cells in pairs)

    def start(self, network: Network, population: int, draw: Draw, ancestor: Genome | None = None) -> State:
        return State(self.founders(network, population, draw, ancestor))

    def ask(self, network: Network, state: State) -> Genomes:
        return state.children

    def tell(self, network: Network, state: State, scores: Scores, draw: Draw) -> State:
        newcomers = Members.of(network, state.children, scores, self.axes)
        elites = _with_newcomers(network, state.elites, newcomers.with_values(cell=self._cells_of(newcomers)))
        check_any_left(elites)
        parents, mates = draw.for_selection().integers(len(elites), size=(2, len(state.children)))
        return State(self.children(network, elites.genomes, parents, mates, draw), elites)

    def _cells_of(self, members: Members) -> NDArray[np.intp]:
        """Return the number of each member's cell. The last descriptor counts fastest."""
        indices = (members.points(self.descriptors) * self.shape).clip(0, np.subtract(self.shape, 1))
        return np.ravel_multi_index(tuple(indices.astype(np.intp).T), self.shape)

    def leaders(self, state: State, genomes: Genomes, fitness: Fitness, count: int) -> list[Genome]:
        return state.elites.leaders(count) if state.elites else []

    def archive(self, network: Network, states: list[State]) -> Members | None:
        elites = states[0].elites
        for state in states[1:]:
            elites = _with_newcomers(network, elites, state.elites) if state.elites else elites
        return elites

    def statistics(self, network: Network, states: list[State]) -> dict[str, float]:
        if not (elites := self.archive(network, states)):
            return {}
        return {
            "coverage": len(elites) / math.prod(self.shape),
            "elite_fitness": float(elites.values["fitness"].mean()),
        }

    def dump(self, network: Network, state: State) -> Any:
        return super().dump(network, [state.children, state.elites and state.elites.as_tuple()])

    def parse(self, network: Network, data: Any, source: str) -> State:
        children, elites = super().parse(network, data, source)
        return State(children, elites and Members(*elites, self.axes))  # type: ignore[call-arg]


def _with_newcomers(network: Network, elites: Members | None, newcomers: Members) -> Members:
    """Return the fittest member of each cell, in the order of the cells. The earlier wins a tie."""
    if elites:  # most newcomers lose, so they are dropped before any genome is copied
        at = elites.values["cell"].searchsorted(newcomers.values["cell"]).clip(max=len(elites) - 1)
        is_free = elites.values["cell"][at] != newcomers.values["cell"]
        newcomers = newcomers[np.flatnonzero(is_free | (newcomers.values["fitness"] > elites.values["fitness"][at]))]
        if not len(newcomers):
            return elites
    everyone = join_members(network, [elites, newcomers])
    order = np.lexsort((-everyone.values["fitness"], everyone.values["cell"]))
    return everyone[order[np.diff(everyone.values["cell"][order], prepend=-1) > 0]]

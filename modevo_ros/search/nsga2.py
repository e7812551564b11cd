"""NSGA-II (Deb, Pratap, Agarwal and Meyarivan 2002), with novelty (Lehman and Stanley 2011) as a possible objective."""

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from modevo_ros.files.schema import SettingError, setting
from modevo_ros.networks.network import Architecture, Genome, Genomes, Network
from modevo_ros.search.algorithm import Draw
from modevo_ros.search.breeding import BreedingAlgorithm
from modevo_ros.search.members import (
    Axis,
    Descriptor,
    Members,
    check_any_left,
    check_names,
    descriptors_for,
    join_members,
)
from modevo_ros.search.pareto import best_first, front_of, novelty_of
from modevo_ros.tasks.scores import Fitness, Scores
from modevo_ros.tasks.task import Task

NOVELTY = "novelty"
_NOVELTYS_KEYS = ("descriptors", "neighbours", "remembered")
_TICKET = "<ticket>"  # no measure has this name


class State(NamedTuple):
    genomes: Any  # to score: the children, after their parents if those are scored again
    parents: Members | None = None  # best first
    past: Members | None = None  # with novelty: the best genome so far, and an even sample of all the others


@dataclass(frozen=True)
class Nsga2(BreedingAlgorithm):
    """Parents and children compete by Pareto rank, and then by the room around them on their front.

    With one objective this is a (μ + λ) search on it. If that is `novelty`, it is novelty search.
    """

    lasting_keys: ClassVar[tuple[str, ...]] = ("maximise", "minimise", "descriptors", "rescore")

    maximise: list[str] = field(default_factory=lambda: ["fitness"], metadata={"doc": "Objectives to raise."})
    minimise: list[str] = field(default_factory=list, metadata={"doc": "Objectives to lower."})
    rescore: bool | None = setting(None, "Parents are scored again. By default, unless all episodes are the same.")
    descriptors: tuple[Descriptor, ...] = setting((), "What novelty is measured in. By default, the task's usual ones.")
    neighbours: int = setting(15, "Novelty is the mean distance to this many nearest genomes.", low=1, high=1000)
    remembered: int = setting(1000, "Genomes of the past that count as neighbours.", low=1, high=100_000)

    def fitted(self, task: Task, architecture: Architecture) -> Self:
        check_names("maximise", self.maximise, task, NOVELTY)
        check_names("minimise", self.minimise, task)
        if not self.maximise + self.minimise:
            raise SettingError("maximise", "is empty, and so is minimise. Name an objective, such as fitness.")
        if both := set(self.maximise) & set(self.minimise):
            raise SettingError("minimise", f"has '{min(both)}', and so has maximise. Remove it from one.")
        for key in () if self._seeks_novelty else _NOVELTYS_KEYS:
            if getattr(self, key) != getattr(Nsga2, key):
                raise SettingError(key, "has no effect without novelty. Remove it, or add novelty to maximise.")
        return replace(
            super().fitted(task, architecture),
            rescore=not task.deterministic if self.rescore is None else self.rescore,
            descriptors=descriptors_for(task, self.descriptors) if self._seeks_novelty else (),
        )

    @property
    def _seeks_novelty(self) -> bool:
        return NOVELTY in self.maximise

    @property
    def keeps_scores(self) -> bool:
        return self._seeks_novelty or not self.rescore

    @property
    def _objectives(self) -> list[Axis]:
        return [*(Axis(name, 1) for name in self.maximise), *(Axis(name, -1) for name in self.minimise)]

    @property
    def axes(self) -> tuple[Axis, ...]:
        """All that is measured of a genome by itself."""
        described = (Axis(each.name, 0, each.low, each.high) for each in self.descriptors)
        return *described, *(axis for axis in self._objectives if axis.name != NOVELTY)

    def _costs(self, members: Members) -> NDArray[np.float64]:
        """Return the objectives, of shape (members, objectives), so that lower is better."""
        return np.column_stack([-axis.sign * members.values[axis.name] for axis in self._objectives])

    def start(self, network: Network, population: int, draw: Draw, ancestor: Genome | None = None) -> State:
        return State(self.founders(network, population, draw, ancestor))

    def ask(self, network: Network, state: State) -> Genomes:
        return state.genomes

    def tell(self, network: Network, state: State, scores: Scores, draw: Draw) -> State:
        random, size, past = draw.for_selection(), len(state.genomes), state.past
        scored = Members.of(network, state.genomes, scores, self.axes)
        rivals = scored if self.rescore else join_members(network, [scored, state.parents])  # a child wins a tie
        check_any_left(rivals)
        if self._seeks_novelty:
            others = past.points(self.descriptors) if past else None
            rivals = rivals.with_values(novelty=novelty_of(rivals.points(self.descriptors), others, self.neighbours))
            past = self._remember(network, past, scored, random)
        parents = rivals[best_first(self._costs(rivals))[: size // 2 if self.rescore else size]]
        again = [parents.genomes] if self.rescore else []
        count = size - sum(map(len, again))
        first, second = random.integers(len(parents), size=(2, 2, count)).min(axis=0)  # tournaments of two
        return State(
            network.join([*again, self.children(network, parents.genomes, first, second, draw)]), parents, past
        )

    def _remember(self, network: Network, past: Members | None, new: Members, random: np.random.Generator) -> Members:
        """Give each new member a random ticket, and keep the lowest tickets. So every genome has the same chance."""
        everyone = join_members(network, [past, new.with_values(**{_TICKET: random.random(len(new))})])
        tickets = everyone.values[_TICKET].copy()
        tickets[everyone.best_first()[0]] = -1
        return everyone[np.argsort(tickets, kind="stable")[: self.remembered]]

    def leaders(self, state: State, genomes: Genomes, fitness: Fitness, count: int) -> list[Genome]:
        best_ever = state.past.leaders(1) if state.past else []
        return [*best_ever, *(state.parents.leaders(count) if state.parents else [])][:count]

    def archive(self, network: Network, states: list[State]) -> Members | None:
        """Return the front. Novelty changes as the search goes on, so with it, return the genomes of the past."""
        members = join_members(network, [state.past or state.parents for state in states])
        if self._seeks_novelty:
            return members.without(_TICKET)
        return members[front_of(self._costs(members))]

    def dump(self, network: Network, state: State) -> Any:
        return super().dump(network, [state.genomes, *(members and members.as_tuple() for members in state[1:])])

    def parse(self, network: Network, data: Any, source: str) -> State:
        genomes, *kept = super().parse(network, data, source)
        return State(genomes, *(members and Members(*members, self.axes) for members in kept))  # type: ignore[call-arg]

"""What a task is: a dataclass of settings, four stages that run an episode, and a score."""

import functools
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from modevo_ros.errors import suggest
from modevo_ros.files.schema import SettingError, plain, setting
from modevo_ros.kernels.chance import Stream
from modevo_ros.kernels.compiling import Stage
from modevo_ros.kernels.lanes import LANES, Lanes
from modevo_ros.kernels.layout import Floats, Structure, View, layout_of, pack
from modevo_ros.networks.controller import Controller
from modevo_ros.networks.ports import Ports
from modevo_ros.tasks.scene import Shape

MAX_STEPS = 10_000_000  # float32 counts exactly to 2²⁴

Tally: TypeAlias = dict[str, Any]
"""`steps` and each of a task's `measures` at the end of an episode: numbers, or arrays with one for each episode."""


def any_of(tally: Tally, events: tuple[str, ...]) -> NDArray[np.bool_]:
    """Whether one of these counted events happened."""
    return np.greater(sum(tally[event] for event in events), 0)


class Episode:
    """The fields that every task's state starts with. A subclass adds its own; all start at 0."""

    random: Stream
    steps: Lanes  # control steps so far, counted between `act` and `referee`
    done: Lanes  # `referee` sets it to end the episode before the limit


@dataclass(frozen=True)
class Task:
    """A task with its settings, which stand at the top level of a config.

    Its stages are methods under `@stage`. In them, `self` gives the numeric settings and `derived` properties,
    and `s` is the state of `LANES` episodes:

    - `reset(self, s)` draws the start of an episode;
    - `sense(self, s, observation)` writes a row for each input;
    - `act(self, s, action)` moves the world on by one period: the native dynamics;
    - `referee(self, s)` applies the rules, updates the measures and sets `s.done`.

    Other worlds replace `act`, and `sense` if they model the sensors, and share the rest.
    """

    name: ClassVar[str]
    measures: ClassVar[tuple[str, ...]]
    """Fields of the state that are kept when an episode ends."""
    weights: ClassVar[dict[str, float]]
    """The default weight of each score term."""
    deterministic: ClassVar[bool] = False
    """Every episode is the same, so a test runs only one."""
    native_files: ClassVar[tuple[str, ...]] = ()
    """Keys of files that only the native world reads, so that a controller runs in other worlds without them."""
    reset: ClassVar[Stage]
    sense: ClassVar[Stage]
    act: ClassVar[Stage]
    referee: ClassVar[Stage]

    steps: int = setting(1000, "Most control steps in an episode.", low=1, high=MAX_STEPS)
    score: dict[str, float] = field(default_factory=dict, metadata={"doc": "The weight of each score term."})

    def __post_init__(self) -> None:
        for term in self.score:
            if term not in self.weights:
                raise SettingError(f"score.{term}", f"is not a score term. {suggest(term, self.weights)}")
        object.__setattr__(self, "score", self.weights | self.score)

    @property
    def period(self) -> float:
        """Seconds in a control step."""
        raise NotImplementedError

    @property
    def inputs(self) -> Ports:
        raise NotImplementedError

    @property
    def outputs(self) -> Ports:
        raise NotImplementedError

    @property
    def list_length(self) -> int:
        """Items in the open-ended list that a state may end with."""
        return 0

    def terms(self, tally: Tally) -> Tally:
        """The value of each score term. By default the terms are measures."""
        return tally

    def failures(self, tally: Tally) -> Tally:
        """For each kind of failure, whether it happened. An episode with none is a success."""
        return {"ended_early": tally["steps"] < self.steps}

    def figures(self, tally: Tally) -> Tally:
        """Further values of an episode, whose means go into a result. Each name ends in its unit, if it has one."""
        return {}

    def for_test(self) -> Self:
        """The settings of the test protocol, which also chooses the champion."""
        return self

    def scene(self, state: View, observation: list[float]) -> list[Shape]:
        """What a replay or rviz shows of the native world."""
        return []

    def baselines(self) -> dict[str, Controller]:
        """Controllers, by name, that a test also runs on the same episodes, to give its result a scale."""
        return {}

    def fingerprint(self) -> dict[str, str]:
        """A digest of each file that results depend on, by its key, so that a run notices a change."""
        return {}

    def fitness(self, tally: Tally) -> NDArray[np.float64]:
        """The weighted sum of the terms; higher is better."""
        terms = self.terms(tally)
        total = np.zeros(np.shape(tally["steps"]))
        for name, weight in self.score.items():
            if weight:
                total += weight * terms[name]
        return total

    def success(self, tally: Tally) -> NDArray[np.bool_]:
        return ~np.any(list(self.failures(tally).values()), axis=0)

    def to_plain(self) -> dict[str, Any]:
        """The name and settings, as `catalog.parse_task` takes them."""
        return {"task": self.name} | plain(self)

    @functools.cached_property
    def packed(self) -> Floats:
        """The settings as the stages read them."""
        return pack(self)

    @property
    def state_layout(self) -> Structure:
        return layout_of(self.reset.annotations[1])

    @property
    def state_rows(self) -> int:
        _, _, last = self.state_layout.fields[-1]
        return (self.state_layout.size + (0 if last.size else self.list_length * last.item.size)) // LANES

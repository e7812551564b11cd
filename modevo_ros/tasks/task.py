"""What a task is: a dataclass of settings, its ports and period, a score, and the worlds that it has."""

import functools
import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from modevo_ros.errors import ModevoError, suggest
from modevo_ros.files.schema import Inheriting, SettingError, default_of, fields_of, plain, setting
from modevo_ros.kernels.compiling import Stage
from modevo_ros.kernels.layout import Floats, Structure, View, pack
from modevo_ros.networks.controller import Controller
from modevo_ros.networks.network import COSTS
from modevo_ros.networks.ports import Ports
from modevo_ros.tasks.scene import Shape
from modevo_ros.tasks.state import Episode as Episode
from modevo_ros.tasks.state import layout_of_state
from modevo_ros.tasks.tally import NamedValues, Tally

if TYPE_CHECKING:
    from modevo_ros.tasks.world import World

MAX_STEPS = 10_000_000  # float32 counts exactly to 2²⁴
TRAINING_AIDS = ("score", "variation")  # settings of these names go back to their defaults for a test


@dataclass(frozen=True)
class Task(Inheriting, ABC):
    """A task with its settings, which stand at the top level of a config.

    Unless it names other `worlds`, its native world is four methods under `@stage`. In them, `self` gives the numeric
    settings and `derived` properties, and `s` is the state of `LANES` episodes:

    - `reset(self, s)` draws the start of an episode;
    - `sense(self, s, observation)` writes a row for each input;
    - `act(self, s, action)` moves the world on by one period: the native dynamics;
    - `referee(self, s)` applies the rules, updates the measures and sets `s.done`.

    A subclass may replace some stages, and give those a subclass of the state. The inherited ones then run on it too.
    """

    name: ClassVar[str]
    measures: ClassVar[tuple[str, ...]]
    """The values that are kept when an episode ends. With stages, they are fields of the state, like `robot.x`."""
    weights: ClassVar[dict[str, float]]
    """The default weight of each score term."""
    worlds: ClassVar[Mapping[str, str | type]] = {"native": "modevo_ros.tasks.stage_world:NativeWorld"}
    """Each `World` by its name, as a class or as `module:Class` to import when needed. A search uses the first."""
    deterministic: ClassVar[bool] = False
    """Every episode is the same, so a test runs only one."""
    descriptors: ClassVar[Mapping[str, tuple[float, float]]] = {}
    """The measures that usually tell its behaviours apart, for MAP-Elites and novelty, each with its range."""
    files: ClassVar[Mapping[str, tuple[str, ...]]] = {}
    """For each setting that names a file, the worlds that read it. A controller runs in the others without it."""
    reckoned: ClassVar[tuple[str, ...]] = ()
    """The measures that follow from the commands alone, so that on a robot nobody need observe them."""
    reset: ClassVar[Stage]
    sense: ClassVar[Stage]
    act: ClassVar[Stage]
    referee: ClassVar[Stage]

    steps: int = setting(1000, "Most control steps in an episode.", low=1, high=MAX_STEPS)
    score: dict[str, float] = field(default_factory=dict, metadata={"doc": "The weight of each score term."})

    def __post_init__(self) -> None:
        for term in self.score:
            if term not in self.weights and term not in COSTS:
                raise SettingError(f"score.{term}", f"is not a score term. {suggest(term, [*self.weights, *COSTS])}")
        object.__setattr__(self, "score", self.weights | self.score)

    @property
    def cost_weights(self) -> dict[str, float]:
        """The weights in `score` that are for the network's size, `connections` or `modules`, and not for a term."""
        return {name: weight for name, weight in self.score.items() if name not in self.weights}

    @property
    @abstractmethod
    def period(self) -> float:
        """The seconds in a control step."""

    @property
    @abstractmethod
    def inputs(self) -> Ports:
        """The values that a controller observes, in order."""

    @property
    @abstractmethod
    def outputs(self) -> Ports:
        """The values that a controller commands, in order."""

    @property
    def list_length(self) -> int:
        """The number of items in the open-ended list that a state may have."""
        return 0

    @property
    def threshold(self) -> float | None:
        """The mean fitness at which the task counts as solved, if it has one. `solved_at: task` ends a search there."""
        return None

    def terms(self, tally: Tally) -> NamedValues:
        """Return the value of each score term. By default the terms are measures."""
        return tally

    def failures(self, tally: Tally) -> NamedValues:
        """Return whether each kind of failure happened. An episode with none is a success.

        A task that names no kind has no success rate, and is judged by its fitness alone.
        """
        return {}

    def figures(self, tally: Tally) -> NamedValues:
        """Return further values of an episode, whose means go into a result. A name ends in its unit, if any."""
        return {}

    def for_test(self) -> Self:
        """Return these settings without any aid to training that is particular to this task. See `protocol`."""
        return self

    def scene(self, state: View, observation: list[float]) -> list[Shape]:
        """Return what a replay or rviz shows of the native world."""
        return []

    def baselines(self) -> dict[str, Controller]:
        """Return controllers, by name, that a test also runs on the same episodes, to give its result a scale."""
        return {}

    def fingerprint(self) -> dict[str, str]:
        """Return a digest of each file that results depend on, by its key, so that a run notices a change."""
        return {}

    def companion_files(self) -> list[Path]:
        """Return the files that its own `files` name in turn, such as a map's image. A study sends them along."""
        return []

    def preparation(self) -> Callable[[], None] | None:
        """Return a picklable call that another process must make before it can build this task, if there is one."""
        return None

    def operator_reports(self) -> dict[str, int | None]:
        """Return the measures to ask of a robot's operator if it cannot sense them: each with its most, if a count."""
        return dict.fromkeys(self.measures)

    def protocol(self) -> Self:
        """Return the settings under which a champion is chosen and tested: these, less the aids to training.

        The aids are the score's weights, `variation`, episodes shorter than the default, and what `for_test` removes.
        """
        defaults = {name: default_of(declared) for name, (declared, _) in fields_of(type(self)).items()}
        aids = {name: defaults[name] for name in TRAINING_AIDS if name in defaults}
        return replace(self, steps=max(self.steps, defaults["steps"]), **aids).for_test()

    def weigh(self, terms: NamedValues, tally: Tally) -> NDArray[np.float64]:
        """Return the weighted sum of the `terms` of this tally, for each episode."""
        total = np.zeros(np.shape(tally.steps))
        for name, weight in self.score.items():
            if weight and name in self.weights:
                total += weight * terms[name]
        return total

    def fitness(self, tally: Tally) -> NDArray[np.float64]:
        """Return each episode's score; higher is better."""
        return self.weigh(self.terms(tally), tally)

    def success(self, tally: Tally) -> NDArray[np.bool_] | None:
        """Return whether each episode had no failure, or None if the task names no kind of failure."""
        failures = self.failures(tally)
        return ~np.any(list(failures.values()), axis=0) if failures else None

    @property
    def training_world(self) -> str:
        """The name of the world in which a search runs."""
        return next(iter(self.worlds))

    def world_class(self, name: str | None = None) -> "type[World]":
        """Return the class of the world with this name; by default, of the `training_world`."""
        world = self.worlds.get(name or self.training_world)
        if world is None:
            raise ModevoError(f"The task {self.name} has no {name} world. {suggest(name, self.worlds)}")
        return pkgutil.resolve_name(world) if isinstance(world, str) else world

    def open_world(self, name: str | None = None) -> "World":
        """Return a new world of that name, as for `world_class`. Close it after use."""
        return self.world_class(name)(self)

    def to_plain(self) -> dict[str, Any]:
        """Return the name and settings, as `catalog.parse_task` takes them."""
        return {"task": self.name} | plain(self)

    @functools.cached_property
    def packed(self) -> Floats:
        """The settings as the stages read them."""
        return pack(self)

    @functools.cached_property
    def state_layout(self) -> Structure:
        """Where the fields of an episode's state lie."""
        return layout_of_state(self)

    def state_layout_for(self, function: Callable[..., None]) -> Structure:
        """Return the state as the stage with this function is compiled for it."""
        return layout_of_state(self, function)

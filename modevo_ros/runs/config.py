"""A run's settings: from a shipped name or a YAML file, with overrides, checked as a whole."""

import functools
import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from modevo_ros.errors import ModevoError, suggest
from modevo_ros.files.overrides import Overrides, merge, names_a_base, nested
from modevo_ros.files.schema import SettingError, fields_of, locate, parse, parse_at, plain, setting
from modevo_ros.networks.network import Architecture, Network
from modevo_ros.runs.layers import lay_over, read_config, tag_of
from modevo_ros.runs.protocol import MAX_EPISODES, protocol_of
from modevo_ros.runs.selection import Selection
from modevo_ros.search.algorithm import Algorithm
from modevo_ros.tasks.catalog import choose_task, parse_task, task_class
from modevo_ros.tasks.seeds import MAX_SEED
from modevo_ros.tasks.task import Task

MAX_EPISODES_A_GENERATION = 10_000_000
MAX_GENES_A_GENERATION = 100_000_000
GRAPH_CANDIDATES = 3
STAGED_KEYS = ("episodes", "shared_episodes", "islands", "search", "selection")


@dataclass(frozen=True)
class Config:
    task: Task
    network: Architecture
    search: Algorithm
    seed: int = setting(1, "All of a run's random numbers derive from it.", low=0, high=MAX_SEED)
    generations: int = setting(100, "Generations to score.", low=1, high=10_000_000)
    population: int = setting(100, "Genomes in a generation, on each island.", low=2, high=100_000)
    islands: int = setting(1, "Independent starts. A stage that lowers it drops the worst.", low=1, high=1000)
    episodes: int = setting(16, "Training episodes for each genome; its fitness is their mean.", low=1, high=10_000)
    shared_episodes: bool = setting(True, "The genomes of a generation all meet the same episodes.")
    evaluator: Literal["native", "graph"] = setting("native", "`graph` sends every episode through the nodes.")
    target: float | None = setting(None, "Stop as soon as a generation's best fitness reaches this.")
    ancestor: Path | None = setting(None, "A controller file, run folder or shipped champion to start from.")
    stages: tuple[dict[str, Any], ...] = setting((), "Settings that change, each set `from` a generation on.")
    selection: Selection = field(default_factory=Selection)
    test: dict[str, Any] = field(default_factory=dict, metadata={"doc": "Task settings of the test protocol."})
    test_episodes: int = setting(500, "Unseen episodes for the champion's result.", low=1, high=MAX_EPISODES)

    def __post_init__(self) -> None:
        if self.search.choice not in self.network.algorithms:
            usable = " or ".join(self.network.algorithms)
            raise SettingError("search.algorithm", f"is {self.search.choice}; {self.network.choice} needs {usable}.")
        try:
            genes = getattr(self.built_network, "genes", 1)
        except SettingError as error:
            raise error.within("network") from None
        for what, each, limit in (
            ("episodes", self.episodes, MAX_EPISODES_A_GENERATION),
            ("genes", genes, MAX_GENES_A_GENERATION),
        ):
            if self.islands * self.population * each > limit:
                raise SettingError(
                    "population", f"times islands times {each:,} {what} is over the limit of {limit:,}. Lower one."
                )

    @functools.cached_property
    def built_network(self) -> Network:
        return self.network.build(self.task.inputs, self.task.outputs)

    @functools.cached_property
    def _staged(self) -> list[tuple[int, "Config"]]:
        staged = [(0, self)]
        for index, changes in enumerate(self.stages):
            staged.append(_parse_stage(*staged[-1], nested(changes), f"stages[{index}]"))
        return staged

    def at(self, generation: int) -> "Config":
        """The settings in force at a generation."""
        return next(config for first, config in reversed(self._staged) if first <= generation)

    @functools.cached_property
    def protocol(self) -> Task:
        """The settings under which the champion is chosen and tested: the last stage's, as `protocol_of` has them."""
        return protocol_of(self.at(self.generations - 1).task.to_plain(), self.test, "test")

    def notices(self) -> list[str]:
        """Return what the user should know of settings that this run will never reach."""
        late = [first for first, _ in self._staged if first >= self.generations]
        if not late:
            return []
        stages = f"stage{'s' * (len(late) > 1)} from generation {' and '.join(map(str, late))}"
        return [f"With generations={self.generations}, the {stages} will never begin. Raise it, or set `stages`."]

    def to_plain(self) -> dict[str, Any]:
        """Every key with its value, as `parse_config` takes them."""
        own = {name: plain(getattr(self, name)) for name in fields_of(Config) if name != "task"}
        return {"task": self.task.name} | own | self.task.to_plain()


RUN_KEYS = tuple(fields_of(Config))


def parse_config(data: dict[str, Any], source: str) -> Config:
    """Check a config that is plain data from `source`, with its stages and its test protocol, and build it."""
    own, task_keys = fields_of(Config), fields_of(task_class(data, source))
    if taken := sorted(own.keys() & task_keys.keys()):
        raise ModevoError(f"The task {data['task']} has a setting '{taken[0]}', which is a run's key. Rename it.")
    for key in data:
        if key not in own and key not in task_keys:
            raise locate(data, key, source).error(f"is not a known key. {suggest(key, [*own, *task_keys])}")
    values = {key: value for key, value in data.items() if key in own}
    values["task"] = parse_task({key: value for key, value in data.items() if key == "task" or key not in own}, source)
    if isinstance(values.get("network"), dict | None):
        values["network"] = merge({"architecture": "mlp"}, values.get("network") or {})
    architecture = tag_of(values, "network", "architecture")
    if architecture in Architecture.options and isinstance(values.get("search"), dict | None):
        usual = {"algorithm": Architecture.option(architecture).algorithms[0]}
        values["search"] = merge(usual, values.get("search") or {})
    config = parse(Config, values, source)
    if config.evaluator == "graph":  # the usual race would take hours there
        small = {"candidates": GRAPH_CANDIDATES, "episodes": config.episodes} | (values.get("selection") or {})
        config = parse(Config, values | {"selection": small}, source)
    config.at(0)  # checks the stages
    return _with_checked_test(config, data, source) if config.test else config


def _with_checked_test(config: Config, data: dict[str, Any], source: str) -> Config:
    """Return the config with its `test` section as it is stored: each path absolute, and a profile whole."""

    def resolved(given: Any, whole: Any) -> Any:
        both_sections = isinstance(given, dict) and isinstance(whole, dict) and not names_a_base(given)
        return {str(key): resolved(value, whole[key]) for key, value in given.items()} if both_sections else whole

    place = locate(data, "test", source)
    if run_keys := [key for key in config.test if key in RUN_KEYS]:
        hint = " The number of test episodes is test_episodes." * (run_keys[0] == "episodes")
        raise place.child(run_keys[0]).error(f"is not one of the task's keys, which are all that a test has.{hint}")
    if _interface(config.protocol) != _interface(config.task):
        raise place.error("changes the ports or the period, so no champion could be tested. Remove that setting.")
    return replace(config, test=resolved(config.test, config.protocol.to_plain()))


def _parse_stage(previous_start: int, previous: Config, changes: dict[str, Any], source: str) -> tuple[int, Config]:
    place = locate(changes, "from" if "from" in changes else next(iter(changes), "from"), source)
    start = parse_at(int, changes.get("from", 0), place)
    if start <= previous_start:
        raise ModevoError(f"{place.source}: a stage needs `from`, a generation after {previous_start}.")
    for key in changes:
        if key in RUN_KEYS and key not in STAGED_KEYS:
            usable = f"A stage may set the task's keys and {', '.join(STAGED_KEYS)}."
            raise locate(changes, key, source).error(f"cannot change during a run. {usable}")
    layer = {key: value for key, value in changes.items() if key != "from"}
    config = parse_config(merge(previous.to_plain() | {"stages": []}, layer), source)
    for what, kept in (
        ("change search.algorithm", config.search.choice == previous.search.choice),
        (f"raise islands, from {previous.islands} to {config.islands}", config.islands <= previous.islands),
        ("change a file", config.task.fingerprint() == previous.task.fingerprint()),
        ("change the ports or the period", _interface(config.task) == _interface(previous.task)),
    ):
        if not kept:
            raise ModevoError(f"{place.source}: a stage cannot {what}. Remove that setting.")
    return start, config


def _interface(task: Task) -> tuple[Any, ...]:
    return task.inputs, task.outputs, task.period


def load_config(name: str | os.PathLike[str], overrides: Overrides = ()) -> Config:
    """Return the config in a YAML file, a run folder or a shipped name, such as `khepera`, with `overrides` over it."""
    return parse_config(lay_over(read_config(name), overrides), str(name))


def choose_config(
    name: str | os.PathLike[str] | None, overrides: Overrides, task: str | os.PathLike[str] | None
) -> Config:
    """Like `load_config`, for what a user gives: `task` may be a Python file, whose defaults serve without a `name`."""
    chosen = choose_task(task)
    if not (name := name or chosen.get("task")):
        raise ModevoError("There is neither a config nor a task. Name a config, such as khepera, or add --task FILE.")
    return load_config(name, nested(overrides) | chosen)

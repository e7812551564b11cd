"""A run's settings: from a shipped name or a YAML file, with overrides, checked as a whole."""

import functools
import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from modevo_ros.errors import ModevoError, suggest
from modevo_ros.files.overrides import Overrides, merge, nested
from modevo_ros.files.reading import read_yaml
from modevo_ros.files.schema import SettingError, fields_of, locate, parse, parse_at, plain, setting
from modevo_ros.networks.network import Architecture, Network
from modevo_ros.resources import find, find_in_run, shipped
from modevo_ros.runs.folder import CONFIG
from modevo_ros.runs.selection import Selection
from modevo_ros.search.algorithm import Algorithm
from modevo_ros.tasks.catalog import parse_task, task_class, task_names
from modevo_ros.tasks.seeds import MAX_SEED
from modevo_ros.tasks.task import Task

MAX_EPISODES = 1_000_000
MAX_EPISODES_A_GENERATION = 10_000_000
MAX_GENES_A_GENERATION = 100_000_000
MAX_BASES = 8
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
    test_episodes: int = setting(500, "Unseen native episodes for the champion's result.", low=1, high=MAX_EPISODES)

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

    def to_plain(self) -> dict[str, Any]:
        """Every key with its value, as `parse_config` takes them."""
        own = {name: plain(getattr(self, name)) for name in fields_of(Config) if name != "task"}
        return {"task": self.task.name} | own | self.task.to_plain()


def read_config(name: str | os.PathLike[str], start: Path = Path(), depth: int = 0) -> dict[str, Any]:
    """A config as plain data, laid over the one that its `base` key names. A task's name is its defaults."""
    if name not in shipped() and not (start / name).is_file() and name in task_names():
        return {"task": name}
    path = find(name, shipped(), start) or find_in_run(name, CONFIG, start)
    if not path:
        raise ModevoError(f"{name}: is neither a file nor a shipped name. {suggest(name, shipped())}")
    data = nested(read_yaml(path))
    if "base" not in data:
        return data
    place = locate(data, "base", str(path))
    if depth == MAX_BASES:
        raise place.error(f"leads through over {MAX_BASES} files, or back to this one. Name another config.")
    base = str(data.pop("base"))
    is_itself = (path.parent / base).resolve() == path.resolve()
    return lay_over(read_config(shipped().get(base, base) if is_itself else base, path.parent, depth + 1), data)


def lay_over(data: dict[str, Any], overrides: Overrides) -> dict[str, Any]:
    """Merge, and drop a search that was meant for a network which the overrides replace."""
    layer = nested(overrides)
    merged = merge(data, layer)
    architecture, algorithm = _tag(layer, "network", "architecture"), _tag(data, "search", "algorithm")
    if architecture in Architecture.options and algorithm not in Architecture.option(architecture).algorithms:
        merged["search"] = layer.get("search")
    return merged


def _tag(data: dict[str, Any], section: str, tag: str) -> str:
    return str(data[section].get(tag)) if isinstance(data.get(section), dict) else ""


def parse_config(data: dict[str, Any], source: str) -> Config:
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
    architecture = _tag(values, "network", "architecture")
    if architecture in Architecture.options and isinstance(values.get("search"), dict | None):
        usual = {"algorithm": Architecture.option(architecture).algorithms[0]}
        values["search"] = merge(usual, values.get("search") or {})
    config = parse(Config, values, source)
    if config.evaluator == "graph":  # a full validation would take hours there
        chosen = config.selection
        small = Selection(min(chosen.candidates, GRAPH_CANDIDATES), min(chosen.episodes, config.episodes))
        config = replace(config, selection=small)
    config.at(0)  # checks the stages
    return config


def _parse_stage(previous_start: int, previous: Config, changes: dict[str, Any], source: str) -> tuple[int, Config]:
    place = locate(changes, "from" if "from" in changes else next(iter(changes), "from"), source)
    start = parse_at(int, changes.get("from", 0), place)
    if start <= previous_start:
        raise ModevoError(f"{place.source}: a stage needs `from`, a generation after {previous_start}.")
    for key in changes:
        if key in fields_of(Config) and key not in STAGED_KEYS:
            usable = f"A stage may set the task's keys and {', '.join(STAGED_KEYS)}."
            raise locate(changes, key, source).error(f"cannot change during a run. {usable}")
    layer = {key: value for key, value in changes.items() if key != "from"}
    config = parse_config(merge(previous.to_plain() | {"stages": []}, layer), source)
    for what, kept in (
        ("change search.algorithm", config.search.choice == previous.search.choice),
        ("change a file", config.task.fingerprint() == previous.task.fingerprint()),
        (
            "change the ports",
            (config.task.inputs, config.task.outputs) == (previous.task.inputs, previous.task.outputs),
        ),
    ):
        if not kept:
            raise ModevoError(f"{place.source}: a stage cannot {what}. Remove that setting.")
    return start, replace(config, islands=min(config.islands, previous.islands))


def load_config(name: str | os.PathLike[str], overrides: Overrides = ()) -> Config:
    """The config in a YAML file, a run folder or a shipped name, such as `khepera`, with `overrides` over it."""
    return parse_config(lay_over(read_config(name), overrides), str(name))

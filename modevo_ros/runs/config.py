"""A run's settings: from a shipped name or a YAML file, with overrides, checked as a whole."""

import functools
import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from modevo_ros.errors import ModevoError
from modevo_ros.files.catalog import code_of
from modevo_ros.files.overrides import Overrides, merge, names_a_base, nested
from modevo_ros.files.schema import (
    SettingError,
    UnknownKeyError,
    dotted_keys,
    fields_of,
    locate,
    parse,
    parse_at,
    plain,
    setting,
)
from modevo_ros.networks.fixed import FixedArchitecture
from modevo_ros.networks.network import COSTS, Architecture, Network
from modevo_ros.networks.ports import check_outputs
from modevo_ros.runs.ancestor import Ancestor
from modevo_ros.runs.layers import lay_over, read_config, tag_of, with_task
from modevo_ros.runs.protocol import MAX_EPISODES, protocol_of, task_keys
from modevo_ros.runs.selection import Selection
from modevo_ros.runs.unused import unused_keys
from modevo_ros.search.algorithm import Algorithm
from modevo_ros.search.breeding import BreedingAlgorithm, Operator
from modevo_ros.tasks.catalog import OwnCode, code_in, fingerprint, parse_task, task_class
from modevo_ros.tasks.seeds import MAX_SEED
from modevo_ros.tasks.task import Task

MAX_EPISODES_A_GENERATION = 10_000_000
MAX_GENES_A_GENERATION = 100_000_000
GRAPH_CANDIDATES = 3
_PRUNE = "Set network.prune_below, or choose ModNet."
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
    solved_at: float | None = setting(None, "Stop once fresh episodes confirm this mean fitness; `task` for its own.")
    max_steps: int | None = setting(None, "Stop after the generation that brings the training steps to this.", low=1)
    max_seconds: float | None = setting(None, "Stop after the generation that brings the search's time to this.", low=0)
    ancestor: Ancestor | None = setting(None, "A controller file, run folder or shipped champion to start from.")
    stages: tuple[dict[str, Any], ...] = setting((), "Settings that change, each set `from` a generation on.")
    selection: Selection = field(default_factory=Selection)
    test: dict[str, Any] = field(default_factory=dict, metadata={"doc": "Task settings of the test protocol."})
    test_episodes: int = setting(500, "Unseen episodes for the champion's result.", low=1, high=MAX_EPISODES)

    def __post_init__(self) -> None:
        if not self.search.suits(type(self.network)):
            raise SettingError("search.algorithm", self.search.describe_misfit(self.network))
        try:
            object.__setattr__(self, "search", self.search.fitted(self.task, self.network))
        except SettingError as error:
            raise error.within("search") from None
        try:
            genes = getattr(self.built_network, "genes", 1)
        except SettingError as error:
            raise error.within("network") from None
        if not genes:
            raise SettingError("network", "has no genes, so there is nothing to evolve. Give a neuron some.")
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
        """The network on the task's ports. A `Problem`'s also has the normalisation of any input that needs one."""
        check_outputs(self.task.outputs)
        return self.network.build(self.task.inputs, self.task.outputs)

    @property
    def parts(self) -> dict[str, Any]:
        """The task, the network, the search and its operator: all that a user's code may give."""
        operator = self.search.breeding if isinstance(self.search, BreedingAlgorithm) else None
        return {"task": self.task, "network": self.network, "search": self.search, "operator": operator}

    def fingerprint(self) -> dict[str, str]:
        """Return the SHA-256 of each file, and of each of the user's `parts`, that results depend on."""
        own = {key: code.digest for key, part in self.parts.items() if (code := code_of(part))}
        return fingerprint(self.task) | own

    @functools.cached_property
    def _staged(self) -> list[tuple[int, "Config"]]:
        staged = [(0, self)]
        for index, changes in enumerate(self.stages):
            staged.append(_parse_stage(*staged[-1], nested(changes), f"stages[{index}]"))
        return staged

    def at(self, generation: int) -> "Config":
        """Return the settings in force at a generation."""
        return next(config for first, config in reversed(self._staged) if first <= generation)

    @property
    def searches(self) -> list[Algorithm]:
        """The search's settings at the start, and in each stage."""
        return [config.search for _, config in self._staged]

    @property
    def final_task(self) -> Task:
        """The task's settings in the last generation."""
        return self.at(self.generations - 1).task

    @functools.cached_property
    def protocol(self) -> Task:
        """The settings under which the champion is chosen and tested: the last stage's, as `protocol_of` has them."""
        return protocol_of(self.final_task.to_plain(), self.test, "test")

    def notices(self) -> list[str]:
        """Return what the user should know of settings that this run will never reach."""
        notices = []
        if late := [first for first, _ in self._staged if first >= self.generations]:
            stages = f"stage{'s' * (len(late) > 1)} from generation {' and '.join(map(str, late))}"
            notices += [
                f"With generations={self.generations}, the {stages} will never begin. Raise it, or set `stages`."
            ]
        has_race = self.islands > 1 or any(config.selection.candidates > 1 for _, config in self._staged)
        if not has_race and self.selection.episodes not in (1, Selection.episodes):
            notices += ["With selection.candidates=1 there is no race, so none of selection.episodes will be run."]
        return notices + self._notices_of_constant_costs()

    def _notices_of_constant_costs(self) -> list[str]:
        if not isinstance(self.network, FixedArchitecture):
            return []
        used = {*self.task.cost_weights, *(axis.name for axis in self.search.axes)} - {*self.task.weights}
        fixes = {"modules": "Choose ModNet."} | ({} if self.network.prune_below else {"connections": _PRUNE})
        alike = f"Every genome of {self.network.choice} has the same number of"
        return [f"{alike} {name}, so that tells none apart. {fixes[name]}" for name in COSTS if name in used & {*fixes}]

    def to_plain(self) -> dict[str, Any]:
        """Return every key with its value, as `parse_config` takes them."""
        own = {name: plain(getattr(self, name)) for name in fields_of(Config) if name != "task"}
        return {"task": self.task.name} | own | self.task.to_plain()


RUN_KEYS = tuple(fields_of(Config))


def parse_config(data: dict[str, Any], source: str) -> Config:
    """Check a config that is plain data from `source`, with its stages and its test protocol, and build it."""
    try:
        return _parse_config(data, source)
    except UnknownKeyError as error:
        raise error.among(config_keys(data, source)) from None


def config_keys(data: dict[str, Any], source: str) -> list[str]:
    """Return every dotted key that a config may have, given the task, network and search that `data` chooses."""
    own = [key for key in dotted_keys(Config, with_default_choices(data)) if not key.startswith("task.")]
    return [*own, *task_keys(data, source)]


def with_default_choices(data: dict[str, Any]) -> dict[str, Any]:
    """Return a config's plain data with its network, its search and that search's operator chosen."""
    values = dict(data)
    if isinstance(values.get("network"), dict | None):
        values["network"] = merge({"architecture": "mlp"}, values.get("network") or {})
    architecture = tag_of(values, "network", "architecture")
    if architecture in Architecture.options and isinstance(values.get("search"), dict | None):
        values["search"] = _with_usual_search(values.get("search") or {}, Architecture.options[architecture])
    return values


def _with_usual_search(written: dict[str, Any], architecture: type[Architecture]) -> dict[str, Any]:
    """Return a `search` section with the first search and operator that suit, unless it names its own."""
    search = merge({"algorithm": Algorithm.usual_for(architecture)}, written)
    name, breeding = search["algorithm"], search.get("breeding")
    takes_operator = name in Algorithm.options and issubclass(Algorithm.options[name], BreedingAlgorithm)
    if takes_operator and isinstance(breeding, dict | None) and (usual := Operator.usual_for(architecture)):
        return search | {"breeding": merge({"operator": usual}, breeding or {})}
    return search


def _parse_config(data: dict[str, Any], source: str) -> Config:
    own, tasks = fields_of(Config), fields_of(task_class(data, source))
    if taken := sorted(own.keys() & tasks.keys()):
        raise ModevoError(f"The task {data['task']} has a setting '{taken[0]}', which is a run's key. Rename it.")
    for key in data:
        if key not in own and key not in tasks:
            raise UnknownKeyError(locate(data, key, source), [*own, *tasks])
    values = with_default_choices({key: value for key, value in data.items() if key in own})
    values["task"] = parse_task({key: value for key, value in data.items() if key == "task" or key not in own}, source)
    if values.get("solved_at") == "task":
        values["solved_at"] = values["task"].protocol().threshold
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
    if interface(config.protocol) != interface(config.task):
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
    config = parse_config(merge(previous.to_plain() | {"stages": [], "test": {}}, layer), source)
    for what, kept in (
        ("change search.algorithm", config.search.choice == previous.search.choice),
        (f"raise islands, from {previous.islands} to {config.islands}", config.islands <= previous.islands),
        ("change search.breeding.operator", type(config.parts["operator"]) is type(previous.parts["operator"])),
        *(
            (f"change search.{key}", getattr(config.search, key) == getattr(previous.search, key))
            for key in previous.search.lasting_keys
        ),
        ("change a file", config.task.fingerprint() == previous.task.fingerprint()),
        ("change the ports or the period", interface(config.task) == interface(previous.task)),
    ):
        if not kept:
            raise ModevoError(f"{place.source}: a stage cannot {what}. Remove that setting.")
    if config.search.keeps_scores and config.task != previous.task:
        raise ModevoError(
            f"{place.source}: a stage cannot change the task, since {config.search.choice} compares new scores with "
            "old ones. Remove that setting, or set stages=[]."
        )
    return start, config


def interface(task: Task) -> tuple[Any, ...]:
    """Return what two sets of task settings must share for one controller to run under both."""
    return task.name, task.inputs, task.outputs, task.period


def load_config(name: str | os.PathLike[str], overrides: Overrides = (), *, begun: bool = False) -> Config:
    """Return the config in a YAML file, a run folder or a shipped name, such as `khepera`, with `overrides` over it.

    A key that can have no effect is refused, unless the config is for a run that has `begun`, and so must repeat it.
    """
    data = lay_over(read_config(name), overrides)
    config = parse_config(data, str(name))
    if not begun and (errors := unused_keys(config, data)):
        raise next(iter(errors.values()))
    return config


def choose_config(
    name: str | os.PathLike[str] | None,
    overrides: Overrides,
    task: OwnCode,
    *,
    begun: bool = False,
) -> Config:
    """Like `load_config`, for what a user gives: the defaults of their own `task` serve without a `name`."""
    layer = with_task(overrides, task)
    if not (name := name or (layer.get("task") if task else None)):
        raise ModevoError("There is neither a config nor a task. Name a config, such as khepera, or add --task FILE.")
    config = load_config(name, layer, begun=begun)
    check_code_is_used(task, [config])
    return config


def check_code_is_used(given: OwnCode, configs: Iterable[Config]) -> None:
    """Refuse a file or a class that the user gave as `task=`, and of which none of these configs uses anything."""
    used = {code_of(part) for config in configs for part in config.parts.values()}
    for code in code_in(given):
        if code not in used:
            cls: Any = next(cls for cls in code.classes() if code_of(cls))
            section = {"architecture": "network", "algorithm": "search", "operator": "search.breeding"}[cls.tag]
            raise ModevoError(f"{code.path}: {cls.__name__} is not used. Add {section}.{cls.tag}={cls.name}.")

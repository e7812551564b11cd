"""What a study file asks for: its conditions, each checked as a config, and its seeds, tests and report."""

import itertools
import math
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from modevo_ros.errors import ModevoError, suggest
from modevo_ros.files.overrides import Overrides, merge, nested
from modevo_ros.files.reading import Key, read_yaml
from modevo_ros.files.schema import SettingError, fields_of, locate, parse, setting
from modevo_ros.resources import find, shipped
from modevo_ros.runs.config import Config, parse_config
from modevo_ros.runs.layers import lay_over, read_config
from modevo_ros.runs.starting import load_ancestor
from modevo_ros.tasks.catalog import task_class, task_names
from modevo_ros.tasks.seeds import MAX_SEED

MAX_CONDITIONS = 200
MAX_RUNS = 100_000
MAX_NAME = 120


@dataclass(frozen=True)
class Tests:
    pybullet: int = setting(0, "Episodes in PyBullet for each champion.", low=0, high=10_000)


@dataclass(frozen=True)
class ReportSettings:
    measure: Literal["best", "mean", "best_success"] = setting("best", "The column of `history.csv` to compare.")
    threshold: float | None = setting(None, "Count the generations until the measure reaches this.")
    generations: tuple[int, ...] = setting((), "Generations, from 0, at which to compare. By default the last.")
    pass_rate: float = setting(0.5, "A champion passes if this share of its episodes succeed.", low=0, high=1)

    def __post_init__(self) -> None:
        if len(self.generations) > 50 or any(number < 0 for number in self.generations):
            raise SettingError("generations", "must list at most 50 generations, none below 0.")


@dataclass(frozen=True)
class Design:
    """The keys of a study file, beside `base`, `conditions`, `grid` and any key of a config."""

    seeds: int = setting(10, "Runs of each condition, with seeds counted up from `seed`.", low=1, high=MAX_RUNS)
    tests: Tests = field(default_factory=Tests)
    report: ReportSettings = field(default_factory=ReportSettings)


@dataclass(frozen=True)
class Study:
    name: str
    design: Design
    conditions: dict[str, Config]  # each with its first seed


def _find(name: str | os.PathLike[str]) -> tuple[dict[str, Any], Path]:
    studies = shipped("studies")
    if path := find(name, studies):
        return read_yaml(path), path.parent
    if name in shipped() or name in task_names():  # one condition, unless the command line adds a grid
        return {"base": name}, Path()
    raise ModevoError(f"{name}: is neither a file nor a shipped name. {suggest(name, studies | shipped())}")


def load_study(name: str | os.PathLike[str], overrides: Overrides = ()) -> Study:
    """The study in a YAML file or of a shipped name. Overrides of config keys hold in every condition."""
    source, (raw, start), forced = str(name), _find(name), nested(overrides)
    named = _named(raw, forced, source)  # before `nested`, which would split a name at its dots
    data = nested({key: value for key, value in raw.items() if key != "conditions"})
    own_keys = ("base", "grid", *fields_of(Design))
    data = merge(data, {key: forced.pop(key) for key in list(forced) if key in own_keys})
    design = parse(Design, {key: data.pop(key) for key in list(data) if key in fields_of(Design)}, source)
    axes = dict(_axes(data, source))
    data.pop("grid", None)
    count = len(named) * math.prod(map(len, axes.values()))
    if count > MAX_CONDITIONS or count * design.seeds > MAX_RUNS:
        raise ModevoError(
            f"{source}: has {count:,} conditions and {count * design.seeds:,} runs; the limits are {MAX_CONDITIONS} "
            f"and {MAX_RUNS:,}. Split it into several studies."
        )
    conditions: dict[str, Config] = {}
    unforced: dict[str, Any] = {}
    for (label, own), values in itertools.product(named.items(), itertools.product(*axes.values())):
        point = dict(zip(axes, values, strict=True))
        title = ", ".join(filter(None, [label, *(f"{key}={value}" for key, value in point.items())])) or Path(name).stem
        if title in conditions:
            raise ModevoError(
                f"{source}: has the condition '{title}' twice. Repeat no value in a grid, and write 0.5, not 0,5."
            )
        # The overrides also lie beneath, or one that names an architecture would drop the condition's keys for it.
        unforced[title] = _layered([data, forced, own, nested(point)], start)
        try:
            conditions[title] = _checked(lay_over(unforced[title], forced), design, source)
        except ModevoError as error:
            raise ModevoError(f"{error} (In the condition '{title}'.)" if count > 1 else str(error)) from None
    _refuse_merged(unforced, forced, source)
    return Study(Path(name).stem, design, conditions)


def _named(raw: dict[str, Any], forced: dict[str, Any], source: str) -> dict[str, dict[str, Any]]:
    """Each named condition's own settings. Takes `conditions` out of `forced`."""
    named: dict[str, dict[str, Any]] = {}
    for data in (raw, forced):
        section, place = data.get("conditions") or {}, locate(data, "conditions", source)
        if not isinstance(section, dict):
            raise place.error("is not a section. Give each condition a name, then its `key: value` lines.")
        for name, settings in section.items():
            if not isinstance(settings, dict | None):
                raise place.child(name).error(f"is {settings!r}; expected a section of `key: value` lines.")
            if not (name.strip() and name.isprintable() and len(name) <= MAX_NAME):
                raise place.child(name).error(f"needs a name of 1 to {MAX_NAME} printable characters.")
            named[str(name)] = merge(named.get(name, {}), settings or {})
    forced.pop("conditions", None)
    return named or {"": {}}


def _axes(data: dict[str, Any], source: str, dotted: str = "grid") -> Iterator[tuple[str, list[Any]]]:
    """Each dotted key under `grid`, with its values."""
    section: Any = data
    for name in dotted.split("."):
        section = section.get(name)
    place = locate(data, dotted, source)
    if isinstance(section, dict):
        for name in section:
            yield from _axes(data, source, f"{dotted}.{name}")
    elif dotted == "grid" and section is not None:
        raise place.error("is not a section. Give each key its values, as in `population: [50, 100]`.")
    elif dotted != "grid":
        if not isinstance(section, list) or not section:
            raise place.error(f"is {section!r}; expected a list of values, such as [50, 100].")
        yield Key.at(dotted.removeprefix("grid."), place.source, place.folder), section


def _layered(layers: list[dict[str, Any]], start: Path) -> dict[str, Any]:
    """The last `base` that a layer names, with the layers over it."""
    bases = [(key, value) for layer in layers for key, value in layer.items() if key == "base"]
    config = read_config(str(bases[-1][1]), getattr(bases[-1][0], "folder", start)) if bases else {}
    for layer in layers:
        config = lay_over(config, {key: value for key, value in layer.items() if key != "base"})
    return config


def _checked(data: dict[str, Any], design: Design, source: str) -> Config:
    known = [*fields_of(Config), *fields_of(task_class(data, source))]
    for key in data:
        if key not in known:
            valid = [*known, "base", "conditions", "grid", *fields_of(Design)]
            problem = (
                "belongs at the top of the study." if key in valid else f"is not a known key. {suggest(key, valid)}"
            )
            raise locate(data, key, source).error(problem)
    config = parse_config(data, source)
    if config.evaluator != "native":
        raise locate(data, "evaluator", source).error("is graph, but a study runs without the nodes. Use native.")
    if config.seed + design.seeds - 1 > MAX_SEED:
        raise locate(data, "seed", source).error(f"plus seeds is over {MAX_SEED}. Lower it.")
    load_ancestor(config)
    if design.tests.pybullet:
        config.protocol.open_world("pybullet").close()  # a task with no such world fails now
    return config


def _refuse_merged(before: dict[str, dict[str, Any]], forced: dict[str, Any], source: str) -> None:
    """Refuse overrides that wipe out the difference between two conditions."""
    after = {title: lay_over(data, forced) for title, data in before.items()}
    for one, other in itertools.combinations(before, 2):
        if after[one] == after[other] and before[one] != before[other]:
            raise ModevoError(
                f"{source}: the overrides make the conditions '{one}' and '{other}' the same. "
                "Leave out the key that they differ in."
            )

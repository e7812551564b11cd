"""Read a study's file and overrides, and check each of its conditions as a config."""

import functools
import itertools
import math
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from modevo_ros.errors import ModevoError, suggest
from modevo_ros.files.overrides import Overrides, leaves, merge, nested
from modevo_ros.files.reading import Key, read_yaml
from modevo_ros.files.schema import UnknownKeyError, dotted_keys, fields_of, locate, parse
from modevo_ros.resources import CONFIG, find, find_in_run, shipped
from modevo_ros.runs.config import Config, config_keys, parse_config, with_default_choices
from modevo_ros.runs.layers import CHOICES, lay_over, read_config, tag_of
from modevo_ros.runs.starting import load_ancestor
from modevo_ros.runs.study.common import Settings, common_protocol, tested_on
from modevo_ros.runs.study.design import MAX_RUNS, NAME_FACTOR, Design, Study
from modevo_ros.runs.study.unused import unused_axes, unused_choice_keys, unused_design_keys, unused_everywhere
from modevo_ros.runs.unused import is_the_users
from modevo_ros.tasks.catalog import task_class, task_names
from modevo_ros.tasks.seeds import MAX_SEED

MAX_CONDITIONS = 200
MAX_NAME = 120
_STUDY_KEYS = ("base", "conditions", "grid", *fields_of(Design))


def _read_study(name: str | os.PathLike[str]) -> Settings:
    """Return the content of a study's file. A config, a task or a run folder stands for a study of one condition."""
    studies = shipped("studies")
    if path := find(name, studies):
        return read_yaml(path, "study")
    if name in shipped() or name in task_names() or find_in_run(name, CONFIG):
        return {"base": str(name)}  # one condition, unless the command line adds a grid
    raise ModevoError(f"{name}: is neither a file nor a shipped name. {suggest(name, studies | shipped())}")


def load_study(name: str | os.PathLike[str], overrides: Overrides = (), *, begun: bool = False) -> Study:
    """Return the study in a YAML file or of a shipped name. Overrides of config keys hold in every condition.

    A key that can have no effect is refused, unless the study has `begun` under a release that took it.
    """
    source, raw, forced = str(name), _read_study(name), nested(overrides)
    shortened = "generations" in forced and "report.generations" not in dict(leaves(forced))
    named = _named_conditions(raw, forced, source)  # before `nested`, which would split a name at its dots
    forced.pop("conditions", None)
    shared = nested({key: value for key, value in raw.items() if key != "conditions"})
    shared = merge(shared, {key: forced.pop(key) for key in list(forced) if key in _STUDY_KEYS})
    written = {key: shared.pop(key) for key in list(shared) if key in fields_of(Design)}
    design, axes = parse(Design, written, source), dict(_grid_axes(shared, source))
    shared.pop("grid", None)
    check_size(len(named) * math.prod(map(len, axes.values())), design, source)
    layers, factors = _cross(named, axes, name)
    read = functools.cache(read_config)

    def resolve(*own: Settings) -> Settings:
        # The overrides also lie beneath, or one that names an architecture would drop the condition's keys for it.
        return lay_over(_layered([shared, forced, *own], read), forced)

    resolved, conditions = {}, {}
    for title, own in layers.items():
        try:
            resolved[title] = resolve(*own)
            config = _checked_config(resolved[title], design, source)
            protocol = common_protocol(config, functools.reduce(merge, own), resolve)
            conditions[title] = tested_on(config, protocol)
        except ModevoError as error:
            raise ModevoError(f"{error} (In the condition '{title}'.)" if len(layers) > 1 else str(error)) from None
    _refuse_merged({title: _layered([shared, *own], read) for title, own in layers.items()}, resolved, source)
    study = Study(Path(name).stem, design, conditions, factors)
    errors = itertools.chain(
        unused_axes(axes, forced),
        unused_choice_keys([shared, *named.values()], conditions),
        unused_everywhere(conditions, resolved),
        unused_design_keys(study, written, shortened),
    )
    if not begun and (first := next(errors, None)):
        raise first
    return study


def check_size(conditions: int, design: Design, source: str) -> None:
    """Refuse a study with too many conditions or runs."""
    if conditions > MAX_CONDITIONS or conditions * design.seeds > MAX_RUNS:
        raise ModevoError(
            f"{source}: has {conditions:,} conditions and {conditions * design.seeds:,} runs; the limits are "
            f"{MAX_CONDITIONS} and {MAX_RUNS:,}. Split it into several studies."
        )


def _cross(
    named: dict[str, Settings], axes: dict[str, list[Any]], name: str | os.PathLike[str]
) -> tuple[dict[str, list[Settings]], dict[str, dict[str, str]]]:
    """Cross the named conditions with the grid. Return the layers of settings and the factors of each, by its title."""
    layers, factors = {}, {}
    for (label, own), values in itertools.product(named.items(), itertools.product(*axes.values())):
        point = dict(zip(axes, values, strict=True))
        title = ", ".join(filter(None, [label, *(f"{key}={value}" for key, value in point.items())])) or Path(name).stem
        if title in layers:
            raise ModevoError(
                f"{name}: has the condition '{title}' twice. Repeat no value in a grid, and write 0.5, not 0,5."
            )
        layers[title] = [own, nested(point)]
        factors[title] = {NAME_FACTOR: label} if label and point else {}
        factors[title] |= {str(key): str(value) for key, value in point.items()}
    return layers, factors


def _named_conditions(raw: dict[str, Any], forced: dict[str, Any], source: str) -> dict[str, dict[str, Any]]:
    """Return each named condition's own settings, from the file and the overrides. With none, there is one unnamed."""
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
    return named or {"": {}}


def _grid_axes(data: dict[str, Any], source: str, dotted: str = "grid") -> Iterator[tuple[str, list[Any]]]:
    """Yield each dotted key under `grid`, with its values."""
    section: Any = data
    for name in dotted.split("."):
        section = section.get(name)
    place = locate(data, dotted, source)
    if isinstance(section, dict):
        for name in section:
            yield from _grid_axes(data, source, f"{dotted}.{name}")
    elif dotted == "grid" and section is not None:
        raise place.error("is not a section. Give each key its values, as in `population: [50, 100]`.")
    elif dotted != "grid":
        if not isinstance(section, list) or not section:
            raise place.error(f"is {section!r}; expected a list of values, such as [50, 100].")
        yield Key.at(dotted.removeprefix("grid."), place.source, place.folder), section


def _layered(layers: list[Settings], read: Callable[[str, Path], Settings]) -> Settings:
    """Return the last `base` that a layer names, as `read` gives it, with the layers over it."""
    bases = [(key, value) for layer in layers for key, value in layer.items() if key == "base"]
    config = read(str(bases[-1][1]), getattr(bases[-1][0], "folder", Path())) if bases else {}
    for layer in layers:
        config = lay_over(config, {key: value for key, value in layer.items() if key != "base"})
    # A later layer that chose another network or search has dropped the keys of the earlier ones. Those that were
    # not written for one kind hold for every kind that has them.
    for section, choice in CHOICES.items():
        chosen = tag_of(with_default_choices(config), section, choice.tag)
        for keys in (layer.get(section) for layer in layers):
            if chosen in choice.options and isinstance(keys, dict) and keys.get(choice.tag, chosen) == chosen:
                usable = {key: value for key, value in keys.items() if key in fields_of(choice.options[chosen])}
                config = lay_over(config, {section: usable}) if usable else config
    return config


def _checked_config(data: Settings, design: Design, source: str) -> Config:
    """Return one condition's config, after the checks that a study adds to those of a single run."""
    task_keys = fields_of(task_class(data, source))
    if misplaced := [key for key in data if key in _STUDY_KEYS and key not in task_keys]:
        raise locate(data, misplaced[0], source).error("belongs at the top of the study.")
    if "max_seconds" in data and not is_the_users(locate(data, "max_seconds", source)):
        data = data | {"max_seconds": None}  # so that no result of a study depends on the machine's speed
    try:
        config = parse_config(data, source)
    except UnknownKeyError as error:
        raise error.among([*config_keys(data, source), *_STUDY_KEYS, *dotted_keys(Design)]) from None
    if config.evaluator != "native":
        raise locate(data, "evaluator", source).error("is graph, but a study runs without the nodes. Use native.")
    if config.seed + design.seeds - 1 > MAX_SEED:
        raise locate(data, "seed", source).error(f"plus seeds is over {MAX_SEED}. Lower it.")
    load_ancestor(config)
    if design.tests.pybullet:
        try:
            config.protocol.open_world("pybullet").close()
        except ModevoError as error:
            raise ModevoError(f"{error} To do without that test, add tests.pybullet=0.") from None
    test = _as_trained(config, design.tests.as_trained, source)
    return parse_config(data | {"test": test}, source) if test else config


def _as_trained(config: Config, keys: tuple[str, ...], source: str) -> Settings:
    """Return the task settings at these dotted keys, as they are when the condition's training ends."""
    trained = dict(leaves(config.final_task.to_plain()))
    del trained["task"]
    chosen: Settings = {}
    for key in keys:
        if not (under := {leaf: value for leaf, value in trained.items() if f"{leaf}.".startswith(f"{key}.")}):
            raise ModevoError(f"{source}: tests.as_trained has '{key}', which the task lacks. {suggest(key, trained)}")
        chosen |= under
    return merge(nested(chosen), config.test)


def _refuse_merged(before: dict[str, Settings], after: dict[str, Settings], source: str) -> None:
    """Refuse overrides that wipe out the difference between two conditions."""
    for one, other in itertools.combinations(before, 2):
        if after[one] == after[other] and before[one] != before[other]:
            raise ModevoError(
                f"{source}: the overrides make the conditions '{one}' and '{other}' the same. "
                "Leave out the key that they differ in."
            )

"""A config as plain data: a file or a shipped name over its `base`, and overrides over both."""

import os
from pathlib import Path
from typing import Any

from modevo_ros.errors import ModevoError, suggest
from modevo_ros.files.overrides import Overrides, merge, nested
from modevo_ros.files.reading import refuse_other_kind
from modevo_ros.files.schema import MAX_BASES, Choice, fields_of, locate
from modevo_ros.networks.controller import shipped_champions
from modevo_ros.networks.network import Architecture
from modevo_ros.resources import CONFIG, RECORD, find, find_in_run, mention_run_passed_over, shipped
from modevo_ros.runs.folder import read_config_file
from modevo_ros.runs.unused import is_the_users
from modevo_ros.search.algorithm import Algorithm, Evolver
from modevo_ros.search.breeding import Operator
from modevo_ros.tasks.catalog import OwnCode, choose_task, task_names
from modevo_ros.tasks.gym.registry import allow_imports

CHOICES: dict[str, type[Choice]] = {"network": Architecture, "search": Algorithm}


def read_config(name: str | os.PathLike[str], start: Path = Path(), depth: int = 0) -> dict[str, Any]:
    """Return a config, laid over the one that its `base` key names. A task's name stands for its defaults."""
    if name not in shipped() and not (start / name).is_file() and name in task_names():
        mention_run_passed_over(str(name), start)
        return {"task": name}
    path = find(name, shipped(), start) or find_in_run(name, CONFIG, start)
    if not path:
        raise ModevoError(f"{name}: {_why_no_config(name, start)}")
    data = nested(read_config_file(path))
    if "base" not in data:
        return data
    place = locate(data, "base", str(path))
    if depth == MAX_BASES:
        raise place.error(f"leads through over {MAX_BASES} files, or back to this one. Name another config.")
    base = str(data.pop("base"))
    is_itself = (path.parent / base).resolve() == path.resolve()
    return lay_over(read_config(shipped().get(base, base) if is_itself else base, path.parent, depth + 1), data)


def _why_no_config(name: str | os.PathLike[str], start: Path) -> str:
    if name in shipped("studies") or find_in_run(name, RECORD, start):
        return "is a study; expected a config. Give it to `modevo study`."
    if name in shipped_champions():
        return f"is a shipped champion; expected a config. To start from it, name a config and add ancestor={name}."
    if (start / name).is_dir():
        return f"is a folder with no {CONFIG}; expected a config. Name a YAML file, or the folder of a run."
    return f"is neither a file nor a shipped name. {suggest(name, shipped())}"


def with_task(overrides: Overrides, task: OwnCode) -> dict[str, Any]:
    """Return the overrides with the task that the user gave, by its name or in their own code, which is run.

    Only what the user types may come here, since an `env` among the overrides may then import a module too.
    """
    layer = nested(overrides)
    allow_imports(layer)
    try:
        chosen = choose_task(task)
    except ModevoError:
        if isinstance(task, str | os.PathLike):
            refuse_other_kind(Path(task).expanduser(), "task")
        raise
    if chosen and layer.get("task", chosen["task"]) != chosen["task"]:
        raise ModevoError(f"task={layer['task']} and --task {task} name two tasks. Leave one out.")
    return layer | chosen


def lay_over(data: dict[str, Any], overrides: Overrides) -> dict[str, Any]:
    """Return the config `data` with `overrides` over it. They hold for the whole run, through its stages too.

    A search or an operator that was meant for a network which the overrides replace is dropped.
    """
    layer = nested(overrides)
    merged = merge(data, layer)
    architecture, algorithm = tag_of(layer, "network", "architecture"), tag_of(data, "search", "algorithm")
    if _is_unsuited(Algorithm, algorithm, architecture):
        merged["search"] = layer.get("search")
    elif algorithm and _is_unsuited(Operator, tag_of(data["search"], "breeding", "operator"), architecture):
        rest = {key: value for key, value in data["search"].items() if key != "breeding"}
        merged["search"] = merge(data | {"search": rest}, layer)["search"]
    for section, choice in CHOICES.items():
        if kept := _for_any_kind(data, section, choice, tag_of(merged, section, choice.tag)):
            merged[section] = kept | merged[section]
    stages = data.get("stages")
    if "stages" not in layer and isinstance(stages, list) and all(isinstance(stage, dict) for stage in stages):
        if tag_of(merged, "search", "algorithm") != algorithm and algorithm:
            layer = layer | {"search": None}  # the stages' keys were the other algorithm's
        remaining = ((stage, _without(nested(stage), layer)) for stage in stages)
        merged["stages"] = [rest for stage, rest in remaining if rest.keys() != {"from"} or rest == stage]
    return merged


def _is_unsuited(kind: type[Evolver], name: str, architecture: str) -> bool:
    """Return whether these name a search or an operator, and an architecture that it cannot evolve."""
    are_known = architecture in Architecture.options and name in kind.options
    return are_known and not kind.options[name].suits(Architecture.options[architecture])


def _for_any_kind(data: dict[str, Any], section: str, choice: type[Choice], chosen: str) -> dict[str, Any]:
    """Return a section's keys that the `chosen` kind has, and that the user wrote in a file which names no kind."""
    if chosen not in choice.options or not tag_of(data, section, choice.tag):
        return {}
    places = {key: locate(data[section], key, "") for key in data[section]}
    files = {key: place.source.partition(", line ")[0] for key, place in places.items()}
    return {
        key: value
        for key, value in data[section].items()
        if key in fields_of(choice.options[chosen]) and files[key] != files[choice.tag] and is_the_users(places[key])
    }


def _without(settings: dict[str, Any], taken: dict[str, Any]) -> dict[str, Any]:
    """Return the settings that `taken` does not give."""
    rest = {}
    for key, value in settings.items():
        if key not in taken:
            rest[key] = value
        elif isinstance(value, dict) and isinstance(taken[key], dict) and (section := _without(value, taken[key])):
            rest[key] = section
    return rest


def tag_of(data: dict[str, Any], section: str, tag: str) -> str:
    """Return the value that chooses a section's kind, such as `network.architecture`; empty if there is none."""
    return str(data[section].get(tag, "")) if isinstance(data.get(section), dict) else ""

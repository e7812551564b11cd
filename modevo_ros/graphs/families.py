"""Families of tasks that are watched alike, and that have launch files under their own name."""

from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from modevo_ros.errors import ModevoError
from modevo_ros.files.reading import parse_json, read_bytes, read_yaml
from modevo_ros.resources import find, find_in_run, shipped


class Family(NamedTuple):
    """What `evolve_NAME` and `run_NAME` preset. NAME is also their default config, champion and rviz layout."""

    simulator: str  # the node's name
    tasks: tuple[str, ...]
    speed: float  # ours: simulated seconds a second that a person can follow


FAMILIES = {
    "khepera": Family("khepera_arena", ("khepera", "avoid", "discriminate"), 3.0),
    "cartpole": Family("cartpole", ("cartpole", "double_pole"), 1.0),
    "blimp": Family("blimp", ("blimp",), 5.0),
}
MAIN_FAMILY = "khepera"  # what a launch runs when nothing is named
PLAIN_FAMILY = "cartpole"  # how any other task is watched: in real time, over a grid


def family_of(task: str) -> str | None:
    """Return the name of the family that a task belongs to, if any."""
    return next((name for name, family in FAMILIES.items() if task in family.tasks), None)


def check_family(launch: str, task: str, source: str) -> None:
    """Refuse a task that belongs to another family's launch files. A user's own task suits any."""
    job, _, preset = launch.partition("_")
    if preset and (family := family_of(task)) not in (preset, None):
        raise ModevoError(f"{source}: is for the task {task}, which {launch} does not run. Launch {job}_{family}.")


# The task only chooses a pace and a camera here. The nodes read these files in full, and say what is wrong with them.


def task_of_config(name: str) -> str:
    """Return the name of the task of a config file, a run folder or a shipped config; empty if that is not clear."""
    start, seen = Path(), set()
    with suppress(ModevoError):
        while path := find(name, shipped(), start) or find_in_run(name, "config.yaml", start):
            config = read_yaml(path)
            if "task" in config or "base" not in config or path.resolve() in seen:
                return str(config.get("task", ""))
            seen.add(path.resolve())
            name, start = str(config["base"]), path.parent
    return name


def settings_of_controller(name: str) -> dict[str, Any]:
    """Return the task and its settings of a controller file, a run folder or a shipped champion; none if unclear."""
    if path := find_in_run(name, "champion.json") or find(name, shipped("champions", "json")):
        with suppress(ModevoError, KeyError, TypeError, ValueError):
            return dict(parse_json(read_bytes(path), name)["task"])
    return {}

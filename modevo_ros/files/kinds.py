"""Tell a file that was given in the wrong place from a damaged one, and say where such a file goes."""

from pathlib import Path
from typing import Any, NamedTuple

from modevo_ros.errors import ModevoError


class Kind(NamedTuple):
    """A kind of file, in the words that an error message uses for it.

    Attributes:
        called: Its name, such as "a config".
        holds: The words that complete "expected a config: ...". They are empty for a kind that no reader asks for.
        goes: A sentence that says where to give such a file.
        endings: The endings of a file's name that show it to be of this kind.
    """

    called: str
    holds: str  # completes "expected a config: ..."; empty for a kind that no reader asks for
    goes: str
    endings: tuple[str, ...] = ()


KINDS = {
    "config": Kind("a config", "a YAML file with a `task` or `base` key", "Give it to `modevo evolve`."),
    "study": Kind("a study", "a YAML file with `base`, and `conditions` or `grid`", "Give it to `modevo study`."),
    "profile": Kind(
        "a robot's profile", "a YAML file with its `radius`, `wheel_base` and `sensors`", "It goes in profile=FILE."
    ),
    "controller": Kind(
        "a controller",
        "a run's champion.json, or its folder",
        "Give it to `modevo evaluate`, or start a run from it with ancestor=FILE.",
    ),
    "task": Kind("a task's Python file", "a .py file with your own classes", "It goes in --task FILE.", (".py",)),
    "map": Kind("a Nav2 map", "a YAML file with `image` and `resolution`", "It goes in arena.map=FILE."),
    "pool": Kind("a ModNet pool", "a YAML file with `modules`", "It goes in network.pool=FILE."),
    "pattern": Kind("a ModNet pattern", "a YAML file with `pattern`", "It goes in network.pattern=FILE."),
    "parameters": Kind("a ROS parameter file", "", "It goes in a launch's params_file:=FILE."),
    "record": Kind("one of the files that modevo keeps of its work", "", "Name the folder that it lies in."),
    "image": Kind(
        "an image",
        "",
        "If it shows a map, give the YAML file that Nav2 saved beside it, as arena.map=FILE.",
        (".pgm", ".pbm", ".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff"),
    ),
    "urdf": Kind("a robot description", "", "A URDF goes in a profile's `urdf` key.", (".urdf", ".xacro")),
    "table": Kind(
        "a table of infrared readings",
        "",
        "It goes in sensors.wall_table=FILE or sensors.cylinder_table=FILE.",
        (".sample",),
    ),
    "launch": Kind("a launch file", "", "Give it to `ros2 launch`.", (".launch.py", ".launch.xml", ".launch")),
    "rviz": Kind("an rviz config", "", "Give it to `rviz2 -d`.", (".rviz",)),
    "csv": Kind("a table", "", "No command reads one; for a run's results, name its folder.", (".csv",)),
}
_BY_ENDING = {ending: name for name, kind in KINDS.items() for ending in kind.endings}
_BY_KEYS = {"map": {"image", "resolution"}, "profile": {"wheel_base", "sensors"}}


def check_kind(path: Path, expected: str, data: Any = None) -> None:
    """Raise `ModevoError` if the file's ending, or its parsed `data`, shows it to be of another kind.

    `expected` is a key of `KINDS`. If it is empty, any YAML file will do.
    """
    found = _BY_ENDING.get("".join(path.suffixes[-2:]).lower()) or _BY_ENDING.get(path.suffix.lower())
    if not found and expected and isinstance(data, dict):
        found = _kind_of_content(data)
    if found in (None, expected) or (found, expected) == ("config", "study"):  # a study of one condition
        return
    wanted = f"{KINDS[expected].called}: {KINDS[expected].holds}" if expected else "a YAML file of settings"
    raise ModevoError(f"{path}: is {KINDS[str(found)].called}; expected {wanted}. {KINDS[str(found)].goes}")


def _kind_of_content(data: dict[str, Any]) -> str | None:
    """Return the key in `KINDS` that a parsed file's keys point to, or None if they do not tell."""
    keys = {key.partition(".")[0] for key in data}
    if str(data.get("format")).startswith("modevo "):
        return "controller" if data["format"] == "modevo controller" else "record"
    if {"genome", "inputs", "outputs"} <= keys:  # it has lost its header, and a config's keys do not make it one
        return "controller"
    if _has_ros_parameters(data):
        return "parameters"
    if _is_study(data):
        return "study"
    if "task" in keys or {"generations", "population", "network", "search"} & keys:
        return "config"
    if keys in ({"modules"}, {"pattern"}):
        return "pool" if "modules" in keys else "pattern"
    return None if "base" in keys else next((name for name, own in _BY_KEYS.items() if own <= keys), None)


def _is_study(data: dict[str, Any]) -> bool:
    """Return whether this is a study. A user's task may have a setting called `grid`, so its value counts too."""
    shapes = {"conditions": dict | None, "grid": list | dict}
    return any(
        isinstance(section := data.get(key), dict) and section and all(isinstance(v, shape) for v in section.values())
        for key, shape in shapes.items()
    )


def _has_ros_parameters(data: Any) -> bool:
    return isinstance(data, dict) and ("ros__parameters" in data or any(map(_has_ros_parameters, data.values())))

"""The arguments of a launch, and their checks."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from modevo_ros.errors import ModevoError, suggest
from modevo_ros.graphs.families import FAMILIES, LAUNCHES

MIN_SPEED, MAX_SPEED = 0.1, 1000.0
_NAMESPACE = re.compile(r"/|/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", re.ASCII)


class Argument(NamedTuple):
    default: str
    description: str
    choices: tuple[str, ...] = ()


_SIMULATED = {"robot": Argument("sim", "sim, or external for a world node that you start.", ("sim", "external"))}
_WHEELED = {
    "robot": Argument("sim", "sim, khepera, a profile such as thymio, or external for a world node that you start."),
    "port": Argument("", "The serial port of robot:=khepera, such as /dev/ttyUSB0."),
    "driver": Argument("", "Settings of robot:=khepera with spaces between them, as in 'baud=19200 ir_floor=80'."),
    "armed": Argument("false", "true lets the robot move in the first trial, once the checks pass.", ("true", "false")),
}


def arguments_of(launch: str) -> dict[str, Argument]:
    if launch not in LAUNCHES:
        raise ModevoError(f"'{launch}' is not a launch. {suggest(launch, LAUNCHES)}")
    job, _, family = launch.partition("_")
    evolving = {
        "config": Argument("", f"A YAML file, or a shipped name. Empty: {family}, or the defaults of `task`."),
        "out": Argument("", "The run folder, new or to resume. Empty: a new one under runs/."),
        "seed": Argument("", "The run's seed. Empty: the config's."),
        "generations": Argument("", "Generations to score. Empty: the config's."),
        "population": Argument("", "Genomes in a generation. Empty: the config's."),
        "evaluator": Argument("", "native, or graph to send every episode through the nodes. Empty: the config's."),
        "workers": Argument("0", "Threads for the search; 0 for one a core. Results do not depend on it."),
    }
    running = {
        "controller": Argument(family, "A controller file, a run folder, or a shipped champion."),
        "seed": Argument("0", "Chooses the episodes."),
    }
    return (evolving if job == "evolve" else running) | {
        "overrides": Argument("", "Settings with spaces between them, as in 'steps=400 arena.cylinders=3'."),
        "task": Argument("", "A Python file with a task of your own; it is run."),
        "episodes": Argument("5", "Unseen episodes in which the controller is examined."),
        "speed": Argument(f"{FAMILIES[family].speed:g}", "Simulated seconds a second while you watch; 0 for no limit."),
        **(_WHEELED if family == "khepera" else _SIMULATED),
        "backend": Argument(
            "auto", "The physics; auto is pybullet if the task has it.", ("auto", "pybullet", "native")
        ),
        "rviz": Argument("auto", "auto starts rviz2 if it and a display are there.", ("auto", "true", "false")),
        "namespace": Argument("", "Of all nodes. Empty: /, or /modevo_2 and so on while other launches run."),
        "discovery": Argument("localhost", "subnet reaches a robot on another machine.", ("localhost", "subnet")),
        "log_level": Argument("info", "Of all nodes.", ("debug", "info", "warn", "error", "fatal")),
    }


def resolve(launch: str, given: Mapping[str, str]) -> dict[str, str]:
    """Every argument's value. Those that are a config's keys are checked with the config."""
    arguments = arguments_of(launch)
    values = {name: argument.default for name, argument in arguments.items()}
    for name, value in given.items():
        if name not in arguments:
            raise ModevoError(f"{launch} has no argument '{name}'. {suggest(name, arguments)}")
        choices = arguments[name].choices
        values[name] = value.lower() if choices else value
        if choices and values[name] not in choices:
            raise ModevoError(f"{name}:={value} is not known. {suggest(value, choices)}")
    check_namespace(values["namespace"] or "/")
    return values


def check_namespace(name: str) -> None:
    if not _NAMESPACE.fullmatch(name):
        raise ModevoError(f"namespace:={name} is not a ROS name. Use letters, digits and _, and start with a letter.")


def parse_words(words: list[str]) -> dict[str, str]:
    """`name:=value` words, as `ros2 launch` takes them."""
    given = {}
    for word in words:
        name, separator, value = word.partition(":=")
        if not separator or "=" in name:
            raise ModevoError(
                f"'{word}' is not a launch argument. Write name:=value, as in seed:=2, "
                "or overrides:='key=value' for a setting."
            )
        given[name] = value
    return given


def whole_number(values: Mapping[str, str], name: str) -> int:
    text = values[name]
    if not (text.isdecimal() and len(text) < 20 and int(text) < 2**63):
        raise ModevoError(f"{name}:={text} is not a whole number from 0 to 2⁶³ − 1. Write it as in {name}:=2.")
    return int(text)


def checked_speed(value: str | float) -> float:
    try:
        speed = float(value)
    except ValueError:
        speed = -1.0
    if speed != 0 and not MIN_SPEED <= speed <= MAX_SPEED:
        raise ModevoError(f"speed is {value}; it must be from {MIN_SPEED} to {MAX_SPEED:g}, or 0 for no limit.")
    return speed

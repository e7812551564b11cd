"""The arguments that every launch has, and the checks on arguments' values."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from modevo_ros.errors import ModevoError, suggest

MIN_SPEED, MAX_SPEED = 0.1, 1000.0
UNSET = -1  # a whole-number parameter that leaves the choice to the config or the controller
BOOLEAN = ("true", "false")
CONFIG_KEYS = ("seed", "generations", "population", "evaluator")  # a config's, with an argument of their own
_NAMESPACE = re.compile(r"/|/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", re.ASCII)

Values = dict[str, str]
"""Arguments by name, as text."""


class Argument(NamedTuple):
    """A launch argument. An empty default stands for a value that depends on the other arguments."""

    default: str
    description: str
    choices: tuple[str, ...] = ()


COMMON = {
    "namespace": Argument("", "Of all nodes, under a pushed one. Empty: /, or /modevo_2... while other launches run."),
    "params_file": Argument("", "A ROS parameter file. Its values stand in for the arguments that you leave out."),
    "use_sim_time": Argument("", "true steps a robot's driver on /clock, as for Gazebo. Empty: false.", BOOLEAN),
    "discovery": Argument("localhost", "subnet reaches a robot on another machine.", ("localhost", "subnet")),
    "log_level": Argument("info", "Of all nodes.", ("debug", "info", "warn", "error", "fatal")),
}


def checked_choices(values: Values, arguments: Mapping[str, Argument]) -> Values:
    """Return the values with each choice in lower case, or refuse one that is not among its argument's choices."""
    checked = {}
    for name, value in values.items():
        choices = arguments[name].choices
        checked[name] = value.lower() if choices else value
        if choices and value and checked[name] not in choices:
            raise ModevoError(f"{name}:={value} is not known. {suggest(value, choices)}")
    return checked


def check_namespace(name: str) -> None:
    """Raise `ModevoError` unless ROS accepts this name as a namespace."""
    if not _NAMESPACE.fullmatch(name):
        raise ModevoError(f"namespace:={name} is not a ROS name. Use letters, digits and _, and start with a letter.")


def parse_words(words: list[str]) -> Values:
    """Return the arguments in `name:=value` words, as `ros2 launch` takes them."""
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


def whole_number(values: Values, name: str) -> int:
    """Return an argument as a whole number, or `UNSET` if it is empty."""
    text = values[name]
    if text and not (text.isdecimal() and len(text) < 20 and int(text) < 2**63):
        raise ModevoError(f"{name}:={text} is not a whole number from 0 to 2⁶³ − 1. Write it as in {name}:=2.")
    return int(text or UNSET)


def checked_speed(value: str | float) -> float:
    """Return a pace in simulated seconds a second, where 0 stands for no limit."""
    try:
        speed = float(value)
    except ValueError:
        speed = -1.0
    if speed != 0 and not MIN_SPEED <= speed <= MAX_SPEED:
        raise ModevoError(f"speed is {value}; it must be from {MIN_SPEED} to {MAX_SPEED:g}, or 0 for no limit.")
    return speed

"""The package's base exception."""

from collections.abc import Iterable
from difflib import SequenceMatcher, get_close_matches

HOW_TO_GET_PYBULLET = (
    "Run `conda install -c conda-forge pybullet`, or with a C++ compiler `pip install '.[pybullet]'` in a clone of "
    "modevo_ros. The native world works without it."
)
_CLOSE_ACROSS_SECTIONS = 0.75  # ours: stricter than difflib's 0.6, since there are many more keys to resemble


class ModevoError(Exception):
    """A problem that the user can fix. The message says what was found, what was expected and what to do."""


class WorldError(ModevoError):
    """A world has raised an exception, crashed or hung. The message names the episode."""


def suggest(name: object, valid: Iterable[str]) -> str:
    """Return the end of a message about an unknown name: the nearest valid one, or all of them."""
    names = {option.lower(): option for option in valid}
    nearest = get_close_matches(str(name).lower(), names, n=1)
    return f"Did you mean '{names[nearest[0]]}'?" if nearest else f"Use one of: {', '.join(names.values())}."


def suggest_key(dotted: str, beside: Iterable[str], elsewhere: Iterable[str]) -> str:
    """Return the end of a message about an unknown key.

    `beside` has the names in its own section, and `elsewhere` the dotted keys of any section. One of those is
    suggested if its last name is closer to the key's.
    """
    name, local = dotted.rpartition(".")[2].lower(), list(beside)

    def likeness(key: str) -> float:
        return SequenceMatcher(None, key.rpartition(".")[2].lower(), name).ratio()

    others = {key: likeness(key) for key in elsewhere if key != dotted}
    best = max(others.values(), default=0.0)
    if best >= _CLOSE_ACROSS_SECTIONS and best > max(map(likeness, local), default=0.0):
        return f"Did you mean {' or '.join(repr(key) for key, value in others.items() if value == best)}?"
    return suggest(name, local) if local else "Remove it."

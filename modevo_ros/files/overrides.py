"""Lay one set of settings over another: a file over its base, or `key=value` arguments over a file."""

import shlex
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from modevo_ros.errors import ModevoError
from modevo_ros.files.reading import Key, parse_yaml, scalar

Overrides: TypeAlias = Iterable[str] | Mapping[str, Any]
"""`["arena.cylinders=3"]`, `{"arena.cylinders": 3}` or `{"arena": {"cylinders": 3}}`."""

# The key that chooses each section's kind. Changing it drops the section's other keys, which were the old kind's.
_TAGS = {"network": "architecture", "search": "algorithm", "breeding": "operator"}
_HERE = Path()
BASE = "base"
"""The key that names what a section starts from. A name that keys are laid over moves there, as a `Key`."""


def merge(base: dict[str, Any], layer: Overrides) -> dict[str, Any]:
    """Return new settings in which `layer` overrides `base`, section by section. Neither argument is changed."""
    merged = dict(base)
    for name, value in nested(layer).items():
        below = _as_section(merged, name)
        merged.pop(name, None)  # so that the key with the newer place stays
        extends = below is not None and isinstance(value, dict) and not names_a_base(value)
        if below and extends and (tag := _TAGS.get(name)) in below and tag in value:
            extends = below[tag] == value[tag]
        merged[name] = merge(below or {}, value) if extends else value
    return merged


def names_a_base(value: Any) -> bool:
    """Return whether `value` is a section whose `base` key names a preset. It then replaces the section below it."""
    return isinstance(value, dict) and isinstance(value.get(BASE), str)


def _as_section(settings: dict[str, Any], name: str) -> dict[str, Any] | None:
    """Return the section under `name`; for a name or a path, one with that as its base; and otherwise None."""
    value = settings.get(name)
    if isinstance(value, str):
        key = next(key for key in settings if key == name)
        return {Key.at(BASE, *_origin(key)): Key.at(value, *_origin(key))}
    return value if isinstance(value, dict) else None


def _origin(key: str) -> tuple[str, Path]:
    """Return where a key was written, and the folder that a relative path under it starts from."""
    return getattr(key, "place", "overrides"), getattr(key, "folder", _HERE)


def nested(layer: Overrides) -> dict[str, Any]:
    """Return overrides as nested mappings, with each dotted key unfolded."""
    if isinstance(layer, str):
        layer = [layer]
    result: dict[str, Any] = {}
    for dotted, value in layer.items() if isinstance(layer, Mapping) else map(_parse_assignment, layer):
        *sections, name = (Key.at(part, *_origin(dotted)) for part in str(dotted).split("."))
        entry: dict[str, Any] = {name: _plain_value(value)}
        for section in reversed(sections):
            entry = {section: entry}
        _insert(result, entry)
    return result


def split_settings(text: str) -> list[str]:
    """Return the `key=value` words of a node's `overrides` parameter, which may have quotes as in a shell."""
    try:
        return shlex.split(text)
    except ValueError as error:
        raise ModevoError(f"overrides: cannot be read ({error}). Write key=value, with spaces between.") from None


def _plain_value(value: Any) -> Any:
    """Return a value from Python as plain data, in which tuples and arrays are lists and a path is text."""
    if isinstance(value, Mapping):
        return nested(value)
    if isinstance(value, tuple | list):
        return [item if isinstance(item, Mapping) else _plain_value(item) for item in value]
    return str(value) if isinstance(value, Path) else value.tolist() if hasattr(value, "tolist") else value


def _insert(target: dict[str, Any], entry: dict[str, Any]) -> None:
    """Add `entry` to `target` in place. A name and the dotted keys under it may come in either order."""
    for name, value in entry.items():
        earlier, later = _as_section(target, name), _as_section(entry, name)
        if earlier is not None and later is not None and (isinstance(value, dict) or isinstance(target[name], dict)):
            _insert(earlier, later)
            target[name] = earlier
        else:
            target[name] = value


def _parse_assignment(text: str) -> tuple[str, Any]:
    """Return the key and the value of one `key=value` argument."""
    name, equals, value = text.partition("=")
    if not equals or not name or name.endswith(":"):
        raise ModevoError(f"'{text}' is not a setting. Write key=value, as in generations=200.")
    place = f"argument '{text}'"
    structured = value.startswith(("[", "{", '"', "'"))
    return Key.at(name.strip(), place), parse_yaml(value, place) if structured else scalar(value)


def leaves(settings: Mapping[str, Any], within: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each dotted key of nested settings with its value: the reverse of `nested`."""
    for name, value in settings.items():
        if isinstance(value, dict) and value:
            yield from leaves(value, f"{within}{name}.")
        else:
            yield Key.at(f"{within}{name}", *_origin(name)), value


def first_conflict(one: Any, other: Any) -> tuple[str, Any, Any] | None:
    """Return the first dotted key that both sets of settings have, with unequal values, and those values.

    A key that only one has is no conflict, since it may be newer than the release that stored the other.
    """
    theirs = dict(leaves(other))
    return next(((key, value, theirs[key]) for key, value in leaves(one) if theirs.get(key, value) != value), None)


def differences(old: Any, new: Any, key: str = "") -> Iterator[tuple[str, Any, Any]]:
    """Yield each dotted key at which two sets of plain settings differ, with both values."""
    if isinstance(old, dict) and isinstance(new, dict):
        for name in old | new:
            yield from differences(old.get(name), new.get(name), f"{key}.{name}".lstrip("."))
    elif old != new:
        yield key, old, new


def first_difference(old: Any, new: Any, key: str = "") -> tuple[str, Any, Any] | None:
    """Return the first of the `differences`, or None if the settings are equal."""
    return next(differences(old, new, key), None)

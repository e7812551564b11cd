"""Lay one set of settings over another: a file over its base, or `key=value` arguments over a file."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from modevo_ros.errors import ModevoError
from modevo_ros.files.reading import Key, parse_yaml, scalar

Overrides: TypeAlias = Iterable[str] | Mapping[str, Any]
"""`["arena.cylinders=3"]`, `{"arena.cylinders": 3}` or `{"arena": {"cylinders": 3}}`."""

# Keys that choose their section's kind. Changing one drops the section's other keys, which were the old kind's.
_TAGS = ("architecture", "algorithm")


def merge(base: dict[str, Any], layer: Overrides) -> dict[str, Any]:
    """`base` with `layer` over it; neither is changed."""
    layer = nested(layer)
    if any(tag in layer and base.get(tag, layer[tag]) != layer[tag] for tag in _TAGS):
        return layer
    merged = dict(base)
    for name, value in layer.items():
        below = merged.pop(name, None)  # popped, so that the key with the newer place stays
        merged[name] = merge(below, value) if isinstance(below, dict) and isinstance(value, dict) else value
    return merged


def nested(layer: Overrides) -> dict[str, Any]:
    """Overrides as nested mappings, with each dotted key unfolded."""
    if isinstance(layer, str):
        layer = [layer]
    result: dict[str, Any] = {}
    for dotted, value in layer.items() if isinstance(layer, Mapping) else map(_assignment, layer):
        place = getattr(dotted, "place", "overrides"), getattr(dotted, "folder", Path())
        *sections, name = (Key.at(part, *place) for part in str(dotted).split("."))
        entry: dict[str, Any] = {name: _plain_value(value)}
        for section in reversed(sections):
            entry = {section: entry}
        _insert(result, entry)
    return result


def _plain_value(value: Any) -> Any:
    if isinstance(value, Mapping):
        return nested(value)
    if isinstance(value, tuple):
        return list(value)
    return str(value) if isinstance(value, Path) else value.tolist() if hasattr(value, "tolist") else value


def _insert(target: dict[str, Any], entry: dict[str, Any]) -> None:
    for name, value in entry.items():
        if isinstance(value, dict) and isinstance(target.get(name), dict):
            _insert(target[name], value)
        else:
            target[name] = value


def _assignment(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals or not name or name.endswith(":"):
        raise ModevoError(f"'{text}' is not a setting. Write key=value, as in generations=200.")
    place = f"argument '{text}'"
    structured = value.startswith(("[", "{", '"', "'"))
    return Key.at(name.strip(), place), parse_yaml(value, place) if structured else scalar(value)


def differences(old: Any, new: Any, key: str = "") -> Iterator[tuple[str, Any, Any]]:
    """Each dotted key at which two sets of plain settings differ, with both values."""
    if isinstance(old, dict) and isinstance(new, dict):
        for name in old | new:
            yield from differences(old.get(name), new.get(name), f"{key}.{name}".lstrip("."))
    elif old != new:
        yield key, old, new


def first_difference(old: Any, new: Any, key: str = "") -> tuple[str, Any, Any] | None:
    return next(differences(old, new, key), None)

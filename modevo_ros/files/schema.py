"""Settings are frozen dataclasses. This builds them from plain data, with messages that point at a mistake."""

import abc
import contextlib
import dataclasses
import functools
import inspect
import math
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, ClassVar, Literal, Self, TypeVar, get_args, get_origin, get_type_hints

from modevo_ros.errors import ModevoError, suggest, suggest_key
from modevo_ros.files.catalog import Catalog
from modevo_ros.files.overrides import BASE, merge, names_a_base, nested
from modevo_ros.files.reading import Key, read_yaml, scalar
from modevo_ros.resources import find, shipped

Settings = TypeVar("Settings")
MAX_BASES = 8
MOST_KEYS_LISTED = 8  # in a message
_SWITCHES = {"yes": True, "on": True, "no": False, "off": False}
COMMA = "Write numbers with a decimal point and no comma, as in 0.5 or 1000."
_EXPECTED = {float: "a number", int: "a whole number", bool: "true or false", str: "text", Path: "a path"}


def setting(default: Any, doc: str, *, low: float = -math.inf, high: float = math.inf) -> Any:
    """Return a dataclass field that users can set, with its line in the docs and its inclusive range."""
    return dataclasses.field(default=default, metadata={"doc": doc, "low": low, "high": high})


class SettingError(ModevoError):
    """A problem with the dotted `key`, for `__post_init__` to raise. `parse` adds the file and the line."""

    def __init__(self, key: str, problem: str) -> None:
        super().__init__(f"{key} {problem}")
        self.key, self.problem = key, problem

    def within(self, section: str) -> "SettingError":
        """Return the same error with `section` put before its key. An empty key stands for the whole section."""
        return SettingError(f"{section}.{self.key}".rstrip("."), self.problem)


class UnknownKeyError(ModevoError):
    """A key that its section lacks. A caller that knows more keys can improve the suggestion with `among`."""

    def __init__(self, place: "Place", beside: Iterable[str], elsewhere: Iterable[str] = ()) -> None:
        self.place, self.beside = place, list(beside)
        fix = suggest_key(place.key, self.beside, elsewhere)
        super().__init__(str(place.error(f"is not a known key. {fix}")))

    def among(self, keys: Iterable[str]) -> "UnknownKeyError":
        """Return the same error, with a suggestion from all these dotted `keys`."""
        return UnknownKeyError(self.place, self.beside, keys)

    def __reduce__(self) -> tuple[Any, ...]:
        return ModevoError, self.args


class Inheriting:
    """A base for settings whose subclasses can change a default with a plain line, as in `steps = 250`."""

    def __init_subclass__(cls) -> None:
        annotations = dict(inspect.get_annotations(cls))
        inherited: dataclasses.Field[Any]
        for inherited in dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else ():
            value = vars(cls).get(inherited.name, inherited)
            if not isinstance(value, dataclasses.Field):  # it keeps its range and its line in the docs
                annotations.setdefault(inherited.name, inherited.type)
                default: Any = {"default_factory": value.copy} if isinstance(value, dict | list) else {"default": value}
                setattr(cls, inherited.name, dataclasses.field(**default, metadata=inherited.metadata))
        cls.__annotations__ = annotations


class Choice(Inheriting):
    """A section of settings in which one key, the `tag`, chooses a class from `options`, and so the other keys."""

    tag: ClassVar[str]
    options: ClassVar[Catalog]

    @property
    def choice(self) -> str:
        """The value of the `tag` that chooses this class."""
        return self.options.name_of(type(self))


@dataclasses.dataclass(frozen=True)
class Place:
    """Where a value was written: its file and line, its dotted key, and the folder that its paths start from."""

    source: str
    key: str = ""
    folder: Path = Path()

    def child(self, name: str) -> "Place":
        """Return the place of the key `name` within this section."""
        key = f"{self.key}.{name}" if self.key else str(name)
        return Place(getattr(name, "place", self.source), key, getattr(name, "folder", self.folder))

    def item(self, index: int) -> "Place":
        """Return the place of an item of this list."""
        return dataclasses.replace(self, key=f"{self.key}[{index}]")

    def error(self, problem: str) -> ModevoError:
        """Return an error for the caller to raise. `problem` continues a sentence that starts with the key."""
        return ModevoError(f"{self.source}: {self.key or 'the content'} {problem}")


class Notation(abc.ABC):
    """The base of a setting that has a notation of its own, and so converts itself from and to plain data."""

    @classmethod
    @abc.abstractmethod
    def from_plain(cls, value: Any, place: Place) -> Self:
        """Return the setting that `value` stands for, or raise `place.error(...)`."""

    @abc.abstractmethod
    def as_plain(self) -> Any:
        """Return the setting as plain data that `from_plain` takes."""


class Preset(Notation):
    """A dataclass of settings with a `name`, which may be kept in a YAML file of its own and is stored whole.

    It is given as a shipped name, a path or a section. Keys may go over a name, as in `profile=thymio profile.far=0.2`
    or `profile: {base: thymio, far: 0.2}`. A file's `name` is by default that of the file.
    """

    kind: ClassVar[str]
    """Its key in `kinds.KINDS`, such as "profile". Shipped ones are in `config/`, in a folder named by its plural."""

    @classmethod
    def from_plain(cls, value: Any, place: Place) -> Self:
        return _parse_section(cls, *cls._spelled_out(value, place, 0))

    @classmethod
    def _spelled_out(cls, value: Any, place: Place, depth: int) -> tuple[dict[str, Any], Place]:
        """Return all the keys that `value` stands for, and the place to blame for one that is missing."""
        if depth > MAX_BASES:
            raise place.error(f"leads through over {MAX_BASES} files, or back to this one. Name another {cls.kind}.")
        if names_a_base(value):
            below, _ = cls._spelled_out(value[BASE], _locate(value, BASE, place), depth)
            return merge(below, _without_base(value)), place
        if isinstance(value, dict):
            return value, place
        name, ours = str(value), shipped(f"{cls.kind}s")
        if not (path := find(name, ours, place.folder)):
            raise place.error(f"is '{name}', which is neither a file nor a shipped {cls.kind}. {suggest(name, ours)}")
        return cls._spelled_out({"name": path.stem} | nested(read_yaml(path, cls.kind)), Place(str(path)), depth + 1)

    def as_plain(self) -> dict[str, Any]:
        cls: Any = type(self)
        return {name: plain(getattr(self, name)) for name in fields_of(cls)}


def _without_base(section: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in section.items() if key != BASE}


@functools.cache
def fields_of(cls: Any) -> dict[str, tuple[dataclasses.Field[Any], Any]]:
    """Return each settable field of a dataclass, with its type, by its key."""
    hints = get_type_hints(cls)
    fields = [field for field in dataclasses.fields(cls) if field.init]
    return {field.metadata.get("key", field.name): (field, hints[field.name]) for field in fields}


def default_of(field: dataclasses.Field[Any]) -> Any:
    """Return a field's default value, or `dataclasses.MISSING` if it has none."""
    return field.default if field.default_factory is dataclasses.MISSING else field.default_factory()


def parse(cls: type[Settings], data: Any, source: str) -> Settings:
    """Return an instance of the dataclass `cls`, built from plain `data`. An error names `source` and the key.

    A field's metadata may bound a number, with `low` and `high`, or the length of a list, with `most`. It may
    give a `key` other than the field's name, for a word that Python reserves.
    """
    try:
        return parse_at(cls, data, Place(source))
    except UnknownKeyError as error:
        raise error.among(dotted_keys(cls, data)) from None


def dotted_keys(cls: Any, data: Any = None, within: str = "") -> Iterator[str]:
    """Yield every key of the dataclass `cls` and of its sections. The plain `data` chooses the kind of a `Choice`."""
    section = data if isinstance(data, dict) else {}
    if issubclass(cls, Choice) and "options" in vars(cls):
        yield within + cls.tag
        if str(section.get(cls.tag)) not in cls.options:
            return
        cls = cls.options[section[cls.tag]]
    for name, (_, hint) in fields_of(cls).items():
        yield within + name
        hint = get_args(hint)[0] if get_origin(hint) is UnionType else hint
        is_section = isinstance(hint, type) and dataclasses.is_dataclass(hint)
        if is_section and (issubclass(hint, Preset) or not issubclass(hint, Notation)):
            yield from dotted_keys(hint, section.get(name), f"{within}{name}.")


def parse_at(hint: Any, value: Any, place: Place) -> Any:
    """Return `value` as the type `hint`. A `list[T]`, unlike a tuple, may be written as its one item, or left empty."""
    origin, args = get_origin(hint), get_args(hint)
    if hint is Any or (dataclasses.is_dataclass(value) and isinstance(value, hint)):
        return value
    if origin is UnionType:  # only `T | None` and `T | tuple[T, ...]`
        if args[1] is NoneType:
            return None if value is None else parse_at(args[0], value, place)
        return parse_at(args[isinstance(value, list)], value, place)
    if origin is Literal:
        if value not in args:
            raise place.error(f"is {value!r}, which is not known. {suggest(value, map(str, args))}")
        return value
    if origin is tuple:
        return _parse_tuple(args, value, place)
    if origin is list:
        return [parse_at(args[0], item, here) for item, here in items_at(value, place)]
    if hint in _EXPECTED:
        return _parse_scalar(hint, value, place)
    keys_over_a_name = isinstance(value, dict) and isinstance(value.get(BASE), Key)
    if origin is None and issubclass(hint, Notation):
        replaces_the_name = keys_over_a_name and not issubclass(hint, Preset)  # as a pool that is spelled out does
        return hint.from_plain(_without_base(value) if replaces_the_name else value, place)
    if keys_over_a_name:
        value, place = value[BASE], dataclasses.replace(place, source=value[BASE].place)
    if not isinstance(value, dict | None) and not (origin is dict and value == []):
        keys = list(fields_of(hint)) if hasattr(hint, "__dataclass_fields__") else []
        hint_at_keys = f" Its keys are {', '.join(keys)}." if 0 < len(keys) <= MOST_KEYS_LISTED else ""
        raise place.error(f"is {value!r:.60}; expected a section of `key: value` lines.{hint_at_keys}")
    section = value or {}
    if origin is dict:
        return {name: parse_at(args[1], item, place.child(name)) for name, item in section.items()}
    if issubclass(hint, Choice) and "options" in vars(hint):
        name = section.get(hint.tag)
        if not isinstance(name, str) or name not in hint.options:
            raise _locate(section, hint.tag, place).error(hint.options.describe_unknown(name))
        rest = {key: item for key, item in section.items() if key != hint.tag}
        _refuse_keys_of_other_options(hint, name, rest, place)
        return _parse_section(hint.options[name], rest, place)
    return _parse_section(hint, section, place)


def _refuse_keys_of_other_options(choice: type[Choice], chosen: str, section: dict[str, Any], place: Place) -> None:
    for key in section:
        if key not in fields_of(choice.options[chosen]):
            owners = [name for name in choice.options.known() if key in fields_of(choice.options[name])]
            if owners:
                fix = f"Remove it, or set {place.child(choice.tag).key} to {' or '.join(owners)}."
                raise place.child(key).error(f"is not a known key of {chosen}. {fix}")


def items_at(value: Any, place: Place) -> list[tuple[Any, Place]]:
    """Return each item of a list, or the one that stands for a list, with its place. A section's is its first line."""
    if not isinstance(value, list):
        return [] if value is None else [(value, place)]
    lines = [getattr(next(iter(item), None), "place", None) if isinstance(item, dict) else None for item in value]
    return [
        (item, Place(line or place.source, f"{place.key}[{index}]", place.folder))
        for index, (item, line) in enumerate(zip(value, lines, strict=True))
    ]


def _parse_tuple(hints: tuple[Any, ...], value: Any, place: Place) -> tuple[Any, ...]:
    """Return a list as a tuple. `hints` has a type for each item, or is `(T, ...)` for any number of them."""
    count = None if hints[-1] is Ellipsis else len(hints)
    if not isinstance(value, list):
        expected = "a list, such as [a, b]" if count is None else f"a list of {count} items, in [ and ]"
        raise place.error(f"is {value!r:.60}; expected {expected}.")
    if count not in (None, len(value)):
        raise place.error(f"is {value!r:.60}, a list of {len(value)}; expected {count} items.")
    return tuple(parse_at(hints[index if count else 0], item, place.item(index)) for index, item in enumerate(value))


def _parse_section(cls: Any, section: dict[str, Any], place: Place) -> Any:
    """Return an instance of the dataclass `cls`, after checking the section's keys, types and ranges."""
    fields, values = fields_of(cls), {}
    for name, item in section.items():
        here = place.child(name)
        if name not in fields:
            raise here.error(f"is not a known key. {COMMA}") if name.isdigit() else UnknownKeyError(here, fields)
        field, hint = fields[name]
        if isinstance(item, list) and len(item) > field.metadata.get("most", math.inf):
            raise here.error(f"has {len(item)} items, over the limit of {field.metadata['most']}. Remove some.")
        value = values[field.name] = parse_at(hint, item, here)
        low, high = field.metadata.get("low", -math.inf), field.metadata.get("high", math.inf)
        if isinstance(value, int | float) and not low <= value <= high:
            bound = f"at least {low:,}" if value < low else f"at most {high:,}"
            raise here.error(f"is {value}; it must be {bound}.")
    for name, (field, hint) in fields.items():
        is_absent = field.name not in values or (get_origin(hint) is list and not values[field.name])
        if is_absent and field.default is field.default_factory is dataclasses.MISSING:
            raise place.child(name).error("is missing. Add it.")
    with pointing_into(section, place):
        return cls(**values)


@contextlib.contextmanager
def pointing_into(section: Any, place: Place) -> Iterator[None]:
    """Give a `SettingError` from the block the file and line of its key in `section`, as in `lines[2].to`."""
    try:
        yield
    except SettingError as error:
        raise _locate(section, error.key, place).error(error.problem) from None


def locate(data: dict[str, Any], dotted: str, source: str) -> Place:
    """Return where the `dotted` key of `data` was written."""
    return _locate(data, dotted, Place(source))


def _locate(section: Any, dotted: str, place: Place) -> Place:
    for part in dotted.split("."):
        name, index = item.groups() if (item := re.fullmatch(r"(.*)\[(\d+)]", part)) else (part, None)
        keys = section if isinstance(section, dict) else {}
        place, section = place.child(next((key for key in keys if key == name), name)), keys.get(name)
        if index:
            items = dict(enumerate(items_at(section, place)))
            section, place = items.get(int(index), (None, place.item(int(index))))
    return place


def _parse_scalar(hint: type, found: Any, place: Place) -> Any:
    """Return the value that was `found` as a number, a truth value, text or an absolute path, as `hint` asks."""
    value = found
    if hint in (str, Path):
        if isinstance(value, str):
            with contextlib.suppress(ValueError, RuntimeError):  # a NUL, or ~ of an unknown user
                return str(value) if hint is str else (place.folder / Path(value).expanduser()).resolve()
    elif isinstance(value, str):
        value = _SWITCHES.get(value.lower(), scalar(value.strip()))
    if hint is bool and isinstance(value, bool):
        return value
    is_number = isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e30
    if is_number and (hint is float or (hint is int and value == int(value))):
        return hint(value)
    fix = COMMA if isinstance(found, str) and re.fullmatch(r"[-+]?[\d.]*,[\d,.]+", found) else ""
    fix = "Put it in quotes." if hint in (str, Path) and isinstance(found, int | float) else fix
    shown = "empty" if found is None else repr(found)[:60]
    raise place.error(f"is {shown}; expected {_EXPECTED[hint]}. {fix}".rstrip())


def plain(value: Any) -> Any:
    """Return settings as the plain data that `parse` takes. A field's metadata may ask to `omit_default`."""
    cls: Any = type(value)
    if isinstance(value, Notation):
        return value.as_plain()
    if dataclasses.is_dataclass(value):
        tag: dict[str, Any] = {value.tag: value.choice} if isinstance(value, Choice) else {}
        items = ((name, field, getattr(value, field.name)) for name, (field, _) in fields_of(cls).items())
        return tag | {
            name: plain(item)
            for name, field, item in items
            if not (field.metadata.get("omit_default") and item == field.default)
        }
    if isinstance(value, dict):
        return {str(name): plain(item) for name, item in value.items()}
    if isinstance(value, tuple | list):
        return [plain(item) for item in value]
    return str(value) if isinstance(value, Path) else value

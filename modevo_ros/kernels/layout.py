"""Where the named fields of a class lie in a flat float32 array, and access to them from Python.

Three kinds of class have a layout. A plain class of `Lanes` fields is an episode's state, and one of `Index` and
`Stack` fields is a record for scalar kernels. A settings dataclass is seen through its numbers, nested settings,
tuples of either, and `derived` properties.
"""

import dataclasses
import functools
from collections.abc import Iterator
from typing import Annotated, Any, NamedTuple, TypeAlias, TypeVar, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray

from modevo_ros.kernels.lanes import LANES, Lanes, Words

Floats: TypeAlias = NDArray[np.float32]
Rows: TypeAlias = list[Lanes]
"""Any number of `Lanes`, by index: an observation or an action."""
Index: TypeAlias = Annotated[int, "index"]
"""An item of an int32 array."""

CACHE_LINE = 16  # float32 values

Item = TypeVar("Item")


class Stack(list[Item]):
    """In a record, `Annotated[Stack[T], n]` is a list of up to n items.

    A kernel may use `len`, `for`, `del`, indices from 0, `append` and `clear` on it.
    """

    def push(self) -> Item:
        """Append a record whose fields are 0 or empty, and give it."""
        raise TypeError("push works only inside a kernel")


class derived(functools.cached_property):
    """A value computed once from a task's settings, which its kernels can read like a setting."""


class Leaf(NamedTuple):
    kind: str  # lanes, words, index, float, int or bool
    size: int  # float32 slots


class Series(NamedTuple):
    """Items in a row. A state's lie in place; a setting's lie after the structure, which holds their offset."""

    item: Any
    size: int
    indirect: bool = False


class Bounded(NamedTuple):
    """A `Stack`: its length, then room for its items."""

    item: Any
    size: int

    @property
    def capacity(self) -> int:
        return (self.size - 1) // self.item.size


class Structure(NamedTuple):
    name: str
    fields: tuple[tuple[str, int, Any], ...]  # name, offset, layout
    size: int

    def find(self, name: str) -> tuple[int, Any] | None:
        return next(((offset, layout) for field, offset, layout in self.fields if field == name), None)


_LEAVES = {
    Lanes: Leaf("lanes", LANES),
    Words: Leaf("words", LANES),
    Index: Leaf("index", 1),
    float: Leaf("float", 1),
    int: Leaf("int", 1),
    bool: Leaf("bool", 1),
}


@functools.cache
def layout_of(annotation: Any) -> Any:
    """The layout of an annotated type; None for what kernels cannot see, such as text.

    In a state, `Annotated[list[T], n]` is n items. A plain `list[T]` takes the rest of the memory, so it comes last.
    """
    origin, args = get_origin(annotation), get_args(annotation)
    if annotation in _LEAVES:
        return _LEAVES[annotation]
    if origin is Annotated and get_origin(args[0]) is Stack:
        item = layout_of(get_args(args[0])[0])
        return Bounded(item, 1 + item.size * args[1])
    if origin is Annotated:
        item = layout_of(args[0]).item
        return Series(item, item.size * args[1])
    if origin is list:
        return Series(layout_of(args[0]), 0)
    if origin is tuple or annotation == Floats:
        item = layout_of(args[0] if origin is tuple else float)
        return item and Series(item, 1, indirect=True)
    if not isinstance(annotation, type):
        return None
    fields, size = [], 0
    for name, hint in _annotations(annotation):
        if layout := layout_of(hint):
            fields.append((name, size, layout))
            size += layout.size
    return Structure(annotation.__name__, tuple(fields), size) if fields else None


def _annotations(cls: type) -> Iterator[tuple[str, Any]]:
    yield from get_type_hints(cls, include_extras=True).items()
    for name in dir(cls) if dataclasses.is_dataclass(cls) else ():
        if isinstance(member := getattr(cls, name, None), derived):
            yield name, get_type_hints(member.func)["return"]


def allocate(size: int) -> Floats:
    """Zeroed memory that starts on a cache line, so that no vector straddles two."""
    memory = np.zeros(size + CACHE_LINE, np.float32)
    return memory[-(memory.ctypes.data // 4) % CACHE_LINE :][:size]


def pack(settings: Any) -> Floats:
    """A settings dataclass as the memory that its kernels read."""
    cls: Any = type(settings)
    layout = layout_of(cls)
    slots = [0.0] * layout.size
    _fill(slots, 0, layout, settings)
    return np.array(slots, np.float32)


def _fill(slots: list[float], start: int, layout: Any, value: Any) -> None:
    if isinstance(layout, Leaf):
        slots[start] = value
    elif isinstance(layout, Structure):
        for name, offset, field in layout.fields:
            _fill(slots, start + offset, field, getattr(value, name))
    else:
        first = len(slots)
        slots[start] = first - start
        slots += [0.0] * (len(value) * layout.item.size)
        for index, item in enumerate(value):
            _fill(slots, first + index * layout.item.size, layout.item, item)


class View:
    """A state's fields from Python: reading gives lane 0, writing sets every lane."""

    def __init__(self, layout: Structure | Series, memory: Floats) -> None:
        if isinstance(layout, Structure):
            places: Any = [(name, offset, field) for name, offset, field in layout.fields]
        else:
            step = layout.item.size
            places = [(index, index * step, layout.item) for index in range(len(memory) // step)]
        parts: dict[Any, Any] = {}
        for key, offset, field in places:
            part = memory[offset : offset + field.size] if field.size else memory[offset:]
            if isinstance(field, Leaf):
                parts[key] = part.view(np.uint32) if field.kind == "words" else part
            else:
                parts[key] = View(field, part)
        self.__dict__["_parts"] = parts

    def __getitem__(self, key: str | int) -> Any:
        part = self._parts[key]
        return part if isinstance(part, View) else part.item(0)

    def __setitem__(self, key: str | int, value: float) -> None:
        self._parts[key].fill(value)

    def __getattr__(self, name: str) -> Any:
        if name not in self.__dict__["_parts"]:
            raise AttributeError(name)
        return self[name]

    def __setattr__(self, name: str, value: float) -> None:
        self[name] = value

    def __len__(self) -> int:
        return len(self._parts)

    def __iter__(self) -> Iterator[Any]:
        return (self[key] for key in self._parts)

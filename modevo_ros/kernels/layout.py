"""Where the named fields of a class lie in a flat float32 array, and access to them from Python.

Three kinds of class have a layout. A plain class of `Lanes` fields is an episode's state, and one of `Index` and
`Single` fields is shared by all lanes. Of a settings dataclass, a kernel sees the numbers, the nested settings, tuples
of either, and the `derived` properties.

A layout is a `Leaf`, a `Series`, a `Group` or a `Structure`. All sizes and offsets count float32 slots.
"""

import dataclasses
import functools
import itertools
from collections.abc import Iterable, Iterator
from numbers import Integral
from typing import Annotated, Any, NamedTuple, TypeAlias, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray

from modevo_ros.errors import ModevoError
from modevo_ros.kernels.lanes import LANES, Lanes, Mask, Words

Floats: TypeAlias = NDArray[np.float32]
Rows: TypeAlias = list[Lanes]
"""Any number of `Lanes`, by index: an observation or an action."""
Index: TypeAlias = Annotated[int, "index"]
"""An item of an int32 array."""
Single: TypeAlias = Annotated[float, "single"]
"""An item of a float32 array."""

CACHE_LINE = 16  # float32 values


class derived(functools.cached_property):
    """A value computed once from a task's settings, which its kernels can read like a setting."""


class Leaf(NamedTuple):
    """The layout of one number, or of one number for each lane."""

    kind: str  # lanes, mask, words, index, single, float, int or bool; or summed or rounded, from `with_exact_sums`
    size: int  # float32 slots

    @property
    def per_lane(self) -> bool:
        """Whether each lane has a value of its own."""
        return self.size >= LANES

    @property
    def is_item(self) -> bool:
        """Whether this is an `Index` or a `Single`, which a stage can assign to, and not a setting."""
        return self.kind in ("index", "single")


class Series(NamedTuple):
    """The layout of a list. In a state the items lie in place, and the size is 0 if the list is open-ended.

    In settings the list is `indirect`: its items lie after the structure, which holds their offset and their number as
    two int64.
    """

    item: Any
    size: int
    indirect: bool = False


class Group(NamedTuple):
    """The layout of a tuple of fixed length, whose items lie in place. A kernel loads it whole."""

    items: tuple[tuple[int, Any], ...]  # offset, layout
    size: int


class Structure(NamedTuple):
    """The layout of a class's named fields. An open-ended list comes last, and does not count in the size."""

    name: str
    fields: tuple[tuple[str, int, Any], ...]  # name, offset, layout
    size: int

    @classmethod
    def of(cls, name: str, fields: Iterable[tuple[str, Any]]) -> "Structure":
        """Return the structure that has these (name, layout) pairs end to end."""
        placed, size = [], 0
        for field, layout in sorted(fields, key=lambda pair: not pair[1].size):
            placed.append((field, size, layout))
            size += layout.size
        return cls(name, tuple(placed), size)

    def find(self, name: str) -> tuple[int, Any] | None:
        """Return the offset and layout of a field, or None if there is no such field."""
        return next(((offset, layout) for field, offset, layout in self.fields if field == name), None)


_LEAVES = {
    Lanes: Leaf("lanes", LANES),
    Mask: Leaf("mask", LANES),  # held as 0.0 or 1.0
    Words: Leaf("words", LANES),
    Index: Leaf("index", 1),
    Single: Leaf("single", 1),
    float: Leaf("float", 1),
    int: Leaf("int", 2),  # an int64
    bool: Leaf("bool", 1),
}


@functools.cache
def layout_of(annotation: Any) -> Any:
    """Return the layout of an annotated type, or None for what kernels cannot see, such as text.

    In a state, `Annotated[list[T], n]` is n items. A plain `list[T]` is open-ended: it takes the rest of the memory,
    wherever it is declared.
    """
    origin, args = get_origin(annotation), get_args(annotation)
    if annotation in _LEAVES:
        return _LEAVES[annotation]
    if origin is Annotated and get_origin(args[0]) is list:
        item = layout_of(get_args(args[0])[0])
        is_counted = item and isinstance(args[1], Integral) and int(args[1]) > 0
        return Series(item, item.size * int(args[1])) if is_counted else None
    if origin is tuple and args[-1:] != (...,):
        items = [layout_of(arg) for arg in args]
        return _group_of(items) if items and all(items) else None
    if origin in (list, tuple) or annotation == Floats:
        item = layout_of(args[0] if origin in (list, tuple) else float)
        if origin is list and any(leaf.per_lane or leaf.is_item for leaf in _leaves_of(item)):
            return Series(item, 0)
        return item and Series(item, 4, indirect=True)
    if not isinstance(annotation, type):
        return None
    fields = [(name, layout) for name, hint in _annotations(annotation) if (layout := layout_of(hint))]
    return Structure.of(annotation.__name__, fields) if fields else None


def _group_of(items: list[Any]) -> Group:
    *offsets, size = itertools.accumulate((item.size for item in items), initial=0)
    return Group(tuple(zip(offsets, items, strict=True)), size)


def _leaves_of(layout: Any) -> Iterator[Leaf]:
    """Yield the numbers and vectors that a layout is made of. A list's item counts once."""
    if isinstance(layout, Leaf):
        yield layout
    elif isinstance(layout, Series):
        yield from _leaves_of(layout.item)
    elif layout is not None:
        for *_, part in layout.fields if isinstance(layout, Structure) else layout.items:
            yield from _leaves_of(part)


def with_exact_sums(layout: Any, tracking: bool = True) -> Any:
    """Return a state's layout with two rows for each `Lanes`: the value, and its rounding error (see `sums`).

    A stage that is not `tracking` computes as in a short episode, and clears the error of each field that it sets.
    """
    if isinstance(layout, Structure):
        fields = ((name, with_exact_sums(field, tracking)) for name, _, field in layout.fields)
        return Structure.of(layout.name, fields)
    if isinstance(layout, Series):
        item = with_exact_sums(layout.item, tracking)
        return Series(item, layout.size // layout.item.size * item.size)
    return Leaf("summed" if tracking else "rounded", 2 * LANES) if layout.kind == "lanes" else layout


def open_item_size(layout: Structure) -> int:
    """Return the slots in one item of a structure's open-ended list, or 0 if it has none."""
    *_, last = layout.fields[-1]
    return last.item.size if isinstance(last, Series) and not last.size else 0


def room_for_items(layout: Structure | Series, slots: int) -> int:
    """Return how many items of a list, or of a structure's open-ended list, fit in memory of this size."""
    if isinstance(layout, Series):
        return slots // layout.item.size
    if slots < layout.size:
        raise ValueError(f"{layout.name} takes {layout.size} float32 values, but the array has {slots}.")
    return (slots - layout.size) // open_item_size(layout) if open_item_size(layout) else 0


def _annotations(cls: type) -> Iterator[tuple[str, Any]]:
    """Yield the name and the type of each field of a class, and of each of its `derived` properties."""
    yield from get_type_hints(cls, include_extras=True).items()
    for name in dir(cls) if dataclasses.is_dataclass(cls) else ():
        if isinstance(member := getattr(cls, name, None), derived):
            yield name, get_type_hints(member.func).get("return")


def allocate(size: int) -> Floats:
    """Return `size` float32 zeros that start on a cache line, so that no vector straddles two."""
    memory = np.zeros(size + CACHE_LINE, np.float32)
    return memory[-(memory.ctypes.data // 4) % CACHE_LINE :][:size]


def pack(settings: Any) -> Floats:
    """Return a settings dataclass as the flat float32 array that its kernels read."""
    cls: Any = type(settings)
    packer = _Packer(layout_of(cls).size)
    packer.add(0, layout_of(cls), settings, "")
    memory = allocate(packer.size)
    for start, values in packer.pieces:
        memory[start : start + len(values)] = values
    return memory


class _Packer:
    """Collects the pieces of packed settings with their places, so that a large table is copied only once."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.pieces: list[tuple[int, Floats]] = []  # where each starts, and its slots

    def add(self, start: int, layout: Any, value: Any, key: str) -> None:
        """Place a value of this layout at the slot `start`. `key` names it in error messages."""
        if isinstance(layout, Structure):
            for name, offset, field in layout.fields:
                self.add(start + offset, field, getattr(value, name), f"{key}.{name}".lstrip("."))
        elif isinstance(layout, Leaf):
            self.pieces.append((start, _slots(layout, value, key)))
        elif isinstance(layout, Group):
            _check_length(value, len(layout.items), key)
            for index, (offset, item) in enumerate(layout.items):
                self.add(start + offset, item, value[index], f"{key}[{index}]")
        else:
            self._add_series(start, layout, value, key)

    def _add_series(self, start: int, layout: Series, value: Any, key: str) -> None:
        items = np.ravel(np.asarray(value, np.float32)) if layout.item == _LEAVES[float] else value
        if layout.indirect:
            self.size += -self.size % 4  # so that no row of `gather_four` straddles two cache lines
            self.pieces.append((start, np.array([self.size - start, len(items)], np.int64).view(np.float32)))
            start, self.size = self.size, self.size + len(items) * layout.item.size
        else:
            _check_length(items, layout.size // layout.item.size, key)
        if layout.item == _LEAVES[float]:
            self.pieces.append((start, items))
        else:
            for index, item in enumerate(items):
                self.add(start + index * layout.item.size, layout.item, item, f"{key}[{index}]")


def _slots(leaf: Leaf, value: Any, key: str) -> Floats:
    """Return one number as float32 slots. An int takes two, which hold the bits of an int64."""
    if leaf.kind != "int":
        return np.array([float(value)], np.float32)
    if not (abs(value) < 2**63 and value == int(value)):
        raise ModevoError(f"{key} is {value}, but a stage reads it as an int: a whole number within ±2⁶³. Change it.")
    return np.array([value], np.int64).view(np.float32)


def _check_length(value: Any, length: int, key: str) -> None:
    if len(value) != length:
        raise ModevoError(f"{key} has {len(value)} items, but its annotation has {length}. Make the two equal.")


class View:
    """Access from Python to a state's fields, by name or index. Reading gives lane 0, and writing sets every lane."""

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
        part = self._parts[key]
        part.fill(value)
        if len(part) > LANES:  # the rounding error of an exact sum
            part[LANES:] = 0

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

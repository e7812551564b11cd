"""Ordinary Python functions of dataclasses and tuples that also compile to kernels. ModNet is written in them.

A `routine` runs as it stands when Python calls it, so it can be tried, printed from and debugged. `for_each` compiles
it, with all that it calls, to run over a whole population. A routine may use:

- `int`, `float` and `bool`, with numba's arithmetic, `range`, `enumerate`, `zip`, `min` and `max`;
- `str`, which it can only pass on and compare;
- a `record`: its fields, properties and constructor, `dataclasses.replace`, and `==` if it holds only numbers and text;
- `tuple[T, ...]`: literals, `len`, truth, an index, `for`, `+`, `in` for whole numbers, and the functions of
  `sequences.py`, which stand in for slices and comprehensions;
- `list[T]`, from `repeated`: `len`, truth, `for`, and an index that can be assigned to.
"""

from modevo_ros.kernels.values.mapping import for_each
from modevo_ros.kernels.values.packing import Packed, pack, unpack
from modevo_ros.kernels.values.records import record
from modevo_ros.kernels.values.routines import routine
from modevo_ros.kernels.values.sequences import appended, find, inserted, repeated, replaced, without

__all__ = [
    "Packed",
    "appended",
    "find",
    "for_each",
    "inserted",
    "pack",
    "record",
    "repeated",
    "replaced",
    "routine",
    "unpack",
    "without",
]

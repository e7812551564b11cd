"""Random numbers in routines. A stream depends on its key alone, and gives the same in Python as in a kernel."""

from typing import Any

import numpy as np
from numba.extending import overload

from modevo_ros.kernels.chance import mix
from modevo_ros.kernels.values.records import record
from modevo_ros.kernels.values.routines import routine
from modevo_ros.kernels.values.sequences import repeated


def mixed(key: Any, number: Any) -> Any:
    """Return `mix` of two numbers or arrays. Its arithmetic is meant to wrap round, which numpy would warn of."""
    with np.errstate(over="ignore"):
        return mix(key, number)


overload(mixed, strict=False, jit_options={"_nrt": False, "no_cfunc_wrapper": True})(lambda key, number: mix)


@record
class Random:
    """A stream of random numbers. Drawing moves it on: it is the one thing that a routine changes in place."""

    key: int
    drawn: list[int]  # its one item counts the draws


@routine
def stream(key: int) -> Random:
    """Return the stream for a key, at its start."""
    return Random(key, repeated(0, 1))


@routine
def _draw(random: Random) -> int:
    random.drawn[0] += 1
    return mixed(random.key, random.drawn[0])


@routine
def below(random: Random, limit: int) -> int:
    """Return a whole number from 0 to `limit` − 1. The limit is from 1 to 2³¹."""
    if limit < 1:
        raise IndexError
    return int((_draw(random) >> 31) * limit >> 32)


@routine
def chance(random: Random, probability: float) -> bool:
    """Return true with this probability."""
    return (_draw(random) >> 10) * 2.0**-53 < probability


@routine
def choice(random: Random, items: tuple[int, ...]) -> int:
    """Return one of the items."""
    return items[below(random, len(items))]

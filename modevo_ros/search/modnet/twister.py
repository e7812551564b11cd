"""Random numbers for the operators: in a kernel, the same ones that Python's `random.Random` gives from that state.

numba's own generator belongs to a thread, and has no public way to take a state.
"""

import array
from random import Random
from typing import Annotated

from modevo_ros.kernels.compiling import routine
from modevo_ros.kernels.layout import Index, Stack
from modevo_ros.kernels.stacks import find

_LENGTH, _SHIFT = 624, 397  # Matsumoto and Nishimura's MT19937


class Twister:
    words: Annotated[list[Index], _LENGTH]
    used: Index


def twister_state(seed: str) -> "array.array[int]":
    """The memory of a `Twister`."""
    return array.array("I", Random(seed).getstate()[1])


@routine
def _twist(random: Twister) -> None:
    words = random.words
    for index in range(_LENGTH):
        joined = words[index] & 0x80000000 | words[(index + 1) % _LENGTH] & 0x7FFFFFFF
        words[index] = words[(index + _SHIFT) % _LENGTH] ^ joined >> 1 ^ (joined & 1) * 0x9908B0DF
    random.used = 0


@routine
def bits(random: Twister, count: int) -> int:
    """A number of up to 32 bits."""
    if not count:
        return 0
    if random.used == _LENGTH:
        _twist(random)
    word = random.words[random.used] & 0xFFFFFFFF
    random.used += 1
    word ^= word >> 11
    word ^= word << 7 & 0x9D2C5680
    word ^= word << 15 & 0xEFC60000
    return (word ^ word >> 18) >> (32 - count)


@routine
def chance(random: Twister) -> float:
    """From 0 up to 1."""
    return (bits(random, 27) << 26 | bits(random, 26)) * 2.0**-53


@routine
def below(random: Twister, limit: int) -> int:
    count, number = 0, limit
    while limit >> count:
        count += 1
    if not count:
        raise IndexError
    while number >= limit:
        number = bits(random, count)
    return number


@routine
def choice(random: Twister, items: Stack[int]) -> int:
    return items[below(random, len(items))]


@routine
def sample(random: Twister, items: Stack[int], count: int, chosen: Stack[int]) -> None:
    """Append `count` of the distinct `items`, all different as far as there are enough. It may scramble `items`."""
    first, different, table = len(chosen), min(count, len(items)), 0
    while different > 5 and table < 3 * different:
        table = max(4 * table, 1)
    for taken in range(different):
        if len(items) <= 21 + table:
            index = below(random, len(items) - taken)
            item, items[index] = items[index], items[len(items) - taken - 1]
        else:
            item = choice(random, items)
            while find(chosen, item, first) >= 0:
                item = choice(random, items)
        chosen.append(item)
    for repeat in range(count - different):
        chosen.append(chosen[first + repeat])

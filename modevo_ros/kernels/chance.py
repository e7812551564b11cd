"""Random numbers in kernels. Each lane has its own stream, which depends on its episode's seed alone."""

from typing import Any

import numpy as np

from modevo_ros.kernels.compiling import inline
from modevo_ros.kernels.lanes import Lanes, Mask, Words, to_lanes, where


class Stream:
    """The state of each lane's random numbers: a counter that is scrambled at each draw.

    The counter's stride comes from the seed, so two streams never run in step.
    """

    seed: Words
    counter: Words


@inline
def _scramble(word: Words) -> Words:
    """Return the word mixed by Wellons's public-domain "lowbias32" bijection."""
    word = (word ^ (word >> 16)) * 0x7FEB352D
    word = (word ^ (word >> 15)) * 0x846CA68B
    return word ^ (word >> 16)


@inline
def _draw(stream: Stream, drawing: Mask) -> Words:
    """Return 32 random bits for each lane, and move on the streams of the `drawing` lanes."""
    counter = stream.counter + ((stream.seed * 0x3C6EF372 + 0x9E3779B9) | 1)
    stream.counter = where(drawing, counter, stream.counter)
    return _scramble(counter ^ stream.seed * 0x85EBCA6B)


@inline
def uniform_where(stream: Stream, drawing: Mask, low: Lanes, high: Lanes) -> Lanes:
    """Return what `uniform` does, but move on only the streams of the `drawing` lanes.

    Use it in code that `any_lane` may skip or repeat, where a plain draw would tie a lane to its neighbours.
    """
    return low + (high - low) * (to_lanes(_draw(stream, drawing) >> 8) * 2.0**-24)


@inline
def uniform(stream: Stream, low: Lanes, high: Lanes) -> Lanes:
    """Return a random number for each lane, uniform from `low` up to `high`."""
    return uniform_where(stream, True, low, high)


@inline
def spread(stream: Stream, size: Lanes) -> Lanes:
    """Return a random number for each lane, uniform from −`size` up to `size`."""
    return uniform(stream, -size, size)


@inline
def noise(stream: Stream, deviation: Lanes) -> Lanes:
    """Return triangular noise for each lane, with mean 0 and this standard deviation."""
    word = _draw(stream, True)
    return (to_lanes(word >> 16) - to_lanes(word & 0xFFFF)) * (deviation * (6.0**0.5 / 65536))


@inline
def two_noises(stream: Stream, deviation: Lanes) -> tuple[Lanes, Lanes]:
    """Return two independent values like those of `noise`, for the cost of one draw. Each has 511 levels."""
    word, scale = _draw(stream, True), deviation * (6.0**0.5 / 256)
    sums = (word & 0x00FF00FF) + (word >> 8 & 0x00FF00FF)  # each half holds the sum of two random bytes
    return (to_lanes(sums >> 16) - 255.0) * scale, (to_lanes(sums & 0xFFFF) - 255.0) * scale


@inline
def mix(key: Any, number: Any) -> Any:
    """Return a well-spread 63-bit key made from a key and a number, by SplitMix64's finaliser. It is for scalars."""
    word = np.uint64(key) + (np.uint64(number) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((word ^ (word >> np.uint64(31))) >> np.uint64(1))

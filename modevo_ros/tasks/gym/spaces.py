"""Gymnasium's spaces as ports, and a controller's outputs as an environment's action."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from modevo_ros.files.schema import SettingError
from modevo_ros.networks.circuit import MAX_WEIGHTS
from modevo_ros.networks.controller import LARGEST_INPUT
from modevo_ros.networks.ports import Port, Ports
from modevo_ros.tasks.gym.registry import import_gymnasium
from modevo_ros.tasks.world import Values

MOST_LEVELS = 65536


def _refusal(side: str, space: Any, problem: str) -> SettingError:
    return SettingError("env", f"has a {type(space).__name__} {side} space, {space!s:.80}, {problem}.")


def _bounds(side: str, space: Any) -> list[tuple[float, float]]:
    """Return the low and high of each value of a Box, flattened. The largest float stands for no bound."""
    if not 0 < (size := math.prod(space.shape)) <= MAX_WEIGHTS:
        raise _refusal(side, space, f"with {size:,} values; a network takes from 1 to {MAX_WEIGHTS:,}")
    pairs = np.stack([space.low, space.high], axis=-1).reshape(-1, 2).astype(np.float64)
    return [(low, high) for low, high in np.where(abs(pairs) < LARGEST_INPUT, pairs, [-np.inf, np.inf]).tolist()]


def input_ports(space: Any) -> Ports:
    """Return a port for each value of a Box. All are normalised, since a space's bounds are often far too wide."""
    if not isinstance(space, import_gymnasium().spaces.Box):
        raise _refusal("observation", space, "and only a Box can be used. Gymnasium's FlattenObservation makes one")
    return tuple(
        Port(f"observation_{index}", "", low, high, normalised=True) if low < high else Port(f"observation_{index}")
        for index, (low, high) in enumerate(_bounds("observation", space))
    )


def output_ports(space: Any) -> Ports:
    """Return a port for each value of a Box, or one for the number of a Discrete action."""
    spaces = import_gymnasium().spaces
    if isinstance(space, spaces.Discrete):
        if not 2 <= space.n <= MOST_LEVELS:
            raise _refusal("action", space, f"and it needs from 2 to {MOST_LEVELS:,} actions")
        return (Port("action", "", space.start, space.start + space.n - 1, int(space.n), unordered=True),)
    if not isinstance(space, spaces.Box):
        raise _refusal("action", space, "and only a Box or a Discrete can be used")
    ports, is_whole = [], space.dtype.kind != "f"
    for index, (low, high) in enumerate(_bounds("action", space)):
        if not 0 < high - low < (MOST_LEVELS if is_whole else math.inf):
            raise _refusal("action", space, f"whose value {index} runs from {low:g} to {high:g}. Give it usable bounds")
        ports.append(Port(f"action_{index}", "", low, high, int(high - low + 1) if is_whole else 0))
    return tuple(ports)


def action_maker(space: Any) -> Callable[[Values], Any]:
    """Return what turns a controller's outputs into a member of the space. It runs at each step, so it does little."""
    if isinstance(space, import_gymnasium().spaces.Discrete):
        return lambda outputs: int(outputs.item())
    dtype, shape, low, high = space.dtype, space.shape, space.low, space.high
    if len(shape) == 1 and np.array_equal(low, -high) and np.array_equal(high, high.astype(np.float32)):
        return lambda outputs: outputs.astype(dtype)  # no rounding can take these past a bound
    return lambda outputs: np.minimum(np.maximum(outputs.reshape(shape), low), high).astype(dtype)

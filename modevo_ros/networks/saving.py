"""Arrays, populations and containers of them as data for a JSON file, and back again to the bit."""

import base64
from collections.abc import Sequence
from typing import Any

import numpy as np

from modevo_ros.errors import ModevoError
from modevo_ros.networks.network import Network

_ACCEPTED = "Make it of lists, tuples, dicts, numbers, text and NumPy arrays"


def encode(value: Any, network: Network) -> Any:
    """Return `value` as JSON holds it. What JSON has no form for becomes a dict whose one key says what it was."""
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biuf":
        array = np.asarray(value)
        content = [array.dtype.str, list(array.shape), base64.b64encode(array.tobytes()).decode()]
        return {"array" if isinstance(value, np.ndarray) else "number": content}
    if value is None or type(value) in (bool, int, float, str):
        return value
    if type(value) is list:
        return [encode(item, network) for item in value]
    if type(value) is tuple:
        return {"tuple": encode(list(value), network)}
    if type(value) is dict:
        return {"dict": [[encode(key, network), encode(item, network)] for key, item in value.items()]}
    if isinstance(value, Sequence) and type(value).__module__.startswith(__package__):  # a network's own population
        return {"genomes": [network.dump(genome) for genome in value]}
    raise ModevoError(
        f"A search's state or a genome holds a {type(value).__name__}, which cannot be saved. {_ACCEPTED}."
    )


def decode(data: Any, network: Network, source: str) -> Any:
    """Return the value that `encode` gave this data for, or raise `ModevoError`, naming `source`."""
    if isinstance(data, list):
        return [decode(item, network, source) for item in data]
    if not isinstance(data, dict):
        return data
    try:
        ((kind, content),) = data.items()
        if kind == "genomes":
            return network.join([[network.parse(genome, source) for genome in content]])
        if kind in ("array", "number"):
            dtype, shape, text = content
            array = np.frombuffer(base64.b64decode(text, validate=True), dtype).reshape(shape).copy()
            return array if kind == "array" else array[()]
        return {"tuple": tuple, "dict": dict}[kind](decode(content, network, source))
    except (KeyError, TypeError, ValueError):
        raise ModevoError(f"{source}: is damaged at {data!r:.60}. Restore it from a copy.") from None

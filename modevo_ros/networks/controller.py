"""A genome at work, one step at a time, and the controller file that carries it between worlds."""

import functools
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from modevo_ros.errors import ModevoError, suggest
from modevo_ros.files.reading import check_format, parse_json, read_bytes
from modevo_ros.files.schema import SettingError, parse, plain
from modevo_ros.files.writing import json_text, stored, write_file
from modevo_ros.kernels.lanes import LANES
from modevo_ros.kernels.layout import Floats, allocate
from modevo_ros.networks.circuit import ROWS, Circuit, Kind, Unit, scaling_of, think
from modevo_ros.networks.network import Architecture, Genome, Network
from modevo_ros.networks.ports import Ports, names
from modevo_ros.resources import find, find_in_run, shipped

VERSION = 1
CHAMPION = "champion.json"  # a run folder's controller file


class Controller:
    """Maps observations to actions, both in SI units and in the order of `inputs` and `outputs`.

    It is the search's own forward pass with one lane in use. `task` holds the name and settings of the task that
    it was evolved for, as plain data, and `origin` how it was made.
    """

    def __init__(
        self,
        network: Network,
        genome: Genome,
        *,
        period: float,
        task: dict[str, Any],
        origin: dict[str, Any] | None = None,
        source: str = "controller",
    ) -> None:
        self.network, self.genome, self.period = network, genome, period
        self.task, self.origin, self.source = task, origin or {}, source
        self.inputs, self.outputs = network.inputs, network.outputs
        self._signals = allocate((len(self.inputs) + len(self.outputs)) * LANES).reshape(-1, LANES)

    @functools.cached_property
    def _decoded(self) -> tuple[Circuit, Floats]:
        """Not before it is needed: decoding may compile, and a driver that only checks the ports must not stall."""
        return self.network.decode(self.genome)

    @property
    def circuit(self) -> Circuit:
        return self._decoded[0]

    @property
    def weights(self) -> Floats:
        return self._decoded[1]

    @functools.cached_property
    def _neurons(self) -> Floats:
        return allocate(self.circuit.code[ROWS] * LANES).reshape(-1, LANES)

    @functools.cached_property
    def _think(self) -> Callable[[], None]:
        weights = np.repeat(self.weights, LANES)
        scaling = scaling_of(self.inputs, self.outputs)
        return think.bind(self.circuit.code, weights, self._neurons, self._signals, scaling)

    @functools.cached_property
    def contests(self) -> dict[str, Unit]:
        """For each output that modules compete for, the unit that decides."""
        units = {unit.target: unit for unit in self.circuit.units() if unit.kind == Kind.WINNER}
        rows = zip(names(self.outputs), self.circuit.outputs, strict=True)
        return {name: units[row] for name, row in rows if row in units}

    def reset(self) -> None:
        """Clear the memory, as at the start of an episode."""
        self._neurons.fill(0)

    def step(self, observation: ArrayLike) -> NDArray[np.float64]:
        """The action for the next `period` seconds."""
        values, count = np.asarray(observation), len(self.inputs)
        if values.shape != (count,):
            expected = ", ".join(names(self.inputs))
            raise ModevoError(f"The observation has shape {values.shape}; expected {count} values: {expected}.")
        self._signals[:count, 0] = values
        self._think()
        return self._signals[count:, 0].astype(np.float64)

    def winners(self) -> dict[str, int]:
        """For each output that modules compete for, which one (from 0) had it in the last step."""
        return {name: int(self._neurons[unit.target + 1, 0]) for name, unit in self.contests.items()}

    def to_json(self) -> str:
        content = _File(
            self.period,
            self.inputs,
            self.outputs,
            self.network.architecture,
            self.network.dump(self.genome),
            self.task,
            self.origin,
        )
        return json_text(stored("controller", VERSION, plain(content)))

    @classmethod
    def from_json(cls, text: str | bytes, source: str = "controller") -> "Controller":
        content = parse(_File, check_format(parse_json(text, source), "controller", VERSION, source), source)
        try:
            network = content.network.build(content.inputs, content.outputs)
        except SettingError as error:
            raise ModevoError(f"{source}: {error.within('network')}") from None
        genome = network.parse(content.genome, source)
        return cls(network, genome, period=content.period, task=content.task, origin=content.origin, source=source)

    def save(self, path: str | os.PathLike[str]) -> None:
        write_file(Path(path), self.to_json())

    def __reduce__(self) -> tuple[Any, ...]:
        """Copies and other processes get their own memory."""
        return Controller.from_json, (self.to_json(), self.source)


@dataclass(frozen=True)
class _File:
    period: float
    inputs: Ports
    outputs: Ports
    network: Architecture
    genome: Any
    task: dict[str, Any]
    origin: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.period <= 0:
            raise SettingError("period", f"is {self.period}; it must be above 0.")
        for key in ("inputs", "outputs"):
            if not getattr(self, key):
                raise SettingError(key, "is empty. Restore the file from a copy.")


def shipped_champions() -> dict[str, Path]:
    return shipped("champions", "json")


def find_controller(name: str | os.PathLike[str], start: Path = Path()) -> Path | None:
    """A user's own run goes before a shipped champion of its name."""
    return find_in_run(name, CHAMPION, start) or find(name, shipped_champions(), start)


def load_controller(path: str | os.PathLike[str]) -> Controller:
    """Open a controller file, a run folder's champion, or a shipped champion by its name, such as `khepera`."""
    file = find_controller(path) or Path(path).expanduser()
    if file.is_dir():
        raise ModevoError(f"{path}: has no {CHAMPION}. If the run is unfinished, resume it with `modevo evolve`.")
    if not file.exists() and str(path) == file.stem:
        raise ModevoError(f"{path}: is neither a file nor a shipped champion. {suggest(path, shipped_champions())}")
    return Controller.from_json(read_bytes(file), str(file))

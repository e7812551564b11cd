"""A genome at work, one step at a time, and the controller file that carries it between worlds."""

import functools
import hashlib
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from modevo_ros.errors import ModevoError, suggest
from modevo_ros.files.catalog import code_of
from modevo_ros.files.formats import check_format, stored
from modevo_ros.files.reading import parse_json, read_bytes, refuse_other_kind
from modevo_ros.files.schema import SettingError, parse, plain
from modevo_ros.files.writing import json_text, write_file
from modevo_ros.kernels.layout import Floats
from modevo_ros.networks.circuit import Circuit, Unit
from modevo_ros.networks.forward import ForwardPass
from modevo_ros.networks.network import Architecture, Genome, Network
from modevo_ros.networks.ports import Ports, names
from modevo_ros.networks.written import WrittenCircuit
from modevo_ros.resources import RECORD, find, find_in_run, is_run, resume_command, shipped

LARGEST_INPUT = 1e30  # a larger one could overflow float32 in a sum
CHAMPION = "champion.json"  # a run folder's controller file


class EvolvedAs(NamedTuple):
    """The `network` section and the genome that a controller had in its search, as plain data."""

    network: dict[str, Any]
    genome: Any


class Controller:
    """Maps observations to actions, both in SI units and in the order of `inputs` and `outputs`.

    One of a user's network becomes the architecture `circuit`, which runs without their code. See `evolved_as`.

    Attributes:
        period: The seconds in a control step.
        task: The name and settings of the task that it was evolved for, as plain data.
        test: The `test` section of its config: settings that its test protocol has over the task's.
        origin: How it was made: the run's `seed`, `generations` and `test_episodes`, and a digest of its `files`.
        source: Where it was read from, for messages.
    """

    def __init__(
        self,
        network: Network,
        genome: Genome,
        *,
        period: float,
        task: dict[str, Any],
        test: dict[str, Any] | None = None,
        origin: dict[str, Any] | None = None,
        source: str = "controller",
    ) -> None:
        if code_of(network.architecture):
            origin = (origin or {}) | EvolvedAs(plain(network.architecture), network.dump(genome))._asdict()
            circuit, genome = network.decode(genome)
            network = WrittenCircuit.of(circuit, genome).build(network.inputs, network.outputs)
        self.network, self.genome, self.period = network, genome, period
        self.task, self.test, self.origin, self.source = task, test or {}, origin or {}, source
        self.inputs, self.outputs = network.inputs, network.outputs

    @functools.cached_property
    def _forward(self) -> ForwardPass:
        """Not before it is needed: decoding may compile, and a driver that only checks the ports must not stall."""
        return ForwardPass(*self.network.decode(self.genome), self.inputs, self.outputs)

    @property
    def evolved_as(self) -> EvolvedAs:
        """Its own network and genome; or, if it is the circuit of a user's network, those that `origin` keeps."""
        if isinstance(network := self.origin.get("network"), dict) and "architecture" in network:
            return EvolvedAs(network, self.origin.get("genome"))
        return EvolvedAs(plain(self.network.architecture), self.network.dump(self.genome))

    @property
    def circuit(self) -> Circuit:
        """The units that the genome decodes to."""
        return self._forward.circuit

    @property
    def weights(self) -> Floats:
        """The weights of the circuit's SUM units, in order."""
        return self._forward.weights

    @property
    def contests(self) -> dict[str, Unit]:
        """For each output that modules compete for, the unit that decides."""
        return self._forward.contests

    @property
    def digest(self) -> str:
        """The SHA-256 of the file that `save` writes."""
        return hashlib.sha256(self.to_json().encode()).hexdigest()

    def reset(self) -> None:
        """Clear the memory, as at the start of an episode."""
        self._forward.reset()

    def step(self, observation: ArrayLike) -> NDArray[np.float64]:
        """Return the action for the next `period` seconds, of shape (outputs,), for an observation of shape (inputs,).

        Raises `ModevoError` for another shape or a value that is not a finite number. The memory is then untouched.
        """
        return self._forward.step(self._checked(observation))

    def _checked(self, observation: ArrayLike) -> NDArray[np.float64]:
        try:
            values = np.asarray(observation, np.float64)
        except (TypeError, ValueError):
            raise ModevoError(f"The observation is {observation!r:.80}; expected a list of numbers.") from None
        if values.shape != (len(self.inputs),):
            expected = f"{len(self.inputs)} values: {', '.join(names(self.inputs))}"
            raise ModevoError(f"The observation has shape {values.shape}; expected {expected}.")
        for port, value in zip(self.inputs, values.tolist(), strict=True):
            if not abs(value) < LARGEST_INPUT:
                raise ModevoError(f"The input {port.name} is {value}; expected a finite number. Stop the robot.")
        return values

    def winners(self) -> dict[str, int]:
        """Return, for each output that modules compete for, which one (from 0) had it in the last step."""
        return self._forward.winners()

    def to_json(self) -> str:
        """Return the text of the controller's file."""
        content = _File(
            self.period,
            self.inputs,
            self.outputs,
            self.network.architecture,
            self.network.dump(self.genome),
            self.task,
            self.test,
            self.origin,
        )
        return json_text(stored("controller", plain(content)))

    @classmethod
    def from_json(cls, text: str | bytes, source: str = "controller") -> "Controller":
        """Return the controller in the text of a file. Messages call it `source`."""
        content = parse(_File, check_format(parse_json(text, source), "controller", source), source)
        try:
            network = content.network.build(content.inputs, content.outputs)
        except SettingError as error:
            raise ModevoError(f"{source}: {error.within('network')}") from None
        genome = network.parse(content.genome, source)
        about = {name: getattr(content, name) for name in ("period", "task", "test", "origin")}
        return cls(network, genome, source=source, **about)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the controller's file, in place of any at `path`."""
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
    test: dict[str, Any] = field(default_factory=dict)
    origin: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.period <= 0:
            raise SettingError("period", f"is {self.period}; it must be above 0.")
        for key in ("inputs", "outputs"):
            if not getattr(self, key):
                raise SettingError(key, "is empty. Restore the file from a copy.")


def shipped_champions() -> dict[str, Path]:
    """Return the files of the champions that come with the package, by name."""
    return shipped("champions", "json")


def find_controller(name: str | os.PathLike[str], start: Path = Path()) -> Path | None:
    """Return the controller file that a path from `start` or a shipped champion's name stands for, if there is one.

    The user's own run or study goes before a shipped champion of its name, and is refused if it has no champion.
    """
    if champion := find_in_run(name, CHAMPION, start):
        return champion
    folder = start / Path(name).expanduser()
    if is_run(folder):
        raise ModevoError(
            f"{name}: is a run that has no champion yet. To finish it: {resume_command('evolve', folder)}"
        )
    if (folder / RECORD).is_file():
        raise ModevoError(f"{name}: is a study, with a champion for each run. Name one of {folder}/runs/*/seed-*.")
    return find(name, shipped_champions(), start)


def load_controller(path: str | os.PathLike[str]) -> Controller:
    """Open a controller file, a run folder's champion, or a shipped champion by its name, such as `khepera`."""
    file = find_controller(path) or Path(path).expanduser()
    if file.is_dir():
        raise ModevoError(f"{path}: is a folder with no {CHAMPION}. Name a controller file, or the folder of a run.")
    if not file.exists() and path == file.stem:
        raise ModevoError(f"{path}: is neither a file nor a shipped champion. {suggest(path, shipped_champions())}")
    try:
        return Controller.from_json(read_bytes(file), str(file))
    except ModevoError:
        refuse_other_kind(file, "controller")
        raise

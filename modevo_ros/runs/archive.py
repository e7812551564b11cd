"""A run's `archive.json`: the elites of MAP-Elites or the front of NSGA-II, each of which can become a controller."""

import functools
import math
import os
from dataclasses import dataclass
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np

from modevo_ros.errors import ModevoError, suggest
from modevo_ros.files.formats import check_format, stored
from modevo_ros.files.reading import parse_json, read_bytes
from modevo_ros.files.schema import Place, SettingError, parse, parse_at, plain
from modevo_ros.files.writing import json_text, write_file
from modevo_ros.networks.controller import CHAMPION, Controller, load_controller
from modevo_ros.networks.network import COSTS, Architecture, Genomes, Network
from modevo_ros.networks.saving import decode, encode
from modevo_ros.resources import is_run, resume_command
from modevo_ros.runs.champion import genome_digest, read_champion
from modevo_ros.runs.config import Config
from modevo_ros.runs.folder import ARCHIVE
from modevo_ros.runs.problem import Problem
from modevo_ros.runs.protocol import unseen_seeds
from modevo_ros.search.members import Axis, Column, Members, mean_values
from modevo_ros.tasks.catalog import OwnCode, choose_task

TESTED = "test_"
"""The start of the name of a column that is of unseen episodes."""


@dataclass(frozen=True)
class _File:
    champion: str  # its `genome_digest`. The champion's file has the network, the ports and the task
    test_episodes: int
    axes: tuple[Axis, ...]
    columns: dict[str, Any]
    genomes: Any

    def __post_init__(self) -> None:
        lengths = {len(column) if isinstance(column, list) else 0 for column in self.columns.values()}
        if len(lengths) != 1 or 0 in lengths or any(axis.name not in self.columns for axis in self.axes):
            raise SettingError("columns", "is damaged. Restore the file from a copy.")


def write_archive(folder: Path, members: Members, config: Config, workers: int) -> None:
    """Test the members on the champion's protocol, and write them beside the champion that the folder has.

    All together get as many episodes as the candidates for champion would, and each at least one.
    """
    problem, protocol, network = Problem.of(config, workers), config.protocol, config.built_network
    share = config.test_episodes * config.selection.candidates // len(members)
    episodes = 1 if protocol.deterministic else min(max(share, 1), config.test_episodes)
    scores = problem.score(members.genomes, np.tile(unseen_seeds(config.seed, episodes), (len(members), 1)), protocol)
    tested = mean_values(network, members.genomes, scores, [axis for axis in members.axes if axis.name not in COSTS])
    columns = members.values | {TESTED + name: column for name, column in tested.items()}
    content = {
        "champion": genome_digest(read_champion(folder)),
        "test_episodes": episodes,
        "axes": plain(members.axes),
        "columns": {name: [*map(_finite, np.asarray(column).tolist())] for name, column in columns.items()},
        "genomes": encode(members.genomes, network),
    }
    write_file(folder / ARCHIVE, json_text(stored("archive", content), indent=None))


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None


class Archive:
    """The genomes that a run kept beside its champion. Members are numbered from 0.

    Attributes:
        columns: Each member's values by name, of shape (members,). `fitness`, `success`, the descriptors and the
            objectives are of the episodes that the search saw. Those that start with `test_` are of unseen ones.
        axes: The descriptors or objectives, by `name`.
        test_episodes: How many unseen episodes each member ran.
    """

    def __init__(self, folder: Path) -> None:
        self._folder, self._source = folder, str(folder / ARCHIVE)
        data = parse_json(read_bytes(folder / ARCHIVE, limit=None), self._source)
        self._file = parse(_File, check_format(data, "archive", self._source), self._source)
        self.axes, self.test_episodes = self._file.axes, self._file.test_episodes
        try:
            self.columns: dict[str, Column] = {name: np.array(of, float) for name, of in self._file.columns.items()}
        except (TypeError, ValueError):
            raise ModevoError(f"{self._source}: columns is damaged. Restore the file from a copy.") from None

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def rows(self) -> list[tuple[Any, ...]]:
        """Return each member's number and its value in each of the `columns`; None for one that is not finite."""
        return list(zip(range(len(self)), *self._file.columns.values(), strict=True))

    @functools.cached_property
    def _champion(self) -> Controller:
        if genome_digest(read_champion(self._folder)) != self._file.champion:
            raise ModevoError(f"{self._folder / CHAMPION}: is not the champion of the archive beside it. Restore it.")
        return load_controller(self._folder / CHAMPION)

    @functools.cached_property
    def _network(self) -> Network:
        champion = self._champion
        settings = parse_at(Architecture, champion.evolved_as.network, Place(champion.source, "origin.network"))
        return settings.build(champion.inputs, champion.outputs)

    @functools.cached_property
    def genomes(self) -> Genomes:
        """The members' genomes; for a fixed network, of shape (members, genes)."""
        genomes = self._network.checked(decode(self._file.genomes, self._network, self._source))
        if len(genomes) != len(self):
            raise ModevoError(f"{self._source}: has {len(genomes)} genomes for {len(self)} members. Restore it.")
        return genomes

    def nearest(self, **values: float) -> int:
        """Return the member that is nearest to some values, as in `x=0.9, y=0.1`, each scaled by its column's range."""
        distances = np.zeros(len(self))
        for name, value in values.items():
            if name not in self.columns:
                raise ModevoError(f"{self._source}: has no column '{name}'. {suggest(name, self.columns)}")
            if not (isinstance(value, Real) and math.isfinite(value)):
                raise ModevoError(f"{name} is {value!r}; expected a number.")
            column = np.ma.masked_invalid(self.columns[name])
            distances += np.ma.filled(((column - value) / (np.ma.ptp(column) or 1)) ** 2, np.inf)
        return int(distances.argmin())

    def check(self, member: int) -> None:
        """Raise `ModevoError` unless the archive has a member of this number."""
        if not (isinstance(member, Integral) and 0 <= member < len(self)):
            raise ModevoError(f"{self._source}: has no member {member!r}. Its members are 0 to {len(self) - 1}.")

    def controller(self, member: int) -> Controller:
        """Return a member as a `Controller`, which can be saved, tested and put on a robot like the champion."""
        self.check(member)
        like, origin = self._champion, self._champion.origin | {"member": int(member)}
        genome = self._network.parse(self._network.dump(self.genomes[member]), self._source)
        return Controller(self._network, genome, period=like.period, task=like.task, test=like.test, origin=origin)


def load_archive(run: str | os.PathLike[str], *, task: OwnCode = None) -> Archive:
    """Open the archive or the front of a finished run.

    Args:
        run: The run's folder.
        task: The file or class of the run's network, if that is your own. Only genomes and controllers need it.
    """
    folder = Path(run).expanduser()
    if not (folder / ARCHIVE).is_file():
        if not is_run(folder):
            raise ModevoError(f"{run}: is not the folder of a run. Name one that map_elites or nsga2 made.")
        if not (folder / CHAMPION).exists():
            raise ModevoError(f"{run}: has no archive until it finishes. To go on: {resume_command('evolve', folder)}")
        raise ModevoError(f"{run}: has no {ARCHIVE}. Only a search such as map_elites or nsga2 keeps one.")
    choose_task(task)
    return Archive(folder)

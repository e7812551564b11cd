"""The episodes of one evaluation: handed out in shares, and gathered into a tally."""

import functools

import numpy as np
from numpy.typing import NDArray

from modevo_ros.errors import ModevoError
from modevo_ros.kernels.layout import Floats
from modevo_ros.networks.circuit import Circuit, scaling_of
from modevo_ros.networks.network import Genomes, Runnable
from modevo_ros.networks.side_by_side import SideBySide
from modevo_ros.tasks.seeds import PURPOSE_SHIFT, Purpose, Seeds
from modevo_ros.tasks.stepwise.player import EPISODE, OPENING, Results, Share
from modevo_ros.tasks.tally import Tally
from modevo_ros.tasks.task import Task


class Episodes:
    """One for each of `seeds`, of shape (genomes, episodes). They are numbered along its rows.

    Attributes:
        unclaimed: How many have not been handed out.
        unfinished: How many have no result yet.
    """

    def __init__(
        self, task: Task, network: Runnable, genomes: Genomes, seeds: Seeds, forward: type[SideBySide]
    ) -> None:
        if len(genomes) != len(seeds):
            raise ModevoError(f"{len(genomes)} genomes need as many rows of seeds, not {len(seeds)}.")
        self._batch, self._seeds, self._measures = network.batch(genomes), seeds, task.measures
        self._scaling, self._forward = scaling_of(network.inputs, network.outputs), forward
        by_circuit = np.argsort(self._batch.code_start, kind="stable")
        self._order = np.arange(seeds.size).reshape(seeds.shape)[by_circuit].ravel()
        self._results = np.empty((seeds.size, 0))
        self.unclaimed = self.unfinished = seeds.size

    def claim(self, count: int) -> Share:
        """Return the next `count` episodes, or as many as are left."""
        numbers = self._order[len(self._order) - self.unclaimed :][:count]
        self.unclaimed -= len(numbers)
        circuits: dict[int, Circuit] = {}

        @functools.cache
        def decode(genome: int) -> tuple[Circuit, Floats]:
            circuit, weights = self._batch.decoded(genome)
            return circuits.setdefault(self._batch.code_start[genome], circuit), weights

        decoded = [decode(genome) for genome in (numbers // self._seeds.shape[1]).tolist()]
        return Share(numbers.tolist(), self._seeds.flat[numbers].tolist(), decoded, self._scaling, self._forward)

    def record(self, results: Results) -> None:
        """Keep what a `Player` gave for a share."""
        rows = np.array(list(results.values()))
        if not self._results.size:  # the first shows how long a summary is
            self._results = np.empty((self._seeds.size, rows.shape[1]))
        self._results[list(results)] = rows
        self.unfinished -= len(results)

    def tally(self) -> Tally:
        """Return the results, of the shape of `seeds`."""
        steps, *measures = np.ascontiguousarray(self._results.T).reshape(-1, *self._seeds.shape)
        return Tally(steps, dict(zip(self._measures, measures, strict=False)))

    def summaries(self) -> NDArray[np.float64]:
        """Return the forward pass's `summary` of each episode, as a row."""
        return self._results[:, 1 + len(self._measures) :]

    def place_of(self, position: int) -> str:
        """Return the start of a sentence that says where a `Player` at this position is."""
        if position == OPENING:
            return "While it was being opened"
        number, step = divmod(position, EPISODE)
        (genome, episode), seed = divmod(number, self._seeds.shape[1]), int(self._seeds.flat[number])
        purpose = Purpose(seed >> PURPOSE_SHIFT).name.lower()
        whose = f" of genome {genome}" * (len(self._seeds) > 1)
        return f"In {f'step {step}' if step else 'the reset'} of {purpose} episode {episode + 1}{whose} (seed {seed})"

"""The episodes of one evaluation: handed out in shares, and gathered into a tally."""

import functools

import numpy as np
from numpy.typing import NDArray

from modevo_ros.kernels.layout import Floats
from modevo_ros.networks.circuit import Circuit, scaling_of
from modevo_ros.networks.network import Genomes, Runnable
from modevo_ros.tasks.seeds import PURPOSE_SHIFT, Purpose, Seeds
from modevo_ros.tasks.stepwise.player import EPISODE, OPENING, Share
from modevo_ros.tasks.tally import Tally
from modevo_ros.tasks.task import Task


class Episodes:
    """One for each of `seeds`, of shape (genomes, episodes). They are numbered along its rows.

    Attributes:
        unclaimed: How many have not been handed out.
        unfinished: How many have no result yet.
    """

    def __init__(self, task: Task, network: Runnable, genomes: Genomes, seeds: Seeds) -> None:
        self._batch, self._seeds, self._measures = network.batch(genomes), seeds, task.measures
        self._scaling = scaling_of(network.inputs, network.outputs)
        by_circuit = np.argsort(self._batch.code_start, kind="stable")
        self._order = np.arange(seeds.size).reshape(seeds.shape)[by_circuit].ravel()
        self._results = np.empty((seeds.size, 1 + len(task.measures)))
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
        return Share(numbers.tolist(), self._seeds.flat[numbers].tolist(), decoded, self._scaling)

    def record(self, share: Share, results: NDArray[np.float64]) -> None:
        """Keep what `Player.play` gave for a share."""
        self._results[share.numbers] = results
        self.unfinished -= len(results)

    def tally(self) -> Tally:
        """Return the results, of the shape of `seeds`."""
        steps, *measures = np.ascontiguousarray(self._results.T).reshape(-1, *self._seeds.shape)
        return Tally(steps, dict(zip(self._measures, measures, strict=True)))

    def place_of(self, position: int) -> str:
        """Return the start of a sentence that says where a `Player` at this position is."""
        if position == OPENING:
            return "While it was being opened"
        number, step = divmod(position, EPISODE)
        (genome, episode), seed = divmod(number, self._seeds.shape[1]), int(self._seeds.flat[number])
        purpose = Purpose(seed >> PURPOSE_SHIFT).name.lower()
        whose = f" of genome {genome}" * (len(self._seeds) > 1)
        return f"In {f'step {step}' if step else 'the reset'} of {purpose} episode {episode + 1}{whose} (seed {seed})"

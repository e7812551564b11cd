"""Any number of native episodes in lock-step, for a caller in Python that chooses their actions."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from modevo_ros.kernels.lanes import LANES
from modevo_ros.kernels.layout import Floats, allocate
from modevo_ros.tasks.state import SEED_ROW, count_rows, measure_rows, row_of
from modevo_ros.tasks.tally import Tally
from modevo_ros.tasks.task import Task


class ManyEpisodes:
    """`count` places, each for one episode after another. An episode is the same as its seed's in `NativeWorld`.

    The places are the lanes of blocks, and each array has the shape (blocks, rows, `LANES`). A last block is where
    episodes are reset, so that no other episode draws a random number for that.
    """

    def __init__(self, task: Task, count: int) -> None:
        blocks, self._count = -(-count // LANES) + 1, count
        self._state, self._observation, self._action = (
            allocate(blocks * rows * LANES).reshape(blocks, rows, LANES)
            for rows in (count_rows(task), len(task.inputs), len(task.outputs))
        )
        self._rows, self._done_row = measure_rows(task), row_of(task, "done")
        self._reset = task.reset.bind(task.packed, self._state[-1])
        *self._sense, self._sense_anew = (
            task.sense.bind(task.packed, *memory) for memory in zip(self._state, self._observation, strict=True)
        )
        self._act = [task.act.bind(task.packed, self._state[block], self._action[block]) for block in range(blocks - 1)]
        self._referee = [task.referee.bind(task.packed, state) for state in self._state[:-1]]
        self._blocks, self._lanes = np.divmod(np.arange(count), LANES)

    def begin(self, places: NDArray[np.intp], seeds: Sequence[int]) -> None:
        """Begin the episodes with these 32-bit seeds in these places."""
        for first in range(0, len(places), LANES):
            chosen = places[first : first + LANES]
            self._state[-1] = 0
            self._state[-1, SEED_ROW].view(np.uint32)[: len(chosen)] = seeds[first : first + LANES]
            self._reset()
            self._sense_anew()
            for memory in (self._state, self._observation):
                memory[self._blocks[chosen], :, self._lanes[chosen]] = memory[-1, :, : len(chosen)].T

    def step(self, actions: Floats) -> None:
        """Apply actions of shape (count, outputs) for one control step."""
        self._action[self._blocks, :, self._lanes] = actions
        for act in self._act:
            act()
        self._state[:-1, self._rows["steps"]] += 1
        for referee, sense in zip(self._referee, self._sense, strict=True):
            referee()
            sense()

    def observations(self) -> Floats:
        """Return a new array of shape (count, inputs)."""
        return self._observation[self._blocks, :, self._lanes]

    def done(self) -> NDArray[np.bool_]:
        """Return whether the task's rules have ended each episode, of shape (count,)."""
        return self._row(self._done_row) != 0

    def tally(self) -> Tally:
        """Return the steps and the measures so far, of shape (count,)."""
        measures = {name: self._row(row).astype(np.float64) for name, row in self._rows.items()}
        return Tally(measures.pop("steps"), measures)

    def _row(self, row: int | None) -> Floats:
        return self._state[:-1, row].ravel()[: self._count]

"""`history.csv`, with a row for each generation, and `statistics.csv`, with the search's own figures."""

import math
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from modevo_ros.errors import ModevoError
from modevo_ros.files.reading import read_bytes
from modevo_ros.runs.folder import HISTORY, STATISTICS
from modevo_ros.tasks.scores import Scores


class Generation(NamedTuple):
    generation: int  # from 0
    evaluations: int  # genomes scored so far
    episodes: int  # training episodes so far
    steps: int  # their live control steps
    best: float  # fitness on this generation's training episodes
    mean: float
    best_success: float  # the share of the best genome's episodes that succeeded; NaN if the task has no failures

    @classmethod
    def after(cls, before: "Generation | None", scores: Scores) -> "Generation":
        """Return the row of the generation that has these scores, of which at least one is finite."""
        fitness = scores.fitness
        best, scored = int(fitness.argmax()), fitness[fitness > -math.inf]
        number, evaluations, episodes, steps, *_ = before or (-1, 0, 0, 0)
        mean, success = float(scored.sum()) / len(scored), scores.success
        share = math.nan if success is None else int(np.count_nonzero(success[best])) / success.shape[1]
        return cls(number + 1, evaluations, episodes, steps, float(fitness[best]), mean, share).plus(scores)

    def plus(self, scores: Scores) -> "Generation":
        """Return this row with the work behind further scores counted."""
        number, evaluations, episodes, steps, *rest = self
        work = scores.steps
        return Generation(number, evaluations + len(work), episodes + work.size, steps + int(work.sum()), *rest)

    def line(self) -> str:
        return "{},{},{},{},{:.9g},{:.9g},{:.6g}".format(*self)


def history_rows(folder: Path) -> list[bytes]:
    """Return the whole lines of the history, without its header, unparsed. A run with no history yet has none."""
    path = folder / HISTORY
    return read_bytes(path, limit=None).split(b"\n")[1:-1] if path.exists() else []


def read_history(folder: Path) -> dict[str, NDArray[np.float64]]:
    """Return each column by name. A last row that is still being written is left out."""
    path = folder / HISTORY
    header, *rows = read_bytes(path, limit=None).split(b"\n")[:-1] or [b""]
    try:
        names = header.decode("utf-8-sig").strip().split(",") if rows else list(Generation._fields)
        table = np.loadtxt(rows, delimiter=",", ndmin=2) if rows else np.empty((0, len(names)))
        return dict(zip(names, table.T, strict=True))
    except ValueError as error:
        raise ModevoError(f"{path}: is damaged ({error}). Restore it from a copy.") from None


def read_statistics(folder: Path) -> dict[str, NDArray[np.float64]]:
    """Return each of the search's statistics by name, with a value for each generation. Most searches have none."""
    path, columns = folder / STATISTICS, defaultdict(list)
    try:
        for row in read_bytes(path, limit=None).decode().split("\n")[1:-1] if path.exists() else ():
            _, name, value = row.split(",")
            columns[name].append(float(value))
    except ValueError as error:
        raise ModevoError(f"{path}: is damaged ({error}). Restore it from a copy.") from None
    return {name: np.array(values) for name, values in columns.items()}

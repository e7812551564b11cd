"""`history.csv`: a row for each generation."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from modevo_ros.errors import ModevoError
from modevo_ros.files.reading import read_bytes
from modevo_ros.runs.folder import HISTORY, MAX_CHECKPOINT_BYTES


class Generation(NamedTuple):
    generation: int  # from 0
    evaluations: int  # genomes scored so far
    episodes: int  # training episodes so far
    steps: int  # their live control steps
    best: float  # fitness on this generation's training episodes
    mean: float
    best_success: float  # the share of the best genome's episodes that succeeded

    def line(self) -> str:
        return "{},{},{},{},{:.9g},{:.9g},{:.6g}".format(*self)


def read_history(folder: Path) -> dict[str, NDArray[np.float64]]:
    """Each column by name. A last row that is still being written is left out."""
    path = folder / HISTORY
    header, *rows = read_bytes(path, MAX_CHECKPOINT_BYTES).split(b"\n")[:-1] or [b""]
    try:
        names = header.decode("utf-8-sig").strip().split(",") if rows else list(Generation._fields)
        table = np.loadtxt(rows, delimiter=",", ndmin=2) if rows else np.empty((0, len(names)))
        return dict(zip(names, table.T, strict=True))
    except ValueError as error:
        raise ModevoError(f"{path}: is damaged ({error}). Restore it from a copy.") from None

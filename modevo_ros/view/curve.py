"""A run's learning curve, small enough to send whole however long the run is."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from modevo_ros.analysis.thinning import Thinning
from modevo_ros.errors import ModevoError
from modevo_ros.runs.folder import HISTORY

MOST_POINTS = 400  # ours: about one for each pixel

Point = tuple[int, float, float]
"""A generation, counted from 0, with its best and its mean fitness."""


@dataclass(frozen=True)
class Curve:
    """The curve so far.

    Attributes:
        points: Evenly spaced generations from the first, and then the latest.
        generations: How many the run is to have.
        stages: The first generation of each later stage, where the score may change.
    """

    points: list[Point]
    generations: int
    stages: list[int]

    def to_json(self) -> str:
        return json.dumps(vars(self))

    @classmethod
    def from_json(cls, text: str) -> Self:
        return cls(**json.loads(text))


class CurveRecorder:
    """Gathers a curve from a run's generations, in order. One thread may add while another calls `curve`."""

    def __init__(self) -> None:
        self._kept = Thinning[Point](1, MOST_POINTS)
        self._latest: Point | None = None
        self._bytes_read = 0
        self._columns: list[int] = []

    @property
    def generations(self) -> int:
        """How many generations it has been given."""
        return self._latest[0] + 1 if self._latest else 0

    def add(self, generation: int, best: float, mean: float) -> None:
        """Add the best and the mean fitness of the next generation, which is counted from 0."""
        self._latest = point = (generation, best, mean)
        self._kept.offer(generation, lambda: point)

    def read(self, folder: Path, *, until: int | None = None) -> None:
        """Add the complete rows that the history has gained since the last call, up to the generation `until`."""
        path = folder / HISTORY
        try:
            with path.open("rb") as file:
                file.seek(self._bytes_read)
                for line in file:
                    if not line.endswith(b"\n") or self.generations == until:
                        break
                    self._take(line.decode("utf-8-sig").strip().split(","))
                    self._bytes_read += len(line)
        except FileNotFoundError:
            pass  # before the first checkpoint
        except (ValueError, IndexError) as error:
            raise ModevoError(f"{path}: is damaged ({error}). Restore it from a copy.") from None

    def _take(self, cells: list[str]) -> None:
        """Take one line of the history. The first is the header, which says where the columns are."""
        if self._columns:
            generation, best, mean = (cells[column] for column in self._columns)
            self.add(int(generation), float(best), float(mean))
        else:
            self._columns = [cells.index(name) for name in ("generation", "best", "mean")]

    def curve(self, generations: int, stages: Iterable[Mapping[str, Any]]) -> Curve:
        """Return the curve so far, of a run whose config has these `generations` and `stages`."""
        points, latest = list(self._kept.items), self._latest
        if latest and latest not in points[-1:]:
            points.append(latest)
        return Curve(points, generations, [int(float(stage["from"])) for stage in stages])

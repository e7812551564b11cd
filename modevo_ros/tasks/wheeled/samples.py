"""Evorobot `.sample` files: infrared readings of one object, measured at every angle and distance."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from modevo_ros.errors import ModevoError
from modevo_ros.files.reading import read_bytes
from modevo_ros.files.writing import write_file
from modevo_ros.kernels.layout import Floats

MAX_CELLS = 2_000_000
MM = 0.001


@dataclass(frozen=True, eq=False)
class Samples:
    """A table of infrared readings from 0 to 1. `readings` has shape (distances, angles, sensors).

    At angle j of n, the object is 360·j/n degrees clockwise of the heading. Gaps run from the robot's rim to the
    object's surface, in metres.
    """

    readings: Floats
    first_gap: float
    gap_step: float


def write_samples(path: Path, samples: Samples) -> None:
    """Write a table as a `.sample` file."""
    distances, angles, sensors = samples.readings.shape
    lines = [f"{sensors} {angles} {distances} {samples.first_gap / MM:g} {samples.gap_step / MM:g}"]
    for distance, block in enumerate(samples.readings):
        lines += [f"TURN {distance}", *(" ".join(f"{value:.6f}" for value in row) for row in block)]
    write_file(path, "\n".join([*lines, "END\n"]))


def read_samples(path: Path) -> Samples:
    """Return the table in a `.sample` file, or raise `ModevoError` with the line that is wrong."""
    text = read_bytes(path).decode("utf-8-sig", errors="replace")
    lines = ((number, words) for number, line in enumerate(text.splitlines(), 1) if (words := line.split()))
    number = 0

    def error(problem: str) -> ModevoError:
        return ModevoError(f"{path}, line {number}: {problem}")

    def next_words(expected: str) -> list[str]:
        nonlocal number
        number, words = next(lines, (number, []))
        if not words:
            raise error(f"the file ends here, before {expected}. Restore it, or measure it again.")
        return words

    def numbers(count: int, expected: str) -> list[float]:
        words = next_words(expected)
        try:
            values = [float(word) for word in words]
        except ValueError:
            values = []
        if len(values) != count or not all(map(math.isfinite, values)):
            found = " ".join(words)[:60]
            fix = (
                "Use decimal points, and spaces between values."
                if "," in found
                else "Save it as UTF-8." * ("\0" in found)
            )
            raise error(f"found {found!r}; expected {expected}. {fix or 'Mend that line.'}")
        return values

    header = "five numbers: sensors, angles, distances, first gap and gap step in mm"
    *counts, first_gap, gap_step = numbers(5, header)
    if any(count < 1 or count % 1 for count in counts) or math.prod(counts) > MAX_CELLS or not 0.01 <= gap_step <= 1000:
        raise error(f"expected {header}, with at most {MAX_CELLS:,} readings and a step from 0.01 to 1000.")
    sensors, angles, distances = map(int, counts)
    readings = np.empty((distances, angles, sensors), np.float32)
    for distance in range(distances):
        if next_words(f"TURN {distance}")[0].upper() != "TURN":
            raise error(f"expected 'TURN {distance}'. The header promises {distances} blocks of {angles} lines.")
        for angle in range(angles):
            row = numbers(sensors, f"{sensors} readings for angle {angle + 1} of {angles}")
            if not 0 <= min(row) <= max(row) <= 1:
                raise error("a reading is outside 0 to 1. Divide raw readings by 1023.")
            readings[distance, angle] = row
    if next_words("END")[0].upper() != "END":
        raise error(f"expected 'END'. The header promises {distances} blocks of {angles} lines.")
    return Samples(readings, first_gap * MM, gap_step * MM)

"""The learning curve as SVG. matplotlib would take a tenth of a second for each picture."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from modevo_ros.analysis.colors import BLUE, ORANGE
from modevo_ros.view.curve import Curve

SERIES = {"best": BLUE, "mean": ORANGE}  # in the order of a point's values

# Ours. The plot's edges are in the SVG's units.
WIDTH, HEIGHT = 360, 200
LEFT, RIGHT, TOP, BOTTOM = 42, 352, 14, 180
TICKS = 5  # at most, along each axis
SHORTEST_AXIS = 10  # generations


def round_up(value: float) -> float:
    """Return the least number in the series ... 0.5, 1, 2, 5, 10, 20 ... that is not below a positive value."""
    power = 10.0 ** math.floor(math.log10(value))
    return next(digit * power for digit in (1, 2, 5, 10) if digit * power >= value * (1 - 1e-9))


def chart(curve: Curve) -> str:
    """Return an `svg` element of the curve. It is empty if the curve has no point that can be drawn."""
    points = np.array(curve.points, float).reshape(-1, 3)
    points = points[(np.abs(points) < 1e300).all(axis=1)]
    if not len(points):
        return ""
    latest = points[-1, 0]
    last = max(min(curve.generations, round_up(max(latest + 1, SHORTEST_AXIS))), latest, 1)
    low, high = _fitness_range(points)

    def across(generation: Any) -> Any:
        return np.interp(generation, (0, last), (LEFT, RIGHT))

    def down(fitness: Any) -> Any:
        return np.interp(fitness, (low, high), (BOTTOM, TOP))

    parts = []
    for tick in _ticks(low, high):
        y = f"{down(tick):.1f}"
        parts.append(f'<line x1="{LEFT}" x2="{RIGHT}" y1="{y}" y2="{y}"/>')
        parts.append(f'<text x="{LEFT - 6}" y="{y}" dy="0.35em" text-anchor="end">{tick:.6g}</text>')
    for tick in _ticks(0, last, least=1):
        parts.append(f'<text x="{across(tick):.1f}" y="{BOTTOM}" dy="1.4em" text-anchor="middle">{tick:,.0f}</text>')
    for number, first in enumerate(curve.stages, 2):
        if first <= latest:
            x = f"{across(first):.1f}"
            parts.append(f'<line class="stage" x1="{x}" x2="{x}" y1="{TOP}" y2="{BOTTOM}"/>')
            label = f"stage {number}" if number == 2 else number  # the word once, so that close stages stay apart
            parts.append(f'<text x="{x}" y="{TOP - 4}" text-anchor="middle">{label}</text>')
    for column, (name, color) in reversed(list(enumerate(SERIES.items(), 1))):
        xs, ys = across(points[:, 0]).tolist(), down(points[:, column]).tolist()
        places = " ".join(map("{:.1f},{:.1f}".format, xs, ys))
        parts.append(f'<polyline class="{name}" stroke="{color}" points="{places}"/>')
        parts.append(f'<circle cx="{xs[-1]:.1f}" cy="{ys[-1]:.1f}" r="2.5" fill="{color}"/>')
    label = "Fitness by generation"
    return f'<svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="{label}">{"".join(parts)}</svg>'


def _fitness_range(points: NDArray[np.float64]) -> tuple[float, float]:
    low, high = float(points[:, 1:].min()), float(points[:, 1:].max())
    margin = max(0.04 * (high - low), 1e-5 * max(abs(low), abs(high))) or 1.0
    return low - margin, high + margin


def _ticks(low: float, high: float, least: float = 0.0) -> list[float]:
    """Return round values from `low` to `high`, which are `least` or more apart."""
    step = max(round_up((high - low) / TICKS), least)
    return [count * step for count in range(math.ceil(low / step), math.floor(high / step) + 1)]

"""A study's figures. A condition keeps its colour and dashes throughout."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from modevo_ros.analysis.colors import COLORS, INK
from modevo_ros.analysis.statistics import Sample
from modevo_ros.analysis.style import DASHES, new_figure

A_PANEL = len(DASHES)  # lines that can be told apart
MOST_PANELS = 6  # the rest are in the CSV files


class Line(NamedTuple):
    x: Sample
    y: Sample
    low: Sample | None = None
    high: Sample | None = None


class Dots(NamedTuple):
    """A value for each run, with their mean's interval."""

    values: Sample
    low: float
    high: float


def _label(name: str) -> str:
    return " " + textwrap.fill(name, 40)  # the space keeps a name that starts with _ in a legend


def line_figure(
    names: Sequence[str], lines: Mapping[str, Line], label: str, *, share: bool, steps: bool = False
) -> Figure:
    """`names` lists all conditions, also those with no line yet."""
    starts = range(0, min(len(names), A_PANEL * MOST_PANELS), A_PANEL)
    figure = new_figure(3.8 if len(starts) == 1 else 3.2 * len(starts))
    for start, (axes,) in zip(starts, figure.subplots(len(starts), sharey=True, squeeze=False), strict=True):
        for index, name in enumerate(names[start : start + A_PANEL]):
            if line := lines.get(name):
                look = {"color": COLORS[index], "linestyle": DASHES[index], "label": _label(name)}
                marker = "o" if len(line.x) == 1 else ""
                axes.plot(line.x, line.y, drawstyle="steps-post" if steps else "default", marker=marker, **look)
                if line.low is not None:
                    axes.fill_between(line.x, line.low, line.high, color=COLORS[index], alpha=0.14, linewidth=0)
        axes.set(xlabel="generation", ylabel=textwrap.fill(label, 38))
        axes.locator_params(axis="x", integer=True)
        axes.grid(axis="y", alpha=0.25)
        if share:
            axes.set_ylim(-0.02, 1.02)
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        if axes.lines:
            axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), handlelength=3, fontsize=9)
    return figure


def _rows(names: Sequence[str], panels: int) -> tuple[Figure, Any]:
    """Panels side by side, with a row for each condition."""
    labels = [_label(name) for name in names[: A_PANEL * MOST_PANELS]]
    lines = max(label.count("\n") for label in labels)
    figure = new_figure(1.1 + (0.42 + 0.12 * lines) * len(labels))
    row = figure.subplots(1, panels, sharey=True, squeeze=False)[0]
    row[0].set_yticks(range(len(labels)), labels)
    row[0].set_ylim(len(labels) - 0.4, -0.6)
    return figure, row


def dot_figure(names: Sequence[str], panels: Mapping[str, Mapping[str, Dots]], shares: Sequence[bool]) -> Figure:
    """A panel for each key of `panels`, which labels its axis."""
    figure, row = _rows(names, len(panels))
    for axes, (label, panel), share in zip(row, panels.items(), shares, strict=True):
        for index, name in enumerate(names[: A_PANEL * MOST_PANELS]):
            if dots := panel.get(name):
                jitter = np.linspace(-0.3, 0.1, len(dots.values) + 2)[1:-1]
                axes.plot(dots.values, index + jitter, "o", color=COLORS[index % A_PANEL], ms=4, alpha=0.6, mew=0)
                axes.plot([dots.low, dots.high], [index + 0.27] * 2, color=INK, linewidth=1.6)
                axes.plot(dots.values.mean(), index + 0.27, "D", color=INK, ms=4)
        axes.set_xlabel(label)
        axes.locator_params(axis="x", nbins=5)
        axes.grid(axis="x", alpha=0.25)
        if share:
            axes.set_xlim(-0.04, 1.04)
            axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure


def count_figure(names: Sequence[str], worlds: Mapping[str, Mapping[str, tuple[int, int]]]) -> Figure:
    """A panel for each world, with each condition's (passed, runs)."""
    figure, row = _rows(names, len(worlds))
    for axes, (world, counts) in zip(row, worlds.items(), strict=True):
        most = max(runs for _, runs in counts.values())
        for index, name in enumerate(names[: A_PANEL * MOST_PANELS]):
            if name in counts:
                passed, runs = counts[name]
                axes.barh(index, runs, 0.6, color="#eceef0")
                axes.barh(index, passed, 0.6, color=COLORS[index % A_PANEL])
                axes.text(runs + 0.02 * most, index, f"{passed}/{runs}", va="center")
        axes.set(xlabel=f"champions that pass, {world}", xlim=(0, 1.25 * most))
        axes.set_xticks(sorted({0, most // 2, most}))
    return figure

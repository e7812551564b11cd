"""A study's figures. A condition keeps its colour and dashes throughout."""

import math
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from modevo_ros.analysis.colors import COLORS, INK
from modevo_ros.analysis.report.panels import STYLES, Panel
from modevo_ros.analysis.statistics import Sample
from modevo_ros.analysis.style import DASHES, new_figure

TITLE_LINE = 0.17  # inches


class Line(NamedTuple):
    """A curve, and perhaps the band of its interval. Each array has the shape (points,)."""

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


def _look(index: int) -> dict[str, Any]:
    """Return the colour and the dashes of the condition at this index in its panel."""
    return {"color": COLORS[index % STYLES], "linestyle": DASHES[index % STYLES]}


class _Grid:
    """The rows and columns in which the panels of a study with several factors stand."""

    def __init__(self, panels: Sequence[Panel]) -> None:
        self.columns = min(len(panels), 2 if len(panels) == 4 else 3 if len(panels) in (3, 5, 6, 9) else 4)
        self.rows = math.ceil(len(panels) / self.columns)
        width = 100 // self.columns
        self.titles = ["\n".join(textwrap.fill(line, width) for line in panel.title.split("\n")) for panel in panels]
        self.title_height = TITLE_LINE * max(title.count("\n") + bool(title) for title in self.titles)

    def fill(self, figure: Any) -> list[Axes]:
        """Return titled axes in a figure or subfigure, one for each panel, which share their scales."""
        cells = list(figure.subplots(self.rows, self.columns, sharex=True, sharey=True, squeeze=False).flat)
        for axes, title in zip(cells, self.titles, strict=False):
            axes.set_title(title, fontsize=9)
        for index in range(len(self.titles), len(cells)):
            cells[index].remove()
            cells[index - self.columns].tick_params(labelbottom=True)
        return cells[: len(self.titles)]


def line_figure(
    panels: Sequence[Panel], lines: Mapping[str, Line], label: str, *, share: bool, steps: bool = False
) -> Figure:
    """Return a figure of lines over the generations. `share` says that their values run from 0 to 1."""
    figure, drawn = _line_grid(panels, label) if len(panels) > 1 else _line_column(panels[0], label)
    for axes, panel in drawn:
        for index, name in enumerate(panel.members):
            if line := lines.get(name or ""):
                look: Any = _look(index) | {
                    "marker": "o" if len(line.x) == 1 else "",
                    "label": _label(panel.labels[index]),
                }
                axes.plot(line.x, line.y, drawstyle="steps-post" if steps else "default", **look)
                if line.low is not None and line.high is not None:
                    axes.fill_between(line.x, line.low, line.high, color=look["color"], alpha=0.14, linewidth=0)
        axes.locator_params(axis="x", integer=True, nbins="auto" if len(panels) < 3 else 4)
        axes.grid(axis="y", alpha=0.25)
        if share:
            axes.set_ylim(-0.02, 1.02)
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        if len(panels) == 1 and axes.lines:
            axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), handlelength=3, fontsize=9)
    return figure


def _line_column(panel: Panel, label: str) -> tuple[Figure, list[tuple[Axes, Panel]]]:
    """Return a figure of stacked axes, and each of them with as many of the conditions as can be told apart."""
    parts = [slice(first, first + STYLES) for first in range(0, len(panel.members), STYLES)]
    figure = new_figure(3.8 if len(parts) == 1 else 3.2 * len(parts))
    column = figure.subplots(len(parts), sharey=True, squeeze=False)[:, 0]
    for axes in column:
        axes.set(xlabel="generation", ylabel=textwrap.fill(label, 38))
    chunks = [Panel("", panel.labels[part], panel.members[part]) for part in parts]
    return figure, list(zip(column, chunks, strict=True))


def _line_grid(panels: Sequence[Panel], label: str) -> tuple[Figure, list[tuple[Axes, Panel]]]:
    """Return a figure with one legend over a grid of axes, and each of those with its panel."""
    grid, labels = _Grid(panels), [_label(label) for label in panels[0].labels]
    columns = min(len(labels), max(90 // (8 + max(len(line) for text in labels for line in text.split("\n"))), 1))
    height = grid.rows * (grid.title_height + (2.6 if grid.rows == 1 else 1.7))
    figure = new_figure(height + 0.5 + 0.22 * math.ceil(len(labels) / columns))
    cells = grid.fill(figure)
    handles = [Line2D([], [], **_look(index)) for index in range(len(labels))]
    figure.legend(handles, labels, loc="outside upper center", ncols=columns, handlelength=3, fontsize=9)
    figure.supxlabel("generation", fontsize=10)
    figure.supylabel(label, fontsize=10)
    return figure, list(zip(cells, panels, strict=True))


def _row_axes(panels: Sequence[Panel], subjects: Sequence[str]) -> tuple[Figure, Iterator[tuple[str, Axes, Panel]]]:
    """Return a figure with a row for each condition, and its axes for each subject and panel."""
    grid, labels = _Grid(panels), [_label(label) for label in panels[0].labels]
    lines = max(label.count("\n") for label in labels)
    if len(panels) == 1:
        figure = new_figure(1.1 + (0.42 + 0.12 * lines) * len(labels))
        blocks = [[axes] for axes in figure.subplots(1, len(subjects), sharey=True, squeeze=False)[0]]
        for (axes,), subject in zip(blocks, subjects, strict=True):
            axes.set_xlabel(subject)
    else:
        height = 0.6 + grid.rows * (0.2 + grid.title_height + (0.28 + 0.12 * lines) * len(labels))
        figure, blocks = new_figure(height * len(subjects), 10 if grid.columns > 2 else 8), []
        for part, subject in zip(figure.subfigures(len(subjects), squeeze=False)[:, 0], subjects, strict=True):
            blocks.append(grid.fill(part))
            part.supxlabel(subject, fontsize=10)
    for first, *_ in blocks:
        first.set_yticks(range(len(labels)), labels)
        first.set_ylim(len(labels) - 0.4, -0.6)
    cells = zip(subjects, blocks, strict=True)
    return figure, ((subject, *cell) for subject, block in cells for cell in zip(block, panels, strict=True))


def dot_figure(panels: Sequence[Panel], subjects: Mapping[str, Mapping[str, Dots]], shares: Sequence[str]) -> Figure:
    """Return a figure of each condition's dots for each subject. Those in `shares` run from 0 to 1."""
    figure, cells = _row_axes(panels, list(subjects))
    for subject, axes, panel in cells:
        for index, name in enumerate(panel.members):
            if dots := subjects[subject].get(name or ""):
                jitter = np.linspace(-0.3, 0.1, len(dots.values) + 2)[1:-1]
                axes.plot(dots.values, index + jitter, "o", color=_look(index)["color"], ms=4, alpha=0.6, mew=0)
                axes.plot([dots.low, dots.high], [index + 0.27] * 2, color=INK, linewidth=1.6)
                axes.plot(dots.values.mean(), index + 0.27, "D", color=INK, ms=4)
        axes.locator_params(axis="x", nbins=5 if len(panels) < 3 else 3)
        axes.grid(axis="x", alpha=0.25)
        if subject in shares:
            axes.set_xlim(-0.04, 1.04)
            axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure


def count_figure(panels: Sequence[Panel], subjects: Mapping[str, Mapping[str, tuple[int, int]]]) -> Figure:
    """Return a figure of each condition's (passed, runs) for each subject."""
    figure, cells = _row_axes(panels, list(subjects))
    for subject, axes, panel in cells:
        most = max(runs for _, runs in subjects[subject].values())
        for index, name in enumerate(panel.members):
            if count := subjects[subject].get(name or ""):
                passed, runs = count
                axes.barh(index, runs, 0.6, color="#eceef0")
                axes.barh(index, passed, 0.6, color=_look(index)["color"])
                axes.text(runs + 0.02 * most, index, f"{passed}/{runs}", va="center")
        axes.set_xlim(0, (1.25 if len(panels) < 3 else 1.4) * most)
        axes.set_xticks(sorted({0, most // 2, most}))
    return figure

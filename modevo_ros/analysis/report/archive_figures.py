"""Figures of archives and fronts, and what the fronts of several runs attain."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from modevo_ros.analysis.colors import BLUE, GREY, INK, ORANGE
from modevo_ros.analysis.statistics import Sample
from modevo_ros.analysis.style import new_figure
from modevo_ros.runs.archive import TESTED, Archive
from modevo_ros.search.members import Axis


def is_front(archive: Archive) -> bool:
    """Return whether the axes are several objectives, and not descriptors of behaviour."""
    return len(archive.axes) > 1 and all(axis.sign for axis in archive.axes)


def _tested(archive: Archive, axis: Axis) -> Sample:
    """Return an axis's values on unseen episodes. A network's cost has no others."""
    return archive.columns.get(TESTED + axis.name, archive.columns[axis.name])


def _label(axis: Axis) -> str:
    return axis.name + {1: " (higher is better)", -1: " (lower is better)", 0: ""}[axis.sign]


def _draw_grid(axes: Axes, archive: Archive, scale: Any) -> Any:
    """Draw the best fitness in each cell of the first two descriptors."""
    across, up = archive.axes[:2]
    columns, rows, *_ = np.unravel_index(archive.columns["cell"].astype(int), [axis.cells for axis in archive.axes])
    best = np.full((up.cells, across.cells), np.nan)
    np.fmax.at(best, (rows, columns), archive.columns["fitness"])
    extent: Any = (across.low, across.high, up.low, up.high)
    return axes.imshow(best, origin="lower", extent=extent, aspect="auto", interpolation="none", **scale)


def _draw_behaviours(axes: Axes, archive: Archive, scale: Any) -> Any:
    """Draw the members by their first two axes, or by their one and their fitness. Return what has the colours."""
    across, up = [*archive.axes, Axis("fitness"), Axis("fitness")][:2]
    axes.set(xlabel=across.name, ylabel=up.name, box_aspect=1)
    if up.cells:
        return _draw_grid(axes, archive, scale)
    for axis, set_limits in ((across, axes.set_xlim), (up, axes.set_ylim)):
        if axis.low is not None:
            set_limits(axis.low, axis.high)
    x, y, fitness = (archive.columns[name] for name in (across.name, up.name, "fitness"))
    return axes.scatter(x, y, 8, fitness, linewidths=0, rasterized=len(x) > 5000, **scale)


def _draw_front(axes: Axes, archive: Archive) -> None:
    up, across = archive.axes[:2]
    axes.plot(archive.columns[across.name], archive.columns[up.name], "o", color=GREY, mfc="none", label="in training")
    axes.plot(_tested(archive, across), _tested(archive, up), "o", color=BLUE, ms=4, label="on unseen episodes")
    _name_front(axes, archive)


def _name_front(axes: Axes, archive: Archive) -> None:
    up, across = archive.axes[:2]
    axes.set(xlabel=_label(across), ylabel=_label(up))
    axes.locator_params(axis="x", integer=bool(np.all(archive.columns[across.name] % 1 == 0)))
    axes.grid(alpha=0.25)
    axes.legend(fontsize=8)


def attained(fronts: Sequence[Archive]) -> tuple[Sample, Sample]:
    """Return levels of the second objective, (levels,), and what each run attains in the first, (runs, levels).

    That is the test value of the member that training found best among those at least as good as the level. It is
    infinitely bad if there is none.
    """
    first, second = fronts[0].axes[:2]
    levels = np.unique(np.concatenate([front.columns[second.name] for front in fronts]))
    levels = levels[np.unique(np.linspace(0, len(levels) - 1, 200).round().astype(int))]
    values = np.full((len(fronts), len(levels)), -first.sign * np.inf)
    for row, front in zip(values, fronts, strict=True):
        usable = second.sign * (front.columns[second.name] - levels[:, None]) >= 0
        chosen = np.where(usable, first.sign * front.columns[first.name], -np.inf).argmax(axis=1)
        row[usable.any(axis=1)] = _tested(front, first)[chosen[usable.any(axis=1)]]
    return levels, values


def nearest_quantile(values: Sample, share: float) -> Sample:
    """Return one run's value in each column, so that none is a mean with infinity; NaN where it is not finite."""
    picked = np.quantile(values, share, axis=0, method="nearest")
    return np.where(np.isfinite(picked), picked, np.nan)


def _draw_fronts(axes: Axes, fronts: Sequence[Archive]) -> None:
    (up, across, *_), (levels, values) = fronts[0].axes, attained(fronts)
    x, y = (np.concatenate([_tested(front, axis) for front in fronts]) for axis in (across, up))
    axes.plot(x, y, "o", color=ORANGE, ms=3, alpha=0.5, mew=0, label="members of all runs", rasterized=len(x) > 5000)
    steps = "steps-post" if across.sign < 0 else "steps-pre"
    axes.plot(levels, nearest_quantile(values, 0.5), color=INK, drawstyle=steps, label="median run")
    _name_front(axes, fronts[0])


def archive_figure(runs: Mapping[str, Sequence[Archive]]) -> Figure:
    """Return a figure with a panel for each title. It shows the fronts of all its runs, or its first run's archive."""
    columns = min(len(runs), 2 if len(runs) == 4 else 3)
    rows = math.ceil(len(runs) / columns)
    figure = new_figure(rows * {1: 5.2, 2: 3.8, 3: 2.9}[columns], 6.5 if columns == 1 else 9)
    fitness = [first.columns["fitness"] for first, *_ in runs.values() if not is_front(first)]
    scale = {"vmin": min(map(np.min, fitness), default=0), "vmax": max(map(np.max, fitness), default=1)}
    colored: dict[Axes, Any] = {}
    shared: dict[tuple[Axis, ...], Axes] = {}
    for number, (title, archives) in enumerate(runs.items(), 1):
        like = shared.get(archives[0].axes)
        axes = shared[archives[0].axes] = figure.add_subplot(rows, columns, number, sharex=like, sharey=like)
        axes.set_title(textwrap.fill(title, 100 // columns), fontsize=9)
        if not is_front(archives[0]):
            colored[axes] = _draw_behaviours(axes, archives[0], scale)
        elif len(archives) == 1:
            _draw_front(axes, archives[0])
        else:
            _draw_fronts(axes, archives)
    if colored:
        figure.colorbar(next(iter(colored.values())), ax=list(colored), label="fitness in training", shrink=0.8)
    return figure

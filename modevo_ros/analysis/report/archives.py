"""What a report shows of archives and fronts, and of the statistics that a search keeps, such as its coverage."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from modevo_ros.analysis.colors import BLUE, GREY, INK, ORANGE
from modevo_ros.analysis.page import Page
from modevo_ros.analysis.report.figures import Line, line_figure
from modevo_ros.analysis.report.gather import Group
from modevo_ros.analysis.report.panels import Panel
from modevo_ros.analysis.report.sections import Sections, span
from modevo_ros.analysis.statistics import Sample, mean_interval
from modevo_ros.analysis.style import new_figure
from modevo_ros.runs.archive import TESTED, Archive
from modevo_ros.runs.folder import ARCHIVE
from modevo_ros.runs.history import read_statistics
from modevo_ros.search.members import Axis

MOST_DRAWN = 12  # conditions; the CSV file has all
MOST_LEVELS = 16  # rows of a table of fronts
_TRAINING = "These values are of the episodes that the search saw."


def _is_front(archive: Archive) -> bool:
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


def _quantile(values: Sample, share: float) -> Sample:
    """Return one run's value in each column, so that none is a mean with infinity; NaN where it is not finite."""
    picked = np.quantile(values, share, axis=0, method="nearest")
    return np.where(np.isfinite(picked), picked, np.nan)


def _draw_fronts(axes: Axes, fronts: Sequence[Archive]) -> None:
    (up, across, *_), (levels, values) = fronts[0].axes, attained(fronts)
    x, y = (np.concatenate([_tested(front, axis) for front in fronts]) for axis in (across, up))
    axes.plot(x, y, "o", color=ORANGE, ms=3, alpha=0.5, mew=0, label="members of all runs", rasterized=len(x) > 5000)
    steps = "steps-post" if across.sign < 0 else "steps-pre"
    axes.plot(levels, _quantile(values, 0.5), color=INK, drawstyle=steps, label="median run")
    _name_front(axes, fronts[0])


def archive_figure(runs: Mapping[str, Sequence[Archive]]) -> Figure:
    """Return a figure with a panel for each title. It shows the fronts of all its runs, or its first run's archive."""
    columns = min(len(runs), 2 if len(runs) == 4 else 3)
    rows = math.ceil(len(runs) / columns)
    figure = new_figure(rows * {1: 5.2, 2: 3.8, 3: 2.9}[columns], 6.5 if columns == 1 else 9)
    fitness = [first.columns["fitness"] for first, *_ in runs.values() if not _is_front(first)]
    scale = {"vmin": min(map(np.min, fitness), default=0), "vmax": max(map(np.max, fitness), default=1)}
    colored: dict[Axes, Any] = {}
    shared: dict[tuple[Axis, ...], Axes] = {}
    for number, (title, archives) in enumerate(runs.items(), 1):
        like = shared.get(archives[0].axes)
        axes = shared[archives[0].axes] = figure.add_subplot(rows, columns, number, sharex=like, sharey=like)
        axes.set_title(textwrap.fill(title, 100 // columns), fontsize=9)
        if not _is_front(archives[0]):
            colored[axes] = _draw_behaviours(axes, archives[0], scale)
        elif len(archives) == 1:
            _draw_front(axes, archives[0])
        else:
            _draw_fronts(axes, archives)
    if colored:
        figure.colorbar(next(iter(colored.values())), ax=list(colored), label="fitness in training", shrink=0.8)
    return figure


def _caption(archive: Archive) -> str:
    projected = " Only the first two axes are drawn." * (len(archive.axes) > 2)
    if _is_front(archive):
        return f"The members that no other beat on all objectives in training.{projected}"
    cells = " A white cell is empty." * any(axis.cells for axis in archive.axes[1:])
    return f"Each member of the archive, coloured by its fitness.{cells} {_TRAINING}{projected}"


def add_run_archive(page: Page, folder: Path) -> None:
    """Add a run's archive or front and its search's statistics, as far as it has them."""
    if (folder / ARCHIVE).exists():
        archive = Archive(folder)
        page.heading("The front" if _is_front(archive) else "The archive")
        page.figure("archive", archive_figure({"": [archive]}), _caption(archive))
        page.text(
            f"It has {len(archive):,} members. The columns that start with {TESTED} are of {archive.test_episodes} "
            "unseen episodes each. `modevo member` saves any member as a controller."
        )
        if len(archive) <= 50:
            page.table(("member", *archive.columns), archive.rows())
        page.data("members", ("member", *archive.columns), archive.rows())
    for number, (name, values) in enumerate(read_statistics(folder).items(), 1):
        lines = {name: Line(np.arange(len(values), dtype=float), values)}
        figure = line_figure([Panel("", [name], [name])], lines, name, share=name == "coverage")
        page.figure(f"statistic_{number}", figure, f"The search's {name} after each generation.")


def add_study_archives(sections: Sections) -> None:
    """Add the archives or fronts of a study's runs, and their searches' statistics, if they have any."""
    archives = {
        group.name: {run.seed: Archive(run.folder) for run in group.evolved if (run.folder / ARCHIVE).exists()}
        for group in sections.groups
    }
    archives = {name: by_seed for name, by_seed in archives.items() if by_seed}
    # One genome is all that a single objective leaves, and the champions' sections have that.
    runs = {name: list(by_seed.values()) for name, by_seed in archives.items() if max(map(len, by_seed.values())) > 1}
    page, drawn = sections.page, dict(list(runs.items())[:MOST_DRAWN])
    if drawn:
        page.heading("Archives and fronts")
        fronts = {name: of_runs for name, of_runs in drawn.items() if _is_front(of_runs[0])}
        caption = "A front's members are drawn at their values on unseen episodes. " * bool(fronts)
        caption += f"An archive is that of the condition's first run. {_TRAINING}" * (len(fronts) < len(drawn))
        page.figure("archives", archive_figure(drawn), caption)
        for name, of_runs in fronts.items():
            _add_attainment(page, name, of_runs)
    if archives:
        every = [(name, *item) for name, by_seed in archives.items() for item in by_seed.items()]
        columns = list(dict.fromkeys(column for *_, archive in every for column in archive.columns))
        rows = (
            (name, seed, member, *map(dict(zip(archive.columns, values, strict=True)).get, columns))
            for name, seed, archive in every
            for member, *values in archive.rows()
        )
        sections.data("members", ("condition", "seed", "member", *columns), rows)
    _add_statistics(sections)


def _add_attainment(page: Page, name: str, fronts: Sequence[Archive]) -> None:
    """Add a table of the median and the quartiles of what a condition's runs have `attained`."""
    (first, second, *_), (levels, values) = fronts[0].axes, attained(fronts)
    shown = np.unique(np.linspace(0, len(levels) - 1, MOST_LEVELS).round().astype(int))
    if len(levels) > MOST_LEVELS and second.sign < 0:  # a front bends most where it is cheapest
        shown = np.unique(np.geomspace(1, len(levels), MOST_LEVELS).round().astype(int)) - 1
    low, median, high = (_quantile(values, share) for share in (0.25, 0.5, 0.75))
    page.text(f"{name}: the {first.name} on unseen episodes of each run's best member within a bound on {second.name}.")
    columns = (f"{second.name}, at {'most' if second.sign < 0 else 'least'}", "Runs with such a member", "Median")
    rows = [(levels[at], int(np.isfinite(values[:, at]).sum()), median[at], low[at], high[at]) for at in shown]
    page.table((*columns, "Lower quartile", "Upper quartile"), rows)


def _add_statistics(sections: Sections) -> None:
    """Add a section for each statistic that the searches kept, such as coverage."""
    groups, rows = sections.groups, []
    names = dict.fromkeys(name for group in groups for run in group.evolved for name in run.statistics)
    for number, name in enumerate(names, 1):
        lines, samples = {}, {}
        for group in groups:
            if runs := [run for run in group.evolved if name in run.statistics]:
                curves = np.array([run.statistics[name] for run in runs])
                lines[group.name] = Line(group.bins[1:] - 1, curves.mean(axis=0), *mean_interval(curves))
                samples[group.name] = curves[:, -1]
                rows += [(group.name, run.seed, name, float(run.statistics[name][-1])) for run in runs]
        sections.page.heading(f"The search's {name}")
        figure = line_figure(sections.training_panels, lines, name, share=name == "coverage")
        sections.page.figure(f"statistic_{number}", figure, "Mean over runs, with its 95% bootstrap interval.")
        table = [(each, len(last), last.mean(), span(*mean_interval(last))) for each, last in samples.items()]
        sections.page.table(("Condition", "Runs", "Mean at the end", "95% interval"), table)
        sections.compare.means({f"The search's {name}": samples}, _grid_labels(groups, samples))
    if rows:
        sections.data("statistics", ("condition", "seed", "statistic", "value"), rows)


def _grid_labels(groups: Sequence[Group], among: Mapping[str, Any]) -> dict[str, str]:
    """Return a label for each condition. Only those with the same training and the same grid can be compared."""
    grids: dict[str, int] = {}
    labels = {}
    for group in groups:
        if group.name in among:
            grid = repr([group.condition.config["search"].get(key) for key in ("descriptors", "cells")])
            labels[group.name] = f"{group.training}, grid {grids.setdefault(grid, len(grids) + 1)}"
    return labels

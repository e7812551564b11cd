"""What a report shows of archives and fronts, and of the statistics that a search keeps, such as its coverage."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from modevo_ros.analysis.page import Page
from modevo_ros.analysis.report.archive_figures import archive_figure, attained, is_front, nearest_quantile
from modevo_ros.analysis.report.figures import Line, line_figure
from modevo_ros.analysis.report.gather import Group
from modevo_ros.analysis.report.panels import Panel
from modevo_ros.analysis.report.sections import Sections, format_interval
from modevo_ros.analysis.statistics import mean_interval
from modevo_ros.runs.archive import TESTED, Archive
from modevo_ros.runs.folder import ARCHIVE
from modevo_ros.runs.history import read_statistics

MOST_DRAWN = 12  # conditions; the CSV file has all
MOST_LEVELS = 16  # rows of a table of fronts
_TRAINING = "These values are of the episodes that the search saw."


def _caption(archive: Archive) -> str:
    projected = " Only the first two axes are drawn." * (len(archive.axes) > 2)
    if is_front(archive):
        return f"The members that no other beat on all objectives in training.{projected}"
    cells = " A white cell is empty." * any(axis.cells for axis in archive.axes[1:])
    return f"Each member of the archive, coloured by its fitness.{cells} {_TRAINING}{projected}"


def add_run_archive(page: Page, folder: Path) -> None:
    """Add a run's archive or front and its search's statistics, as far as it has them."""
    if (folder / ARCHIVE).exists():
        archive = Archive(folder)
        page.heading("The front" if is_front(archive) else "The archive")
        page.figure("archive", archive_figure({"": [archive]}), _caption(archive))
        page.text(
            f"It has {len(archive):,} members. The columns that start with {TESTED} are of {archive.test_episodes} "
            "unseen episodes each. `modevo member` saves any member as a controller."
        )
        if len(archive) <= 50:
            page.table(("member", *archive.columns), archive.rows())
        page.csv_file("members", ("member", *archive.columns), archive.rows())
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
        fronts = {name: of_runs for name, of_runs in drawn.items() if is_front(of_runs[0])}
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
        sections.csv_file("members", ("condition", "seed", "member", *columns), rows)
    _add_statistics(sections)


def _add_attainment(page: Page, name: str, fronts: Sequence[Archive]) -> None:
    """Add a table of the median and the quartiles of what a condition's runs have `attained`."""
    (first, second, *_), (levels, values) = fronts[0].axes, attained(fronts)
    shown = np.unique(np.linspace(0, len(levels) - 1, MOST_LEVELS).round().astype(int))
    if len(levels) > MOST_LEVELS and second.sign < 0:  # a front bends most where it is cheapest
        shown = np.unique(np.geomspace(1, len(levels), MOST_LEVELS).round().astype(int)) - 1
    low, median, high = (nearest_quantile(values, share) for share in (0.25, 0.5, 0.75))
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
        table = [
            (each, len(last), last.mean(), format_interval(*mean_interval(last))) for each, last in samples.items()
        ]
        sections.page.table(("Condition", "Runs", "Mean at the end", "95% interval"), table)
        sections.compare.means({f"The search's {name}": samples}, _grid_labels(groups, samples))
    if rows:
        sections.csv_file("statistics", ("condition", "seed", "statistic", "value"), rows)


def _grid_labels(groups: Sequence[Group], among: Mapping[str, Any]) -> dict[str, str]:
    """Return a label for each condition. Only those with the same training and the same grid can be compared."""
    grids: dict[str, int] = {}
    labels = {}
    for group in groups:
        if group.name in among:
            grid = repr([group.condition.config["search"].get(key) for key in ("descriptors", "cells")])
            labels[group.name] = f"{group.training}, grid {grids.setdefault(grid, len(grids) + 1)}"
    return labels

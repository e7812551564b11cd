"""The sections of a study's report. The run is the unit of every interval and test."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from modevo_ros.analysis.page import MISSING, Page, format_number
from modevo_ros.analysis.report.comparisons import FISHER, LOG_RANK, Comparisons
from modevo_ros.analysis.report.figures import Dots, Line, count_figure, dot_figure, line_figure
from modevo_ros.analysis.report.gather import Group, compared_generations
from modevo_ros.analysis.report.panels import STYLES, arrange
from modevo_ros.analysis.statistics import Sample, mean_interval
from modevo_ros.files.reading import scalar
from modevo_ros.files.tables import Rows
from modevo_ros.runs.results import wilson_interval
from modevo_ros.runs.study.record import Record

SUCCESS = "episodes that succeed"
MEASURES = {
    "best": "best fitness on training episodes",
    "mean": "mean fitness on training episodes",
    "best_success": "best genome's success rate in training",
}
_RESERVED = ("generations", "steps")  # keys of a config that are also columns of runs.csv


def world_title(world: str) -> str:
    """Return a world's name as a heading has it."""
    return "PyBullet" if world == "pybullet" else world


def _labelled(text: str, labels: Mapping[str, str], condition: str | None = None) -> str:
    """Return a condition's name, or other `text` about one, with its label if the conditions have several."""
    return f"{text} ({labels[condition or text]})" if len(set(labels.values())) > 1 else text


def _factor_cell(factor: str | None) -> Any:
    """Return a factor's value as a number if it is one, so that −1 is not taken for a formula."""
    return value if factor and type(value := scalar(factor)) in (int, float) else factor


def _factor_column(factor: str, column: str, columns: Sequence[str]) -> str:
    """Return the name of the CSV column for a factor of the condition that `column` names, beside these `columns`."""
    if column != "condition":
        return f"{column}.{factor}"
    return f"grid.{factor}" if factor in (*columns, *_RESERVED) else factor


def format_interval(low: Any, high: Any) -> str:
    """Return an interval as a table shows it."""
    return MISSING if math.isnan(low) else f"{format_number(float(low))} to {format_number(float(high))}"


def _dots(samples: Mapping[str, Sample]) -> dict[str, Dots]:
    return {name: Dots(values, *mean_interval(values)) for name, values in samples.items()}


def _close_up(lines: Mapping[str, Line]) -> dict[str, Line]:
    """Return the lines without their first twentieth, if the rest would fill under half the figure's height."""
    late = {
        name: Line(*(part[len(line.x) // 20 :] for part in line if part is not None)) for name, line in lines.items()
    }
    whole, rest = (np.concatenate([line.y for line in chosen.values()]) for chosen in (lines, late))
    whole, rest = whole[np.isfinite(whole)], rest[np.isfinite(rest)]
    return late if len(rest) and 0 < np.ptp(rest) < np.ptp(whole) / 2 else {}


class Sections:
    """Adds the sections of a study's report to a page. A section for which no run has data is left out."""

    def __init__(self, page: Page, record: Record, groups: list[Group]) -> None:
        self.page, self.record, self.groups, self.settings = page, record, groups, record.report
        self.protocols = {group.name: group.protocol for group in groups}
        self.trainings = {group.name: group.training for group in groups}
        self.test_panels, self.training_panels = arrange(groups, self.protocols), arrange(groups, self.trainings)
        self.worlds = dict.fromkeys(world for group in groups for run in group.outcomes for world in run.results)
        self.measure = MEASURES[self.settings.measure]
        self.compare = Comparisons(page, arrange(groups, {}))

    def _samples(self, values_of: Callable[[Group], list[Any]]) -> dict[str, Sample]:
        """Return the finite values of each condition that has any."""
        samples = {group.name: np.array(values_of(group), np.float64) for group in self.groups}
        return {name: values[finite] for name, values in samples.items() if (finite := np.isfinite(values)).any()}

    def csv_file(self, name: str, columns: Sequence[str], rows: Rows) -> None:
        """Save a table as CSV, with further columns for the factors of the conditions that each row names."""
        by_name = {group.name: group.condition.factors for group in self.groups}
        factors = list(dict.fromkeys(factor for own in by_name.values() for factor in own))
        added = {
            _factor_column(factor, column, columns): (at, factor)
            for at, column in enumerate(columns)
            if column in ("condition", "first", "second")
            for factor in factors
        }
        whole = (
            (*row, *(_factor_cell(by_name.get(row[at], {}).get(factor)) for at, factor in added.values()))
            for row in rows
        )
        self.page.csv_file(name, (*columns, *added), whole)

    def add_learning_curves(self) -> None:
        """Add each condition's mean learning curve, with its interval."""
        lines, rows, partial = {}, [], []
        for group in self.groups:
            curves = [outcome.curve for outcome in group.evolved or group.outcomes if len(outcome.curve)]
            if not curves:
                continue
            length, edges = min(map(len, curves)), group.bins
            values = np.array([curve[:length] for curve in curves])
            values[~np.isfinite(values)] = np.nan
            line = Line((edges[:-1] + edges[1:] - 1)[:length] / 2, values.mean(axis=0), *mean_interval(values))
            lines[group.name] = line
            points: Any = zip(*line, strict=True)  # type: ignore[arg-type]
            rows += [(group.name, len(curves), *point, group.training) for point in points]
            partial += [group.name] * (not group.evolved)
        if not lines:
            return
        self.page.heading("Learning curves")
        width = max(int(group.bins[1]) for group in self.groups)
        self.page.figure(
            "learning_curves",
            line_figure(self.training_panels, lines, self.measure, share=self.settings.measure == "best_success"),
            "Mean over runs, with its 95% bootstrap interval."
            + (f" A point is the mean of up to {width} generations." if width > 1 else "")
            + (f" From unfinished runs, as far as all have come: {', '.join(partial)}." if partial else ""),
        )
        if late := _close_up(lines):
            caption = "The same without the first generations, whose rise hides the rest."
            self.page.figure(
                "learning_curves_late", line_figure(self.training_panels, late, self.measure, share=False), caption
            )
        self.csv_file("learning_curves", ("condition", "runs", "generation", "mean", "low", "high", "training"), rows)

    def add_generations(self) -> None:
        """Add the training measure at each of the compared generations, and the tests between conditions."""
        subjects, threshold = {}, self.settings.threshold
        rows: list[tuple[Any, ...]] = []
        for at in compared_generations(self.record):
            samples = self._samples(lambda group, at=at: [run.at.get(at) for run in group.evolved])  # type: ignore[misc]
            subjects[f"Generation {at}"] = samples
            for name, values in samples.items():
                over = None if threshold is None else int(np.sum(values >= threshold))
                spread = values.min(), np.median(values), values.max(), values.mean(), *mean_interval(values)
                rows.append((at, name, len(values), *map(float, spread), over, self.trainings[name]))
        if not rows:
            return
        self.page.heading("By generation")
        self.page.text(f"The {self.measure}. These episodes chose the genome, so they flatter it; the tests do not.")
        columns = ("Generation", "Condition", "Runs", "Min", "Median", "Max", "Mean", "95% interval", "At threshold")
        shown = [
            (row[0], _labelled(row[1], self.trainings), *row[2:7], format_interval(row[7], row[8]), row[9])
            for row in rows
        ]
        self.page.table(columns, shown)
        self.compare.means(subjects, self.trainings)
        names = ("generation", "condition", "runs", "min", "median", "max", "mean", "low", "high", "at_threshold")
        self.csv_file("generations", (*names, "training"), rows)

    def add_threshold(self) -> None:
        """Add how soon each condition's runs reached the threshold, if the study has one."""
        groups = [group for group in self.groups if group.evolved]
        if self.settings.threshold is None or not groups:
            return
        samples, lines, rows = {}, {}, []
        shown = 1.1 * max(run.reached or 0 for group in groups for run in group.evolved) + 1  # all is flat after it
        for group in groups:
            reached = np.array([run.reached is not None for run in group.evolved])
            ends = [min(run.summary["generations"], group.generations) - 1 for run in group.evolved]
            when = np.array(
                [end if run.reached is None else run.reached for run, end in zip(group.evolved, ends, strict=True)]
            )
            x = np.unique([0, *when[reached], min(shown, group.generations - 1)])
            lines[group.name] = Line(x, np.searchsorted(np.sort(when[reached]), x, "right") / len(when))
            median = float(np.median(np.where(reached, when, np.inf)))
            first, last = (int(end(when[reached])) if reached.any() else None for end in (np.min, np.max))
            middle = median if math.isfinite(median) else "not reached"
            rows.append((_labelled(group.name, self.trainings), f"{reached.sum()} of {len(when)}", first, middle, last))
            samples[group.name] = when, reached
        self.page.heading("Generations to the threshold")
        self.page.figure(
            "threshold",
            line_figure(self.training_panels, lines, "runs that have reached the threshold", share=True, steps=True),
            f"The threshold is {self.settings.threshold:g} in the {self.measure}. A run that never reaches it "
            "counts as later than all that do.",
        )
        self.page.table(("Condition", "Runs that reach it", "Soonest", "Median", "Latest of those"), rows)
        self.compare.pairs("Generations to the threshold", samples, self.trainings, LOG_RANK)

    def add_tests(self) -> None:
        """Add a section for each world, with the champions' success rates and fitness on unseen episodes."""
        for world in self.worlds:
            title = world_title(world)
            success, fitness = (
                self._results(world, lambda test, key=key: test[key]) for key in ("success_rate", "mean_fitness")
            )
            subjects = {SUCCESS: _dots(success), "mean fitness": _dots(fitness)}
            counts = sorted({test["episodes"] for group in self.groups for test in group.tests(world)})
            self.page.heading(f"Champions on unseen episodes: {title}")
            if drawn := {subject: dots for subject, dots in subjects.items() if dots}:
                self.page.figure(
                    f"test_{re.sub(r'[^A-Za-z0-9]', '_', world)}",
                    dot_figure(self.test_panels, drawn, [SUCCESS]),
                    f"A dot is one run's champion over {' or '.join(map(str, counts))} episodes of the test protocol. "
                    "Under the dots: their mean, with its 95% bootstrap interval.",
                )
            tested, rows = [group for group in self.groups if group.tests(world)], []
            for group in tested:
                dots = [each.get(group.name) for each in subjects.values()]
                cells = [
                    cell
                    for d in dots
                    for cell in ((d.values.mean(), format_interval(d.low, d.high)) if d else (None, None))
                ]
                rows.append((_labelled(group.name, self.protocols), len(group.tests(world)), *cells))
            self.page.table(("Condition", "Runs", "Success rate", "95% interval", "Fitness", "95% interval"), rows)
            self._add_figures_and_failures(world, tested)
            self.compare.means({f"Success rate, {title}": success, f"Test fitness, {title}": fitness}, self.protocols)

    def _results(self, world: str, value_of: Callable[..., Any]) -> dict[str, Sample]:
        """Return each condition's sample of one value from its champions' results in a world."""
        return self._samples(lambda group: [value_of(test) for test in group.tests(world)])

    def _add_figures_and_failures(self, world: str, groups: list[Group]) -> None:
        """Add a table of the task's own figures and failures, for each condition and each baseline."""
        keys = dict.fromkeys(
            key for group in groups for test in group.tests(world) for key in figures_and_failures(test)
        )
        if not keys:
            return
        by_key = [self._results(world, lambda test, key=key: figures_and_failures(test).get(key)) for key in keys]
        rows: list[tuple[Any, ...]] = [
            (
                _labelled(group.name, self.protocols),
                *(m[group.name].mean() if group.name in m else None for m in by_key),
            )
            for group in groups
        ]
        for first in {group.protocol: group for group in reversed(groups)}.values():
            for baseline in first.tests(world)[0].get("baselines", {}):
                results = [each for test in first.tests(world) if (each := test.get("baselines", {}).get(baseline))]
                values = np.array(
                    [[figures_and_failures(result).get(key) for key in keys] for result in results], np.float64
                )
                label = _labelled(f"baseline: {baseline}", self.protocols, first.name)
                rows.append((label, *values.mean(axis=0)))
        self.page.text(
            "The task's own figures, and the share of episodes with each failure, as means over runs."
            + " Baselines ran the episodes of the first condition with their protocol." * (len(rows) > len(groups))
        )
        if len(rows) > len(keys) and len(groups) > STYLES:  # the longer side runs down the page
            self.page.table(("", *keys), rows)
        else:
            self.page.table(("", *(row[0] for row in rows)), zip(keys, *(row[1:] for row in rows), strict=True))

    def add_passes(self) -> None:
        """Add how many of each condition's champions reach the pass rate in each world."""
        counts = {}
        for world in self.worlds:
            if rates := self._results(world, lambda test: test["success_rate"]).items():
                counts[world_title(world)] = {n: (int(np.sum(r >= self.settings.pass_rate)), len(r)) for n, r in rates}
        if not counts:
            return
        self.page.heading("Champions that pass")
        caption = (
            f"A champion passes in a world if at least {self.settings.pass_rate:.0%} of its episodes there succeed."
        )
        subjects = {f"champions that pass, {world}": tally for world, tally in counts.items()}
        self.page.figure("passes", count_figure(self.test_panels, subjects), caption)
        rows: list[tuple[Any, ...]] = [
            (world, name, *count, *wilson_interval(*count), self.protocols[name])
            for world in counts
            for name, count in counts[world].items()
        ]
        shown = [
            (world, _labelled(name, self.protocols), f"{passed} of {runs}", format_interval(low, high))
            for world, name, passed, runs, low, high, _ in rows
        ]
        self.page.table(("World", "Condition", "Pass", "95% interval of the share (Wilson)"), shown)
        self.csv_file("passes", ("world", "condition", "passed", "runs", "low", "high", "protocol"), rows)
        for world, tally in counts.items():
            self.compare.pairs(f"Passes, {world}", tally, self.protocols, FISHER)


def figures_and_failures(test: dict[str, Any]) -> dict[str, Any]:
    """Return a result's further figures, and the share of its episodes with each kind of failure."""
    return test["figures"] | {f"failure: {kind}": count / test["episodes"] for kind, count in test["failures"].items()}

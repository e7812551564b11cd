"""The sections of a study's report. The run is the unit of every interval and test."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from modevo_ros.analysis import statistics
from modevo_ros.analysis.page import Page, number
from modevo_ros.analysis.report.figures import Dots, Line, count_figure, dot_figure, line_figure
from modevo_ros.analysis.report.gather import Group, compared_generations
from modevo_ros.analysis.statistics import Sample, mean_interval
from modevo_ros.runs.results import wilson_interval
from modevo_ros.runs.study.record import Record

WORLDS = {"native": "native", "pybullet": "PyBullet"}
MEASURES = {
    "best": "best fitness on training episodes",
    "mean": "mean fitness on training episodes",
    "best_success": "best genome's success rate in training",
}
_TESTS: dict[Callable[..., Any], tuple[str, str, str]] = {  # each one's name, statistic and effect
    statistics.mann_whitney: ("Mann-Whitney", "U", "Cliff's delta"),
    statistics.fisher: ("Fisher", "odds ratio", "difference of shares"),
    statistics.log_rank: ("log-rank", "z", "difference of shares"),
}


def _span(low: Any, high: Any) -> str:
    return "–" if math.isnan(low) else f"{number(float(low))} to {number(float(high))}"


def _dots(samples: Mapping[str, Sample]) -> dict[str, Dots]:
    return {name: Dots(values, *mean_interval(values)) for name, values in samples.items()}


def _close_up(lines: Mapping[str, Line]) -> dict[str, Line]:
    """The lines without their first twentieth, if the rest would fill under half the figure's height."""
    late = {
        name: Line(*(part[len(line.x) // 20 :] for part in line if part is not None)) for name, line in lines.items()
    }
    whole, rest = (np.concatenate([line.y for line in chosen.values()]) for chosen in (lines, late))
    whole, rest = whole[np.isfinite(whole)], rest[np.isfinite(rest)]
    return late if len(rest) and 0 < np.ptp(rest) < np.ptp(whole) / 2 else {}


class Sections:
    """Each public method adds one section to the page."""

    def __init__(self, page: Page, record: Record, groups: list[Group]) -> None:
        self.page, self.record, self.groups, self.settings = page, record, groups, record.report
        self.names = [group.name for group in groups]
        self.worlds = [world for world in WORLDS if any(group.tests(world) for group in groups)]
        self.measure = MEASURES[self.settings.measure]
        self.comparisons: list[tuple[Any, ...]] = []

    def _samples(self, values_of: Callable[[Group], list[Any]]) -> dict[str, Sample]:
        """The conditions that have a finite value."""
        samples = {group.name: np.array(values_of(group), np.float64) for group in self.groups}
        return {name: values[finite] for name, values in samples.items() if (finite := np.isfinite(values)).any()}

    def _pairs(self, subject: str, samples: Mapping[str, Any], test: Callable[..., Any]) -> None:
        if len(samples) < 2:
            return
        pairs, (name, statistic, effect) = statistics.pairwise(samples, test), _TESTS[test]
        self.comparisons += [(subject, name, *pair) for pair in pairs]
        found = sum(pair.holm_p < 0.05 for pair in pairs)
        with self.page.folded(f"{subject}: {found} of {len(pairs)} pairs differ ({name}, Holm's p < 0.05)"):
            self.page.table(("First", "Second", statistic, effect, "p", "Holm's p"), pairs)

    def _compare(self, subjects: Mapping[str, Mapping[str, Sample]]) -> None:
        """One table of overall tests, then each subject's pairs."""
        usable = {
            subject: enough
            for subject, samples in subjects.items()
            if len(enough := {name: values for name, values in samples.items() if len(values) > 1}) > 1
        }
        rows = []
        for subject, samples in usable.items():
            test = statistics.omnibus(list(samples.values()))
            rows.append((subject, test.anova_f, f"{test.between}, {test.within}", *test[3:]))
            self.comparisons.append((subject, "ANOVA", None, None, test.anova_f, None, test.anova_p, None))
            self.comparisons.append((subject, "Kruskal-Wallis", None, None, test.kruskal_h, None, test.kruskal_p, None))
        if rows:
            self.page.table(("Do the conditions differ?", "ANOVA F", "d.f.", "p", "Kruskal-Wallis H", "p"), rows)
        for subject, samples in usable.items():
            self._pairs(subject, samples, statistics.mann_whitney)

    def learning(self) -> None:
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
            rows += [(group.name, len(curves), *point) for point in zip(*line, strict=True)]  # type: ignore[arg-type]
            partial += [group.name] * (not group.evolved)
        if not lines:
            return
        self.page.heading("Learning curves")
        width = max(int(group.bins[1]) for group in self.groups)
        self.page.figure(
            "learning_curves",
            line_figure(self.names, lines, self.measure, share=self.settings.measure == "best_success"),
            "Mean over runs, with its 95% bootstrap interval."
            + (f" A point is the mean of up to {width} generations." if width > 1 else "")
            + (f" From unfinished runs, as far as all have come: {', '.join(partial)}." if partial else ""),
        )
        if late := _close_up(lines):
            caption = "The same without the first generations, whose rise hides the rest."
            self.page.figure("learning_curves_late", line_figure(self.names, late, self.measure, share=False), caption)
        self.page.data("learning_curves", ("condition", "runs", "generation", "mean", "low", "high"), rows)

    def generations(self) -> None:
        subjects, rows, threshold = {}, [], self.settings.threshold
        for at in compared_generations(self.record):
            samples = self._samples(lambda group, at=at: [run.at.get(at) for run in group.evolved])  # type: ignore[misc]
            subjects[f"Generation {at}"] = samples
            for name, values in samples.items():
                over = None if threshold is None else int(np.sum(values >= threshold))
                spread = values.min(), np.median(values), values.max(), values.mean(), *mean_interval(values)
                rows.append((at, name, len(values), *map(float, spread), over))
        if not rows:
            return
        self.page.heading("By generation")
        self.page.text(f"The {self.measure}. These episodes chose the genome, so they flatter it; the tests do not.")
        columns = ("Generation", "Condition", "Runs", "Min", "Median", "Max", "Mean", "95% interval", "At threshold")
        shown = len(columns) - (threshold is None)
        self.page.table(columns[:shown], [(*row[:7], _span(row[7], row[8]), row[9])[:shown] for row in rows])
        self._compare(subjects)
        names = ("generation", "condition", "runs", "min", "median", "max", "mean", "low", "high", "at_threshold")
        self.page.data("generations", names, rows)

    def threshold(self) -> None:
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
            rows.append((group.name, f"{reached.sum()} of {len(when)}", first, middle, last))
            if len(when) > 1:
                samples[group.name] = when, reached
        self.page.heading("Generations to the threshold")
        self.page.figure(
            "threshold",
            line_figure(self.names, lines, "runs that have reached the threshold", share=True, steps=True),
            f"The threshold is {self.settings.threshold:g} in the {self.measure}. A run that never reaches it "
            "counts as later than all that do.",
        )
        self.page.table(("Condition", "Runs that reach it", "Soonest", "Median", "Latest of those"), rows)
        self._pairs("Generations to the threshold", samples, statistics.log_rank)

    def tests(self) -> None:
        for world in self.worlds:
            title = WORLDS[world]
            success, fitness = (
                self._results(world, lambda test, key=key: test[key]) for key in ("success_rate", "mean_fitness")
            )
            panels = {"episodes that succeed": _dots(success), "mean fitness": _dots(fitness)}
            counts = sorted({test["episodes"] for group in self.groups for test in group.tests(world)})
            self.page.heading(f"Champions on unseen episodes: {title}")
            self.page.figure(
                f"test_{world}",
                dot_figure(self.names, panels, (True, False)),
                f"A dot is one run's champion over {' or '.join(map(str, counts))} episodes of the test protocol. "
                "Under the dots: their mean, with its 95% bootstrap interval.",
            )
            rows = []
            for name, values in success.items():
                dots = [panel.get(name) for panel in panels.values()]
                cells = [
                    cell for d in dots for cell in ((d.values.mean(), _span(d.low, d.high)) if d else (None, None))
                ]
                rows.append((name, len(values), *cells))
            self.page.table(("Condition", "Runs", "Success rate", "95% interval", "Fitness", "95% interval"), rows)
            self._details(world, list(success))
            self._compare({f"Success rate, {title}": success, f"Test fitness, {title}": fitness})

    def _results(self, world: str, value_of: Callable[..., Any]) -> dict[str, Sample]:
        return self._samples(lambda group: [value_of(test) for test in group.tests(world)])

    def _details(self, world: str, names: list[str]) -> None:
        keys = dict.fromkeys(key for group in self.groups for test in group.tests(world) for key in details(test))
        columns = [self._results(world, lambda test, key=key: details(test).get(key)) for key in keys]
        rows: list[tuple[Any, ...]] = [
            (name, *(column[name].mean() if name in column else None for column in columns)) for name in names
        ]
        first = next(group for group in self.groups if group.tests(world))
        for baseline in first.tests(world)[0].get("baselines", {}):
            results = [
                test["baselines"][baseline] for test in first.tests(world) if baseline in test.get("baselines", {})
            ]
            values = np.array([[details(result).get(key) for key in keys] for result in results], np.float64)
            rows.append((f"baseline: {baseline}", *values.mean(axis=0)))
        self.page.text(
            "The task's own figures, and the share of episodes with each failure, as means over runs."
            + (f" Baselines ran the episodes of '{first.name}'." if len(rows) > len(names) else "")
        )
        self.page.table(("", *(row[0] for row in rows)), zip(keys, *(row[1:] for row in rows), strict=True))

    def passes(self) -> None:
        counts = {}
        for world in self.worlds:
            rates = self._results(world, lambda test: test["success_rate"]).items()
            counts[WORLDS[world]] = {name: (int(np.sum(r >= self.settings.pass_rate)), len(r)) for name, r in rates}
        if not counts:
            return
        self.page.heading("Champions that pass")
        caption = (
            f"A champion passes in a world if at least {self.settings.pass_rate:.0%} of its episodes there succeed."
        )
        self.page.figure("passes", count_figure(self.names, counts), caption)
        rows = [
            (world, name, *count, *wilson_interval(*count)) for world in counts for name, count in counts[world].items()
        ]
        shown = [
            (world, name, f"{passed} of {runs}", _span(low, high)) for world, name, passed, runs, low, high in rows
        ]
        self.page.table(("World", "Condition", "Pass", "95% interval of the share (Wilson)"), shown)
        self.page.data("passes", ("world", "condition", "passed", "runs", "low", "high"), rows)
        for world, tally in counts.items():
            self._pairs(f"Passes, {world}", {name: n for name, n in tally.items() if n[1] > 1}, statistics.fisher)


def details(test: dict[str, Any]) -> dict[str, Any]:
    """A result's further figures, and the share of its episodes with each kind of failure."""
    return test["figures"] | {f"failure: {kind}": count / test["episodes"] for kind, count in test["failures"].items()}

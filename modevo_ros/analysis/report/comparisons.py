"""The statistical tests of a report. Conditions are compared only with those that were measured in the same way."""

import functools
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from modevo_ros.analysis import statistics
from modevo_ros.analysis.page import Page
from modevo_ros.analysis.report.panels import Panel
from modevo_ros.analysis.statistics import ALL_PAIRS_UP_TO, LEVEL, Sample


class Test(NamedTuple):
    """A test of a pair of conditions."""

    name: str
    statistic: str
    effect: str
    run: Callable[[Any, Any], tuple[float, float, float]]
    size: Callable[[Any], int]  # the runs in a sample
    apart: Callable[[int], tuple[Any, Any]]  # two samples of so many runs, in which each of one beats all of the other


MANN_WHITNEY = Test(
    "Mann-Whitney", "U", "Cliff's delta", statistics.mann_whitney, len, lambda n: (np.arange(n), n + np.arange(n))
)
FISHER = Test(
    "Fisher",
    "odds ratio",
    "difference of shares",
    statistics.fisher,
    lambda sample: sample[1],
    lambda n: ((n, n), (0, n)),
)
LOG_RANK = Test(
    "log-rank",
    "z",
    "difference of shares",
    statistics.log_rank,
    lambda sample: len(sample[0]),
    lambda n: ((np.arange(n), np.ones(n, bool)), (np.full(n, n), np.zeros(n, bool))),
)


@functools.cache
def runs_needed(test: Test, conditions: int) -> int:
    """Return the fewest runs of each condition with which two that do not overlap at all are found to differ."""
    pairs, runs = len(statistics.pairs_of(range(conditions))), 2
    while pairs * test.run(*test.apart(runs))[2] >= LEVEL:
        runs += 1
    return runs


class Comparisons:
    """Adds statistical tests to a page, and keeps their results.

    Its methods take samples by condition, and `labels`, which gives each condition's protocol or training task.

    Attributes:
        rows: Each test so far, as a row with the `COLUMNS`.
        seeds_needed: The most runs of each condition that any table lacked; 0 if none did.
    """

    COLUMNS = ("subject", "test", "first", "second", "statistic", "effect", "p", "holm_p", "within")

    def __init__(self, page: Page, panels: list[Panel]) -> None:
        self.page, self.seeds_needed, self._panels = page, 0, panels if len(panels) > 1 else []
        self.rows: list[tuple[Any, ...]] = []

    def means(self, subjects: Mapping[str, Mapping[str, Sample]], labels: Mapping[str, str]) -> None:
        """Add one table of overall tests, and then each subject's pairs."""
        shown = []
        for subject, samples in subjects.items():
            for label, title, family in self._families(subject, samples, labels):
                if len(usable := [values for values in family.values() if len(values) > 1]) > 1:
                    test = statistics.omnibus(usable)
                    shown.append((title, test.anova_f, f"{test.between}, {test.within}", *test[3:]))
                    for name, value, p in (("ANOVA", test.anova_f, test.anova_p), ("Kruskal-Wallis", *test[4:])):
                        self.rows.append((subject, name, None, None, value, None, p, None, label))
        if shown:
            self.page.table(("Do the conditions differ?", "ANOVA F", "d.f.", "p", "Kruskal-Wallis H", "p"), shown)
        for subject, samples in subjects.items():
            self.pairs(subject, samples, labels, MANN_WHITNEY)

    def pairs(self, subject: str, samples: Mapping[str, Any], labels: Mapping[str, str], test: Test) -> None:
        """Add a table of pairs for each label that several conditions have."""
        for label, title, family in self._families(subject, samples, labels):
            pairs = statistics.pairwise({name: s for name, s in family.items() if test.size(s) > 1}, test.run)
            self.rows += [(subject, test.name, *pair, label) for pair in pairs]
            found = sum(pair.holm_p < LEVEL for pair in pairs)
            verdict = f"{found} of {len(pairs)} pairs differ"
            needed = runs_needed(test, len(family))
            if not found and max(map(test.size, family.values())) < needed:
                self.seeds_needed = max(self.seeds_needed, needed)
                verdict = f"too few runs for any pair to differ, which takes {needed} of each condition"
            if pairs:
                with self.page.folded(f"{title}: {verdict} ({test.name}, Holm's p < {LEVEL})"):
                    self.page.table(("First", "Second", test.statistic, test.effect, "p", "Holm's p"), pairs)

    def _families(
        self, subject: str, samples: Mapping[str, Any], labels: Mapping[str, str]
    ) -> Iterator[tuple[str, str, dict[str, Any]]]:
        """Yield each set of samples to compare, as (what they have in common, a title for their tables, the samples).

        The samples with one label are such a set. If they are too many to test in all pairs, those in each panel of a
        grid are a set too.
        """
        distinct = dict.fromkeys(labels.values())
        for label in distinct:
            family = {name: sample for name, sample in samples.items() if labels[name] == label}
            title = f"{subject}, {label}" if len(distinct) > 1 else subject
            if len(family) > 1:
                yield label, title, family
            for panel in self._panels if len(family) > ALL_PAIRS_UP_TO else ():
                if len(part := {name: sample for name, sample in family.items() if name in panel.members}) > 1:
                    shared = panel.title.replace("\n", ", ")
                    yield f"{label}, {shared}", f"{title}, {shared}", part

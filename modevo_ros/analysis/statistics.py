"""Intervals and tests, all SciPy's. Each sample holds one value for each run."""

import functools
import itertools
import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import stats

Sample = NDArray[np.float64]
RESAMPLES = 2000
LEVEL = 0.05  # a pair differs if its corrected p is below this
ALL_PAIRS_UP_TO = 12  # conditions; more are each set against the first


class Omnibus(NamedTuple):
    """The tests of whether the conditions differ at all. A value is NaN where its test is undefined."""

    anova_f: float
    between: int  # degrees of freedom
    within: int
    anova_p: float
    kruskal_h: float
    kruskal_p: float


class Pair(NamedTuple):
    """The result of a test between two conditions, which are given by name."""

    first: str
    second: str
    statistic: float
    effect: float  # positive when the first is higher, or sooner
    p: float
    holm_p: float = math.nan


def mean_interval(values: Sample) -> tuple[Any, Any]:
    """Return the low and high ends of the mean's 95% bootstrap interval, for values of shape (runs, ...).

    Each end has the shape of one run's values, and is NaN if there is only one run.

    The plain percentile interval of 10 runs holds the true mean only 9 times in 10. So this is the expanded one: the
    percentiles are those at which a normal distribution is as wide as Student's, with the sample's variance unbiased.
    """
    if (runs := len(values)) < 2:
        return (np.full(values.shape[1:], np.nan)[()],) * 2
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # equal values give an interval of no width, which is right
        options = {"n_resamples": RESAMPLES, "batch": max(2_000_000 // values.size, 1), "method": "percentile"}
        level = 2 * stats.norm.cdf(math.sqrt(runs / (runs - 1)) * stats.t.ppf(0.975, runs - 1)) - 1
        result = stats.bootstrap((values,), np.mean, random_state=0, confidence_level=min(level, 1 - 1e-9), **options)
    return tuple(result.confidence_interval)


def holm(p_values: Sequence[float]) -> list[float]:
    """Return the p-values after Holm's (1979) step-down adjustment, which SciPy lacks."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1).tolist()


def omnibus(samples: Sequence[Sample]) -> Omnibus:
    """Return the one-way ANOVA and the Kruskal-Wallis test of two or more samples."""
    between, within = len(samples) - 1, sum(map(len, samples)) - len(samples)
    if np.ptp(np.concatenate(samples)) == 0:
        return Omnibus(math.nan, between, within, math.nan, math.nan, math.nan)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about groups of equal values, where F is infinite
        anova, kruskal = stats.f_oneway(*samples), stats.kruskal(*samples)
    return Omnibus(anova.statistic, between, within, anova.pvalue, kruskal.statistic, kruskal.pvalue)


def pairs_of(names: Sequence[Any]) -> list[tuple[Any, Any]]:
    """Return the pairs to test: all of them, or beyond `ALL_PAIRS_UP_TO` names those with the first."""
    if len(names) <= ALL_PAIRS_UP_TO:
        return list(itertools.combinations(names, 2))
    return [(names[0], other) for other in names[1:]]


def pairwise(samples: Mapping[str, Any], test: Callable[[Any, Any], tuple[float, float, float]]) -> list[Pair]:
    """Return `test` for each pair, with Holm's correction over these pairs."""
    pairs = [Pair(first, second, *test(samples[first], samples[second])) for first, second in pairs_of(list(samples))]
    return [pair._replace(holm_p=p) for pair, p in zip(pairs, holm([pair.p for pair in pairs]), strict=True)]


def mann_whitney(first: Sample, second: Sample) -> tuple[float, float, float]:
    """Return U, Cliff's delta and the two-sided p."""
    result = stats.mannwhitneyu(first, second)
    p = 1.0 if math.isnan(result.pvalue) else float(result.pvalue)  # all tied
    return float(result.statistic), float(2 * result.statistic / (len(first) * len(second)) - 1), p


@functools.cache
def fisher(first: tuple[int, int], second: tuple[int, int]) -> tuple[float, float, float]:
    """Return the odds ratio, the difference of the shares and the two-sided p, for two samples of (passed, runs)."""
    result = stats.fisher_exact([[passed, runs - passed] for passed, runs in (first, second)])
    return float(result.statistic), first[0] / first[1] - second[0] / second[1], float(result.pvalue)


def log_rank(first: tuple[Sample, Any], second: tuple[Sample, Any]) -> tuple[float, float, float]:
    """Return z, the difference of the shares that reached a threshold, and the two-sided p.

    Each sample is two arrays of shape (runs,): the generation, and whether the run reached the threshold then. A run
    that did not is censored at that generation.
    """
    samples = [stats.CensoredData.right_censored(when, ~reached) for when, reached in (first, second)]
    difference = float(first[1].mean() - second[1].mean())
    if not (first[1].any() or second[1].any()):
        return math.nan, difference, 1.0
    with np.errstate(all="ignore"):
        result = stats.logrank(*samples)
    return float(result.statistic), difference, 1.0 if math.isnan(result.pvalue) else float(result.pvalue)


def explained_shares(counts: NDArray[Any]) -> tuple[float, float, float]:
    """Return the mutual information in a table of counts, as a share of each of three entropies.

    They are the mean of the rows' and the columns' entropy, the rows', and the columns'. A share is 0 if rows and
    columns are independent, 1 if they match one to one, and NaN if its entropy is 0.
    """
    rows, columns, joint = (float(stats.entropy(part)) for part in (counts.sum(1), counts.sum(0), counts.ravel()))
    shared = max(rows + columns - joint, 0.0)
    mean, of_rows, of_columns = (
        shared / whole if whole else math.nan for whole in ((rows + columns) / 2, rows, columns)
    )
    return mean, of_rows, of_columns

"""What a set of test episodes says of a controller."""

import math
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from modevo_ros.tasks.task import Tally, Task

Z_95 = 1.959964

Result: TypeAlias = dict[str, Any]
"""Plain data: `evaluate --json` prints it, and `summary.json` holds one for each backend."""


def stack(tallies: list[Tally]) -> Tally:
    """Single episodes' tallies as one tally of arrays."""
    return {name: np.array([tally[name] for tally in tallies], np.float64) for name in tallies[0]}


def wilson_interval(successes: int, trials: int) -> list[float]:
    """The 95% interval of a rate, after Wilson (1927). It keeps a width at 0 and at 1."""
    middle = successes + Z_95**2 / 2
    half = Z_95 * math.sqrt(successes * (trials - successes) / trials + Z_95**2 / 4)
    return [min(max((middle + side * half) / (trials + Z_95**2), 0.0), 1.0) for side in (-1, 1)]


def _finite(value: Any) -> float | None:
    """JSON has no NaN."""
    return float(value) if math.isfinite(value) else None


def summarise(task: Task, tally: Tally) -> Result:
    tally = {name: np.ravel(values) for name, values in tally.items()}
    fitness, episodes = task.fitness(tally), len(tally["steps"])
    successes = int(np.sum(task.success(tally) & np.isfinite(fitness)))
    return {
        "episodes": episodes,
        "steps": int(tally["steps"].sum()),
        "successes": successes,
        "success_rate": successes / episodes,
        "success_interval": wilson_interval(successes, episodes),
        "mean_fitness": _finite(fitness.mean()),
        "fitness_standard_error": _finite(fitness.std(ddof=1) / math.sqrt(episodes)) if episodes > 1 else None,
        "failures": {kind: int(np.sum(happened)) for kind, happened in task.failures(tally).items()},
        "figures": {name: _finite(np.mean(values)) for name, values in task.figures(tally).items()},
    }


def describe(result: Result) -> str:
    """A result in a few lines."""
    low, high = result["success_interval"]
    fitness, error = result["mean_fitness"], result["fitness_standard_error"]
    lines = [
        f"{result['successes']} of {result['episodes']} episodes succeeded: {result['success_rate']:.1%} "
        f"(95% interval {low:.1%} to {high:.1%}); mean fitness "
        + ("undefined" if fitness is None else f"{fitness:.4f}" + (f" ± {error:.4f} (s.e.)" if error else ""))
    ]
    if failures := _failures(result):
        lines.append(f"  failures: {failures}")
    if "baselines" in result:
        lines += _side_by_side({"controller": result} | result["baselines"])
    elif figures := [f"{name} {value:.4g}" for name, value in result["figures"].items() if value is not None]:
        lines.append("  means: " + ", ".join(figures))
    if reported := result.get("from_operator"):
        lines.append("  from the operator, not from sensors: " + ", ".join(reported))
    return "\n".join(lines)


def describe_run(summary: dict[str, Any], folder: Path) -> str:
    """What a finished run did and found."""
    lines = [f"{summary['generations']} generations, {summary['steps']:,} steps, {summary['seconds']:.1f} s of search"]
    lines += [f"Champion on unseen {world} episodes: {describe(result)}" for world, result in summary["test"].items()]
    return "\n".join([*lines, f"Run folder: {folder}"])


def describe_sweep(key: str, values: list[str], results: list[Result]) -> str:
    """A line for each value of `key`."""
    width = max(map(len, [key, *values]))
    lines = [f"{key:>{width}}  success    95% interval  mean fitness  failures"]
    for value, result in zip(values, results, strict=True):
        interval = "{:.1%} to {:.1%}".format(*result["success_interval"])
        scores = f"{result['success_rate']:7.1%} {interval:>15} {_cell(result['mean_fitness'], 6):>13}"
        lines.append(f"{value:>{width}}  {scores}  {_failures(result)}".rstrip())
    return "\n".join(lines)


def _failures(result: Result) -> str:
    return ", ".join(f"{kind} {count}" for kind, count in result["failures"].items() if count)


def _side_by_side(results: dict[str, Result]) -> list[str]:
    """A table of means, with a column for each result."""
    columns = [
        {"means": name}
        | {key: _cell(result[key], 7) for key in ("success_rate", "mean_fitness")}
        | {key: _cell(value, 4) for key, value in result["figures"].items()}
        for name, result in results.items()
    ]
    width = max(map(len, columns[0]))
    return [f"  {key:{width}}" + "".join(f"{column[key]:>12}" for column in columns) for key in columns[0]]


def _cell(value: float | None, digits: int) -> str:
    return "undefined" if value is None else f"{value:.{digits}g}"

"""What a set of test episodes says of a controller."""

import math
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from modevo_ros.networks.controller import Controller
from modevo_ros.tasks.catalog import fingerprint
from modevo_ros.tasks.tally import Tally
from modevo_ros.tasks.task import Task

Z_95 = 1.959964

Result: TypeAlias = dict[str, Any]
"""Plain data: `evaluate --json` prints it, and `summary.json` holds one for each backend."""


def wilson_interval(successes: int, trials: int) -> list[float]:
    """Return the 95% interval of a rate, after Wilson (1927). It keeps a width at 0 and at 1."""
    middle = successes + Z_95**2 / 2
    half = Z_95 * math.sqrt(successes * (trials - successes) / trials + Z_95**2 / 4)
    return [min(max((middle + side * half) / (trials + Z_95**2), 0.0), 1.0) for side in (-1, 1)]


def _finite(value: Any) -> float | None:
    """JSON has no NaN."""
    return float(value) if math.isfinite(value) else None


def summarise(task: Task, tally: Tally) -> Result:
    """Return the result of one controller's episodes. A task with no `failures` has None for all that is of success."""
    tally = tally.reshaped(-1)
    with np.errstate(all="ignore"):  # `unscored` says so
        fitness, success, episodes = task.fitness(tally), task.success(tally), len(tally.steps)
        successes = None if success is None else int(np.sum(success & np.isfinite(fitness)))
        return {
            "episodes": episodes,
            "steps": int(tally.steps.sum()),
            "successes": successes,
            "success_rate": None if successes is None else successes / episodes,
            "success_interval": None if successes is None else wilson_interval(successes, episodes),
            "mean_fitness": _finite(fitness.mean()),
            "fitness_standard_error": _finite(fitness.std(ddof=1) / math.sqrt(episodes)) if episodes > 1 else None,
            "unscored": int(np.sum(~np.isfinite(fitness))),
            "failures": {kind: int(np.sum(happened)) for kind, happened in task.failures(tally).items()},
            "figures": {name: _finite(np.mean(values)) for name, values in task.figures(tally).items()},
        }


def provenance(controller: Controller, task: Task, seed: int) -> Result:
    """Return the keys that say what a result is of: the controller's digest, the episodes' seed and the protocol."""
    return {"controller": controller.digest, "seed": seed, "protocol": task.to_plain(), "files": fingerprint(task)}


def verdict(task: Task, tally: Tally) -> str:
    """Return how one episode ended, in a few words."""
    result = summarise(task, tally)
    failures = ", ".join(kind for kind, count in result["failures"].items() if count)
    outcome = failures or ("success" if result["successes"] else "no score" if result["unscored"] else "ended")
    return f"{outcome} after {result['steps']} steps"


def describe(result: Result) -> str:
    """Return a result in a few lines."""
    fitness, error = result["mean_fitness"], result["fitness_standard_error"]
    counted = f"{result['episodes']} episodes"
    if result["successes"] is not None:
        rate = "{:.1%} (95% interval {:.1%} to {:.1%})".format(result["success_rate"], *result["success_interval"])
        counted = f"{result['successes']} of {counted} succeeded: {rate}"
    mean = "undefined" if fitness is None else f"{fitness:.4f}" + (f" ± {error:.4f} (s.e.)" if error else "")
    lines = [f"{counted}; mean fitness {mean}"]
    if unscored := result.get("unscored"):
        lines.append(f"  the score is NaN or infinite in {unscored} episodes ({unscored / result['episodes']:.1%})")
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
    """Return what a finished run did and found, in a few lines."""
    lines = [f"{summary['generations']} generations, {summary['steps']:,} steps, {summary['seconds']:.1f} s of search"]
    if summary.get("reached_target"):
        lines.append("The best fitness has reached `target`, which ends a run. To go on, raise it or set target=null.")
    elif key := summary.get("ended_by"):
        again = f" For the same run on any machine, set generations={summary['generations']}." * (key == "max_seconds")
        lines.append(f"The search has reached `{key}`, which ends a run. To go on, raise it or set {key}=null.{again}")
    if unscored := summary.get("unscored"):
        share, terms = unscored["genomes"] / summary["evaluations"], ", ".join(unscored["terms"]) or "the score"
        lines.append(f"{share:.1%} of the genomes ranked last, since {terms} was NaN or infinite.")
    if "members" in summary:
        coverage = f", which cover {summary['coverage']:.1%} of the cells" if "coverage" in summary else ""
        lines.append(f"Members of the archive: {summary['members']:,}{coverage}. `modevo member` lists and saves them.")
    lines += [f"Champion on unseen {world} episodes: {describe(result)}" for world, result in summary["test"].items()]
    return "\n".join([*lines, f"Run folder: {folder}"])


def describe_sweep(key: str, values: list[str], results: list[Result]) -> str:
    """Return a line for each value of `key`."""
    width = max(map(len, [key, *values]))
    lines = [f"{key:>{width}}  success    95% interval  mean fitness  failures"]
    for value, result in zip(values, results, strict=True):
        rate, interval = "–", "–"
        if result["successes"] is not None:
            rate, interval = f"{result['success_rate']:.1%}", "{:.1%} to {:.1%}".format(*result["success_interval"])
        scores = f"{rate:>7} {interval:>15} {_cell(result['mean_fitness'], 6):>13}"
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

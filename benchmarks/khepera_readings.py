"""Which of Nolfi's claims hold under which reading of his paper. The criteria were fixed before the study ran.

    modevo study nolfi_readings --out runs/readings
    python benchmarks/khepera_readings.py runs/readings

A claim about several rivals needs p < 0.05, two-sided, against each. All must hold at once, so no p is corrected.
"""

import argparse
import csv
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from study_modules import competing_modules

from modevo_ros import load_controller
from modevo_ros.analysis.statistics import LEVEL, fisher, log_rank, mann_whitney

FACTORS = ("faults_end", "grasp_window", "network.weight_limit")
PASS_RATE = 0.5
MODULE_FIGURES = ("modules_seen", "combinations_seen", "strength")


@dataclass
class Runs:
    """One architecture's runs under one reading. Each list has a value for each run."""

    training: dict[int, list[float]] = field(default_factory=lambda: defaultdict(list))  # by generation
    solved_at: list[float] = field(default_factory=list)  # the generation of 12 epochs in 15, or else the last
    solved: list[bool] = field(default_factory=list)
    test: list[float] = field(default_factory=list)  # the champion's success rate
    modules: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))  # for E alone

    @property
    def passes(self) -> tuple[int, int]:
        return sum(rate >= PASS_RATE for rate in self.test), len(self.test)


Reading = dict[str, Runs]
"""The runs by their architecture's letter."""


def read_study(folder: Path) -> dict[tuple[str, ...], Reading]:
    readings: dict[tuple[str, ...], Reading] = defaultdict(lambda: defaultdict(Runs))

    def rows(table: str):
        with (folder / "report" / f"{table}.csv").open(encoding="utf-8") as file:
            for row in csv.DictReader(file):
                yield row, readings[tuple(row[key] for key in FACTORS)][row["name"][0]]

    for row, runs in rows("training"):
        runs.training[int(row["generation"])].append(float(row["best_success"]))
    for row, runs in rows("tests"):
        if row["quantity"] == "success_rate":
            runs.test.append(float(row["value"]))
    for row, runs in rows("runs"):
        runs.solved.append(bool(row["threshold_generation"]))
        runs.solved_at.append(float(row["threshold_generation"] or int(row["generations"]) - 1))
        if row["name"].startswith("E"):
            for name, value in competing_modules(load_controller(folder / row["folder"])).items():
                runs.modules[name].append(value)
    return readings


def is_above(first: Runs, second: Runs, generation: int) -> bool:
    _, delta, p = mann_whitney(np.array(first.training[generation]), np.array(second.training[generation]))
    return delta > 0 and p < LEVEL


def is_sooner(first: Runs, second: Runs) -> bool:
    z, _, p = log_rank(*((np.array(runs.solved_at), np.array(runs.solved)) for runs in (first, second)))
    return z > 0 and p < LEVEL


def passes_more(first: Runs, second: Runs) -> bool:
    _, difference, p = fisher(first.passes, second.passes)
    return difference > 0 and p < LEVEL


def leads_until_500(first: Runs, second: Runs) -> bool:
    return all(np.mean(first.training[at]) > np.mean(second.training[at]) for at in range(99, 500, 100))


def among(letters: str, holds: Callable[[Runs], bool], reading: Reading) -> str:
    """Return "Yes" if the claim holds of each of these architectures, and otherwise those of which it does."""
    found = "".join(letter for letter in letters if holds(reading[letter]))
    return "Yes" if found == letters else f"No ({found})" if found else "No"


def verdicts(reading: Reading) -> dict[str, str]:
    a, e = reading["A"], reading["E"]
    modules, combinations, link = (np.nanmean(e.modules[name]) for name in MODULE_FIGURES)
    return {
        "Every architecture evolves the behaviour": among("ABCDE", lambda runs: np.mean(runs.solved) >= 0.5, reading),
        "E is above the others at 199": among("ABCD", lambda other: is_above(e, other, 199), reading),
        "E leads until 500": among("ABCD", lambda other: leads_until_500(e, other), reading),
        "A is below the others at 999": among("BCDE", lambda other: is_above(other, a, 999), reading),
        "E finds a solution sooner": among("ABCD", lambda other: is_sooner(e, other), reading),
        "E is sooner than D": among("D", lambda other: is_sooner(e, other), reading),
        "More of E's champions pass the test": among("ABCD", lambda other: passes_more(e, other), reading),
        "About 6 modules and 5 combinations": f"{'Yes' if 5 <= modules <= 7 and 4 <= combinations <= 6 else 'No'} "
        f"({modules:.1f}, {combinations:.1f})",
        "Modules are not distal behaviours": f"{'Yes' if link < 0.5 else 'No'} ({link:.2f})",
    }


def figures(reading: Reading) -> dict[str, str]:
    columns = {
        "Training success at 199": lambda runs: f"{np.mean(runs.training[199]):.2f}",
        "At 999": lambda runs: f"{np.mean(runs.training[999]):.2f}",
        "Median generations to 80%": lambda runs: f"{np.median(runs.solved_at):g}",
        "Runs that reach it": lambda runs: f"{sum(runs.solved)}",
        "Test success": lambda runs: f"{np.mean(runs.test):.2f}",
        "Champions that pass": lambda runs: f"{runs.passes[0]}",
    }
    return {name: " ".join(map(column, reading.values())) for name, column in columns.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    readings = read_study(parser.parse_args().folder)
    for describe in (verdicts, figures):
        rows = {factors: describe(reading) for factors, reading in readings.items()}
        print(" | ".join([*FACTORS, *next(iter(rows.values()))]))
        print(*(" | ".join([*factors, *row.values()]) for factors, row in rows.items()), "", sep="\n")


if __name__ == "__main__":
    main()

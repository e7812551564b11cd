"""Evolve Khepera champions, and put each through the paper's test in worlds that its search never saw.

    python benchmarks/khepera_transfer.py --out runs/transfer [--first 301] [--seeds 20] [--pybullet 40] [--ablations]

The same command again reuses the finished runs. --ablations adds versions of the recipe that each lack one part.
"""

import argparse
import statistics
from dataclasses import fields
from pathlib import Path

from modevo_ros import evaluate, evolve
from modevo_ros.bullet.tables import sample_table
from modevo_ros.runs.config import read_config
from modevo_ros.tasks.wheeled.samples import write_samples
from modevo_ros.tasks.wheeled.variation import Variation

RECIPE = read_config("khepera")
ABLATIONS = {
    "no variation": ("khepera", {"variation": {field.name: 0 for field in fields(Variation)}}),
    "no memory": ("khepera", {"network.memory": 0}),
    "one island": ("khepera", {"islands": 1}),
    "single releases throughout": (
        "khepera",
        {"plant": True, "stages": [{"from": 350, "islands": 8}, {"from": 600, "islands": 1, "episodes": 64}]},
    ),
    "genetic algorithm": ("khepera", {"search.algorithm": "genetic", "shared_episodes": True}),
    "khepera_nolfi": ("khepera_nolfi", {}),
}


def worlds(folder: Path, pybullet: int) -> dict[str, dict]:
    """The arguments of `evaluate` for each column."""
    tables = {f"sensors.{surface}_table": folder / f"{surface}.sample" for surface in ("wall", "cylinder")}
    for path in tables.values():
        write_samples(path, sample_table(path.stem))
    columns = {
        "native": {},
        "ray tables": {"overrides": tables},
        "varied": {"overrides": {"variation": RECIPE["variation"]}},
    }
    return columns | ({"PyBullet": {"backend": "pybullet", "episodes": pybullet}} if pybullet else {})


def measure(name: str, config: str, overrides: dict, columns: dict[str, dict], arguments: argparse.Namespace) -> None:
    print(f"{name}\n seed  seconds  M steps" + "".join(f"{column:>12}" for column in columns))
    rows, workers = [], arguments.workers
    for seed in range(arguments.first, arguments.first + arguments.seeds):
        run = evolve(config, overrides, seed=seed, out=arguments.out / name / str(seed), workers=workers)
        rates = [evaluate(run.champion, seed=seed, workers=workers, **how)["success_rate"] for how in columns.values()]
        rows.append(rates)
        work = f"{seed:5} {run.summary['seconds']:8.1f} {run.summary['steps'] / 1e6:8.0f}"
        print(work + "".join(f"{rate:12.1%}" for rate in rates), flush=True)
    for label, summary in (("median", statistics.median), ("worst", min)):
        print(f"{label:23}" + "".join(f"{summary(column):12.1%}" for column in zip(*rows, strict=True)), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--first", type=int, default=301, help="the first seed")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--pybullet", type=int, default=40, help="arenas for each champion")
    parser.add_argument("--ablations", action="store_true")
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    columns = worlds(arguments.out, arguments.pybullet)
    for name, (config, overrides) in ({"recipe": ("khepera", {})} | (ABLATIONS if arguments.ablations else {})).items():
        measure(name, config, overrides, columns, arguments)

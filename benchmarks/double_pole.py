"""Episodes that a search needs to solve the double pole, and how much of that is the network's size.

    python benchmarks/double_pole.py [--seeds 50] [--first 1] [CONFIG ...]

Every episode counts: all of the last generation's, and the one that chooses the champion. A run counts as solved
only if its champion then passes the test. With no CONFIG, it compares the shipped recipe with variants of it.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from modevo_ros.runs.config import load_config
from modevo_ros.runs.run import Run

LIMIT = 20_000  # episodes; an unsolved run counts as this many
WIDER = ["population=16", "search.patience=40"]  # these and each sigma were tuned on seeds from 100, as the recipe was
VARIANTS = {
    "recipe: one neuron": [],
    "1 hidden neuron": ["network.hidden=1"],
    "3 hidden neurons": ["network.hidden=3", "search.sigma=0.05", *WIDER],
    "5 hidden neurons": ["network.hidden=5", "search.sigma=0.03", *WIDER],
    "PID": ["network.architecture=pid", "network.weight_limit=10"],
    "one neuron, genetic algorithm": ["search.algorithm=genetic", "population=100"],
    "one neuron, random guessing": ["search.algorithm=genetic", "population=100", "search.mutation=1"],
}


def solve(name: str, overrides: list[str], seed: int) -> tuple[int, bool]:
    config = load_config(name, [*overrides, f"seed={seed}"])
    with tempfile.TemporaryDirectory() as folder, Run(config, Path(folder), workers=1) as run:
        while not run.finished and run.step().episodes < LIMIT:
            pass
        run.finish()
        choosing = config.selection.candidates * config.selection.episodes
        solved = run.summary["test"]["native"]["success_rate"] == 1
        return (run.summary["episodes"] + choosing if solved else LIMIT), solved


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("configs", nargs="*", metavar="CONFIG")
    parser.add_argument("--seeds", type=int, default=50)
    parser.add_argument("--first", type=int, default=1)
    arguments = parser.parse_args()
    conditions = [(name, name, []) for name in arguments.configs]
    conditions = conditions or [(label, "double_pole", overrides) for label, overrides in VARIANTS.items()]
    print(f"{'':32}{'genes':>6}{'solved':>8}{'mean':>8}{'s.e.':>6}{'median':>8}{'most':>8}")
    for label, name, overrides in conditions:
        seeds = range(arguments.first, arguments.first + arguments.seeds)
        episodes, solved = np.array([solve(name, overrides, seed) for seed in seeds]).T
        genes = getattr(load_config(name, overrides).built_network, "genes", "")
        error = episodes.std(ddof=1) / np.sqrt(len(episodes))
        figures = f"{episodes.mean():8.0f}{error:6.0f}{np.median(episodes):8.0f}{episodes.max():8}"
        print(f"{label:32}{genes:>6}{solved.sum():8}{figures}", flush=True)


if __name__ == "__main__":
    main()

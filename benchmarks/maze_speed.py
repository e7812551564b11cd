"""MAP-Elites on the maze, and what an outside optimiser loses by going through `Problem`. Both are on one core.

    python benchmarks/maze_speed.py

Rates are per CPU-second of the whole generation loop: scoring, the archive, breeding, history and checkpoints.
"""

import resource
import tempfile
import time

import numpy as np

import modevo_ros
from modevo_ros.api import Outcome


def search(overrides: dict, look=lambda run: None) -> tuple[Outcome, float]:
    """Return a run of the maze, and its evaluations per CPU-second after the first generation."""
    marks = []

    def progress(run) -> None:
        marks.append((run.latest.evaluations, time.process_time()))
        look(run)

    with tempfile.TemporaryDirectory() as folder:
        outcome = modevo_ros.evolve("maze", overrides, out=folder, workers=1, progress=progress)
    evaluations, seconds = np.subtract(marks[-1], marks[0])
    return outcome, evaluations / seconds


def main() -> None:
    for overrides in ({"seed": 1}, {"seed": 2}, {"seed": 3}, {"generations": 4 * 488}):
        outcome, rate = search(overrides)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"{overrides}: coverage {outcome.summary['coverage']:.1%}, {rate:,.0f} evaluations/s, peak {peak:.0f} MB")
    populations = []
    _, inside = search({"population": 1000, "generations": 300}, lambda run: populations.append(run.population))
    problem, doubles = modevo_ros.Problem("maze", workers=1), np.array(populations[1:], np.float64)
    started = time.process_time()
    for seed, genomes in enumerate(doubles):
        problem.evaluate(genomes, seed=seed)
    outside = 1000 * len(doubles) / (time.process_time() - started)
    print(f"The same 1,000 genomes a call through Problem.evaluate: {outside / inside:.2f} times the loop's rate")


if __name__ == "__main__":
    main()

"""pyribs' CMA-MAE fills the maze, and `modevo_ros.Problem` scores its genomes. It needs `pip install ribs`."""

import numpy as np
from ribs.archives import GridArchive
from ribs.emitters import EvolutionStrategyEmitter
from ribs.schedulers import Scheduler

import modevo_ros


def search(generations=300, emitters=16, out="furthest.json"):
    """Return the archive of the best genome in each cell, and save the one that ends furthest up as a controller."""
    problem = modevo_ros.Problem("maze")
    grid = {"solution_dim": problem.genes, "dims": (50, 50), "ranges": [(0, 1), (0, 1)]}
    annealed = GridArchive(**grid, learning_rate=0.01, threshold_min=-0.32, seed=0)  # no fitness is lower
    elites = GridArchive(**grid)
    options = {"x0": np.zeros(problem.genes), "sigma0": 0.5, "ranker": "imp", "selection_rule": "mu", "batch_size": 64}
    team = [EvolutionStrategyEmitter(annealed, **options, restart_rule="basic", seed=seed) for seed in range(emitters)]
    scheduler = Scheduler(annealed, team, result_archive=elites)

    for generation in range(generations):
        scores = problem.evaluate(scheduler.ask(), seed=generation)
        places = np.column_stack([scores.measures[name].mean(axis=1) for name in ("x", "y")])
        scheduler.tell(scores.fitness, places)

    found = elites.data()
    problem.controller(found["solution"][found["measures"][:, 1].argmax()]).save(out)
    return elites


if __name__ == "__main__":
    print(f"Coverage: {search().stats.coverage:.1%}")

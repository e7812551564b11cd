"""ModNet with one episode a genome and many topologies, against `mlp`, and what breeding and decoding cost.

    python benchmarks/modnet_speed.py [TASK ...] [--genomes 256 2048] [--episodes 1]

A population has had 30 or 300 generations with no selection, so that nearly every genome has its own circuit, as in an
archive; or 30 of a mild selection, so that its episodes are long. The time of a step includes decoding and scoring.
All times are the least of several passes, in CPU time on one core.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial

import numpy as np

from modevo_ros import Problem
from modevo_ros.networks.network import Genomes
from modevo_ros.search.algorithm import Algorithm, Draw
from modevo_ros.search.genetic import Genetic
from modevo_ros.search.modnet.algorithm import ModnetSearch
from modevo_ros.search.modnet.breeding import breed
from modevo_ros.search.modnet.settings import Rates
from modevo_ros.tasks.scores import Scores

PASSES = 7
NETWORKS = {"architecture": "modnet"}, {"architecture": "mlp", "hidden": 8}
POPULATIONS = {"drift 30": (1, 30), "drift 300": (1, 300), "selected": (2, 30)}  # tournament, generations


def least_seconds(*calls: Callable[[], object]) -> list[float]:
    """Return each call's least time. They take turns, so that a busy spell of the machine slows them alike."""
    seconds = np.empty((1 + PASSES, len(calls)))
    for turn, index in np.ndindex(seconds.shape):
        started = time.process_time()
        calls[index]()
        seconds[turn, index] = time.process_time() - started
    return seconds.min(axis=0).tolist()


def evolved(problem: Problem, search: Algorithm, count: int, generations: int) -> Genomes:
    state = search.start(problem.network, count, Draw(0, 0))
    for generation in range(1, 1 + generations):
        genomes = search.ask(problem.network, state)
        drifting = isinstance(search, ModnetSearch) and search.tournament == 1
        scores = Scores(np.zeros(count)) if drifting else problem.evaluate(genomes, 1, generation)
        state = search.tell(problem.network, state, scores, Draw(0, generation))
    return search.ask(problem.network, state)


def compare(task: str, count: int, tournament: int, generations: int, episodes: int) -> list[float]:
    modular, fixed = (Problem(None, {"network": network}, task=task, workers=1) for network in NETWORKS)
    genomes = evolved(modular, ModnetSearch(tournament=tournament), count, generations)
    weights, network = evolved(fixed, Genetic(), count, generations if tournament > 1 else 0), modular.network
    scoring = partial(modular.evaluate, genomes, episodes), partial(fixed.evaluate, weights, episodes)
    others = partial(breed, network, genomes, genomes, Rates(), Draw(1, 0)), partial(network.batch, genomes)
    seconds, steps = least_seconds(*scoring, *others), [score().steps.sum() for score in scoring]
    ours, theirs = 1e9 * np.divide(seconds[:2], steps)
    sizes = len(set(network.batch(genomes).code_start)), network.sizes(genomes).connections.mean()
    return [*sizes, steps[0] / count / episodes, ours, theirs, ours / theirs, *np.multiply(seconds[2:], 1e6 / count)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tasks", nargs="*", default=["avoid", "cartpole"], help="names, or files with a task")
    parser.add_argument("--genomes", type=int, nargs="+", default=[256, 2048])
    parser.add_argument("--episodes", type=int, default=1)
    given = parser.parse_args()
    columns = "genomes population circuits connections steps ns/step mlp_ns/step ratio breed_µs decode_µs"
    for task in given.tasks:
        print(task, "".join(f"{column:>12}" for column in columns.split()), sep="\n")
        for count in given.genomes:
            for name, breeding in POPULATIONS.items():
                row = compare(task, count, *breeding, given.episodes)
                print(f"{count:12}{name:>12}", *(f"{value:11.4g}" for value in row), flush=True)


if __name__ == "__main__":
    main()

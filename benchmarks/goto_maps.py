"""How well and how fast `goto` evolves, in Nav2 maps of your choice.

    python benchmarks/goto_maps.py seeds MAP [--first 101] [--count 10] [--train-in-map] [--pybullet 100]
    python benchmarks/goto_maps.py rate MAP [MAP ...] [--generations 300]
    python benchmarks/goto_maps.py shipped [--pybullet 40]

`seeds` evolves the shipped recipe in random rooms, or in MAP, and tests each champion in MAP in both worlds. `rate`
times the search in each map, in a process of its own. `shipped` tests the shipped champions in both worlds.
"""

import argparse
import multiprocessing
import resource
import tempfile
import time

import modevo_ros

SHIPPED = (
    "goto_turtlebot3",
    "avoid",
    "avoid_epuck2",
    "avoid_webots_epuck",
    "avoid_thymio",
    "avoid_turtlebot3",
    "discriminate",
)


def successes(controller, overrides: dict, backend: str, episodes: int) -> str:
    result = modevo_ros.evaluate(controller, overrides, backend=backend, episodes=episodes)
    return f"{backend} {result['successes']}/{result['episodes']}"


def seeds(arguments: argparse.Namespace) -> None:
    in_map = {"arena.map": arguments.map}
    for seed in range(arguments.first, arguments.first + arguments.count):
        with tempfile.TemporaryDirectory() as folder:
            began = time.perf_counter()
            outcome = modevo_ros.evolve("goto", in_map if arguments.train_in_map else {}, seed=seed, out=folder)
            seconds = time.perf_counter() - began
            native = successes(outcome.champion, in_map, "native", 1000)
            physical = successes(outcome.champion, in_map, "pybullet", arguments.pybullet)
        print(f"seed {seed}: {seconds:.0f} s, {native}, {physical}", flush=True)


def time_search(path: str, generations: int) -> str:
    """Return a line with the seconds to prepare the map, the search's rate on one thread, and the peak memory."""
    with tempfile.TemporaryDirectory() as folder:  # compiles or loads the kernels
        modevo_ros.evolve("goto", generations=1, stages=[], out=folder, workers=1)
    stamps = []
    with tempfile.TemporaryDirectory() as folder:
        began = time.process_time()
        outcome = modevo_ros.evolve(
            "goto",
            {"arena.map": path, "generations": generations},
            out=folder,
            workers=1,
            progress=lambda run: stamps.append(time.process_time()),
        )
    seconds = (stamps[-1] - stamps[0]) * generations / (generations - 1)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    rate = outcome.summary["steps"] / seconds / 1e6
    return f"{path}: {stamps[0] - began:.1f} s to start, {rate:.1f} M steps per CPU-second, {megabytes:.0f} MB"


def rate(arguments: argparse.Namespace) -> None:
    for path in arguments.maps:
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            print(pool.apply(time_search, (path, arguments.generations)), flush=True)


def shipped(arguments: argparse.Namespace) -> None:
    for name in SHIPPED:
        print(f"{name}: {successes(name, {}, 'native', 500)}, {successes(name, {}, 'pybullet', arguments.pybullet)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    of_seeds, of_rate, of_shipped = (commands.add_parser(run.__name__) for run in (seeds, rate, shipped))
    of_seeds.add_argument("map")
    of_seeds.add_argument("--first", type=int, default=101)
    of_seeds.add_argument("--count", type=int, default=10)
    of_seeds.add_argument("--train-in-map", action="store_true")
    of_seeds.add_argument("--pybullet", type=int, default=100, help="episodes in PyBullet")
    of_seeds.set_defaults(run=seeds)
    of_rate.add_argument("maps", nargs="+")
    of_rate.add_argument("--generations", type=int, default=300)
    of_rate.set_defaults(run=rate)
    of_shipped.add_argument("--pybullet", type=int, default=40, help="episodes in PyBullet")
    of_shipped.set_defaults(run=shipped)
    arguments = parser.parse_args()
    arguments.run(arguments)


if __name__ == "__main__":
    main()

"""What `modevo evolve gym` reaches in Gymnasium's own loop, and how fast it steps.

    python benchmarks/gymnasium_returns.py returns ENV [ENV ...] [--config gym] [--seeds 1 2 3] [--set KEY=VALUE ...]
    python benchmarks/gymnasium_returns.py rate ENV [ENV ...] [--seconds 10]

`returns` evolves each seed, and plays its champion for 100 episodes with `gymnasium.make`. `rate` sets the search's
steps a second, on one core and on two, against a loop that only calls `env.step` with actions drawn beforehand.
"""

import argparse
import tempfile
import time

import gymnasium
import numpy as np

import modevo_ros

FIRST_SEED = 2 << 30 | 1_000_000  # among the seeds of test episodes, which no search meets


def mean_return(name: str, controller: modevo_ros.Controller, episodes: int) -> float:
    env, total = gymnasium.make(name), 0.0
    is_discrete = isinstance(env.action_space, gymnasium.spaces.Discrete)
    for episode in range(episodes):
        (observation, _), ends = env.reset(seed=FIRST_SEED + episode), [False]
        controller.reset()
        while not any(ends):
            action = controller.step(observation)
            observation, reward, *ends, _ = env.step(int(action[0]) if is_discrete else np.float32(action))
            total += reward
    return total / episodes


def returns(arguments: argparse.Namespace) -> None:
    for name in arguments.envs:
        for seed in arguments.seeds:
            with tempfile.TemporaryDirectory() as folder:
                overrides = [f"env={name}", f"seed={seed}", "test_episodes=2", *arguments.set]
                outcome = modevo_ros.evolve(arguments.config, overrides, out=folder, workers=arguments.workers)
            summary, found = outcome.summary, mean_return(name, outcome.champion, arguments.episodes)
            cost = f"{summary['steps']:,} steps and {summary['seconds']:.1f} s, ended by {summary['ended_by']}"
            print(f"{name}, seed {seed}: {found:.1f} after {cost}", flush=True)


def bare_rate(name: str, seconds: float) -> float:
    env, steps = gymnasium.make(name), 0
    env.reset(seed=0)
    actions, began = [env.action_space.sample() for _ in range(1000)], time.perf_counter()
    while time.perf_counter() - began < seconds:
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        steps += len(actions)
    return steps / (time.perf_counter() - began)


def search_rate(name: str, seconds: float, workers: int) -> float:
    """Return the steps a second in the second half of a search, when its workers have started."""
    marks = []
    with tempfile.TemporaryDirectory() as folder:
        settings = {"env": name, "max_seconds": seconds, "solved_at": None, "test_episodes": 2, "selection.episodes": 1}
        note = lambda run: marks.append((run.latest.steps, time.perf_counter()))  # noqa: E731
        modevo_ros.evolve("gym", settings, out=folder, workers=workers, progress=note)
    steps, elapsed = np.subtract(marks[-1], marks[(len(marks) - 1) // 2])
    return steps / elapsed


def rate(arguments: argparse.Namespace) -> None:
    for name in arguments.envs:
        bare = bare_rate(name, arguments.seconds / 2)
        one, two = (search_rate(name, arguments.seconds, workers) for workers in (1, 2))
        print(
            f"{name}: bare {bare:,.0f} steps/s; one core {one / bare:.2f} times that; two {two / bare:.2f}", flush=True
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    of_returns, of_rate = (commands.add_parser(run.__name__) for run in (returns, rate))
    for command, run in ((of_returns, returns), (of_rate, rate)):
        command.add_argument("envs", nargs="+")
        command.set_defaults(run=run)
    of_returns.add_argument("--config", default="gym")
    of_returns.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3, 4, 5])
    of_returns.add_argument("--set", nargs="+", default=[], metavar="KEY=VALUE")
    of_returns.add_argument("--episodes", type=int, default=100)
    of_returns.add_argument("--workers", type=int)
    of_rate.add_argument("--seconds", type=float, default=10)
    arguments = parser.parse_args()
    arguments.run(arguments)


if __name__ == "__main__":
    main()

"""Cartpole control steps per CPU-second on one core: the native rollout against gymnax in a jitted `lax.scan`.

    pip install jax gymnax
    python benchmarks/cartpole_speed.py [--repeats 5]

Both sides run a 2-4-1 tanh network on position and angle, and each genome has its own weights. gymnax is given its
best batch size, and all its steps count; of ours only the steps of live episodes do. Compiling is left out.
"""

# ruff: noqa: E402
import argparse
import itertools
import os
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # before any library sizes its thread pool
os.environ["JAX_PLATFORMS"] = "cpu"

import gymnax
import jax
import jax.numpy as jnp
import numpy as np

from modevo_ros.runs.config import Config, load_config, parse_config
from modevo_ros.runs.run import Run
from modevo_ros.search.algorithm import Draw
from modevo_ros.search.cmaes import CmaEs
from modevo_ros.tasks.rollout import NativeEvaluator
from modevo_ros.tasks.scores import Scores
from modevo_ros.tasks.seeds import Purpose, episode_seeds

HIDDEN = 4
BATCHES = (256, 1024, 4096, 16384)
PEER_STEPS = 4_000_000  # in one timing
POPULATION, EPISODES = 100, 16
MLP = {"task": "cartpole", "network": {"architecture": "mlp", "hidden": HIDDEN}, "search": {"algorithm": "cmaes"}}

Work = Callable[[], int]  # does some, and gives the number of control steps


def usual_gymnax(batch: int) -> Work:
    """One environment's scan, mapped over the batch."""
    env, params = gymnax.make("CartPole-v1")
    length = PEER_STEPS // batch

    def rollout(key: jax.Array, first: jax.Array, second: jax.Array) -> jax.Array:
        def advance(carry: tuple, key: jax.Array) -> tuple:
            seen, state, total = carry
            seen, state, reward, *_ = env.step(key, state, push(first, second, seen), params)
            return (seen, state, total + reward), None

        return jax.lax.scan(advance, (*env.reset(key, params), 0.0), jax.random.split(key, length))[0][2]

    compiled, weights = jax.jit(jax.vmap(rollout, in_axes=(0, -1, -1))), peer_weights(batch)
    keys = jax.random.split(jax.random.key(0), batch)
    return lambda: length * compiled(keys, *weights).block_until_ready().size


def tuned_gymnax(batch: int) -> Work:
    """The fastest form that we found: the batch shares one key, so a step draws one reset, not one each."""
    env, params = gymnax.make("CartPole-v1")
    step, length = jax.vmap(env.step, in_axes=(None, 0, 0, None)), PEER_STEPS // batch

    @jax.jit
    def rollout(key: jax.Array, first: jax.Array, second: jax.Array) -> jax.Array:
        def advance(carry: tuple, key: jax.Array) -> tuple:
            seen, state, total = carry
            seen, state, reward, *_ = step(key, state, push(first, second, seen), params)
            return (seen, state, total + reward), None

        seen, state = jax.vmap(env.reset, in_axes=(0, None))(jax.random.split(key, batch), params)
        return jax.lax.scan(advance, (seen, state, jnp.zeros(batch)), jax.random.split(key, length))[0][2]

    weights = peer_weights(batch)
    return lambda: length * rollout(jax.random.key(0), *weights).block_until_ready().size


def peer_weights(batch: int) -> tuple[jax.Array, jax.Array]:
    first, second = jax.random.split(jax.random.key(1))
    return jax.random.normal(first, (3, HIDDEN, batch)), jax.random.normal(second, (HIDDEN + 1, batch))


def push(first: jax.Array, second: jax.Array, seen: jax.Array) -> jax.Array:
    """The network, in sums that XLA can fuse."""
    hidden = jnp.tanh(first[0] * seen[..., 0] + first[1] * seen[..., 2] + first[2])
    motor = jnp.tanh(sum(second[unit] * hidden[unit] for unit in range(HIDDEN)) + second[HIDDEN])
    return (motor > 0).astype(jnp.int32)


def native_work(generations: int) -> Work:
    """Scores the population that CMA-ES has after this many generations, 20 times."""
    config = parse_config(MLP, __file__)
    task, network, search, evaluate = config.task, config.built_network, CmaEs(), NativeEvaluator(1)
    seeds = episode_seeds(Purpose.TRAINING, 1, EPISODES, genomes=POPULATION)
    state = search.start(network, POPULATION, Draw(1, 0))
    for generation in range(1, generations + 1):
        fitness = task.fitness(evaluate(task, network, search.ask(network, state), seeds)).mean(axis=1)
        state = search.tell(network, state, Scores(fitness), Draw(1, generation))
    genomes = search.ask(network, state)
    return lambda: sum(int(evaluate(task, network, genomes, seeds)["steps"].sum()) for _ in range(20))


def run_work(config: Config) -> Work:
    """A whole search, with its operators, decoding, history and checkpoint."""
    seeds = itertools.count(1)

    def work() -> int:
        fresh = replace(config, seed=next(seeds))
        with tempfile.TemporaryDirectory() as folder, Run(fresh, Path(folder), workers=1) as run:
            while not run.finished:
                steps = run.step().steps
        return steps

    return work


def rates(works: dict[str, Work], repeats: int) -> dict[str, float]:
    """The median of each work's steps per CPU-second. They take turns, so that a busy spell hits all alike."""
    timings: dict[str, list[float]] = {name: [] for name in works}
    for _ in range(1 + repeats):  # the first round compiles
        for name, work in works.items():
            started = time.process_time()
            timings[name].append(work() / (time.process_time() - started))
    return {name: float(np.median(values[1:])) for name, values in timings.items()}


def best_gymnax(name: str, form: Callable[[int], Work]) -> dict[str, Work]:
    works = {f"{name}, batch {batch}": form(batch) for batch in BATCHES}
    trials = rates(works, 2)
    best = max(trials, key=trials.__getitem__)
    return {best: works[best]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--repeats", type=int, default=5)
    repeats = parser.parse_args().repeats
    peers = best_gymnax("gymnax, usual", usual_gymnax) | best_gymnax("gymnax, tuned", tuned_gymnax)
    ours = {
        "mlp, random genomes": native_work(0),
        "mlp, genomes of generation 50": native_work(50),
        "mlp, a whole search": run_work(parse_config(MLP, __file__)),
        "the cartpole recipe, a whole search": run_work(load_config("cartpole")),
    }
    measured = rates(peers | ours, repeats)
    print(f"jax {jax.__version__}\n{'':42}{'M steps/s':>10}{'x usual':>10}{'x tuned':>10}")
    for name, rate in measured.items():
        usual, tuned = (rate / measured[peer] for peer in peers)
        print(f"{name:42}{rate / 1e6:10.1f}{usual:10.1f}{tuned:10.1f}")


if __name__ == "__main__":
    main()

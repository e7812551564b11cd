"""Put a controller through its task's test protocol, on episodes that no search has seen."""

from typing import Any

import numpy as np

from modevo_ros.errors import ModevoError, suggest
from modevo_ros.files.overrides import Overrides, merge, nested
from modevo_ros.networks.controller import Controller
from modevo_ros.runs.config import MAX_EPISODES
from modevo_ros.runs.results import Result, stack, summarise
from modevo_ros.tasks.catalog import check_fit, parse_task, task_class
from modevo_ros.tasks.rollout import NativeEvaluator, count_workers
from modevo_ros.tasks.seeds import MAX_SEED, Purpose, Seeds, episode_seeds
from modevo_ros.tasks.task import Tally, Task
from modevo_ros.tasks.world import World

DEFAULT_EPISODES = {"native": 500, "pybullet": 10}
BACKENDS = tuple(DEFAULT_EPISODES)
EPISODES_A_PROCESS = 3  # fewer do not pay for starting one


def task_for_test(controller: Controller, overrides: Overrides = (), world: str = "native") -> Task:
    """The test protocol, for that `world`, of the task that `controller` was evolved for, with `overrides` over it."""
    layer, name = nested(overrides), controller.task.get("task")
    evolved_for = controller.task if layer.get("task", name) == name else {}
    if evolved_for and world != "native":
        evolved_for = merge(evolved_for, dict.fromkeys(task_class(evolved_for, controller.source).native_files))
    protocol = parse_task(merge(evolved_for, layer), controller.source).for_test()
    task = parse_task(merge(protocol.to_plain(), layer), controller.source)
    check_fit(controller, task)
    return task


def unseen_seeds(seed: int, episodes: int) -> Seeds:
    """The seeds of the first test episodes for `seed`, the same in every world."""
    for name, value, low, high in (("seed", seed, 0, MAX_SEED), ("episodes", episodes, 1, MAX_EPISODES)):
        if not low <= value <= high:
            raise ModevoError(f"{name} is {value}; it must be from {low} to {high:,}.")
    return episode_seeds(Purpose.TEST, seed, episodes)[0]


def open_world(task: Task, backend: str) -> World:
    _check_backend(backend)
    if backend == "native":
        return World(task)
    from modevo_ros import bullet  # PyBullet loads only when it is used

    return bullet.open_world(task)


def _check_backend(backend: str) -> None:
    if backend not in BACKENDS:
        raise ModevoError(f"backend '{backend}' is not known. {suggest(backend, BACKENDS)}")


def examine(
    controller: Controller,
    task: Task,
    backend: str = "native",
    episodes: int | None = None,
    seed: int = 0,
    workers: int | None = None,
) -> Result:
    _check_backend(backend)
    seeds = unseen_seeds(seed, DEFAULT_EPISODES[backend] if episodes is None else episodes)
    seeds = seeds[:1] if task.deterministic else seeds
    result = _examine_one(controller, task, backend, seeds, workers)
    baselines = {name: _examine_one(other, task, backend, seeds, workers) for name, other in task.baselines().items()}
    return result | {"baselines": baselines} if baselines else result


def _examine_one(controller: Controller, task: Task, backend: str, seeds: Seeds, workers: int | None) -> Result:
    if backend == "native":
        return summarise(task, NativeEvaluator(workers)(task, controller.network, [controller.genome], seeds[None]))
    processes = min(count_workers(workers), len(seeds) // EPISODES_A_PROCESS)
    if processes < 2:
        return summarise(task, stack(play(controller, task.to_plain(), backend, seeds)))
    from joblib import Parallel, delayed  # unlike multiprocessing, it never runs the user's script again

    open_world(task, backend).close()  # fails here, and compiles once
    shares = np.array_split(seeds, min(len(seeds), 8 * processes))
    played = Parallel(processes)(delayed(play)(controller, task.to_plain(), backend, share) for share in shares)
    return summarise(task, stack([tally for share in played for tally in share]))


def play(controller: Controller, task: dict[str, Any], backend: str, seeds: Seeds) -> list[Tally]:
    tallies = []
    with open_world(parse_task(task, controller.source), backend) as world:
        for seed in seeds.tolist():
            for _ in world.play(controller, seed):
                pass
            tallies.append(world.tally())
    return tallies

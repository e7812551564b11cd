"""Time every task, network, world and interface, at the usual size and at ten times each dimension.

    python benchmarks/everything.py [configs] [avx2] [networks] [sizes] [worlds] [interfaces]

With no word it does all parts, in about ten minutes. `avx2` is `configs` as on an x86-64 CPU without AVX-512.
"""

import importlib.util
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from modevo_ros import Controller, ModevoError, evaluate, evolve
from modevo_ros.graphs.families import FAMILIES
from modevo_ros.networks.network import Architecture
from modevo_ros.resources import shipped
from modevo_ros.runs.config import load_config
from modevo_ros.runs.protocol import task_for_test
from modevo_ros.runs.run import Run
from modevo_ros.tasks.catalog import TASKS

CONFIGS = {task: task for task in TASKS} | {"khepera": "khepera_nolfi"}
SIZES = {
    "usual": {},
    "population × 10": {"population": 1000},
    "episodes × 10": {"episodes": 150},
    "generations × 10": {"generations": 500},
}
LARGER = {
    "khepera_nolfi": {
        "network × 10": {"network.modules": 20},
        "cylinders × 10": {"arena": {"cylinders": 50, "width": 1.9, "height": 1.1}},
    },
    "cartpole": {
        "mlp": {"network.architecture": "mlp"},
        "mlp × 10": {"network": {"architecture": "mlp", "hidden": 40}},
    },
    "blimp": {"mlp": {"network.architecture": "mlp"}, "mlp × 10": {"network": {"architecture": "mlp", "hidden": 40}}},
}


class Timing(NamedTuple):
    steps: int
    seconds: float
    kernel_share: float
    leader: Controller

    def __str__(self) -> str:
        rate = self.steps / self.seconds / 1e6
        return (
            f"{self.seconds:7.2f} s {self.steps / 1e6:8.1f} M steps {rate:7.1f} M/s {self.kernel_share:5.0%} in kernels"
        )


def search(config: str, overrides: dict, workers: int | None = 1) -> Timing:
    """The generation loop. A run loads its kernels before it starts the clock."""
    with (
        tempfile.TemporaryDirectory() as folder,
        Run(load_config(config, overrides), Path(folder), workers=workers) as run,
    ):
        while not run.finished:
            run.step()
        return Timing(run.latest.steps, run.seconds, run.kernel_seconds / run.seconds, run.leader())


def configs() -> None:
    print("\nEach shipped config as it is, on all cores", flush=True)
    for config in shipped():
        print(f"{config:32}{search(config, {}, workers=None)}", flush=True)


def avx2() -> None:
    print("\nCompiled for AVX2 alone:", end="", flush=True)
    environment = os.environ | {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": ""}
    subprocess.run([sys.executable, __file__, "configs"], check=True, env=environment)


def networks() -> None:
    print("\nOn one core: M steps a second of search (30 generations of 100 genomes × 16 episodes),")
    print("and its leader's k steps a second in PyBullet (5 episodes of up to 300 steps, resets included)")
    print(f"{'':18}" + "".join(f"{task:>16}" for task in CONFIGS))
    small = {"generations": 30, "population": 100, "episodes": 16, "islands": 1, "stages": [], "target": None}
    for architecture in Architecture.options:
        cells = []
        for task in CONFIGS:
            try:
                timing = search(task, {"network.architecture": architecture} | small)
                cells.append(f"{timing.steps / timing.seconds / 1e6:.0f}, {pybullet_rate(timing.leader)}")
            except ModevoError:  # designed_modular needs a light barrier
                cells.append("-")
        print(f"{architecture:18}" + "".join(f"{cell:>16}" for cell in cells), flush=True)


def pybullet_rate(controller: Controller) -> str:
    try:
        world = task_for_test(controller, {"steps": 300}).open_world("pybullet")
    except ModevoError:  # the task has no such world
        return "-"
    with world:
        next(world.play(controller, 0))
        started = time.perf_counter()
        steps = sum(1 for seed in range(5) for _ in world.play(controller, seed))
        return f"{steps / (time.perf_counter() - started) / 1e3:.1f}"


def sizes() -> None:
    print("\n50 generations on one core, and ten times each dimension")
    for config, own in LARGER.items():
        for name, overrides in (SIZES | own).items():
            timing = search(config, {"generations": 50} | overrides)
            print(f"{config:14}{name:18}{timing}; the leader has {len(timing.leader.weights)} weights", flush=True)


def worlds() -> None:
    print("\nSeconds for `evaluate` of the shipped champion on all cores, baselines included")
    for task in TASKS:
        for backend, usual in (("native", 500), ("pybullet", 2)):
            try:
                evaluate(task, backend=backend, episodes=1)
            except ModevoError:  # the task has no such world
                continue
            times = [seconds(evaluate, task, backend=backend, episodes=count) for count in (usual, 10 * usual)]
            print(f"{task:14}{backend:10}{usual:4} episodes {times[0]:6.2f} s, ten times as many {times[1]:6.2f} s")


def interfaces() -> None:
    print(f"\nmodevo --help: {min(seconds(command, '--help') for _ in range(5)):.2f} s")
    print(f"Seconds for a whole run, with its native test and plot\n{'':24}{'Python':>8}{'CLI':>8}{'launch':>8}")
    for task, config in CONFIGS.items():
        family = next(name for name, family in FAMILIES.items() if task in family.tasks)
        evolve_once(config)
        for generations in (50, 500):
            with tempfile.TemporaryDirectory() as out:
                times = [
                    seconds(evolve, config, generations=generations, out=f"{out}/python"),
                    seconds(command, "evolve", config, f"generations={generations}", "--out", f"{out}/cli"),
                ]
                if importlib.util.find_spec("rclpy"):
                    words = f"config:={config}", f"generations:={generations}", f"out:={out}/launch", "episodes:=0"
                    times.append(seconds(command, "launch", f"evolve_{family}", *words, "rviz:=false"))
            print(f"{config:14}{generations:5} gen." + "".join(f"{value:8.1f}" for value in times), flush=True)


def evolve_once(config: str) -> None:
    """So that no timing includes compiling, or the imports of this process."""
    with tempfile.TemporaryDirectory() as out:
        evolve(config, generations=1, out=out)


def command(*words: str) -> None:
    environment = os.environ | {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
    subprocess.run([sys.executable, "-m", "modevo_ros", *words], check=True, capture_output=True, env=environment)


def seconds(function, *arguments, **options) -> float:
    started = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - started


if __name__ == "__main__":
    parts = {part.__name__: part for part in (configs, avx2, networks, sizes, worlds, interfaces)}
    for name in sys.argv[1:] or parts:
        parts[name]()

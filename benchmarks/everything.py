"""Time each shipped task at its usual size and at ten times each dimension, and through each interface.

    python benchmarks/everything.py [sizes] [interfaces] [configs]

With no word it does the first two, in about five minutes. `configs` runs every shipped recipe whole, in half an hour.
"""

import importlib.util
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from modevo_ros import evolve
from modevo_ros.resources import shipped
from modevo_ros.runs.config import load_config
from modevo_ros.runs.run import Run

SECONDS = 1.0  # of search in each cell of `sizes`, after its first generation
CONFIGS = ("khepera_nolfi", "avoid", "goto", "maze", "cartpole", "blimp", "gym", "reach", "hold")
SHORT_RUNS = {"khepera_nolfi": 100, "goto": 20, "maze": 50, "gym": 20, "reach": 3}  # generations


def partitions(count: int) -> dict:
    """Return an arena with this many short walls at random, each with 4 m² of floor."""
    side, random = 2 * count**0.5, np.random.default_rng(0)
    starts = random.uniform(0.5 - side / 2, side / 2 - 0.5, (count, 2))
    walls = np.hstack([starts, starts + random.uniform(-0.4, 0.4, (count, 2))])
    return {"arena": {"width": side, "height": side, "walls": walls.tolist()}}


LARGER = {
    "khepera_nolfi": {
        "network × 10": {"network.modules": 20},
        "cylinders × 10": {"arena": {"cylinders": 50, "width": 1.9, "height": 1.1}},
    },
    "goto": {"30 walls": partitions(30), "300 walls": partitions(300)},
    "maze": {"archive × 10": {"search.cells": 158}, "nsga2": {"search": {"algorithm": "nsga2", "maximise": "novelty"}}},
}


def rate(name: str, overrides: dict) -> float:
    """Return the steps in a second of the generation loop, with one worker."""
    config = load_config(name, {"generations": 100_000, "stages": [], "solved_at": None} | overrides)
    with tempfile.TemporaryDirectory() as folder, Run(config, Path(folder), workers=1) as run:
        first, started = run.step().steps, time.perf_counter()
        while time.perf_counter() - started < SECONDS:
            run.step()
        return (run.latest.steps - first) / (time.perf_counter() - started)


def sizes() -> None:
    print("Thousands of steps a second in the first generations, with one worker")
    for name in CONFIGS:
        usual = load_config(name)
        cases = {"usual": {}, "population × 10": {"population": 10 * usual.population}}
        cases |= {} if usual.task.deterministic else {"episodes × 10": {"episodes": 10 * usual.episodes}}
        cells = [f"{case} {rate(name, each) / 1e3:,.0f}" for case, each in (cases | LARGER.get(name, {})).items()]
        print(f"{name}: {'; '.join(cells)}", flush=True)


def interfaces() -> None:
    print(f"modevo --help: {min(seconds(command, '--help') for _ in range(5)):.2f} s")
    print(f"Seconds for a short run, with its test and its plot\n{'':24}{'Python':>8}{'CLI':>8}{'launch':>8}")
    for name, generations in SHORT_RUNS.items():
        settings = [f"generations={generations}", "stages=[]", "solved_at=null"]
        with tempfile.TemporaryDirectory() as out:
            evolve(name, settings, generations=1, out=f"{out}/compiling")
            times = [
                seconds(evolve, name, settings, out=f"{out}/python"),
                seconds(command, "evolve", name, *settings, "--out", f"{out}/cli"),
            ]
            if importlib.util.find_spec("rclpy"):
                words = f"config:={name}", f"overrides:={' '.join(settings)}", f"out:={out}/launch", "episodes:=0"
                times.append(seconds(command, "launch", "evolve", *words, "rviz:=false"))
        print(f"{name:14}{generations:5} gen." + "".join(f"{value:8.1f}" for value in times), flush=True)


def configs() -> None:
    print("Each shipped recipe as it is, on all cores")
    for name in shipped():
        with tempfile.TemporaryDirectory() as folder:
            summary = evolve(name, out=folder).summary
        print(f"{name:20}{summary['steps'] / 1e6:8.1f} M steps {summary['seconds']:7.1f} s", flush=True)


def command(*words: str) -> None:
    environment = os.environ | {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
    subprocess.run([sys.executable, "-m", "modevo_ros", *words], check=True, capture_output=True, env=environment)


def seconds(function, *arguments, **options) -> float:
    started = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - started


if __name__ == "__main__":
    parts = {part.__name__: part for part in (sizes, interfaces, configs)}
    for name in sys.argv[1:] or ("sizes", "interfaces"):
        parts[name]()

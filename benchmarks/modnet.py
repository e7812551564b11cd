"""The shipped ModNet recipes over many seeds, natively and in PyBullet.

    python benchmarks/modnet.py cartpole [key=value ...] [--first 1] [--seeds 20] [--pybullet 40]
    python benchmarks/modnet.py blimp [key=value ...] [--first 1] [--seeds 10] [--pybullet 10]

Every controller meets the same unseen episodes. For each seed of the blimp, CMA-ES also tunes a PID with the same
generations, population and episodes. The runs use one core.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np

from modevo_ros.networks.controller import Controller
from modevo_ros.resources import resource
from modevo_ros.runs.config import Config, load_config
from modevo_ros.runs.history import read_history
from modevo_ros.runs.protocol import task_for_test, unseen_seeds
from modevo_ros.runs.results import summarise
from modevo_ros.runs.run import Run
from modevo_ros.tasks.rollout import NativeEvaluator
from modevo_ros.tasks.world import make_evaluator

NATIVE_EPISODES = 2000
DEFAULTS = {"cartpole": (20, 40), "blimp": (10, 10)}  # seeds, and PyBullet episodes
FIGURES = {
    "cartpole": ("at_rest", "rms_position_m", "rms_angle_rad", "total_error"),
    "blimp": ("rms_pitch_rad", "rms_roll_rad", "rms_altitude_m", "rms_position_m", "total_error"),
}

Row = dict[str, float]


def evolve(config: Config, folder: Path) -> tuple[Controller, Row]:
    started = time.process_time()
    with Run(config, folder, workers=1) as run:
        while not run.finished:
            run.step()
        seconds, champion = time.process_time() - started, run.finish()
    history = read_history(folder)
    row = {"cpu_seconds": seconds, "M_steps_a_second": history["steps"][-1] / seconds / 1e6}
    if config.task.name == "cartpole":
        passed = np.flatnonzero(history["best"] > 100)
        row["generations_to_100"] = passed[0] + 1 if len(passed) else np.inf
    return champion, row


def examine(controller: Controller, pybullet: int) -> Row:
    task, seeds = task_for_test(controller), unseen_seeds(0, NATIVE_EPISODES)
    tallies = {"native": NativeEvaluator(1)(task, controller.network, [controller.genome], seeds[None])}
    if pybullet:
        tallies["pybullet"] = make_evaluator(task, "pybullet", 1)(
            task, controller.network, [controller.genome], seeds[None, :pybullet]
        )
    row = {}
    for world, tally in tallies.items():
        result = summarise(task, tally)
        row[f"{world} success_rate"] = result["success_rate"]
        row |= {f"{world} {name}": result["figures"][name] for name in FIGURES[task.name]}
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("task", choices=DEFAULTS)
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("--first", type=int, default=1)
    parser.add_argument("--seeds", type=int)
    parser.add_argument("--pybullet", type=int)
    parser.add_argument("--keep", type=Path, help="a folder for the runs, which are otherwise deleted")
    given = parser.parse_args()
    seeds, pybullet = DEFAULTS[given.task]
    seeds, pybullet = given.seeds or seeds, pybullet if given.pybullet is None else given.pybullet

    rows: dict[str, list[Row]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        for seed in range(given.first, given.first + seeds):
            configs = {"modnet": load_config(given.task, [*given.overrides, f"seed={seed}"])}
            if given.task == "blimp":
                recipe = configs["modnet"].to_plain()
                budget = {key: recipe[key] for key in ("seed", "generations", "population", "episodes", "stages")}
                configs["pid"] = load_config(resource("config", "baselines", "blimp.yaml"), budget)
            for name, config in configs.items():
                champion, row = evolve(config, Path(given.keep or scratch) / f"{name}-{seed}")
                rows.setdefault(name, []).append(row | examine(champion, pybullet))
                print(f"seed {seed} {name}:", " ".join(f"{value:.4g}" for value in rows[name][-1].values()), flush=True)
    for name, baseline in config.task.baselines().items():
        rows[f"shipped {name}"] = [examine(baseline, pybullet)]
    for name, table in rows.items():
        print(f"\n{name:30}{'min':>10}{'median':>10}{'max':>10}")
        for column in table[0]:
            values = [row[column] for row in table]
            print(f"{column:30}" + "".join(f"{of(values):10.4g}" for of in (np.min, np.median, np.max)))


if __name__ == "__main__":
    main()

"""Play a controller's test in both worlds: how fast PyBullet runs, and where the two disagree.

    python benchmarks/pybullet_transfer.py [CONTROLLER] [--episodes 30]

The worlds drift apart within seconds, so whole episodes compare only as rates. To compare the dynamics, each PyBullet
step is also taken natively from the same state.
"""

import argparse
import math
import time
from collections import Counter

import numpy as np

from modevo_ros.networks.controller import Controller, load_controller
from modevo_ros.runs.examine import examine
from modevo_ros.runs.protocol import task_for_test, unseen_seeds
from modevo_ros.runs.results import describe, summarise
from modevo_ros.tasks.khepera.task import Khepera
from modevo_ros.tasks.stage_world import NativeWorld
from modevo_ros.tasks.tally import stack
from modevo_ros.tasks.world import Values, World


def copy_bodies(source: World, target: World) -> None:
    for name in ("x", "y", "heading"):
        target.state.robot[name] = source.state.robot[name]
    for original, copy in zip(source.state.cylinders, target.state.cylinders, strict=True):
        copy.x, copy.y, copy.place = original.x, original.y, original.place
    target.state.holding = source.state.holding


def step(world: World, action: Values) -> tuple[Values, str]:
    """The next observation, and what happened."""
    before = world.tally()
    observation = world.step(action)
    return observation, "+".join(name for name in world.task.measures if world.state[name] > before[name]) or "nothing"


def compare_steps(controller: Controller, task: Khepera, seeds: list[int]) -> None:
    outcomes: Counter[tuple[str, str]] = Counter()
    gaps = []
    native = NativeWorld(task)
    with task.open_world("pybullet") as world:
        for seed in seeds:
            native.reset(seed)
            controller.reset()
            observation = world.reset(seed)
            while not world.done:
                copy_bodies(world, native)
                action = controller.step(observation)
                (_, foreseen), (observation, found) = step(native, action), step(world, action)
                outcomes[foreseen, found] += 1
                gaps.append(apart(world, native))
    print("one step from the same state:")
    for (foreseen, found), count in outcomes.most_common():
        print(f"  native {foreseen}, PyBullet {found}: {count}")
    shift, turn = np.sqrt(np.mean(np.square(gaps), axis=0))
    print(f"  the poses then differ by {1000 * shift:.2f} mm and {math.degrees(turn):.2f}° RMS")


def apart(first: World, second: World) -> tuple[float, float]:
    a, b = first.state.robot, second.state.robot
    return math.hypot(a.x - b.x, a.y - b.y), math.remainder(a.heading - b.heading, math.tau)


def compare_rates(controller: Controller, task: Khepera, seeds: list[int]) -> None:
    print("native:", describe(examine(controller, task, episodes=1000, workers=1)))
    tallies = []
    with task.open_world("pybullet") as world:
        next(world.play(controller, 0))  # compiles
        start = time.process_time()
        for seed in seeds:
            for _ in world.play(controller, seed):
                pass
            tallies.append(world.tally())
        seconds = time.process_time() - start
    result = summarise(task, stack(tallies))
    print("PyBullet:", describe(result))
    print(f"  {result['steps'] / seconds:.0f} control steps a CPU-second, resets and gripper procedures included")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("controller", nargs="?", default="khepera")
    parser.add_argument("--episodes", type=int, default=30)
    arguments = parser.parse_args()
    champion = load_controller(arguments.controller)
    for compare in (compare_rates, compare_steps):
        compare(champion, task_for_test(champion), unseen_seeds(0, arguments.episodes).tolist())

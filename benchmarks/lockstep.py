"""Control steps a second in lock-step between the simulator and controller nodes, against the same in one process.

    python benchmarks/lockstep.py [--episodes N] [--memory N]

`per CPU-s` adds up both nodes' CPU time. They take turns, so on a quiet machine it is close to the wall-clock rate.
"""

import argparse
import os
import subprocess
import threading
import time
from pathlib import Path

import rclpy

from modevo_ros import load_controller
from modevo_ros.graphs.graph import LAUNCHER_VARIABLE
from modevo_ros.graphs.runner import node_command
from modevo_ros.nodes.base import ModevoNode
from modevo_ros.nodes.episodes import Episodes
from modevo_ros.runs.protocol import task_for_test, unseen_seeds

ROS_ARGUMENTS = ["--ros-args", "-r", f"__ns:=/benchmark_{os.getpid()}"]


def usage(process: subprocess.Popen) -> tuple[float, float]:
    """CPU-seconds so far, and resident MiB."""
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    seconds = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    return seconds, int(fields[21]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def compare(name: str, count: int, episodes: Episodes, nodes: list[subprocess.Popen]) -> None:
    controller = load_controller(name)
    task, seeds = task_for_test(controller), unseen_seeds(0, count).tolist()
    with task.open_world("pybullet") as world:
        next(world.play(controller, 0))
        started = time.process_time()
        steps = sum(1 for seed in seeds for _ in world.play(controller, seed))
        alone = steps / (time.process_time() - started)
    episodes.load(controller)
    episodes.play(task_for_test(controller, {"steps": 1}), 0)
    started, used = time.perf_counter(), sum(usage(node)[0] for node in nodes)
    steps = sum(episodes.play(task, seed)["steps"] for seed in seeds)
    rate = steps / (time.perf_counter() - started)
    per_cpu = steps / (sum(usage(node)[0] for node in nodes) - used)
    print(f"{name:10}{steps:8.0f}{alone:13.0f}{rate:10.0f}{per_cpu:11.0f}{per_cpu / alone:7.2f}", flush=True)


def watch_memory(name: str, count: int, episodes: Episodes, nodes: list[subprocess.Popen]) -> None:
    """Whole test episodes, each in a world built anew and with a controller loaded anew."""
    controller = load_controller(name)
    task, sizes = task_for_test(controller), []
    for seeds in (range(50), range(count)):
        for seed in seeds:
            controller.origin = {"episode": seed}
            episodes.load(controller)
            episodes.play(task, seed)
        sizes.append([usage(node)[1] for node in nodes])
    for node, before, after in zip(("simulator", "controller"), *sizes, strict=True):
        print(f"  {node}: {before:.1f} MiB, and {after:.1f} after {count} episodes ({after / before - 1:+.1%})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("robots", nargs="*", default=["khepera", "cartpole", "blimp"])
    parser.add_argument("--episodes", type=int, default=3)
    parser.add_argument("--memory", type=int, default=0, metavar="N", help="also measure growth over N episodes")
    arguments = parser.parse_args()
    os.environ |= {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", LAUNCHER_VARIABLE: str(os.getpid())}
    nodes = [subprocess.Popen([*node_command(name), *ROS_ARGUMENTS]) for name in ("simulator", "neural_controller")]
    rclpy.init(args=ROS_ARGUMENTS)
    manager = ModevoNode("benchmark")
    episodes, spinner = Episodes(manager), threading.Thread(target=manager.spin, args=(0.05,))
    spinner.start()
    try:
        episodes.description()
        print(f"{'task':10}{'steps':>8}{'one process':>13}{'over ROS':>10}{'per CPU-s':>11}{'ratio':>7}")
        for name in arguments.robots:
            compare(name, arguments.episodes, episodes, nodes)
            if arguments.memory:
                watch_memory(name, arguments.memory, episodes, nodes)
    finally:
        manager.ending.set()
        spinner.join()
        for node in nodes:
            node.terminate()
            node.wait()
        rclpy.try_shutdown()


if __name__ == "__main__":
    main()

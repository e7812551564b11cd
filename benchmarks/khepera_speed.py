"""`modevo evolve khepera_nolfi` against Enki, on one core and on two, with start-up times and memory.

    sudo apt install g++ libenki-dev
    python benchmarks/khepera_speed.py

Our rate is the search's live steps over the CPU time of its whole generation loop, checkpoints included.
"""

import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

REPEATS = 3


def enki_rate(scratch: Path) -> float:
    program = scratch / "enki"
    source = Path(__file__).with_name("khepera_enki.cpp")
    subprocess.run(["g++", "-O3", "-march=native", source, "-o", program, "-lenki"], check=True)
    return statistics.median(float(subprocess.check_output(program)) for _ in range(3))


def search(workers: int) -> None:
    """In a process of its own: print the steps, the wall time and the CPU time of a run's loop."""
    from modevo_ros.runs.config import load_config
    from modevo_ros.runs.run import Run

    for generations in (1, 1000):  # the first loads the kernels
        config = load_config("khepera_nolfi", {"generations": generations})
        with tempfile.TemporaryDirectory() as folder, Run(config, Path(folder), workers=workers) as run:
            wall, cpu = time.perf_counter(), time.process_time()
            while not run.finished:
                steps = run.step().steps
            run.checkpoint()
            times = time.perf_counter() - wall, time.process_time() - cpu
    print(json.dumps([steps, *times]))


def rates(workers: int) -> tuple[float, float]:
    """The median steps a second and steps a CPU-second."""
    command = [sys.executable, __file__, str(workers)]
    runs = [json.loads(subprocess.check_output(command)) for _ in range(REPEATS)]
    return tuple(statistics.median(run[0] / run[clock] for run in runs) for clock in (1, 2))


def command_seconds(folder: Path, generations: int, cache: Path) -> float:
    command = [sys.executable, "-m", "modevo_ros", "evolve", "khepera_nolfi", f"generations={generations}"]
    started = time.perf_counter()
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    subprocess.run([*command, "--out", folder], check=True, capture_output=True, env=environment)
    return time.perf_counter() - started


def main(scratch: Path) -> None:
    for name, generations in (("first start, compiling", 1), ("warm start", 1), ("1,000 generations", 1000)):
        print(f"whole command, {name}: {command_seconds(scratch / name, generations, scratch / 'cache'):.1f} s")
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024:.0f} MB")
    enki, (one_core, by_cpu) = enki_rate(scratch), rates(1)
    print(f"Enki: {enki / 1e6:.2f} M steps a CPU-second")
    print(f"one core: {by_cpu / 1e6:.1f} M steps a CPU-second, {by_cpu / enki:.0f} × Enki")
    two_cores, _ = rates(2)
    print(f"two cores: {two_cores / 1e6:.1f} M steps a second, {two_cores / one_core:.2f} × one core")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        search(int(sys.argv[1]))
    else:
        with tempfile.TemporaryDirectory() as folder:
            main(Path(folder))

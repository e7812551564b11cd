"""What a study costs beyond its search: the time for each of many tiny runs, the peak memory, and the report's time.

python benchmarks/study_overhead.py [--runs 1000] [--workers 1]
"""

import argparse
import resource
import tempfile
import time
from pathlib import Path

from modevo_ros.runs.study.conduct import conduct
from modevo_ros.runs.study.plan import load_study

TINY = ["generations=2", "population=10", "episodes=1", "test_episodes=1", "selection={candidates: 1, episodes: 1}"]
CONDITIONS = 5


def usage() -> tuple[float, float, float, float]:
    """Wall seconds, CPU-seconds with ended workers', and the peak MiB of this process and of a worker."""
    own, workers = (resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    cpu = sum(part.ru_utime + part.ru_stime for part in (own, workers))
    return time.perf_counter(), cpu, own.ru_maxrss / 1024, workers.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--workers", type=int, default=1)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name, runs in (("warm", CONDITIONS), ("tenth", arguments.runs // 10), ("whole", arguments.runs)):
            study = load_study("nolfi", [*TINY, "tests.pybullet=0", f"seeds={max(runs // CONDITIONS, 1)}"])
            wall, cpu, *_ = usage()
            assert not conduct(study, Path(scratch, name), workers=arguments.workers)
            wall_now, cpu_now, own, worker = usage()
            if name != "warm":
                print(
                    f"{runs} runs: {1000 * (wall_now - wall) / runs:.1f} ms and {1000 * (cpu_now - cpu) / runs:.1f} "
                    f"CPU-ms a run, search included; peak {own:.0f} MiB, and {worker:.0f} MiB in a worker"
                )
        wall, cpu, *_ = usage()
        from modevo_ros.analysis.report.write import write_report  # its imports count

        write_report(Path(scratch, "whole"))
        print(f"report: {usage()[0] - wall:.1f} s, {usage()[1] - cpu:.1f} CPU-s")


if __name__ == "__main__":
    main()

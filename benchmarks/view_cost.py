"""What watching costs a search, through `modevo evolve --watch` and through a launch.

    python benchmarks/view_cost.py [--config khepera] [--generations 1460] [--repeats 1] [--only evolve|launch]

Each search runs on all cores, alone and then with a tab open. The tab is a client that takes every message and draws
nothing, so a browser's own work is not counted. The cost in CPU time is what the processes beside the search use more
when it is watched, from their start to the search's end, over the search's own. A view works by the wall clock, so on a
busy machine that overstates it; the share of a core does not. Wall times mean something only on an idle machine.
"""

import argparse
import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import psutil

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))
from view_support import NO_WINDOW, PlainTab, address_in

SETTLED_SECONDS = 2.0  # after the first checkpoint and the first picture


class Usage(NamedTuple):
    wall: float  # seconds of search, from its summary
    search: float  # CPU-seconds of the search's process and its workers
    beside: float  # CPU-seconds of the view, the simulator and the controller node
    share: float  # of one core, that those take once they have started


def cpu_seconds(root: psutil.Process) -> dict[bool, float]:
    """Return the CPU time of a command's processes so far, summed by whether they are beside the search."""
    sums = {False: 0.0, True: 0.0}
    for process in (root, *root.children(recursive=True)):
        with contextlib.suppress(psutil.Error):
            line = " ".join(process.cmdline())
            is_node = "__node:=" in line and "__node:=evolution_manager" not in line
            sums[is_node or "from multiprocessing." in line] += sum(process.cpu_times()[:2])
    return sums


def measure(interface: str, config: str, generations: int, *, watched: bool) -> Usage:
    with tempfile.TemporaryDirectory() as scratch, contextlib.ExitStack() as cleanup:
        out, log = Path(scratch, "run"), Path(scratch, "log")
        words = ["evolve", config, f"generations={generations}", "--out", str(out), *["--watch"] * watched]
        if interface == "launch":
            words = ["launch", "evolve", f"config:={config}", f"generations:={generations}", f"out:={out}"]
            words += ["episodes:=0", "rviz:=false", f"browser:={watched}"]
        output, environment = cleanup.enter_context(log.open("w")), os.environ | NO_WINDOW
        command = subprocess.Popen(
            [sys.executable, "-m", "modevo_ros", *words], stdout=output, stderr=output, env=environment
        )
        cleanup.callback(command.wait)
        cleanup.callback(command.terminate)
        root, tab, samples, shown_at = psutil.Process(command.pid), None, [], None
        while not (out / "summary.json").exists():
            assert command.poll() is None, log.read_text()
            samples.append((time.monotonic(), cpu_seconds(root)))
            if watched and not tab and (address := address_in(log.read_text())):
                tab = cleanup.enter_context(PlainTab(address))
            if (out / "checkpoint.json").exists() and (not watched or (tab and tab.section("curve"))):
                shown_at = shown_at or time.monotonic()
            time.sleep(0.25)
        settled = [sample for sample in samples if shown_at and sample[0] > shown_at + SETTLED_SECONDS]
        assert len(settled) > 1, "The search is too short to measure. Give more generations."
        (began, first), (ended, last) = settled[0], settled[-1]
        wall = json.loads((out / "summary.json").read_text())["seconds"]
        return Usage(wall, last[False], last[True], (last[True] - first[True]) / (ended - began))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--config", default="khepera")
    parser.add_argument("--generations", type=int, default=1460)
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--only", choices=("evolve", "launch"))
    arguments = parser.parse_args()
    for interface in [arguments.only] if arguments.only else ["evolve", "launch"]:
        for _ in range(arguments.repeats):
            alone, watched = (
                measure(interface, arguments.config, arguments.generations, watched=flag) for flag in (False, True)
            )
            extra = watched.beside - alone.beside
            print(
                f"{interface}: watching takes {extra:.1f} CPU-s, {extra / watched.search:.1%} of the search's "
                f"{watched.search:.1f} ({alone.search:.1f} alone), and {watched.share - alone.share:.1%} of a core "
                "once "
                f"started. Wall time of the search: {watched.wall:.1f} s against {alone.wall:.1f} s, "
                f"{watched.wall / alone.wall - 1:+.1%}.",
                flush=True,
            )


if __name__ == "__main__":
    main()

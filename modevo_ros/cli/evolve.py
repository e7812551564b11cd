"""Evolve a controller, without ROS.

The same command again resumes the run, and with more generations goes on.
"""

import shlex
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from modevo_ros.cli._arguments import add_overrides, add_task, add_workers
from modevo_ros.cli._progress import Progress
from modevo_ros.errors import WorldError

if TYPE_CHECKING:
    from modevo_ros.runs.run import Run


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "config", nargs="?", help="a YAML file, or a shipped name such as khepera; optional with --task"
    )
    add_overrides(parser, "seed=2 or network.architecture=hidden")
    parser.add_argument("--out", metavar="DIR", help="the run folder (default: a new one under runs/)")
    add_task(parser)
    add_workers(parser)
    parser.add_argument("--watch", action="store_true", help="also show it live in a browser, until you press Ctrl-C")


def run(arguments: Namespace) -> None:
    from modevo_ros.api import evolve
    from modevo_ros.runs.results import describe_run
    from modevo_ros.view.process import ViewProcess

    view = ViewProcess(arguments.task) if arguments.watch else None
    progress, config, overrides = Progress("gen"), arguments.config, arguments.overrides
    folder: Path | None = None

    def show(run: "Run") -> None:
        nonlocal folder
        folder = run.folder
        if view:
            view.follow(folder)
        progress.show(run.generation, run.expected_generations, f"best {run.latest.best:.6g}" if run.latest else "")

    if arguments.task and config and "=" in config and not Path(config).exists():
        config, overrides = None, [config, *overrides]
    try:
        outcome = evolve(
            config, overrides, out=arguments.out, workers=arguments.workers, task=arguments.task, progress=show
        )
    except (KeyboardInterrupt, WorldError):
        if folder:
            progress.close()
            words = [*[config] * bool(config), *overrides, *["--task", arguments.task] * bool(arguments.task)]
            command = ["modevo", "evolve", *words, "--out", str(folder)]
            print(f"To resume: {shlex.join(command)}", file=sys.stderr)
        raise
    finally:
        progress.close()
    print(describe_run(outcome.summary, outcome.folder), flush=True)
    if view:
        view.follow(outcome.folder)  # a run that was finished already has shown no progress
        view.wait()

"""Evolve a controller, without ROS.

The same command again resumes the run, and with more generations goes on.
"""

import shlex
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from modevo_ros.cli._arguments import add_overrides, add_task, add_workers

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


class _Progress:
    """A bar on a terminal, and a line every few seconds in a log."""

    def __init__(self) -> None:
        self.run: Run | None = None

    def __call__(self, run: "Run") -> None:
        if self.run is None:
            from tqdm import tqdm

            interval = 0.1 if sys.stderr.isatty() else 5
            self.bar = tqdm(total=run.config.generations, initial=run.generation - 1, unit="gen", mininterval=interval)
        self.run = run
        if run.latest:
            self.bar.set_postfix_str(f"best {run.latest.best:.6g}", refresh=False)
        self.bar.update()

    def close(self) -> None:
        if self.run:
            self.bar.close()


def run(arguments: Namespace) -> None:
    from modevo_ros.api import evolve
    from modevo_ros.runs.results import describe_run

    progress, config, overrides = _Progress(), arguments.config, arguments.overrides
    if arguments.task and config and "=" in config and not Path(config).exists():
        config, overrides = None, [config, *overrides]
    try:
        outcome = evolve(
            config, overrides, out=arguments.out, workers=arguments.workers, task=arguments.task, progress=progress
        )
    except KeyboardInterrupt:
        if progress.run:
            progress.close()
            words = [*[config] * bool(config), *overrides, *["--task", arguments.task] * bool(arguments.task)]
            command = ["modevo", "evolve", *words, "--out", str(progress.run.folder)]
            print(f"To resume: {shlex.join(command)}", file=sys.stderr)
        raise
    finally:
        progress.close()
    print(describe_run(outcome.summary, outcome.folder))

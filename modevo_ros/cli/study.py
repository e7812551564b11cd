"""Run conditions × seeds, on local cores or a Dask cluster, and write the report.

The same command again resumes the study, and with more seeds or generations goes on. It exits with 1 if a run failed.
"""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from modevo_ros.cli._arguments import add_overrides, add_task, add_workers
from modevo_ros.cli._progress import Progress


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("study", help="a YAML file, a shipped study such as nolfi, or a shipped config")
    add_overrides(parser, "seeds=30, generations=200 or 'grid.population=[50,100]'")
    parser.add_argument("--out", metavar="DIR", help="the study's folder (default: a new one under runs/)")
    add_task(parser)
    where = parser.add_mutually_exclusive_group()
    add_workers(where)  # type: ignore[arg-type]
    where.add_argument("--scheduler", metavar="ADDRESS", help="a Dask scheduler to use in place of local cores")


def run(arguments: Namespace) -> int:
    from modevo_ros.files.overrides import nested
    from modevo_ros.runs.folder import new_folder
    from modevo_ros.runs.study.conduct import conduct
    from modevo_ros.runs.study.plan import load_study
    from modevo_ros.tasks.catalog import choose_task

    study = load_study(arguments.study, nested(arguments.overrides) | choose_task(arguments.task))
    folder = new_folder(arguments.study) if arguments.out is None else Path(arguments.out).expanduser()
    # Conditions differ in cost, so the time left comes from the mean of all runs.
    progress = Progress("run", smoothing=0, miniters=1)

    def show(ended: int, failed: int, total: int) -> None:
        progress.show(ended, total, f"{failed} failed" if failed else "")

    try:
        failed = conduct(study, folder, workers=arguments.workers, scheduler=arguments.scheduler, progress=show)
    except KeyboardInterrupt:
        progress.close()
        print(f"To resume, give the same command with --out {folder}", file=sys.stderr)
        raise
    finally:
        progress.close()
    for slot in failed:
        print(f"Failed: {slot.condition.name}, seed {slot.seed}: {slot.failure.read_text().splitlines()[0]}")
    total = len(study.conditions) * study.design.seeds
    print(f"{total - len(failed)} of {total} runs finished. Study folder: {folder}")
    from modevo_ros.analysis.report.write import write_report  # SciPy and matplotlib load only now

    print(f"Report: {write_report(folder)}")
    return 1 if failed else 0

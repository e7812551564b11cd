"""Run conditions × seeds, on local cores or a Dask cluster, and write the report.

The same command again resumes the study, and with more seeds or generations goes on. It exits with 1 if a run failed.
"""

from argparse import ArgumentParser, Namespace

from modevo_ros.cli._arguments import add_force, add_overrides, add_task, add_workers
from modevo_ros.cli._progress import Progress


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("study", help="a YAML file, a shipped study such as nolfi, a config, or a study's folder")
    add_overrides(parser, "seeds=30, generations=200 or 'grid.population=[50,100]'")
    parser.add_argument("--out", metavar="DIR", help="the study's folder (default: a new one under runs/)")
    add_task(parser)
    where = parser.add_mutually_exclusive_group()
    add_workers(where)  # type: ignore[arg-type]
    where.add_argument("--scheduler", metavar="ADDRESS", help="a Dask scheduler to use in place of local cores")
    add_force(parser)


def run(arguments: Namespace) -> int:
    from modevo_ros.api import study

    # Conditions differ in cost, so the time left comes from the mean of all runs.
    progress = Progress("run", smoothing=0, miniters=1)

    def show(ended: int, failed: int, total: int) -> None:
        progress.show(ended, total, f"{failed} failed" if failed else "")
        if ended == total:  # before the report has anything to say
            progress.close()

    options = {name: getattr(arguments, name) for name in ("out", "workers", "task", "scheduler", "force")}
    try:
        outcome = study(arguments.study, arguments.overrides, progress=show, **options)
    finally:
        progress.close()
    for (condition, seed), cause in outcome.failures.items():
        print(f"Failed: {condition}, seed {seed}: {cause}")
    print(f"{outcome.runs - len(outcome.failures)} of {outcome.runs} runs finished. Study folder: {outcome.folder}")
    print(f"Report: {outcome.report}")
    return 1 if outcome.failures else 0

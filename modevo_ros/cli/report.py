"""Write report.html, with figures and statistics, for a run or a study. It may still be running."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from modevo_ros.cli._arguments import add_force


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="the folder of a study or a run")
    add_force(parser)


def run(arguments: Namespace) -> None:
    from modevo_ros.analysis.report.write import write_report

    print(f"Report: {write_report(Path(arguments.folder).expanduser(), force=arguments.force)}")

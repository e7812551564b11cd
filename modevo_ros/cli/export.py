"""Write a controller as C99 with no dependencies and no heap, for a microcontroller."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from modevo_ros.cli._arguments import add_controller, add_force


def add_arguments(parser: ArgumentParser) -> None:
    add_controller(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="for controller.c and controller.h")
    add_force(parser)


def run(arguments: Namespace) -> None:
    from modevo_ros.networks.controller import load_controller
    from modevo_ros.robots.export import export
    from modevo_ros.runs.champion import mention_caveats

    controller = load_controller(arguments.controller)
    mention_caveats(controller)
    for path in export(controller, arguments.out.expanduser(), force=arguments.force):
        print(f"Wrote {path}")

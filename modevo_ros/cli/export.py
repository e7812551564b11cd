"""Write a controller as C99 with no dependencies and no heap, for a microcontroller."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from modevo_ros.cli._arguments import add_controller


def add_arguments(parser: ArgumentParser) -> None:
    add_controller(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="for controller.c and controller.h")


def run(arguments: Namespace) -> None:
    from modevo_ros.networks.controller import load_controller
    from modevo_ros.robots.export import export

    for path in export(load_controller(arguments.controller), arguments.out.expanduser()):
        print(f"Wrote {path}")

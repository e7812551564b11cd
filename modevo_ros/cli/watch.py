"""Show a controller, or a run while it evolves, live in a browser.

It prints the page's address, and goes on until you press Ctrl-C. It needs no ROS, and changes no file.
"""

from argparse import ArgumentParser, Namespace
from contextlib import suppress

from modevo_ros.cli._arguments import add_backend_and_seed, add_controller, add_overrides, add_task


def add_arguments(parser: ArgumentParser) -> None:
    add_controller(parser)
    add_overrides(parser, "arena.cylinders=3")
    add_task(parser)
    add_backend_and_seed(parser)
    parser.add_argument(
        "--speed", metavar="X", help="times real time, or 0 for no limit (default: Khepera 3, blimp 5, others 1)"
    )


def run(arguments: Namespace) -> None:
    from modevo_ros.graphs.arguments import checked_speed
    from modevo_ros.view.address import check_view

    check_view()  # before viser is imported
    from modevo_ros.runs.layers import with_task
    from modevo_ros.view.playing import PlayOptions
    from modevo_ros.view.watching import watch

    speed = None if arguments.speed is None else checked_speed(arguments.speed)
    options = PlayOptions(with_task(arguments.overrides, arguments.task), arguments.backend, arguments.seed, speed)
    with suppress(KeyboardInterrupt):
        watch(arguments.controller, options)

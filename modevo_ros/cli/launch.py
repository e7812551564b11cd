"""Start a launch file's nodes, where `ros2 launch` is not installed.

It exits with a non-zero status if a node fails.
"""

import signal
import sys
from argparse import ArgumentParser, Namespace


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", help="evolve or run, or one of their presets, such as evolve_khepera or run_blimp")
    parser.add_argument("arguments", nargs="*", default=[], metavar="arg:=value", help="as for `ros2 launch`")
    parser.add_argument("-s", "--show-args", action="store_true", help="list the launch's arguments, and exit")


def run(arguments: Namespace) -> None:
    from modevo_ros.graphs.arguments import parse_words
    from modevo_ros.graphs.graph import build_graph
    from modevo_ros.graphs.resolving import arguments_of
    from modevo_ros.graphs.runner import run_graph

    launch = arguments.name.removesuffix(".launch.py")
    if arguments.show_args:
        for name, argument in arguments_of(launch).items():
            print(f"{f'{name}:={argument.default}':24}{argument.description}")
        return
    graph = build_graph(launch, parse_words(arguments.arguments))
    for note in graph.notes:
        print(note, file=sys.stderr)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a script's background jobs start with it ignored
    run_graph(graph)

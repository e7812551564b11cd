"""Put a controller through its task's test, on episodes that no search has seen."""

import json
from argparse import ArgumentParser, Namespace

from modevo_ros.cli._arguments import add_controller, add_overrides, add_task, add_workers, add_world


def add_arguments(parser: ArgumentParser) -> None:
    add_controller(parser)
    add_overrides(parser, "sensors.noise=0.1")
    add_task(parser)
    add_world(parser)
    parser.add_argument("--episodes", type=int, metavar="N", help="default: 500 native, 10 in PyBullet")
    add_workers(parser)
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def run(arguments: Namespace) -> None:
    from modevo_ros.api import evaluate
    from modevo_ros.runs.results import describe

    options = {name: getattr(arguments, name) for name in ("backend", "episodes", "seed", "workers", "task")}
    result = evaluate(arguments.controller, arguments.overrides, **options)
    print(json.dumps(result, indent=1) if arguments.json else describe(result))

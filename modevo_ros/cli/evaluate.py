"""Put a controller through its task's test, on episodes that no search has seen."""

import json
from argparse import ArgumentParser, Namespace

from modevo_ros.cli._arguments import add_backend_and_seed, add_controller, add_overrides, add_task, add_workers
from modevo_ros.errors import ModevoError


def add_arguments(parser: ArgumentParser) -> None:
    add_controller(parser)
    add_overrides(parser, "sensors.noise=0.1")
    add_task(parser)
    add_backend_and_seed(parser)
    parser.add_argument("--episodes", type=int, metavar="N", help="default: its run's, and 10 in another world")
    add_workers(parser)
    parser.add_argument(
        "--sweep",
        action="append",
        metavar="key=A,B,…",
        help="test at each value of one setting, as in variation.reach=0,0.002,0.004",
    )
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def run(arguments: Namespace) -> None:
    from modevo_ros.api import evaluate
    from modevo_ros.files.reading import scalar
    from modevo_ros.runs.results import describe, describe_sweep

    options = {name: getattr(arguments, name) for name in ("backend", "episodes", "seed", "workers", "task")}
    if arguments.sweep is None:
        result = evaluate(arguments.controller, arguments.overrides, **options)
        print(json.dumps(result, indent=1) if arguments.json else describe(result))
        return
    key, values = _sweep(arguments.sweep, arguments.overrides)
    results = [evaluate(arguments.controller, [*arguments.overrides, f"{key}={value}"], **options) for value in values]
    points = [{"key": key, "value": scalar(value)} | result for value, result in zip(values, results, strict=True)]
    print(json.dumps(points, indent=1) if arguments.json else describe_sweep(key, values, results))


def _sweep(sweeps: list[str], overrides: list[str]) -> tuple[str, list[str]]:
    """Return the key to sweep, and its values as they were typed."""
    from modevo_ros.files.overrides import leaves, nested

    if len(sweeps) > 1:
        raise ModevoError("--sweep is given twice, and varies one key. Run the command for each value of the other.")
    key, equals, listed = sweeps[0].partition("=")
    if not equals:
        raise ModevoError(f"--sweep is '{sweeps[0]}'. Write key=A,B,…, as in sensors.noise=0,0.1,0.2.")
    if key.strip() in dict(leaves(nested(overrides))):
        raise ModevoError(f"{key} is given a value, and is also swept. Leave one out.")
    return key, [value.strip() for value in listed.strip("[]").split(",")]

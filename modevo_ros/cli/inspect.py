"""Show what a controller's modules do: figures, tables and one page."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from modevo_ros.cli._arguments import add_controller, add_overrides, add_seed, add_task
from modevo_ros.errors import ModevoError

MAX_EPISODES = 200


def add_arguments(parser: ArgumentParser) -> None:
    add_controller(parser)
    add_overrides(parser, "sensors.noise=0")
    parser.add_argument("--out", required=True, metavar="DIR", help="a new folder, or one from an earlier inspection")
    add_task(parser)
    add_seed(parser)
    parser.add_argument("--episodes", type=int, default=20, metavar="N", help="to trace step by step (default: 20)")


def run(arguments: Namespace) -> None:
    from modevo_ros.analysis.inspection.subject import Subject
    from modevo_ros.analysis.inspection.write import PAGE, write_inspection
    from modevo_ros.files.overrides import nested
    from modevo_ros.networks.controller import CHAMPION, load_controller
    from modevo_ros.runs.folder import CONFIG
    from modevo_ros.runs.protocol import seed_for_test, task_for_test
    from modevo_ros.tasks.catalog import choose_task

    if not 1 <= arguments.episodes <= MAX_EPISODES:
        raise ModevoError(f"episodes is {arguments.episodes}; it must be from 1 to {MAX_EPISODES}.")
    controller = load_controller(arguments.controller)
    task = task_for_test(controller, nested(arguments.overrides) | choose_task(arguments.task))
    file, out = Path(controller.source), Path(arguments.out).expanduser()
    run = file.parent if file.name == CHAMPION and (file.parent / CONFIG).exists() else None
    seed = seed_for_test(controller, arguments.seed)
    found = write_inspection(Subject(controller, task, seed, arguments.episodes, run), out)
    if "modules_used" in found:
        print("{modules_used} of {modules} modules and {combinations_used} combinations are used.".format(**found))
    print(f"Inspection: {out / PAGE}")

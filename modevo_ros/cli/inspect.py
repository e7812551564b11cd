"""Show what a controller's modules do: figures, tables and one page."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from modevo_ros.cli._arguments import add_controller, add_force, add_overrides, add_seed, add_task
from modevo_ros.errors import ModevoError

USUAL_EPISODES, MAX_EPISODES = 20, 200


def add_arguments(parser: ArgumentParser) -> None:
    add_controller(parser)
    add_overrides(parser, "sensors.noise=0")
    parser.add_argument("--out", required=True, metavar="DIR", help="a new folder, or one from an earlier inspection")
    add_task(parser)
    add_seed(parser)
    parser.add_argument("--episodes", type=int, metavar="N", help=f"to trace step by step (default: {USUAL_EPISODES})")
    add_force(parser)


def run(arguments: Namespace) -> None:
    from modevo_ros.analysis.inspection.subject import Subject
    from modevo_ros.analysis.inspection.write import PAGE, write_inspection
    from modevo_ros.networks.controller import load_controller
    from modevo_ros.runs.champion import run_of
    from modevo_ros.runs.layers import with_task
    from modevo_ros.runs.protocol import seed_for_test, task_for_test
    from modevo_ros.runs.unused import check_episodes_differ

    if arguments.episodes is not None and not 1 <= arguments.episodes <= MAX_EPISODES:
        raise ModevoError(f"episodes is {arguments.episodes}; it must be from 1 to {MAX_EPISODES}.")
    controller = load_controller(arguments.controller)
    task = task_for_test(controller, with_task(arguments.overrides, arguments.task))
    check_episodes_differ(task, seed=arguments.seed, episodes=arguments.episodes)
    episodes = arguments.episodes or (1 if task.deterministic else USUAL_EPISODES)
    subject = Subject(controller, task, seed_for_test(controller, arguments.seed), episodes, run_of(controller))
    out = Path(arguments.out).expanduser()
    found = write_inspection(subject, out, force=arguments.force)
    if "modules_used" in found:
        print("{modules_used} of {modules} modules and {combinations_used} combinations are used.".format(**found))
    if (q := found["modularity"]["q"]) is not None:
        print(f"Modularity Q: {q:.3f}")
    print(f"Inspection: {out / PAGE}")

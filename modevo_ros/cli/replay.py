"""Save one test episode as an animation (.gif), a picture (.png) or a trace (.csv)."""

from argparse import ArgumentParser, Namespace

from modevo_ros.cli._arguments import add_backend_and_seed, add_controller, add_force, add_overrides, add_task


def add_arguments(parser: ArgumentParser) -> None:
    add_controller(parser)
    add_overrides(parser, "steps=300")
    parser.add_argument("--out", required=True, metavar="FILE", help="its ending chooses the kind: .gif, .png or .csv")
    add_task(parser)
    add_backend_and_seed(parser)
    parser.add_argument(
        "--episode", type=int, default=1, metavar="N", help="which of the episodes that evaluate plays (default: 1)"
    )
    add_force(parser)


def run(arguments: Namespace) -> None:
    from modevo_ros.analysis.replay.write import replay
    from modevo_ros.networks.controller import load_controller
    from modevo_ros.runs.layers import with_task
    from modevo_ros.runs.protocol import task_for_test
    from modevo_ros.runs.results import verdict

    controller = load_controller(arguments.controller)
    task = task_for_test(controller, with_task(arguments.overrides, arguments.task), arguments.backend)
    options = {name: getattr(arguments, name) for name in ("backend", "seed", "episode", "force")}
    tally = replay(controller, task, arguments.out, **options)
    print(f"{arguments.out}: {verdict(task, tally)}, fitness {task.fitness(tally):.4f}")

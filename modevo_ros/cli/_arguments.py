"""Arguments that several subcommands share."""

from argparse import ArgumentParser


def add_controller(parser: ArgumentParser) -> None:
    """Add the positional argument that names a controller."""
    parser.add_argument("controller", help="a controller file, a run folder, or a shipped champion such as khepera")


def add_overrides(parser: ArgumentParser, example: str) -> None:
    """Add any number of `key=value` arguments. The help shows the `example`."""
    parser.add_argument("overrides", nargs="*", default=[], metavar="key=value", help=f"a setting, as in {example}")


def add_task(parser: ArgumentParser) -> None:
    """Add `--task`, which `runs.layers.with_task` turns into an override."""
    parser.add_argument("--task", metavar="FILE", help="a Python file with your own task, network or search; it is run")


def add_backend_and_seed(parser: ArgumentParser) -> None:
    """Add `--backend` and `--seed`, which choose the world and the episodes of a test."""
    parser.add_argument("--backend", metavar="WORLD", help="native or pybullet (default: the one that the search used)")
    add_seed(parser)


def add_seed(parser: ArgumentParser) -> None:
    parser.add_argument("--seed", type=int, metavar="S", help="chooses the episodes (default: the controller's run's)")


def add_workers(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--workers", type=int, metavar="N", help="cores to use (default: all); results do not depend on it"
    )


def add_force(parser: ArgumentParser) -> None:
    parser.add_argument("--force", action="store_true", help="replace output files that you wrote or changed yourself")

"""What the commands that join a running driver share."""

from argparse import ArgumentParser, Namespace
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from modevo_ros.errors import ModevoError

if TYPE_CHECKING:
    from modevo_ros.nodes.visitor import Visitor


def add_driver_options(parser: ArgumentParser) -> None:
    """Add the options that say where a running driver is, and how long to wait for it."""
    parser.add_argument("--namespace", default="/", help="the driver's (default: /)")
    parser.add_argument(
        "--discovery", choices=("localhost", "subnet"), default="localhost", help="subnet reaches other machines"
    )
    parser.add_argument("--wait", type=int, default=15, metavar="S", help="seconds to wait for it (default: 15)")


def visit(name: str, arguments: Namespace) -> AbstractContextManager["Visitor"]:
    """Return a context manager for a node called `name`, which joins the driver that the `arguments` point to."""
    from modevo_ros.graphs.namespace import join_namespaces
    from modevo_ros.graphs.runner import require_ros

    if not 1 <= arguments.wait <= 3600:
        raise ModevoError(f"--wait is {arguments.wait}; it must be from 1 to 3600 seconds.")
    namespace = join_namespaces("/", arguments.namespace)
    require_ros()
    from modevo_ros.nodes.visitor import visiting

    return visiting(name, namespace, arguments.discovery, arguments.wait)

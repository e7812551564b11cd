"""Arm or stop a running robot, and report what you saw in a trial.

The commands are arm, stop, clear and report name=count. With none, it shows the driver's status and takes them as
you type; Enter alone is stop.
"""

import sys
from argparse import ArgumentParser, Namespace

from modevo_ros.cli._keyboard import typed_lines
from modevo_ros.cli._visiting import add_driver_options, visit
from modevo_ros.errors import ModevoError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("words", nargs="*", default=[], metavar="COMMAND", help="as in arm, or report released=5")
    add_driver_options(parser)


def run(arguments: Namespace) -> None:
    with visit("operator", arguments) as visitor:
        from modevo_ros.nodes import contract
        from modevo_ros.nodes.operator_console import obey

        world = visitor.find_world()
        if world.lock_step:
            raise ModevoError(f"{world.node} is a simulator, which needs no operator. Launch with robot:=.")
        if arguments.words:
            print(obey(visitor, world.node, " ".join(arguments.words).split()))
            return
        print(f"Operating {world.node}. Type arm, stop, clear or report. Enter alone is stop.", flush=True)
        contract.STATUS.subscribe(visitor, lambda status: print(status.data, flush=True))
        typed = typed_lines()
        try:
            while visitor.wait(lambda: not typed.empty(), float("inf")) and (line := typed.get()) is not None:
                try:
                    print(obey(visitor, world.node, line.lower().split()), flush=True)
                except ModevoError as error:
                    print(f"modevo: {error}", file=sys.stderr, flush=True)
        except KeyboardInterrupt:  # whoever presses Ctrl-C here wants the robot to stop
            visitor.patience = 1
            print(obey(visitor, world.node, ["stop"]))

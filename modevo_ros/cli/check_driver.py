"""Check a running driver node against the contract, and name what is wrong.

Start the driver alone, then run this. It commands only zero speed, and never arms the robot.
"""

from argparse import ArgumentParser, Namespace

from modevo_ros.cli._visiting import add_driver_options, visit


def add_arguments(parser: ArgumentParser) -> None:
    add_driver_options(parser)
    parser.add_argument("--task", metavar="FILE", help="a Python file with the driver's task, if it is your own")


def run(arguments: Namespace) -> int:
    from modevo_ros.tasks.catalog import choose_task

    choose_task(arguments.task)
    failures = 0
    with visit("check_driver", arguments) as visitor:
        from modevo_ros.nodes.contract_check import ContractCheck

        for verdict, what, reason in ContractCheck(visitor).run():
            print(f"{verdict:4}  {what}" + f": {reason}" * bool(reason), flush=True)
            failures += verdict == "FAIL"
    return 1 if failures else 0

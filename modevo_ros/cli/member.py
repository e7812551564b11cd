"""List the archive or the front of a run, or save one of its members as a controller.

With only the run, it prints all members as CSV.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from modevo_ros.cli._arguments import add_force, add_task
from modevo_ros.errors import ModevoError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run", help="the folder of a run of map_elites or nsga2")
    parser.add_argument(
        "which", nargs="*", default=[], metavar="N|name=value", help="its number, or the nearest to x=0.9 y=0.1"
    )
    parser.add_argument("--out", type=Path, metavar="FILE", help="the controller file to write")
    add_task(parser)
    add_force(parser)


def run(arguments: Namespace) -> None:
    from modevo_ros.files.outputs import write_outputs
    from modevo_ros.files.overrides import leaves, nested
    from modevo_ros.files.tables import csv_text
    from modevo_ros.runs.archive import load_archive

    archive, which, out = load_archive(arguments.run, task=arguments.task), arguments.which, arguments.out
    if not which:
        if out:
            raise ModevoError("--out needs a member. Give its number, or values near it, as in fitness=0.")
        print(csv_text(("member", *archive.columns), archive.rows()), end="")
        return
    is_number = len(which) == 1 and which[0].isdecimal()
    member = int(which[0]) if is_number else archive.nearest(**dict(leaves(nested(which))))
    archive.check(member)
    values = ", ".join(f"{name} {column[member]:.6g}" for name, column in archive.columns.items())
    print(f"Member {member}: {values}")
    if out:
        path = out.expanduser()
        write_outputs(path, {path.name: archive.controller(member).to_json()}, force=arguments.force)
        print(f"Wrote {path}")

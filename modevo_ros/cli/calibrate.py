"""Measure a Khepera's infrared sensors before a wall and a cylinder, and write the tables that `evolve` takes.

The robot moves only after you press Enter. A table that already exists is kept, so the same command resumes.
"""

import contextlib
import shlex
import signal
from argparse import ArgumentParser, Namespace
from pathlib import Path

from modevo_ros.cli._arguments import add_overrides
from modevo_ros.cli._serial import require_terminal_control
from modevo_ros.errors import ModevoError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--port", required=True, help="the robot's serial port, such as /dev/ttyUSB0")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="for wall.sample and cylinder.sample")
    add_overrides(parser, "baud=9600 or distances=30")


def run(arguments: Namespace) -> None:
    require_terminal_control("calibrate")
    from tqdm import tqdm

    from modevo_ros.files.overrides import merge
    from modevo_ros.files.schema import parse
    from modevo_ros.robots.khepera.calibration import CalibrationSettings, measure
    from modevo_ros.robots.khepera.robot import KheperaRobot
    from modevo_ros.tasks.wheeled.samples import write_samples

    survey = parse(CalibrationSettings, merge({"port": arguments.port}, arguments.overrides), "calibrate")
    folder = arguments.out.expanduser()
    tables = {kind: folder / f"{kind}.sample" for kind in ("wall", "cylinder")}
    try:
        folder.mkdir(parents=True, exist_ok=True)  # now, not after minutes of measuring
    except OSError as error:
        raise ModevoError(f"{folder}: cannot be made ({error.strerror}). Choose another --out.") from None
    for number in (signal.SIGHUP, signal.SIGTSTP, signal.SIGQUIT):  # none of these may leave the robot turning
        signal.signal(number, signal.default_int_handler)
    with contextlib.closing(KheperaRobot.connect(survey)) as robot:
        print(f"Found a {robot}.")
        for kind, path in tables.items():
            if path.exists():
                print(f"Keeping {path}. Remove it to measure again.")
                continue
            try:
                input(f"Stand the robot touching a {kind}, facing it squarely, with 20 cm clear around. Press Enter: ")
            except EOFError:
                raise ModevoError("Nobody pressed Enter, so the robot stays still. Run this in a terminal.") from None
            with tqdm(total=survey.distances, desc=kind, unit="turn") as bar:
                write_samples(path, measure(robot, survey, bar.update))
            print(f"Wrote {path}")
    keys = [f"sensors.{kind}_table={path}" for kind, path in tables.items()]
    print(f"To evolve for this robot: {shlex.join(['modevo', 'evolve', 'khepera', *keys])}")

"""Does calibration pay? Alter the emulator's sensors, measure them, evolve for the tables, and compare champions.

    python benchmarks/driver_calibration.py [--arenas 40] [emulator settings]

Calibration and trials speak the serial protocol to the emulator in simulated time. It takes about 4 CPU-minutes.
"""

import argparse
import tempfile
from pathlib import Path

import modevo_ros
from modevo_ros.robots.emulator.firmware import Firmware
from modevo_ros.robots.emulator.ports import DirectPort
from modevo_ros.robots.emulator.rehearsal import rehearse
from modevo_ros.robots.emulator.settings import Emulation
from modevo_ros.robots.khepera.calibration import CalibrationSettings, measure
from modevo_ros.robots.khepera.robot import Connection, KheperaRobot
from modevo_ros.runs.protocol import task_for_test
from modevo_ros.runs.results import describe, summarise
from modevo_ros.tasks.tally import stack
from modevo_ros.tasks.wheeled.samples import write_samples


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("settings", nargs="*", default=["sensors.reach=-0.008", "sensors.turn=0.2"])
    parser.add_argument("--arenas", type=int, default=40)
    parser.add_argument("--seed", type=int, default=1, help="of the evolution")
    arguments = parser.parse_args()
    altered, shipped = Emulation().with_overrides(arguments.settings), modevo_ros.load_controller("khepera")
    with tempfile.TemporaryDirectory() as folder:
        tables = {}
        for scene in ("wall", "cylinder"):
            robot = KheperaRobot(
                DirectPort(Firmware(altered.with_overrides({"scene": scene}))).link(), CalibrationSettings()
            )
            tables[f"sensors.{scene}_table"] = path = Path(folder, f"{scene}.sample")
            write_samples(path, measure(robot, CalibrationSettings()))
        run = modevo_ros.evolve("khepera", tables, seed=arguments.seed, out=Path(folder, "run"), workers=1)
    task = task_for_test(shipped)
    for name, controller, emulation in (
        ("Shipped champion, usual sensors", shipped, Emulation()),
        ("Shipped champion, altered sensors", shipped, altered),
        ("Calibrated champion, altered sensors", run.champion, altered),
    ):
        arenas = (emulation.with_overrides({"seed": seed}) for seed in range(arguments.arenas))
        tallies = [rehearse(controller, task, arena, Connection()) for arena in arenas]
        print(f"{name}: {describe(summarise(task, stack(tallies)))}", flush=True)


if __name__ == "__main__":
    main()

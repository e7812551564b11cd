"""How soon each driver commands its wheels to zero after a fault, in real time and through real processes.

    python benchmarks/driver_stops.py [--repeats 3]

The time runs from just after a driving command, or from the last reading, to the stop command's arrival at the robot:
the Khepera's emulator, or a stand-in for a Thymio. It needs the `dev` extra. Run it on a quiet machine.
"""

import argparse
import os
import signal
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))

from ros.rig import PROFILES, Rig

SIGNALS = {"SIGINT": signal.SIGINT, "SIGTERM": signal.SIGTERM, "exception": signal.SIGUSR1, "launcher": signal.SIGKILL}
CAUSES = ("controller", "sensors", *SIGNALS)


def seconds_to_stop(driver: str, cause: str) -> float:
    with tempfile.TemporaryDirectory() as folder, Rig(Path(folder), driver, launched=cause == "launcher") as rig:
        rig.arm()
        began = time.monotonic()
        if cause == "sensors":
            began = rig.silence(True)
        elif cause == "controller":
            rig.speeds = None
        else:
            rig.driver.process.send_signal(SIGNALS[cause])
        return rig.wait_until_still() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    repeats = parser.parse_args().repeats
    print(f"The longest of {repeats}, in seconds\n{'':12}" + "".join(f"{driver:>16}" for driver in PROFILES))
    for cause in CAUSES:
        longest = [max(seconds_to_stop(driver, cause) for _ in range(repeats)) for driver in PROFILES]
        print(f"{cause:12}" + "".join(f"{seconds:16.3f}" for seconds in longest), flush=True)
    print(f"Load average {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()

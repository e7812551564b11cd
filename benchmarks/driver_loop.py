"""The shipped champion through controller node, driver node, pseudo-terminal and emulator, in real time.

    python benchmarks/driver_loop.py [--cycles 1000] [--baud 38400]

It plays the operator for whole arenas until the robot has driven for that many cycles: about three minutes.
The period is taken at the robot's end of the wire, between the requests that begin two driving cycles. The
controller's time runs from the driver sending an observation to the controller node sending its action, by the
middleware's own time stamps. Run it on a quiet machine.
"""

import argparse
import os
import subprocess
import sys
import threading
import time

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"

import numpy as np

from modevo_ros import ModevoError
from modevo_ros.nodes import contract
from modevo_ros.nodes.operator_console import obey
from modevo_ros.nodes.visitor import visiting
from modevo_ros.robots.emulator.firmware import Firmware
from modevo_ros.robots.emulator.ports import Terminal
from modevo_ros.robots.emulator.settings import Emulation
from modevo_ros.tasks.khepera.state import FAULTS

NAMESPACE = f"/driver_loop_{os.getpid()}"
LONGEST = 240  # seconds for an arena
DRIVING_CYCLE = b"HTNDH"  # the requests' first letters, up to the next cycle's


def periods(requests: list[tuple[float, bytes]]) -> list[float]:
    letters = bytes(request[0] for _, request in requests)
    starts = (at for at in range(len(letters)) if letters.startswith(DRIVING_CYCLE + b"TN", at))
    return [requests[at + len(DRIVING_CYCLE) - 1][0] - requests[at][0] for at in starts]


def show(name: str, seconds: list[float], target: float) -> None:
    median, high, most = 1000 * np.percentile(seconds, [50, 99, 100])
    print(f"{name}: median {median:.2f} ms, 99th percentile {high:.2f} ms (target {target} ms), most {most:.2f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cycles", type=int, default=1000)
    parser.add_argument("--baud", type=int, default=38400)
    arguments = parser.parse_args()
    firmware, requests, sent = Firmware(Emulation(baud=arguments.baud)), [], {"observation": {}, "action": {}}
    sys.setswitchinterval(1e-4)  # or the emulator's thread could wait 5 ms for this one
    serving, done = threading.Lock(), threading.Event()

    def serve() -> None:
        while not done.is_set():
            with serving:
                terminal.serve()
            time.sleep(0)

    def noting(times: dict):
        def note(message, info) -> None:
            if not message.header.frame_id.endswith(contract.PREVIEW):
                times[message.header.stamp.sec, message.header.stamp.nanosec] = info["source_timestamp"] / 1e9

        return note

    with (
        Terminal(firmware, lambda *heard: requests.append(heard)) as terminal,
        visiting("benchmark", NAMESPACE, "localhost", 120) as visitor,
    ):
        server = threading.Thread(target=serve)
        server.start()
        words = ["robot:=khepera", f"port:={terminal.name}", f"driver:=baud={arguments.baud}", "episodes:=100"]
        words += [f"namespace:={NAMESPACE}", "rviz:=false", "log_level:=warn"]
        launch = subprocess.Popen([sys.executable, "-m", "modevo_ros", "launch", "run_khepera", *words])
        try:
            for topic in (contract.OBSERVATION, contract.ACTION):
                topic.subscribe(visitor, noting(sent[topic.name]))
            statuses, driver, seed = visitor.listen(contract.STATUS), visitor.find_world().node, 0

            def status_is(start: str) -> bool:
                return bool(statuses) and statuses[-1][1].data.startswith(start)

            while len(periods(requests)) < arguments.cycles:
                with serving:
                    firmware.change({"seed": seed})
                events = firmware.machine.events
                if not visitor.wait(lambda: status_is("Ready")):
                    raise ModevoError(f"The driver is not ready: {statuses[-1:]}")
                obey(visitor, driver, ["arm"])
                visitor.wait(lambda events=events: events["released"] == 5 or events.keys() & FAULTS, LONGEST)
                visitor.wait(lambda: status_is("The trial is over"), 3)
                obey(visitor, driver, ["report", *(f"{name}={events[name]}" for name in ("released", *FAULTS))])
                print(f"Arena {seed}: {dict(events)}", flush=True)
                seed += 1
        finally:
            launch.terminate()
            launch.wait()
            done.set()
            server.join()
    cycles = periods(requests)
    print(f"{len(cycles)} driving cycles at {arguments.baud} baud; load average {os.getloadavg()[0]:.1f}")
    show("Distance of the period from 100 ms", [abs(period - 0.1) for period in cycles], 5)
    answered = sent["observation"].keys() & sent["action"].keys()
    show("Controller node's answer", [sent["action"][stamp] - sent["observation"][stamp] for stamp in answered], 2)


if __name__ == "__main__":
    main()

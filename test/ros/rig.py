"""A driver process in an episode, with its robot and a controller. benchmarks/driver_stops.py uses it too."""

import json
import sys
import time
from contextlib import ExitStack

import numpy as np
from emulation import Served
from ros.harness import Domain, listen, trigger, wait_for
from ros.stand_ins import StandIn
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from modevo_ros import Controller
from modevo_ros.networks.layered import Feedforward
from modevo_ros.nodes import contract
from modevo_ros.nodes.episodes import Episodes
from modevo_ros.tasks.catalog import parse_task

PROFILES = {"khepera_driver": "khepera", "robot_bridge": "thymio"}

# The node with a defect that SIGUSR1 sets off in its next cycle.
DEFECTIVE = """
import signal, sys
from modevo_ros.nodes import driver_node, process
signal.signal(signal.SIGUSR1, lambda *_: setattr(driver_node.DriverNode, "stamp", None))
sys.exit(process.main(sys.argv[1]))
"""


def spinner(task, period=0.1):
    """A controller that always turns on the spot."""
    network = Feedforward().build(task.inputs, task.outputs)
    genome = np.zeros((2, len(task.inputs) + 1), np.float32)
    genome[:, -1] = 1, -1
    return Controller(network, genome.ravel(), period=period, task=task.to_plain())


class Rig(ExitStack):
    """Use it with `with`. Unless it is `launched`, the test's own node answers each observation with `speeds`."""

    def __init__(self, folder, name, *ros_words, launched=False):
        super().__init__()
        self.name, self.speeds = name, [0.04, -0.04]
        self._folder, self._ros_words, self._launched = folder, ros_words, launched
        self.task = parse_task({"task": "avoid", "profile": PROFILES[name], "steps": 10_000}, "test")

    def __enter__(self):
        with ExitStack() as stack:
            served = stack.enter_context(Served("arena.cylinders=0")) if self.name == "khepera_driver" else None
            self.domain = stack.enter_context(Domain(self._folder))
            self.probe = self.domain.probe()
            self.robot = served or StandIn(self.probe, "thymio")
            self.statuses = listen(self.probe, String, "robot_status", contract.LATCHED)
            (self._launch if self._launched else self._start)(served and f"port:={served.port}")
            self.push(stack.pop_all())
        return self

    def _launch(self, port):
        spinner(self.task).save(self._folder / "spinner.json")
        words = [f"robot:={PROFILES[self.name]}", "controller:=spinner.json", *filter(None, [port])]
        self.driver = self.domain.launch("run", *words, *self._ros_words)

    def _start(self, port):
        words = ("--ros-args", "-p", port or "profile:=thymio", *self._ros_words)
        self.driver = self.domain.start(sys.executable, "-c", DEFECTIVE, self.name, *words)
        self._announcements, actions = contract.CONTROLLER.publisher(self.probe), contract.ACTION.publisher(self.probe)

        def answer(seen):
            if speeds := self.speeds:
                actions.publish(JointState(header=seen.header, name=["left", "right"], position=speeds))

        self.announce(spinner(self.task))
        contract.OBSERVATION.subscribe(self.probe, answer)
        self.episodes = Episodes(self.probe)
        self.episodes.request(self.name, task=json.dumps(self.task.to_plain()), episode="one")

    def announce(self, controller):
        self._announcements.publish(contract.controller_message(controller.to_json(), "test"))

    def call(self, service):
        return trigger(self.probe, f"{self.name}/{service}")

    def arm(self):
        """Arm the robot once it is ready, and return just after a command: the worst moment, as it holds longest."""
        wait_for(lambda: self.call("arm").success, 60)
        count = len(self.robot.commands)

        def moving():
            assert self.driver.process.poll() is None, self.driver.output
            return len(commands := self.robot.commands) > count + 1 and any(commands[-1][1])

        wait_for(moving, 60)

    def has_moved(self):
        return any(any(speeds) for _, speeds in self.robot.commands)

    def wait_until_still(self):
        """Return the time of the stop command after which no other speed came."""

        def stopped_at():
            commands = list(self.robot.commands)
            after = max(index for index, (_, speeds) in enumerate(commands) if any(speeds)) + 1
            return after < len(commands) and time.monotonic() - commands[after][0] > 0.3 and commands[after][0]

        return wait_for(stopped_at, 20)

    def wait_for_status(self, text):
        wait_for(lambda: any(text in status.data for status in self.statuses), 60)

    def silence(self, silent):
        """Cut or restore the readings, and return the time from which they are missing."""
        if isinstance(self.robot, Served):
            self.robot.firmware.change({"faults.silent": float(silent)})
            return time.monotonic()
        self.robot.silent = silent
        return self.robot.last_sent

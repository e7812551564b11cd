"""The driver's hardware against the emulator in simulated time: the same bytes as over a port, and no waiting."""

import math

from modevo_ros.networks.controller import Controller
from modevo_ros.robots.emulator.firmware import Firmware
from modevo_ros.robots.emulator.ports import DirectPort
from modevo_ros.robots.emulator.settings import Emulation
from modevo_ros.robots.khepera.hardware import KheperaHardware
from modevo_ros.robots.khepera.robot import Connection, KheperaRobot
from modevo_ros.robots.trial import Trial
from modevo_ros.tasks.khepera.state import FAULTS
from modevo_ros.tasks.khepera.task import Khepera
from modevo_ros.tasks.tally import Tally

SETTLE_TIME = 2.0  # for the last cylinder to come to rest; ours


def rehearse(controller: Controller, task: Khepera, emulation: Emulation, connection: Connection) -> Tally:
    """Run one trial on the emulator, and return its tally.

    The emulator's ground truth takes the place of an operator, who would end the trial at the first fault.
    """
    firmware = Firmware(emulation)
    port, events = DirectPort(firmware), firmware.machine.events
    hardware = KheperaHardware(KheperaRobot(port.link(), connection))
    hardware.configure(task)
    trial = Trial(task, hardware.senses(task))
    controller.reset()
    while not (trial.over or events.keys() & FAULTS):
        port.sleep(math.ceil(port.monotonic() / task.period) * task.period - port.monotonic())
        action = controller.step(hardware.read()).tolist()
        trial.step(action)
        if procedure := hardware.apply(action, trial):
            hardware.robot.finish(procedure)
    hardware.close()
    port.sleep(SETTLE_TIME)
    firmware.machine.close()
    return trial.tally(" ".join(f"{name}={events[name]}" for name in ("released", *FAULTS)))

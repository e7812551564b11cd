"""A driver for hardware of your own. The toy here has no body: replace the three marked lines with your robot's.

python examples/own_driver.py
modevo check-driver
modevo launch run controller:=avoid robot:=external
"""

import sys
from collections.abc import Sequence

from modevo_ros import ModevoError
from modevo_ros.nodes.driver_node import DriverNode
from modevo_ros.nodes.process import main
from modevo_ros.robots.hardware import Hardware
from modevo_ros.robots.trial import Trial
from modevo_ros.tasks.task import Task


class Toy(Hardware):
    def configure(self, task: Task) -> None:
        if task.name not in ("avoid", "discriminate") or len(task.inputs) != 6:
            raise ModevoError("This robot has six distance sensors and no gripper. Use a controller for avoid.")

    def read(self) -> list[float]:
        return [0.0] * 6  # your sensors, each 0 to 1; raise HardwareError if they do not answer

    def apply(self, action: Sequence[float], trial: Trial) -> None:
        self.speeds = tuple(action)  # your motors: left and right, m/s

    def brake(self) -> None:
        self.speeds = (0.0, 0.0)  # your motors


class ToyDriver(DriverNode):
    def __init__(self) -> None:
        super().__init__("toy_driver", task="avoid")
        self.drive(Toy())


if __name__ == "__main__":
    sys.exit(main("toy_driver", ToyDriver))

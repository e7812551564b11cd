"""An emulated Khepera for tests: on a pseudo-terminal that a thread serves, or in simulated time."""

import threading
from contextlib import ExitStack

from modevo_ros.robots.emulator.firmware import Firmware
from modevo_ros.robots.emulator.ports import DirectPort, Terminal
from modevo_ros.robots.emulator.settings import Emulation
from modevo_ros.robots.khepera.robot import Connection, KheperaRobot


def direct(*settings, **connection):
    """A robot and its firmware."""
    firmware = Firmware(Emulation().with_overrides(settings))
    return KheperaRobot(DirectPort(firmware).link(), Connection(**connection)), firmware


class Served:
    """Use it with `with`. `requests` holds each one with the time at which the robot received it."""

    def __init__(self, *settings):
        self.firmware, self.requests = Firmware(Emulation().with_overrides(settings)), []
        self._cleanup, self._done = ExitStack(), threading.Event()

    def __enter__(self):
        terminal = Terminal(self.firmware, lambda *heard: self.requests.append(heard))
        self.port = self._cleanup.enter_context(terminal).name

        def serve():
            while not self._done.is_set():
                terminal.serve()

        thread = threading.Thread(target=serve, daemon=True)
        thread.start()
        self._cleanup.callback(thread.join)
        self._cleanup.callback(self._done.set)
        return self

    def __exit__(self, *exception):
        self.unplug()

    def unplug(self):
        self._cleanup.close()

    @property
    def commands(self):
        """The time of each speed command, and the left and right speeds in m/s."""
        speeds = ((when, request.split(b",")[1:]) for when, request in self.requests if request.startswith(b"D"))
        return [(when, tuple(0.008 * int(unit) for unit in units)) for when, units in speeds]

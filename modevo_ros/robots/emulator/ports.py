"""Two ways to reach the emulator: a pseudo-terminal in real time, and a direct port in simulated time."""

import contextlib
import os
import re
import select
import termios
import time
import tty
from collections.abc import Callable
from typing import Self

from modevo_ros.robots.emulator.firmware import Firmware
from modevo_ros.robots.khepera import protocol
from modevo_ros.robots.khepera.link import SerialLink, reply_timeout

IDLE = 0.025  # seconds between physics steps while no request comes


def _requests(data: bytes) -> tuple[list[bytes], bytes]:
    """Return the complete lines in `data`, and the start of the next."""
    *lines, rest = re.split(rb"[\r\n]", data)
    return [line for line in lines if line], rest[-protocol.MAX_LINE :]


class Terminal:
    """A pseudo-terminal at `name`, which any program can open as it would a robot's serial port.

    Args:
        hear: Called with the monotonic time at which the robot receives each request, and the request.
    """

    def __init__(self, firmware: Firmware, hear: Callable[[float, bytes], None] = lambda *_: None) -> None:
        self.firmware, self.hear = firmware, hear
        # Holding the host's end open keeps the terminal alive between hosts.
        self._robot_end, self._host_end = os.openpty()
        self.name = os.ttyname(self._host_end)
        tty.setraw(self._host_end)
        modes = termios.tcgetattr(self._host_end)
        modes[tty.ISPEED] = modes[tty.OSPEED] = self._speed()
        termios.tcsetattr(self._host_end, termios.TCSANOW, modes)
        os.set_blocking(self._robot_end, False)
        self._start, self._rest = time.monotonic() - firmware.machine.time, b""

    def serve(self) -> None:
        """Answer the requests that arrive within `IDLE`, and keep the physics up with the clock."""
        ready = select.select([self._robot_end], [], [], IDLE)[0]
        due = time.monotonic()
        if ready:
            requests, self._rest = _requests(self._rest + os.read(self._robot_end, 4096))
            for request in requests:
                due = self._answer(request, due)
        self._catch_up(due)

    def _answer(self, request: bytes, start: float) -> float:
        """Answer a request whose first byte came at `start`, and return the time at which the wire is free again."""
        firmware = self.firmware
        received = start + firmware.wire_time(request + b"\n")
        self._catch_up(received)
        if termios.tcgetattr(self._host_end)[tty.OSPEED] == self._speed():
            self.hear(received, request)
            reply = firmware.answer(request)
        else:
            reply = firmware.garbage(len(request))
        sent = received + firmware.wire_time(reply)
        self._catch_up(sent)
        with contextlib.suppress(BlockingIOError):  # a serial line drops what nobody reads
            os.write(self._robot_end, reply)
        return sent

    def _catch_up(self, moment: float) -> None:
        self.firmware.machine.run_until(moment - self._start)
        time.sleep(max(moment - time.monotonic(), 0.0))

    def _speed(self) -> int:
        return getattr(termios, f"B{self.firmware.settings.baud}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        os.close(self._robot_end)
        os.close(self._host_end)


class DirectPort:
    """A port to the emulator that is also its own clock, so that waiting costs only the physics."""

    name = "emulator"

    def __init__(self, firmware: Firmware) -> None:
        self.firmware, self._now, self._replies = firmware, firmware.machine.time, b""

    def link(self) -> SerialLink:
        """Return a link that uses this as both its port and its clock."""
        return SerialLink(self, clock=self)

    def monotonic(self) -> float:
        return self._now

    def sleep(self, seconds: float) -> None:
        self._now += seconds
        self.firmware.machine.run_until(self._now)

    def write(self, data: bytes) -> None:
        self.sleep(self.firmware.wire_time(data))
        for request in _requests(data)[0]:
            self._replies += self.firmware.answer(request)

    def read_until(self, end: bytes, size: int) -> bytes:
        line = b"".join(self._replies.partition(end)[:2])[:size]
        self._replies = self._replies[len(line) :]
        self.sleep(self.firmware.wire_time(line) if line.endswith(end) else reply_timeout(self.firmware.settings.baud))
        return line

    def reset_input_buffer(self) -> None:
        self._replies = b""

    def close(self) -> None:
        """Do nothing, since the firmware outlives its hosts."""

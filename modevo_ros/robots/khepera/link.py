"""Requests and replies over a serial port, kept in step through noise and time-outs."""

import contextlib
import errno
import os
import termios
import time
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import serial

from modevo_ros.errors import ModevoError
from modevo_ros.robots.khepera import protocol
from modevo_ros.robots.khepera.protocol import ReplyError, Request

Reply = TypeVar("Reply")

# Ours.
PATIENCE = 0.06  # seconds allowed for a reply, beyond the wire time of the longest one
LONGEST_EXCHANGE = 45  # bytes: N, and eight readings of four digits
MAX_STALE_LINES = 40  # such as a boot banner

_HINTS = {
    errno.ENOENT: "Check the cable and the name; `ls /dev/serial/by-id` lists USB adapters.",
    errno.EACCES: "Add yourself to the port's group, usually dialout, and log in again.",
    errno.EAGAIN: "Another program has it and may be commanding the robot. Close that first.",
}


def reply_timeout(baud: int) -> float:
    """Return how many seconds to wait for a reply at this baud rate."""
    return PATIENCE + LONGEST_EXCHANGE * protocol.BITS_PER_BYTE / baud


def open_port(name: str, baud: int) -> serial.Serial:
    """Return the serial port, set up as a Khepera needs it and locked against a second driver."""
    timeout = reply_timeout(baud)
    try:
        port = serial.Serial(name, baud, stopbits=2, timeout=timeout, write_timeout=timeout, exclusive=True)
    except (OSError, ValueError, termios.error) as error:
        code = getattr(error, "errno", None)
        cause, hint = os.strerror(code) if code else error, _HINTS.get(code or 0, "Check that it is a serial port.")
        raise ModevoError(f"{name}: cannot be opened ({cause}). {hint}") from None
    with contextlib.suppress(ValueError):  # only USB adapters have it; without, each reply may wait 16 ms
        port.set_low_latency_mode(True)
    return port


class SerialLink:
    """Sends a Khepera one request at a time, and reads its reply.

    After a failure a late reply may still come, and would pass for the next one. So the link first asks for the
    version and drops everything before that answer: the robot replies in order.

    Args:
        port: A pyserial port, or anything with its `write`, `read_until`, `reset_input_buffer` and `close`.
        clock: Has `monotonic` and `sleep`, for those who wait on the robot.
    """

    def __init__(self, port: Any, clock: Any = time) -> None:
        self.port, self.clock = port, clock
        self._synchronised = False

    def ask(self, request: Request, tries: int = 1) -> tuple[int, ...]:
        """Return the reply's values. Raises `ReplyError` if every try fails, and `ModevoError` if the port is gone."""
        return self.exchange(request, protocol.parse_reply, tries)

    def exchange(self, request: Request, parse: Callable[[Request, bytes], Reply], tries: int = 1) -> Reply:
        """Do as `ask` does, but return what `parse` makes of the reply."""
        for _ in range(tries - 1):
            with contextlib.suppress(ReplyError):
                return self.exchange(request, parse)
        with self._report_port_failure():
            if not self._synchronised:
                self._resynchronise()
            self._synchronised = False
            self.port.write(request.encode())
            reply = parse(request, self._line())
        self._synchronised = True
        return reply

    def send_urgently(self, request: Request) -> None:
        """Send a request at once, even to a robot that does not answer. It goes twice, in case noise spoils one."""
        self._synchronised = False
        with self._report_port_failure():
            for _ in range(2):
                self.port.write(request.encode())
                self._line()  # the firmware takes one command at a time

    def _line(self) -> bytes:
        return self.port.read_until(b"\n", protocol.MAX_LINE)

    def _resynchronise(self) -> None:
        self.port.reset_input_buffer()
        self.port.write(protocol.VERSION.encode())
        line = b""
        for _ in range(MAX_STALE_LINES):
            if not (following := self._line()):
                break
            line = following
            if line.startswith(b"b,"):
                break
        protocol.parse_version(protocol.VERSION, line)

    @contextlib.contextmanager
    def _report_port_failure(self) -> Iterator[None]:
        try:
            yield
        except (OSError, termios.error) as error:
            raise ModevoError(
                f"{self.port.name}: the port was unplugged or has failed ({error}). The robot keeps its last speed: "
                "stop it by hand, then plug it in and start again."
            ) from None

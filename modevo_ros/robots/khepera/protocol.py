"""The serial protocol of the Khepera I and II: requests, and a strict parser for their replies.

The host sends an upper-case letter and comma-separated integers. The robot answers in lower case, ending in
CR LF. There is no checksum, so the parser accepts only the exact form and range that a request allows.
"""

import re
from typing import Literal, NamedTuple

from modevo_ros.robots.hardware import HardwareError
from modevo_ros.tasks.wheeled import khepera_body as body

Baud = Literal[9600, 19200, 38400, 57600, 115200]

BITS_PER_BYTE = 11  # a start bit, 8 data bits and 2 stop bits
TICK = 0.00008  # wheel travel for a count of its encoder, m
SPEED_UNIT = 0.008  # m/s
TOP_SPEED = 127  # in speed units
IR_TOP = 1023
BARRIER_CUT = 100  # this reading or more is an object
ARM_DOWN, ARM_UP = 240, 175
MAX_LINE = 120

_COUNTER = range(-(2**31), 2**31)
_INTEGERS = re.compile(rb"(?:, ?-?[0-9]{1,10})*\r\n")
_TEXT = re.compile(rb",[ -~]+\r\n")


class ReplyError(HardwareError):
    """One exchange failed. The next may work."""


class Request(NamedTuple):
    """A command for the robot, and the form of its reply.

    `name` is the letters that the reply repeats. The reply has `values` numbers, each in `allowed`.
    """

    name: str
    arguments: tuple[int, ...] = ()
    values: int = 0
    allowed: range = _COUNTER

    def __str__(self) -> str:
        return ",".join([self.name, *map(str, self.arguments)])

    def encode(self) -> bytes:
        return f"{self}\n".encode()


VERSION = Request("B")
PROXIMITY = Request("N", values=body.IR_COUNT, allowed=range(IR_TOP + 1))
COUNTERS = Request("H", values=2)
STOP = Request("D", (0, 0))
GRIPPER_VERSION = Request("T,1,B")
BARRIER = Request("T,1,G", values=1, allowed=range(256))
ARM_POSITION = Request("T,1,H", (1,), values=1, allowed=range(256))
OPEN, CLOSE = Request("T,1,D", (0,)), Request("T,1,D", (1,))


def set_speeds(left: float, right: float) -> Request:
    """Return the request that sets the wheels' speeds, which are given in m/s."""
    return Request("D", tuple(min(max(round(speed / SPEED_UNIT), -TOP_SPEED), TOP_SPEED) for speed in (left, right)))


def go_to(left: int, right: int) -> Request:
    """Return the request to drive until the wheels' counters read this. The firmware then stops by itself."""
    return Request("C", (wrapped(left), wrapped(right)))


def move_arm(position: int) -> Request:
    """Return the request that moves the arm to a position in the firmware's units, from 0 to 255."""
    return Request("T,1,E", (position,))


def arm_angle(position: int, down: int = ARM_DOWN, up: int = ARM_UP) -> float:
    """Return the angle of an arm position, in radians above level."""
    return body.ARM_DOWN + (position - down) / (up - down) * (body.ARM_UP - body.ARM_DOWN)


def wrapped(counts: int) -> int:
    """Return a count as a signed 32-bit counter holds it. The wrapped difference of two readings is their travel."""
    return (counts + 2**31) % 2**32 - 2**31


def _after_name(request: Request, line: bytes, form: re.Pattern[bytes]) -> bytes:
    name = request.name.lower().encode()
    if line.startswith(name) and form.fullmatch(line, len(name)):
        return line[len(name) + 1 : -2]
    if not line:
        raise ReplyError(f"no reply to {request}")
    kind = "an error" if line.startswith(b"z") else "a garbled" if line.endswith(b"\n") else "an incomplete"
    raise ReplyError(f"{kind} reply to {request}: {repr(line[:60])[1:]}")


def parse_numbers(request: Request, line: bytes) -> tuple[int, ...]:
    """Return the integers in a reply, without checking their number or their range."""
    fields = _after_name(request, line, _INTEGERS)
    return tuple(map(int, fields.split(b","))) if fields else ()


def parse_reply(request: Request, line: bytes) -> tuple[int, ...]:
    """Return the values in the reply `line`, with its CR LF. Raises `ReplyError` if it does not fit the request."""
    values = parse_numbers(request, line)
    if len(values) != request.values:
        raise ReplyError(f"{len(values)} values in the reply to {request}, where {request.values} are due")
    if not all(value in request.allowed for value in values):
        raise ReplyError(f"a value outside {request.allowed[0]} to {request.allowed[-1]} in the reply to {request}")
    return values


def parse_version(request: Request, line: bytes) -> str:
    """Return the text in the reply to `VERSION` or `GRIPPER_VERSION`."""
    return _after_name(request, line, _TEXT).decode()

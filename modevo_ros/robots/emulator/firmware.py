"""The robot's side of the serial protocol, with faults that can be switched on."""

import random
import re
from collections.abc import Callable

from modevo_ros.files.overrides import Overrides, nested
from modevo_ros.robots.emulator.machine import Machine
from modevo_ros.robots.emulator.settings import Emulation
from modevo_ros.robots.khepera import protocol
from modevo_ros.tasks.wheeled import khepera_body as body

# Ours: the real firmware's words and versions were not found.
ERROR = b"z,Protocol error\r\n"
VERSIONS = "0.00", "0.00"
DARK = 500  # an ambient light reading
III_READINGS = 12
STRAY_BYTES = bytes([*range(32), *range(128, 256)])

_REQUEST = re.compile(rb"((?:T,1,)?[A-Z])((?:,-?[0-9]{1,10})*)")
_RADIANS_PER_POSITION = protocol.arm_angle(1) - protocol.arm_angle(0)


class Firmware:
    """Answers requests as a Khepera does.

    It has no watchdog, since no client of the real one shows any: the wheels keep their speed.

    Args:
        report: Hears of each event in the arena, such as "released" or "hit_wall".
    """

    def __init__(self, settings: Emulation, report: Callable[[str], None] = lambda event: None) -> None:
        self.settings, self.machine = settings, Machine(settings, report)
        self._random = random.Random(settings.seed)
        self._zero = [0, 0]
        self._withheld = b""

    def change(self, overrides: Overrides) -> None:
        """Apply settings. Naming `scene`, `seed` or `arena` lays the arena out afresh."""
        layer = nested(overrides)
        self.settings = self.settings.with_overrides(layer)
        if layer.keys() & {"scene", "seed", "arena"}:
            self.machine.lay_out(self.settings)
        elif "sensors" in layer:
            self.machine.alter(self.settings.sensors, self.settings.seed)

    def wire_time(self, data: bytes) -> float:
        """Return how many seconds these bytes take on the serial line."""
        return len(data) * protocol.BITS_PER_BYTE / self.settings.baud

    def answer(self, line: bytes) -> bytes:
        """Obey one request, given without its line end, and return the bytes that come back."""
        faults, chance = self.settings.faults, self._random.random
        reply = ERROR if chance() < faults.error else self._reply(line)
        if chance() < faults.garbage:
            at = self._random.randrange(len(reply))
            reply = reply[:at] + self.garbage(self._random.randint(1, 4)) + reply[at:]
        if chance() < faults.partial:
            reply = reply[: self._random.randrange(1, len(reply))]
        if chance() < faults.silent:
            reply = b""
        earlier, self._withheld = self._withheld, reply if chance() < faults.late else b""
        return earlier if self._withheld else earlier + reply

    def garbage(self, count: int) -> bytes:
        """Return `count` random bytes that no reply contains."""
        return bytes(self._random.choices(STRAY_BYTES, k=count))

    def _reply(self, line: bytes) -> bytes:
        if not (request := _REQUEST.fullmatch(line)):
            return ERROR
        name, numbers = request[1].decode(), [int(number) for number in request[2].split(b",")[1:]]
        values = self._turret(name[-1], numbers) if name.startswith("T,") else self._base(name, numbers)
        return ERROR if values is None else (",".join([name.lower(), *map(str, values)]) + "\r\n").encode()

    def _base(self, letter: str, numbers: list[int]) -> list[int] | list[str] | None:
        machine = self.machine
        match letter, numbers:
            case "B", []:
                return list(VERSIONS)
            case "N", [] if self.settings.model == "III":
                return [0] * III_READINGS
            case "N", []:
                floor = self.settings.sensors.floor
                return [round(floor + (protocol.IR_TOP - floor) * reading) for reading in machine.proximity()]
            case "D", [left, right] if max(abs(left), abs(right)) <= protocol.TOP_SPEED:
                machine.drive(left * protocol.SPEED_UNIT, right * protocol.SPEED_UNIT)
            case "E", []:
                return [round(speed / protocol.SPEED_UNIT) for speed in machine.speeds]
            case "H", []:
                return self._counters()
            case "G", [_, _]:
                self._zero = [
                    zero + now - new for zero, now, new in zip(self._zero, self._counters(), numbers, strict=True)
                ]
            case "C", [_, _]:
                steps = zip(machine.travel(), self._counters(), numbers, strict=True)
                machine.go_to(*(metres + protocol.wrapped(goal - now) * protocol.TICK for metres, now, goal in steps))
            case "O", []:
                return [DARK] * body.IR_COUNT
            case "L", [_, _]:
                pass  # the LEDs are not modelled
            case _:
                return None
        return []

    def _turret(self, letter: str, numbers: list[int]) -> list[int] | list[str] | None:
        gripper = self.machine.gripper
        match letter if self.settings.gripper else "", numbers:
            case "B", []:
                return list(VERSIONS)
            case "D", [0]:
                gripper.open()
            case "D", [1]:
                gripper.close()
            case "E", [position] if 0 <= position <= 255:
                gripper.move_arm(min(max(protocol.arm_angle(position), body.ARM_DOWN), body.ARM_UP))
            case "G", []:
                return [255 * gripper.barrier()]
            case "H", [0]:
                return [round(255 * min(max(1 - gripper.opening / body.FINGER_OPENING, 0), 1))]
            case "H", [1]:
                return [round(protocol.ARM_DOWN + (gripper.arm_angle - body.ARM_DOWN) / _RADIANS_PER_POSITION)]
            case _:
                return None
        return []

    def _counters(self) -> list[int]:
        wheels = zip(self.machine.travel(), self._zero, strict=True)
        return [protocol.wrapped(round(metres / protocol.TICK) - zero) for metres, zero in wheels]

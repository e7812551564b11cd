"""A Khepera I or II in SI units: its identity, sensors, wheels and the paper's two gripper procedures."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from modevo_ros.errors import ModevoError
from modevo_ros.files.schema import SettingError, setting
from modevo_ros.robots.hardware import Procedure
from modevo_ros.robots.khepera import protocol
from modevo_ros.robots.khepera.link import SerialLink, open_port
from modevo_ros.robots.khepera.protocol import ReplyError
from modevo_ros.tasks.wheeled import khepera_body as body

# Ours.
TRIES = 4  # for a request that is safe to repeat, while the wheels are not running free
FIRST_TRIES = 12  # for the first request: about a second
POLL = 0.02  # seconds between looks at a moving part
FINGER_TIME = 0.6  # what public clients allow
MOVE_TIME = 3.0  # the longest that the arm or a short drive may take
ARM_SLACK = 2
COUNTER_SLACK = 3


@dataclass(frozen=True)
class Connection:
    """The settings that differ from one Khepera to the next."""

    port: str = setting("", "The serial port, such as /dev/ttyUSB0.")
    baud: protocol.Baud = setting(38400, "As the robot's mode selector sets it.")
    ir_floor: int = setting(0, "Raw readings up to this count as nothing seen.", low=0, high=1000)
    max_speed: float = setting(body.MAX_SPEED, "Wheel speeds are clamped to this, m/s.", low=0.008, high=1)
    arm_up: int = setting(protocol.ARM_UP, "The arm's position when upright.", low=0, high=255)
    arm_release: int = setting(220, "Its position with a cylinder just above a wall.", low=0, high=255)
    arm_down: int = setting(protocol.ARM_DOWN, "Its position when level.", low=0, high=255)

    def __post_init__(self) -> None:
        if not min(self.arm_up, self.arm_down) < self.arm_release < max(self.arm_up, self.arm_down):
            raise SettingError("arm_release", f"is {self.arm_release}; it must lie between arm_up and arm_down.")


class KheperaRobot:
    """A Khepera I or II at the other end of a link.

    It first identifies the robot, with requests that move no model of Khepera, and refuses any other model.
    """

    def __init__(self, link: SerialLink, connection: Connection) -> None:
        self.link, self.connection = link, connection
        self.arm_angle = body.ARM_UP  # as last read, in radians above level
        try:
            self.version = link.exchange(protocol.VERSION, protocol.parse_version, FIRST_TRIES)
            readings = len(link.exchange(protocol.PROXIMITY, protocol.parse_numbers, TRIES))
        except ReplyError as error:
            raise ModevoError(
                f"{link.port.name}: no Khepera answers at {connection.baud} baud ({error}). Check its power, and "
                "that its mode selector is on a serial mode with this baud rate."
            ) from None
        if readings != body.IR_COUNT:
            raise ModevoError(
                f"{link.port.name}: the robot gives {readings} proximity values, and a Khepera I or II gives "
                f"{body.IR_COUNT}. A Khepera III or IV reads the same commands differently, so it is not driven. "
                "Use its own ROS 2 driver with a profile."
            )
        self.gripper_version: str | None
        try:
            self.gripper_version = link.exchange(protocol.GRIPPER_VERSION, protocol.parse_version, TRIES)
        except ReplyError:
            self.gripper_version = None

    @classmethod
    def connect(cls, connection: Connection) -> Self:
        """Open the connection's serial port, and return the robot that answers on it."""
        if not connection.port:
            raise ModevoError("No serial port is named. Give one, such as /dev/ttyUSB0, or that of `modevo emulate`.")
        port = open_port(connection.port, connection.baud)
        try:
            return cls(SerialLink(port), connection)
        except BaseException:
            port.close()
            raise

    def __str__(self) -> str:
        gripper = f"gripper {self.gripper_version}" if self.gripper_version else "no gripper"
        return f"Khepera I or II on {self.link.port.name} (firmware {self.version}; {gripper})"

    def proximity(self, tries: int = 1) -> list[float]:
        """Return the eight infrared readings, 0 to 1: six from left to right, then the two at the back."""
        floor = self.connection.ir_floor
        return [max(raw - floor, 0) / (protocol.IR_TOP - floor) for raw in self.link.ask(protocol.PROXIMITY, tries)]

    def counters(self, tries: int = 1) -> tuple[int, ...]:
        """Return the left and the right wheel's counter. One count is `protocol.TICK` metres of travel."""
        return self.link.ask(protocol.COUNTERS, tries)

    def barrier(self, tries: int = 1) -> bool:
        """Return whether something interrupts the light between the fingers."""
        return self.link.ask(protocol.BARRIER, tries)[0] >= protocol.BARRIER_CUT

    def drive(self, left: float, right: float) -> None:
        """Set the wheels' speeds in m/s. They hold until the next command, whatever becomes of the host."""
        self.link.ask(protocol.set_speeds(left, right))

    def halt(self) -> None:
        """Stop the wheels, even if the robot does not answer."""
        self.link.send_urgently(protocol.STOP)

    def close(self) -> None:
        """Stop the wheels and let go of the port."""
        try:
            self.halt()
        finally:
            self.link.port.close()

    def stow(self) -> Procedure:
        """Raise the arm, out of the sensors' view, and open the fingers unless they hold something."""
        yield from self._move_arm(self.connection.arm_up)
        if not self.barrier(TRIES):
            self.link.ask(protocol.OPEN, TRIES)

    def pick_up(self) -> Procedure:
        """Back off, lower the arm, close the fingers and lift. Empty fingers open again."""
        yield from self.travel(-body.BACK_OFF)
        yield from self._move_arm(self.connection.arm_down)
        yield from self._move_fingers(protocol.CLOSE)
        yield from self.stow()

    def release(self) -> Procedure:
        """Lower the arm to just above a wall, open the fingers and lift."""
        self.link.ask(protocol.STOP, TRIES)
        yield from self._move_arm(self.connection.arm_release)
        yield from self._move_fingers(protocol.OPEN)
        yield from self.stow()

    def travel(self, distance: float) -> Procedure:
        """Drive straight for `distance` metres from here."""
        self.link.ask(protocol.STOP, TRIES)
        yield from self.go_to([count + round(distance / protocol.TICK) for count in self.counters(TRIES)])

    def go_to(self, targets: list[int]) -> Procedure:
        """Drive a short way, until the counters read `targets`."""

        def arrived() -> bool:
            counts = zip(self.counters(TRIES), targets, strict=True)
            return all(abs(protocol.wrapped(count - target)) <= COUNTER_SLACK for count, target in counts)

        self.link.ask(protocol.go_to(*targets), TRIES)
        yield from self._until(arrived, MOVE_TIME)

    def finish(self, procedure: Procedure) -> None:
        """Run a procedure to its end."""
        for _ in procedure:
            self.link.clock.sleep(POLL)

    def _move_arm(self, position: int) -> Procedure:
        """Move the arm, and wait at most `MOVE_TIME`, since one that lands on a wall or a cylinder never arrives."""

        def arrived() -> bool:
            [now] = self.link.ask(protocol.ARM_POSITION, TRIES)
            self.arm_angle = protocol.arm_angle(now, self.connection.arm_down, self.connection.arm_up)
            return abs(now - position) <= ARM_SLACK

        self.link.ask(protocol.move_arm(position), TRIES)
        yield from self._until(arrived, MOVE_TIME)

    def _move_fingers(self, request: protocol.Request) -> Procedure:
        self.link.ask(request, TRIES)
        yield from self._until(lambda: False, FINGER_TIME)

    def _until(self, done: Callable[[], bool], limit: float) -> Procedure:
        deadline = self.link.clock.monotonic() + limit
        while self.link.clock.monotonic() < deadline and not done():
            yield

"""A robot's profile: its size, sensors and topics. It shapes the simulators and tells the bridge what to join."""

import math
import re
from dataclasses import MISSING, dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal

from numba.extending import overload

from modevo_ros.files.schema import Place, Preset, SettingError, default_of, fields_of, setting
from modevo_ros.kernels.compiling import inline
from modevo_ros.kernels.lanes import Lanes, Mask
from modevo_ros.kernels.maths import maximum
from modevo_ros.tasks.wheeled import khepera_body

MAX_SENSORS = 16

_WORD = "[A-Za-z][A-Za-z0-9]*(_[A-Za-z0-9]+)*"
_TOPIC = re.compile(f"/?{_WORD}(/{_WORD})*")
_SCAN_KEYS = ("scan_topic", "scan_range", "scan_turn_deg", "scan_upside_down", "scan_trimmed", "scan_hidden_deg")
_BRIDGE_KEYS = (
    *("urdf", "field_of_view_deg", "near", "far", "rate", "latency", "blind_zone", "dropouts", "timeout"),
    *("nothing_seen", "odom_topic", "command_topic", "command_type"),
)
UNUSED_KEYS = {"scan": (), "ranges": _SCAN_KEYS, "khepera": (*_SCAN_KEYS, *_BRIDGE_KEYS)}
"""For each kind of sensing, the keys that would have no effect."""

Seat = tuple[float, float, float]
"""A sensor's x and y in metres and its bearing in radians, in the robot's frame."""


def _check_topic(key: str, name: str) -> None:
    if not _TOPIC.fullmatch(name):
        raise SettingError(key, f"is {name!r}; expected a ROS name of letters, digits, _ and /, such as base/scan.")


@dataclass(frozen=True)
class RangeSensor:
    """One distance that the controller sees: a `Range` topic, or the least in a sector of the laser scan."""

    name: str
    bearing_deg: float = setting(0.0, "Where it looks, anticlockwise from straight ahead.", low=-360, high=360)
    x: float | None = setting(None, "Ahead of the middle of the axle, m. Give it with y.", low=-1, high=1)
    y: float | None = setting(None, "To the left, m.", low=-1, high=1)

    def __post_init__(self) -> None:
        _check_topic("name", self.name)
        if (self.x is None) != (self.y is None):
            raise SettingError("x" if self.x is None else "y", "is missing. Give both x and y, or neither.")


def _required(doc: str, low: float, high: float) -> Any:
    return setting(MISSING, doc, low=low, high=high)


@dataclass(frozen=True, kw_only=True)
class Profile(Preset):
    """A wheeled robot's size, speed, sensors and topics.

    In a config it is a shipped name or a path. A controller file holds it whole, and so needs no other file.
    """

    kind: ClassVar[str] = "profile"

    name: str = setting(MISSING, "What messages call the robot.")
    radius: float = _required("Of the circle about the middle of the axle that holds the whole robot, m.", 0.02, 0.3)
    wheel_base: float = _required("Between the wheels, m.", 0.02, 0.6)
    max_speed: float = _required("Of either wheel, m/s. Commands are clamped to it.", 0.001, 2)
    max_turn: float = setting(10.0, "Commands are slowed to turn no faster, rad/s.", low=0.01, high=100)
    urdf: Path | None = setting(None, "The robot's URDF or xacro file: its body in PyBullet, and its description.")

    sensing: Literal["ranges", "scan", "khepera"] = setting(
        "ranges", "A `Range` topic for each sensor, sectors of one `LaserScan`, or the Khepera's own infrared."
    )
    sensors: tuple[RangeSensor, ...] = setting(MISSING, "The controller's inputs, in order.")
    field_of_view_deg: float = setting(15.0, "Of each sensor or sector.", low=1, high=120)
    near: float = setting(0.0, "A distance of this or less reads 1, m.", low=0, high=10)
    far: float = setting(0.1, "A distance of this or more reads 0, m.", low=0.001, high=10)
    rate: float | None = setting(None, "Readings a second. By default, one for each control step.", low=1, high=200)
    latency: float = setting(0.0, "From the taking of a reading to its arrival, s.", low=0, high=1)
    blind_zone: float = setting(0.0, "The sensors cannot measure what is nearer than this, m.", low=0, high=1)
    dropouts: float = setting(0.0, "The share of readings that are lost.", low=0, high=0.9)
    timeout: float = setting(0.25, "When no reading has come for this long, the wheels stop, s.", low=0.11, high=2)
    nothing_seen: tuple[float, ...] = setting((), "Distances that the robot reports when it measures nothing.")

    scan_topic: str = setting("scan", "Of the laser.")
    scan_range: float = setting(12.0, "The furthest that the laser really sees, m.", low=0.1, high=100)
    scan_turn_deg: float = setting(0.0, "The bearing of the laser's angle 0.", low=-360, high=360)
    scan_upside_down: bool = setting(False, "The laser hangs upside down, so its angles run clockwise.")
    scan_trimmed: bool = setting(False, "Its driver cuts rays that measured nothing from both ends of a scan.")
    scan_hidden_deg: tuple[tuple[float, float], ...] = setting((), "Bearings, as [from, to], where it sees the robot.")

    odom_topic: str = setting("odom", "Where the robot gives its pose.")
    command_topic: str = setting("cmd_vel", "Where the robot takes its speed.")
    command_type: Literal["Twist", "TwistStamped"] = setting("Twist", "Of that topic.")

    def __post_init__(self) -> None:
        self._check_sensors()
        for key in UNUSED_KEYS[self.sensing]:
            if getattr(self, key) != default_of(fields_of(Profile)[key][0]):
                raise SettingError(key, f"has no effect with sensing: {self.sensing}. Remove it.")
        for key in ("near", "blind_zone"):
            if getattr(self, key) >= self.far:
                raise SettingError(key, f"is {getattr(self, key)}; it must be below far ({self.far}).")
        if self.far > self.scan_range:
            raise SettingError("far", f"is {self.far}, beyond scan_range ({self.scan_range}). Lower it.")
        if self.rate and self.timeout <= 1 / self.rate:
            raise SettingError("timeout", f"is {self.timeout}, so the robot would stop between readings. Raise it.")
        if self.wheel_base > 2 * self.radius:
            raise SettingError("wheel_base", f"is {self.wheel_base}, more than twice the radius. Both are in metres.")
        for key in ("scan_topic", "odom_topic", "command_topic"):
            _check_topic(key, getattr(self, key))

    def _check_sensors(self) -> None:
        names = [sensor.name for sensor in self.sensors]
        most = khepera_body.IR_COUNT if self.sensing == "khepera" else MAX_SENSORS
        if not 1 <= len(names) <= most:
            raise SettingError("sensors", f"has {len(names)} items; it must have from 1 to {most}.")
        if twice := [name for name in names if names.count(name) > 1]:
            raise SettingError("sensors", f"has '{twice[0]}' twice. Give each its own name.")
        if self.sensing == "khepera":
            if (self.radius, self.wheel_base) != (usual := (khepera_body.RADIUS, khepera_body.WHEEL_BASE)):
                raise SettingError("sensing", "is khepera, which needs radius {} and wheel_base {}.".format(*usual))
            if any(sensor != RangeSensor(sensor.name) for sensor in self.sensors):
                raise SettingError("sensors", "gives places, but a Khepera's are fixed. Give only their names.")
        for sensor in self.sensors:
            sector = [sensor.bearing_deg + share * self.field_of_view_deg / 20 for share in range(-10, 11)]
            if 2 * sum(map(self.is_hidden, sector)) > len(sector):
                raise SettingError("scan_hidden_deg", f"hides most of the sector '{sensor.name}'. Leave that one out.")

    def is_hidden(self, bearing_deg: float) -> bool:
        """Return whether the laser sees the robot's own parts in this direction."""
        return any((bearing_deg - first) % 360 <= (last - first) % 360 for first, last in self.scan_hidden_deg)

    def seats(self) -> list[Seat]:
        """Return each sensor's x and y in metres and its bearing in radians, in the robot's frame.

        By default a laser is at the centre, and other sensors are on the rim.
        """
        if self.sensing == "khepera":
            return list(khepera_body.IR_SEATS[: len(self.sensors)])
        seats, offset = [], 0.0 if self.sensing == "scan" else self.radius
        for sensor in self.sensors:
            bearing = math.radians(sensor.bearing_deg)
            x = offset * math.cos(bearing) if sensor.x is None else sensor.x
            y = offset * math.sin(bearing) if sensor.y is None else sensor.y
            seats.append((x, y, bearing))
        return seats


@inline
def limit_wheel_speeds(profile: Profile, left: Lanes, right: Lanes) -> tuple[Lanes, Lanes]:
    """Return wheel speeds in m/s, slowed alike to keep to `max_speed` and `max_turn`. It takes plain numbers too."""
    turning = abs(right - left) / (profile.max_turn * profile.wheel_base)
    excess = _larger(_larger(turning, 1.0), _larger(abs(left), abs(right)) / profile.max_speed)
    return left / excess, right / excess


@inline
def without_advance(left: Lanes, right: Lanes, blocked: Mask) -> tuple[Lanes, Lanes]:
    """Return wheel speeds that, where `blocked`, only turn the robot, at the same rate. It takes plain numbers too."""
    speed = 0.5 * (left + right) * blocked
    return left - speed, right - speed


def _larger(value: Lanes, limit: Lanes) -> Lanes:
    """Return what `maximum` does, for plain numbers too."""
    return limit if limit > value else value


overload(_larger, inline="always")(lambda value, limit: lambda value, limit: maximum(value, limit))


@inline
def closeness(profile: Profile, distance: Lanes) -> Lanes:
    """Return a distance as a controller sees it before clipping: 1 at `near` and 0 at `far`. It takes arrays too."""
    return (profile.far - distance) / (profile.far - profile.near)


def load_profile(name: str, key: str = "profile") -> Profile:
    """Return the profile in a YAML file, or a shipped one such as `thymio`. Messages call the argument `key`."""
    return Profile.from_plain(name, Place("arguments", key))

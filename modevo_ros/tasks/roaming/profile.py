"""A robot's profile: its size, sensors and topics. It shapes the simulators and tells the bridge what to join."""

import math
import re
from dataclasses import MISSING, dataclass
from typing import Any, Literal, Self

from modevo_ros.errors import suggest
from modevo_ros.files.reading import read_yaml
from modevo_ros.files.schema import Notation, Place, SettingError, fields_of, parse_at, plain, setting
from modevo_ros.resources import find, shipped
from modevo_ros.tasks.khepera.body import IR_COUNT, RADIUS, WHEEL_BASE

MAX_SENSORS = 16

_WORD = "[A-Za-z][A-Za-z0-9]*(_[A-Za-z0-9]+)*"
_TOPIC = re.compile(f"/?{_WORD}(/{_WORD})*")


def _check_topic(key: str, name: str) -> None:
    if not _TOPIC.fullmatch(name):
        raise SettingError(key, f"is {name!r}; expected a ROS name of letters, digits, _ and /, such as base/scan.")


@dataclass(frozen=True)
class Ranger:
    """One distance that the controller sees: a `Range` topic, or the least in a sector of the laser scan."""

    name: str
    bearing_deg: float = setting(0.0, "Where it looks, anticlockwise from straight ahead.", low=-360, high=360)
    x: float | None = setting(None, "Ahead of the middle of the axle, m. By default it is on the rim.", low=-1, high=1)
    y: float | None = setting(None, "To the left, m.", low=-1, high=1)

    def __post_init__(self) -> None:
        _check_topic("name", self.name)
        if (self.x is None) != (self.y is None):
            raise SettingError("x" if self.x is None else "y", "is missing. Give both x and y, or neither.")

    def seat(self, radius: float) -> tuple[float, float, float]:
        """Its x and y in metres and its bearing in radians, on a robot of this radius."""
        bearing = math.radians(self.bearing_deg)
        if self.x is None or self.y is None:
            return radius * math.cos(bearing), radius * math.sin(bearing), bearing
        return self.x, self.y, bearing


def _required(doc: str, low: float, high: float) -> Any:
    return setting(MISSING, doc, low=low, high=high)


@dataclass(frozen=True, kw_only=True)
class Specification:
    """The keys of a profile's file."""

    name: str = setting(MISSING, "What messages call the robot.")
    radius: float = _required("Of the circle about the middle of the axle that holds the whole robot, m.", 0.02, 0.3)
    wheel_base: float = _required("Between the wheels, m.", 0.02, 0.6)
    max_speed: float = _required("Of either wheel, m/s. Commands are clamped to it.", 0.001, 2)
    max_turn: float = setting(10.0, "Commands are slowed to turn no faster, rad/s.", low=0.01, high=100)
    sensing: Literal["ranges", "scan", "khepera"] = setting(
        "ranges", "A `Range` topic for each sensor, sectors of one `LaserScan`, or the Khepera's own infrared."
    )
    sensors: tuple[Ranger, ...] = setting(MISSING, "The controller's inputs, in order.")
    field_of_view_deg: float = setting(15.0, "Of each sensor or sector.", low=1, high=120)
    near: float = setting(0.0, "A distance of this or less reads 1, m.", low=0, high=10)
    far: float = setting(0.1, "A distance of this or more reads 0, m.", low=0.001, high=10)
    nothing_seen: tuple[float, ...] = setting((), "Distances that the robot reports when it sees nothing.")
    scan_topic: str = setting("scan", "Of the laser.")
    scan_turn_deg: float = setting(0.0, "The bearing of the laser's angle 0.", low=-360, high=360)
    command_topic: str = setting("cmd_vel", "Where the robot takes its speed.")
    command_type: Literal["Twist", "TwistStamped"] = setting("Twist", "Of that topic.")
    timeout: float = setting(0.25, "Readings older than this stop the wheels, s.", low=0.11, high=1)

    def __post_init__(self) -> None:
        names = [sensor.name for sensor in self.sensors]
        if not 1 <= len(names) <= MAX_SENSORS:
            raise SettingError("sensors", f"has {len(names)} items; it must have from 1 to {MAX_SENSORS}.")
        if twice := [name for name in names if names.count(name) > 1]:
            raise SettingError("sensors", f"has '{twice[0]}' twice. Give each its own name.")
        if self.sensing == "khepera" and len(names) > IR_COUNT:
            raise SettingError("sensors", f"has {len(names)} items, and a Khepera has {IR_COUNT}.")
        if self.sensing == "khepera" and (self.radius, self.wheel_base) != (RADIUS, WHEEL_BASE):
            raise SettingError("sensing", f"is khepera, which needs radius {RADIUS} and wheel_base {WHEEL_BASE}.")
        if self.near >= self.far:
            raise SettingError("near", f"is {self.near}; it must be below far ({self.far}).")
        if self.wheel_base > 2 * self.radius:
            raise SettingError("wheel_base", f"is {self.wheel_base}, more than twice the radius. Both are in metres.")
        for key in ("scan_topic", "command_topic"):
            _check_topic(key, getattr(self, key))


@dataclass(frozen=True, kw_only=True)
class Profile(Specification, Notation):
    """In a config it is a shipped name or a path. A controller file holds it whole, and so needs no other file."""

    @classmethod
    def from_plain(cls, value: Any, place: Place) -> Self:
        if not isinstance(value, dict):
            name, ours = str(value), shipped("profiles")
            if not (path := find(name, ours, place.folder)):
                raise place.error(f"is '{name}', which is neither a file nor a shipped profile. {suggest(name, ours)}")
            value, place = {"name": path.stem} | read_yaml(path), Place(str(path))
        return cls(**vars(parse_at(Specification, value, place)))

    def as_plain(self) -> dict[str, Any]:
        return {name: plain(getattr(self, name)) for name in fields_of(Specification)}

    def limited(self, left: float, right: float) -> tuple[float, float]:
        """Wheel speeds in m/s, slowed alike until they keep to `max_speed` and `max_turn`."""
        turning = abs(right - left) / (self.max_turn * self.wheel_base)
        excess = max(abs(left) / self.max_speed, abs(right) / self.max_speed, turning, 1.0)
        return left / excess, right / excess

    def closeness(self, distance: float) -> float:
        """A distance as the controller sees it: 1 at `near`, falling evenly to 0 at `far`."""
        return min(max((self.far - distance) / (self.far - self.near), 0.0), 1.0)


def load_profile(name: str, key: str = "profile") -> Profile:
    """The profile in a YAML file, or a shipped one such as `thymio`. Messages call the argument `key`."""
    return Profile.from_plain(name, Place("arguments", key))

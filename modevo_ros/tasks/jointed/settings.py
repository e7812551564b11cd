"""The sections of a jointed task's settings."""

import dataclasses
import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, Self

from modevo_ros.errors import suggest
from modevo_ros.files.schema import Notation, Place, SettingError, parse_at, plain, setting
from modevo_ros.files.urdf_joints import Joint
from modevo_ros.resources import find, resource
from modevo_ros.tasks.jointed.mechanism import range_of

Mode = Literal["auto", "position", "velocity", "effort"]

SHIPPED_ROBOTS = ("arm", "pendulum", "cartpole")


def _shipped() -> dict[str, Path]:
    return {name: resource("urdf", f"{name}.urdf") for name in SHIPPED_ROBOTS}


class RobotFile(Notation, str):
    """The whole path of a URDF or xacro file, or the name of a shipped one, which is the same on any machine."""

    @classmethod
    def from_plain(cls, value: Any, place: Place) -> Self:
        path = parse_at(Path, value, place)
        if not (found := find(str(value), _shipped(), place.folder)):
            fix = f" {suggest(value, SHIPPED_ROBOTS)}" if value.isidentifier() else ""
            raise place.error(f"is '{value}', which is neither a file nor a shipped robot.{fix}")
        return cls(value if found == _shipped().get(value) else path)

    def as_plain(self) -> str:
        return str(self)

    @property
    def path(self) -> Path:
        return _shipped().get(self, Path(self))


class Kinematics(Notation, tuple[Joint, ...]):
    """A URDF's joints, as a controller file carries them to a robot that has no copy of the URDF."""

    @classmethod
    def from_plain(cls, value: Any, place: Place) -> Self:
        return cls(parse_at(tuple[Joint, ...], value, place))

    def as_plain(self) -> list[dict[str, Any]]:
        """Return each joint without the values that are the URDF format's own defaults."""
        defaults = {field.name: field.default for field in dataclasses.fields(Joint)}
        return [{key: plain(value) for key, value in vars(joint).items() if value != defaults[key]} for joint in self]


@dataclass(frozen=True)
class Limits:
    """One joint's limits, where they are to be narrower than the URDF's, or where that has none."""

    lower: float | None = setting(None, "The least position, in radians or metres.")
    upper: float | None = setting(None, "The greatest position.")
    velocity: float | None = setting(None, "The greatest speed, in rad/s or m/s.", low=1e-6)
    effort: float | None = setting(None, "The greatest torque or force, in N m or N.", low=1e-9)

    def applied_to(self, joint: Joint) -> Joint:
        """Return the joint with these limits. Raises `SettingError` for one that is wider than its own."""
        given = {key: value for key, value in vars(self).items() if value is not None}
        for key, value in given.items():
            own, has_range = getattr(joint, key), joint.lower != joint.upper or key in ("velocity", "effort")
            if own is not None and has_range and (value < own if key == "lower" else value > own):
                raise SettingError(key, f"is {value:g}, which is past the URDF's {own:g}. It may only narrow a limit.")
        limited = replace(joint, **given)
        if given.keys() & {"lower", "upper"}:
            lower, upper = range_of(limited)
            if not 0 < upper - lower < math.inf:
                raise SettingError("", f"gives a range from {lower:g} to {upper:g}. Set lower, and upper above it.")
            return replace(limited, type="prismatic" if joint.slides else "revolute")
        return limited


@dataclass(frozen=True)
class Variation:
    """Each value is drawn afresh for an episode, evenly within its bounds. The test protocol has none."""

    mass: float = setting(0.0, "Each moving body is heavier or lighter by up to this share.", low=0, high=0.9)
    friction: float = setting(0.0, "Each joint gets dry friction of up to this share of its load.", low=0, high=1)
    delay: float = setting(0.0, "Commands arrive up to this share of a step late.", low=0, high=1)

"""What `modevo emulate` takes, at its start and while it runs."""

from dataclasses import dataclass, field
from typing import Literal

from modevo_ros.files.overrides import Overrides, merge
from modevo_ros.files.schema import parse, plain, setting
from modevo_ros.robots.khepera.protocol import Baud
from modevo_ros.tasks.seeds import MAX_SEED
from modevo_ros.tasks.wheeled.arena import Arena


@dataclass(frozen=True)
class SensorChanges:
    """How this robot's infrared sensors differ from the usual ones."""

    reach: float = setting(0.0, "They see this much further, or less far if negative, m.", low=-0.015, high=0.03)
    turn: float = setting(0.0, "They are turned anticlockwise by this, rad.", low=-1, high=1)
    gain: float = setting(1.0, "Their readings are multiplied by this.", low=0, high=10)
    floor: int = setting(0, "They read this many counts with nothing in view.", low=0, high=1000)
    noise: float = setting(0.03, "Scatter (s.d.) of a mid-range reading.", low=0, high=1)


@dataclass(frozen=True)
class Faults:
    """The share of replies that each fault spoils. The robot still obeys the request, except after `error`."""

    garbage: float = setting(0.0, "Stray bytes enter the reply.", low=0, high=1)
    partial: float = setting(0.0, "The reply breaks off.", low=0, high=1)
    error: float = setting(0.0, "The request is refused.", low=0, high=1)
    silent: float = setting(0.0, "No reply comes.", low=0, high=1)
    late: float = setting(0.0, "The reply comes only with the next one.", low=0, high=1)
    unplugged: bool = setting(False, "The port vanishes, and the emulator ends.")


@dataclass(frozen=True)
class Emulation:
    """The emulated robot, its scene and its faults."""

    scene: Literal["arena", "wall", "cylinder"] = setting(
        "arena", "A random arena, or the robot facing and touching one object, as calibration needs."
    )
    seed: int = setting(0, "Chooses the arena: the first of `modevo evaluate --seed`.", low=0, high=MAX_SEED)
    arena: Arena = field(default_factory=Arena)
    baud: Baud = setting(38400, "Sets the wire time. A host at another rate gets garbage.")
    model: Literal["II", "III"] = setting("II", "A III only identifies itself, to show that it is refused.")
    gripper: bool = setting(True, "The gripper turret answers.")
    sensors: SensorChanges = field(default_factory=SensorChanges)
    faults: Faults = field(default_factory=Faults)

    def with_overrides(self, overrides: Overrides) -> "Emulation":
        """Return a copy of these settings with `overrides` applied."""
        return parse(Emulation, merge(plain(self), overrides), "emulator")

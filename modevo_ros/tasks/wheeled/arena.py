"""The `arena` section of a config: what a user says of the room."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

from modevo_ros.errors import ModevoError
from modevo_ros.files.schema import SettingError, setting
from modevo_ros.tasks.wheeled.maps import Map, read_map

MAX_WALLS = 10_000
MAX_COORDINATE = 1000.0  # m; beyond it, float32 no longer tells a tenth of a millimetre

# Ours, in metres for a Khepera. For another robot, each length grows with its radius.
USUAL_CLEARANCE = 0.06  # it lets the robot pass
START_GAP = 0.01  # from the rim to anything
RANDOM_ROOM_SIDE = 1.1


@dataclass(frozen=True)
class Arena:
    """A rectangle about the origin, walls, a map or random rooms, with cylinders that stand anew in each episode.

    A length that is left out is that of Nolfi's arena, enlarged by as much as the robot is larger than a Khepera.
    """

    width: float | None = setting(None, "Between the rectangle's walls along x, m.", low=0.2, high=100)
    height: float | None = setting(None, "Between the rectangle's walls along y, m.", low=0.2, high=100)
    walls: tuple[tuple[float, float, float, float], ...] = setting((), "Walls, each as [x1, y1, x2, y2] in metres.")
    map: Path | None = setting(None, "The YAML file of a Nav2 map, in place of the rectangle.")
    rooms: int | None = setting(None, "Random furnishings of the rectangle to train in.", low=0, high=200)
    cylinders: int | None = setting(None, "Cylinders placed at random. By default, the task's usual.", low=0, high=500)
    cylinder_radius: float | None = setting(None, "Of each cylinder, m.", low=0.005, high=0.3)
    clearance: float | None = setting(None, "Least gap from a cylinder to a wall or another, m.", low=0, high=1)

    def __post_init__(self) -> None:
        if len(self.walls) > MAX_WALLS:
            raise SettingError("walls", f"has {len(self.walls):,} walls; the limit is {MAX_WALLS:,}. Use a map.")
        for number, wall in enumerate(self.walls, 1):
            if max(map(abs, wall)) > MAX_COORDINATE:
                raise SettingError(
                    "walls", f"has wall {number} at {list(wall)}. Give metres, up to {MAX_COORDINATE:g}."
                )
            if math.dist(wall[:2], wall[2:]) < 1e-3:
                raise SettingError("walls", f"has wall {number}, {list(wall)}, of no length. Write [x1, y1, x2, y2].")
        for key in ("width", "height", "rooms"):
            if self.map and getattr(self, key):
                raise SettingError(key, f"cannot be used with a map, which gives the room. Set arena.{key}=null.")

    @property
    def has_size(self) -> bool:
        """Whether the user has said how large the rectangle is."""
        return bool(self.width or self.height)

    def with_usual_rooms(self, rooms: int) -> "Arena":
        """Return these settings with a task's usual number of random rooms, unless the user has described a room."""
        return self if self.rooms is not None or self.map or self.walls or self.has_size else replace(self, rooms=rooms)

    def read_map(self) -> Map | None:
        """Return the map as its files are now, if there is one."""
        try:
            return read_map(self.map) if self.map else None
        except ModevoError as error:
            raise SettingError("map", f"cannot be used: {error}") from None

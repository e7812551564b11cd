"""What `avoid` and `discriminate` share: a profile's robot among walls and cylinders, which it must not touch."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, ClassVar, Self

import numpy as np

from modevo_ros.files.schema import SettingError, setting
from modevo_ros.kernels.compiling import inline, stage
from modevo_ros.kernels.lanes import Lanes, Words
from modevo_ros.kernels.layout import Rows, View, derived
from modevo_ros.kernels.maths import maximum
from modevo_ros.networks.ports import Port, Ports
from modevo_ros.tasks.arena import floor, infrared
from modevo_ros.tasks.arena.floor import Arena, Cylinder, Robot
from modevo_ros.tasks.arena.infrared import Eye, Light, Optics, Sensor, Sensors
from modevo_ros.tasks.arena.variation import Variation
from modevo_ros.tasks.khepera import body, scene
from modevo_ros.tasks.khepera.scene import Place
from modevo_ros.tasks.roaming.profile import MAX_SENSORS, Profile, load_profile
from modevo_ros.tasks.roaming.rangers import Cones, read_ranges
from modevo_ros.tasks.scene import Shape
from modevo_ros.tasks.tally import NamedValues, Tally
from modevo_ros.tasks.task import Episode, Task

FAULTS = ("hit_wall", "hit_cylinder")


class State(Episode):
    robot: Robot
    hit_wall: Lanes
    hit_cylinder: Lanes

    # The referee's, for `avoid`.
    last_x: Lanes
    last_y: Lanes
    last_heading: Lanes
    cruised: Lanes
    visited: Words  # a bit for each cell of the floor
    cells: Lanes
    # And for `discriminate`.
    beside: Lanes  # steps spent by a cylinder
    stayed: Lanes  # the latest unbroken run of them

    light: Light
    eyes: Annotated[list[Eye], MAX_SENSORS]
    cylinders: list[Cylinder]


@dataclass(frozen=True)
class Room:
    """A length that is left out is the paper's, enlarged by as much as the robot is larger than a Khepera."""

    width: float | None = setting(None, "Between the walls along x, m.", low=0.2, high=10)
    height: float | None = setting(None, "Between the walls along y, m.", low=0.2, high=10)
    cylinders: int = setting(1, "Cylinders placed at random.", low=0, high=100)
    cylinder_radius: float | None = setting(None, "In metres.", low=0.005, high=0.3)


@dataclass(frozen=True)
class Roaming(Task):
    """An episode ends at the first touch, or after `steps`."""

    test_steps: ClassVar[int]
    worlds: ClassVar = {**Task.worlds, "pybullet": "modevo_ros.bullet.roaming:RoamingWorld"}
    native_files: ClassVar[tuple[str, ...]] = infrared.TABLE_KEYS

    steps: int = setting(500, "Most control steps in an episode.", low=1, high=1_000_000)
    profile: Profile = field(default_factory=lambda: load_profile("khepera"), metadata={"doc": "The robot."})
    arena: Room = field(default_factory=Room)
    sensors: Sensors = field(default_factory=Sensors)
    variation: Variation = field(default_factory=Variation)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.is_khepera and (tables := self.sensors.tables()):
            raise SettingError(
                f"sensors.{next(iter(tables))}", f"is for a Khepera, not {self.profile.name}. Remove it."
            )
        if self.is_khepera and self.cylinder_radius != body.CYLINDER_RADIUS:
            known = f"but the Khepera's infrared is modelled for {body.CYLINDER_RADIUS} only. Remove it."
            raise SettingError("arena.cylinder_radius", f"is {self.cylinder_radius:g}, {known}")
        try:
            if min(self.ground.width, self.ground.height) < 4 * self.profile.radius:
                narrow = "width" if self.ground.width < self.ground.height else "height"
                raise SettingError(narrow, f"is under twice the size of {self.profile.name}. Raise it.")
        except SettingError as error:
            raise error.within("arena") from None
        self.optics  # noqa: B018 - reads the tables now, so that a bad one is refused with the other settings

    @derived
    def scale(self) -> float:
        """The robot's size in Kheperas."""
        return self.profile.radius / body.RADIUS

    @derived
    def is_khepera(self) -> bool:
        return self.profile.sensing == "khepera"

    @derived
    def cylinder_radius(self) -> float:
        return self.arena.cylinder_radius or body.CYLINDER_RADIUS * (1 if self.is_khepera else self.scale)

    @derived
    def girth(self) -> float:
        """The robot's radius, plus what this arena's cylinders have beyond the paper's, which `floor` assumes."""
        return self.profile.radius + self.cylinder_radius - body.CYLINDER_RADIUS

    @derived
    def ground(self) -> Arena:
        usual, room = Arena(), self.arena
        clearance = usual.clearance * self.scale + 2 * max(self.cylinder_radius - body.CYLINDER_RADIUS, 0)
        width, height = room.width or usual.width * self.scale, room.height or usual.height * self.scale
        return Arena(width, height, room.cylinders, clearance)

    @derived
    def optics(self) -> Optics:
        """Range sensors use only the bearings and the noise."""
        count = len(self.profile.sensors)
        rangers = tuple(Sensor(math.radians(sensor.bearing_deg), 0.0) for sensor in self.profile.sensors)
        sensors = infrared.KHEPERA_SENSORS[:count] if self.is_khepera else rangers
        usual = Optics(self.profile.radius, count, sensors, infrared.WALL, infrared.CYLINDER)
        return usual.fitted(self.sensors, self.variation)

    @derived
    def cones(self) -> Cones:
        return Cones.of(self.profile, self.cylinder_radius)

    @property
    def period(self) -> float:
        return body.PERIOD

    @property
    def inputs(self) -> Ports:
        return tuple(Port(sensor.name, "", 0, 1) for sensor in self.profile.sensors)

    @property
    def outputs(self) -> Ports:
        return tuple(Port(name, "m/s", -self.profile.max_speed, self.profile.max_speed) for name in ("left", "right"))

    @property
    def list_length(self) -> int:
        return self.arena.cylinders

    @stage
    def reset(self, s: State) -> None:
        room = max(self.girth, self.profile.radius) + floor.START_GAP * self.scale
        floor.scatter(self.ground, s.random, s.cylinders, s.robot, room)
        floor.vary_wheels(self.variation, s.random, s.robot)
        infrared.vary_sensors(self.optics, self.variation, s.random, s.eyes, s.light)
        remember_place(s)

    @stage
    def sense(self, s: State, observation: Rows) -> None:
        if self.is_khepera:
            infrared.read_sensors(self.optics, self.ground, s, self.arena.cylinders, observation)
        else:
            read_ranges(self.cones, self.ground, s, observation)

    @stage
    def act(self, s: State, action: Rows) -> None:
        robot, profile = s.robot, self.profile
        slowing = 1.0 / maximum(abs(action[1] - action[0]) / (profile.max_turn * profile.wheel_base), 1.0)
        speeds = (action[0] * slowing, action[1] * slowing)
        floor.drive(self.variation, s.random, robot, speeds, True, profile.wheel_base, body.PERIOD)
        s.hit_wall += floor.wall_gap(self.ground, robot.x, robot.y) < profile.radius + robot.bulge
        girth = self.girth + robot.bulge
        s.hit_cylinder += floor.near_cylinder(s.cylinders, self.arena.cylinders, robot.x, robot.y, girth)

    def failures(self, tally: Tally) -> NamedValues:
        return {kind: np.greater(tally[kind], 0) for kind in FAULTS}

    def for_test(self) -> Self:
        """A longer episode."""
        return replace(self, steps=max(self.steps, self.test_steps))

    def fingerprint(self) -> dict[str, str]:
        return self.sensors.fingerprint()

    def scene(self, state: View, observation: Sequence[float]) -> list[Shape]:
        cylinders = [scene.standing_cylinder(each.x, each.y, self.cylinder_radius) for each in state.cylinders]
        place = (state.robot.x, state.robot.y, state.robot.heading)
        return [
            *scene.arena_shapes(self.ground.width, self.ground.height),
            *cylinders,
            *self.robot_shapes(place, observation),
        ]

    def robot_shapes(self, place: Place, observation: Sequence[float]) -> list[Shape]:
        """The body, and a line from each sensor that is as long as the distance which it reports."""
        profile, shapes = self.profile, scene.chassis_shapes(place, self.profile.radius)
        if self.is_khepera:
            return shapes + scene.beam_shapes(place, observation)
        for sensor, reading in zip(profile.sensors, observation, strict=True):
            x, y, bearing = sensor.seat(profile.radius)
            length = profile.far - reading * (profile.far - profile.near)
            ends = ((x + reach * math.cos(bearing), y + reach * math.sin(bearing)) for reach in (0, length))
            start, end = (scene.on_robot(place, (*point, body.IR_HEIGHT)) for point in ends)
            shapes.append(scene.beam_shape([(start, end)], reading))
        return shapes


@inline
def remember_place(s: State) -> None:
    s.last_x, s.last_y, s.last_heading = s.robot.x, s.robot.y, s.robot.heading

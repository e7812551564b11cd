"""The base of every wheeled task. A subclass adds only its own state, referee and score."""

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import ClassVar

import numpy as np

from modevo_ros.errors import ModevoError
from modevo_ros.files.schema import SettingError, setting
from modevo_ros.files.urdf import read_urdf
from modevo_ros.kernels.compiling import inline, stage
from modevo_ros.kernels.lanes import where
from modevo_ros.kernels.layout import Rows, View, derived
from modevo_ros.networks.ports import Port, Ports
from modevo_ros.tasks.scene import Shape
from modevo_ros.tasks.tally import NamedValues, Tally
from modevo_ros.tasks.task import Task
from modevo_ros.tasks.wheeled import khepera_body, scene
from modevo_ros.tasks.wheeled.arena import Arena
from modevo_ros.tasks.wheeled.cones import Cones, read_cones
from modevo_ros.tasks.wheeled.feed import Feed, Timing, advance_feed, start_feed
from modevo_ros.tasks.wheeled.infrared import Optics, read_infrared
from modevo_ros.tasks.wheeled.motion import drive, touches, vary_wheels
from modevo_ros.tasks.wheeled.placing import lay_out
from modevo_ros.tasks.wheeled.plan import FloorPlan, floor_plan
from modevo_ros.tasks.wheeled.profile import Profile, limit_wheel_speeds, load_profile, without_advance
from modevo_ros.tasks.wheeled.sensors import TABLES, SensingState, Sensors, vary_sensors
from modevo_ros.tasks.wheeled.state import CONTACTS, Pose
from modevo_ros.tasks.wheeled.variation import Variation

_INFRARED_VARIATION = ("surface", "width", "lumps")


class WheeledState(SensingState):
    """The base of a wheeled task's state. It has `robot`, `hit_wall`, `hit_cylinder`, `cylinders` and more."""

    previous: Pose  # the robot's, before this step
    feed: Feed


@dataclass(frozen=True)
class WheeledTask(Task):
    """A profile's robot in an arena, with its distance sensors as inputs and its two wheels as outputs.

    It has the native world, PyBullet, a scene, the simulator node and the bridge. A subclass gives `name`, `measures`
    (with `CONTACTS` among them), `weights` and a `referee` on a subclass of `WheeledState`.
    """

    worlds: ClassVar = {**Task.worlds, "pybullet": "modevo_ros.bullet.wheeled_world:WheeledWorld"}
    files: ClassVar = {
        "arena.map": ("native", "pybullet"),
        "profile.urdf": ("pybullet",),
        **{f"sensors.{key}": ("native",) for key in TABLES},
    }
    usual_cylinders: ClassVar[int] = 0
    """How many cylinders there are unless `arena.cylinders` is given."""
    usual_rooms: ClassVar[int] = 0
    """How many random rooms there are unless the `arena` section gives a room of its own."""
    has_gripper: ClassVar[bool] = False

    steps: int = setting(500, "Most control steps in an episode.", low=1, high=1_000_000)
    period: float = setting(khepera_body.PERIOD, "Seconds in a control step.", low=0.01, high=1)
    profile: Profile = field(default_factory=lambda: load_profile("khepera"), metadata={"doc": "The robot."})
    arena: Arena = field(default_factory=Arena)
    sensors: Sensors = field(default_factory=Sensors)
    variation: Variation = field(default_factory=Variation)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.arena.cylinders is None:
            object.__setattr__(self, "arena", replace(self.arena, cylinders=self.usual_cylinders))
        self._refuse_what_the_robot_lacks()
        stride, radius = self.profile.max_speed * self.period, self.profile.radius
        if not self.plan.room.is_rectangle and stride > radius:
            problem = f"lets the robot go {stride:g} m in a step, more than its radius, and so through a wall."
            raise SettingError("period", f"{problem} Lower it, or profile.max_speed.")
        self.timing  # noqa: B018 - so that a bad one is refused with the other settings
        try:
            self.urdf_digest  # noqa: B018 - the same
        except ModevoError as error:
            raise SettingError("profile.urdf", f"cannot be used: {error}") from None

    def _refuse_what_the_robot_lacks(self) -> None:
        given = [f"sensors.{key}" for key in self.sensors.tables()]
        given += [f"variation.{key}" for key, value in asdict(self.variation).items() if value]
        lacking = {} if self.has_gripper else {"variation.grasp": "gripper in use"}
        if not self.optics.sensors:
            infrared = [*(f"variation.{key}" for key in _INFRARED_VARIATION), *(f"sensors.{key}" for key in TABLES)]
            lacking |= dict.fromkeys(infrared, "Khepera's infrared")
        elif self.arena.cylinder_radius not in (None, usual := khepera_body.CYLINDER_RADIUS):
            raise SettingError(
                "arena.cylinder_radius", f"must be {usual}, for which the Khepera's infrared is modelled."
            )
        for key in given:
            if key in lacking:
                raise SettingError(key, f"has no effect: {self.profile.name} has no {lacking[key]} here. Remove it.")

    @derived
    def optics(self) -> Optics:
        """The robot's infrared sensors; none unless it is a Khepera."""
        count = len(self.profile.sensors) if self.profile.sensing == "khepera" else 0
        return Optics.of(count, self.sensors, self.variation)

    @derived
    def cones(self) -> Cones:
        """The robot's range sensors or laser sectors."""
        return Cones.of(self.profile)

    @derived
    def timing(self) -> Timing:
        """When the sensors' readings come, in control steps."""
        return Timing.of(self.profile, self.period)

    @derived
    def plan(self) -> FloorPlan:
        """The arena, as `obstacle_distance`, `cast_ray` and the other queries take it."""
        return floor_plan(self.arena.with_usual_rooms(self.usual_rooms), self.profile.radius, self.sight)

    @property
    def sight(self) -> float:
        """How far a query of distance may look, in metres: by default as far as the sensors. Rays have no bound."""
        return self.optics.sight if self.optics.sensors else self.profile.far

    @property
    def urdf_digest(self) -> str | None:
        """The SHA-256 of the robot's own URDF, if its profile names one."""
        return read_urdf(self.profile.urdf).digest if self.profile.urdf else None

    @property
    def sensor_kinds(self) -> tuple[str, ...]:
        """The kinds of sensor whose values make up `inputs`, in order. A bridge has a reader for each kind."""
        return (self.profile.sensing,)

    @property
    def inputs(self) -> Ports:
        return tuple(Port(sensor.name, "", 0, 1) for sensor in self.profile.sensors)

    @property
    def outputs(self) -> Ports:
        return tuple(Port(name, "m/s", -self.profile.max_speed, self.profile.max_speed) for name in ("left", "right"))

    @property
    def list_length(self) -> int:
        return self.plan.cylinders

    @stage
    def reset(self, s: WheeledState) -> None:
        reset_robot(self, s)

    @stage
    def sense(self, s: WheeledState, observation: Rows) -> None:
        sense_distances(self, s, observation)

    @stage
    def act(self, s: WheeledState, action: Rows) -> None:
        """Drive as the bridge would let the robot: within its limits, not on stale readings, nor at what is hidden."""
        _remember_pose(s)
        left, right = limit_wheel_speeds(self.profile, action[0], action[1])
        speeds = without_advance(left, right, where(left + right < 0.0, s.hidden_behind, s.hidden_ahead) > 0.0)
        drive(self.variation, s, speeds, s.feed.stale == 0.0, self.profile.wheel_base, self.period)
        at_wall, at_cylinder = touches(self.plan, s, self.profile.radius)
        s.hit_wall += at_wall
        s.hit_cylinder += at_cylinder

    def failures(self, tally: Tally) -> NamedValues:
        """Return, for each kind of contact that the task measures, whether the robot made it."""
        return {kind: np.greater(tally[kind], 0) for kind in CONTACTS if kind in self.measures}

    def operator_reports(self) -> dict[str, int | None]:
        return {name: self.steps if name in CONTACTS else None for name in self.measures}

    def fingerprint(self) -> dict[str, str]:
        digests = {"arena.map": (found := self.arena.read_map()) and found.digest, "profile.urdf": self.urdf_digest}
        return self.sensors.fingerprint() | {key: digest for key, digest in digests.items() if digest}

    def companion_files(self) -> list[Path]:
        found = [nav_map.image] if (nav_map := self.arena.read_map()) else []
        if self.profile.urdf:
            found += read_urdf(self.profile.urdf).companions()
        return found

    def scene(self, state: View, observation: list[float]) -> list[Shape]:
        place = (state.robot.x, state.robot.y, state.robot.heading)
        return [
            *scene.arena_shapes(self.plan, int(state.room)),
            *(scene.standing_cylinder(self.plan, each.x, each.y) for each in state.cylinders),
            *scene.chassis_shapes(place, self.profile.radius),
            *scene.beam_shapes(self.profile, place, observation),
        ]


@inline
def _remember_pose(s: WheeledState) -> None:
    s.previous.x, s.previous.y, s.previous.heading = s.robot.x, s.robot.y, s.robot.heading


@inline
def place_robot(task: WheeledTask, s: SensingState) -> None:
    """Lay the arena out, and draw how this episode's wheels and sensors differ from the profile's."""
    lay_out(task.plan, s)
    vary_wheels(task.variation, s.random, s.robot)
    vary_sensors(task.sensors, task.variation, s, len(task.profile.sensors))


@inline
def reset_robot(task: WheeledTask, s: WheeledState) -> None:
    """Do all that `WheeledTask.reset` does. A `reset` of your own calls it first."""
    place_robot(task, s)
    start_feed(task.timing, s.random, s.feed, s.robot)
    _remember_pose(s)


@inline
def sense_distances(task: WheeledTask, s: WheeledState, observation: Rows) -> None:
    """Do all that `WheeledTask.sense` does: write the first inputs, one for each of the profile's sensors."""
    advance_feed(task.timing, s.random, s.feed, s.robot, s.steps)
    if len(task.optics.sensors):
        read_infrared(task.optics, task.plan.room, s, observation)
    else:
        read_cones(task.cones, task.profile, task.plan, s, s.feed.pose, observation)

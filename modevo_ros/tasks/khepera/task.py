"""Keep an arena clear: find a cylinder, pick it up and drop it over a wall (Nolfi 1997, section 2)."""

from dataclasses import dataclass, field, replace
from math import radians
from typing import ClassVar, Self

import numpy as np

from modevo_ros.files.schema import SettingError, setting
from modevo_ros.kernels.chance import uniform, uniform_where
from modevo_ros.kernels.compiling import inline, stage
from modevo_ros.kernels.lanes import Mask, where
from modevo_ros.kernels.layout import Rows, View, derived
from modevo_ros.kernels.maths import any_lane, cos, sin
from modevo_ros.networks.ports import Port, Ports
from modevo_ros.tasks.arena import floor, infrared
from modevo_ros.tasks.arena.floor import Arena
from modevo_ros.tasks.arena.infrared import Optics, Sensors
from modevo_ros.tasks.arena.variation import Variation
from modevo_ros.tasks.khepera import body, gripper, scene
from modevo_ros.tasks.khepera.state import FAULTS, FRONT_SENSORS, State
from modevo_ros.tasks.scene import Shape
from modevo_ros.tasks.tally import NamedValues, Tally
from modevo_ros.tasks.task import Task

LEFT, RIGHT, PICK_UP, RELEASE = range(4)
BARRIER = FRONT_SENSORS
WHEEL_SPEEDS = 21  # the paper's
TEST_STEPS_A_CYLINDER = 1000  # the paper's 5,000 cycles for 5

# Ours. The paper says only "in the frontal area".
PLANT_DISTANCE = (0.075, 0.1)  # from the robot's centre: just out of sight
PLANT_BEARING = radians(20)


@dataclass(frozen=True)
class Khepera(Task):
    """An episode is one of the paper's epochs. It ends at the goal, at the first fault, or after `steps`."""

    name: ClassVar[str] = "khepera"
    measures: ClassVar[tuple[str, ...]] = ("picked", "released", *FAULTS)
    # Ours: 15 epochs' pick-ups are worth less than one release.
    weights: ClassVar[dict[str, float]] = {"released": 1.0, "picked": 1 / 16, "fault": 0.0, "time": 0.0}
    worlds: ClassVar = {**Task.worlds, "pybullet": "modevo_ros.bullet.khepera:KheperaWorld"}
    native_files: ClassVar[tuple[str, ...]] = infrared.TABLE_KEYS

    steps: int = setting(200, "Most control steps in an episode.", low=1, high=1_000_000)
    goal: int = setting(
        1, "Releases that end an episode as a success; all cylinders, if there are fewer.", low=1, high=1000
    )
    plant: bool = setting(True, "After each pick-up, put a new cylinder ahead of the robot if there is room.")
    arena: Arena = field(default_factory=Arena)
    sensors: Sensors = field(default_factory=Sensors)
    variation: Variation = field(default_factory=Variation)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.arena.cylinders:
            raise SettingError("arena.cylinders", "is 0, so there is nothing to collect. Make it 1 or more.")
        self.optics  # noqa: B018 - reads the tables now, so that a bad one is refused with the other settings

    @derived
    def optics(self) -> Optics:
        sensors = infrared.KHEPERA_SENSORS[:FRONT_SENSORS]
        usual = Optics(body.RADIUS, FRONT_SENSORS, sensors, infrared.WALL, infrared.CYLINDER)
        return usual.fitted(self.sensors, self.variation)

    @derived
    def to_release(self) -> int:
        return min(self.goal, self.arena.cylinders)

    @property
    def period(self) -> float:
        return body.PERIOD

    @property
    def inputs(self) -> Ports:
        return (*(Port(f"ir{index}", "", 0, 1) for index in range(FRONT_SENSORS)), Port("barrier", "", 0, 1))

    @property
    def outputs(self) -> Ports:
        wheels = (Port(name, "m/s", -body.MAX_SPEED, body.MAX_SPEED, WHEEL_SPEEDS) for name in ("left", "right"))
        return (*wheels, Port("pick_up", "", 0, 1, levels=2), Port("release", "", 0, 1, levels=2))

    @property
    def list_length(self) -> int:
        return self.arena.cylinders + 1

    @stage
    def reset(self, s: State) -> None:
        floor.scatter(self.arena, s.random, s.cylinders, s.robot, body.RADIUS + floor.START_GAP)
        s.cylinders[self.arena.cylinders].place = floor.ABSENT
        floor.vary_wheels(self.variation, s.random, s.robot)
        infrared.vary_sensors(self.optics, self.variation, s.random, s.eyes, s.light)
        s.margin = uniform(s.random, 0.0, self.variation.grasp)

    @stage
    def sense(self, s: State, observation: Rows) -> None:
        infrared.read_sensors(self.optics, self.arena, s, self.arena.cylinders + 1, observation)
        observation[BARRIER] = s.holding

    @stage
    def act(self, s: State, action: Rows) -> None:
        """A gripper procedure takes the place of a step's driving."""
        picking = (action[PICK_UP] > 0.5) & (s.holding == 0.0)
        releasing = (action[RELEASE] > 0.5) & (s.holding != 0.0)
        if any_lane(picking):
            gripper.pick_up(self.arena, s, picking)
        if any_lane(releasing):
            gripper.release(self.arena, s, releasing)
        robot, speeds = s.robot, (action[LEFT], action[RIGHT])
        floor.drive(self.variation, s.random, robot, speeds, ~(picking | releasing), body.WHEEL_BASE, body.PERIOD)
        radius = body.RADIUS + robot.bulge
        s.hit_wall += floor.wall_gap(self.arena, robot.x, robot.y) < radius
        touching = floor.near_cylinder(s.cylinders, self.arena.cylinders + 1, robot.x, robot.y, radius)
        s.hit_cylinder += touching & ~releasing

    @stage
    def referee(self, s: State) -> None:
        s.done = (s.hit_wall + s.hit_cylinder + s.grasped_wall + s.misplaced > 0.0) | (s.released >= self.to_release)
        just_picked = s.picked > s.planted
        if self.plant and any_lane(just_picked):
            _plant(self.arena, s, just_picked)
        s.planted = s.picked

    def terms(self, tally: Tally) -> NamedValues:
        return {
            "released": tally["released"],
            "picked": np.minimum(tally["picked"], self.to_release),
            "fault": tally.any_of(FAULTS),
            "time": _time_used(tally, self.steps),
        }

    def failures(self, tally: Tally) -> NamedValues:
        too_slow = (tally["released"] < self.to_release) & ~tally.any_of(FAULTS)
        return {kind: np.greater(tally[kind], 0) for kind in FAULTS} | {"out_of_time": too_slow}

    def figures(self, tally: Tally) -> NamedValues:
        return {"released": tally["released"], "steps": tally.steps}

    def for_test(self) -> Self:
        """The paper's test: clear the arena without a fault. Nothing is planted."""
        count = self.arena.cylinders
        steps = max(self.steps, TEST_STEPS_A_CYLINDER * max(count, 5))
        return replace(self, steps=steps, goal=count, plant=False)

    def scene(self, state: View, observation: list[float]) -> list[Shape]:
        return scene.draw(self.arena, state, observation)

    def fingerprint(self) -> dict[str, str]:
        return self.sensors.fingerprint()


def _time_used(tally: Tally, limit: int) -> np.ndarray:
    """The share of the step limit; all of it after a fault, so that an early crash saves nothing."""
    return np.where(tally.any_of(FAULTS), 1.0, tally.steps / limit)


@inline
def _plant(arena: Arena, s: State, planting: Mask) -> None:
    """The paper's way to make a laden robot meet cylinders often enough to learn to avoid them."""
    distance = uniform_where(s.random, planting, *PLANT_DISTANCE)
    direction = s.robot.heading + uniform_where(s.random, planting, -PLANT_BEARING, PLANT_BEARING)
    x, y = s.robot.x + distance * cos(direction), s.robot.y + distance * sin(direction)
    spare = s.cylinders[arena.cylinders]
    has_room = floor.wall_gap(arena, x, y) > body.CYLINDER_RADIUS
    has_room &= ~floor.near_cylinder(s.cylinders, arena.cylinders, x, y, body.CYLINDER_RADIUS)
    planting &= has_room & (spare.place != floor.HELD)
    spare.x, spare.y = where(planting, x, spare.x), where(planting, y, spare.y)
    spare.place = where(planting, floor.ON_FLOOR, spare.place)

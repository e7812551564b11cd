"""Keep an arena clear: find a cylinder, pick it up and drop it over a wall (Nolfi 1997, section 2)."""

from dataclasses import dataclass, replace
from math import radians
from typing import ClassVar, Self

import numpy as np

from modevo_ros.errors import ModevoError
from modevo_ros.files.schema import SettingError, setting
from modevo_ros.kernels.chance import uniform, uniform_where
from modevo_ros.kernels.compiling import inline, stage
from modevo_ros.kernels.lanes import Mask, where
from modevo_ros.kernels.layout import Rows, View, derived
from modevo_ros.kernels.maths import any_lane, cos_and_sin
from modevo_ros.networks.ports import Port, Ports
from modevo_ros.tasks.khepera import gripper, scene
from modevo_ros.tasks.khepera.state import FAULTS, FRONT_SENSORS, State
from modevo_ros.tasks.scene import Shape
from modevo_ros.tasks.tally import NamedValues, Tally
from modevo_ros.tasks.wheeled import khepera_body as body
from modevo_ros.tasks.wheeled.infrared import read_infrared
from modevo_ros.tasks.wheeled.motion import drive, touches
from modevo_ros.tasks.wheeled.plan import FloorPlan
from modevo_ros.tasks.wheeled.profile import limit_wheel_speeds
from modevo_ros.tasks.wheeled.queries import near_cylinder, space_at, wall_distance
from modevo_ros.tasks.wheeled.state import ABSENT, HELD, ON_FLOOR
from modevo_ros.tasks.wheeled.task import WheeledTask, place_robot

LEFT, RIGHT, PICK_UP, RELEASE = range(4)
BARRIER = FRONT_SENSORS
WHEEL_SPEEDS = 21  # the paper's
TEST_STEPS_A_CYLINDER = 1000  # the paper's 5,000 cycles for 5

# Ours. The paper says only "in the frontal area".
PLANT_DISTANCE = (0.075, 0.1)  # from the robot's centre: just out of sight
PLANT_BEARING = radians(20)


@dataclass(frozen=True)
class Khepera(WheeledTask):
    """An episode is one of the paper's epochs. It ends at the goal, after `steps`, or usually at the first fault."""

    name: ClassVar[str] = "khepera"
    measures: ClassVar[tuple[str, ...]] = ("picked", "released", *FAULTS)
    # Ours: 15 epochs' pick-ups are worth less than one release.
    weights: ClassVar[dict[str, float]] = {"released": 1.0, "picked": 1 / 16, "fault": 0.0, "time": 0.0}
    worlds: ClassVar = {**WheeledTask.worlds, "pybullet": "modevo_ros.bullet.khepera:KheperaWorld"}
    usual_cylinders: ClassVar[int] = 5
    has_gripper: ClassVar[bool] = True

    steps: int = setting(200, "Most control steps in an episode.", low=1, high=1_000_000)
    goal: int = setting(
        1, "Releases that end an episode as a success; all cylinders, if there are fewer.", low=1, high=1000
    )
    plant: bool = setting(True, "After each pick-up, put a new cylinder ahead of the robot if there is room.")
    faults_end: bool = setting(
        True, "A fault ends the episode as a failure. If not, a collision is undone and the robot goes on."
    )
    grasp_window: float = setting(
        1.0, "The share of its measured length and width in which a pick-up lifts a cylinder.", low=0.05, high=1
    )

    def __post_init__(self) -> None:
        if (self.profile.sensing, len(self.profile.sensors)) != ("khepera", FRONT_SENSORS):
            raise SettingError(
                "profile", f"is {self.profile.name}, but this task needs a Khepera's gripper and six infrared sensors."
            )
        super().__post_init__()
        if not self.arena.cylinders:
            raise SettingError("arena.cylinders", "is 0, so there is nothing to collect. Make it 1 or more.")

    @derived
    def to_release(self) -> int:
        """The releases that end an episode as a success."""
        return min(self.goal, self.plan.cylinders)

    def refuse_native_rules(self, world: str) -> None:
        """Raise `ModevoError` for a setting that a `world` with a solid body and gripper cannot follow."""
        for key, usual, reason in (
            ("faults_end", "true", not self.faults_end and "cannot undo a collision"),
            ("grasp_window", "1", self.grasp_window != 1 and "has a gripper of its own"),
        ):
            if reason:
                fix = f"Set {key}={usual}, or test.{key}={usual} for a run's champions."
                raise ModevoError(f"{key} is for the native world: {world} {reason}. {fix}")

    @property
    def sensor_kinds(self) -> tuple[str, ...]:
        return (*super().sensor_kinds, "barrier")

    @property
    def inputs(self) -> Ports:
        return (*super().inputs, Port("barrier", "", 0, 1))

    @property
    def outputs(self) -> Ports:
        wheels = (replace(wheel, levels=WHEEL_SPEEDS) for wheel in super().outputs)
        return (*wheels, Port("pick_up", "", 0, 1, levels=2), Port("release", "", 0, 1, levels=2))

    @property
    def list_length(self) -> int:
        return self.plan.cylinders + 1

    @stage
    def reset(self, s: State) -> None:
        place_robot(self, s)
        s.cylinders[-1].place = ABSENT
        s.margin = uniform(s.random, 0.0, self.variation.grasp)

    @stage
    def sense(self, s: State, observation: Rows) -> None:
        read_infrared(self.optics, self.plan.room, s, observation)
        observation[BARRIER] = s.holding

    @stage
    def act(self, s: State, action: Rows) -> None:
        """A gripper procedure takes the place of a step's driving."""
        picking = (action[PICK_UP] > 0.5) & (s.holding == 0.0)
        releasing = (action[RELEASE] > 0.5) & (s.holding != 0.0)
        x, y, heading = s.robot.x, s.robot.y, s.robot.heading
        speeds = limit_wheel_speeds(self.profile, action[LEFT], action[RIGHT])
        facing = drive(self.variation, s, speeds, ~(picking | releasing), body.WHEEL_BASE, self.period)
        if any_lane(picking):
            gripper.pick_up(self.plan, s, facing, self.grasp_window, picking)
        if any_lane(releasing):
            gripper.release(self.plan, s, facing, releasing)
        at_wall, at_cylinder = touches(self.plan, s, body.RADIUS)
        s.hit_wall += at_wall
        s.hit_cylinder += at_cylinder & ~releasing
        if not self.faults_end:
            hit, robot = at_wall | at_cylinder, s.robot
            robot.x, robot.y = where(hit, x, robot.x), where(hit, y, robot.y)
            robot.heading = where(hit, heading, robot.heading)

    @stage
    def referee(self, s: State) -> None:
        at_fault = s.hit_wall + s.hit_cylinder + s.grasped_wall + s.misplaced > 0.0
        s.done = (at_fault & self.faults_end) | (s.released >= self.to_release)
        just_picked = s.picked > s.planted
        if self.plant and any_lane(just_picked):
            _plant(self.plan, s, just_picked)
        s.planted = s.picked

    def terms(self, tally: Tally) -> NamedValues:
        """`time` is the share of the step limit. A fault that ends an episode uses all, so a crash saves nothing."""
        at_fault = tally.any_of(FAULTS)
        return {
            "released": tally["released"],
            "picked": np.minimum(tally["picked"], self.to_release),
            "fault": at_fault,
            "time": np.where(at_fault & self.faults_end, 1.0, tally.steps / self.steps),
        }

    def failures(self, tally: Tally) -> NamedValues:
        """A fault is a failure only if it ends the episode."""
        short_of_goal = np.less(tally["released"], self.to_release)
        if not self.faults_end:
            return {"out_of_time": short_of_goal}
        faults = {kind: np.greater(tally[kind], 0) for kind in FAULTS}
        return faults | {"out_of_time": short_of_goal & ~tally.any_of(FAULTS)}

    def figures(self, tally: Tally) -> NamedValues:
        return {"released": tally["released"], "steps": tally.steps}

    def operator_reports(self) -> dict[str, int | None]:
        return {name: self.to_release if name == "released" else self.steps for name in self.measures}

    def for_test(self) -> Self:
        """The paper's test: clear the arena without a fault. Nothing is planted."""
        count = self.plan.cylinders
        steps = max(self.steps, TEST_STEPS_A_CYLINDER * max(count, 5))
        return replace(self, steps=steps, goal=count, plant=False, faults_end=True)

    def scene(self, state: View, observation: list[float]) -> list[Shape]:
        return scene.draw(self, state, observation)


@inline
def _plant(plan: FloorPlan, s: State, planting: Mask) -> None:
    """The paper's way to make a laden robot meet cylinders often enough to learn to avoid them."""
    distance = uniform_where(s.random, planting, *PLANT_DISTANCE)
    along, across = cos_and_sin(s.robot.heading + uniform_where(s.random, planting, -PLANT_BEARING, PLANT_BEARING))
    x, y = s.robot.x + distance * along, s.robot.y + distance * across
    spare = s.cylinders[-1]
    has_room = wall_distance(plan, s, x, y, body.CYLINDER_RADIUS) >= body.CYLINDER_RADIUS
    has_room &= ~near_cylinder(plan, s, plan.cylinders, x, y, body.CYLINDER_RADIUS)
    if not plan.room.is_rectangle:
        has_room &= space_at(plan.room, s.room, x, y) >= 0.0
    planting &= has_room & (spare.place != HELD)
    spare.x, spare.y = where(planting, x, spare.x), where(planting, y, spare.y)
    spare.place = where(planting, ON_FLOOR, spare.place)

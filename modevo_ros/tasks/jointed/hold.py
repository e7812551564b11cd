"""Bring a robot's joints to given positions and keep them there, which covers swinging up and balancing."""

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

from modevo_ros.files.schema import SettingError, setting
from modevo_ros.files.urdf_joints import Joint
from modevo_ros.networks.ports import Ports
from modevo_ros.tasks.jointed.mechanism import Array, Mechanism, is_endless, range_of, rest_of, scale_of
from modevo_ros.tasks.jointed.settings import RobotFile
from modevo_ros.tasks.jointed.task import JointedTask, Sensed, check_names, symmetric, unit_of, velocity_port

# Ours.
USUAL_TOLERANCE = 0.1  # radians; for a slider, this share of its `scale_of`
SWINGING_SECONDS = 6.0  # for a robot that cannot go straight to its goal


@dataclass(frozen=True)
class Hold(JointedTask):
    """Each joint's inputs are its offset from the goal, as a sine and a cosine if it is endless, and its velocity."""

    name: ClassVar = "hold"
    measures: ClassVar = (*JointedTask.measures, "speed")
    # Ours. Without a cost of speed, a search may settle on a pendulum that spins for ever.
    weights: ClassVar = {"error": -1.0, "near": 1.0, "effort": -0.05, "wobble": -0.05, "speed": -0.1}
    stay: ClassVar = 2.0

    urdf: RobotFile | None = setting(RobotFile("pendulum"), "A URDF or xacro file, or a shipped robot's name.")
    goal: dict[str, float] = field(default_factory=dict, metadata={"doc": "Positions to hold, by joint; else 0."})
    tolerance: dict[str, float] = field(default_factory=dict, metadata={"doc": "How near to its goal, by joint."})

    def take_aim(self, whole: Mechanism) -> None:
        check_names("goal", self.goal, whole.independent)
        check_names("tolerance", self.tolerance, whole.independent)
        for joint in whole.independent:
            (lower, upper), goal = range_of(joint), self.goal_of(joint)
            if not lower <= goal <= upper:
                raise SettingError(f"goal.{joint.name}", f"is {goal:g}; the joint goes from {lower:g} to {upper:g}.")
            if self.tolerance_of(joint) <= 0:
                raise SettingError(f"tolerance.{joint.name}", f"is {self.tolerance_of(joint):g}; it must be above 0.")

    def goal_of(self, joint: Joint) -> float:
        """Return the position at which to hold a joint."""
        return self.goal.get(joint.name, rest_of(joint))

    def tolerance_of(self, joint: Joint) -> float:
        """Return how near to its goal a joint must be, in radians or metres."""
        return self.tolerance.get(joint.name, USUAL_TOLERANCE * (scale_of(joint) if joint.slides else 1))

    def usual_start(self, joint: Joint) -> tuple[float, float]:
        """Return all of a joint's range, but for a slider only the part that is within its scale of the goal."""
        (lower, upper), goal = range_of(joint), self.goal_of(joint)
        furthest = scale_of(joint) if joint.slides or is_endless(joint) else math.inf
        return max(goal - furthest, lower), min(goal + furthest, upper)

    @property
    def usual_seconds(self) -> float:
        ways = [(max(abs(end - self.goal_of(j)) for end in self.usual_start(j)), j.velocity) for j in self.driven]
        travel = max(way / (speed or math.inf) for way, speed in ways)
        return self.stay + max(1 + travel, 0 if self.is_servoed else SWINGING_SECONDS)

    @cached_property
    def inputs(self) -> Ports:
        ports = []
        for joint in self.sensed:
            if is_endless(joint):
                ports += [symmetric(f"{joint.name}/offset_{part}", "", 1.0) for part in ("sin", "cos")]
            else:  # the span of a sine's slope, so that a small offset is as plain to a network
                ports += [symmetric(f"{joint.name}/offset", unit_of(joint), min(scale_of(joint), 1.0))]
            ports += [velocity_port(joint)]
        return tuple(ports)

    @cached_property
    def _aims(self) -> list[tuple[float, float, float, bool]]:
        """Each sensed joint's goal and tolerance, its error for a unit of offset, and whether it is endless."""
        count = len(self.sensed)
        return [(self.goal_of(j), self.tolerance_of(j), 1 / (count * scale_of(j)), is_endless(j)) for j in self.sensed]

    @cached_property
    def _speeds(self) -> list[float]:
        """The span of each sensed joint's velocity."""
        return [velocity_port(joint).span for joint in self.sensed]

    def observe(self, positions: Sequence[float], velocities: Sequence[float], target: Array | None = None) -> Sensed:
        """Return the inputs. The error is the mean of the joints' offsets, each as a share of the joint's scale."""
        inputs, error, is_near = list[float](), 0.0, True
        for index, (goal, tolerance, weight, endless) in enumerate(self._aims):
            offset = positions[index] - goal
            if endless:
                offset = (offset + math.pi) % math.tau - math.pi
                inputs += math.sin(offset), math.cos(offset), velocities[index]
            else:
                inputs += offset, velocities[index]
            error, is_near = error + weight * abs(offset), is_near and abs(offset) <= tolerance
        speed = math.hypot(*map(operator.truediv, velocities, self._speeds)) ** 2 / len(velocities)
        return Sensed(inputs, error, is_near, speed)

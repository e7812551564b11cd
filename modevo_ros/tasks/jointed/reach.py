"""Bring a link of a robot to a point, and keep it there."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import ClassVar

from modevo_ros.errors import suggest
from modevo_ros.files.schema import SettingError, setting
from modevo_ros.files.urdf_joints import Joint, Triple
from modevo_ros.networks.ports import Ports
from modevo_ros.tasks.jointed.mechanism import Array, Mechanism, is_endless, range_of
from modevo_ros.tasks.jointed.task import JointedTask, Sensed, symmetric, velocity_port
from modevo_ros.tasks.jointed.workspace import Workspace, random_pose, usual_link, workspace_of
from modevo_ros.tasks.tally import NamedValues, Tally

USUAL_TOLERANCE = 0.05  # of the arm's length
# Ours. The first three are shares of the arm's length.
CLOSE = 0.15  # a joint's pull is half as strong this near to the target
FADING = 0.3  # and so are its way and its offset
SHORT_LEVER = 0.05  # its pull is also halved when the link is this near to its axis
DETOUR = 0.05  # radians that going round the other way must gain
SETTLING_SECONDS = 1.5  # beyond the time that the slowest joint takes to cross its range


@dataclass(frozen=True)
class Reach(JointedTask):
    """A target is where the link is in a random pose, so the joints' limits allow each."""

    name: ClassVar = "reach"
    weights: ClassVar = {"error": -1.0, "near": 1.0, "effort": -0.05, "wobble": -0.05}
    stay: ClassVar = 0.5

    link: str = setting("", "The link that is to reach; by default the tool frame, or the end of the arm.")
    point: Triple = setting((0.0, 0.0, 0.0), "The point that is to reach, in that link's frame, m.")
    tolerance: float = setting(0.0, "How near it must come, m; 0 for 5% of the arm's length.", low=0)

    def take_aim(self, whole: Mechanism) -> None:
        self.fill(link=self.link or usual_link(whole))
        if self.link not in whole.links:
            raise SettingError("link", f"is '{self.link}', which is not a link. {suggest(self.link, whole.links)}")
        self.fill(tolerance=self.tolerance or round(USUAL_TOLERANCE * self.workspace.length, 9))

    @cached_property
    def workspace(self) -> Workspace:
        """Where the link can get to, and the arm's length."""
        return workspace_of(self.limited_joints(), self.link, self.point)

    @property
    def needless(self) -> frozenset[str]:
        return self.workspace.needless

    @cached_property
    def tip(self) -> tuple[int, Array]:
        """The body that carries the point that is to reach, and that point's (x, y, z, 1) in the body's frame."""
        body, pose = self.mechanism.links[self.link]
        return body, pose @ (*self.point, 1.0)

    def tip_at(self, positions: Sequence[float]) -> Array:
        """Return the (x, y, z) of the point that is to reach, in the root link's frame, at these joint positions."""
        return self.mechanism.locate(positions, *self.tip)[0, :3]

    def draw_target(self, random: Random) -> Array:
        return self.tip_at(random_pose(self.mechanism, random))

    @property
    def usual_seconds(self) -> float:
        travel = max(_longest_way(joint) / (joint.velocity or math.inf) for joint in self.driven)
        return self.stay + SETTLING_SECONDS + max(travel, 1.0)

    @cached_property
    def inputs(self) -> Ports:
        ports = []
        for joint in self.sensed:
            names = ["pull", "way"]
            names += [] if is_endless(joint) else ["offset"]
            names += [] if joint.slides or self.is_servoed else ["sin", "cos"]
            ports += [symmetric(f"{joint.name}/{name}", "", 1.0) for name in names]
            ports += [] if self.is_servoed else [velocity_port(joint)]
        return (*ports, symmetric("target/distance", "m", self.workspace.length))

    @cached_property
    def _ranges(self) -> list[tuple[float, float, bool, bool]]:
        """Each sensed joint's limits, whether it slides, and whether it is endless."""
        return [(*range_of(joint), joint.slides, is_endless(joint)) for joint in self.sensed]

    def observe(self, positions: Sequence[float], velocities: Sequence[float], target: Array | None) -> Sensed:
        """Return the inputs, which docs/joints.md defines. The error is the distance over the arm's length."""
        tip, *motions = self.mechanism.locate(positions, *self.tip).tolist()
        aim, length, inputs = tip if target is None else target.tolist(), self.workspace.length, list[float]()
        x, y, z = aim[0] - tip[0], aim[1] - tip[1], aim[2] - tip[2]
        distance = math.hypot(x, y, z)
        # If all of a servoed arm's inputs vanish at the target, a network with no biases comes to rest just there.
        fading = distance / (distance + FADING * length) if self.is_servoed else 1.0
        for index, (lower, upper, slides, endless) in enumerate(self._ranges):
            position, (dx, dy, dz, arm_x, arm_y, arm_z) = positions[index], motions[index]
            ahead, lever = dx * x + dy * y + dz * z, math.hypot(dx, dy, dz)
            if slides:
                way = min(max(position + ahead, lower), upper) - position
            else:
                turn = math.atan2(ahead, lever * lever + arm_x * x + arm_y * y + arm_z * z)
                way = lever * _allowed_turn(position, turn, lower, upper)
            pull = ahead / (lever + SHORT_LEVER * (1.0 if slides else length)) / (distance + CLOSE * length)
            inputs += pull, way / (abs(way) + FADING * length)
            if not endless:
                inputs.append(fading * min(max((2 * position - lower - upper) / (upper - lower), -1.0), 1.0))
            if not self.is_servoed:
                inputs += () if slides else (math.sin(position), math.cos(position))
                inputs.append(velocities[index])
        return Sensed([*inputs, distance], distance / length, distance <= self.tolerance)

    def figures(self, tally: Tally) -> NamedValues:
        return {"distance_m": tally["last_error"] * self.workspace.length} | super().figures(tally)


def _longest_way(joint: Joint) -> float:
    """Return the furthest that a joint needs to go. That is over half a turn, since few ways are the shortest."""
    lower, upper = range_of(joint)
    return 1.25 * math.pi if is_endless(joint) else min(upper - lower, math.inf if joint.slides else math.tau)


def _allowed_turn(position: float, turn: float, lower: float, upper: float) -> float:
    """Return the turn within a joint's limits that ends nearest to where `turn` would, perhaps the other way round."""
    best = position + turn
    if lower <= best <= upper:
        return turn
    other = best - math.tau if best > upper else best + math.tau
    direct, round_about = min(max(best, lower), upper), min(max(other, lower), upper)
    return (round_about if abs(round_about - other) + DETOUR < abs(direct - best) else direct) - position

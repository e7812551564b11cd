"""A robot's kinematics: where its links are for given positions of its joints, and how a point on one moves."""

import math
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from transforms3d.quaternions import quat2mat

from modevo_ros.errors import ModevoError
from modevo_ros.files.urdf_joints import Joint, Transform, transform
from modevo_ros.kernels.compiling import kernel

BASE = -1  # the index of the body that does not move
LONGEST_SLIDE = 1.0  # metres; ours: the `scale_of` any longer slider

Array = NDArray[np.float64]


def range_of(joint: Joint) -> tuple[float, float]:
    """Return a joint's least and greatest position, which are infinite for a continuous one."""
    return -math.inf if joint.lower is None else joint.lower, math.inf if joint.upper is None else joint.upper


def is_endless(joint: Joint) -> bool:
    """Return whether a joint's angle is known only up to whole turns: it is continuous, or its limits are far out."""
    lower, upper = range_of(joint)
    return not joint.slides and upper - lower > 5 * math.pi


def scale_of(joint: Joint) -> float:
    """Return a long way for this joint: half its range, but at most half a turn or `LONGEST_SLIDE`."""
    lower, upper = range_of(joint)
    return min((upper - lower) / 2, LONGEST_SLIDE if joint.slides else math.pi)


def rest_of(joint: Joint) -> float:
    """Return the position within a joint's range that is nearest to 0."""
    lower, upper = range_of(joint)
    return min(max(0.0, lower), upper)


def poses_of(joint: Joint) -> tuple[float, float]:
    """Return the range of positions that has all of a joint's poses: its limits, or one turn of an endless joint."""
    lower, upper = range_of(joint)
    if is_endless(joint):
        lower = min(max(-math.pi, lower), upper - math.tau)
        return lower, lower + math.tau
    return lower, upper


class Mechanism:
    """A tree of rigid bodies. A body is the child of one moving joint, with all the links that are fixed to it.

    Args:
        joints: All of a URDF's. Raises `ModevoError` for one that cannot be simulated.
        locked: The names of those to fix where `rest_of` has them. A joint that mimics one is fixed with it.

    Attributes:
        root: The name of the link in whose frame all poses are.
        moving: The joint of each body. A body comes after its parent, whose index is in `parents`.
        origins: The pose of each body in its parent's frame when its joint is at 0, of shape (bodies, 4, 4).
        links: For each link's name, the index of its body and its pose in that body's frame.
        independent: The moving joints that mimic no other. Positions are given for these, in this order.
        fixed_at: The position of each locked joint, by name.
    """

    def __init__(self, joints: Iterable[Joint], locked: Collection[str] = ()) -> None:
        self._joints = {joint.name: joint for joint in joints}
        children = {joint.child for joint in self._joints.values()}
        roots = {joint.parent for joint in self._joints.values()} - children
        if len(roots) != 1 or len(children) < len(self._joints):
            raise ModevoError("its joints do not make one tree." if children else "it has no joints.")
        self.root, self.fixed_at = roots.pop(), dict[str, float]()
        self.links: dict[str, tuple[int, Transform]] = {self.root: (BASE, np.eye(4))}
        self.moving, self.parents, self._origins = list[Joint](), list[int](), list[Transform]()
        self._add_below(self.root, locked)
        if not self.moving:
            raise ModevoError("none of its joints moves.")
        self.origins = np.array(self._origins)
        self.independent = [joint for joint in self.moving if not joint.mimic]
        leaders, gains, offsets = zip(*map(self._leader_of, self.moving), strict=True)
        self.sources = np.array([self.independent.index(leader) for leader in leaders])
        self.gains, self.offsets = np.array(gains), np.array(offsets)
        self._axes, self._slides = (np.array([getattr(j, key) for j in self.moving]) for key in ("axis", "slides"))
        self._tree = np.array(self.parents), self._axes, self._slides, self.sources, self.gains

    def _add_below(self, link: str, locked: Collection[str]) -> None:
        body, pose = self.links[link]
        for joint in (joint for joint in self._joints.values() if joint.parent == link):
            _check(joint)
            leader, gain, offset = self._leader_of(joint)
            if joint.type == "fixed":
                self.links[joint.child] = body, pose @ _pose_at(joint, 0.0)
            elif leader.name in locked or leader.type == "fixed":
                self.fixed_at[joint.name] = gain * rest_of(leader) + offset
                self.links[joint.child] = body, pose @ _pose_at(joint, self.fixed_at[joint.name])
            else:
                self.links[joint.child] = len(self.moving), np.eye(4)
                self.moving.append(joint)
                self.parents.append(body)
                self._origins.append(pose @ transform(joint.xyz, joint.rpy))
            self._add_below(joint.child, locked)

    def _leader_of(self, joint: Joint) -> tuple[Joint, float, float]:
        """Return the joint that this one follows in the end, perhaps itself, with the multiplier and the offset."""
        leader, gain, offset = joint, 1.0, 0.0
        for _ in self._joints:
            if not leader.mimic or leader.type == "fixed":
                return leader, gain, offset
            if leader.mimic not in self._joints:
                raise ModevoError(f"the joint '{leader.name}' mimics '{leader.mimic}', which is not a joint.")
            leader, gain, offset = self._joints[leader.mimic], gain * leader.multiplier, offset + gain * leader.offset
        raise ModevoError(f"the joint '{joint.name}' mimics others in a circle.")

    def frames(self, positions: Sequence[float]) -> Array:
        """Return each body's pose, and last the base's, of shape (bodies + 1, 4, 4)."""
        return _frames(*self._tree, self.offsets, self.origins, np.array(positions, np.float64))

    def locate(self, positions: Sequence[float], body: int, point: Array) -> Array:
        """Return where a `point` (x, y, z, 1) in a body's frame is, and how it moves, of shape (1 + independent, 6).

        The first row starts with its place in metres. Each other row has its velocity when one joint moves at unit
        speed, and then its offset from that joint's axis, which is 0 for a slider.
        """
        return _locate(*self._tree, self.frames(positions), body, point, len(positions))

    def carried_by(self, body: int) -> list[int]:
        """Return this body and all that hang on it."""
        bodies = [body]
        for index, parent in enumerate(self.parents):
            bodies += [index] * (parent in bodies)
        return bodies


def _check(joint: Joint) -> None:
    place = f"the joint '{joint.name}'"
    if joint.type not in ("fixed", "revolute", "continuous", "prismatic"):
        raise ModevoError(f"{place} is of type '{joint.type}'; expected fixed, revolute, continuous or prismatic.")
    if joint.type != "fixed" and not any(joint.axis):
        raise ModevoError(f"{place} has an axis of length 0.")
    if joint.type in ("revolute", "prismatic") and not joint.mimic:
        fix = f"Give it lower and upper in a <limit>, or set limits.{joint.name}.lower and limits.{joint.name}.upper."
        if joint.lower is None or joint.upper is None:
            raise ModevoError(f"{place} is {joint.type}, but has no limits. {fix}")
        if joint.lower >= joint.upper:
            raise ModevoError(f"{place} has no room to move, from {joint.lower:g} to {joint.upper:g}. {fix}")


def _pose_at(joint: Joint, position: float) -> Transform:
    pose = np.eye(4)
    pose[:3, 3], turn = joint.at(position)
    pose[:3, :3] = quat2mat(np.roll(turn, 1))
    return pose


@kernel
def _frames(
    parents: Any, axes: Any, slides: Any, sources: Any, gains: Any, offsets: Any, origins: Any, positions: Any
) -> Array:
    frames, work = np.zeros((len(parents) + 1, 4, 4)), np.zeros((2, 4, 4))
    motion, start = work[0], work[1]  # the joint's own movement, and the pose from which it moves
    for index in range(4):
        frames[BASE, index, index] = motion[index, index] = 1.0
    for body in range(len(parents)):
        value, axis = gains[body] * positions[sources[body]] + offsets[body], axes[body]
        angle, shift = (0.0, value) if slides[body] else (value, 0.0)
        cosine, sine = math.cos(angle), math.sin(angle)
        for row in range(3):  # Rodrigues' formula
            after, before = (row + 1) % 3, (row + 2) % 3
            motion[row, row] = (1 - cosine) * axis[row] * axis[row] + cosine
            motion[row, after] = (1 - cosine) * axis[row] * axis[after] - sine * axis[before]
            motion[row, before] = (1 - cosine) * axis[row] * axis[before] + sine * axis[after]
            motion[row, 3] = shift * axis[row]
        for left, right, product in ((frames[parents[body]], origins[body], start), (start, motion, frames[body])):
            for row in range(4):
                for column in range(4):
                    total = 0.0
                    for inner in range(4):
                        total += left[row, inner] * right[inner, column]
                    product[row, column] = total
    return frames


@kernel
def _locate(
    parents: Any, axes: Any, slides: Any, sources: Any, gains: Any, frames: Any, body: int, point: Any, joints: int
) -> Array:
    rows, axis, arm = np.zeros((1 + joints, 6)), np.zeros(3), np.zeros(3)
    for row in range(3):
        for column in range(4):
            rows[0, row] += frames[body, row, column] * point[column]
    while body != BASE:
        frame, joint, gain, along = frames[body], rows[1 + sources[body]], gains[body], 0.0
        for row in range(3):
            axis[row] = frame[row, 0] * axes[body, 0] + frame[row, 1] * axes[body, 1] + frame[row, 2] * axes[body, 2]
            arm[row] = rows[0, row] - frame[row, 3]
            along += axis[row] * arm[row]
        for row in range(3):
            after, before = (row + 1) % 3, (row + 2) % 3
            if slides[body]:
                joint[row] += gain * axis[row]
            else:
                joint[row] += gain * (axis[after] * arm[before] - axis[before] * arm[after])
                joint[3 + row] += gain * gain * (arm[row] - along * axis[row])
        body = parents[body]
    return rows

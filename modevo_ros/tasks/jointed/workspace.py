"""Which point of a robot is to reach, and what is known of the places that it can get to."""

import functools
from random import Random
from typing import NamedTuple

import numpy as np

from modevo_ros.files.schema import SettingError
from modevo_ros.files.urdf_joints import Joint, Triple
from modevo_ros.tasks.jointed.mechanism import BASE, Array, Mechanism, poses_of

TOOL_FRAMES = ("tool0", "tcp", "tool_link", "ee_link")  # the usual names, by ROS-Industrial's and others' custom
POSES = 2000  # that are tried
STILL = 1e-4  # a movement of less than this share of the arm's length is none


class Workspace(NamedTuple):
    """The places that a point of a robot takes in `POSES` random poses, in metres in the root link's frame.

    Attributes:
        shoulder: Where the first joint that carries it is.
        length: The point's greatest distance from there.
        low, high: The corners of the box that holds all its places.
        needless: The names of the joints that never move it.
    """

    shoulder: Array
    length: float
    low: Array
    high: Array
    needless: frozenset[str]


def usual_link(mechanism: Mechanism) -> str:
    """Return the tool frame if it has a usual name, or else the furthest link before the robot branches or ends."""
    for name in TOOL_FRAMES:
        if mechanism.links.get(name, (BASE,))[0] != BASE:
            return name
    body = BASE
    while mechanism.parents.count(body) == 1:
        body = mechanism.parents.index(body)
    if body == BASE:
        raise SettingError("link", "is missing, and this robot has several limbs. Name the link that is to reach.")
    distances = {name: np.linalg.norm(pose[:3, 3]) for name, (on, pose) in mechanism.links.items() if on == body}
    return max(reversed(distances), key=lambda name: round(distances[name], 6))


def random_pose(mechanism: Mechanism, random: Random) -> list[float]:
    """Return a position for each independent joint, drawn evenly from its range."""
    return [random.uniform(*poses_of(joint)) for joint in mechanism.independent]


@functools.lru_cache(maxsize=16)
def workspace_of(joints: tuple[Joint, ...], link: str, point: Triple) -> Workspace:
    """Return the workspace of a point in a link's frame. Raises `SettingError` if it cannot move."""
    mechanism, random = Mechanism(joints), Random(0)
    body, pose = mechanism.links[link]
    if body == BASE:
        raise SettingError("link", f"is '{link}', which is fixed to the base. Name a link that moves.")
    first = next(index for index in range(body + 1) if body in mechanism.carried_by(index))
    shoulder, place = mechanism.origins[first, :3, 3], pose @ (*point, 1.0)
    found = np.array([mechanism.locate(random_pose(mechanism, random), body, place) for _ in range(POSES)])
    places, speeds = found[:, 0, :3], np.abs(found[:, 1:, :3]).max(axis=(0, 2))
    length = float(f"{np.linalg.norm(places - shoulder, axis=1).max():.3g}")
    if speeds.max() <= max(STILL * length, 1e-9):
        fix = "Name a link further out, or set `point` to [x, y, z] in this one's frame."
        raise SettingError("link", f"is '{link}', which only turns about that point. {fix}")
    needless = [j.name for j, speed in zip(mechanism.independent, speeds, strict=True) if speed <= STILL * length]
    return Workspace(shoulder, length, places.min(axis=0), places.max(axis=0), frozenset(needless))

"""The state of an episode in an arena. A world moves the robot in it, and the task's referee judges it."""

from modevo_ros.kernels.lanes import Lanes
from modevo_ros.tasks.task import Episode

# Where a cylinder is. Squared distances are far below FAR, so adding `place * FAR` hides all but those on the floor.
ON_FLOOR, HELD, OUT, ABSENT = 0.0, 1.0, 2.0, 3.0
FAR = 1e9
CONTACTS = ("hit_wall", "hit_cylinder")


class Pose:
    """A position on the floor, and a heading."""

    x: Lanes  # m
    y: Lanes
    heading: Lanes  # anticlockwise from +x, within ±π


class Wheel:
    """One driven wheel. Its speed over the ground is `gain` times its command."""

    gain: Lanes
    command: Lanes  # the previous step's, m/s


class Robot(Pose):
    """The robot's pose, and how it differs from the profile's in this episode."""

    delay: Lanes  # the share of a step for which the previous command still holds
    slip: Lanes
    bulge: Lanes  # added to its radius in collisions, m
    left: Wheel
    right: Wheel


class Cylinder:
    """A cylinder, whose axis is at x and y in metres."""

    x: Lanes
    y: Lanes
    place: Lanes  # ON_FLOOR, HELD, OUT or ABSENT
    seen_before: Lanes  # how many of the cylinders before it were in range when the infrared was last read


class ArenaState(Episode):
    """What the queries of an arena and the placing of things in it need."""

    room: Lanes  # which version of the room this episode has
    robot: Robot
    hit_wall: Lanes  # steps at whose end the body touched one
    hit_cylinder: Lanes
    cylinders: list[Cylinder]

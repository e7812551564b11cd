"""Random rooms to train in: a rectangle with pillars, furniture, partitions and cut corners. All of it is ours."""

import math

import numpy as np

from modevo_ros.tasks.wheeled.walls import Points, Segments, Walls

# Lengths are in robot radii.
PASSAGE = 3.5  # the least gap between two things that stand free
AREA_PER_OBSTACLE = (90, 260)
PILLAR_RADIUS = (0.3, 2.5)
FURNITURE_SIDE = (1.0, 7.0)
PARTITION_LENGTH = (3.0, 7.0)
CORNER_CUT = (3.0, 9.0)
PILLAR_SIDES = 6
TRIES = 20  # places for each thing


def outline(corners: Points) -> Segments:
    """Return the walls that join these corners in a ring."""
    return np.hstack([corners, np.roll(corners, -1, axis=0)])


def rectangle(width: float, height: float) -> Segments:
    """Return the four walls of a rectangle about the origin, anticlockwise."""
    return outline(np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (width / 2, height / 2))


def random_room(number: int, width: float, height: float, radius: float) -> Walls:
    """Return the walls of the room with this number, about the origin, for a robot of this radius; all in metres."""
    random, half = np.random.default_rng(number), np.array([width, height]) / (2 * radius)
    outlines, sheets = [rectangle(*2 * half)], [np.zeros((0, 4))]
    taken = np.empty((0, 3))  # the x, y and radius of a circle round each thing
    for corner in outlines[0][random.random(4) < 0.4, :2]:
        cut = np.minimum(random.uniform(*CORNER_CUT, 2), half / 2) * np.sign(corner)
        sheets.append(np.array([[corner[0] - cut[0], corner[1], corner[0], corner[1] - cut[1]]]))
        taken = np.vstack([taken, [*corner, np.abs(cut).max()]])
    for _ in range(round(4 * half.prod() / random.uniform(*AREA_PER_OBSTACLE))):
        thing, centres = _random_thing(random), random.uniform(-half, half, (TRIES, 1, 2))
        reach = np.hypot(*thing.reshape(-1, 2).T).max()
        is_clear = (np.linalg.norm(taken[:, :2] - centres, axis=2) > taken[:, 2] + reach + PASSAGE).all(axis=1)
        for (centre,) in centres[is_clear][:1]:
            (outlines if len(thing) > 1 else sheets).append(thing + np.tile(centre, 2))
            taken = np.vstack([taken, [*centre, reach]])
    return Walls(radius * np.vstack(outlines), radius * np.vstack(sheets))


def _random_thing(random: np.random.Generator) -> Segments:
    """Return a pillar or a piece of furniture, as a clockwise outline, or a partition; about the origin and turned."""
    kind = random.random()
    if kind < 0.5:
        angles = np.linspace(0, -math.tau, PILLAR_SIDES, endpoint=False)
        walls = outline(random.uniform(*PILLAR_RADIUS) * np.stack([np.cos(angles), np.sin(angles)], axis=1))
    elif kind < 0.85:
        walls = outline(rectangle(*random.uniform(*FURNITURE_SIDE, 2))[::-1, :2])
    else:
        walls = random.uniform(*PARTITION_LENGTH) * np.array([[-0.5, 0, 0.5, 0]])
    angle = random.uniform(0, math.tau)
    turn = np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])
    return (walls.reshape(-1, 2) @ turn).reshape(-1, 4)

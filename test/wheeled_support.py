"""What the tests of the wheeled world share: tasks from settings, maps on disk, and a laser worked out by Shapely."""

import numpy as np
import shapely
from PIL import Image

from modevo_ros.files.overrides import nested
from modevo_ros.tasks.catalog import parse_task

MAP_KEYS = {"resolution": 0.05, "origin": [0, 0, 0], "negate": 0, "occupied_thresh": 0.65, "free_thresh": 0.196}


def task_of(name, **settings):
    """A double underscore in a key stands for a dot."""
    return parse_task(nested({"task": name} | {key.replace("__", "."): v for key, v in settings.items()}), "test")


def write_map(folder, grey, image="map.pgm", **keys):
    """`grey` has its first row at the top, as an image has."""
    if grey is not None:
        Image.fromarray(grey).save(folder / image)
    lines = (f"{key}: {value}\n" for key, value in ({"image": image} | MAP_KEYS | keys).items())
    (folder / "map.yaml").write_text("".join(lines))
    return folder / "map.yaml"


def flat(seed=0):
    """Two rooms joined by a door, with round and square furniture, a closet with no door, and unknown all round."""
    grey = np.full((110, 150), 205, np.uint8)
    grey[5:105, 5:145] = 0
    grey[7:103, 7:143] = 254
    grey[7:103, 80:82], grey[40:58, 80:82] = 0, 254
    grey[7:32, 115:117] = grey[30:32, 115:143] = 0
    rows, columns = np.indices(grey.shape)
    for row, column, size in np.random.default_rng(seed).integers((15, 15, 2), (95, 65, 6), (5, 3)):
        grey[np.hypot(rows - row, columns - column) < size] = 0
    grey[70:80, 100:118] = 0
    return grey


def obstacles(world):
    """The walls and cylinders of a world's episode, as one Shapely geometry of lines."""
    plan, state = world.task.plan, world.state
    walls = shapely.linestrings(plan.room.segments[int(state.room)].reshape(-1, 2, 2))
    rims = [shapely.Point(c.x, c.y).buffer(plan.cylinder_radius, 128).exterior for c in state.cylinders if not c.place]
    return shapely.multilinestrings([*walls, *map(shapely.LineString, rims)])


def ray_lengths(lines, x, y, angles, limit):
    """How far each ray goes before it meets the `lines`; infinite beyond `limit`."""
    ends = np.stack([x + limit * np.cos(angles), y + limit * np.sin(angles)], axis=1)
    rays = shapely.linestrings(np.stack([np.broadcast_to((x, y), ends.shape), ends], axis=1))
    return np.nan_to_num(shapely.distance(shapely.Point(x, y), shapely.intersection(rays, lines)), nan=np.inf)

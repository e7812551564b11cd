"""How an arena and a round robot are drawn, in any world. Heights are Nolfi's, times the plan's scale."""

import functools
import math
from collections.abc import Iterable, Sequence

from modevo_ros.tasks.scene import UPRIGHT, Color, Quaternion, Shape, Vector, ring_points, turned
from modevo_ros.tasks.wheeled import khepera_body as body
from modevo_ros.tasks.wheeled.plan import FloorPlan
from modevo_ros.tasks.wheeled.profile import Profile
from modevo_ros.tasks.wheeled.walls import bounds_of

Place = tuple[float, float, float]
"""A robot's x and y in metres, and its heading in radians."""

FLOOR: Color = (0.94, 0.93, 0.90, 1.0)
WALL: Color = (0.55, 0.52, 0.48, 1.0)
CYLINDER: Color = (0.95, 0.62, 0.13, 1.0)
CHASSIS: Color = (0.16, 0.44, 0.62, 1.0)
GOAL: Color = (0.0, 0.62, 0.45, 1.0)
LIGHT = (0.88, 0.16, 0.2)
FLOOR_MARGIN = 0.07  # beyond the walls: released cylinders land on it
FLOOR_THICKNESS = 0.002
INFRARED_BEAM = 0.03
MAX_SOLID_WALLS = 400  # more are drawn as one set of lines


def wall_boxes(width: float, height: float, scale: float) -> list[tuple[Vector, Vector]]:
    """Return the centre and size of each wall around a rectangle of `width` along x and `height` along y."""
    thick, tall = scale * body.WALL_THICKNESS, scale * body.WALL_HEIGHT
    boxes: list[tuple[Vector, Vector]] = []
    for side in (-0.5, 0.5):
        boxes.append(((0.0, side * (height + thick), tall / 2), (width + 2 * thick, thick, tall)))
        boxes.append(((side * (width + thick), 0.0, tall / 2), (thick, height, tall)))
    return boxes


def floor_shape(centre: Sequence[float], width: float, height: float) -> Shape:
    """Return a piece of floor, whose top is at z = 0."""
    position = (centre[0], centre[1], -FLOOR_THICKNESS / 2)
    return Shape("box", "arena", position, size=(width, height, FLOOR_THICKNESS), color=FLOOR)


@functools.lru_cache(maxsize=4)
def arena_shapes(plan: FloorPlan, version: int = 0) -> tuple[Shape, ...]:
    """Return the floor and the walls of one version of the plan's room."""
    room, walls = plan.room, plan.room.segments[version]
    low, high = bounds_of(walls, margin=plan.scale * FLOOR_MARGIN)
    floor = floor_shape(((low + high) / 2).tolist(), *(high - low).tolist())
    if room.is_rectangle:
        boxes = wall_boxes(room.width, room.height, plan.scale)
        return floor, *(Shape("box", "arena", centre, size=size, color=WALL) for centre, size in boxes)
    thick, tall = plan.scale * body.WALL_THICKNESS, plan.scale * body.WALL_HEIGHT
    if len(walls) > MAX_SOLID_WALLS:
        points = tuple((x, y, tall / 2) for x, y in walls.reshape(-1, 2).tolist())
        return floor, Shape("lines", "arena", size=(2 * thick, 0.0, 0.0), points=points, color=WALL)
    shapes = [floor]
    for x1, y1, x2, y2 in walls.tolist():
        centre, size = ((x1 + x2) / 2, (y1 + y2) / 2, tall / 2), (math.hypot(x2 - x1, y2 - y1), thick, tall)
        shapes.append(Shape("box", "arena", centre, turned(math.atan2(y2 - y1, x2 - x1)), size, color=WALL))
    return tuple(shapes)


def cylinder_shape(plan: FloorPlan, position: Vector, orientation: Quaternion = UPRIGHT) -> Shape:
    """Return a cylinder whose centre is at `position`."""
    size = (2 * plan.cylinder_radius, 2 * plan.cylinder_radius, plan.scale * body.CYLINDER_HEIGHT)
    return Shape("cylinder", "cylinders", position, orientation, size, color=CYLINDER)


def standing_cylinder(plan: FloorPlan, x: float, y: float) -> Shape:
    """Return a cylinder that stands on the floor."""
    return cylinder_shape(plan, (x, y, plan.scale * body.CYLINDER_HEIGHT / 2))


def goal_shapes(x: float, y: float, radius: float) -> list[Shape]:
    """Return a post that marks a goal, and a ring of this radius round it."""
    return [
        Shape("lines", "goal", size=(radius / 6, 0.0, 0.0), points=ring_points((x, y, 0.0), radius), color=GOAL),
        Shape("cylinder", "goal", (x, y, radius), size=(radius / 3, radius / 3, 2 * radius), color=GOAL),
    ]


def chassis_shapes(place: Place, radius: float = body.RADIUS) -> list[Shape]:
    """Return a round robot, with an arrow for its heading."""
    (x, y, heading), height = place, body.HEIGHT * radius / body.RADIUS
    tail = on_robot(place, (-0.8 * radius, 0.0, 1.03 * height))
    return [
        Shape(
            "cylinder", "robot", (x, y, height / 2), turned(heading), (2 * radius, 2 * radius, height), color=CHASSIS
        ),
        Shape("arrow", "robot", tail, turned(heading), (1.5 * radius, radius / 8, radius / 8), color=FLOOR),
    ]


def beam_shape(rays: Iterable[tuple[Vector, Vector]], reading: float, scale: float = 1.0) -> Shape:
    """Return one sensor's rays, the more opaque the higher it reads."""
    points = tuple(point for ray in rays for point in ray)
    return Shape("lines", "ir", size=(0.001 * scale, 0.0, 0.0), points=points, color=(*LIGHT, 0.15 + 0.85 * reading))


def beam_shapes(profile: Profile, place: Place, readings: Sequence[float]) -> list[Shape]:
    """Return a line from each sensor, as long as the distance that it reports. Infrared reports none."""
    shapes, scale = [], profile.radius / body.RADIUS
    for (x, y, bearing), reading in zip(profile.seats(), readings, strict=False):
        length = INFRARED_BEAM if profile.sensing == "khepera" else profile.far - reading * (profile.far - profile.near)
        ends = ((x + reach * math.cos(bearing), y + reach * math.sin(bearing)) for reach in (0, length))
        start, end = (on_robot(place, (*point, scale * body.IR_HEIGHT)) for point in ends)
        shapes.append(beam_shape([(start, end)], reading, scale))
    return shapes


def on_robot(place: Place, point: Vector) -> Vector:
    """Return a point of the robot's frame in the world's frame, in metres."""
    (x, y, heading), (ahead, left, up) = place, point
    along, across = math.cos(heading), math.sin(heading)
    return (x + ahead * along - left * across, y + ahead * across + left * along, up)

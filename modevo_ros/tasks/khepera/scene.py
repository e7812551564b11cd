"""How the arena, its cylinders and the Khepera are drawn, in any world. The origin is the arena's centre."""

import math
from collections.abc import Iterable, Sequence

from modevo_ros.kernels.layout import View
from modevo_ros.tasks.arena.floor import ABSENT, HELD, Arena
from modevo_ros.tasks.khepera import body
from modevo_ros.tasks.khepera.state import FRONT_SENSORS
from modevo_ros.tasks.scene import UPRIGHT, Color, Quaternion, Shape, Vector, turned

Place = tuple[float, float, float]  # x, y and heading

FLOOR: Color = (0.94, 0.93, 0.90, 1.0)
WALL: Color = (0.55, 0.52, 0.48, 1.0)
CYLINDER: Color = (0.95, 0.62, 0.13, 1.0)
CHASSIS: Color = (0.16, 0.44, 0.62, 1.0)
METAL: Color = (0.62, 0.66, 0.71, 1.0)
DARK: Color = (0.17, 0.19, 0.23, 1.0)
LIGHT = (0.88, 0.16, 0.2)
FLOOR_MARGIN = 0.07  # beyond the walls: released cylinders land on it
FLOOR_THICKNESS = 0.002
BEAM_LENGTH = 0.03


def draw(arena: Arena, state: View, observation: Sequence[float]) -> list[Shape]:
    """The native garbage-collecting world, whose arm is always up."""
    place = (state.robot.x, state.robot.y, state.robot.heading)
    shapes = arena_shapes(arena.width, arena.height)
    for cylinder in state.cylinders:
        if cylinder.place == HELD:
            shapes.append(carried_cylinder(place, state.grip + body.BACK_OFF))
        elif cylinder.place != ABSENT:
            shapes.append(standing_cylinder(cylinder.x, cylinder.y))
    opening = 2 * body.CYLINDER_RADIUS if state.holding else body.FINGER_OPENING
    robot = chassis_shapes(place) + gripper_shapes(place, body.ARM_UP, opening)
    return shapes + robot + beam_shapes(place, observation[:FRONT_SENSORS])


def wall_boxes(width: float, height: float) -> list[tuple[Vector, Vector]]:
    """The centre and size of each wall around an inside of `width` along x and `height` along y."""
    thick, tall = body.WALL_THICKNESS, body.WALL_HEIGHT
    boxes: list[tuple[Vector, Vector]] = []
    for side in (-0.5, 0.5):
        boxes.append(((0.0, side * (height + thick), tall / 2), (width + 2 * thick, thick, tall)))
        boxes.append(((side * (width + thick), 0.0, tall / 2), (thick, height, tall)))
    return boxes


def arena_shapes(width: float, height: float) -> list[Shape]:
    size = (width + 2 * FLOOR_MARGIN, height + 2 * FLOOR_MARGIN, FLOOR_THICKNESS)
    floor = Shape("box", "arena", (0.0, 0.0, -FLOOR_THICKNESS / 2), size=size, color=FLOOR)
    walls = wall_boxes(width, height)
    return [floor, *(Shape("box", "arena", centre, size=size, color=WALL) for centre, size in walls)]


def cylinder_shape(position: Vector, orientation: Quaternion = UPRIGHT, radius: float = body.CYLINDER_RADIUS) -> Shape:
    size = (2 * radius, 2 * radius, body.CYLINDER_HEIGHT)
    return Shape("cylinder", "cylinders", position, orientation, size, color=CYLINDER)


def standing_cylinder(x: float, y: float, radius: float = body.CYLINDER_RADIUS) -> Shape:
    return cylinder_shape((x, y, body.CYLINDER_HEIGHT / 2), radius=radius)


def carried_cylinder(place: Place, reach: float) -> Shape:
    """In the raised gripper, having stood `reach` from the robot's centre when the fingers closed."""
    position = _on_arm(place, body.ARM_UP, (reach, 0.0, body.CYLINDER_HEIGHT / 2))
    return cylinder_shape(position, turned(place[2], -body.ARM_UP))


def chassis_shapes(place: Place, radius: float = body.RADIUS) -> list[Shape]:
    """A round robot, with an arrow for its heading."""
    x, y, heading = place
    size = (2 * radius, 2 * radius, body.HEIGHT)
    tail = on_robot(place, (-0.8 * radius, 0.0, body.HEIGHT + 0.001))
    return [
        Shape("cylinder", "robot", (x, y, body.HEIGHT / 2), turned(heading), size, color=CHASSIS),
        Shape("arrow", "robot", tail, turned(heading), (1.5 * radius, radius / 8, radius / 8), color=FLOOR),
    ]


def gripper_shapes(place: Place, arm: float, opening: float) -> list[Shape]:
    """With the arm `arm` radians above level, and `opening` metres between the fingers."""
    thick, width = body.FINGER_THICKNESS, body.FINGER_OPENING + 2 * body.FINGER_THICKNESS
    palm_height, palm_x = body.FINGER_TOP - body.PALM_BOTTOM, body.FINGER_ROOT - body.PALM_THICKNESS / 2
    palm_z = body.PALM_BOTTOM + palm_height / 2
    drop = body.ARM_PIVOT_HEIGHT - palm_z

    def box(centre: Vector, size: Vector, color: Color, slope: float = 0.0) -> Shape:
        return Shape("box", "robot", _on_arm(place, arm, centre), turned(place[2], slope - arm), size, (), color)

    shapes = [box((palm_x, 0.0, palm_z), (body.PALM_THICKNESS, width, palm_height), METAL)]
    shapes.append(box((0.0, 0.0, body.ARM_PIVOT_HEIGHT), (palm_height, width, palm_height), METAL))
    finger = (body.FINGER_TIP - body.FINGER_ROOT, thick, body.FINGER_TOP - body.FINGER_BOTTOM)
    finger_x, finger_z = body.FINGER_ROOT + finger[0] / 2, body.FINGER_BOTTOM + finger[2] / 2
    strut = (math.hypot(palm_x, drop), thick, palm_height)
    for side in (-0.5, 0.5):
        middle = (palm_x / 2, side * (width - thick), palm_z + drop / 2)
        shapes.append(box(middle, strut, METAL, math.atan2(drop, palm_x)))
        shapes.append(box((finger_x, side * (opening + thick), finger_z), finger, DARK))
    return shapes


def beam_shape(rays: Iterable[tuple[Vector, Vector]], reading: float) -> Shape:
    """One sensor's rays, the more opaque the higher it reads."""
    points = tuple(point for ray in rays for point in ray)
    return Shape("lines", "ir", size=(0.001, 0.0, 0.0), points=points, color=(*LIGHT, 0.15 + 0.85 * reading))


def beam_shapes(place: Place, readings: Sequence[float]) -> list[Shape]:
    """A line for each of the Khepera's first sensors, for a world that casts no rays."""
    shapes = []
    for seat, pointing, reading in zip(body.IR_PLACES, body.IR_POINTING, readings, strict=False):
        x, y = body.RADIUS * math.cos(seat), body.RADIUS * math.sin(seat)
        end = (x + BEAM_LENGTH * math.cos(pointing), y + BEAM_LENGTH * math.sin(pointing), body.IR_HEIGHT)
        shapes.append(beam_shape([(on_robot(place, (x, y, body.IR_HEIGHT)), on_robot(place, end))], reading))
    return shapes


def on_robot(place: Place, point: Vector) -> Vector:
    (x, y, heading), (ahead, left, up) = place, point
    along, across = math.cos(heading), math.sin(heading)
    return (x + ahead * along - left * across, y + ahead * across + left * along, up)


def _on_arm(place: Place, arm: float, point: Vector) -> Vector:
    """Where the part of the gripper is that lies at `point` in the robot's frame when the arm is down."""
    ahead, left, up = point[0], point[1], point[2] - body.ARM_PIVOT_HEIGHT
    cos, sin = math.cos(arm), math.sin(arm)
    return on_robot(place, (ahead * cos - up * sin, left, body.ARM_PIVOT_HEIGHT + ahead * sin + up * cos))

"""How the Khepera's gripper and its load are drawn, in any world."""

import math
from collections.abc import Sequence

from modevo_ros.kernels.layout import View
from modevo_ros.tasks.scene import Color, Shape, Vector, turned
from modevo_ros.tasks.wheeled import khepera_body as body
from modevo_ros.tasks.wheeled import scene
from modevo_ros.tasks.wheeled.scene import Place, on_robot
from modevo_ros.tasks.wheeled.state import ABSENT, HELD
from modevo_ros.tasks.wheeled.task import WheeledTask

METAL: Color = (0.62, 0.66, 0.71, 1.0)
DARK: Color = (0.17, 0.19, 0.23, 1.0)


def draw(task: WheeledTask, state: View, observation: Sequence[float]) -> list[Shape]:
    """Return the native garbage-collecting world, whose arm is always up."""
    plan, place = task.plan, (state.robot.x, state.robot.y, state.robot.heading)
    shapes = list(scene.arena_shapes(plan, int(state.room)))
    for cylinder in state.cylinders:
        if cylinder.place == HELD:
            position = _on_arm(place, body.ARM_UP, (state.grip + body.BACK_OFF, 0.0, body.CYLINDER_HEIGHT / 2))
            shapes.append(scene.cylinder_shape(plan, position, turned(place[2], -body.ARM_UP)))
        elif cylinder.place != ABSENT:
            shapes.append(scene.standing_cylinder(plan, cylinder.x, cylinder.y))
    opening = 2 * body.CYLINDER_RADIUS if state.holding else body.FINGER_OPENING
    robot = scene.chassis_shapes(place) + gripper_shapes(place, body.ARM_UP, opening)
    return shapes + robot + scene.beam_shapes(task.profile, place, observation)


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


def _on_arm(place: Place, arm: float, point: Vector) -> Vector:
    """Where the part of the gripper is that lies at `point` in the robot's frame when the arm is down."""
    ahead, left, up = point[0], point[1], point[2] - body.ARM_PIVOT_HEIGHT
    cos, sin = math.cos(arm), math.sin(arm)
    return on_robot(place, (ahead * cos - up * sin, left, body.ARM_PIVOT_HEIGHT + ahead * sin + up * cos))

"""The native pick-up and release procedures. Their windows are measured on the PyBullet gripper."""

from modevo_ros.kernels.compiling import inline
from modevo_ros.kernels.lanes import Lanes, Mask, sqrt, where
from modevo_ros.kernels.maths import any_lane, minimum
from modevo_ros.tasks.khepera.state import State
from modevo_ros.tasks.wheeled import khepera_body as body
from modevo_ros.tasks.wheeled.motion import Direction
from modevo_ros.tasks.wheeled.plan import FloorPlan
from modevo_ros.tasks.wheeled.queries import distance_squared, ray_to_wall, space_at, wall_distance
from modevo_ros.tasks.wheeled.space import OUTSIDE
from modevo_ros.tasks.wheeled.state import HELD, ON_FLOOR, OUT

GRASP_MIDDLE = (body.GRASP_NEAR + body.GRASP_FAR) / 2
GRIPPER_SIGHT = 0.2  # m; further than any part of a procedure reaches


@inline
def _short_of_wall(plan: FloorPlan, s: State, facing: Direction, ahead: Lanes, left: float) -> Lanes:
    """Return how far short of a wall a point of the robot's frame is; negative if it is past one."""
    along, across = facing
    x, y = ahead * along - left * across, ahead * across + left * along
    if plan.room.is_rectangle:
        return wall_distance(plan, s, s.robot.x + x, s.robot.y + y, GRIPPER_SIGHT)
    length = sqrt(x * x + y * y)
    return ray_to_wall(plan, s, s.robot.x, s.robot.y, x / length, y / length, GRIPPER_SIGHT) - length


@inline
def pick_up(plan: FloorPlan, s: State, facing: Direction, window: float, picking: Mask) -> None:
    """Back off, lower the arm, close and lift. `window` is the share of the measured grasp window that is left.

    A near miss topples or shoves the cylinder. That counts as hitting it, in every world.
    """
    along, across = facing
    tip, side = body.SWEEP_AHEAD, body.SWEEP_HALF_WIDTH
    room = minimum(_short_of_wall(plan, s, facing, tip, side), _short_of_wall(plan, s, facing, tip, -side))
    if not plan.room.is_rectangle:  # the end of a wall may come between the fingers
        room = minimum(room, _short_of_wall(plan, s, facing, tip, 0.0))
    blocked = room < s.margin
    s.grasped_wall += picking & blocked
    seeking = lowering = picking & ~blocked
    half_length = window * (GRASP_MIDDLE - body.GRASP_NEAR) - s.margin
    half_width = window * body.GRASP_HALF_WIDTH - s.margin
    furthest = (body.KNOCK_FAR + s.margin) ** 2 + (body.KNOCK_HALF_WIDTH + s.margin) ** 2
    for cylinder in s.cylinders:
        if not any_lane(lowering & (distance_squared(cylinder, s.robot.x, s.robot.y) < furthest)):
            continue
        x, y = cylinder.x - s.robot.x, cylinder.y - s.robot.y
        ahead, left = x * along + y * across, y * along - x * across
        in_reach = (abs(ahead - GRASP_MIDDLE) < half_length) & (abs(left) < half_width)
        lifted = seeking & (cylinder.place == ON_FLOOR) & in_reach
        swept = (ahead > body.KNOCK_NEAR) & (ahead < body.KNOCK_FAR + s.margin)
        swept &= abs(left) < body.KNOCK_HALF_WIDTH + s.margin
        s.hit_cylinder += lowering & (cylinder.place == ON_FLOOR) & swept & ~lifted
        cylinder.place = where(lifted, HELD, cylinder.place)
        s.grip = where(lifted, ahead, s.grip)
        s.picked += lifted
        s.holding += lifted
        seeking &= ~lifted
    s.robot.x -= where(picking, body.BACK_OFF * along, 0.0)
    s.robot.y -= where(picking, body.BACK_OFF * across, 0.0)


@inline
def release(plan: FloorPlan, s: State, facing: Direction, releasing: Mask) -> None:
    """Lower the arm to just over a wall's height, open and lift."""
    along, across = facing
    reach = s.grip + body.DROP_BEYOND_GRASP
    outside = _short_of_wall(plan, s, facing, reach, 0.0) < -s.margin
    reach += where(outside, body.WALL_THICKNESS + body.CYLINDER_RADIUS, 0.0)  # it tips over the wall
    x, y = s.robot.x + reach * along, s.robot.y + reach * across
    if not plan.room.is_rectangle:  # beyond a partition it is still in the room
        outside &= space_at(plan.room, s.room, x, y) == OUTSIDE
    s.released += releasing & outside
    s.misplaced += releasing & ~outside
    s.holding = where(releasing, 0.0, s.holding)
    for cylinder in s.cylinders:
        dropped = releasing & (cylinder.place == HELD)
        cylinder.x, cylinder.y = where(dropped, x, cylinder.x), where(dropped, y, cylinder.y)
        cylinder.place = where(dropped, where(outside, OUT, ON_FLOOR), cylinder.place)

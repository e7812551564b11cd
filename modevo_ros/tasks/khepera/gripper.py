"""The native pick-up and release procedures. Their windows are measured on the PyBullet gripper."""

from modevo_ros.kernels.compiling import inline
from modevo_ros.kernels.lanes import Lanes, Mask, where
from modevo_ros.kernels.maths import cos, minimum, sin
from modevo_ros.tasks.arena.floor import HELD, ON_FLOOR, OUT, Arena, wall_gap
from modevo_ros.tasks.khepera import body
from modevo_ros.tasks.khepera.state import State


@inline
def _wall_gap_at(arena: Arena, s: State, facing: tuple[Lanes, Lanes], ahead: Lanes, left: float) -> Lanes:
    """Of a point in the robot's frame. `facing` is the heading's cosine and sine."""
    along, across = facing
    return wall_gap(arena, s.robot.x + ahead * along - left * across, s.robot.y + ahead * across + left * along)


@inline
def pick_up(arena: Arena, s: State, picking: Mask) -> None:
    """Back off, lower the arm, close and lift.

    A near miss topples or shoves the cylinder. That counts as hitting it, in every world.
    """
    facing = along, across = cos(s.robot.heading), sin(s.robot.heading)
    tip, side = body.SWEEP_AHEAD, body.SWEEP_HALF_WIDTH
    room = minimum(_wall_gap_at(arena, s, facing, tip, side), _wall_gap_at(arena, s, facing, tip, -side))
    blocked = room < s.margin
    s.grasped_wall += picking & blocked
    seeking = picking & ~blocked
    for index in range(arena.cylinders + 1):
        cylinder = s.cylinders[index]
        x, y = cylinder.x - s.robot.x, cylinder.y - s.robot.y
        ahead, left = x * along + y * across, y * along - x * across
        in_reach = (ahead > body.GRASP_NEAR + s.margin) & (ahead < body.GRASP_FAR - s.margin)
        lifted = seeking & (cylinder.place == ON_FLOOR) & in_reach & (abs(left) < body.GRASP_HALF_WIDTH - s.margin)
        swept = (ahead > body.KNOCK_NEAR) & (ahead < body.KNOCK_FAR + s.margin)
        swept &= abs(left) < body.KNOCK_HALF_WIDTH + s.margin
        s.hit_cylinder += picking & ~blocked & (cylinder.place == ON_FLOOR) & swept & ~lifted
        cylinder.place = where(lifted, HELD, cylinder.place)
        s.grip = where(lifted, ahead, s.grip)
        s.picked += lifted
        s.holding += lifted
        seeking &= ~lifted
    s.robot.x -= where(picking, body.BACK_OFF * along, 0.0)
    s.robot.y -= where(picking, body.BACK_OFF * across, 0.0)


@inline
def release(arena: Arena, s: State, releasing: Mask) -> None:
    """Lower the arm to just over a wall's height, open and lift."""
    along, across = cos(s.robot.heading), sin(s.robot.heading)
    reach = s.grip + body.DROP_BEYOND_GRASP
    outside = _wall_gap_at(arena, s, (along, across), reach, 0.0) < -s.margin
    reach += where(outside, body.WALL_THICKNESS + body.CYLINDER_RADIUS, 0.0)  # it tips over the wall
    x, y = s.robot.x + reach * along, s.robot.y + reach * across
    s.released += releasing & outside
    s.misplaced += releasing & ~outside
    s.holding = where(releasing, 0.0, s.holding)
    for index in range(arena.cylinders + 1):
        cylinder = s.cylinders[index]
        dropped = releasing & (cylinder.place == HELD)
        cylinder.x, cylinder.y = where(dropped, x, cylinder.x), where(dropped, y, cylinder.y)
        cylinder.place = where(dropped, where(outside, OUT, ON_FLOOR), cylinder.place)

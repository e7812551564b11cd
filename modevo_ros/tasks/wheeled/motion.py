"""Driving on two wheels, and touching things."""

from modevo_ros.kernels.chance import Stream, spread, two_noises, uniform
from modevo_ros.kernels.compiling import inline
from modevo_ros.kernels.lanes import Lanes, Mask, where
from modevo_ros.kernels.maths import cos_and_sin, wrap
from modevo_ros.tasks.wheeled.plan import FloorPlan
from modevo_ros.tasks.wheeled.queries import near_cylinder, wall_distance
from modevo_ros.tasks.wheeled.state import ArenaState, Pose, Robot, Wheel
from modevo_ros.tasks.wheeled.variation import Variation

Direction = tuple[Lanes, Lanes]
"""The cosine and the sine of an angle."""


@inline
def vary_wheels(variation: Variation, random: Stream, robot: Robot) -> None:
    """Draw how this episode's robot differs from the profile's."""
    robot.left.gain = 1.0 + spread(random, variation.wheel_gain)
    robot.right.gain = 1.0 + spread(random, variation.wheel_gain)
    robot.delay = uniform(random, 0.0, variation.delay)
    robot.slip = uniform(random, 0.0, variation.slip)
    robot.bulge = uniform(random, 0.0, variation.body)


@inline
def roll(pose: Pose, left: Lanes, right: Lanes, wheel_base: float) -> Direction:
    """Move a pose along the arc on which its wheels roll these distances, and return the direction of its chord.

    All three lengths are in metres.
    """
    turn = (right - left) * (1.0 / wheel_base)
    squared = turn * turn
    chord = 0.5 * (left + right) * (1.0 - squared * (1 / 24 - squared * (1 / 1920 - squared * (1 / 322560))))
    along, across = cos_and_sin(pose.heading + 0.5 * turn)
    pose.x += chord * along
    pose.y += chord * across
    pose.heading = wrap(pose.heading + turn)
    return along, across


@inline
def _ground_speed(robot: Robot, wheel: Wheel, speed: Lanes, driving: Mask) -> Lanes:
    """Return the wheel's mean speed over the ground in this step, before any slip."""
    ground = (speed + robot.delay * (wheel.command - speed)) * wheel.gain
    wheel.command = where(driving, speed, 0.0)
    return where(driving, ground, 0.0)


@inline
def drive(
    variation: Variation, s: ArenaState, speeds: tuple[Lanes, Lanes], driving: Mask, wheel_base: float, period: float
) -> Direction:
    """Run the left and right wheel at these `speeds`, in m/s, for a period, and return the mean heading in it.

    Lanes that are not `driving` stand.
    """
    robot = s.robot
    left = _ground_speed(robot, robot.left, speeds[0], driving) * period
    right = _ground_speed(robot, robot.right, speeds[1], driving) * period
    if variation.slip > 0:
        left_slip, right_slip = two_noises(s.random, robot.slip)
        left, right = left + left * left_slip, right + right * right_slip
    return roll(robot, left, right, wheel_base)


@inline
def touches(plan: FloorPlan, s: ArenaState, radius: float) -> tuple[Mask, Mask]:
    """Return whether a robot of this radius in metres touches a wall, and whether it touches a cylinder."""
    robot, reach = s.robot, radius + s.robot.bulge
    at_wall = wall_distance(plan, s, robot.x, robot.y, reach) < reach
    return at_wall, near_cylinder(plan, s, len(s.cylinders), robot.x, robot.y, reach)

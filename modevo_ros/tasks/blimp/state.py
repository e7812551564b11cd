"""The state of a blimp's episode."""

from typing import Annotated

from modevo_ros.kernels.lanes import Lanes
from modevo_ros.tasks.blimp.hull import MOTORS
from modevo_ros.tasks.regulation import Alarm
from modevo_ros.tasks.task import Episode

MOTOR_COUNT = len(MOTORS)


class Vector:
    x: Lanes
    y: Lanes
    z: Lanes


class Quaternion(Vector):
    w: Lanes


class State(Episode):
    """The blimp, its target, the wind and the sums for the score, in SI units."""

    position: Vector  # of the hull's centre
    velocity: Vector  # over the ground, in the world's frame
    attitude: Quaternion
    spin: Vector  # in the body's frame
    thrusts: Annotated[list[Lanes], MOTOR_COUNT]
    strengths: Annotated[list[Lanes], MOTOR_COUNT]  # the thrust delivered, over the thrust asked for
    mass: Lanes

    target: Vector
    wind_x: Lanes
    wind_y: Lanes
    target_move: Alarm
    altitude_move: Alarm
    wind_turn: Alarm

    pitch: Lanes  # positive is nose down
    roll: Lanes  # positive is left side up
    altitude: Lanes  # above the target
    forward: Lanes  # ahead of the target, along the heading
    sideways: Lanes  # to the left of the target
    pitch_squares: Lanes
    roll_squares: Lanes
    altitude_squares: Lanes
    forward_squares: Lanes
    sideways_squares: Lanes

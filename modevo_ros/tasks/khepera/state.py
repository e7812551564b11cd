"""The state of a garbage-collecting episode, which every world fills in and the referee judges."""

from typing import Annotated

from modevo_ros.kernels.lanes import Lanes
from modevo_ros.tasks.arena.floor import Cylinder, Robot
from modevo_ros.tasks.arena.infrared import Eye, Light
from modevo_ros.tasks.task import Episode

FRONT_SENSORS = 6
FAULTS = ("hit_wall", "hit_cylinder", "grasped_wall", "misplaced")


class State(Episode):
    robot: Robot
    holding: Lanes  # 1 while a cylinder cuts the light barrier

    # Events so far. A world adds to them.
    picked: Lanes
    released: Lanes  # beyond a wall
    hit_wall: Lanes  # with the body
    hit_cylinder: Lanes
    grasped_wall: Lanes
    misplaced: Lanes  # released anywhere else

    planted: Lanes  # the pick-ups that the referee has answered
    grip: Lanes  # how far ahead of the robot's centre the held cylinder stood, m
    margin: Lanes  # by which this episode's gripper windows shrink, m
    light: Light
    eyes: Annotated[list[Eye], FRONT_SENSORS]
    cylinders: list[Cylinder]  # the arena's, then the one that the referee plants

"""The state of a garbage-collecting episode, which every world fills in and the referee judges."""

from typing import Annotated

from modevo_ros.kernels.lanes import Lanes
from modevo_ros.tasks.wheeled.sensors import SensingState, SensorState
from modevo_ros.tasks.wheeled.state import CONTACTS

FRONT_SENSORS = 6
FAULTS = (*CONTACTS, "grasped_wall", "misplaced")


class State(SensingState):
    """Its `cylinders` are the arena's, and then the one that the referee plants."""

    sensors: Annotated[list[SensorState], FRONT_SENSORS]  # a small state is quicker to load into a lane
    holding: Lanes  # 1 while a cylinder cuts the light barrier

    # Events so far, beside the contacts. A world adds to them.
    picked: Lanes
    released: Lanes  # beyond the room's walls
    grasped_wall: Lanes
    misplaced: Lanes  # released anywhere else

    planted: Lanes  # the pick-ups that the referee has answered
    grip: Lanes  # how far ahead of the robot's centre the held cylinder stood, m
    margin: Lanes  # by which this episode's gripper windows shrink, m

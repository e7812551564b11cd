"""The Khepera, its gripper and the things in its arena, in metres, seconds and radians.

The robot's frame is on the floor under its centre, with x ahead and y to the left.
"""

from math import cos, radians, sin

# The paper's.
RADIUS = 0.0275
HEIGHT = 0.030
PERIOD = 0.1
ARENA_WIDTH, ARENA_HEIGHT = 0.6, 0.35
CYLINDER_RADIUS = 0.0115
CYLINDER_HEIGHT = 0.030
WALL_HEIGHT = 0.030

# As in the KiKS and Webots simulators. Sensors run from left to right, then the two at the back.
WHEEL_BASE = 0.053
WHEEL_RADIUS = 0.0075
IR_PLACES = tuple(radians(angle) for angle in (68, 43, 13, -13, -43, -68, -158, 158))  # on the rim
IR_COUNT = len(IR_PLACES)
IR_POINTING = tuple(radians(angle) for angle in (90, 45, 10, -10, -45, -90, 180, 180))
IR_SEATS = tuple((RADIUS * cos(at), RADIUS * sin(at), to) for at, to in zip(IR_PLACES, IR_POINTING, strict=True))
FINGER_ROOT = 0.048  # ahead of the centre, with the arm down
FINGER_TIP = 0.085
FINGER_OPENING = 0.055

# Ours.
MAX_SPEED = 0.080  # the paper's ±10, read as firmware units of 8 mm/s
WALL_THICKNESS = 0.005  # of a rectangle's walls, outwards; a wall that is given as a segment has none
IR_HEIGHT = 0.012
FINGER_THICKNESS = 0.003
FINGER_BOTTOM = 0.012  # above the floor, with the arm down
FINGER_TOP = 0.026
PALM_THICKNESS = 0.006  # the bar behind the fingers
PALM_BOTTOM = 0.020
BARRIER_BEAMS = (0.050, 0.065, 0.080)  # where light crosses between the fingers; no held cylinder misses them all
ARM_PIVOT_HEIGHT = 0.040  # above the centre
ARM_DOWN = 0.0
ARM_RELEASE = radians(32)  # the gripper and its load just clear a wall
ARM_UP = radians(90)
BACK_OFF = 0.015  # before a pick-up; it brings a cylinder that the IR sees well between the fingers

# Measured on the PyBullet gripper by benchmarks/pybullet_windows.py, in the robot's frame at the trigger.
GRASP_NEAR = 0.039  # a pick-up lifts a cylinder whose centre is in this box
GRASP_FAR = 0.073
GRASP_HALF_WIDTH = 0.018
KNOCK_NEAR = 0.016  # elsewhere in this larger box, it pushes or topples the cylinder
KNOCK_FAR = 0.084
KNOCK_HALF_WIDTH = 0.042
SWEEP_AHEAD = 0.073  # it hits a wall if either point (ahead, ± half width) is past the wall's inner face
SWEEP_HALF_WIDTH = 0.0305
# A cylinder lifted from x ahead ends up outside if, at the release, the point x + DROP_BEYOND_GRASP straight
# ahead is past a wall's inner face.
DROP_BEYOND_GRASP = 0.016

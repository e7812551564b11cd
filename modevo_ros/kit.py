"""All that your own task, network or search imports.

docs/own_task.md, docs/wheeled.md and docs/research.md describe each name.
"""

from modevo_ros.files.schema import SettingError, setting
from modevo_ros.kernels.chance import Stream, noise, spread, uniform, uniform_where
from modevo_ros.kernels.compiling import inline, stage
from modevo_ros.kernels.grid import Grid, look_up
from modevo_ros.kernels.lanes import Lanes, Mask, Words, floor, sqrt, to_lanes, to_words, where
from modevo_ros.kernels.layout import Rows, derived
from modevo_ros.kernels.maths import any_lane, atan2, clip, cos, exp, maximum, minimum, nearest, sin, tanh, wrap
from modevo_ros.networks.circuit import Activation
from modevo_ros.networks.fixed import FixedArchitecture
from modevo_ros.networks.ports import Port
from modevo_ros.networks.variable import VariableArchitecture
from modevo_ros.networks.wiring import Wiring
from modevo_ros.search.algorithm import Algorithm, Draw
from modevo_ros.search.breeding import BreedingAlgorithm, Operator
from modevo_ros.tasks.python_task import PythonTask
from modevo_ros.tasks.scene import Shape
from modevo_ros.tasks.scores import Scores
from modevo_ros.tasks.tally import NamedValues, Tally
from modevo_ros.tasks.task import Episode, Task
from modevo_ros.tasks.wheeled.arena import Arena
from modevo_ros.tasks.wheeled.goal import GoalState, GoalTask, goal_distance
from modevo_ros.tasks.wheeled.motion import roll
from modevo_ros.tasks.wheeled.placing import spot_near_robot
from modevo_ros.tasks.wheeled.plan import FloorPlan, floor_plan
from modevo_ros.tasks.wheeled.queries import (
    cast_ray,
    cast_rays,
    cylinder_distance,
    obstacle_distance,
    wall_distance,
    way_to_wall,
)
from modevo_ros.tasks.wheeled.scene import arena_shapes, chassis_shapes, goal_shapes
from modevo_ros.tasks.wheeled.state import CONTACTS, ArenaState
from modevo_ros.tasks.wheeled.task import WheeledState, WheeledTask, reset_robot, sense_distances
from modevo_ros.tasks.world import World

__all__ = [
    "CONTACTS",
    "Activation",
    "Algorithm",
    "Arena",
    "ArenaState",
    "BreedingAlgorithm",
    "Draw",
    "Episode",
    "FixedArchitecture",
    "FloorPlan",
    "GoalState",
    "GoalTask",
    "Grid",
    "Lanes",
    "Mask",
    "NamedValues",
    "Operator",
    "Port",
    "PythonTask",
    "Rows",
    "Scores",
    "SettingError",
    "Shape",
    "Stream",
    "Tally",
    "Task",
    "VariableArchitecture",
    "WheeledState",
    "WheeledTask",
    "Wiring",
    "Words",
    "World",
    "any_lane",
    "arena_shapes",
    "atan2",
    "cast_ray",
    "cast_rays",
    "chassis_shapes",
    "clip",
    "cos",
    "cylinder_distance",
    "derived",
    "exp",
    "floor",
    "floor_plan",
    "goal_distance",
    "goal_shapes",
    "inline",
    "look_up",
    "maximum",
    "minimum",
    "nearest",
    "noise",
    "obstacle_distance",
    "reset_robot",
    "roll",
    "sense_distances",
    "setting",
    "sin",
    "spot_near_robot",
    "spread",
    "sqrt",
    "stage",
    "tanh",
    "to_lanes",
    "to_words",
    "uniform",
    "uniform_where",
    "wall_distance",
    "way_to_wall",
    "where",
    "wrap",
]

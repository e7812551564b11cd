"""All that a task of your own imports. docs/own_task.md describes each name."""

from modevo_ros.files.schema import SettingError, setting
from modevo_ros.kernels.chance import Stream, noise, spread, uniform, uniform_where
from modevo_ros.kernels.compiling import inline, stage
from modevo_ros.kernels.lanes import Lanes, Mask, floor, sqrt, to_lanes, where
from modevo_ros.kernels.layout import Rows, derived
from modevo_ros.kernels.maths import any_lane, atan2, clip, cos, exp, maximum, minimum, nearest, sin, tanh, wrap
from modevo_ros.networks.ports import Port
from modevo_ros.tasks.tally import Tally
from modevo_ros.tasks.task import Episode, Task

__all__ = [
    "Episode",
    "Lanes",
    "Mask",
    "Port",
    "Rows",
    "SettingError",
    "Stream",
    "Tally",
    "Task",
    "any_lane",
    "atan2",
    "clip",
    "cos",
    "derived",
    "exp",
    "floor",
    "inline",
    "maximum",
    "minimum",
    "nearest",
    "noise",
    "setting",
    "sin",
    "spread",
    "sqrt",
    "stage",
    "tanh",
    "to_lanes",
    "uniform",
    "uniform_where",
    "where",
    "wrap",
]

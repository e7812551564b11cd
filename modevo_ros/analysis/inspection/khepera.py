"""Nolfi's two descriptions of behaviour (1997, section 3.2): proximal responses, and distal sub-behaviours."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from modevo_ros.analysis.inspection.subject import Trace
from modevo_ros.analysis.statistics import explained_shares
from modevo_ros.networks.controller import Controller
from modevo_ros.tasks.khepera.task import BARRIER, Khepera
from modevo_ros.tasks.stage_world import NativeWorld
from modevo_ros.tasks.wheeled.arena import Arena
from modevo_ros.tasks.wheeled.khepera_body import CYLINDER_RADIUS, RADIUS
from modevo_ros.tasks.wheeled.state import ABSENT, ON_FLOOR
from modevo_ros.tasks.wheeled.variation import Variation
from modevo_ros.tasks.wheeled.walls import offsets_to

# The paper's grain: 2° and 2 mm.
BEARING_STEP, GAP_STEP = np.radians(2), 0.002
BEARINGS = np.arange(-90, 90) * BEARING_STEP  # of the object, anticlockwise from the heading
GAPS = (np.arange(20) + 0.5) * GAP_STEP  # from the rim
OBJECTS = ("wall", "cylinder")
PERCEIVED = 0.05  # ours: the reading from which an object counts as perceived
BEHAVIOURS = (  # by 3 × holding + perceived: nothing, a wall or a cylinder
    "look for a cylinder",
    "avoid a wall",
    "approach a cylinder",
    "look for a wall",
    "approach a wall",
    "avoid a cylinder",
)
SHIFTS = 20


class Association(NamedTuple):
    """How closely the combination of modules in control goes with the distal behaviour.

    Attributes:
        strength: Their mutual information over their mean entropy, from 0 to 1.
        of_behaviour: The share of the behaviour's entropy that the combination explains.
        of_combination: The share of the combination's entropy that the behaviour explains.
        by_chance: The mean strength with the two series shifted against each other.
        counts: The number of steps, of shape (behaviours, combinations).
    """

    strength: float
    of_behaviour: float  # the share of the behaviour's entropy that the combination explains
    of_combination: float
    by_chance: float  # the strength with the two series shifted against each other
    counts: NDArray[np.int64]  # steps, (behaviours, combinations)


def stimuli(task: Khepera) -> NDArray[np.float64]:
    """Return the infrared readings of an object at each place, without noise: (objects, gaps, bearings, sensors)."""
    arena = Arena(width=1, height=1, cylinders=1)
    world = NativeWorld(
        replace(task, arena=arena, goal=1, sensors=replace(task.sensors, noise=0), variation=Variation())
    )
    world.reset(0)
    robot, cylinder = world.state.robot, world.state.cylinders[0]
    robot.y = cylinder.y = 0
    readings = np.empty((len(OBJECTS), len(GAPS), len(BEARINGS), BARRIER))
    for kind, gap, bearing in np.ndindex(readings.shape[:3]):
        is_wall = OBJECTS[kind] == "wall"
        robot.x, robot.heading = 0.5 - RADIUS - GAPS[gap] if is_wall else 0, -BEARINGS[bearing]
        cylinder.x, cylinder.place = RADIUS + GAPS[gap] + CYLINDER_RADIUS, ABSENT if is_wall else ON_FLOOR
        readings[kind, gap, bearing] = world.observe()[:BARRIER]
    return readings


def responses(controller: Controller, readings: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """Return the actions and the winning modules for each of the `stimuli`, with the controller's memory cleared.

    Both have the shape (holding, objects, gaps, bearings, outputs). The winners have only the contested outputs.
    """
    shape = (2, *readings.shape[:3])
    actions = np.empty((*shape, len(controller.outputs)))
    winners = np.empty((*shape, len(controller.winners())), np.int64)
    for cell in np.ndindex(shape):
        controller.reset()
        actions[cell] = controller.step(np.append(readings[cell[1:]], cell[0]))
        winners[cell] = list(controller.winners().values())
    return actions, winners


def perceived(task: Khepera, trace: Trace, readings: NDArray[np.float64]) -> NDArray[np.intp]:
    """Return what gives the highest reading at each step, of shape (steps,): 0 nothing, 1 a wall or 2 a cylinder."""
    strongest = np.pad(readings.max(axis=-1), ((0, 0), (0, 1), (0, 0)))  # nothing shows beyond the last gap
    x, y, heading = trace.poses.T[:, :, None]

    def strength(kind: int, gaps: NDArray[np.float64], directions: NDArray[np.float64]) -> NDArray[np.float64]:
        gap = np.clip(gaps // GAP_STEP, 0, len(GAPS)).astype(int)
        bearing = np.rint((directions - heading - BEARINGS[0]) / BEARING_STEP).astype(int) % len(BEARINGS)
        return strongest[kind, gap, bearing].max(axis=1)

    to_walls = offsets_to(task.plan.room.segments[trace.room], trace.poses[:, None, :2])
    walls = strength(0, np.linalg.norm(to_walls, axis=-1) - RADIUS, np.arctan2(to_walls[..., 1], to_walls[..., 0]))
    at_x, at_y, place = np.moveaxis(trace.cylinders[:-1], 2, 0)
    gaps = np.where(place == ON_FLOOR, np.hypot(at_x - x, at_y - y) - RADIUS - CYLINDER_RADIUS, 1.0)
    cylinders = strength(1, gaps, np.arctan2(at_y - y, at_x - x))
    return np.argmax([np.full(len(walls), PERCEIVED), walls, cylinders], axis=0)


def behaviours(task: Khepera, traces: list[Trace], readings: NDArray[np.float64]) -> NDArray[np.intp]:
    """Return the index in `BEHAVIOURS` of each step of all traces, end to end, of shape (steps,)."""
    return np.concatenate([3 * (t.observations[:, BARRIER] > 0.5) + perceived(task, t, readings) for t in traces])


def association(behaviour: NDArray[np.intp], combination: NDArray[np.intp]) -> Association:
    """Return the association between each step's behaviour and its combination of modules, both of shape (steps,)."""
    columns = int(combination.max()) + 1

    def table(shift: int) -> NDArray[np.int64]:
        cells = np.roll(behaviour, shift) * columns + combination
        return np.bincount(cells, minlength=len(BEHAVIOURS) * columns).reshape(-1, columns)

    shifts = np.linspace(0, len(behaviour), SHIFTS + 2)[1:-1].astype(int)
    by_chance = float(np.mean([explained_shares(table(shift))[0] for shift in shifts]))
    return Association(*explained_shares(table(0)), by_chance, table(0))

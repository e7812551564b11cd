"""Every setting of every shipped task changes some result, or is refused."""

import dataclasses
import math
from typing import Literal, get_args, get_origin

import numpy as np
import pytest
from wheeled_support import flat, write_map

from modevo_ros import ModevoError, load_controller
from modevo_ros.files.overrides import merge
from modevo_ros.files.schema import fields_of
from modevo_ros.tasks.catalog import TASKS, parse_task
from modevo_ros.tasks.scores import Scores
from modevo_ros.tasks.seeds import Purpose, episode_seeds
from modevo_ros.tasks.world import make_evaluator

# A capable controller for each task and kind of sensor, so that episodes get far enough for each setting to matter.
CASES = {
    "khepera": {"steps": 400, "plant": True, "goal": 2},
    "avoid": {},
    "avoid_thymio": {},
    "avoid_turtlebot3": {},
    "discriminate": {},
    "goto_turtlebot3": {"arena.rooms": 1},
    "maze": {"steps": 400},
    "reach": {"steps": 15, "variation.delay": 0.5},
    "hold": {"steps": 15, "variation.delay": 0.5},
    "cartpole": {},
    "blimp": {},
    "double_pole": {"steps": 300},
}
# These say how to talk to a real robot, or are its body in PyBullet. test_readers, test_urdf and test/ros use them.
FOR_A_ROBOT = ("name", "urdf", "nothing_seen", "timeout", "odom_topic", "command_", "scan_")
# Of `limits` and `start`, one value fits each shipped robot, and the other is refused.
JOINTED = {
    "urdf": ["cartpole"],
    "xacro": [{"unknown": 1}],
    "joints": [["elbow"]],
    "limits": [{"hinge": {"effort": 0.1}}, {"elbow": {"velocity": 0.1}}],
    "start": [{"hinge": [0, 0.1]}, {"elbow": [0, 0.1]}],
    "goal": [{"hinge": 1}],
    "tolerance": [{"hinge": 3}],
    "link": ["forearm"],
    "point": [[0, 0, 0.1]],
}


def leaves(settings, prefix=""):
    """Each dotted key, with its value, its type and its range."""
    for name, (field, hint) in fields_of(type(settings)).items():
        value = getattr(settings, name)
        if dataclasses.is_dataclass(value):
            yield from leaves(value, f"{prefix}{name}.")
        elif name == "score":
            yield from ((f"score.{term}", weight, float, {}) for term, weight in value.items())
        elif not (prefix == "profile." and name.startswith(FOR_A_ROBOT)) and name != "kinematics":  # only a record
            yield prefix + name, value, hint, field.metadata


def other_values(key, value, hint, limits, random, folder):
    """A few values but the present one, at random within the setting's range and near that one."""
    kind = next((arg for arg in get_args(hint) if arg in (int, float)), hint)
    if kind is bool:
        return [not value]
    if get_origin(hint) is Literal:
        return [option for option in get_args(hint) if option != value]
    if kind in (int, float):
        low, high = limits.get("low", -math.inf), limits.get("high", math.inf)
        usual = value or max(low, min(high / 3, 1 if kind is float else 2))
        values = np.clip(usual * random.uniform((0.2, 1.3, 0.02), (0.7, 3, 0.1)), low, high)
        return [kind(each) for each in values if kind(each) != value]
    if key == "profile.sensors":
        return [[dataclasses.asdict(sensor) | {"bearing_deg": sensor.bearing_deg + 20} for sensor in value]]
    if key in JOINTED:
        return JOINTED[key]
    if key.endswith("_table"):
        (folder / "dark.sample").write_text("8 1 1 5 2\nTURN 0\n0 0 0 0 0 0 0 0\nEND\n")
        return [folder / "dark.sample"]
    return [{"arena.map": write_map(folder, flat(), resolution=0.02), "arena.walls": [[0, 0, 0, 0.1]]}[key]]


def outcome(controller, settings):
    """The scores of the champion and of some spoiled copies, which make the mistakes that it never would."""
    task, genomes = parse_task(settings, "test"), [controller.genome]
    if isinstance(controller.genome, np.ndarray):
        spoiling = np.random.default_rng(0).normal(1, [[0.3], [0.5], [1], [2], [2]], (5, len(controller.genome)))
        genomes = [controller.genome, *(controller.genome * spoiling)]
    seeds = episode_seeds(Purpose.TRAINING, 0, 16, genomes=len(genomes))
    if (len(task.inputs), len(task.outputs)) != (len(controller.inputs), len(controller.outputs)):
        return None
    scores = Scores.of(task, make_evaluator(task, workers=1)(task, controller.network, genomes, seeds))
    return np.concatenate([scores.fitness, scores.steps, *scores.measures.values()], axis=None).tobytes(), task.inputs


@pytest.mark.parametrize("name", CASES)
def test_each_setting_changes_some_result_or_is_refused(name, tmp_path):
    controller, random = load_controller(name), np.random.default_rng(0)
    settings = merge(controller.task, CASES[name])
    usual = outcome(controller, settings)

    def is_refused_or_changes(key, value):
        try:
            return outcome(controller, merge(settings, {key: value})) != usual
        except ModevoError:
            return True

    ignored = []
    for key, *about in leaves(parse_task(settings, "test")):
        values = other_values(key, *about, random, tmp_path)
        if not (all if key in ("limits", "start") else any)(is_refused_or_changes(key, value) for value in values):
            ignored.append(key)
    assert not ignored


def test_every_shipped_task_is_among_the_cases():
    assert {load_controller(name).task["task"] for name in CASES} == set(TASKS) - {"gym"}  # see test_gym

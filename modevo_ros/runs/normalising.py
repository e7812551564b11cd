"""Measure the mean and the deviation of each input whose port is `normalised`, once, before a search."""

from dataclasses import replace
from typing import Any

import numpy as np

from modevo_ros.files.schema import Place, parse_at
from modevo_ros.networks.layered import Mlp
from modevo_ros.networks.ports import Port, Ports
from modevo_ros.runs.config import Config
from modevo_ros.tasks.seeds import Purpose, episode_seeds
from modevo_ros.tasks.stepwise.evaluator import StepwiseEvaluator
from modevo_ros.tasks.task import Task
from modevo_ros.tasks.world import Evaluator

# Ours.
ROUNDS, CONTROLLERS = 2, 12  # the first round's controllers see raw inputs, and may hardly move
FURTHEST = 10.0  # in deviations: a rare spike widens the deviation until it is no further out than this
CONSTANT = 1e-6  # an input whose deviation is below this share of its mean only shows float32's rounding


def needs_measuring(inputs: Ports) -> bool:
    """Return whether any port is `normalised` and has no deviation yet."""
    return any(port.normalised and not port.deviation for port in inputs)


def inputs_in(checkpoint: dict[str, Any], source: str) -> Ports | None:
    """Return the normalised inputs that a run's checkpoint holds, if its task has any."""
    return parse_at(Ports | None, checkpoint.get("inputs"), Place(source, "inputs"))


def network_inputs(config: Config, evaluator: Evaluator, workers: int) -> Ports:
    """Return the task's inputs with their normalisation: that of the `ancestor`, which needs its own, or a new one."""
    task = config.task
    if config.ancestor is None:
        if not isinstance(evaluator, StepwiseEvaluator):  # only that one sees each observation
            evaluator = StepwiseEvaluator(task.training_world, workers)
        return measure_inputs(task, evaluator)
    theirs = {port.name: port for port in config.ancestor.load().inputs}
    return tuple(
        replace(port, mean=known.mean, deviation=known.scale) if (known := theirs.get(port.name)) else port
        for port in task.inputs
    )


def measure_inputs(task: Task, evaluator: StepwiseEvaluator) -> Ports:
    """Return the task's inputs, normalised by what random linear controllers see in some training episodes.

    The result depends on the task alone. So a genome means the same in a `Problem` and in a run with any seed.
    """
    inputs, random = tuple(task.inputs), np.random.default_rng(0)
    for number in range(ROUNDS):
        network = Mlp(hidden=0).build(inputs, task.outputs)
        genomes = random.normal(0, len(inputs) ** -0.5, (CONTROLLERS, network.genes)).astype(np.float32)
        seeds = episode_seeds(Purpose.TRAINING, 0, 1, genomes=CONTROLLERS, generation=-1 - number, group=1)
        seen = evaluator.survey(task, network, genomes, seeds)
        seen = seen[np.isfinite(seen).all(axis=(1, 2))]  # the search will report a world that gives NaN
        if len(seen):
            count, total, squares = seen[:, :3].sum(axis=0)
            mean = total / count
            reach = np.maximum(seen[:, 4].max(axis=0) - mean, mean - seen[:, 3].min(axis=0))
            deviation = np.maximum(np.sqrt(np.maximum(squares / count - mean**2, 0)), reach / FURTHEST)
            inputs = tuple(map(_normalised, task.inputs, mean.tolist(), deviation.tolist()))
    return inputs


def _normalised(port: Port, mean: float, deviation: float) -> Port:
    """An input that never changed keeps the scale of its bounds."""
    if not needs_measuring((port,)):
        return port
    deviation = deviation if deviation > max(CONSTANT * abs(mean), 1e-12) else max(port.scale, abs(mean))
    return replace(port, mean=float(str(np.float32(mean))), deviation=float(str(np.float32(deviation))))

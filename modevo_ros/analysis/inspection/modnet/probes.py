"""Experiments on a ModNet champion: each model-module alone on a small step, and its lineage in the run's census."""

import csv
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import nnls

from modevo_ros.errors import ModevoError
from modevo_ros.networks.controller import Controller
from modevo_ros.networks.modnet.chromosome import Chromosome, Links, Model
from modevo_ros.networks.modnet.network import Modnet
from modevo_ros.networks.ports import Port

# Ours.
STEP = 1e-6  # small enough for a steep module to stay linear
RESPONSE_STEPS = 40
SATURATED = 0.5  # an output that a step so small drives this far has latched or oscillates
SECOND_TERM = 0.02  # how much more a pair, such as PD, must explain to be likest

Values = NDArray[np.float64]


class Likeness(NamedTuple):
    """How like an ideal P, I and D controller a step response is.

    Each of `p`, `i` and `d` is the squared cosine, from 0 to 1, between the response and the closest ideal one.
    """

    kind: str  # the likest of P, I, D, PI and PD, or "silent" or "unstable"
    p: float
    i: float
    d: float


def step_response(model: Model, updates: int, port: int) -> Values:
    """Return a lone module's outputs after a small step of its input `port`, of shape (control steps, outputs).

    They are divided by the size of that step. The module is updated `updates` times in each control step.
    """
    inputs, outputs = (
        tuple(Port(f"{side}{number}", "", -1, 1) for number in range(count))
        for side, count in zip(("in", "out"), model.shape.ports, strict=True)
    )
    network = Modnet(updates=updates).build(inputs, outputs)
    alone = Chromosome((model,), (0,), (Links(tuple(network.sensors), tuple(network.motors)),))
    controller, step = Controller(network, alone, period=1, task={}), STEP * np.eye(len(inputs))[port]
    return np.array([controller.step(step) for _ in range(RESPONSE_STEPS)]) / STEP


def likeness(response: Values) -> Likeness:
    """Return how like each ideal controller a step response of shape (control steps,) is.

    The ideal P gives a step, I a ramp, and D a pulse that halves within 3 steps. Any of them may come after a delay.
    """
    if not response.any():
        return Likeness("silent", 0.0, 0.0, 0.0)
    shape = response[np.flatnonzero(response)[0] :]
    time = np.arange(len(shape))
    step, ramp = np.ones(len(shape)), time + 1.0
    pulses = [decay**time for decay in np.linspace(0, 0.5 ** (1 / 3), 17)]
    single = {"P": _fit(shape, step), "I": _fit(shape, ramp), "D": max(_fit(shape, pulse) for pulse in pulses)}
    pairs = {"PI": _fit(shape, step, ramp), "PD": max(_fit(shape, step, pulse) for pulse in pulses)}
    scores = single | {kind: fit - SECOND_TERM for kind, fit in pairs.items()}
    unstable = np.abs(response).max() * STEP > SATURATED
    return Likeness("unstable" if unstable else max(scores, key=scores.__getitem__), *single.values())


def _fit(response: Values, *ideals: NDArray[np.floating]) -> float:
    """Return the share of the response's energy that the ideals explain, with gains that are all of one sign."""
    misses = (nnls(np.column_stack(ideals), sign * response / np.linalg.norm(response))[1] for sign in (1, -1))
    return float(1 - min(misses) ** 2)


def read_spread(census: Path, lineages: Collection[str]) -> dict[str, dict[int, int]]:
    """Return how many genomes had each of the lineages, by its name and then by generation, from a run's census."""
    spread: dict[str, dict[int, int]] = {name: {} for name in lineages}
    try:
        with census.open(newline="", encoding="utf-8-sig") as file:
            for row in csv.DictReader(file):
                if row["part"] in spread:
                    spread[row["part"]][int(row["generation"])] = int(row["count"])
    except (OSError, KeyError, TypeError, ValueError, csv.Error) as error:
        raise ModevoError(f"{census}: is damaged ({error!r}). Restore it from a copy, or remove it.") from None
    return spread

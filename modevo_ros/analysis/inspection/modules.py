"""How much competing modules are used, and what it costs to remove each."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from modevo_ros.analysis.inspection.subject import Subject
from modevo_ros.networks.circuit import UPDATES, Circuit
from modevo_ros.networks.controller import Controller
from modevo_ros.networks.network import Batch, Genome, Genomes, Runnable, starts_of
from modevo_ros.runs.protocol import unseen_seeds
from modevo_ros.runs.results import Z_95
from modevo_ros.tasks.world import make_evaluator

LESION_EPISODES = 500
USED = 0.01  # ours: the share of steps from which a module or a combination counts as used


class Usage(NamedTuple):
    """How much of the traced steps each module had control.

    Attributes:
        shares: For each contested output, each module's share of the steps, of shape (modules,).
        combinations: The combinations of winners that were seen, the commonest first, of shape (combinations, outputs).
        combination_shares: Each one's share of the steps, of shape (combinations,).
        combination_of_step: The index of the combination at each step of all traces, end to end, of shape (steps,).
    """

    shares: dict[str, NDArray[np.float64]]  # for each contested output, each module's share of the steps
    combinations: NDArray[np.int64]  # (combinations, outputs): those seen, the commonest first
    combination_shares: NDArray[np.float64]
    combination_of_step: NDArray[np.intp]  # over all traces, end to end

    def counts(self) -> dict[str, int]:
        """Return the number of modules, and how many modules and combinations were used and were seen at all."""
        shares = np.concatenate(list(self.shares.values()))
        return {
            "modules": len(shares),
            "modules_used": int(np.sum(shares >= USED)),
            "modules_seen": int(np.count_nonzero(shares)),
            "combinations_used": int(np.sum(self.combination_shares >= USED)),
            "combinations_seen": len(self.combinations),
        }


class Lesion(NamedTuple):
    """The effect of removing one module from the control of an output."""

    output: str
    module: int  # from 1
    success_rate: float
    fitness_change: float
    low: float  # the change's 95% interval, from the differences on the same episodes
    high: float


def usage(subject: Subject) -> Usage:
    """Return how much each module and each combination of them had control in the subject's traces."""
    winners = np.concatenate([trace.winners for trace in subject.traces])
    shares = {
        name: np.bincount(column, minlength=len(unit.sources) // 2) / len(column)
        for (name, unit), column in zip(subject.controller.contests.items(), winners.T, strict=True)
    }
    seen, of_step, counts = np.unique(winners, axis=0, return_inverse=True, return_counts=True)
    order = np.argsort(-counts, kind="stable")
    return Usage(shares, seen[order], counts[order] / len(winners), np.argsort(order)[of_step.ravel()])


class _Rewired:
    """A network whose genomes are circuits, which all take one controller's weights."""

    def __init__(self, controller: Controller) -> None:
        self.inputs, self.outputs, self._weights = controller.inputs, controller.outputs, controller.weights

    def batch(self, genomes: Genomes) -> Batch:
        codes = [circuit.code for circuit in genomes]
        return Batch(np.concatenate(codes), starts_of(codes), self._weights, np.zeros(len(codes), np.int64))


def _lesioned(controller: Controller) -> Iterator[tuple[str, int, Circuit]]:
    """Yield the circuit with each module in turn taken out of its contest, so that its rivals have the motor."""
    circuit = controller.circuit
    for name, contest in controller.contests.items():
        pairs = len(contest.sources) // 2
        for module in range(pairs if pairs > 1 else 0):
            rest = [*contest.sources[: 2 * module], *contest.sources[2 * module + 2 :]]
            units = [unit._replace(sources=rest) if unit == contest else unit for unit in circuit.units()]
            yield name, module + 1, Circuit.of(len(controller.inputs), units, circuit.outputs, circuit.code[UPDATES])


def lesions(subject: Subject, episodes: int = LESION_EPISODES) -> tuple[float, list[Lesion]]:
    """Return the whole controller's success rate (NaN if it has none), and each lesion's effect on those episodes."""
    controller = subject.controller
    return lesion_effects(subject, _Rewired(controller), controller.circuit, list(_lesioned(controller)), episodes)


def lesion_effects(
    subject: Subject,
    network: Runnable,
    whole: Genome,
    cuts: list[tuple[str, int, Genome]],
    episodes: int = LESION_EPISODES,
) -> tuple[float, list[Lesion]]:
    """Return the `whole` genome's success rate (NaN if it has none), and the effect of each cut on the same episodes.

    A cut is the name of an output, the number of a module from 1, and the genome without that module.
    """
    task, genomes = subject.task, [whole, *(genome for _, _, genome in cuts)]
    seeds = np.tile(unseen_seeds(subject.seed, episodes), (len(genomes), 1))
    tally = make_evaluator(task)(task, network, genomes, seeds)
    fitness, success = task.fitness(tally), task.success(tally)
    rates = [math.nan] * len(genomes) if success is None else success.mean(axis=1).tolist()
    changes = fitness[1:] - fitness[0]
    means, halves = changes.mean(axis=1), Z_95 * changes.std(axis=1, ddof=1) / np.sqrt(episodes)
    return rates[0], [
        Lesion(name, module, rate, mean, mean - half, mean + half)
        for (name, module, _), rate, mean, half in zip(cuts, rates[1:], means.tolist(), halves.tolist(), strict=True)
    ]

"""A circuit that is written out unit by unit. In this form, a user's network runs without their code."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from modevo_ros.files.schema import setting
from modevo_ros.kernels.layout import Floats
from modevo_ros.networks.circuit import MAX_WEIGHTS, UPDATES, Activation, Circuit, Kind, Unit
from modevo_ros.networks.fixed import FixedArchitecture
from modevo_ros.networks.wiring import MAX_UPDATES, Wiring

MAX_ROW = 10 * MAX_WEIGHTS
MAX_LIMIT = 1000.0  # of `weight_limit`


@dataclass(frozen=True)
class WrittenUnit:
    """A `Unit`, with words for its kind and its activation."""

    kind: Literal["sum", "winner", "copy"]
    activation: Literal["linear", "tanh", "logistic", "signed_logistic", "relu"]
    sources: tuple[int, ...]
    target: int = setting(0, "The row that it writes.", low=0, high=MAX_ROW)


@dataclass(frozen=True)
class WrittenCircuit(FixedArchitecture):
    """Its genes are the weights of its sums, in order."""

    units: tuple[WrittenUnit, ...] = setting((), "The units, in the order in which they are updated.")
    outputs: tuple[int, ...] = setting((), "The row that drives each output.")
    updates: int = setting(1, "Updates of the network in each control step.", low=1, high=MAX_UPDATES)

    @classmethod
    def of(cls, circuit: Circuit, weights: Floats) -> Self:
        """Return the architecture of which these weights are a genome."""
        units = tuple(
            WrittenUnit(kind.name.lower(), activation.name.lower(), tuple(sources), target)  # type: ignore[arg-type]
            for kind, activation, target, sources in circuit.units()
        )
        limit = float(np.clip(np.ceil(np.abs(weights).max(initial=0)), cls.weight_limit, MAX_LIMIT))
        return cls(limit, units=units, outputs=tuple(circuit.outputs), updates=int(circuit.code[UPDATES]))

    def wire(self, wiring: Wiring, motors: int) -> list[int]:
        wiring.updates = self.updates
        named = (row for unit in self.units for row in (*unit.sources, unit.target + (unit.kind == "winner")))
        wiring.rows(max(min(max([0, *named, *self.outputs]), MAX_ROW) - len(wiring.inputs), 0))
        for unit in self.units:
            kind, activation = Kind[unit.kind.upper()], Activation[unit.activation.upper()]
            wiring.units.append(Unit(kind, activation, unit.target, unit.sources))
            wiring.gene_of_weight += wiring.new_genes(len(unit.sources) * (kind == Kind.SUM))
        return list(self.outputs)

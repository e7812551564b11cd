"""Nolfi's five architectures (1997, Figure 1, A to E), and a plain tanh network as a baseline.

A neuron's genes are its weights in the order of its sources, then its bias.
"""

from dataclasses import dataclass

from modevo_ros.errors import suggest
from modevo_ros.files.schema import SettingError, setting
from modevo_ros.networks.circuit import ONE, Activation
from modevo_ros.networks.fixed import FixedArchitecture, Wiring
from modevo_ros.networks.ports import names

_MOTOR = Activation.SIGNED_LOGISTIC


def _layer(wiring: Wiring, size: int, sources: list[int], activation: Activation) -> list[int]:
    return [wiring.neuron(sources, activation) for _ in range(size)]


@dataclass(frozen=True)
class Feedforward(FixedArchitecture):
    """A: each motor is one neuron on the sensors."""

    def wire(self, wiring: Wiring, motors: int) -> list[int]:
        return _layer(wiring, motors, [*wiring.inputs, ONE], _MOTOR)


@dataclass(frozen=True)
class Hidden(FixedArchitecture):
    """B: a layer of hidden units between sensors and motors."""

    hidden: int = setting(4, "Hidden units.", low=1, high=1000)

    def wire(self, wiring: Wiring, motors: int) -> list[int]:
        hidden = _layer(wiring, self.hidden, [*wiring.inputs, ONE], Activation.LOGISTIC)
        return _layer(wiring, motors, [*hidden, ONE], _MOTOR)


@dataclass(frozen=True)
class Recurrent(FixedArchitecture):
    """C: extra outputs come back as extra inputs at the next step."""

    memory: int = setting(2, "Outputs that are copied back as inputs.", low=1, high=100)

    def wire(self, wiring: Wiring, motors: int) -> list[int]:
        context = wiring.rows(self.memory)
        sources = [*wiring.inputs, *context, ONE]
        rows = _layer(wiring, motors, sources, _MOTOR)
        wiring.remember(_layer(wiring, self.memory, sources, Activation.LOGISTIC), context)
        return rows


@dataclass(frozen=True)
class DesignedModular(FixedArchitecture):
    """D: one set of weights while the gripper is empty and another while it is full.

    The sets share their biases, which is our reading of the paper's 60 genes.
    """

    gate: str = setting("barrier", "The input that hands control to the second module when over half its range.")

    def wire(self, wiring: Wiring, motors: int) -> list[int]:
        inputs = names(wiring.ports)
        if self.gate not in inputs:
            raise SettingError("gate", f"is '{self.gate}', which is not an input. {suggest(self.gate, inputs)}")
        selectors = wiring.neuron([ONE], Activation.LINEAR, [wiring.constant(0.5)]), 1 + inputs.index(self.gate)
        rows = []
        for _ in range(motors):
            empty, full, bias = (wiring.new_genes(count) for count in (len(inputs), len(inputs), 1))
            values = [wiring.neuron([*wiring.inputs, ONE], Activation.LINEAR, genes + bias) for genes in (empty, full)]
            rows.append(wiring.winner(list(zip(selectors, values, strict=True)), _MOTOR))
        return rows


@dataclass(frozen=True)
class EmergentModular(FixedArchitecture):
    """E: for each motor, modules of an output neuron and a selector compete; the highest selector wins.

    The logistic function keeps order, so selectors are compared before it, where they cannot tie by saturating.
    """

    modules: int = setting(2, "Competing modules for each motor.", low=1, high=100)
    memory: int = setting(0, "Extra outputs that are copied back as inputs. The paper has none.", low=0, high=100)

    def wire(self, wiring: Wiring, motors: int) -> list[int]:
        context = wiring.rows(self.memory)
        sources = [*wiring.inputs, *context, ONE]
        rows = [self._motor(wiring, sources) for _ in range(motors)]
        wiring.remember(_layer(wiring, self.memory, sources, Activation.LOGISTIC), context)
        return rows

    def _motor(self, wiring: Wiring, sources: list[int]) -> int:
        pairs, modules = [], []
        for _ in range(self.modules):
            first = wiring.genes
            value, selector = _layer(wiring, 2, sources, Activation.LINEAR)
            pairs.append((selector, value))
            modules.append(range(first, wiring.genes))
        wiring.modules.append(modules)
        return wiring.winner(pairs, _MOTOR)


@dataclass(frozen=True)
class Mlp(FixedArchitecture):
    """Tanh neurons in one hidden layer, or none."""

    weight_limit: float = setting(5.0, "Weights and biases lie within ± this.", low=0.001, high=1000)
    hidden: int = setting(4, "Hidden units; with 0 the motors read the sensors.", low=0, high=1000)
    recurrent: bool = setting(False, "The first layer also reads its own previous values.")
    bias: bool = setting(True, "Each neuron has a bias.")
    updates: int = setting(1, "Updates of the network in each control step.", low=1, high=16)

    def wire(self, wiring: Wiring, motors: int) -> list[int]:
        wiring.updates = self.updates
        size, bias = self.hidden or motors, [ONE] * self.bias
        context = wiring.rows(size * self.recurrent)
        first = _layer(wiring, size, [*wiring.inputs, *context, *bias], Activation.TANH)
        wiring.remember(first[: len(context)], context)
        return _layer(wiring, motors, [*first, *bias], Activation.TANH) if self.hidden else first

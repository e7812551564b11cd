"""Nolfi's five architectures (1997, Figure 1, A to E), and a plain layered network.

A neuron's genes are its weights in the order of its sources, then its bias.
"""

from dataclasses import dataclass
from typing import Literal

from modevo_ros.errors import suggest
from modevo_ros.files.schema import SettingError, setting
from modevo_ros.networks.circuit import ONE, Activation
from modevo_ros.networks.fixed import FixedArchitecture
from modevo_ros.networks.ports import names
from modevo_ros.networks.wiring import Wiring

MAX_LAYER = 1000
_MOTOR = Activation.SIGNED_LOGISTIC


@dataclass(frozen=True)
class Feedforward(FixedArchitecture):
    """A: each motor is one neuron on the sensors."""

    def wire(self, wiring: Wiring, motors: int) -> list[int]:
        return wiring.layer(motors, [*wiring.inputs, ONE], _MOTOR)


@dataclass(frozen=True)
class Hidden(FixedArchitecture):
    """B: a layer of hidden units between sensors and motors."""

    hidden: int = setting(4, "Hidden units.", low=1, high=1000)

    def wire(self, wiring: Wiring, motors: int) -> list[int]:
        hidden = wiring.layer(self.hidden, [*wiring.inputs, ONE], Activation.LOGISTIC)
        return wiring.layer(motors, [*hidden, ONE], _MOTOR)


@dataclass(frozen=True)
class Recurrent(FixedArchitecture):
    """C: extra outputs come back as extra inputs at the next step."""

    memory: int = setting(2, "Outputs that are copied back as inputs.", low=1, high=100)

    def wire(self, wiring: Wiring, motors: int) -> list[int]:
        context = wiring.rows(self.memory)
        sources = [*wiring.inputs, *context, ONE]
        rows = wiring.layer(motors, sources, _MOTOR)
        wiring.remember(wiring.layer(self.memory, sources, Activation.LOGISTIC), context)
        return rows


@dataclass(frozen=True)
class DesignedModular(FixedArchitecture):
    """D: one set of weights while the gripper is empty and another while it is full.

    The sets share their biases, which is our reading of the paper's 60 genes.
    """

    gate: str = setting("barrier", "The input that hands control to the second module when over half its range.")

    def wire(self, wiring: Wiring, motors: int) -> list[int]:
        inputs = names(wiring.input_ports)
        if self.gate not in inputs:
            raise SettingError("gate", f"is '{self.gate}', which is not an input. {suggest(self.gate, inputs)}")
        selectors = wiring.neuron([ONE], Activation.LINEAR, weights=[0.5]), 1 + inputs.index(self.gate)
        rows = []
        for _ in range(motors):
            empty, full, bias = (wiring.new_genes(count) for count in (len(inputs), len(inputs), 1))
            values = [
                wiring.neuron([*wiring.inputs, ONE], Activation.LINEAR, genes=genes + bias) for genes in (empty, full)
            ]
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
        wiring.remember(wiring.layer(self.memory, sources, Activation.LOGISTIC), context)
        return rows

    def _motor(self, wiring: Wiring, sources: list[int]) -> int:
        modules = [wiring.layer(2, sources, Activation.LINEAR) for _ in range(self.modules)]
        return wiring.winner([(selector, value) for value, selector in modules], _MOTOR)


@dataclass(frozen=True)
class Mlp(FixedArchitecture):
    """Any number of hidden layers, and a tanh neuron for each motor."""

    weight_limit: float = 5.0
    hidden: int | tuple[int, ...] = setting(4, "Hidden units, or a list with each layer's.", low=0, high=MAX_LAYER)
    activation: Literal["tanh", "relu"] = setting("tanh", "Of the hidden units.")
    recurrent: bool = setting(False, "The first layer also reads its own previous values.")
    bias: bool = setting(True, "Each neuron has a bias.")
    updates: int = setting(1, "Updates of the network in each control step.", low=1, high=16)

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.hidden, tuple):
            if not all(1 <= size <= MAX_LAYER for size in self.hidden):
                raise SettingError("hidden", f"is {list(self.hidden)}; each layer must have 1 to {MAX_LAYER:,} units.")
            if len(self.hidden) < 2:  # one network has one spelling, so that an ancestor's settings compare equal
                object.__setattr__(self, "hidden", sum(self.hidden))
        if self.activation == "relu" and not self.hidden:
            raise SettingError("activation", "is relu, but there are no hidden units. Raise hidden, or remove it.")
        if self.activation == "relu" and self.recurrent:
            raise SettingError("activation", "is relu, whose values can grow without bound if recurrent. Use tanh.")

    def wire(self, wiring: Wiring, motors: int) -> list[int]:
        wiring.updates = self.updates
        sizes = self.hidden if isinstance(self.hidden, tuple) else (self.hidden,) * bool(self.hidden)
        layers = [*((size, Activation[self.activation.upper()]) for size in sizes), (motors, Activation.TANH)]
        (size, activation), bias = layers[0], [ONE] * self.bias
        context = wiring.rows(size * self.recurrent)
        rows = wiring.layer(size, [*wiring.inputs, *context, *bias], activation)
        wiring.remember(rows[: len(context)], context)
        for size, activation in layers[1:]:
            rows = wiring.layer(size, [*rows, *bias], activation)
        return rows

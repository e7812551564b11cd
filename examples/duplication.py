"""Nolfi's architecture E, in which each motor starts with one module and may gain a copy of it.

    modevo study examples/duplication.yaml --task examples/duplication.py

The file has a network, its operator and a search, and no task. A genome has an array for each motor, of shape
(modules, 2, inputs + 1): the weights of each module's selector and of its output neuron.
"""

import numpy as np

from modevo_ros.kit import Activation, BreedingAlgorithm, Operator, VariableArchitecture, setting

LIMIT = 10.0  # weights lie within ± this, as Nolfi's do


class Duplicating(VariableArchitecture):
    name = "duplicating"

    def wire(self, wiring, genome):
        sources, motors = [*wiring.inputs, wiring.bias], []
        for modules in genome:
            pairs = [[wiring.neuron(sources, Activation.LINEAR, weights=row) for row in each] for each in modules]
            motors.append(wiring.winner(pairs, Activation.SIGNED_LOGISTIC))
        return motors


class Duplication(Operator):
    name = "duplication"
    evolves = Duplicating

    mutation: float = setting(0.04, "Chance that a weight is drawn anew.", low=0, high=1)
    duplication: float = setting(0.02, "Chance that a motor's last module is copied.", low=0, high=1)
    most_modules: int = setting(2, "For each motor.", low=1)

    def create(self, network, count, draw):
        shape = (count, len(network.outputs), 1, 2, len(network.inputs) + 1)
        return [list(motors) for motors in np.random.default_rng(draw).uniform(-LIMIT, LIMIT, shape)]

    def breed(self, network, parents, mates, draw):
        random = np.random.default_rng(draw)
        return [[self.changed(modules, random) for modules in parent] for parent in parents]

    def changed(self, modules, random):
        if random.random() < self.duplication and len(modules) < self.most_modules:
            modules = np.concatenate([modules, modules[-1:]])  # the copy changes nothing until it mutates
        is_redrawn = random.random(modules.shape) < self.mutation
        return np.where(is_redrawn, random.uniform(-LIMIT, LIMIT, modules.shape), modules)


class Truncation(BreedingAlgorithm):
    """Nolfi's selection, for any operator. Its state is the generation's genomes."""

    name = "truncation"

    parents: float = setting(0.2, "Share of the population that reproduces.", low=0.01, high=1)

    def start(self, network, population, draw, ancestor=None):
        return self.founders(network, population, draw, ancestor)

    def ask(self, network, state):
        return state

    def tell(self, network, state, scores, draw):
        best = np.argsort(-scores.fitness, kind="stable")[: max(round(self.parents * len(state)), 1)]
        parents = np.resize(best, len(state))
        return self.children(network, state, parents, parents, draw)

    def statistics(self, network, states):
        return {"modules": np.mean([len(modules) for state in states for genome in state for modules in genome])}

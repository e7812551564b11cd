"""A plain ModNet interpreter, and chromosomes to try it on."""

import math
from collections import defaultdict

import numpy as np

from modevo_ros.files.schema import parse
from modevo_ros.kernels.maths import TANH_DENOMINATOR, TANH_LIMIT, TANH_NUMERATOR
from modevo_ros.networks.network import Architecture
from modevo_ros.networks.ports import Port
from modevo_ros.search.algorithm import Draw
from modevo_ros.search.modnet_lists import Breeder

F = np.float32


def network_of(inputs="xyz", outputs="uv", **settings):
    architecture = parse(Architecture, {"architecture": "modnet"} | settings, "test")
    return architecture.build(*(tuple(Port(name, "", -1.0, 1.0) for name in side) for side in (inputs, outputs)))


def wander(network, seed, steps):
    """Two chromosomes go through random operators. Yields the breeder and each result."""
    breeder = Breeder(network, Draw(seed, 0))
    random, workshop = breeder.random, breeder.workshop
    genome, mate = breeder.founder(), breeder.founder()

    def inside(change):
        index = random.randrange(len(genome.models))
        return genome.with_model(index, change(genome.models[index]))

    operators = [
        *breeder.list_mutations,
        breeder.add_module,
        breeder.group,
        breeder.group,
        lambda genome: breeder.cross(genome, mate),
        lambda _: inside(lambda model: workshop.mutate(model, 0.5, random.random() < 0.5)),
        *[lambda _: inside(workshop.reshape)] * 6,
    ]
    for _ in range(steps):
        genome, mate = mate, random.choice(operators)(genome)
        yield breeder, mate


def single_precision(terms):
    """tanh of a sum, rounded as the kernel rounds."""
    x = min(max(sum(terms, F(0)), F(-TANH_LIMIT)), F(TANH_LIMIT))
    (a0, a1, a2), (b0, b1, b2, b3), xx = map(F, TANH_NUMERATOR), map(F, TANH_DENOMINATOR), x * x
    return x * (a0 + xx * (a1 + xx * (a2 + xx))) / (b0 + xx * (b1 + xx * (b2 + xx * b3)))


def any_order(terms):
    """tanh of a sum whose order does not matter."""
    return F(math.tanh(math.fsum(terms)))


def simulate(network, genome, observations, activate=single_precision):
    """Every neuron, unpruned, from the values of the update before."""
    values, actions = defaultdict(F), []
    for observation in observations:
        values.update(enumerate(map(F, [1, *observation])))
        for _ in range(network.architecture.updates):
            terms, lags = defaultdict(list), {}
            for module, (index, links) in enumerate(zip(genome.modules, genome.links, strict=True)):
                model = genome.models[index]
                hidden = [(module, number) for number in range(model.shape.hidden)]
                neurons = [*links.sources, *links.targets, *hidden]
                lags.update(zip(hidden, model.time_constants, strict=True))
                for (source, targets), gene in zip(model.shape.connections, model.weights, strict=True):
                    slope = F(2 ** ((model.slopes[targets[0][0] - model.shape.inputs] - 128) / 24))
                    for target, sign in targets:
                        weight = F(sign * (-5 + 10 * gene / 255))
                        terms[neurons[target]].append(weight * slope * values[neurons[source]])
            for neuron, summands in terms.items():
                rate = 2 ** (-lags.get(neuron, 0) / 32)
                values[neuron] = F(1 - rate) * values[neuron] + F(rate) * activate(summands)
        actions.append([values[motor] for motor in network.motors])
    return np.clip(actions, -1, 1)

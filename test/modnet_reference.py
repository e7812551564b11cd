"""A plain ModNet interpreter, and chromosomes to try it on."""

import math
from collections import defaultdict

import numpy as np

from modevo_ros.files.schema import parse
from modevo_ros.kernels.maths import TANH_DENOMINATOR, TANH_LIMIT, TANH_NUMERATOR
from modevo_ros.networks.network import Architecture
from modevo_ros.networks.ports import Port
from modevo_ros.search.algorithm import Draw
from modevo_ros.search.modnet.algorithm import ModnetSearch
from modevo_ros.tasks.scores import Scores

F = np.float32


def network_of(inputs="xyz", outputs="uv", **settings):
    architecture = parse(Architecture, {"architecture": "modnet"} | settings, "test")
    return architecture.build(*(tuple(Port(name, "", -1.0, 1.0) for name in side) for side in (inputs, outputs)))


def only(**rates):
    """A search with no operator but these."""
    return ModnetSearch(
        **dict.fromkeys(("crossover", "mutation", "restructure", "reshape", "override", "group"), 0) | rates
    )


def founders(network, count=1, seed=0):
    return list(ModnetSearch().start(network, count, Draw(seed, 0)).genomes)


def mutants(network, search, genome, count, seed=0):
    return list(search.start(network, 1 + count, Draw(seed, 0), genome).genomes)[1:]


def wander(network, seed, steps):
    """Two chromosomes go through random operators. Yields one of them after each."""
    busy = {"elite": 0, "tournament": 1, "crossover": 0.1, "mutation": 0.05, "creep": seed % 2 == 0}
    search = ModnetSearch(**busy, restructure=0.7, reshape=0.2, override=0.2, group=0.1)
    state = search.start(network, 2, Draw(seed, 0))
    for generation in range(1, steps + 1):
        state = search.tell(network, state, Scores(np.zeros(2)), Draw(seed, generation))
        yield state.genomes[0]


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
                for connection, gene in zip(model.shape.connections, model.weights, strict=True):
                    source, targets = connection.source, connection.targets
                    slope = F(2 ** ((model.slopes[targets[0].neuron - model.shape.inputs] - 128) / 24))
                    for target in targets:
                        weight = F(target.sign * (-5 + 10 * gene / 255))
                        terms[neurons[target.neuron]].append(weight * slope * values[neurons[source]])
            for neuron, summands in terms.items():
                rate = 2 ** (-lags.get(neuron, 0) / 32)
                values[neuron] = F(1 - rate) * values[neuron] + F(rate) * activate(summands)
        actions.append([values[motor] for motor in network.motors])
    return np.clip(actions, -1, 1)


def live_synapses(network, genome):
    """The module of each synapse that lies on a path from the bias or an input to an output."""
    edges = []
    for module, (index, links) in enumerate(zip(genome.modules, genome.links, strict=True)):
        shape = genome.models[index].shape
        neurons = [*links.sources, *links.targets, *((module, number) for number in range(shape.hidden))]
        edges += [(neurons[c.source], neurons[t.neuron], module) for c in shape.connections for t in c.targets]
    driven, heard = set(range(network.motors.start)), set(network.motors)
    for _ in edges:
        driven |= {target for source, target, _ in edges if source in driven}
        heard |= {source for source, target, _ in edges if target in heard}
    return [module for source, target, module in edges if source in driven and target in heard]

"""Mutations within one model-module: of its parameters (the paper's section 1.2), and of its structure.

Each returns a new model-module, or the same one if it finds nothing to work on or would pass a limit.
"""

from dataclasses import replace

from modevo_ros.kernels.values import appended, inserted, replaced, routine, without
from modevo_ros.kernels.values.draws import Random, below, chance
from modevo_ros.networks.modnet.chromosome import MAX_SYNAPSES, NO_LAG, UNIT_SLOPE, Connection, Model, Shape, Target
from modevo_ros.search.modnet.settings import Rates, Stock

# Ours: where a new neuron's genes start.
SLOPE_SPREAD = 48  # genes either side of 1: from 1/4 to 4
LONGEST_LAG = 128  # the gene for 16 updates


@routine
def mutate_parameters(model: Model, rates: Rates, stock: Stock, random: Random) -> Model:
    """Change each weight, and each slope and time constant if those evolve, with the chance `rates.mutation`."""
    weights = _mutate_genes(model.weights, rates, random)
    slopes = _mutate_genes(model.slopes, rates, random) if stock.slopes else model.slopes
    lags = _mutate_genes(model.time_constants, rates, random) if stock.time_constants else model.time_constants
    return replace(model, weights=weights, slopes=slopes, time_constants=lags)


@routine
def _mutate_genes(genes: tuple[int, ...], rates: Rates, random: Random) -> tuple[int, ...]:
    for index in range(len(genes)):
        if chance(random, rates.mutation):
            gene = creep(genes[index], random) if rates.creep else flip_bit(genes[index], random)
            genes = replaced(genes, index, gene)
    return genes


@routine
def flip_bit(gene: int, random: Random) -> int:
    """Flip one of the gene's eight bits: the paper's mutation."""
    return gene ^ (1 << below(random, 8))


@routine
def creep(gene: int, random: Random) -> int:
    """Move the gene up or down by a step of random scale, from 1 to 128."""
    step = 1 + below(random, 1 << below(random, 8))
    return min(gene + step, 255) if chance(random, 0.5) else max(gene - step, 0)


@routine
def mutate_structure(model: Model, stock: Stock, random: Random) -> Model:
    """Apply one of the five mutations below."""
    change = below(random, 5)
    if change == 0 or not model.weights:  # a user may have cut all of an ancestor's connections
        return add_connection(model, random)
    if change == 1:
        return delete_connection(model, random)
    if change == 2:
        return add_neuron(model, stock, random)
    if change == 3:
        return delete_neuron(model, random)
    return untie_weight(model, random)


@routine
def add_connection(model: Model, random: Random) -> Model:
    """Connect any neuron to an output or a hidden neuron."""
    shape = model.shape
    return connect(model, below(random, shape.neurons), shape.inputs + below(random, len(model.slopes)), random)


@routine
def delete_connection(model: Model, random: Random) -> Model:
    """Delete a connection, but never the last."""
    if len(model.weights) == 1:
        return model
    index = below(random, len(model.weights))
    return _rewired(model, without(model.shape.connections, index), without(model.weights, index))


@routine
def add_neuron(model: Model, stock: Stock, random: Random) -> Model:
    """Add a hidden neuron as a second, longer path beside a connection. With opposite signs the two differentiate."""
    shape = model.shape
    if shape.hidden >= stock.max_hidden or shape.synapses + 2 > MAX_SYNAPSES:
        return model
    beside, neuron = shape.connections[below(random, len(shape.connections))], shape.neurons
    model = replace(
        model,
        shape=replace(shape, hidden=shape.hidden + 1),
        slopes=appended(model.slopes, random_slope(stock, random)),
        time_constants=appended(model.time_constants, random_time_constant(stock, random)),
    )
    return connect(connect(model, beside.source, neuron, random), neuron, beside.targets[0].neuron, random)


@routine
def delete_neuron(model: Model, random: Random) -> Model:
    """Delete a hidden neuron and each connection that touches it, unless no connection would be left."""
    shape = model.shape
    if not shape.hidden:
        return model
    gone = shape.first_hidden + below(random, shape.hidden)
    connections: tuple[Connection, ...] = ()
    weights: tuple[int, ...] = ()
    for index in range(len(shape.connections)):
        source, touches = shape.connections[index].source, False
        targets: tuple[Target, ...] = ()
        for target in shape.connections[index].targets:
            touches |= target.neuron == gone
            targets = appended(targets, Target(target.neuron - (target.neuron > gone), target.sign))
        if source != gone and not touches:
            connections = appended(connections, Connection(source - (source > gone), targets))
            weights = appended(weights, model.weights[index])
    if not connections:
        return model
    return replace(
        model,
        shape=Shape(shape.inputs, shape.outputs, shape.hidden - 1, connections),
        weights=weights,
        slopes=without(model.slopes, gone - shape.inputs),
        time_constants=without(model.time_constants, gone - shape.first_hidden),
    )


@routine
def untie_weight(model: Model, random: Random) -> Model:
    """Give each target of a shared weight its own, so that identical or opposite outputs can part."""
    index = below(random, len(model.weights))
    tied = model.shape.connections[index]
    connections, weights = without(model.shape.connections, index), without(model.weights, index)
    for count in range(len(tied.targets)):
        connections = inserted(connections, index + count, Connection(tied.source, (tied.targets[count],)))
        weights = inserted(weights, index + count, model.weights[index])
    return _rewired(model, connections, weights)


@routine
def connect(model: Model, source: int, neuron: int, random: Random) -> Model:
    """Add a connection with a random weight, unless the model-module has just that connection already."""
    target = Target(neuron, 1)
    for connection in model.shape.connections:
        if connection.source == source and len(connection.targets) == 1 and connection.targets[0] == target:
            return model
    if model.shape.synapses >= MAX_SYNAPSES:
        return model
    connections = appended(model.shape.connections, Connection(source, (target,)))
    return _rewired(model, connections, appended(model.weights, below(random, 256)))


@routine
def _rewired(model: Model, connections: tuple[Connection, ...], weights: tuple[int, ...]) -> Model:
    return replace(model, shape=replace(model.shape, connections=connections), weights=weights)


@routine
def random_slope(stock: Stock, random: Random) -> int:
    """Return the gene for a new neuron's slope."""
    return UNIT_SLOPE - SLOPE_SPREAD + below(random, 2 * SLOPE_SPREAD + 1) if stock.slopes else UNIT_SLOPE


@routine
def random_time_constant(stock: Stock, random: Random) -> int:
    """Return the gene for a new neuron's time constant."""
    return 1 + below(random, LONGEST_LAG) if stock.time_constants else NO_LAG

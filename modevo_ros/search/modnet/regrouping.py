"""Supra-modules, which the paper's conclusion proposes: two modules become one, and are inherited whole."""

from modevo_ros.kernels.values import appended, find, record, routine
from modevo_ros.kernels.values.draws import Random, below, choice
from modevo_ros.networks.modnet.chromosome import (
    MAX_HIDDEN,
    MAX_PORTS,
    MAX_SYNAPSES,
    NO_LAG,
    Chromosome,
    Connection,
    Links,
    Model,
    Shape,
    Target,
)
from modevo_ros.search.modnet.editing import junctions_of, with_model, with_modules, without_module
from modevo_ros.search.modnet.lineages import start_lineage
from modevo_ros.search.modnet.settings import Stock


@routine
def regroup_modules(chromosome: Chromosome, stock: Stock, random: Random) -> Chromosome:
    """Replace two modules in series, or that read one neuron, by one that computes the same, unless it is too large."""
    first = below(random, len(chromosome.modules))
    neighbours = _neighbours(chromosome, first)
    if not neighbours:
        return chromosome
    second = choice(random, neighbours)
    rest = without_module(without_module(chromosome, max(first, second)), min(first, second))
    supra, links = _merge(chromosome, (first, second), junctions_of(rest, stock), stock)
    shape = supra.shape
    if not (0 < shape.inputs <= MAX_PORTS and 0 < shape.outputs <= MAX_PORTS):
        return chromosome
    if shape.hidden > MAX_HIDDEN or shape.synapses > MAX_SYNAPSES or len(rest.models) >= stock.max_modules:
        return chromosome
    rest, model = with_model(rest, supra, stock)
    return with_modules(rest, model, (links,), stock)


@routine
def _neighbours(chromosome: Chromosome, module: int) -> tuple[int, ...]:
    """Return the other modules that have a port on a neuron that this one reads."""
    found: tuple[int, ...] = ()
    for other in range(len(chromosome.links)):
        links = chromosome.links[other]
        for neuron in links.sources + links.targets:
            if other != module and neuron in chromosome.links[module].sources:
                found = appended(found, other)
                break
    return found


@record
class _Ends:
    """Neurons of the network that modules drive, each with the slope that it is driven with."""

    neurons: tuple[int, ...]
    slopes: tuple[int, ...]


@routine
def _find_end(ends: _Ends, neuron: int, slope: int) -> int:
    """Return the index of the end with this neuron and slope, or −1."""
    for index in range(len(ends.neurons)):
        if ends.neurons[index] == neuron and ends.slopes[index] == slope:
            return index
    return -1


@routine
def _with_end(ends: _Ends, neuron: int, slope: int) -> _Ends:
    is_new = _find_end(ends, neuron, slope) < 0
    return _Ends(appended(ends.neurons, neuron), appended(ends.slopes, slope)) if is_new else ends


@routine
def _sort_ports(
    chromosome: Chromosome, members: tuple[int, ...], shared: tuple[int, ...], stock: Stock
) -> tuple[tuple[int, ...], _Ends, _Ends]:
    """Return the neurons that the members' supra-module reads, those that it drives, and those that it hides.

    Ports on one neuron merge, if their slopes agree. A junction is hidden if the members read it, drive it with one
    slope, and it is not `shared` with other modules.
    """
    read: tuple[int, ...] = ()
    ends = _Ends((), ())
    for module in members:
        links, slopes = chromosome.links[module], chromosome.models[chromosome.modules[module]].slopes
        read += links.sources
        for output in range(len(links.targets)):
            ends = _with_end(ends, links.targets[output], slopes[output])
    driven, hidden = _Ends((), ()), _Ends((), ())
    for index in range(len(ends.neurons)):
        neuron, slope_count = ends.neurons[index], 0
        for other in ends.neurons:
            slope_count += other == neuron
        if neuron >= stock.motors.stop and neuron in read and slope_count == 1 and neuron not in shared:
            hidden = _with_end(hidden, neuron, ends.slopes[index])
        else:
            driven = _with_end(driven, neuron, ends.slopes[index])
    inputs: tuple[int, ...] = ()
    for neuron in read:
        if neuron not in inputs + hidden.neurons:
            inputs = appended(inputs, neuron)
    return inputs, driven, hidden


@routine
def _merge(
    chromosome: Chromosome, members: tuple[int, ...], shared: tuple[int, ...], stock: Stock
) -> tuple[Model, Links]:
    """Return the model-module and the links of the members' supra-module.

    Its neurons are its inputs, its outputs, the junctions that it hides, and then each member's hidden neurons.
    """
    inputs, driven, hidden = _sort_ports(chromosome, members, shared, stock)
    ends = _Ends(driven.neurons + hidden.neurons, driven.slopes + hidden.slopes)
    connections: tuple[Connection, ...] = ()
    weights: tuple[int, ...] = ()
    lags: tuple[int, ...] = ()
    slopes, is_open = ends.slopes, False
    for _ in hidden.neurons:
        lags = appended(lags, NO_LAG)
    for module in members:
        model, links = chromosome.models[chromosome.modules[module]], chromosome.links[module]
        numbers: tuple[int, ...] = ()  # the supra-module's number for each of the member's neurons
        for neuron in links.sources:
            numbers = appended(numbers, find(inputs + ends.neurons, neuron))
        for output in range(len(links.targets)):
            numbers = appended(numbers, len(inputs) + _find_end(ends, links.targets[output], model.slopes[output]))
        for index in range(len(links.targets), len(model.slopes)):
            numbers, slopes = appended(numbers, len(inputs) + len(slopes)), appended(slopes, model.slopes[index])
        for connection in model.shape.connections:
            connections = appended(connections, _renumbered(connection, numbers))
        weights, lags, is_open = weights + model.weights, lags + model.time_constants, is_open | model.open
    shape = Shape(len(inputs), len(driven.neurons), len(lags), connections)
    return Model(start_lineage(stock.supra), shape, weights, slopes, lags, is_open), Links(inputs, driven.neurons)


@routine
def _renumbered(connection: Connection, numbers: tuple[int, ...]) -> Connection:
    """Return the connection with `numbers[n]` in place of each neuron n."""
    targets: tuple[Target, ...] = ()
    for target in connection.targets:
        targets = appended(targets, Target(numbers[target.neuron], target.sign))
    return Connection(numbers[connection.source], targets)

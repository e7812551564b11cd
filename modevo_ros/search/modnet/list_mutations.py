"""Structural mutations, which add or delete elements of a chromosome's three lists (the paper's section 1.2).

Each returns a valid chromosome: the same one if it finds nothing to work on or would pass a limit.
"""

from dataclasses import replace

from modevo_ros.kernels.values import appended, replaced, routine
from modevo_ros.kernels.values.draws import Random, below, chance, choice
from modevo_ros.networks.modnet.chromosome import Chromosome, Links, Shape, Span
from modevo_ros.search.modnet.bootstrapping import sample, with_pool_model
from modevo_ros.search.modnet.editing import (
    NONE,
    count_copies,
    junctions_of,
    models_like,
    same_ports,
    with_model,
    with_modules,
    without_model_if_unused,
    without_module,
)
from modevo_ros.search.modnet.lineages import start_lineage
from modevo_ros.search.modnet.settings import Stock

# Ours.
REUSE = 0.3  # chance that a new module copies a model-module of the list, and not a new one from the pool
FOLLOW_PATTERN = 0.8  # chance that it goes where the connectivity pattern suggests


@routine
def mutate_lists(chromosome: Chromosome, stock: Stock, random: Random) -> Chromosome:
    """Apply one of the mutations below. `insert_module` and `suppress_module` are twice as likely as the others."""
    change = below(random, 10)
    if change < 2:
        return insert_module(chromosome, stock, random)
    if change < 4:
        return suppress_module(chromosome, random)
    if change == 4:
        return insert_module_in_series(chromosome, stock, random)
    if change == 5:
        return move_link(chromosome, stock, random)
    if change == 6:
        return change_model_module(chromosome, stock, random)
    if change == 7:
        return duplicate_model_module(chromosome, stock, random)
    if change == 8:
        return insert_model_module(chromosome, stock, random)
    return delete_unused_model_modules(chromosome)


@routine
def insert_module(chromosome: Chromosome, stock: Stock, random: Random) -> Chromosome:
    """Add a module beside the others: on a line of the connectivity pattern, or with random links."""
    if len(chromosome.modules) >= stock.max_modules:
        return chromosome
    if stock.routes and chance(random, FOLLOW_PATTERN):
        route = stock.routes[below(random, len(stock.routes))]
        blueprint = choice(random, route.candidates)
        if chance(random, REUSE):
            chromosome, model = _pick_model_like(chromosome, stock.pool[blueprint].shape, stock, random)
        else:
            chromosome, model = with_pool_model(chromosome, blueprint, stock, random)
        return with_modules(chromosome, model, route.links, stock)
    chromosome, model = _pick_model(chromosome, stock, random)
    return with_modules(chromosome, model, (_random_links(chromosome, model, stock, random),), stock)


@routine
def insert_module_in_series(chromosome: Chromosome, stock: Stock, random: Random) -> Chromosome:
    """Put a module between another's output and the neuron that it drove, through a new junction."""
    if len(chromosome.modules) >= stock.max_modules:
        return chromosome
    chromosome, model = _pick_model(chromosome, stock, random)
    junctions, junction = junctions_of(chromosome, stock), stock.motors.stop
    while junction in junctions:
        junction += 1
    module = below(random, len(chromosome.modules))
    before, new = chromosome.links[module], _random_links(chromosome, model, stock, random)
    port = below(random, len(before.targets))
    new = Links(replaced(new.sources, 0, junction), replaced(new.targets, 0, before.targets[port]))
    before = Links(before.sources, replaced(before.targets, port, junction))
    return with_modules(replace(chromosome, links=replaced(chromosome.links, module, before)), model, (new,), stock)


@routine
def suppress_module(chromosome: Chromosome, random: Random) -> Chromosome:
    """Delete a module and its links, but never the last module."""
    count = len(chromosome.modules)
    return without_module(chromosome, below(random, count)) if count > 1 else chromosome


@routine
def move_link(chromosome: Chromosome, stock: Stock, random: Random) -> Chromosome:
    """Delete the link of one port of a module, and add another."""
    module = below(random, len(chromosome.modules))
    old, new = chromosome.links[module], _random_links(chromosome, chromosome.modules[module], stock, random)
    if chance(random, 0.5):
        links = Links(replaced(old.sources, below(random, len(old.sources)), new.sources[0]), old.targets)
    else:
        links = Links(old.sources, replaced(old.targets, below(random, len(old.targets)), new.targets[0]))
    return replace(chromosome, links=replaced(chromosome.links, module, links))


@routine
def change_model_module(chromosome: Chromosome, stock: Stock, random: Random) -> Chromosome:
    """Make a module a copy of another model-module with the same ports."""
    module = below(random, len(chromosome.modules))
    chromosome, model = _pick_model_like(chromosome, chromosome.models[chromosome.modules[module]].shape, stock, random)
    return chromosome if model == NONE else replace(chromosome, modules=replaced(chromosome.modules, module, model))


@routine
def duplicate_model_module(chromosome: Chromosome, stock: Stock, random: Random) -> Chromosome:
    """Give a module that shares its model-module one of its own, which can then diverge."""
    module = below(random, len(chromosome.modules))
    if count_copies(chromosome, chromosome.modules[module]) == 1:
        return chromosome
    shared = chromosome.models[chromosome.modules[module]]
    chromosome, model = with_model(chromosome, replace(shared, lineage=start_lineage(shared.lineage)), stock)
    return chromosome if model == NONE else replace(chromosome, modules=replaced(chromosome.modules, module, model))


@routine
def insert_model_module(chromosome: Chromosome, stock: Stock, random: Random) -> Chromosome:
    """Add a model-module from the pool to the list, for a later mutation to use."""
    chromosome, _ = with_pool_model(chromosome, below(random, len(stock.pool)), stock, random)
    return chromosome


@routine
def delete_unused_model_modules(chromosome: Chromosome) -> Chromosome:
    """Delete each model-module that no module is a copy of."""
    for model in range(len(chromosome.models) - 1, -1, -1):
        chromosome = without_model_if_unused(chromosome, model)
    return chromosome


@routine
def _pick_model(chromosome: Chromosome, stock: Stock, random: Random) -> tuple[Chromosome, int]:
    """Return a chromosome that has a model-module for one more module, old or new, and its index.

    The caller has room for a module, so there is room for a model-module too.
    """
    if chance(random, REUSE):
        return chromosome, below(random, len(chromosome.models))
    return with_pool_model(chromosome, below(random, len(stock.pool)), stock, random)


@routine
def _pick_model_like(chromosome: Chromosome, shape: Shape, stock: Stock, random: Random) -> tuple[Chromosome, int]:
    """Return what `_pick_model` does, for a model-module with the ports of `shape`, or `NONE` if there is no room.

    The chromosome's list or the pool must have a module with such ports.
    """
    listed = models_like(chromosome, shape)
    pooled: tuple[int, ...] = ()
    for index in range(len(stock.pool)):
        if same_ports(stock.pool[index].shape, shape):
            pooled = appended(pooled, index)
    if listed and (not pooled or chance(random, REUSE)):
        return chromosome, choice(random, listed)
    return with_pool_model(chromosome, choice(random, pooled), stock, random)


@routine
def _random_links(chromosome: Chromosome, model: int, stock: Stock, random: Random) -> Links:
    """Return links for a copy of a model-module. It may read any neuron, and drive any but the inputs."""
    shape, junctions = chromosome.models[model].shape, junctions_of(chromosome, stock)
    sources = _random_neurons(shape.inputs, Span(stock.sensors.start, stock.motors.stop), junctions, random)
    return Links(sources, _random_neurons(shape.outputs, stock.motors, junctions, random))


@routine
def _random_neurons(count: int, ports: Span, junctions: tuple[int, ...], random: Random) -> tuple[int, ...]:
    """Return `count` of the ports and junctions, all different as far as there are enough."""
    neurons: tuple[int, ...] = ()
    for number in sample((), count, Span(ports.start, ports.stop + len(junctions)), random):
        neurons = appended(neurons, number if number < ports.stop else junctions[number - ports.stop])
    return neurons

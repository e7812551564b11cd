"""Bootstrapping (the paper's section 1.3): model-modules from the pool, and the first generation's chromosomes."""

from modevo_ros.kernels.values import appended, routine
from modevo_ros.kernels.values.draws import Random, below, chance, choice
from modevo_ros.networks.modnet.chromosome import Blueprint, Chromosome, Links, Model, Span
from modevo_ros.search.modnet.editing import with_model, with_modules
from modevo_ros.search.modnet.lineages import start_lineage
from modevo_ros.search.modnet.model_mutations import (
    add_connection,
    add_neuron,
    connect,
    random_slope,
    random_time_constant,
)
from modevo_ros.search.modnet.settings import Stock

FIRST_RESHAPES = 4  # ours: the most connections and neurons that a module of unspecified structure gains at birth


@routine
def derive_model(blueprint: Blueprint, stock: Stock, random: Random) -> Model:
    """Return a new model-module from a module of the pool. What that leaves open is drawn at random."""
    weights: tuple[int, ...] = ()
    slopes: tuple[int, ...] = ()
    lags: tuple[int, ...] = ()
    for span in blueprint.weights:
        weights = appended(weights, _one_of(span, random))
    for span in blueprint.slopes:
        slopes = appended(slopes, _one_of(span, random) if span.stop else random_slope(stock, random))
    for span in blueprint.time_constants:
        lags = appended(lags, _one_of(span, random) if span.stop else random_time_constant(stock, random))
    model = Model(start_lineage(blueprint.lineage), blueprint.shape, weights, slopes, lags, blueprint.open)
    return model if weights else _random_structure(model, stock, random)


@routine
def _random_structure(model: Model, stock: Stock, random: Random) -> Model:
    """Connect each port of a module whose structure is unspecified, and then let it grow a little."""
    inputs, outputs = model.shape.inputs, model.shape.outputs
    for port in range(max(inputs, outputs)):
        model = connect(model, port % inputs, inputs + port % outputs, random)
    for _ in range(below(random, FIRST_RESHAPES + 1)):
        model = add_connection(model, random) if chance(random, 0.5) else add_neuron(model, stock, random)
    return model


@routine
def with_pool_model(chromosome: Chromosome, blueprint: int, stock: Stock, random: Random) -> tuple[Chromosome, int]:
    """Return the chromosome with a new model-module from the pool's module at `blueprint`, and that model's index.

    The index is `NONE` if the list of model-modules has no room.
    """
    return with_model(chromosome, derive_model(stock.pool[blueprint], stock, random), stock)


@routine
def create_founder(stock: Stock, random: Random) -> Chromosome:
    """Return a random chromosome of the first generation.

    It has a module on each line of the connectivity pattern or, without a pattern, just enough to touch each port.
    """
    chromosome = Chromosome((), (), ())
    for route in stock.routes:
        chromosome, model = with_pool_model(chromosome, choice(random, route.candidates), stock, random)
        chromosome = with_modules(chromosome, model, route.links, stock)
    if stock.routes:
        return chromosome
    ports = max(stock.sensors.stop - stock.sensors.start, stock.motors.stop - stock.motors.start)
    count = min(ports, stock.max_modules)
    sensors, motors = sample((), count, stock.sensors, random), sample((), count, stock.motors, random)
    for module in range(count):
        chromosome, model = with_pool_model(chromosome, below(random, len(stock.pool)), stock, random)
        shape = chromosome.models[model].shape
        sources = sample((sensors[module],), shape.inputs, stock.sensors, random)
        targets = sample((motors[module],), shape.outputs, stock.motors, random)
        chromosome = with_modules(chromosome, model, (Links(sources, targets),), stock)
    return chromosome


@routine
def sample(chosen: tuple[int, ...], count: int, span: Span, random: Random) -> tuple[int, ...]:
    """Return `chosen` with more numbers from the span, `count` in all. They repeat only when the span is used up."""
    size = span.stop - span.start
    while len(chosen) < count:
        number = _one_of(span, random) if len(chosen) < size else chosen[len(chosen) - size]
        if len(chosen) >= size or number not in chosen:
            chosen = appended(chosen, number)
    return chosen


@routine
def _one_of(span: Span, random: Random) -> int:
    return span.start + below(random, span.stop - span.start)

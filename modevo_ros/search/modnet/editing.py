"""Questions about a chromosome's three lists, and edits that keep them in step. Nothing here is random."""

from dataclasses import replace

from modevo_ros.kernels.values import appended, replaced, routine, without
from modevo_ros.networks.modnet.chromosome import Chromosome, Lineage, Links, Model, Shape
from modevo_ros.search.modnet.settings import Stock

NONE = -1  # in place of an index


@routine
def same_ports(one: Shape, other: Shape) -> bool:
    """Return whether a module of one shape could take the links of a module of the other."""
    return (one.inputs == other.inputs) & (one.outputs == other.outputs)


@routine
def models_like(chromosome: Chromosome, shape: Shape) -> tuple[int, ...]:
    """Return the indices of the model-modules that have the ports of `shape`."""
    found: tuple[int, ...] = ()
    for index in range(len(chromosome.models)):
        if same_ports(chromosome.models[index].shape, shape):
            found = appended(found, index)
    return found


@routine
def find_lineage(chromosome: Chromosome, lineage: Lineage) -> int:
    """Return the index of the lineage's model-module, or `NONE`."""
    for index in range(len(chromosome.models)):
        if chromosome.models[index].lineage == lineage:
            return index
    return NONE


@routine
def count_copies(chromosome: Chromosome, model: int) -> int:
    """Return how many modules are copies of the model-module with this index."""
    count = 0
    for each in chromosome.modules:
        count += each == model
    return count


@routine
def junctions_of(chromosome: Chromosome, stock: Stock) -> tuple[int, ...]:
    """Return the neurons between modules: those that links name, besides the bias, inputs and outputs."""
    found: tuple[int, ...] = ()
    for links in chromosome.links:
        for neuron in links.sources + links.targets:
            if neuron >= stock.motors.stop and neuron not in found:
                found = appended(found, neuron)
    return found


@routine
def with_model_at(chromosome: Chromosome, index: int, model: Model) -> Chromosome:
    """Return the chromosome with another model-module at this index, and so in all the modules that copy it."""
    return replace(chromosome, models=replaced(chromosome.models, index, model))


@routine
def with_model(chromosome: Chromosome, model: Model, stock: Stock) -> tuple[Chromosome, int]:
    """Return the chromosome with one more model-module, and its index.

    In a full list it takes the place of an unused one. If there is none, nothing changes and the index is `NONE`.
    """
    if len(chromosome.models) < stock.max_modules:
        return replace(chromosome, models=appended(chromosome.models, model)), len(chromosome.models)
    for index in range(len(chromosome.models)):
        if index not in chromosome.modules:
            return with_model_at(chromosome, index, model), index
    return chromosome, NONE


@routine
def with_modules(chromosome: Chromosome, model: int, places: tuple[Links, ...], stock: Stock) -> Chromosome:
    """Return the chromosome with a copy of a model-module in each place, unless it is `NONE` or they are too many."""
    if model == NONE or len(chromosome.modules) + len(places) > stock.max_modules:
        return chromosome
    modules = chromosome.modules
    for _ in places:
        modules = appended(modules, model)
    return Chromosome(chromosome.models, modules, chromosome.links + places)


@routine
def without_module(chromosome: Chromosome, module: int) -> Chromosome:
    """Return the chromosome without a module. Its model-module goes too, if it was the last copy."""
    rest = Chromosome(chromosome.models, without(chromosome.modules, module), without(chromosome.links, module))
    return without_model_if_unused(rest, chromosome.modules[module])


@routine
def without_model_if_unused(chromosome: Chromosome, model: int) -> Chromosome:
    """Return the chromosome without the model-module at this index, unless a module is a copy of it."""
    if model in chromosome.modules:
        return chromosome
    modules: tuple[int, ...] = ()
    for each in chromosome.modules:
        modules = appended(modules, each - (each > model))
    return Chromosome(without(chromosome.models, model), modules, chromosome.links)

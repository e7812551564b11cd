"""A chromosome as kernels see it: records that they change in place. `chromosome.py` says what the parts mean."""

from typing import Annotated

from modevo_ros.kernels.compiling import routine
from modevo_ros.kernels.layout import Index, Stack
from modevo_ros.kernels.stacks import find
from modevo_ros.networks.modnet.chromosome import MAX_HIDDEN, MAX_MODULES, MAX_PORTS, MAX_SYNAPSES


class Lineage:
    """A model-module's name, in the numbers that `Lineages` gives."""

    kind: Index
    alias: Index
    generation: Index
    island: Index
    serial: Index


class Synapse:
    """One target of a connection. A connection's synapses lie together, and the connections in order."""

    source: Index
    target: Index
    sign: Index
    connection: Index


class ModelRecord:
    lineage: Lineage
    inputs: Index
    outputs: Index
    open: Index
    synapses: Annotated[Stack[Synapse], MAX_SYNAPSES]
    weights: Annotated[Stack[Index], MAX_SYNAPSES]
    slopes: Annotated[Stack[Index], MAX_PORTS + MAX_HIDDEN]
    time_constants: Annotated[Stack[Index], MAX_HIDDEN]


class ModuleRecord:
    model: Index
    sources: Annotated[Stack[Index], MAX_PORTS]
    targets: Annotated[Stack[Index], MAX_PORTS]


class GenomeRecord:
    models: Annotated[Stack[ModelRecord], MAX_MODULES]
    modules: Annotated[Stack[ModuleRecord], MAX_MODULES]


@routine
def is_first_copy(genome: GenomeRecord, module: int) -> bool:
    """Whether no earlier module has its model-module."""
    first = 0
    while genome.modules[first].model != genome.modules[module].model:
        first += 1
    return first == module


@routine
def copies_of(genome: GenomeRecord, model: int) -> int:
    count = 0
    for module in genome.modules:
        count += module.model == model
    return count


@routine
def drop_if_unused(genome: GenomeRecord, model: int) -> None:
    if not copies_of(genome, model):
        del genome.models[model]
        for module in genome.modules:
            module.model -= module.model > model


@routine
def find_lineage(genome: GenomeRecord, wanted: Lineage) -> int:
    """The index of its model-module, or −1."""
    for index in range(len(genome.models)):
        own = genome.models[index].lineage
        born_together = (own.generation == wanted.generation) & (own.island == wanted.island)
        if born_together & (own.serial == wanted.serial) & (own.kind == wanted.kind) & (own.alias == wanted.alias):
            return index
    return -1


@routine
def has_port_on(module: ModuleRecord, neuron: int) -> bool:
    return max(find(module.sources, neuron, 0), find(module.targets, neuron, 0)) >= 0


@routine
def is_linked(genome: GenomeRecord, neuron: int, but: int, nor: int) -> bool:
    """Whether any module but those two has a port on the neuron."""
    for index in range(len(genome.modules)):
        if (index != but) & (index != nor) and has_port_on(genome.modules[index], neuron):
            return True
    return False


@routine
def add_synapse(model: ModelRecord, source: int, target: int, sign: int, connection: int) -> None:
    synapse = model.synapses.push()
    synapse.source, synapse.target, synapse.sign, synapse.connection = source, target, sign, connection

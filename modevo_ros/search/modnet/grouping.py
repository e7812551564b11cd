"""Supra-modules, which the paper's conclusion proposes: two modules become one, and are inherited whole."""

from modevo_ros.kernels.compiling import routine
from modevo_ros.kernels.layout import Stack
from modevo_ros.kernels.stacks import find
from modevo_ros.networks.modnet.chromosome import MAX_HIDDEN, MAX_PORTS, MAX_SYNAPSES, NO_LAG
from modevo_ros.networks.modnet.records import (
    ModuleRecord,
    add_synapse,
    copies_of,
    drop_if_unused,
    has_port_on,
    is_linked,
)
from modevo_ros.search.modnet.breeder import Breeder
from modevo_ros.search.modnet.lists import christen
from modevo_ros.search.modnet.twister import below, choice


@routine
def group(b: Breeder) -> None:
    """Replace two modules in series, or that read one neuron, by one that computes the same, unless it is too large.

    Ports on one neuron merge, if their slopes agree. A junction that only the two use becomes a hidden neuron.
    """
    genome = b.genome
    first = below(b.random, len(genome.modules))
    _list_neighbours(b, first)
    if not len(b.listed):
        return
    second = choice(b.random, b.listed)
    christen(b, b.stock.supra_kind)
    outputs = _sort_neurons(b, first, second)
    if not _fits(b, genome.modules[first], genome.modules[second], outputs):
        return
    _begin_supra(b, outputs)
    _absorb(b, genome.modules[first])
    _absorb(b, genome.modules[second])
    one, other = genome.modules[first].model, genome.modules[second].model
    del genome.modules[max(first, second)]
    del genome.modules[min(first, second)]
    drop_if_unused(genome, max(one, other))
    if one != other:
        drop_if_unused(genome, min(one, other))
    b.module.model = len(genome.models)
    genome.models.append(b.model)
    genome.modules.append(b.module)


@routine
def _list_neighbours(b: Breeder, first: int) -> None:
    """Into `b.listed`: the other modules with a port on a neuron that `first` reads."""
    b.listed.clear()
    for index in range(len(b.genome.modules)):
        module, near = b.genome.modules[index], False
        for neuron in b.genome.modules[first].sources:
            near |= has_port_on(module, neuron)
        if near and index != first:
            b.listed.append(index)


@routine
def _add_once(items: Stack[int], item: int) -> None:
    if find(items, item, 0) < 0:
        items.append(item)


@routine
def _end(b: Breeder, module: ModuleRecord, output: int) -> int:
    return module.targets[output] << 8 | b.genome.models[module.model].slopes[output]


@routine
def _sort_neurons(b: Breeder, first: int, second: int) -> int:
    """Fill `b.grouping`, and give the number of outputs."""
    g = b.grouping
    for items in (g.read, g.ends, g.inputs, g.driven):
        items.clear()
    for module in (b.genome.modules[first], b.genome.modules[second]):
        for neuron in module.sources:
            _add_once(g.read, neuron)
        for output in range(len(module.targets)):
            _add_once(g.ends, _end(b, module, output))
    for neuron in g.read:
        drivers = 0
        for end in g.ends:
            drivers += end >> 8 == neuron
        if drivers != 1 or neuron < b.stock.first_junction or is_linked(b.genome, neuron, first, second):
            g.inputs.append(neuron)
    for end in g.ends:
        if find(g.read, end >> 8, 0) < 0 or find(g.inputs, end >> 8, 0) >= 0:
            g.driven.append(end)
    outputs = len(g.driven)
    for end in g.ends:
        _add_once(g.driven, end)
    return outputs


@routine
def _fits(b: Breeder, first: ModuleRecord, second: ModuleRecord, outputs: int) -> bool:
    genome, inputs = b.genome, len(b.grouping.inputs)
    one, other = genome.models[first.model], genome.models[second.model]
    hidden = len(b.grouping.driven) - outputs + len(one.time_constants) + len(other.time_constants)
    copies = 1 + (first.model == second.model)
    freed = (copies_of(genome, first.model) == copies) + (copies == 1 == copies_of(genome, second.model))
    return (
        (min(inputs, outputs) > 0)
        & (max(inputs, outputs) <= MAX_PORTS)
        & (hidden <= MAX_HIDDEN)
        & (len(one.synapses) + len(other.synapses) <= MAX_SYNAPSES)
        & (len(genome.models) - freed < b.stock.max_modules)
    )


@routine
def _begin_supra(b: Breeder, outputs: int) -> None:
    """Give `b.model` and `b.module` their ports, and a hidden neuron for each inner junction."""
    supra, module, g = b.model, b.module, b.grouping
    supra.inputs, supra.outputs, supra.open = len(g.inputs), outputs, False
    supra.synapses.clear()
    for items in (supra.weights, supra.slopes, supra.time_constants, module.sources, module.targets):
        items.clear()
    for neuron in g.inputs:
        module.sources.append(neuron)
    for end in g.driven:
        supra.slopes.append(end & 255)
        if len(module.targets) < outputs:
            module.targets.append(end >> 8)
        else:
            supra.time_constants.append(NO_LAG)


@routine
def _absorb(b: Breeder, member: ModuleRecord) -> None:
    supra, model = b.model, b.genome.models[member.model]
    for synapse in model.synapses:
        source, target = _renumbered(b, member, synapse.source), _renumbered(b, member, synapse.target)
        add_synapse(supra, source, target, synapse.sign, len(supra.weights) + synapse.connection)
    for gene in model.weights:
        supra.weights.append(gene)
    for hidden in range(len(model.time_constants)):
        supra.slopes.append(model.slopes[model.outputs + hidden])
        supra.time_constants.append(model.time_constants[hidden])
    supra.open |= model.open


@routine
def _renumbered(b: Breeder, member: ModuleRecord, neuron: int) -> int:
    """The supra-module's number for a neuron of the member that it is absorbing."""
    g, output = b.grouping, neuron - len(member.sources)
    if output >= len(member.targets):
        return len(g.inputs) + len(b.model.slopes) + output - len(member.targets)
    if output >= 0:
        return len(g.inputs) + find(g.driven, _end(b, member, output), 0)
    number = find(g.inputs, member.sources[neuron], 0)
    if number >= 0:
        return number
    joint = b.model.outputs
    while g.driven[joint] >> 8 != member.sources[neuron]:
        joint += 1
    return len(g.inputs) + joint

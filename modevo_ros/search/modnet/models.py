"""ModNet's operators within one model-module: drawing it from the pool, and mutating its genes and structure."""

from modevo_ros.kernels.compiling import routine
from modevo_ros.kernels.layout import Stack
from modevo_ros.kernels.stacks import insert
from modevo_ros.networks.modnet.chromosome import MAX_SYNAPSES, NO_LAG, UNIT_SLOPE
from modevo_ros.networks.modnet.records import ModelRecord, add_synapse
from modevo_ros.search.modnet.breeder import UNSET, BlueprintRecord, Breeder
from modevo_ros.search.modnet.twister import Twister, below, bits, chance

# Ours: where genes start when the pool leaves them open.
SLOPE_SPREAD = 48  # genes either side of 1: from 1/4 to 4
LONGEST_LAG = 128  # the gene for 16 updates
FIRST_RESHAPES = 4  # at most, for a module of unspecified structure


@routine
def _slope(b: Breeder) -> int:
    return UNIT_SLOPE + (below(b.random, 2 * SLOPE_SPREAD + 1) - SLOPE_SPREAD if b.stock.slopes else 0)


@routine
def _time_constant(b: Breeder) -> int:
    return 1 + below(b.random, LONGEST_LAG) if b.stock.time_constants else NO_LAG


@routine
def draw_model(b: Breeder, blueprint: BlueprintRecord) -> None:
    """Into `b.model`."""
    b.model = blueprint.model
    model = b.model
    for index in range(len(model.weights)):
        model.weights[index] += below(b.random, blueprint.spans[index])
    for index in range(len(model.slopes)):
        if model.slopes[index] == UNSET:
            model.slopes[index] = _slope(b)
    for index in range(len(model.time_constants)):
        if model.time_constants[index] == UNSET:
            model.time_constants[index] = _time_constant(b)
    if len(model.weights):
        return
    for port in range(max(model.inputs, model.outputs)):
        _connect(b, model, port % model.inputs, model.inputs + port % model.outputs)
    for _ in range(below(b.random, FIRST_RESHAPES + 1)):
        if below(b.random, 2):
            _add_connection(b, model)
        else:
            _add_neuron(b, model)


@routine
def mutate_genes(b: Breeder, model: ModelRecord, rate: float, creep: bool) -> None:
    """Change each gene with probability `rate`: flip one of its bits, or `creep` by a step of any scale."""
    _mutate(b.random, model.weights, rate, creep)
    if b.stock.slopes:
        _mutate(b.random, model.slopes, rate, creep)
    if b.stock.time_constants:
        _mutate(b.random, model.time_constants, rate, creep)


@routine
def _mutate(random: Twister, genes: Stack[int], rate: float, creep: bool) -> None:
    for index in range(len(genes)):
        if chance(random) < rate:
            gene, scale = genes[index], bits(random, 3)
            if creep:
                step = 1 + bits(random, scale)
                genes[index] = min(gene + step, 255) if bits(random, 1) else max(gene - step, 0)
            else:
                genes[index] = gene ^ 1 << scale


@routine
def reshape(b: Breeder, model: ModelRecord) -> None:
    """One structural mutation. One that would pass a limit, or leave no connection, changes nothing."""
    change = below(b.random, 5) if len(model.weights) else 0  # a user may have cut all of an ancestor's connections
    if change == 0:
        _add_connection(b, model)
    elif change == 1:
        _remove_connection(model, below(b.random, len(model.weights)))
    elif change == 2:
        _add_neuron(b, model)
    elif change == 3:
        _remove_neuron(b, model)
    else:
        _untie(model, below(b.random, len(model.weights)))


@routine
def _synapses_of(model: ModelRecord, connection: int) -> tuple[int, int]:
    """The first one's index, and how many there are."""
    first = count = 0
    for synapse in model.synapses:
        first += synapse.connection < connection
        count += synapse.connection == connection
    return first, count


@routine
def _connect(b: Breeder, model: ModelRecord, source: int, target: int) -> None:
    for synapse in model.synapses:
        alike = (synapse.source == source) & (synapse.target == target) & (synapse.sign > 0)
        if alike and _synapses_of(model, synapse.connection)[1] == 1:
            return
    if len(model.synapses) < MAX_SYNAPSES:
        add_synapse(model, source, target, 1, len(model.weights))
        model.weights.append(bits(b.random, 8))


@routine
def _add_connection(b: Breeder, model: ModelRecord) -> None:
    source = below(b.random, model.inputs + len(model.slopes))
    _connect(b, model, source, model.inputs + below(b.random, len(model.slopes)))


@routine
def _remove_connection(model: ModelRecord, connection: int) -> None:
    if len(model.weights) == 1:
        return
    first, count = _synapses_of(model, connection)
    for _ in range(count):
        del model.synapses[first]
    del model.weights[connection]
    for synapse in model.synapses:
        synapse.connection -= synapse.connection > connection


@routine
def _add_neuron(b: Breeder, model: ModelRecord) -> None:
    """A second, longer path beside a connection."""
    if len(model.time_constants) >= b.stock.max_hidden or len(model.synapses) + 2 > MAX_SYNAPSES:
        return
    beside = model.synapses[_synapses_of(model, below(b.random, len(model.weights)))[0]]
    neuron = model.inputs + len(model.slopes)
    model.slopes.append(_slope(b))
    model.time_constants.append(_time_constant(b))
    _connect(b, model, beside.source, neuron)
    _connect(b, model, neuron, beside.target)


@routine
def _remove_neuron(b: Breeder, model: ModelRecord) -> None:
    if not len(model.time_constants):
        return
    hidden = below(b.random, len(model.time_constants))
    gone, touching = model.inputs + model.outputs + hidden, b.listed
    touching.clear()
    for synapse in model.synapses:
        is_new = not len(touching) or touching[len(touching) - 1] != synapse.connection
        if is_new & ((synapse.source == gone) | (synapse.target == gone)):
            touching.append(synapse.connection)
    if len(touching) == len(model.weights):
        return
    for removed in range(len(touching)):
        _remove_connection(model, touching[removed] - removed)
    for synapse in model.synapses:
        synapse.source -= synapse.source > gone
        synapse.target -= synapse.target > gone
    del model.slopes[gone - model.inputs]
    del model.time_constants[hidden]


@routine
def _untie(model: ModelRecord, connection: int) -> None:
    """Give each target of a shared weight its own, so that identical or opposite outputs can part."""
    first, count = _synapses_of(model, connection)
    for index in range(first + 1, first + count):
        for later in range(index, len(model.synapses)):
            model.synapses[later].connection += 1
        insert(model.weights, connection, model.weights[connection])

"""ModNet's operators on a chromosome's three lists (the paper's section 1.2).

Each keeps `b.genome` valid. An operator that finds nothing to work on, or that would pass a limit, changes nothing.
"""

from modevo_ros.kernels.compiling import routine
from modevo_ros.kernels.stacks import insert
from modevo_ros.networks.modnet.records import (
    ModelRecord,
    copies_of,
    drop_if_unused,
    find_lineage,
    is_linked,
)
from modevo_ros.search.modnet.breeder import Breeder, RouteRecord
from modevo_ros.search.modnet.models import draw_model
from modevo_ros.search.modnet.twister import below, bits, chance, choice, sample

# Ours.
REUSE = 0.3  # chance that a new module copies a model-module of the list, and not a new one from the pool
FOLLOW_PATTERN = 0.8  # chance that it goes where the pattern suggests

NONE = -1  # in place of a model-module's index
ANY = 0  # in place of `_ports`


@routine
def _ports(model: ModelRecord) -> int:
    """Its counts of inputs and outputs, as one number."""
    return model.inputs << 8 | model.outputs


@routine
def christen(b: Breeder, kind: int) -> None:
    """Make `b.model` the first of a new lineage."""
    b.newest.kind = kind
    b.newest.serial += 1
    while find_lineage(b.genome, b.newest) >= 0:
        b.newest.serial += 1
    b.model.lineage = b.newest


@routine
def _enlist(b: Breeder, model: ModelRecord) -> int:
    """Add a model-module and give its index. In a full list it takes the place of an unused one."""
    models = b.genome.models
    if len(models) < b.stock.max_modules:
        models.append(model)
        return len(models) - 1
    for index in range(len(models)):
        if not copies_of(b.genome, index):
            models[index] = model
            return index
    return NONE


@routine
def _draw(b: Breeder, blueprint: int) -> int:
    draw_model(b, b.stock.pool[blueprint])
    christen(b, b.model.lineage.kind)
    return _enlist(b, b.model)


@routine
def _list_models(b: Breeder, ports: int) -> None:
    """Into `b.listed`: those with these ports."""
    b.listed.clear()
    for index in range(len(b.genome.models)):
        if ports == ANY or ports == _ports(b.genome.models[index]):
            b.listed.append(index)


@routine
def _some_model(b: Breeder, ports: int) -> int:
    """One of the list or a new one, with these ports."""
    _list_models(b, ports)
    b.candidates.clear()
    for index in range(len(b.stock.pool)):
        if ports == ANY or ports == _ports(b.stock.pool[index].model):
            b.candidates.append(index)
    if len(b.listed) and (not len(b.candidates) or chance(b.random) < REUSE):
        return choice(b.random, b.listed)
    return _draw(b, choice(b.random, b.candidates)) if len(b.candidates) else NONE


@routine
def _list_ports(b: Breeder, first: int, stop: int, but: int) -> None:
    """Into `b.candidates`: the neurons of this range, without `but` unless it is the only one."""
    b.candidates.clear()
    for neuron in range(first, stop):
        if neuron != but or stop - first == 1:
            b.candidates.append(neuron)


@routine
def _list_neurons(b: Breeder, first: int) -> None:
    """Into `b.candidates`: the ports from `first` on, and the junctions."""
    _list_ports(b, first, b.stock.first_junction, NONE)
    for module in b.genome.modules:
        for side in (module.sources, module.targets):
            for neuron in side:
                place = len(b.candidates)
                while neuron >= b.stock.first_junction and b.candidates[place - 1] > neuron:
                    place -= 1
                if b.candidates[place - 1] < neuron:
                    insert(b.candidates, place, neuron)


@routine
def _random_module(b: Breeder, model: int) -> None:
    """Into `b.module`: a copy of the model-module, with random links."""
    module = b.module
    module.model = model
    module.sources.clear()
    module.targets.clear()
    _list_neurons(b, b.stock.first_sensor)
    sample(b.random, b.candidates, b.genome.models[model].inputs, module.sources)
    _list_neurons(b, b.stock.first_motor)
    sample(b.random, b.candidates, b.genome.models[model].outputs, module.targets)


@routine
def _follow(b: Breeder, route: RouteRecord, model: int) -> None:
    modules = b.genome.modules
    if model != NONE and len(modules) + route.lines <= b.stock.max_modules:
        for line in range(route.first_line, route.first_line + route.lines):
            modules.append(b.stock.lines[line])
            modules[len(modules) - 1].model = model


@routine
def found(b: Breeder) -> None:
    """A module on each line of the pattern. Without one, enough modules to touch each input and output."""
    b.genome.models.clear()
    b.genome.modules.clear()
    for route in b.stock.routes:
        _follow(b, route, _draw(b, choice(b.random, route.candidates)))
    if len(b.genome.modules):
        return
    sensors, motors, stop = b.stock.first_sensor, b.stock.first_motor, b.stock.first_junction
    count = min(max(motors - sensors, stop - motors), b.stock.max_modules)
    b.founding.clear()
    for first, last in ((sensors, motors), (motors, stop)):
        _list_ports(b, first, last, NONE)
        sample(b.random, b.candidates, count, b.founding)
    for index in range(count):
        model = _draw(b, below(b.random, len(b.stock.pool)))
        module = b.genome.modules.push()
        module.model = model
        for side, ports, first, last, neuron in (
            (module.sources, b.model.inputs, sensors, motors, b.founding[index]),
            (module.targets, b.model.outputs, motors, stop, b.founding[count + index]),
        ):
            side.append(neuron)
            _list_ports(b, first, last, neuron)
            sample(b.random, b.candidates, ports - 1, side)


@routine
def restructure(b: Breeder) -> None:
    """One mutation of the lists. Adding and removing a module are twice as likely as each of the others."""
    change = below(b.random, 10)
    if change < 2:
        _add_module(b)
    elif change == 2:
        _insert_module(b)
    elif change < 5:
        _remove_module(b)
    elif change == 5:
        _relink(b)
    elif change == 6:
        _change_model(b)
    elif change == 7:
        _copy_model(b)
    elif change == 8:
        _draw(b, below(b.random, len(b.stock.pool)))
    else:
        for model in range(len(b.genome.models) - 1, -1, -1):
            drop_if_unused(b.genome, model)


@routine
def _add_module(b: Breeder) -> None:
    if len(b.genome.modules) >= b.stock.max_modules:
        return
    if len(b.stock.routes) and chance(b.random) < FOLLOW_PATTERN:
        route = b.stock.routes[below(b.random, len(b.stock.routes))]
        if chance(b.random) < REUSE:
            model = _some_model(b, _ports(b.stock.pool[route.candidates[0]].model))
        else:
            model = _draw(b, choice(b.random, route.candidates))
        _follow(b, route, model)
        return
    model = _some_model(b, ANY)
    if model != NONE:
        _random_module(b, model)
        b.genome.modules.append(b.module)


@routine
def _insert_module(b: Breeder) -> None:
    """Put a module between another's output and the neuron that it drove, through a new junction."""
    model = _some_model(b, ANY) if len(b.genome.modules) < b.stock.max_modules else NONE
    if model == NONE:
        return
    junction = b.stock.first_junction
    while is_linked(b.genome, junction, NONE, NONE):
        junction += 1
    targets = b.genome.modules[below(b.random, len(b.genome.modules))].targets
    _random_module(b, model)
    port = below(b.random, len(targets))
    b.module.sources[0], b.module.targets[0], targets[port] = junction, targets[port], junction
    b.genome.modules.append(b.module)


@routine
def _remove_module(b: Breeder) -> None:
    """Its model-module goes too, if it was the last copy."""
    modules = b.genome.modules
    if len(modules) > 1:
        module = below(b.random, len(modules))
        model = modules[module].model
        del modules[module]
        drop_if_unused(b.genome, model)


@routine
def _relink(b: Breeder) -> None:
    """Delete one port's link, and add another."""
    module = b.genome.modules[below(b.random, len(b.genome.modules))]
    _random_module(b, module.model)
    old, new = (module.targets, b.module.targets) if below(b.random, 2) else (module.sources, b.module.sources)
    port = below(b.random, len(old))
    old[port] = new[port]


@routine
def _change_model(b: Breeder) -> None:
    """Make a module a copy of another model-module."""
    module = b.genome.modules[below(b.random, len(b.genome.modules))]
    model = _some_model(b, _ports(b.genome.models[module.model]))
    if model != NONE:
        module.model = model


@routine
def _copy_model(b: Breeder) -> None:
    """Give a module that shares its model-module one of its own, which can then diverge."""
    module = b.genome.modules[below(b.random, len(b.genome.modules))]
    if copies_of(b.genome, module.model) > 1:
        b.model = b.genome.models[module.model]
        christen(b, b.model.lineage.kind)
        model = _enlist(b, b.model)
        if model != NONE:
            module.model = model


@routine
def cross(b: Breeder) -> None:
    """Take whole model-modules from `b.mate`.

    Each lineage that both have comes from either. One that only the mate uses replaces a model-module with the
    same ports, or joins the list for a later mutation to use.
    """
    models, mate = b.genome.models, b.mate
    for index in range(len(models)):
        theirs = find_lineage(mate, models[index].lineage) if bits(b.random, 1) else NONE
        if theirs >= 0 and _ports(mate.models[theirs]) == _ports(models[index]):
            models[index] = mate.models[theirs]
    offered = mate.models[mate.modules[below(b.random, len(mate.modules))].model]
    if find_lineage(b.genome, offered.lineage) >= 0:
        return
    _list_models(b, _ports(offered))
    if len(b.listed) and bits(b.random, 1):
        models[choice(b.random, b.listed)] = offered
    else:
        _enlist(b, offered)

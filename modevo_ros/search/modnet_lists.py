"""ModNet's operators on a chromosome's three lists (the paper's section 1.2).

Each takes a valid chromosome and gives one. An operator that finds nothing to work on, or that would pass a limit,
changes nothing.
"""

import itertools
import re
from collections.abc import Sequence
from random import Random

from modevo_ros.networks.modnet.chromosome import Chromosome, Links, Model
from modevo_ros.networks.modnet.network import ModularNetwork
from modevo_ros.networks.modnet.notation import Blueprint
from modevo_ros.networks.modnet.pattern import Route
from modevo_ros.search.algorithm import Draw
from modevo_ros.search.modnet_grouping import group
from modevo_ros.search.modnet_models import Workshop

# Ours.
REUSE = 0.3  # chance that a new module copies a model-module of the list, and not a new one from the pool
FOLLOW_PATTERN = 0.8  # chance that it goes where the pattern suggests

_BIRTH = re.compile(r"_g\d+(i\d+)?_\d+$")


class Breeder:
    """The operators, with the random numbers of one generation."""

    def __init__(self, network: ModularNetwork, draw: Draw) -> None:
        self.network, self.limit = network, network.architecture.max_modules
        self.pool = network.architecture.pool.modules
        self.random = Random(",".join(map(str, draw)))
        self.workshop = Workshop(network.architecture, self.random)
        self._birth = f"g{draw.generation}" + (f"i{draw.island}" if draw.island else "")
        self._serial = itertools.count(1)
        self.list_mutations = (
            self.add_module,
            self.add_module,
            self.insert_module,
            self.remove_module,
            self.remove_module,
            self.relink,
            self.change_model,
            self.copy_model,
            self.add_model,
            self.remove_model,
        )

    def _name(self, kind: str, genome: Chromosome) -> str:
        """A new lineage's, such as `d_g12_3`: the third of generation 12, from the pool's `d`."""
        names = (f"{_BIRTH.sub('', kind)[:32]}_{self._birth}_{serial}" for serial in self._serial)
        return next(name for name in names if all(model.name != name for model in genome.models))

    def _enlist(self, genome: Chromosome, model: Model) -> tuple[Chromosome, int | None]:
        """Add a model-module and give its index. In a full list it takes the place of an unused one."""
        if len(genome.models) < self.limit:
            return genome._replace(models=(*genome.models, model)), len(genome.models)
        unused = next((index for index in range(len(genome.models)) if index not in genome.modules), None)
        return (genome, None) if unused is None else (genome.with_model(unused, model), unused)

    def _draw(self, genome: Chromosome, candidates: Sequence[Blueprint]) -> tuple[Chromosome, int | None]:
        blueprint = self.random.choice(candidates)
        return self._enlist(genome, self.workshop.draw(blueprint, self._name(blueprint.name, genome)))

    def _some_model(self, genome: Chromosome, ports: tuple[int, int] | None) -> tuple[Chromosome, int | None]:
        """One of the list or a new one, with these ports or with any."""
        listed = [index for index, model in enumerate(genome.models) if ports in (None, model.shape.ports)]
        candidates = [blueprint for blueprint in self.pool if ports in (None, blueprint.shape.ports)]
        if listed and (not candidates or self.random.random() < REUSE):
            return genome, self.random.choice(listed)
        return self._draw(genome, candidates) if candidates else (genome, None)

    def _junctions(self, genome: Chromosome) -> list[int]:
        return sorted(
            {n for links in genome.links for n in links.sources + links.targets if n >= self.network.motors.stop}
        )

    def _pick(self, neurons: Sequence[int], count: int) -> tuple[int, ...]:
        """Different ones, as far as there are enough."""
        chosen = self.random.sample(neurons, min(count, len(neurons)))
        return tuple(chosen[index % len(chosen)] for index in range(count))

    def _random_links(self, genome: Chromosome, model: int) -> Links:
        shape, targets = genome.models[model].shape, [*self.network.motors, *self._junctions(genome)]
        return Links(self._pick([*self.network.sensors, *targets], shape.inputs), self._pick(targets, shape.outputs))

    def _follow(self, genome: Chromosome, model: int | None, route: Route) -> Chromosome:
        if model is not None and len(genome.modules) + len(route.links) <= self.limit:
            for links in route.links:
                genome = genome.with_module(model, links)
        return genome

    def founder(self) -> Chromosome:
        """A module on each line of the pattern. Without one, enough modules to touch each input and output."""
        genome = Chromosome((), (), ())
        for route in self.network.routes:
            genome = self._follow(*self._draw(genome, route.candidates), route)
        if genome.modules:
            return genome
        sensors, motors = self.network.sensors, self.network.motors
        count = min(max(len(sensors), len(motors)), self.limit)
        for sensor, motor in zip(self._pick(sensors, count), self._pick(motors, count), strict=True):
            genome, _ = self._draw(genome, self.pool)
            shape = genome.models[-1].shape
            sources = self._pick([n for n in sensors if n != sensor] or sensors, shape.inputs - 1)
            targets = self._pick([n for n in motors if n != motor] or motors, shape.outputs - 1)
            genome = genome.with_module(len(genome.models) - 1, Links((sensor, *sources), (motor, *targets)))
        return genome

    def add_module(self, genome: Chromosome) -> Chromosome:
        if len(genome.modules) >= self.limit:
            return genome
        if self.network.routes and self.random.random() < FOLLOW_PATTERN:
            route = self.random.choice(self.network.routes)
            if self.random.random() < REUSE:
                return self._follow(*self._some_model(genome, route.candidates[0].shape.ports), route)
            return self._follow(*self._draw(genome, route.candidates), route)
        genome, model = self._some_model(genome, None)
        return genome if model is None else genome.with_module(model, self._random_links(genome, model))

    def insert_module(self, genome: Chromosome) -> Chromosome:
        """Put a module between another's output and the neuron that it drove, through a new junction."""
        if len(genome.modules) >= self.limit:
            return genome
        genome, model = self._some_model(genome, None)
        if model is None:
            return genome
        taken = self._junctions(genome)
        junction = next(neuron for neuron in itertools.count(self.network.motors.stop) if neuron not in taken)
        module, links = self.random.randrange(len(genome.modules)), self._random_links(genome, model)
        sources, targets = genome.links[module]
        port = self.random.randrange(len(targets))
        before = Links(sources, _replaced(targets, port, junction))
        after = Links((junction, *links.sources[1:]), (targets[port], *links.targets[1:]))
        return genome._replace(links=_replaced(genome.links, module, before)).with_module(model, after)

    def remove_module(self, genome: Chromosome) -> Chromosome:
        """Its model-module goes too, if it was the last copy."""
        if len(genome.modules) == 1:
            return genome
        module = self.random.randrange(len(genome.modules))
        model = genome.modules[module]
        return genome.without_model(model) if genome.modules.count(model) == 1 else genome.without_modules(module)

    def relink(self, genome: Chromosome) -> Chromosome:
        """Delete one port's link, and add another."""
        module = self.random.randrange(len(genome.modules))
        old, new = genome.links[module], self._random_links(genome, genome.modules[module])
        side = self.random.randrange(2)
        port = self.random.randrange(len(old[side]))
        links = Links(*_replaced(old, side, _replaced(old[side], port, new[side][port])))
        return genome._replace(links=_replaced(genome.links, module, links))

    def change_model(self, genome: Chromosome) -> Chromosome:
        """Make a module a copy of another model-module."""
        module = self.random.randrange(len(genome.modules))
        genome, model = self._some_model(genome, genome.models[genome.modules[module]].shape.ports)
        return genome if model is None else genome._replace(modules=_replaced(genome.modules, module, model))

    def copy_model(self, genome: Chromosome) -> Chromosome:
        """Give a module that shares its model-module one of its own, which can then diverge."""
        module = self.random.randrange(len(genome.modules))
        if genome.modules.count(genome.modules[module]) == 1:
            return genome
        shared = genome.models[genome.modules[module]]
        genome, model = self._enlist(genome, shared._replace(name=self._name(shared.name, genome)))
        return genome if model is None else genome._replace(modules=_replaced(genome.modules, module, model))

    def add_model(self, genome: Chromosome) -> Chromosome:
        return self._draw(genome, self.pool)[0]

    def remove_model(self, genome: Chromosome) -> Chromosome:
        """Drop the model-modules that no module uses."""
        for model in reversed(range(len(genome.models))):
            if model not in genome.modules:
                genome = genome.without_model(model)
        return genome

    def group(self, genome: Chromosome) -> Chromosome:
        """Make a supra-module of two modules that are in series, or that read the same neuron."""
        first = self.random.randrange(len(genome.modules))
        read = set(genome.links[first].sources)
        near = [i for i, links in enumerate(genome.links) if i != first and read & {*links.sources, *links.targets}]
        if not near:
            return genome
        members = (first, self.random.choice(near))
        grouped = group(genome, members, self._name("supra", genome), self.network.motors.stop)
        return grouped if len(grouped.models) <= self.limit else genome

    def cross(self, genome: Chromosome, mate: Chromosome) -> Chromosome:
        """Take whole model-modules from `mate`.

        Each lineage that both have comes from either. One that only the mate uses replaces a model-module with the
        same ports, or joins the list for a later mutation to use.
        """
        theirs = {model.name: model for model in mate.models}
        bits = self.random.getrandbits
        models = [theirs.pop(own.name, own) for own in genome.models]
        pairs = zip(genome.models, models, strict=True)
        models = [other if bits(1) and other.shape.ports == own.shape.ports else own for own, other in pairs]
        genome = Chromosome(tuple(models), genome.modules, genome.links)
        offered = mate.models[self.random.choice(mate.modules)]
        if offered.name not in theirs:
            return genome
        fitting = [index for index, model in enumerate(models) if model.shape.ports == offered.shape.ports]
        if fitting and bits(1):
            return genome.with_model(self.random.choice(fitting), offered)
        return self._enlist(genome, offered)[0]


def _replaced(items: tuple, index: int, item: object) -> tuple:
    return (*items[:index], item, *items[index + 1 :])

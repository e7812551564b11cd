"""ModNet's operators within one model-module: drawing it from the pool, and mutating its genes and structure."""

from random import Random

from modevo_ros.networks.modnet.chromosome import MAX_SYNAPSES, NO_LAG, UNIT_SLOPE, Connection, Model
from modevo_ros.networks.modnet.network import Modnet
from modevo_ros.networks.modnet.notation import Blueprint

# Ours: where genes start when the pool leaves them open.
FIRST_SLOPES = range(UNIT_SLOPE - 48, UNIT_SLOPE + 49)  # 1/4 to 4
FIRST_TIME_CONSTANTS = range(1, 129)  # up to 16 updates
FIRST_RESHAPES = 4  # at most, for a module of unspecified structure


class Workshop:
    """Makes and changes model-modules within the limits of `settings`."""

    def __init__(self, settings: Modnet, random: Random) -> None:
        self.settings, self.random = settings, random

    def _slope(self) -> int:
        return self.random.choice(FIRST_SLOPES) if self.settings.slopes else UNIT_SLOPE

    def _time_constant(self) -> int:
        return self.random.choice(FIRST_TIME_CONSTANTS) if self.settings.time_constants else NO_LAG

    def draw(self, blueprint: Blueprint, name: str) -> Model:
        shape = blueprint.shape
        model = Model(
            name,
            shape,
            bytes(map(self.random.choice, blueprint.weights)),
            bytes(self._slope() if gene is None else gene for gene in blueprint.slopes),
            bytes(self._time_constant() if gene is None else gene for gene in blueprint.time_constants),
            blueprint.open,
        )
        if not shape.connections:
            for port in range(max(shape.ports)):
                model = self._connect(model, port % shape.inputs, shape.inputs + port % shape.outputs)
            for _ in range(self.random.randint(0, FIRST_RESHAPES)):
                model = self.random.choice((self._add_neuron, self._add_connection))(model)
        return model

    def mutate(self, model: Model, rate: float, creep: bool) -> Model:
        """Change each gene with probability `rate`: flip one of its bits, or `creep` by a step of any scale."""
        name, shape, weights, slopes, time_constants, is_open = model
        weights = self._mutate(weights, rate, creep)
        if self.settings.slopes:
            slopes = self._mutate(slopes, rate, creep)
        if self.settings.time_constants:
            time_constants = self._mutate(time_constants, rate, creep)
        return Model(name, shape, weights, slopes, time_constants, is_open)

    def _mutate(self, genes: bytes, rate: float, creep: bool) -> bytes:
        chance, bits = self.random.random, self.random.getrandbits
        changed = bytearray(genes)
        for index, gene in enumerate(genes):
            if chance() < rate:
                scale = bits(3)
                if creep:
                    step = 1 + bits(scale)
                    changed[index] = min(gene + step, 255) if bits(1) else max(gene - step, 0)
                else:
                    changed[index] ^= 1 << scale
        return bytes(changed)

    def reshape(self, model: Model) -> Model:
        """One structural mutation. One that would pass a limit changes nothing."""
        changes = (self._add_connection, self._remove_connection, self._add_neuron, self._remove_neuron, self._untie)
        return self.random.choice(changes)(model)

    def _connect(self, model: Model, source: int, target: int) -> Model:
        shape, new = model.shape, Connection(source, ((target, 1),))
        if new in shape.connections or shape.synapses >= MAX_SYNAPSES:
            return model
        shape = shape._replace(connections=(*shape.connections, new))
        return model._replace(shape=shape, weights=model.weights + self.random.randbytes(1))

    def _add_connection(self, model: Model) -> Model:
        shape = model.shape
        return self._connect(
            model, self.random.randrange(shape.neurons), self.random.randrange(shape.inputs, shape.neurons)
        )

    def _remove_connection(self, model: Model) -> Model:
        count = len(model.weights)
        return _keep(model, [*range(gone := self.random.randrange(count)), *range(gone + 1, count)])

    def _add_neuron(self, model: Model) -> Model:
        """A second, longer path beside a connection."""
        shape = model.shape
        if shape.hidden >= self.settings.max_hidden or shape.synapses + 2 > MAX_SYNAPSES:
            return model
        source, targets = self.random.choice(shape.connections)
        grown = model._replace(
            shape=shape._replace(hidden=shape.hidden + 1),
            slopes=model.slopes + bytes([self._slope()]),
            time_constants=model.time_constants + bytes([self._time_constant()]),
        )
        return self._connect(self._connect(grown, source, shape.neurons), shape.neurons, targets[0][0])

    def _remove_neuron(self, model: Model) -> Model:
        shape = model.shape
        if not shape.hidden:
            return model
        gone = self.random.randrange(shape.first_hidden, shape.neurons)
        apart = [i for i, (a, ends) in enumerate(shape.connections) if a != gone and all(b != gone for b, _ in ends)]
        if not apart:
            return model
        rest = _keep(model, apart)
        connections = tuple(
            Connection(source - (source > gone), tuple((end - (end > gone), sign) for end, sign in ends))
            for source, ends in rest.shape.connections
        )
        slope, lag = gone - shape.inputs, gone - shape.first_hidden
        return rest._replace(
            shape=shape._replace(hidden=shape.hidden - 1, connections=connections),
            slopes=model.slopes[:slope] + model.slopes[slope + 1 :],
            time_constants=model.time_constants[:lag] + model.time_constants[lag + 1 :],
        )

    def _untie(self, model: Model) -> Model:
        """Give each target of a shared weight its own, so that identical or opposite outputs can part."""
        shape, index = model.shape, self.random.randrange(len(model.weights))
        source, targets = shape.connections[index]
        parted = tuple(Connection(source, (target,)) for target in targets)
        return model._replace(
            shape=shape._replace(connections=shape.connections[:index] + parted + shape.connections[index + 1 :]),
            weights=model.weights[:index] + model.weights[index : index + 1] * len(parted) + model.weights[index + 1 :],
        )


def _keep(model: Model, connections: list[int]) -> Model:
    """With only these connections, unless that leaves none."""
    if not connections:
        return model
    shape = model.shape._replace(connections=tuple(model.shape.connections[index] for index in connections))
    return model._replace(shape=shape, weights=bytes(model.weights[index] for index in connections))

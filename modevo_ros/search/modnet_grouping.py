"""Supra-modules, which the paper's conclusion proposes: several modules become one, and are inherited whole."""

from collections.abc import Sequence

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
)


def group(genome: Chromosome, members: Sequence[int], name: str, first_junction: int) -> Chromosome:
    """Replace the modules `members` by one that computes the same, unless it would be too large.

    Ports on one neuron merge, if their slopes agree. A junction that only the members use becomes a hidden neuron.
    """
    parts = [(genome.models[genome.modules[member]], genome.links[member]) for member in members]
    rest = genome.without_modules(*members)
    outside = {neuron for links in rest.links for neuron in links.sources + links.targets}
    read = list(dict.fromkeys(neuron for _, links in parts for neuron in links.sources))
    driven = list(
        dict.fromkeys(end for model, links in parts for end in zip(links.targets, model.slopes, strict=False))
    )
    drivers = [neuron for neuron, _ in driven]
    inner = {n for n in read if n >= first_junction and n not in outside and drivers.count(n) == 1}
    inputs = [neuron for neuron in read if neuron not in inner]
    outputs = [end for end in driven if end[0] not in inner]
    joints = [end for end in driven if end[0] in inner]

    number_of_end = {end: number for number, end in enumerate(outputs + joints, len(inputs))}
    number_of_source = {neuron: number_of_end[neuron, slope] for neuron, slope in joints}
    number_of_source |= {neuron: number for number, neuron in enumerate(inputs)}
    slopes, time_constants = bytes(slope for _, slope in outputs + joints), bytes([NO_LAG] * len(joints))
    connections = []
    for model, links in parts:
        first = len(inputs) + len(slopes)
        numbers = [
            *(number_of_source[neuron] for neuron in links.sources),
            *(number_of_end[end] for end in zip(links.targets, model.slopes, strict=False)),
            *range(first, first + model.shape.hidden),
        ]
        for source, ends in model.shape.connections:
            connections.append(Connection(numbers[source], tuple((numbers[end], sign) for end, sign in ends)))
        slopes += model.slopes[model.shape.outputs :]
        time_constants += model.time_constants

    shape = Shape(len(inputs), len(outputs), len(time_constants), tuple(connections))
    fits = min(shape.ports) > 0 and max(shape.ports) <= MAX_PORTS
    if not fits or shape.hidden > MAX_HIDDEN or shape.synapses > MAX_SYNAPSES:
        return genome
    weights, is_open = b"".join(model.weights for model, _ in parts), any(model.open for model, _ in parts)
    supra = Model(name, shape, weights, slopes, time_constants, is_open)
    links = Links(tuple(inputs), tuple(neuron for neuron, _ in outputs))
    grouped = rest._replace(models=(*rest.models, supra)).with_module(len(rest.models), links)
    for unused in sorted({genome.modules[member] for member in members} - set(rest.modules), reverse=True):
        grouped = grouped.without_model(unused)
    return grouped

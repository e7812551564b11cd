"""All that the operators share while they breed one generation: the settings, the pool, and room to work in."""

import functools
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from modevo_ros.kernels.layout import Index, Stack
from modevo_ros.networks.modnet.chromosome import (
    MAX_JUNCTIONS,
    MAX_MODULES,
    MAX_POOL,
    MAX_PORTS,
    MAX_SYNAPSES,
    MAX_TASK_PORTS,
)
from modevo_ros.networks.modnet.network import ModularNetwork
from modevo_ros.networks.modnet.notation import Blueprint
from modevo_ros.networks.modnet.population import model_words, module_words, stack_of, stack_of_records
from modevo_ros.networks.modnet.records import GenomeRecord, Lineage, ModelRecord, ModuleRecord
from modevo_ros.search.modnet.twister import Twister

UNSET = -1  # a gene that the pool leaves open


class BlueprintRecord:
    model: ModelRecord  # with each weight at its lowest
    spans: Annotated[Stack[Index], MAX_SYNAPSES]  # how many genes each weight may start with


class RouteRecord:
    first_line: Index  # in `Stock.lines`
    lines: Index
    candidates: Annotated[Stack[Index], MAX_POOL]


class Stock:
    """The network's settings. Neurons from `first_sensor` may be read, and those from `first_motor` driven."""

    max_modules: Index
    max_hidden: Index
    slopes: Index
    time_constants: Index
    first_sensor: Index
    first_motor: Index
    first_junction: Index
    supra_kind: Index
    pool: Annotated[Stack[BlueprintRecord], MAX_POOL]
    routes: Annotated[Stack[RouteRecord], MAX_MODULES]
    lines: Annotated[Stack[ModuleRecord], MAX_MODULES]


class Grouping:
    """Two modules' neurons. An end is a driven neuron with its slope: 256 · neuron + gene."""

    read: Annotated[Stack[Index], 2 * MAX_PORTS]
    ends: Annotated[Stack[Index], 2 * MAX_PORTS]
    inputs: Annotated[Stack[Index], 2 * MAX_PORTS]
    driven: Annotated[Stack[Index], 2 * MAX_PORTS]  # the ends that are outputs, then those that are hidden


class Breeder:
    random: Twister
    newest: Lineage  # of the last model-module to be born
    stock: Stock
    genome: GenomeRecord  # the child
    mate: GenomeRecord
    model: ModelRecord  # one that is not in the list yet
    module: ModuleRecord  # likewise
    founding: Annotated[Stack[Index], 2 * MAX_MODULES]
    listed: Annotated[Stack[Index], MAX_MODULES]
    candidates: Annotated[Stack[Index], 1 + MAX_TASK_PORTS + MAX_JUNCTIONS]
    grouping: Grouping


@functools.lru_cache(maxsize=8)
def stock_words(network: ModularNetwork) -> NDArray[np.int32]:
    """A packed `Stock`."""
    settings, pool = network.architecture, network.architecture.pool.modules
    routes: list[list[int]] = []
    lines: list[list[int]] = []
    for route in network.routes:
        routes.append([len(lines), len(route.links), *stack_of([pool.index(each) for each in route.candidates])])
        lines += [module_words(0, links) for links in route.links]
    return np.array(
        [
            *(settings.max_modules, settings.max_hidden, settings.slopes, settings.time_constants),
            *(network.sensors.start, network.motors.start, network.motors.stop),
            network.lineages.numbers("supra")[0],
            *stack_of_records([_blueprint_words(network, blueprint) for blueprint in pool]),
            *stack_of_records(routes),
            *stack_of_records(lines),
        ],
        np.int32,
    )


def _blueprint_words(network: ModularNetwork, blueprint: Blueprint) -> list[int]:
    name, shape, weights, *others, is_open = blueprint
    genes = [[UNSET if gene is None else gene for gene in genes] for genes in others]
    model = model_words(network.lineages.numbers(name), shape, is_open, [span.start for span in weights], *genes)
    return model + stack_of([len(span) for span in weights])

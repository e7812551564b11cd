"""ModNet's operators over whole populations: all that a search needs of them.

Each individual has its own random numbers, from the `Draw` and its place in the result. So a call depends on nothing
but its arguments, and a search must give each call another `Draw`.
"""

import functools

import numpy as np

from modevo_ros.errors import ModevoError
from modevo_ros.kernels.values import Packed, for_each, pack, routine
from modevo_ros.kernels.values.draws import chance, mixed, stream
from modevo_ros.kernels.values.packing import count_records
from modevo_ros.networks.modnet.chromosome import Chromosome, Lineage
from modevo_ros.networks.modnet.network import ModularNetwork
from modevo_ros.networks.modnet.population import Population
from modevo_ros.search.algorithm import Draw
from modevo_ros.search.modnet.bootstrapping import create_founder
from modevo_ros.search.modnet.lineages import Cohort, lineages_in_use, name_newborns
from modevo_ros.search.modnet.operators import crossover, mutation
from modevo_ros.search.modnet.settings import Rates, Stock


def create_founders(network: ModularNetwork, count: int, draw: Draw) -> Population:
    """Return `count` random chromosomes, from the network's pool and connectivity pattern."""
    nobody = np.array([_NOBODY] * count, object)
    return _make_cohort(network, nobody, nobody, Rates(), draw)


def breed(network: ModularNetwork, parents: Population, mates: Population, rates: Rates, draw: Draw) -> Population:
    """Return one child for each parent and the mate at the same index: by chance their crossover, then a mutation."""
    if len(parents) != len(mates):
        raise ModevoError(f"{len(parents)} parents need as many mates, not {len(mates)}.")
    return _make_cohort(network, parents.packed, mates.packed, rates, draw)


def count_lineages(population: Population) -> dict[str, int]:
    """Return how many chromosomes have a module of each lineage, by its name."""
    counts = count_records(Lineage, for_each(lineages_in_use, population.packed))
    return {lineage.name: count for lineage, count in counts.items()}


def key_of(draw: Draw) -> int:
    """Return the key of a draw's random streams. Individuals take the streams from 0 up, and a search those below 0."""
    return int(mixed(mixed(draw.seed, draw.generation), draw.island))


_NOBODY = pack(Chromosome, Chromosome((), (), ()))  # a founder's parent


def _make_cohort(network: ModularNetwork, parents: Packed, mates: Packed, rates: Rates, draw: Draw) -> Population:
    """Return a new individual for each packed parent and mate, from one call of the compiled `make_individual`."""
    cohort = pack(Cohort, Cohort(key_of(draw), draw.generation, draw.island, len(parents)))
    shared = cohort, pack(Rates, rates), _packed_stock(network)
    return Population(for_each(make_individual, np.arange(len(parents)), parents, mates, *shared))


@functools.lru_cache(maxsize=8)
def _packed_stock(network: ModularNetwork) -> bytes:
    return pack(Stock, Stock.of(network))


@routine
def make_individual(
    individual: int, parent: Chromosome, mate: Chromosome, cohort: Cohort, rates: Rates, stock: Stock
) -> Chromosome:
    """Return a child, or a founder if the parent has no modules.

    One routine does both, so that what they share is compiled only once.
    """
    random = stream(mixed(cohort.key, individual))
    if not parent.modules:
        child = create_founder(stock, random)
    else:
        child = crossover(parent, mate, stock, random) if chance(random, rates.crossover) else parent
        child = mutation(child, rates, stock, random)
    return name_newborns(child, individual, cohort)

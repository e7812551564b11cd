"""The kernels that breed a generation of packed chromosomes, and list its lineages."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from modevo_ros.kernels.compiling import kernel, routine
from modevo_ros.kernels.layout import layout_of
from modevo_ros.kernels.memory import address_of, pointer_cast
from modevo_ros.kernels.packing import pack_record, unpack_record, with_room
from modevo_ros.networks.modnet.lineages import NO_ALIAS
from modevo_ros.networks.modnet.network import ModularNetwork
from modevo_ros.networks.modnet.population import Population
from modevo_ros.networks.modnet.records import GenomeRecord, Lineage, is_first_copy
from modevo_ros.search.algorithm import Draw
from modevo_ros.search.modnet.breeder import Breeder, stock_words
from modevo_ros.search.modnet.grouping import group
from modevo_ros.search.modnet.lists import cross, found, restructure
from modevo_ros.search.modnet.models import mutate_genes, reshape
from modevo_ros.search.modnet.twister import Twister, chance, twister_state

Packed = NDArray[np.int32]
Integers = NDArray[np.int64]

_BREEDER_SIZE, _GENOME_SIZE, _LINEAGE_SIZE = (layout_of(record).size for record in (Breeder, GenomeRecord, Lineage))
_breeder_at, _genome_at = pointer_cast(layout_of(Breeder)), pointer_cast(layout_of(GenomeRecord))


class Rates(NamedTuple):
    """The settings of `ModnetSearch` with these names. With a `tournament` of 0, the first parent alone breeds."""

    tournament: int
    crossover: float
    mutation: float
    creep: bool
    restructure: float
    reshape: float
    override: float
    group: float


def breed(network: ModularNetwork, ranked: Population, kept: int, size: int, rates: Rates, draw: Draw) -> Population:
    """The first `kept` of `ranked`, and children of all of them, up to `size`. With no parents, founders."""
    scratch, state = np.empty(_BREEDER_SIZE, np.int32), twister_state(",".join(map(str, draw)))
    scratch[: len(state)] = np.frombuffer(state, np.int32)  # `Breeder.random`
    words, starts = np.empty(len(ranked.words) + 2 * _GENOME_SIZE, np.int32), np.empty(size, np.int64)
    offspring = np.zeros(len(ranked), np.int64)
    words, used = _breed(
        scratch, stock_words(network), *draw[1:], rates, ranked.words, ranked.starts, kept, offspring, words, starts
    )
    return Population(words[:used].copy(), starts, network.lineages)


@kernel
def _breed(
    scratch: Packed,
    stock: Packed,
    generation: int,
    island: int,
    rates: Rates,
    parents: Packed,
    ranked: Integers,
    kept: int,
    offspring: Integers,
    words: Packed,
    starts: Integers,
) -> tuple[Packed, int]:
    b = _breeder_at(address_of(scratch))
    unpack_record(b.stock, stock, 0)
    b.newest.alias, b.newest.generation, b.newest.island, b.newest.serial = NO_ALIAS, generation, island, 0
    for _ in range(len(starts) - kept if len(ranked) else 0):
        offspring[_rank(b.random, len(ranked), rates.tournament)] += 1
    used = parent = 0
    for child in range(len(starts)):
        if not len(ranked):
            found(b)
        elif child < kept:
            unpack_record(b.genome, parents, ranked[child])
        else:
            while not offspring[parent]:
                parent += 1
            offspring[parent] -= 1
            unpack_record(b.genome, parents, ranked[parent])
            if rates.tournament and chance(b.random) < rates.crossover:
                unpack_record(b.mate, parents, ranked[_rank(b.random, len(ranked), rates.tournament)])
                cross(b)
            _mutate(b, rates)
        words = with_room(words, used, _GENOME_SIZE)
        starts[child], used = used, pack_record(b.genome, words, used)
    return words, used


@routine
def _rank(random: Twister, count: int, tournament: int) -> int:
    best = 1.0 if tournament else 0.0
    for _ in range(tournament):
        best = min(best, chance(random))
    return int(count * best)


@routine
def _mutate(b: Breeder, rates: Rates) -> None:
    """Only the model-modules that are in use mutate."""
    genome = b.genome
    for index in range(len(genome.modules)):
        if is_first_copy(genome, index):
            model = genome.models[genome.modules[index].model]
            mutate_genes(b, model, rates.mutation, rates.creep)
            if chance(b.random) < (rates.reshape if model.open else rates.override):
                reshape(b, model)
    if chance(b.random) < rates.restructure:
        restructure(b)
    if chance(b.random) < rates.group:
        group(b)


def lineages_in_use(population: Population) -> Packed:
    """A row of numbers for each model-module of each genome, if a module is a copy of it."""
    rows = np.empty(len(population.words), np.int32)
    rows, used = _lineages(np.empty(_GENOME_SIZE, np.int32), population.words, population.starts, rows)
    return rows[:used].reshape(-1, _LINEAGE_SIZE)


@kernel
def _lineages(scratch: Packed, words: Packed, starts: Integers, rows: Packed) -> tuple[Packed, int]:
    genome, used = _genome_at(address_of(scratch)), 0
    for start in starts:
        unpack_record(genome, words, start)
        rows = with_room(rows, used, len(genome.modules) * _LINEAGE_SIZE)
        for index in range(len(genome.modules)):
            if is_first_copy(genome, index):
                used = pack_record(genome.models[genome.modules[index].model].lineage, rows, used)
    return rows, used

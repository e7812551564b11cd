"""Many chromosomes in one array of packed `GenomeRecord`s, where kernels breed and decode them."""

import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from modevo_ros.kernels.layout import layout_of
from modevo_ros.networks.modnet.chromosome import Chromosome, Connection, Links, Model, Shape
from modevo_ros.networks.modnet.lineages import Lineages
from modevo_ros.networks.modnet.records import Lineage, Synapse
from modevo_ros.networks.network import Batch, starts_of

_LINEAGE, _SYNAPSE = layout_of(Lineage).size, layout_of(Synapse).size


@dataclass(frozen=True, eq=False)
class Population(Sequence[Chromosome]):
    words: NDArray[np.int32]
    starts: NDArray[np.int64]  # where each chromosome lies in `words`
    lineages: Lineages
    batch: Batch | None = None  # if it has been decoded

    @classmethod
    def of(cls, genomes: Iterable[Any], lineages: Lineages) -> Self:
        packed = [_genome_words(genome, lineages) for genome in genomes]
        return cls(np.fromiter(itertools.chain(*packed), np.int32), starts_of(packed), lineages)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        words = [part.words for part in parts]
        starts = [part.starts + first for part, first in zip(parts, starts_of(words), strict=True)]
        return cls(np.concatenate(words), np.concatenate(starts), parts[0].lineages)

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, index: Any) -> Any:
        """A `Chromosome`, or for a slice or an array of indices a `Population`."""
        starts, batch = self.starts[index], self.batch
        if not starts.ndim:
            return _read_genome(iter(self.words[starts:].data), self.lineages)
        if batch:
            batch = Batch(batch.code, batch.code_start[index], batch.weights, batch.weight_start[index])
        return Population(self.words, starts, self.lineages, batch)


def stack_of(items: Sequence[int]) -> list[int]:
    """A packed `Stack[Index]`."""
    return [len(items), *items]


def stack_of_records(records: Sequence[Sequence[int]]) -> list[int]:
    return [len(records), *itertools.chain(*records)]


def model_words(lineage: Sequence[int], shape: Shape, is_open: bool, *genes: Sequence[int]) -> list[int]:
    """A packed `ModelRecord`. `genes` are its weights, slopes and time constants."""
    synapses = [(source, *end, index) for index, (source, ends) in enumerate(shape.connections) for end in ends]
    return [*lineage, *shape.ports, is_open, *stack_of_records(synapses), *itertools.chain(*map(stack_of, genes))]


def module_words(model: int, links: Links) -> list[int]:
    """A packed `ModuleRecord`."""
    return [model, *stack_of(links.sources), *stack_of(links.targets)]


def _genome_words(genome: Chromosome, lineages: Lineages) -> list[int]:
    models = [
        model_words(lineages.numbers(name), shape, is_open, *genes) for name, shape, *genes, is_open in genome.models
    ]
    return stack_of_records(models) + stack_of_records(list(map(module_words, genome.modules, genome.links)))


def _take(words: Iterator[int], count: int | None = None) -> tuple[int, ...]:
    """That many, or else a stack's items."""
    return tuple(itertools.islice(words, next(words) if count is None else count))


@functools.lru_cache(maxsize=1024)
def _connections(synapses: tuple[int, ...]) -> tuple[Connection, ...]:
    """From the fields of each `Synapse`. A population has far fewer structures than model-modules."""
    sources, targets, signs, numbers = (synapses[field::_SYNAPSE] for field in range(_SYNAPSE))
    ends: dict[tuple[int, int], list[tuple[int, int]]] = {}
    for source, target, sign, number in zip(sources, targets, signs, numbers, strict=True):
        ends.setdefault((number, source), []).append((target, sign))
    return tuple(Connection(source, tuple(each)) for (_, source), each in ends.items())


def _read_model(words: Iterator[int], lineages: Lineages) -> Model:
    lineage, (inputs, outputs, is_open) = _take(words, _LINEAGE), _take(words, 3)
    connections = _connections(_take(words, _SYNAPSE * next(words)))
    weights, slopes, time_constants = (bytes(_take(words)) for _ in range(3))
    shape = Shape(inputs, outputs, len(time_constants), connections)
    return Model(lineages.name(lineage), shape, weights, slopes, time_constants, bool(is_open))


def _read_genome(words: Iterator[int], lineages: Lineages) -> Chromosome:
    models = tuple(_read_model(words, lineages) for _ in range(next(words)))
    modules = [(next(words), Links(_take(words), _take(words))) for _ in range(next(words))]
    return Chromosome(models, tuple(model for model, _ in modules), tuple(links for _, links in modules))

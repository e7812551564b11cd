"""Many chromosomes in the packed form that kernels breed and decode."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from modevo_ros.kernels.values import Packed, pack, unpack
from modevo_ros.networks.modnet.chromosome import Chromosome


@dataclass(frozen=True, eq=False)
class Population(Sequence[Chromosome]):
    """An immutable sequence of packed chromosomes. Taking, replacing and joining copy only references."""

    packed: Packed  # of shape (chromosomes,)

    @classmethod
    def of(cls, genomes: Iterable[Any]) -> "Population":
        """Return these chromosomes as a population. A population is returned as it is."""
        if isinstance(genomes, Population):
            return genomes
        return cls(np.array([pack(Chromosome, genome) for genome in genomes], object))

    @classmethod
    def joined(cls, parts: Sequence["Population"]) -> Self:
        """Return one population with the members of all `parts`, in order."""
        return cls(np.concatenate([part.packed for part in parts]))

    def __len__(self) -> int:
        return len(self.packed)

    def __getitem__(self, index: Any) -> Any:
        """Return a `Chromosome`, or a `Population` for a slice, an array of indices or a mask."""
        taken = self.packed[index]
        return unpack(Chromosome, taken) if isinstance(taken, bytes) else Population(taken)

    def replaced(self, indices: NDArray[np.intp] | NDArray[np.bool_] | slice, members: "Population") -> "Population":
        """Return a population that has `members`, in order, in place of those at `indices`."""
        packed = self.packed.copy()
        packed[indices] = members.packed
        return Population(packed)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the chromosomes themselves, since another process cannot read the packed names."""
        return Population.of, (list(self),)

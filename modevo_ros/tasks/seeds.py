"""Episode seeds. A seed's top two bits say what it is for, so training, selection and test episodes never meet."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from modevo_ros.kernels.chance import mix
from modevo_ros.kernels.compiling import kernel

MAX_SEED = 2**63 - 1
PURPOSE_SHIFT = 30

Seeds = NDArray[np.uint32]


class Purpose(IntEnum):
    TRAINING = 0
    SELECTION = 1
    TEST = 2
    CULLING = 3  # of islands


@kernel
def _seeds(purpose: int, seed: int, generation: int, genomes: int, episodes: int, group: int) -> Seeds:
    seeds = np.empty((genomes, episodes), np.uint32)
    for genome in range(genomes):
        key = mix(mix(mix(purpose, seed), generation), genome // group)
        for episode in range(episodes):
            seeds[genome, episode] = purpose << PURPOSE_SHIFT | mix(key, episode) & (2**PURPOSE_SHIFT - 1)
    return seeds


def episode_seeds(
    purpose: Purpose, seed: int, episodes: int, *, genomes: int = 1, generation: int = 0, group: int | None = None
) -> Seeds:
    """Shape (genomes, episodes). Each `group` of genomes in a row meets the same episodes; by default all do."""
    return _seeds(int(purpose), seed, generation, genomes, episodes, group or genomes)

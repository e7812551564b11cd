"""Keep count of the genomes whose score is NaN or infinite, so that a broken score term never passes unnoticed."""

import logging
import math
from dataclasses import dataclass

import numpy as np

from modevo_ros.errors import ModevoError
from modevo_ros.tasks.scores import Scores

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Unscored:
    """How many genomes of a run had no finite fitness, and the score terms that were the cause."""

    genomes: int = 0
    terms: tuple[str, ...] = ()

    def after(self, scores: Scores, generation: int) -> "Unscored":
        """Return the count with this generation's. Raises `ModevoError` if none of its genomes has a fitness."""
        count = int(np.count_nonzero(scores.fitness == -math.inf))
        if not count:
            return self
        terms = scores.terms_not_finite()
        cause = f"the score term {' and '.join(map(repr, terms))}" if terms else "the weighted sum of the terms"
        problem = f"In generation {generation}, {cause} is NaN or infinite for"
        if count == len(scores):
            raise ModevoError(f"{problem} every genome. Look for a division by 0, or the root of a negative number.")
        if not self.genomes:
            _log.warning(f"{problem} {count / len(scores):.0%} of the genomes. Such genomes rank last.")
        return Unscored(self.genomes + count, tuple(dict.fromkeys([*self.terms, *terms])))

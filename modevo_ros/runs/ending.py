"""The keys that can end a search before its last generation."""

import numpy as np

from modevo_ros.networks.network import Genome
from modevo_ros.runs.config import Config
from modevo_ros.runs.history import Generation
from modevo_ros.runs.problem import Problem
from modevo_ros.tasks.scores import Scores
from modevo_ros.tasks.seeds import Purpose, episode_seeds
from modevo_ros.tasks.tally import Tally

SOLVING_SHARE = 0.25  # ours
BATCHES, BATCH = 10, 10  # ours. Gymnasium judges a threshold on 100 episodes


def ended_by(config: Config, latest: Generation | None, seconds: float, confirmed: float | None) -> str | None:
    """Return the key that ends a search, if one does. `confirmed` is a threshold that its leader has just reached."""
    if latest is None:
        return None
    reached = {"target": latest.best, "solved_at": confirmed, "max_steps": latest.steps, "max_seconds": seconds}
    for key, value in reached.items():
        if None not in (value, limit := getattr(config, key)) and value >= limit:
            return key
    return None


def expected_generations(config: Config, latest: Generation, seconds: float) -> int:
    """Return how many generations the search will have, if it goes on at this pace to the end of a budget."""
    done = latest.generation + 1
    spent = ((latest.steps, config.max_steps), (seconds, config.max_seconds))
    return max(done, min([config.generations, *(int(done * most / used) + 1 for used, most in spent if most and used)]))


def looks_solved(config: Config, scores: Scores) -> bool:
    """Return whether a quarter of the genomes reach `solved_at` in training, as the test would score them.

    A search that ended at its first such genome would give a champion that only just holds.
    """
    if config.solved_at is None:
        return False
    fitness = Scores.of(config.protocol, Tally(scores.steps, scores.measures)).fitness
    return bool(np.mean(fitness >= config.solved_at) >= SOLVING_SHARE)


def confirms(config: Config, problem: Problem, leader: Genome, generation: int) -> bool:
    """Return whether a genome's mean fitness reaches `solved_at` in each of several batches of fresh episodes.

    One whose true mean is only just there passes once in a thousand tries, and most that fall short cost one batch.
    """
    seeds = episode_seeds(Purpose.SELECTION, config.seed, BATCHES * BATCH, generation=-1 - generation)
    batches = [seeds[:, :1]] if config.protocol.deterministic else np.split(seeds, BATCHES, axis=1)
    return all(problem.score([leader], batch, config.protocol).fitness[0] >= config.solved_at for batch in batches)

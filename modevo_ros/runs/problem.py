"""A network on a task: the one way in which genomes are scored, by our searches and by anyone else's."""

import os
import time
from numbers import Integral
from typing import Any, Self

from modevo_ros.errors import ModevoError
from modevo_ros.files.overrides import Overrides, nested
from modevo_ros.networks.controller import Controller
from modevo_ros.networks.fixed import FixedNetwork
from modevo_ros.networks.network import Genome, Genomes
from modevo_ros.networks.ports import Ports
from modevo_ros.runs.config import MAX_EPISODES_A_GENERATION, RUN_KEYS, Config, choose_config
from modevo_ros.runs.normalising import needs_measuring, network_inputs
from modevo_ros.tasks.catalog import OwnCode, fingerprint
from modevo_ros.tasks.scores import Scores
from modevo_ros.tasks.seeds import MAX_SEED, Purpose, Seeds, episode_seeds
from modevo_ros.tasks.task import Task
from modevo_ros.tasks.world import Evaluator, count_workers, make_evaluator

_KEYS_IN_USE = ("task", "network", "episodes", "test", "test_episodes")  # the other run keys are a search's


class Problem:
    """Scores genomes of a config's network on its task, as they are before any of its stages.

    Args:
        config: A YAML file, or a shipped name such as "cartpole". Without it, the defaults of `task`.
        overrides: Settings of the task, `network`, `episodes` or `test`, as in `{"network.hidden": 8}`.
        task: A Python file, a class or a list of classes with your own task or network; or a task's name.
        workers: The cores to use; by default all. Scores do not depend on it.

    Attributes:
        task: The task with its settings.
        network: The network, fitted to the task's ports. Its `inputs` hold any normalisation.
        seconds: The wall time that has gone to episodes so far.
    """

    def __init__(
        self,
        config: str | os.PathLike[str] | None = None,
        overrides: Overrides = (),
        *,
        task: OwnCode = None,
        workers: int | None = None,
    ) -> None:
        layer = nested(overrides)
        if unused := [key for key in layer if key in RUN_KEYS and key not in _KEYS_IN_USE]:
            raise ModevoError(f"{unused[0]} has no effect on a Problem, which runs no search. Remove it.")
        self._prepare(choose_config(config, layer, task), workers, None, None)

    @classmethod
    def of(
        cls, config: Config, workers: int | None = None, evaluator: Evaluator | None = None, inputs: Ports | None = None
    ) -> Self:
        """Return the problem of a checked config. `evaluator` replaces that of the task's training world.

        `inputs` are the network's, from an earlier problem of this config, so that they need not be normalised again.
        """
        problem = cls.__new__(cls)
        problem._prepare(config, workers, evaluator, inputs)
        return problem

    def _prepare(self, config: Config, workers: int | None, evaluator: Evaluator | None, inputs: Ports | None) -> None:
        self._config, self.task, self.network = config, config.task, config.built_network
        self.workers, self.seconds = count_workers(workers), 0.0
        self._evaluator = evaluator or make_evaluator(self.task, workers=self.workers)
        if needs_measuring(self.task.inputs):
            inputs = inputs or network_inputs(config, self._evaluator, self.workers)
            self.network = config.network.build(inputs, self.task.outputs)

    @property
    def genes(self) -> int:
        """The number of weights in a genome."""
        return self._fixed_network.genes

    @property
    def weight_limit(self) -> float:
        """The bound within which our own searches keep each gene. `evaluate` takes genes beyond it too."""
        return self._fixed_network.weight_limit

    @property
    def _fixed_network(self) -> FixedNetwork:
        if not isinstance(self.network, FixedNetwork):
            raise ModevoError(
                f"The genomes of network.architecture={self.network.architecture.choice} are not vectors of one "
                "length. Choose a fixed network, such as network.architecture=mlp."
            )
        return self.network

    def evaluate(self, genomes: Genomes, episodes: int | None = None, seed: int = 0) -> Scores:
        """Run each genome on the same training episodes, and return their scores.

        Args:
            genomes: The weights, of shape (genomes, `genes`).
            episodes: How many episodes each genome runs; by default the config's `episodes`.
            seed: Chooses the episodes. Give a new one in each generation, or a search fits these few. No seed gives
                an episode of `modevo_ros.evaluate`.
        """
        genomes, episodes = self.network.checked(genomes), self._config.episodes if episodes is None else episodes
        most = MAX_EPISODES_A_GENERATION // len(genomes)
        for name, value, low, high in (("episodes", episodes, 1, most), ("seed", seed, 0, MAX_SEED)):
            if not (isinstance(value, Integral) and low <= int(value) <= high):
                raise ModevoError(f"{name} is {value!r}; it must be a whole number from {low} to {high:,}.")
        return self.score(genomes, episode_seeds(Purpose.TRAINING, int(seed), int(episodes), genomes=len(genomes)))

    def score(self, genomes: Genomes, seeds: Seeds, task: Task | None = None) -> Scores:
        """Return the scores for episode `seeds` of shape (genomes, episodes), under other `task` settings if given."""
        task, started = task or self.task, time.perf_counter()
        tally = self._evaluator(task, self.network, genomes, seeds)
        self.seconds += time.perf_counter() - started
        return Scores.of(task, tally, self.network.sizes(genomes) if task.cost_weights else None)

    def controller(self, genome: Genome, task: Task | None = None, **origin: Any) -> Controller:
        """Return a genome of shape (`genes`,) as a `Controller`, which can be saved, tested and put on a robot.

        `task` gives the settings that it was last trained on, and `origin` anything to note of how it was made.
        """
        task, config = task or self.task, self._config
        origin |= {"test_episodes": config.test_episodes, "files": fingerprint(config.protocol)}
        own = self.network.parse(self.network.dump(self.network.checked([genome])[0]), "genome")
        return Controller(self.network, own, period=task.period, task=task.to_plain(), test=config.test, origin=origin)

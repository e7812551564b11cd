"""The generation loop. `modevo evolve`, the manager node and studies all drive this one."""

import importlib.metadata
import math
import platform
import time
from pathlib import Path
from typing import Any, Self

import numpy as np

from modevo_ros import __version__
from modevo_ros.errors import ModevoError
from modevo_ros.files.overrides import first_difference
from modevo_ros.files.writing import write_file, yaml_text
from modevo_ros.networks.controller import Controller, load_controller
from modevo_ros.networks.network import Genome, Genomes
from modevo_ros.runs import folder as files
from modevo_ros.runs.config import Config, load_config
from modevo_ros.runs.examine import examine
from modevo_ros.runs.history import Generation
from modevo_ros.runs.results import Result
from modevo_ros.search.algorithm import Draw, Fitness, ranking
from modevo_ros.tasks.catalog import fingerprint
from modevo_ros.tasks.rollout import Evaluator, NativeEvaluator
from modevo_ros.tasks.seeds import Purpose, episode_seeds
from modevo_ros.tasks.task import Tally, Task

CHECKPOINT_SECONDS = 2.0
CHECKPOINT_SHARE = 0.05  # of the time, at most, goes to writing checkpoints


def mean_fitness(task: Task, tally: Tally) -> Fitness:
    """Each genome's mean over its episodes. One that is not finite ranks last."""
    fitness = task.fitness(tally).sum(axis=1) / tally["steps"].shape[1]
    fitness[~np.isfinite(fitness)] = -math.inf
    return fitness


class Run:
    """A run in `folder`: new, or resumed from its checkpoint. Close it, or use `with`, to save and unlock it.

    Call `step` until `finished`, then `finish`. `evaluator` replaces the native kernels when `config.evaluator`
    is `graph`. If it raises, the run stays at the last whole generation.
    """

    def __init__(
        self, config: Config, folder: Path, *, workers: int | None = None, evaluator: Evaluator | None = None
    ) -> None:
        if evaluator is None and config.evaluator != "native":
            raise ModevoError("evaluator is graph, which needs the nodes. Use `modevo launch`, or evaluator=native.")
        self.config, self.folder, self.network = config, folder, config.built_network
        self._native = NativeEvaluator(workers)
        self._whole = True
        self._evaluate = evaluator or self._native
        self._lock = files.claim(folder, files.CONFIG)
        try:
            self._open()
        except BaseException:
            self._lock.release()
            raise

    def _open(self) -> None:
        config, source = self.config, str(self.folder / files.CHECKPOINTS[0])
        saved = files.read_checkpoint(self.folder) or {}
        self.latest = Generation(*saved["latest"]) if saved else None
        self._check_same_run(saved)
        self.seconds, self._native.kernel_seconds = saved.get("seconds", 0.0), saved.get("kernel_seconds", 0.0)
        lengths = saved.get("logs", {})
        self._history = files.Log(self.folder / files.HISTORY, Generation._fields, lengths.get(files.HISTORY, 0))
        self._census = files.Log(
            self.folder / files.CENSUS, ("generation", "part", "count"), lengths.get(files.CENSUS, 0)
        )
        if saved:
            self._state = config.search.parse(self.network, saved["search"], source)
            leaders = [self.network.parse(genome, source) for genome in saved["leaders"]]
            self._scored: tuple[Genomes, Fitness] = (leaders, np.zeros(len(leaders)))
        else:
            self._state = config.search.start(self.network, config.population, Draw(config.seed, 0))
        self._saved, self._next_checkpoint = self.generation, time.monotonic() + CHECKPOINT_SECONDS
        write_file(self.folder / files.CONFIG, yaml_text(config.to_plain()))

    def _check_same_run(self, saved: dict[str, Any]) -> None:
        if not (self.folder / files.CONFIG).exists():
            return
        old, new = load_config(self.folder / files.CONFIG).to_plain(), self.config.to_plain()
        fix = "A run is never overwritten: choose another folder."
        if difference := first_difference(old | {"generations": 0}, new | {"generations": 0}):
            key, was, now = difference
            raise ModevoError(f"{self.folder}: holds a run with {key}={was}, not {now}. {fix}")
        if saved and (difference := first_difference(saved["files"], fingerprint(self.config.task))):
            raise ModevoError(f"{self.folder}: the file at {difference[0]} has changed since the run began. {fix}")
        if self.config.generations < self.generation:
            raise ModevoError(
                f"{self.folder}: holds {self.generation} generations, over generations={new['generations']}. {fix}"
            )

    @property
    def generation(self) -> int:
        """How many generations have been scored."""
        return self.latest.generation + 1 if self.latest else 0

    @property
    def finished(self) -> bool:
        return self.generation >= self.config.generations or self._reached_target

    @property
    def _reached_target(self) -> bool:
        return bool(self.latest and self.config.target is not None and self.latest.best >= self.config.target)

    def step(self) -> Generation:
        """Score a generation and breed the next."""
        started, config, number = time.perf_counter(), self.config, self.generation
        genomes = config.search.ask(self.network, self._state)
        seeds = episode_seeds(
            Purpose.TRAINING,
            config.seed,
            config.episodes,
            genomes=len(genomes),
            generation=number,
            shared=config.shared_episodes,
        )
        tally = self._evaluate(config.task, self.network, genomes, seeds)
        fitness = mean_fitness(config.task, tally)
        row = self._row(tally, fitness)
        census = config.search.census(self.network, self._state)
        state = config.search.tell(self.network, self._state, fitness, Draw(config.seed, number + 1))
        self._whole = False  # an interrupt from here on must not be saved
        self._state, self._scored, self.latest = state, (genomes, fitness), row
        self._history.add(row.line())
        for part, count in census.items():
            self._census.add(f"{number},{part},{count}")
        self._whole = True
        self.seconds += time.perf_counter() - started
        if time.monotonic() >= self._next_checkpoint:
            self.checkpoint()
        return row

    def _row(self, tally: Tally, fitness: Fitness) -> Generation:
        before, best = self.latest or Generation(-1, 0, 0, 0, 0, 0, 0), int(fitness.argmax())
        success = self.config.task.success({name: values[best] for name, values in tally.items()})
        scored = fitness[fitness > -math.inf]
        return Generation(
            before.generation + 1,
            before.evaluations + len(fitness),
            before.episodes + tally["steps"].size,
            before.steps + int(tally["steps"].sum()),
            float(fitness[best]),
            float(scored.sum()) / len(scored) if len(scored) else -math.inf,
            int(np.count_nonzero(success)) / len(success),
        )

    def _leaders(self, count: int) -> list[Genome]:
        genomes, fitness = self._scored
        return [genomes[index] for index in ranking(fitness)[:count] if fitness[index] > -math.inf]

    def _controller(self, genome: Genome, **origin: Any) -> Controller:
        config = self.config
        origin = {"seed": config.seed, "generations": self.generation} | origin
        return Controller(self.network, genome, period=config.task.period, task=config.task.to_plain(), origin=origin)

    def leader(self) -> Controller | None:
        """The best genome of the latest generation, if there is one. Another thread may call it."""
        leaders = self._leaders(1) if self.latest else []
        return self._controller(leaders[0]) if leaders else None

    def checkpoint(self) -> None:
        if self.latest is None or self.generation == self._saved or not self._whole:
            return
        started = time.monotonic()
        for log in (self._history, self._census):
            log.flush()
        content = {
            "latest": list(self.latest),
            "seconds": self.seconds,
            "kernel_seconds": self._native.kernel_seconds,
            "files": fingerprint(self.config.task),
            "logs": {log.path.name: log.length for log in (self._history, self._census)},
            "leaders": [self.network.dump(genome) for genome in self._leaders(self.config.selection.candidates)],
            "search": self.config.search.dump(self.network, self._state),
        }
        files.write_checkpoint(self.folder, content)
        now = time.monotonic()
        self._saved, self._next_checkpoint = (
            self.generation,
            now + max(CHECKPOINT_SECONDS, (now - started) / CHECKPOINT_SHARE),
        )

    def finish(self) -> Controller:
        """Choose the champion of the generations so far, test it natively, and write both to the folder."""
        self.checkpoint()
        summary, path = files.read_summary(self.folder), self.folder / files.CHAMPION
        if summary and summary["generations"] == self.generation and path.exists():
            return load_controller(path)
        kernel_seconds, config = self._native.kernel_seconds, self.config
        champion = self._choose_champion()
        test = examine(
            champion, config.task.for_test(), "native", config.test_episodes, config.seed, self._native.workers
        )
        (self.folder / files.SUMMARY).unlink(missing_ok=True)  # it describes the champion that is about to go
        champion.save(path)
        versions = {name: importlib.metadata.version(name) for name in ("numpy", "numba")}
        summary = {
            "versions": {"modevo_ros": __version__, "python": platform.python_version(), **versions},
            "task": config.task.name,
            "files": fingerprint(config.task),
            "generations": self.generation,
            "reached_target": self._reached_target,
            **{name: getattr(self.latest, name) for name in ("evaluations", "episodes", "steps")},
            "seconds": round(self.seconds, 4),
            "kernel_seconds": round(kernel_seconds, 4),
            "test": {"native": test},
        }
        files.write_summary(self.folder, summary)
        return champion

    def _choose_champion(self) -> Controller:
        config, protocol = self.config, self.config.task.for_test()
        candidates = self._leaders(config.selection.candidates) if self.latest else []
        if not candidates:
            raise ModevoError(
                f"{self.folder}: no genome has a finite score, so there is no champion. Check the settings."
            )
        seeds = episode_seeds(Purpose.SELECTION, config.seed, config.selection.episodes, genomes=len(candidates))
        tally = self._evaluate(protocol, self.network, candidates, seeds)
        fitness = mean_fitness(protocol, tally)
        success = np.where(fitness > -math.inf, protocol.success(tally).mean(axis=1), -1)
        return self._controller(candidates[np.lexsort((-fitness, -success))[0]])

    def record_test(self, backend: str, result: Result) -> None:
        """Add the champion's result in another world to `summary.json`, after `finish`."""
        summary = self.summary
        summary["test"][backend] = result
        files.write_summary(self.folder, summary)

    @property
    def summary(self) -> dict[str, Any]:
        summary = files.read_summary(self.folder)
        if summary is None:
            raise ModevoError(f"{self.folder}: has no {files.SUMMARY}. Finish the run first.")
        return summary

    def close(self) -> None:
        try:
            self.checkpoint()
        finally:
            self._lock.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

"""The generation loop. `modevo evolve`, the manager node and studies all drive this one."""

import functools
import importlib.metadata
import itertools
import math
import platform
import time
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from modevo_ros import __version__
from modevo_ros.errors import ModevoError
from modevo_ros.files.schema import parse, plain
from modevo_ros.networks.controller import CHAMPION, Controller, load_controller
from modevo_ros.networks.network import Genome, Genomes
from modevo_ros.resources import CONFIG
from modevo_ros.runs import folder as files
from modevo_ros.runs.archive import write_archive
from modevo_ros.runs.champion import describes, genome_digest, read_champion, retire_result
from modevo_ros.runs.config import Config
from modevo_ros.runs.ending import confirms, ended_by, expected_generations, looks_solved
from modevo_ros.runs.examine import examine
from modevo_ros.runs.history import Generation
from modevo_ros.runs.normalising import inputs_in, needs_measuring
from modevo_ros.runs.problem import Problem
from modevo_ros.runs.results import Result
from modevo_ros.runs.selection import race
from modevo_ros.runs.starting import check_progress, config_to_go_on, load_ancestor
from modevo_ros.runs.unscored import Unscored
from modevo_ros.search.algorithm import ranking
from modevo_ros.search.islands import Islands
from modevo_ros.tasks.scores import Scores
from modevo_ros.tasks.seeds import Purpose, episode_seeds
from modevo_ros.tasks.tally import Tally
from modevo_ros.tasks.world import Evaluator, World, count_workers

CHECKPOINT_SECONDS = 2.0
CHECKPOINT_SHARE = 0.05  # of the time, at most, goes to writing checkpoints
LOGS = {
    files.HISTORY: Generation._fields,
    files.CENSUS: ("generation", "part", "count"),
    files.STATISTICS: ("generation", "statistic", "value"),
}


class Run:
    """A run in `folder`: new, or resumed from its checkpoint. Close it, or use `with`, to save and unlock it.

    Call `step` until `finished`, then `finish`. `evaluator` replaces the native kernels when `config.evaluator`
    is `graph`. If it raises, the run stays at the last whole generation.

    Attributes:
        latest: The last row of the history; None before the first generation.
        population: The genomes that the last `step` scored, island after island. For a fixed network their shape is
            (genomes, genes). Do not change them.
        scores: Their `Scores`, in the same order. Both are None until this object has made a step.
    """

    def __init__(
        self, config: Config, folder: Path, *, workers: int | None = None, evaluator: Evaluator | None = None
    ) -> None:
        if evaluator is None and config.evaluator != "native":
            raise ModevoError("evaluator is graph, which needs the nodes. Use `modevo launch`, or evaluator=native.")
        self.folder, workers = folder, count_workers(workers)
        self.population: Genomes | None = None
        self.scores: Scores | None = None
        self._whole, self._stopped = True, False
        self._lock = files.claim(folder, CONFIG)
        try:
            self.config = config_to_go_on(folder, config)
            self._open(workers, evaluator)
        except BaseException:
            self._lock.release()
            raise

    def _open(self, workers: int, evaluator: Evaluator | None) -> None:
        config, source = self.config, str(self.folder / files.CHECKPOINTS[0])
        saved = files.read_checkpoint(self.folder) or {}
        self.latest = Generation(*saved["latest"]) if saved else None
        check_progress(self.folder, config, self.generation, saved.get("files"))
        self.problem = Problem.of(config, workers, evaluator, inputs_in(saved, source))
        self.network, self._confirmed = self.problem.network, saved.get("confirmed")
        self.seconds, self.problem.seconds = saved.get("seconds", 0.0), saved.get("kernel_seconds", 0.0)
        self._unscored = parse(Unscored, saved.get("unscored"), source)
        lengths = saved.get("logs", {})
        self._logs = {name: files.Log(self.folder / name, LOGS[name], lengths.get(name, 0)) for name in LOGS}
        self._saved_candidates = [self.network.parse(genome, source) for genome in saved.get("candidates", [])]
        if saved:
            self._islands = Islands.parse(config.search, self.network, saved["islands"], source)
        else:
            ancestor = load_ancestor(config)
            self._islands = Islands.start(
                config.search, self.network, config.islands, config.population, config.seed, ancestor
            )
        self._files = config.fingerprint()
        files.write_config(self.folder, config.to_plain())
        if not self.finished and config.evaluator == "native":
            self._load_kernels()
        self._saved, self._next_checkpoint = self.generation, time.monotonic() + CHECKPOINT_SECONDS

    def _load_kernels(self) -> None:
        """Go through a generation's calls and drop the outcome, so that compiling is never timed.

        That takes one episode of a world that runs in kernels, and none of a world that is stepped from Python.
        """
        now, kernel_seconds = self.config.at(self.generation), self.kernel_seconds
        asked = self._islands.ask(now.search)
        if now.task.world_class().evaluator == World.evaluator:
            first = Scores.of(now.task, Tally(1, dict.fromkeys(now.task.measures, 0)).reshaped(1, 1))
        else:
            first = self.problem.score(asked[0][:1], episode_seeds(Purpose.TRAINING, now.seed, 1), now.task)
        count = sum(map(len, asked))
        scores = replace(first[np.zeros(count, np.intp)], fitness=np.arange(count, dtype=float))
        self._islands.rehearse(now.search, asked, scores, now.seed)
        self.problem.seconds = kernel_seconds

    @property
    def generation(self) -> int:
        """How many generations have been scored."""
        return self.latest.generation + 1 if self.latest else 0

    @property
    def kernel_seconds(self) -> float:
        """The part of `seconds`, the search's time, that went to episodes."""
        return self.problem.seconds

    @property
    def finished(self) -> bool:
        """Whether the search is over: at its last generation, `ended_by` another key, or because of `stop`."""
        return self.generation >= self.config.generations or bool(self.ended_by) or self._stopped

    @property
    def ended_by(self) -> str | None:
        """The key that has ended the search, if one has: `target`, `solved_at`, `max_steps` or `max_seconds`."""
        return ended_by(self.config, self.latest, self.seconds, self._confirmed)

    @property
    def expected_generations(self) -> int:
        """How many generations there will be, unless a `target` or `solved_at` is reached."""
        return expected_generations(self.config, self.latest, self.seconds) if self.latest else self.config.generations

    def stop(self) -> None:
        """End the search after the present generation. Its champion is still chosen, and it can go on later."""
        self._stopped = True

    def step(self) -> Generation:
        """Score a generation and breed the next."""
        started, number = time.perf_counter(), self.generation
        now, following = self.config.at(number), self.config.at(number + 1)
        asked = self._islands.ask(now.search)
        genomes = asked[0] if len(asked) == 1 else self.network.join(asked)
        group = len(genomes) if now.shared_episodes else now.search.rivals
        seeds = episode_seeds(
            Purpose.TRAINING, now.seed, now.episodes, genomes=len(asked[0]), generation=number, group=group
        )
        if len(asked) > 1:  # all islands meet the same episodes, so that they can be compared
            seeds = np.tile(seeds, (len(asked), 1))
        scores = self.problem.score(genomes, seeds, now.task)
        unscored = self._unscored.after(scores, number)
        row, census = Generation.after(self.latest, scores), self._islands.census(now.search)
        islands = self._islands.tell(now.search, asked, scores, now.seed, number + 1)
        if following.islands < len(asked):
            islands, row = self._drop_islands(islands, now, following.islands, row)
        statistics = islands.statistics(now.search)
        leaders = self._best_of(islands, now, 1) if looks_solved(self.config, scores) else []
        is_solved = any(confirms(self.config, self.problem, leader, number) for leader in leaders)
        self._whole = False  # an interrupt from here on must not be saved
        self._islands, self.latest, self._unscored = islands, row, unscored
        self.population, self.scores = genomes, scores
        self._confirmed = self.config.solved_at if is_solved else None
        self._logs[files.HISTORY].add(row.line())
        for part, count in census.items():
            self._logs[files.CENSUS].add(f"{number},{part},{count}")
        for name, value in statistics.items():
            self._logs[files.STATISTICS].add(f"{number},{name},{value:.9g}")
        self._whole = True
        self.seconds += time.perf_counter() - started
        if time.monotonic() >= self._next_checkpoint:
            self.checkpoint()
        return row

    def _drop_islands(self, islands: Islands, now: Config, keep: int, row: Generation) -> tuple[Islands, Generation]:
        """Keep those whose leaders do best on further episodes, which count as the search's."""
        leaders = islands.leaders(now.search, 1)
        if len(leaders) <= keep:
            return islands.keep([*leaders, *(set(islands.states) - set(leaders))][:keep]), row
        seeds = episode_seeds(
            Purpose.CULLING, now.seed, now.selection.episodes, genomes=len(leaders), generation=row.generation
        )
        scores = self.problem.score([genome for (genome,) in leaders.values()], seeds, now.task)
        best_first = [list(leaders)[index] for index in ranking(scores.fitness)]
        return islands.keep(best_first[:keep]), row.plus(scores)

    @property
    def _stage(self) -> Config:
        """The settings of the latest generation."""
        return self.config.at(max(self.generation - 1, 0))

    def _candidates(self, count: int) -> list[Genome]:
        islands = self._islands
        return self._best_of(islands, self._stage, count) if islands.scored else self._saved_candidates[:count]

    @staticmethod
    def _best_of(islands: Islands, stage: Config, count: int) -> list[Genome]:
        """The islands take turns, from their best down."""
        turns = itertools.zip_longest(*islands.leaders(stage.search, count).values())
        return [genome for turn in turns for genome in turn if genome is not None][:count]

    def _controller(self, genome: Genome) -> Controller:
        """It carries the last stage's task, from which its protocol follows, even if the run stopped before that."""
        task = self.config.final_task
        return self.problem.controller(genome, task, seed=self.config.seed, generations=self.generation)

    def leader(self) -> Controller | None:
        """Return the best guess at a champion so far, if there is one. Another thread may call it."""
        return next(map(self._controller, self._candidates(1)), None)

    @property
    def statistics(self) -> dict[str, float]:
        """The search's own figures as it stands, such as the `coverage` of MAP-Elites."""
        return self._islands.statistics(self._stage.search) if self.latest else {}

    def checkpoint(self) -> None:
        if self.latest is None or self.generation == self._saved or not self._whole:
            return
        started = time.monotonic()
        for log in self._logs.values():
            log.flush()
        content = {
            "latest": list(self.latest),
            "seconds": self.seconds,
            "kernel_seconds": self.kernel_seconds,
            "files": self._files,
            "unscored": plain(self._unscored),
            "confirmed": self._confirmed,
            "inputs": plain(self.network.inputs) if needs_measuring(self.config.task.inputs) else None,
            "logs": {name: log.length for name, log in self._logs.items()},
            "candidates": list(map(self.network.dump, self._candidates(self._stage.selection.candidates))),
            "islands": self._islands.dump(self.config.search),
        }
        files.write_checkpoint(self.folder, content)
        now = time.monotonic()
        self._saved = self.generation
        self._next_checkpoint = now + max(CHECKPOINT_SECONDS, (now - started) / CHECKPOINT_SHARE)

    def finish(self) -> Controller:
        """Choose the champion of the generations so far, test it, and write both to the folder."""
        self.checkpoint()
        summary, path = files.read_summary(self.folder), self.folder / CHAMPION
        end = {"target": self.config.target, "reached_target": self.ended_by == "target", "ended_by": self.ended_by}
        if summary and summary["generations"] == self.generation and path.exists():
            if not describes(summary, read_champion(self.folder)):
                raise ModevoError(f"{path}: is not the champion that this run chose. Move it away, and run this again.")
            if any(summary.get(key, value) != value for key, value in end.items()):
                files.write_summary(self.folder, summary | end)
            return load_controller(path)
        kernel_seconds, config = self.kernel_seconds, self.config
        champion = self._choose_champion()
        test = examine(champion, config.protocol, workers=self.problem.workers)
        retire_result(self.folder)
        champion.save(path)
        if members := self._islands.archive(self._stage.search):
            write_archive(self.folder, members, config, self.problem.workers)
        versions = {name: importlib.metadata.version(name) for name in ("numpy", "numba")}
        summary = {
            "versions": {"modevo_ros": __version__, "python": platform.python_version(), **versions},
            "task": config.task.name,
            "files": self._files,
            "generations": self.generation,
            **end,
            **{name: getattr(self.latest, name) for name in ("evaluations", "episodes", "steps")},
            "seconds": round(self.seconds, 4),
            "kernel_seconds": round(kernel_seconds, 4),
            **({"unscored": plain(self._unscored)} if self._unscored.genomes else {}),
            **({"members": len(members)} if members else {}),
            "champion": genome_digest(read_champion(self.folder)),
            "test": {config.task.training_world: test},
        }
        own = {name: value for name, value in self.statistics.items() if name not in summary and math.isfinite(value)}
        files.write_summary(self.folder, summary | own)
        return champion

    def _choose_champion(self) -> Controller:
        stage = self._stage
        candidates = self._candidates(stage.selection.candidates)
        if not candidates:
            raise ModevoError(f"{self.folder}: no genome has a finite score, so there is no champion.")
        score = functools.partial(self.problem.score, task=self.config.protocol)
        return self._controller(race(score, candidates, stage.selection.episodes, stage.seed))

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

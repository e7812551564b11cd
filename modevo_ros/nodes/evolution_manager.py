"""The evolution manager node: it drives a run, shows its leader, and examines its champion in the world."""

import math
import shlex
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from std_msgs.msg import Float64, Int64, String

from modevo_ros.errors import ModevoError
from modevo_ros.graphs.arguments import CONFIG_KEYS, UNSET
from modevo_ros.graphs.families import MAIN_FAMILY, check_family
from modevo_ros.networks.controller import Controller
from modevo_ros.networks.network import Genomes
from modevo_ros.nodes import contract
from modevo_ros.nodes.episodes import POLL, Interrupted
from modevo_ros.nodes.manager import Manager
from modevo_ros.resources import is_run
from modevo_ros.runs.config import check_code_is_used, load_config
from modevo_ros.runs.folder import new_folder
from modevo_ros.runs.history import Generation
from modevo_ros.runs.protocol import unseen_seeds
from modevo_ros.runs.results import describe_run
from modevo_ros.runs.run import Run
from modevo_ros.tasks.seeds import Purpose, Seeds, episode_seeds
from modevo_ros.tasks.tally import Tally, stack
from modevo_ros.tasks.task import Task
from modevo_ros.tasks.world import count_workers
from modevo_ros.view.curve import CurveRecorder

# Ours, in seconds.
PROGRESS_SECONDS = 0.2
LOG_SECONDS = 5.0
SHOW_SECONDS = 10.0  # then a later generation's leader takes over


class EvolutionManager(Manager):
    """Runs a search in a run folder, and publishes its progress."""

    def __init__(self) -> None:
        super().__init__("evolution_manager")
        self._config_name = self.setting("config", "", "A YAML file, or a shipped name. Empty: the task's own.")
        self._config_name = (
            self._config_name or self.own_task.get("task") or self.launch.partition("_")[2] or MAIN_FAMILY
        )
        self._out = self.setting("out", "", "The run folder, new or to resume. Empty: a new one under runs/.")
        self._workers = count_workers(self.setting("workers", 0, "Threads for the search; 0 for one a core.") or None)
        begun = bool(self._out) and is_run(Path(self._out).expanduser())
        self._config = load_config(self._config_name, self.overrides | self._config_keys(), begun=begun)
        check_code_is_used(self.own_file, [self._config])
        check_family(self.launch, self._config.task.name, self._config_name)
        if self.episode_count:
            unseen_seeds(self._config.seed, self.episode_count)  # refuses a bad number now, not after the search
        for notice in self._config.notices():
            self.get_logger().warning(notice)
        self._run: Run | None = None
        self._reported: Generation | None = None
        self._generations = self.create_publisher(Int64, "~/generation", contract.LATCHED)
        self._best = self.create_publisher(Float64, "~/best_fitness", contract.LATCHED)
        self._mean = self.create_publisher(Float64, "~/mean_fitness", contract.LATCHED)
        self._curves, self._recorder, self._generations_drawn = contract.CURVE.publisher(self), CurveRecorder(), 0
        self.create_wall_timer(PROGRESS_SECONDS, self._report)

    def _config_keys(self) -> dict[str, Any]:
        """Return those of the config's keys that are set as parameters of their own."""
        chosen = {}
        for key in CONFIG_KEYS:
            unset: Any = "" if key == "evaluator" else UNSET
            if (value := self.setting(key, unset, f"The config's {key}; {unset!r} leaves it as it is.")) != unset:
                if self.overrides.get(key, value) != value:
                    raise ModevoError(f"{key} is {value}, but {self.overrides[key]} in overrides. Give it once.")
                chosen[key] = value
        return chosen

    def work(self) -> None:
        config = self._config
        folder = Path(self._out).expanduser() if self._out else new_folder(self._config_name)
        evaluator = self._evaluate if config.evaluator == "graph" else None
        with Run(config, folder, workers=self._workers, evaluator=evaluator) as run:
            self._run = run
            self._recorder.read(folder, until=run.generation)
            self.get_logger().info(f"Evolving in {folder}, from generation {run.generation}.")
            try:
                self._search(run)
                self._conclude(run)
            except Interrupted:
                again = shlex.quote(f"out:={folder}")
                print(f"The run is saved. To resume, launch it again with {again}", file=sys.stderr, flush=True)
                raise

    def _search(self, run: Run) -> None:
        self.set_state("evolving")
        with self._showing(run) if self._config.evaluator == "native" else self._stoppable():
            while not run.finished and not (self.stop_asked and run.latest):
                self.wait_while_paused(before=run.checkpoint)
                row = run.step()
                self._recorder.add(row.generation, row.best, row.mean)
        self.stop_asked = False  # the champion is still chosen and examined; another stop cuts that short
        self.episodes.cancelled = lambda: self.stop_asked
        self.episodes.halt()

    def _conclude(self, run: Run) -> None:
        self.set_state("selecting")
        champion = run.finish()
        self.publish_results(run.summary["test"])
        from modevo_ros.analysis.fitness_plot import save_fitness_plot  # matplotlib takes half a second to load

        save_fitness_plot(run.folder)
        if self.episode_count and (result := self.examine(champion, self.protocol(champion), self._config.seed, 0.0)):
            world = self.episodes.description().world
            run.record_test("graph" if world == self._config.task.training_world else world, result)
            self.publish_results(run.summary["test"])
        print(describe_run(run.summary, run.folder), flush=True)

    def _evaluate(self, task: Task, network: Any, genomes: Genomes, seeds: Seeds) -> Tally:
        """Send every episode through the controller node and the world. This is an `Evaluator`."""
        tallies, settings = [], task.to_plain()
        for number, (genome, row) in enumerate(zip(genomes, seeds.tolist(), strict=True), 1):
            self.episodes.load(Controller(network, genome, period=task.period, task=settings))
            self.caption(generation=self._run and self._run.generation, genome=f"{number}/{len(genomes)}")
            for seed in row:
                self.wait_while_paused()
                tallies.append(self.episodes.play(task, seed))
        return stack(tallies).reshaped(*seeds.shape)

    @contextmanager
    def _stoppable(self) -> Iterator[None]:
        """Let a stop request drop the generation under way, which may take hours on a robot."""
        self.episodes.cancelled = lambda: self.stop_asked
        try:
            yield
        except Interrupted:
            if self.ending.is_set() or not (self._run and self._run.latest):
                raise

    @contextmanager
    def _showing(self, run: Run) -> Iterator[None]:
        """Show leaders in the world from another thread, which only reads the run."""
        over = threading.Event()
        thread = threading.Thread(target=self._show, args=(run, over), daemon=True)
        thread.start()
        try:
            yield
        finally:
            over.set()
            thread.join()

    def _show(self, run: Run, over: threading.Event) -> None:
        until, shown = math.inf, run.latest
        self.episodes.cancelled = lambda: over.is_set() or (time.monotonic() > until and run.latest is not shown)
        while not over.wait(POLL) and not self.ending.is_set():
            until = math.inf
            try:
                if not self.episodes.description().lock_step:
                    return  # a robot runs the champion, not every half-evolved leader
                shown, leader = run.latest, run.leader()
                if shown and leader:
                    self.episodes.load(leader)
                    self.caption(generation=shown.generation, fitness=f"{shown.best:.4g}")
                    seed = episode_seeds(Purpose.TRAINING, self._config.seed, 1, generation=shown.generation).item()
                    until = time.monotonic() + SHOW_SECONDS
                    self.episodes.play(self.protocol(leader), seed, self.speed)
            except Interrupted:
                self.episodes.halt()
            except ModevoError as error:
                self.get_logger().warning(f"The search goes on unwatched: {error}")
                return

    def close(self) -> None:
        super().close()
        self._publish_curve()

    def _publish_curve(self) -> None:
        """Publish the whole curve so far if it has grown, and if anyone is looking."""
        generations = self._recorder.generations
        if generations != self._generations_drawn and self._curves.get_subscription_count():
            self._generations_drawn = generations
            curve = self._recorder.curve(self._config.generations, self._config.stages)
            self._curves.publish(String(data=curve.to_json()))

    def _report(self) -> None:
        self._publish_curve()
        row = self._run.latest if self._run else None
        if row is None or row is self._reported:
            return
        self._reported = row
        self._generations.publish(Int64(data=row.generation))
        self._best.publish(Float64(data=float(row.best)))
        self._mean.publish(Float64(data=float(row.mean)))
        progress = f"Generation {row.generation + 1} of {self._config.generations}"
        self.get_logger().info(
            f"{progress}: best {row.best:.6g}, mean {row.mean:.6g}", throttle_duration_sec=LOG_SECONDS
        )

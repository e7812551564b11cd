"""The Python interface: what `modevo evolve`, `modevo evaluate` and `modevo study` do."""

import functools
import logging
import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from modevo_ros.errors import ModevoError
from modevo_ros.files.overrides import Overrides, merge, nested
from modevo_ros.networks.controller import Controller, load_controller
from modevo_ros.resources import RECORD, is_run
from modevo_ros.runs.archive import Archive, load_archive
from modevo_ros.runs.champion import summary_of
from modevo_ros.runs.config import check_code_is_used, choose_config
from modevo_ros.runs.examine import examine
from modevo_ros.runs.folder import new_folder
from modevo_ros.runs.layers import with_task
from modevo_ros.runs.protocol import task_for_test
from modevo_ros.runs.results import Result
from modevo_ros.runs.run import Run
from modevo_ros.runs.unused import check_episodes_differ
from modevo_ros.tasks.catalog import OwnCode

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    """A finished run. `summary` is the content of its `summary.json`."""

    folder: Path
    champion: Controller
    summary: dict[str, Any]

    @functools.cached_property
    def archive(self) -> Archive:
        """The archive or the front of a search that keeps one, such as `map_elites` or `nsga2`."""
        return load_archive(self.folder)


@dataclass(frozen=True)
class StudyOutcome:
    """A study whose runs have all ended.

    Attributes:
        folder: The study's folder. The report's figures and CSV files are in its `report/`.
        report: The path of `report.html`.
        runs: How many runs were asked for.
        failures: The cause of each failed run, by its condition and seed.
    """

    folder: Path
    report: Path
    runs: int
    failures: dict[tuple[str, int], str]


def evolve(
    config: str | os.PathLike[str] | None = None,
    overrides: Overrides = (),
    *,
    out: str | os.PathLike[str] | None = None,
    workers: int | None = None,
    task: OwnCode = None,
    progress: Callable[[Run], object] | None = None,
    **settings: Any,
) -> Outcome:
    """Run an evolution, or resume the one in `out`.

    Args:
        config: A YAML file, or a shipped name such as "khepera". Without it, the defaults of `task`.
        overrides: Settings over the config's, as in `{"network.architecture": "hidden"}` or `["seed=2"]`.
        out: The run folder. By default a new one under `runs/`.
        workers: Threads; by default one for each core. The result does not depend on it.
        task: A Python file, a class or a list of classes with your own task, network, search or operator; or a task's
            name. A task takes the place of the config's, and the others are chosen by their names, like ours.
        progress: Called with the `Run` after each generation. Its `population` and `scores` are that generation's,
            and its `stop()` ends the search: the champion is still chosen, and the same call again goes on.
        settings: More overrides, as in `seed=2`.
    """
    begun = out is not None and is_run(Path(out).expanduser())
    resumes_itself = begun and config is not None and Path(config).resolve() == Path(str(out)).expanduser().resolve()
    name = Path(str(config)) if resumes_itself else config  # a path, though it may be spelled as a shipped name is
    resolved = choose_config(name, merge(nested(overrides), settings), task, begun=begun)
    folder = new_folder(config or resolved.task.name) if out is None else Path(out).expanduser()
    try:
        run = Run(resolved, folder, workers=workers)
    except ModevoError:
        if out is None:  # made a moment ago, so it holds no work
            shutil.rmtree(folder)
        raise
    with run:
        for notice in run.config.notices():
            _log.warning(notice)
        while not run.finished:
            run.step()
            if progress:
                progress(run)
        champion = run.finish()
        from modevo_ros.analysis.fitness_plot import save_fitness_plot  # matplotlib takes half a second to load

        save_fitness_plot(folder)
        return Outcome(folder, champion, run.summary)


def evaluate(
    controller: Controller | str | os.PathLike[str],
    overrides: Overrides = (),
    *,
    backend: str | None = None,
    episodes: int | None = None,
    seed: int | None = None,
    workers: int | None = None,
    task: OwnCode = None,
) -> Result:
    """Put a controller through its task's test protocol, on episodes that no search has seen.

    Args:
        controller: A `Controller`, a controller file, a run folder or a shipped champion's name.
        overrides: Task settings over the protocol's, as in `{"sensors.noise": 0.1}`.
        backend: One of the task's worlds, such as "pybullet". By default the one that the search used.
        episodes: By default as many as its run was tested on, and 10 in another world.
        seed: Chooses the episodes, which start alike in every world. By default its run's.
        workers: Threads or processes; by default one for each core.
        task: The Python file or the class of a task of your own.
    """
    if not isinstance(controller, Controller):
        controller = load_controller(controller)
    layer = with_task(overrides, task)
    protocol = task_for_test(controller, layer, backend)
    check_episodes_differ(protocol, seed=seed, episodes=episodes)
    result = examine(controller, protocol, backend, episodes, seed, workers)
    held = summary_of(controller).get("test", {}).get(backend or protocol.training_world)
    as_in_its_run = not layer.keys() - {"task"} and episodes is None and seed is None
    if held and as_in_its_run and any(held.get(key) != result[key] for key in ("protocol", "episodes", "seed")):
        _log.warning(
            f"The result in the summary.json beside {controller.source} is of other episodes or settings than this one."
        )
    return result


def study(
    name: str | os.PathLike[str],
    overrides: Overrides = (),
    *,
    out: str | os.PathLike[str] | None = None,
    workers: int | None = None,
    task: OwnCode = None,
    scheduler: str | None = None,
    progress: Callable[[int, int, int], object] | None = None,
    force: bool = False,
) -> StudyOutcome:
    """Run conditions × seeds, or resume or grow the study in `out`, and write the report.

    Args:
        name: A YAML file, a shipped study such as "nolfi", a config, or the folder of a study.
        overrides: Keys of the study or of its configs, as in `{"seeds": 5, "grid.population": [50, 100]}`.
        out: The study's folder. By default a new one under `runs/`.
        workers: Processes on this machine; by default one for each core. Results do not depend on it.
        task: As for `evolve`.
        scheduler: The address of a Dask scheduler, to use in place of this machine's cores.
        progress: Called at the start and after each run with three counts: runs ended, runs failed and all runs.
        force: Replace files of the report that you have changed.
    """
    from modevo_ros.runs.study.conduct import conduct  # `evolve` and `evaluate` need not wait for joblib
    from modevo_ros.runs.study.resuming import choose_study

    folder = None if out is None else Path(out).expanduser()
    chosen = choose_study(name, with_task(overrides, task), folder)
    check_code_is_used(task, chosen.conditions.values())
    folder = folder or new_folder(name)
    try:
        failed = conduct(chosen, folder, workers=workers, scheduler=scheduler, progress=progress)
    except KeyboardInterrupt:
        _log.warning(f"To resume, give the same command with --out {folder}")
        raise
    except ModevoError:
        if out is None and not (folder / RECORD).exists():  # made a moment ago, so it holds no work
            shutil.rmtree(folder)
        raise
    failures = {(slot.condition.name, slot.seed): slot.cause_of_failure() for slot in failed}
    from modevo_ros.analysis.report.write import write_report  # SciPy and matplotlib load only now

    runs = len(chosen.conditions) * chosen.design.seeds
    return StudyOutcome(folder, write_report(folder, force=force), runs, failures)

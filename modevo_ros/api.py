"""The Python interface: what `modevo evolve` and `modevo evaluate` do."""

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
from modevo_ros.runs.config import choose_config
from modevo_ros.runs.examine import examine
from modevo_ros.runs.folder import new_folder
from modevo_ros.runs.protocol import task_for_test
from modevo_ros.runs.results import Result
from modevo_ros.runs.run import Run
from modevo_ros.tasks.catalog import choose_task


@dataclass(frozen=True)
class Outcome:
    """A finished run. `summary` is the content of its `summary.json`."""

    folder: Path
    champion: Controller
    summary: dict[str, Any]


def evolve(
    config: str | os.PathLike[str] | None = None,
    overrides: Overrides = (),
    *,
    out: str | os.PathLike[str] | None = None,
    workers: int | None = None,
    task: str | os.PathLike[str] | None = None,
    progress: Callable[[Run], None] | None = None,
    **settings: Any,
) -> Outcome:
    """Run an evolution, or resume the one in `out`.

    Args:
        config: A YAML file, or a shipped name such as "khepera". Without it, the defaults of `task`.
        overrides: Settings over the config's, as in `{"network.architecture": "hidden"}` or `["seed=2"]`.
        out: The run folder. By default a new one under `runs/`.
        workers: Threads; by default one for each core. The result does not depend on it.
        task: A Python file with a task of your own, or a task's name, in place of the config's.
        progress: Called with the run after each generation.
        settings: More overrides, as in `seed=2`.
    """
    resolved = choose_config(config, merge(nested(overrides), settings), task)
    for notice in resolved.notices():
        logging.getLogger(__name__).warning(notice)
    folder = new_folder(config or resolved.task.name) if out is None else Path(out).expanduser()
    try:
        run = Run(resolved, folder, workers=workers)
    except ModevoError:
        if out is None:  # made a moment ago, so it holds no work
            shutil.rmtree(folder)
        raise
    with run:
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
    task: str | os.PathLike[str] | None = None,
) -> Result:
    """Put a controller through its task's test protocol, on episodes that no search has seen.

    Args:
        controller: A `Controller`, a controller file, a run folder or a shipped champion's name.
        overrides: Task settings over the protocol's, as in `{"sensors.noise": 0.1}`.
        backend: One of the task's worlds, such as "pybullet". By default the one that the search used.
        episodes: By default as many as its run was tested on, and 10 in another world.
        seed: Chooses the episodes, which start alike in every world. By default its run's.
        workers: Threads or processes; by default one for each core.
        task: The Python file of a task of your own.
    """
    if not isinstance(controller, Controller):
        controller = load_controller(controller)
    protocol = task_for_test(controller, nested(overrides) | choose_task(task), backend)
    return examine(controller, protocol, backend, episodes, seed, workers)

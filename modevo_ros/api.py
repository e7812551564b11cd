"""The Python interface: what `modevo evolve` and `modevo evaluate` do."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from modevo_ros.files.overrides import Overrides, merge, nested
from modevo_ros.networks.controller import Controller, load_controller
from modevo_ros.runs.config import load_config
from modevo_ros.runs.examine import examine, task_for_test
from modevo_ros.runs.folder import new_folder
from modevo_ros.runs.results import Result
from modevo_ros.runs.run import Run


@dataclass(frozen=True)
class Outcome:
    """A finished run. `summary` is the content of its `summary.json`."""

    folder: Path
    champion: Controller
    summary: dict[str, Any]


def evolve(
    config: str | os.PathLike[str],
    overrides: Overrides = (),
    *,
    out: str | os.PathLike[str] | None = None,
    workers: int | None = None,
    progress: Callable[[Run], None] | None = None,
    **settings: Any,
) -> Outcome:
    """Run an evolution, or resume the one in `out`.

    Args:
        config: A YAML file, or a shipped name such as "khepera".
        overrides: Settings over the config's, as in `{"network.architecture": "hidden"}` or `["seed=2"]`.
        out: The run folder. By default a new one under `runs/`.
        workers: Threads; by default one for each core. The result does not depend on it.
        progress: Called with the run after each generation.
        settings: More overrides, as in `seed=2`.
    """
    resolved = load_config(config, merge(nested(overrides), settings))
    folder = new_folder(config) if out is None else Path(out).expanduser()
    with Run(resolved, folder, workers=workers) as run:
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
    backend: str = "native",
    episodes: int | None = None,
    seed: int = 0,
    workers: int | None = None,
) -> Result:
    """Put a controller through its task's test protocol, on episodes that no search has seen.

    Args:
        controller: A `Controller`, a controller file, a run folder or a shipped champion's name.
        overrides: Task settings over the protocol's, as in `{"sensors.noise": 0.1}`.
        backend: "native" or "pybullet".
        episodes: By default 500 natively and 10 in PyBullet.
        seed: Chooses the episodes. One seed gives the same starts in both worlds.
        workers: Threads or processes; by default one for each core.
    """
    if not isinstance(controller, Controller):
        controller = load_controller(controller)
    return examine(controller, task_for_test(controller, overrides), backend, episodes, seed, workers)

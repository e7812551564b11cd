"""One run of a study, as a worker does it: in the study's folder, or far from it with its files sent both ways."""

import json
import math
import tempfile
import threading
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from modevo_ros import __version__
from modevo_ros.errors import ModevoError
from modevo_ros.files.reading import read_bytes
from modevo_ros.files.writing import json_text, write_file
from modevo_ros.networks.controller import CHAMPION
from modevo_ros.runs import folder as files
from modevo_ros.runs.config import Config, parse_config
from modevo_ros.runs.examine import examine
from modevo_ros.runs.protocol import task_for_test
from modevo_ros.runs.run import Run
from modevo_ros.tasks.catalog import register_task
from modevo_ros.tasks.own.source import TaskSource

LEG_SECONDS = 60.0  # a far worker sends its run home this often, which bounds what a kill can cost
# In the order in which they are written home: a checkpoint needs its logs, and the summary marks the end.
RUN_FILES = (files.HISTORY, files.CENSUS, *files.CHECKPOINTS[::-1], CHAMPION, files.SUMMARY)
_PARSING = threading.Lock()  # two studies' tasks on one worker may have one name


class Job(NamedTuple):
    config: dict[str, Any]
    task: TaskSource | None
    pybullet_episodes: int
    threads: int = 1


class Parcel(NamedTuple):
    """A job with all that it reads."""

    job: Job
    inputs: dict[str, bytes]  # the files that the config names, by path
    run: dict[str, bytes]  # the run folder's files, by name
    seconds: float = LEG_SECONDS
    version: str = __version__


class Reply(NamedTuple):
    finished: bool = False
    failure: str = ""
    run: dict[str, bytes] | None = None


def _config(job: Job) -> Config:
    with _PARSING:
        if job.task:
            register_task(job.task)
        return parse_config(job.config, "the study")


def _advance(job: Job, folder: Path, seconds: float = math.inf) -> bool:
    """Go on with the run for a generation or more, and say whether it and its tests are complete."""
    config = _config(job)
    with Run(config, folder, workers=job.threads) as run:
        deadline = time.monotonic() + seconds
        while not run.finished:
            run.step()
            if time.monotonic() > deadline and not run.finished:
                return False
        champion, episodes = run.finish(), job.pybullet_episodes
        if episodes and run.summary["test"].get("pybullet", {}).get("episodes", 0) < episodes:
            task = task_for_test(champion, world="pybullet")
            run.record_test("pybullet", examine(champion, task, "pybullet", episodes, config.seed, 1))
    return True


def _guarded(work: Callable[[], Reply]) -> Reply:
    try:
        return work()
    except ModevoError as error:
        return Reply(failure=str(error))
    except Exception as error:  # one run's fault must not stop the others
        return Reply(failure=f"{type(error).__name__}: {error}\n\n{traceback.format_exc()}")


def work_here(job: Job, folder: Path) -> Reply:
    return _guarded(lambda: Reply(_advance(job, folder)))


def _with_texts(data: Any, change: Callable[[str], str]) -> Any:
    if isinstance(data, dict):
        return {key: _with_texts(value, change) for key, value in data.items()}
    if isinstance(data, list):
        return [_with_texts(value, change) for value in data]
    return change(data) if isinstance(data, str) else data


def named_files(config: dict[str, Any]) -> dict[str, bytes]:
    """The content of each file that a resolved config names. A run folder stands for its champion."""
    found = {}

    def note(text: str) -> str:
        path = Path(text)
        if path.is_absolute() and (file := path / CHAMPION if path.is_dir() else path).is_file():
            found[text] = read_bytes(file)
        return text

    _with_texts(config, note)
    return found


def run_files(folder: Path) -> dict[str, bytes]:
    paths = (folder / name for name in RUN_FILES)
    return {path.name: read_bytes(path, limit=None) for path in paths if path.exists()}


def store_run(folder: Path, config: dict[str, Any], run: dict[str, bytes]) -> None:
    files.write_config(folder, config)
    for name in RUN_FILES:
        if name in run:
            write_file(folder / name, run[name])


def work_far_away(parcel: Parcel) -> Reply:
    """Work in a temporary folder, and reply with its files."""

    def work() -> Reply:
        if parcel.version != __version__:
            raise ModevoError(f"The worker has modevo_ros {__version__}, not {parcel.version}. Install the same there.")
        with tempfile.TemporaryDirectory(prefix="modevo-") as name:
            scratch = Path(name).resolve()
            here = {home: str(scratch / str(i) / Path(home).name) for i, home in enumerate(parcel.inputs)}
            for home, content in parcel.inputs.items():
                write_file(Path(here[home]), content)
            job = parcel.job._replace(config=_with_texts(parcel.job.config, lambda text: here.get(text, text)))
            store_run(scratch / "run", job.config, parcel.run)
            reply = _guarded(lambda: Reply(_advance(job, scratch / "run", parcel.seconds)))
            run = run_files(scratch / "run")
        if here and CHAMPION in run:
            homes = {path: home for home, path in here.items()}
            champion = _with_texts(json.loads(run[CHAMPION]), lambda text: homes.get(text, text))
            run[CHAMPION] = json_text(champion).encode()
        return reply._replace(run=run)

    return _guarded(work)

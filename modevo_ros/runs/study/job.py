"""Do one run of a study: in the study's own folder, or on a remote worker with its files sent both ways."""

import functools
import hashlib
import json
import math
import re
import tempfile
import threading
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from modevo_ros import __version__
from modevo_ros.errors import ModevoError
from modevo_ros.files.code import Code
from modevo_ros.files.overrides import first_conflict
from modevo_ros.files.reading import read_bytes
from modevo_ros.files.writing import json_text, write_file
from modevo_ros.networks.controller import CHAMPION, load_controller
from modevo_ros.runs import folder as files
from modevo_ros.runs.champion import genome_digest, read_champion, retire_result
from modevo_ros.runs.config import Config, parse_config
from modevo_ros.runs.examine import examine
from modevo_ros.runs.protocol import without_unread_files
from modevo_ros.runs.run import LOGS, Run
from modevo_ros.runs.study.slot import count_pybullet_episodes, first_result
from modevo_ros.tasks.catalog import parse_task, register

LEG_SECONDS = 60.0  # a far worker sends its run home this often, which bounds what a kill can cost
# In the order in which they are written home: a checkpoint needs its logs, and the summary marks the end.
RUN_FILES = (*LOGS, *files.CHECKPOINTS[::-1], CHAMPION, files.ARCHIVE, files.SUMMARY)
_PARSING = threading.Lock()  # two studies' tasks on one worker may have one name


class Job(NamedTuple):
    """A run for a worker to finish and test.

    Attributes:
        config: The run's whole config, as plain data.
        own_code: The user's code that the config needs.
        pybullet_episodes: How many episodes the champion gets in PyBullet.
        evolved: Whether the folder has a champion already, so that only tests are left.
        threads: How many threads the run may use.
        prepare: The task's `preparation`, which the worker calls before it parses the config.
    """

    config: dict[str, Any]
    own_code: tuple[Code, ...]
    pybullet_episodes: int
    evolved: bool = False
    threads: int = 1
    prepare: Callable[[], None] | None = None  # the task's `preparation`


class RemoteJob(NamedTuple):
    """A job with all that it reads, for a worker that shares no disk with the study."""

    job: Job
    inputs: dict[str, bytes]  # the files that the config names, by path
    run: dict[str, bytes]  # the run folder's files, by name
    seconds: float = LEG_SECONDS
    version: str = __version__


class Reply(NamedTuple):
    """A worker's answer to a job.

    Attributes:
        finished: Whether the run and its tests are complete.
        failure: Why the run failed, or empty if it did not.
        run: From a remote worker, the content of the run folder's files, by name.
    """

    finished: bool = False
    failure: str = ""
    run: dict[str, bytes] | None = None


def _load_config(job: Job) -> Config:
    """Return the job's config, after registering the user's code in this process."""
    with _PARSING:
        if job.prepare:
            job.prepare()
        for code in job.own_code:
            register(code)
        return parse_config(job.config, "the study")


def _advance(job: Job, folder: Path, seconds: float = math.inf) -> bool:
    """Evolve for about `seconds`, and at least one generation. Return whether the run and its tests are complete."""
    config = _load_config(job)
    if job.evolved:
        with files.claimed(folder, files.SUMMARY):
            _complete_tests(job, config, folder)
        return True
    with Run(config, folder, workers=job.threads) as run:
        deadline = time.monotonic() + seconds
        while not run.finished:
            run.step()
            if time.monotonic() > deadline and not run.finished:
                return False
        run.finish()
        _complete_tests(job, config, folder)
    return True


def _complete_tests(job: Job, config: Config, folder: Path) -> None:
    """Give the champion in `folder` each test that it lacks. Results on another protocol move to `earlier_test`."""
    summary, protocol = files.read_summary(folder) or {}, config.protocol
    champion = functools.cache(lambda: load_controller(folder))
    recorded = first_result(summary).get("protocol")
    if recorded is None or first_conflict(recorded, protocol.to_plain()):
        result = examine(champion(), protocol, None, config.test_episodes, config.seed, job.threads)
        summary = {"earlier_test": summary["test"]} | summary | {"test": {protocol.training_world: result}}
        files.write_summary(folder, summary := summary | {"champion": genome_digest(read_champion(folder))})
    if count_pybullet_episodes(summary) < job.pybullet_episodes:
        task = parse_task(without_unread_files(protocol.to_plain(), type(protocol), "pybullet"), "the study")
        summary["test"]["pybullet"] = examine(champion(), task, "pybullet", job.pybullet_episodes, config.seed, 1)
        files.write_summary(folder, summary)


def _catching_failure(work: Callable[[], Reply]) -> Reply:
    """Return the reply of `work`, or a failure that describes the error that it raised."""
    try:
        return work()
    except ModevoError as error:
        return Reply(failure=str(error))
    except Exception as error:  # one run's fault must not stop the others
        return Reply(failure=f"{type(error).__name__}: {error}\n\n{traceback.format_exc()}")


def work_locally(job: Job, folder: Path) -> Reply:
    """Do a job to its end in the study's own folder, and return the reply."""
    return _catching_failure(lambda: Reply(_advance(job, folder)))


def _map_strings(data: Any, change: Callable[[str], str]) -> Any:
    """Return plain data with `change` applied to each string that is a value."""
    if isinstance(data, dict):
        return {key: _map_strings(value, change) for key, value in data.items()}
    if isinstance(data, list):
        return [_map_strings(value, change) for value in data]
    return change(data) if isinstance(data, str) else data


def named_files(config: dict[str, Any], read: Callable[[Path], bytes] = read_bytes) -> dict[str, bytes]:
    """Return the content of each file that a resolved config names. A run folder stands for its champion."""
    found = {}

    def note(text: str) -> str:
        path = Path(text)
        if path.is_absolute() and (file := path / CHAMPION if path.is_dir() else path).is_file():
            found[text] = read(file)
        return text

    _map_strings(config, note)
    return found


def input_files(job: Job, read: Callable[[Path], bytes] = read_bytes) -> dict[str, bytes]:
    """Return, by path, the content of each file that a job's config names, and of each file that those name."""
    config = _load_config(job)
    companions = {*config.task.companion_files(), *config.protocol.companion_files()}
    return named_files(job.config, read) | {str(path): read(path) for path in sorted(companions)}


def _write_inputs(inputs: dict[str, bytes], folder: Path) -> dict[str, str]:
    """Write the input files under `folder`, in their original arrangement, and return each new path by the old."""
    here = {home: str(folder / re.sub(r"^[/\\]+|:", "", home).replace("\\", "/")) for home in inputs}
    absolute = re.compile(b"|".join(re.escape(home.encode()) for home in sorted(inputs, key=len, reverse=True)))
    for home, content in inputs.items():
        if Path(home).suffix in (".yaml", ".yml", ".urdf", ".xacro"):  # these may name another by its whole path
            content = absolute.sub(lambda match: here[match[0].decode()].encode(), content)
        write_file(Path(here[home]), content)
    return here


def run_files(folder: Path) -> dict[str, bytes]:
    """Return the content of each file that a worker needs to go on with the run in a folder."""
    paths = (folder / name for name in RUN_FILES)
    return {path.name: read_bytes(path, limit=None) for path in paths if path.exists()}


def _store_run(folder: Path, config: dict[str, Any], run: dict[str, bytes]) -> None:
    files.write_config(folder, config)
    for name in RUN_FILES:
        if name in run:
            write_file(folder / name, run[name])


def store_reply(folder: Path, job: Job, run: dict[str, bytes]) -> None:
    """Write the files that a worker sent back into the job's folder."""
    if job.evolved:
        write_file(folder / files.SUMMARY, run[files.SUMMARY])
        return
    held = files.read_summary(folder)
    if held and files.SUMMARY in run and json.loads(run[files.SUMMARY])["generations"] != held["generations"]:
        retire_result(folder)
    _store_run(folder, job.config, run)


def _with_paths(run: dict[str, bytes], paths: dict[str, str]) -> dict[str, bytes]:
    """Return a run's files with `paths` replaced in its champion and summary, and the champion's digest updated."""
    run, replacements = dict(run), dict(paths)
    for name in (CHAMPION, files.SUMMARY) if paths else ():
        if old := run.get(name):
            run[name] = json_text(_map_strings(json.loads(old), lambda text: replacements.get(text, text))).encode()
            replacements[hashlib.sha256(old).hexdigest()] = hashlib.sha256(run[name]).hexdigest()
    return run


def work_remotely(remote: RemoteJob) -> Reply:
    """Do a job in a temporary folder for about `remote.seconds`, and return a reply with the run's files."""

    def work() -> Reply:
        if remote.version != __version__:
            raise ModevoError(f"The worker has modevo_ros {__version__}, not {remote.version}. Install the same there.")
        with tempfile.TemporaryDirectory(prefix="modevo-") as name:
            scratch = Path(name).resolve()
            here = _write_inputs(remote.inputs, scratch / "inputs")
            job = remote.job._replace(config=_map_strings(remote.job.config, lambda text: here.get(text, text)))
            _store_run(scratch / "run", job.config, _with_paths(remote.run, here))
            reply = _catching_failure(lambda: Reply(_advance(job, scratch / "run", remote.seconds)))
            run = run_files(scratch / "run")
        return reply._replace(run=_with_paths(run, {path: home for home, path in here.items()}))

    return _catching_failure(work)

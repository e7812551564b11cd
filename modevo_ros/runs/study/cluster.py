"""Run jobs on a Dask cluster that shares no disk with us. Dask does the scheduling, and repeats a dead worker's job."""

import functools
import itertools
from collections.abc import Generator
from pathlib import Path
from typing import Any

from modevo_ros.errors import ModevoError
from modevo_ros.files.reading import read_bytes
from modevo_ros.runs.study.job import (
    LEG_SECONDS,
    Job,
    RemoteJob,
    Reply,
    input_files,
    run_files,
    store_reply,
    work_remotely,
)

BACKLOG = 64  # jobs beyond the cluster's threads: enough for an adaptive cluster to grow, few enough for flat memory
CONNECT_SECONDS = 10


def connect(address: str) -> Any:
    """Return a client of the Dask scheduler at this address."""
    try:
        from distributed import Client
    except ImportError:
        raise ModevoError("--scheduler needs Dask. Install it with `pip install '.[cluster]'`.") from None
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ModevoError(
            f"No Dask scheduler answers at {address} ({error}). Give the address that `dask scheduler` prints."
        ) from None


def run_on_cluster(jobs: dict[Path, Job], client: Any) -> Generator[tuple[Path, Reply], None, None]:
    """Do each job on the cluster, and yield its folder with its last reply as each ends.

    A job is sent with its folder's files. What comes back is stored there, and an unfinished job is sent again.
    """
    from distributed import KilledWorker, as_completed

    waiting, running, arrivals = iter(jobs), {}, as_completed(loop=client.loop)
    read_once = functools.cache(read_bytes)

    def send(folder: Path) -> None:
        remote = RemoteJob(jobs[folder], input_files(jobs[folder], read_once), run_files(folder), LEG_SECONDS)
        # As an argument, Dask would search the job for keys and rebuild its containers.
        future = client.submit(functools.partial(work_remotely, remote), pure=False)
        running[future] = folder
        arrivals.add(future)

    def fill() -> None:
        room = sum(client.nthreads().values()) + BACKLOG - len(running)
        for folder in itertools.islice(waiting, max(room, 0)):
            send(folder)

    try:
        fill()
        for future in arrivals:
            folder = running.pop(future)
            try:
                reply = future.result()
            except KilledWorker as error:
                reply = Reply(failure=f"Every worker that tried it died.\n\n{error}")
            if reply.run is not None:
                store_reply(folder, jobs[folder], reply.run)
            if reply.finished or reply.failure:
                yield folder, reply
            else:
                send(folder)
            fill()
    except ModevoError:
        raise
    except Exception as error:  # a run's own faults come as replies, so this is the cluster's
        raise ModevoError(
            f"The cluster failed ({type(error).__name__}: {error}). Check that its scheduler is running, and that it "
            "and its workers have modevo_ros. The same command again resumes the study."
        ) from None

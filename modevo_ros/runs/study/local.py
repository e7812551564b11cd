"""Run jobs on this machine's cores."""

import os
import queue
import signal
import threading
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor, as_completed
from multiprocessing.connection import Connection, Pipe, wait
from pathlib import Path

from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor  # it never runs the user's script again

from modevo_ros.runs.study.job import Job, Reply, work_locally


def _exit_with_study(lifeline: Connection) -> None:
    """Make a worker end with the study, however that ends, so that it holds no run's lock against a resume.

    The study holds the other end of the `lifeline`, and writes nothing to it.
    """
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        wait([lifeline])
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def run_locally(jobs: dict[Path, Job], cores: int) -> Generator[tuple[Path, Reply], None, None]:
    """Do each job in its folder, and yield the folder with the reply as each ends.

    Each worker is a pool of one process, since a process that dies breaks its pool and fails all that it held.
    """
    workers = min(cores, len(jobs))
    lifeline, our_end = Pipe(duplex=False)
    pools: list[ProcessPoolExecutor] = []
    idle: queue.SimpleQueue[ProcessPoolExecutor] = queue.SimpleQueue()

    def add_pool() -> None:
        pools.append(pool := ProcessPoolExecutor(1, initializer=_exit_with_study, initargs=(lifeline,)))
        idle.put(pool)

    def run(folder: Path) -> tuple[Path, Reply]:
        pool = idle.get()
        try:
            reply = pool.submit(work_locally, jobs[folder]._replace(threads=cores // workers), folder).result()
        except BrokenProcessPool as error:
            add_pool()
            return folder, Reply(failure=f"Its process died, perhaps for lack of memory.\n\n{error}")
        idle.put(pool)
        return folder, reply

    for _ in range(workers):
        add_pool()
    waiters = ThreadPoolExecutor(workers, "study")
    try:
        for future in as_completed([waiters.submit(run, folder) for folder in jobs]):
            yield future.result()
    finally:
        waiters.shutdown(wait=False, cancel_futures=True)
        for pool in pools:
            pool.shutdown(kill_workers=True)
        waiters.shutdown()
        our_end.close()

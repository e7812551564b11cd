"""Do the runs that a study's folder lacks."""

import contextlib
from collections.abc import Callable
from pathlib import Path

from modevo_ros.errors import ModevoError
from modevo_ros.files.writing import write_file
from modevo_ros.runs.folder import claim
from modevo_ros.runs.study.cluster import connect, run_on_cluster
from modevo_ros.runs.study.job import Job
from modevo_ros.runs.study.local import run_locally
from modevo_ros.runs.study.plan import Study
from modevo_ros.runs.study.record import RECORD, Record, Slot, extend_record
from modevo_ros.tasks.catalog import source_of
from modevo_ros.tasks.world import count_workers


def _is_complete(slot: Slot, record: Record) -> bool:
    try:
        summary = slot.evolved()
    except ModevoError:  # its run will say what is damaged, and be listed as failed
        return False
    return summary is not None and record.is_tested(summary) and not slot.failure.exists()


def conduct(
    study: Study,
    folder: Path,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int, int, int], None] | None = None,
) -> list[Slot]:
    """Start or resume a study, and give the runs that failed. Those that failed before are tried again.

    `progress` is told how many runs have ended, how many of them failed and how many there are: at the start and
    after each run.
    """
    asked, cores = Record.of(study), count_workers(workers)
    failed: list[Slot] = []

    def job_for(slot: Slot) -> Job:
        task = source_of(study.conditions[slot.condition.name].task)
        return Job(slot.condition.config | {"seed": slot.seed}, task, asked.tests.pybullet)

    with contextlib.ExitStack() as cleanup:
        client = cleanup.enter_context(contextlib.closing(connect(scheduler))) if scheduler else None
        lock = claim(folder, RECORD)
        cleanup.callback(lock.release)
        extend_record(folder, asked)
        total = len(asked.conditions) * study.design.seeds
        slots = [slot for slot in asked.slots(folder.absolute()) if not _is_complete(slot, asked)]
        if progress:
            progress(total - len(slots), 0, total)
        if not slots:
            return []
        replies = run_on_cluster(slots, job_for, client) if client else run_locally(slots, job_for, cores)
        cleanup.callback(replies.close)
        for ended, (slot, reply) in enumerate(replies, total - len(slots) + 1):
            if reply.failure:
                write_file(slot.failure, reply.failure + "\n")
                failed.append(slot)
            else:
                slot.failure.unlink(missing_ok=True)
            if progress:
                progress(ended, len(failed), total)
    return failed

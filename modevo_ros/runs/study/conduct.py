"""Do the runs that a study's folder lacks."""

import contextlib
import logging
from collections.abc import Callable
from pathlib import Path

from modevo_ros.errors import ModevoError
from modevo_ros.files.catalog import code_of
from modevo_ros.files.writing import write_file
from modevo_ros.networks.controller import CHAMPION
from modevo_ros.resources import RECORD
from modevo_ros.runs.folder import claimed
from modevo_ros.runs.study.cluster import connect, run_on_cluster
from modevo_ros.runs.study.design import Study
from modevo_ros.runs.study.job import Job
from modevo_ros.runs.study.local import run_locally
from modevo_ros.runs.study.record import Record, extend_record, read_record
from modevo_ros.runs.study.resuming import as_the_study_began
from modevo_ros.runs.study.slot import Slot
from modevo_ros.tasks.world import count_workers

_log = logging.getLogger(__name__)


def conduct(
    study: Study,
    folder: Path,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int, int, int], object] | None = None,
) -> list[Slot]:
    """Start or resume a study, and return the runs that failed. Those that failed before are tried again.

    `progress` is told how many runs have ended, how many of them failed and how many there are: at the start and
    after each run.
    """
    if scheduler and workers is not None:
        raise ModevoError("workers cannot be used with a scheduler, whose own workers do the runs. Leave one out.")
    cores, total = count_workers(workers), len(study.conditions) * study.design.seeds
    failed: list[Slot] = []

    def note(slot: Slot, failure: str) -> None:
        if failure:
            write_file(slot.failure, failure + "\n")
            failed.append(slot)
        else:
            slot.failure.unlink(missing_ok=True)

    with contextlib.ExitStack() as cleanup:
        client = cleanup.enter_context(contextlib.closing(connect(scheduler))) if scheduler else None
        cleanup.enter_context(claimed(folder, RECORD))
        study, notices = as_the_study_began(study, read_record(folder)) if (folder / RECORD).exists() else (study, [])
        record = extend_record(folder, Record.of(study))
        for notice in [*notices, *study.notices()]:
            _log.warning(notice)
        slots, jobs = {}, {}
        for slot in record.slots(folder.absolute()):
            try:
                if work := _work_left(slot, study, record):
                    slots[work[0]], jobs[work[0]] = slot, work[1]
                else:
                    note(slot, "")
            except ModevoError as error:
                note(slot, str(error))
        if progress:
            progress(total - len(jobs), len(failed), total)
        if not jobs:
            return failed
        replies = run_on_cluster(jobs, client) if client else run_locally(jobs, cores)
        cleanup.callback(replies.close)
        for ended, (place, reply) in enumerate(replies, total - len(jobs) + 1):
            note(slots[place], reply.failure)
            if progress:
                progress(ended, len(failed), total)
    return failed


def _work_left(slot: Slot, study: Study, record: Record) -> tuple[Path, Job] | None:
    """Return the folder and the job that a run still needs, or None if it is complete.

    A folder that holds some other run is first moved out of the way.
    """
    found = slot.read_folder()
    if found.change:
        place = slot.set_aside()
        _log.warning(f"{slot.folder} is not the study's run, and is now {place.name}. {found.change}")
    config = study.conditions[slot.condition.name]
    own_code = dict.fromkeys(filter(None, map(code_of, config.parts.values())))
    job = Job(slot.config, tuple(own_code), record.tests.pybullet, prepare=config.task.preparation())
    if not (found.summary and (found.folder / CHAMPION).exists()):
        slot.adopt_protocol()
        return slot.folder, job
    is_done = slot.condition.is_on_protocol(found.summary) and record.is_tested(found.summary)
    return None if is_done else (found.folder, job._replace(evolved=True))

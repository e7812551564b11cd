"""Run jobs on a Dask cluster that shares no disk with us. Dask does the scheduling, and repeats a dead worker's job."""

import functools
import itertools
from collections.abc import Callable, Generator
from typing import Any

from modevo_ros.errors import ModevoError
from modevo_ros.runs.study.job import LEG_SECONDS, Job, Parcel, Reply, named_files, run_files, store_run, work_far_away
from modevo_ros.runs.study.record import Slot

BACKLOG = 64  # jobs beyond the cluster's threads: enough for an adaptive cluster to grow, few enough for flat memory
CONNECT_SECONDS = 10


def connect(address: str) -> Any:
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


def run_on_cluster(
    slots: list[Slot], job_for: Callable[[Slot], Job], client: Any
) -> Generator[tuple[Slot, Reply], None, None]:
    from distributed import KilledWorker, as_completed

    waiting, running, arrivals = iter(slots), {}, as_completed(loop=client.loop)
    configs = {slot.condition.name: slot.condition.config for slot in slots}
    inputs = functools.cache(lambda condition: named_files(configs[condition]))

    def send(slot: Slot) -> None:
        parcel = Parcel(job_for(slot), inputs(slot.condition.name), run_files(slot.folder), LEG_SECONDS)
        # As an argument, Dask would search the parcel for keys and rebuild its containers.
        future = client.submit(functools.partial(work_far_away, parcel), pure=False)
        running[future] = slot
        arrivals.add(future)

    def fill() -> None:
        room = sum(client.nthreads().values()) + BACKLOG - len(running)
        for slot in itertools.islice(waiting, max(room, 0)):
            send(slot)

    try:
        fill()
        for future in arrivals:
            slot = running.pop(future)
            try:
                reply = future.result()
            except KilledWorker as error:
                reply = Reply(failure=f"Every worker that tried it died.\n\n{error}")
            if reply.run is not None:
                store_run(slot.folder, job_for(slot).config, reply.run)
            if reply.finished or reply.failure:
                yield slot, reply
            else:
                send(slot)
            fill()
    except ModevoError:
        raise
    except Exception as error:  # a run's own faults come as replies, so this is the cluster's
        raise ModevoError(
            f"The cluster failed ({type(error).__name__}: {error}). Check that its scheduler is running, and that it "
            "and its workers have modevo_ros. The same command again resumes the study."
        ) from None

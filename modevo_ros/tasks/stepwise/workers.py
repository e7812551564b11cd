"""Worker processes, as their parent sees them. They last, so that one evaluation after another can borrow them.

A worker is a new interpreter that runs `child.serve`. It is neither a fork, nor does it run the user's script again.
"""

import atexit
import contextlib
import os
import pickle
import queue
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable
from typing import IO, Any, cast

from modevo_ros.tasks.catalog import PortableTask
from modevo_ros.tasks.stepwise.child import CLOSING_SECONDS, Setup, messages_from, position_in, send
from modevo_ros.tasks.stepwise.player import OPENING, Share
from modevo_ros.tasks.task import Task

# Ctrl-C is the parent's to handle. The pipes are put out of reach before any library can print to them.
_PROGRAM = """
import os, signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
pipes = os.dup(0), os.dup(1)
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)
sys.path[:] = sys.argv[2:]
from modevo_ros.tasks.stepwise.child import serve
serve(sys.argv[1], *pipes)
"""
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
STARTING, DIED = "starting", "died"


class Worker:
    """A process that does one request at a time.

    Attributes:
        request: What it has yet to reply to: `STARTING`, a `Setup` or a `Share`. It is None while the worker is free.
        holds: The label that was given to `open`, for the world that it has open or is opening.
        replies: Its replies as they come, and `DIED` at its end.
        bell: It is set when a reply comes.
    """

    def __init__(self) -> None:
        self.request: str | Setup | Share | None = STARTING
        self.holds: object = None
        self.replies: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self.bell = threading.Event()
        self._file = tempfile.NamedTemporaryFile(prefix="modevo-", buffering=0)  # noqa: SIM115 - `_listen` closes it
        self._file.write(bytes(8))
        self._position = position_in(self._file.fileno())
        self._position[0], self._last_seen, self._stalled = OPENING, OPENING, 0.0
        command = [sys.executable, "-u", "-c", _PROGRAM, self._file.name, *map(str, sys.path)]
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, env=_ONE_THREAD | os.environ)
        self._requests = cast(IO[bytes], self._process.stdin)
        threading.Thread(target=self._listen, name="worker's replies", daemon=True).start()

    def _listen(self) -> None:
        with self._file, cast(IO[bytes], self._process.stdout) as stream:
            for reply in messages_from(stream):
                self._file.close()  # the worker has mapped it by now, so not even a kill leaves it behind
                self.replies.put(reply)
                self.bell.set()
        self.replies.put(DIED)
        self.bell.set()

    def open(self, task: Task, world: str, label: object) -> None:
        """Ask it to close any world that it has, and to open this one."""
        self.holds, self._position[0] = label, OPENING
        portable = pickle.dumps(PortableTask(task))
        self.ask(Setup(portable, world, os.getcwd(), sys.path, _ONE_THREAD | os.environ))  # noqa: PTH109

    def ask(self, request: Setup | Share) -> None:
        """Send a request to a worker that is free."""
        self.request, self._stalled = request, 0.0
        send(self._requests, request)

    @property
    def position(self) -> int:
        """Where its `Player` is, or was when the process died."""
        return self._position[0]

    def stalled_for(self, seconds: float) -> float:
        """Return for how many seconds it has been at one position, given the `seconds` since this was last called."""
        seen = self.position
        self._stalled = self._stalled + seconds if self.request and seen == self._last_seen else 0.0
        self._last_seen = seen
        return self._stalled

    @property
    def alive(self) -> bool:
        """Whether the process has not ended."""
        return self._process.poll() is None

    def cause_of_death(self) -> str:
        """Return the signal or the exit status of a worker that has `DIED`."""
        dismiss([self])
        status = self._process.returncode
        return f"exit status {status}" if status >= 0 else signal.strsignal(-status) or f"signal {-status}"

    def kill(self) -> None:
        """End the process at once."""
        self._process.kill()


def dismiss(workers: Iterable[Worker]) -> None:
    """End these workers. Any that has worlds open gets a moment to close them."""
    workers = list(workers)
    for worker in workers:
        with contextlib.suppress(OSError):
            worker._requests.close()
        if worker.request is STARTING and worker.replies.empty():
            worker.kill()
    for worker in workers:
        try:
            worker._process.wait(CLOSING_SECONDS)
        except subprocess.TimeoutExpired:
            pass
        finally:
            worker.kill()
            worker._process.wait()


class Pool:
    """The workers that no evaluation is using."""

    def __init__(self) -> None:
        self._idle: list[Worker] = []
        self._lock = threading.Lock()

    def borrow(self, holding: object = None) -> Worker | None:
        """Return an idle worker, if there is one. With `holding`, only one that `holds` that label."""
        with self._lock:
            dismiss(dead := [worker for worker in self._idle if not worker.alive])
            self._idle = [worker for worker in self._idle if worker not in dead]
            worker = next((worker for worker in self._idle if holding is None or worker.holds is holding), None)
            if worker:
                self._idle.remove(worker)
            return worker

    def give_back(self, workers: Iterable[Worker]) -> None:
        """Keep these workers for a later evaluation. They may still be starting, or opening a world."""
        with self._lock:
            self._idle[:0] = workers

    def close(self) -> None:
        """End the idle workers."""
        with self._lock:
            workers, self._idle = self._idle, []
        dismiss(workers)


POOL = Pool()
atexit.register(POOL.close)
if hasattr(os, "register_at_fork"):  # a user's own fork must not speak to its parent's workers
    os.register_at_fork(after_in_child=POOL.__init__)  # type: ignore[misc]

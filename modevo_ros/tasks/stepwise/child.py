"""The program of a worker process: it answers its parent's requests, and ends when the parent does.

Requests and replies are pickles on the standard input and output. What a world prints goes to the error output.
"""

import contextlib
import faulthandler
import mmap
import os
import pickle
import queue
import sys
import threading
import time
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

from modevo_ros.errors import ModevoError
from modevo_ros.networks.circuit import think
from modevo_ros.tasks.stepwise.player import FaultError, Player

CLOSING_SECONDS = 2.0  # for which the worlds may close, once the parent has gone or has had enough


class Setup(NamedTuple):
    """A request to open a world, in the parent's present surroundings. Any other request is a `Share`."""

    task: bytes  # a pickled `PortableTask`, whose code may need the surroundings
    world: str
    folder: str
    path: list[str]
    environment: dict[str, str]


def messages_from(stream: IO[bytes]) -> Iterator[Any]:
    """Yield each pickle that comes, until the other process closes the stream or dies."""
    with contextlib.suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            yield pickle.load(stream)


def send(stream: IO[bytes], message: Any) -> None:
    """Write a pickle. If the other process has gone, `messages_from` it will show that."""
    with contextlib.suppress(OSError):
        stream.write(pickle.dumps(message))
        stream.flush()


def position_in(file: int) -> memoryview:
    """Return the int64 at the start of an open file, as memory that two processes share."""
    return memoryview(mmap.mmap(file, 8)).cast("q")


class _OrphanedError(Exception):
    """The parent wants nothing more."""


def serve(position_file: str, requests_file: int, replies_file: int) -> None:
    """Reply with None when ready, with None to a `Setup`, and with its results to a `Share`; or with the error."""
    faulthandler.enable()  # so that a crash shows its line
    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
    orphaned = threading.Event()

    def listen() -> None:
        for request in messages_from(os.fdopen(requests_file, "rb")):
            requests.put(request)
        orphaned.set()
        requests.put(None)
        time.sleep(CLOSING_SECONDS)
        os._exit(0)

    def pulse() -> None:
        if orphaned.is_set():
            raise _OrphanedError

    threading.Thread(target=listen, daemon=True).start()
    _ = think.address  # it may have to be compiled, which no world should be blamed for
    with contextlib.suppress(FileNotFoundError, _OrphanedError), contextlib.ExitStack() as open_worlds:
        position = position_in(os.open(position_file, os.O_RDWR | getattr(os, "O_TEMPORARY", 0)))
        send(replies := os.fdopen(replies_file, "wb"), None)
        for request in iter(requests.get, None):
            reply: Any = None
            try:
                if isinstance(request, Setup):
                    open_worlds.close()
                    player = open_worlds.enter_context(contextlib.closing(_open(request, position)))
                else:
                    reply = player.play(request, pulse)
            except FaultError as error:
                reply = error
            except ModevoError as error:
                reply = ModevoError(str(error))  # a subclass may not unpickle
            send(replies, reply)
    sys.stdout.flush()
    os._exit(0)  # a world's threads must not keep this process


def _open(setup: Setup, position: memoryview) -> Player:
    os.chdir(setup.folder)
    sys.path[:] = setup.path
    os.environ.clear()
    os.environ.update(setup.environment)
    return Player(pickle.loads(setup.task), setup.world, position, owns_process=True)

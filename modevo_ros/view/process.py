"""`modevo evolve --watch`: the view of a run, in a process beside the search.

In the search's own process it would share the GIL, and any random state that a user's task keeps in a module.
"""

import multiprocessing
import os
import signal
import socket
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from modevo_ros.errors import ModevoError
from modevo_ros.view.address import announce, check_view, listen

POLL_SECONDS = 0.2


class ViewProcess:
    """The view's process. It ends with this one, and nothing that befalls it reaches the search.

    Args:
        task: The Python file of a task of the user's own, if the run has one.
    """

    def __init__(self, task: str | None) -> None:
        check_view()
        self._task = task
        self._process: multiprocessing.process.BaseProcess | None = None

    def follow(self, folder: Path) -> None:
        """Begin to show the run in this folder, unless that has begun."""
        if self._process is None:
            with listen() as listener:
                arguments = (str(folder), self._task, listener)
                self._process = multiprocessing.get_context("spawn").Process(target=_show, args=arguments, daemon=True)
                self._process.start()
                announce(listener)

    def wait(self) -> None:
        """Wait for as long as the view is shown, which is until Ctrl-C."""
        if self._process and self._process.is_alive():
            with suppress(KeyboardInterrupt):
                print("The view goes on until you press Ctrl-C.", file=sys.stderr, flush=True)
                while self._process.is_alive():
                    time.sleep(POLL_SECONDS)  # on Windows, Ctrl-C would not interrupt a `join`


def _show(folder: str, task: str | None, listener: socket.socket) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the search, which then ends this process
    threading.Thread(target=_end_with_parent, daemon=True).start()
    from modevo_ros.runs.layers import with_task
    from modevo_ros.view.playing import PlayOptions
    from modevo_ros.view.watching import watch

    try:
        watch(folder, PlayOptions(with_task((), task)), listener)
    except ModevoError as error:
        print(f"The search goes on unwatched: {error}", file=sys.stderr)


def _end_with_parent() -> None:
    """End this process if the search's is killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)

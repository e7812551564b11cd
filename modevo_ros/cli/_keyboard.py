"""Lines that the user types while a command goes on with its work."""

import queue
import signal
import sys
import threading
from contextlib import suppress


def typed_lines() -> "queue.SimpleQueue[str | None]":
    """Return a queue that a thread fills with the lines of standard input, and with None at its end."""
    typed: queue.SimpleQueue[str | None] = queue.SimpleQueue()

    def read() -> None:
        # A second, unbuffered reader: Python aborts at exit if a thread still waits in sys.stdin.
        with suppress(OSError), open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as keyboard:
            for line in keyboard:
                typed.put(line.decode(errors="replace"))
        typed.put(None)

    signal.signal(signal.SIGTTIN, signal.SIG_IGN)  # in the background, give up the keyboard and go on
    threading.Thread(target=read, daemon=True).start()
    return typed

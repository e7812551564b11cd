"""The life of a node's process: it starts, spins, and ends cleanly on a signal, an error or its launcher's death.

Until `main` runs, Ctrl-C gives a traceback, so this module imports little.
"""

import gc
import os
import pkgutil
import signal
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from modevo_ros.errors import ModevoError
from modevo_ros.graphs import LAUNCHER_VARIABLE

POLL_SECONDS = 0.05
GRACE_SECONDS = 4.0  # to end in; `ros2 launch` loses patience after 5
USER_ERROR = 2
_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def main(executable: str, node_class: Callable[[], Any] | None = None) -> int:
    """Run the node of `nodes/EXECUTABLE.py`, whose class has the same name in CamelCase, and return the exit status.

    A node from outside the package, such as a user's driver, comes as `node_class`.
    """
    # While importing and compiling there is nothing to save, so a signal ends the process at once. nohup is respected.
    signals = [number for number in _SIGNALS if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN]
    _handle(signals, lambda number, _: os._exit(_status_when_cut_short([number])))
    ending, received = threading.Event(), list[int]()
    threading.Thread(target=_watch, args=(executable, ending, received), daemon=True).start()

    def end(number: int, frame: Any) -> None:
        received.append(number)
        if len(received) == 1:  # a second signal may come while the first holds the event's lock
            ending.set()

    # Starting makes some hundred thousand objects that live to the end. Frozen, they are spared the garbage collector,
    # whose passes over them would slow the start, stall a control cycle and delay the exit.
    gc.disable()
    import rclpy
    from rclpy.signals import SignalHandlerOptions

    home = f"{__package__}.{executable}:{executable.title().replace('_', '')}"
    node_class = node_class or pkgutil.resolve_name(home)
    gc.freeze()
    gc.enable()
    # rclpy's own handler shuts the context down first, and a robot's last stop command could then not be sent.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        node = node_class()
        gc.freeze()
        try:
            node.ending = ending
            _handle(signals, end)
            node.spin(POLL_SECONDS)
        finally:
            _handle(signals, signal.SIG_IGN)  # Ctrl-C can come twice: from the terminal, and from the launcher
            ending.set()
            node.close()
            node.destroy_node()
        node.raise_failure()
        return 0 if node.finished else _status_when_cut_short(received)
    except ModevoError as error:
        print(f"{executable}: {error}", file=sys.stderr, flush=True)
        return USER_ERROR
    finally:
        rclpy.try_shutdown()
        gc.freeze()


def _handle(signals: Sequence[int], handler: Any) -> None:
    for number in signals:
        signal.signal(number, handler)


def _status_when_cut_short(received: list[int]) -> int:
    """Return the exit status after these signals. SIGINT is how ROS asks a node to end, and so is no failure."""
    return 0 if signal.SIGINT in received else 128 + received[0] if received else 1


def _watch(executable: str, ending: threading.Event, received: list[int]) -> None:
    """Stop this process when its launcher dies, and force it out if it takes too long to end.

    `ros2 launch` leaves its nodes behind on SIGTERM, and any launcher does on SIGKILL.
    """
    launcher = os.environ.get(LAUNCHER_VARIABLE)
    while not ending.wait(POLL_SECONDS):
        if launcher and not _is_alive(launcher):
            os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(GRACE_SECONDS)
    # It is in a compilation or a long generation. A run folder survives this as it does a kill.
    with suppress(OSError):
        print(f"{executable}: was still busy after {GRACE_SECONDS:g} s, and has ended there.", file=sys.stderr)
    os._exit(_status_when_cut_short(received))


def _is_alive(pid: str) -> bool:
    try:
        state = Path("/proc", pid, "stat").read_bytes().rpartition(b")")[2].split()[0]
    except OSError:
        return False
    return state != b"Z"

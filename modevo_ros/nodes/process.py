"""The life of a node's process: it starts, spins, and ends cleanly on a signal, an error or its launcher's death."""

import os
import pkgutil
import signal
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from modevo_ros.errors import ModevoError
from modevo_ros.graphs.graph import LAUNCHER_VARIABLE

POLL_SECONDS = 0.05
GRACE_SECONDS = 4.0  # to end in; `ros2 launch` loses patience after 5
USER_ERROR = 2
_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def main(executable: str, node_class: Callable[[], Any] | None = None) -> int:
    """Run the node of `nodes/EXECUTABLE.py`, whose class has the same name in CamelCase, and give the exit status.

    A node from outside the package, such as a user's driver, comes as `node_class`.
    """
    # While importing and compiling there is nothing to save, so a signal ends the process at once. nohup is respected.
    signals = [number for number in _SIGNALS if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN]
    for number in signals:
        signal.signal(number, signal.SIG_DFL)
    ending = threading.Event()
    threading.Thread(target=_watch, args=(ending,), daemon=True).start()

    import rclpy
    from rclpy.signals import SignalHandlerOptions

    home = f"{__package__}.{executable}:{executable.title().replace('_', '')}"
    node_class = node_class or pkgutil.resolve_name(home)
    # rclpy's own handler shuts the context down first, and a robot's last stop command could then not be sent.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        node = node_class()
        try:
            node.ending = ending
            for number in signals:
                signal.signal(number, lambda *_: ending.set())
            node.spin(POLL_SECONDS)
        finally:
            ending.set()
            node.close()
            node.destroy_node()
        return int(node.outcome())
    except ModevoError as error:
        print(f"{executable}: {error}", file=sys.stderr, flush=True)
        return USER_ERROR
    finally:
        rclpy.try_shutdown()


def _watch(ending: threading.Event) -> None:
    """`ros2 launch` leaves its nodes behind on SIGTERM, and any launcher does on SIGKILL."""
    launcher = os.environ.get(LAUNCHER_VARIABLE)
    while not ending.wait(POLL_SECONDS):
        if launcher and not _is_alive(launcher):
            os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(GRACE_SECONDS)
    os._exit(1)  # stuck in a compilation or a long generation; a run folder survives that as it does a kill


def _is_alive(pid: str) -> bool:
    try:
        state = Path("/proc", pid, "stat").read_bytes().rpartition(b")")[2].split()[0]
    except OSError:
        return False
    return state != b"Z"

"""What the commands that use a serial port share."""

import importlib.util

from modevo_ros.errors import ModevoError


def require_terminal_control(command: str) -> None:
    """Refuse a command on a system, such as Windows, that lacks POSIX's terminals and signals."""
    if importlib.util.find_spec("termios") is None:
        raise ModevoError(f"`modevo {command}` uses a serial port, for which it needs Linux.")

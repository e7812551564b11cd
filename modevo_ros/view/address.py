"""Where the page is served, and how the user gets there."""

import os
import socket
import subprocess
import sys
import threading

from modevo_ros.errors import ModevoError
from modevo_ros.graphs.viewers import NO_VISER, has_display, has_viser

LOOPBACK = "127.0.0.1"
PORT_VARIABLE = "MODEVO_VIEW_PORT"
USUAL_PORT = 8471  # ours: no common tool has it
HIGHEST_PORT = 65535


def check_view() -> None:
    """Raise `ModevoError` if the page cannot be served, since viser is missing or the port is no port."""
    if not has_viser():
        raise ModevoError(NO_VISER)
    wanted_port()


def wanted_port() -> int:
    """Return the port that the environment asks for, where 0 stands for any that is free."""
    text = os.environ.get(PORT_VARIABLE, "").strip() or str(USUAL_PORT)
    if not (text.isdecimal() and len(text) < 10 and int(text) <= HIGHEST_PORT):
        raise ModevoError(f"{PORT_VARIABLE} is '{text}'; it must be from 1 to {HIGHEST_PORT}, or 0 for any free port.")
    return int(text)


def listen() -> socket.socket:
    """Return a socket that listens on loopback: at the wanted port, or at a free one if that cannot be had."""
    try:
        return socket.create_server((LOOPBACK, wanted_port()))
    except OSError:
        return socket.create_server((LOOPBACK, 0))


def announce(listener: socket.socket) -> None:
    """Print the page's address, and open it where there is a display. A browser waits until the page is served."""
    port, wanted = listener.getsockname()[1], wanted_port()
    address = f"http://{LOOPBACK}:{port}"
    moved = f" (port {wanted} is taken)" if wanted not in (0, port) else ""
    print(f"Watch it live at {address}{moved}", file=sys.stderr, flush=True)
    if has_display():
        # Apart from this process, so that the browser neither holds it up, writes to its log nor gets its Ctrl-C.
        quiet = subprocess.DEVNULL
        command = [sys.executable, "-I", "-m", "webbrowser", "-t", address]
        opener = subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)
        threading.Thread(target=opener.wait, daemon=True).start()

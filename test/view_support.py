"""A stand-in for a browser's tab, which speaks the page's two websockets without drawing anything."""

import contextlib
import json
import re
import shlex
import sys
import threading
import time

import msgspec
import pytest
import viser
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

PATIENCE = 180  # seconds: enough for a first compilation on a busy machine
NO_WINDOW = {"MODEVO_VIEW_PORT": "0", "BROWSER": f"{shlex.quote(sys.executable)} -c pass %s"}
CAMERA = {
    "type": "ViewerCameraMessage",
    **{"wxyz": (1, 0, 0, 0), "position": (3, 3, 3), "look_at": (0, 0, 0), "up_direction": (0, 0, 1)},
    **{"fov": 1.0, "near": 0.01, "far": 1000.0, "image_height": 600, "image_width": 900},
}


def wait_for(condition, patience=PATIENCE):
    """Give the condition's first true value."""
    deadline = time.monotonic() + patience
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {patience} s"
        time.sleep(0.05)
    return value


@pytest.fixture
def unopened_view(monkeypatch):
    """Have the processes that a test starts take any free port, and open no window on the developer's screen."""
    for name, value in NO_WINDOW.items():
        monkeypatch.setenv(name, value)


def address_in(text):
    """The page's address, if a command's output has announced it."""
    found = re.search(r"Watch it live at (http://127\.0\.0\.1:\d+)", text)
    return found and found[1]


def open_socket(address, path="/", **options):
    protocols = [f"viser-v{viser.__version__}"] if path == "/" else None
    options |= {"subprotocols": protocols, "max_size": None, "open_timeout": PATIENCE, "close_timeout": 0.1}
    return connect(address.replace("http", "ws", 1) + path, proxy=None, **options)


def send(socket, message):
    socket.send(msgspec.msgpack.encode(message))


class PlainTab(contextlib.ExitStack):
    """`sections` has the panel's HTML by id, and `scene_bytes` counts what viser has sent."""

    def __init__(self, address):
        super().__init__()
        self.sections, self.scene_bytes = {}, 0
        self.scene = self.enter_context(open_socket(address))
        send(self.scene, CAMERA)
        panel = self.enter_context(open_socket(address, "/panel"))
        for socket, take in ((self.scene, self._count), (panel, lambda text: self.sections.update(json.loads(text)))):
            threading.Thread(target=_drain, args=(socket, take), daemon=True).start()

    def section(self, name):
        return self.sections.get(name, "")

    def _count(self, message):
        self.scene_bytes += len(message)


def _drain(socket, take):
    with contextlib.suppress(ConnectionClosed):
        for message in socket:
            take(message)

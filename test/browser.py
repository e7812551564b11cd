"""Drive headless Chromium over its DevTools protocol, to see the live view as a user does."""

import base64
import contextlib
import io
import itertools
import json
import os
import re
import shutil
import subprocess
import time

import numpy as np
import pytest
from PIL import Image

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
needs_chromium = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on PATH")
PATIENCE = 180  # seconds: enough for a first compilation on a busy machine
FLAGS = (
    *("--headless", "--disable-gpu", "--enable-unsafe-swiftshader", "--no-first-run", "--disable-quic"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-proxy-server"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
    "--remote-debugging-port=0",
)


def wait_for(condition, patience=PATIENCE):
    """Give the condition's first true value."""
    deadline = time.monotonic() + patience
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {patience} s"
        time.sleep(0.1)
    return value


def address_in(text):
    """The page's address, if a command's output has announced it."""
    found = re.search(r"Watch it live at (http://127\.0\.0\.1:\d+)", text)
    return found and found[1]


@contextlib.contextmanager
def chromium(folder, size=(900, 500)):
    """Give a `Tab` in a new browser, whose profile and network log are in `folder`."""
    from websockets.sync.client import connect

    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    files = (f"--user-data-dir={folder / 'profile'}", f"--log-net-log={folder / 'network.json'}")
    quiet = subprocess.DEVNULL
    process = subprocess.Popen([CHROMIUM, *FLAGS, *as_root, *files, "about:blank"], stdout=quiet, stderr=quiet)
    try:
        note = folder / "profile" / "DevToolsActivePort"
        wait_for(lambda: note.exists() and len(note.read_text().split()) == 2)
        port, path = note.read_text().split()
        with connect(f"ws://127.0.0.1:{port}{path}", max_size=None, max_queue=None, ping_interval=None) as devtools:
            yield Tab(devtools, size)
    finally:
        process.terminate()
        process.wait()


class Tab:
    """`complaints` has each exception of the page, and each request that its policy has blocked."""

    def __init__(self, devtools, size):
        self._devtools, self._numbers, self._session = devtools, itertools.count(1), {}
        self.complaints = []
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", **target, flatten=True)
        for domain in ("Runtime", "Log"):
            self.call(f"{domain}.enable")
        self.resize(*size)

    def call(self, method, **parameters):
        number = next(self._numbers)
        self._devtools.send(json.dumps({"id": number, "method": method, "params": parameters, **self._session}))
        while (message := json.loads(self._devtools.recv(PATIENCE))).get("id") != number:
            if message.get("method") == "Runtime.exceptionThrown" or "Content Security Policy" in str(message):
                self.complaints.append(message["params"])
        assert "error" not in message, message
        return message["result"]

    def resize(self, width, height):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)

    def open(self, address):
        self.call("Page.navigate", url=address)

    def value(self, expression):
        return self.call("Runtime.evaluate", expression=expression, returnByValue=True)["result"].get("value")

    def text(self, selector):
        """The text that a user sees in an element; empty if there is no such element."""
        return self.value(f"document.querySelector({selector!r})?.innerText") or ""

    def curve(self):
        """The (x, y) of each point on the line of the best fitness."""
        points = self.value("document.querySelector('#curve polyline.best')?.getAttribute('points')") or ""
        return [tuple(map(float, point.split(","))) for point in points.split()]

    def screenshot(self):
        return _decoded(self.call("Page.captureScreenshot")["data"])

    def robot(self):
        """The middle of the blue pixels in the 3-D picture, as shares of its width and height, or None."""
        data = self.value("document.querySelector('canvas[data-engine]')?.toDataURL()")
        if not data:
            return None
        picture = np.array(_decoded(data.partition(",")[2]), int)
        red, green, blue = picture.transpose(2, 0, 1)
        rows, columns = np.nonzero((blue > red + 50) & (green > red + 20))
        return (columns.mean() / picture.shape[1], rows.mean() / picture.shape[0]) if len(rows) > 10 else None


def _decoded(text):
    return Image.open(io.BytesIO(base64.b64decode(text))).convert("RGB")

"""Drive headless Chromium over its DevTools protocol, to see the live view as a user does."""

import base64
import contextlib
import io
import itertools
import json
import math
import os
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image
from view_support import PATIENCE, wait_for
from websockets.sync.client import connect

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
needs_chromium = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on PATH")
FLAGS = (
    *("--headless", "--disable-gpu", "--enable-unsafe-swiftshader", "--no-first-run", "--disable-quic"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-proxy-server"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
    "--remote-debugging-port=0",
)


@contextlib.contextmanager
def chromium(folder, size=(820, 400)):
    """Give a `Tab` in a new browser, whose profile and network log are in `folder`."""
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    files = (f"--user-data-dir={folder / 'profile'}", f"--log-net-log={folder / 'network.json'}")
    quiet = subprocess.DEVNULL
    process = subprocess.Popen([CHROMIUM, *FLAGS, *as_root, *files, "about:blank"], stdout=quiet, stderr=quiet)
    try:
        note = folder / "profile" / "DevToolsActivePort"
        wait_for(lambda: note.exists() and len(note.read_text().split()) == 2)
        port, path = note.read_text().split()
        with connect(f"ws://127.0.0.1:{port}{path}", proxy=None, max_size=None, max_queue=None) as devtools:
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

    def see_the_robot_move(self):
        """Wait until the robot has been drawn in three places that are well apart."""
        places = []

        def has_moved():
            if (place := self.robot()) and all(math.dist(place, other) > 0.03 for other in places):
                places.append(place)
            return len(places) >= 3

        wait_for(has_moved)


def requests_of_pages(folder):
    """The URL of each request that a page or its workers made, from the network log of a browser that has ended."""
    events = (
        json.loads(line.rstrip(",]"))
        for line in (folder / "network.json").read_text().splitlines()
        if '"initiator":"' in line
    )
    return {
        event["params"]["url"] for event in events if event["params"]["initiator"].startswith(("http://127.", "null"))
    }


def _decoded(text):
    return Image.open(io.BytesIO(base64.b64decode(text))).convert("RGB")

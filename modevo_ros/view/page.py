"""The page as the code that fills it sees it. That code sets what the page shows, and never waits for a browser."""

import socket
import threading
import time
from typing import Self

from modevo_ros.tasks.scene import Shape
from modevo_ros.view.drawing import Drawing
from modevo_ros.view.panel import Panel, PanelWriter
from modevo_ros.view.server import PANEL_SECONDS, Server

SHORTEST_FRAME = 0.025  # ours, in seconds


class Page:
    """Serves the page on a listening socket until it is closed. A thread draws it, but only while a tab is open.

    Attributes:
        panel: All that it says beside the scene.
    """

    def __init__(self, listener: socket.socket, panel: Panel | None = None) -> None:
        self.panel = panel or Panel()
        self._server = Server(listener)
        self._drawing, self._writer = Drawing(self._server.viser), PanelWriter()
        self._shapes: list[Shape] = []
        self._news, self._closing = threading.Event(), False
        self._thread = threading.Thread(target=self._keep_drawing, daemon=True)
        self._thread.start()

    @property
    def is_watched(self) -> bool:
        """Whether a tab is open. While none is, a source need not work out scenes."""
        return self._server.tabs > 0

    def show(self, shapes: list[Shape]) -> None:
        """Show these shapes in place of the last. A scene that comes too soon after another may be skipped."""
        self._shapes = shapes
        self._news.set()

    def close(self) -> None:
        """Send the last scene and panel, which an open tab then keeps, and stop serving."""
        self._closing = True
        self._news.set()
        self._thread.join()
        self._server.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _keep_drawing(self) -> None:
        is_last, written_at = False, 0.0
        while not is_last:
            self._news.wait(PANEL_SECONDS)
            self._news.clear()
            is_last, now, shapes = self._closing, time.monotonic(), self._shapes
            if self.is_watched:
                try:
                    self._drawing.draw(shapes)
                except (KeyError, IndexError, TypeError, ValueError) as error:  # a user's task gave a malformed shape
                    self.panel.note = f"The scene cannot be drawn ({error!r}). Check the task's shapes."
                if is_last or now - written_at >= PANEL_SECONDS:
                    written_at, self._server.sections = now, self._writer.sections(self.panel, has_scene=bool(shapes))
            time.sleep(SHORTEST_FRAME)

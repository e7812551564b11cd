"""viser's server, made fit to run unasked on a user's machine. Only this module relies on viser's private parts.

viser checks no `Origin` or `Host`, opens a public tunnel for any client that asks, and has no setting for either. So
its one call of `websockets`' `serve` is intercepted, and gets our socket and our answer to each request. The page is
viser's client with frame.html laid over it. test/test_view_server.py fails if viser changes any of this.
"""

import asyncio
import json
import logging
import re
import socket
import time
import weakref
from collections.abc import Awaitable, Callable
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path
from typing import Any
from unittest import mock

import viser
from websockets.asyncio.server import ServerConnection, serve
from websockets.datastructures import Headers
from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request, Response
from websockets.protocol import State

from modevo_ros.errors import ModevoError
from modevo_ros.view.address import LOOPBACK

CLIENT = Path(viser.__file__).parent / "client" / "build" / "index.html"
FRAME = Path(__file__).with_name("frame.html")
PANEL_PATH = "/panel"

# Any port will do, since SSH may forward another to ours. A name that DNS could point here will not.
_OWN_HOST = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d{1,5})?", re.ASCII | re.IGNORECASE)
# viser's client takes a server's address from its URL, and runs the scripts that a server sends. With this policy it
# reaches only us, and no other page can embed it.
_POLICY = (
    "default-src 'unsafe-inline' 'unsafe-eval' blob: data:; connect-src 'self' blob: data:; "
    "frame-ancestors 'none'; form-action 'none'; base-uri 'none'"
)

# Ours.
PANEL_SECONDS = 0.1
FAREWELL_SECONDS = 0.4  # the longest that a browser can delay each of the two steps of closing
LARGEST_MESSAGE = 2**16  # bytes; a browser sends only its camera

Handler = Callable[[ServerConnection], Awaitable[None]]


class _ViserWithoutTunnel(viser.ViserServer):
    def request_share_url(self, verbose: bool = True) -> None:
        """Do nothing, whoever asks."""

    def disconnect_share_url(self) -> None:
        """Do nothing, since there is never a tunnel."""


class Server:
    """Serves the page on a listening socket, from a thread of its own.

    Attributes:
        viser: The `ViserServer`, for its scene and its clients' cameras.
        sections: The HTML inside each element of frame.html, by its id. Replace the whole dict to change it.
        tabs: How many pages are open.
    """

    def __init__(self, listener: socket.socket) -> None:
        self.sections: dict[str, str] = {}
        self.tabs = 0
        self._listener, self._closing = listener, False
        self._loop: asyncio.AbstractEventLoop | None = None
        self._ready = asyncio.Event()
        self._connections: weakref.WeakSet[ServerConnection] = weakref.WeakSet()
        head, _, rest = CLIENT.read_bytes().partition(b"<title>Viser</title>")
        body, _, end = rest.rpartition(b"</body>")
        self._page = head + b"<title>modevo</title>" + body + FRAME.read_bytes() + b"</body>" + end
        with mock.patch("websockets.asyncio.server.serve", self._serve), mock.patch("rich.print"):
            self.viser = _ViserWithoutTunnel(host=LOOPBACK, port=0, verbose=False)
        if self._loop is None:
            self.viser.stop()
            raise ModevoError(f"viser {viser.__version__} cannot be kept private. Run `pip install '.[view]'` again.")
        self._loop.call_soon_threadsafe(self._ready.set)

    def close(self) -> None:
        """Send what is still to be sent, and stop serving. An open tab keeps what it shows."""
        assert self._loop
        self.viser.flush()
        self._closing, deadline = True, time.monotonic() + FAREWELL_SECONDS
        while self.tabs and time.monotonic() < deadline:
            time.sleep(PANEL_SECONDS / 10)
        self._loop.call_soon_threadsafe(self._loop.call_later, FAREWELL_SECONDS, self._drop_connections)
        with mock.patch("rich.print"):
            self.viser.stop()

    def _drop_connections(self) -> None:
        for connection in list(self._connections):
            connection.transport.abort()

    def _serve(self, serve_scene: Handler, host: str, port: int, **options: Any) -> serve:
        """Stand in for `serve` in viser's thread."""
        self._loop, connections = asyncio.get_running_loop(), self._connections

        class Connection(ServerConnection):
            def connection_made(self, transport: asyncio.BaseTransport) -> None:
                super().connection_made(transport)
                connections.add(self)

        async def handle(connection: ServerConnection) -> None:
            is_panel = connection.request and connection.request.path == PANEL_PATH
            await (self._serve_panel if is_panel else serve_scene)(connection)

        silent = logging.Logger(__name__, logging.CRITICAL)  # or each dropped connection would print a traceback
        options |= {"process_request": self._answer, "max_size": LARGEST_MESSAGE, "logger": silent}
        return serve(handle, sock=self._listener, create_connection=Connection, **options)

    async def _answer(self, connection: ServerConnection, request: Request) -> Response | None:
        """Return the answer to an HTTP request, or None to let it become a websocket."""
        if not is_from_own_page(request.headers):
            return connection.respond(HTTPStatus.FORBIDDEN, "This page is only for localhost.\n")
        await self._ready.wait()
        if "Upgrade" in request.headers:
            return None
        if request.path != "/":
            return connection.respond(HTTPStatus.NOT_FOUND, "The page is at /.\n")
        headers = {
            "Content-Type": "text/html; charset=utf-8",
            "Content-Length": str(len(self._page)),
            "Content-Security-Policy": _POLICY,
            "Cache-Control": "no-store",
            "Connection": "close",
        }
        return Response(HTTPStatus.OK, "OK", Headers(headers), self._page)

    async def _serve_panel(self, connection: ServerConnection) -> None:
        """Send a tab the sections as they change. A slow tab skips to the latest, and what it says is not read."""
        self.tabs += 1
        sent: dict[str, str] = {}
        try:
            with suppress(ConnectionClosed):
                while connection.state is State.OPEN:
                    is_last, sections = self._closing, self.sections
                    if changed := {name: html for name, html in sections.items() if sent.get(name) != html}:
                        await connection.send(json.dumps(changed))
                    sent = sections
                    await asyncio.sleep(PANEL_SECONDS)
                    if is_last:
                        await connection.close()
        finally:
            self.tabs -= 1


def is_from_own_page(headers: Headers) -> bool:
    """Return whether a request is addressed to loopback, and comes from no page or from one at that very address."""
    hosts, origins = headers.get_all("Host"), headers.get_all("Origin")
    return len(hosts) == 1 and bool(_OWN_HOST.fullmatch(hosts[0])) and origins in ([], [f"http://{hosts[0]}"])

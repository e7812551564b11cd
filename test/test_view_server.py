"""The live view's server: whom it answers, and that no client can disturb it. Every client here is on loopback."""

import contextlib
import http.client
import socket
import time
from html.parser import HTMLParser
from unittest import mock

import numpy as np
import pytest

viser = pytest.importorskip("viser")

from view_support import CAMERA, PlainTab, open_socket, send, wait_for  # noqa: E402

import modevo_ros  # noqa: E402
from modevo_ros.tasks.scene import Shape  # noqa: E402
from modevo_ros.view import address as addresses  # noqa: E402
from modevo_ros.view.page import Page  # noqa: E402

UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "dGhlIHNhbXBsZSBub25jZQ==",
    "Sec-WebSocket-Protocol": f"viser-v{viser.__version__}",
}


@contextlib.contextmanager
def serving():
    with mock.patch.dict("os.environ", {addresses.PORT_VARIABLE: "0"}):
        listener = addresses.listen()
    with Page(listener) as page:
        page.port = listener.getsockname()[1]
        page.address = f"http://127.0.0.1:{page.port}"
        yield page


@pytest.fixture(scope="module")
def page():
    with serving() as page:
        yield page


def ask(page, path, headers):
    """Our own server's answer to a request with these headers."""
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", page.port, timeout=30)) as connection:
        connection.request("GET", path, headers=headers)
        response = connection.getresponse()
        return response.status, response.headers, response.read()


def walls(count, seed=0):
    points = tuple(map(tuple, np.random.default_rng(seed).uniform(0, 50, (2 * count, 3)).tolist()))
    return Shape("lines", "arena", size=(0.1, 0, 0), points=points)


def test_it_listens_on_one_loopback_socket_and_prints_nothing(capfd):
    process = pytest.importorskip("psutil").Process()

    def listening():
        return {tuple(each.laddr) for each in process.net_connections() if each.status == "LISTEN"}

    before = listening()
    with serving() as page:
        assert listening() - before == {("127.0.0.1", page.port)}
        with socket.create_connection(("127.0.0.1", page.port)) as stray:
            stray.sendall(b"not HTTP\r\n\r\n")
            stray.recv(100)
        with open_socket(page.address) as garbled:
            garbled.send("not viser's")
    assert listening() == before
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("host", "origin", "is_answered"),
    [
        ("127.0.0.1:{port}", None, True),
        ("127.0.0.1:{port}", "http://127.0.0.1:{port}", True),
        ("localhost:9000", "http://localhost:9000", True),  # through ssh -L 9000:127.0.0.1:PORT
        ("[::1]:9000", "http://[::1]:9000", True),
        ("127.0.0.1:{port}", "http://other.example", False),
        ("127.0.0.1:{port}", "http://127.0.0.1:1", False),  # another program's page
        ("127.0.0.1:{port}", "null", False),  # a file, or a sandboxed frame
        ("rebound.example:{port}", None, False),
        ("rebound.example:{port}", "http://rebound.example:{port}", False),
        ("localhost.rebound.example:{port}", "http://localhost.rebound.example:{port}", False),
    ],
)
def test_it_answers_only_its_own_page_at_a_loopback_name(page, host, origin, is_answered):
    names = {name: value.format(port=page.port) for name, value in (("Host", host), ("Origin", origin)) if value}
    statuses = [ask(page, path, names | more)[0] for path, more in (("/", {}), ("/", UPGRADE), ("/panel", UPGRADE))]
    assert statuses == ([200, 101, 101] if is_answered else [403] * 3)


def test_it_serves_one_page_that_may_reach_no_other_server(page):
    _, headers, body = ask(page, "/", {})
    assert body.count(b'<div id="root">') == body.count(b'<aside id="side">') == 1
    assert body.startswith(b"<!doctype html>")
    assert body.endswith(b"</html>\n")
    assert "connect-src 'self' blob: data:;" in headers["Content-Security-Policy"]
    assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]
    assert [ask(page, path, {})[0] for path in ("/index.html", "/?websocket=ws://127.0.0.1:1")] == [404, 404]


def test_a_client_gets_no_tunnel_though_the_same_request_gets_one_from_viser(page, monkeypatch):
    tunnel = mock.Mock(**{"return_value.get_status.return_value": "failed"})  # so that nothing leaves this machine
    monkeypatch.setattr("viser._viser.ViserTunnel", tunnel)
    stock = viser.ViserServer(host="127.0.0.1", port=0, verbose=False)
    try:
        with open_socket(page.address) as ours, open_socket(f"http://127.0.0.1:{stock.get_port()}") as theirs:
            send(ours, {"type": "ShareUrlRequest"})
            send(ours, CAMERA)
            wait_for(page._server.viser.get_clients)  # so the request before it has been handled
            send(theirs, {"type": "ShareUrlRequest"})
            wait_for(lambda: tunnel.called, 30)
        assert [call.args[1] for call in tunnel.call_args_list] == [stock.get_port()]
    finally:
        stock.stop()


def test_a_viser_that_would_serve_unguarded_is_refused(monkeypatch):
    monkeypatch.setattr("viser.infra._infra.websockets", mock.Mock(**{"asyncio.server.serve": _unpatched_serve()}))
    with pytest.raises(modevo_ros.ModevoError, match="cannot be kept private"), serving():
        pass


def _unpatched_serve():
    from websockets.asyncio.server import serve

    return serve


def test_a_taken_port_gives_another_and_only_a_display_opens_a_browser(monkeypatch, capsys):
    opened = mock.Mock()
    monkeypatch.setattr(addresses.subprocess, "Popen", opened)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        monkeypatch.setenv(addresses.PORT_VARIABLE, str(port := taken.getsockname()[1]))
        with addresses.listen() as listener:
            address = "http://{}:{}".format(*listener.getsockname())
            for has_display in (False, True):
                monkeypatch.setattr(addresses, "has_display", lambda has=has_display: has)
                addresses.announce(listener)
                assert capsys.readouterr().err == f"Watch it live at {address} (port {port} is taken)\n"
                assert [call.args[0][-1] for call in opened.call_args_list] == [address] * has_display
    with addresses.listen() as listener:
        assert listener.getsockname() == ("127.0.0.1", port)


def test_a_maps_walls_are_sent_once_however_the_robot_moves(page):
    many, wall_bytes = walls(5000), 5000 * 2 * 3 * 4
    with PlainTab(page.address) as tab:
        page.show([many])
        wait_for(lambda: tab.scene_bytes > wall_bytes)
        first = tab.scene_bytes
        for step in range(8):
            before = tab.scene_bytes
            page.show([many, Shape("box", "robot", (10.0 * step, 0, 0), size=(1, 1, 1))])  # and out of the map
            wait_for(lambda before=before: tab.scene_bytes > before)
        assert tab.scene_bytes - first < wall_bytes / 4


def test_a_stalled_browser_holds_no_memory_and_delays_neither_another_nor_the_end():
    with contextlib.ExitStack() as sockets:
        with serving() as page:
            sockets.enter_context(socket.create_connection(("127.0.0.1", page.port)))  # which never asks for anything
            for path in ("/", "/panel"):
                stalled = sockets.enter_context(socket.socket())
                stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
                stalled.connect(("127.0.0.1", page.port))
                headers = "".join(f"{name}: {value}\r\n" for name, value in UPGRADE.items())
                stalled.sendall(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n{headers}\r\n".encode())
            tab, kept = sockets.enter_context(PlainTab(page.address)), []
            scenes = [walls(20_000, seed) for seed in (1, 2)]
            for frame in range(12):  # more than the system's buffers take
                before = tab.scene_bytes
                page.show([scenes[frame % 2], *(Shape("box", f"group {frame}.{n}", size=(1, 1, 1)) for n in range(20))])
                wait_for(lambda before=before: tab.scene_bytes > before + 400_000)
                kept.append(len(page._server.viser._websock_server._broadcast_buffer.message_from_id))
            assert kept[-1] <= kept[4] + 10
            page.panel.state = "finished"
            began = time.monotonic()
        assert time.monotonic() - began < 4  # viser alone would wait for 6 s, and a node has 4 s to end in
        wait_for(lambda: tab.section("state") == "finished", 10)


def test_names_stay_text_and_a_scene_that_has_blown_up_is_survived(page):
    name = "<img src=x onerror=alert(1)> {1 + 1} &amp;"
    result = {"episodes": 1, "successes": None, "success_rate": None, "mean_fitness": None}
    result |= {"fitness_standard_error": None, "failures": {name: 1}, "figures": {f"{name}  {name}": 1.0}}
    panel, nowhere = page.panel, (np.nan, np.inf, 0)
    panel.title = panel.source = panel.state = panel.note = name
    panel.caption, panel.modules, panel.results = {name: name}, {name: 1}, {name: result}
    page.show([Shape("box", name, nowhere), Shape("lines", "robot"), Shape("arrow", "/a/../b"), Shape("ellipsoid", "")])
    with PlainTab(page.address) as tab:
        wait_for(lambda: tab.section("results"))
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.append(tag), texts.append
    parser.feed("<br>".join([*tab.sections.values(), ""]))
    assert "img" not in tags
    assert "".join(texts).count(name) == 11

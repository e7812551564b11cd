"""What the live view shows: its framing, its curve, a run that it follows, and its place in commands and launches."""

import itertools
import math
import os
import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from modevo_ros import ModevoError
from modevo_ros.graphs import viewers
from modevo_ros.graphs.graph import build_graph
from modevo_ros.graphs.process import Role
from modevo_ros.runs.config import load_config
from modevo_ros.runs.history import read_history
from modevo_ros.runs.run import Run
from modevo_ros.tasks import trail
from modevo_ros.tasks.scene import Shape, bounding_box
from modevo_ros.view import chart, framing
from modevo_ros.view.curve import MOST_POINTS, Curve, CurveRecorder
from modevo_ros.view.following import FollowedRun
from modevo_ros.view.panel import Panel

SMALL = ["population=6", "episodes=1", "steps=20", "selection={candidates: 2, episodes: 2}", "test_episodes=2"]
CORNERS = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))


def test_a_turned_boxs_bounds_are_those_of_its_corners():
    random = np.random.default_rng(1)
    for quaternion, centre, size in zip(*(random.normal(size=(20, n)) for n in (4, 3, 3)), strict=True):
        turn = Rotation.from_quat(quaternion)
        corners = turn.apply(CORNERS * size) + centre
        box = Shape("box", "any", centre, turn.as_quat(), size, np.zeros((2, 3)))
        assert box == replace(box, position=list(centre))  # a user may give arrays and lists
        assert bounding_box([box]) == pytest.approx(np.array([corners.min(axis=0), corners.max(axis=0)]))


@pytest.mark.parametrize("aspect", [0.5, 1.3, 2.5])
@pytest.mark.parametrize("size", [(0.6, 0.35, 0.05), (50, 35, 0.2), (14, 14, 20), (4.8, 0.2, 1.1)])
def test_any_scene_fills_the_picture_and_stays_inside_it(size, aspect):
    frame = framing.Framing()
    frame.include(np.array([(7, -3, 0), np.add((7, -3, 0), size)]), {"robot"})
    camera, _ = Rotation.align_vectors([frame.camera_position / framing.DISTANCE, (1, 0, 0)], [(0, 0, 1), (1, 0, 0)])
    x, y, z = camera.inv().apply(frame.scale(aspect) * CORNERS * size - frame.camera_position).T
    on_screen = np.array([x / aspect, y]) / -z / math.tan(framing.FIELD_OF_VIEW / 2)
    assert (z < 0).all()
    assert np.abs(on_screen).max() == pytest.approx(framing.FILL)


def test_the_frame_stands_still_grows_with_the_scene_and_begins_anew_for_another():
    frame, room = framing.Framing(), np.array([(0.0, 0, 0), (10, 10, 1)])
    for scene in (room, 0.9 * room, 1.01 * room):
        frame.include(scene, {"robot"})
        assert (frame.bounds == room).all()
    frame.include(room + 5, {"robot"})
    assert frame.bounds == pytest.approx(np.array([room[0], room[1] + 5]), abs=0.3)
    for scene, groups in ((room / 4, {"robot"}), (room / 4 + 1, {"robot", "goal"})):
        frame.include(scene, groups)
        assert (frame.bounds == scene).all()


def test_a_trail_keeps_the_latest_stretch_and_changes_one_piece_at_a_time():
    path, pieces, most = trail.Trail(), [], trail.PIECES * trail.SEGMENTS_PER_PIECE
    for x in range(2 * most + 1):
        before, pieces = pieces, path.follow([Shape("box", "robot", (x, 0, 0), size=(1, 1, 1))])
        assert sum(old is not new for old, new in itertools.zip_longest(before, pieces)) == bool(x)
    assert sorted(point[0] for piece in pieces for point in piece.points[::2]) == list(range(most, 2 * most))


def test_a_long_curve_is_thinned_evenly_and_keeps_both_ends(tmp_path):
    rows = "".join(f"{-number},{number},{2 * number}\r\n" for number in range(5000))
    recorder, text = CurveRecorder(), f"\ufeffmean,generation,best\r\n{rows}".encode()  # as a spreadsheet saves it
    recorder.read(tmp_path)
    for length in (5, 1000, 1003, len(text)):  # rows are caught half written
        (tmp_path / "history.csv").write_bytes(text[:length])
        recorder.read(tmp_path)
    curve = Curve.from_json(recorder.curve(6000, [{"from": "1e3"}]).to_json())
    generations, best, mean = np.array(curve.points).T
    assert MOST_POINTS / 2 <= len(generations) <= MOST_POINTS + 1
    assert (generations[0], generations[-1], len(set(np.diff(generations[:-1]))), curve.stages) == (0, 4999, 1, [1000])
    assert (best == 2 * generations).all()
    assert (mean == -generations).all()


@pytest.mark.parametrize("fitness", [[0.0], [3.0, 3.0], [-2e6, 5.0, 7.0], [100.991, 100.993], [1.0, -math.inf, 2.0]])
def test_the_charts_line_agrees_with_its_labels(fitness):
    points = [(number, value, value) for number, value in enumerate(fitness)]
    svg = ElementTree.fromstring(chart.chart(Curve(points, 100, [])))
    ticks = [(float(label.get("y")), float(label.text)) for label in svg.findall("text[@text-anchor='end']")]
    heights = [float(place.split(",")[1]) for place in svg.find("polyline[@class='best']").get("points").split()]
    read_off = np.polyfit(*np.array(ticks).T, 1)
    assert len({value for _, value in ticks}) == len(ticks) >= 2
    assert all(chart.TOP <= height <= chart.BOTTOM for height in heights)
    assert np.polyval(read_off, heights) == pytest.approx(list(filter(math.isfinite, fitness)), abs=-read_off[0])


def test_a_run_is_followed_from_before_its_first_checkpoint_to_its_result_and_beyond(tmp_path):
    followed, panel = FollowedRun(tmp_path), Panel()

    def look():
        files = {path: path.stat().st_mtime_ns for path in (tmp_path, *tmp_path.iterdir())}
        followed.update(panel)
        leader = followed.leader()
        assert files == {path: path.stat().st_mtime_ns for path in (tmp_path, *tmp_path.iterdir())}
        return panel.state, len(panel.curve.points), list(panel.results), leader and leader.genome.tolist()

    config = load_config("khepera_nolfi", [*SMALL, "generations=2"])
    with Run(config, tmp_path, workers=1) as run:  # it holds the lock
        assert look() == ("evolving", 0, [], None)
        for generation in (1, 2):
            run.step()
            run.checkpoint()
            assert look() == ("evolving", generation, [], run.leader().genome.tolist())
        champion = run.finish()
    assert look() == ("finished", 2, ["native"], champion.genome.tolist())
    with Run(load_config("khepera_nolfi", [*SMALL, "generations=9"]), tmp_path, workers=1) as run:
        run.step()
    assert look() == ("evolving", 3, [], run.leader().genome.tolist())
    assert [best for _, best, _ in panel.curve.points] == read_history(tmp_path)["best"].tolist()
    for path in tmp_path.iterdir():
        os.utime(path, (1, 1))
    assert look()[0] == "unfinished"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["kepera"], "Did you mean 'khepera'?"),
        (["khepera", "arena.cilinders=3"], "Did you mean 'cylinders'?"),
        (["khepera", "--backend", "bullet"], "Did you mean 'pybullet'?"),
        (["khepera", "--speed", "fast"], "speed is fast"),
        (["khepera", "--seed", "-1"], "seed is -1"),
    ],
)
def test_watch_refuses_a_mistake_before_it_serves(modevo, words, message):
    pytest.importorskip("viser")
    status, _, errors = modevo("watch", *words)
    assert status == 2
    assert message in errors
    assert "http" not in errors


@pytest.mark.parametrize("command", [("watch", "khepera"), ("evolve", "khepera", "--watch")])
def test_a_command_that_cannot_be_watched_says_why_before_it_begins(modevo, command, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MODEVO_VIEW_PORT", "80000")
    for has_viser, message in ((False, "pip install '.[view]'"), (True, "MODEVO_VIEW_PORT is '80000'")):
        monkeypatch.setattr("modevo_ros.view.address.has_viser", lambda has=has_viser: has)
        status, _, errors = modevo(*command)
        assert (status, message in errors) == (2, True)
    assert not list(tmp_path.iterdir())


def viewers_of(**given):
    graph = build_graph("evolve", given)
    graph.release()
    return [process.name for process in graph.processes if process.role is Role.SHOWS], " ".join(graph.notes)


@pytest.mark.parametrize(
    ("given", "has_rviz", "started"),
    [
        ({}, False, ["browser_view"]),
        ({}, True, ["rviz"]),
        ({"rviz": "false"}, False, []),
        ({"browser": "false"}, False, []),
        ({"browser": "true"}, True, ["rviz", "browser_view"]),
        ({"browser": "true", "rviz": "false"}, True, ["browser_view"]),
    ],
)
def test_the_browser_stands_in_for_an_rviz_that_is_wanted_and_cannot_start(given, has_rviz, started, monkeypatch):
    monkeypatch.setattr(viewers, "why_no_rviz", lambda: None if has_rviz else "there is no display")
    monkeypatch.setattr(viewers, "has_viser", lambda: True)
    assert viewers_of(**given)[0] == started


def test_without_viser_a_launch_says_how_to_get_it_and_goes_on_unless_it_was_asked_for(monkeypatch, tmp_path):
    monkeypatch.setattr(viewers, "why_no_rviz", lambda: "there is no display")
    monkeypatch.setattr(viewers, "has_viser", lambda: False)
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    started, notes = viewers_of()
    assert (started, "pip install '.[view]'" in notes) == ([], True)
    with pytest.raises(ModevoError, match=r"browser:=true, but .* viser"):
        viewers_of(browser="true")
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path))  # as under `ros2 launch`: the node's Python may have it
    assert viewers_of()[0] == ["browser_view"]


def test_pybullet_loads_without_its_build_line_and_later_errors_still_show():
    pytest.importorskip("pybullet")
    code = "import modevo_ros.bullet, pybullet, os; os.write(2, b'mine')"
    ended = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert (ended.stdout, ended.stderr) == ("", "mine")

"""`modevo replay`, and the camera that draws it."""

import csv
import math
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageSequence

from modevo_ros.analysis.replay import record as replay_record
from modevo_ros.analysis.replay.camera import Camera
from modevo_ros.analysis.replay.write import _trace
from modevo_ros.cli.main import main
from modevo_ros.errors import ModevoError
from modevo_ros.networks.controller import load_controller
from modevo_ros.runs.examine import examine
from modevo_ros.runs.protocol import task_for_test
from modevo_ros.tasks.scene import Shape, turned
from modevo_ros.tasks.stage_world import NativeWorld
from modevo_ros.tasks.tally import Tally

RED, BLUE = (1, 0, 0, 1), (0, 0, 1, 1)


def replay(path, *words):
    return main(["replay", "khepera", "--out", str(path), *words])


def read(path):
    with path.open() as file:
        return [{key: float(value) for key, value in row.items()} for row in csv.DictReader(file)]


@pytest.mark.parametrize("backend", ["native", "pybullet"])
def test_traces_are_the_episodes_that_evaluate_plays(backend, tmp_path):
    champion, ends = load_controller("khepera"), []
    for episode in "12":
        assert replay(tmp_path / "a.csv", "steps=150", "--backend", backend, "--seed", "3", "--episode", episode) == 0
        rows = read(tmp_path / "a.csv")
        champion.reset()
        for row in rows:
            action = champion.step([value for key, value in row.items() if key.startswith("in_")])
            assert action == pytest.approx([value for key, value in row.items() if key.startswith("out_")])
            assert {name: row[f"module_{name}"] for name in champion.winners()} == champion.winners()
        ends.append(rows[-1])
    task = task_for_test(champion, ["steps=150"])
    result = examine(champion, task, backend, 2, 3, workers=1)
    assert ends[0]["x"] != ends[1]["x"]
    assert result["steps"] == sum(end["step"] for end in ends)
    assert result["mean_fitness"] == np.mean([task.fitness(Tally(end["step"], end)) for end in ends])


@pytest.mark.parametrize("backend", ["native", "pybullet"])
def test_a_gif_moves_in_real_time_and_ends_as_the_png(backend, tmp_path):
    for name in ("a.gif", "a.PNG"):
        assert replay(tmp_path / "new" / name, "steps=8", "--backend", backend) == 0
    with Image.open(tmp_path / "new/a.gif") as gif, Image.open(tmp_path / "new/a.PNG") as png:
        frames = [
            (np.array(frame.convert("RGB"), int), frame.info["duration"]) for frame in ImageSequence.Iterator(gif)
        ]
        end = np.array(png.reduce(2), int)
    assert len(frames) >= 9
    assert {duration for _, duration in frames[:-1]} == {100}
    view = slice(30, 440)
    assert (abs(frames[0][0] - end)[view] > 60).sum() > 300
    assert (abs(frames[-1][0] - end)[view] > 60).sum() == 0


def test_a_long_episode_is_thinned_evenly(monkeypatch):
    monkeypatch.setattr(replay_record, "MAX_FRAMES", 10)
    champion = load_controller("khepera")
    world = NativeWorld(replace(task_for_test(champion), steps=50))
    recording = replay_record.record(world, champion, 1)
    *frames, last = recording.frames
    assert 5 <= len(frames) <= 10
    assert [frame.time for frame in frames] == pytest.approx(recording.interval * np.arange(len(frames)))
    assert last.time == pytest.approx(0.1 * world.state.steps)


def test_a_task_with_no_scene_is_pointed_to_the_trace(monkeypatch):
    champion = load_controller("khepera")
    monkeypatch.setattr(NativeWorld, "scene", lambda self: [])
    with pytest.raises(ModevoError, match=r"nothing to draw.*\.csv"):
        replay_record.record(NativeWorld(task_for_test(champion)), champion, 0)


@pytest.mark.parametrize(
    ("name", "words", "message"),
    [("a.mp4", [], "must end in .gif"), ("a.csv", ["--episode", "0"], "episode is 0"), ("a.csv", ["step=3"], "steps")],
)
def test_mistakes_get_a_message(name, words, message, tmp_path, capsys):
    assert replay(tmp_path / name, *words) == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def draw(shapes):
    camera = Camera(shapes, 200, 200)
    picture = Image.new("RGB", (200, camera.height), "white")
    camera.draw(ImageDraw.Draw(picture, "RGBA"), shapes, lambda pen: None)
    return lambda point: picture.getpixel(tuple(camera.project([point])[0].round().astype(int).tolist()))


@pytest.mark.parametrize("kind", ["box", "cylinder", "ellipsoid"])
def test_the_nearer_solid_hides_the_further(kind):
    near = Shape(kind, "robot", (0, -0.2, 1), turned(0.4, 0.2), (1, 0.2, 1), color=RED)
    far = Shape(kind, "arena", (0, 0.3, 1), size=(3, 0.1, 3), color=BLUE)
    lost = Shape(kind, "robot", (math.nan, 0, 0), size=(1, 1, 1))
    for shapes in ([near, far, lost], [far, near]):
        color_at = draw(shapes)
        assert np.argmax(color_at(near.position)) == 0
        assert np.argmax(color_at((1, 0.3, 1))) == 2


def test_an_arrow_points_along_its_x():
    arrow = Shape("arrow", "force", (0, 0, 1), turned(0, -math.pi / 2), (1, 0.1, 0.1), color=RED)
    lines = Shape("lines", "arena", size=(0.05, 0, 0), points=((-1, 0, 0), (1, 0, 0)), color=BLUE)
    color_at = draw([arrow, lines, Shape("arrow", "force"), Shape("lines", "ir")])
    assert [color_at((0, 0, z)) for z in (1.5, 0.5, 0)] == [(255, 0, 0), (255, 255, 255), (0, 0, 255)]


def test_a_file_of_the_users_is_kept_unless_they_say_to_replace_it(tmp_path):
    data = tmp_path / "data.csv"
    data.write_text("mine")
    assert replay(data, "steps=2") == 2 and data.read_text() == "mine"
    assert replay(data, "steps=2", "--force") == replay(data, "steps=3") == 0 and len(read(data)) == 3


def test_a_measure_with_the_name_of_another_column_gets_its_own(tmp_path, monkeypatch):
    champion = load_controller("khepera")
    task = task_for_test(champion, ["steps=1"])
    with NativeWorld(task) as world:
        monkeypatch.setattr(type(task), "measures", ("x", "step", "measure_x", "near"))
        monkeypatch.setattr(world, "tally", lambda: Tally(1, {"x": 10, "step": 20, "measure_x": 30, "near": 40}))
        (row,) = csv.DictReader(_trace(world, champion, 1).splitlines())
        assert float(row["x"]) == pytest.approx(world.position()[0])
    assert list(row.items())[-4:] == [
        ("measure_x", "10"),
        ("measure_step", "20"),
        ("measure_x_2", "30"),
        ("near", "40"),
    ]

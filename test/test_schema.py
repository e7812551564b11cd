"""Settings that are tuples of a fixed length, and settings that are given by name with keys over them."""

from dataclasses import dataclass
from typing import ClassVar

import pytest

from modevo_ros import ModevoError
from modevo_ros.files.overrides import merge
from modevo_ros.files.reading import read_yaml
from modevo_ros.files.schema import Preset, parse, plain, setting
from modevo_ros.runs.config import load_config


@dataclass(frozen=True)
class Robot(Preset):
    kind: ClassVar[str] = "profile"

    name: str
    speed: float = setting(1.0, "m/s", low=0)
    radius: float = 1.0


@dataclass(frozen=True)
class Scene:
    robot: Robot | None = None
    goal: tuple[float, int] = (0.0, 0)
    walls: tuple[tuple[float, float, float, float], ...] = ()


def scene(*layers):
    data = {}
    for layer in layers:
        data = merge(data, layer)
    return parse(Scene, data, "scene")


def test_a_tuple_of_a_fixed_length_has_a_type_for_each_item():
    parsed = scene(["goal=[1, 2]", "walls=[[0, 0, 1, 1], [2, 2, 3, 3.5]]"])
    assert parsed == Scene(None, (1.0, 2), ((0, 0, 1, 1), (2, 2, 3, 3.5)))
    assert scene(plain(parsed)) == scene({"goal": (1, 2), "walls": parsed.walls}) == parsed


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("goal=[1, 2.5]", r"goal\[1\] is 2.5; expected a whole number"),
        ("walls=[[0, 0, 1, 1], [0, 0, 1]]", r"walls\[1\] is \[0, 0, 1\], a list of 3; expected 4 items"),
        ("walls=[0, 0, 1, 1]", r"walls\[0\] is 0; expected a list of 4 items"),
    ],
)
def test_a_tuple_of_another_shape_is_refused(word, message):
    with pytest.raises(ModevoError, match=message):
        scene([word])


@pytest.fixture
def robots(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "lab").mkdir()
    (tmp_path / "lab" / "big.yaml").write_text("radius: 5\nspeed: 2")
    (tmp_path / "lab" / "slow.yaml").write_text("base: big.yaml\nspeed: 0.5")
    (tmp_path / "lab" / "scene.yaml").write_text("robot: big.yaml")
    (tmp_path / "loop.yaml").write_text("base: loop.yaml")
    (tmp_path / "map.yaml").write_text("image: map.pgm\nresolution: 0.05")
    return tmp_path / "lab"


@pytest.mark.parametrize(
    "layers",
    [
        [["robot=lab/big.yaml", "robot.speed=3"]],
        [["robot.speed=3", "robot=lab/big.yaml"]],
        [["robot=lab/big.yaml"], ["robot.speed=4"], ["robot.speed=3"]],
        [{"robot": {"name": "whole", "radius": 9}}, ["robot=lab/big.yaml", "robot.speed=3"]],
        [["robot=lab/slow.yaml", "robot.radius=9"], {"robot": {"base": "lab/big.yaml", "speed": 3}}],
    ],
)
def test_keys_go_over_a_name_and_a_later_name_starts_afresh(layers, robots):
    assert plain(scene(*layers).robot) == {"name": "big", "speed": 3, "radius": 5}


def test_a_name_keeps_the_folder_of_the_file_that_gave_it(robots):
    assert scene(read_yaml(robots / "scene.yaml"), ["robot.speed=3"]).robot == Robot("big", 3, 5)
    assert scene(["robot=lab/slow.yaml"]).robot == Robot("slow", 0.5, 5)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["robot=lab/big.yaml", "robot.speed=-1"], "argument 'robot.speed=-1': robot.speed is -1.0"),
        (["robot=thimio", "robot.speed=1"], "argument 'robot=thimio': .*Did you mean 'thymio'"),
        (["robot=loop.yaml"], "back to this one"),
        (["robot=map.yaml"], "is a Nav2 map; expected a robot's profile"),
    ],
)
def test_a_mistake_over_a_name_has_its_own_place(words, message, robots):
    with pytest.raises(ModevoError, match=message):
        scene(words)


def test_only_a_preset_takes_keys_over_its_name():
    module = load_config("cartpole", ["network.pool=p"]).to_plain()["network"]["pool"][0]
    assert load_config("cartpole", {"network.pool": module}).to_plain()["network"]["pool"] == [module]
    with pytest.raises(ModevoError, match="argument 'arena=big': arena is 'big'; expected a section"):
        load_config("khepera", ["arena=big", "arena.cylinders=3"])

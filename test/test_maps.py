"""Nav2 maps, against their own pixels."""

import json
import shutil

import numpy as np
import pytest
import shapely
from PIL import Image
from test_urdf import write_robot
from wheeled_support import flat, task_of, write_map

from modevo_ros import ModevoError, evaluate, evolve, load_controller
from modevo_ros.runs.config import load_config
from modevo_ros.runs.protocol import task_for_test
from modevo_ros.runs.study.job import Job, RemoteJob, input_files, work_remotely
from modevo_ros.tasks.wheeled import maps
from modevo_ros.tasks.wheeled.maps import read_map

GREY = flat()
SMALL = {"generations": 1, "population": 4, "islands": 1, "stages": [], "test_episodes": 2, "selection.episodes": 1}


@pytest.mark.parametrize("seed", range(3))
def test_walls_are_within_a_pixel_of_the_free_pixels_outline(seed, tmp_path):
    grey = np.where(np.random.default_rng(seed).random(GREY.shape) < 0.004, 0, flat(seed)).astype(np.uint8)
    rows, columns = np.nonzero(grey[::-1] == 254)
    free = shapely.coverage_union_all(shapely.box(columns, rows, columns + 1, rows + 1))
    free = shapely.affinity.rotate(shapely.affinity.scale(free, 0.05, 0.05, origin=(0, 0)), 0.3, (0, 0), True)
    free = shapely.affinity.translate(free, -2, 7)
    walls = read_map(write_map(tmp_path, grey, origin=[-2, 7, 0.3])).walls()
    assert shapely.hausdorff_distance(shapely.multilinestrings(walls.reshape(-1, 2, 2)), free.boundary) < 0.05
    x1, y1, x2, y2 = walls.T
    assert (x1 * y2 - x2 * y1).sum() / 2 == pytest.approx(free.area, rel=0.01), "free space is to the left of each"


@pytest.mark.parametrize(
    ("pixels", "image", "keys"),
    [
        (GREY, "map.png", {"mode": "Trinary", "saved_by": "someone"}),
        (GREY, "my map.bmp", {"negate": "false"}),
        (255 - GREY, "map.pgm", {"negate": "true"}),
        (np.dstack([GREY] * 3), "map.png", {"mode": "scale"}),
        (np.dstack([np.where(GREY == 205, 254, GREY), np.where(GREY == 205, 0, 255)]).astype(np.uint8), "a.png", {}),
        (GREY.astype(np.uint16) * 257, "deep.png", {}),
        (np.choose((GREY > 0).astype(int) + (GREY > 205), [100, 255, 0]).astype(np.uint8), "map.pgm", {"mode": "raw"}),
    ],
    ids=["png", "bmp", "negated", "colour", "transparent", "16 bits", "raw"],
)
def test_each_way_to_save_a_map_gives_the_same_one(pixels, image, keys, tmp_path):
    found = read_map(write_map(tmp_path, pixels, image, **keys))
    assert np.array_equal(found.free, GREY[::-1] == 254)
    assert found == read_map(write_map(tmp_path, GREY))


def test_nothing_starts_in_unexplored_grey_or_a_closet_though_nav2_calls_them_free(tmp_path):
    grey = np.pad(GREY, 100, constant_values=205)  # far more than the flat
    task = task_of("goto", profile="turtlebot3", arena__map=write_map(tmp_path, grey, free_thresh=0.25))
    assert task.arena.read_map().free[0, 0]
    world, flat_less_closet = task.open_world(), shapely.box(5.35, 5.35, 12.15, 10.15) - shapely.box(10.8, 8.9, 13, 11)
    places = []
    for seed in range(200):
        world.reset(seed)
        places += [(world.state.robot.x, world.state.robot.y), (world.state.goal_x, world.state.goal_y)]
    assert flat_less_closet.contains(shapely.multipoints(places))
    assert (np.ptp(places, axis=0) > (6, 4)).all(), "both rooms are used"


@pytest.mark.parametrize(
    ("pixels", "keys", "message"),
    [
        (None, {}, "map.pgm: cannot be read"),
        (None, {"image": "map.yaml"}, "map.yaml: is damaged, or is not a PGM"),
        (GREY, {"resolution": "0,05"}, "map.yaml, line 2: resolution .*decimal point"),
        (GREY, {"resolution": 0}, "line 2: resolution is 0"),
        (GREY, {"origin": [1, 2]}, r"line 3: origin is \[1.0, 2.0\]; expected \[x, y, yaw\]"),
        (GREY, {"negate": 2}, "line 4: negate is 2"),
        (GREY, {"mode": "binary"}, "mode is 'binary'"),
        (0 * GREY, {}, "map.pgm: has no free pixel"),
        (GREY, {"resolution": 0.001}, "arena.map leaves no room for a robot"),
    ],
)
def test_a_bad_map_is_named_with_the_cause(pixels, keys, message, tmp_path):
    with pytest.raises(ModevoError, match=message):
        task_of("goto", profile="turtlebot3", arena__map=write_map(tmp_path, pixels, **keys))


def test_a_cut_image_and_an_image_in_place_of_the_yaml_are_named(tmp_path):
    file = write_map(tmp_path, GREY)
    with pytest.raises(ModevoError, match="give the YAML file that Nav2 saved beside it"):
        read_map(tmp_path / "map.pgm")
    (tmp_path / "map.pgm").write_bytes((tmp_path / "map.pgm").read_bytes()[:5000])
    with pytest.raises(ModevoError, match=r"map\.pgm: is damaged"):
        read_map(file)


def test_a_map_past_the_limit_is_refused_from_its_header(tmp_path):
    (tmp_path / "map.pgm").write_bytes(b"P5 9000 9000 255\n")
    with pytest.raises(ModevoError, match=f"has over {maps.MAX_PIXELS:,} pixels"):
        read_map(write_map(tmp_path, None))


def test_a_run_records_its_map_and_its_champion_needs_none_on_a_robot(tmp_path):
    file = write_map(tmp_path, GREY)
    summary = evolve("goto", SMALL | {"arena.map": file}, out=tmp_path / "run").summary
    assert summary["files"] == {"arena.map": read_map(file).digest}
    Image.fromarray(flat(1)).save(tmp_path / "map.pgm")
    with pytest.raises(ModevoError, match=r"the file at arena\.map has changed"):
        evolve(tmp_path / "run", generations=2, out=tmp_path / "run")
    file.unlink()
    assert task_for_test(load_controller(tmp_path / "run"), world="robot").arena.map is None
    with pytest.raises(ModevoError, match=r"map\.yaml: cannot be read"):
        evaluate(tmp_path / "run", backend="pybullet")


@pytest.mark.parametrize("absolute", [False, True])
def test_a_study_sends_a_map_and_a_urdf_to_a_worker_that_shares_no_disk(absolute, tmp_path):
    (home := tmp_path / "home" / "maps").mkdir(parents=True)
    file = write_map(home, GREY, image=str(home.parent / "map.pgm") if absolute else "../map.pgm")
    config = load_config("goto", SMALL | {"arena.map": file, "profile.urdf": write_robot(home.parent), "test.steps": 5})
    job, digests = Job(config.to_plain(), (), 1), config.task.fingerprint()
    remote = RemoteJob(job, input_files(job), {})
    shutil.rmtree(home.parent)
    reply = work_remotely(remote)
    assert reply.finished, reply.failure
    assert json.loads(reply.run["summary.json"])["files"] == digests
    assert json.loads(reply.run["champion.json"])["task"]["arena"]["map"] == str(file)

"""Profiles, the timing of their sensors, and the wheeled tasks in both worlds."""

import ast
import math
from pathlib import Path

import numpy as np
import pytest
from wheeled_support import flat, task_of, write_map

import modevo_ros
from modevo_ros import ModevoError, evaluate, kit, load_controller
from modevo_ros.resources import shipped
from modevo_ros.robots.trial import Trial
from modevo_ros.runs.config import load_config
from modevo_ros.runs.protocol import task_for_test
from modevo_ros.tasks.cartpole.task import Cartpole
from modevo_ros.tasks.khepera.task import Khepera
from modevo_ros.tasks.wheeled.profile import load_profile
from modevo_ros.tasks.wheeled.readers import RangeReader
from modevo_ros.tasks.wheeled.samples import Samples, write_samples

ROOT = Path(__file__).parents[1]
RANGED = [name for name in shipped("profiles") if name != "khepera"]
OWN = "radius: 0.1\nwheel_base: 0.15\nmax_speed: 0.2\nfar: 0.5\nsensors: [{name: a, bearing_deg: 30}, {name: b}]\n"
BOTH_WORLDS = pytest.mark.parametrize("backend", ["native", "pybullet"])


@pytest.mark.parametrize(("profile", "in_map"), [*((name, False) for name in RANGED), ("turtlebot3", True)])
def test_native_ranges_agree_with_pybullets(profile, in_map, tmp_path):
    arena = {"cylinders": 5} | ({"map": write_map(tmp_path, flat())} if in_map else {})
    task, differences = task_of("avoid", profile=profile, arena=arena, sensors__noise=0), []
    with task.open_world() as native, task.open_world("pybullet") as physical:
        for seed in range(150):
            if (readings := native.reset(seed)).any() and len(differences) < 200:
                differences += abs(physical.reset(seed) - readings).tolist()
    assert len(differences) > 50
    assert np.percentile(differences, 90) < 0.03


def approach_wall(backend, steps, **timing):
    """The true and the sensed distance to a wall at each step, for a robot that is told to drive at it at 0.1 m/s."""
    sonar = {
        "base": "thymio",
        "rate": None,
        "latency": 0,
        "near": 0,
        "far": 4,
        "timeout": 0.45,
        "sensors": [{"name": "ahead", "x": 0, "y": 0}],
    }
    task = task_of("avoid", profile=sonar | timing, arena={"width": 4, "height": 4, "cylinders": 0}, sensors__noise=0)
    native = task.open_world()
    robot = native.state.robot
    for seed in range(10_000):
        native.reset(seed)
        if abs(robot.heading) < 0.03 and robot.x < -1 and abs(robot.y) < 1:
            break
    with task.open_world(backend) as world:
        world.reset(seed)
        return np.transpose([(4 - 4 * world.step((0.1, 0.1))[0], 2 - world.state.robot.x) for _ in range(steps)])[::-1]


@BOTH_WORLDS
def test_a_reading_is_as_old_as_its_latency_and_its_rate_make_it(backend):
    true, sensed = approach_wall(backend, 30, latency=0.25)
    assert (sensed - true)[8:] == pytest.approx(0.025, abs=0.001)
    true, sensed = approach_wall(backend, 38, latency=0.1, rate=2.5)
    assert np.count_nonzero(abs(np.diff(sensed[5:])) > 1e-4) == 8, "one new reading in four steps"
    assert 0.009 < (sensed - true)[5:].min() < (sensed - true).max() < 0.051


@BOTH_WORLDS
def test_lost_readings_are_ridden_out_until_the_timeout_stops_the_wheels(backend):
    true, sensed = approach_wall(backend, 300, dropouts=0.7)
    held, still = abs(np.diff(sensed)) < 1e-5, abs(np.diff(true)) < 0.005
    assert 0.6 < held.mean() < 0.85
    assert 0.1 < still.mean() < 0.25, "five in a row are lost 17% of the time"
    assert (sensed - true).max() < 0.055, "it never drives blind for much longer than the timeout"


@BOTH_WORLDS
def test_a_speed_limit_and_a_period_hold_in_each_world(backend):
    task = task_for_test(load_controller("avoid_thymio"), {"profile.max_speed": 0.05, "arena.cylinders": 0})
    for each in (
        task,
        task_of("avoid", profile={"base": "thymio", "max_speed": 0.05}, period=0.25, arena__cylinders=0),
    ):
        with each.open_world(backend) as world:
            world.reset(3)
            world.step((0.15, 0.15))
            start = world.position()
            world.step((0.15, 0.15))
            assert math.dist(start, world.position()) == pytest.approx(0.05 * each.period, rel=0.03)


@pytest.mark.parametrize("profile", shipped("profiles"))
def test_both_worlds_drive_alike_and_end_at_the_same_wall(profile):
    task, ends = task_of("avoid", profile=profile, arena={"cylinders": 0}), []
    for backend in ("native", "pybullet"):
        with task.open_world(backend) as world:
            world.reset(3)
            while not world.done:
                world.step(np.array([1, -1 if world.state.steps < 3 else 1]) * task.profile.max_speed / 2)
            assert world.tally()["hit_wall"] == 1
            assert world.scene()
            ends.append((world.state.robot.x, world.state.robot.y))
    assert math.dist(*ends) < 0.05 * task.plan.room.width


@BOTH_WORLDS
def test_a_laser_robot_turns_but_does_not_advance_on_a_wall_in_its_blind_zone(backend):
    task = task_of("avoid", profile="turtlebot3", arena={"width": 1, "height": 1, "cylinders": 0})
    with task.open_world(backend) as world:
        world.reset(3)
        robot = world.state.robot
        for _ in range(150):
            world.step([0.05, 0.05])
        place, heading = (robot.x, robot.y), robot.heading
        assert task.profile.radius < 0.5 - max(map(abs, place)) < task.profile.blind_zone
        for _ in range(5):
            world.step([0.04, 0.06])
        assert math.dist(place, (robot.x, robot.y)) < 0.002
        assert robot.heading - heading == pytest.approx(0.02 / task.profile.wheel_base * 0.5, rel=0.25)


def test_the_scores_follow_their_rules():
    world = task_of("avoid", arena={"cylinders": 0}).open_world()
    world.reset(0)
    robot, state = world.state.robot, world.state
    robot.x, robot.y, robot.heading = -0.26, 0.001, 0.0
    for action in [(0.08, 0.08)] * 30 + [(-0.08, -0.08), (-0.08, 0.08)]:
        world.step(action)
    assert (state.cells, state.cruised) == pytest.approx((3, 30), abs=0.01)
    world = task_of("discriminate", profile="thymio").open_world()
    world.reset(0)
    world.state.cylinders[0].x = world.state.cylinders[0].y = world.state.robot.y = 0.0
    for gap in (0.16, 0.16, 0.18, 0.16, -0.001):
        assert not world.done
        world.state.robot.x = 0.085 + world.task.plan.cylinder_radius + gap
        world.step((0, 0))
    assert world.tally() == {"steps": 5, "beside": 4, "stayed": 2, "hit_wall": 0, "hit_cylinder": 1}


@pytest.mark.parametrize(
    "name", ["avoid", "discriminate", "goto_turtlebot3", *(f"avoid_{profile}" for profile in RANGED)]
)
def test_shipped_champions_pass_their_test_with_the_shipped_profile(name):
    champion = load_controller(name)
    assert task_for_test(champion).profile == load_profile(name.partition("_")[2] or "khepera")
    assert modevo_ros.evaluate(champion, episodes=100, workers=1)["success_rate"] > 0.8


def test_a_controller_for_ones_own_profile_needs_no_other_file(tmp_path):
    (tmp_path / "mine.yaml").write_text(OWN)
    (tmp_path / "run.yaml").write_text("base: avoid\nprofile: mine.yaml\ngenerations: 2\npopulation: 10\n")
    modevo_ros.evolve(tmp_path / "run.yaml", out=tmp_path / "run", workers=1)
    (tmp_path / "mine.yaml").unlink()
    champion = load_controller(tmp_path / "run")
    assert [port.name for port in champion.inputs] == ["a", "b"]
    assert modevo_ros.evaluate(champion, {"steps": 20}, backend="pybullet", episodes=1)["steps"] > 0


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("radius: 0.1", "radius: 100", r"mine.yaml, line 1: radius is 100.0; it must be at most"),
        ("radius: 0.1\n", "", "radius is missing"),
        ("far:", "fra:", "Did you mean 'far'"),
        ("name: b", "name: a", "'a' twice"),
        ("name: b", "name: b c", "expected a ROS name"),
        ("name: b", "name: b, x: 0", "y is missing"),
        ("far: 0.5", "near: 0.5", "must be below far"),
        ("far: 0.5", "scan_upside_down: true", "has no effect with sensing: ranges"),
        ("far: 0.5", "rate: 2", "would stop between readings"),
        ("far: 0.5", "sensing: scan\nscan_hidden_deg: [[20, 40]]", "hides most of the sector 'a'"),
        ("far: 0.5", "command_type: twiststamped", "TwistStamped"),
    ],
)
def test_a_mistake_in_a_profile_is_named(old, new, message, tmp_path):
    (tmp_path / "mine.yaml").write_text(OWN.replace(old, new))
    with pytest.raises(ModevoError, match=message):
        load_config("avoid", {"profile": tmp_path / "mine.yaml"})


@pytest.mark.parametrize(
    ("profile", "distance", "max_range", "closeness"),
    [
        ("thymio", -1.0, 0.14, 0),
        ("thymio", 0.0215, 0.14, 1),
        ("thymio", 0.07075, 0.14, 0.5),
        ("epuck2", 0.08, 0.025, 0),
        ("epuck2", 0.0, 0.025, 1),
        ("webots_epuck", 0.03, 0.03, 0),
        ("webots_epuck", math.inf, 0.04, 0),
        ("webots_epuck", -math.inf, 0.04, 1),
    ],
)
def test_a_range_follows_its_robots_convention(profile, distance, max_range, closeness):
    assert RangeReader(load_profile(profile)).read(distance, 0, max_range) == pytest.approx(closeness)


def test_a_trial_joins_what_was_sensed_and_what_was_reported():
    trial = Trial(Khepera(steps=2), ["picked"])
    for _ in range(2):
        assert not trial.over
        trial.step([0, 0, 1, 0])
    trial.sensed["picked"] += 1
    faults = {"hit_wall": 1, "hit_cylinder": 0, "grasped_wall": 0, "misplaced": 0}
    assert trial.over
    assert trial.tally("released=0 hit_wall=1") == {"steps": 2, "picked": 1, "released": 0, **faults}
    for report, message in (("", "lacks released"), ("picked=1", "not for the operator"), ("released=2", "a count")):
        with pytest.raises(ModevoError, match=message):
            trial.tally(report)


def test_a_varied_body_collides_sooner():
    usual, bulging = (evaluate("avoid", {"variation.body": bulge}, episodes=200) for bulge in (0, 0.01))
    assert bulging["successes"] < usual["successes"]


def test_an_operator_may_report_any_number_for_a_measure_that_is_no_count():
    trial, others = Trial(Cartpole()), "position_squares=0 angle_squares=0 position=-1 angle=0"
    assert trial.tally(f"last_swing=0.8 {others}")["last_swing"] == 0.8
    with pytest.raises(ModevoError, match="'last_swing=0,8' is not a number"):
        trial.tally(f"last_swing=0,8 {others}")


@pytest.mark.parametrize("key", ["width", "surface", "lumps", "grasp"])
def test_a_variation_that_the_robot_lacks_is_refused(key, modevo):
    status, output, error = modevo("evaluate", "avoid_thymio", "--episodes", 1, "--sweep", f"variation.{key}=0,0.01")
    assert (status, output) == (2, "")
    assert f"variation.{key} has no effect: thymio has no" in error


def test_a_table_of_sensors_that_point_elsewhere_is_refused(tmp_path):
    bearings, clockwise = np.radians(22.5 - 45 * np.arange(8)), -math.tau * np.arange(36) / 36
    ring = np.cos(clockwise[:, None] - bearings).clip(0) ** 8
    write_samples(tmp_path / "ring.sample", Samples(np.float32([ring, ring / 2]), 0.005, 0.01))
    with pytest.raises(ModevoError, match="sensors do not point as this robot's do: sensor 0 looks towards 2"):
        evaluate("khepera", {"sensors.wall_table": tmp_path / "ring.sample"})


@BOTH_WORLDS
def test_the_garbage_task_runs_among_walls_of_ones_own(backend):
    ell = [
        [0, 0, 0.6, 0],
        [0.6, 0, 0.6, 0.3],
        [0.6, 0.3, 0.3, 0.3],
        [0.3, 0.3, 0.3, 0.5],
        [0.3, 0.5, 0, 0.5],
        [0, 0.5, 0, 0],
    ]
    result = evaluate("khepera", {"arena.walls": ell, "goal": 1}, backend=backend, episodes=6, workers=1)
    assert result["successes"] >= 4


def test_a_cylinder_dropped_over_a_partition_is_still_in_the_room():
    for x, outcome in ((-0.06, "misplaced"), (0.24, "released")):
        world = task_of("khepera", arena__walls=[[0, -0.05, 0, 0.05]], plant=False).open_world()
        world.reset(0)
        state = world.state
        state.robot.x, state.robot.y, state.robot.heading = x, 0, 0
        state.holding, state.grip, state.cylinders[0].place = 1, 0.06, 1
        world.step((0, 0, 0, 1))
        assert (state[outcome], state.misplaced + state.released) == (1, 1)


def test_a_champion_reaches_goals_in_a_map_that_it_never_saw(tmp_path):
    near = {"arena.map": write_map(tmp_path, flat()), "goal.distance": 1.5}
    assert evaluate("goto_turtlebot3", near, episodes=200)["success_rate"] > 0.85
    assert evaluate("goto_turtlebot3", near, backend="pybullet", episodes=4, workers=1)["successes"] >= 3


def test_the_example_learns_to_follow_a_wall_and_does_so_in_pybullet(tmp_path):
    example = ROOT / "examples" / "follow_wall.py"
    assert len(example.read_text().splitlines()) < 60
    settings = {"profile": "thymio", "generations": 40, "episodes": 4, "steps": 300, "test_episodes": 50}
    outcome = modevo_ros.evolve(None, settings, task=example, out=tmp_path)
    assert outcome.summary["test"]["native"]["mean_fitness"] > 0.3
    assert evaluate(outcome.champion, backend="pybullet", episodes=4, workers=1, task=example)["mean_fitness"] > 0.2


@pytest.mark.parametrize("name", ["avoid", "discriminate", "goto", "maze"])
def test_a_shipped_task_uses_only_what_kit_exports(name):
    imports = ast.walk(ast.parse((ROOT / "modevo_ros" / "tasks" / f"{name}.py").read_text()))
    ours = [node for node in imports if isinstance(node, ast.ImportFrom) and node.module.startswith("modevo_ros")]
    assert {alias.name for node in ours for alias in node.names} <= set(kit.__all__)

"""Profiles, and the tasks `avoid` and `discriminate` in both worlds."""

import math

import numpy as np
import pytest

import modevo_ros
from modevo_ros import ModevoError, evaluate, load_controller
from modevo_ros.resources import shipped
from modevo_ros.robots.hardware import HardwareError
from modevo_ros.robots.ranges import from_range, from_scan
from modevo_ros.robots.trial import Trial
from modevo_ros.runs.config import load_config
from modevo_ros.runs.protocol import task_for_test
from modevo_ros.tasks.catalog import parse_task
from modevo_ros.tasks.khepera.task import Khepera
from modevo_ros.tasks.roaming.profile import load_profile
from modevo_ros.tasks.stage_world import NativeWorld

RANGED = [name for name in shipped("profiles") if name != "khepera"]
OWN = "radius: 0.1\nwheel_base: 0.15\nmax_speed: 0.2\nfar: 0.5\nsensors: [{name: a, bearing_deg: 30}, {name: b}]\n"


def task_of(name="avoid", **settings):
    return parse_task({"task": name, "sensors": {"noise": 0}, **settings}, "test")


def marched(task, state, sensor):
    """The least distance along many rays, each intersected with each wall and cylinder."""
    x, y, bearing = sensor.seat(task.profile.radius)
    pose, half = np.exp(1j * state.robot.heading), math.radians(task.profile.field_of_view_deg) / 2
    start = complex(state.robot.x, state.robot.y) + complex(x, y) * pose
    rays = pose * np.exp(1j * (bearing + np.linspace(-half, half, 2001)))
    hits = [(np.sign(rays.real) * task.ground.width / 2 - start.real) / rays.real]
    hits.append((np.sign(rays.imag) * task.ground.height / 2 - start.imag) / rays.imag)
    for cylinder in state.cylinders:
        centre = (complex(cylinder.x, cylinder.y) - start) / rays
        struck = (abs(centre.imag) < task.cylinder_radius) & (centre.real > 0)
        hits.append(centre.real[struck] - np.sqrt(task.cylinder_radius**2 - centre.imag[struck] ** 2))
    return np.concatenate(hits).min()


@pytest.mark.parametrize("profile", RANGED)
def test_native_ranges_agree_with_ray_casting_and_with_pybullet(profile):
    task = task_of(profile=profile, arena={"cylinders": 5})
    native, seen, differences = NativeWorld(task), 0, []
    with task.open_world("pybullet") as physical:
        for seed in range(150):
            readings = native.reset(seed)
            expected = [task.profile.closeness(marched(task, native.state, sensor)) for sensor in task.profile.sensors]
            assert readings == pytest.approx(expected, abs=0.01)
            seen += np.count_nonzero(readings)
            if readings.any():
                differences += abs(physical.reset(seed) - readings).tolist()
    assert seen > 15
    assert np.percentile(differences, 95) < 0.03


@pytest.mark.parametrize("profile", shipped("profiles"))
def test_both_worlds_drive_alike_and_end_at_the_same_wall(profile):
    task, ends = task_of(profile=profile, arena={"cylinders": 0}), []
    for backend in ("native", "pybullet"):
        with task.open_world(backend) as world:
            world.reset(3)
            while not world.done:
                world.step(np.array([1, -1 if world.state.steps < 3 else 1]) * task.profile.max_speed / 2)
            assert world.tally()["hit_wall"] == 1
            assert world.scene()
            ends.append((world.state.robot.x, world.state.robot.y))
    assert math.dist(*ends) < 0.05 * task.ground.width


def test_the_scores_follow_their_rules():
    world = NativeWorld(task_of(arena={"cylinders": 0}))
    world.reset(0)
    robot, state = world.state.robot, world.state
    robot.x = state.last_x = -0.26
    robot.y = robot.heading = state.last_y = state.last_heading = 0.0
    for action in [(0.08, 0.08)] * 30 + [(-0.08, -0.08), (-0.08, 0.08)]:
        world.step(action)
    assert (state.cells, state.cruised) == pytest.approx((3, 30), abs=0.01)
    world = NativeWorld(task_of("discriminate", profile="thymio"))
    world.reset(0)
    world.state.cylinders[0].x = world.state.cylinders[0].y = world.state.robot.y = 0.0
    for gap in (0.16, 0.16, 0.18, 0.16, -0.001):
        assert not world.done
        world.state.robot.x = 0.085 + world.task.cylinder_radius + gap
        world.step((0, 0))
    assert world.tally() == {"steps": 5, "beside": 4, "stayed": 2, "hit_wall": 0, "hit_cylinder": 1}


@pytest.mark.parametrize("name", ["avoid", "discriminate", *(f"avoid_{profile}" for profile in RANGED)])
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
    assert from_range(load_profile(profile), distance, max_range) == pytest.approx(closeness)


def test_a_scan_is_cut_into_sectors_wherever_it_starts():
    profile, step, limits = load_profile("turtlebot3"), math.radians(1), (0.12, 3.5)
    rays = np.array([0.0, math.nan, math.inf, 2.0] * 90)
    rays[[62, 355]] = 0.3, 0.16
    for scan in ((rays, 0, step), (np.roll(rays, 180), -math.pi, step), (rays[::-1], -step, -step)):
        assert from_scan(profile, *scan, limits) == pytest.approx([0, 0.5, 0, 1, 0, 0, 0])
    for scan, message in ((np.zeros(360), "no valid ray"), (rays[:100], "no ray in the sector 'right_30'")):
        with pytest.raises(HardwareError, match=message):
            from_scan(profile, scan, 0, step, limits)
    with pytest.raises(HardwareError, match="NaN"):
        from_range(profile, math.nan, 1.0)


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

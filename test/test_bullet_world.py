"""The Khepera's PyBullet world against the native one."""

import math
import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from modevo_ros import Controller
from modevo_ros.bullet.tables import sample_table
from modevo_ros.errors import ModevoError
from modevo_ros.networks.controller import load_controller
from modevo_ros.runs.protocol import task_for_test, unseen_seeds
from modevo_ros.tasks.avoid import Avoid
from modevo_ros.tasks.double_pole.task import DoublePole
from modevo_ros.tasks.khepera.task import Khepera
from modevo_ros.tasks.stage_world import NativeWorld
from modevo_ros.tasks.wheeled import khepera_body as body
from modevo_ros.tasks.wheeled.samples import write_samples
from modevo_ros.tasks.wheeled.sensors import Sensors
from modevo_ros.tasks.wheeled.state import HELD, ON_FLOOR, OUT
from modevo_ros.tasks.wheeled.variation import Variation

QUIET = Khepera(sensors=Sensors(noise=0))
AHEAD, PICK_UP, RELEASE = (0.08, 0.08, 0, 0), (0, 0, 1, 0), (0, 0, 0, 1)


def arrange(world, robot, cylinder=None):
    """Start an episode with the robot at (x, y, heading), one cylinder as given, and the others in a corner."""
    world.reset(0)
    state = world.state
    state.robot.x, state.robot.y, state.robot.heading = robot
    for index in range(world.task.arena.cylinders):
        state.cylinders[index].x, state.cylinders[index].y = -0.28 + 0.03 * index, -0.15
    if cylinder:
        state.cylinders[0].x, state.cylinders[0].y = cylinder
    world.start()
    return world.observe()


@pytest.fixture(scope="module")
def world():
    with QUIET.open_world("pybullet") as world:
        yield world


def test_a_task_without_a_world_is_refused():
    with pytest.raises(ModevoError, match="double_pole has no pybullet world"):
        DoublePole().open_world("pybullet")


def test_a_seed_gives_the_native_layout(world):
    native = NativeWorld(QUIET)
    for seed in range(3):
        native.reset(seed), world.reset(seed)
        robot = native.state.robot
        assert world.collector.robot.place() == pytest.approx((robot.x, robot.y, robot.heading), abs=1e-6)
        drawn = [shape.position[:2] for shape in world.scene() if shape.group == "cylinders"]
        np.testing.assert_allclose(drawn, [(c.x, c.y) for c in native.state.cylinders][:5], atol=1e-6)


@pytest.mark.parametrize(
    ("robot", "cylinder", "actions", "events"),
    [
        ((0.26, 0, 0), None, [AHEAD] * 2, {"hit_wall"}),
        ((0, 0, 0), (0.05, 0), [AHEAD] * 2, {"hit_cylinder"}),
        ((0, 0, 0), (0.06, 0.03), [PICK_UP], {"hit_cylinder"}),
        ((0, 0, 0), None, [PICK_UP, RELEASE], set()),
        ((0.25, 0, 0.3), None, [PICK_UP], {"grasped_wall"}),
        ((0, 0, 0), (0.06, 0), [PICK_UP, RELEASE], {"picked", "misplaced"}),
        ((0.2, 0, 0), (0.26, 0), [PICK_UP, *[(0.08, 0.08, 1, 0)] * 8, (0, 0, 1, 1)], {"picked", "released"}),
    ],
)
def test_both_worlds_see_the_same_events(robot, cylinder, actions, events):
    task = replace(QUIET, plant=False)
    for world in (NativeWorld(task), task.open_world("pybullet")):
        with world:
            arrange(world, robot, cylinder)
            for action in actions:
                assert not world.done
                world.step(action)
            assert {name for name in task.measures if world.state[name]} == events
            assert world.done == bool(events)


def test_the_planted_cylinder_is_really_there(world):
    arrange(world, (0, 0, 0), (0.06, 0))
    assert world.step(PICK_UP)[-1] == 1
    first, *_, spare = world.state.cylinders
    assert (first.place, spare.place) == (HELD, ON_FLOOR)
    assert world.client.pose(world.collector.arena.cylinders[-1])[0][:2] == pytest.approx((spare.x, spare.y))
    seen = [world.step(AHEAD)[:6].max() for _ in range(12) if not world.done]
    assert max(seen) > 0.5
    assert world.state.hit_cylinder


def test_a_champion_finds_lifts_and_drops_a_cylinder():
    champion = load_controller("khepera")
    task = replace(task_for_test(champion), goal=1, steps=1000)
    cleared = 0
    with task.open_world("pybullet") as world:
        for seed in unseen_seeds(0, 4).tolist():
            heights = [0.0]
            for _ in world.play(champion, seed):
                if (held := world.collector.gripper.held) is not None:
                    heights.append(world.client.pose(held)[0][2])
            if task.success(world.tally()):
                out = [c for c in world.state.cylinders if c.place == OUT]
                assert len(out) == 1
                assert max(abs(out[0].x) - 0.3, abs(out[0].y) - 0.175) > body.WALL_THICKNESS
                assert max(heights) > 0.09
                cleared += 1
    assert cleared >= 2


def test_a_then_b_then_a_is_identical_even_if_watched():
    first = load_controller("khepera")
    second = Controller(first.network, -first.genome, period=first.period, task=first.task)
    task = replace(task_for_test(first), steps=300, plant=True)
    with task.open_world("pybullet") as world:

        def trace(controller, seed):
            return [(*seen, *action, world.body(), *world.scene()) for seen, action in world.play(controller, seed)]

        for seed in range(20):  # until an episode uses the gripper
            before = trace(first, seed)
            if world.state.picked:
                break
        assert world.state.picked
        assert trace(second, seed) != before
        watched = []
        world.watch = lambda seconds: watched.append((world.scene(), world.body()))
        assert trace(first, seed) == before
        assert len(watched) > 20


@pytest.mark.parametrize("target", ["wall", "cylinder"])
def test_rays_are_within_a_tenth_of_the_formula(target):
    benchmark = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks/pybullet_infrared.py"))
    assert benchmark["error"](target) < 0.1


def test_sampled_tables_make_the_native_sensors_read_as_the_rays_do(world, tmp_path):
    tables = {f"{target}_table": tmp_path / f"{target}.sample" for target in ("wall", "cylinder")}
    for key, path in tables.items():
        write_samples(path, sample_table(key.removesuffix("_table"), angles=36))
    native = NativeWorld(Khepera(sensors=Sensors(noise=0, **tables)))
    for degrees, gap in [(0, 0.021), (40, 0.015), (-70, 0.019)]:
        heading, distance = math.radians(degrees), body.RADIUS + gap
        for scene in [((0.3 - distance, 0, heading),), ((0, 0, heading), (distance + body.CYLINDER_RADIUS, 0))]:
            rays = arrange(world, *scene)
            assert rays.max() > 0.1
            assert arrange(native, *scene) == pytest.approx(rays, abs=0.02)


def test_noise_is_the_native_worlds():
    task = Khepera(sensors=Sensors(noise=0.05))
    for world in (NativeWorld(task), task.open_world("pybullet")):
        with world:
            arrange(world, (0.25, 0, 0))
            readings = np.array([world.observe()[2] for _ in range(500)])
            mean = readings.mean()
            assert readings.std() == pytest.approx(0.05 * (0.1 + 3.6 * mean * (1 - mean)), rel=0.15)


@pytest.mark.parametrize("task", [Khepera, Avoid])
def test_a_setting_that_only_the_native_world_has_is_refused(task):
    task(variation=Variation(noise=0.1)).open_world("pybullet").close()
    with pytest.raises(ModevoError, match=r"variation\.slip is for the native world"):
        task(variation=Variation(slip=0.1)).open_world("pybullet")

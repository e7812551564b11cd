import itertools
import math
from dataclasses import fields

import numpy as np
import pytest
import reference

from modevo_ros import ModevoError, evaluate, evolve, load_controller
from modevo_ros.robots.emulator.rehearsal import rehearse
from modevo_ros.robots.emulator.settings import Emulation
from modevo_ros.robots.khepera.robot import Connection
from modevo_ros.runs.config import load_config
from modevo_ros.tasks.rollout import NativeEvaluator
from modevo_ros.tasks.seeds import Purpose, episode_seeds
from modevo_ros.tasks.stage_world import NativeWorld
from modevo_ros.tasks.wheeled.samples import Samples, read_samples, write_samples
from modevo_ros.tasks.wheeled.state import ABSENT, HELD, ON_FLOOR, OUT
from modevo_ros.tasks.wheeled.variation import Variation

PICK_UP, RELEASE, AHEAD = [0, 0, 1, 0], [0, 0, 0, 1], [0.08, 0.08, 0, 0]


def task(**overrides):
    return load_config("khepera_nolfi", {"sensors.noise": 0} | overrides).task


def staged(x, y, heading, cylinders=(), **overrides):
    """A world with the robot and these cylinders where the test wants them; lengths in mm."""
    world = NativeWorld(task(**overrides))
    world.reset(1)
    state = world.state
    state.robot.x, state.robot.y, state.robot.heading = x / 1000, y / 1000, heading
    for cylinder in state.cylinders:
        cylinder.place = ABSENT
    for cylinder, (cx, cy) in zip(state.cylinders, cylinders, strict=False):
        cylinder.x, cylinder.y, cylinder.place = cx / 1000, cy / 1000, ON_FLOOR
    return world


def pose(world):
    robot = world.state.robot
    return 1000 * robot.x, 1000 * robot.y, robot.heading


def standing(world):
    return [(1000 * each.x, 1000 * each.y) for each in world.state.cylinders if each.place == ON_FLOOR]


def events(world):
    return {name for name in world.task.measures if world.state[name]}


def test_the_formulas_check_values():
    wall = staged(300 - 27.5 - 21, 0, 0).observe()
    np.testing.assert_allclose(1023 * wall[:6], [0, 49, 591, 322, 40, 0], atol=1)
    offset = (27.5 + 11.5 + 21) / math.sqrt(2)
    cylinder = staged(0, 0, 0, [(offset, offset)]).observe()
    np.testing.assert_allclose(1023 * cylinder[:6], [0, 336, 0, 0, 0, 0], atol=1)


def test_sensing_and_driving_equal_the_reference_along_real_episodes():
    world, champion, active = NativeWorld(task(**{"goal": 5, "steps": 300})), load_controller("khepera"), 0
    for seed in range(4):
        expected = None
        for observation, action in world.play(champion, seed):
            np.testing.assert_allclose(observation[:6], reference.readings(*pose(world), standing(world)), atol=1e-3)
            active += observation[:6].any()
            if expected:
                x, y, heading = pose(world)
                assert math.dist((x, y), expected[:2]) < 1e-3
                assert abs(math.remainder(heading - expected[2], math.tau)) < 1e-5
            gripping = action[3] if observation[6] else action[2]
            expected = None if gripping else reference.drive(*pose(world), *(1000 * action[:2]))
    assert active > 200


def test_every_cylinder_in_sight_adds_to_the_readings():
    ring = [
        ((48 + i) * math.cos(angle), (48 + i) * math.sin(angle)) for i, angle in enumerate(np.linspace(-1.3, 1.3, 5))
    ]
    np.testing.assert_allclose(staged(0, 0, 0, ring).observe()[:6], reference.readings(0, 0, 0, ring), atol=1e-3)


def test_starts_are_spread_out_and_clear():
    world, poses = NativeWorld(task()), []
    for seed in range(300):
        world.reset(seed)
        poses.append(pose(world))
        cylinders = np.array(standing(world))
        assert len(cylinders) == 5
        assert (np.abs(cylinders) + 11.5 + 60 <= [300.01, 175.01]).all()
        assert np.linalg.norm(cylinders[:, None] - cylinders, axis=2)[np.triu_indices(5, 1)].min() > 82.99
        assert np.linalg.norm(cylinders - poses[-1][:2], axis=1).min() > 27.5 + 11.5
    assert (np.ptp(poses, axis=0) > [480, 250, 6]).all()


def test_a_pick_up_then_a_release_over_the_wall_ends_the_epoch_with_its_score():
    world = staged(0, 0, 0, [(55, 0)])
    assert world.step(PICK_UP)[6] == 1 and world.state.cylinders[0].place == HELD
    assert pose(world)[0] == pytest.approx(-15, abs=0.01)
    assert world.task.fitness(world.tally()) == 1 / 16 and not world.done
    world.state.robot.x = 0.25
    assert world.step(RELEASE)[6] == 0 and world.state.cylinders[0].place == OUT
    assert world.done and world.task.success(world.tally()) and world.task.fitness(world.tally()) == 17 / 16


def test_a_cylinder_is_planted_ahead_after_a_pick_up_but_not_in_the_test():
    for plant in (True, False):
        world = staged(0, 0, 0, [(55, 0)], plant=plant)
        world.step(PICK_UP)
        assert [50 < x < 90 and abs(y) < 35 for x, y in standing(world)] == [True] * plant
    protocol = task().protocol()
    assert (protocol.plant, protocol.steps, protocol.to_release) == (False, 5000, 5)


@pytest.mark.parametrize(
    ("x", "cylinders", "actions", "expected"),
    [
        (270, [], [AHEAD], {"hit_wall"}),
        (0, [(45, 0)], [AHEAD], {"hit_cylinder"}),
        (250, [], [PICK_UP], {"grasped_wall"}),
        (0, [(55, 30)], [PICK_UP], {"hit_cylinder"}),
        (0, [(55, 0)], [PICK_UP, RELEASE], {"picked", "misplaced"}),
    ],
)
def test_each_fault_ends_the_episode_and_is_counted_by_kind(x, cylinders, actions, expected):
    world = staged(x, 0, 0, cylinders, plant=False)
    for action in actions:
        assert not world.done
        world.step(action)
    assert world.done and events(world) == expected
    assert {kind for kind, happened in world.task.failures(world.tally()).items() if happened} == expected - {"picked"}


@pytest.mark.parametrize(("x", "cylinders", "fault"), [(270, [], "hit_wall"), (0, [(43, 0)], "hit_cylinder")])
def test_under_the_papers_literal_rule_a_collision_is_undone(x, cylinders, fault):
    world = staged(x, 0, 0.1, cylinders, faults_end=False)
    before = pose(world)
    for _ in range(3):
        world.step([0.08, 0.04, 0, 0])
    assert pose(world) == before and world.state[fault] == 3 and not world.done
    world.step([-0.08, -0.08, 0, 0])
    assert math.dist(pose(world)[:2], before[:2]) == pytest.approx(8, abs=0.01) and world.state[fault] == 3


def test_under_that_rule_a_misplaced_cylinder_stays_and_can_still_be_taken_out():
    world = staged(0, 0, 0, [(55, 0)], plant=False, faults_end=False, **{"score.time": -200})
    for action in (PICK_UP, RELEASE):
        world.step(action)
    assert standing(world) == [pytest.approx((55 - 15 + 16, 0), abs=0.01)] and not world.done
    world.step(PICK_UP)
    world.state.robot.x = 0.25
    world.step(RELEASE)
    assert world.done and events(world) == {"picked", "misplaced", "released"}
    assert world.task.success(world.tally()) and world.task.fitness(world.tally()) == 17 / 16 - 4


@pytest.mark.parametrize("window", [1, 1 / 3])
def test_the_grasp_window_shrinks_about_its_middle_and_a_near_miss_is_a_fault(window):
    for (ahead, left), share in itertools.product([(17, 0), (-17, 0), (0, 18), (0, -18), (17, 18)], (0.98, 1.02)):
        world = staged(0, 0, 0, [(56 + share * window * ahead, share * window * left)], grasp_window=window)
        world.step(PICK_UP)
        assert events(world) == ({"picked"} if share < 1 else {"hit_cylinder"})


def test_the_test_keeps_the_window_and_fails_any_fault():
    protocol = task(faults_end=False, grasp_window=0.5).protocol()
    assert (protocol.faults_end, protocol.grasp_window) == (True, 0.5)


@pytest.mark.parametrize(("key", "value"), [("faults_end", False), ("grasp_window", 0.5)])
def test_pybullet_and_a_robot_refuse_the_rules_that_they_cannot_follow(key, value):
    with pytest.raises(ModevoError, match=f"{key} is for the native world: PyBullet"):
        evaluate("khepera", {key: value}, backend="pybullet", episodes=1, workers=1)
    with pytest.raises(ModevoError, match=f"{key} is for the native world: a robot"):
        rehearse(load_controller("khepera"), task(**{key: value}), Emulation(), Connection())


def test_a_trigger_counts_only_when_it_can_act():
    world = staged(0, 0, 0, [(63, 0)], plant=False)
    world.step([0.08, 0.08, 0, 1])
    assert pose(world)[0] == pytest.approx(8, abs=0.01) and not events(world)
    world.step([0.08, 0.08, 1, 1])
    world.step([0.08, 0.08, 1, 0])
    assert pose(world)[0] == pytest.approx(1, abs=0.01) and events(world) == {"picked"}


def test_an_episode_is_the_same_in_any_lane_on_any_thread_and_alone():
    config, champion = load_config("khepera"), load_controller("khepera")
    genomes = champion.genome + np.random.default_rng(0).normal(0, 2, (9, len(champion.genome))).astype(np.float32)
    seeds = episode_seeds(Purpose.TRAINING, 5, 11, genomes=9, group=1)
    batch = NativeEvaluator(3)(config.task, champion.network, genomes, seeds)
    world = NativeWorld(config.task)
    for (genome, episode), seed in np.ndenumerate(seeds):
        alone = type(champion)(champion.network, genomes[genome], period=0.1, task={})
        for _ in world.play(alone, int(seed)):
            pass
        assert world.tally() == {name: values[genome, episode] for name, values in batch.items()}
    assert 0 < batch["released"].sum() < seeds.size


def test_episodes_of_different_purposes_are_disjoint():
    seeds = [set(episode_seeds(purpose, 1, 50_000).ravel()) for purpose in Purpose]
    assert len(set.union(*seeds)) == sum(map(len, seeds)) > 0.999 * 50_000 * len(seeds)


@pytest.mark.parametrize("field", fields(Variation), ids=lambda field: field.name)
def test_every_kind_of_variation_has_an_effect(field):
    varied = evaluate("khepera", {f"variation.{field.name}": field.metadata["high"]}, episodes=32)
    assert varied["steps"] != evaluate("khepera", episodes=32)["steps"]


@pytest.fixture
def tables(tmp_path):
    """Tables of the formula at half strength."""
    for surface in ("wall", "cylinder"):
        cells = [[reference.infrared(surface, 5 + 2 * d, -2 * a) / 2 for a in range(180)] for d in range(20)]
        write_samples(tmp_path / f"{surface}.sample", Samples(np.array(cells, np.float32), 0.005, 0.002))
    return {f"sensors.{surface}_table": tmp_path / f"{surface}.sample" for surface in ("wall", "cylinder")}


def test_tables_are_read_at_the_nearest_cell_with_angles_clockwise(tables):
    def nearest_cell(surface, gap, bearing):
        gap = max(2 * round((gap - 5) / 2), 0) + 5
        return reference.infrared(surface, gap, 2 * round(bearing / 2)) / 2 * (gap <= 43)

    world, rng = staged(0, 0, 0, [(240, 90)], **tables), np.random.default_rng(3)
    for x, y, heading in rng.uniform([190, 130, -3], [272, 147, 3], (200, 3)):
        world.state.robot.x, world.state.robot.y, world.state.robot.heading = x / 1000, y / 1000, heading
        expected = reference.readings(x, y, heading, [(240, 90)], nearest_cell)
        np.testing.assert_allclose(world.observe()[:6], expected, atol=1e-5)


def test_a_table_saved_on_windows_reads_the_same(tables, tmp_path):
    clean = tables["sensors.wall_table"]
    (tmp_path / "w.sample").write_bytes(
        b"\xef\xbb\xbf" + clean.read_bytes().replace(b"\n", b" \r\n\r\n").replace(b" ", b"\t")
    )
    assert np.array_equal(read_samples(tmp_path / "w.sample").readings, read_samples(clean).readings)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: text.index("TURN 7")], "line 1268: the file ends here"),
        (lambda text: text.replace(".", ","), "line 3: .*decimal points"),
        (lambda text: text.replace("0.000000", "1023", 1), "outside 0 to 1"),
        (lambda text: text.replace("0.000000", "nan", 1), "expected 6 readings"),
        (lambda text: text.replace("6 180 20", "6 180 19"), "expected 'END'"),
        (lambda text: text.replace("6 180 20", "6 180000 20000"), "line 1: .*at most"),
    ],
)
def test_a_damaged_table_is_named_with_its_line(damage, message, tables):
    path = tables["sensors.wall_table"]
    path.write_text(damage(path.read_text()))
    with pytest.raises(ModevoError, match=f"sensors.wall_table .*wall.sample.*{message}"):
        task(**tables)


def test_a_champion_of_tables_runs_in_other_worlds_without_them(tables, tmp_path):
    small = {"generations": 1, "population": 4, "test_episodes": 1, "selection.episodes": 1}
    champion = evolve("khepera_nolfi", tables | small, out=tmp_path / "run").champion
    with_them = evaluate(champion, {"steps": 20}, backend="pybullet", episodes=1)
    for path in tables.values():
        path.unlink()
    assert evaluate(tmp_path / "run", {"steps": 20}, backend="pybullet", episodes=1) == with_them
    with pytest.raises(ModevoError, match=r"sensors.wall_table .*cannot be read"):
        evaluate(champion)

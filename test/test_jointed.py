"""`reach` and `hold`: what they take from a URDF, their physics, and their runs."""

import json
import math
import pickle
from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np
import pybullet
import pybullet_data
import pytest
from jointed_support import CRANE, LIMIT, joint, link, robot, task_of

import modevo_ros
from modevo_ros import ModevoError, load_controller
from modevo_ros.bullet.client import Client, Model
from modevo_ros.files.urdf import Urdf
from modevo_ros.networks.ports import names
from modevo_ros.runs.config import load_config
from modevo_ros.runs.protocol import task_for_test
from modevo_ros.runs.study.job import Job, RemoteJob, input_files, work_remotely
from modevo_ros.tasks.physics import GRAVITY

THEIRS = Path(pybullet_data.getDataPath())
PENDULUM_INERTIA, PENDULUM_WEIGHT = 0.004167 + 0.2 * 0.25**2 + 0.000192 + 0.3 * 0.5**2, 0.2 * GRAVITY


def one_joint(kind="revolute", more=LIMIT, arm=None, axis="0 1 0"):
    tip = joint("tool", "fixed", "arm", "tip", "0 0 0.4")
    return robot(
        link("base", 0), arm or link("arm"), link("tip", 0), joint("j", kind, "base", "arm", axis=axis, more=more), tip
    )


@pytest.fixture(scope="module")
def crane(tmp_path_factory):
    return task_of("reach", tmp_path_factory.mktemp("crane"), CRANE)


# What comes from the file


def test_the_defaults_come_from_the_file(crane):
    assert (crane.link, crane.joints, crane.mode) == ("tool0", ["rail", "swing", "lift"], "velocity")
    assert crane.locked == {"twist", "finger"}
    assert [(port.name, port.unit, port.low, port.high) for port in crane.outputs[:2]] == [
        ("rail/velocity_command", "m/s", -1.7, 1.7),
        ("swing/velocity_command", "rad/s", -2, 2),
    ]
    pendulum = task_of("hold")
    assert (pendulum.mode, pendulum.outputs[0].high, pendulum.outputs[0].unit) == ("effort", 0.8, "N m")
    arm = task_of("reach", settings={"urdf": THEIRS / "TwoJointRobot_w_fixedJoints.urdf"})
    assert (arm.link, arm.tolerance) == ("link_23_cyl", pytest.approx(0.05 * 2))
    cartpole = task_of("hold", settings={"urdf": THEIRS / "cartpole.urdf"})
    assert (cartpole.joints, len(cartpole.inputs)) == (["slider_to_cart"], 5)


def test_a_limit_that_is_absent_or_a_placeholder_is_replaced_by_name(tmp_path, caplog):
    assert task_of("reach", tmp_path, one_joint("continuous", "")).outputs[0].high == 1.6
    assert "'j' has no velocity limit. Going on with limits.j.velocity=1.6" in caplog.text
    strong = task_of("hold", tmp_path, one_joint(more=LIMIT.replace('"20"', '"1000"')), {"mode": "effort"})
    assert 0.2 * GRAVITY < strong.outputs[0].high < 5
    assert replace(strong, limits={"j": replace(strong.limits["j"], effort=500)}).outputs[0].high == 500


MESH = '<collision><geometry><mesh filename="gone.stl"/></geometry></collision>'


@pytest.mark.parametrize(
    ("name", "text", "settings", "message"),
    [
        ("hold", one_joint(arm=link("arm", 0)), {}, "the link 'arm' moves, but has no mass"),
        ("hold", one_joint(arm=link("arm", more=MESH)), {}, "the link 'arm' needs .*gone.stl, which is missing"),
        ("hold", one_joint(more=""), {}, "the joint 'j' is revolute, but has no limits"),
        ("hold", one_joint(more='<limit effort="0" velocity="0"/>'), {}, "the joint 'j' has no room to move"),
        ("hold", one_joint("continuous", ""), {"mode": "effort"}, "the joint 'j' has no effort limit"),
        ("hold", one_joint("floating"), {}, "the joint 'j' is of type 'floating'"),
        ("hold", one_joint(axis="0 0 0"), {}, "the joint 'j' has an axis of length 0"),
        ("hold", one_joint(more='<mimic joint="k"/>'), {}, "'j' mimics 'k', which is not a joint"),
        ("hold", one_joint(more='<mimic joint="j"/>'), {}, "in a circle"),
        ("hold", one_joint("fixed"), {}, "none of its joints moves"),
        ("hold", one_joint(), {"goal.j": 3}, "goal.j is 3; the joint goes from -2 to 2"),
        ("hold", one_joint(), {"start.j": [1, 0]}, r"start.j is \[1, 0\]"),
        ("hold", one_joint(), {"limits.j.velocity": 3}, "limits.j.velocity is 3, which is past the URDF's 2"),
        ("hold", one_joint(), {"xacro.size": 3}, "has no xacro argument 'size'"),
        ("hold", None, {"goal.hing": 1}, "Did you mean 'hinge'"),
        ("hold", None, {"urdf": "pendulm"}, "Did you mean 'pendulum'"),
        ("hold", None, {"urdf": None}, "urdf is empty"),
        ("reach", None, {"link": "tool"}, "Did you mean 'tool0'"),
        ("reach", None, {"link": "base_link"}, "is fixed to the base"),
        ("reach", one_joint(), {"link": "arm"}, "only turns about that point"),
        ("reach", CRANE, {"joints": ["level"]}, "'level', which is not a joint to drive"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) and "<" not in value else "",
)
def test_a_fault_is_refused_by_name(name, text, settings, message, tmp_path):
    with pytest.raises(ModevoError, match=message):
        task_of(name, tmp_path, text, settings)


def test_a_xacro_file_takes_arguments_and_is_read_again_when_an_include_changes(tmp_path):
    body = one_joint().replace("0 0 0.4", "0 0 ${$(arg size) * factor}")
    head = '<robot xmlns:xacro="http://www.ros.org/wiki/xacro" name="test">'
    main = body.replace('<robot name="test">', f'{head}<xacro:include filename="factor.xacro"/>')
    for factor in (1, 2):
        (tmp_path / "factor.xacro").write_text(f'{head}<xacro:property name="factor" value="{factor}"/></robot>')
        assert task_of("reach", tmp_path, main, {"xacro.size": 0.3}).workspace.length == 0.3 * factor
    with pytest.raises(ModevoError, match=r"size.*xacro\.NAME="):
        task_of("reach", tmp_path, main)


# Kinematics and inputs


def test_kinematics_and_merged_masses_agree_with_pybullets_reading_of_the_same_file(crane):
    client, random = Client(tick=0.01), Random(0)
    with_unit_axes = crane.model.text.replace('"2 0 0"', '"1 0 0"')  # ROS scales an axis to length 1; PyBullet does not
    model = Model(client, Urdf(with_unit_axes, crane.model.path), fixed=True)
    whole = replace(crane, joints=["rail", "swing", "lift", "twist", "finger"])
    order = [joint.name for joint in whole.mechanism.moving]
    assert order == list(model.joints)
    with whole.open_world() as world:
        for _ in range(5):
            world.reset(random.getrandbits(32))
            body = world.body()
            for name, position in zip(body.joint_names, body.joint_positions, strict=True):
                client.resetJointState(model.id, model.joints[name].index, position)
            place, turn = client.getLinkState(model.id, model.joints["twist"].index, computeForwardKinematics=True)[4:]
            tip = pybullet.multiplyTransforms(place, turn, (0, 0, 0.1), (0, 0, 0, 1))[0]
            np.testing.assert_allclose(whole.tip_at(world.robot.positions), tip, atol=1e-5)
            state = [list(body.joint_positions), *np.random.default_rng(0).normal(size=(2, len(order))).tolist()]
            ours = world.robot.client.calculateInverseDynamics(0, *state)
            np.testing.assert_allclose(ours, client.calculateInverseDynamics(model.id, *state), atol=1e-3)


def test_a_joints_pull_and_way_lead_towards_the_target(crane):
    random = Random(1)
    for _ in range(20):
        pose, target = crane.draw_start(random), crane.draw_target(random)
        sensed = crane.observe(pose, [0, 0, 0], target)
        inputs = dict(zip(names(crane.inputs), sensed.inputs, strict=True))
        assert inputs["target/distance"] == pytest.approx(math.dist(crane.tip_at(pose), target))
        assert all(port.unit or abs(inputs[port.name]) <= 1 for port in crane.inputs)
        for index, name in enumerate(crane.joints):
            moved = crane.observe(pose + 1e-6 * np.eye(3)[index], [0, 0, 0], target)
            assert np.sign(sensed.error - moved.error) == np.sign(inputs[f"{name}/pull"])
    assert not any(crane.observe(pose, [0, 0, 0], crane.tip_at(pose)).inputs)


def test_the_way_goes_round_a_limit(tmp_path):
    task = task_of("reach", tmp_path, one_joint(more=LIMIT.replace('"-2"', '"-3"').replace('upper="2"', 'upper="3"')))
    pull, way, *_ = task.observe([2.8], [0], task.tip_at([-2.8])).inputs
    assert pull > 0 > way


def test_a_continuous_angle_never_jumps(crane):
    pendulum, target = task_of("hold"), crane.draw_target(Random(0))
    before, after, later = (pendulum.observe([angle], [0]) for angle in (math.pi - 1e-6, 1e-6 - math.pi, 7 * math.pi))
    np.testing.assert_allclose([before.inputs, after.inputs], [later.inputs] * 2, atol=1e-5)
    assert pendulum.observe([math.tau + 0.05], [0]).is_near
    poses = ([1.5, angle, 0.3] for angle in (1, 1 + math.tau))
    np.testing.assert_allclose(*(crane.observe(pose, [0, 0, 0], target).inputs for pose in poses))


# Physics


@pytest.mark.parametrize("mode", ["effort", "velocity", "position"])
def test_a_motor_has_just_the_urdfs_effort(mode):
    with task_of("hold", settings={"mode": mode, "period": 0.02, "start.hinge": [1.0, 1.0]}).open_world() as world:
        for _ in range(2):
            world.reset(0)
            world.step([-100])
            expected = 0.02 * (PENDULUM_WEIGHT * math.sin(1.0) - 0.8) / PENDULUM_INERTIA
            assert world.robot.velocities[0] == pytest.approx(expected, rel=0.01)


def test_a_free_swing_has_the_period_and_the_damping_of_the_textbook():
    with task_of("hold", settings={"start.hinge": [math.pi - 0.05] * 2}).open_world() as world:
        world.reset(0)
        swing = np.array([-world.step([0])[0] for _ in range(200)])
    time = 0.02 * np.arange(1, 201)
    decay = np.exp(-0.005 / (2 * PENDULUM_INERTIA) * time)
    np.testing.assert_allclose(
        -swing, 0.05 * decay * np.cos(math.sqrt(PENDULUM_WEIGHT / PENDULUM_INERTIA) * time), atol=1.5e-3
    )


@pytest.mark.parametrize("mode", ["effort", "velocity", "position"])
def test_joints_keep_their_limits_and_their_mimics_and_no_episode_leaves_a_trace(mode, crane):
    task = replace(crane, mode=mode, steps=60, variation=replace(crane.variation, mass=0.3, friction=0.05, delay=1))
    full = np.array([port.high for port in task.outputs])
    with task.open_world() as world:

        def play(seed, action):
            return np.array([world.reset(seed), *(world.step(action) for _ in range(task.steps))])

        first = play(1, full * [1, 0.1, -1])
        pose = dict(zip(world.body().joint_names, world.body().joint_positions, strict=True))
        assert (pose["rail"], pose["twist"], pose["finger"]) == (pytest.approx(2, abs=0.15), 0, 0.01)
        assert pose["rail"] < 2.01
        assert pose["lift"] > -2.01
        assert pose["level"] == pytest.approx(0.3 - 0.5 * pose["lift"], abs=0.01)
        play(2, -full)
        play(3, full * math.nan)
        assert math.isnan(task.fitness(world.tally()))
        np.testing.assert_array_equal(play(1, full * [1, 0.1, -1]), first)


def test_an_undriven_joint_is_free_and_sensed():
    task = task_of(
        "reach", settings={"joints": ["waist", "shoulder"], "start.shoulder": [1.5, 1.5], "start.elbow": [0, 0]}
    )
    with task.open_world() as world:
        world.reset(0)
        inputs = dict(zip(names(task.inputs), [world.step([0, 0]) for _ in range(10)][-1], strict=True))
    assert inputs["elbow/velocity"] > 1
    assert inputs["shoulder/velocity"] == pytest.approx(0, abs=1e-3)


def test_a_scene_has_the_primitives_or_else_sticks_and_shows_the_aim(crane):
    for task, kinds in ((task_of("hold"), {"box", "cylinder", "ellipsoid"}), (crane, {"cylinder", "ellipsoid"})):
        with task.open_world() as world:
            world.reset(0)
            shapes = world.scene()
            assert {shape.kind for shape in shapes if shape.group == "robot"} == kinds
            assert all(shape.is_drawable for shape in shapes)
    assert (shapes[-1].group, shapes[-1].position) == ("goal", tuple(world.target))
    np.testing.assert_allclose(shapes[0].position, crane.tip_at(world.robot.positions))


# Runs


@pytest.mark.parametrize(("name", "least"), [("hold", 19), ("reach", 16)])
def test_the_shipped_champions_succeed_with_no_variation(name, least):
    result = modevo_ros.evaluate(name, episodes=20, workers=1)
    assert result["successes"] >= least
    assert not any(result["protocol"]["variation"].values())
    assert all(load_controller(name).task["variation"].values())


def test_a_run_travels_with_its_meshes_and_its_champion_needs_no_urdf(tmp_path, modevo):
    home = tmp_path / "robot"
    (home / "meshes").mkdir(parents=True)
    (home / "meshes" / "arm.stl").write_text("solid arm")
    (home / "arm.urdf").write_text(one_joint(arm=link("arm", more=MESH.replace("gone", "meshes/arm"))))
    small = ["generations=2", "population=4", "steps=5", "test_episodes=2", "selection.episodes=2", "stages=[]"]
    config = load_config("reach", [f"urdf={home / 'arm.urdf'}", *small])
    job = Job(config.to_plain(), (), 0)
    remote = pickle.dumps(RemoteJob(job, input_files(job), {}))
    digest = config.task.fingerprint()
    (home / "meshes" / "arm.stl").write_text("solid other")
    assert replace(config.task).fingerprint() != digest
    home.rename(tmp_path / "gone")

    reply = work_remotely(pickle.loads(remote))
    assert (reply.finished, reply.failure) == (True, "")
    assert json.loads(reply.run["summary.json"])["files"] == digest
    (champion := tmp_path / "champion.json").write_bytes(reply.run["champion.json"])
    on_a_robot = task_for_test(load_controller(champion), world="robot")
    assert (on_a_robot.urdf, on_a_robot.inputs, on_a_robot.outputs) == (None, config.task.inputs, config.task.outputs)
    np.testing.assert_allclose(on_a_robot.tip_at([math.pi / 2]), (0.4, 0, 0), atol=1e-12)
    status, _, errors = modevo("evaluate", champion)
    assert (status, "arm.urdf" in errors) == (2, True)

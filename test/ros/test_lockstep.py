"""The simulator and controller nodes, as processes, against the same world and controller in one process."""

import json
import math
import time
from types import SimpleNamespace

import numpy as np
import pytest
from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry
from ros.harness import Domain, listen, wait_for
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Imu, JointState, Range
from std_msgs.msg import Bool, String
from visualization_msgs.msg import Marker, MarkerArray

from modevo_ros import ModevoError, load_controller
from modevo_ros.files.urdf import read_urdf
from modevo_ros.networks.controller import Controller
from modevo_ros.nodes import contract
from modevo_ros.nodes.episodes import Episodes
from modevo_ros.resources import resource
from modevo_ros.runs.protocol import task_for_test

CHAMPION = load_controller("khepera")
TASK = task_for_test(CHAMPION, {"steps": 400})
OTHER = Controller(CHAMPION.network, -CHAMPION.genome, period=CHAMPION.period, task=CHAMPION.task)


@pytest.fixture(scope="module")
def nodes(tmp_path_factory):
    with Domain(tmp_path_factory.mktemp("nodes")) as domain:
        domain.start_node("simulator")
        domain.start_node("neural_controller", controller="khepera")
        probe = domain.probe()
        yield SimpleNamespace(domain=domain, probe=probe, episodes=Episodes(probe))


@pytest.fixture
def hear(nodes):
    """Subscribe for the length of a test, and wait for the publisher."""
    before = set(nodes.probe.subscriptions)

    def subscribe(message_type, topic, qos=1000):
        heard = listen(nodes.probe, message_type, topic, qos)
        wait_for(lambda: nodes.probe.count_publishers(topic))
        return heard

    yield subscribe
    for subscription in set(nodes.probe.subscriptions) - before:
        nodes.probe.destroy_subscription(subscription)


def in_one_process(controller, task, seed):
    with task.open_world("pybullet") as world:
        steps = [(tuple(observation), tuple(action)) for observation, action in world.play(controller, seed)]
        return steps, world.tally()


def seed_with_a_pick_up():
    return next(seed for seed in range(20) if in_one_process(CHAMPION, TASK, seed)[1]["picked"])


def nanoseconds(message):
    return message.header.stamp.sec * 10**9 + message.header.stamp.nanosec


def test_an_episode_over_ros_equals_the_same_one_in_one_process(nodes, hear):
    seed = seed_with_a_pick_up()
    observations, actions, busy = hear(JointState, "observation"), hear(JointState, "action"), hear(Bool, "busy")
    for controller in (CHAMPION, OTHER, CHAMPION):
        steps, tally = in_one_process(controller, TASK, seed)
        nodes.episodes.load(controller)
        observations.clear()
        assert nodes.episodes.play(TASK, seed) == tally
        wait_for(lambda steps=steps: observations and tuple(observations[-1].position) == steps[-1][0])
        wait_for(lambda: actions and nanoseconds(actions[-1]) == nanoseconds(observations[-1]))
        # A listener may miss a message of a queue of one, or hear a repeat. What it pairs up must come in order.
        seen = {nanoseconds(message): tuple(message.position) for message in observations}
        answers = {nanoseconds(message): tuple(message.position) for message in actions}
        pairs, remaining = [(seen[stamp], answers[stamp]) for stamp in seen if stamp in answers], iter(steps)
        assert pairs
        assert all(pair in remaining for pair in pairs)
    stamps = [nanoseconds(message) for message in actions]
    assert stamps == sorted(stamps)
    assert {message.data for message in busy} == {True, False}


def test_the_world_describes_itself_and_the_controller_its_file(nodes):
    nodes.episodes.load(CHAMPION)
    nodes.episodes.play(task_for_test(CHAMPION, {"steps": 1}), 0)
    expected = ("/simulator", "pybullet", True, "khepera", 0.1, TASK.inputs, TASK.outputs, TASK.measures)
    assert nodes.episodes.description() == contract.Description(*expected)
    wait_for(lambda: nodes.episodes.loaded_controller().to_json() == CHAMPION.to_json())


@pytest.mark.parametrize(
    ("node", "parameters", "message"),
    [
        ("neural_controller", {"controller": "no/such.json", "held_by": "probe"}, "no/such.json: cannot be read"),
        ("neural_controller", {"controller_json": '{"format": ', "held_by": "probe"}, "is damaged"),
        ("neural_controller", {"controller": "avoid"}, "probe is using this node"),
        ("neural_controller", {"controller_json": OTHER.to_json()}, "probe is using this node"),
        ("neural_controller", {"held_by": ""}, "probe is using this node"),
        ("neural_controller", {"controller": 3}, "Wrong parameter type"),
        ("simulator", {"task": "kepera"}, "Did you mean 'khepera'"),
        ("simulator", {"task": json.dumps({"task": "khepera", "steps": 0})}, "steps"),
        ("simulator", {"seed": -1, "episode": "a"}, "seed is -1"),
        ("simulator", {"speed": math.nan}, "speed is nan"),
    ],
)
def test_a_bad_request_is_refused_and_changes_nothing(nodes, node, parameters, message):
    short = task_for_test(CHAMPION, {"steps": 20})
    nodes.episodes.load(CHAMPION)
    with pytest.raises(ModevoError, match=message):
        nodes.episodes.request(node, **parameters)
    assert nodes.episodes.play(short, 1) == in_one_process(CHAMPION, short, 1)[1]


def test_an_episode_is_not_counted_if_another_controller_answered(nodes):
    nodes.episodes.load(CHAMPION)
    nodes.episodes.request("neural_controller", controller_json=OTHER.to_json(), held_by="probe")
    wait_for(lambda: nodes.episodes.loaded_controller().digest == OTHER.digest)
    with pytest.raises(ModevoError, match="changed its controller"):
        nodes.episodes.play(task_for_test(CHAMPION, {"steps": 5}), 1)


def test_a_paced_episode_takes_its_time_and_is_drawn(nodes, hear):
    nodes.episodes.load(CHAMPION)
    pictures, clock = hear(MarkerArray, "markers"), hear(Clock, "clock")
    captions = contract.CAPTION.publisher(nodes.probe)
    captions.publish(String(data="generation=7"))
    wait_for(lambda: pictures and any(marker.text == "generation=7" for marker in pictures[-1].markers))
    pictures.clear()
    started = time.monotonic()
    steps = nodes.episodes.play(task_for_test(CHAMPION, {"steps": 30}), 1, speed=3.0)["steps"]
    assert time.monotonic() - started >= steps * 0.1 / 3
    drawn = [marker for picture in pictures for marker in picture.markers if marker.action == Marker.ADD]
    assert {marker.ns for marker in drawn} == {"arena", "cylinders", "robot", "ir", "trail", "modules", "progress"}
    assert {marker.header.frame_id for marker in drawn} == {"odom"}
    modules = next(marker.text for marker in drawn if marker.ns == "modules")
    assert [line.split("=")[0] for line in modules.splitlines()] == ["left", "right", "pick_up", "release"]
    times = [(message.clock.sec, message.clock.nanosec) for message in clock]
    assert times == sorted(times)
    assert times[0] < times[-1]


def test_stock_topics_and_cmd_vel_work_between_episodes(nodes, hear):
    nodes.episodes.load(CHAMPION)
    nodes.episodes.play(task_for_test(CHAMPION, {"steps": 1}), 1)
    urdf = hear(String, "robot_description", contract.LATCHED)
    odometry, joints, imu = hear(Odometry, "odom"), hear(JointState, "joint_states"), hear(Imu, "imu")
    ranges = hear(Range, "range/ir_0")
    commands, twist = nodes.probe.create_publisher(Twist, "cmd_vel", 1), Twist()
    twist.angular.z = 1.0

    def turning():
        commands.publish(twist)
        return imu and odometry and odometry[-1].twist.twist.angular.z == pytest.approx(1.0, abs=0.05)

    wait_for(turning, 20)
    wait_for(lambda: urdf and joints and ranges and imu[-1].angular_velocity.z > 0.9)
    assert urdf[-1].data == read_urdf(resource("urdf", "khepera.urdf")).text
    assert "left_wheel_joint" in joints[-1].name
    assert ranges[-1].header.frame_id == "ir_0"
    wait_for(lambda: len({nanoseconds(message) for message in odometry}) < len(odometry) - 3, 20)  # time stands again


def test_the_transforms_of_a_urdf_agree_with_pybullets():
    from transforms3d.quaternions import quat2mat

    from modevo_ros.nodes.robot_state import read_joints

    with TASK.open_world("pybullet") as world:
        world.reset(0)
        world.step([0.08, -0.03, 0, 0])
        body, joints, robot = world.body(), read_joints(world.urdf.text), world.collector.robot
        frames = {body.frame: (np.array(body.position), quat2mat(np.roll(body.orientation, 1)))}
        for name, position in zip(body.joint_names, body.joint_positions, strict=True):
            joint = joints[name]
            (offset, turn), (origin, axes) = joint.at(position), frames[joint.parent]
            frames[joint.child] = origin + axes @ offset, axes @ quat2mat(np.roll(turn, 1))
            place, orientation = world.client.getLinkState(robot.id, robot.joints[name].index, 0, 1)[4:6]
            np.testing.assert_allclose(frames[joint.child][0], world.client.metres(place), atol=1e-5)
            np.testing.assert_allclose(frames[joint.child][1], quat2mat(np.roll(orientation, 1)), atol=1e-4)


def test_a_second_controller_is_refused(nodes):
    nodes.episodes.description()
    wait_for(lambda: nodes.probe.count_publishers("action"))
    second = contract.ACTION.publisher(nodes.probe)
    try:
        wait_for(lambda: nodes.probe.count_publishers("action") == 2)
        with pytest.raises(ModevoError, match="2 nodes publish action"):
            nodes.episodes.play(TASK, 0)
    finally:
        nodes.probe.destroy_publisher(second)

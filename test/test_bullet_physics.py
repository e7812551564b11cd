"""The PyBullet Khepera against kinematics, its URDF against the constants, and the gripper against its windows."""

import math
import runpy
import shutil
import subprocess
import sys
import xml.etree.ElementTree as ElementTree
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pybullet
import pytest

from modevo_ros.bullet.collector import URDF, Collector, Events, small_robot_client
from modevo_ros.bullet.infrared import Infrared
from modevo_ros.tasks.scene import turned
from modevo_ros.tasks.wheeled import khepera_body as body
from modevo_ros.tasks.wheeled.plan import empty_rectangle

SIZE = empty_rectangle(0.6, 0.35)
windows = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[1] / "benchmarks/pybullet_windows.py")))


@pytest.fixture(scope="module")
def client():
    client = small_robot_client()
    yield client
    client.close()


@pytest.mark.skipif(not shutil.which("check_urdf"), reason="needs check_urdf, from liburdfdom-tools")
def test_check_urdf_passes():
    subprocess.run(["check_urdf", URDF.path], check=True, capture_output=True)


def test_urdf_has_the_shared_dimensions():
    robot = ElementTree.parse(URDF.path)

    def read(path, key):
        return np.array(robot.find(path).get(key).split(), float)

    def origin(joint, key="xyz"):
        return read(f"joint[@name='{joint}_joint']/origin", key)

    def geometry(link, kind, key):
        return read(f"link[@name='{link}']/collision/geometry/{kind}", key)

    def near(expected):
        return pytest.approx(expected, abs=1e-5)

    assert geometry("base_link", "cylinder", "radius") == near(body.RADIUS)
    for name, side in (("left", 0.5), ("right", -0.5)):
        assert geometry(f"{name}_wheel", "sphere", "radius") == near(body.WHEEL_RADIUS)
        assert origin(f"{name}_wheel") == near([0, side * body.WHEEL_BASE, body.WHEEL_RADIUS])
        centre, size = origin("arm") + origin(f"{name}_finger"), geometry(f"{name}_finger", "box", "size")
        inner = side * body.FINGER_OPENING
        low, high = sorted([inner, inner + 2 * side * body.FINGER_THICKNESS])
        assert centre - size / 2 == near([body.FINGER_ROOT, low, body.FINGER_BOTTOM])
        assert centre + size / 2 == near([body.FINGER_TIP, high, body.FINGER_TOP])
    assert origin("arm") == near([0, 0, body.ARM_PIVOT_HEIGHT])
    for index, (place, pointing) in enumerate(zip(body.IR_PLACES, body.IR_POINTING, strict=True)):
        seat = [body.RADIUS * math.cos(place), body.RADIUS * math.sin(place), body.IR_HEIGHT]
        assert origin(f"ir_{index}") == near(seat)
        assert origin(f"ir_{index}", "rpy") == near([0, 0, pointing])


def test_nothing_is_printed_on_stdout():
    code = (
        "from modevo_ros.bullet.collector import *; from modevo_ros.tasks.wheeled.plan import *; "
        "Collector(small_robot_client(), empty_rectangle(1, 1), (0, 0, 0)).pick_up()"
    )
    assert subprocess.run([sys.executable, "-c", code], check=True, capture_output=True).stdout == b""


@pytest.mark.parametrize("speeds", [(80, 80), (-80, -80), (8, 8), (80, 40), (-24, -64), (80, -80), (0, 56)])
def test_wheel_travel_is_within_3_percent(client, speeds):
    left, right = np.array(speeds) / 1000
    world = Collector(client, empty_rectangle(1, 1), (0, 0, 0.7))
    places = [world.robot.place()]
    for _ in range(30):
        assert world.drive(left, right) == Events()
        places.append(world.robot.place())
    x, y, heading = np.transpose(places)
    heading = np.unwrap(heading)
    middle = (heading[1:] + heading[:-1]) / 2
    ahead = np.sum(np.diff(x) * np.cos(middle) + np.diff(y) * np.sin(middle))
    turn = (heading[-1] - heading[0]) * body.WHEEL_BASE / 2
    ideal = pytest.approx([3 * left, 3 * right], abs=0.03 * 3 * max(abs(left), abs(right)))
    assert [ahead - turn, ahead + turn] == ideal
    assert world.robot.travel() == ideal
    twist = world.robot.body()
    assert twist.linear_velocity == pytest.approx([(left + right) / 2, 0, 0], abs=0.004)
    assert twist.angular_velocity[2] == pytest.approx((right - left) / body.WHEEL_BASE, abs=0.1)


def test_a_wall_stops_the_robot(client):
    world = Collector(client, SIZE, (0.25, 0, 0))
    hits = [world.drive(0.08, 0.08).hit_wall for _ in range(10)]
    assert hits == [False] * 2 + [True] * 8  # 22.5 mm at 8 mm a step
    assert world.robot.place()[0] == pytest.approx(0.3 - body.RADIUS, abs=0.001)


def test_the_robot_pushes_a_cylinder(client):
    world = Collector(client, SIZE, (0, 0, 0), [(0.06, 0), (0, 0.041)])
    hits = [world.drive(0.08, 0.08).hit_cylinder for _ in range(6)]
    assert hits[:3] == [False, False, True]
    pushed, passed = (client.pose(cylinder)[0] for cylinder in world.arena.cylinders)
    assert pushed[0] > 0.08
    assert passed == pytest.approx((0, 0.041, body.CYLINDER_HEIGHT / 2), abs=3e-4)


def test_a_cylinder_is_lifted_and_can_be_misplaced(client):
    world = Collector(client, SIZE, (0, 0, 0), [(0.058, 0.01)])
    assert not world.gripper.barrier()
    assert world.pick_up() == Events(picked=True)
    assert world.gripper.barrier()
    assert world.gripper.opening == pytest.approx(2 * body.CYLINDER_RADIUS, abs=0.001)
    assert client.pose(world.gripper.held)[0][2] > 0.1
    assert not Infrared(world.robot).read().any()
    assert world.release() == Events(misplaced=True)
    assert not world.gripper.barrier()
    assert client.pose(world.arena.cylinders[0])[0][2] < 0.016


@pytest.mark.parametrize("ahead", [0.039, 0.04, 0.043, 0.045, 0.05, 0.06, 0.07])
def test_the_barrier_sees_a_held_cylinder_wherever_it_was_grasped(client, ahead):
    world = Collector(client, SIZE, (0, 0, 0), [(ahead + 0.008, -0.005)])
    world.drive(0.08, 0.08)
    assert world.pick_up().picked
    for step in range(12):
        world.drive(0.08, 0.08 if step % 4 else -0.08)
        assert world.gripper.barrier()


@pytest.mark.parametrize("speed", [0.02, 0.1, 0.3])
def test_a_toppled_cylinder_stops_rolling(client, speed):
    world = Collector(client, empty_rectangle(5, 5), (-1, 0, 0), [(0, 0)])
    (cylinder,) = world.arena.cylinders
    client.changeDynamics(cylinder, -1, activationState=pybullet.ACTIVATION_STATE_WAKE_UP)
    client.resetBasePositionAndOrientation(cylinder, client.scaled((0, 0, 0.013)), turned(0.3, 1.5))
    client.resetBaseVelocity(cylinder, client.scaled((0, speed, 0)))
    for _ in range(20):
        world.drive(0, 0)
    assert world.arena.is_resting(cylinder)
    assert 0 < math.hypot(*client.pose(cylinder)[0][:2]) < 0.15


def test_backing_off_into_a_wall_is_a_collision(client):
    assert Collector(client, SIZE, (-0.265, 0, 0)).pick_up() == Events(hit_wall=True)
    assert windows.back_off(client) == pytest.approx(body.BACK_OFF, abs=0.001)


@pytest.mark.parametrize("left", [-1, 0, 1])
def test_the_grasp_window_is_the_grippers(client, left):
    margin = 0.003
    inside = left * (body.GRASP_HALF_WIDTH - margin)
    for ahead in np.linspace(body.GRASP_NEAR + 0.001, body.GRASP_FAR - margin, 5):
        assert windows.grasp(client, ahead, inside) == "lifted"
    assert windows.grasp(client, body.GRASP_FAR + margin, inside) in ("pushed", "toppled")
    assert windows.grasp(client, body.KNOCK_FAR + margin, inside) == "untouched"
    if left:
        assert windows.grasp(client, 0.058, left * (body.GRASP_HALF_WIDTH + 2 * margin)) in ("pushed", "toppled")
        assert windows.grasp(client, 0.058, left * (body.KNOCK_HALF_WIDTH + margin)) == "untouched"


@pytest.mark.parametrize("angle", [0, -0.4, 0.8])
def test_the_wall_windows_are_the_grippers(client, angle):
    for margin in (-0.003, 0.003):
        assert windows.hits_wall(client, windows.wall_limit(angle) + margin, angle) == (margin < 0)
        for ahead in (0.052, 0.066):
            distance = windows.drop_limit(ahead, angle) + margin
            assert windows.drops_outside(client, ahead, distance, angle) == (margin < 0)


def test_ranges_are_the_distance_to_a_wall(client):
    ranges = Infrared(Collector(client, SIZE, (0.25, 0, 0)).robot).ranges()
    assert ranges[2].distance == pytest.approx(0.05 - ranges[2].position[0], abs=3e-4)
    assert [reading.distance for reading in ranges[6:]] == [math.inf, math.inf]

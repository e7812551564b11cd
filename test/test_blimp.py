"""The blimp against closed forms, in both worlds."""

import math

import numpy as np
import pytest
from transforms3d.euler import euler2quat, quat2euler
from transforms3d.quaternions import quat2mat

from modevo_ros.tasks.blimp import hull
from modevo_ros.tasks.blimp.scene import attitude_of, xyz
from modevo_ros.tasks.blimp.task import Blimp, Moves, Start, Variation, Wind
from modevo_ros.tasks.stage_world import NativeWorld

CALM = Blimp(start=Start(0, 0), moves=Moves(0, 0), wind=Wind(0, 0))
IDLE = np.zeros(7)
AIR = 1.225 * 4 / 3 * math.pi * 5 * 5 * 5 / 3  # kg displaced
TILT = AIR * (25 + 25 / 9) / 5


@pytest.fixture(params=["native", "pybullet"])
def world(request):
    with CALM.open_world(request.param) as world:
        world.reset(0)
        yield world


def tilt(world, roll, pitch):
    q = world.state.attitude
    q.w, q.x, q.y, q.z = euler2quat(roll, pitch, 0)
    world.start()


def test_added_mass_tends_to_the_spheres_and_the_discs():
    assert hull.lamb_factors(0.999) == pytest.approx((0.5, 0.5, 0), abs=0.001)
    thin = 1e-5
    edgewise, broadside, turning = hull.lamb_factors(thin)
    displaced = 4 / 3 * math.pi * thin
    assert (edgewise * displaced, broadside * displaced) == pytest.approx((0, 8 / 3), abs=1e-3)
    assert turning * displaced / 5 == pytest.approx(16 / 45, rel=1e-3)


def test_a_climb_follows_the_closed_form_up_to_its_terminal_speed(world):
    drag, mass = 1.225 / 2 * math.pi * 25, AIR * (1 + 1.743)
    terminal = math.sqrt(200 / drag)
    speeds = []
    for _ in range(1200):
        world.step([80, 80, 80, 80, 0, 0, 0])  # over the motors' 50 N
        speeds.append(world.state.velocity.z)
    assert speeds[159] == pytest.approx(terminal * math.tanh((4.0 - 0.2) * 200 / (mass * terminal)), rel=0.01)
    assert speeds[-1] == pytest.approx(terminal, rel=0.001)


def test_it_takes_up_a_light_wind_as_quadratic_drag_says(world):
    world.state.wind_x = 0.5
    for _ in range(1000):
        world.step(IDLE)
    rate = 1.225 / 2 * 0.2 * math.pi * 25 / 3 / (AIR * 1.223)
    assert world.state.velocity.x == pytest.approx(0.5 - 0.5 / (1 + rate * 0.5 * 25), rel=0.02)


@pytest.mark.parametrize("axis", [0, 1])
def test_small_swings_have_the_closed_form_period(world, axis):
    tilt(world, 0.01 * axis, 0.01 * (1 - axis))
    swing = np.array([world.step(IDLE)[axis] for _ in range(1000)])
    inertia = TILT * 1.836 + AIR * 0.223 / 1.223  # the two masses, a metre apart, turn about their common centre
    period = 2 * 0.025 * np.diff(np.flatnonzero(np.diff(np.sign(swing)))).mean()
    assert period == pytest.approx(2 * math.pi * math.sqrt(inertia / (AIR * 9.81)), rel=0.005)


@pytest.mark.parametrize(("wind", "stable"), [(2.2, True), (3.2, False)])
def test_the_munk_moment_overturns_the_hull_only_above_the_critical_airspeed(world, wind, stable):
    assert 2.2 < math.sqrt(9.81 / (1.743 - 0.223)) < 3.2
    world.state.wind_x = wind
    tilt(world, 0, 0.01)
    assert (max(abs(world.step(IDLE)[0]) for _ in range(199)) < 0.06) == stable


def test_energy_falls_by_the_work_of_the_drag(world):
    def energy_and_power(s):
        rotation = quat2mat(np.roll(attitude_of(s), 1))
        (u, v, w), (p, q, r) = xyz(s.velocity) @ rotation, xyz(s.spin)
        body = AIR * ((u - q) ** 2 + (v + p) ** 2 + w * w) + TILT * (p * p + q * q) + 10 * AIR * r * r
        air = AIR * (0.223 * (u * u + v * v) + 1.743 * w * w) + 0.836 * TILT * (p * p + q * q)
        power = 3.207 * math.hypot(u, v) ** 3 + 48.11 * abs(w) ** 3 + 1021 * math.hypot(p, q) ** 3 + 100 * abs(r) ** 3
        return (body + air) / 2 + AIR * 9.81 * (1 - rotation[2, 2]), power

    tilt(world, 0.3, -0.4)
    before, work = energy_and_power(world.state)[0], 0.0
    for _ in range(800):
        world.step(IDLE)
        energy, power = energy_and_power(world.state)
        work += 0.025 * power
        assert energy + work == pytest.approx(before, rel=0.03)
    assert work > before / 2


@pytest.mark.parametrize(
    ("motor", "signs"),
    [("fore", {0: -1, 2: 1}), ("aft", {0: 1}), ("left", {1: 1}), ("right", {1: -1}), ("side", {4: 1, 1: 1}),
     ("thrust_left", {3: 1, 0: -1}), ("thrust_right", {3: 1})],
)  # fmt: skip
def test_each_motor_moves_the_inputs_as_documented(motor, signs):
    world = NativeWorld(CALM)
    world.reset(5)
    for _ in range(40):
        observation = world.step([20.0 * (port.name == motor) for port in CALM.outputs])
    assert {index: np.sign(observation[index]) for index in signs} == signs


def test_inputs_are_euler_angles_and_the_offset_in_the_headings_frame():
    world = NativeWorld(Blimp(start=Start(tilt=0.6)))
    for seed in range(5):
        assert np.all(np.abs(world.reset(seed)[:2]) < 0.6)
        for _ in range(350):
            observation = world.step(IDLE)
        roll, pitch, yaw = quat2euler(np.roll(attitude_of(world.state), 1))
        x, y, z = np.subtract(xyz(world.state.position), xyz(world.state.target))
        level = complex(x, y) * np.exp(-1j * yaw)
        assert observation == pytest.approx([pitch, roll, z, level.real, level.imag], abs=1e-4)


def test_the_target_moves_once_its_altitude_twice_and_the_wind_turns_four_times():
    world, rows = NativeWorld(Blimp()), []
    world.reset(1)
    while not world.done:
        world.step(IDLE)
        rows.append((*xyz(world.state.target), world.state.wind_x, world.state.wind_y))
    jumps = np.diff(rows, axis=0)
    across = np.hypot(jumps[:, 0], jumps[:, 1])
    assert across[across > 0] == pytest.approx([4], rel=1e-5)
    assert np.abs(jumps[jumps[:, 2] != 0, 2]).tolist() == [2, 2]
    assert np.count_nonzero(jumps[:, 3]) == 4
    assert np.hypot(*np.transpose(rows)[3:]) == pytest.approx(1.5, rel=1e-5)


def test_open_loop_paths_agree_across_worlds_for_a_whole_episode():
    task = Blimp(variation=Variation(mass=2, wind=0.2, motor=0.3))
    limits = np.array([port.high for port in task.outputs])
    with NativeWorld(task) as native, task.open_world("pybullet") as bullet:
        for seed in range(4):
            assert native.reset(seed).tolist() == bullet.reset(seed).tolist()
            for thrusts in (limits * np.random.default_rng(seed).uniform(-0.3, 0.3, (10, 7))).repeat(100, axis=0):
                assert np.all(np.abs(native.step(thrusts) - bullet.step(thrusts)) < (0.01, 0.01, 0.05, 0.15, 0.15))
            assert xyz(native.state.target) == xyz(bullet.state.target)
            assert bullet.body().position == pytest.approx(xyz(bullet.state.position), abs=1e-4)


def test_the_scene_shows_the_target_the_wind_and_each_thrust():
    world = NativeWorld(Blimp())
    world.reset(2)
    for _ in range(10):
        world.step([0, 0, 0, 0, -100, 0, 0])
    groups = {shape.group: [other for other in world.scene() if other.group == shape.group] for shape in world.scene()}
    assert groups["target"][0].position == xyz(world.state.target)
    assert [arrow.size[0] > 0 for arrow in groups["thrusts"]] == [False] * 4 + [True, False, False]
    wind, thrust = (quat2mat(np.roll(shape.orientation, 1))[:, 0] for shape in (*groups["wind"], groups["thrusts"][4]))
    assert 1.5 * wind == pytest.approx([world.state.wind_x, world.state.wind_y, 0], abs=1e-5)
    assert thrust == pytest.approx(-quat2mat(np.roll(attitude_of(world.state), 1))[:, 1], abs=1e-5)

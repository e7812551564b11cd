"""The cartpole and the double pole against closed forms and plain references."""

import math

import numpy as np
import pytest

from modevo_ros import evaluate, evolve, load_controller
from modevo_ros.tasks.cartpole.task import Cartpole, Disturbance, Start, Variation
from modevo_ros.tasks.double_pole.task import DoublePole
from modevo_ros.tasks.stage_world import NativeWorld
from modevo_ros.tasks.tally import Tally

UNDISTURBED = Cartpole(start=Start(0, 0), disturbance=Disturbance(position=0, angle=0))
BACKENDS = ["native", "pybullet"]


def released(backend, angle):
    world = UNDISTURBED.open_world(backend)
    world.reset(0)
    world.state.angle = angle
    world.start()
    return world


def energy(s):
    """Of a 1 kg cart and a uniform rod of 0.1 kg and 1 m."""
    along, up = s.speed + 0.5 * s.spin * math.cos(s.angle), -0.5 * s.spin * math.sin(s.angle)
    return (s.speed**2 + 0.1 * (along**2 + up**2 + s.spin**2 / 12)) / 2 + 0.1 * 9.81 * 0.5 * math.cos(s.angle)


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_falling_pole_keeps_its_energy_and_centre_of_mass(backend):
    with released(backend, 1.0) as world:
        before = energy(world.state)
        for _ in range(100):
            position, angle = world.step([0.0])
            assert energy(world.state) == pytest.approx(before, abs=0.015)  # of 0.76 J that change form
            if world.state.steps <= 15:  # down to level; both integrators let it drift while the pole whirls
                assert 1.1 * position + 0.05 * math.sin(angle) == pytest.approx(0.05 * math.sin(1.0), abs=0.001)


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_hanging_pole_swings_with_the_closed_form_period(backend):
    with released(backend, math.pi + 0.02) as world:
        swing = np.array([world.step([0.0])[1] - math.pi for _ in range(1000)])
    crossings = np.flatnonzero(np.diff(np.sign(swing)))
    period = 2 * math.pi * math.sqrt(0.5 * (4 / 3 - 0.1 / 1.1) / 9.81)
    assert 2 * 0.02 * np.diff(crossings).mean() == pytest.approx(period, rel=0.003)


@pytest.mark.parametrize("backend", BACKENDS)
def test_momentum_is_the_impulse_of_the_limited_force(backend):
    with released(backend, 0.0) as world:
        for _ in range(5):
            world.step([25.0])
        s = world.state
        assert 1.1 * s.speed + 0.05 * s.spin * math.cos(s.angle) == pytest.approx(10 * 0.1, rel=0.002)


def test_open_loop_paths_agree_across_worlds_with_variation_and_disturbances():
    task = Cartpole(disturbance=Disturbance(interval=20), variation=Variation(0.3, 0.5, 0.2))
    with NativeWorld(task) as native, task.open_world("pybullet") as bullet:
        for seed in range(10):
            assert native.reset(seed).tolist() == bullet.reset(seed).tolist()
            fallen = False
            for force in np.random.default_rng(seed).uniform(-3, 3, (10, 1)).repeat(5, axis=0):
                gap = np.abs(native.step(force) - bullet.step(force))
                assert np.all(gap < ((0.02, 0.01) if fallen else (0.001, 0.002)))
                fallen |= native.done
            assert bullet.body().joint_positions == pytest.approx(bullet.observe(), abs=1e-6)


def test_disturbances_come_evenly_and_not_at_the_last_step():
    world = NativeWorld(Cartpole(start=Start(0, 0), disturbance=Disturbance(angle=0)))
    positions = [world.reset(3)[0]] + [world.step([0.0])[0] for _ in range(1000)]
    assert (np.flatnonzero(np.diff(positions)) + 1).tolist() == [250, 500, 750]


def test_a_pole_that_keeps_swinging_is_not_at_rest():
    def at_rest(**measures):
        return Cartpole().figures(Tally(1000, dict.fromkeys(Cartpole.measures, 0.0) | measures))["at_rest"]

    assert at_rest(last_swing=0.005)
    assert not at_rest(last_swing=0.05)
    assert not at_rest(angle=0.3)


def double_pole_rates(state, force):
    """From the mass matrix of Lagrange's equations, not from the published closed form."""
    masses, lengths = np.array([0.1, 0.01]), np.array([0.5, 0.05])
    angles, speed, spins = state[1:3], state[3], state[4:]
    matrix = np.diag([1 + masses.sum(), *(4 / 3 * masses * lengths**2)])
    matrix[0, 1:] = matrix[1:, 0] = masses * lengths * np.cos(angles)
    cart = force - 0.0005 * np.sign(speed) + np.sum(masses * lengths * spins**2 * np.sin(angles))
    poles = masses * 9.8 * lengths * np.sin(angles) - 0.000002 * spins
    return np.concatenate([state[3:], np.linalg.solve(matrix, [cart, *poles])])


def double_pole_step(state, command):
    force = math.copysign(min(max(abs(command), 10 / 256), 10), command)
    for _ in range(2):
        a = double_pole_rates(state, force)
        b = double_pole_rates(state + 0.005 * a, force)
        c = double_pole_rates(state + 0.005 * b, force)
        state = state + 0.01 / 6 * (a + 2 * b + 2 * c + double_pole_rates(state + 0.01 * c, force))
    return state


def test_the_double_pole_follows_lagranges_equations():
    world = NativeWorld(DoublePole())
    for commands in ([0.0, 0.01, -0.01] * 4, [3, -12, 12, -2, 0.5, 1, -1, 0.2]):
        state = np.array([0, math.radians(4), 0, 0, 0, 0])
        assert world.reset(0) == pytest.approx(state[:3])
        for command in commands:
            state = double_pole_step(state, command)
            assert world.step([command]) == pytest.approx(state[:3], abs=2e-6)


def test_the_shipped_double_pole_champion_balances_here_and_in_the_reference():
    result = evaluate("double_pole", workers=1)
    assert (result["episodes"], result["mean_fitness"], result["success_rate"]) == (1, 100_000, 1)
    controller, state = load_controller("double_pole"), np.array([0, math.radians(4), 0, 0, 0, 0])
    for _ in range(1500):
        state = double_pole_step(state, controller.step(state[:3])[0])
        assert np.all(np.abs(state[:3]) < (2.4, 0.628, 0.628))


def test_the_double_pole_recipe_stops_when_it_has_solved_the_task(tmp_path):
    summary = evolve("double_pole", out=tmp_path, workers=1, seed=100).summary
    assert summary["test"]["native"]["success_rate"] == 1
    assert summary["episodes"] == summary["evaluations"] < 3000

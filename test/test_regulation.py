"""The fitness, baselines and variation that the control tasks share, and PID as a network."""

import xml.etree.ElementTree as ElementTree

import numpy as np
import pytest

from modevo_ros import evaluate, load_controller
from modevo_ros.errors import ModevoError
from modevo_ros.networks.controller import Controller
from modevo_ros.networks.pid import Loop, Pid
from modevo_ros.networks.ports import Port
from modevo_ros.resources import resource
from modevo_ros.runs.config import load_config
from modevo_ros.runs.results import describe
from modevo_ros.tasks.blimp import hull
from modevo_ros.tasks.cartpole import task as cartpole
from modevo_ros.tasks.catalog import parse_task
from modevo_ros.tasks.rollout import NativeEvaluator
from modevo_ros.tasks.stage_world import NativeWorld

BOUNDS = {"cartpole": (2, 0.2), "blimp": (0.7, 0.7, 100, 20, 20)}
VARIED = {"cartpole": {"cart_mass": 0.3, "pole_mass": 0.3, "motor": 0.3}, "blimp": {"mass": 3, "wind": 1, "motor": 0.3}}


def task_of(name, **settings):
    return parse_task({"task": name, **settings}, "test")


@pytest.mark.parametrize("name", BOUNDS)
@pytest.mark.parametrize("gain", [1, -1])
def test_fitness_is_the_papers_formula_on_the_observed_path(name, gain):
    task = task_of(name)
    pid, world = task.baselines()["pid"], NativeWorld(task)
    controller = Controller(pid.network, gain * pid.genome, period=task.period, task={})
    path = np.array([*(observation for observation, _ in world.play(controller, 4)), world.observe()])[1:]
    inside = np.all(np.abs(path) <= BOUNDS[name], axis=1)
    squares = np.ones((1000, path.shape[1]))
    squares[: len(path)] = (path / BOUNDS[name]) ** 2
    assert inside[:-1].all()
    assert inside[-1] == (gain == 1) == task.success(world.tally())
    assert task.fitness(world.tally()) == pytest.approx(inside.sum() / 10 + 1 - squares.mean(), abs=1e-5)
    figures = task.figures(world.tally())
    errors = [figures[f"rms_{port.name}_{port.unit}"] for port in task.inputs]
    assert errors == pytest.approx(np.sqrt(np.mean(path**2, axis=0)), rel=1e-4)


@pytest.mark.parametrize("name", BOUNDS)
def test_an_episode_does_not_depend_on_its_neighbours(name):
    task = task_of(name, variation=VARIED[name])
    pid, world = task.baselines()["pid"], NativeWorld(task)
    genomes = np.random.default_rng(0).uniform(-0.2, 1, (40, len(pid.genome))).astype(np.float32) * pid.genome
    tally = NativeEvaluator(1)(task, pid.network, genomes, np.arange(120, dtype=np.uint32).reshape(40, 3))
    assert tally["steps"].min() < tally["steps"].max() == 1000
    for index in np.argsort(tally["steps"][:, 0])[[0, 20, -1]]:
        list(world.play(Controller(pid.network, genomes[index], period=task.period, task={}), 3 * index))
        assert world.tally() == {measure: values[index, 0] for measure, values in tally.items()}


@pytest.mark.parametrize("name", BOUNDS)
def test_a_command_that_is_not_a_number_fails_the_episode(name):
    world = NativeWorld(task_of(name))
    world.reset(0)
    world.step([np.nan] * len(world.task.outputs))
    assert world.done
    assert not world.task.success(world.tally())


@pytest.mark.parametrize(("name", "key"), [(name, key) for name in VARIED for key in VARIED[name]])
def test_each_variation_changes_the_path_but_not_the_start_or_the_test(name, key):
    plain, varied = NativeWorld(task_of(name)), NativeWorld(task_of(name, variation={key: VARIED[name][key]}))
    assert plain.reset(7).tolist() == varied.reset(7).tolist()
    action = np.ones(len(plain.task.outputs))
    assert [plain.step(action).tolist() for _ in range(5)] != [varied.step(action).tolist() for _ in range(5)]
    assert varied.task.protocol() == plain.task


@pytest.mark.parametrize("backend", ["native", "pybullet"])
@pytest.mark.parametrize("name", BOUNDS)
def test_a_result_stands_beside_baselines_on_the_same_episodes(name, backend):
    pid = load_controller(resource("config") / "baselines" / f"{name}.json")
    result = evaluate(pid, backend=backend, episodes=3, workers=1)
    assert "do_nothing" in describe(result)
    baselines = result.pop("baselines")
    assert baselines["pid"].items() <= result.items()
    assert result["success_rate"] == 1
    assert result["figures"]["total_error"] < baselines["do_nothing"]["figures"]["total_error"] / 2


@pytest.mark.parametrize("name", [*BOUNDS, "double_pole"])
def test_a_shipped_pid_is_of_its_tuning_config(name):
    config = load_config(resource("config") / "baselines" / f"{name}.yaml")
    assert config.task.baselines()["pid"].network.architecture == config.network


def test_the_pid_network_is_a_textbook_pid():
    ports = [Port(name, "", -1, 1) for name in "abxyz"]
    loops = (Loop("a", {"x": 1, "y": -0.5}), Loop("b", {"y": 1}))
    network = Pid(loops=loops, integral_steps=100, derivative_steps=3).build(tuple(ports[:2]), tuple(ports[2:]))
    gains = np.array([[1, 2, 0.5], [-2, 1, 1]], np.float32)
    controller = Controller.from_json(Controller(network, gains.ravel(), period=1, task={}).to_json())
    errors = np.random.default_rng(0).uniform(-0.02, 0.03, (50, 2))
    parts = errors, errors.cumsum(axis=0) / 100, 3 * np.diff(errors, axis=0, prepend=0)
    a, b = sum(part * gain for part, gain in zip(parts, gains.T, strict=True)).T
    actions = np.array([controller.step(error) for error in errors])
    assert actions == pytest.approx(np.transpose([a, b - a / 2, 0 * a]), abs=1e-5)


def test_a_loop_with_an_unknown_port_is_named():
    network = {"architecture": "pid", "loops": [{"input": "angle", "outputs": {"forse": 1}}]}
    with pytest.raises(ModevoError, match=r"network.loops has 'forse' in loop 1, which is not an output.*force"):
        load_config("cartpole", {"network": network})


def masses(name):
    """Each link's mass, the height of its centre, and its inertia about y and z."""
    links = ElementTree.parse(resource("urdf") / f"{name}.urdf").findall("link[inertial]")
    return {
        link.get("name"): [
            float(link.find(f"inertial/{tag}").get(key).split()[-1])
            for tag, key in (("mass", "value"), ("origin", "xyz"), ("inertia", "iyy"), ("inertia", "izz"))
        ]
        for link in links
    }


def test_the_urdfs_have_the_tasks_constants():
    cart, blimp = masses("cartpole"), masses("blimp")
    rod = cartpole.POLE_MASS * cartpole.HALF_LENGTH**2 / 3
    assert cart["cart"][0] == cartpole.CART_MASS
    assert cart["pole"][:3] == pytest.approx([cartpole.POLE_MASS, cartpole.HALF_LENGTH, rod])
    assert blimp["base_link"] == pytest.approx([hull.DISPLACED_MASS, -hull.KEEL, hull.TILT_INERTIA, hull.YAW_INERTIA])
    carried = (hull.EDGEWISE_ADDED_MASS + hull.BROADSIDE_ADDED_MASS) / 2
    assert blimp["air"] == pytest.approx([carried, 0, hull.ADDED_TILT_INERTIA, 0])
    urdf = ElementTree.parse(resource("urdf") / "blimp.urdf")
    for motor in hull.MOTORS:
        seat = urdf.find(f"joint[@name='{motor.name}_mount']/origin").get("xyz")
        assert tuple(map(float, seat.split())) == motor.position

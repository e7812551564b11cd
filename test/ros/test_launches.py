"""Whole launches: their results, their services, and how they end."""

import json
import os
import signal
from pathlib import Path

import pytest
from ros.harness import listen, trigger, wait_for, with_each_launcher
from std_msgs.msg import Float64, Int64, String

import modevo_ros
from modevo_ros import ModevoError
from modevo_ros.nodes.contract import LATCHED
from modevo_ros.nodes.episodes import Episodes
from modevo_ros.runs.history import read_history
from modevo_ros.runs.results import describe

SMALL = ["population=20", "episodes=3", "selection.candidates=2", "selection.episodes=2", "test_episodes=4"]
KHEPERA = ("evolve_khepera", "config:=khepera_nolfi", "workers:=1", f"overrides:={' '.join(SMALL)}")
ENDLESS = (*KHEPERA, "generations:=1000000", "out:=run")


def assert_same_as_evolve(folder, config, overrides, **settings):
    twin = folder.with_name(f"{folder.name}-twin")
    modevo_ros.evolve(config, overrides, out=twin, workers=2, **settings)
    for name in ("history.csv", "champion.json"):
        assert (folder / name).read_bytes() == (twin / name).read_bytes()


def summary_in(folder):
    return json.loads((folder / "summary.json").read_text())


def wait_for_checkpoint(launch, folder):
    wait_for(lambda: (folder / "checkpoint.json").exists() or launch.process.poll() is not None)
    assert launch.process.poll() is None, launch.output


@with_each_launcher
def test_two_launches_at_once_each_give_what_evolve_and_evaluate_do(domain, launcher):
    arguments = (*KHEPERA, "generations:=8", "episodes:=1")
    launches = {seed: domain.launch(*arguments, f"seed:={seed}", launcher=launcher) for seed in (1, 2)}
    outputs = {seed: launch.succeed() for seed, launch in launches.items()}
    assert sum("under /modevo_2" in output for output in outputs.values()) == 1
    for seed, output in outputs.items():
        folder = domain.folder / output.split("Run folder: ")[1].split()[0]
        assert_same_as_evolve(folder, "khepera_nolfi", SMALL, generations=8, seed=seed)
        result = modevo_ros.evaluate(folder, backend="pybullet", episodes=1, seed=seed)
        assert summary_in(folder)["test"]["pybullet"] == result
        assert (folder / "fitness.png").exists()
        assert not launches[seed].members()


@with_each_launcher
def test_a_killed_node_ends_the_launch_and_the_run_resumes(domain, launcher):
    folder = domain.folder / "run"
    for node in ("khepera_arena", "evolution_manager"):
        launch = domain.launch(*ENDLESS, launcher=launcher)
        launch.wait_for_text("Evolving in")
        wait_for_checkpoint(launch, folder)
        os.kill(launch.node(node), signal.SIGKILL)
        assert launch.wait(10) != 0
        assert f"{node} was killed by signal 9" in launch.output
        assert not launch.members()
    generations = len(read_history(folder)["best"]) + 3
    output = domain.launch(*KHEPERA, f"generations:={generations}", "out:=run", "episodes:=0").succeed()
    assert "from generation 0" not in launch.output + output
    assert_same_as_evolve(folder, "khepera_nolfi", SMALL, generations=generations)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda number: number.name)
@with_each_launcher
def test_no_process_outlives_its_launcher(domain, launcher, number):
    launch = domain.launch(*ENDLESS, launcher=launcher)
    launch.wait_for_text("Generation")
    assert len(launch.members()) == 4
    if number == signal.SIGINT:
        os.killpg(launch.process.pid, number)  # as Ctrl-C does
    else:
        launch.process.send_signal(number)
    wait_for(lambda: not launch.members(), 10)
    assert "Traceback" not in launch.output
    assert number != signal.SIGINT or "ERROR" not in launch.output
    assert len(read_history(domain.folder / "run")["best"])


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 0), (signal.SIGTERM, 143)], ids=["SIGINT", "SIGTERM"])
def test_an_unfinished_manager_fails_unless_it_was_ended_as_ros_ends_nodes(domain, number, status):
    examiner, probe = domain.start_node("examiner"), domain.probe()
    wait_for(lambda: probe.count_publishers("examiner/state"))
    examiner.process.send_signal(number)
    assert examiner.wait() == status


def test_pause_resume_and_stop(domain):
    launch, probe, folder = domain.launch(*ENDLESS, "episodes:=0"), domain.probe(), domain.folder / "run"
    state = listen(probe, String, "/evolution_manager/state", LATCHED)
    generation = listen(probe, Int64, "/evolution_manager/generation", LATCHED)
    best = listen(probe, Float64, "/evolution_manager/best_fitness", LATCHED)
    caption = listen(probe, String, "/caption", LATCHED)
    wait_for(lambda: generation and caption)
    assert caption[-1].data.startswith("generation=")
    with pytest.raises(ModevoError, match="evolution_manager is using this node"):
        Episodes(probe).request("neural_controller", controller="khepera")
    assert trigger(probe, "/evolution_manager/pause").success
    wait_for(lambda: state and state[-1].data == "paused")
    history = read_history(folder)  # a pause saves the run
    wait_for(lambda: generation[-1].data == history["generation"][-1])
    wait_for(lambda: best and best[-1].data == pytest.approx(history["best"][-1]))
    assert trigger(probe, "/evolution_manager/resume").success
    wait_for(lambda: generation[-1].data > history["generation"][-1])
    assert trigger(probe, "/evolution_manager/stop").success
    launch.succeed()
    assert len(history["best"]) < summary_in(folder)["generations"] < 1000000


def test_the_graph_evaluator_on_native_physics_gives_the_native_search(domain):
    overrides = [*SMALL, "population=6", "episodes=2", "steps=60"]
    parameters = {"config": "cartpole", "evaluator": "graph", "backend": "native", "generations": 2, "out": "other"}
    (domain.folder / "mine.yaml").write_text(json.dumps({"evolution_manager": {"ros__parameters": parameters}}))
    arguments = ("params_file:=mine.yaml", "namespace:=lab", "use_sim_time:=true", "episodes:=0", "out:=run")
    domain.launch("evolve", f"overrides:={' '.join(overrides)}", *arguments).succeed()
    assert_same_as_evolve(domain.folder / "run", "cartpole", overrides, generations=2)


@pytest.mark.parametrize("robot", ["cartpole", "blimp"])
@with_each_launcher
def test_the_plants_evolve_and_are_examined_in_pybullet(domain, launcher, robot):
    overrides = f"overrides:={' '.join(SMALL)} steps=5 'stages=[{{from: 1, steps: 50}}]'"  # the last stage is examined
    domain.launch(
        f"evolve_{robot}", overrides, "generations:=2", "episodes:=2", "out:=run", launcher=launcher
    ).succeed()
    folder = domain.folder / "run"
    result = modevo_ros.evaluate(folder, backend="pybullet", episodes=2, seed=1)
    assert summary_in(folder)["test"]["pybullet"] == result


def test_a_users_task_is_examined_through_the_nodes_on_its_native_physics(domain):
    task = Path(__file__).parents[2] / "examples" / "ball_and_beam.py"
    arguments = (f"task:={task}", f"overrides:={' '.join(SMALL)}", "generations:=2", "episodes:=4", "out:=run")
    domain.launch("evolve", *arguments).succeed()
    results = summary_in(domain.folder / "run")["test"]
    assert results["graph"] == results["native"]


@pytest.mark.parametrize("robot", ["khepera", "cartpole", "blimp"])
@with_each_launcher
def test_a_shipped_champion_runs_at_once(domain, launcher, robot):
    arguments = ("speed:=0", "episodes:=2", "seed:=4", "overrides:=steps=150", "namespace:=lab/one")
    output = domain.launch(f"run_{robot}", *arguments, launcher=launcher).succeed()
    result = modevo_ros.evaluate(robot, {"steps": 150}, backend="pybullet", episodes=2, seed=4)
    assert all(line in output for line in describe(result).splitlines())
    assert "/lab/one/" in output


def test_a_champion_runs_on_its_runs_episodes_on_a_machine_that_lacks_its_tables(domain):
    champion = modevo_ros.load_controller("khepera")
    champion.origin["seed"] = 7
    result = modevo_ros.evaluate(champion, {"steps": 150}, backend="pybullet", episodes=2)
    champion.task["sensors"]["wall_table"] = str(domain.folder / "elsewhere" / "wall.sample")
    champion.save(domain.folder / "copied.json")
    launch = domain.launch("run", "controller:=copied.json", "speed:=0", "episodes:=2", "overrides:=steps=150")
    assert describe(result) in launch.succeed()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("evolve_khepera", "overrides:=generatons=3"), "Did you mean 'generations'?"),
        (("evolve_khepera", "config:=cartpole"), "Launch evolve_cartpole."),
        (("run_khepera", 'controller:=007: é "x" #.json'), '007: é "x" #.json: cannot be read'),
    ],
)
@with_each_launcher
def test_a_mistake_ends_the_launch_with_a_message(domain, launcher, arguments, message):
    launch = domain.launch(*arguments, launcher=launcher)
    assert launch.wait() != 0
    assert message in launch.output
    assert "Traceback" not in launch.output
    assert not (domain.folder / "runs").exists()

"""Graphs as data. These tests need no ROS."""

import os
import subprocess
import sys
import uuid
from pathlib import Path

import pytest
import yaml

import modevo_ros
from modevo_ros import ModevoError
from modevo_ros.cli.main import main
from modevo_ros.graphs.families import FAMILIES
from modevo_ros.graphs.graph import build_graph
from modevo_ros.graphs.process import Role
from modevo_ros.graphs.resolving import LAUNCHES, Parent, arguments_of
from modevo_ros.resources import resource


@pytest.fixture(autouse=True)
def own_domain(monkeypatch, tmp_path):
    """No node starts here, so the id serves only to keep each test's namespace locks to itself."""
    monkeypatch.setenv("ROS_DOMAIN_ID", str(uuid.uuid4().int))
    monkeypatch.delenv("RMW_IMPLEMENTATION", raising=False)
    monkeypatch.chdir(tmp_path)


def graph_of(launch, parent=None, **given):
    """A graph whose namespace is free again."""
    graph = build_graph(launch, {"rviz": "false"} | given, parent)
    graph.release()
    return graph


def parameters(graph):
    return {process.name: process.parameters for process in graph.processes}


def parameter_file(sections, name="mine.yaml"):
    Path(name).write_text(yaml.dump({node: {"ros__parameters": values} for node, values in sections.items()}))
    return name


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["evolve_kepera"], "Did you mean 'evolve_khepera'?"),
        (["evolve_khepera", "generation:=3"], "Did you mean 'generations'?"),
        (["evolve_khepera", "seed=3"], "Write name:=value"),
        (["run_khepera", "episodes:=1,5"], "episodes:=1,5 is not a whole number"),
        (["run_khepera", "speed:=fast"], "speed is fast"),
        (["run_khepera", "discovery:=all"], "localhost, subnet"),
        (["run_khepera", "namespace:=my robot"], "is not a ROS name"),
        (["run", "robot:=khepera"], "needs port:="),
        (["run", "port:=somewhere"], "port:= is for robot:=khepera"),
        (["run", "armed:=true"], "no effect on robot:=sim"),
        (["run", "robot:=thymio", "backend:=native"], "backend:= is for robot:=sim"),
        (["run", "robot:=thymio", "speed:=2"], "no effect on robot:=thymio"),
        (["run", "robot:=thymo"], "Did you mean 'thymio'"),
        (["run", "use_sim_time:=1"], "true, false"),
        (["run", "params_file:=none.yaml"], "none.yaml: cannot be read"),
        (["evolve", f"params_file:={resource('config', 'cartpole.yaml')}"], "is not a ROS parameter file"),
    ],
)
def test_a_bad_argument_is_refused_before_anything_starts(words, message, capsys):
    assert main(["launch", *words]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("launch", LAUNCHES)
def test_each_launch_has_its_files_and_one_leader_and_stays_on_this_machine(launch):
    graph = graph_of(launch)
    assert f'launch_description("{launch}")' in resource("launch", f"{launch}.launch.py").read_text()
    assert [process.role for process in graph.processes].count(Role.LEADS) == 1
    assert graph.environment["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"
    page = resource("docs", "nodes.md").read_text()
    assert all(f"`{name}`" in page for name in arguments_of(launch))


def test_the_general_launches_follow_the_task_and_the_presets_keep_their_node_names():
    Path("mine.yaml").write_text("base: blimp")
    assert parameters(graph_of("evolve", config="mine.yaml"))["evolution_manager"]["speed"] == 5
    assert parameters(graph_of("evolve"))["evolution_manager"]["config"] == "khepera"
    assert parameters(graph_of("evolve", task="mine.py"))["evolution_manager"]["config"] == ""
    assert parameters(graph_of("run", controller="avoid_thymio"))["simulator"]["task"] == "khepera"
    for family, node in {"khepera": "khepera_arena", "cartpole": "cartpole", "blimp": "blimp"}.items():
        nodes = parameters(graph_of(f"run_{family}"))
        assert (list(nodes), nodes["neural_controller"]["controller"]) == (
            [node, "neural_controller", "examiner"],
            family,
        )


def test_a_profile_brings_its_own_defaults_and_never_replaces_a_choice():
    assert parameters(graph_of("run", robot="thymio"))["neural_controller"]["controller"] == "avoid_thymio"
    chosen = parameters(graph_of("run_khepera", robot="thymio", controller="khepera", task="mine.py"))
    assert (chosen["neural_controller"]["controller"], chosen["robot_bridge"]["task_file"]) == ("khepera", "mine.py")
    manager = parameters(graph_of("evolve", robot="thymio", overrides="steps=9"))["evolution_manager"]
    assert (manager["config"], manager["overrides"]) == ("avoid", "profile=thymio steps=9")


@pytest.mark.parametrize(
    ("parent", "given", "namespace"),
    [
        (Parent("/tb1"), "", "/tb1"),
        (Parent("/fleet"), "tb1", "/fleet/tb1"),
        (Parent("/"), "tb1", "/tb1"),
        (Parent("/fleet"), "/tb1", "/tb1"),
        (Parent("/tb1", {"namespace": "tb1"}), None, "/tb1"),
        (Parent("", {"namespace": "tb1"}), None, "/tb1"),
    ],
)
def test_a_pushed_namespace_holds_and_is_locked_until_its_release(parent, given, namespace):
    graph = build_graph("run", {} if given is None else {"namespace": given}, parent)
    assert graph.namespace == namespace
    with pytest.raises(ModevoError, match=f"Another launch is using the namespace {namespace}"):
        graph_of("evolve", namespace=namespace)
    graph.release()
    assert graph_of("evolve", namespace=namespace).namespace == namespace


def test_a_simulation_moves_aside_with_its_parameters_and_a_robots_launch_does_not():
    first = build_graph("run", {})
    second = graph_of("run", params_file=parameter_file({"/examiner": {"episodes": 2}}))
    assert (second.namespace, parameters(second)["examiner"]["episodes"]) == ("/modevo_2", 2)
    with pytest.raises(ModevoError, match="Another launch is using the namespace /"):
        graph_of("run", robot="thymio")
    first.release()


@pytest.mark.parametrize("section", ["/**", "/*/*", "examiner", "/examiner", "/tb1/examiner", "/**/examiner"])
def test_an_argument_beats_the_params_file_which_beats_a_parents_parameters(section):
    file = parameter_file({section: {"episodes": 2, "seed": 3, "overrides": ["steps=9", "a=[1, 2]"]}})
    theirs = parameter_file({"/tb1/examiner": {"episodes": 7, "seed": 7, "speed": 7}}, "theirs.yaml")
    parent = Parent("/tb1", parameters=[theirs, ("use_sim_time", True), ("port", 8080), ("frame_id", "map")])
    graph = graph_of("run", parent, params_file=file, episodes="1")
    examiner = parameters(graph)["examiner"]
    assert [examiner[name] for name in ("episodes", "seed", "speed", "overrides")] == [1, 3, 7, "steps=9 'a=[1, 2]'"]
    assert all(node["use_sim_time"] is True for node in parameters(graph).values())
    assert graph.notes == []


def test_parameters_choose_the_task_and_the_robot():
    file = parameter_file({"/**": {"task": "cartpole", "generations": 2, "seed": 3, "steps": 9}})
    graph = graph_of("evolve", params_file=file, overrides="seed=4")
    manager = parameters(graph)["evolution_manager"]
    assert [manager[name] for name in ("task_file", "config", "generations", "seed")] == ["cartpole", "", 2, -1]
    assert "no use for steps" in graph.notes[0]
    file = parameter_file({"robot_bridge": {"profile": "thymio"}, "khepera_driver": {"port": "unused"}})
    assert parameters(graph_of("run", params_file=file))["neural_controller"]["controller"] == "avoid_thymio"
    assert "no parameter for this launch" in graph_of("run", params_file=file, robot="sim").notes[0]


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ({"examiner": {"episods": 1}}, "mine.yaml, line 3: episods has no effect on this launch. Did you mean"),
        ({"/**": {"controller_json": "{}"}}, "Give controller:="),
        ({"/**": {"overrides": {"steps": 9}}}, "overrides is a section"),
        ({"examiner": {"seed": 1}, "simulator": {"seed": 2}}, "share one value"),
        ({"/**": {"episodes": 1.5}}, "is not a whole number"),
    ],
)
def test_a_parameter_that_cannot_be_used_is_refused(sections, message):
    with pytest.raises(ModevoError, match=message):
        graph_of("run", params_file=parameter_file(sections))


@pytest.mark.parametrize("robot", [{"robot": "thymio"}, {"robot": "khepera", "port": "somewhere"}])
def test_only_an_explicit_argument_arms(robot):
    file = parameter_file({"/**": {"armed": True}, "robot_bridge": {"armed": True}})
    ways = [Parent(parameters=[file]), Parent(parameters=[("armed", True)]), Parent("", {"armed": "True"})]
    for parent, given in [*((parent, {}) for parent in ways), (None, {"params_file": file})]:
        graph = graph_of("run", parent, **robot, **given)
        assert "armed:=false" in graph.ros_arguments(graph.processes[0])
        assert "is not armed" in graph.notes[0]
        for word in ("false", "true"):
            graph = graph_of("run", parent, armed=word, **robot, **given)
            assert (f"armed:={word}" in graph.ros_arguments(graph.processes[0]), graph.notes) == (True, [])


def test_a_parents_launch_configurations_are_inherited_where_they_apply():
    parent = Parent("", {"use_sim_time": "True", "episodes": "2", "port": "8080", "armed": "true", "world": "a.sdf"})
    examiner = parameters(graph_of("run", parent))["examiner"]
    assert (examiner["use_sim_time"], examiner["episodes"]) == (True, 2)


def test_localhost_is_not_promised_under_zenoh(monkeypatch):
    monkeypatch.setenv("RMW_IMPLEMENTATION", "rmw_zenoh_cpp")
    with pytest.raises(ModevoError, match="cannot be kept to this machine"):
        graph_of("run")
    assert graph_of("run", discovery="subnet").processes


@pytest.mark.parametrize("family", FAMILIES)
def test_rviz_starts_only_with_a_display_and_shows_the_markers(family, tmp_path, monkeypatch):
    (tmp_path / "rviz2").touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    assert "rviz" not in [process.name for process in graph_of("run", controller=family, rviz="auto").processes]
    with pytest.raises(ModevoError, match="there is no display"):
        graph_of(f"run_{family}", rviz="true")
    monkeypatch.setenv("DISPLAY", ":0")
    *_, viewer = graph_of("run", controller=family, rviz="auto").processes
    layout = resource("config", "rviz", f"{family}.rviz")
    assert viewer.command == ("rviz2", "-d", str(layout))
    assert viewer.failure(0) is None
    assert (viewer.parameters, viewer.remappings["/clock"]) == ({"use_sim_time": True}, "clock")
    *_, beside_gazebo = graph_of("run", robot="thymio", use_sim_time="true", rviz="auto").processes
    assert beside_gazebo.parameters == {"use_sim_time": True}
    assert "/clock" not in beside_gazebo.remappings
    manager = yaml.safe_load(layout.read_text())["Visualization Manager"]
    assert manager["Global Options"]["Fixed Frame"] == "odom"
    assert "markers" in [display["Topic"]["Value"] for display in manager["Displays"] if "Topic" in display]


def test_a_launch_needs_only_pyyaml_and_without_ros_says_what_to_install(tmp_path):
    """As under `ros2 launch`, whose Python is often the system's."""
    for package in (yaml, modevo_ros):
        (tmp_path / package.__name__).symlink_to(package.__path__[0])
    command = [sys.executable, "-S", "-m", "modevo_ros", "launch", "run", "robot:=thymio"]
    ended = subprocess.run(command, env=os.environ | {"PYTHONPATH": ""}, capture_output=True, text=True)
    assert ended.returncode == 2
    assert "pip install '.[ros]'" in ended.stderr


def test_doctor_names_a_missing_library(tmp_path, monkeypatch, capsys):
    assert main(["doctor"]) == 0
    assert "MISSING" not in capsys.readouterr().out
    (tmp_path / "numba.py").write_text("raise ImportError('Numba needs another NumPy')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert main(["doctor"]) == 1
    assert "Numba needs another NumPy. Run `pip install .`" in capsys.readouterr().out

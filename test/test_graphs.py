"""Graphs as data. These tests need no ROS."""

import os
import subprocess
import sys
import uuid

import pytest
import yaml

from modevo_ros import ModevoError
from modevo_ros.cli.main import main
from modevo_ros.graphs.arguments import arguments_of
from modevo_ros.graphs.families import FAMILIES, LAUNCHES
from modevo_ros.graphs.graph import Role, build_graph
from modevo_ros.resources import resource


def graph_of(launch, **given):
    return build_graph(launch, {"namespace": f"test_{uuid.uuid4().hex}"} | given)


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
    ],
)
def test_a_bad_argument_is_refused_before_anything_starts(words, message, capsys):
    assert main(["launch", *words]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("launch", LAUNCHES)
def test_each_launch_has_its_files_and_one_leader_and_stays_on_this_machine(launch):
    graph = graph_of(launch, rviz="false")
    assert f'launch_description("{launch}")' in resource("launch", f"{launch}.launch.py").read_text()
    assert [process.role for process in graph.processes].count(Role.LEADS) == 1
    assert graph.environment["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"
    page = resource("docs", "nodes.md").read_text()
    assert all(f"`{name}`" in page for name in arguments_of(launch))


def test_a_namespace_in_use_is_refused():
    namespace = graph_of("run_khepera").namespace
    with pytest.raises(ModevoError, match=f"Another launch is using the namespace {namespace}"):
        graph_of("evolve_khepera", namespace=namespace)


@pytest.mark.parametrize("family", FAMILIES)
def test_rviz_starts_only_with_a_display_and_shows_the_markers(family, tmp_path, monkeypatch):
    (tmp_path / "rviz2").touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    assert all(process.role is not Role.SHOWS for process in graph_of(f"run_{family}").processes)
    with pytest.raises(ModevoError, match="there is no display"):
        graph_of(f"run_{family}", rviz="true")
    monkeypatch.setenv("DISPLAY", ":0")
    *_, viewer = graph_of(f"run_{family}").processes
    layout = resource("config", "rviz", f"{family}.rviz")
    assert viewer.command == ("rviz2", "-d", str(layout))
    assert viewer.failure(0) is None
    manager = yaml.safe_load(layout.read_text())["Visualization Manager"]
    assert manager["Global Options"]["Fixed Frame"] == "odom"
    assert "markers" in [display["Topic"]["Value"] for display in manager["Displays"] if "Topic" in display]


def without_libraries(*words):
    """Run Python with the package and the standard library alone."""
    import modevo_ros

    environment = os.environ | {"PYTHONPATH": os.path.dirname(modevo_ros.__path__[0])}  # noqa: PTH120
    return subprocess.run([sys.executable, "-S", *words], env=environment, capture_output=True, text=True)


def test_without_ros_launch_says_what_to_install():
    ended = without_libraries("-m", "modevo_ros", "launch", "run_khepera", f"namespace:=test_{uuid.uuid4().hex}")
    assert ended.returncode == 2
    assert "pip install '.[ros]'" in ended.stderr


def test_doctor_names_a_missing_library(tmp_path, monkeypatch, capsys):
    assert main(["doctor"]) == 0
    assert "MISSING" not in capsys.readouterr().out
    (tmp_path / "numba.py").write_text("raise ImportError('Numba needs another NumPy')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert main(["doctor"]) == 1
    assert "Numba needs another NumPy. Run `pip install .`" in capsys.readouterr().out

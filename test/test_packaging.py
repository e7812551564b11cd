"""The package as pip and colcon install it."""

import os
import shutil
import subprocess
import sys
from importlib.metadata import distributions, version
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml
from packaging.requirements import Requirement

import modevo_ros

ROOT = Path(__file__).parents[1]
SHARED = ("config", "launch", "urdf")


def files_under(root, *folders):
    paths = (path for folder in folders for path in (root / folder).rglob("*"))
    return {path.relative_to(root) for path in paths if path.is_file() and "__pycache__" not in path.parts}


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An install of a copy, by the command that colcon uses."""
    pytest.importorskip("setuptools")
    source, prefix = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("a prefix")
    for folder in ("modevo_ros", "resource", "scripts", *SHARED):
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("setup.py", "package.xml", "MANIFEST.in", "pyproject.toml"):
        shutil.copy(ROOT / file, source)
    options = ("--prefix", prefix, "--install-lib", prefix / "lib/python3/site-packages", "--install-data", prefix)
    command = ("setup.py", "install", *options, "--no-compile", "--single-version-externally-managed", "--record=list")
    subprocess.run([sys.executable, *command], cwd=source, check=True, capture_output=True)
    return prefix


@pytest.fixture(scope="module")
def requirements(prefix):
    [installed] = distributions(path=[str(prefix / "lib/python3/site-packages")])
    return [Requirement(text) for text in installed.requires]


def test_the_manifest_has_the_packages_version():
    assert ElementTree.parse(ROOT / "package.xml").findtext("version") == modevo_ros.__version__


def test_rosdep_is_asked_for_nothing_that_it_would_need_pip_for():
    keys = [element.text for element in ElementTree.parse(ROOT / "package.xml").iter() if "depend" in element.tag]
    assert "rclpy" in keys
    assert not [key for key in keys if key.endswith("-pip")]


def test_the_requirements_outrank_ubuntus_coverage_and_hold_numba_to_tested_releases(requirements):
    needed = {need.name: need.specifier for need in requirements if not need.marker}
    assert "7.4.4" not in needed["coverage"]
    assert version("numba") in needed["numba"]
    assert "0.99" not in needed["numba"]


@pytest.mark.parametrize(("system", "required"), [("linux", True), ("darwin", False), ("win32", False)])
def test_pip_needs_pybullet_only_on_linux(system, required, requirements):
    markers = [need.marker for need in requirements if need.name == "pybullet"]
    assert any(marker.evaluate({"sys_platform": system, "extra": ""}) for marker in markers) == required


def test_the_conda_environment_leaves_little_to_pip(requirements):
    listed = yaml.safe_load((ROOT / "environment.yml").read_text())["dependencies"]
    from_conda = {Requirement(each).name.removesuffix("-base") for each in listed if isinstance(each, str)}
    assert {need.name.lower() for need in requirements if not need.marker} - from_conda == {"moocore", "xacro"}


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
@pytest.mark.parametrize("target", ["demo", "test"])
def test_make_keeps_to_numpy_1_and_leaves_out_the_ros_wheels_where_ros_is_sourced(target):
    environment = {"PATH": os.environ["PATH"], "ROS_DISTRO": "jazzy"}
    plan = subprocess.check_output(["make", "--dry-run", "--always-make", target], cwd=ROOT, env=environment, text=True)
    [install] = [line for line in plan.splitlines() if "pip install" in line]
    assert install.startswith(".venv-jazzy/")
    assert '"numpy<2"' in install
    assert "ros]" not in install


def test_an_install_has_every_file_where_ros_and_the_package_look(prefix):
    site = prefix / "lib/python3/site-packages"
    assert files_under(site, "modevo_ros") == files_under(ROOT, "modevo_ros")
    assert files_under(prefix / "share/modevo_ros", *SHARED) == files_under(ROOT, *SHARED)
    assert (prefix / "share/ament_index/resource_index/packages/modevo_ros").exists()
    for script in (ROOT / "scripts").iterdir():
        assert os.access(prefix / "lib/modevo_ros" / script.name, os.X_OK)
        assert (site / "modevo_ros/nodes" / f"{script.name}.py").exists()
    code = "from modevo_ros.resources import resource; print(resource())"
    found = subprocess.check_output([sys.executable, "-S", "-c", code], cwd=site, text=True)
    assert Path(found.strip()) == prefix / "share/modevo_ros"

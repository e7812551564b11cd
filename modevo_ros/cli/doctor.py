"""Say what is installed, what is missing, and how to get it.

It exits with a non-zero status only if something is missing that `modevo evolve` or `modevo evaluate` needs.
"""

import importlib.util
import os
import platform
import re
import shutil
import subprocess
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import NamedTuple

from modevo_ros import __version__
from modevo_ros.errors import HOW_TO_GET_PYBULLET, ModevoError
from modevo_ros.resources import resource

IMPORT_SECONDS = 120  # the longest that a trial import may take
LIBRARIES = "numpy, numba, transforms3d, yaml, matplotlib, PIL, scipy, serial, tqdm, joblib, filelock"
LIBRARIES += ", shapely, xacro, cloudpickle, moocore, networkx"


class Finding(NamedTuple):
    """One line of the output. If something that is `needed` is not `found`, the command fails."""

    subject: str
    found: bool
    detail: str  # what it is, or what its absence costs and how to get it
    needed: bool = False


def add_arguments(parser: ArgumentParser) -> None:
    """Add nothing, since this command takes no arguments."""


def run(arguments: Namespace) -> int:
    print(f"modevo_ros {__version__} on Python {platform.python_version()} ({sys.executable})")
    findings = [*_core(), *_ros(), *_extras()]
    for subject, found, detail, needed in findings:
        print(f"{'ok' if found else 'MISSING' if needed else 'absent':8}{subject:16}{detail}")
    return int(any(finding.needed and not finding.found for finding in findings))


def _import_problem(modules: str) -> str | None:
    """Return why an import fails, or None. It has its own process, as a library built for another numpy can crash."""
    command = [sys.executable, "-P", "-c", f"import {modules}"]
    try:
        trial = subprocess.run(command, capture_output=True, text=True, timeout=IMPORT_SECONDS)
    except subprocess.TimeoutExpired:
        return f"The import did not end within {IMPORT_SECONDS} s"
    if trial.returncode == 0:
        return None
    errors = re.findall(r"^\w*Error: .*", trial.stderr, re.MULTILINE)
    return errors[-1] if errors else f"The import ended with status {trial.returncode}"


def _core() -> Iterator[Finding]:
    from importlib.metadata import version

    if problem := _import_problem(LIBRARIES):
        yield Finding("libraries", False, f"{problem}. Run `pip install .` in a clone of modevo_ros.", needed=True)
    else:
        yield Finding("libraries", True, ", ".join(f"{name} {version(name)}" for name in ("numpy", "numba", "scipy")))
    try:
        yield Finding("shipped files", True, str(resource()))
    except ModevoError as error:
        yield Finding("shipped files", False, str(error), needed=True)


def _ros() -> Iterator[Finding]:
    from modevo_ros.graphs.runner import HOW_TO_GET_ROS
    from modevo_ros.graphs.viewers import why_no_rviz

    distro, wheels = os.environ.get("ROS_DISTRO"), importlib.util.find_spec("ros_wheels_bootstrapper")
    if distro and wheels:
        detail = f"ROS {distro} is sourced, and clashes with the ROS wheels here. Make an environment without `[ros]`."
        yield Finding("rclpy", False, detail)
    elif distro in ("jazzy", "kilted") and _import_problem("numpy; assert numpy.__version__.startswith('1.')"):
        yield Finding("rclpy", False, f"ROS {distro} is built against numpy 1.26. Run `pip install 'numpy<2'`.")
    elif problem := _import_problem("rclpy.experimental, diagnostic_msgs.msg, nav_msgs.msg, std_srvs.srv"):
        yield Finding("rclpy", False, f"{problem}. The nodes need rclpy 7.1.4 or later. {HOW_TO_GET_ROS}")
    else:
        source = "the ROS wheels" if wheels else f"ROS {distro or 2}"
        yield Finding("rclpy", True, f"from {source}; ROS_DOMAIN_ID is {os.environ.get('ROS_DOMAIN_ID') or 0}")
    if not (ros2 := shutil.which("ros2")):
        yield Finding("ros2 launch", False, "`modevo launch` starts the same nodes. `ros2` comes with ROS 2 Jazzy.")
    elif any(
        os.access(f"{prefix}/share/ament_index/resource_index/packages/modevo_ros", os.F_OK)
        for prefix in os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)
    ):
        yield Finding("ros2 launch", True, ros2)
    else:
        detail = "modevo_ros is not on AMENT_PREFIX_PATH. Source the workspace's install/setup.bash (docs/install.md)."
        yield Finding("ros2 launch", False, detail)
    has_tf = importlib.util.find_spec("tf2_msgs") is not None
    yield Finding("tf2_msgs", has_tf, "/tf is published" if has_tf else "No /tf. It comes with ROS 2 Jazzy.")
    if reason := why_no_rviz():
        yield Finding("rviz2", False, f"A launch shows its view in a browser instead: {reason} (ros-jazzy-rviz2).")
    else:
        yield Finding("rviz2", True, "a launch starts it")


def _extras() -> Iterator[Finding]:
    from modevo_ros.graphs.viewers import NO_VISER, has_viser

    problem = _import_problem("pybullet")
    yield Finding("pybullet", not problem, f"{problem}. {HOW_TO_GET_PYBULLET}" if problem else "it imports")
    yield Finding("view", has_viser(), "viser is there" if has_viser() else f"No `modevo watch`: {NO_VISER}")
    has_dask = importlib.util.find_spec("distributed") is not None
    detail = "Dask is there" if has_dask else "Studies run on this machine only. Run `pip install '.[cluster]'`."
    yield Finding("cluster", has_dask, detail)

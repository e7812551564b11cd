"""The live views that a launch can open. Each has an argument of its name."""

import importlib.util
import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from modevo_ros.errors import ModevoError
from modevo_ros.graphs.arguments import BOOLEAN, Argument, Values
from modevo_ros.graphs.process import Process, Role
from modevo_ros.graphs.robots import Robot
from modevo_ros.resources import resource

NO_VISER = "the view in a browser needs viser. Run `pip install '.[view]'` in a clone of modevo_ros."


class Viewer(NamedTuple):
    """A live view, and the launch argument that turns it on.

    `start` takes the arguments' values, the robot and the task's family. It returns the viewer's process, a note that
    says why it cannot start, or None if it is not wanted.
    """

    argument: Argument
    start: Callable[[Values, Robot, str], Process | str | None]


def has_display() -> bool:
    """Return whether a window that this process opens would appear in front of the user."""
    if sys.platform in ("darwin", "win32"):
        return "SSH_CONNECTION" not in os.environ
    return bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def has_viser() -> bool:
    """Return whether this Python has the `view` extra."""
    return importlib.util.find_spec("viser") is not None


def why_no_rviz() -> str | None:
    """Return the reason that rviz2 cannot start here, if there is one."""
    if not shutil.which("rviz2"):
        return "rviz2 is not installed"
    return None if has_display() else "there is no display"


def _rviz(values: Values, robot: Robot, family: str) -> Process | str | None:
    if values["rviz"] == "false":
        return None
    if reason := why_no_rviz():
        if values["rviz"] == "true":
            raise ModevoError(f"rviz:=true, but {reason}. Leave the argument out to run without it.")
        return f"Running without rviz: {reason}."
    # Our nodes notice a dead launcher themselves; for rviz2, util-linux's setpriv asks the kernel to.
    tie = ("setpriv", "--pdeathsig", "TERM") if shutil.which("setpriv") else ()
    command = (*tie, "rviz2", "-d", str(resource("config", "rviz", f"{robot.layout or family}.rviz")))
    # Our simulator keeps its clock in the namespace. Any other simulator's is /clock.
    topics = ("tf", "tf_static", "clock") if robot.simulated else ("tf", "tf_static")
    remappings = {f"/{topic}": topic for topic in topics}
    return Process("rviz", "rviz2", {"use_sim_time": robot.simulated}, Role.SHOWS, remappings, command)


def _browser(values: Values, robot: Robot, family: str) -> Process | str | None:
    stands_in_for_rviz = values["rviz"] != "false" and why_no_rviz()
    if values["browser"] == "false" or (values["browser"] == "auto" and not stands_in_for_rviz):
        return None
    # Under `ros2 launch` the nodes may have a virtual environment's Python, and this process the system's. Only the
    # node can then tell, and it says the same.
    shares_python = Path(os.environ.get("VIRTUAL_ENV", sys.prefix)).resolve() == Path(sys.prefix).resolve()
    if shares_python and not has_viser():
        if values["browser"] == "true":
            raise ModevoError(f"browser:=true, but {NO_VISER}")
        return f"Running unwatched: {NO_VISER}"
    return Process("browser_view", "browser_view", role=Role.SHOWS)


_CHOICES = ("auto", *BOOLEAN)
VIEWERS = {
    "rviz": Viewer(Argument("auto", "auto starts rviz2 if it and a display are there.", _CHOICES), _rviz),
    "browser": Viewer(Argument("auto", "The live view; auto if rviz is wanted and cannot start.", _CHOICES), _browser),
}

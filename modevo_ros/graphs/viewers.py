"""The live views that a launch can open. Each has an argument of its name."""

import os
import shutil
from collections.abc import Callable
from typing import NamedTuple

from modevo_ros.errors import ModevoError
from modevo_ros.graphs.arguments import BOOLEAN, Argument, Values
from modevo_ros.graphs.process import Process, Role
from modevo_ros.graphs.robots import Robot
from modevo_ros.resources import resource


class Viewer(NamedTuple):
    """`start` takes the values, the robot and the task's family. It returns a process, a note on why not, or None."""

    argument: Argument
    start: Callable[[Values, Robot, str], Process | str | None]


def why_no_rviz() -> str | None:
    """Return the reason that rviz2 cannot start here, if there is one."""
    if not shutil.which("rviz2"):
        return "rviz2 is not installed"
    return None if os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY") else "there is no display"


def _rviz(values: Values, robot: Robot, family: str) -> Process | str | None:
    if values["rviz"] == "false":
        return None
    if reason := why_no_rviz():
        if values["rviz"] == "true":
            raise ModevoError(f"rviz:=true, but {reason}. Leave the argument out to run without it.")
        return f"Running without rviz: {reason}. `modevo replay` draws an episode."
    # Our nodes notice a dead launcher themselves; for rviz2, util-linux's setpriv asks the kernel to.
    tie = ("setpriv", "--pdeathsig", "TERM") if shutil.which("setpriv") else ()
    command = (*tie, "rviz2", "-d", str(resource("config", "rviz", f"{robot.layout or family}.rviz")))
    # Our simulator keeps its clock in the namespace. Any other simulator's is /clock.
    topics = ("tf", "tf_static", "clock") if robot.simulated else ("tf", "tf_static")
    remappings = {f"/{topic}": topic for topic in topics}
    return Process("rviz", "rviz2", {"use_sim_time": robot.simulated}, Role.SHOWS, remappings, command)


VIEWERS = {
    "rviz": Viewer(Argument("auto", "auto starts rviz2 if it and a display are there.", ("auto", *BOOLEAN)), _rviz),
}

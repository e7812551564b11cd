"""A launch's processes. The launch files and `modevo launch` both start exactly these."""

import json
import os
import shlex
import shutil
import signal
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum

from modevo_ros.errors import ModevoError
from modevo_ros.graphs.arguments import checked_speed, resolve, whole_number
from modevo_ros.graphs.families import FAMILIES
from modevo_ros.graphs.namespace import claim_namespace
from modevo_ros.resources import resource

LAUNCHER_VARIABLE = "MODEVO_LAUNCHER_PID"  # a node ends when this process does

Value = str | int | float | bool


class Role(Enum):
    LEADS = "the launch ends with it, and has its outcome"
    SERVES = "the launch fails if it ends"
    SHOWS = "the launch goes on without it"


@dataclass(frozen=True)
class Process:
    """A node. `executable` is one of scripts/, unless `command` gives another package's program."""

    name: str
    executable: str
    parameters: Mapping[str, Value] = field(default_factory=dict)
    role: Role = Role.SERVES
    remappings: Mapping[str, str] = field(default_factory=dict)
    command: tuple[str, ...] = ()

    def failure(self, status: int) -> str | None:
        """What to say when it ends by itself with this status (negative for a signal), if that is a failure."""
        if self.role is Role.SHOWS or (self.role is Role.LEADS and status == 0):
            return None
        how = f"was killed by signal {-status} ({signal.strsignal(-status)})" if status < 0 else "ended"
        return f"{self.name} {how}{f' with status {status}' if status > 0 else ''}, so the launch has failed."


@dataclass(frozen=True)
class Graph:
    processes: list[Process]
    namespace: str
    environment: dict[str, str]
    log_level: str
    notes: list[str]  # for the user, before anything starts

    def ros_arguments(self, process: Process) -> list[str]:
        """What follows `--ros-args`, but for the name and namespace."""
        # The launcher has the nodes' output. A log file for each as well would need a writable home.
        words = ["--log-level", self.log_level, "--disable-external-lib-logs"]
        for name, value in process.parameters.items():
            # ROS reads a value as YAML; in JSON's quotes, a text such as 007 or "a: b" stays that text.
            words += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
        for old, new in process.remappings.items():
            words += ["-r", f"{old}:={new}"]
        return words


def build_graph(launch: str, given: Mapping[str, str]) -> Graph:
    """Check the arguments, and claim a namespace for as long as this process lives."""
    values = _for_robot(resolve(launch, given))
    job, _, family = launch.partition("_")
    processes = [*_world(family, values), *(_evolving if job == "evolve" else _running)(launch, values)]
    viewer, notes = _viewer(family, values)
    # A robot's node is where the user put it, so a launch for it never moves aside.
    namespace = claim_namespace(values["namespace"] or ("" if values["robot"] == "sim" else "/"))
    if namespace != "/" and not values["namespace"]:
        notes.append(f"Another launch is running, so this one's topics and services are under {namespace}.")
    environment = {"ROS_AUTOMATIC_DISCOVERY_RANGE": values["discovery"].upper(), LAUNCHER_VARIABLE: str(os.getpid())}
    return Graph(processes + viewer, namespace, environment, values["log_level"], notes)


def _for_robot(values: dict[str, str]) -> dict[str, str]:
    """Refuse an argument that this robot would ignore, and give a profile's robot a task that it can do."""
    robot = values["robot"]
    if robot == "khepera" and not values["port"]:
        raise ModevoError("robot:=khepera needs port:=, such as /dev/ttyUSB0 or the one that `modevo emulate` prints.")
    for name in ("port", "driver"):
        if values.get(name) and robot != "khepera":
            raise ModevoError(f"{name}:= is for robot:=khepera, and robot is {robot}. Change one of them.")
    if robot in ("sim", "external") and values.get("armed") == "true":
        raise ModevoError(f"armed:=true has no effect on robot:={robot}. Name a robot, or arm your own driver.")
    if robot in ("sim", "external", "khepera"):
        return values
    from modevo_ros.tasks.roaming.profile import load_profile  # the other launches need only the standard library

    name = load_profile(robot, "robot").name
    if "config" in values:
        overrides = f"{shlex.quote(f'profile={robot}')} {values['overrides']}"
        return values | {"config": values["config"] or "avoid", "overrides": overrides}
    if values["controller"] != "khepera":
        return values
    if not resource("config", "champions", f"avoid_{name}.json").is_file():
        evolve = shlex.join(["modevo", "evolve", "avoid", f"profile={robot}"])
        raise ModevoError(f"No champion is shipped for {name}. Run `{evolve}`, and give its folder as controller:=.")
    return values | {"controller": f"avoid_{name}"}


def _world(family: str, values: dict[str, str]) -> list[Process]:
    robot, armed = values["robot"], values.get("armed") == "true"
    if robot == "external":
        return []
    if robot == "khepera":
        serial: dict[str, Value] = {"port": values["port"], "driver": values["driver"], "armed": armed}
        return [Process("khepera_driver", "khepera_driver", serial)]
    if robot != "sim":
        return [Process("robot_bridge", "robot_bridge", {"profile": robot, "armed": armed})]
    parameters = {"task": family, "task_file": values["task"], "backend": values["backend"]}
    return [Process(FAMILIES[family].simulator, "simulator", parameters)]


def _managing(launch: str, values: dict[str, str]) -> dict[str, Value]:
    return {
        "launch": launch,
        "task_file": values["task"],
        "episodes": whole_number(values, "episodes"),
        "speed": checked_speed(values["speed"]),
    }


def _evolving(launch: str, values: dict[str, str]) -> list[Process]:
    keys = [f"{key}={values[key]}" for key in ("seed", "generations", "population", "evaluator") if values[key]]
    parameters: dict[str, Value] = {
        **_managing(launch, values),
        "config": values["config"],
        "out": values["out"],
        "overrides": f"{values['overrides']} {shlex.join(keys)}".strip(),
        "workers": whole_number(values, "workers"),
    }
    return [
        Process("neural_controller", "neural_controller"),
        Process("evolution_manager", "evolution_manager", parameters, Role.LEADS),
    ]


def _running(launch: str, values: dict[str, str]) -> list[Process]:
    parameters: dict[str, Value] = {
        **_managing(launch, values),
        "overrides": values["overrides"],
        "seed": whole_number(values, "seed"),
    }
    return [
        Process("neural_controller", "neural_controller", {"controller": values["controller"]}),
        Process("examiner", "examiner", parameters, Role.LEADS),
    ]


def why_no_rviz() -> str | None:
    if not shutil.which("rviz2"):
        return "rviz2 is not installed"
    return None if os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY") else "there is no display"


def _viewer(family: str, values: dict[str, str]) -> tuple[list[Process], list[str]]:
    if values["rviz"] == "false":
        return [], []
    if reason := why_no_rviz():
        if values["rviz"] == "true":
            raise ModevoError(f"rviz:=true, but {reason}. Leave the argument out to run without it.")
        return [], [f"Running without rviz: {reason}. `modevo replay` draws an episode."]
    # Our nodes notice a dead launcher themselves; for rviz2, util-linux's setpriv asks the kernel to.
    tie = ("setpriv", "--pdeathsig", "TERM") if shutil.which("setpriv") else ()
    command = (*tie, "rviz2", "-d", str(resource("config", "rviz", f"{family}.rviz")))
    remappings = {f"/{topic}": topic for topic in ("tf", "tf_static", "clock")}
    return [Process("rviz", "rviz2", {"use_sim_time": values["robot"] == "sim"}, Role.SHOWS, remappings, command)], []

"""A launch's processes. The launch files and `modevo launch` both start exactly these."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace

from modevo_ros.graphs import LAUNCHER_VARIABLE
from modevo_ros.graphs.families import FAMILIES, MAIN_FAMILY, PLAIN_FAMILY, family_of
from modevo_ros.graphs.namespace import Claim, claim_namespace, discovery_environment
from modevo_ros.graphs.process import Process
from modevo_ros.graphs.resolving import Parent, job_of, resolve
from modevo_ros.graphs.viewers import VIEWERS


@dataclass(frozen=True)
class Graph:
    """The processes of one launch, with the namespace and the environment that they share."""

    processes: list[Process]
    claim: Claim
    environment: dict[str, str]  # for these processes alone
    log_level: str
    notes: list[str]  # for the user, before anything starts

    @property
    def namespace(self) -> str:
        return self.claim.namespace

    def ros_arguments(self, process: Process) -> list[str]:
        """Return the words that follow `--ros-args`, but for the name and namespace."""
        # The launcher has the nodes' output. A log file for each as well would need a writable home.
        words = ["--log-level", self.log_level, "--disable-external-lib-logs"]
        for name, value in process.parameters.items():
            # ROS reads a value as YAML; in JSON's quotes, a text such as 007 or "a: b" stays that text.
            words += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
        for old, new in process.remappings.items():
            words += ["-r", f"{old}:={new}"]
        return words

    def release(self) -> None:
        """Free the namespace, once all the processes have ended."""
        self.claim.lock.close()


def build_graph(launch: str, given: Mapping[str, str], parent: Parent | None = None) -> Graph:
    """Check a launch's arguments, claim its namespace, and return what to start."""
    job, preset = job_of(launch), launch.partition("_")[2]
    values, robot, namespace, notes = resolve(launch, given, parent or Parent())
    values = job.complete(values, robot, preset or MAIN_FAMILY)
    family = preset or family_of(job.task(values)) or PLAIN_FAMILY
    values["speed"] = values["speed"] or str(FAMILIES[family].speed)

    views = [viewer.start(values, robot, family) for viewer in VIEWERS.values()]
    notes += [view for view in views if isinstance(view, str)]
    processes = [*robot.processes(values, family, preset=bool(preset)), *job.processes(launch, values)]
    processes += [view for view in views if isinstance(view, Process)]
    if values["use_sim_time"]:
        clock = {"use_sim_time": values["use_sim_time"] == "true"}
        processes = [replace(process, parameters={**process.parameters, **clock}) for process in processes]

    environment = discovery_environment(values["discovery"]) | {LAUNCHER_VARIABLE: str(os.getpid())}
    # A robot's node is where the user put it, so a launch for it never moves aside.
    claim = claim_namespace(namespace or ("" if robot.simulated else "/"))
    if claim.namespace != (namespace or "/"):
        notes.append(f"Another launch is running, so this one's topics and services are under {claim.namespace}.")
    return Graph(processes, claim, environment, values["log_level"], notes)

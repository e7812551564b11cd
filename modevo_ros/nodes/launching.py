"""A graph as a description for `ros2 launch`, which leaves a launch file that includes it undisturbed."""

import functools
import os
import shlex
import sys
from typing import Any

from launch.actions import (
    DeclareLaunchArgument,
    EmitEvent,
    GroupAction,
    LogInfo,
    OpaqueFunction,
    UnsetLaunchConfiguration,
)
from launch.events.process import ShutdownProcess
from launch.launch_description import LaunchDescription
from launch.logging import get_logger
from launch_ros.actions import Node

from modevo_ros.errors import ModevoError
from modevo_ros.graphs.graph import Graph, build_graph
from modevo_ros.graphs.process import Process, Role
from modevo_ros.graphs.resolving import arguments_of
from modevo_ros.nodes.including import read_inclusion


def launch_description(launch: str) -> Any:
    """Return the description of the launch with this name, such as `run` or `evolve_khepera`."""
    declarations = [
        DeclareLaunchArgument(name, default_value=argument.default, description=argument.description)
        for name, argument in arguments_of(launch).items()
    ]
    # The declarations serve --show-args. They come last and in a group, so that nobody takes a default for a choice.
    return LaunchDescription([OpaqueFunction(function=_start, args=[launch]), GroupAction(declarations)])


def _start(context: Any, launch: str) -> list[Any]:
    given, parent, alone = read_inclusion(context)
    try:
        graph = build_graph(launch, given, parent)
    except ModevoError as error:
        _fail(f"{launch} has not started: {error}", alone=alone)
        return []
    # The graph has taken in the parent's parameters. Passed on to the nodes too, they would beat the arguments.
    nodes = GroupAction([UnsetLaunchConfiguration("global_params"), *_Nodes(graph, alone=alone).running.values()])
    return [*(LogInfo(msg=note) for note in graph.notes), nodes]


def _fail(message: str, *, alone: bool) -> None:
    """Raise the error if our launch file was started alone, and otherwise log it.

    Only an exception gives `ros2 launch` a non-zero status, but it would also shut a parent down.
    """
    if alone:
        raise ModevoError(message)
    get_logger("modevo_ros").error(message)


class _Nodes:
    """A graph's node actions, which end together. `running` has those that have not ended, by name."""

    def __init__(self, graph: Graph, *, alone: bool) -> None:
        self._graph, self._alone, self._ending = graph, alone, False
        self.running = {process.name: self._action(process) for process in graph.processes}

    def _action(self, process: Process) -> Any:
        if process.command:
            program: dict[str, Any] = {"executable": process.command[0], "arguments": process.command[1:]}
        else:
            # `ros2` is often the system's Python. The scripts find an active virtual environment's by themselves.
            python = None if "VIRTUAL_ENV" in os.environ else shlex.quote(sys.executable)
            program = {"package": "modevo_ros", "executable": process.executable, "prefix": python}
        return Node(
            **program,
            name=process.name,
            exec_name=process.name,
            namespace=self._graph.namespace,
            ros_arguments=self._graph.ros_arguments(process),
            additional_env=self._graph.environment,
            output="both",
            on_exit=functools.partial(self._on_exit, process),
        )

    def _on_exit(self, process: Process, event: Any, context: Any) -> Any:
        del self.running[process.name]
        if not self.running:
            self._graph.release()
        if context.is_shutdown or self._ending or process.role is Role.SHOWS:
            return None
        self._ending = True
        if failure := process.failure(event.returncode):
            _fail(failure, alone=self._alone)
        return EmitEvent(event=ShutdownProcess(process_matcher=lambda action: action in self.running.values()))

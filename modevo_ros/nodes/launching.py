"""A graph as a description for `ros2 launch`."""

import os
import shlex
import sys
from pathlib import Path
from typing import Any

from launch.actions import DeclareLaunchArgument, EmitEvent, LogInfo, OpaqueFunction
from launch.events import Shutdown
from launch.launch_description import LaunchDescription
from launch_ros.actions import Node

from modevo_ros.errors import ModevoError
from modevo_ros.graphs.arguments import arguments_of, parse_words
from modevo_ros.graphs.graph import Graph, Process, Role, build_graph


def launch_description(launch: str) -> Any:
    declarations = [
        DeclareLaunchArgument(name, default_value=argument.default, description=argument.description)
        for name, argument in arguments_of(launch).items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=_start, args=[launch])])


def _start(context: Any, launch: str) -> list[Any]:
    given = {name: context.launch_configurations[name] for name in arguments_of(launch)}
    if any(Path(word).name == f"{launch}.launch.py" for word in sys.argv):
        # No other launch file includes this one, so all arguments are meant for it, and a misspelt one is refused.
        given |= {name: value for name, value in parse_words(context.argv).items() if not name.startswith("launch-")}
    graph = build_graph(launch, given)
    return [*(LogInfo(msg=note) for note in graph.notes), *(_node(graph, process) for process in graph.processes)]


def _node(graph: Graph, process: Process) -> Any:
    def on_exit(event: Any, context: Any) -> Any:
        if context.is_shutdown:
            return None
        if failure := process.failure(event.returncode):
            raise ModevoError(failure)  # only an exception makes `ros2 launch` exit with a non-zero status
        return EmitEvent(event=Shutdown(reason=f"{process.name} has finished")) if process.role is Role.LEADS else None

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
        namespace=graph.namespace,
        ros_arguments=graph.ros_arguments(process),
        additional_env=graph.environment,
        output="both",
        on_exit=on_exit,
    )

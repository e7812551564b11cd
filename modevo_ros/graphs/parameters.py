"""ROS parameter files, read as values for a launch's arguments.

The launcher reads them, and the nodes get only the outcome. Left to ROS, a section that names a node could beat an
explicit argument, and a parameter could not choose which nodes start.
"""

import re
import shlex
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from modevo_ros.errors import ModevoError, suggest
from modevo_ros.files.reading import read_yaml
from modevo_ros.graphs.arguments import UNSET, Values

_SECTION = "ros__parameters"
_ARGUMENT_OF = {"task_file": "task", "profile": "robot"}  # where a node's parameter has another name
_ARGUMENT_ONLY = {"namespace": "namespace", "params_file": "params_file", "controller_json": "controller"}
_NOT_SETTINGS = ("launch", "held_by", "start_type_description_service")  # `ros2 param dump` writes these too


class Parameter(NamedTuple):
    """One value of a parameter file, or of a parent's `SetParameter`."""

    nodes: str  # such as /tb1/examiner, where * stands for any one name and ** for any number of them
    name: str
    value: Any
    place: str  # for messages

    @property
    def argument(self) -> str:
        """The name of the launch argument that it stands in for, if there is one."""
        return _ARGUMENT_OF.get(self.name, self.name)

    @property
    def names_its_node(self) -> bool:
        """Whether it is addressed to a node by name, and not by a wildcard."""
        return not self.nodes.endswith("*")

    def addresses(self, node: str) -> bool:
        """Return whether it is for the node with this full name."""
        wildcards = {"*": r"/\w+", "**": r"(/\w+)*"}
        pattern = "".join(wildcards.get(part, f"/{re.escape(part)}") for part in self.nodes.split("/") if part)
        return bool(re.fullmatch(pattern, node))


def read_parameters(path: str, namespace: str = "") -> list[Parameter]:
    """Return a file's parameters. Each also addresses its node under `namespace`, as in Nav2's `params_file`."""
    parameters = list(_parameters_in(read_yaml(Path(path).expanduser()), "", path))
    return [*(parameter._replace(nodes=namespace + parameter.nodes) for parameter in parameters), *parameters]


def _parameters_in(section: Any, nodes: str, place: str) -> Iterator[Parameter]:
    if not isinstance(section, dict) or (_SECTION in section and not nodes):
        raise ModevoError(
            f"{place}: is not a ROS parameter file, which has each value under a node's name (or /**) and "
            f"`{_SECTION}:`. Give a run's config as config:=."
        )
    for key, content in section.items():
        if key != _SECTION:
            yield from _parameters_in(content, f"{nodes}/{key}", key.place)
        elif isinstance(content, dict):
            yield from (Parameter(nodes, str(name), value, name.place) for name, value in content.items())
        elif content is not None:
            raise ModevoError(f"{key.place}: `{_SECTION}` has no `name: value` lines. Indent them under it.")


def parameters_for(sources: Sequence[Sequence[Parameter]], namespace: str, nodes: Collection[str]) -> list[Parameter]:
    """Return the parameters that these nodes get, one for each argument.

    A later source wins. Within one, a section that names its node beats a wildcard.
    """
    full_names = [f"{namespace.rstrip('/')}/{node}" for node in nodes]
    chosen: dict[str, Parameter] = {}
    for source in sources:
        ours = [parameter for parameter in source if _is_set(parameter) and any(map(parameter.addresses, full_names))]
        named: dict[str, Parameter] = {}
        for parameter in ours:
            if parameter.names_its_node:
                _check_agreement(named.get(parameter.argument, parameter), parameter)
                named[parameter.argument] = parameter
        chosen |= {parameter.argument: parameter for parameter in ours} | named
    return list(chosen.values())


def _is_set(parameter: Parameter) -> bool:
    return parameter.value not in ("", None, UNSET) and parameter.name not in _NOT_SETTINGS


def _check_agreement(first: Parameter, second: Parameter) -> None:
    if first.value != second.value and Path(first.nodes).name != Path(second.nodes).name:
        raise ModevoError(
            f"{second.place}: {second.name} is {second.value}, but {first.value} at {first.place}. "
            "The nodes of a launch share one value, so keep one of the two."
        )


def as_arguments(
    parameters: Sequence[Parameter], usable: Collection[str], given: Collection[str], expand: Callable[[str], str]
) -> Values:
    """Return the values that `parameters` have for those of the `usable` arguments that were not `given`.

    Any other is refused, unless a wildcard leaves open that it is meant for someone else's nodes. `expand` replaces
    the substitutions in a text.
    """
    values = {}
    for parameter in parameters:
        name, place = parameter.argument, parameter.place
        if _ARGUMENT_ONLY.get(name, name) in given:
            continue
        if name in _ARGUMENT_ONLY:
            raise ModevoError(f"{place}: {name} cannot be a parameter of a launch. Give {_ARGUMENT_ONLY[name]}:=.")
        if name in usable:
            values[name] = _as_text(parameter, expand)
        elif parameter.names_its_node:
            raise ModevoError(f"{place}: {parameter.name} has no effect on this launch. {suggest(name, usable)}")
    return values


def _as_text(parameter: Parameter, expand: Callable[[str], str]) -> str:
    value = parameter.value
    if isinstance(value, dict):
        raise ModevoError(f"{parameter.place}: {parameter.name} is a section; expected one value, as an argument has.")
    return shlex.join(expand(str(word)) for word in value) if isinstance(value, list | tuple) else expand(str(value))

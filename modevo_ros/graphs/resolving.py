"""The value of each of a launch's arguments, from all the places that can give one.

The first of these wins: an explicit argument, a parent's launch configuration, `params_file`, a parent's parameters
and the default. Only the first can arm a robot.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from modevo_ros.errors import ModevoError, suggest
from modevo_ros.graphs.arguments import COMMON, CONFIG_KEYS, Argument, Values, checked_choices
from modevo_ros.graphs.families import FAMILIES
from modevo_ros.graphs.jobs import JOBS, Job
from modevo_ros.graphs.namespace import join_namespaces
from modevo_ros.graphs.parameters import Parameter, as_arguments, parameters_for, read_parameters
from modevo_ros.graphs.robots import ROBOT, ROBOT_ARGUMENTS, ROBOTS, Robot, choose_robot
from modevo_ros.graphs.viewers import VIEWERS

LAUNCHES = (*JOBS, *(f"{job}_{family}" for family in FAMILIES for job in ("evolve", "run")))


@dataclass(frozen=True)
class Parent:
    """What a launch file that includes ours has in force, beside the arguments that it passes.

    Attributes:
        namespace: The one that it pushed.
        configurations: Its launch configurations.
        parameters: In order, the path of each `SetParametersFromFile`, and the name and value of each `SetParameter`.
        expand: Replaces substitutions, such as `$(find-pkg-share NAME)`, in a parameter's text.
    """

    namespace: str = ""
    configurations: Mapping[str, str] = field(default_factory=dict)
    parameters: Sequence[str | tuple[str, Any]] = ()
    expand: Callable[[str], str] = str


class Resolved(NamedTuple):
    """A launch's arguments, once every source of values has been taken into account."""

    values: Values  # of every argument
    robot: Robot
    namespace: str  # absolute, or empty if nobody chose one
    notes: list[str]  # for the user


def job_of(launch: str) -> Job:
    """Return the job of a launch such as `run_khepera`, or raise `ModevoError` if there is no such launch."""
    if launch not in LAUNCHES:
        raise ModevoError(f"'{launch}' is not a launch. {suggest(launch, LAUNCHES)}")
    return JOBS[launch.partition("_")[0]]


def arguments_of(launch: str) -> dict[str, Argument]:
    """Return all the arguments of a launch, by name."""
    viewers = {name: viewer.argument for name, viewer in VIEWERS.items()}
    return {**job_of(launch).arguments, "robot": ROBOT, **ROBOT_ARGUMENTS, **viewers, **COMMON}


def resolve(launch: str, given: Mapping[str, str], parent: Parent) -> Resolved:
    """Return every argument's value, and refuse a `given` one that is unknown or would have no effect."""
    arguments, job = arguments_of(launch), job_of(launch)
    if unknown := [name for name in given if name not in arguments]:
        raise ModevoError(f"{launch} has no argument '{unknown[0]}'. {suggest(unknown[0], arguments)}")
    explicit = checked_choices({name: value for name, value in given.items() if value}, arguments)
    inherited = {name: value for name, value in parent.configurations.items() if value and name not in given}
    if parent.namespace:  # a parent usually pushes its own `namespace`, which must not count twice
        inherited.pop("namespace", None)
    chosen = {name: value for name, value in inherited.items() if name in arguments} | explicit

    namespace = join_namespaces(parent.namespace, chosen.get("namespace", ""))
    own_file = read_parameters(chosen["params_file"], namespace) if "params_file" in chosen else []
    sources = [*map(_parameters_of, parent.parameters), own_file]
    robot_name = chosen.get("robot") or _value_in("robot", sources, namespace, job, parent) or ROBOT.default
    controller = chosen.get("controller") or _value_in("controller", sources, namespace, job, parent)
    robot = job.robot_for(choose_robot(robot_name), controller)
    _refuse_unused(explicit, robot, robot_name)

    usable = [name for name in arguments if name not in ROBOT_ARGUMENTS or name in robot.takes]
    parameters = parameters_for(sources, namespace, (*job.nodes, *robot.nodes))
    overridden = {word.partition("=")[0] for word in chosen.get("overrides", "").split()}.intersection(CONFIG_KEYS)
    offered = as_arguments(parameters, usable, {*chosen, *overridden}, parent.expand) | chosen

    notes = _unused_in(own_file, parameters, usable, chosen.get("params_file"))
    if "armed" in usable and "armed" not in explicit and offered.pop("armed", "").lower() == "true":
        notes.append(
            "The robot is not armed: `armed` is true only in a parameter or a parent's launch configuration. "
            "Give armed:=true to this launch itself, or call the `arm` service."
        )
    values = {name: argument.default for name, argument in arguments.items()}
    values |= checked_choices({name: value for name, value in offered.items() if name in usable}, arguments)
    return Resolved(values | {"robot": robot_name}, robot, namespace, notes)


def _parameters_of(entry: str | tuple[str, Any]) -> list[Parameter]:
    return read_parameters(entry) if isinstance(entry, str) else [Parameter("/**", *entry, "SetParameter")]


def _value_in(argument: str, sources: list[list[Parameter]], namespace: str, job: Job, parent: Parent) -> str:
    """Return what the parameters give for an argument, as the bridge's `profile` does for `robot`; or else nothing."""
    nodes = [*job.nodes, *(node for robot in ROBOTS for node in robot.nodes)]
    naming = [[parameter for parameter in source if parameter.argument == argument] for source in sources]
    values = as_arguments(parameters_for(naming, namespace, nodes), [argument], [], parent.expand)
    return values.get(argument, "")


def _refuse_unused(explicit: Values, robot: Robot, robot_name: str) -> None:
    for name, argument in ROBOT_ARGUMENTS.items():
        if name not in robot.takes and explicit.get(name, argument.default) != argument.default:
            others = " or ".join(other.label for other in ROBOTS if name in other.takes)
            raise ModevoError(
                f"{name}:= is for {others}, and has no effect on robot:={robot_name}. Change one of them."
            )


def _unused_in(file: list[Parameter], taken: list[Parameter], usable: list[str], path: str | None) -> list[str]:
    """Return a note on the parameters in `params_file` that have no effect. Other nodes may share the file."""
    places = {parameter.place for parameter in file}
    ours = [parameter for parameter in taken if parameter.place in places]
    if path and not ours:
        return [f"{path} has no parameter for this launch's nodes. Check their names and namespace."]
    if unused := [parameter.name for parameter in ours if parameter.argument not in usable]:
        return [f"{path}: this launch has no use for {', '.join(unused)}. A task's settings go in `overrides`."]
    return []

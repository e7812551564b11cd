"""Tell what was passed to a launch file from what its parent merely has in force.

To launch, both are launch configurations, which an include also leaves behind for all that follows it. But a parent's
own `armed`, or one that was passed to the include before, must not move this robot.
"""

import traceback
from typing import Any, NamedTuple

from launch.actions import IncludeLaunchDescription
from launch.frontend.parse_substitution import parse_substitution
from launch.substitutions import LaunchConfiguration
from launch.utilities import normalize_to_list_of_substitutions, perform_substitutions

from modevo_ros.graphs.arguments import Values
from modevo_ros.graphs.resolving import Parent

_LEFT_BEHIND = "modevo_ros_left_behind"  # in the context: the arguments that our earlier includes were passed
_FOR_LAUNCH = ("launch-prefix", "launch-prefix-filter", "emulate_tty", "sigterm_timeout", "sigkill_timeout")


class Inclusion(NamedTuple):
    """How our launch file was included: the arguments that it was passed, and what its parent has in force."""

    given: Values
    parent: Parent
    alone: bool  # `ros2 launch` was given this very file, so there is no parent


def read_inclusion(context: Any) -> Inclusion:
    """Return how the launch file that is being visited was included."""
    configurations, include = context.launch_configurations, _current_include()
    passed = {_text(context, name): value for name, value in (include.launch_arguments if include else ())}
    given = {name: configurations[name] for name in passed if name not in _FOR_LAUNCH}

    left_behind = context.get_locals_as_dict().get(_LEFT_BEHIND, {})
    typed = dict(word.split(":=", 1) for word in context.argv if ":=" in word)
    inherited = {
        name: typed.get(name, "") if left_behind.get(name) == value else value for name, value in configurations.items()
    }
    for_us_alone = {name: value for name, value in given.items() if not _is_handed_on(context, name, passed[name])}
    context.extend_globals({_LEFT_BEHIND: left_behind | for_us_alone})

    parent = Parent(
        configurations.get("ros_namespace", ""),
        inherited,
        configurations.get("global_params", ()),
        lambda text: _text(context, parse_substitution(text)) if "$(" in text else text,
    )
    root = getattr(context.locals.event, "launch_description", None)
    return Inclusion(given, parent, alone=root is not None and root.entities == [include])


def _current_include() -> Any:
    """Return the innermost include that is being visited, or None. The context has no record of it.

    launch visits actions by recursion, so it is on the call stack. Without it, nothing counts as passed: the arguments
    are then inherited, and cannot arm a robot.
    """
    entities = (frame.f_locals.get("entity") for frame, _ in traceback.walk_stack(None))
    return next((entity for entity in entities if isinstance(entity, IncludeLaunchDescription)), None)


def _is_handed_on(context: Any, name: str, value: Any) -> bool:
    """Return whether an argument's value is the parent's own launch configuration of that name."""
    parts = normalize_to_list_of_substitutions(value)
    return any(isinstance(part, LaunchConfiguration) and _text(context, part.variable_name) == name for part in parts)


def _text(context: Any, substitutions: Any) -> str:
    return perform_substitutions(context, normalize_to_list_of_substitutions(substitutions))

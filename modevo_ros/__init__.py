"""Evolve small modular neural controllers and put them on robots."""

import pkgutil
from typing import TYPE_CHECKING, Any

from modevo_ros.errors import ModevoError

if TYPE_CHECKING:
    from modevo_ros.api import evaluate, evolve, study
    from modevo_ros.envs.making import make_env, make_vec_env
    from modevo_ros.networks.controller import Controller, load_controller
    from modevo_ros.runs.archive import load_archive
    from modevo_ros.runs.problem import Problem

__version__ = "0.2.0"
__all__ = [
    "Controller",
    "ModevoError",
    "Problem",
    "evaluate",
    "evolve",
    "load_archive",
    "load_controller",
    "make_env",
    "make_vec_env",
    "study",
]

# Imported at first use, so that `modevo --help` and launch files do not wait for numba.
_HOMES = {
    "Controller": "networks.controller",
    "load_controller": "networks.controller",
    "load_archive": "runs.archive",
    "Problem": "runs.problem",
    "evaluate": "api",
    "evolve": "api",
    "make_env": "envs.making",
    "make_vec_env": "envs.making",
    "study": "api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return pkgutil.resolve_name(f"{__name__}.{_HOMES[name]}:{name}")

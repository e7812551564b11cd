"""Find an environment in Gymnasium's registry. A module is imported for it only if the user has typed its name."""

import dataclasses
import functools
import importlib
import pickle
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from modevo_ros.errors import ModevoError, suggest
from modevo_ros.files.overrides import leaves
from modevo_ros.files.schema import SettingError

_TYPED: set[str] = set()  # each `env` of the form module:Name-v0 that this process has had from the user directly


def import_gymnasium() -> ModuleType:
    """Return the `gymnasium` module, or raise `ModevoError` with the way to install it."""
    try:
        return importlib.import_module("gymnasium")
    except ModuleNotFoundError as error:
        if error.name != "gymnasium":
            raise
        raise ModevoError("This needs Gymnasium. Run `pip install '.[gym]'` in a clone of modevo_ros.") from None


def allow_imports(overrides: Mapping[str, Any]) -> None:
    """Let each `env` in these nested overrides import its module. Only what the user types may come here."""
    for key, value in leaves(overrides):
        if key.rpartition(".")[2] == "env":
            _TYPED.update(map(str, value if isinstance(value, list) else [value]))  # a study's grid has a list


def find_spec(env: str) -> Any:
    """Return the `EnvSpec` of an `env` such as `Pendulum-v1` or `module:Name-v0`, or raise `SettingError`."""
    registry, (module, _, name) = import_gymnasium().registry, env.rpartition(":")
    if module and env in _TYPED:
        _import(module)
    if name in registry:
        return registry[name]
    if module and env not in _TYPED:
        fix = f"If you trust that module, add env={env} to the command. A launch needs a task file for it"
        raise SettingError("env", f"is '{env}', and a file may not import code. {fix}.")
    versions = sorted(known for known in registry if known.rpartition("-v")[0].lower() == name.lower())
    fix = suggest(name, versions[-1:] or registry)
    fix = fix if fix.startswith("Did") else "`gymnasium.pprint_registry()` lists those that are."
    raise SettingError("env", f"is '{env}', which is not registered. {fix} For one of your own, write env=MODULE:NAME.")


def _import(module: str) -> None:
    if (here := str(Path.cwd())) not in sys.path:  # as `python -m` would have it; the `modevo` script does not
        sys.path.append(here)
    try:
        importlib.import_module(module)
    except Exception as error:
        raise SettingError(
            "env", f"names a module that cannot be imported ({type(error).__name__}: {error})."
        ) from None


def is_gymnasiums_own(spec: Any) -> bool:
    """Return whether an environment comes with Gymnasium, so that it runs no code of a user's."""
    return str(spec.entry_point).startswith("gymnasium.envs.") and not spec.additional_wrappers


def registration_of(spec: Any) -> Callable[[], None]:
    """Return a call that registers this environment in another process, even one from a script or a notebook."""
    import cloudpickle  # Gymnasium brings it

    if str(spec.entry_point).startswith("__main__:"):
        spec = dataclasses.replace(spec, entry_point=getattr(sys.modules["__main__"], spec.entry_point.split(":")[1]))
    try:
        return functools.partial(_register, cloudpickle.dumps(spec))
    except (pickle.PicklingError, TypeError) as error:
        raise ModevoError(f"{spec.id} cannot be sent to a worker ({error}). Move its class into a module.") from None


def _register(pickled: bytes) -> None:
    spec = pickle.loads(pickled)
    import_gymnasium().registry[spec.id] = spec

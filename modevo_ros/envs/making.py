"""`make_env` and `make_vec_env`. They import Gymnasium only when called, so that they can say how to install it."""

import os
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

from modevo_ros.errors import ModevoError, suggest
from modevo_ros.files.overrides import Overrides, merge, nested
from modevo_ros.files.schema import plain
from modevo_ros.resources import shipped
from modevo_ros.runs.config import RUN_KEYS, choose_config
from modevo_ros.tasks.catalog import OwnCode, parse_task
from modevo_ros.tasks.gym.registry import import_gymnasium
from modevo_ros.tasks.seeds import Purpose
from modevo_ros.tasks.stage_world import NativeWorld
from modevo_ros.tasks.task import Task

if TYPE_CHECKING:
    from gymnasium import Env
    from gymnasium.vector import VectorEnv

MAX_ENVS = 100_000

Name = str | os.PathLike[str] | None


def make_env(
    name: Name = None,
    overrides: Overrides = (),
    *,
    backend: str | None = None,
    task: OwnCode = None,
    test: bool = False,
) -> "Env[Any, Any]":
    """Return a task as a `gymnasium.Env`, whose rewards over an episode add up to the task's fitness.

    Args:
        name: A config, as `evolve` takes it. The task is as the config has it before any of its stages.
        overrides: Settings of the task, as in `{"arena.cylinders": 3}`.
        backend: One of the task's worlds, such as "pybullet". By default the one that a search uses. A shipped
            recipe's `variation` is made for that one, and is left out in any other.
        task: A task of your own, as `evolve` takes it.
        test: Give the test protocol in place of the training task. After `reset(seed=N)`, its episodes are those of
            `evaluate(..., seed=N)`, in order. Training never meets them.
    """
    gymnasium, layer = import_gymnasium(), nested(overrides)
    from modevo_ros.envs.single import TaskEnv

    chosen, purpose = _choose(name, layer, task, backend, test)
    env = TaskEnv(chosen, backend, purpose)
    arguments = {"name": name, "overrides": plain(layer), "backend": backend, "task": task, "test": test}
    env.spec = gymnasium.envs.registration.EnvSpec(f"modevo_ros/{chosen.name}", "modevo_ros:make_env", kwargs=arguments)
    return env


def make_vec_env(
    name: Name = None,
    overrides: Overrides = (),
    *,
    num_envs: int = 32,
    autoreset_mode: Any = "NextStep",
    backend: str | None = None,
    task: OwnCode = None,
    test: bool = False,
) -> "VectorEnv[Any, Any, Any]":
    """Return `num_envs` of the environments that `make_env` gives, as a `gymnasium.vector.VectorEnv`.

    In the native world, one call to a kernel steps 32 of them. `autoreset_mode` is a `gymnasium.vector.AutoresetMode`,
    or its value: "NextStep", "SameStep" or "Disabled".
    """
    vector = import_gymnasium().vector
    from modevo_ros.envs.single import TaskEnv
    from modevo_ros.envs.vector import KernelVectorEnv

    if not (isinstance(num_envs, Integral) and 1 <= num_envs <= MAX_ENVS):
        raise ModevoError(f"num_envs is {num_envs!r}; it must be a whole number from 1 to {MAX_ENVS:,}.")
    modes = {mode.value: mode for mode in vector.AutoresetMode}
    if not (mode := modes.get(getattr(autoreset_mode, "value", autoreset_mode))):
        raise ModevoError(f"autoreset_mode is {autoreset_mode!r}, which is not known. {suggest(autoreset_mode, modes)}")
    chosen, purpose = _choose(name, nested(overrides), task, backend, test)
    if chosen.world_class(backend) is NativeWorld:
        return KernelVectorEnv(chosen, int(num_envs), purpose, mode)
    return vector.SyncVectorEnv([lambda: TaskEnv(chosen, backend, purpose)] * num_envs, autoreset_mode=mode)


def _choose(name: Name, layer: dict[str, Any], task: OwnCode, backend: str | None, test: bool) -> tuple[Task, Purpose]:
    if unused := [key for key in layer if key in RUN_KEYS and key not in ("task", *["test"] * test)]:
        raise ModevoError(f"{unused[0]} has no effect on an environment, which is only the task. Remove it.")
    config = choose_config(name, layer, task)
    if test:
        return config.protocol, Purpose.TEST
    if backend in (None, config.task.training_world) or not _is_shipped(name):
        return config.task, Purpose.TRAINING
    settings = {key: value for key, value in config.task.to_plain().items() if key != "variation"}
    return parse_task(merge(settings, layer), "the overrides"), Purpose.TRAINING


def _is_shipped(name: Name) -> bool:
    return isinstance(name, str) and name in shipped() and not Path(name).is_file()

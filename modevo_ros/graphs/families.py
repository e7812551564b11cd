"""The robots that have launch files."""

from typing import NamedTuple

from modevo_ros.errors import ModevoError


class Family(NamedTuple):
    """What `evolve_NAME` and `run_NAME` share. NAME is also their default config, champion and rviz layout."""

    simulator: str  # the node's name
    tasks: tuple[str, ...]
    speed: float  # ours: simulated seconds a second that a person can follow


FAMILIES = {
    "khepera": Family("khepera_arena", ("khepera", "avoid", "discriminate"), 3.0),
    "cartpole": Family("cartpole", ("cartpole", "double_pole"), 1.0),
    "blimp": Family("blimp", ("blimp",), 5.0),
}
LAUNCHES = tuple(f"{job}_{family}" for family in FAMILIES for job in ("evolve", "run"))


def check_family(launch: str, task: str, source: str) -> None:
    """Refuse a task that belongs to another robot's launch files. A user's own task suits any."""
    job, _, own = launch.partition("_")
    for name, family in FAMILIES.items():
        if own and name != own and task in family.tasks:
            raise ModevoError(f"{source}: is for the task {task}, which {launch} does not run. Launch {job}_{name}.")

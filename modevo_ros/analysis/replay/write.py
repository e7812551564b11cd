"""Write the replay that a file's ending asks for, of any task in any world."""

import os
from collections.abc import Iterator
from pathlib import Path

from modevo_ros.analysis.replay.record import Recording, record
from modevo_ros.errors import ModevoError
from modevo_ros.files.outputs import write_outputs
from modevo_ros.files.tables import csv_text
from modevo_ros.networks.controller import Controller
from modevo_ros.networks.ports import names
from modevo_ros.runs.protocol import MAX_EPISODES, seed_for_test, unseen_seeds
from modevo_ros.runs.unused import check_episodes_differ
from modevo_ros.tasks.tally import Tally
from modevo_ros.tasks.task import Task
from modevo_ros.tasks.world import World

ENDINGS = (".gif", ".png", ".csv")


def replay(
    controller: Controller,
    task: Task,
    out: str | os.PathLike[str],
    *,
    backend: str | None = None,
    seed: int | None = None,
    episode: int = 1,
    force: bool = False,
) -> Tally:
    """Write the `episode`th (from 1) of the test episodes that `evaluate` plays for `seed`, and return its tally.

    Only with `force` does it replace a file that is not its own unchanged output.
    """
    path = Path(out).expanduser()
    ending = path.suffix.lower()
    if ending not in ENDINGS:
        raise ModevoError(f"{out}: the name must end in .gif (an animation), .png (a picture) or .csv (a trace).")
    if not 1 <= episode <= MAX_EPISODES:
        raise ModevoError(f"episode is {episode}; it must be from 1 to {MAX_EPISODES:,}.")
    check_episodes_differ(task, seed=seed, episode=episode)
    backend, seed = backend or task.training_world, seed_for_test(controller, seed)
    episode_seed = int(unseen_seeds(seed, episode)[-1])
    with task.open_world(backend) as world:
        if ending == ".csv":
            content: str | bytes = _trace(world, controller, episode_seed)
        else:
            title = f"{task.name}, {backend}, seed {seed}" + (f", episode {episode}" if episode > 1 else "")
            content = _picture(record(world, controller, episode_seed), title, animated=ending == ".gif")
        write_outputs(path, {path.name: content}, force=force)
        return world.tally()


def _picture(recording: Recording, title: str, *, animated: bool) -> bytes:
    from modevo_ros.analysis.replay.film import Film  # a trace needs no Pillow

    film = Film(recording, title)
    return film.gif() if animated else film.png()


def _trace(world: World, controller: Controller, seed: int) -> str:
    """Return a row for each step: what was sensed and done there, then the robot's position and the measures after."""
    task = world.task
    controller.reset()
    first = world.reset(seed)
    ours = [
        "step",
        *(f"in_{name}" for name in names(task.inputs)),
        *(f"out_{name}" for name in names(task.outputs)),
        *(f"module_{name}" for name in controller.winners()),
        *(("x", "y", "z") if world.position() is not None else ()),
    ]

    def rows() -> Iterator[list[float]]:
        observation = first
        while not world.done:
            sensed, action = observation, controller.step(observation)
            observation, tally = world.step(action), world.tally()
            after = (*(world.position() or ()), *(tally[name] for name in task.measures))
            yield list(map(float, (tally.steps, *sensed, *action, *controller.winners().values(), *after)))

    return csv_text([*ours, *(f"measure_{name}" if name in ours else name for name in task.measures)], rows())

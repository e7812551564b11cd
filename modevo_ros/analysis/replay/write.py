"""Write the replay that a file's ending asks for, of any task in any world."""

import csv
import io
import os
from pathlib import Path

from modevo_ros.analysis.replay.record import Recording, record
from modevo_ros.errors import ModevoError
from modevo_ros.files.writing import write_file
from modevo_ros.networks.controller import Controller
from modevo_ros.networks.ports import names
from modevo_ros.runs.protocol import MAX_EPISODES, seed_for_test, unseen_seeds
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
) -> Tally:
    """Write the `episode`th (from 1) of the test episodes that `evaluate` plays for `seed`, and give its tally."""
    path = Path(out).expanduser()
    ending = path.suffix.lower()
    if ending not in ENDINGS:
        raise ModevoError(f"{out}: the name must end in .gif (an animation), .png (a picture) or .csv (a trace).")
    if not 1 <= episode <= MAX_EPISODES:
        raise ModevoError(f"episode is {episode}; it must be from 1 to {MAX_EPISODES:,}.")
    backend, seed = backend or task.training_world, seed_for_test(controller, seed)
    episode_seed = int(unseen_seeds(seed, episode)[-1])
    with task.open_world(backend) as world:
        if ending == ".csv":
            write_file(path, _trace(world, controller, episode_seed))
        else:
            title = f"{task.name}, {backend}, seed {seed}" + (f", episode {episode}" if episode > 1 else "")
            write_file(path, _picture(record(world, controller, episode_seed), title, animated=ending == ".gif"))
        return world.tally()


def _picture(recording: Recording, title: str, *, animated: bool) -> bytes:
    from modevo_ros.analysis.replay.film import Film  # a trace needs no Pillow

    film = Film(recording, title)
    return film.gif() if animated else film.png()


def _trace(world: World, controller: Controller, seed: int) -> str:
    """A row for each step: what was sensed and done there, then the robot's position and the measures after it."""
    task, text = world.task, io.StringIO()
    table = csv.writer(text, lineterminator="\n")
    controller.reset()
    observation = world.reset(seed)
    drawn = world.position() is not None
    table.writerow(
        [
            "step",
            *(f"in_{name}" for name in names(task.inputs)),
            *(f"out_{name}" for name in names(task.outputs)),
            *(f"module_{name}" for name in controller.winners()),
            *(("x", "y", "z") if drawn else ()),
            *task.measures,
        ]
    )
    while not world.done:
        sensed, action = observation, controller.step(observation)
        observation = world.step(action)
        step, *measures = world.tally().values()
        values = (*sensed, *action, *controller.winners().values(), *(world.position() or ()), *measures)
        table.writerow([int(step), *(f"{value:.9g}" for value in values)])
    return text.getvalue()

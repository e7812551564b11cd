"""A controller under inspection, and what it did on test episodes."""

import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from modevo_ros.networks.controller import Controller
from modevo_ros.runs.protocol import unseen_seeds
from modevo_ros.tasks.khepera.task import Khepera
from modevo_ros.tasks.task import Task
from modevo_ros.tasks.world import World

MAX_TRACED_STEPS = 20_000  # of one episode


@dataclass(frozen=True)
class Trace:
    """One episode in the search's world. Only the Khepera task has `poses`, `cylinders` and a `room`.

    Attributes:
        observations: What was sensed, of shape (steps, inputs).
        actions: What was done, of shape (steps, outputs).
        winners: The module, from 0, that had each of `Subject.contested`, of shape (steps, contested).
        poses: The robot's x and y in metres and its heading in radians, of shape (steps, 3).
        cylinders: Each one's x and y in metres and its place, of shape (steps + 1, cylinders, 3). The last row is the
            episode's end.
        room: Which version of its arena the robot was in.
    """

    observations: NDArray[np.float64]
    actions: NDArray[np.float64]
    winners: NDArray[np.int64]  # a column for each of `Subject.contested`
    poses: NDArray[np.float64]  # the Khepera's x, y and heading
    cylinders: NDArray[np.float64]  # for the Khepera, (steps + 1, cylinders, 3): x, y and place, and then at the end
    room: int = 0  # which version of its arena the Khepera was in


@dataclass(frozen=True)
class Subject:
    """A controller to inspect.

    Attributes:
        task: The test protocol.
        seed: Chooses the test episodes.
        episodes: How many of them to trace step by step.
        run: The folder of the run whose champion this is, if there is one.
    """

    controller: Controller
    task: Task  # the test protocol
    seed: int = 0
    episodes: int = 20  # to trace
    run: Path | None = None  # the folder of the run that the controller is the champion of

    @property
    def contested(self) -> list[str]:
        """The outputs that modules compete for."""
        return list(self.controller.contests)

    @functools.cached_property
    def traces(self) -> list[Trace]:
        """A trace of each episode. They are played at the first use."""
        with self.task.open_world() as world:
            return [self._trace(world, seed) for seed in unseen_seeds(self.seed, self.episodes).tolist()]

    def _trace(self, world: World, seed: int) -> Trace:
        state: Any = world.state if isinstance(self.task, Khepera) else None  # type: ignore[attr-defined]
        robot, cylinders = (None, []) if state is None else (state.robot, list(state.cylinders))
        rows: list[Any] = []
        places = []
        for observation, action in world.play(self.controller, seed):
            pose = (robot["x"], robot["y"], robot["heading"]) if robot else ()
            rows.append((observation, action, list(self.controller.winners().values()), pose))
            places.append([(c["x"], c["y"], c["place"]) for c in cylinders])
            if len(rows) == MAX_TRACED_STEPS:
                break
        places.append([(c["x"], c["y"], c["place"]) for c in cylinders])
        observations, actions, winners, poses = (np.array(column) for column in zip(*rows, strict=True))
        return Trace(
            observations, actions, winners.astype(np.int64), poses, np.array(places), int(state.room) if robot else 0
        )

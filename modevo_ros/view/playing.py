"""Play a controller's test episodes on the page, at a pace that a person can follow."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from modevo_ros.errors import ModevoError
from modevo_ros.graphs.families import FAMILIES, PLAIN_FAMILY, family_of
from modevo_ros.networks.controller import Controller
from modevo_ros.runs.protocol import seed_for_test, unseen_seeds
from modevo_ros.runs.results import verdict
from modevo_ros.tasks.trail import Trail
from modevo_ros.tasks.world import World
from modevo_ros.view.page import Page

# Ours, in seconds of wall time.
FRAME_SECONDS = 0.03
SPARING_FRAME_SECONDS = 0.06  # while a search needs the cores
POLL_SECONDS = 0.1
MAX_LAG = 0.2  # an episode that falls further behind does not hurry to catch up
END_SECONDS = 1.5  # for which an episode's end stays in sight

EPISODES = 1000  # then they repeat


@dataclass(frozen=True)
class PlayOptions:
    """The user's options for playing a controller. None stands for what `modevo evaluate` would take.

    Attributes:
        overrides: Task settings over the test protocol's, as nested data.
        backend: The name of one of the task's worlds.
        seed: Chooses the episodes.
        speed: Times real time, or 0 for no limit. By default, the pace of the task's launch.
    """

    overrides: dict[str, Any] = field(default_factory=dict)
    backend: str | None = None
    seed: int | None = None
    speed: float | None = None


class Player:
    """Plays one test episode after another, as `modevo evaluate` orders them. It waits while no tab is open.

    Attributes:
        frame_seconds: The least wall time between two pictures.
    """

    def __init__(self, page: Page, options: PlayOptions) -> None:
        self._page, self._options, self._played = page, options, 0
        self.frame_seconds = FRAME_SECONDS

    def play(self, world: World, controller: Controller, caption: Mapping[str, str], leave: Callable[[], bool]) -> None:
        """Play the next episode, and keep its end in sight for a moment. It returns early once `leave` returns true.

        `caption` says which controller this is, as in `Panel.caption`.
        """
        page, task, options = self._page, world.task, self._options
        number = 1 if task.deterministic else self._played % EPISODES + 1
        seed = int(unseen_seeds(seed_for_test(controller, options.seed), number)[-1])
        speed = FAMILIES[family_of(task.name) or PLAIN_FAMILY].speed if options.speed is None else options.speed
        clock, trail, caption = _Clock(speed, self.frame_seconds), Trail(), {**caption, "episode": str(number)}
        self._played += 1

        def show(**more: str) -> None:
            shapes = world.scene()
            page.show([*shapes, *trail.follow(shapes)])
            page.panel.caption = caption | {"time": f"{clock.seconds:.1f} s"} | more
            page.panel.modules = controller.winners()

        def pass_time(seconds: float) -> None:
            if clock.advance(seconds):
                show()

        controller.reset()
        observation, world.watch = world.reset(seed), pass_time
        show()
        try:
            while not world.done:
                if leave():
                    return
                if page.is_watched:
                    began, observation = clock.seconds, world.step(controller.step(observation))
                    pass_time(max(began + task.period - clock.seconds, 0.0))  # a procedure has passed its own time
                else:
                    time.sleep(POLL_SECONDS)
            show(result=verdict(task, world.tally()))
        except ModevoError as error:  # as when the simulation has blown up
            show(error=str(error))
        finally:
            world.watch = None
        time.sleep(END_SECONDS)


class _Clock:
    """An episode's simulated `seconds`, held to `speed` times the wall clock."""

    def __init__(self, speed: float, frame_seconds: float) -> None:
        self.seconds, self._speed, self._frame_seconds = 0.0, speed, frame_seconds
        self._due = self._shown_at = time.monotonic()

    def advance(self, seconds: float) -> bool:
        """Let simulated time pass. If a frame is due, wait for its moment and return true."""
        self.seconds += seconds
        now = time.monotonic()
        self._due = max(self._due + seconds / self._speed, now - MAX_LAG) if self._speed else now
        if max(self._due, now) - self._shown_at < self._frame_seconds:
            return False
        time.sleep(max(self._due - now, 0.0))
        self._shown_at = max(self._due, now)
        return True

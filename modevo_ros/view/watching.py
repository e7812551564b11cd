"""`modevo watch`: show a controller, or a run as it evolves, until the user ends it."""

import socket
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from modevo_ros.errors import ModevoError
from modevo_ros.files.overrides import merge
from modevo_ros.networks.controller import Controller, load_controller
from modevo_ros.resources import is_run
from modevo_ros.runs.protocol import protocol_of, task_for_test, unseen_seeds
from modevo_ros.runs.results import summarise
from modevo_ros.runs.unused import check_episodes_differ
from modevo_ros.tasks.tally import Tally, stack
from modevo_ros.tasks.task import Task
from modevo_ros.tasks.world import World
from modevo_ros.view.address import announce, listen
from modevo_ros.view.following import FollowedRun
from modevo_ros.view.page import Page
from modevo_ros.view.panel import Panel
from modevo_ros.view.playing import EPISODES, FRAME_SECONDS, SPARING_FRAME_SECONDS, Player, PlayOptions

# Ours, in seconds.
POLL_SECONDS = 0.25
SHOW_SECONDS = 10.0  # then a later generation's leader takes over
NO_CHECKPOINT = "Waiting for the run's first checkpoint."


def watch(name: str, options: PlayOptions, listener: socket.socket | None = None) -> None:
    """Show a run folder, a controller file or a shipped champion, until `KeyboardInterrupt`.

    Without a `listener`, it opens one and announces its address, once the options have proved usable.
    """
    folder, panel = Path(name).expanduser(), Panel(state="playing")
    with _Worlds(options) as worlds:
        if is_run(folder):
            run = FollowedRun(folder)
            run.update(panel)
            leader = run.leader()
            world = worlds.world_for(leader) if leader else worlds.open(_protocol_before_a_leader(run, options))
            show = partial(_show_run, run, has_scene=bool(world.scene()))
        else:
            controller = load_controller(name)
            world, show = worlds.world_for(controller), partial(_show_controller, controller)
            if not world.scene():
                raise ModevoError(f"The task {world.task.name} has nothing to draw. Watch a run folder for its curve.")
        panel.title, panel.source = world.task.name, f"{name}, in the {worlds.name} world"
        if listener is None:
            announce(listener := listen())
        with Page(listener, panel) as page:
            page.show(world.scene())
            show(page, worlds)


def _protocol_before_a_leader(run: FollowedRun, options: PlayOptions) -> Task:
    """Return the test protocol of a run that has saved no controller yet."""
    config = run.config()
    trained_on = config.final_task.to_plain()
    return protocol_of(trained_on, merge(config.test, options.overrides), str(run.folder))


def _show_controller(controller: Controller, page: Page, worlds: "_Worlds") -> None:
    """Play a controller's test, again and again, beside the result of the episodes so far."""
    player, world, tallies = Player(page, worlds.options), worlds.world_for(controller), list[Tally]()
    while True:
        player.play(world, controller, {}, leave=lambda: False)
        if world.done and len(tallies) < (1 if world.task.deterministic else EPISODES):
            tallies.append(world.tally())
            page.panel.results = {worlds.name: summarise(world.task, stack(tallies))}


def _show_run(run: FollowedRun, page: Page, worlds: "_Worlds", *, has_scene: bool) -> None:
    """Play the run's latest leader, again and again. The curve has a thread of its own, so that no episode holds it."""
    player, leader, version, is_champion, until = Player(page, worlds.options), None, None, False, 0.0

    def is_outdated() -> bool:
        return run.version != version and (run.finished or time.monotonic() > until)

    with _updating(run, page.panel) as problems:
        while True:
            with _noting(problems, "leader"):
                if has_scene and page.is_watched and run.version != version:
                    version, is_champion = run.version, run.finished
                    leader, problems["leader"] = run.leader(), ""
                if leader:
                    generations = str(leader.origin.get("generations", ""))
                    caption = {f"{'champion' if is_champion else 'leader'} of generation": generations}
                    player.frame_seconds = FRAME_SECONDS if is_champion else SPARING_FRAME_SECONDS
                    until = time.monotonic() + SHOW_SECONDS
                    player.play(worlds.world_for(leader), leader, caption, leave=is_outdated)
            time.sleep(POLL_SECONDS)


@contextmanager
def _updating(run: FollowedRun, panel: Panel) -> Iterator[dict[str, str]]:
    """Keep the panel up to date from a thread. Yield a dict of problems by subject, which the panel's note shows."""
    over, problems = threading.Event(), {"files": "", "leader": ""}

    def keep_up() -> None:
        while not over.wait(POLL_SECONDS):
            with _noting(problems, "files"):
                run.update(panel)
                problems["files"] = ""
            has_begun = panel.curve and panel.curve.points
            panel.note = problems["files"] or problems["leader"] or ("" if has_begun else NO_CHECKPOINT)

    thread = threading.Thread(target=keep_up, daemon=True)
    thread.start()
    try:
        yield problems
    finally:
        over.set()
        thread.join()


@contextmanager
def _noting(problems: dict[str, str], subject: str) -> Iterator[None]:
    """Keep an error from the block in `problems[subject]`, and go on. A folder may be caught between two writes."""
    try:
        yield
    except (ModevoError, OSError) as error:
        problems[subject] = str(error)


class _Worlds(ExitStack):
    """Keeps one world open for as long as controllers have the same settings.

    Attributes:
        name: The name of the open world.
    """

    def __init__(self, options: PlayOptions) -> None:
        super().__init__()
        self.options, self.name = options, ""
        self._open: tuple[list[dict[str, Any]], World] | None = None

    def world_for(self, controller: Controller) -> World:
        """Return the world of a controller's test protocol, with the user's options."""
        settings = [controller.task, controller.test]
        if self._open is None or self._open[0] != settings:
            self._open = settings, self.open(task_for_test(controller, self.options.overrides, self.options.backend))
        return self._open[1]

    def open(self, task: Task) -> World:
        """Return a new world in place of the last, at the start of an episode."""
        check_episodes_differ(task, seed=self.options.seed)
        self.close()
        self._open, self.name = None, self.options.backend or task.training_world
        world = self.enter_context(task.open_world(self.name))
        world.reset(int(unseen_seeds(self.options.seed or 0, 1)[0]))
        return world

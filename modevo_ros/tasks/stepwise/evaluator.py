"""Share an evaluation's episodes among this process and its workers, and name any episode that goes wrong."""

import math
import multiprocessing
import os
import threading
import time
import weakref

import numpy as np
from numpy.typing import NDArray

from modevo_ros.errors import ModevoError, WorldError
from modevo_ros.networks.network import Genomes, Runnable
from modevo_ros.networks.side_by_side import SideBySide, Surveying
from modevo_ros.tasks.seeds import Seeds
from modevo_ros.tasks.stepwise.episodes import Episodes
from modevo_ros.tasks.stepwise.player import OPENING, FaultError, Played, Player, Share
from modevo_ros.tasks.stepwise.workers import DIED, POOL, Worker, dismiss
from modevo_ros.tasks.stopping import check_for_stop
from modevo_ros.tasks.tally import Tally
from modevo_ros.tasks.task import Task
from modevo_ros.tasks.world import count_workers

HANG_VARIABLE = "MODEVO_HANG_SECONDS"
# Ours, in seconds.
HANG_SECONDS = 60.0  # the default for one `reset` or `step`
OPENING_SECONDS = 240.0  # more than that, for opening a world, which may import and compile
WAIT_SECONDS = 0.05  # between looks at a stop request and at the workers
LONGEST_WAIT = 1.0  # a longer time between two looks was a suspension, as by Ctrl-Z, and counts as this
START_SECONDS, BORROW_SECONDS = 1.0, 0.1  # of work, to pay for a new process, and for opening the world in an idle one
SHARE_SECONDS = 0.005  # of work, to pay for a message and its reply
SEARCH_SECONDS, SEARCH_CALLS = 3.0, 5  # an evaluator that has done more than both is taken to serve a search
MOST_IN_A_SHARE = 1024


class StepwiseEvaluator:
    """The `Evaluator` for the task's world of this name. Its results do not depend on `workers`.

    A world's exception, crash or hang raises `WorldError`, which names the episode. The last two can be seen only from
    outside, so a world that `runs_users_code` is always played in worker processes, even with `workers=1`. Our own
    worlds are played in this process too, until the calls have added up to a search. Beyond that, a worker is
    started only when there is work enough to pay for it.
    """

    def __init__(self, world: str, workers: int | None = None) -> None:
        self.world, self.workers, self._hang_seconds = world, count_workers(workers), _hang_seconds()
        self._calls, self._work_seconds, self._has_handed_over = 0, 0.0, False
        self._episode_seconds = 0.0  # what one episode has lately cost; 0 until one has ended
        self._venue: _Venue | None = None
        # The evaluation under way:
        self._crew: list[Worker] = []
        self._bell = threading.Event()
        self._looked_at, self._waiting_since = 0.0, math.inf

    def __call__(self, task: Task, network: Runnable, genomes: Genomes, seeds: Seeds) -> Tally:
        return self._run(task, Episodes(task, network, genomes, seeds, SideBySide)).tally()

    def survey(self, task: Task, network: Runnable, genomes: Genomes, seeds: Seeds) -> NDArray[np.float64]:
        """Play as a call does, and return what `Surveying` keeps of each episode, of shape (episodes, 5, inputs)."""
        episodes = self._run(task, Episodes(task, network, genomes, seeds, Surveying))
        return episodes.summaries().reshape(seeds.size, -1, len(task.inputs))

    def _run(self, task: Task, episodes: Episodes) -> Episodes:
        if self._venue is None or (self._venue.task is not task and self._venue.task != task):
            self._venue = _Venue(task, self.world)
        try:
            self._evaluate(self._venue, episodes)
        except BaseException as error:
            self._venue, crew, self._crew = None, self._crew, []  # its worlds may be in the middle of an episode
            dismiss(crew)
            if isinstance(error, FaultError):
                message = f"{episodes.place_of(error.position)}, the {self.world} world of {task.name} {error.what}."
                raise WorldError(message) from error.__cause__
            raise
        crew, self._crew, self._calls = self._crew, [], self._calls + 1
        POOL.give_back(crew)
        return episodes

    def _evaluate(self, venue: "_Venue", episodes: Episodes) -> None:
        is_in_a_study = multiprocessing.parent_process() is not None  # which outlives a crash of this process
        is_search = self._work_seconds > SEARCH_SECONDS and self._calls > SEARCH_CALLS and not is_in_a_study
        only_watches = venue.runs_users_code or self._has_handed_over
        player = None if only_watches else venue.player()  # before any worker, so that its kernels compile once
        self._looked_at, self._waiting_since = time.perf_counter(), math.inf

        def look() -> None:
            check_for_stop()
            self._bell.clear()
            self._hear_crew(venue, episodes)
            self._recruit(venue, episodes, plays_here=not (only_watches or is_search))
            self._give_orders(venue, episodes)

        look()
        while episodes.unfinished:
            if player and episodes.unclaimed:
                self._record(episodes, player.play(self._claim(episodes), look))
            else:
                self._bell.wait(WAIT_SECONDS)
            look()
        self._has_handed_over |= is_search and all(worker.request is None for worker in self._crew)

    def _claim(self, episodes: Episodes) -> Share:
        """Shares shrink towards the end, so that no core waits long for another. The first shows the cost."""
        self._waiting_since = min(self._waiting_since, time.perf_counter())
        if self.workers == 1:
            return episodes.claim(MOST_IN_A_SHARE)
        if not self._episode_seconds:
            return episodes.claim(1)
        count = max(episodes.unclaimed / (2 * self.workers), SHARE_SECONDS / self._episode_seconds)
        return episodes.claim(min(math.ceil(count), MOST_IN_A_SHARE))

    def _record(self, episodes: Episodes, played: Played) -> None:
        episodes.record(played.results)
        self._work_seconds += played.seconds
        latest = played.seconds / len(played.results)
        self._episode_seconds = (latest + (self._episode_seconds or latest)) / 2

    def _hear_crew(self, venue: "_Venue", episodes: Episodes) -> None:
        """Take in the workers' replies, and raise for one that has failed, died or hangs."""
        now = time.perf_counter()
        waited, self._looked_at = min(now - self._looked_at, LONGEST_WAIT), now
        for worker in self._crew:
            limit = self._hang_seconds + OPENING_SECONDS * (worker.position == OPENING)
            if not worker.replies.empty():
                reply, request, worker.request = worker.replies.get(), worker.request, None
                if reply is DIED:
                    raise FaultError(worker.position, f"ended its process ({worker.cause_of_death()})")
                if isinstance(reply, Exception) and worker.holds is venue.label:  # or else another venue's
                    raise reply
                if isinstance(request, Share):
                    self._record(episodes, reply)
            elif worker.stalled_for(waited) > limit:
                worker.kill()
                fix = f"If it needs longer, set the environment variable {HANG_VARIABLE}"
                raise FaultError(worker.position, f"gave no answer for {limit:g} s. {fix}")

    def _recruit(self, venue: "_Venue", episodes: Episodes, *, plays_here: bool) -> None:
        """Add workers as far as the work pays for them: that which is left, and in a search that which is past."""
        each = self._episode_seconds or max(time.perf_counter() - self._waiting_since, 0.0)
        work = episodes.unclaimed * each + self._work_seconds * (self._calls > SEARCH_CALLS)
        while (hands := len(self._crew) + plays_here) < min(self.workers, episodes.unfinished):
            worker = POOL.borrow(venue.label) or (POOL.borrow() if work >= hands * BORROW_SECONDS else None)
            if not worker and work < hands * START_SECONDS:
                return
            self._crew.append(worker or Worker())
            self._crew[-1].bell = self._bell
            self._bell.set()  # its reply to an earlier evaluation may be waiting

    def _give_orders(self, venue: "_Venue", episodes: Episodes) -> None:
        for worker in self._crew:
            if worker.request is None and worker.holds is not venue.label:
                worker.open(venue.task, venue.world, venue.label)
            elif worker.request is None and episodes.unclaimed:
                worker.ask(self._claim(episodes))


class _Venue:
    """One world under one set of task settings, which stays open from one evaluation to the next.

    Attributes:
        label: What a worker `holds` while it has this world open.
    """

    def __init__(self, task: Task, world: str) -> None:
        self.task, self.world, self.label = task, world, object()
        self.runs_users_code = task.world_class(world).runs_users_code(task)
        self._player: Player | None = None

    def player(self) -> Player:
        """Return the player in this process. It is closed when the venue is dropped."""
        if self._player is None:
            self._player = Player(self.task, self.world, memoryview(bytearray(8)).cast("q"), owns_process=False)
            weakref.finalize(self, self._player.close)
        return self._player


def _hang_seconds() -> float:
    text = os.environ.get(HANG_VARIABLE) or HANG_SECONDS
    try:
        if float(text) > 0:
            return float(text)
    except ValueError:
        pass
    raise ModevoError(f"{HANG_VARIABLE} is '{text}'; expected a number of seconds above 0, or inf for no limit.")

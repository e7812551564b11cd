"""Play episodes of a `World` in this process, several side by side where the world allows it."""

import contextlib
import itertools
import random
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from modevo_ros.errors import ModevoError
from modevo_ros.files.catalog import code_of
from modevo_ros.kernels.lanes import LANES
from modevo_ros.kernels.layout import Floats
from modevo_ros.networks.circuit import Circuit
from modevo_ros.networks.side_by_side import SideBySide
from modevo_ros.tasks.task import Task
from modevo_ros.tasks.world import World, checked_observation

# A sweep is one forward pass, and one step of each lane's world. Measured: a pass takes under 2% of a sweep this long,
# and more worlds side by side would only crowd the processor's caches.
SWEEP_SECONDS = 0.0004
PULSE_SECONDS = 0.005
# A position is an episode's number times EPISODE, plus the step that the episode is in, which is 0 for its reset.
EPISODE, OPENING = 2**32, -1
_FIRST_GLOBAL_DRAWS = random.Random(0).random(), np.random.RandomState(0).random()

Results = dict[int, list[float]]
"""By an episode's number: its steps, the task's measures, and then the forward pass's `summary`."""


class Share(NamedTuple):
    """Some episodes to play. Those that have one circuit stand together, and have the same `Circuit` object."""

    numbers: list[int]  # each one's place in the whole evaluation
    seeds: list[int]
    decoded: list[tuple[Circuit, Floats]]  # each one's circuit and weights
    scaling: Floats  # of the ports
    forward: type[SideBySide]


class Played(NamedTuple):
    """What came of a share."""

    results: Results
    seconds: float


class FaultError(Exception):
    """What a world did wrong, as the rest of a sentence about it, and the `position` at which it did."""

    def __init__(self, position: int, what: str) -> None:
        super().__init__(position, what)
        self.position, self.what = position, what


class _Lane(NamedTuple):
    """An episode under way."""

    number: int
    world: World
    origin: int  # the episode's position, less the player's count of sweeps


class Player:
    """Keeps a task's worlds open, and plays shares of episodes in them. Close it after use.

    Args:
        position: One int64, in which the player notes where it is before each call to a world. Another process can
            read there which episode has crashed or hangs.
        owns_process: Nothing else in this process needs the global generators of `random` and numpy. The player then
            seeds them for each episode, so that even a world that draws from them gives the same every time.
    """

    def __init__(self, task: Task, world: str, position: memoryview, *, owns_process: bool) -> None:
        self._task, self._world_name, self._position, self._owns_process = task, world, position, owns_process
        self._worlds: list[World] = []  # one for each lane that has been used
        self._live: list[_Lane] = []
        self._row_in_company: int | None = None  # of the latest episode that began beside another
        self._has_compared = False
        self._sweeps, self._steps, self._seconds, self._pulse_due = 0, 0, 0.0, 0.0
        with self._blaming_the_world():
            self._most_lanes = min(self._world_of(0).side_by_side, LANES)

    def close(self) -> None:
        """Close the worlds."""
        while self._worlds:
            self._worlds.pop().close()

    def play(self, share: Share, pulse: Callable[[], None]) -> Played:
        """Play a share, and call `pulse` every `PULSE_SECONDS`. After any error the player is only fit to close.

        A user's worlds may turn out to share some state. The share is then played again in one, as are all later ones.
        """
        started, rows = time.perf_counter(), range(len(share.numbers))
        is_on_trial = self._owns_process and self._most_lanes > 1
        if is_on_trial:
            _seed_global_generators(0)
        results = self._play(share, rows, pulse)
        if is_on_trial and self._worlds_share_state(share, results, pulse):
            self._most_lanes = 1
            results = self._play(share, rows, pulse)
        return Played(results, time.perf_counter() - started)

    def _worlds_share_state(self, share: Share, results: Results, pulse: Callable[[], None]) -> bool:
        """Return whether a global generator was used, or an episode that had company ends otherwise alone."""
        if (random.random(), np.random.random()) != _FIRST_GLOBAL_DRAWS:
            return True
        if self._has_compared or (row := self._row_in_company) is None:
            return False
        self._has_compared = True
        [(number, alone)] = self._play(share, [row], pulse).items()
        return not np.array_equal(alone, results[number], equal_nan=True)

    def _play(self, share: Share, rows: Iterable[int], pulse: Callable[[], None]) -> Results:
        """Play these rows of a share."""
        results: Results = {}
        for circuit, alike in itertools.groupby(rows, lambda row: share.decoded[row][0]):
            forward, waiting = share.forward(circuit, share.scaling), deque(alike)
            while waiting or self._live:
                with self._blaming_the_world():
                    ended = self._fill_lanes(forward, share, waiting) or self._sweep(forward)
                    self._collect(forward, ended, results)
                if time.perf_counter() >= self._pulse_due:
                    pulse()
                    self._pulse_due = time.perf_counter() + PULSE_SECONDS
        return results

    def _world_of(self, lane: int) -> World:
        if lane == len(self._worlds):
            self._position[0] = OPENING
            self._worlds.append(self._task.open_world(self._world_name))
        return self._worlds[lane]

    def _fill_lanes(self, forward: SideBySide, share: Share, waiting: deque[int]) -> list[_Lane]:
        """Begin waiting episodes in as many lanes as pay, and return any that are over at once."""
        paying = int(SWEEP_SECONDS * self._steps / self._seconds) + 1 if self._seconds else 1
        free = sorted(set(range(min(paying, self._most_lanes))) - {lane.number for lane in self._live})
        ended = []
        for number in free[: len(waiting)]:
            row, world = waiting.popleft(), self._world_of(number)
            self._row_in_company = row if self._live else self._row_in_company
            self._live.append(lane := _Lane(number, world, share.numbers[row] * EPISODE - self._sweeps))
            self._position[0] = lane.origin + self._sweeps
            if self._owns_process and self._most_lanes == 1:
                _seed_global_generators(share.seeds[row])
            forward.begin(number, share.decoded[row][1])
            forward.observations[number] = checked_observation(world.reset(share.seeds[row]), self._task)
            if world.done:
                ended.append(lane)
        return ended

    def _sweep(self, forward: SideBySide) -> list[_Lane]:
        """Step all lanes until an episode ends or a pulse is due, and return the lanes whose episodes have ended."""
        position, observations, shape = self._position, forward.observations, forward.observations.shape[1:]
        live, sweeps, started = self._live, self._sweeps, time.perf_counter()
        ended: list[_Lane] = []
        now = started
        while not ended and now < self._pulse_due:
            actions = forward.step()
            sweeps += 1
            for lane in live:
                number, world, origin = lane
                position[0] = origin + sweeps
                observation = world.step(actions[number])
                is_plain = type(observation) is np.ndarray and observation.shape == shape
                observations[number] = observation if is_plain else checked_observation(observation, self._task)
                if world.done:
                    ended.append(lane)
            now = time.perf_counter()
        self._steps += (sweeps - self._sweeps) * len(live)
        self._sweeps, self._seconds = sweeps, self._seconds + now - started
        return ended

    def _collect(self, forward: SideBySide, ended: list[_Lane], results: Results) -> None:
        """Note the results of the episodes that have ended, and free their lanes."""
        if (oldest := self._live[0].origin + self._sweeps) % EPISODE > self._task.steps:
            position = oldest - oldest % EPISODE + self._task.steps
            raise FaultError(position, "was not `done`, though that is the task's limit of `steps`")
        for lane in ended:
            self._position[0] = lane.origin + self._sweeps
            tally = lane.world.tally()
            measured = [float(tally[name]) for name in ("steps", *self._task.measures)]
            results[self._position[0] // EPISODE] = measured + forward.summary(lane.number)
            self._live.remove(lane)

    @contextlib.contextmanager
    def _blaming_the_world(self) -> Iterator[None]:
        """Turn what a world raises into a fault, with its last line in the user's task file, or else its last."""
        try:
            yield
        except FaultError:
            raise
        except ModevoError as error:
            if self._position[0] == OPENING:  # it refuses a setting
                raise
            raise FaultError(self._position[0], f"failed: {str(error).rstrip('.')}") from error
        except (Exception, SystemExit) as error:
            frames, source = traceback.extract_tb(error.__traceback__), code_of(self._task)
            frame = ([frame for frame in frames if source and frame.filename == source.path] or frames)[-1]
            what = f"raised {type(error).__name__}: {error} ({frame.filename}, line {frame.lineno})"
            raise FaultError(self._position[0], what) from error


def _seed_global_generators(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)

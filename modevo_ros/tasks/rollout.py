"""Run many episodes natively: one kernel for every task and network, on any number of threads."""

import time
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from modevo_ros.errors import ModevoError
from modevo_ros.kernels.compiling import call_stage, fetch_add, inline, lean_kernel
from modevo_ros.kernels.faults import explain
from modevo_ros.kernels.lanes import LANES, first_lane, lane_bits
from modevo_ros.kernels.layout import CACHE_LINE, Floats, Single, layout_of
from modevo_ros.kernels.memory import address_of, pointer_cast
from modevo_ros.networks.circuit import INPUTS, OUTPUTS, ROWS, WEIGHTS, scaling_of, think
from modevo_ros.networks.mixed import add_circuit, drop_circuits, rows_for_mixed, think_mixed
from modevo_ros.networks.network import Batch, Genomes, Runnable
from modevo_ros.tasks.seeds import Seeds
from modevo_ros.tasks.state import SEED_ROW, Episode, count_rows, measure_rows
from modevo_ros.tasks.stopping import check_for_stop
from modevo_ros.tasks.tally import Tally
from modevo_ros.tasks.task import Task
from modevo_ros.tasks.world import count_workers

SLICE_SECONDS = 0.03  # for which the kernel runs before it lets Python look for a signal or a stop
FIRST_SLICE_STEPS, SLICE_GROWTH = 16, 8  # the steps in a slice start low, and follow what a step is seen to cost
MIXED_BELOW = 0.4  # measured: the share of lanes in use, with one circuit at a time, below which mixing is faster

Integers = NDArray[np.int64]
# The items of a plan. _ADD and _DROP are 0 unless the lanes have mixed circuits.
_THINK, _ADD, _DROP, _RESET, _SENSE, _ACT, _REFEREE, _STATE_ROWS, _LIST_LENGTH, _STEP_LIMIT, _MEASURED = range(11)
# The items of a thread's progress. Episodes are jobs; it has claimed those from first to last, and loaded up to next.
_FIRST, _NEXT, _LAST, _LIVE, _CIRCUIT, _JOB_OF_LANE = range(6)
_episode_at = pointer_cast(layout_of(Episode))
_numbers_at = pointer_cast(layout_of(list[Single]))
_ALL_LANES = 2**LANES - 1


@inline
def _run_until_one_ends(plan: Integers, live: int, memory: tuple[Any, ...], budget: int) -> tuple[int, int]:
    """Step all lanes, at most `budget` times. Return the `live` lanes that ended first, and the budget that is left."""
    settings, state, observation, action, network = memory
    episode, ended = _episode_at(state[0]), 0
    while budget and not ended:
        call_stage(plan[_SENSE], (settings, state, observation))
        call_stage(plan[_THINK], network)
        call_stage(plan[_ACT], (settings, state, action))
        episode.steps += 1.0
        call_stage(plan[_REFEREE], (settings, state))
        ended = live & lane_bits(episode.done | (episode.steps >= plan[_STEP_LIMIT]))
        budget -= 1
    return ended, budget


@lean_kernel
def _largest_circuit(code: NDArray[np.int32], code_start: Integers) -> tuple[int, int]:
    """Return the most rows of neurons, and the most weights, that any of the circuits has."""
    neuron_rows = weight_rows = 0
    for start in code_start:
        neuron_rows, weight_rows = max(neuron_rows, code[start + ROWS]), max(weight_rows, code[start + WEIGHTS])
    return neuron_rows, weight_rows


@lean_kernel
def _roll(
    budget: int,
    plan: Integers,
    settings: Floats,
    scaling: Floats,
    code: NDArray[np.int32],
    code_start: Integers,
    all_weights: Floats,
    weight_start: Integers,
    seeds: Seeds,
    tallies: Floats,
    cursor: Integers,
    neuron_rows: int,
    scratch: Floats,
    progress: Integers,
) -> bool:
    """Claim episodes from the shared `cursor`, a block at a time, and return True when none is left.

    A block is reset all at once into `waiting`. A lane that ends takes the next episode from there, unless that
    has another circuit and the plan does not mix them: then it waits until all lanes are free. After `budget` steps
    this returns False, and a call with the same `scratch` and `progress` goes on from there.
    """
    episodes, jobs, state_rows, list_length = seeds.shape[1], seeds.size, plan[_STATE_ROWS], plan[_LIST_LENGTH]
    inputs, outputs = np.int64(code[INPUTS]), np.int64(code[OUTPUTS])
    rows = scratch[-(address_of(scratch) // 4) % CACHE_LINE :][: len(scratch) - CACHE_LINE].reshape(-1, LANES)
    waiting, rows = rows[:state_rows], rows[state_rows:]
    state, rows = rows[:state_rows], rows[state_rows:]
    neurons, rows = rows[:neuron_rows], rows[neuron_rows:]
    signals, weights = rows[: inputs + outputs], rows[inputs + outputs :]
    waiting_seeds, job_of_lane = waiting[SEED_ROW].view(np.uint32), progress[_JOB_OF_LANE:]

    first, job, last, live, circuit = progress[:_JOB_OF_LANE]
    while budget:
        while live != _ALL_LANES:
            lane = first_lane(~live)
            if job == last and last < jobs:
                first = job = min(fetch_add(address_of(cursor), LANES), jobs)
                last = min(first + LANES, jobs)
                waiting.fill(0)
                for claimed in range(first, last):
                    waiting_seeds[claimed - first] = seeds.flat[claimed]
                call_stage(plan[_RESET], ((address_of(settings), 0), (address_of(waiting), list_length)))
            genome = job // episodes
            if job == last or (live and code_start[genome] != circuit and not plan[_ADD]):
                break
            circuit = code_start[genome]
            own_code, genes = code[circuit:], all_weights[weight_start[genome] :]
            _fill_lane(state, lane, state_rows, address_of(waiting) + 4 * (job - first), LANES)
            if plan[_ADD]:
                own = address_of(own_code), address_of(genes)
                call_stage(plan[_ADD], own + (address_of(weights), address_of(neurons), neuron_rows, lane))  # noqa: RUF005
            else:
                _load_weights(lane, neurons, weights, genes, own_code)
            job_of_lane[lane], live, job = job, live | 1 << lane, job + 1
        if not live:
            return True
        network = address_of(code[circuit:]), address_of(weights), address_of(neurons), address_of(signals)
        memory = (
            (address_of(settings), 0),
            (address_of(state), list_length),
            (address_of(signals), inputs),
            (address_of(signals[inputs:]), outputs),
            network + (address_of(scaling),),  # noqa: RUF005
        )
        ended, budget = _run_until_one_ends(plan, live, memory, budget)
        live ^= ended
        if ended and plan[_DROP]:
            call_stage(plan[_DROP], (address_of(weights), address_of(neurons), ended))
        while ended:
            lane = first_lane(ended)
            for measure in range(len(tallies)):
                tallies[measure, job_of_lane[lane]] = state[plan[_MEASURED + measure], lane]
            ended ^= 1 << lane
    progress[_FIRST], progress[_NEXT], progress[_LAST] = first, job, last
    progress[_LIVE], progress[_CIRCUIT] = live, circuit
    return False


@inline
def _load_weights(lane: int, neurons: Floats, weights: Floats, genes: Floats, code: NDArray[np.int32]) -> None:
    for row in range(code[ROWS]):
        neurons[row, lane] = 0.0
    _fill_lane(weights, lane, code[WEIGHTS], address_of(genes), 1)


@inline
def _fill_lane(rows: Floats, lane: int, count: int, source: int, stride: int) -> None:
    """Copy `count` numbers into a lane's rows, from the address `source`, where they lie `stride` apart."""
    cells, numbers = _numbers_at(address_of(rows)), _numbers_at(source)
    for row in range(count):
        cells[row * LANES + lane] = numbers[row * stride]


class NativeEvaluator:
    """The `Evaluator` that runs the kernels. Its results do not depend on `workers`.

    Ctrl-C, an error in any thread, or `stopping.stoppable` ends all its threads within a few `SLICE_SECONDS`.
    """

    def __init__(self, workers: int | None = None, world: str = "native") -> None:
        self.world, self.workers = world, count_workers(workers)
        self._helpers = ThreadPoolExecutor(max(self.workers - 1, 1), "rollout")
        self._prepared: tuple[Any, ...] = (None, None)
        self._slice_steps = FIRST_SLICE_STEPS

    def _prepare(self, task: Task, network: Runnable) -> tuple[Any, ...]:
        """Return the plan, the packed settings, the ports' scaling and the names of what is tallied."""
        if self._prepared[0] is not task or self._prepared[1] is not network:
            addresses = [stage.address for stage in (task.reset, task.sense, task.act, task.referee)]
            sizes = count_rows(task), task.list_length, task.steps
            measured, scaling = measure_rows(task), scaling_of(network.inputs, network.outputs)
            plan = np.array([think.address, 0, 0, *addresses, *sizes, *measured.values()], np.int64)
            self._prepared = (task, network, plan, task.packed, scaling, tuple(measured))
            self._slice_steps = FIRST_SLICE_STEPS
        return self._prepared[2:]

    def __call__(self, task: Task, network: Runnable, genomes: Genomes, seeds: Seeds) -> Tally:
        if len(genomes) != len(seeds):
            raise ModevoError(f"{len(genomes)} genomes need as many rows of seeds, not {len(seeds)}.")
        (plan, settings, scaling, names), batch = self._prepare(task, network), network.batch(genomes)
        neuron_rows, weight_rows = _largest_circuit(batch.code, batch.code_start)
        order: Any = slice(None)
        if batch.code_start.any():
            order = np.argsort(batch.code_start, kind="stable")  # so that genomes of one circuit run side by side
            if batch.synchronous and _share_in_use(batch, seeds.shape[1]) < MIXED_BELOW:
                plan = np.array([think_mixed.address, add_circuit.address, drop_circuits.address, *plan[_RESET:]])
                neuron_rows, weight_rows = rows_for_mixed(neuron_rows, weight_rows)
        rows = 2 * plan.item(_STATE_ROWS) + neuron_rows + len(scaling) + weight_rows
        circuits = batch.code, batch.code_start[order], batch.weights, batch.weight_start[order]
        tallies, cursor = np.empty((len(names), seeds.size), np.float32), np.zeros(1, np.int64)
        shared = (plan, settings, scaling, *circuits, seeds[order], tallies, cursor, neuron_rows)
        self._share_out(shared, rows, helpers=min(self.workers - 1, seeds.size // LANES))
        results = np.empty((len(names), *seeds.shape))
        results[:, order] = tallies.reshape(results.shape)
        measures = dict(zip(names, results, strict=True))
        return Tally(measures.pop("steps"), measures)

    def _share_out(self, shared: tuple[Any, ...], rows: int, helpers: int) -> None:
        """Work in this thread and in `helpers` more until all episodes are done, or until one of them raises."""
        abandoned: list[bool] = []  # an Event would cost a small generation more
        try:
            helping = [self._helpers.submit(self._work, shared, rows, abandoned) for _ in range(helpers)]
            self._work(shared, rows, abandoned)
            for helper in helping:
                _wait_for(helper)
        finally:
            abandoned.append(True)

    def _work(self, shared: tuple[Any, ...], rows: int, abandoned: list[bool]) -> None:
        """Call the kernel one slice at a time, with `rows` of scratch memory."""
        scratch, progress = np.zeros(rows * LANES + CACHE_LINE, np.float32), np.zeros(_JOB_OF_LANE + LANES, np.int64)
        arguments: Any = (*shared, scratch, progress)
        finished = False
        while not (finished or abandoned):
            check_for_stop()
            steps, started = self._slice_steps, time.perf_counter()
            try:
                finished = _roll(steps, *arguments)
            except Exception as error:
                abandoned.append(True)
                raise explain(error) from None
            room = SLICE_SECONDS / max(time.perf_counter() - started, 1e-9)
            if room < 1 or not finished:
                self._slice_steps = max(int(steps * min(room, SLICE_GROWTH)), 1)


def _share_in_use(batch: Batch, episodes: int) -> float:
    """Return the share of lanes that have an episode, if only genomes of one circuit run side by side."""
    jobs = episodes * np.unique(batch.code_start, return_counts=True)[1]
    return jobs.sum() / (LANES * np.ceil(jobs / LANES).sum())


def _wait_for(helper: Future[None]) -> None:
    """Raise what the helper raises. A wait without a timeout would miss a stop, and Ctrl-C on Windows."""
    while True:
        try:
            return helper.result(SLICE_SECONDS)
        except TimeoutError:
            check_for_stop()

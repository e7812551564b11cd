"""Run many episodes natively: one kernel for every task and network, on any number of threads."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from modevo_ros.errors import ModevoError
from modevo_ros.kernels.compiling import call_stage, fetch_add, inline, kernel
from modevo_ros.kernels.lanes import LANES, lane_bits
from modevo_ros.kernels.layout import CACHE_LINE, Floats, layout_of
from modevo_ros.kernels.memory import address_of, pointer_cast
from modevo_ros.networks.circuit import INPUTS, OUTPUTS, ROWS, WEIGHTS, scaling_of, think
from modevo_ros.networks.network import Genomes, Runnable
from modevo_ros.tasks.seeds import Seeds
from modevo_ros.tasks.tally import Tally
from modevo_ros.tasks.task import Episode, Task
from modevo_ros.tasks.world import count_workers

Integers = NDArray[np.int64]
_RESET, _SENSE, _THINK, _ACT, _REFEREE, _STATE_ROWS, _STEP_LIMIT, _MEASURED = range(8)  # the items of a plan
_SEED_ROW = 0  # Episode.random.seed
_episode_at = pointer_cast(layout_of(Episode))


@inline
def _run_until_one_ends(plan: Integers, live: int, memory: tuple[int, ...]) -> int:
    """Step all lanes, and give those of the `live` ones that ended first."""
    settings, state, code, weights, neurons, observation, action, scaling = memory
    episode, ended = _episode_at(state), 0
    while not ended:
        call_stage(plan[_SENSE], (settings, state, observation))
        call_stage(plan[_THINK], (code, weights, neurons, observation, scaling))
        call_stage(plan[_ACT], (settings, state, action))
        episode.steps += 1.0
        call_stage(plan[_REFEREE], (settings, state))
        ended = live & lane_bits((episode.done != 0.0) | (episode.steps >= plan[_STEP_LIMIT]))
    return ended


@kernel
def _roll(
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
) -> None:
    """Claim episodes from the shared `cursor`, a block at a time, until none is left.

    A block is reset all at once into `waiting`. A lane that ends takes the next episode from there, unless that
    has another topology, which waits until all lanes are free.
    """
    episodes, jobs, state_rows = seeds.shape[1], seeds.size, plan[_STATE_ROWS]
    neuron_rows = weight_rows = 0
    for start in code_start:
        neuron_rows, weight_rows = max(neuron_rows, code[start + ROWS]), max(weight_rows, code[start + WEIGHTS])
    signal_rows = code[INPUTS] + code[OUTPUTS]
    size = (2 * state_rows + neuron_rows + weight_rows + signal_rows) * LANES
    block = np.zeros(size + CACHE_LINE, np.float32)
    rows = block[-(address_of(block) // 4) % CACHE_LINE :][:size].reshape(-1, LANES)
    waiting, rows = rows[:state_rows], rows[state_rows:]
    state, rows = rows[:state_rows], rows[state_rows:]
    neurons, rows = rows[:neuron_rows], rows[neuron_rows:]
    signals, weights = rows[:signal_rows], rows[signal_rows:]
    waiting_seeds = waiting[_SEED_ROW].view(np.uint32)
    job_of_lane = np.zeros(LANES, np.int64)

    first = job = last = live = circuit = 0
    while True:
        for lane in range(LANES):
            if live >> lane & 1:
                continue
            if job == last and last < jobs:
                first = job = min(fetch_add(address_of(cursor), LANES), jobs)
                last = min(first + LANES, jobs)
                waiting.fill(0)
                for claimed in range(first, last):
                    waiting_seeds[claimed - first] = seeds.flat[claimed]
                call_stage(plan[_RESET], (address_of(settings), address_of(waiting)))
            genome = job // episodes
            if job == last or (live and code_start[genome] != circuit):
                break
            circuit, start = code_start[genome], weight_start[genome]
            _load_lane(lane, state, waiting[:, job - first], neurons, weights, all_weights[start:], code[circuit:])
            job_of_lane[lane], live, job = job, live | 1 << lane, job + 1
        if not live:
            return
        memory = (
            address_of(settings),
            address_of(state),
            address_of(code[circuit:]),
            address_of(weights),
            address_of(neurons),
            address_of(signals),
            address_of(signals[code[INPUTS] :]),
            address_of(scaling),
        )
        ended = _run_until_one_ends(plan, live, memory)
        live ^= ended
        for lane in range(LANES):
            if ended >> lane & 1:
                for measure in range(len(tallies)):
                    tallies[measure, job_of_lane[lane]] = state[plan[_MEASURED + measure], lane]


@inline
def _load_lane(
    lane: int, state: Floats, start: Floats, neurons: Floats, weights: Floats, genes: Floats, code: NDArray[np.int32]
) -> None:
    for row in range(len(state)):
        state[row, lane] = start[row]
    for row in range(code[ROWS]):
        neurons[row, lane] = 0.0
    for row in range(code[WEIGHTS]):
        weights[row, lane] = genes[row]


class NativeEvaluator:
    """The `Evaluator` that runs the kernels. Its results do not depend on `workers`."""

    def __init__(self, workers: int | None = None, world: str = "native") -> None:
        self.world, self.workers = world, count_workers(workers)
        self._helpers = ThreadPoolExecutor(max(self.workers - 1, 1), "rollout")
        self._prepared: tuple[Any, ...] = (None, None)

    def _prepare(self, task: Task, network: Runnable) -> tuple[Any, ...]:
        if self._prepared[0] is not task or self._prepared[1] is not network:
            stages = (task.reset, task.sense, think, task.act, task.referee)
            offsets = {name: offset for name, offset, _ in task.state_layout.fields}
            measured = [offsets[name] // LANES for name in ("steps", *task.measures)]
            plan = np.array([*(stage.address for stage in stages), task.state_rows, task.steps, *measured], np.int64)
            self._prepared = (task, network, plan, task.packed, scaling_of(network.inputs, network.outputs))
        return self._prepared[2:]

    def __call__(self, task: Task, network: Runnable, genomes: Genomes, seeds: Seeds) -> Tally:
        if len(genomes) != len(seeds):
            raise ModevoError(f"{len(genomes)} genomes need as many rows of seeds, not {len(seeds)}.")
        tallies, cursor = np.empty((1 + len(task.measures), seeds.size), np.float32), np.zeros(1, np.int64)
        arguments: Any = (*self._prepare(task, network), *network.batch(genomes), seeds, tallies, cursor)
        helping = [self._helpers.submit(_roll, *arguments) for _ in range(min(self.workers - 1, seeds.size // LANES))]
        _roll(*arguments)
        for helper in helping:
            helper.result()
        steps, *measures = tallies.astype(np.float64).reshape(-1, *seeds.shape)
        return Tally(steps, dict(zip(task.measures, measures, strict=True)))

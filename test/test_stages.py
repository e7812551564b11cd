"""What a user's stages compute: inherited ones, indices, long sums, and stopping in the middle."""

import _thread
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

import modevo_ros
from modevo_ros import ModevoError, Problem
from modevo_ros.runs.history import read_history
from modevo_ros.tasks import catalog, rollout, state
from modevo_ros.tasks.stepwise.evaluator import StepwiseEvaluator
from modevo_ros.tasks.stopping import stoppable

# The shipped cart with a referee of its own, on a state that has more fields.
HEIR = """
from typing import Annotated
from modevo_ros.kit import *
from modevo_ros.tasks.cartpole import task as shipped
from modevo_ros.tasks.regulation import rings

class Trace:
    x: Lanes

class Listed(shipped.State):
    marks: list[Trace]

class Mixin:
    last: Trace

class State(Listed, Mixin):  # Mixin's fields come before Episode's in the type hints
    past: Annotated[list[Lanes], 2]

class Heir(shipped.Cartpole):
    name = "heir"
    measures = ("position", "last.x", "past[-1]", "marks[2].x")
    weights = {"last.x": 1.0}
    list_length = 3
    steps = 20
    terms, failures, figures = Task.terms, Task.failures, Task.figures

    @stage
    def referee(self, s: State):
        s.last.x, s.past[1] = s.position, len(s.marks)
        ringing = rings(s.disturbance, s, 1, 1, self.steps)
        for mark in s.marks:
            mark.x += ringing
"""

# `index` is used in the way that `case` names, once an episode has passed step `late`.
INDEXING = """
from typing import Annotated
import numpy as np
from modevo_ros.kit import *
from modevo_ros.tasks.blimp.flight import _propulsion

CONSTANTS, ARRAY = (1.0, 2.0, 3.0), np.array([1.0, 2.0, 3.0])

class State(Episode):
    got: Lanes
    before: Lanes
    past: Annotated[list[Lanes], 3]
    open: list[Lanes]
    after: Lanes

@inline
def pick(items, index):
    return items[index]

class Indexing(Task):
    name, period, steps, list_length = "indexing", 0.1, 200, 3
    inputs = outputs = tuple(Port(name, "", -1, 1) for name in "abc")
    measures, weights = ("got", "before", "after"), {"got": 1.0}
    case: int = setting(0, "Which line runs.")
    index: int = setting(0, "What it uses.")
    late: int = setting(100, "After which step.")
    numbers: tuple[float, ...] = setting((1.0, 2.0, 3.0), "A tuple.")

    @stage
    def reset(self, s: State):
        for index in range(3):
            s.past[index] = s.open[index] = 1.0 + index

    @stage
    def sense(self, s: State, observation: Rows):
        for index in range(len(observation)):
            observation[index] = 1.0 + index
        if self.case == 0 and any_lane(s.steps > self.late): s.got = observation[self.index]

    @stage
    def act(self, s: State, action: Rows):
        action[0], action[1], action[2] = 1.0, 2.0, 3.0
        if any_lane(s.steps > self.late):
            if self.case == 1: s.got = action[self.index]
            if self.case == 2: s.past[self.index] = s.got = 3.0
            if self.case == 3: s.got = s.open[self.index]
            if self.case == 4: s.got = self.numbers[self.index]
            if self.case == 5: s.got = CONSTANTS[self.index]
            if self.case == 6: s.got = ARRAY[self.index]
            if self.case == 7: s.got = pick(s.past, self.index)
            if self.case == 8: assert self.index < 3, "too far"
            if self.case == 9: _propulsion(s.past)

    @stage
    def referee(self, s: State):
        pass
"""

SUMS = """
from typing import Annotated
from modevo_ros.kit import *

class State(Episode):
    plain: Lanes
    chosen: Lanes
    passed: Annotated[list[Lanes], 2]
    held: Lanes
    endless: Lanes

@inline
def advance(pair, step):
    return pair[0] + step, pair[1] - step

class Sums(Task):
    name, period = "sums", 0.1
    inputs = outputs = (Port("x", "", -1, 1),)
    measures, weights = ("plain", "chosen", "passed[0]", "passed[1]", "held", "endless"), {"plain": 1.0}

    @stage
    def reset(self, s: State):
        s.held, s.endless = 1.0, 1e30

    @stage
    def sense(self, s: State, observation: Rows):
        observation[0] = 0.0

    @stage
    def act(self, s: State, action: Rows):
        for share in (0.05 + 0.0 * s.held, s.held - 0.95):
            s.plain += share
        s.passed[0], s.passed[1] = advance((s.passed[0], s.passed[1]), 0.1)

    @stage
    def referee(self, s: State):
        s.chosen = where(s.done, s.chosen, maximum(0.1 + s.chosen, 0.0))
        s.held = minimum(s.held + 1e-8, 1.0)
        s.endless += s.endless
"""


@pytest.fixture(autouse=True)
def no_task_is_known(monkeypatch):
    monkeypatch.setattr(catalog.CATALOG, "own", {})


@pytest.fixture(scope="module")
def write(tmp_path_factory):
    """Save a task's text. The same text has the same path, so it compiles once."""
    folder = tmp_path_factory.mktemp("tasks")

    def write(name, text):
        (folder / name).write_text(text)
        return folder / name

    return write


def test_inherited_stages_run_on_the_most_derived_state(write):
    settings = {"network.architecture": "mlp", "steps": 20, "start.angle": 0.01}
    heir, shipped = Problem(None, settings, task=write("heir.py", HEIR)), Problem("cartpole", settings)
    genomes, seeds = np.zeros((1, heir.genes), np.float32), np.arange(40, dtype=np.uint32)[None]
    measures = heir.score(genomes, seeds).measures
    assert np.array_equal(measures["position"], shipped.score(genomes, seeds).measures["position"])
    assert np.array_equal(measures["last.x"], measures["position"])
    assert (measures["past[-1]"] == 3).all()
    assert (measures["marks[2].x"] == 19).all()  # the alarm rings at every step but the last
    stepwise = StepwiseEvaluator("native", 1)(heir.task, heir.network, genomes, seeds)
    assert all(np.array_equal(stepwise[name], values) for name, values in measures.items())


def test_a_dotted_measure_is_a_score_term_that_survives_a_resume(write, tmp_path):
    small = {"task": write("heir.py", HEIR), "out": tmp_path, "population": 4, "workers": 1}
    modevo_ros.evolve(None, {"score.last.x": -2}, generations=1, **small)
    result = modevo_ros.evolve(tmp_path / "config.yaml", generations=2, **small)
    assert result.champion.task["score"] == {"last.x": -2}


def test_an_inherited_stage_checks_its_indices_too(write):
    short_of_an_input = HEIR.replace("    steps = 20", '    inputs = (Port("x", "m", -1, 1),)')
    with pytest.raises(ModevoError, match=r"task.py, line \d+: index 1 is outside observation, whose length is 1"):
        Problem(task=write("short.py", short_of_an_input))


def line_of(text, words):
    return next(number for number, line in enumerate(text.splitlines(), 1) if words in line)


def score(problem, episodes=1):
    return problem.evaluate(np.zeros((1, problem.genes)), episodes)


@pytest.mark.parametrize("case", range(8))
def test_every_index_is_checked_whenever_it_is_used(write, case):
    file = write("indexing.py", INDEXING)
    measures = score(Problem(None, {"case": case, "index": -1}, task=file)).measures
    assert (measures["got"], measures["before"], measures["after"]) == (3, 0, 0)
    line = line_of(INDEXING, "return items" if case == 7 else f"case == {case}")
    for index in (3, -4, 400, 2**40):
        problem = Problem(None, {"case": case, "index": index}, task=file, workers=3)
        message = rf"indexing.py, line {line}: index {index} is outside [\w.]+, whose length is 3\."
        with pytest.raises(ModevoError, match=message):
            score(problem, episodes=200)
        with pytest.raises(ModevoError, match=message), problem.task.open_world() as world:
            list(world.play(problem.controller(np.zeros(problem.genes)), seed=0))


def test_a_wrong_index_within_a_shipped_function_names_the_users_call(write):
    message = rf"indexing.py, line {line_of(INDEXING, 'case == 9')}: in a call that led to .*flight.py.* length is 3"
    with pytest.raises(ModevoError, match=message):
        score(Problem(None, {"case": 9}, task=write("indexing.py", INDEXING)))


def test_an_error_in_a_helper_thread_alone_reaches_the_caller(write, monkeypatch):
    work = rollout.NativeEvaluator._work

    def leave_it_to_the_helpers(*arguments):
        if threading.current_thread() is not threading.main_thread():
            work(*arguments)

    monkeypatch.setattr(rollout.NativeEvaluator, "_work", leave_it_to_the_helpers)
    problem = Problem(None, {"case": 8, "index": 3}, task=write("indexing.py", INDEXING), workers=2)
    with pytest.raises(ModevoError, match=rf"line {line_of(INDEXING, 'assert')}: .*AssertionError\('too far'\)"):
        score(problem, episodes=64)


def test_a_wrong_index_in_a_later_generation_leaves_the_run_whole(write, tmp_path, modevo):
    file, out = write("indexing.py", INDEXING), ["--out", tmp_path, "--workers", 1]
    words = ["evolve", "--task", file, "population=4", "generations=6", "stages=[{from: 3, index: 400}]", *out]
    for _ in range(2):  # the second one resumes
        status, _, error = modevo(*words)
        assert (status, list(read_history(tmp_path)["generation"])) == (2, [0, 1, 2])
        assert "index 400 is outside observation" in error.splitlines()[-1]


def test_sums_over_a_million_steps_are_exact_in_every_form(write):
    measures = score(Problem(None, {"steps": 1_000_000}, task=write("sums.py", SUMS))).measures
    assert np.cumsum(np.full(1_000_000, 0.1, np.float32))[-1] > 100_900  # what float32 alone makes of it
    sums = [measures[name].item() for name in ("plain", "chosen", "passed[0]", "passed[1]")]
    np.testing.assert_allclose(sums, [1e5, 1e5, 1e5, -1e5], rtol=1e-6)
    assert (measures["held"], measures["endless"]) == (1, np.inf)


def test_a_shipped_task_sums_exactly_and_moves_as_in_a_short_episode():
    def play(steps):
        task = catalog.parse_task({"task": "cartpole", "steps": steps}, "test")
        pid = task.baselines()["pid"]
        with task.open_world() as world:
            positions = [observation[0] for observation, _ in world.play(pid, seed=1)]
            return np.array([*positions[1:], world.state.position]), world.tally()

    positions, tally = play(state.LONG_EPISODE + 1)
    assert tally["position_squares"] == pytest.approx(np.sum(positions**2), rel=1e-7)
    assert np.array_equal(play(state.LONG_EPISODE)[0][:-1], positions[:-2])


def test_results_do_not_depend_on_where_the_slices_end(monkeypatch):
    problem = Problem("cartpole", {"network.architecture": "mlp"}, workers=2)
    genomes = np.random.default_rng(0).normal(size=(20, problem.genes))
    whole = problem.evaluate(genomes, 7).fitness
    monkeypatch.setattr(rollout, "SLICE_SECONDS", 1e-12)  # one step a slice
    assert np.array_equal(problem.evaluate(genomes, 7).fitness, whole)


class Stopped(Exception):
    pass


@pytest.mark.parametrize(("workers", "episodes"), [(1, 1), (1, 100_000), (3, 100_000)])
@pytest.mark.parametrize("how", ["Ctrl-C", "stoppable"])
def test_an_endless_evaluation_can_be_ended(write, how, workers, episodes):
    """Left alone, one episode takes about a minute, and the others days."""
    wide = {"steps": 10_000_000, "network.hidden": 256}
    problem = Problem(None, wide, task=write("sums.py", SUMS), workers=workers)
    problem.score(
        np.zeros((1, problem.genes)), np.zeros((1, 1), np.uint32), replace(problem.task, steps=6000)
    )  # compiles
    started = time.monotonic()

    def check():
        if time.monotonic() > started + 0.1:
            raise Stopped

    def work_in_a_node():
        with stoppable(check):
            score(problem, episodes)

    if how == "Ctrl-C":
        threading.Timer(0.1, _thread.interrupt_main).start()
        with pytest.raises(KeyboardInterrupt):
            score(problem, episodes)
    else:
        with ThreadPoolExecutor() as node, pytest.raises(Stopped):
            node.submit(work_in_a_node).result()
    problem._evaluator._helpers.shutdown()  # waits for the other threads
    assert time.monotonic() < started + 5

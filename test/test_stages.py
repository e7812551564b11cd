"""What a user's stages compute: inherited ones, indices, long sums, and stopping in the middle."""

import numpy as np
import pytest

import modevo_ros
from modevo_ros import Problem
from modevo_ros.tasks import catalog
from modevo_ros.tasks.stepwise import StepwiseEvaluator

# The shipped cart with a referee of its own, on a state that has more fields, and a mixin before `Episode`.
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

class State(Listed, Mixin):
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
        for mark in s.marks:
            mark.x += rings(s.disturbance, s, 1, 1, self.steps)
"""


@pytest.fixture(autouse=True)
def no_task_is_known(monkeypatch):
    monkeypatch.setattr(catalog, "_OWN", {})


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
    assert np.ptp(measures["marks[2].x"]) == 0
    stepwise = StepwiseEvaluator("native", 1)(heir.task, heir.network, genomes, seeds)
    assert all(np.array_equal(stepwise[name], values) for name, values in measures.items())


def test_a_dotted_measure_is_a_score_term_that_survives_a_resume(write, tmp_path):
    small = {"task": write("heir.py", HEIR), "out": tmp_path, "population": 4, "workers": 1}
    modevo_ros.evolve(None, {"score.last.x": -2}, generations=1, **small)
    result = modevo_ros.evolve(tmp_path / "config.yaml", generations=2, **small)
    assert result.champion.task["score"] == {"last.x": -2}

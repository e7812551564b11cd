"""Worlds in plain Python, and the evaluator that plays any world in worker processes."""

import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import modevo_ros
from modevo_ros.errors import ModevoError, WorldError
from modevo_ros.tasks.seeds import Purpose, episode_seeds
from modevo_ros.tasks.stepwise import evaluator, workers
from modevo_ros.tasks.stopping import stoppable

SAILING = Path(__file__).parents[1] / "examples" / "sailing.py"
DRIFT = """
import ctypes, os, random, time, types
from modevo_ros.kit import Port, PythonTask

shared = types.SimpleNamespace()

class Drift(PythonTask):
    name, period, steps = "drift", 0.1, 20
    inputs = outputs = (Port("x", "m", -1, 1),)
    weights = {"error": -1.0}

    def reset(self, s):
        s.x = s.random.uniform(-1, 1)
        return s.x

    def step(self, s, action):
        if s.steps == 3 and "MISHAP" in os.environ:
            exec(os.environ["MISHAP"])
        s.x += 0.1 * action[0] + s.random.normal(0, 0.1)
        s.error += s.x**2
        s.done = abs(s.x) > 1
        return s.x
"""
SMALL = {"population": 6, "episodes": 2, "test_episodes": 4, "selection.candidates": 2, "selection.episodes": 2}


@pytest.fixture
def drift(tmp_path):
    (tmp_path / "drift.py").write_text(DRIFT)
    return tmp_path / "drift.py"


def random_genomes(problem, count):
    return np.random.default_rng(0).normal(size=(count, problem.genes))


def one_at_a_time(problem, genomes, episodes, before_each=lambda seed: None):
    """The oracle: each episode's tally from a `Controller` and a new world, in this process."""
    tallies = []
    for genome in genomes:
        for seed in episode_seeds(Purpose.TRAINING, 0, episodes)[0].tolist():
            before_each(seed)
            with problem.task.open_world() as world:
                list(world.play(problem.controller(genome), seed))
                tallies.append(world.tally())
    return {name: np.reshape([tally[name] for tally in tallies], (-1, episodes)) for name in tallies[0]}


@pytest.mark.parametrize("count", [1, 2])
def test_episodes_side_by_side_and_in_workers_are_those_played_alone(count, monkeypatch):
    monkeypatch.setattr(evaluator, "START_SECONDS", 0.0)
    problem = modevo_ros.Problem(None, {"network.recurrent": True, "steps": 60}, task=SAILING, workers=count)
    genomes = random_genomes(problem, 12)
    alone, deadline = one_at_a_time(problem, genomes, 5), time.monotonic() + 60
    for _ in range(2):
        scores = problem.evaluate(genomes, episodes=5)
        np.testing.assert_equal({"steps": scores.steps, **scores.measures}, alone)
        while any(worker.request and worker.replies.empty() for worker in workers.POOL._idle):
            assert time.monotonic() < deadline  # the second round is to have all the workers
            time.sleep(0.01)
    assert len(set(scores.steps.flat)) > 1


def test_genomes_with_different_circuits_are_played_as_the_rollout_plays_them(tmp_path):
    from modevo_ros.runs.config import load_config
    from modevo_ros.runs.run import Run
    from modevo_ros.tasks.rollout import NativeEvaluator

    with Run(load_config("cartpole", {"population": 12, "steps": 40, "stages": []}), tmp_path, workers=1) as run:
        run.step()
    genomes, seeds = run.population[:12], episode_seeds(Purpose.TRAINING, 0, 2, genomes=12)
    assert len(set(run.network.batch(genomes).code_start)) > 3
    stepped = evaluator.StepwiseEvaluator("native", 1)(run.config.task, run.network, genomes, seeds)
    np.testing.assert_equal(dict(stepped), dict(NativeEvaluator()(run.config.task, run.network, genomes, seeds)))


@pytest.mark.parametrize(
    ("old", "new"), [("s.x", "shared.x"), ("s.random.normal(0, 0.1)", "(random.gauss(0, 1) if s.x > 0.9 else 0)")]
)
def test_a_world_with_global_state_gives_what_it_gives_alone(drift, old, new):
    drift.write_text(DRIFT.replace(old, new))
    problem = modevo_ros.Problem(task=drift, workers=1)
    genomes = random_genomes(problem, 10)
    alone = one_at_a_time(problem, genomes, 8, before_each=random.seed)
    np.testing.assert_equal(problem.evaluate(genomes, episodes=8).measures["error"], alone["error"])


@pytest.mark.parametrize(
    ("mishap", "message"),
    [
        ("1 / 0", r"raised ZeroDivisionError: division by zero \(.*drift.py, line 18\)"),
        ("os._exit(3)", r"ended its process \(exit status 3\)"),
        ("time.sleep(99)", "gave no answer for 0.5 s. If it needs longer, set .* MODEVO_HANG_SECONDS"),
    ],
)
def test_a_mishap_names_its_episode_and_the_run_goes_on_afterwards(drift, tmp_path, monkeypatch, mishap, message):
    from modevo_ros.runs.config import choose_config
    from modevo_ros.runs.run import Run

    def go_on(folder, generations):
        with Run(choose_config(None, SMALL | {"generations": generations}, drift), folder, workers=1) as run:
            while not run.finished:
                run.step()
        return (folder / "history.csv").read_text()

    whole = go_on(tmp_path / "whole", 3)
    go_on(tmp_path / "run", 2)
    with monkeypatch.context() as patch:
        patch.setenv("MISHAP", mishap)
        patch.setenv("MODEVO_HANG_SECONDS", "0.5" if "sleep" in mishap else "")
        seed = episode_seeds(Purpose.TRAINING, 1, 2, generation=2)[0, 0]
        place = rf"In step 3 of training episode 1 of genome 0 \(seed {seed}\), the python world of drift "
        with pytest.raises(WorldError, match=place + message):
            go_on(tmp_path / "run", 3)
    assert go_on(tmp_path / "run", 3) == whole


def test_an_observation_of_another_length_is_named(drift):
    drift.write_text(DRIFT.removesuffix("return s.x\n"))
    problem = modevo_ros.Problem(task=drift, workers=1)
    with pytest.raises(WorldError, match=r"step 1 .* the observation is None; expected a number for each .*: x"):
        problem.evaluate(random_genomes(problem, 1))


def test_a_stop_request_ends_a_wait_and_the_worker(drift, tmp_path, monkeypatch):
    mark = tmp_path / "pid"
    monkeypatch.setenv("MISHAP", f"print(os.getpid(), file=open({str(mark)!r}, 'w'), flush=True); time.sleep(99)")

    def stop_once_it_sleeps():
        if mark.exists() and mark.read_text():
            raise InterruptedError

    problem = modevo_ros.Problem(task=drift, workers=1)
    with pytest.raises(InterruptedError), stoppable(stop_once_it_sleeps):
        problem.evaluate(random_genomes(problem, 1))
    with pytest.raises(ProcessLookupError):
        os.kill(int(mark.read_text()), 0)


def test_a_worker_runs_no_script_again_and_ends_with_a_parent_that_is_killed(drift, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import modevo_ros, sys; print('began', file=sys.stderr)\n"
        f"problem = modevo_ros.Problem(task={str(drift)!r}); problem.evaluate([[0] * problem.genes])"
    )
    environment = os.environ | {"MISHAP": "print('asleep'); time.sleep(99)", "PYTHONPATH": str(SAILING.parents[1])}
    with subprocess.Popen([sys.executable, script], stderr=subprocess.PIPE, text=True, env=environment) as parent:
        assert [parent.stderr.readline(), parent.stderr.readline()] == ["began\n", "asleep\n"]
        parent.send_signal(signal.SIGKILL)
        assert parent.communicate(timeout=30)[1] == ""  # the pipe closes only when the worker has ended too


def test_a_small_test_in_a_world_of_ours_starts_no_process(monkeypatch):
    monkeypatch.setattr(evaluator, "Worker", None)
    result = modevo_ros.evaluate("cartpole", {"steps": 5}, backend="pybullet", episodes=2, workers=2)
    assert result["steps"] == 10


def test_the_hang_limit_must_be_a_number(monkeypatch):
    monkeypatch.setenv("MODEVO_HANG_SECONDS", "soon")
    with pytest.raises(ModevoError, match="MODEVO_HANG_SECONDS is 'soon'"):
        evaluator.StepwiseEvaluator("native")

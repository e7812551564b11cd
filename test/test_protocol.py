"""The two rules: one test protocol, and what the user gives is used or refused."""

import hashlib
import math

import numpy as np
import pytest
from study_support import make_quick, table

from modevo_ros import ModevoError, evaluate, evolve, load_controller, study
from modevo_ros.runs.config import load_config
from modevo_ros.runs.history import read_history
from modevo_ros.runs.results import describe, describe_run

SMALL = {"generations": 3, "population": 10, "episodes": 2, "test_episodes": 20, "selection.episodes": 4}

# Walk to 1 as soon as possible. The goal ends the episode, and there is no `failures`.
WALK = """
from dataclasses import dataclass
from modevo_ros.kit import *

class State(Episode):
    x: Lanes
    root: Lanes

@dataclass(frozen=True)
class Walk(Task):
    name = "walk"
    period = 0.1
    steps = 250
    inputs = (Port("x", "m", -1, 1),)
    outputs = (Port("speed", "m/s", -1, 1),)
    measures = ("x", "root")
    weights = {"time": -1.0, "root": 0.0}
    room: float = setting(2.0, "Added under the root.")

    @stage
    def reset(self, s: State):
        s.x = spread(s.random, 0.1)

    @stage
    def sense(self, s: State, observation: Rows):
        observation[0] = s.x

    @stage
    def act(self, s: State, action: Rows):
        s.x += 0.1 * action[0]
        s.root += sqrt(self.room + action[0])

    @stage
    def referee(self, s: State):
        s.done = s.x > 1.0

    def terms(self, tally):
        return {"time": tally["steps"], "root": tally["root"]}
"""


@pytest.fixture(scope="module")
def walk(tmp_path_factory):
    file = tmp_path_factory.mktemp("task") / "walk.py"
    file.write_text(WALK)
    return file


def test_a_champion_is_tested_on_the_task_that_was_asked_for_less_the_aids(tmp_path):
    asked = {"disturbance.interval": 10, "start.angle": 0.15}
    aids = {"variation.motor": 0.5, "score.error": 3, "steps": 100}
    result = evolve("cartpole", SMALL | asked | aids, out=tmp_path).summary["test"]["native"]
    plain = load_config("cartpole", asked).task.to_plain()
    assert result["protocol"] == plain
    assert result["steps"] < evaluate(tmp_path, {"disturbance.interval": 250, "start.angle": 0.01})["steps"]


@pytest.mark.parametrize(("config", "steps"), [("cartpole", 5000), ("khepera", 9000), ("avoid", 3000)])
def test_episodes_longer_than_the_protocols_are_kept(config, steps):
    assert load_config(config, {"steps": steps}).protocol.steps == steps


def test_the_test_section_holds_in_the_summary_and_for_the_controller_file_alone(tmp_path):
    test = {"test": {"steps": 30, "variation.motor": 0.2}}
    outcome = evolve("cartpole", SMALL | test, seed=5, out=tmp_path / "run")
    result = outcome.summary["test"]["native"]
    assert (result["protocol"]["steps"], result["protocol"]["variation"]["motor"], result["seed"]) == (30, 0.2, 5)
    file = (tmp_path / "run" / "champion.json").rename(tmp_path / "moved.json")
    assert result["controller"] == hashlib.sha256(file.read_bytes()).hexdigest()
    assert evaluate(file) == result
    assert evaluate(file, seed=0) != result


@pytest.mark.parametrize(
    ("config", "setting", "message"),
    [
        ("cartpole", "test.episodes=5", "test_episodes"),
        ("cartpole", "test.stpes=5", "Did you mean 'steps'"),
        ("avoid", "test.profile=thymio", "changes the ports"),
        ("khepera_nolfi", "stages=[{from: 5, islands: 3}]", "cannot raise islands, from 1 to 3"),
    ],
)
def test_a_setting_that_cannot_be_used_is_refused(config, setting, message):
    with pytest.raises(ModevoError, match=message):
        load_config(config, [setting])


@pytest.mark.parametrize("through_a_file", [False, True])
def test_what_the_user_gives_holds_through_inherited_stages(through_a_file, tmp_path):
    (tmp_path / "mine.yaml").write_text("base: khepera\nscore.fault: -10\nepisodes: 16\nsteps: 5000\nislands: 2")
    words = ["score.fault=-10", "episodes=16", "steps=5000", "islands=2"]
    config = load_config(tmp_path / "mine.yaml") if through_a_file else load_config("khepera", words)
    last = config.at(config.generations - 1)
    assert (last.task.score["fault"], last.episodes, last.task.steps, last.islands) == (-10, 16, 5000, 2)
    assert last.task.score["time"] < 0, "the stage keeps what the user left alone"


def test_the_recipes_goal_is_the_whole_arena():
    config = load_config("khepera", ["arena.cylinders=8"])
    assert config.final_task.to_release == config.protocol.to_release == 8


def test_a_selection_that_the_user_sets_holds_on_the_graph():
    assert load_config("cartpole", ["evaluator=graph"]).selection.candidates == 3
    assert load_config("cartpole", ["evaluator=graph", "selection.candidates=9"]).selection.candidates == 9


def test_stages_that_never_begin_are_named(tmp_path, caplog):
    evolve("cartpole", SMALL, stages=[{"from": 2, "steps": 50}, {"from": 3, "steps": 9}], out=tmp_path)
    assert caplog.messages == [
        "With generations=3, the stage from generation 3 will never begin. Raise it, or set `stages`."
    ]


def test_a_run_at_its_target_says_so_and_goes_on_with_a_higher_one(tmp_path):
    first = evolve("cartpole", SMALL, target=0, out=tmp_path).summary
    again = evolve("cartpole", SMALL, target=0, generations=6, out=tmp_path).summary
    assert first["generations"] == again["generations"] == 1
    assert "reached `target`" in describe_run(again, tmp_path)
    assert evolve("cartpole", SMALL, target=1000, generations=6, out=tmp_path).summary["generations"] == 6


def test_without_failures_the_fittest_wins_and_no_success_rate_is_made_up(walk, tmp_path):
    outcome = evolve(None, SMALL, task=walk, out=tmp_path)
    result = outcome.summary["test"]["native"]
    assert result["mean_fitness"] > -20, "the champion gets there"
    assert result["successes"] is result["success_rate"] is None
    assert "succe" not in describe(result)
    assert np.isnan(read_history(tmp_path)["best_success"]).all()
    assert result["protocol"]["steps"] == outcome.champion.task["steps"] == 250, "`steps = 250` is its default"
    with pytest.raises(ModevoError, match="steps is 0; it must be at least 1"):
        evaluate(outcome.champion, {"steps": 0}, task=walk)


def test_a_study_and_an_inspection_make_up_no_success_rate(walk, tmp_path, modevo, monkeypatch):
    make_quick(monkeypatch)
    settings = SMALL | {"seeds": 2, "network.architecture": "emergent_modular", "grid.network.modules": [2, 3]}
    for key, value in (("report.measure", "best_success"), ("report.pass_rate", 0.9)):
        with pytest.raises(ModevoError, match=f"{key} cannot be used, since walk has no `failures`"):
            study("walk", settings | {key: value}, task=walk, out=tmp_path / "study")
    outcome = study("walk", settings, task=walk, out=tmp_path / "study")
    assert {row["quantity"] for row in table(outcome.folder, "tests")} == {"episodes", "mean_fitness"}
    champion = outcome.folder / table(outcome.folder, "runs")[0]["folder"]
    assert modevo("inspect", champion, "--task", walk, "--episodes", 1, "--out", tmp_path / "look")[0] == 0
    for page in (outcome.report, tmp_path / "look" / "inspection.html"):
        assert "succe" not in page.read_text().lower()
    assert "NaN" not in (tmp_path / "look" / "inspection.json").read_text()


def test_an_edited_task_file_gets_a_notice(walk, tmp_path, caplog):
    evolve(None, SMALL, task=walk, out=tmp_path / "run")
    evaluate(tmp_path / "run", task=walk)
    assert not caplog.messages
    (tmp_path / "walk.py").write_text(WALK.replace("0.1 * action", "0.2 * action"))
    evaluate(tmp_path / "run", task=tmp_path / "walk.py")
    assert "has changed since" in caplog.text


def test_a_generation_with_no_finite_score_stops_the_run_and_names_the_term(walk, tmp_path):
    settings = SMALL | {"generations": 300, "score.root": 1, "stages": [{"from": 3, "room": -2}]}
    with pytest.raises(ModevoError, match="In generation 3, the score term 'root' is NaN or infinite for every genome"):
        evolve(None, settings, task=walk, out=tmp_path)
    assert np.isfinite(read_history(tmp_path)["best"]).tolist() == [True] * 3


def test_the_share_of_scores_that_are_not_finite_is_reported(walk, tmp_path, caplog):
    summary = evolve(None, SMALL | {"score.root": 1, "room": 0.1}, task=walk, out=tmp_path).summary
    assert "In generation 0, the score term 'root'" in caplog.text
    assert 0 < summary["unscored"]["genomes"] < summary["evaluations"]
    assert "of the genomes ranked last, since root was NaN" in describe_run(summary, tmp_path)


@pytest.mark.parametrize("bad", [math.nan, math.inf, -math.inf, None, 1e39, "near"])
def test_a_bad_input_is_refused_and_leaves_the_memory_alone(bad):
    spoiled, clean, good = load_controller("cartpole"), load_controller("cartpole"), [0.1, 0.01]
    assert spoiled.step(good) == clean.step(good)
    with pytest.raises(ModevoError, match=r"expected a (finite number|list of numbers)"):
        spoiled.step([0.1, bad])
    assert [spoiled.step(good) for _ in range(50)] == [clean.step(good) for _ in range(50)]

"""A study tests all its champions on one protocol, and compares only what was measured alike."""

import pytest
from study_support import SHORT, make_quick, table

import modevo_ros
from modevo_ros.runs.config import load_config
from modevo_ros.runs.study.plan import load_study


def protocols(base, overrides):
    return [config.protocol for config in load_study(base, overrides).conditions.values()]


@pytest.mark.parametrize(
    ("base", "shared", "own"),
    [
        ("khepera", {}, {"grid.sensors.noise": [0.03, 0.3]}),
        (
            "khepera",
            {"sensors.noise": 0.1, "test.steps": 50},
            {"grid.arena.cylinders": [2, 8], "grid.steps": [9, 9000]},
        ),
        ("khepera", {"arena.cylinders": 8}, {"conditions": {"a": {"base": "khepera_nolfi"}, "b": {"plant": False}}}),
        ("cartpole", {"start.angle": 0.1}, {"conditions": {"a": {"stages": [{"from": 5, "start.angle": 0.02}]}}}),
        ("cartpole", {"stages": [{"from": 50, "start.angle": 0.02}]}, {"grid.generations": [10, 100]}),
    ],
)
def test_the_protocol_is_the_studys_whatever_a_condition_trained_on(base, shared, own, tmp_path):
    (tmp_path / "study.yaml").write_text(str({"base": base} | shared))
    assert set(map(repr, protocols(tmp_path / "study.yaml", own))) == {repr(load_config(base, shared).protocol)}


def test_a_runs_test_section_has_no_more_than_it_needs():
    conditions = load_study("khepera", ["grid.arena.cylinders=[5,8]", "grid.score.fault=[0,-1]"]).conditions
    assert [config.test for config in conditions.values()] == [{}, {}, *[{"arena": {"cylinders": 5}}] * 2]


def test_a_condition_keeps_its_test_keys_and_what_sets_its_ports():
    assert [task.steps for task in protocols("cartpole", ["grid.test.steps=[10,20]"])] == [10, 20]
    tasks = protocols("avoid", ["grid.profile=[khepera,thymio]", "grid.arena.cylinders=[1,2]"])
    assert [(task.profile.name, task.arena.cylinders) for task in tasks] == [("khepera", 3)] * 2 + [("thymio", 3)] * 2
    tasks = protocols(
        "khepera", ["grid.sensors.noise=[0,0.2]", "grid.steps=[9,9000]", "tests.as_trained=[sensors.noise]"]
    )
    assert [(task.sensors.noise, task.steps) for task in tasks] == [(0, 5000)] * 2 + [(0.2, 5000)] * 2


@pytest.mark.parametrize("grid", ["sensors.noise=[0.03,0.3]", "score.released=[1,2]", "episodes=[1,3]"])
def test_copies_of_one_genome_do_not_differ(grid, tmp_path, monkeypatch):
    make_quick(monkeypatch)
    frozen = ["ancestor=khepera", "generations=1", "islands=1", "search.rate=0", "report.threshold=1.5"]
    settings, seen = [word for word in SHORT if word != "episodes=2"], []
    outcome = modevo_ros.study(
        "khepera", [*settings, *frozen, "seeds=2", f"grid.{grid}"], out=tmp_path, progress=lambda *n: seen.append(n)
    )
    assert (outcome.runs, outcome.failures, seen) == (4, {}, [(ended, 0, 4) for ended in range(5)])
    fitness = [row["value"] for row in table(tmp_path, "tests", quantity="mean_fitness")]
    assert fitness[:2] == fitness[2:]
    assert {row["subject"] for row in table(tmp_path, "comparisons")} == {
        "Success rate, native",
        "Test fitness, native",
        "Passes, native",
    }, "training fitness is on two scales, so neither it nor its threshold is tested"
    assert "not on one scale" in outcome.report.read_text()
    last = table(tmp_path, "runs")[-1]
    assert modevo_ros.evaluate(tmp_path / last["folder"])["mean_fitness"] == pytest.approx(float(fitness[-1]))

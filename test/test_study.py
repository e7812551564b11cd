"""Study files, and studies on local cores."""

import csv
import json
import signal
import subprocess
import sys

import pytest
from study_support import SHORT, results, task_with, wait_for

import modevo_ros
from modevo_ros import ModevoError
from modevo_ros.cli.main import main
from modevo_ros.resources import shipped
from modevo_ros.runs.study.conduct import conduct
from modevo_ros.runs.study.plan import load_study


def study_file(folder, text):
    (folder / "study.yaml").write_text(text)
    return folder / "study.yaml"


@pytest.mark.parametrize("name", shipped("studies"))
def test_shipped_studies_load(name):
    study = load_study(name, ["tests.pybullet=0"])
    assert len(study.conditions) > 1 or all(config.search.axes for config in study.conditions.values())  # or a front


def test_nolfi_has_the_papers_sizes():
    study = load_study("nolfi", ["tests.pybullet=0"])
    assert [config.built_network.genes for config in study.conditions.values()] == [32, 52, 60, 60, 128]
    assert study.design.seeds == 10
    assert {(c.generations, c.population, c.episodes) for c in study.conditions.values()} == {(1000, 100, 15)}


def test_layers_apply_in_order_and_a_grid_crosses_the_conditions(tmp_path):
    (tmp_path / "mine.yaml").write_text("base: khepera_nolfi\nsteps: 7\nepisodes: 1\n")
    text = """
        base: mine.yaml
        episodes: 2
        conditions:
          v1.0: {episodes: 3, population: 5, generations: 9}
          plain:
        grid:
          population: [10, 20]
          sensors.noise: [0.5]
    """
    conditions = load_study(study_file(tmp_path, text), ["generations=4"]).conditions
    assert {name: (c.episodes, c.population) for name, c in conditions.items()} == {
        "v1.0, population=10, sensors.noise=0.5": (3, 10),
        "v1.0, population=20, sensors.noise=0.5": (3, 20),
        "plain, population=10, sensors.noise=0.5": (2, 10),
        "plain, population=20, sensors.noise=0.5": (2, 20),
    }
    assert {(c.generations, c.task.steps, c.task.sensors.noise) for c in conditions.values()} == {(4, 7, 0.5)}


def test_an_architecture_on_the_command_line_keeps_the_grids_keys():
    study = load_study("khepera_nolfi", ["network.architecture=mlp", "grid.network.hidden=[0,1]"])
    assert [(c.network.choice, c.network.hidden) for c in study.conditions.values()] == [("mlp", 0), ("mlp", 1)]


@pytest.mark.parametrize(
    ("text", "overrides", "message"),
    [
        ("condtions: {a: {}}", [], "line 2: condtions .* Did you mean 'conditions'"),
        ("conditions:\n  a: {}\n  b: {population: 1}", [], "line 4: population .*condition 'b'"),
        ("conditions: [a, b]", [], "line 2: conditions is not a section"),
        ("conditions: {a: {seeds: 2}}", [], "seeds belongs at the top"),
        ("grid: {population: 10}", [], "line 2: grid.population .* expected a list"),
        ("grid: {population: [10, 10]}", [], "twice"),
        ("seeds: 0", [], "at least 1"),
        ("seeds: 60000\ngrid: {steps: [1, 2]}", [], "120,000 runs"),
        ("grid: {population: [10, 20]}", ["population=30"], "the same"),
        ("evaluator: graph", [], "without the nodes"),
        ("grid: {seed: [1, 2]}", [], "line 2: grid.seed .* Set seeds=N"),
        ("grid: {population: [10]}", ["population=30"], "line 2: grid.population cannot be used"),
        ("report: {generations: [1000]}", [], "line 2: report.generations has 1000, but the last generation is 999"),
        ("", ["generations=5", "report.generations=[9]"], "has 9, but the last generation is 4"),
        ("report: {measure: best_success, threshold: 80}", [], "threshold is 80, but best_success is a share"),
        ("network.hiden: 3\ngrid: {network.architecture: [hidden, mlp]}", [], "line 2: .* Did you mean 'hidden'"),
        ("network: {architecture: mlp}\ngrid: {network.updates: [1, 2]}", [], "network.updates cannot be used"),
        ("", ["threshold=1"], "Did you mean 'report.threshold'"),
        ("tests: {as_trained: [sensors.nois]}", [], "Did you mean 'sensors.noise'"),
    ],
)
def test_a_mistake_is_refused_with_its_place(tmp_path, text, overrides, message):
    with pytest.raises(ModevoError, match=message):
        load_study(study_file(tmp_path, f"base: khepera_nolfi\n{text}"), overrides)


def test_a_key_of_the_network_holds_for_each_architecture_that_has_it(tmp_path):
    text = """
        base: khepera_nolfi
        network.hidden: 7
        conditions: {tight: {network.weight_limit: 5}}
        grid: {network.architecture: [feedforward, hidden]}
    """
    networks = [config.network for config in load_study(study_file(tmp_path, text)).conditions.values()]
    assert [(n.weight_limit, getattr(n, "hidden", None)) for n in networks] == [(5, None), (5, 7)]


def test_a_shortened_study_says_once_what_it_will_not_reach():
    notices = load_study("khepera", ["generations=1000", "grid.population=[10,20]"]).notices()
    assert len(notices) == 1 and "stage from generation 1070 will never begin" in notices[0]
    assert "cannot compare at 899, 999" in load_study("nolfi", ["generations=800", "tests.pybullet=0"]).notices()[0]


def test_a_killed_study_resumes_grows_and_equals_single_runs(tmp_path):
    out, settings = tmp_path / "study", [*SHORT, "generations=20"]
    command = ["study", "khepera_nolfi", *settings, "seeds=40", "--out", str(out), "--workers", "2"]
    with subprocess.Popen([sys.executable, "-m", "modevo_ros", *command]) as process:
        wait_for(lambda: list(out.glob("runs/*/*/summary.json")))
        process.send_signal(signal.SIGKILL)
    done = {path: path.stat().st_mtime_ns for path in out.glob("runs/*/*/summary.json")}
    assert len(done) < 40

    assert conduct(load_study("khepera_nolfi", [*settings, "seeds=41"]), out, workers=1) == []
    assert {path: path.stat().st_mtime_ns for path in done} == done
    found = results(out)
    assert len(found) == 2 * 41
    for seed in (len(done), len(done) + 1, 41):
        alone = modevo_ros.evolve("khepera_nolfi", settings, seed=seed, out=tmp_path / str(seed), workers=1).folder
        for name in ("history.csv", "champion.json"):
            assert found[f"runs/khepera_nolfi/seed-{seed}/{name}"] == (alone / name).read_text()

    assert conduct(load_study("khepera_nolfi", [*settings, "seeds=2"]), out) == []
    assert json.loads((out / "study.json").read_text())["conditions"][0]["seeds"] == 41
    with pytest.raises(ModevoError, match="with steps=200, not 9"):
        conduct(load_study("khepera_nolfi", [*settings, "steps=9"]), out)
    assert results(out) == found


def test_failed_runs_are_listed_and_stop_no_other(tmp_path, capsys):
    task = task_with(tmp_path, "os._exit(9) if self.steps == 5 else 1 / (self.steps - 6)")
    out = tmp_path / "study"
    command = ["study", "ball_and_beam", *SHORT, "generations=2", "seeds=1", "grid.steps=[5,6,7]"]
    assert main([*command, "--task", str(task), "--out", str(out), "--workers", "1"]) == 1
    assert "Failed: steps=6, seed 1: ZeroDivisionError" in capsys.readouterr().out
    rows = list(csv.DictReader((out / "report" / "runs.csv").read_text().splitlines()))
    assert [row["status"] for row in rows] == ["failed", "failed", "finished"]
    assert "process died" in rows[0]["failure"]
    assert "ZeroDivisionError" in (out / "report.html").read_text()


def test_a_folder_with_other_files_is_left_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    assert main(["study", "khepera_nolfi", "--out", str(tmp_path)]) == 2
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]

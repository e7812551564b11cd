"""What earlier releases stored must open. Add a folder to test/stored for each new format version, and change none."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from study_support import EXAMPLE, SHORT, make_quick, results, table

from modevo_ros import ModevoError, evaluate, evolve, load_archive, load_controller
from modevo_ros.files.writing import yaml_text
from modevo_ros.resources import CONFIG_HEADER
from modevo_ros.runs.folder import read_config
from modevo_ros.runs.history import read_history

STORED = Path(__file__).parent / "stored"
RUNS = sorted(STORED.glob("*/runs/*"))


def name(path):
    return str(path.relative_to(STORED))


@pytest.mark.parametrize("run", RUNS, ids=name)
def test_a_controller_acts_as_it_did(run):
    controller = load_controller(run)
    for observation, action in json.loads((run.parents[1] / "actions.json").read_text())[run.name]:
        assert controller.step(observation) == pytest.approx(action, abs=1e-6)
    assert evaluate(controller, episodes=1)["episodes"] == 1


@pytest.mark.parametrize("run", RUNS, ids=name)
def test_a_run_goes_on(run, tmp_path):
    folder = shutil.copytree(run, tmp_path / "run")
    assert evolve(folder, out=folder, generations=6).summary["generations"] == 6
    assert (folder / "history.csv").read_text().startswith((run / "history.csv").read_text())
    assert np.array_equal(read_history(folder)["generation"], range(6))


@pytest.mark.parametrize("archive", sorted(STORED.glob("*/runs/*/archive.json")), ids=name)
def test_each_member_of_an_archive_scores_as_it_did(archive):
    members = load_archive(archive.parent)
    scores = [evaluate(members.controller(member))["mean_fitness"] for member in range(len(members))]
    assert scores == pytest.approx(members.columns["test_fitness"], rel=1e-3)


@pytest.mark.parametrize("study", sorted(STORED.glob("*/study")), ids=name)
def test_a_study_is_reported(study, tmp_path, modevo):
    folder = shutil.copytree(study, tmp_path / "study")
    assert modevo("report", folder)[0] == 0
    assert len((folder / "report" / "runs.csv").read_text().splitlines()) == 1 + len(list(study.glob("runs/*/*")))


STUDY = ["population=6", "episodes=2", "network.architecture=mlp", "grid.disturbance.interval=[100,250]"]


def test_a_study_of_version_1_is_labelled_and_then_tested_on_one_protocol(tmp_path, modevo, monkeypatch):
    make_quick(monkeypatch)
    folder = shutil.copytree(STORED / "version-1" / "study", tmp_path / "study")
    assert modevo("report", folder)[0] == 0
    assert {(row["protocol"], row["disturbance.interval"]) for row in table(folder, "runs")} == {
        ("P1", "100"),
        ("P2", "250"),
    }
    assert not table(folder, "comparisons")

    held = json.loads((folder / "study.json").read_text())["conditions"][0]["config"]
    command = ["study", "cartpole", *STUDY, *(f"{key}={held[key]}" for key in ("selection", "test_episodes"))]
    unfinished = next(folder.glob("runs/*100*/seed-2"))
    for name in ("summary.json", "champion.json"):
        (unfinished / name).unlink()
    before = results(folder)
    assert modevo(*command, "generations=3", "seeds=3", "--out", folder)[0] == 0
    assert before.items() <= results(folder).items()
    assert {(row["status"], row["protocol"]) for row in table(folder, "runs")} == {("finished", "P1")}
    summaries = [json.loads(path.read_text()) for path in folder.glob("runs/*/*/summary.json")]
    assert [summary["test"]["native"]["protocol"]["disturbance"]["interval"] for summary in summaries] == [250] * 6
    assert sum("earlier_test" in summary for summary in summaries) == 3
    assert modevo("study", folder, "generations=4", "--out", folder)[0] == 0
    assert {(row["generations"], row["protocol"]) for row in table(folder, "runs")} == {("4", "P1")}


def as_version_1(folder, change):
    """Give a run's config the header of version 1, and what that release would have stored."""
    config = change(read_config(folder))
    del config["test"]
    (folder / "config.yaml").write_text(f"{CONFIG_HEADER}\n{yaml_text(config)}")


def test_the_command_of_a_version_1_run_goes_on_with_the_stages_that_it_had(tmp_path, monkeypatch, caplog):
    make_quick(monkeypatch)
    settings = [*SHORT, "islands=1", "ancestor=khepera"]
    evolve("khepera", settings, generations=1, out=tmp_path)
    stages = [{"from": 2, "episodes": 4}]  # it won over the command line
    as_version_1(tmp_path, lambda config: config | {"stages": stages, "ancestor": "/where/it/was/typed/khepera"})
    for generations in (2, 3):
        evolve("khepera", settings, generations=generations, out=tmp_path)
    assert read_history(tmp_path)["episodes"].tolist() == [20, 40, 80]
    assert "goes on with the `stages` that it began with" in caplog.text
    with pytest.raises(ModevoError, match="holds a run with stages="):
        evolve("khepera", settings, generations=4, stages=[{"from": 2, "episodes": 5}], out=tmp_path)


def test_a_version_1_run_notices_an_edited_task_and_other_episodes(tmp_path, monkeypatch, caplog):
    make_quick(monkeypatch)
    folder = evolve(None, SHORT, generations=1, task=EXAMPLE, out=tmp_path / "run").folder
    champion, summary = (json.loads((folder / name).read_text()) for name in ("champion.json", "summary.json"))
    champion["origin"] = {"seed": 1, "generations": 1}
    (folder / "champion.json").write_text(json.dumps(champion))
    evaluate(folder, task=EXAMPLE)
    assert "is of other episodes" in caplog.text and "has changed" not in caplog.text
    (folder / "summary.json").write_text(json.dumps(summary | {"files": {"task": "an earlier digest"}}))
    evaluate(folder, task=EXAMPLE)
    assert "The file at `task` has changed" in caplog.text


@pytest.mark.parametrize("file", ["checkpoint.json", "summary.json", "champion.json"])
def test_a_file_from_a_newer_release_is_named_and_kept(file, tmp_path):
    folder = shutil.copytree(RUNS[0], tmp_path / "run")
    newer = (folder / file).read_text().replace('"version": 1', '"version": 99')
    (folder / file).write_text(newer)
    with pytest.raises(ModevoError, match=f"{file}: has format version 99.*upgrade"):
        evolve(folder, out=folder)
    assert (folder / file).read_text() == newer

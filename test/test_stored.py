"""What earlier releases stored must open. Add a folder to test/stored for each new format version, and change none."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from modevo_ros import ModevoError, evaluate, evolve, load_controller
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
    assert evaluate(controller, episodes=2)["episodes"] == 2


@pytest.mark.parametrize("run", RUNS, ids=name)
def test_a_run_goes_on(run, tmp_path):
    folder = shutil.copytree(run, tmp_path / "run")
    assert evolve(folder, out=folder, generations=6).summary["generations"] == 6
    assert (folder / "history.csv").read_text().startswith((run / "history.csv").read_text())
    assert np.array_equal(read_history(folder)["generation"], range(6))


@pytest.mark.parametrize("study", sorted(STORED.glob("*/study")), ids=name)
def test_a_study_is_reported(study, tmp_path, modevo):
    folder = shutil.copytree(study, tmp_path / "study")
    assert modevo("report", folder)[0] == 0
    assert len((folder / "report" / "runs.csv").read_text().splitlines()) == 1 + len(list(study.glob("runs/*/*")))


@pytest.mark.parametrize("file", ["checkpoint.json", "summary.json", "champion.json"])
def test_a_file_from_a_newer_release_is_named_and_kept(file, tmp_path):
    folder = shutil.copytree(RUNS[0], tmp_path / "run")
    newer = (folder / file).read_text().replace('"version": 1', '"version": 99')
    (folder / file).write_text(newer)
    with pytest.raises(ModevoError, match=f"{file}: has format version 99.*upgrade"):
        evolve(folder, out=folder)
    assert (folder / file).read_text() == newer

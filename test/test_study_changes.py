"""A finished study stays what it is, whatever is done to its runs by hand or by a mistyped command."""

import shutil

import pytest
from study_support import SHORT, make_quick, results, table

from modevo_ros import ModevoError, evolve, study

SETTINGS = [*SHORT, "generations=3", "seeds=2", "grid.search.mutation=[0.02,0.1]"]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        make_quick(patch)
        return study("khepera_nolfi", SETTINGS, out=tmp_path_factory.mktemp("study")).folder


@pytest.fixture
def folder(finished, tmp_path, monkeypatch):
    make_quick(monkeypatch)
    return shutil.copytree(finished, tmp_path / "study")


def numbers(folder):
    return [table(folder, name) for name in ("tests", "training", "learning_curves", "comparisons")]


def run_at(folder, index):
    return folder / table(folder, "runs")[index]["folder"]


def test_a_run_that_was_given_more_generations_counts_as_it_was(folder, finished):
    run = run_at(folder, 0)
    evolve(run, generations=9, out=run)
    longer = results(folder)
    study("khepera_nolfi", SETTINGS, out=folder)
    assert numbers(folder) == numbers(finished) and results(folder) == longer
    assert run_at(folder, 0) == run / "earlier" / "3-generations"


def another_config(run, other):
    shutil.rmtree(run)
    evolve("khepera_nolfi", [*SHORT, "generations=3", "search.parents=0.5"], out=run)


def another_protocol(run, other):
    shutil.rmtree(run)
    evolve("khepera_nolfi", [*SHORT, "generations=3", "test.steps=5"], out=run)


def another_champion(run, other):
    shutil.copy(other / "champion.json", run)


def another_result(run, other):
    for name in ("champion.json", "summary.json"):
        shutil.copy(other / name, run)


def longer_with_no_champion_kept(run, other):
    evolve(run, generations=9, out=run)
    shutil.rmtree(run / "earlier")


@pytest.mark.parametrize(
    "change", [another_config, another_protocol, another_champion, another_result, longer_with_no_champion_kept]
)
def test_a_changed_run_is_left_out_and_then_kept_aside_and_done_again(change, folder, finished, modevo):
    run = run_at(folder, 0)
    change(run, run_at(folder, 2))
    theirs = (run / "champion.json").read_bytes()
    assert modevo("report", folder)[0] == 0
    assert [row["status"] for row in table(folder, "runs")] == ["changed", *["finished"] * 3]
    assert len(table(folder, "tests", quantity="episodes")) == 3
    assert "is not the study's run" in modevo("study", "khepera_nolfi", *SETTINGS, "--out", folder)[2]
    assert numbers(folder) == numbers(finished)
    assert (run.with_name("changed-1-seed-1") / "champion.json").read_bytes() == theirs


@pytest.mark.parametrize(
    ("mistake", "runs_ended"),
    [("generations=30", 0), ("generations=30", 1), ("seeds=200", 0), ("grid.search.mutation=[0.2,0.1]", 0)],
)
def test_a_finished_study_is_had_again_after_a_mistyped_command(mistake, runs_ended, folder, finished, modevo):
    def interrupt(ended, failed, total):
        if ended >= runs_ended:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        study("khepera_nolfi", [*SETTINGS, mistake], out=folder, progress=interrupt)
    assert modevo("report", folder)[0] == 0 and numbers(folder)[0] == numbers(finished)[0]
    study("khepera_nolfi", SETTINGS, out=folder)
    assert numbers(folder) == numbers(finished)
    assert (folder / "study.json").read_text() == (finished / "study.json").read_text()


@pytest.mark.parametrize(("change", "key"), [("generations=2", "generations=3"), ("test.steps=5", "test.steps=5000")])
def test_another_study_is_refused_with_the_way_to_go_on(change, key, folder):
    with pytest.raises(ModevoError, match=f"with {key}, not .* modevo study {folder} --out {folder}"):
        study("khepera_nolfi", [*SETTINGS, change], out=folder)

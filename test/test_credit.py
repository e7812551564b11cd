"""No champion is taken for another, and no command overwrites what the user made."""

import shutil

import pytest
from study_support import SHORT, make_quick

from modevo_ros import ModevoError, evolve
from modevo_ros.files.outputs import write_outputs
from modevo_ros.files.tables import csv_text
from modevo_ros.resources import shipped

CARTPOLE = ["cartpole", *SHORT, "network.architecture=mlp"]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    make_quick(monkeypatch)
    monkeypatch.chdir(tmp_path)


def interrupt_at(generation):
    def progress(run):
        if run.generation == generation:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        evolve(CARTPOLE[0], CARTPOLE[1:], generations=8, out="cartpole", progress=progress)


@pytest.mark.parametrize(
    "words",
    [
        "evaluate cartpole",
        "export cartpole --out c",
        "replay cartpole --out a.csv",
        "inspect cartpole --out look",
        "evolve cartpole ancestor=cartpole",
        "evolve blimp network.pool=cartpole",
    ],
)
def test_an_unfinished_run_is_never_replaced_by_the_shipped_champion_of_its_name(words, modevo):
    interrupt_at(2)
    status, _, error = modevo(*words.split())
    assert status == 2 and "has no champion yet. To finish it: modevo evolve " in error


def test_a_run_with_a_shipped_name_resumes_from_its_own_config(modevo, tmp_path):
    interrupt_at(2)
    assert modevo("evolve", "cartpole", "--out", "cartpole")[1].startswith("8 generations")
    assert "write ./cartpole" in modevo("evolve", *CARTPOLE, "generations=1", "--out", "other")[2]


def test_a_run_may_have_the_name_of_its_shipped_ancestor(modevo):
    for generations in (1, 2):
        assert modevo("evolve", "khepera", *SHORT, "ancestor=khepera", f"{generations=}", "--out", "khepera")[0] == 0


def test_a_folder_that_is_no_run_hides_no_shipped_name(modevo):
    for _ in range(2):
        assert modevo("export", "cartpole", "--out", "cartpole")[0] == 0


def test_a_run_that_went_on_from_its_champion_says_which_generation_that_is_from(modevo, tmp_path):
    evolve(CARTPOLE[0], CARTPOLE[1:], generations=3, out="cartpole")
    assert not modevo("evaluate", "cartpole")[2]
    interrupt_at(6)
    notice = "was chosen after 3 generations. The run has since gone on to 6"
    for words in ("report", "evaluate", "export --out c", "replay --out a.csv", "inspect --episodes 1 --out look"):
        status, _, error = modevo(*words.split(), "cartpole")
        assert status == 0 and notice in error
    for page in ("cartpole/report.html", "look/inspection.html"):
        assert notice in (tmp_path / page).read_text()


def test_a_champion_that_was_replaced_is_not_given_the_runs_result(modevo):
    evolve(CARTPOLE[0], CARTPOLE[1:], generations=1, out="run")
    shutil.copy(shipped("champions", "json")["cartpole"], "run/champion.json")
    assert "has been replaced" in modevo("report", "run")[2]
    assert "is not the champion that this run chose" in modevo("evolve", "run", "--out", "run")[2]


def test_a_report_keeps_the_users_own_page(modevo, tmp_path):
    (tmp_path / "config.yaml").write_text("base: cartpole\n")
    (tmp_path / "report.html").write_text("mine")
    assert "no run wrote" in modevo("report", ".", "--force")[2] and (tmp_path / "report.html").read_text() == "mine"
    page = evolve(CARTPOLE[0], CARTPOLE[1:], generations=1, out="run").folder / "report.html"
    assert modevo("report", "run")[0] == modevo("report", "run")[0] == 0
    page.write_text(edited := page.read_text().replace("Learning curve", "My heading"))
    assert modevo("report", "run")[0] == 2 and page.read_text() == edited
    (page.parent / ".report.html.modevo").unlink()  # as an earlier release left it
    assert modevo("report", "run")[0] == 0 and page.read_text() != edited
    assert (page.parent / "earlier" / "report-1" / "report.html").read_text() == edited


def test_a_second_inspection_leaves_nothing_of_the_first(modevo, tmp_path):
    evolve(CARTPOLE[0], CARTPOLE[1:], generations=1, out="mlp")
    for name, out in (("cartpole", "both"), ("mlp", "both"), ("mlp", "alone")):
        assert modevo("inspect", name, "steps=20", "--episodes", 1, "--out", out)[0] == 0
    both, alone = ({path.name: path.read_bytes() for path in (tmp_path / out).iterdir()} for out in ("both", "alone"))
    assert both == alone


def test_an_output_is_written_whole_or_refused_whole(tmp_path):
    write_outputs(tmp_path / "a", {"a": "1", "b": "1", "c": "1"})
    (tmp_path / "c").write_text("mine")
    with pytest.raises(ModevoError, match="c: has been changed"):
        write_outputs(tmp_path / "a", {"a": "2"})
    assert [(tmp_path / name).read_text() for name in "abc"] == ["1", "1", "mine"]


def test_an_output_that_was_cut_short_is_still_ours(tmp_path):
    write_outputs(tmp_path / "a", {"a": "1", "b": "1"})
    (tmp_path / ".b.part").mkdir()  # in the way of the second file's draft
    with pytest.raises(ModevoError, match="cannot be written"):
        write_outputs(tmp_path / "a", {"a": "2", "b": "2"})
    (tmp_path / ".b.part").rmdir()
    write_outputs(tmp_path / "a", {"a": "3", "b": "3"})
    assert [(tmp_path / name).read_text() for name in "ab"] == ["3", "3"]


def test_a_receipt_reaches_no_file_outside_its_folder(tmp_path):
    (tmp_path / "thesis").write_text("mine")
    write_outputs(tmp_path / "out" / "a", {"a": "1"})
    receipt = tmp_path / "out" / ".a.modevo"
    receipt.write_text(receipt.read_text().replace('"a"', '"../thesis"'))
    write_outputs(tmp_path / "out" / "a", {"a": "2"}, force=True)
    assert (tmp_path / "thesis").read_text() == "mine"


def test_no_two_columns_of_a_table_have_one_name():
    assert csv_text(["x", "x", "x_2", "x", "=a,b"], []) == 'x,x_3,x_2,x_4,"\'=a,b"\n'

"""Statistics against hand-worked values, and reports of studies whose every number is known."""

import csv
import itertools
import math
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest
from study_support import SHORT

import modevo_ros
from modevo_ros.analysis import statistics
from modevo_ros.cli.main import main
from modevo_ros.runs.folder import write_summary
from modevo_ros.runs.history import Generation
from modevo_ros.runs.study.plan import load_study
from modevo_ros.runs.study.record import Record, extend_record

NAMES = ["<b>x</b>", "=1+1", "../x", "_$a$"]


def test_holm_steps_down_and_keeps_order():
    assert statistics.holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert statistics.holm([0.9, 0.8]) == [1, 1]


def test_cliffs_delta_counts_pairs():
    first, second = np.random.default_rng(0).integers(0, 5, (2, 12))
    wins = [np.sign(a - b) for a, b in itertools.product(first, second)]
    assert statistics.mann_whitney(first, second)[1] == pytest.approx(np.mean(wins))


def test_equal_runs_differ_in_no_test():
    same, never = np.ones(5), np.zeros(5, bool)
    assert math.isnan(statistics.omnibus([same, same]).anova_p)
    assert statistics.mann_whitney(same, same)[1:] == (0, 1)
    assert statistics.log_rank((same, never), (same, never))[2] == 1
    assert statistics.mean_interval(same) == (1, 1)


def test_the_bootstrap_agrees_with_the_standard_error():
    values = np.random.default_rng(0).normal(size=400)
    low, high = statistics.mean_interval(values)
    assert high - low == pytest.approx(2 * 1.96 * values.std() / 20, rel=0.1)


def test_shared_information_runs_from_0_to_1():
    assert statistics.explained_shares(np.eye(3)) == pytest.approx((1, 1, 1))
    assert statistics.explained_shares(np.outer([1, 2], [3, 1])) == pytest.approx((0, 0, 0))
    assert statistics.explained_shares(np.repeat(np.eye(2), 2, axis=0)) == pytest.approx((2 / 3, 1 / 2, 1))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Run s of condition c scores g · (3c + s) at generation g. The last condition's runs have not finished."""
    root = tmp_path_factory.mktemp("report")
    (root / "s.yaml").write_text(
        "base: khepera_nolfi\nseeds: 3\ngenerations: 4\nreport: {threshold: 6, generations: [1]}\nconditions:\n"
        + "".join(f"  '{name}':\n" for name in NAMES)
    )
    record, folder = Record.of(load_study(root / "s.yaml")), root / "study"
    extend_record(folder, record)
    for slot in record.slots(folder):
        index = NAMES.index(slot.condition.name)
        slope = 3 * index + slot.seed
        lines = [",".join(Generation._fields), *(f"{g},0,0,0,{g * slope},0,0" for g in range(4))]
        slot.folder.mkdir(parents=True)
        (slot.folder / "history.csv").write_text("\n".join(lines) + "\n" if index < 3 else "\n".join(lines[:4]))
        test = {"episodes": 10, "successes": slope, "success_rate": slope / 10, "mean_fitness": slope}
        if index < 3:
            test |= {"failures": {}, "figures": {"error_m": 1 / slope}}
            test["baselines"] = {"idle": test | {"figures": {"error_m": 100 * slot.seed}}}
            write_summary(slot.folder, {"generations": 4, "test": {"native": test}})
    assert main(["report", str(folder)]) == 0
    return folder


def table(folder, name, **wanted):
    rows = csv.DictReader((folder / "report" / f"{name}.csv").read_text().splitlines())
    return [row for row in rows if wanted.items() <= row.items()]


def test_the_report_has_the_hand_worked_statistics(study):
    def first(test, subject):
        return table(study, "comparisons", test=test, subject=subject)[0]

    assert float(first("ANOVA", "Generation 1")["statistic"]) == pytest.approx(27)
    assert float(first("Kruskal-Wallis", "Test fitness, native")["statistic"]) == pytest.approx(7.2)
    pair = first("Mann-Whitney", "Generation 3")
    assert [float(pair[key]) for key in ("effect", "p", "holm_p")] == pytest.approx([-1, 2 / 20, 3 * 2 / 20])
    assert [row["passed"] for row in table(study, "passes")] == ["0", "2", "3"]
    assert float(table(study, "comparisons", test="Fisher", second="../x")[0]["p"]) == pytest.approx(2 / 20)
    assert [row["threshold_generation"] for row in table(study, "runs", condition=NAMES[0])] == ["", "3", "2"]
    assert [float(row["mean"]) for row in table(study, "learning_curves", condition="../x")] == [0, 8, 16, 24]


def test_baselines_stand_beside_the_tasks_figures(study):
    assert (
        "<td>error_m</td><td>0.611</td><td>0.206</td><td>0.126</td><td>200</td>" in (study / "report.html").read_text()
    )
    assert [row["value"] for row in table(study, "tests", condition="../x", quantity="idle: error_m")] == [
        "100",
        "200",
        "300",
    ]


def test_unfinished_runs_are_shown_but_not_tested(study):
    assert [row["status"] for row in table(study, "runs", condition=NAMES[3])] == ["unfinished"] * 3
    assert [float(row["mean"]) for row in table(study, "learning_curves", condition=NAMES[3])] == [0, 11]
    assert not table(study, "comparisons", second=NAMES[3])
    assert "9 of 12 runs have finished" in (study / "report.html").read_text()


def test_names_stay_text_and_in_their_folder(study):
    tags, texts, sources = set(), [], []

    class Reader(HTMLParser):
        def handle_starttag(self, tag, attrs):
            tags.add(tag)
            sources.extend(value for key, value in attrs if key in ("src", "href"))

        def handle_data(self, data):
            texts.append(data)

    Reader().feed((study / "report.html").read_text())
    assert not tags & {"b", "script"} and set(NAMES) <= set(texts)
    assert sources and all(source.startswith("data:") for source in sources)
    drawn = {text.strip() for text in ElementTree.parse(study / "report" / "learning_curves.svg").getroot().itertext()}
    assert set(NAMES) <= drawn
    assert len(table(study, "runs", condition="'=1+1")) == 3
    assert len(list(study.glob("runs/*/seed-*"))) == len(list(study.parent.rglob("seed-*"))) == 12


def test_a_single_run_has_a_report(tmp_path, capsys):
    assert main(["report", str(tmp_path)]) == 2
    assert "neither study.json nor config.yaml" in capsys.readouterr().err
    modevo_ros.evolve("khepera_nolfi", SHORT, generations=2, stages=[{"from": 1, "steps": 9}], out=tmp_path, workers=1)
    assert main(["report", str(tmp_path)]) == 0
    assert "of 8 episodes succeeded" in (tmp_path / "report.html").read_text()
    assert "stage 2" in (tmp_path / "report" / "learning_curve.svg").read_text()
    assert (tmp_path / "report" / "learning_curve.pdf").read_bytes().startswith(b"%PDF")

"""Statistics against hand-worked values, and reports of studies whose every number is known."""

import itertools
import math
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest
from study_support import SHORT, make_quick, table

import modevo_ros
from modevo_ros.analysis import statistics
from modevo_ros.analysis.report.comparisons import FISHER, MANN_WHITNEY, runs_needed
from modevo_ros.analysis.report.gather import gather
from modevo_ros.analysis.report.panels import arrange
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


def test_the_interval_of_five_runs_holds_the_true_mean_nearly_as_often_as_it_says():
    low, high = statistics.mean_interval(np.random.default_rng(0).normal(size=(5, 1000)))
    assert 0.9 < np.mean((low < 0) & (high > 0)) < 0.96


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


@pytest.mark.parametrize("conditions", [2, 5, 8, 12, 13])
def test_the_runs_needed_are_those_at_which_a_perfect_split_survives_holm(conditions):
    pairs = math.comb(conditions, 2) if conditions <= 12 else conditions - 1
    expected = next(runs for runs in itertools.count(2) if pairs * 2 / math.comb(2 * runs, runs) < 0.05)
    assert runs_needed(MANN_WHITNEY, conditions) == runs_needed(FISHER, conditions) == expected


def invented(folder, overrides):
    """A study of the cartpole in which every run of a condition beats every run of the one before."""
    record = Record.of(load_study("cartpole", {"generations": 1, "network.architecture": "mlp"} | overrides))
    extend_record(folder, record)
    for slot in record.slots(folder):
        value = 100 * record.conditions.index(slot.condition) + slot.seed
        slot.folder.mkdir(parents=True)
        (slot.folder / "history.csv").write_text(f"{','.join(Generation._fields)}\n0,0,0,0,{value},0,nan\n")
        test = {"episodes": 1, "successes": None, "success_rate": None, "mean_fitness": value, "failures": {}}
        test |= {"figures": {}, "protocol": slot.condition.protocol}
        write_summary(slot.folder, {"generations": 1, "test": {"native": test}})
    return record


def test_too_few_seeds_are_named_with_the_number_that_would_do(tmp_path, modevo, monkeypatch):
    make_quick(monkeypatch)
    invented(tmp_path, {"seeds": 5, "grid.network.hidden": list(range(8))})
    assert "at least seeds=7" in modevo("report", tmp_path)[2]
    page = (tmp_path / "report.html").read_text()
    assert "too few runs for any pair to differ, which takes 7" in page and "0 of 28" not in page
    assert "succe" not in page + (tmp_path / "report" / "tests.csv").read_text(), "these results have no success rate"


READINGS = {f"reading {steps}": {"test.steps": steps} for steps in (10, 20, 30)}


def test_pairs_are_tested_and_counted_within_each_protocol(tmp_path, modevo, monkeypatch):
    make_quick(monkeypatch)
    invented(tmp_path, {"seeds": 2, "conditions": READINGS, "grid.network.hidden": [0, 1, 2, 3, 4]})
    assert modevo("report", tmp_path)[0] == 0
    pairs = table(tmp_path, "comparisons", test="Mann-Whitney", subject="Test fitness, native")
    assert len(pairs) == 3 * 10 and all(pair["first.name"] == pair["second.name"] for pair in pairs)
    assert {(pair["within"], pair["first.name"]) for pair in pairs} == set(
        zip(["P1", "P2", "P3"], READINGS, strict=True)
    )
    assert "<td>P2</td><td>steps=20</td>" in (tmp_path / "report.html").read_text()
    trained_alike = [
        row["within"] for row in table(tmp_path, "comparisons", test="Mann-Whitney", subject="Generation 0")
    ]
    assert (trained_alike.count("T1"), trained_alike.count("T1, reading 20")) == (14, 10)
    for name in ("runs", "tests", "training", "learning_curves", "generations"):
        rows = table(tmp_path, name, condition="reading 20, network.hidden=3")
        assert rows and {(row["name"], row["network.hidden"]) for row in rows} == {("reading 20", "3")}


def test_a_factor_keeps_clear_of_the_other_columns_and_stays_a_number(tmp_path, modevo, monkeypatch):
    make_quick(monkeypatch)
    invented(tmp_path, {"seeds": 1, "grid": {"steps": [10, 20], "score.error": [-1]}})
    assert modevo("report", tmp_path)[0] == 0
    assert [(row["grid.steps"], row["score.error"]) for row in table(tmp_path, "runs")] == [("10", "-1"), ("20", "-1")]


def test_colours_go_to_the_factor_that_is_compared_and_panels_to_the_rest(tmp_path):
    record = Record.of(load_study("cartpole", {"seeds": 1, "conditions": READINGS, "grid.population": [10, 20]}))
    groups = gather(record, tmp_path)
    panels = arrange(groups, {group.name: group.protocol for group in groups})
    assert [panel.title for panel in panels] == ["reading 10 (P1)", "reading 20 (P2)", "reading 30 (P3)"]
    assert panels[1][1:] == (["population=10", "population=20"], [f"reading 20, population={n}" for n in (10, 20)])


def test_a_grids_figures_have_a_panel_for_each_value_of_one_factor(tmp_path, modevo):
    invented(tmp_path, {"seeds": 2, "grid": {"population": [10, 20], "network.hidden": [0, 1, 2]}})
    assert modevo("report", tmp_path)[0] == 0
    for name in ("learning_curves", "test_native"):
        texts = [text.strip() for text in ElementTree.parse(tmp_path / "report" / f"{name}.svg").getroot().itertext()]
        assert [texts.count(text) for text in ("population=10", "population=20", "network.hidden=2")] == [1, 1, 1]

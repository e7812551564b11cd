"""The maze, MAP-Elites and NSGA-II, against Kheperax, pyribs and the definitions written out."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest

import modevo_ros
from modevo_ros import ModevoError, Problem, load_archive, load_controller
from modevo_ros.analysis.inspection.modularity import modularity
from modevo_ros.runs.config import load_config
from modevo_ros.search.pareto import crowding_distances, front_of, novelty_of, pareto_ranks

# Random genomes, with the place and fitness that Kheperax (Grillotti and Cully, MIT licence) gave each at 052be06.
KHEPERAX = Path(__file__).parent / "data" / "kheperax_ends.npz"
SMALL = {"population": 32, "steps": 60, "generations": 6}
MODNET = {"network": {"architecture": "modnet"}, "search.breeding": {"operator": "modnet"}}
NOVELTY = {"search": {"algorithm": "nsga2", "maximise": ["novelty"], "remembered": 50}}
FRONT = {"search": {"algorithm": "nsga2", "maximise": ["y"], "minimise": ["connections"]}}


def test_a_genome_ends_where_it_does_in_kheperax():
    theirs = np.load(KHEPERAX)
    scores = Problem("maze", workers=1).evaluate(theirs["genomes"])
    misses = np.hstack([scores.measures["x"], scores.measures["y"]]) - theirs["xy"]
    assert np.mean(np.hypot(*misses.T) < 0.01) >= 0.9
    assert np.mean(np.isclose(scores.fitness, theirs["fitness"], rtol=0.01)) >= 0.9


def test_the_archive_is_what_pyribs_keeps_of_the_same_genomes(tmp_path):
    grid = pytest.importorskip("ribs.archives").GridArchive(solution_dim=66, dims=(20, 20), ranges=[(0, 1), (0, 1)])

    def add(run):
        grid.add(run.population, run.scores.fitness, np.hstack([run.scores.measures[name] for name in "xy"]))

    outcome = modevo_ros.evolve("maze", SMALL | {"search.cells": 20}, out=tmp_path, progress=add)
    theirs, ours = grid.data(), outcome.archive
    order = np.argsort(theirs["index"])
    assert outcome.summary["coverage"] == grid.stats.coverage > 0.02
    np.testing.assert_array_equal(ours.columns["cell"], theirs["index"][order])
    np.testing.assert_allclose(ours.columns["fitness"], theirs["objective"][order])
    np.testing.assert_array_equal(ours.genomes, theirs["solution"][order])


@pytest.mark.parametrize("objectives", [2, 3])
def test_ranks_crowding_and_novelty_follow_their_definitions(objectives):
    random = np.random.default_rng(objectives)
    for costs in (random.random((40, objectives)), random.integers(0, 4, (40, objectives)).astype(float)):
        dominates = (costs[:, None] <= costs).all(axis=2) & (costs[:, None] < costs).any(axis=2)
        ranks, rank = np.full(len(costs), -1), 0
        while (left := ranks < 0).any():
            ranks[left & ~dominates[left].any(axis=0)], rank = rank, rank + 1
        np.testing.assert_array_equal(pareto_ranks(costs), ranks)
        assert sorted(map(tuple, costs[front_of(costs)])) == sorted(set(map(tuple, costs[ranks == 0])))
    points, others = random.random((2, 20, objectives))
    distances = np.sort(np.linalg.norm(points[:, None] - np.vstack([points, others]), axis=2))
    np.testing.assert_allclose(novelty_of(points, others, 3), distances[:, 1:4].mean(axis=1))
    front = np.array([[1.0, 6], [0, 10], [4, 0], [3, 5]])
    np.testing.assert_allclose(crowding_distances(front, np.zeros(4, int)), [1.25, np.inf, np.inf, 1.35])


@pytest.mark.parametrize(
    "settings",
    [{}, MODNET, NOVELTY, {"network.prune_below": 0.3} | FRONT, {"network": MODNET["network"]} | FRONT],
    ids=["elites", "modnet elites", "novelty", "front", "modnet front"],
)
def test_a_run_is_the_same_across_a_resume_and_any_member_is_a_controller(settings, tmp_path):
    whole = modevo_ros.evolve("maze", SMALL | settings, out=tmp_path / "whole", workers=2)
    for generations in (3, 6):
        parts = modevo_ros.evolve("maze", SMALL | settings, generations=generations, out=tmp_path / "parts", workers=1)
    for name in ("history.csv", "archive.json", "champion.json"):
        assert (whole.folder / name).read_text() == (parts.folder / name).read_text()
    archive = whole.archive
    for member in (0, len(archive) - 1):
        archive.controller(member).save(tmp_path / f"{member}.json")
        result = modevo_ros.evaluate(tmp_path / f"{member}.json")
        assert result["mean_fitness"] == pytest.approx(archive.columns["test_fitness"][member], rel=1e-4)


def test_a_front_trades_one_objective_for_the_other_and_is_reported(tmp_path, modevo):
    archive = modevo_ros.evolve("maze", SMALL | {"network": MODNET["network"]} | FRONT, out=tmp_path).archive
    order = np.argsort(archive.columns["connections"])
    assert len(archive) > 1 and (np.diff(archive.columns["y"][order]) > 0).all()
    rows = list(csv.DictReader(io.StringIO(modevo("member", tmp_path)[1])))
    assert [float(row["y"]) for row in rows] == pytest.approx(archive.columns["y"].tolist())
    assert modevo("member", tmp_path, "y=1", "--out", tmp_path / "highest.json")[0] == 0
    assert load_controller(tmp_path / "highest.json").origin["member"] == archive.columns["y"].argmax()
    assert modevo("report", tmp_path)[0] == 0
    assert "connections (lower is better)" in "".join(path.read_text() for path in tmp_path.glob("report/*.svg"))


def test_a_plain_score_can_charge_for_connections():
    genomes = np.random.default_rng(0).uniform(0.5, 1, (2, 66))
    genomes[1, :5] = 0.1  # the first hidden neuron reads nothing, and keeps only its bias
    settings = {"network.prune_below": 0.2, "steps": 20}
    free, charged = (Problem("maze", settings | more).evaluate(genomes) for more in ({}, {"score.connections": -0.5}))
    counts = charged.terms["connections"][:, 0]
    assert counts[0] - counts[1] == 5
    np.testing.assert_allclose(charged.fitness, free.fitness - 0.5 * counts)
    assert "Set network.prune_below" in load_config("maze", ["score.connections=-1"]).notices()[0]


def test_two_separate_halves_have_a_modularity_of_one_half():
    problem = Problem("maze", {"network": {"architecture": "mlp", "hidden": 0, "activation": "tanh"}})
    found = modularity(problem.controller([1, 1, 0, 0, 0, 9, 0, 0, 1, 1, 0, 9]))
    assert (found.q, found.connections, len(found.groups)) == (0.5, 4, 2)
    assert modularity(problem.controller([1] * 12)).q == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("maze", "search.cells=[5]", "for each of 2 descriptors"),
        ("maze", "search.cells=2000", "the limit is 1,000,000"),
        ("maze", "search.descriptors=[{name: z, low: 0, high: 1}]", "has 'z', which maze does not measure"),
        ("cartpole", "search.algorithm=map_elites", "descriptors is missing"),
        ("cartpole", "search={algorithm: nsga2, neighbours: 3}", "has no effect without novelty"),
    ],
)
def test_a_mistake_is_refused(name, settings, message):
    with pytest.raises(ModevoError, match=message):
        load_config(name, [settings])


def test_an_archive_is_never_read_with_another_champion(tmp_path):
    modevo_ros.evolve("maze", SMALL, out=tmp_path)
    champion = json.loads((tmp_path / "champion.json").read_text())
    champion["genome"][0] += 1
    (tmp_path / "champion.json").write_text(json.dumps(champion))
    with pytest.raises(ModevoError, match="is not the champion of the archive"):
        load_archive(tmp_path).controller(0)

"""CMA-ES behind the ask/tell interface."""

import json
from types import SimpleNamespace

import numpy as np
import pytest

from modevo_ros import evolve
from modevo_ros.errors import ModevoError
from modevo_ros.search.algorithm import Draw
from modevo_ros.search.cmaes import CmaEs
from modevo_ros.search.covariance import Distribution
from modevo_ros.tasks.scores import Scores

NETWORK = SimpleNamespace(genes=6, weight_limit=4.0)
OPTIMUM = np.array([1, -2, 3, 0.5, -3.9, 0])
ROTATION = np.linalg.qr(np.random.default_rng(0).normal(size=(6, 6)))[0]


def ellipsoid(genomes, rotation=ROTATION):
    return -np.sum(((genomes - OPTIMUM) @ rotation * np.logspace(0, 2, 6)) ** 2, axis=1)


def generations(search, fitness, count, population=12, ancestor=None):
    state = search.start(NETWORK, population, Draw(1, 0), ancestor)
    for number in range(count):
        genomes = search.ask(NETWORK, state)
        yield state, genomes
        state = search.tell(NETWORK, state, Scores(fitness(genomes)), Draw(1, number + 1))


@pytest.mark.parametrize(("diagonal", "population"), [(False, 12), (True, 12), (True, 600)])
def test_it_solves_an_ill_conditioned_problem_and_keeps_the_answer_through_restarts(diagonal, population):
    def fitness(genomes):
        return ellipsoid(genomes, np.eye(6) if diagonal else ROTATION)

    count = 400 if population == 12 else 120
    run = list(generations(CmaEs(diagonal=diagonal), fitness, count, population))
    assert all(genomes.shape == (population, 6) and np.abs(genomes).max() <= 4 for _, genomes in run)
    state, genomes = run[-1]
    assert state.distribution.age < count - 1
    assert genomes[fitness(genomes).argmax()] == pytest.approx(OPTIMUM, abs=1e-3)


@pytest.mark.parametrize("population", [7, 12])
@pytest.mark.parametrize("library", ["CMA", "SepCMA"])
def test_the_update_is_that_of_the_cmaes_library(library, population):
    """After the same 40 generations, each of its samples lies as many deviations from our mean as it drew."""
    oracle = getattr(pytest.importorskip("cmaes"), library)(np.zeros(6), 0.001, population_size=population, seed=1)
    ours = Distribution.round_about(np.zeros(6), 0.001, diagonal=library == "SepCMA")
    for _ in range(40):
        points = np.array([oracle.ask() for _ in range(population)])
        ours = ours.updated(points[np.argsort(-ellipsoid(points))])
        oracle.tell(list(zip(points, -ellipsoid(points), strict=True)))
    covariance = np.diag(ours.covariance) if ours.is_diagonal else ours.covariance
    variances, axes = np.linalg.eigh(covariance)
    oracle.reseed_rng(2)
    distances = [np.sum(((oracle.ask() - ours.mean) / ours.sigma @ axes) ** 2 / variances) for _ in range(10)]
    assert distances == pytest.approx(np.square(np.random.RandomState(2).randn(10, 6)).sum(axis=1), rel=1e-6)


@pytest.mark.parametrize("diagonal", [False, True])
def test_a_saved_state_goes_on_exactly(diagonal):
    search = CmaEs(patience=2, diagonal=diagonal)
    for state, genomes in generations(search, lambda genomes: -np.abs(genomes[:, 0]).round(), 12):
        loaded = search.parse(NETWORK, json.loads(json.dumps(search.dump(NETWORK, state))), "test")
        assert np.array_equal(search.ask(NETWORK, loaded), genomes)
        after = [search.tell(NETWORK, each, Scores(ellipsoid(genomes)), Draw(9, 9)) for each in (state, loaded)]
        assert search.dump(NETWORK, after[0]) == search.dump(NETWORK, after[1])


def test_it_restarts_when_patience_runs_out_even_if_nothing_can_be_scored():
    run = generations(CmaEs(patience=3), lambda genomes: np.full(len(genomes), -np.inf), 8)
    assert [state.distribution.age for state, _ in run] == [0, 1, 2, 0, 1, 2, 0, 1]


def test_an_ancestor_is_scored_itself_among_its_relatives():
    ancestor = OPTIMUM.astype(np.float32)
    _, genomes = next(generations(CmaEs(sigma=0.01), ellipsoid, 1, ancestor=ancestor))
    assert np.array_equal(genomes[0], ancestor)
    assert 0 < np.abs(genomes - ancestor).max() < 0.2


@pytest.mark.parametrize(("genes", "population", "message"), [(6, 4, "at least 5"), (1000, 100, "diagonal=true")])
def test_sizes_that_it_cannot_take_are_refused(genes, population, message):
    with pytest.raises(ModevoError, match=message):
        CmaEs().start(SimpleNamespace(genes=genes), population, Draw(1, 0))


def test_a_resumed_run_equals_an_unbroken_one(tmp_path):
    for folder, stops in (("whole", [14]), ("broken", [5, 14])):
        for stop in stops:
            settings = {"generations": stop, "steps": 500, "search.patience": 2}
            evolve("double_pole", settings, out=tmp_path / folder, workers=1)
    for name in ("history.csv", "champion.json"):
        assert (tmp_path / "whole" / name).read_bytes() == (tmp_path / "broken" / name).read_bytes()

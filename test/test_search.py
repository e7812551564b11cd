import json

import numpy as np
import pytest

from modevo_ros.runs.config import load_config
from modevo_ros.search.algorithm import Algorithm, Draw
from modevo_ros.search.genetic import Genetic
from modevo_ros.tasks.scores import Scores

NETWORK = load_config("khepera_nolfi").built_network
FIXED = ("genetic", "strategy", "cmaes")


def population():
    return Genetic().start(NETWORK, 100, Draw(0, 0))


def test_genes_are_8_bits_from_minus_10_to_10():
    genes = population()
    np.testing.assert_allclose(Genetic().ask(NETWORK, genes), -10 + 20 * (genes / 255), atol=1e-5)
    assert (genes.min(), genes.max()) == (0, 255)


def test_the_best_20_leave_5_copies_each():
    genes, fitness = population(), np.random.default_rng(0).permutation(100).astype(float)
    children = Genetic(mutation=0).tell(NETWORK, genes, Scores(fitness), Draw(0, 1))
    copies = (children[:, None] == genes).all(axis=2).sum(axis=0)
    assert copies.tolist() == [5 * (value >= 80) for value in fitness]


def test_redrawing_2_percent_of_bits_flips_1_percent_everywhere():
    genes = np.zeros((100, 128), np.uint8)
    flips = np.array(
        [np.unpackbits(Genetic().tell(NETWORK, genes, Scores(np.zeros(100)), Draw(3, g)), axis=1) for g in range(100)]
    )
    assert flips.mean() == pytest.approx(0.01, rel=0.02)
    assert flips.sum(axis=(0, 1)).min() > 55 and flips.sum(axis=(0, 1)).max() < 150
    assert flips.sum(axis=2).var() == pytest.approx(1024 * 0.01 * 0.99, rel=0.1)


def test_crossover_joins_a_parents_head_to_another_genomes_tail():
    genes = np.full((100, 128), 255, np.uint8)
    genes[0] = 0
    children = Genetic(parents=0.01, mutation=0, crossover=0.5).tell(
        NETWORK, genes, Scores(-np.arange(100.0)), Draw(0, 1)
    )
    bits = np.unpackbits(children, axis=1).astype(int)
    assert (np.diff(bits) >= 0).all() and not bits[:, 0].any()
    assert 35 < bits[:, -1].sum() < 65 and (bits.sum(axis=1) % 8).any()


@pytest.mark.parametrize("name", FIXED)
def test_each_algorithm_climbs_past_unscored_genomes_and_survives_a_checkpoint(name):
    network = load_config("khepera_nolfi", ["network.architecture=feedforward"]).built_network
    search, goal = Algorithm.options[name](), np.random.default_rng(0).uniform(-5, 5, 32)
    state = search.start(network, 41, Draw(1, 0))
    for generation in range(1, 300):
        genomes = search.ask(network, state)
        if generation % 100 == 50:
            state = search.parse(network, json.loads(json.dumps(search.dump(network, state))), "checkpoint")
            assert np.array_equal(search.ask(network, state), genomes)
        fitness = -np.square(genomes - goal).mean(axis=1)
        fitness[generation % 41] = -np.inf
        state = search.tell(network, state, Scores(fitness), Draw(1, generation))
    assert np.square(search.leaders(state, genomes, fitness, 1)[0] - goal).mean() < np.square(goal).mean() / 5


@pytest.mark.parametrize("name", FIXED)
def test_each_algorithm_can_start_round_an_ancestor(name):
    search, ancestor = Algorithm.options[name](), np.random.default_rng(0).uniform(-8, 8, 128).astype(np.float32)
    genomes = search.ask(NETWORK, search.start(NETWORK, 100, Draw(1, 0), ancestor))
    assert np.abs(np.median(genomes, axis=0) - ancestor).mean() < 0.5 and len(np.unique(genomes, axis=0)) > 90

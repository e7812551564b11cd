"""Genomes of different circuits in one block of lanes."""

from dataclasses import replace

import numpy as np
import pytest

from modevo_ros import Problem, load_controller
from modevo_ros.networks.modnet.chromosome import Links
from modevo_ros.networks.modnet.population import Population
from modevo_ros.search.algorithm import Draw
from modevo_ros.search.modnet.breeding import breed, create_founders
from modevo_ros.search.modnet.settings import Rates
from modevo_ros.tasks import rollout
from modevo_ros.tasks.rollout import NativeEvaluator


def varied(network, first):
    """Descendants of `first`, some of which have lost every path to the outputs."""
    genomes, rates = first, Rates(mutation=0.03, restructure=0.6, reshape=0.3, override=0.3, group=0.1)
    for generation in range(1, 6):
        genomes = breed(network, genomes, genomes[::-1], rates, Draw(0, generation))
    genome, junction = genomes[0], len(network.neurons)
    silent = replace(genome, links=tuple(Links(each.sources, (junction,) * len(each.targets)) for each in genome.links))
    return genomes.replaced([3, 50], Population.of([silent, silent]))


def columns(tally):
    return np.array([tally.steps, *tally.measures.values()])


@pytest.mark.parametrize(("config", "episodes"), [("cartpole", 1), ("cartpole", 3), ("blimp", 1)])
def test_a_genome_scores_to_the_bit_what_it_scores_alone(config, episodes, monkeypatch):
    problem = Problem(config, {"steps": 150, "network.bias": True})
    task, network = problem.task, problem.network
    champions = Population.of([load_controller(config).genome])[np.zeros(60, np.intp)]
    genomes = varied(network, Population.joined([champions, create_founders(network, 60, Draw(0, 0))]))
    seeds = np.random.default_rng(0).integers(2**30, size=(len(genomes), episodes), dtype=np.uint32)
    assert rollout._share_in_use(network.batch(genomes), episodes) < rollout.MIXED_BELOW

    evaluate = NativeEvaluator(1)
    alone = np.hstack([columns(evaluate(task, network, genomes[[i]], seeds[[i]])) for i in range(len(genomes))])
    assert config == "blimp" or len(np.unique(alone[0])) > 9  # lanes are refilled while their neighbours run
    order = np.random.default_rng(1).permutation(len(genomes))
    np.testing.assert_array_equal(columns(evaluate(task, network, genomes, seeds)), alone)
    shuffled = NativeEvaluator(3)(task, network, genomes[order], seeds[order])
    np.testing.assert_array_equal(columns(shuffled), alone[:, order])
    monkeypatch.setattr(rollout, "MIXED_BELOW", 0)
    np.testing.assert_array_equal(columns(evaluate(task, network, genomes, seeds)), alone)

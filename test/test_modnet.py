"""ModNet's chromosomes: decoding and the genetic operators."""

import json
import pickle
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from modnet_reference import any_order, founders, live_synapses, mutants, network_of, only, simulate, wander

from modevo_ros.errors import ModevoError
from modevo_ros.networks.circuit import MAX_WEIGHTS
from modevo_ros.networks.controller import Controller
from modevo_ros.networks.modnet import chromosome
from modevo_ros.networks.modnet.chromosome import Chromosome, Lineage
from modevo_ros.networks.modnet.population import Population
from modevo_ros.search.algorithm import Draw
from modevo_ros.search.modnet.algorithm import ModnetSearch, State
from modevo_ros.search.modnet.breeding import breed, create_founders, key_of, make_individual
from modevo_ros.search.modnet.lineages import Cohort
from modevo_ros.search.modnet.settings import Rates, Stock
from modevo_ros.tasks.scores import Scores

MERGE = {"name": "merge", "inputs": ["a", "b"], "outputs": ["c", "d", "e"]}
PATTERN = [{"from": "x", "to": "mix"}, {"from": "mix", "to": ["u", "v"]}, {"from": ["y", "z"], "to": ["u", "v", "mix"]}]
SETTINGS = [
    {},
    {"pool": "unspecified", "bias": True, "updates": 2},
    {"pool": ["pid_signed", "feedback", MERGE], "pattern": PATTERN, "max_modules": 6},
    {"pool": "pid", "slopes": False, "time_constants": False, "max_modules": 2, "max_hidden": 1},
]
OBSERVATIONS = np.random.default_rng(0).uniform(-0.3, 0.3, (12, 3))


def act(network, genome, observations):
    controller = Controller(network, genome, period=1.0, task={})
    return np.array([controller.step(observation) for observation in observations])


def founder(network):
    return founders(network)[0]


@pytest.mark.parametrize("settings", SETTINGS)
def test_any_sequence_of_operators_gives_a_valid_bounded_network_that_survives_saving(settings):
    network, circuits = network_of(**settings), set()
    limit = network.architecture.max_modules
    for seed in range(3):
        for genome in list(wander(network, seed, 300))[::4]:
            assert 1 <= len(genome.modules) <= limit and 1 <= len(genome.models) <= limit
            assert network.parse(json.loads(json.dumps(network.dump(genome))), "test") == genome
            circuit, weights = network.decode(genome)
            assert np.isfinite(weights).all()
            circuits.add(circuit.code.tobytes())
        saved = Controller(network, genome, period=1.0, task={}).to_json()
        assert Controller.from_json(saved).to_json() == saved
    assert len(circuits) > 30


def test_the_limits_keep_a_circuit_within_the_kernels():
    assert chromosome.MAX_MODULES * (chromosome.MAX_SYNAPSES + 2 * chromosome.MAX_HIDDEN) <= MAX_WEIGHTS


@pytest.mark.parametrize("settings", SETTINGS)
def test_the_kernel_equals_a_plain_reference_to_the_bit(settings):
    network, moving = network_of(**settings), 0
    for seed in range(4):
        for genome in list(wander(network, seed, 200))[::11]:
            actions = act(network, genome, OBSERVATIONS)
            np.testing.assert_array_equal(actions, simulate(network, genome, OBSERVATIONS))
            moving += actions.any()
    assert moving > 20


@pytest.mark.parametrize("settings", SETTINGS)
def test_a_supra_module_computes_what_its_members_did(settings):
    network, grouped = network_of(**settings), 0
    for seed in range(4):
        for genome in list(wander(network, seed, 200))[::7]:
            if (supra := mutants(network, only(group=1), genome, 1, seed)[0]) != genome:
                grouped += 1
                assert len(supra.modules) == len(genome.modules) - 1
                before, after = (simulate(network, each, OBSERVATIONS, any_order) for each in (genome, supra))
                np.testing.assert_array_equal(before, after)
    assert grouped


def test_modules_in_series_group_into_one_with_the_junction_hidden():
    network = network_of("x", "u", pool="direct", pattern=[{"from": "x", "to": "j"}, {"from": "j", "to": "u"}])
    genome = founder(network)
    for seed in range(20):
        (genome,) = mutants(network, only(group=1), genome, 1, seed)
    (model,) = genome.models
    assert model.name.startswith("supra") and (*model.shape.ports, model.shape.hidden) == (1, 1, 1)


def given(name, *weights):
    """A module of the shipped `pid` pool, with these weights, alone between x and the outputs."""
    module = next(each for each in network_of(pool="pid").architecture.pool.as_plain() if each["name"] == name)
    module["connections"] = [line | {"weight": w} for line, w in zip(module["connections"], weights, strict=True)]
    outputs = "uv"[: len(module["outputs"])]
    pattern = [{"from": "x", "to": list(outputs)}]
    network = network_of("x", outputs, pool=[module], pattern=pattern, slopes=False, time_constants=False)
    return network, founder(network)


SIGNAL = 0.002 * np.sin(np.arange(100) / 5)[:, None]


def test_a_d_module_differentiates_a_small_signal():
    expected = np.diff(SIGNAL, axis=0, prepend=0)
    np.testing.assert_allclose(act(*given("d", 1, 1, -1), SIGNAL), expected, atol=1e-7)
    np.testing.assert_allclose(act(*given("d_opposite", 1, 1, -1), SIGNAL), expected * [1, -1], atol=1e-7)


def test_an_i_module_integrates_a_small_signal():
    expected = np.cumsum(SIGNAL, axis=0) - SIGNAL  # its path is one connection longer
    np.testing.assert_allclose(act(*given("i_same", 1, 1, 1), SIGNAL), expected * [1, 1], atol=1e-4)


def test_copies_of_a_model_module_share_its_weights_through_mutation():
    pattern = [{"from": "x", "to": "u", "share": "both"}, {"from": "y", "to": "v", "share": "both"}]
    network = network_of("xy", pool="unspecified", pattern=pattern)
    search = ModnetSearch(restructure=0, group=0, mutation=0.5)
    for genome in search.ask(network, search.start(network, 20, Draw(1, 0), founder(network))):
        actions = act(network, genome, np.hstack([SIGNAL, SIGNAL]))
        assert len(genome.models) == 1 and np.array_equal(actions[:, 0], actions[:, 1])


def test_given_signs_hold_at_first_and_evolution_may_override_signs_and_structure():
    network = network_of("x", "u", pool="pid_signed", pattern=[{"from": "x", "to": "u", "module": "d"}])
    search = ModnetSearch(restructure=0, tournament=1, creep=False, override=0.05)
    state = search.start(network, 50, Draw(1, 0))

    def kinds():
        models = [genome.models[genome.modules[0]] for genome in search.ask(network, state)]
        return {tuple(gene > 127 for gene in model.weights) for model in models}, {model.shape for model in models}

    signs, shapes = kinds()
    assert signs == {(False, True, True)} and len(shapes) == 1
    for generation in range(1, 20):
        state = search.tell(network, state, Scores(np.zeros(50)), Draw(1, generation))
    assert min(map(len, kinds())) > 1


def test_a_weight_mutates_by_one_bit_at_the_given_rate():
    network = network_of(pool="lead", slopes=False, time_constants=False)
    genome = founder(network)
    model = genome.models[0]
    changed = [each.models[0] for each in mutants(network, only(mutation=0.1, creep=False), genome, 2000)]
    flips = [(old ^ new).bit_count() for each in changed for old, new in zip(model.weights, each.weights, strict=True)]
    assert max(flips) == 1 and np.mean(flips) == pytest.approx(0.1, abs=0.015)
    assert {(each.slopes, each.time_constants) for each in changed} == {(model.slopes, model.time_constants)}


def test_crossover_passes_model_modules_whole_and_leaves_the_wiring():
    network = network_of(pool="unspecified")
    genome, mate = founders(network, 2)
    parents = State(Population.of([genome, mate] * 100), Population.of([]))
    children = only(crossover=1, tournament=1).tell(network, parents, Scores(np.zeros(200)), Draw(0, 1)).genomes
    assert genome.links != mate.links
    assert {(child.modules, child.links) for child in children} == {
        (each.modules, each.links) for each in (genome, mate)
    }
    inherited = {model for child in children if child.links == genome.links for model in child.models}
    assert inherited == {*genome.models, *mate.models}


def test_the_best_is_kept_and_a_restart_retires_it():
    network, search = network_of(), ModnetSearch(patience=2)
    state, fitness = search.start(network, 10, Draw(1, 0)), np.arange(10.0)
    best = search.ask(network, state)[-1]
    for generation in (1, 2, 3):
        state = search.tell(network, state, Scores(fitness), Draw(1, generation))
        genomes = search.ask(network, state)
        assert len(genomes) == 10 and best in genomes
        fitness = np.array([9.0 * (genome == best) for genome in genomes])
    assert all("_g3_" in model.name for genome in state.genomes for model in genome.models)
    loaded = search.parse(network, json.loads(json.dumps(search.dump(network, state))), "test")
    assert [*map(list, loaded[:2]), *loaded[2:]] == [*map(list, state[:2]), *state[2:]]


@pytest.mark.parametrize(
    "name", ["d", "d_g12_3", "d_g1i2_3", "d_g01_2", "d_g1i0_2", "d_g1_0", f"é_g{2**63}_1", "x" * 40 + "_g1_2"]
)
def test_any_name_survives_packing_and_its_offspring_get_others(name):
    network = network_of(pool="direct")
    model = replace(founder(network).models[0], lineage=Lineage.named(name))
    genome = replace(founder(network), models=(model,), modules=(0, 0, 0))
    assert Population.of([genome])[0] == genome and model.name == name
    for child in mutants(network, only(restructure=1), genome, 100):
        assert network.parse(network.dump(child), "test") == child


def test_a_newborn_never_takes_the_name_of_an_ancestors_lineage():
    network = network_of(pool="direct")
    genome = founder(network)  # its lineages are the first of generation 0, as its mutants' would be
    for seed in range(30):
        (child,) = mutants(network, only(restructure=1), genome, 1, seed)
        assert len({model.name for model in child.models}) == len(child.models)


def test_a_batch_holds_each_circuit_once_and_the_census_counts_carriers():
    network, search = network_of(), ModnetSearch()
    state = search.start(network, 60, Draw(0, 0))
    for generation in range(1, 6):
        state = search.tell(network, state, Scores(np.arange(60.0)), Draw(0, generation))
    batch, starts = network.batch(state.genomes), {}
    for genome, code_start, weight_start in zip(state.genomes, batch.code_start, batch.weight_start, strict=True):
        circuit, weights = network.decode(genome)
        assert np.array_equal(batch.code[code_start:][: len(circuit.code)], circuit.code)
        assert np.array_equal(batch.weights[weight_start:][: len(weights)], weights)
        assert starts.setdefault(circuit.code.tobytes(), code_start) == code_start
    assert 1 < len(starts) < 60
    carriers = Counter(genome.models[model].name for genome in state.genomes for model in set(genome.modules))
    assert search.census(network, state) == carriers


def test_a_chromosome_that_names_a_missing_model_module_is_never_decoded():
    network = network_of()
    with pytest.raises(IndexError):
        network.batch(Population.of([replace(founder(network), modules=(0, 1, 50))]))


def test_a_model_module_with_no_connections_regains_one():
    network = network_of("x", "u", pool="direct")
    data = network.dump(founder(network))
    data["models"][0]["connections"] = []
    children = mutants(network, only(override=1), network.parse(data, "test"), 20)
    assert {len(child.models[0].weights) for child in children} == {1}


def test_the_largest_chromosome_decodes_and_breeds():
    inputs, outputs, hidden = ([f"{side}{number}" for number in range(16)] for side in "ioh")
    lines = [{"from": i, "to": h} for i, h in zip(inputs, hidden, strict=True)]
    lines += [{"from": h, "to": [hidden[n - 1], *(outputs * 2)[n : n + 4]]} for n, h in enumerate(hidden)]
    module = {"name": "full", "inputs": inputs, "outputs": outputs, "hidden": hidden, "connections": lines}
    pattern = [{"from": inputs, "to": outputs}] * 128
    network = network_of(inputs, outputs, pool=[module], pattern=pattern, max_modules=128, max_hidden=16)
    genome = founder(network)
    assert len(network.batch(Population.of([genome])).weights) == 128 * (96 + 2 * 16)
    for child in mutants(network, ModnetSearch(restructure=1, override=1, group=1), genome, 4):
        assert network.parse(network.dump(child), "test") == child
        assert np.isfinite(network.decode(child)[1]).all()


@pytest.mark.parametrize("settings", SETTINGS)
def test_the_operators_give_in_python_what_they_give_compiled(settings):
    network, draw = network_of(**settings), Draw(5, 7, 2)
    rates = Rates(restructure=0.9, reshape=0.4, override=0.4, group=0.4)
    stock, cohort = Stock.of(network), Cohort(key_of(draw), 7, 2, 40)
    parents = create_founders(network, 40, draw)
    nobody = Chromosome((), (), ())
    assert list(parents) == [make_individual(index, nobody, nobody, cohort, rates, stock) for index in range(40)]
    for generation in range(8, 20):
        draw, mates = Draw(5, generation, 2), parents[::-1]
        children, cohort = breed(network, parents, mates, rates, draw), Cohort(key_of(draw), generation, 2, 40)
        for index in range(0, 40, 4):
            assert children[index] == make_individual(index, parents[index], mates[index], cohort, rates, stock)
        parents = children


def test_a_child_depends_only_on_its_parents_its_place_and_the_draw():
    network, rates = network_of(), Rates(restructure=0, group=0)
    parents = create_founders(network, 300, Draw(0, 0))
    others = parents.replaced(slice(200), create_founders(network, 200, Draw(1, 0)))
    first, second = (breed(network, each, each, rates, Draw(0, 1)) for each in (parents, others))
    assert list(first[200:]) == list(second[200:]) and first[0] != second[0]
    for draw in (Draw(1, 1), Draw(0, 2), Draw(0, 1, 1)):
        assert list(breed(network, parents, parents, rates, draw)[:9]) != list(first[:9])
    with pytest.raises(ModevoError, match="300 parents need as many mates, not 9"):
        breed(network, parents, parents[:9], rates, Draw(0, 1))


def test_no_two_founders_share_a_lineage():
    names = [model.name for genome in founders(network_of(pool="direct"), 50) for model in genome.models]
    assert len(set(names)) == len(names) == 150


def test_a_population_is_taken_from_and_replaced_in_as_a_list_is():
    population = create_founders(network_of(), 8, Draw(0, 0))
    members, indices = list(population), np.array([6, 1, 1])
    assert list(population[indices]) == [members[6], members[1], members[1]]
    changed = population.replaced(np.array([0, 5]), population[[7, 2]])
    assert list(changed) == [members[index] for index in (7, 1, 2, 3, 4, 2, 6, 7)] and list(population) == members
    assert list(pickle.loads(pickle.dumps(changed))) == list(changed)
    assert not list(breed(network_of(), population[:0], population[:0], Rates(), Draw(0, 1)))


@pytest.mark.parametrize("settings", SETTINGS)
def test_live_connections_and_modules_are_those_on_a_path_from_an_input_to_an_output(settings):
    network = network_of(**settings)
    genomes = list(wander(network, 1, 200))[::5]
    sizes, expected = network.sizes(Population.of(genomes)), [live_synapses(network, genome) for genome in genomes]
    assert sizes.connections.tolist() == [len(modules) for modules in expected]
    assert sizes.modules.tolist() == [len(set(modules)) for modules in expected]
    assert [network.live_modules(genome) for genome in genomes] == [sorted(set(modules)) for modules in expected]
    assert any(len(set(modules)) < len(genome.modules) for modules, genome in zip(expected, genomes, strict=True))


@pytest.mark.parametrize("tournament", [1, 2, 8])
def test_a_parent_is_the_best_of_a_tournament(tournament):
    network, search = network_of(pool="direct"), only(elite=0, tournament=tournament)
    ranks = np.arange(4000) // 1000  # a thousand copies of each of four genomes
    state = State(create_founders(network, 4, Draw(0, 0))[ranks], Population.of([]))
    children = Counter(search.tell(network, state, Scores(-1.0 * ranks), Draw(0, 1)).genomes.packed)
    expected = -np.diff(np.linspace(1, 0, 5) ** tournament)
    assert [children[each] / 4000 for each in state.genomes.packed[::1000]] == pytest.approx(expected, abs=0.025)

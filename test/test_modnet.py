"""ModNet's chromosomes: decoding and the genetic operators."""

import json
from collections import Counter
from random import Random
from typing import Annotated

import numpy as np
import pytest
from modnet_reference import any_order, founders, mutants, network_of, only, simulate, wander

from modevo_ros.kernels.compiling import kernel
from modevo_ros.kernels.layout import Index, Stack, layout_of
from modevo_ros.kernels.memory import address_of, pointer_cast
from modevo_ros.networks.circuit import MAX_WEIGHTS
from modevo_ros.networks.controller import Controller
from modevo_ros.networks.modnet import chromosome
from modevo_ros.search.algorithm import Draw
from modevo_ros.search.modnet.algorithm import ModnetSearch, State
from modevo_ros.search.modnet.twister import Twister, below, bits, chance, sample, twister_state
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
        for genome in wander(network, seed, 300):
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
    assert model.name.startswith("supra") and model.shape[:3] == (1, 1, 1)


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
    parents = State(network.pack([genome, mate] * 100), network.pack([]))
    children = only(crossover=1, tournament=1).tell(network, parents, Scores(np.zeros(200)), Draw(0, 1)).genomes
    assert genome.links != mate.links
    assert {(child.modules, child.links) for child in children} == {genome[1:], mate[1:]}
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
    "name", ["d", "d_g12_3", "d_g1i2_3", "d_g01_2", "d_g1i0_2", "é_g9999999999_1", "x" * 40 + "_g1_2"]
)
def test_any_name_survives_packing_and_its_offspring_get_others(name):
    network = network_of(pool="direct")
    model = founder(network).models[0]._replace(name=name)
    genome = founder(network)._replace(models=(model,), modules=(0, 0, 0))
    assert network.pack([genome])[0] == genome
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
    assert 1 < len(starts) < 60 and (np.diff(batch.code_start) >= 0).all()
    carriers = Counter(genome.models[model].name for genome in state.genomes for model in set(genome.modules))
    assert search.census(network, state) == carriers


def test_a_chromosome_that_overfills_its_record_is_never_unpacked():
    network = network_of()
    genome = founder(network)
    with pytest.raises(IndexError):
        network.decode(genome._replace(modules=genome.modules * 50, links=genome.links * 50))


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
    assert len(network.decode(genome)[1]) == 128 * (96 + 2 * 16)
    for child in mutants(network, ModnetSearch(restructure=1, override=1, group=1), genome, 12):
        assert network.parse(network.dump(child), "test") == child
        assert np.isfinite(network.decode(child)[1]).all()


class Lists:
    items: Annotated[Stack[Index], 300]
    chosen: Annotated[Stack[Index], 300]


twister_at, lists_at = pointer_cast(layout_of(Twister)), pointer_cast(layout_of(Lists))


@kernel
def draw_all(state, scratch, limit, count):
    random, lists = twister_at(address_of(state)), lists_at(address_of(scratch))
    drawn = [chance(random), float(bits(random, count % 33)), float(below(random, limit))]
    for item in range(limit):
        lists.items.append(item)
    sample(random, lists.items, count, lists.chosen)
    for item in lists.chosen:
        drawn.append(float(item))
    return drawn


def test_the_operators_draw_what_pythons_generator_draws():
    state, oracle, sizes = np.array(twister_state("1,2,0"), np.uint32), Random("1,2,0"), Random(0)
    for _ in range(500):
        limit = sizes.randint(1, sizes.choice([30, 300]))
        count = sizes.randint(0, min(limit, 40))
        expected = [oracle.random(), oracle.getrandbits(count % 33), oracle.randrange(limit)]
        assert draw_all(state, np.zeros(700, np.int32), limit, count) == expected + oracle.sample(range(limit), count)
    with pytest.raises(IndexError):  # one more than the stack holds
        draw_all(state, np.zeros(700, np.int32), 301, 0)

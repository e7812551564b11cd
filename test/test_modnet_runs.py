"""ModNet as a user meets it: pools, patterns, runs and champions."""

import csv
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from modnet_reference import network_of
from numba.core import event

from modevo_ros import evaluate, evolve, load_controller
from modevo_ros.errors import ModevoError
from modevo_ros.kernels.values import for_each, routine
from modevo_ros.kernels.values.draws import stream
from modevo_ros.networks.controller import Controller
from modevo_ros.networks.modnet.chromosome import Chromosome
from modevo_ros.networks.modnet.population import Population
from modevo_ros.resources import shipped
from modevo_ros.runs.config import load_config
from modevo_ros.runs.run import Run

SMALL = ["population=30", "steps=200", "episodes=4", "generations=8", "test_episodes=32", "selection.episodes=8"]
POOL = """\
modules:
  - name: slope
    inputs: [in]
    outputs: [out]
    hidden: [past]
    connections:
      - {from: in, to: out, weight: 2}
      - {from: in, to: past, weight: positive}
      - {from: past, to: out, weight: negative}
    time_constants: {past: 4}
"""
PATTERN = """\
pattern:
  - {from: angle, to: force, module: slope}
  - {from: position, to: lean}
  - {from: lean, to: force}
"""
CONFIG = "base: cartpole\nnetwork:\n  pool: pool.yaml\n  pattern: pattern.yaml\n"


def write(folder, name="", old="", new=""):
    folder.mkdir(exist_ok=True)
    for file, text in {"pool": POOL, "pattern": PATTERN, "run": CONFIG}.items():
        assert file != name or old in text
        (folder / f"{file}.yaml").write_text(text.replace(old, new) if file == name else text)
    return folder / "run.yaml"


def run(config, folder, *overrides, workers=1):
    with Run(load_config(config, [*SMALL, *overrides]), folder, workers=workers) as evolution:
        while not evolution.finished:
            evolution.step()
        return evolution.finish()


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("run", "pool.yaml", "pids", r"run.yaml, line 3: network.pool names 'pids'.*Did you mean 'pid'"),
        ("run", "pool.yaml", "[]", r"run.yaml, line 3: network.pool is empty"),
        ("run", "pool.yaml", "[p, pid]", r"pid.yaml, line \d+: .*'p', as for an earlier module"),
        ("run", "pool.yaml", "khepera", r"khepera.json: genome has no modules"),
        ("run", "pool.yaml", "pattern.yaml", r"pattern.yaml: is a ModNet pattern; expected a ModNet pool"),
        ("run", "pattern.yaml", "blimp", r"blimp.yaml, line \d+: .*names 'pitch', which is no port"),
        ("run", "pattern.yaml", "pattern.yaml\n  max_modules: 2", r"line 5: network.max_modules is 2, but the pattern"),
        ("pool", "to: past", "to: pasd", r"pool.yaml, line 8: .*to names 'pasd'.*Did you mean 'past'"),
        ("pool", "from: past", "from: in", r"pool.yaml, line 6: .*leaves 'past' dangling: it leads to no output"),
        ("pool", "[out]", "[out, spare]", r"pool.yaml, line 6: .*leaves 'spare' dangling: no input leads to it"),
        ("pool", "to: past", "to: in", r"line 8: .*names the input 'in'"),
        ("pool", "weight: 2", "weight: 20", r"line 7: .*weight is 20; it must be from -5 to 5"),
        ("pool", "weight: 2", "weight: 2,5", r"line 7: .*decimal point"),
        ("pool", "negative", "negativ", r"line 9: .*Did you mean 'negative'"),
        ("pool", "{past: 4}", "{out: 4}", r"line 10: .*time_constants.out is not a known key"),
        ("pool", "    inputs: [in]\n", "", r"line 2: modules\[0\].inputs is missing"),
        ("pool", "name: slope", "name: =a,b", r"line 2: .*expected a name"),
        ("pool", "[past]", "[past, in]", r"line 5: .*hidden names 'in', which module 'slope' already has"),
        ("pool", "{from: in, to: out, weight: 2}", "in", r"connections\[0\] is 'in'.*Its keys are from, to, weight"),
        ("pool", "from: past, ", "", r"line 9: modules\[0\].connections\[2\].from is missing"),
        ("pool", "hidden:", "hiden:", r"line 5: .*Did you mean 'hidden'"),
        ("pattern", "from: angle", "from: angel", r"pattern.yaml, line 2: .*'angel'.*Did you mean 'angle'"),
        ("pattern", "from: lean", "from: angle", r"pattern.yaml, line 3: .*'lean'.*would dangle"),
        ("pattern", "to: lean", "to: [lean, force]", r"line 3: .*needs a module with 1 input and 2 outputs"),
        ("pattern", "from: angle", "from: [angle, position]", r"line 2: .*has 1 input and 1 output, but .* 2 inputs"),
        ("pattern", "module: slope", "module: slop", r"line 2: .*not in the pool. Did you mean 'slope'"),
        pytest.param("pattern", "slope}", f"[{'slope,' * 257}]}}", r"line 2: .*has 257 items", id="too many names"),
        ("pattern", "lean, to: force", "lean, to: angle", r"line 4: .*the input 'angle', which no module can drive"),
    ],
)
def test_a_mistake_in_a_pool_or_pattern_is_pointed_at(tmp_path, name, old, new, message):
    with pytest.raises(ModevoError, match=message):
        load_config(write(tmp_path, name, old, new))


@pytest.mark.parametrize("name", shipped("pools"))
def test_each_shipped_pool_opens(name):
    assert network_of(pool=name).architecture.pool.modules


def test_a_run_and_its_champion_open_without_the_pool_and_pattern_files(tmp_path):
    champion = run(write(tmp_path / "mine"), tmp_path / "run")
    (tmp_path / "mine").rename(tmp_path / "moved")
    assert load_controller(tmp_path / "run").genome == champion.genome
    assert load_config(tmp_path / "run").network == champion.network.architecture


def test_a_run_is_the_same_with_more_workers_and_across_a_resume(tmp_path):
    busy = ("search.group=0.3", "search.patience=2")
    run("cartpole", tmp_path / "whole", *busy)
    run("cartpole", tmp_path / "parts", *busy, "generations=3")
    run("cartpole", tmp_path / "parts", *busy, workers=3)
    for name in ("history.csv", "census.csv", "champion.json"):
        assert (tmp_path / "whole" / name).read_bytes() == (tmp_path / "parts" / name).read_bytes()


def test_a_champions_modules_are_in_the_census_and_can_be_another_tasks_pool(tmp_path, monkeypatch):
    genome = run("cartpole", tmp_path / "cartpole").genome
    used = {genome.models[model].name: genome.models[model] for model in genome.modules}
    with (tmp_path / "cartpole" / "census.csv").open() as file:
        assert set(used) <= {row["part"] for row in csv.DictReader(file) if row["generation"] == "7"}

    monkeypatch.chdir(tmp_path)  # the user's run goes before the shipped champion of its name
    config = load_config("double_pole_modnet", ["network.pool=cartpole"])
    pool = {module.name: module for module in config.network.pool.modules}
    assert pool.keys() == used.keys()
    for name, model in used.items():
        assert (pool[name].shape, tuple(genes.start for genes in pool[name].weights)) == (model.shape, model.weights)


def test_a_run_starts_from_a_champion_even_with_another_pool(tmp_path):
    run("cartpole", tmp_path, "ancestor=cartpole", "network.pool=pid", "generations=1")
    with (tmp_path / "history.csv").open() as file:
        assert float(next(csv.DictReader(file))["mean"]) > 70  # random founders fall within a second or two


def test_new_topologies_compile_nothing(tmp_path):
    run("cartpole", tmp_path / "first", "generations=1")
    with event.install_recorder("numba:compile") as compiled:
        run("cartpole", tmp_path / "second", "seed=2", "network.pool=pid", "search.restructure=1", "search.group=0.5")
    assert not compiled.buffer


def test_the_khepera_gets_a_bias_and_improves_with_the_default_pool(tmp_path):
    champion = run("khepera_nolfi", tmp_path, "network.architecture=modnet", "population=100", "generations=15")
    with (tmp_path / "history.csv").open() as file:
        means = [float(row["mean"]) for row in csv.DictReader(file)]
    assert 0 in champion.network.sensors and means[-1] > means[0]


def test_the_cartpole_recipe_learns_to_balance(tmp_path):
    champion = run("cartpole", tmp_path, "population=100", "steps=1000", "episodes=8", "generations=30")
    assert evaluate(champion, episodes=64, workers=1)["success_rate"] > 0.9


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda genome: genome["links"].pop(), r"genome.links has \d+ items for \d+ modules"),
        (lambda genome: genome["links"][0].update(to=["angle"]), r"links\[0\].to names 'angle'"),
        (lambda genome: genome["links"][0]["to"].append(0), r"links\[0\].to links \d+ ports"),
        (lambda genome: genome["modules"].append("lost"), r"'lost', which is no model-module"),
        (lambda genome: genome["models"][0]["connections"][0].pop("weight"), r"has no number for its weight"),
        (lambda genome: genome.update(models=7), r"genome.models is 7; expected a section"),
    ],
)
def test_a_damaged_champion_is_refused(damage, message):
    content = json.loads(load_controller("cartpole").to_json())
    damage(content["genome"])
    with pytest.raises(ModevoError, match=message):
        Controller.from_json(json.dumps(content))


def test_the_shipped_champions_do_their_tasks():
    cartpole, blimp = (evaluate(name, episodes=64, workers=1) for name in ("cartpole", "blimp"))
    assert cartpole["success_rate"] == blimp["success_rate"] == 1
    assert cartpole["figures"]["at_rest"] > 0.9 and blimp["figures"]["total_error"] < 0.2


def test_the_shipped_cartpole_champion_is_what_its_recipe_gives(tmp_path):
    evolve("cartpole", out=tmp_path)
    assert load_controller(tmp_path).genome == load_controller("cartpole").genome


def test_the_examples_in_the_docs_run():
    page, names = (Path(__file__).parents[1] / "docs" / "modnet.md").read_text(encoding="utf-8"), {"__name__": __name__}
    for example in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(example, names)
    assert len(names["child"].modules) == len(load_controller("cartpole").genome.modules) + 1
    assert evaluate(names["champion"], episodes=32, workers=1)["figures"]["survival"] > 0.1

    @routine
    def swapped(genome: Chromosome, key: int) -> Chromosome:
        return swap_inputs(genome, stream(key))

    swap_inputs, parents = names["swap_inputs"], names["parents"]
    compiled = list(Population(for_each(swapped, parents.packed, np.arange(len(parents)))))
    assert compiled == [swapped(genome, key) for key, genome in enumerate(parents)] != list(parents)


def test_reading_a_controllers_ports_compiles_nothing(tmp_path):
    """A driver does that on the thread that watches its deadlines."""
    script = "import modevo_ros; print(len(modevo_ros.load_controller('blimp').outputs))"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment) == b"7\n"
    assert not list(tmp_path.rglob("*.nbc"))

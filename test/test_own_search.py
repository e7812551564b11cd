"""Users' networks, operators and searches, and the two examples that use them."""

import ast
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from study_support import table

import modevo_ros
from modevo_ros import ModevoError, load_controller
from modevo_ros.kit import Algorithm, FixedArchitecture, Operator, setting
from modevo_ros.networks.network import Architecture

EXAMPLES = Path(__file__).parents[1] / "examples"
SMALL = {"population": 10, "generations": 4, "episodes": 2, "test_episodes": 4, "selection.episodes": 2}
OWN = {"network": {"architecture": "shortcut"}, "search": {"algorithm": "climber"}}


class Shortcut(FixedArchitecture):
    name = "shortcut"
    hidden: int = setting(2, "Hidden units.", low=1)

    def wire(self, wiring, motors):
        hidden = wiring.layer(self.hidden, [*wiring.inputs, wiring.bias])
        return wiring.layer(motors, [*wiring.inputs, *hidden, wiring.bias])


class Climber(Algorithm):
    name = "climber"

    def start(self, network, population, draw, ancestor=None):
        return np.random.default_rng(draw).normal(size=(population, network.genes))

    def ask(self, network, state):
        return state

    def tell(self, network, state, scores, draw):
        return state[scores.fitness.argmax()] + 0.3 * np.random.default_rng(draw).normal(size=state.shape)


@pytest.fixture(autouse=True)
def forget_own_classes(monkeypatch):
    for choice in (Architecture, Algorithm, Operator):
        monkeypatch.setattr(choice.options, "own", {})


def test_classes_from_a_notebook_evolve_and_resume_and_the_champion_runs_without_them(tmp_path):
    whole = modevo_ros.evolve("cartpole", SMALL | OWN, task=[Shortcut, Climber], out=tmp_path / "whole")
    for last in (2, 4):
        parts = modevo_ros.evolve(
            "cartpole", SMALL | OWN, task=[Shortcut, Climber], generations=last, out=tmp_path / "p"
        )
    assert (whole.folder / "history.csv").read_text() == (parts.folder / "history.csv").read_text()

    genes, observation = np.array(whole.champion.evolved_as.genome), np.array([0.1, -0.02])
    scaled = observation / [port.span for port in whole.champion.inputs]
    hidden = np.tanh(genes[:6].reshape(2, 3) @ [*scaled, 1])
    expected = np.tanh(genes[6:] @ [*scaled, *hidden, 1]) * whole.champion.outputs[0].high
    program = (
        "import sys, modevo_ros; from modevo_ros.cli.main import main; run, c = sys.argv[1:]; "
        "assert not main(['evaluate', run]) and not main(['export', run, '--out', c]); "
        f"print(modevo_ros.load_controller(run).step({observation.tolist()})[0])"
    )
    command = [sys.executable, "-c", program, whole.folder, tmp_path / "c"]
    output = subprocess.run(command, cwd=EXAMPLES.parent, capture_output=True, text=True, check=True).stdout
    assert float(output.splitlines()[-1]) == pytest.approx(expected, abs=1e-3)


def test_an_entry_point_gives_a_network_by_name(tmp_path, monkeypatch):
    text = "from modevo_ros.kit import *\nclass Bare(FixedArchitecture):\n    name = 'bare'\n"
    (tmp_path / "bare_network.py").write_text(text + "    def wire(s, w, motors): return w.layer(motors, w.inputs)\n")
    (info := tmp_path / "bare-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: bare\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[modevo_ros.networks]\nbare = bare_network:Bare\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert modevo_ros.Problem("cartpole", {"network.architecture": "bare"}).genes == 2


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ({"tell": lambda s, n, state, scores, draw: state + np.random.random()}, "does not repeat itself"),
        ({"tell": lambda s, n, state, scores, draw: np.add(state, 1, out=state)}, "changes the state"),
        ({"ask": lambda s, n, state: state[:, 1:]}, "ask gives what cannot be scored"),
    ],
)
def test_a_search_that_could_not_be_resumed_or_scored_is_refused(method, message, tmp_path):
    broken = type("Broken", (Climber,), {"name": "climber", "__module__": __name__} | method)
    with pytest.raises(ModevoError, match=message):
        modevo_ros.evolve("cartpole", SMALL | OWN, task=[Shortcut, broken], out=tmp_path)


@pytest.mark.parametrize("name", ["cma_mae", "duplication"])
def test_an_example_imports_only_public_names(name):
    imports = [node for node in ast.walk(ast.parse((EXAMPLES / f"{name}.py").read_text())) if hasattr(node, "names")]
    modules = {getattr(node, "module", None) or node.names[0].name for node in imports}
    assert {module for module in modules if module.startswith("modevo_ros")} <= {"modevo_ros", "modevo_ros.kit"}


def test_cma_mae_fills_cells_with_genomes_that_end_in_them(tmp_path):
    pytest.importorskip("ribs")
    elites = runpy.run_path(str(EXAMPLES / "cma_mae.py"))["search"](3, 2, tmp_path / "best.json")
    scores = modevo_ros.Problem("maze").evaluate([load_controller(tmp_path / "best.json").genome])
    assert elites.stats.num_elites > 30
    assert scores.measures["y"][0, 0] == pytest.approx(elites.data("measures")[:, 1].max(), abs=1e-6)


def test_modules_multiply_in_a_study_only_where_they_may_be_duplicated(tmp_path):
    settings = SMALL | {"seeds": 2, "generations": 12, "test.steps": 100}
    study = modevo_ros.study(
        EXAMPLES / "duplication.yaml", settings, task=EXAMPLES / "duplication.py", out=tmp_path, workers=1
    )
    assert (study.runs, study.failures) == (4, {})
    most = {}
    for row in table(tmp_path, "runs"):
        lines = (tmp_path / row["folder"] / "statistics.csv").read_text().splitlines()[1:]
        most[row["condition"]] = max(most.get(row["condition"], 0), *(float(line.split(",")[2]) for line in lines))
    assert most["one module"] == 1 < most["duplication"] <= 2

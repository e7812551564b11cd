"""The inspection's measures, on controllers whose modules are known."""

import json

import numpy as np
import pytest

from modevo_ros import Controller, load_controller
from modevo_ros.analysis.inspection import khepera
from modevo_ros.analysis.inspection.modules import lesions, usage
from modevo_ros.analysis.inspection.subject import Subject
from modevo_ros.cli.main import main
from modevo_ros.runs.config import load_config
from modevo_ros.runs.examine import examine
from modevo_ros.runs.protocol import task_for_test

CONFIG = load_config("khepera_nolfi")
TASK = CONFIG.task.protocol()
VALUE, SELECTOR, BARRIER, BIAS = 0, 1, 6, 7


def modular(genes):
    """Genes by motor, module, neuron and source."""
    return Controller(CONFIG.built_network, genes.ravel(), period=0.1, task=CONFIG.task.to_plain())


@pytest.fixture(scope="module")
def readings():
    return khepera.stimuli(TASK)


def test_stimuli_have_the_measured_values_on_the_right_side(readings):
    assert readings.shape == (2, 20, 180, 6)
    at_21_mm, ahead, left_44 = 10, 90, 112
    assert readings[0, at_21_mm, ahead] * 1023 == pytest.approx([0, 49, 591, 322, 40, 0], abs=2)
    assert readings[1, at_21_mm, left_44].nonzero()[0].tolist() == [1]


def test_maps_show_a_module_that_the_barrier_selects(readings):
    genes = np.zeros((4, 2, 2, 8), np.float32)
    genes[1, :, VALUE, BIAS] = 10, -10
    genes[1, 1, SELECTOR, BARRIER] = 1
    actions, winners = khepera.responses(modular(genes), readings[:, ::10])
    assert [np.unique(winners[holding, ..., 1]).tolist() for holding in (0, 1)] == [[0], [1]]
    assert [np.unique(actions[holding, ..., 1].round(4)).tolist() for holding in (0, 1)] == [[0.08], [-0.08]]


def test_something_is_perceived_when_a_sensor_answers(readings):
    champion = load_controller("khepera")
    trace = Subject(champion, task_for_test(champion), episodes=1).traces[0]
    seen, strongest = khepera.perceived(TASK, trace, readings), trace.observations[:, :BARRIER].max(axis=1)
    assert seen[strongest > 0.2].all() and not seen[strongest < 0.005].any()
    changes = np.diff(trace.observations[:, BARRIER])
    assert np.median(seen[:-1][changes > 0]) == 2  # it picks up at cylinders
    assert np.median(seen[:-1][changes < 0]) == 1  # and releases at walls


def test_association_tells_matching_modules_from_unrelated_ones():
    behaviour, unrelated = np.random.default_rng(0).integers(0, 6, (2, 5000))
    matching = khepera.association(behaviour, 5 - behaviour)
    assert matching.strength == pytest.approx(1) and matching.by_chance < 0.01
    assert khepera.association(behaviour, unrelated).strength < 0.01


def test_a_lesion_equals_a_selector_that_always_loses():
    genes = np.zeros((4, 2, 2, 8), np.float32)
    genes[:2, :, VALUE, BIAS] = 10  # every module drives ahead, until the robot hits something,
    genes[0, 0, VALUE, BIAS] = -10  # but the left wheel's first, which makes it spin
    task = task_for_test(modular(genes), ["steps=100", "score.fault=-1"])
    subject = Subject(modular(genes), task, episodes=1)
    assert usage(subject).counts() == {
        "modules": 8,
        "modules_used": 4,
        "modules_seen": 4,
        "combinations_used": 1,
        "combinations_seen": 1,
    }
    changes = [cut.fitness_change for cut in lesions(subject, 40)[1]]
    genes[0, 0, SELECTOR, BIAS] = -1
    assert changes == [examine(modular(genes), task, episodes=40)["mean_fitness"]] + [0] * 7
    assert changes[0] < -0.9


def test_the_command_writes_every_figure_and_keeps_other_files(tmp_path):
    modular(np.random.default_rng(1).normal(size=128).astype(np.float32)).save(tmp_path / "c.json")
    command = ["inspect", str(tmp_path / "c.json"), "steps=100", "--episodes", "2", "--out"]
    assert main([*command, str(tmp_path)]) == 2
    assert main([*command, str(tmp_path / "look")]) == 0
    figures = {path.stem for path in (tmp_path / "look").glob("*.svg")}
    assert figures == {"path", "trace", "maps", "behaviours", "lesions"}
    assert len((tmp_path / "look" / "maps.csv").read_text().splitlines()) == 1 + 14_400
    assert len(json.loads((tmp_path / "look" / "inspection.json").read_text())["lesions"]) == 8

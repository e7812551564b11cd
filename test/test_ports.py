"""Inputs that are normalised, and outputs that choose among labels: in Python, in the file and in C."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from test_export import assert_same_steps

from modevo_ros import Controller, ModevoError, Problem
from modevo_ros.networks.layered import Feedforward, Mlp
from modevo_ros.networks.ports import Port

INPUTS = (Port("far", "m", 90, 110, normalised=True, mean=101.5, deviation=3), Port("near", "m", -2, 4))


def choice(first, count):
    return Port("action", "", first, first + count - 1, count, unordered=True)


def random_controller(architecture, outputs, size=1.0):
    network = architecture.build(INPUTS, outputs)
    genome = np.random.default_rng(0).normal(0, size, network.genes).astype(np.float32)
    return Controller.from_json(Controller(network, genome, period=1, task={}).to_json())


@pytest.mark.parametrize(("first", "count"), [(0, 2), (-3, 7), (5, 11), (0, 100)])
def test_an_unordered_output_is_exactly_the_number_of_the_highest_sum_however_large(first, count):
    controller = random_controller(Mlp(hidden=0), (choice(first, count), Port("push", "N", -1, 1)), size=20)
    weights = controller.genome.reshape(count + 1, 3)
    observations = np.random.default_rng(1).normal((100, 0), 5, (200, 2))
    sums = np.column_stack([(observations - (101.5, 0)) / (3, 4), np.ones(200)]) @ weights.T
    actions = np.array([controller.step(observation) for observation in observations])
    assert actions[:, 0].tolist() == (first + sums[:, :count].argmax(axis=1)).tolist()
    np.testing.assert_allclose(actions[:, 1], np.tanh(sums[:, -1]), atol=2e-4)
    assert controller.winners() == {}


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
@pytest.mark.parametrize("architecture", [Mlp(hidden=0, recurrent=True), Feedforward()], ids=str)
def test_c_normalises_and_chooses_alike(architecture, tmp_path):
    controller = random_controller(architecture, (choice(-3, 7), replace(choice(0, 8), name="gear", unordered=False)))
    assert_same_steps(controller, tmp_path)


def test_an_output_needs_bounds(tmp_path):
    (tmp_path / "task.py").write_text(
        "from modevo_ros.kit import Port, PythonTask\n"
        "class Push(PythonTask):\n"
        "    name, period, weights, inputs, outputs = 'push', 1, {'x': 1}, (Port('x'),), (Port('force'),)\n"
        "    reset = step = print"
    )
    with pytest.raises(ModevoError, match="cannot drive the output 'force'"):
        Problem(task=tmp_path / "task.py")

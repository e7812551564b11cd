import copy
import json

import numpy as np
import pytest
from reference import layer, nolfi_motors

from modevo_ros import Controller, ModevoError, load_controller
from modevo_ros.runs.config import load_config

GENES = {"feedforward": 32, "hidden": 52, "recurrent": 60, "designed_modular": 60, "emergent_modular": 128}


def random_controller(network, seed=0, task="khepera_nolfi"):
    config = load_config(task, {"network": network})
    genome = np.random.default_rng(seed).uniform(-3, 3, config.built_network.genes).astype(np.float32)
    return Controller(config.built_network, genome, period=config.task.period, task=config.task.to_plain())


def observations(count):
    rng = np.random.default_rng(1)
    return np.column_stack([rng.random((count, 6)), rng.integers(2, size=count)])


@pytest.mark.parametrize("architecture", GENES)
def test_architectures_are_the_papers(architecture):
    controller = random_controller({"architecture": architecture})
    assert len(controller.genome) == GENES[architecture]
    memory, speeds = np.zeros(2), set()
    for sensors in observations(300):
        motors, memory = nolfi_motors(architecture, controller.genome, sensors, memory)
        action = controller.step(sensors)
        levels = action[:2] / 0.008
        np.testing.assert_allclose(levels, np.rint(levels), atol=1e-5)
        assert np.abs(levels - (20 * motors[:2] - 10)).max() < 0.502
        assert all(
            abs(motor - 0.5) < 1e-4 or on == (motor > 0.5) for motor, on in zip(motors[2:], action[2:], strict=True)
        )
        speeds.update(np.rint(levels))
    assert len(speeds) > 2


def test_winners_are_the_modules_with_the_highest_selectors():
    controller = random_controller({"architecture": "emergent_modular", "modules": 3})
    for sensors in observations(50):
        controller.step(sensors)
        selectors = layer(controller.genome, sensors).reshape(4, 3, 2)[:, :, 1]
        assert list(controller.winners().values()) == selectors.argmax(axis=1).tolist()


def test_recurrent_mlp_equals_plain_numpy():
    controller = random_controller({"architecture": "mlp", "hidden": 3, "recurrent": True}, task="cartpole")
    spans, hidden = [port.span for port in controller.inputs], np.zeros(3)
    for inputs in np.random.default_rng(2).uniform(-1, 1, (8, 2)):
        hidden = np.tanh(layer(controller.genome[:18], np.append(inputs, hidden)))
        force = 10 * np.tanh(layer(controller.genome[18:], hidden))
        np.testing.assert_allclose(controller.step(inputs * spans), force, atol=0.02)


@pytest.mark.parametrize("architecture", [*GENES, "mlp"])
def test_a_saved_controller_is_the_same_controller(architecture, tmp_path):
    controller = random_controller({"architecture": architecture})
    controller.save(tmp_path / "é c.json")
    loaded = load_controller(tmp_path / "é c.json")
    assert np.array_equal(loaded.genome, controller.genome)
    assert all(np.array_equal(loaded.step(sensors), controller.step(sensors)) for sensors in observations(20))


def test_reset_clears_memory_and_copies_have_their_own():
    controller, inputs = random_controller({"architecture": "recurrent"}), observations(30)
    first = [controller.step(sensors) for sensors in inputs]
    twin = copy.deepcopy(controller)
    controller.reset()
    for sensors, action in zip(inputs, first, strict=True):
        assert np.array_equal(controller.step(sensors), action) and np.array_equal(twin.step(sensors), action)


def test_an_observation_of_the_wrong_size_is_refused():
    with pytest.raises(ModevoError, match="expected 7 values: ir0"):
        load_controller("khepera").step([0.5])


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data["genome"].pop(), "has 127 weights"),
        (lambda data: data["genome"].__setitem__(5, float("nan")), r"genome\[5\] is nan"),
        (lambda data: data.update(version=99), "format version 99.*upgrade"),
        (lambda data: data.pop("format"), "not a controller file"),
        (lambda data: data.pop("inputs"), "inputs is missing"),
        (lambda data: data.update(period="fast"), "period is 'fast'; expected a number"),
        (lambda data: data["network"].update(architecture="os:system"), "not known"),
        (lambda data: data["outputs"][0].update(low=1), r"outputs\[0\].low"),
    ],
)
def test_a_damaged_file_is_named_with_the_place(damage, message, tmp_path):
    data = json.loads(random_controller({"architecture": "emergent_modular"}).to_json())
    damage(data)
    (tmp_path / "c.json").write_text(json.dumps(data))
    with pytest.raises(ModevoError, match=f"c.json: .*{message}"):
        load_controller(tmp_path / "c.json")


def test_every_truncation_is_a_clear_error():
    text = load_controller("khepera").to_json().rstrip()
    for length in range(0, len(text), 97):
        with pytest.raises(ModevoError, match="damaged"):
            Controller.from_json(text[:length])

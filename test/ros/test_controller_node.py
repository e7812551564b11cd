"""The controller node with no manager, and worlds whose observations it cannot take."""

import json
import math
from pathlib import Path

import pytest
from ros.harness import listen, wait_for
from sensor_msgs.msg import JointState

from modevo_ros import ModevoError, load_controller
from modevo_ros.networks.ports import names
from modevo_ros.nodes import contract
from modevo_ros.nodes.episodes import Episodes

REMEMBERING = load_controller("cartpole")


def test_it_refuses_a_misfit_at_once_and_survives_a_nan_with_its_memory(domain):
    node, probe = domain.start_node("neural_controller", held_by="a_manager_that_has_ended"), domain.probe()
    episodes, actions = Episodes(probe), listen(probe, JointState, "action")
    inputs, outputs = REMEMBERING.inputs, REMEMBERING.outputs
    world = contract.Description("/probe", "mine", True, "cartpole", REMEMBERING.period, inputs, outputs, ())
    descriptions, observations = contract.DESCRIPTION.publisher(probe), contract.OBSERVATION.publisher(probe)
    descriptions.publish(world.message())

    def answer(second, value):
        """Repeat an observation, as a simulator does, until it has an action or the node has logged why not."""
        observation = JointState(name=names(inputs), position=[value] * len(inputs))
        observation.header.frame_id, observation.header.stamp.sec = "one", second

        def is_answered():
            observations.publish(observation)
            return any(action.header.stamp.sec == second for action in actions)

        wait_for(lambda: is_answered() or (math.isnan(value) and "gets no action" in node.output))
        return [list(action.position) for action in actions if action.header.stamp.sec == second][:1]

    episodes.request("neural_controller", controller="cartpole")
    assert answer(1, 0.01) == [REMEMBERING.step([0.01] * len(inputs)).tolist()]
    for misfit in ({"controller": "khepera"}, {"controller_json": load_controller("khepera").to_json()}):
        with pytest.raises(ModevoError, match="is a controller for khepera"):
            episodes.request("neural_controller", **misfit)
    assert answer(2, math.nan) == []
    [remembered] = answer(3, 0.012)
    assert remembered == REMEMBERING.step([0.012] * len(inputs)).tolist()
    assert remembered != load_controller("cartpole").step([0.012] * len(inputs)).tolist()


def test_a_simulated_episode_with_an_unusable_observation_ends_with_the_reason(domain):
    source = (Path(__file__).parents[2] / "examples" / "ball_and_beam.py").read_text()
    (domain.folder / "mine.py").write_text(source.replace("[1] = s.speed", "[1] = s.speed * self.servo_speed * 1e17"))
    domain.start_node("simulator", task_file="mine.py", task="ball_and_beam")
    probe = domain.probe()
    results = listen(probe, contract.RESULT.type, contract.RESULT.name, contract.LATCHED)
    Episodes(probe).request("simulator", task=json.dumps({"task": "ball_and_beam", "servo_speed": 1e17}), episode="a")
    assert "The reading of speed is" in json.loads(wait_for(lambda: results)[-1].data)["error"]

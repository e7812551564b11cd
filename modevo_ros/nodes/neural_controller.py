"""The controller node: it answers each observation with an action, and knows no task and no world."""

from array import array
from typing import Any

import numpy as np
from rclpy.experimental import EventsExecutor
from sensor_msgs.msg import JointState

from modevo_ros.errors import ModevoError
from modevo_ros.networks.controller import Controller, load_controller
from modevo_ros.networks.ports import names
from modevo_ros.nodes import contract
from modevo_ros.nodes.base import ModevoNode

DISPLAY_SECONDS = 0.05


class NeuralController(ModevoNode):
    def __init__(self) -> None:
        super().__init__("neural_controller")
        self._controller: Controller | None = None
        self._text = ""
        self._action = JointState()
        self._shown: dict[str, int] | None = None
        self._actions = contract.ACTION.publisher(self)
        self._loaded = contract.CONTROLLER.publisher(self)
        self._modules = contract.MODULES.publisher(self)
        at_start = {
            "controller": self.setting("controller", "", "A file, run folder or shipped champion.", changes=True),
            "controller_json": self.setting("controller_json", "", "A controller file's text.", changes=True),
        }
        self._load(at_start)
        self.on_change(self._load)
        contract.OBSERVATION.subscribe(self, self._answer)
        self.create_timer(DISPLAY_SECONDS, self._show_modules)

    def make_executor(self) -> Any:
        return EventsExecutor()

    def _load(self, changes: dict[str, Any]) -> None:
        path, text = changes.get("controller"), changes.get("controller_json")
        if path and text:
            raise ModevoError("Both controller and controller_json are set. Set one of them.")
        if path:
            controller = load_controller(path)
            text = controller.to_json()
        elif text and text != self._text:  # a repeated request must not clear the memory in mid-episode
            controller = Controller.from_json(text, "parameter controller_json")
        else:
            return
        controller.step(np.zeros(len(controller.inputs)))  # compiles now, not while a robot waits
        controller.reset()
        self._controller, self._text, self._input_names = controller, text, names(controller.inputs)
        self._action = JointState(name=names(controller.outputs))
        self._loaded.publish(contract.controller_message(text, controller.source))

    def _answer(self, observation: JointState) -> None:
        if self._controller is None:
            return
        action, header = self._action, observation.header
        if header.frame_id != action.header.frame_id:
            self._controller.reset()
        elif header.stamp == action.header.stamp and action.position:
            self._actions.publish(action)  # the world missed it
            return
        try:
            values = contract.values_in(observation, self._input_names)
        except ModevoError as error:
            problem = f"The observation {error} Load a controller that was evolved for this world."
            self.get_logger().error(problem, throttle_duration_sec=10)
            return
        action.header, action.position = header, array("d", self._controller.step(values).tobytes())
        self._actions.publish(action)

    def _show_modules(self) -> None:
        if self._controller is not None and (winners := self._controller.winners()) != self._shown:
            self._shown, modules = winners, [float(module) for module in winners.values()]
            self._modules.publish(JointState(header=self._action.header, name=list(winners), position=modules))

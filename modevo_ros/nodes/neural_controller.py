"""The controller node: it answers each observation with an action, in whatever world is there."""

from array import array
from typing import Any, cast

import numpy as np
from rclpy.experimental import EventsExecutor
from rclpy.parameter import Parameter
from sensor_msgs.msg import JointState

from modevo_ros.errors import ModevoError
from modevo_ros.networks.controller import Controller, load_controller
from modevo_ros.networks.ports import names
from modevo_ros.nodes import contract
from modevo_ros.nodes.base import ModevoNode
from modevo_ros.tasks.catalog import check_fit
from modevo_ros.tasks.task import Task

DISPLAY_SECONDS = 0.05
SOURCES = {"controller": "A file, run folder or shipped champion.", "controller_json": "A controller file's text."}


class NeuralController(ModevoNode):
    """Holds one controller, which its parameters can replace. Its memory is cleared when a new episode begins."""

    def __init__(self) -> None:
        super().__init__("neural_controller")
        self._controller: Controller | None = None
        self._text = ""
        self._action = JointState()
        self._shown: dict[str, int] | None = None
        self._actions = contract.ACTION.publisher(self)
        self._loaded = contract.CONTROLLER.publisher(self)
        self._modules = contract.MODULES.publisher(self)
        self._description: Any = None  # the world's message
        self._load({name: self.setting(name, "", meaning, changes=True) for name, meaning in SOURCES.items()})
        self.setting("held_by", "", "The manager that alone may load a controller, while it lives.", changes=True)
        self.add_pre_set_parameters_callback(self._clear_other_source)
        self.on_change(self._on_request)
        contract.DESCRIPTION.subscribe(self, lambda message: setattr(self, "_description", message))
        contract.OBSERVATION.subscribe(self, self._answer)
        self.create_wall_timer(DISPLAY_SECONDS, self._show_modules)

    def make_executor(self) -> Any:
        return EventsExecutor()

    def _clear_other_source(self, parameters: list[Parameter]) -> list[Parameter]:
        """Return a request with the other of `SOURCES` emptied, so that neither names a controller that has gone."""
        request = {parameter.name: parameter.value for parameter in parameters}
        if not any(request.get(name) not in (None, "", self._text) for name in SOURCES):
            return parameters
        return [*parameters, *(Parameter(name, value="") for name in SOURCES if name not in request)]

    def _on_request(self, changes: dict[str, Any]) -> None:
        if not changes.keys() & {*SOURCES, "held_by"}:
            return
        holder, asking = self.get_parameter("held_by").value, changes.get("held_by")
        if asking != holder and (holder, self.get_namespace()) in self.get_node_names_and_namespaces():
            raise ModevoError(
                f"{holder} is using this node, and its results must be those of its own controller. "
                "To run another, launch again with controller:=."
            )
        self._load(changes, must_fit=not asking)  # a manager gives the world its task afterwards

    def _check_fit(self, controller: Controller) -> None:
        if self._description and self.count_publishers(contract.DESCRIPTION.name):
            check_fit(controller, cast(Task, contract.Description.read(self._description)))

    def _load(self, changes: dict[str, Any], *, must_fit: bool = False) -> None:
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
        if must_fit:
            self._check_fit(controller)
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
        try:
            outputs = self._controller.step(values)
        except ModevoError as error:  # with no action, a driver's watchdog stops the robot
            self.get_logger().error(f"An observation gets no action. {error}", throttle_duration_sec=10)
            return
        action.header, action.position = header, array("d", outputs.tobytes())
        self._actions.publish(action)

    def _show_modules(self) -> None:
        if self._controller is not None and (winners := self._controller.winners()) != self._shown:
            self._shown, modules = winners, [float(module) for module in winners.values()]
            self._modules.publish(JointState(header=self._action.header, name=list(winners), position=modules))

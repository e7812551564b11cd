"""What all our nodes share: declared parameters, a spin that can be ended, and a place to clean up."""

import threading
from collections.abc import Callable
from typing import Any, TypeVar

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.exceptions import InvalidParameterTypeException
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from std_srvs.srv import Trigger

from modevo_ros.errors import ModevoError

Value = TypeVar("Value", str, int, float, bool)
_KINDS = {str: "text, in quotes", int: "a whole number", float: "a number with a point", bool: "true or false"}


class ModevoNode(Node):
    """The base of all our nodes.

    `process.main` spins it until `ending` is set, and then calls `close` while it can still publish.

    Attributes:
        finished: It has no work left undone. Only a node whose job has an end sets it to false.
    """

    finished = True

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.ending = threading.Event()
        self._error: BaseException | None = None
        self._wall_clock = Clock(clock_type=ClockType.STEADY_TIME)

    def setting(self, name: str, default: Value, description: str, *, changes: bool = False) -> Value:
        """Declare a parameter and return its value. Unless it `changes`, it is read only."""
        descriptor = ParameterDescriptor(description=description, read_only=not changes)
        try:
            return self.declare_parameter(name, default, descriptor).value
        except InvalidParameterTypeException:
            raise ModevoError(f"The parameter {name} must be {_KINDS[type(default)]}, as in {default!r}.") from None

    def on_change(self, apply: Callable[[dict[str, Any]], None]) -> None:
        """Call `apply` with the parameters of each request. A `ModevoError` refuses them all, with its message."""

        def answer(parameters: list[Parameter]) -> SetParametersResult:
            try:
                apply({parameter.name: parameter.value for parameter in parameters})
            except ModevoError as error:
                return SetParametersResult(successful=False, reason=str(error))
            return SetParametersResult(successful=True)

        self.add_on_set_parameters_callback(answer)

    def create_trigger_service(self, name: str, effect: Callable[[], str]) -> None:
        """Serve a `Trigger` at `~/NAME`. `effect` returns the answer, or raises `ModevoError` to refuse."""

        def serve(request: Any, response: Any) -> Any:
            try:
                response.message, response.success = effect(), True
            except ModevoError as error:
                response.message = str(error)
            return response

        self.create_service(Trigger, f"~/{name}", serve)

    def create_wall_timer(self, seconds: float, callback: Callable[[], None]) -> Any:
        """Return a timer that keeps real time. Under `use_sim_time`, one from `create_timer` stops when /clock does."""
        return self.create_timer(seconds, callback, clock=self._wall_clock)

    def make_executor(self) -> Any:
        """Return the executor that `spin` uses."""
        return SingleThreadedExecutor()

    def spin(self, poll: float) -> None:
        """Run callbacks until `ending` is set, looking at it every `poll` seconds."""
        executor = self.make_executor()
        executor.add_node(self)
        try:
            while not self.ending.is_set():
                executor.spin_once(poll)
        finally:
            executor.remove_node(self)

    def fail(self, error: BaseException) -> None:
        """End the process with this error. Any thread may call it."""
        self._error = self._error or error
        self.ending.set()

    def close(self) -> None:
        """Stop motors, save and free. It runs however the node ends, short of SIGKILL."""

    def raise_failure(self) -> None:
        """Raise the error that was given to `fail`, if there was one."""
        if self._error:
            raise self._error

"""A short-lived node for a command that looks at a running world: `modevo operate` and `modevo check-driver`."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import rclpy
from rcl_interfaces.srv import SetParametersAtomically
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from modevo_ros.errors import ModevoError
from modevo_ros.graphs.namespace import discovery_environment
from modevo_ros.nodes import contract, endpoints
from modevo_ros.nodes.episodes import DISCOVERY_ADVICE, RETRY, request_for

POLL = 0.02


class Visitor(Node):
    """A node that spins only while it waits. `patience` is how long it waits for what must come, in seconds."""

    def __init__(self, name: str, namespace: str, patience: float) -> None:
        super().__init__(f"{name}_{os.getpid()}", namespace=namespace, start_parameter_services=False)
        self.patience, self._spinner = patience, SingleThreadedExecutor()
        self._spinner.add_node(self)

    def listen(self, topic: contract.Topic) -> list[tuple[float, Any]]:
        """Subscribe, and return a list that gains a (time of arrival, message) pair for each message."""
        heard: list[tuple[float, Any]] = []
        topic.subscribe(self, lambda message: heard.append((time.monotonic(), message)))
        return heard

    def wait(self, ready: Callable[[], Any], seconds: float | None = None) -> bool:
        """Spin until `ready` returns true, and return whether it did within `seconds`, by default `patience`."""
        deadline = time.monotonic() + (self.patience if seconds is None else seconds)
        while not ready():
            if time.monotonic() > deadline:
                return False
            self._spinner.spin_once(POLL)
        return True

    def find_world(self) -> contract.Description:
        """Return the description of the world in this namespace, or raise `ModevoError` if none comes."""
        descriptions = self.listen(contract.DESCRIPTION)
        if not self.wait(lambda: descriptions):
            cause = " ".join(endpoints.receiving_problems(self, contract.DESCRIPTION))
            raise ModevoError(f"No world described itself within {self.patience:g} s. {cause} {DISCOVERY_ADVICE}")
        return contract.Description.read(descriptions[-1][1])

    def call(self, service_type: Any, name: str, request: Any) -> Any:
        """Call a service and return its response, asking again if the answer is lost."""
        client = next((c for c in self.clients if c.srv_name == name), None) or self.create_client(service_type, name)
        if not self.wait(client.service_is_ready):
            raise ModevoError(f"There is no service {name}.")
        for _ in range(max(round(self.patience / RETRY), 1)):
            future = client.call_async(request)
            if self.wait(future.done, RETRY):
                return future.result()
            client.remove_pending_request(future)
        raise ModevoError(f"{name} does not answer.")

    def try_set_parameters(self, node: str, **parameters: Any) -> str | None:
        """Set a node's parameters, and return its reason if it refuses, or else None."""
        result = self.call(SetParametersAtomically, f"{node}/set_parameters_atomically", request_for(parameters)).result
        return None if result.successful else result.reason


@contextmanager
def visiting(name: str, namespace: str, discovery: str, patience: float) -> Iterator[Visitor]:
    """Start ROS, yield a `Visitor` in this namespace, and shut ROS down afterwards."""
    os.environ.update(discovery_environment(discovery))
    rclpy.init(args=["--ros-args", "--disable-external-lib-logs"], signal_handler_options=SignalHandlerOptions.NO)
    try:
        node = Visitor(name, namespace, patience)
        yield node
        node.destroy_node()
    finally:
        rclpy.try_shutdown()

"""The manager's side of the contract: load a controller, and run an episode in whatever world is there."""

import itertools
import json
import threading
import uuid
from collections.abc import Callable
from typing import Any

from rcl_interfaces.srv import SetParametersAtomically
from rclpy.parameter import Parameter

from modevo_ros.errors import ModevoError
from modevo_ros.files.reading import parse_json
from modevo_ros.networks.controller import Controller
from modevo_ros.nodes import contract
from modevo_ros.nodes.base import ModevoNode
from modevo_ros.tasks.tally import Tally
from modevo_ros.tasks.task import Task

# Ours, in seconds.
POLL = 0.05
START_PATIENCE = 180.0  # a node may have to compile first
SILENCE_PATIENCE = 20.0
RETRY = 2.0  # just after discovery, a service's answer can be lost

DISCOVERY_ADVICE = (
    "Check that it runs, in this namespace and ROS_DOMAIN_ID. One on another machine needs discovery:=subnet, "
    "and localhost discovery joins only 32 processes."
)


class Interrupted(Exception):
    """A wait was cut short, because the node is ending or the caller no longer wants it."""


def _never() -> bool:
    return False


class Episodes:
    """Runs episodes through the controller node and the world node.

    Its methods block, so one thread at a time calls them while another spins the node. Each wait has a deadline.

    Attributes:
        cancelled: While it gives true, every wait raises `Interrupted`.
    """

    def __init__(self, node: ModevoNode, controller_node: str = "neural_controller") -> None:
        self._node, self._controller_node = node, controller_node
        self.cancelled: Callable[[], bool] = _never
        self._news = threading.Event()
        self._latest: dict[str, Any] = {}
        self._clients: dict[str, Any] = {}
        prefix = uuid.uuid4().hex[:8]
        self._ids = (f"{prefix}-{number}" for number in itertools.count(1))
        self._playing: str | None = None  # the world's node, during an episode
        self._loaded: Any = None  # the controller node's announcement of what `load` gave it
        for topic in (contract.DESCRIPTION, contract.RESULT, contract.BUSY, contract.CONTROLLER):
            self._follow(topic)

    def description(self) -> contract.Description:
        """Return the world's description, once there is a world."""
        return contract.Description.read(self._first(contract.DESCRIPTION, "No world has described itself."))

    def loaded_controller(self) -> Controller:
        """Return the controller in the controller node, once there is one."""
        return contract.read_controller(self._first(contract.CONTROLLER, "No controller node has a controller."))

    def load(self, controller: Controller) -> None:
        """Put a controller in the controller node, which then takes no other's while this node lives."""
        text = controller.to_json()
        self.request(self._controller_node, controller_json=text, held_by=self._node.get_name())

        def is_announced() -> bool:
            self._loaded = self._latest[contract.CONTROLLER.name]
            return self._loaded is not None and contract.controller_text(self._loaded) == text

        if not self._wait(is_announced, SILENCE_PATIENCE):
            raise ModevoError(f"{self._controller_node} has not announced the controller that it was given.")

    def play(self, task: Task, seed: int, speed: float = 0.0, *, endless: bool = False) -> Tally:
        """Run an episode with the loaded controller, at `speed` times real time or, for 0, as fast as it goes.

        A robot never ends an `endless` one, so only `cancelled` or a failure does.
        """
        world, episode = self.description().node, next(self._ids) + contract.ENDLESS * endless
        for topic in (contract.OBSERVATION, contract.ACTION):
            self._check_single(self._node.count_publishers(topic.name), f"publish {topic.name}")
        self._playing = world
        self.request(world, task=json.dumps(task.to_plain()), seed=seed, speed=speed, episode=episode)
        while (result := self._result()).get("episode") != episode:
            heard = dict(self._latest)
            if self._result().get("episode") != episode and not self._wait_for_change(heard):
                raise ModevoError(f"{world} has been silent for {SILENCE_PATIENCE:g} s. Check that it still runs.")
        self._playing = None
        self._check_controller()
        return read_tally(result, task, world)

    def halt(self) -> None:
        """Ask the world to drop an episode that was interrupted. It does not wait for the answer."""
        if self._playing:
            self._client(self._playing).call_async(request_for({"episode": ""}))
            self._playing = None

    def request(self, node: str, **parameters: Any) -> None:
        """Set another node's parameters all at once. Its refusal becomes a `ModevoError`."""
        client, request = self._client(node), request_for(parameters)
        if not self._wait(client.service_is_ready, START_PATIENCE):
            raise ModevoError(f"{node} was not found. {DISCOVERY_ADVICE}")
        self._check_single(self._node.count_services(self._node.resolve_service_name(client.srv_name)), f"are {node}")
        for _ in range(round(START_PATIENCE / RETRY)):
            future = client.call_async(request)
            future.add_done_callback(lambda _: self._news.set())
            if self._wait(future.done, RETRY):
                if not future.result().result.successful:
                    raise ModevoError(f"{node} refused: {future.result().result.reason}")
                return
            client.remove_pending_request(future)
            if not client.service_is_ready():
                break
        raise ModevoError(f"{node} does not answer. Check that it still runs.")

    def _check_controller(self) -> None:
        """Refuse to credit an episode to the loaded controller if another has answered, as after a node's restart."""
        loaded, latest = self._loaded, self._latest[contract.CONTROLLER.name]
        if loaded and latest is not loaded and contract.controller_text(latest) != contract.controller_text(loaded):
            raise ModevoError(f"{self._controller_node} changed its controller, so the episode cannot be counted.")

    def _follow(self, topic: contract.Topic) -> None:
        def keep(message: Any) -> None:
            self._latest[topic.name] = message
            self._news.set()

        self._latest[topic.name] = None
        topic.subscribe(self._node, keep)

    def _first(self, topic: contract.Topic, problem: str) -> Any:
        if not self._wait(lambda: self._latest[topic.name] is not None, START_PATIENCE):
            raise ModevoError(f"{problem} {DISCOVERY_ADVICE}")
        return self._latest[topic.name]

    def _result(self) -> dict[str, Any]:
        message = self._latest[contract.RESULT.name]
        result = parse_json(message.data, f"topic {contract.RESULT.name}") if message else {}
        return result if isinstance(result, dict) else {}

    def _wait_for_change(self, heard: dict[str, Any]) -> bool:
        return self._wait(lambda: any(self._latest[name] is not old for name, old in heard.items()), SILENCE_PATIENCE)

    def _client(self, node: str) -> Any:
        if node not in self._clients:
            self._clients[node] = self._node.create_client(SetParametersAtomically, f"{node}/set_parameters_atomically")
        return self._clients[node]

    def _check_single(self, count: int, what: str) -> None:
        if count > 1:
            raise ModevoError(f"{count} nodes {what}, and either might answer. End one, or use another namespace.")

    def _wait(self, ready: Callable[[], bool], patience: float) -> bool:
        """Return whether `ready` came true. It counts idle polls, so that Ctrl-Z does not run a deadline out."""
        while patience > 0:
            self._news.clear()
            if self._node.ending.is_set() or self.cancelled():
                raise Interrupted
            if ready():
                return True
            if not self._news.wait(POLL):
                patience -= POLL
        return False


def request_for(parameters: dict[str, Any]) -> Any:
    """Return the service request that sets all these parameters at once."""
    messages = [Parameter(name, value=value).to_parameter_msg() for name, value in parameters.items()]
    return SetParametersAtomically.Request(parameters=messages)


def read_tally(result: dict[str, Any], task: Task, world: str) -> Tally:
    """Return the tally in a result from the node `world`. Raises `ModevoError` if it gave up or left a measure out."""
    if "error" in result:
        raise ModevoError(f"{world} gave up an episode: {result['error']}")
    tally, needed = result.get("tally"), ("steps", *task.measures)
    if not isinstance(tally, dict) or not all(isinstance(tally.get(name), int | float) for name in needed):
        raise ModevoError(f"{world} ended an episode with {tally}. It must give numbers for {', '.join(needed)}.")
    return Tally(tally["steps"], {name: tally[name] for name in task.measures})

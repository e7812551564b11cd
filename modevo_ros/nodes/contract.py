"""The topics that join a world, the controller and a manager, and what goes over them."""

import json
from dataclasses import dataclass
from typing import Any, NamedTuple

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, String

from modevo_ros.errors import ModevoError
from modevo_ros.files.formats import check_format, stored
from modevo_ros.files.reading import parse_json
from modevo_ros.files.schema import parse, plain
from modevo_ros.networks.controller import Controller
from modevo_ros.networks.ports import Ports

VERSION = 1  # of a description, which other programs read
HEARTBEAT_SECONDS = 0.5  # the longest time between a world's `busy` messages
ENDLESS = "/endless"  # ends the id of an episode that has no limit of steps and no result
PREVIEW = "/preview"  # follows the episode's id while a robot only watches; the controller's memory then starts afresh

NEWEST = QoSProfile(depth=1)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Topic(NamedTuple):
    """A topic's name, message type and quality of service."""

    name: str
    type: Any
    qos: QoSProfile

    def publisher(self, node: Node) -> Any:
        """Return a new publisher of this topic on `node`."""
        return node.create_publisher(self.type, self.name, self.qos)

    def subscribe(self, node: Node, callback: Any) -> Any:
        """Return a new subscription of `node`, which calls `callback` with each message."""
        return node.create_subscription(self.type, self.name, callback, self.qos)


OBSERVATION = Topic("observation", JointState, NEWEST)
ACTION = Topic("action", JointState, NEWEST)
DESCRIPTION = Topic("world_description", String, LATCHED)
RESULT = Topic("episode_result", String, LATCHED)
BUSY = Topic("busy", Bool, LATCHED)
CONTROLLER = Topic("loaded_controller", String, LATCHED)
MODULES = Topic("modules", JointState, LATCHED)
STATUS = Topic("robot_status", String, LATCHED)
CAPTION = Topic("caption", String, LATCHED)
CURVE = Topic("learning_curve", String, LATCHED)
TEST_RESULTS = Topic("test_results", String, LATCHED)


@dataclass(frozen=True)
class Description:
    """What a world says of itself."""

    node: str  # its full name: resets go to that node's parameters
    world: str  # such as "pybullet": the key of its results in summary.json
    lock_step: bool  # it waits for each action, where a robot steps on the clock
    task: str
    period: float
    inputs: Ports
    outputs: Ports
    measures: tuple[str, ...]  # those of the task that it observes by itself

    @property
    def name(self) -> str:
        """The task's name. With it, a description can stand for its task in `check_fit`."""
        return self.task

    def message(self) -> String:
        """Return the description as the JSON message that goes on `world_description`."""
        return String(data=json.dumps(stored("world", plain(self)) | {"version": VERSION}))

    @classmethod
    def read(cls, message: String) -> "Description":
        """Return the description in a message, or raise `ModevoError` if it is not a valid one."""
        source = f"topic {DESCRIPTION.name}"
        return parse(cls, check_format(parse_json(message.data, source), "world", source), source)


def controller_message(text: str, source: str) -> String:
    """Return the announcement of a controller file's `text`. `source` says where it came from."""
    return String(data=json.dumps({"source": source, "file": text}))


def read_controller(message: String) -> Controller:
    """Return the controller that a message announces."""
    content = json.loads(message.data)
    return Controller.from_json(content["file"], content["source"])


def controller_text(message: String) -> str:
    """Return the text of the controller file that a message announces."""
    return json.loads(message.data)["file"]


def values_in(message: JointState, names: list[str]) -> Any:
    """Return the message's values in the order of `names`, or raise `ModevoError` if one is missing."""
    if message.name == names and len(message.position) == len(names):
        return message.position
    values = dict(zip(message.name, message.position, strict=False))
    if missing := [name for name in names if name not in values]:
        raise ModevoError(f"has no value for {', '.join(missing)}; it has {', '.join(values) or 'none'}.")
    return [values[name] for name in names]

"""Ask the ROS graph who is on a topic, and say in words why messages would not flow."""

import copy
from typing import Any

from rclpy.duration import Infinite
from rclpy.node import Node
from rclpy.qos import QoSCompatibility, qos_check_compatible

from modevo_ros.nodes.contract import Topic


def _type_name(message_type: Any) -> str:
    return f"{message_type.__module__.partition('.')[0]}/msg/{message_type.__name__}"


def _others(node: Node, name: str, *, publishers: bool) -> list[Any]:
    look_up = node.get_publishers_info_by_topic if publishers else node.get_subscriptions_info_by_topic
    own = node.get_namespace(), node.get_name()
    return [end for end in look_up(node.resolve_topic_name(name)) if (end.node_namespace, end.node_name) != own]


def _node_name(end: Any) -> str:
    return f"{end.node_namespace.rstrip('/')}/{end.node_name}"


def rival_publishers(node: Node, name: str, *, allowed: int) -> list[str]:
    """Return a list with one problem if a topic has more publishers than `allowed`, counting this node's own."""
    topic = node.resolve_topic_name(name)
    if node.count_publishers(topic) <= allowed:
        return []
    names = ", ".join(map(_node_name, _others(node, name, publishers=True))) or "A second node of this name"
    return [f"{topic} has too many publishers: {names}. Only one may command the robot, so end the others."]


def receiving_problems(node: Node, topic: Topic) -> list[str]:
    """Return the reasons why no publisher's messages would reach this node; empty if one's would."""
    return _mismatch(node, topic, publishers=True)


def sending_problems(node: Node, topic: Topic) -> list[str]:
    """Return the reasons why this node's messages would reach no subscriber; empty if they would reach one."""
    return _mismatch(node, topic, publishers=False)


def _mismatch(node: Node, topic: Topic, *, publishers: bool) -> list[str]:
    name, verb = node.resolve_topic_name(topic.name), "publishes" if publishers else "subscribes to"
    problems, expected = [], _type_name(topic.type)
    own = copy.copy(topic.qos)
    own.deadline = own.liveliness_lease_duration = Infinite  # as the graph reports those that were left unset
    for end in _others(node, topic.name, publishers=publishers):
        verdict, reason = qos_check_compatible(*((end.qos_profile, own) if publishers else (own, end.qos_profile)))
        if end.topic_type != expected:
            problems.append(f"{_node_name(end)} {verb} {name} as {end.topic_type}, but {expected} is expected.")
        elif verdict == QoSCompatibility.ERROR:
            errors = (part.removeprefix("ERROR: ") for part in reason.split(";") if part.startswith("ERROR"))
            problems.append(f"{_node_name(end)} {verb} {name} with a QoS that does not match ({'; '.join(errors)}).")
        else:
            return []
    return problems or [f"Nothing {verb} {name}."]

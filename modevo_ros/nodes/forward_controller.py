"""One of ros2_control's forward command controllers, as seen from another node: its topic and its parameters."""

from typing import Any

from rcl_interfaces.srv import GetParameters
from rclpy.exceptions import InvalidTopicNameException
from rclpy.expand_topic_name import expand_topic_name
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from modevo_ros.errors import ModevoError
from modevo_ros.nodes import contract, endpoints
from modevo_ros.nodes.base import ModevoNode
from modevo_ros.nodes.contract import Topic
from modevo_ros.nodes.robot_topics import ACK_TIMEOUT
from modevo_ros.robots.joints.layout import Layout

ASKING_SECONDS = 0.5  # ours: between questions, so that a controller which is configured anew is noticed
# Several messages are kept, since each may have only some of the joints.
JOINT_STATES = Topic("joint_states", JointState, QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT))


def commands_topic(name: str) -> Topic:
    """Return the topic on which the forward controller of this name takes its commands."""
    return Topic(f"{name}/commands", Float64MultiArray, contract.NEWEST)


class ForwardController:
    """The `ControllerLink` through which `Joints` commands a forward controller and asks for its parameters."""

    def __init__(self, node: ModevoNode) -> None:
        self._node, self._name = node, ""
        self._answer: Layout | None = None
        self._question: Any = None
        node.create_wall_timer(ASKING_SECONDS, self._ask)

    def join(self, name: str) -> None:
        if name == self._name:
            return
        node = self._node
        try:
            expand_topic_name(f"{name}/commands", node.get_name(), node.get_namespace())
        except (InvalidTopicNameException, ValueError):
            raise ModevoError(f"driver: name is '{name}', which is not the name of a ROS node.") from None
        if self._name:
            node.destroy_publisher(self._commands)
            node.destroy_client(self._parameters)
        self._name, self._answer, self._question = name, None, None
        self._commands: Any = commands_topic(name).publisher(node)
        self._parameters: Any = node.create_client(GetParameters, f"{name}/get_parameters")

    def _ask(self) -> None:
        """Ask for the parameters, and forget those of a controller that has gone."""
        if self._question:
            self._parameters.remove_pending_request(self._question)
        if not self._commands.get_subscription_count():
            self._answer = None
        elif self._parameters.service_is_ready():
            self._question = self._parameters.call_async(GetParameters.Request(names=Layout._fields))
            self._question.add_done_callback(self._take_answer)

    def _take_answer(self, question: Any) -> None:
        if question is self._question:
            values = question.result().values  # none at all, if either is not declared
            self._answer = (
                Layout(list(values[0].string_array_value), values[1].string_value) if values else Layout([], "")
            )

    def layout(self) -> Layout | None:
        return self._answer or (None if self._parameters.service_is_ready() else Layout([], ""))

    def send(self, values: list[float]) -> None:
        self._commands.publish(Float64MultiArray(data=[float(value) for value in values]))

    def problems(self) -> list[str]:
        node, topic = self._node, commands_topic(self._name)
        if unheard := endpoints.sending_problems(node, topic):
            names = [name.removesuffix("/commands") for name, _ in node.get_topic_names_and_types()]
            others = [name for name in names if node.count_subscribers(f"{name}/commands")]
            fix = f"Give driver:=name={' or '.join(others)}." if others else "Start it, or give driver:=name=NAME."
            return [f"{problem} {fix}" for problem in unheard]
        if node.count_services(node.resolve_service_name(self._parameters.srv_name)) > 1:
            return [f"Two nodes are named {self._name}, and either might answer. End one."]
        return endpoints.rival_publishers(node, topic.name, allowed=1)

    def why_silent(self) -> str:
        cause = " ".join(endpoints.receiving_problems(self._node, JOINT_STATES))
        where = " Check joint_state_broadcaster, namespace:=, and for a robot on another machine discovery:=subnet."
        return cause + where * cause.startswith("Nothing")

    def flush(self) -> None:
        self._commands.wait_for_all_acked(ACK_TIMEOUT)

"""The operator's words, as calls on a driver node."""

from std_srvs.srv import Trigger

from modevo_ros.errors import ModevoError, suggest
from modevo_ros.nodes.visitor import Visitor

SERVICES = ("arm", "stop", "clear")


def obey(visitor: Visitor, driver: str, words: list[str]) -> str:
    """Carry out one command, and return the driver's answer. An empty command means stop, so Enter alone stops."""
    command, *rest = words or ["stop"]
    if command == "report":
        if reason := visitor.try_set_parameters(driver, report=" ".join(rest)):
            raise ModevoError(reason)
        return "Reported."
    if command not in SERVICES or rest:
        raise ModevoError(f"'{' '.join(words)}' is not a command. {suggest(command, [*SERVICES, 'report'])}")
    response = visitor.call(Trigger, f"{driver}/{command}", Trigger.Request())
    if not response.success:
        raise ModevoError(response.message)
    return response.message

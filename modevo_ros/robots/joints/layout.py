"""What the numbers in a forward command controller's message mean. The driver asks or is told, and never guesses."""

from dataclasses import dataclass, field
from typing import NamedTuple

from modevo_ros.errors import ModevoError
from modevo_ros.files.schema import setting
from modevo_ros.tasks.jointed.task import JointedTask


@dataclass(frozen=True)
class Connection:
    """The `driver` settings of `robot:=joints`."""

    name: str = setting("", "The forward controller's node; by default forward_MODE_controller.")
    joints: list[str] = field(default_factory=list, metadata={"doc": "Its joints in order, if it cannot be asked."})
    interface_name: str = setting("", "Its interface, if it cannot be asked: position, velocity or effort.")
    timeout: float = setting(0.25, "The robot stops when a joint's state is older than this, s.", low=0.01, high=2)

    def name_for(self, task: JointedTask) -> str:
        """Return the name of the forward controller's node."""
        return self.name or f"forward_{task.mode}_controller"


class Layout(NamedTuple):
    """A forward controller's parameters, under their names. One that it does not have is empty."""

    joints: list[str]
    interface_name: str


def agreed_order(task: JointedTask, told: Connection, answer: Layout | None) -> list[str]:
    """Return the joints of a command in order, or raise `ModevoError` with the reason that none can be sent.

    `answer` is the forward controller's, or None while it is being asked.
    """
    name = told.name_for(task)
    if answer is None:
        raise ModevoError(f"Waiting for {name} to give its parameters.")
    for key, own in answer._asdict().items():
        given = getattr(told, key)
        if own and given and own != given:
            raise ModevoError(f"{name} has {key} {own}, but the driver was told {given}. Leave that setting out.")
        if not (own or given):
            fix = "Give driver:='joints=[FIRST,SECOND] interface_name=MODE' as it is configured."
            raise ModevoError(f"{name} does not give its parameter `{key}`, so a command's meaning is unknown. {fix}")
    order, interface = answer.joints or told.joints, answer.interface_name or told.interface_name
    if interface != task.mode:
        is_alike = {interface, task.mode} == {"position", "velocity"}
        fix = f"add overrides:=mode={interface}" if is_alike else f"evolve with mode={interface}"
        raise ModevoError(f"{name} commands {interface}, and the task's mode is {task.mode}. Use another, or {fix}.")
    if missing := [joint for joint in task.joints if joint not in order]:
        raise ModevoError(f"{name} does not command {', '.join(missing)}; it has {', '.join(order)}.")
    if len(set(order)) < len(order):
        raise ModevoError(f"{name} has a joint twice: {', '.join(order)}.")
    # It takes a value for each of its joints or none at all, and an effort cannot tell a joint to stay.
    known = {*task.joints, *(task.locked if task.mode != "effort" else ())}
    if others := [joint for joint in order if joint not in known]:
        fix = f"Configure one for just {', '.join(task.joints)}, or evolve with joints=[{','.join(order)}]."
        raise ModevoError(f"{name} also commands {', '.join(others)}, for which the task has no value. {fix}")
    return order

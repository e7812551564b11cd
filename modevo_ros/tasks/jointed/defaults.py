"""What a jointed task takes from the URDF when the user does not say: the joints to drive, the mode and the limits."""

import logging
from collections.abc import Collection
from dataclasses import replace

from modevo_ros.errors import suggest
from modevo_ros.files.schema import SettingError
from modevo_ros.files.urdf_joints import Joint
from modevo_ros.tasks.jointed.masses import Load
from modevo_ros.tasks.jointed.mechanism import scale_of
from modevo_ros.tasks.jointed.settings import Limits

# Ours. A scale is a joint's `scale_of`: half a turn, for most.
ASSUMED_SPEED = 0.5  # scales a second, for a joint whose URDF gives no velocity limit
LONGEST_STRIDE = 1 / 6  # scales in a period; a URDF that allows more has a placeholder, of no use to a controller
USEFUL_ACCELERATION = 10.0  # scales a second squared; likewise, for an effort far above what a joint carries
SERVO_PERIOD, QUICK_PERIOD = 0.05, 0.02  # seconds

_log = logging.getLogger(__name__)


def driven_joints(given: list[str], joints: list[Joint], needless: Collection[str]) -> list[Joint]:
    """Return those of the independent `joints` that are `given` by name, or else the motorised ones that are needed."""
    known = {joint.name: joint for joint in joints}
    for name in given:
        if name not in known:
            raise SettingError("joints", f"has '{name}', which is not a joint to drive. {suggest(name, known)}")
        if given.count(name) > 1:
            raise SettingError("joints", f"has '{name}' twice. Name it once.")
    names = given or [joint.name for joint in joints if joint.is_motorised and joint.name not in needless]
    if not names:
        raise SettingError("joints", "is empty, and the URDF has no motor that could serve. Name those to drive.")
    return [known[name] for name in names]


def usual_mode(driven: list[Joint]) -> str:
    """Return the mode with the safest stop among those that the URDF's `<ros2_control>` offers, or else velocity."""
    modes = ("velocity", "position", "effort")
    return next((mode for mode in modes if all(mode in joint.interfaces for joint in driven)), "velocity")


def usual_period(mode: str, has_free_joints: bool) -> float:
    """Return the seconds in a control step. Balancing, and working against gravity, need a short one."""
    return QUICK_PERIOD if mode == "effort" or has_free_joints else SERVO_PERIOD


def with_usable_velocity(limits: Limits, joint: Joint, period: float) -> Limits:
    """Return a driven joint's `limits` for position or velocity mode, with a velocity if the joint's is of no use."""
    most = _rounded(LONGEST_STRIDE * scale_of(joint) / period)
    if limits.velocity or (joint.velocity and joint.velocity <= most):
        return limits
    speed = most if joint.velocity else min(_rounded(ASSUMED_SPEED * scale_of(joint)), most)
    found = f"a velocity limit of {joint.velocity:g}, too fast to steer" if joint.velocity else "no velocity limit"
    _log.warning(f"The joint '{joint.name}' has {found}. Going on with limits.{joint.name}.velocity={speed:g}.")
    return replace(limits, velocity=speed)


def with_usable_effort(limits: Limits, joint: Joint, load: Load | None) -> Limits:
    """Return a driven joint's `limits` for effort mode, with an effort if the joint's is far more than its `load`."""
    if not joint.effort:
        problem = f"is effort, but the joint '{joint.name}' has no effort limit."
        raise SettingError("mode", f"{problem} Give it a <limit>, or set limits.{joint.name}.effort.")
    if limits.effort or load is None:
        return limits
    most = _rounded(1.5 * load.weight + load.inertia * USEFUL_ACCELERATION * scale_of(joint))
    if joint.effort <= most:
        return limits
    found = f"an effort limit of {joint.effort:g}, far more than its load takes"
    _log.warning(f"The joint '{joint.name}' has {found}. Going on with limits.{joint.name}.effort={most:g}.")
    return replace(limits, effort=most)


def _rounded(value: float) -> float:
    return float(f"{value:.2g}")

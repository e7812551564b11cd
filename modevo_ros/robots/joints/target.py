"""A target that is sent to a robot: placed in the root link's frame, or refused."""

import numpy as np

from modevo_ros.errors import ModevoError
from modevo_ros.files.urdf_joints import Triple
from modevo_ros.tasks.jointed.mechanism import BASE, Array
from modevo_ros.tasks.jointed.reach import Reach


def placed_target(task: Reach, frame: str, point: Triple) -> Array:
    """Return a point of the named frame as a target in the root link's frame, of shape (3,) in metres.

    Raises `ModevoError` for one that is plainly out of reach.

    A controller has never met such a target, so what it would do is unknown.
    """
    frames = {name: pose for name, (body, pose) in task.mechanism.links.items() if body == BASE}
    refusal = f"The target {format_point(point)} in the frame '{frame}' is refused"
    if frame not in frames:
        raise ModevoError(f"{refusal}. Send it in a frame of the robot's base: {', '.join(frames)}.")
    if not np.isfinite(point).all():
        raise ModevoError(f"{refusal}: it is not finite.")
    target, space = (frames[frame] @ (*point, 1.0))[:3], task.workspace
    beyond_the_box = np.linalg.norm(target - np.clip(target, space.low, space.high))
    if max(float(beyond_the_box), float(np.linalg.norm(target - space.shoulder)) - space.length) > task.tolerance:
        low, high, shoulder = map(format_point, (space.low, space.high, space.shoulder))
        raise ModevoError(
            f"{refusal}: it is out of reach. In {task.mechanism.root}, {task.link} keeps between {low} "
            f"and {high}, and within {space.length:g} m of {shoulder}."
        )
    return target


def format_point(point: Triple | Array) -> str:
    """Return a point as text for a message, such as "(0.10, 0.00, 0.25)"."""
    return "({:z.2f}, {:z.2f}, {:z.2f})".format(*point)

"""An episode's state, as a task's stages see it: rows of `Lanes`, with one row for each field."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from modevo_ros.errors import ModevoError
from modevo_ros.kernels.chance import Stream
from modevo_ros.kernels.lanes import LANES, Lanes, Mask
from modevo_ros.kernels.layout import Leaf, Series, Structure, layout_of, open_item_size, with_exact_sums
from modevo_ros.kernels.sources import is_shipped

if TYPE_CHECKING:
    from modevo_ros.tasks.task import Task

SEED_ROW = 0  # of Episode.random.seed
STAGES = ("reset", "sense", "act", "referee")
LONG_EPISODE = 5000  # steps; up to here, a float32 sum of three terms a step is within 0.1%


class Episode:
    """The fields that every task's state starts with. A subclass adds its own; all start at 0."""

    random: Stream
    done: Mask  # `referee` sets it to end the episode before the limit
    steps: Lanes  # control steps so far, counted between `act` and `referee`; last, since it may take two rows


def state_class(task: "Task") -> type:
    """Return the most derived of the classes that the task's stages take as `s`. All four are compiled for it."""
    classes = [getattr(task, name).annotations[1] for name in STAGES]
    for cls in classes:
        if all(issubclass(cls, other) for other in classes):
            return cls
    taken = ", ".join(f"{name} takes {cls.__name__}" for name, cls in zip(STAGES, classes, strict=True))
    raise ModevoError(f"the stages disagree on the state: {taken}. Make one of these a subclass of the others.")


def layout_of_state(task: "Task", function: Callable[..., None] | None = None) -> Structure:
    """Return the layout of the task's state, as the stage with this `function` sees it. The places are the same in all.

    Whatever other bases the class has, `Episode`'s fields come first. In a long episode, sums are kept exact, except
    in the shipped `reset`, `sense` and `act`: those move a champion alike for any `steps`, and leave sums to `referee`.
    """
    state = state_class(task)
    fields = {name: layout for cls in (Episode, state) for name, _, layout in layout_of(cls).fields}
    layout = Structure.of(state.__name__, fields.items())
    is_dynamics = function is not None and is_shipped(function) and function is not task.referee.function
    return with_exact_sums(layout, tracking=not is_dynamics) if task.steps > LONG_EPISODE else layout


def count_rows(task: "Task") -> int:
    """Return the rows of the task's state, with its open-ended list."""
    return (task.state_layout.size + task.list_length * open_item_size(task.state_layout)) // LANES


def measure_rows(task: "Task") -> dict[str, Any]:
    """Return the row of `steps` and of each measure, by name."""
    return {name: row_of(task, name) for name in ("steps", *task.measures)}


def row_of(task: "Task", path: str) -> int | None:
    """Return the row of a field such as `error`, `robot.x` or `past[0]`, or None if that is no `Lanes` or `Mask`."""
    start = 0
    part: Any = task.state_layout
    for name in re.split(r"\.|(?=\[)", path):
        if isinstance(part, Structure) and (field := part.find(name)):
            start, part = start + field[0], field[1]
        elif isinstance(part, Series) and re.fullmatch(r"\[-?\d+\]", name):
            index, length = int(name[1:-1]), part.size // part.item.size or task.list_length
            if not -length <= index < length:
                return None
            start, part = start + index % length * part.item.size, part.item
        else:
            return None
    return start // LANES if isinstance(part, Leaf) and part.kind != "words" else None

"""Check, compile and try the four stages of a user's task. `StageWorld` asks for this."""

import inspect
import re
from collections.abc import Iterator
from numbers import Integral
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin, get_type_hints

import numpy as np

from modevo_ros.errors import ModevoError
from modevo_ros.kernels.compiling import Stage
from modevo_ros.kernels.lanes import LANES
from modevo_ros.kernels.layout import Leaf, Rows, Series, View, allocate, layout_of
from modevo_ros.tasks.state import STAGES, Episode, count_rows, row_of, state_class
from modevo_ros.tasks.task import Task

_LAST_ARGUMENT = {"sense": ", observation: Rows", "act": ", action: Rows"}
_UNSET = 0x7FC0_0DD5  # the bits of a NaN that no arithmetic makes, and that arithmetic passes on

# For the first pattern that numba's complaint matches.
_HINTS = {
    r"(truth|bool|not_)\b.*\((Mask|Lanes)\)": "Use where(mask, a, b) for `if`, and & | ~ for and, or, not.",
    r"^i?(and|or|xor|invert)_?\(.*Lanes": "& | ~ take masks. Put each comparison in brackets: (a > 0) & (b > 0).",
    r"^i?pow\(.*, (Lanes|Mask)\)": "An exponent must be a plain number. For a ** x, write exp(x * math.log(a)).",
    r"etitem\(.*, (Lanes|Mask|Words)\b": "An index must be one whole number for all lanes. Choose with where().",
    r"etitem\((list|UniTuple|Tuple).*, (float|slice)": "An index must be one whole number.",
    r"Unknown attribute|Cannot resolve setattr": (
        "Declare it as a field of the state, as a numeric setting, or as a method under @derived with a return type."
    ),
    r"Untyped global name": "Put @inline on a function of your own. docs/own_task.md lists what else a stage may use.",
    r"reflected list": "Make a constant list a tuple.",
    r"tuple index out of range": "Indices count from 0, or from -1 at the end.",
    r"^truth\(list": "Test its length, as in len(x) > 0.",
    r"read-only": "Set a class or list within the state one field at a time.",
    r"^No conversion from .* to none": "A stage returns nothing. It writes to the state or the observation.",
    r"^(floor|sqrt)\((?!Lanes)": "It takes Lanes. Make them of a plain number with to_lanes(x).",
    r"Lanes|Mask": "On Lanes, use + - * / ** and the functions of modevo_ros.kit, not those of Python, math or numpy.",
}


def check_stages(task: Task, path: str) -> None:
    """Raise `ModevoError` unless the stages, their state and the measures fit together, compile and take one step."""
    for name in STAGES:
        _check_arguments(task, name, path)
    _check_state(task, path)
    for name in STAGES:
        _compile(name, getattr(task, name), path)
    _take_one_step(task)


def _place(stage: Stage) -> str:
    code = stage.function.__code__
    return f"{code.co_filename}, line {code.co_firstlineno}"


def _check_arguments(task: Task, name: str, path: str) -> None:
    """Check that the task has a stage of this name, with the arguments that the rollout gives it."""
    stage, last, owner = getattr(task, name, None), _LAST_ARGUMENT.get(name, ""), type(task).__name__
    if stage is None:
        raise ModevoError(f"{path}: {owner} has no `{name}`. Add it; docs/own_task.md lists what a task needs.")
    if not isinstance(stage, Stage):
        raise ModevoError(f"{path}: {owner} has a `{name}` that is not a stage. Put @stage above it.")
    _, state, *rest = [*stage.annotations, None, None]
    is_method = list(inspect.signature(stage.function).parameters)[:1] == ["self"]
    is_state = isinstance(state, type) and issubclass(state, Episode)
    if not (is_method and is_state and rest == [*[Rows] * bool(last), None, None]):
        raise ModevoError(
            f"{_place(stage)}: {name} has other arguments than expected. "
            f"Write `def {name}(self, s: State{last})`, where State is a subclass of Episode."
        )


def _check_state(task: Task, path: str) -> None:
    """Check the fields of the task's state, and that each measure is one of them."""
    try:
        state = state_class(task)
    except ModevoError as error:
        raise ModevoError(f"{path}: {error}") from None
    open_lists = [name for name, _, layout in layout_of(state).fields if not layout.size]
    if len(open_lists) > 1:
        raise ModevoError(
            f"{path}: {state.__name__} has the open-ended lists {' and '.join(open_lists)}, but only one can be. "
            "Give the others a length, as in Annotated[list[Lanes], 4]."
        )
    if problem := next(_wrong_fields(state, outermost=True), None):
        raise ModevoError(f"{path}: {problem}")
    if not (isinstance(task.list_length, Integral) and task.list_length >= 0):
        raise ModevoError(f"{path}: list_length is {task.list_length!r}; expected a whole number from 0.")
    for name in task.measures:
        if row_of(task, name) is None:
            raise ModevoError(
                f"{path}: the measure {name!r} is not a Lanes field of {state.__name__}. "
                "Name one, as in 'error', 'robot.x' or 'past[0]', and declare it there."
            )


def _wrong_fields(cls: type, outermost: bool = False) -> Iterator[str]:
    """Yield what is wrong with the fields of a state's class, and of the classes within it."""
    for name, hint in get_type_hints(cls, include_extras=True).items():
        field, layout = f"{cls.__name__}.{name}", layout_of(hint)
        if layout is None:  # no stage can see it
            continue
        if hasattr(cls, name):
            yield f"{field} is given a value, but every field begins at 0. Set it in reset."
        may_be_open = outermost
        while isinstance(layout, Series) and not layout.indirect:
            if not layout.size and not may_be_open:
                yield f"{field} holds a list with no length. Give it one, as in Annotated[list[Lanes], 4]."
            hint, layout, may_be_open = _item_of(hint), layout.item, False
        if isinstance(hint, type) and not isinstance(layout, Leaf):
            yield from _wrong_fields(hint)
        elif not (isinstance(layout, Leaf) and layout.per_lane):
            yield f"{field} is not Lanes, Mask, or a class or list of them. Each episode has its own, so make it one."


def _item_of(hint: Any) -> Any:
    return get_args(get_args(hint)[0] if get_origin(hint) is Annotated else hint)[0]


def _compile(name: str, stage: Stage, path: str) -> None:
    """Compile a stage, and shorten any complaint of numba's to the user's line, the cause and a hint."""
    try:
        stage.address  # noqa: B018 - compiles
    except Exception as error:  # numba raises many kinds
        text = re.sub(r"\x1b\[[0-9;]*m", "", str(error)).replace("SummedLanes", "Lanes")
        lines = re.findall(rf'File "[^"]*{re.escape(Path(path).name)}", line (\d+)', text)
        lines += re.findall(rf"{re.escape(path)} \((\d+)\)", text)
        telling = [line.strip() for line in text.splitlines() if line.strip()]
        telling = [line for line in telling if not re.match("Failed in|No implementation of function", line)]
        causes = [line.removeprefix(">>> ") for line in telling if line.startswith(">>>")]
        roots = [line for line in telling if re.match("Unknown attribute|Untyped global|Invalid use", line)]
        cause = (roots or causes[-1:] or telling or [type(error).__name__])[0][:200]
        hint = next((hint for pattern, hint in _HINTS.items() if re.search(pattern, cause)), "")
        place = f"{path}, line {lines[0]}" if lines else _place(stage)
        raise ModevoError(
            f"{place}: numba cannot compile {name}: {cause.rstrip('.')}. "
            + (hint or "docs/own_task.md lists what a stage may use.")
        ) from None


def _take_one_step(task: Task) -> None:
    """Refuse a `sense` that leaves an input unset. An index that is always wrong shows here too."""
    state = allocate(count_rows(task) * LANES)
    observation = np.full((len(task.inputs), LANES), _UNSET, np.uint32)
    action = np.array([[(port.low + port.high) / 2] * LANES for port in task.outputs], np.float32)
    task.reset.bind(task.packed, state)()
    task.sense.bind(task.packed, state, observation)()
    if len(unset := np.flatnonzero((observation == _UNSET).any(axis=1))):
        raise ModevoError(
            f"{_place(task.sense)}: sense does not set observation[{unset[0]}], the input "
            f"'{task.inputs[unset[0]].name}'. Set all {len(task.inputs)} inputs at every step."
        )
    task.act.bind(task.packed, state, action)()
    View(task.state_layout, state).steps = 1
    task.referee.bind(task.packed, state)()

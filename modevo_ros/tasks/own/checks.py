"""Try a user's task before anything depends on it. Kernels check no index, so a wrong shape must be caught here."""

import dataclasses
import inspect
import math
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from modevo_ros.errors import ModevoError
from modevo_ros.kernels.compiling import Stage
from modevo_ros.kernels.lanes import LANES, Lanes
from modevo_ros.kernels.layout import Floats, Rows, View, layout_of
from modevo_ros.networks.ports import Port, names
from modevo_ros.tasks.own.source import blaming
from modevo_ros.tasks.tally import Tally
from modevo_ros.tasks.task import Episode, Task

STAGES = {"reset": "", "sense": ", observation: Rows", "act": ", action: Rows", "referee": ""}
TRIAL_STEPS = 50
MARGIN_ROWS = 1024  # on each side of what a stage may touch
FILLERS = (np.float32(0.123456), np.float32(-7654.321))

_HINTS = {
    r"(truth|bool|not_)\b.*\((Mask|Lanes)\)": "Use where(mask, a, b) for `if`, and & | ~ for and, or, not.",
    r"Unknown attribute|Cannot resolve setattr": "Declare it as a field of the state, or as a numeric setting.",
    r"Untyped global name": "Put @inline on a function that a stage calls.",
    r"Lanes": "On Lanes, use + - * / and the functions of modevo_ros.kit, not those of math or numpy.",
}


def check_class(cls: Any, path: str) -> None:
    """What can be told without settings."""

    def refuse(problem: str) -> ModevoError:
        return ModevoError(f"{path}: {cls.__name__} {problem}")

    if "__dataclass_fields__" not in vars(cls):
        dataclasses.dataclass(frozen=True)(cls)
    for name in ("measures", "weights", "period", "inputs", "outputs", *STAGES):
        if getattr(cls, name, None) is getattr(Task, name, None):
            raise refuse(f"has no `{name}`. Add it; docs/own_task.md lists what a task needs.")
    for name, last in STAGES.items():
        stage = getattr(cls, name)
        if not isinstance(stage, Stage):
            raise refuse(f"has a `{name}` that is not a stage. Put @stage above it.")
        hints = stage.annotations if _is_annotated(stage) else []
        state = cls.reset.annotations[1] if len(hints) > 1 else None
        if hints[1:] != [state, *[Rows] * bool(last)] or not (isinstance(state, type) and issubclass(state, Episode)):
            raise ModevoError(
                f"{_place(stage)}: {name} has other arguments than expected. Write `def {name}(self, s: State{last})`, "
                "with the same subclass of Episode as State in all four stages."
            )
    fields = {name: layout for name, _, layout in layout_of(state).fields}
    if not isinstance(cls.measures, tuple | list):
        raise refuse(f'has measures = {cls.measures!r}; expected a tuple of names, such as ("error",).')
    for name in cls.measures:
        if fields.get(name) != layout_of(Lanes):
            raise refuse(f"has the measure {name!r}, which is not a Lanes field of its state. Add `{name}: Lanes`.")
    if not isinstance(cls.weights, dict) or not cls.weights:
        raise refuse(f'has weights = {cls.weights!r}; expected the score\'s terms, such as {{"error": -1.0}}.')


def _is_annotated(stage: Stage) -> bool:
    arguments = list(inspect.signature(stage.function).parameters)
    return arguments[:1] == ["self"] and all(name in stage.function.__annotations__ for name in arguments[1:])


def _place(stage: Stage) -> str:
    code = stage.function.__code__
    return f"{code.co_filename}, line {code.co_firstlineno}"


def check_task(task: Task, path: str) -> None:
    """Compile the stages, run a few steps between guarded margins, and score them."""
    with blaming(path, f"{type(task).__name__} failed its trial"):
        _check_ports(task, path)
        for name in STAGES:
            _compile(name, getattr(task, name), path)
        first, second = (_trial(task, filler) for filler in FILLERS)
        for (name, one), (_, other) in zip(first, second, strict=True):
            if not np.array_equal(one, other, equal_nan=True):
                raise ModevoError(f"{_place(getattr(task, name))}: {name} reads outside {_sizes(task, name)}")
        rows = {name: offset // LANES for name, offset, _ in task.state_layout.fields}
        state = first[-1][1]
        tally = Tally(state[rows["steps"]], {name: state[rows[name]] for name in task.measures})
        for shape in ((LANES,), (2, LANES // 2)):
            _check_score(task, tally.reshaped(*shape), path)


def _check_ports(task: Task, path: str) -> None:
    for side in ("inputs", "outputs"):
        ports = getattr(task, side)
        if not (isinstance(ports, tuple | list) and ports and all(isinstance(port, Port) for port in ports)):
            raise ModevoError(f"{path}: {side} is {ports!r}; expected a tuple of Port, such as (Port(...),).")
        if len(set(names(tuple(ports)))) < len(ports):
            raise ModevoError(f"{path}: two of the {side} have one name. Rename one.")
    if not (isinstance(task.period, int | float) and 0 < task.period < math.inf):
        raise ModevoError(f"{path}: period is {task.period!r}; expected the seconds in a control step, above 0.")


def _compile(name: str, stage: Stage, path: str) -> None:
    try:
        stage.address  # noqa: B018 - compiles
    except Exception as error:  # numba raises many kinds
        text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
        lines = re.findall(rf'File "[^"]*{re.escape(path.rpartition("/")[2])}", line (\d+)', text)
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


def _sizes(task: Task, stage: str) -> str:
    port = {"sense": f"the {len(task.inputs)} inputs", "act": f"the {len(task.outputs)} outputs"}.get(stage)
    return f"{port + ' or ' if port else ''}the state. Indices count from 0; check them against the ports and lists."


def _trial(task: Task, filler: np.float32) -> list[tuple[str, Floats]]:
    """What each call of a stage wrote, with all memory round its arguments set to `filler`."""
    sizes = task.state_rows, len(task.inputs), len(task.outputs)
    blocks = [np.full((rows + 2 * MARGIN_ROWS, LANES), filler) for rows in sizes]
    state, observation, action = (block[MARGIN_ROWS:-MARGIN_ROWS] for block in blocks)
    state.fill(0)
    state[0].view(np.uint32)[:] = np.arange(LANES)  # Episode.random.seed
    extra = {"sense": [observation], "act": [action]}
    calls = {name: getattr(task, name).bind(task.packed, state, *extra.get(name, [])) for name in STAGES}
    low, high = (np.array([[getattr(port, end)] for port in task.outputs]) for end in ("low", "high"))
    random, episode, written = np.random.default_rng(0), View(task.state_layout, state.ravel()), []
    for name in ("reset", *("sense", "act", "referee") * min(task.steps, TRIAL_STEPS)):
        if name == "sense":
            observation.fill(filler)
        elif name == "act":
            action[:] = random.uniform(low, high, action.shape)
        elif name == "referee":
            episode.steps += 1
        calls[name]()
        touched: list[NDArray[np.float32]] = [blocks[0], *(blocks[1:2] if name == "sense" else [])]
        for block in touched + (blocks[2:] if name == "act" else []):
            if (block[:MARGIN_ROWS] != filler).any() or (block[-MARGIN_ROWS:] != filler).any():
                raise ModevoError(f"{_place(getattr(task, name))}: {name} writes outside {_sizes(task, name)}")
        if name == "sense" and len(unset := np.flatnonzero((observation == filler).any(axis=1))):
            raise ModevoError(
                f"{_place(task.sense)}: sense does not set observation[{unset[0]}], the input "
                f"'{task.inputs[unset[0]].name}'. Set all {len(task.inputs)} inputs at every step."
            )
        written.append((name, np.vstack([state, observation]) if name == "sense" else state.copy()))
    return written


def _check_score(task: Task, tally: Tally, path: str) -> None:
    shape = tally.steps.shape
    with np.errstate(all="ignore"):
        parts = {name: getattr(task, name)(tally) for name in ("terms", "failures", "figures")}
        for method, values in parts.items():
            place = f"{path}, line {getattr(task, method).__code__.co_firstlineno}"
            if not isinstance(values, dict):
                raise ModevoError(f"{place}: {method} gives {values!r:.60}; expected a dict of arrays by name.")
            for name, value in values.items():
                if np.shape(value) != shape and (method != "terms" or task.score.get(name)):
                    raise ModevoError(
                        f"{place}: {method} gives '{name}' with shape {np.shape(value)} for a tally of shape {shape}. "
                        "Give one value for each episode."
                    )
        if missing := [name for name in task.weights if name not in parts["terms"]]:
            raise ModevoError(f"{path}: the weight '{missing[0]}' has no term. Add it to measures or to terms().")
        for method in ("fitness", *["success"] * bool(parts["failures"])):
            if (found := np.shape(getattr(task, method)(tally))) != shape:
                raise ModevoError(f"{path}: {method} has shape {found} for a tally of shape {shape}. Make them equal.")

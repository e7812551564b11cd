"""The figures of an inspection, among them Nolfi's Figures 4 and 5."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Patch
from numpy.typing import NDArray

from modevo_ros.analysis.colors import BLUE, GREY, INK, ORANGE, module_color
from modevo_ros.analysis.inspection.khepera import BEHAVIOURS, GAP_STEP, GAPS, OBJECTS
from modevo_ros.analysis.inspection.modules import Lesion
from modevo_ros.analysis.inspection.subject import Subject, Trace
from modevo_ros.analysis.style import new_figure
from modevo_ros.networks.ports import Port
from modevo_ros.tasks.khepera.task import BARRIER, Khepera
from modevo_ros.tasks.wheeled.khepera_body import CYLINDER_RADIUS, RADIUS
from modevo_ros.tasks.wheeled.state import ABSENT, HELD

SHOWN_STEPS = 500  # the paper's
MOST_PORTS = 12  # of either side
MOST_COMBINATIONS = 12


def _label(port: Port) -> str:
    return port.name + (f" ({port.unit})" if port.unit else "")


def _module_colors(count: int) -> list[str]:
    return list(map(module_color, range(count)))


def path_figure(task: Khepera, trace: Trace) -> Figure:
    """Return a plan of the arena in centimetres, with the Khepera's path and the cylinders at the start and the end."""
    room, centimetres = task.plan.room, 100 * trace.poses[:, :2]
    figure = new_figure(float(np.clip(1 + 6 * room.height / room.width, 3, 7)))
    axes = figure.subplots()
    axes.add_collection(
        LineCollection(list(100 * room.segments[trace.room].reshape(-1, 2, 2)), colors=INK, linewidths=2)
    )
    segments = np.stack([centimetres[:-1], centimetres[1:]], axis=1)
    holding = trace.observations[:-1, BARRIER] > 0.5
    for chosen, color, weight, label in ((~holding, BLUE, 0.8, "gripper empty"), (holding, ORANGE, 1.8, "carrying")):
        axes.add_collection(LineCollection(list(segments[chosen]), colors=color, linewidths=weight, label=label))
    for cylinders, face, label in (
        (trace.cylinders[0], "white", "at the start"),
        (trace.cylinders[-1], INK, "at the end"),
    ):
        for x, y, place in cylinders:
            if place not in (ABSENT, HELD):
                axes.add_patch(Circle((100 * x, 100 * y), 100 * CYLINDER_RADIUS, fc=face, ec=INK, zorder=3))
        axes.plot([], [], "o", mfc=face, mec=INK, label=f"cylinder\n{label}")
    axes.add_patch(Circle(tuple(centimetres[0]), 100 * RADIUS, fill=False, ec=GREY, linestyle="--"))
    axes.plot(*centimetres[0], "^", color=INK, label="start")
    if len(centimetres) > SHOWN_STEPS:
        axes.plot(*centimetres[SHOWN_STEPS], "X", color=INK, label=f"step {SHOWN_STEPS}")
    axes.set(aspect="equal", xlabel="x (cm)", ylabel="y (cm)")
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    return figure


def trace_figure(subject: Subject, perceived: NDArray[np.intp] | None = None) -> Figure:
    """Return a figure of the first episode's motors and sensors. A band under a motor shows the module in control.

    `perceived` is the result of `khepera.perceived`, of shape (steps,), and gets a row at the top.
    """
    trace, controller = subject.traces[0], subject.controller
    steps = min(len(trace.actions), SHOWN_STEPS)
    time = np.arange(steps + 1) * controller.period
    outputs, inputs = controller.outputs[:MOST_PORTS], controller.inputs[:MOST_PORTS]
    heights = (
        [0.5] * (perceived is not None) + [0.8] * len(outputs) + [0.55 if perceived is not None else 0.8] * len(inputs)
    )
    figure = new_figure(sum(heights) + 0.9)
    rows = list(figure.subplots(len(heights), sharex=True, height_ratios=heights))
    rows[-1].set(xlabel="time (s)", xlim=(0, time[-1]))
    if perceived is not None:
        axes = rows.pop(0)
        for kind in (1, 2):
            axes.stairs(
                np.where(perceived[:steps] == kind, kind + 0.3, kind - 0.3),
                time,
                baseline=kind - 0.3,
                fill=True,
                color=INK,
            )
        axes.set(ylim=(2.6, 0.4), yticks=(1, 2), yticklabels=OBJECTS)
        axes.set_ylabel("perceived", rotation=0, ha="right", va="center")
    colors = _module_colors(int(trace.winners.max(initial=0)) + 1)
    series = [*zip(outputs, trace.actions.T, strict=False), *zip(inputs, trace.observations.T, strict=False)]
    for index, (axes, (port, values)) in enumerate(zip(rows, series, strict=True)):
        axes.stairs(values[:steps], time, baseline=None, color=INK, linewidth=0.8)
        axes.set_ylabel(_label(port), rotation=0, ha="right", va="center")
        axes.tick_params(labelsize=8)
        span = port.high - port.low
        if perceived is not None or index < len(outputs):
            axes.set(ylim=(port.low - 0.1 * span, port.high + 0.1 * span), yticks=(port.low, port.high))
        if index < len(outputs) and port.name in subject.contested:
            winners = trace.winners[None, :steps, subject.contested.index(port.name)]
            extent = (0, time[-1], port.low - 0.5 * span, port.low - 0.2 * span)
            axes.imshow(winners, extent=extent, **_class_colors(colors))
            axes.set_ylim(extent[2], port.high + 0.1 * span)
    if subject.contested:
        patches = [Patch(color=color, label=f"module {module}") for module, color in enumerate(colors[:8], 1)]
        figure.axes[0].legend(handles=patches, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4)
    figure.align_ylabels()
    return figure


def _class_colors(colors: Sequence[str]) -> dict[str, Any]:
    """Return the options with which `imshow` draws the whole numbers from 0 in these colours."""
    look = {"vmin": -0.5, "vmax": len(colors) - 0.5, "aspect": "auto", "interpolation": "none"}
    return {"cmap": ListedColormap(list(colors)), **look}


def map_figure(subject: Subject, actions: NDArray[np.float64], winners: NDArray[np.int64]) -> Figure:
    """Return Nolfi's Figure 5, for the `actions` and `winners` that `khepera.responses` gives.

    It has a column for each situation. There is a row for each motor, and another for each whose module ever changes.
    """
    rows: list[tuple[str, Any, dict[str, Any], dict[float, str]]] = []
    for port, values in zip(subject.controller.outputs, np.moveaxis(actions, -1, 0), strict=True):
        if port.levels == 2:
            rows.append((port.name, values, _class_colors(["#eceef0", INK]), {0: "off", 1: "on"}))
        else:
            look = _class_colors([INK]) | {"cmap": "PuOr", "vmin": port.low, "vmax": port.high}
            rows.append((_label(port), values, look, {value: f"{value:g}" for value in (port.low, 0, port.high)}))
    for name, values in zip(subject.contested, np.moveaxis(winners, -1, 0), strict=True):
        if values.min() < values.max():
            count = int(values.max()) + 1
            rows.append(
                (
                    f"{name}:\nmodule",
                    values,
                    _class_colors(_module_colors(count)),
                    {m: str(m + 1) for m in range(count)},
                )
            )
    figure = new_figure(1.1 + 1.0 * len(rows), 9)
    grid = figure.subplots(len(rows), 4, sharex=True, sharey=True)
    extent = (-181, 179, 0, 1000 * GAP_STEP * len(GAPS))
    for row, (label, values, look, ticks) in zip(grid, rows, strict=True):
        for axes, situation in zip(row, np.ndindex(2, 2), strict=True):
            image = axes.imshow(values[situation], origin="lower", extent=extent, **look)
            axes.tick_params(labelsize=8)
        bar = figure.colorbar(image, ax=row, aspect=7, pad=0.015)
        bar.set_ticks(list(ticks), labels=list(ticks.values()), fontsize=8)
        row[0].set_ylabel(label, fontsize=9)
    for axes, (holding, kind) in zip(grid[0], np.ndindex(2, 2), strict=True):
        axes.set(title=f"{OBJECTS[kind]}, {'carrying' if holding else 'empty'}", xlim=(179, -181), xticks=(90, 0, -90))
    figure.supxlabel("bearing of the object (degrees; positive is to the robot's left)", fontsize=10)
    figure.supylabel("gap from the robot's rim to the object (mm)", fontsize=10)
    return figure


def association_figure(counts: NDArray[np.int64], combinations: NDArray[np.int64]) -> Figure:
    """Return a heat map of the share of each behaviour's steps that each combination of modules had.

    `counts` has the shape (behaviours, combinations), and `combinations` (combinations, outputs).
    """
    shares = (counts / np.maximum(counts.sum(axis=1, keepdims=True), 1))[:, :MOST_COMBINATIONS]
    figure = new_figure(3.4)
    axes = figure.subplots()
    image = axes.imshow(100 * shares, cmap="Blues", vmin=0, vmax=100, aspect="auto", interpolation="none")
    for (row, column), share in np.ndenumerate(shares):
        text = "" if share == 0 else "<1" if share < 0.005 else f"{100 * share:.0f}"
        axes.text(column, row, text, ha="center", va="center", color="white" if share > 0.55 else INK, fontsize=9)
    labels = ["·".join(map(str, row + 1)) for row in combinations[:MOST_COMBINATIONS]]
    axes.set_xticks(range(len(labels)), labels, fontsize=8, rotation=45 * (len(labels) > 8))
    axes.set_yticks(range(len(BEHAVIOURS)), BEHAVIOURS)
    axes.set_xlabel("modules in control of left · right · pick_up · release")
    figure.colorbar(image, label="share of the behaviour's steps (%)")
    return figure


def lesion_figure(cuts: list[Lesion], colors: list[str] | None = None) -> Figure:
    """Return a bar chart of each lesion's change in fitness, with its 95% interval, by default in module colours."""
    figure = new_figure(0.9 + 0.3 * len(cuts))
    axes = figure.subplots()
    colors = colors or [module_color(cut.module - 1) for cut in cuts]
    errors = [cut.high - cut.fitness_change for cut in cuts]
    axes.barh(range(len(cuts)), [cut.fitness_change for cut in cuts], 0.65, xerr=errors, color=colors, ecolor=INK)
    axes.set_yticks(range(len(cuts)), [f"{cut.output}, module {cut.module}" for cut in cuts])
    axes.axvline(0, color=INK, linewidth=0.8)
    axes.set(xlabel="change in mean test fitness without the module", ylim=(len(cuts) - 0.5, -0.5))
    axes.use_sticky_edges = False
    axes.grid(axis="x", alpha=0.25)
    return figure

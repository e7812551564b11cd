"""`fitness.png`: a run's learning curve."""

from pathlib import Path

from matplotlib.figure import Figure

from modevo_ros.analysis.colors import GREY, INK
from modevo_ros.analysis.style import render, styled
from modevo_ros.files.reading import read_yaml
from modevo_ros.files.writing import write_file
from modevo_ros.resources import CONFIG
from modevo_ros.runs.history import read_history

FITNESS_PLOT = "fitness.png"


def fitness_figure(folder: Path, champion_after: int | None = None) -> Figure:
    """Return the learning curve of the run in `folder`.

    `champion_after` is the number of generations that the champion came from. It is marked if the run has gone on
    since.
    """
    history = read_history(folder)
    figure = Figure(figsize=(7, 4))  # laid out by hand, which is quicker
    axes = figure.add_axes((0.12, 0.13, 0.85, 0.81))
    marker = "o" if len(history["generation"]) < 20 else ""
    for column in ("best", "mean"):
        axes.plot(history["generation"], history[column], linewidth=1, marker=marker, label=column)
    for number, stage in enumerate(read_yaml(folder / CONFIG).get("stages") or (), 2):
        first = float(stage["from"])  # as the user wrote it, perhaps in quotes
        if first < len(history["generation"]):  # the score may change there
            axes.axvline(first, color=GREY, linestyle="--", linewidth=1)
            axes.text(first, 1, f" stage {number}", transform=axes.get_xaxis_transform(), va="bottom", size=8)
    if champion_after is not None and champion_after < len(history["generation"]):
        axes.axvline(champion_after - 1, color=INK, linewidth=1, label=f"champion, after {champion_after} generations")
    axes.set(xlabel="generation", ylabel="fitness on training episodes")
    axes.locator_params(axis="x", integer=True)
    axes.legend(loc="best")
    return figure


@styled()
def save_fitness_plot(folder: Path) -> None:
    """Write the learning curve of the run in `folder` to its `fitness.png`."""
    write_file(folder / FITNESS_PLOT, render(fitness_figure(folder), "png"))

"""`fitness.png`: a run's learning curve."""

import io
from pathlib import Path

from matplotlib.figure import Figure

from modevo_ros.files.writing import write_file
from modevo_ros.runs.history import read_history

FITNESS_PLOT = "fitness.png"


def save_fitness_plot(folder: Path) -> None:
    history = read_history(folder)
    figure = Figure(figsize=(7, 4), dpi=110)
    axes = figure.add_axes((0.11, 0.13, 0.86, 0.83))
    marker = "o" if len(history["generation"]) < 20 else ""
    for column, color in (("best", "#0072B2"), ("mean", "#E69F00")):
        axes.plot(history["generation"], history[column], color=color, linewidth=1, marker=marker, label=column)
    axes.set(xlabel="generation", ylabel="fitness on training episodes")
    axes.locator_params(axis="x", integer=True)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower right", frameon=False)
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    write_file(folder / FITNESS_PLOT, picture.getvalue())

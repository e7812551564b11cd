"""The look of every figure."""

import contextlib
import io
import warnings
from collections.abc import Iterator
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from modevo_ros.analysis.colors import COLORS, INK

WIDTH = 8.0  # inches
DASHES: tuple[Any, ...] = ("-", (0, (5, 1.5)), (0, (1, 1)), (0, (5, 1.5, 1, 1.5)), (0, (2.5, 1)), (0, (9, 2)))
"""A second cue beside colour."""

_SETTINGS = {
    "axes.prop_cycle": cycler(color=COLORS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": INK,
    "axes.titlesize": "medium",
    "axes.formatter.useoffset": False,
    "figure.dpi": 110,
    "font.size": 10,
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "text.parse_math": False,  # a $ in a condition's name stays text
    "svg.fonttype": "none",
    "svg.hashsalt": "modevo",
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
}
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


@contextlib.contextmanager
def styled() -> Iterator[None]:
    """Apply the package's style to the figures that are made and rendered within. It also works as a decorator."""
    with matplotlib.style.context(["default", _SETTINGS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # an SVG holds the text, and the browser has the font
        yield


def new_figure(height: float, width: float = WIDTH) -> Figure:
    """Return an empty figure that lays itself out. Its height and width are in inches."""
    return Figure(figsize=(width, height), layout="constrained")


def render(figure: Figure, kind: str) -> bytes:
    """Return the content of the figure's file. `kind` is "png", "svg" or "pdf"."""
    file = io.BytesIO()
    figure.savefig(file, format=kind, metadata=_UNDATED.get(kind))
    figure.set_layout_engine("none")  # the layout stands, and costs more than drawing
    return file.getvalue()

"""Colours that colour-blind readers can tell apart: Okabe and Ito's, with the pale yellow last."""

BLUE, ORANGE, GREEN, PINK, SKY, RED = "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00"
INK, GREY = "#30343b", "#9aa0a8"
COLORS = (BLUE, ORANGE, GREEN, PINK, INK, SKY, RED, "#F0E442")


def module_color(module: int) -> str:
    """Return the colour that a competing module, counted from 0, has in every picture."""
    return COLORS[module % len(COLORS)]

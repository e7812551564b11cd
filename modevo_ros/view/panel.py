"""All that the page says beside the scene, and its HTML. Each text passes through `escape` here, and so stays text."""

import itertools
import re
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from html import escape

from modevo_ros.analysis.colors import module_color
from modevo_ros.runs.results import Result, describe
from modevo_ros.view.chart import SERIES, chart
from modevo_ros.view.curve import Curve

STRIP_SAMPLES = 100  # ours: of which module had a motor
HINT = "Drag to turn, scroll to zoom"


@dataclass
class Panel:
    """What the page says. Any thread may give an attribute a new value, but none may change a value in place.

    Attributes:
        title: The task's name.
        source: What is being watched, and in which world.
        state: A word for what is going on, such as "evolving".
        note: What the user should know, such as what a robot waits for.
        caption: What the scene shows, such as {"generation": "7"}.
        modules: For each output that modules compete for, which one (from 0) has it.
        results: The results of tests, by the name of their world.
    """

    title: str = ""
    source: str = ""
    state: str = "starting"
    note: str = ""
    caption: Mapping[str, str] = field(default_factory=dict)
    modules: Mapping[str, int] = field(default_factory=dict)
    curve: Curve | None = None
    results: Mapping[str, Result] = field(default_factory=dict)


class PanelWriter:
    """Turns a panel into HTML again and again. It remembers which modules had the motors in its earlier calls."""

    def __init__(self) -> None:
        self._strips: dict[str, deque[int]] = {}
        self._curve: Curve | None = None
        self._curve_html = ""

    def sections(self, panel: Panel, *, has_scene: bool) -> dict[str, str]:
        """Return the HTML inside each element of frame.html, by its id."""
        if (curve := panel.curve) != self._curve:
            self._curve, self._curve_html = curve, _curve(curve)
        caption = (f"<span>{escape(name)} <b>{escape(value)}</b></span>" for name, value in panel.caption.items())
        return {
            "title": f"<b>{escape(panel.title)}</b><span>{escape(panel.source)}</span>",
            "state": escape(panel.state),
            "note": escape(panel.note),
            "caption": "".join(caption),
            "hint": HINT if has_scene else "",
            "curve": self._curve_html,
            "modules": self._modules(panel.modules),
            "results": "".join(itertools.starmap(_result, panel.results.items())),
        }

    def _modules(self, winners: Mapping[str, int]) -> str:
        """Add the present winners to each motor's strip, and return the HTML of the strips."""
        self._strips = {name: self._strips.get(name) or deque(maxlen=STRIP_SAMPLES) for name in winners}
        rows = []
        for name, strip in self._strips.items():
            strip.append(winners[name])
            spells = "".join(
                f'<i style="width:{len(list(spell)) / STRIP_SAMPLES:.0%};background:{module_color(module)}"></i>'
                for module, spell in itertools.groupby(strip)
            )
            now = f'<i style="background:{module_color(strip[-1])}"></i>'
            rows.append(
                f'<span>{escape(name)}</span><div class="strip">{spells}</div>'
                f'<div class="legend"><b>{now}module {strip[-1] + 1}</b></div>'
            )
        return f'<h2>Which module has each motor</h2><div class="motors">{"".join(rows)}</div>' if rows else ""


def _curve(curve: Curve | None) -> str:
    """Return the HTML of the learning curve with its heading and legend, or "" if it has no points."""
    if not (curve and curve.points):
        return ""
    latest, *values = curve.points[-1]
    legend = "".join(
        f'<span><i style="background:{color}"></i>{name} <b>{value:.5g}</b></span>'
        for (name, color), value in zip(SERIES.items(), values, strict=True)
    )
    return (
        f"<h2>Fitness<span>generation {latest + 1:,} of {curve.generations:,}</span></h2>"
        f'<progress value="{latest + 1:d}" max="{curve.generations:d}"></progress>'
        f'<div class="legend">{legend}</div>{chart(curve)}'
    )


def _result(world: str, result: Result) -> str:
    """Return a card with the headline figure, over the lines that the command prints."""
    if result["success_rate"] is not None:
        headline = f"<strong>{result['success_rate']:.1%}</strong> success"
    elif result["mean_fitness"] is not None:
        headline = f"<strong>{result['mean_fitness']:.5g}</strong> mean fitness"
    else:
        headline = "no score"
    lines = [line.removeprefix("  ") for line in describe(result).splitlines()]
    table = [line for line in lines if re.search(r"\S {2,}\S", line)]
    prose = "".join(f"<p>{escape(line)}</p>" for line in lines if line not in table)
    columns = "<pre>{}</pre>".format(escape("\n".join(table))) if table else ""
    return f"<article><h2>Unseen {escape(world)} episodes</h2><p>{headline}</p>{prose}{columns}</article>"

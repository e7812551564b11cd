"""A self-contained HTML page, with its figures and tables also saved as files. All text is escaped here."""

import base64
import contextlib
import csv
import io
import math
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from modevo_ros.analysis.style import render
from modevo_ros.files.writing import write_file

Rows = Iterable[Sequence[Any]]

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body { font: 16px/1.5 system-ui, sans-serif; color: #1d2025; background: white; max-width: 58rem; margin: 2rem auto;
       padding: 0 1rem; overflow-wrap: break-word }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #d5d8dc }
figure { margin: 1.5rem 0 } img { max-width: 100% }
figcaption, caption { color: #50565e; font-size: .9rem; text-align: left }
.table { overflow-x: auto; margin: 1rem 0 }
table { border-collapse: collapse; font-size: .9rem; font-variant-numeric: tabular-nums }
th, td { padding: .2rem .7rem; text-align: left; border-bottom: 1px solid #e4e6e9 }
th { border-bottom: 2px solid #9aa0a8; vertical-align: bottom }
.notice { border-left: 4px solid #E69F00; background: #fdf5e3; padding: .5rem 1rem }
details { margin: .5rem 0 } summary { cursor: pointer; color: #0072B2 } pre { white-space: pre-wrap }
</style>
"""


def number(value: Any) -> str:
    """A table's cell: two digits for a small value, and four decimals near 100, where ModNet's fitness differs."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "–"
    if not isinstance(value, float):
        return str(value)
    return (
        f"{value:.2g}"
        if 0 < abs(value) < 0.01
        else f"{value:.{4 if 100 <= abs(value) < 1000 else 3}f}".rstrip("0").rstrip(".")
    )


def csv_text(columns: Sequence[str], rows: Rows) -> str:
    """Text that a spreadsheet would take for a formula gets an apostrophe. A missing value is empty."""

    def cell(value: Any) -> Any:
        if isinstance(value, float):
            return "" if math.isnan(value) else f"{value:.9g}"
        return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(tuple("=+-@")) else value

    text = io.StringIO()
    table = csv.writer(text, lineterminator="\n")
    table.writerow(map(cell, columns))
    table.writerows(map(cell, row) for row in rows)
    return text.getvalue()


class Page:
    """Figures and CSV files go into `folder` as they are added; `save` writes the page. Use it under `styled()`."""

    def __init__(self, title: str, folder: Path) -> None:
        self.folder = folder
        self.files: list[str] = []
        self._parts = [_HEAD, f"<title>{escape(title)}</title>", f"<h1>{escape(title)}</h1>"]

    def heading(self, text: str) -> None:
        self._parts.append(f"<h2>{escape(text)}</h2>")

    def text(self, text: str) -> None:
        self._parts.append(f"<p>{escape(text)}</p>")

    def notice(self, text: str) -> None:
        self._parts.append(f'<p class="notice">{escape(text)}</p>')

    def verbatim(self, text: str) -> None:
        self._parts.append(f"<pre>{escape(text)}</pre>")

    @contextlib.contextmanager
    def folded(self, summary: str) -> Iterator[None]:
        """What is added inside is hidden until the reader opens it."""
        self._parts.append(f"<details><summary>{escape(summary)}</summary>")
        yield
        self._parts.append("</details>")

    def table(self, columns: Sequence[str], rows: Rows) -> None:
        head = "".join(f'<th scope="col">{escape(column)}</th>' for column in columns)
        body = "\n".join("<tr>" + "".join(f"<td>{escape(number(cell))}</td>" for cell in row) + "</tr>" for row in rows)
        self._parts.append(f'<div class="table"><table><tr>{head}</tr>\n{body}</table></div>')

    def figure(self, name: str, figure: Figure, caption: str) -> None:
        """Show a figure, and save it as `name`.svg and `name`.pdf. The name is ours, never a user's."""
        svg = render(figure, "svg")
        self.file(f"{name}.svg", svg)
        self.file(f"{name}.pdf", render(figure, "pdf"))
        self._parts.append(
            f'<figure><img alt="{escape(name.replace("_", " "))}" src="data:image/svg+xml;base64,'
            f'{base64.b64encode(svg).decode()}"><figcaption>{escape(caption)}</figcaption></figure>'
        )

    def data(self, name: str, columns: Sequence[str], rows: Rows) -> None:
        """Save a table as `name`.csv, without showing it."""
        self.file(f"{name}.csv", csv_text(columns, rows))

    def file(self, name: str, content: str | bytes) -> None:
        write_file(self.folder / name, content)
        self.files.append(name)

    def save(self, path: Path) -> Path:
        if self.files:
            self.heading("Files")
            place = "Beside this page" if self.folder == path.parent else f"In {self.folder.name}/"
            self.text(f"{place}: {', '.join(sorted(self.files))}.")
        write_file(path, "\n".join([*self._parts, "</html>\n"]))
        return path

"""A self-contained HTML page, with its figures and tables also saved as files. All text is escaped here."""

import base64
import contextlib
import itertools
import math
import re
from collections.abc import Iterator, Sequence
from html import escape
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from modevo_ros.analysis.style import render
from modevo_ros.files.outputs import has_receipt, lies_within, write_outputs
from modevo_ros.files.reading import read_bytes
from modevo_ros.files.tables import Rows, csv_text
from modevo_ros.runs.folder import EARLIER

MISSING = "–"
_FILE_LIST = re.compile(r"<h2>Files</h2>\s*<p>(?:In (\w+/)|Beside this page): ([\w., ]+)\.</p>")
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


def format_number(value: Any) -> str:
    """Return a value as a table shows it, with a dash for None or NaN.

    A float has three decimals, or two significant digits if it is below 0.01. From 100 to 1000, where ModNet's scores
    lie, it has four decimals.
    """
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return MISSING
    if not isinstance(value, float):
        return str(value)
    return (
        f"{value:.2g}"
        if 0 < abs(value) < 0.01
        else f"{value:.{4 if 100 <= abs(value) < 1000 else 3}f}".rstrip("0").rstrip(".")
    )


class Page:
    """An HTML page that is built from top to bottom, and written by `save`. Use it under `styled()`.

    Args:
        title: The page's title and first heading.
        folder: Where its figures and CSV files go. It is the page's own folder, or one within that.
    """

    def __init__(self, title: str, folder: Path) -> None:
        self.folder = folder
        self._files: dict[str, str | bytes] = {}
        self._parts: list[str] = []
        self._top = [_HEAD, f"<title>{escape(title)}</title>", f"<h1>{escape(title)}</h1>"]

    def heading(self, text: str) -> None:
        self._parts.append(f"<h2>{escape(text)}</h2>")

    def text(self, text: str) -> None:
        self._parts.append(f"<p>{escape(text)}</p>")

    def notice(self, text: str) -> None:
        """Show text under the title, after the earlier notices."""
        self._top.append(f'<p class="notice">{escape(text)}</p>')

    def verbatim(self, text: str) -> None:
        """Show text with its lines and spaces as they are."""
        self._parts.append(f"<pre>{escape(text)}</pre>")

    @contextlib.contextmanager
    def folded(self, summary: str) -> Iterator[None]:
        """Hide what the `with` block adds under a `summary` that the reader can open."""
        self._parts.append(f"<details><summary>{escape(summary)}</summary>")
        yield
        self._parts.append("</details>")

    def table(self, columns: Sequence[str], rows: Rows) -> None:
        """Show a table. A column with no value at all, such as a rate that the task does not have, is left out."""
        cells = [[format_number(cell) for cell in row] for row in rows]
        shown = [index for index in range(len(columns)) if any(row[index] != MISSING for row in cells)]
        head = "".join(f'<th scope="col">{escape(columns[index])}</th>' for index in shown)
        body = "\n".join("<tr>" + "".join(f"<td>{escape(row[i])}</td>" for i in shown) + "</tr>" for row in cells)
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

    def csv_file(self, name: str, columns: Sequence[str], rows: Rows) -> None:
        """Save a table as `name`.csv, without showing it."""
        self.file(f"{name}.csv", csv_text(columns, rows))

    def file(self, name: str, content: str | bytes) -> None:
        """Save a file with the page."""
        self._files[name] = content

    def save(self, path: Path, *, force: bool = False) -> Path:
        """Write the page to `path`, and its files to `folder`, by the rule of `write_outputs`. Return `path`."""
        within = self.folder.relative_to(path.parent)
        if self._files:
            self.heading("Files")
            place = f"In {within}/" if within.parts else "Beside this page"
            self.text(f"{place}: {', '.join(sorted(self._files))}.")
        _set_aside_unrecorded_page(path)
        contents = {(within / name).as_posix(): content for name, content in self._files.items()}
        write_outputs(path, contents | {path.name: "\n".join([*self._top, *self._parts, "</html>\n"])}, force=force)
        return path


def _set_aside_unrecorded_page(path: Path) -> None:
    """Move a page that format version 1 wrote, with the files that it lists, to `earlier/`.

    Such a page has no receipt, so nothing shows whether the user has changed those files, and a report must not stop at
    them.
    """
    if has_receipt(path) or not path.is_file():
        return
    text = read_bytes(path, limit=None).decode(errors="replace")
    if not (text.startswith(_HEAD.partition("<style>")[0]) and (listed := _FILE_LIST.search(text))):
        return
    folder = path.parent
    names = [path.name, *(f"{listed[1] or ''}{name}" for name in listed[2].split(", "))]
    aside = next(place for n in itertools.count(1) if not (place := folder / EARLIER / f"{path.stem}-{n}").exists())
    for name in reversed(names):
        if lies_within(folder, name) and (folder / name).is_file():
            (aside / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).rename(aside / name)

"""Tables as CSV text that a spreadsheet or a data frame reads as it was meant."""

import csv
import io
import math
from collections.abc import Iterable, Sequence
from typing import Any

Rows = Iterable[Sequence[Any]]


def csv_text(columns: Sequence[str], rows: Rows) -> str:
    """Return the table as CSV text, in which None and NaN are empty cells.

    Text that a spreadsheet would take for a formula gets a leading apostrophe. A repeated column name gets a number.
    """

    def cell(value: Any) -> Any:
        if isinstance(value, float):
            return "" if math.isnan(value) else f"{value:.9g}"
        return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(tuple("=+-@")) else value

    text = io.StringIO()
    table = csv.writer(text, lineterminator="\n")
    table.writerow(map(cell, _distinct(columns)))
    table.writerows(map(cell, row) for row in rows)
    return text.getvalue()


def _distinct(columns: Sequence[str]) -> list[str]:
    """Return the names without repeats: the second `x` becomes `x_2`, unless another column is called that."""
    names: dict[str, None] = {}
    for column in columns:
        name, number = column, 1
        while name in names or (name != column and name in columns):
            number += 1
            name = f"{column}_{number}"
        names[name] = None
    return list(names)

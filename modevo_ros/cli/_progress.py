"""Show progress as a bar on a terminal, and as a line every few seconds in a log."""

import sys
from typing import Any


class Progress:
    """A progress bar that appears at the first call of `show`. The `options` go to tqdm."""

    def __init__(self, unit: str, **options: Any) -> None:
        self._options = {"unit": unit, "mininterval": 0.1 if sys.stderr.isatty() else 5} | options
        self._bar: Any = None

    def show(self, done: int, total: int, remark: str) -> None:
        """Show that `done` of `total` units are complete, with a `remark` after the bar."""
        if self._bar is None:
            from tqdm import tqdm

            self._bar = tqdm(total=total, initial=done, **self._options)
        self._bar.total = total
        self._bar.set_postfix_str(remark, refresh=False)
        self._bar.update(done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()

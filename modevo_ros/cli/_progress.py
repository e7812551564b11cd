"""A bar on a terminal, and a line every few seconds in a log."""

import sys
from typing import Any


class Progress:
    """It appears at the first `show`. `options` are tqdm's."""

    def __init__(self, unit: str, **options: Any) -> None:
        self._options = {"unit": unit, "mininterval": 0.1 if sys.stderr.isatty() else 5} | options
        self._bar: Any = None

    def show(self, done: int, total: int, remark: str) -> None:
        if self._bar is None:
            from tqdm import tqdm

            self._bar = tqdm(total=total, initial=done, **self._options)
        self._bar.total = total
        self._bar.set_postfix_str(remark, refresh=False)
        self._bar.update(done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()

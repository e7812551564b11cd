"""Let a thread give up a long evaluation. The main thread needs none of this, since Ctrl-C raises there."""

import contextlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar

_check: ContextVar[Callable[[], None]] = ContextVar("stop_check", default=lambda: None)


@contextlib.contextmanager
def stoppable(check: Callable[[], None]) -> Iterator[None]:
    """Have each long evaluation that this thread starts in the block call `check` several times a second.

    `check` raises to end the evaluation, and that error reaches the caller.
    """
    token = _check.set(check)
    try:
        yield
    finally:
        _check.reset(token)


def check_for_stop() -> None:
    """Raise if this thread has been asked to stop. An evaluator calls this while it works or waits."""
    _check.get()()

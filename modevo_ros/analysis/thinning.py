"""Keep evenly spaced samples of something that may go on for any time, in bounded memory."""

from collections.abc import Callable
from typing import Generic, TypeVar

Item = TypeVar("Item")


class Thinning(Generic[Item]):
    """A list of `items` that are `interval` apart in time, from 0.

    When there would be more than `most`, every second item is dropped and the interval doubles.
    """

    def __init__(self, interval: float, most: int) -> None:
        self.interval, self._most = interval, most
        self.items: list[Item] = []

    def offer(self, time: float, make: Callable[[], Item]) -> None:
        """Keep what `make` returns, if an item is due at this time."""
        if time > (len(self.items) - 1e-6) * self.interval:
            self.items.append(make())
            if len(self.items) > self._most:
                self.items, self.interval = self.items[::2], 2 * self.interval

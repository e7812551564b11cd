"""The package's base exception."""

from collections.abc import Iterable
from difflib import get_close_matches


class ModevoError(Exception):
    """A problem that the user can fix. The message says what was found, what was expected and what to do."""


def suggest(name: object, valid: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest valid one, or all of them."""
    names = {option.lower(): option for option in valid}
    nearest = get_close_matches(str(name).lower(), names, n=1)
    return f"Did you mean '{names[nearest[0]]}'?" if nearest else f"Use one of: {', '.join(names.values())}."

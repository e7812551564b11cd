"""Which source files a kernel depends on. A cached kernel is named after their digest."""

import functools
import hashlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(rb"(?:from|import) modevo_ros(?:\.(\w+)| import (\([^)]*\)|.*))")


def is_shipped(function: Callable[..., Any]) -> bool:
    """Return whether a function is part of this package, and not a user's."""
    return function.__module__.partition(".")[0] == _PACKAGE.name


@functools.cache
def _read_part(name: str) -> tuple[bytes, frozenset[str]]:
    """Return the digest of a subpackage or top-level module, and the names of those that it imports."""
    paths = sorted([*(_PACKAGE / name).rglob("*.py"), *_PACKAGE.glob(f"{name}.py")])
    text = b"".join(path.read_bytes() for path in paths)
    imported = b" ".join(part or names for part, names in _IMPORT.findall(text))
    return hashlib.sha256(text).digest(), frozenset(re.findall(r"\w+", imported.decode()))


def reachable_parts(part: str) -> set[str]:
    """Return the name of a subpackage, and of every subpackage or top-level module that its imports lead to."""
    reached, waiting = set(), {part}
    while waiting:
        reached |= waiting
        waiting = {name for each in waiting for name in _read_part(each)[1]} - reached
    return reached


def digest_of(function: Callable[..., Any]) -> str:
    """Return a digest of all the sources that a shipped function can reach."""
    parts = sorted(reachable_parts(function.__module__.split(".")[1]))
    return hashlib.sha256(b"".join(_read_part(part)[0] for part in parts)).hexdigest()

"""A user's code, in a form that can be run here or sent to another machine. No stored file ever names any."""

import contextlib
import functools
import hashlib
import importlib.metadata
import inspect
import linecache
import os
import sys
import traceback
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType
from typing import Protocol, Self

from modevo_ros.errors import ModevoError
from modevo_ros.files.reading import read_bytes

MAX_SOURCE_BYTES = 1 << 20


class Code(Protocol):
    """A user's code, from a file or from a class. An implementation must be hashable and picklable."""

    @property
    def path(self) -> str:
        """The file that its tracebacks name."""

    @property
    def digest(self) -> str:
        """A SHA-256 of the code, which changes with any edit."""

    def classes(self) -> list[type]:
        """Run the code, unless this process has done so, and return the classes that it offers."""


@dataclass(frozen=True)
class CodeFile:
    """The `Code` that is the text of one Python file. It offers each of its classes that has a `name` of its own."""

    path: str
    text: bytes
    class_name: str = ""  # an entry point offers only this one
    package: str = ""  # for the relative imports of an entry point's module

    @classmethod
    def read(cls, file: str | os.PathLike[str]) -> Self:
        """Return the code that the file holds now."""
        path = Path(file).expanduser()
        return cls(str(path), read_bytes(path, MAX_SOURCE_BYTES))

    @classmethod
    def of_entry_point(cls, point: importlib.metadata.EntryPoint) -> Self:
        """Return the file that defines an entry point's class."""
        with blaming(f"entry point {point.name} = {point.value}", "cannot be loaded"):
            named = point.load()
            file = cls.read(inspect.getfile(named))
            return cls(file.path, file.text, named.__name__, sys.modules[named.__module__].__package__ or "")

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.text).hexdigest()

    def classes(self) -> list[type]:
        module = _run(self.path, self.text, self.package)
        defined = (cls for cls in vars(module).values() if isinstance(cls, type) and cls.__module__ == module.__name__)
        return [
            cls
            for cls in dict.fromkeys(defined)
            if (cls.__name__ == self.class_name if self.class_name else "name" in vars(cls))
        ]


@functools.cache
def _run(path: str, text: bytes, package: str) -> ModuleType:
    """Run the text as a module. Python's bytecode cache, which can miss a quick edit, plays no part."""
    module = ModuleType(f"modevo_task_{hashlib.sha256(repr((path, text, package)).encode()).hexdigest()[:16]}")
    module.__file__, module.__package__ = path, package
    sys.modules[module.__name__] = module  # dataclasses and type hints look it up
    with blaming(path, "cannot be run as Python"):
        code = compile(text, path, "exec")
        linecache.cache[path] = (0, None, decode_source(text).splitlines(True), path)
        exec(code, vars(module))
    return module


@contextlib.contextmanager
def blaming(path: str, what: str) -> Iterator[None]:
    """Turn any error within the block into a `ModevoError` that names its last line in the user's file at `path`.

    `what` says what went wrong, such as "cannot be run as Python".
    """
    try:
        yield
    except (Exception, SystemExit) as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == path]
        if isinstance(error, ModevoError) and not lines:
            raise
        text = str(error)
        if isinstance(error, SyntaxError) and error.filename == path:
            lines, text = [error.lineno], error.msg
        place = f"{path}, line {lines[-1]}" if lines and lines[-1] else path
        raise ModevoError(f"{place}: {what} ({type(error).__name__}: {text}). Mend it and run again.") from None

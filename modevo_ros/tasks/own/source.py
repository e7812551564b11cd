"""A user's task as the text of one file, which can be run here or sent to another machine."""

import contextlib
import functools
import hashlib
import importlib.metadata
import inspect
import linecache
import os
import re
import sys
import traceback
from collections.abc import Iterator
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from modevo_ros.errors import ModevoError
from modevo_ros.files.reading import read_bytes
from modevo_ros.tasks.task import Task

ENTRY_POINTS = "modevo_ros.tasks"
MAX_SOURCE_BYTES = 1 << 20


class TaskSource(NamedTuple):
    path: str
    text: bytes
    class_name: str = ""  # an entry point names one; a plain file has only one
    package: str = ""  # for the relative imports of an entry point's module

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.text).hexdigest()


def from_file(file: str | os.PathLike[str]) -> TaskSource:
    path = Path(file).expanduser()
    return TaskSource(str(path), read_bytes(path, MAX_SOURCE_BYTES))


def entry_points() -> dict[str, importlib.metadata.EntryPoint]:
    return {point.name: point for point in importlib.metadata.entry_points(group=ENTRY_POINTS)}


def from_entry_point(point: importlib.metadata.EntryPoint) -> TaskSource:
    with blaming(f"entry point {point.name} = {point.value}", "cannot be loaded"):
        cls = point.load()
        source = from_file(inspect.getfile(cls))
        return source._replace(class_name=cls.__name__, package=sys.modules[cls.__module__].__package__ or "")


@contextlib.contextmanager
def blaming(path: str, what: str) -> Iterator[None]:
    """Turn whatever the user's code raises into a message with its last line in the file at `path`."""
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


@functools.cache
def task_in(source: TaskSource) -> type[Task]:
    """Run the text, and return its task. Python's bytecode cache, which can miss a quick edit, plays no part."""
    module = ModuleType(f"modevo_task_{hashlib.sha256(repr(source).encode()).hexdigest()[:16]}")
    module.__file__, module.__package__ = source.path, source.package
    sys.modules[module.__name__] = module  # dataclasses and type hints look it up
    with blaming(source.path, "cannot be run as Python"):
        code = compile(source.text, source.path, "exec")
        linecache.cache[source.path] = (0, None, decode_source(source.text).splitlines(True), source.path)
        exec(code, vars(module))
    found = {
        cls
        for cls in vars(module).values()
        if isinstance(cls, type) and issubclass(cls, Task) and cls.__module__ == module.__name__
        if (cls.__name__ == source.class_name if source.class_name else "name" in vars(cls))
    }
    if len(found) != 1:
        raise ModevoError(
            f"{source.path}: defines {len(found)} subclasses of Task that have a name of their own; expected 1. "
            'Give one of them a line such as `name = "boat"`.'
        )
    cls = found.pop()
    if not isinstance(name := getattr(cls, "name", None), str) or not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII):
        raise ModevoError(f"{source.path}: the task's name is {name!r}; expected a letter, then letters, digits or _.")
    return cls

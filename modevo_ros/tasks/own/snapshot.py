"""A class that the user passes from a notebook or a script, copied with all that it uses from there.

Every process runs the copy, this one too. So a worker needs no file, and an edit to a helper or a constant takes effect
at the next call, although numba would have kept the old value.
"""

import abc
import contextlib
import dataclasses
import functools
import hashlib
import inspect
import io
import pickle
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from types import CodeType, FunctionType
from typing import Any, Self

import cloudpickle

from modevo_ros.files.code import blaming
from modevo_ros.kernels.compiling import Stage, inline, is_inline

# Python makes these anew for the copy.
_DERIVED = ("__dict__", "__weakref__", "__abstractmethods__", "_abc_impl", "__slotnames__", "__firstlineno__")


@dataclass(frozen=True)
class Snapshot:
    """The `Code` of one class. Snapshots of the same code are equal, so that its stages compile only once."""

    digest: str
    path: str = field(compare=False)
    pickled: bytes = field(compare=False, repr=False)

    @classmethod
    def of(cls, original: type) -> Self:
        """Return a copy of a class as it is now."""
        functions = (getattr(value, "function", value) for value in vars(original).values())
        files = (function.__code__.co_filename for function in functions if isinstance(function, FunctionType))
        path, copy, outline = next(files, original.__name__), io.BytesIO(), io.BytesIO()
        with blaming(path, f"{original.__name__} uses something that cannot be copied"), _by_value(original.__module__):
            copier = _Copier(copy, original.__module__)
            copier.dump(original)
            copier.dump(list(copier.inline_functions))
            _Outliner(outline, original.__module__).dump(original)
        return cls(hashlib.sha256(outline.getvalue()).hexdigest(), path, copy.getvalue())

    def classes(self) -> list[type]:
        return [_load(self)]


@functools.cache
def _load(snapshot: Snapshot) -> type:
    reader = pickle.Unpickler(io.BytesIO(snapshot.pickled))
    cls = reader.load()
    for function in reader.load():
        inline(function)
    return cls


@contextlib.contextmanager
def _by_value(name: str) -> Iterator[None]:
    """Let cloudpickle copy the functions of this module, as it always does those of `__main__`."""
    is_new = name in sys.modules and name not in cloudpickle.list_registry_pickle_by_value()
    if is_new:
        cloudpickle.register_pickle_by_value(sys.modules[name])
    try:
        yield
    finally:
        if is_new:
            cloudpickle.unregister_pickle_by_value(sys.modules[name])


class _Copier(cloudpickle.Pickler):
    """A pickler that copies a user's class.

    cloudpickle alone would load the class back into the original, and cannot take a stage or a cached property.
    """

    def __init__(self, file: io.BytesIO, module: str) -> None:
        super().__init__(file)
        self.module = module
        self.inline_functions: list[FunctionType] = []

    def is_the_users(self, value: Any) -> bool:
        """Return whether this is a class that another process could not import."""
        return isinstance(value, type) and (
            value.__module__ in (self.module, "__main__") or "<locals>" in value.__qualname__
        )

    def reducer_override(self, value: Any) -> Any:
        if value is dataclasses.MISSING:
            return getattr, (dataclasses, "MISSING")
        if isinstance(value, functools.cached_property):
            return type(value), (value.func,), {"attrname": value.attrname}
        if isinstance(value, Stage):
            return _stage, (value.function, inspect.get_annotations(value.function, eval_str=True))
        if isinstance(value, FunctionType) and is_inline(value) and value.__module__ in (self.module, "__main__"):
            self.inline_functions.append(value)
        if self.is_the_users(value) and type(value) in (type, abc.ABCMeta) and "__slots__" not in vars(value):
            members = {name: item for name, item in vars(value).items() if not _is_derived(name)}
            members["__annotations__"] = inspect.get_annotations(value, eval_str=True)
            return type(value), (value.__name__, value.__bases__, {}), members, None, None, _fill_class
        return super().reducer_override(value)


class _Outliner(_Copier):
    """A pickler for the digest. It leaves out what varies between processes: files, lines, order of sets and ids."""

    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, CodeType):
            return value.co_code, value.co_names, value.co_consts
        if isinstance(value, set | frozenset):
            return sorted(map(repr, value))
        if isinstance(value, dict) and "__file__" in value:  # what cloudpickle keeps of a function's module
            return "module"
        if self.is_the_users(value) and (type(value) not in (type, abc.ABCMeta) or "__slots__" in vars(value)):
            return [value.__name__, *(item for item in vars(value).items() if isinstance(item[1], FunctionType))]
        return None


def _is_derived(name: str) -> bool:
    return name in _DERIVED or name.startswith("__annotat")


def _fill_class(cls: type, members: dict[str, Any]) -> None:
    for name, item in members.items():
        setattr(cls, name, item)
    abc.update_abstractmethods(cls)


def _stage(function: FunctionType, annotations: dict[str, Any]) -> Stage:
    function.__annotations__ = annotations
    return Stage(function)

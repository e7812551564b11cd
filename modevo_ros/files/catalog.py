"""The classes that a config can choose by name: the shipped ones, a user's, and installed entry points."""

import contextlib
import dataclasses
import importlib.metadata
import inspect
import pkgutil
import re
from collections.abc import Callable, Iterator
from typing import Any

from modevo_ros.errors import ModevoError, suggest
from modevo_ros.files.code import Code, CodeFile, blaming

_CODE: dict[type, Code] = {}  # of each user's class that this process has been given


def code_of(part: object) -> Code | None:
    """Return the code of a user's task, network, search or operator, or of its class; None for a shipped one."""
    return _CODE.get(part if isinstance(part, type) else type(part))


def blaming_own(instance: object) -> contextlib.AbstractContextManager[None]:
    """Return a context that reports errors as `blaming` does. It does nothing unless `instance` is a user's."""
    code = code_of(instance)
    return blaming(code.path, f"{type(instance).__name__} failed") if code else contextlib.nullcontext()


class Catalog:
    """The classes for one role, by name.

    Args:
        role: What each is, for messages, such as "network".
        group: The group of entry points through which an installed package adds one.
        shipped: Each of ours as `module:Class`, to be imported when it is needed.
        base: The class that they all subclass. By default, the one that has this catalog as an attribute.
        check: Called with a user's class and its path, to refuse what is particular to the role.

    Attributes:
        own: The users' classes that this process has been given, by name.
    """

    def __init__(
        self,
        role: str,
        group: str,
        shipped: dict[str, str],
        base: type = object,
        check: Callable[[Any, str], None] = lambda cls, path: None,
    ) -> None:
        self.role, self.group, self.shipped, self.base, self._check = role, group, shipped, base, check
        self.own: dict[str, type] = {}

    def __set_name__(self, owner: type, name: str) -> None:
        self.base = owner

    def __iter__(self) -> Iterator[str]:
        """Yield the names: the shipped ones first, and the entry points, which take time to find, last."""
        yield from (known := self.known())
        yield from (point.name for point in self._entry_points() if point.name not in known)

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and name.isidentifier() and any(name == each for each in self)

    def __getitem__(self, name: str) -> Any:
        """Return the class of a name that is in the catalog."""
        if name in self.shipped:
            return pkgutil.resolve_name(self.shipped[name])
        if name not in self.own:
            code = CodeFile.of_entry_point(self._entry_points()[name])
            offered = [cls for cls in code.classes() if issubclass(cls, self.base)]
            if [getattr(cls, "name", None) for cls in offered] != [name]:
                raise ModevoError(
                    f"{code.path}: {code.class_name} is not a {self.role} named '{name}', as its entry point says. "
                    "Make them agree."
                )
            self.add(offered[0], code)
        return self.own[name]

    def _entry_points(self) -> importlib.metadata.EntryPoints:
        return importlib.metadata.entry_points(group=self.group)

    def known(self) -> list[str]:
        """Return the names whose classes can be had without running an entry point."""
        return [*self.shipped, *self.own]

    def name_of(self, cls: type) -> str:
        """Return the name by which a config chooses this class."""
        target = f"{cls.__module__}:{cls.__name__}"
        return getattr(cls, "name", None) or next(name for name, ours in self.shipped.items() if ours == target)

    def describe_unknown(self, name: object) -> str:
        """Return the end of a message about a key that should name one of these classes, and has `name` instead."""
        found = "is missing." if name is None else f"is {name!r}, which is not known."
        return f"{found} {suggest(name, self)} For your own {self.role}, add --task FILE."

    def add(self, cls: Any, code: Code) -> None:
        """Check a user's class, make it a frozen dataclass, and know it by its `name` in place of any earlier one."""
        name, start = getattr(cls, "name", None), f"{code.path}: the {self.role}'s name is"
        if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII):
            raise ModevoError(f"{start} {name!r}; expected a letter, then letters, digits or _.")
        if name in self.shipped:
            raise ModevoError(f"{start} '{name}', which is a shipped {self.role}'s. Choose another.")
        with blaming(code.path, f"{cls.__name__} cannot be used"):
            for base in reversed(cls.__mro__):
                if issubclass(base, self.base) and "__dataclass_fields__" not in vars(base):
                    dataclasses.dataclass(frozen=True)(base)
            self._check(cls, code.path)
        if inspect.isabstract(cls):
            raise ModevoError(f"{code.path}: {cls.__name__} has no `{min(cls.__abstractmethods__)}`. Add it.")
        self.own[name], _CODE[cls] = cls, code

"""Compile kernels once, cache them on disk, and call one from another by address."""

import ctypes
import functools
import hashlib
import threading
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, get_type_hints

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, register_jitable

from modevo_ros.kernels.layout import layout_of
from modevo_ros.kernels.memory import type_of

Function = TypeVar("Function", bound=Callable[..., Any])
_PACKAGE = Path(__file__).parents[1]
_COMPILING = threading.Lock()


def inline(function: Function) -> Function:
    """Make a function callable from kernels, at no cost."""
    return register_jitable(forceinline=True, error_model="numpy", _nrt=False)(function)


def routine(function: Function) -> Function:
    """Like `inline`, for scalar code that is too long to repeat at each call. It cannot make an array."""
    return register_jitable(error_model="numpy", _nrt=False, no_cfunc_wrapper=True)(function)


@functools.cache
def _digest(subpackage: str) -> str:
    folders = {"kernels", "networks", subpackage}
    sources = sorted(path for folder in folders for path in (_PACKAGE / folder).rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]


def _compile(compiler: Callable[..., Any], function: Any, *args: Any, **options: Any) -> Any:
    """Apply a numba decorator, with a disk cache for the package's own kernels.

    numba's cache misses edits to anything but the function's own file, so the cached name carries a digest of
    all that it can reach. A user's kernel may reach anything, and is not cached.
    """
    package, _, module = function.__module__.partition(".")
    options["error_model"] = "numpy"
    if package == _PACKAGE.name:
        named = FunctionType(function.__code__, function.__globals__)
        named.__qualname__ = f"{function.__qualname__}_{_digest(module.partition('.')[0])}"
        try:
            return compiler(*args, cache=True, **options)(named)
        except RuntimeError as error:
            if "no locator available" not in str(error):  # numba's words for "no writable cache folder"
                raise
    return compiler(*args, **options)(function)


def kernel(function: Function) -> Function:
    """Compile a function of arrays and numbers at its first call. It runs without the GIL."""
    return _compile(numba.njit, function, nogil=True)


class Stage:
    """A kernel whose arguments are all named memory, compiled on its own to a C function.

    The rollout calls stages by address, so compile time grows with the number of tasks, not with tasks times networks.
    """

    def __init__(self, function: Callable[..., None], owner: type | None = None) -> None:
        self.function = function
        self._owner = owner
        self._bound: dict[type, Stage] = {}

    def __get__(self, instance: object, owner: type) -> "Stage":
        """As a method, a stage sees its class's packed settings as `self`."""
        if owner not in self._bound:
            self._bound[owner] = Stage(self.function, owner)
        return self._bound[owner]

    @functools.cached_property
    def annotations(self) -> list[Any]:
        hints = {"self": self._owner} | get_type_hints(self.function, include_extras=True)
        code = self.function.__code__
        return [hints[name] for name in code.co_varnames[: code.co_argcount]]

    @functools.cached_property
    def address(self) -> int:
        signature = types.void(*(type_of(layout_of(annotation)) for annotation in self.annotations))
        with _COMPILING:
            self._code = _compile(numba.cfunc, self.function, signature, _nrt=False)
        return int(self._code.address)

    def bind(self, *arrays: Any) -> Callable[[], None]:
        """The stage applied to these arrays, to call from Python."""
        function = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * len(arrays))(self.address)
        return functools.partial(function, *(array.ctypes.data_as(ctypes.c_void_p) for array in arrays))


def stage(function: Callable[..., None]) -> Stage:
    """Mark a function or a task's method as a `Stage`."""
    return Stage(function)


@intrinsic
def call_stage(typing: Any, address: int, arguments: tuple[int, ...]) -> Any:
    """Call the stage at `address` with the memory at each of `arguments`."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> Any:
        pointers = [builder.inttoptr(at, cgutils.voidptr_t) for at in cgutils.unpack_tuple(builder, args[1])]
        function = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t] * len(pointers))
        builder.call(builder.inttoptr(args[0], function.as_pointer()), pointers)
        return context.get_dummy_value()

    return types.none(types.intp, arguments), emit


@intrinsic
def fetch_add(typing: Any, address: int, amount: int) -> Any:
    """Add to the int64 at `address` atomically, and give its value before."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> Any:
        return builder.atomic_rmw("add", builder.inttoptr(args[0], args[1].type.as_pointer()), args[1], "monotonic")

    return types.int64(types.intp, types.int64), emit

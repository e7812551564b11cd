"""Compile kernels once, cache them on disk, and call one from another by address."""

import functools
import gc
import hashlib
import threading
from collections.abc import Callable
from types import FunctionType
from typing import Any, NamedTuple, TypeVar, get_type_hints

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, register_jitable
from numpy.typing import NDArray

import modevo_ros.kernels.lists  # noqa: F401 - teaches numba to index named memory
from modevo_ros.kernels.faults import CheckedCompiler, explain
from modevo_ros.kernels.layout import layout_of, room_for_items
from modevo_ros.kernels.memory_types import type_of
from modevo_ros.kernels.sources import digest_of, is_shipped

Function = TypeVar("Function", bound=Callable[..., Any])
_COMPILING = threading.Lock()
_NO_ARRAYS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def _stage_options(function: Callable[..., Any]) -> dict[str, Any]:
    return _NO_ARRAYS | {"pipeline_class": CheckedCompiler, "boundscheck": not is_shipped(function)}


def inline(function: Function) -> Function:
    """Make a function callable from stages and kernels. It is inlined there, so the call costs nothing."""
    vars(function)["is_inline"] = True
    return register_jitable(forceinline=True, **_stage_options(function))(function)


def is_inline(function: Callable[..., Any]) -> bool:
    """Return whether a function is under `@inline`, or is a copy of one that is."""
    return hasattr(function, "is_inline")


def _jit(function: Any, variant: str = "", **options: Any) -> Any:
    """Apply `numba.njit`, with a disk cache for the package's own kernels.

    numba's cache misses edits to anything but the function's own file, so the cached name carries a digest of all
    that it can reach. Each `variant` gets its own name too, since two processes that add to one of numba's indexes
    at once can swap their entries. A user's kernel may reach anything, and is not cached.
    """
    if is_shipped(function):
        named = FunctionType(function.__code__, function.__globals__)
        digest = hashlib.sha256(f"{digest_of(function)}{variant}".encode()).hexdigest()
        named.__qualname__ = f"{function.__qualname__}_{digest[:16]}"
        try:
            return _pausing_collection(numba.njit(cache=True, **options)(named))
        except RuntimeError as error:
            if "no locator available" not in str(error):  # numba's words for "no writable cache folder"
                raise
    return _pausing_collection(numba.njit(**options)(function))


def _pausing_collection(dispatcher: Any) -> Any:
    """Stop Python's garbage collector while numba compiles this function. It would add a tenth to the time."""
    compile_for = dispatcher.compile

    def paused(signature: Any) -> Any:
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            return compile_for(signature)
        finally:
            if was_collecting:
                gc.enable()

    dispatcher.compile = paused
    return dispatcher


def kernel(function: Function) -> Function:
    """Compile a function of arrays and numbers at its first call. It runs without the GIL."""
    return _jit(function, error_model="numpy", nogil=True, no_cfunc_wrapper=True)


def lean_kernel(function: Function) -> Function:
    """Compile a function that makes no array and returns none. That takes less time than `kernel` does."""
    return _jit(function, nogil=True, **_NO_ARRAYS)


class _Code(NamedTuple):
    """A stage, compiled for one layout of its arguments."""

    address: int  # for `call_stage`
    call: Callable[..., None]  # from Python
    owner: Any  # keeps the other two alive


class Stage:
    """A kernel whose arguments are all named memory, compiled on its own.

    The rollout calls stages by address, so compile time grows with the number of tasks, not with tasks times networks.

    As a method, a stage sees its object's packed settings as `self`. If that object has a method
    `state_layout_for(function)`, the layout that it gives replaces the second argument's annotation.
    """

    def __init__(self, function: Callable[..., None], checked: bool = True) -> None:
        self.function, self._checked = function, checked
        self._instance: Any = None
        self._variants: dict[tuple[Any, ...], _Code] = {}

    def __get__(self, instance: object, owner: type) -> "Stage":
        method = Stage(self.function, self._checked)
        method._instance, method._variants = instance, self._variants
        return method

    @functools.cached_property
    def annotations(self) -> list[Any]:
        """The class of each argument; None where it has no annotation."""
        hints = {"self": type(self._instance)} | get_type_hints(self.function, include_extras=True)
        code = self.function.__code__
        return [hints.get(name) for name in code.co_varnames[: code.co_argcount]]

    @functools.cached_property
    def _layouts(self) -> tuple[Any, ...]:
        layouts = [layout_of(annotation) for annotation in self.annotations]
        if hasattr(self._instance, "state_layout_for"):
            layouts[1] = self._instance.state_layout_for(self.function)
        return tuple(layouts)

    @property
    def _code(self) -> _Code:
        layouts = self._layouts
        with _COMPILING:
            if layouts not in self._variants:
                arguments = tuple(type_of(layout, self._checked) for layout in layouts)
                dispatcher = _jit(self.function, repr(layouts), **_stage_options(self.function))
                call = dispatcher.compile(types.void(*arguments))
                compiled = dispatcher.overloads[arguments]
                address = compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)
                self._variants[layouts] = _Code(address, call, dispatcher)
            return self._variants[layouts]

    @property
    def address(self) -> int:
        """Where the compiled stage is, for `call_stage`. The first use compiles it."""
        return self._code.address

    def bind(self, *arrays: NDArray[Any]) -> Callable[[], None]:
        """Return a function without arguments that runs the stage from Python on these contiguous arrays.

        There is one array for each of the stage's arguments, and its size bounds the indices into it.
        """
        call = self._code.call
        arguments = [
            (array.ctypes.data, room_for_items(layout, array.size))
            for layout, array in zip(self._layouts, arrays, strict=True)
        ]

        def bound(_alive: Any = arrays) -> None:
            try:
                call(*arguments)
            except Exception as error:
                raise explain(error) from None

        return bound


def stage(function: Callable[..., None]) -> Stage:
    """Mark a function or a task's method as a `Stage`. It checks every index."""
    return Stage(function)


def unchecked_stage(function: Callable[..., None]) -> Stage:
    """Mark one of the package's own functions as a `Stage` that checks no index. Its lists have no length."""
    return Stage(function, checked=False)


@intrinsic
def call_stage(typing: Any, address: int, arguments: Any) -> Any:
    """Call the stage at `address`, and raise what it raises. Python should pass that error through `explain`.

    Each argument is a pair: the address of its memory, and the length of its open-ended list. An unchecked stage
    takes the addresses alone.
    """

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> Any:
        function_type = context.call_conv.get_function_type(types.none, arguments.types)
        function = builder.inttoptr(args[0], function_type.as_pointer())
        values = cgutils.unpack_tuple(builder, args[1])
        status, _ = context.call_conv.call_function(builder, function, types.none, arguments.types, values)
        with cgutils.if_unlikely(builder, status.is_error):
            context.call_conv.return_status_propagate(builder, status)
        return context.get_dummy_value()

    return types.none(types.intp, arguments), emit


@intrinsic
def fetch_add(typing: Any, address: int, amount: int) -> Any:
    """Add to the int64 at `address` atomically, and return its value before."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> Any:
        return builder.atomic_rmw("add", builder.inttoptr(args[0], args[1].type.as_pointer()), args[1], "monotonic")

    return types.int64(types.intp, types.int64), emit

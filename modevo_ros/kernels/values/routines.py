"""Routines: functions that compile once, for the types in their annotations, as parts of the kernel that calls them."""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, get_type_hints

from llvmlite import ir
from numba.core import compiler, types
from numba.core.codegen import JITCodeLibrary
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, Signature, infer_global
from numba.extending import lower_builtin

from modevo_ros.kernels.values.heap import type_for

Function = TypeVar("Function", bound=Callable[..., Any])


def define(function: Any, typer: Callable[..., Signature | None], *operands: type) -> Callable[[Function], Function]:
    """Return a decorator that teaches numba a function or an operator, for calls that begin with these `operands`.

    `typer` maps the arguments' types to a signature, or to None if they are not ours. The decorated function takes
    numba's context, the builder, that signature and the arguments, and returns LLVM code for the result.
    """

    class Typer(AbstractTemplate):
        key = function

        def generic(self, args: Any, keywords: Any) -> Signature | None:
            ours = len(args) >= len(operands) and all(map(isinstance, args, operands))
            return typer(*args, **keywords) if ours else None

    def decorate(emit: Function) -> Function:
        infer_global(function, types.Function(Typer))
        lower_builtin(function, *operands, types.VarArg(types.Any))(emit)
        return emit

    return decorate


def routine(function: Function) -> Function:
    """Let compiled code call a function whose arguments and result are annotated. Python calls it unchanged."""
    define(function, lambda *args, **keywords: signature_of(function))(
        lambda context, builder, signature, args: call(context, builder, function, args)
    )
    return function


@functools.cache
def signature_of(function: Callable[..., Any], owner: type | None = None) -> Signature:
    """Return numba's signature for a routine, or for a property of the record `owner`."""
    hints, parameters = {"self": owner} | get_type_hints(function), inspect.signature(function)
    signature = type_for(hints["return"])(*(type_for(hints[name]) for name in parameters.parameters))
    return signature.replace(pysig=parameters)


def call(
    context: Any, builder: ir.IRBuilder, function: Any, args: Sequence[ir.Value], owner: type | None = None
) -> ir.Value:
    """Return LLVM code that calls a routine."""
    signature = signature_of(function, owner)
    compiled = _compiled(function, signature)
    context.add_linking_libs([compiled.library])
    return context.call_internal(builder, compiled.fndesc, signature, args)


class _Part(JITCodeLibrary):
    """A routine's code, which is only linked into kernels.

    numba would optimise it and make machine code of it, with all that it calls, at every level of calls. That would
    be half of the time that ModNet takes to compile.
    """

    def add_ir_module(self, module: ir.Module) -> None:
        for function in module.functions:
            if function.blocks:
                function.attributes.add("optsize")  # unrolling loops over a few items costs more time than it gains
        super().add_ir_module(module)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


@functools.cache
def _compiled(function: Callable[..., Any], signature: Signature) -> Any:
    flags, target = compiler.Flags(), cpu_target.target_context
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    flags.error_model = "numpy"
    library = _Part(target.codegen(), function.__name__)
    return compiler.compile_extra(
        cpu_target.typing_context, target, function, signature.args, signature.return_type, flags, {}, library=library
    )

"""Checks of indices in stages, and errors that say on which line a stage failed.

Compiled code cannot build a message, and numba's own errors do not know their line. So a stage that fails calls back
into Python to leave a note of the place, and then raises. `explain` makes one message of the error and its notes.
"""

import ctypes
import json
import threading
from typing import Any, NamedTuple

from llvmlite import binding, ir
from numba.core import cgutils, compiler, lowering, typed_passes, types
from numba.core import ir as numba_ir
from numba.core.compiler_machinery import register_pass
from numba.core.ir_utils import get_definition, guard

from modevo_ros.errors import ModevoError
from modevo_ros.kernels.sources import is_shipped

_NOTE_SYMBOL = "modevo_note_fault"
_INTP = cgutils.intp_t
_OUTSIDE = "index {number} is outside {name}, whose length is {length}. Indices count from 0, or from -1 at the end."
_UNPACKED = "{number} values are unpacked from {name}, whose length is {length}. Make the two equal."


class _Note(NamedTuple):
    """What a failing stage records of one place that its error passed through."""

    place: str
    shipped: bool  # the place is in this package, and not in a user's file
    problem: str  # empty if the error comes from a function that was called there, or from numba


_this_thread = threading.local()


@ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_ssize_t, ctypes.c_ssize_t)
def _take_note(text: bytes, number: int, length: int) -> None:
    place, shipped, problem, name = json.loads(text)
    note = _Note(place, shipped, problem.format(name=name, number=number, length=length))
    vars(_this_thread).setdefault("notes", []).append(note)


binding.add_symbol(_NOTE_SYMBOL, ctypes.cast(_take_note, ctypes.c_void_p).value)


def explain(error: Exception) -> Exception:
    """Return the error to raise for one that a stage has just raised in this thread. It names the user's line."""
    notes: list[_Note] = vars(_this_thread).pop("notes", [])
    if not notes:
        return error
    cause, own = notes[0], next((note for note in notes if not note.shipped), notes[0])
    problem = cause.problem or f"the stage raised {error!r}."
    within = "" if own is cause else f"in a call that led to {cause.place}, "
    return ModevoError(f"{own.place}: {within}{problem}")


def checked_index(builder: Any, index: ir.Value, length: ir.Value) -> ir.Value:
    """Return LLVM code for an index from 0, where a negative one counts from the end. A wrong one raises."""
    lowering, usual = builder.lowering, builder.block
    is_outside = builder.icmp_unsigned(">=", index, length)  # as an unsigned number, a negative one is huge
    if lowering.index_is_never_negative():
        lowering.fail_if(is_outside, _OUTSIDE, index, length)
        return index
    with cgutils.if_unlikely(builder, is_outside):
        from_start = builder.add(index, length)
        lowering.fail_if(builder.icmp_unsigned(">=", from_start, length), _OUTSIDE, index, length)
        negative = builder.block
    result = builder.phi(_INTP)
    result.add_incoming(index, usual)
    result.add_incoming(from_start, negative)
    return result


class _CheckedLowering(lowering.Lower):
    """numba's step from its own instructions to LLVM code, extended to know which source line it is at.

    The package's lists check their own indices. In a user's function this adds the same for tuples and arrays,
    and a note before every way out that an error takes.
    """

    def setup_function(self, description: Any) -> None:
        """Align the stack. Otherwise vectors that LLVM spills there straddle cache lines, at up to twice the cost."""
        super().setup_function(description)
        self.function.attributes.alignstack = 64
        self.function.attributes.add("nounwind")  # true of all of numba's code; llvmlite writes no alignment alone

    def lower_inst(self, instruction: Any) -> None:
        builder, self._shipped = self.builder, is_shipped(self.func_ir.func_id.func)
        builder.lowering = self  # numba hands an operator only the builder
        operation = self._operation = instruction.value if isinstance(instruction, numba_ir.Assign) else instruction
        if self._shipped or isinstance(instruction, numba_ir.Return):
            super().lower_inst(instruction)
            return
        first, known = builder.block, len(builder.function.blocks)
        if isinstance(operation, numba_ir.Expr):
            self._check(operation)
        super().lower_inst(instruction)
        for block in (first, *builder.function.blocks[known:]):
            if isinstance(block.terminator, ir.Ret):
                with builder.goto_block(block):
                    self._note("", _INTP(0), _INTP(0))

    def _check(self, expression: Any) -> None:
        """Check an unpacking, and an index into a tuple or an array."""
        if expression.op not in ("exhaust_iter", "getitem", "static_getitem"):
            return
        kind = self.typeof(expression.value.name)
        if expression.op == "exhaust_iter" and isinstance(kind, types.Sized) and not isinstance(kind, types.BaseTuple):
            count, length = _INTP(expression.count), self._length(expression.value)
            self.fail_if(self.builder.icmp_signed("!=", count, length), _UNPACKED, count, length)
        elif expression.op != "exhaust_iter" and isinstance(kind, (types.BaseTuple, types.Array)):
            index = expression.index if expression.op == "getitem" else expression.index_var
            if index is not None and isinstance(self.typeof(index.name), types.Integer):
                value = self.context.cast(self.builder, self.loadvar(index.name), self.typeof(index.name), types.intp)
                checked_index(self.builder, value, self._length(expression.value))

    def _length(self, variable: Any) -> ir.Value:
        length = self.context.get_function(len, types.intp(self.typeof(variable.name)))
        return length(self.builder, [self.loadvar(variable.name)])

    def index_is_never_negative(self) -> bool:
        """Return whether the present index is a constant from 0, or that of a `for index in range(count)`.

        LLVM cannot tell, and allowing for a negative index everywhere costs the Khepera task 4%.
        """
        origin = self._operation.index
        if isinstance(origin, int):
            return origin >= 0
        for step in ("pair_first", "iternext", "getiter"):
            origin = guard(get_definition, self.func_ir, origin) if isinstance(origin, numba_ir.Var) else None
            origin = origin.value if isinstance(origin, numba_ir.Expr) and origin.op == step else None
        call = origin and guard(get_definition, self.func_ir, origin)
        if not (isinstance(call, numba_ir.Expr) and call.op == "call" and len(call.args) == 1 and not call.vararg):
            return False
        return getattr(self.typeof(call.func.name), "typing_key", None) is range

    def fail_if(self, condition: ir.Value, problem: str, number: ir.Value, length: ir.Value) -> None:
        """Emit code that notes the `problem` and raises `IndexError` if the condition holds."""
        with cgutils.if_unlikely(self.builder, condition):
            self._note(problem, number, length)
            self.call_conv.return_user_exc(self.builder, IndexError)

    def _note(self, problem: str, number: ir.Value, length: ir.Value) -> None:
        """Emit a call of `_take_note` with the present line. `problem` is a template for the two numbers."""
        module, place = self.builder.module, f"{self.loc.filename}, line {self.loc.line}"
        operation, name = self._operation, ""
        if problem:
            indexed = operation.value if isinstance(operation, numba_ir.Expr) else operation.target
            name = self._source_of(indexed) or "the list or tuple"
        text = self.context.insert_const_string(module, json.dumps([place, self._shipped, problem, name]))
        take_note = ir.FunctionType(ir.VoidType(), [text.type, _INTP, _INTP])
        self.builder.call(cgutils.get_or_insert_function(module, take_note, _NOTE_SYMBOL), [text, number, length])

    def _source_of(self, variable: Any) -> str:
        """Return how the source writes a variable, such as `s.past`, or nothing if that is not plain."""
        if not variable.name.startswith("$"):
            return variable.name.partition(".")[0]
        origin = guard(get_definition, self.func_ir, variable)
        if isinstance(origin, numba_ir.Expr) and origin.op in ("getattr", "getitem", "static_getitem"):
            owner = self._source_of(origin.value)
            return owner and owner + (f".{origin.attr}" if origin.op == "getattr" else "[...]")
        return origin.name if isinstance(origin, (numba_ir.Global, numba_ir.Arg)) else ""


@register_pass(mutates_CFG=True, analysis_only=False)
class _CheckedLoweringPass(typed_passes.NativeLowering):
    _name = "modevo_checked_lowering"
    lowering_class = _CheckedLowering


class CheckedCompiler(compiler.CompilerBase):
    """numba's usual pipeline, with `_CheckedLowering` as its last step."""

    def define_pipelines(self) -> list[Any]:
        pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.passes = [
            (_CheckedLoweringPass if step is typed_passes.NativeLowering else step, description)
            for step, description in pipeline.passes
        ]
        pipeline.finalize()
        return [pipeline]

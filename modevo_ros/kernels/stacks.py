"""`Stack` in kernels. Every index is checked, and a full stack raises `IndexError`."""

import operator
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.imputils import RefType, iternext_impl
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer, infer_getattr, infer_global
from numba.extending import lower_builtin, models, register_model

from modevo_ros.kernels.compiling import routine
from modevo_ros.kernels.layout import Index, layout_of
from modevo_ros.kernels.memory import StackType, load, move, store, type_of

_INTP = cgutils.intp_t
_LENGTH = layout_of(Index)


class StackCode:
    """LLVM code for one stack."""

    def __init__(self, context: Any, builder: ir.IRBuilder, stack: StackType, value: ir.Value) -> None:
        self.context, self.builder, self.layout = context, builder, stack.item
        for attribute in ("minsize", "optsize"):  # unrolling short lists gains nothing, and doubles LLVM's time
            builder.function.attributes.add(attribute)
        self.start, self.capacity = cgutils.unpack_tuple(builder, value, 2)
        self.length = load(context, builder, self.start, _LENGTH)

    def slots(self, items: ir.Value) -> ir.Value:
        return self.builder.mul(items, _INTP(self.layout.size))

    def place(self, index: ir.Value) -> ir.Value:
        return self.builder.gep(self.start, [self.builder.add(self.slots(index), _INTP(1))])

    def checked_place(self, index: ir.Value, limit: ir.Value) -> ir.Value:
        with cgutils.if_unlikely(self.builder, self.builder.icmp_unsigned(">=", index, limit)):
            self.context.call_conv.return_user_exc(self.builder, IndexError)
        return self.place(index)

    def resize(self, length: ir.Value) -> None:
        store(self.context, self.builder, self.start, _LENGTH, types.intp, length)

    def new_place(self) -> ir.Value:
        place = self.checked_place(self.length, self.capacity)
        self.resize(self.builder.add(self.length, _INTP(1)))
        return place


def _operation(function: Any, typed: Any) -> Any:
    """Give stacks an operator, or a method if `function` is a name. `typed` maps the item's type to a signature."""

    def define(emit: Any) -> None:
        def lower(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> Any:
            result = emit(StackCode(context, builder, signature.args[0], args[0]), *args[1:])
            return context.get_dummy_value() if result is None else result

        class Typer(AbstractTemplate):
            key = function

            def generic(self, args: Any, keywords: Any) -> Any:
                stack = getattr(self, "this", None) or args[0]
                if not isinstance(stack, StackType):
                    return None
                signature = typed(type_of(stack.item))
                if isinstance(function, str):
                    return signature.replace(recvr=stack)
                return signature.return_type(stack, *signature.args)

        lower_builtin(function, StackType, types.VarArg(types.Any))(lower)
        if isinstance(function, str):
            _METHODS[function] = Typer
        else:
            infer_global(function)(Typer)

    return define


_METHODS: dict[str, Any] = {}


@infer_getattr
class _Methods(AttributeTemplate):
    key = StackType

    def generic_resolve(self, stack: StackType, name: str) -> Any:
        return types.BoundFunction(_METHODS[name], stack) if name in _METHODS else None


@_operation(len, lambda item: types.intp())
def _len(stack: StackCode) -> ir.Value:
    return stack.length


@_operation(operator.getitem, lambda item: item(types.intp))
def _get(stack: StackCode, index: ir.Value) -> ir.Value:
    return load(stack.context, stack.builder, stack.checked_place(index, stack.length), stack.layout)


@_operation(operator.setitem, lambda item: types.none(types.intp, item))
def _set(stack: StackCode, index: ir.Value, value: ir.Value) -> None:
    place = stack.checked_place(index, stack.length)
    store(stack.context, stack.builder, place, stack.layout, type_of(stack.layout), value)


@_operation(operator.delitem, lambda item: types.none(types.intp))
def _delete(stack: StackCode, index: ir.Value) -> None:
    builder, place = stack.builder, stack.checked_place(index, stack.length)
    length = builder.sub(stack.length, _INTP(1))
    move(builder, place, stack.place(builder.add(index, _INTP(1))), stack.slots(builder.sub(length, index)))
    stack.resize(length)


@_operation("append", lambda item: types.none(item))
def _append(stack: StackCode, value: ir.Value) -> None:
    store(stack.context, stack.builder, stack.new_place(), stack.layout, type_of(stack.layout), value)


@_operation("push", lambda item: item())
def _push(stack: StackCode) -> ir.Value:
    place = stack.new_place()
    cgutils.memset(stack.builder, place, _INTP(4 * stack.layout.size), 0)
    return place


@_operation("clear", lambda item: types.none())
def _clear(stack: StackCode) -> None:
    stack.resize(_INTP(0))


class _IteratorType(types.SimpleIteratorType):
    def __init__(self, stack: StackType) -> None:
        self.stack = stack
        super().__init__(f"iter({stack})", type_of(stack.item))


@register_model(_IteratorType)
class _IteratorModel(models.StructModel):
    def __init__(self, manager: Any, iterator: _IteratorType) -> None:
        super().__init__(manager, iterator, [("stack", iterator.stack), ("index", types.EphemeralPointer(types.intp))])


@infer
class _GetIterator(AbstractTemplate):
    key = "getiter"

    def generic(self, args: Any, keywords: Any) -> Any:
        return _IteratorType(args[0])(args[0]) if isinstance(args[0], StackType) else None


@lower_builtin("getiter", StackType)
def _iterate(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
    return cgutils.make_anonymous_struct(builder, [args[0], cgutils.alloca_once_value(builder, _INTP(0))])


@lower_builtin("iternext", _IteratorType)
@iternext_impl(RefType.UNTRACKED)
def _next(context: Any, builder: ir.IRBuilder, signature: Any, args: Any, result: Any) -> None:
    value, counter = cgutils.unpack_tuple(builder, args[0], 2)
    stack, index = StackCode(context, builder, signature.args[0].stack, value), builder.load(counter)
    valid = builder.icmp_signed("<", index, stack.length)
    result.set_valid(valid)
    with builder.if_then(valid):
        result.yield_(load(context, builder, stack.place(index), stack.layout))
        builder.store(builder.add(index, _INTP(1)), counter)


@routine
def find(stack: list[int], value: int, start: int) -> int:
    """The index of the first `value` from `start` on, or −1."""
    for index in range(start, len(stack)):
        if stack[index] == value:
            return index
    return -1


@routine
def insert(stack: list[int], index: int, value: int) -> None:
    for later in range(index, len(stack)):
        stack[later], value = value, stack[later]
    stack.append(value)

"""Launches a user's `@njit` function from a program, and brings its exception back to Python."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from llvmlite import ir

from sporule_compiler.codegen.assembler import Assembler, Launch
from sporule_compiler.codegen.backend import Argument
from sporule_compiler.codegen.code import Code, Register
from sporule_compiler.codegen.kernels import Kernel, Words
from sporule_runtime import system
from sporule_runtime.dtypes import INT32, DType

# What a function returns in Numba's convention: a value, None, or an exception of its own.
_RETURNED, _RETURNED_NONE, _RAISED = 0, -2, 1


@dataclass(frozen=True)
class CallUser(Kernel):
    """Its arguments are a function of the rest and of the frame, and the code of its error."""

    touches_buffers = False

    def emit(self, code: Code, *arguments: Register) -> None:
        block, frame, *_ = arguments
        words, results = Words.at(block, frame), code.stack_words(code.constant(2))
        function, error = words.take(), words.take()
        code.store(results, 1, 0)
        given = [x.llvm for x in (results, results + 8, block + 16, frame)]
        kind = ir.FunctionType(ir.IntType(32), [x.type for x in given])
        pointer = code.builder.inttoptr(function.llvm, kind.as_pointer())
        status = Register(code, code.builder.call(pointer, given), INT32)
        with code.when(status.differs(_RETURNED) & status.differs(_RETURNED_NONE)):
            words.report(error, code.select(status.equals(_RAISED), code.load(results, 1), 0))


@functools.cache
def _helpers() -> tuple[Any, Any]:
    """An intrinsic that makes a pointer, and a function that raises what an address describes."""
    import numba
    from numba.core.callconv import excinfo_ptr_t
    from numba.extending import intrinsic

    def to_pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(numba.types.voidptr))

    def propagate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        described, convention = builder.inttoptr(arguments[0], excinfo_ptr_t), context.call_conv
        status = convention._get_return_status(builder, ir.IntType(32)(_RAISED), described)
        convention.return_status_propagate(builder, status)
        return context.get_dummy_value()

    pointer = intrinsic(lambda _, address: (numba.types.voidptr(numba.int64), to_pointer))
    fail = intrinsic(lambda _, address: (numba.void(numba.int64), propagate))
    return pointer, numba.njit(lambda address: fail(address))


def _exception(name: str, address: int, _: int) -> BaseException:
    """Numba's own wrapper knows how to build it, with any values that its message has."""
    try:
        if address:
            _helpers()[1](address)
    except BaseException as error:
        error.add_note(f"It was raised by the kernel '{name}'.")
        return error.with_traceback(None)
    return RuntimeError(f"The kernel '{name}' failed.")


@functools.cache
def _compiled(kernel: Any, forms: tuple[tuple[int, DType], ...], inputs: int) -> tuple[int, Any]:
    """The address of a function that makes arrays and calls the kernel, and its owner."""
    import numba

    lines, start = ["def call(block_at, frame_at):"], 0
    scope = {
        "kernel": kernel,
        "carray": numba.carray,
        "pointer": _helpers()[0],
        "word": numba.int64,
    }
    lines += [f"{x} = carray(pointer({x}_at), 1 << 40, word)" for x in ("block", "frame")]
    for number, (rank, dtype) in enumerate(forms):
        scope[f"dtype{number}"] = numba.from_dtype(dtype)
        place = f"pointer(frame[block[{start}]] + block[{start + 1}])"
        shape = "".join(f"block[{start + 2 + axis}], " for axis in range(rank))
        lines.append(f"array{number} = carray({place}, ({shape}), dtype{number})")
        lines += [f"array{number}.reshape(-1).fill(0)"] * (number >= inputs)
        start += 2 + rank
    lines.append(f"return kernel({', '.join(f'array{n}' for n in range(len(forms)))})")
    exec("\n    ".join(lines), scope)
    with system.deferring_signals():
        function = numba.njit((numba.int64, numba.int64))(scope["call"])
    (result,) = function.overloads.values()
    if result.signature.return_type != numba.types.none:
        raise TypeError(
            f"For 'Custom', the kernel '{kernel.py_func.__name__}' must fill its last arguments "
            f"and return nothing, but returns {result.signature.return_type}."
        )
    return result.library.get_pointer_to_function(result.fndesc.llvm_func_name), function


def cpu_launch(
    kernel: Any, tensors: Sequence[Argument], inputs: int, assembler: Assembler
) -> Launch:
    forms = tuple((len(shape), dtype) for _, shape, dtype in tensors)
    address, _ = _compiled(kernel, forms, inputs)
    error = assembler.error_code(functools.partial(_exception, kernel.py_func.__name__))
    words = [word for place, shape, _ in tensors for word in (place, *shape)]
    # Its work is unknown, so a loop looks for Ctrl-C after some hundreds of calls.
    return Launch(CallUser(), [address, error, *words], work=1 << 20)

"""Compiles an `@njit` function whose body is emitted as LLVM IR, and leaves nothing in Numba.

Numba never forgets an intrinsic, and its own engine never frees a module. So one intrinsic serves
every function, and each function gets an engine of its own. Callers hold a lock.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numba
from llvmlite.binding.newpassmanagers import NewPassManager
from numba.core.codegen import JITCPUCodegen
from numba.core.compiler import Compiler
from numba.extending import intrinsic

Emitter = Callable[[Any, Sequence[Any]], None]

_emit: Emitter | None = None


@intrinsic  # type: ignore[untyped-decorator]
def _body(typing_context: Any, words: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        assert _emit is not None
        _emit(builder, builder.function.args[-len(words) :])
        return context.get_dummy_value()

    return numba.void(words), lower


class _Codegen(JITCPUCodegen):  # type: ignore[misc]
    """llvmlite's pass managers inherit a `_dispose` that does nothing ahead of their own."""

    def _module_pass_manager(self, **options: Any) -> Any:
        return self._disposable(*super()._module_pass_manager(**options))

    def _function_pass_manager(self, **options: Any) -> Any:
        return self._disposable(*super()._function_pass_manager(**options))

    @staticmethod
    def _disposable(manager: Any, builder: Any) -> Any:
        kind: type = type(manager)
        manager.__class__ = _disposing(kind)
        return manager, builder


@functools.cache
def _disposing(kind: type) -> type:
    return type(kind.__name__, (kind,), {"_dispose": NewPassManager._dispose})


class _WithOwnEngine(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _Codegen("sporule").create_library(function.__name__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


def compile_function(name: str, parameters: Sequence[str], emit: Emitter) -> bytes:
    """The symbol and the object code of a function of int64 words, joined by a zero byte."""
    global _emit
    if numba.config.DISABLE_JIT:
        raise RuntimeError("Sporule cannot compile kernels while NUMBA_DISABLE_JIT is set.")
    names, scope = ", ".join(parameters), {"__name__": __name__, "body": _body}
    exec(f"def {name}({names}):\n    body(({names},))\n", scope)
    options = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    function, _emit = numba.njit(pipeline_class=_WithOwnEngine, **options)(scope.pop(name)), emit
    try:
        function.compile(numba.void(*[numba.int64] * len(parameters)))
    finally:
        _emit = None
    (result,) = function.overloads.values()
    _, _, (machine_code, _) = result.library.serialize_using_object_code()
    return bytes(result.fndesc.mangled_name.encode() + b"\0" + machine_code)

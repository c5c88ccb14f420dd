"""One LLVM module that holds functions and data, and the object file that it compiles to.

Numba compiles only for the process that it runs in, so routines are emitted again here.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import llvmlite.binding as llvm
import numpy as np
from llvmlite import ir
from numpy.typing import ArrayLike

from sporule_compiler.codegen.code import Code, Register
from sporule_compiler.codegen.routines import Routine
from sporule_compiler.codegen.target import Target
from sporule_compiler.exchange.native.processors import baseline_of
from sporule_runtime import system
from sporule_runtime.blocks import ALIGNMENT
from sporule_runtime.dtypes import INT64

_WORD, _INT, _BYTE = ir.IntType(64), ir.IntType(32), ir.IntType(8)


def _features(target: Target) -> str:
    return ",".join(f"+{feature}" for feature in sorted(target.features))


def address(code: Code, symbol: Any) -> Register:
    """The address of a function or of data."""
    return Register(code, code.builder.ptrtoint(symbol, _WORD), INT64)


class Module:
    """Only kernels use the target's features, so the rest can report that they are missing."""

    def __init__(self, target: Target) -> None:
        self.target, self.baseline = target, baseline_of(target)
        self._module = ir.Module("sporule")
        self._module.triple = target.triple
        self._routines: dict[Routine, Any] = {}
        self._constants: dict[bytes, Any] = {}

    def _global(self, contents: Any, linkage: str = "private", is_constant: bool = True) -> Any:
        name = self._module.get_unique_name("data")
        variable = ir.GlobalVariable(self._module, contents.type, name)
        variable.initializer, variable.linkage = contents, linkage
        variable.global_constant, variable.align = is_constant, ALIGNMENT
        return variable

    def _bytes(self, contents: bytes) -> Any:
        if contents not in self._constants:
            array = ir.ArrayType(_BYTE, len(contents))(bytearray(contents))
            self._constants[contents] = self._global(array)
        return self._constants[contents]

    def words(self, code: Code, words: ArrayLike) -> Register:
        return address(code, self._bytes(np.asarray(words, "<i8").tobytes()))

    def text(self, code: Code, text: str) -> Register:
        return address(code, self._bytes(text.encode(errors="replace") + b"\0"))

    def addresses(self, code: Code, functions: Sequence[Any]) -> Register:
        """A table with the address of each function."""
        entries = [function.ptrtoint(_WORD) for function in functions]
        return address(code, self._global(ir.ArrayType(_WORD, len(entries))(entries)))

    def thread_local(self, nbytes: int) -> Any:
        variable = self._global(ir.ArrayType(_BYTE, nbytes)(None), "internal", is_constant=False)
        variable.storage_class = "thread_local"
        return variable

    @contextlib.contextmanager
    def function(
        self, name: str, count: int, is_public: bool = False, target: Target | None = None
    ) -> Iterator[tuple[Code, list[Register]]]:
        """A C function of words, which returns 0 from its end. `symbol_of(code)` names it."""
        kind = ir.FunctionType(_INT if target else _WORD, [_WORD] * count)
        name = name if is_public else self._module.get_unique_name(f"sporule.{name}")
        function = ir.Function(self._module, kind, name)
        function.linkage = "" if is_public else "internal"
        function.attributes.add("nounwind")
        if target is self.target:
            # llvmlite's `add` knows no attribute that has a value.
            function.attributes.update(
                [f'"tune-cpu"="{target.cpu}"', f'"target-features"="{_features(target)}"']
            )
        code = Code(ir.IRBuilder(function.append_basic_block()), target or self.baseline)
        yield code, [Register(code, argument, INT64) for argument in function.args]
        if not code.builder.block.is_terminated:
            code.builder.ret(kind.return_type(0))

    def routine(self, routine: Routine, is_kernel: bool = True) -> Any:
        """The routine's function. As in Numba's convention, two unused pointers come first."""
        if routine not in self._routines:
            name, count = type(routine).__name__, 2 + len(routine.parameters)
            target = self.target if is_kernel else self.baseline
            with self.function(name, count, target=target) as (code, arguments):
                routine.emit(code, *arguments[2:])
            self._routines[routine] = symbol_of(code)
        return self._routines[routine]

    def object_code(self) -> bytes:
        with system.deferring_signals():
            llvm.initialize_all_targets()
            llvm.initialize_all_asmprinters()
            llvm.initialize_native_asmparser()
            machine = llvm.Target.from_triple(self.target.triple).create_target_machine(
                self.baseline.cpu, _features(self.baseline), opt=3, reloc="pic", codemodel="small"
            )
            self._module.data_layout = str(machine.target_data)
            module = llvm.parse_assembly(str(self._module))
            module.verify()
            builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(3))
            builder.getModulePassManager().run(module, builder)
            return bytes(machine.emit_object(module))


def symbol_of(code: Code) -> Any:
    return code.builder.function

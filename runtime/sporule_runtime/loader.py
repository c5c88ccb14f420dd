"""Loads object code into this process, without Numba."""

from __future__ import annotations

import functools
from typing import Any

import llvmlite.binding as llvm


@functools.cache
def _engine() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(jit=True)
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
    # Never disposed of: workers may still be spinning in its code when the interpreter exits.
    engine.detach = engine.close = lambda: None
    return engine


def load(entry: bytes) -> int:
    """Load a symbol's name and object code, joined by a zero byte, and give its address."""
    symbol, _, object_code = entry.partition(b"\0")
    engine = _engine()
    engine.add_object_file(llvm.ObjectFileRef.from_data(object_code))
    engine.finalize_object()
    address = int(engine.get_function_address(symbol.decode()))
    assert address
    return address

"""Turns routines into machine code with Numba, and keeps it in the disk cache."""

from __future__ import annotations

import functools
import hashlib
import importlib.util
import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, ClassVar

import llvmlite

from sporule_compiler.codegen.checked import CheckedCode
from sporule_compiler.codegen.code import Code, Register
from sporule_compiler.codegen.target import Target
from sporule_runtime import cache, checking, counters, system
from sporule_runtime.dtypes import INT64
from sporule_runtime.loader import load


class Routine(ABC):
    """A native function of 64-bit words. Subclasses are frozen dataclasses: the repr is the key."""

    parameters: ClassVar[tuple[str, ...]]
    touches_buffers: ClassVar[bool] = True

    @abstractmethod
    def emit(self, code: Code, *arguments: Register) -> None:
        """Emit the function's body."""


_addresses: dict[tuple[Routine, Target], int] = {}
_lock = system.fork_safe(threading.RLock())
# Numba's settings that shape machine code. Those that name the processor are in the Target.
_NUMBA_SETTINGS = """
    OPT LOOP_VECTORIZE SLP_VECTORIZE ENABLE_AVX DISABLE_INTEL_SVML BOUNDSCHECK DEBUGINFO
    ENABLE_PROFILING EXTEND_VARIABLE_LIFETIMES LLVM_REFPRUNE_PASS LLVM_REFPRUNE_FLAGS DEBUG_JIT
"""


def address_of(routine: Routine, target: Target) -> int:
    """The entry point of `routine`, from memory, else from the disk cache, else compiled."""
    with _lock:
        address = _addresses.get((routine, target))
        if address is None:
            entry = object_code(routine, target)
            with system.deferring_signals():
                address = _addresses[routine, target] = load(entry)
        return address


def object_code(routine: Routine, target: Target) -> bytes:
    return cached(routine, _described(target), functools.partial(_compile, routine, target))


def needs_compiling(routine: Routine, target: Target) -> bool:
    return (routine, target) not in _addresses and not cache.has(_key(routine, _described(target)))


@functools.cache
def _described(target: Target) -> str:
    return f"{target} checked" if checking.IS_ON else str(target)


def _key(description: object, target: str) -> str:
    facts = f"{description!r} {target} {_numba_settings()} {_toolchain_digest()}"
    return hashlib.sha256(facts.encode()).hexdigest()[:40]


def cached(description: object, target: str, build: Callable[[str], bytes]) -> bytes:
    """What `build` makes for this description and target. It is given a unique name."""
    entry = cache.read(key := _key(description, target))
    if entry is None:
        # Numba cannot be imported twice, and LLVM's finalizers would swallow an interrupt.
        with _lock, system.deferring_signals():
            entry = build(f"{type(description).__name__}_{key}")
            counters.count("kernels_compiled")
            cache.write(key, entry)
    return entry


def _numba_settings() -> list[object]:
    """Numba reads its environment again for each compile, and a file in the working folder."""
    file = Path(".numba_config.yaml")
    variables = [os.environ.get(f"NUMBA_{name}") for name in _NUMBA_SETTINGS.split()]
    return [*variables, file.read_bytes() if os.path.isfile(file) else None]


@functools.cache
def _toolchain_digest() -> str:
    """Changes with the libraries and with the generators' source, so no stale code is loaded."""
    numba, *ours = map(_folder_of, ("numba", "sporule_compiler", "sporule_runtime"))
    digest = hashlib.sha256(llvmlite.__version__.encode())
    for path in [numba / "_version.py", *(x for at in ours for x in sorted(at.rglob("*.py")))]:
        digest.update(path.read_bytes())
    return digest.hexdigest()


def _folder_of(package: str) -> Path:
    found = importlib.util.find_spec(package)
    assert found is not None and found.origin is not None
    return Path(found.origin).parent


def _compile(routine: Routine, target: Target, name: str) -> bytes:
    # Importing Numba takes longer than a warm start does in all.
    from sporule_compiler.codegen.njit import compile_function

    def emit(builder: Any, arguments: Sequence[Any]) -> None:
        kind = CheckedCode if checking.IS_ON and routine.touches_buffers else Code
        code = kind(builder, target)
        routine.emit(code, *(Register(code, argument, INT64) for argument in arguments))

    return compile_function(name, routine.parameters, emit)

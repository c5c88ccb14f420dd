"""The checked mode, for tests: every load and store of a kernel is tested against its buffer.

An access names an address and an index from it. One span of memory that the launch may use must
hold both that address and every byte touched. A stray access is noted, and sent to a dump.
"""

from __future__ import annotations

import ctypes
import functools
import os
import threading
from collections.abc import Callable, Sequence
from enum import IntEnum, auto
from typing import Any

from llvmlite import binding, ir

from sporule_runtime import system
from sporule_runtime.code import Code, Operand, Register, llvm_type
from sporule_runtime.dtypes import BOOL, INT64, DType

IS_ON = os.environ.get("SPORULE_CHECKED", "0") not in ("", "0")

_SYMBOL = "sporule_ledger"
_MOST_SPANS = 4096
_FARTHEST = 1 << 62


class _Ledger(IntEnum):
    """The words that all kernels share. A start and an end follow for each span."""

    COUNT = 0
    # The first stray access: its address, and the bytes that it would have touched.
    ADDRESS = auto()
    START = auto()
    END = auto()
    DUMP = auto()
    SPANS = 128


_lock = system.fork_safe(threading.Lock())
if IS_ON:
    _ledger = (ctypes.c_int64 * (_Ledger.SPANS + 2 * _MOST_SPANS))()
    binding.add_symbol(_SYMBOL, ctypes.addressof(_ledger))


def run_within(
    spans: Sequence[tuple[int, int]], launch: Callable[[], Any], describe: Callable[[], object]
) -> Any:
    """Run a launch that may touch only these spans of addresses."""
    with _lock:
        _ledger[: _Ledger.DUMP] = [len(spans), 0, 0, 0]
        _ledger[_Ledger.SPANS : _Ledger.SPANS + 2 * len(spans)] = [x for s in spans for x in s]
        result = launch()
        address, start, end = _ledger[_Ledger.ADDRESS : _Ledger.DUMP]
    if end:
        low, high = next((x for x in spans if x[0] <= address < x[1]), (address, address))
        place = f"bytes {start - low} to {end - low} of a buffer of {high - low}"
        raise AssertionError(f"A kernel strayed to {place}: {describe()}")
    return result


class CheckedCode(Code):
    def word(self, address: Register, index: Operand) -> Register:
        return super().load(address, index)

    def set_word(self, address: Register, index: Operand, value: Register) -> None:
        super().store(address, index, value)

    def load(
        self,
        address: Register,
        index: Operand = 0,
        dtype: DType = INT64,
        width: int = 1,
        mask: Register | None = None,
    ) -> Register:
        is_gather = isinstance(index, Register) and index.width > 1
        # These two come back here, as a load of bytes and as one with no mask.
        if dtype != BOOL and (is_gather or mask is None or mask.width > 1):
            address, index = self._made_safe(address, index, dtype.itemsize, width, mask)
        return super().load(address, index, dtype, width, mask)

    def store(
        self, address: Register, index: Operand, value: Operand, mask: Register | None = None
    ) -> None:
        value = self.alike(value)[0]
        place = self._made_safe(address, index, value.dtype.itemsize, value.width, mask)
        super().store(*place, value, mask)

    def _made_safe(
        self, address: Register, index: Operand, size: int, width: int, mask: Register | None
    ) -> tuple[Register, Register]:
        index = self.alike(index)[0]
        first, last = index, index + (width - 1)
        if index.width > 1 or mask is not None:
            lanes = index if index.width > 1 else index + self.lane_numbers(width)
            far = _FARTHEST // size
            first = self._across("smin", lanes if mask is None else self.select(mask, lanes, far))
            last = self._across("smax", lanes if mask is None else self.select(mask, lanes, -far))
        words = address, address + first * size, address + (last + 1) * size
        verdict = self.builder.call(self._guard, [word.llvm for word in words])
        is_safe = address.holding(verdict).differs(0)
        dump = self._address_of_ledger() + 8 * _Ledger.DUMP
        return self.select(is_safe, address, dump), self.select(is_safe, index, 0)

    def _across(self, kind: str, lanes: Register) -> Register:
        name = f"llvm.vector.reduce.{kind}.v{lanes.width}i64"
        return Register(self, self.declared(name, llvm_type(INT64), [lanes.llvm]), INT64)

    def _address_of_ledger(self) -> Register:
        module, word = self.builder.module, llvm_type(INT64)
        ledger = module.globals.get(_SYMBOL) or ir.GlobalVariable(module, word, _SYMBOL)
        return Register(self, ledger.ptrtoint(word), INT64)

    @functools.cached_property
    def _guard(self) -> Any:
        """A function of an address and a span of bytes, which gives 0 if they stray."""
        code, (address, start, end), _ = self.new_function("guard", 3)
        code.builder.function.attributes.add("noinline")
        ledger = Register(code, self._address_of_ledger().llvm, INT64)
        with code.when(start >= end):
            code.builder.ret(code.constant(1).llvm)
        with code.loop(0, code.load(ledger, _Ledger.COUNT)) as number:
            low, high = (code.load(ledger, number * 2 + (_Ledger.SPANS + n)) for n in (0, 1))
            with code.when((low <= address) & (address < high) & (low <= start) & (end <= high)):
                code.builder.ret(code.constant(1).llvm)
        with code.when(code.replace(ledger, _Ledger.END, 0, end | end.equals(0).to(INT64))):
            code.store(ledger, _Ledger.ADDRESS, address)
            code.store(ledger, _Ledger.START, start)
        code.builder.ret(code.constant(0).llvm)
        return code.builder.function

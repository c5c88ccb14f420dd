"""Code for the checked mode, in which every load and store is tested against its buffer."""

from __future__ import annotations

import functools
from typing import Any

from llvmlite import ir

from sporule_compiler.codegen.code import Code, Operand, Register, llvm_type
from sporule_runtime.checking import SYMBOL, BoundsTable
from sporule_runtime.dtypes import BOOL, INT64, DType

_FARTHEST = 1 << 62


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
        value = self.unify(value)[0]
        place = self._made_safe(address, index, value.dtype.itemsize, value.width, mask)
        super().store(*place, value, mask)

    def _made_safe(
        self, address: Register, index: Operand, size: int, width: int, mask: Register | None
    ) -> tuple[Register, Register]:
        index = self.unify(index)[0]
        first, last = index, index + (width - 1)
        if index.width > 1 or mask is not None:
            lanes = index if index.width > 1 else index + self.lane_numbers(width)
            far = _FARTHEST // size
            first = self._across("smin", lanes if mask is None else self.select(mask, lanes, far))
            last = self._across("smax", lanes if mask is None else self.select(mask, lanes, -far))
        words = address, address + first * size, address + (last + 1) * size
        result = self.builder.call(self._guard, [word.llvm for word in words])
        is_safe = address.holding(result).differs(0)
        dump = self._address_of_table() + 8 * BoundsTable.DUMP
        return self.select(is_safe, address, dump), self.select(is_safe, index, 0)

    def _across(self, kind: str, lanes: Register) -> Register:
        name = f"llvm.vector.reduce.{kind}.v{lanes.width}i64"
        return Register(self, self.declared(name, llvm_type(INT64), [lanes.llvm]), INT64)

    def _address_of_table(self) -> Register:
        module, word = self.builder.module, llvm_type(INT64)
        table = module.globals.get(SYMBOL) or ir.GlobalVariable(module, word, SYMBOL)
        return Register(self, table.ptrtoint(word), INT64)

    @functools.cached_property
    def _guard(self) -> Any:
        """A function of an address and a span of bytes, which gives 0 if they are out of bounds."""
        code, (address, start, end), _ = self.new_function("guard", 3)
        code.builder.function.attributes.add("noinline")
        table = Register(code, self._address_of_table().llvm, INT64)
        with code.when(start >= end):
            code.builder.ret(code.constant(1).llvm)
        with code.loop(0, code.load(table, BoundsTable.COUNT)) as number:
            span = number * 3 + BoundsTable.SPANS
            base, low, high = (code.load(table, span + n) for n in range(3))
            with code.when((base <= address) & (address < high) & (low <= start) & (end <= high)):
                code.builder.ret(code.constant(1).llvm)
        with code.when(code.replace(table, BoundsTable.END, 0, end | end.equals(0).to(INT64))):
            code.store(table, BoundsTable.ADDRESS, address)
            code.store(table, BoundsTable.START, start)
        code.builder.ret(code.constant(0).llvm)
        return code.builder.function

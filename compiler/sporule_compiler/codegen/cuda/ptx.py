"""Compiles kernels to PTX with Numba, and assembles that. Neither step needs a driver."""

from __future__ import annotations

import functools
import re
import threading
import warnings
from collections.abc import Sequence
from importlib import metadata
from typing import Any

import numpy as np
from llvmlite import ir

from sporule_compiler.codegen import routines
from sporule_compiler.codegen.code import Operand, Register, llvm_type
from sporule_compiler.codegen.cuda.code import WARP, DeviceCode, DeviceKernel
from sporule_compiler.codegen.target import Target
from sporule_runtime import system
from sporule_runtime.abi import THREADS
from sporule_runtime.dtypes import FLOAT16, FLOAT32, INT32, INT64, UINT16, UINT32, DType

Capability = tuple[int, int]

_GLOBAL, _SHARED = 1, 3
_CONSTRAINTS = {UINT16: "h", UINT32: "r", FLOAT32: "f"}
_lock = threading.Lock()


class _PtxCode(DeviceCode):
    """NVVM reads the IR of LLVM 7: pointers have types, and there is no `fneg` and no `half`."""

    def __init__(self, builder: Any, shared_bytes: int) -> None:
        super().__init__(builder, Target("nvptx64", "", frozenset()))
        self.thread_index, self.block_index = (
            Register(self, self.declared(name, llvm_type(UINT32), []), UINT32).to(INT64)
            for name in ("llvm.nvvm.read.ptx.sreg.tid.x", "llvm.nvvm.read.ptx.sreg.ctaid.x")
        )
        if shared_bytes:
            kind = ir.ArrayType(ir.IntType(8), shared_bytes)
            self._shared = memory = ir.GlobalVariable(builder.module, kind, "shared", _SHARED)
            memory.linkage, memory.align, memory.initializer = "internal", 16, kind(ir.Undefined)

    def pointer(self, address: Register, dtype: DType, width: int, shared: bool = False) -> Any:
        kind = llvm_type(dtype, width)
        if not shared:
            return self.builder.inttoptr(address.llvm, kind.as_pointer(_GLOBAL))
        place = self.builder.gep(self._shared, [ir.IntType(32)(0), address.llvm], inbounds=True)
        return self.builder.bitcast(place, kind.as_pointer(_SHARED))

    def barrier(self) -> None:
        self.declared("llvm.nvvm.barrier0", ir.VoidType(), [])

    def _assembly(self, text: str, dtype: DType, count: int, *operands: Register) -> Register:
        """An instruction with `count` results."""
        kind = llvm_type(dtype) if count == 1 else ir.LiteralStructType([llvm_type(dtype)] * count)
        signature = ir.FunctionType(kind, [operand.llvm.type for operand in operands])
        letters = [f"={_CONSTRAINTS[dtype]}"] * count + [_CONSTRAINTS[x.dtype] for x in operands]
        # What a warp does together must not be moved into a branch, or out of one.
        collective = ".sync" in text
        assembly = ir.InlineAsm(signature, text, ",".join(letters), side_effect=collective)
        arguments = [operand.llvm for operand in operands]
        result = self.builder.call(assembly, arguments, attrs=["convergent"] if collective else [])
        parts = [
            self.builder.extract_value(result, n) if count > 1 else result for n in range(count)
        ]
        return self.vector([Register(self, part, dtype) for part in parts])

    def swap_word(self, word: Register, distance: Register) -> Register:
        text = f"shfl.sync.bfly.b32 $0, $1, $2, {WARP - 1}, 0xffffffff;"
        return self._assembly(text, UINT32, 1, word, distance.to(UINT32))

    def multiply_fragments(
        self, dtype: DType, left: Sequence[Register], right: Sequence[Register], sums: Register
    ) -> Register:
        half = "f16" if dtype == FLOAT16 else "bf16"
        text = (
            f"mma.sync.aligned.m16n8k16.row.col.f32.{half}.{half}.f32 "
            "{$0, $1, $2, $3}, {$4, $5, $6, $7}, {$8, $9}, {$10, $11, $12, $13};"
        )
        return self._assembly(text, FLOAT32, 4, *left, *right, *sums.lanes())

    def from_float16(self, bits: Register) -> Register:
        return self.by_lane(lambda x: self._assembly("cvt.f32.f16 $0, $1;", FLOAT32, 1, x), bits)

    def to_float16(self, x: Register) -> Register:
        return self.by_lane(lambda x: self._assembly("cvt.rn.f16.f32 $0, $1;", UINT16, 1, x), x)

    def binary(self, instruction: str, a: Register, b: Register) -> Register:
        # A product with an explicit rounding is never fused with a sum, so a value has the same
        # bits in every kernel. NVVM's own `frem` divides and truncates, which is inexact.
        if instruction == "fmul":
            return self.library_call("fmul_rn" if a.dtype == FLOAT32 else "dmul_rn", a, b)
        if instruction == "frem":
            return self.function("fmod", a, b)
        return super().binary(instruction, a, b)

    def negate(self, x: Register) -> Register:
        bits = x.bits_as(INT32 if x.dtype == FLOAT32 else INT64)
        return (bits ^ 1 << 8 * x.dtype.itemsize - 1).bits_as(x.dtype)

    def function(self, name: str, *operands: Operand) -> Register:
        unified = self.unify(*operands)
        return self.library_call(f"{name}f" if unified[0].dtype == FLOAT32 else name, *unified)

    def library_call(self, name: str, *operands: Register) -> Register:
        return super().library_call(f"__nv_{name}", *operands)

    def _keep_as_written(self, jump: Any) -> None:
        """Here unrolling hides latency, so NVVM may decide."""


def ptx_of(kernel: DeviceKernel, words: int, capability: Capability, name: str = "kernel") -> str:
    """A kernel is a Numba CUDA function of a tuple of words, whose body is one intrinsic."""
    with _lock, system.deferring_signals(), warnings.catch_warnings():
        # numba-cuda 0.30 uses a name that NumPy 2.5 removed, and units that it deprecates.
        warnings.simplefilter("ignore", DeprecationWarning)
        vars(np).setdefault("row_stack", np.vstack)
        from numba import cuda
        from numba.cuda import types
        from numba.cuda.extending import intrinsic

        def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            code = _PtxCode(builder, kernel.shared_bytes)
            parts = (builder.extract_value(arguments[0], number) for number in range(words))
            kernel.emit_entry(code, [Register(code, part, INT64) for part in parts])
            return context.get_dummy_value()

        signature = types.void(types.UniTuple(types.int64, words))
        body = intrinsic(lambda context, given: (signature, lower))

        def function(given: Any) -> None:
            body(given)

        function.__name__ = function.__qualname__ = name
        return cuda.compile_ptx(function, signature, cc=capability, launch_bounds=THREADS)[0]


def assemble(ptx: str, capability: Capability) -> bytes:
    """A driver refuses PTX that is newer than itself, so it is given machine code."""
    from cuda.core import Linker, LinkerOptions, ObjectCode

    options = LinkerOptions(arch="sm_{}{}".format(*capability))
    return bytes(Linker(ObjectCode.from_ptx(ptx.encode()), options=options).link("cubin").code)


@functools.cache
def _versions() -> str:
    return metadata.version("numba-cuda")


def cubin_of(kernel: DeviceKernel, words: int, capability: Capability) -> tuple[bytes, bytes]:
    """The kernel's symbol and its machine code, from the disk cache if they are there."""

    def build(name: str) -> bytes:
        ptx = ptx_of(kernel, words, capability, name)
        (symbol,) = re.findall(r"\.entry (\w+)", ptx)
        return bytes(symbol.encode() + b"\0" + assemble(ptx, capability))

    symbol, _, cubin = routines.cached(kernel, f"{capability} {_versions()}", build).partition(
        b"\0"
    )
    return symbol, cubin

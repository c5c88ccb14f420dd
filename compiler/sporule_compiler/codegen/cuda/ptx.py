"""Compiles kernels to PTX with Numba, and assembles that. Neither step needs a driver."""

from __future__ import annotations

import contextlib
import functools
import re
import threading
import warnings
from collections.abc import Iterator, Sequence
from importlib import metadata
from typing import Any

import numpy as np
from llvmlite import ir

from sporule_compiler.codegen import routines
from sporule_compiler.codegen.code import Operand, Register, llvm_type
from sporule_compiler.codegen.cuda.code import CHUNK, WARP, DeviceCode
from sporule_compiler.codegen.cuda.kernels import Entry
from sporule_compiler.codegen.target import Target
from sporule_runtime import system
from sporule_runtime.abi import THREADS
from sporule_runtime.dtypes import (
    BFLOAT16,
    FLOAT16,
    FLOAT32,
    INT8,
    INT32,
    INT64,
    UINT16,
    UINT32,
    DType,
)

Capability = tuple[int, int]

_GLOBAL, _SHARED = 1, 3
_CONSTRAINTS = {UINT16: "h", INT32: "r", UINT32: "r", INT64: "l", FLOAT32: "f"}
# For each type of factor, the depth of `mma` and its types.
_PRODUCTS = {
    FLOAT16: (16, "f32.f16.f16.f32"),
    BFLOAT16: (16, "f32.bf16.bf16.f32"),
    FLOAT32: (8, "f32.tf32.tf32.f32"),
    INT8: (32, "s32.s8.s8.s32"),
}
_TOOLS = "numba.cuda|cuda.core|nvidia.(nvjitlink|nvvm|cuda.nvrtc)"
_lock = threading.Lock()


class PtxCode(DeviceCode):
    """NVVM reads the IR of LLVM 7: pointers have types, and there is no `fneg` and no `half`."""

    def __init__(self, builder: Any, shared_bytes: int) -> None:
        super().__init__(builder, Target("nvptx64", "", frozenset()))
        self.thread_index, self.block_index, self.block_count = (
            Register(self, self.declared(name, llvm_type(UINT32), []), UINT32).to(INT64)
            for name in (f"llvm.nvvm.read.ptx.sreg.{x}.x" for x in ("tid", "ctaid", "nctaid"))
        )
        if shared_bytes:
            # The launch gives its size, as only such memory may pass 48 KiB.
            kind = ir.ArrayType(ir.IntType(8), 0)
            self._shared = ir.GlobalVariable(builder.module, kind, "shared", _SHARED)
            self._shared.linkage, self._shared.align = "external", 128

    def pointer(self, address: Register, dtype: DType, width: int, shared: bool = False) -> Any:
        kind = llvm_type(dtype, width)
        if not shared:
            return self.builder.inttoptr(address.llvm, kind.as_pointer(_GLOBAL))
        place = self.builder.gep(self._shared, [ir.IntType(32)(0), address.llvm], inbounds=True)
        return self.builder.bitcast(place, kind.as_pointer(_SHARED))

    def barrier(self) -> None:
        self.declared("llvm.nvvm.barrier0", ir.VoidType(), [])

    def _call(self, text: str, dtype: DType, count: int, operands: Sequence[Register]) -> Any:
        scalar = llvm_type(dtype)
        kind = {0: ir.VoidType(), 1: scalar}.get(count) or ir.LiteralStructType([scalar] * count)
        arguments = [operand.llvm for operand in operands]
        letters = [f"={_CONSTRAINTS[dtype]}"] * count + [_CONSTRAINTS[x.dtype] for x in operands]
        touches_memory = text.startswith(("cp.async", "ldmatrix"))
        # What a warp does together must not be moved into a branch, or out of one.
        collective = ".sync" in text
        assembly = ir.InlineAsm(
            ir.FunctionType(kind, [argument.type for argument in arguments]),
            text,
            ",".join([*letters, *["~{memory}"] * touches_memory]),
            side_effect=collective or touches_memory,
        )
        return self.builder.call(assembly, arguments, attrs=["convergent"] if collective else [])

    def _assembly(self, text: str, dtype: DType, count: int, *operands: Register) -> Register:
        """An instruction with `count` results."""
        result = self._call(text, dtype, count, operands)
        parts = [
            self.builder.extract_value(result, n) if count > 1 else result for n in range(count)
        ]
        return self.vector([Register(self, part, dtype) for part in parts])

    def _in_shared(self, at: Register) -> Register:
        start = Register(self, self.builder.ptrtoint(self._shared, llvm_type(INT64)), INT64)
        return start.to(INT32) + at.to(INT32)

    def load_matrices(self, at: Register, transposed: bool) -> Register:
        text = f"ldmatrix.sync.aligned.m8n8.x4{'.trans' * transposed}.shared.b16 "
        return self._assembly(text + "{$0, $1, $2, $3}, [$4];", UINT32, 4, self._in_shared(at))

    def to_tf32(self, word: Register) -> Register:
        return self._assembly("cvt.rna.tf32.f32 $0, $1;", UINT32, 1, word.bits_as(FLOAT32))

    def start_copy(self, at: Register, source: Register, nbytes: Register) -> None:
        text = f"cp.async.cg.shared.global [$0], [$1], {CHUNK}, $2;"
        self._call(text, UINT32, 0, [self._in_shared(at), source, nbytes.to(INT32)])

    def commit_copies(self) -> None:
        self._call("cp.async.commit_group;", UINT32, 0, [])

    def await_copies(self, pending: int) -> None:
        self._call(f"cp.async.wait_group {pending};", UINT32, 0, [])

    def swap_word(self, word: Register, distance: Register) -> Register:
        text = f"shfl.sync.bfly.b32 $0, $1, $2, {WARP - 1}, 0xffffffff;"
        return self._assembly(text, UINT32, 1, word, distance.to(UINT32))

    def multiply_fragments(
        self, dtype: DType, left: Sequence[Register], right: Sequence[Register], sums: Register
    ) -> Register:
        depth, types = _PRODUCTS[dtype]
        text = (
            f"mma.sync.aligned.m16n8k{depth}.row.col.{types} "
            "{$0, $1, $2, $3}, {$4, $5, $6, $7}, {$8, $9}, {$10, $11, $12, $13};"
        )
        return self._assembly(text, sums.dtype, 4, *left, *right, *sums.lanes())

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
        """Here unrolling hides latency, so NVVM may decide, unless told not to."""
        self._last_jump = jump

    @contextlib.contextmanager
    def rolled_loop(self, start: Operand, stop: Operand, step: Operand = 1) -> Iterator[Register]:
        with self.loop(start, stop, step) as position:
            yield position
        self._hint(self._last_jump, "llvm.loop.unroll.disable")

    def afresh(self, index: Register) -> Register:
        narrow = index.to(UINT32).llvm
        kind = ir.FunctionType(narrow.type, [narrow.type])
        moved = self.builder.asm(kind, "mov.b32 $0, $1;", "=r,r", [narrow], side_effect=True)
        return Register(self, moved, UINT32).to(index.dtype)


@contextlib.contextmanager
def compiling() -> Iterator[None]:
    with _lock, system.deferring_signals(), warnings.catch_warnings():
        # numba-cuda 0.30 uses a name that NumPy 2.5 removed, and units that it deprecates.
        warnings.simplefilter("ignore", DeprecationWarning)
        vars(np).setdefault("row_stack", np.vstack)
        yield


def words_in(code: PtxCode, given: Any) -> list[Register]:
    """The members of a Numba tuple."""
    members = (code.builder.extract_value(given, n) for n in range(given.type.count))
    return [Register(code, member, INT64) for member in members]


def ptx_of(entry: Entry, capability: Capability, name: str = "kernel") -> str:
    """A kernel is a Numba CUDA function of a tuple of words, whose body is one intrinsic."""
    with compiling():
        from numba import cuda
        from numba.cuda import types
        from numba.cuda.extending import intrinsic

        def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            code = PtxCode(builder, entry.kernel.shared_bytes)
            entry.emit(code, words_in(code, arguments[0]))
            return context.get_dummy_value()

        signature = types.void(types.UniTuple(types.int64, entry.parameters))
        body = intrinsic(lambda context, given: (signature, lower))

        def function(given: Any) -> None:
            body(given)

        function.__name__ = function.__qualname__ = name
        bounds = (THREADS, 2) if entry.kernel.is_large else THREADS
        return cuda.compile_ptx(function, signature, cc=capability, launch_bounds=bounds)[0]


def assemble(ptx: str, capability: Capability) -> bytes:
    """A driver refuses PTX that is newer than itself, so it is given machine code."""
    from cuda.core import Linker, LinkerOptions, ObjectCode

    options = LinkerOptions(arch="sm_{}{}".format(*capability))
    return bytes(Linker(ObjectCode.from_ptx(ptx.encode()), options=options).link("cubin").code)


@functools.cache
def _versions() -> list[tuple[str, str]]:
    """Of the packages that compile and assemble. Installs differ in which they have."""
    names = ((x.name or "", x) for x in metadata.distributions())
    return sorted((name, x.version) for name, x in names if re.match(_TOOLS, name))


def symbol_and_cubin(ptx: str, capability: Capability) -> tuple[bytes, bytes]:
    (symbol,) = re.findall(r"\.entry (\w+)", ptx)
    return symbol.encode(), assemble(ptx, capability)


def cubin_of(entry: Entry, capability: Capability) -> tuple[bytes, bytes]:
    """The kernel's symbol and its machine code, from the disk cache if they are there."""

    def build(name: str) -> bytes:
        name = name.replace(type(entry).__name__, type(entry.kernel).__name__)
        return b"\0".join(symbol_and_cubin(ptx_of(entry, capability, name), capability))

    symbol, _, cubin = routines.cached(entry, f"{capability} {_versions()}", build).partition(b"\0")
    return symbol, cubin

"""The instructions that add a few narrow products to each 32-bit lane."""

from __future__ import annotations

from llvmlite import ir

from sporule_compiler.codegen.code import Register, llvm_type
from sporule_compiler.codegen.target import Target
from sporule_compiler.primitives.quantized import LINES
from sporule_runtime.dtypes import BFLOAT16, FLOAT32, INT8, INT16, INT32, DType

# For each width of x86's vectors: the feature that has VNNI, and the older instructions' names.
_VNNI = {64: "avx512vnni", 32: "avxvnni"}
_X86 = {
    64: ("avx512bw", "avx512.pmaddubs.w.512", "avx512.pmaddw.d.512"),
    32: ("avx2", "avx2.pmadd.ub.sw", "avx2.pmadd.wd"),
    16: ("ssse3", "ssse3.pmadd.ub.sw.128", "sse2.pmadd.wd"),
}


def _intrinsic(name: str, dtype: DType, *operands: Register) -> Register:
    code, width = operands[0].code, operands[0].nbytes // dtype.itemsize
    result = code.declared(f"llvm.{name}", llvm_type(dtype, width), [x.llvm for x in operands])
    return Register(code, result, dtype, width)


class IntegerDot:
    """Adds four products of bytes to each lane, in the target's quickest way.

    Codes are unsigned, so a sum starts from an `offset` that takes their zero point out again. With
    no dot instruction, `LINES` lines of codes are summed in the 16-bit halves of each lane. The
    terms are rounded so that those sums fit, and so every way is exact.
    """

    def __init__(self, target: Target, bits: int) -> None:
        self.bits, features = bits, target.features
        feature, *names = _X86[target.vector_bytes]
        self._x86_names = names if feature in features else None
        self._has_vnni, self._has_sdot = (
            _VNNI.get(target.vector_bytes) in features,
            "dotprod" in features,
        )
        self._sums_halves = not (self._has_vnni or self._has_sdot)
        # The lines of a block that go into one sum.
        self.lines = LINES if self._sums_halves else bits
        # `sdot` takes both factors as signed.
        self._flips = bits == 8 and self._has_sdot

    def codes(self, stored: Register, shift: int) -> Register:
        if self.bits == 4:
            return stored >> shift & 0x0F0F0F0F
        return stored ^ 0x80808080 if self._flips else stored

    def offset(self, terms: Register) -> Register:
        """The word that the sums start from, given their terms in int32."""
        totals = terms.fold(Register.__add__, 4) * (0 if self._flips else -(1 << self.bits - 1))
        pairs = totals.shuffle([0, 2]) + totals.shuffle([1, 3])
        return pairs.to(INT16).bits_as(INT32) if self._sums_halves else pairs.fold(Register.__add__)

    def add(self, sums: Register, codes: Register, terms: Register) -> Register:
        if self._has_vnni:
            return _intrinsic(f"x86.avx512.vpdpbusd.{8 * sums.nbytes}", INT32, sums, codes, terms)
        factors = codes.bits_as(INT8), terms.bits_as(INT8)
        if self._has_sdot:
            return _intrinsic("aarch64.neon.sdot.v4i32.v16i8", INT32, sums, *factors)
        if self._x86_names:
            pairs = _intrinsic(f"x86.{self._x86_names[0]}", INT16, *factors)
        else:
            a, b = codes.bits_as(INT16), terms.bits_as(INT16)
            pairs = (a & 0xFF) * (b << 8 >> 8) + (a >> 8 & 0xFF) * (b >> 8)
        return (sums.bits_as(INT16) + pairs).bits_as(INT32)

    def total(self, sums: Register) -> Register:
        if not self._sums_halves:
            return sums
        if not self._x86_names:
            return (sums << 16 >> 16) + (sums >> 16)
        ones = sums.code.constant(1, INT16).splat(2 * sums.width)
        return _intrinsic(f"x86.{self._x86_names[1]}", INT32, sums.bits_as(INT16), ones)


class _Bfloat(ir.Type):  # type: ignore[misc]
    """llvmlite has no class for this type of LLVM's."""

    def _to_string(self) -> str:
        return "bfloat"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Bfloat)

    def __hash__(self) -> int:
        return hash(_Bfloat)


def _of_pairs(name: str, sums: Register, a: Register, b: Register) -> Register:
    kind, code = ir.VectorType(_Bfloat(), sums.nbytes // BFLOAT16.itemsize), sums.code
    factors = [code.builder.bitcast(x.llvm, kind) for x in (a, b)]
    return sums.holding(code.declared(f"llvm.{name}", sums.llvm.type, [sums.llvm, *factors]))


def add_pair_products(sums: Register, a: Register, b: Register) -> Register:
    """Add two products to each lane. The words of `a` and `b` are pairs of bfloat16."""
    assert sums.dtype == FLOAT32
    target, a, half = sums.code.target, a.splat(sums.width), sums.width // 2
    if sums.nbytes > target.vector_bytes:
        parts = (range(half), range(half, 2 * half))
        low, high = (add_pair_products(*(x.shuffle(n) for x in (sums, a, b))) for n in parts)
        return low.shuffle(range(sums.width), high)
    if target.is_arm:
        return _of_pairs("aarch64.neon.bfdot.v4f32.v8bf16", sums, a, b)
    return _of_pairs(f"x86.avx512bf16.dpbf16ps.{8 * sums.nbytes}", sums, a, b)


def add_square_products(sums: Register, a: Register, b: Register) -> Register:
    """ARM's `bfmmla`, on two rows of four terms and two such columns. `sums` is two by two.

    Each lane gets the bits that two `add_pair_products` would give it.
    """
    return _of_pairs("aarch64.neon.bfmmla", sums, a, b)

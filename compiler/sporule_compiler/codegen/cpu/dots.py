"""The instructions that add a few narrow products to each 32-bit lane."""

from __future__ import annotations

from collections.abc import Callable

from llvmlite import ir

from sporule_compiler.codegen.code import Register, llvm_type
from sporule_compiler.codegen.target import Target
from sporule_runtime.dtypes import BFLOAT16, FLOAT32, INT8, INT16, INT32, UINT16, DType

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
    """Multiplies vectors of stored codes by a word of terms, in the target's quickest way.

    Codes are unsigned, so a sum starts from an `offset` that takes their zero point out again.
    Every way is exact, so all give the same bits.
    """

    def __init__(self, target: Target, bits: int) -> None:
        self.bits, features, width = bits, target.features, target.vector_bytes
        feature, *self._names = _X86[width]
        self._is_x86, self.zero_point = feature in features, 1 << bits - 1
        self.add: Callable[[Register, Register, Register], Register]
        if _VNNI.get(width) in features:
            self.add, self.term, self.sum = self._add_by_vnni, INT8, INT32
        elif "dotprod" in features:
            self.add, self.term, self.sum = self._add_by_sdot, INT8, INT32
        elif self._is_x86 and bits == 4:
            # A block's sums fit 16 bits. With codes of 8 bits, even a pair would saturate.
            self.add, self.term, self.sum = self._add_bytes, INT8, INT16
        else:
            self.add, self.term, self.sum = self._add_halves, INT16, INT32
        # A stored vector gives one vector of codes, each as wide as a term, for each of these.
        self.shifts = range(0, 8 * self.term.itemsize, bits)
        self._flips = bits == 8 and "dotprod" in features
        self.zero_point *= not self._flips

    def codes(self, stored: Register, shift: int) -> Register:
        mask = ((1 << self.bits) - 1) * (0x0101 if self.term == INT8 else 1)
        halves = stored.bits_as(UINT16)
        return (halves ^ 0x8080 if self._flips else halves >> shift & mask).bits_as(INT32)

    def order(self) -> list[int]:
        """A block's terms, in the order in which they meet their codes."""
        return [
            16 * (shift % 8 // 4) + 4 * group + byte + shift // 8
            for group in range(self.bits)
            for shift in self.shifts
            for byte in range(0, 4, self.term.itemsize)
        ]

    def offset(self, terms: Register) -> Register:
        """The word that the sums start from, for a block's int32 terms in their `order`."""
        totals = terms.fold(Register.__add__, 4).to(self.sum) * -self.zero_point
        pairs = totals.shuffle([0, 2]) + totals.shuffle([1, 3])
        return pairs.bits_as(INT32) if self.sum == INT16 else pairs.fold(Register.__add__)

    def total(self, sums: Register) -> Register:
        if self.sum == INT32:
            return sums
        return self._pair_products(sums, sums.code.constant(0x10001, INT32).splat(sums.width))

    def _add_by_vnni(self, sums: Register, codes: Register, terms: Register) -> Register:
        return _intrinsic(f"x86.avx512.vpdpbusd.{8 * sums.nbytes}", INT32, sums, codes, terms)

    def _add_by_sdot(self, sums: Register, codes: Register, terms: Register) -> Register:
        factors = codes.bits_as(INT8), terms.bits_as(INT8)
        return _intrinsic("aarch64.neon.sdot.v4i32.v16i8", INT32, sums, *factors)

    def _add_bytes(self, sums: Register, codes: Register, terms: Register) -> Register:
        pairs = _intrinsic(f"x86.{self._names[0]}", INT16, codes.bits_as(INT8), terms.bits_as(INT8))
        return (sums.bits_as(INT16) + pairs).bits_as(INT32)

    def _add_halves(self, sums: Register, codes: Register, terms: Register) -> Register:
        return sums + self._pair_products(codes, terms)

    def _pair_products(self, a: Register, b: Register) -> Register:
        if self._is_x86:
            return _intrinsic(f"x86.{self._names[1]}", INT32, a.bits_as(INT16), b.bits_as(INT16))
        return (a << 16 >> 16) * (b << 16 >> 16) + (a >> 16) * (b >> 16)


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

"""Each inline instruction alone, against NVIDIA's layouts. Nothing here follows our kernels.

A layout is given twice. One is a formula of rows and columns, in the terms of the PTX manual. The
other is the shape and strides that CUTLASS 4.2 has in `cute/atom/mma_traits_sm80.hpp` and
`copy_traits_sm75.hpp`. The two must agree, and the simulator or the card with both.
The spellings are those of CUTLASS's `cute/arch`, and of CUDA's `crt/mma.h`, `cuda_fp16.hpp` and
`sm_30_intrinsics.hpp`.
"""

import inspect
import re
from dataclasses import dataclass

import numpy as np
import pytest

from sporule_compiler.codegen.cuda import loading, ptx
from sporule_compiler.codegen.cuda.kernels import DeviceKernel, Entry
from sporule_runtime.abi import THREADS
from sporule_runtime.cuda.device import Allocation, Call
from sporule_runtime.cuda.simulator import Simulator
from sporule_runtime.dtypes import BFLOAT16, FLOAT16, FLOAT32, INT8, INT32, INT64, UINT16, UINT32

WARPS = THREADS // 32
LANE = np.arange(32)[:, None]
GROUP, MEMBER = LANE >> 2, LANE % 4
TF32_BITS = np.uint32(0xFFFFE000)


@dataclass(frozen=True, repr=False)
class Probe(DeviceKernel):
    """Each thread gives its words to `body`, with their address, and stores the words it gets."""

    body: object
    count: int
    settings: tuple
    shared_bytes = THREADS * 64

    def __repr__(self):
        # The cache knows nothing of this file.
        source = inspect.getsource(Probe) + inspect.getsource(self.body)
        return f"Probe({source!r}, {self.count}, {self.settings})"

    def emit(self, code, words):
        thread = code.block_index * THREADS + code.thread_index
        source, target = words.take() + thread * 4 * self.count, words.take()
        given = [code.read(source + 4 * n, UINT32) for n in range(self.count)]
        results = self.body(code, given, source, *self.settings)
        for n, word in enumerate(results):
            code.write(target + (thread * len(results) + n) * 4, word.bits_as(UINT32))


def run(device, body, given, results, *settings):
    """`given` has a row for each thread, and the result has a row of so many words."""
    given = np.ascontiguousarray(given).view(np.uint32)
    found = np.empty((len(given), results), np.uint32)
    device.enter()
    function = loading.function_on(device, Entry(Probe(body, given.shape[1], settings), 2))
    source, target = Allocation(device, given.nbytes), Allocation(device, found.nbytes)
    device.upload(source.pointer, given.ctypes.data, given.nbytes)
    words = np.array([device.status, device.status, source.pointer, target.pointer])
    pointers = words.ctypes.data + 8 * np.arange(len(words))
    device.launch(Call(function, (len(given) // THREADS, 1, 1), pointers.ctypes.data))
    device.download(found.ctypes.data, target.pointer, found.nbytes)
    return found


def random_words(count):
    return np.random.default_rng(0).integers(1 << 32, size=(THREADS, count), dtype=np.uint32)


def cute(shape, strides):
    """A CuTe layout as a table of lanes by values. Its first axis is the quickest."""
    offsets = np.dot(strides, np.unravel_index(np.arange(np.prod(shape)), shape, order="F"))
    return offsets.reshape(-1, 32).T


def fragments(itemsize):
    """The row and the column of element `i` of each lane, in the left factor and in the right."""
    i = np.arange(16 // itemsize)
    j = i[: len(i) // 2]
    match itemsize:
        case 1:  # m16n8k32
            left = GROUP + 8 * (i // 4 % 2), MEMBER * 4 + (i & 3) + 16 * (i >= 8)
            return left, (MEMBER * 4 + (j & 3) + 16 * (j >= 4), GROUP)
        case 2:  # m16n8k16
            left = GROUP + 8 * (i // 2 % 2), MEMBER * 2 + (i & 1) + 8 * (i >= 4)
            return left, (MEMBER * 2 + (j & 1) + 8 * (j >= 2), GROUP)
        case 4:  # m16n8k8
            return (GROUP + 8 * (i % 2), MEMBER + 4 * (i >= 2)), (MEMBER + 4 * j, GROUP)


SUMS = GROUP + 8 * (np.arange(4) >= 2), MEMBER * 2 + (np.arange(4) & 1)


def matrix_elements(transposed):
    """For each half of each lane's four words: the lane that names its row, and its column."""
    matrix, half = divmod(np.arange(8), 2)
    row, column = (MEMBER * 2 + half, GROUP) if transposed else (GROUP, MEMBER * 2 + half)
    return matrix * 8 + row, column


@pytest.mark.parametrize(
    ("itemsize", "left", "right"),
    [
        (1, cute((4, 8, 4, 2, 2), (64, 1, 16, 8, 256)), cute((4, 8, 4, 2), (32, 1, 8, 128))),
        (2, cute((4, 8, 2, 2, 2), (32, 1, 16, 8, 128)), cute((4, 8, 2, 2), (16, 1, 8, 64))),
        (4, cute((4, 8, 2, 2), (16, 1, 8, 64)), cute((4, 8, 2), (8, 1, 32))),
    ],
)
def test_the_formulas_of_mma_are_the_layouts_of_cutlass(itemsize, left, right):
    (row, term), (right_term, column) = fragments(itemsize)
    np.testing.assert_array_equal(row + 16 * term, left)
    np.testing.assert_array_equal(column + 8 * right_term, right)
    np.testing.assert_array_equal(SUMS[0] + 16 * SUMS[1], cute((4, 8, 2, 2), (32, 1, 16, 8)))


@pytest.mark.parametrize(
    ("transposed", "bits"),
    [
        (False, cute((32, 32, 4), (32, 1, 1024))),
        (True, cute((4, 8, 16, 2, 4), (256, 16, 1, 128, 1024))),
    ],
)
def test_the_formulas_of_ldmatrix_are_the_layouts_of_cutlass(transposed, bits):
    lane, column = matrix_elements(transposed)
    np.testing.assert_array_equal(lane * 128 + column * 16, bits[:, ::16])


def multiply(code, words, _, dtype):
    sums = code.vector(words[6:]).bits_as(INT32 if dtype == INT8 else FLOAT32)
    return code.multiply_fragments(dtype, words[:4], words[4:6], sums).lanes()


@pytest.mark.parametrize("dtype", [FLOAT16, BFLOAT16, FLOAT32, INT8], ids=str)
def test_mma(device, dtype):
    """The numbers are whole, so the order and the rounding of the sum cannot show."""
    random, depth = np.random.default_rng(0), 32 // dtype.itemsize
    # The factors have all the digits that their type has, or that the sum has room for.
    most = {FLOAT16: (2048, 256), FLOAT32: (2048, 256), BFLOAT16: (256, 256), INT8: (128, 128)}
    left = random.integers(-most[dtype][0], most[dtype][0], (WARPS, 16, depth))
    right = random.integers(-most[dtype][1], most[dtype][1], (WARPS, depth, 8))
    sums, wide = random.integers(-9999, 9999, (WARPS, 16, 8)), INT32 if dtype == INT8 else FLOAT32

    def dealt(matrices, places, kind):
        rows, columns = places
        return matrices[:, rows, columns].reshape(THREADS, -1).astype(kind, "C").view(np.uint32)

    factors = np.hstack([dealt(*x, dtype) for x in zip((left, right), fragments(dtype.itemsize))])
    if dtype == FLOAT32:
        # CUTLASS leaves the low bits of a TF32 undefined, so the instruction must ignore them.
        factors |= random_words(6) & ~TF32_BITS
    found = run(device, multiply, np.hstack([factors, dealt(sums, SUMS, wide)]), 4, dtype)
    np.testing.assert_array_equal(
        found.view(wide), dealt(left @ right + sums, SUMS, wide).view(wide)
    )


def load_rows(code, words, _, transposed):
    code.write(code.thread * 16, code.vector(words[:4]), shared=True)
    code.barrier()
    return code.load_matrices(words[4].to(INT32) * 16, transposed).lanes()


@pytest.mark.parametrize("transposed", [False, True])
def test_ldmatrix(device, transposed):
    rows = np.arange(THREADS * 8, dtype=np.uint16).reshape(THREADS, 8)
    named = np.random.default_rng(0).permutation(THREADS).astype(np.uint32)
    found = run(device, load_rows, np.c_[rows.view(np.uint32), named], 4, transposed)
    lane, column = matrix_elements(transposed)
    expected = rows[named.reshape(WARPS, 32)[:, lane], column]
    np.testing.assert_array_equal(found.view(np.uint16), expected.reshape(THREADS, 8))


def round_to_tf32(code, words, _):
    return [code.to_tf32(words[0])]


def test_cvt_rna_rounds_to_the_nearest_tf32_with_ties_away_from_zero(device):
    special = [0, 0x800000, 0x3F800000, 0x3F802000, 0x3FFFE000, 0x7F7FE000, 0x7FC00000, 0x7FFFE000]
    heads = np.r_[np.uint32(special), random_words(1)[: -len(special), 0] & 0x7F7FE000]
    tails = np.uint32([0, 1, 0xFFF, 0x1000, 0x1001, 0x1FFF])
    words = np.r_[(heads[:, None] | tails).ravel(), np.full(THREADS, 0x7F800000, np.uint32)]
    words = np.r_[words, words | 0x80000000]
    x = words.view(np.float32).astype(np.float64)
    step = 2.0 ** (np.maximum(np.frexp(x)[1], -125) - 11)
    with np.errstate(over="ignore"):
        expected = np.copysign(np.floor(abs(x) / step + 0.5) * step, x).astype(np.float32)
    found = run(device, round_to_tf32, words[:, None], 1)[:, 0] & TF32_BITS
    assert_same_floats(found.view(np.float32), expected)


def assert_same_floats(found, expected):
    """A NaN may be any NaN, but a zero keeps its sign."""
    np.testing.assert_array_equal(found, expected)
    assert (np.signbit(found) == np.signbit(expected))[~np.isnan(expected)].all()


def copy_some_bytes(code, words, source):
    at = code.thread * 16
    code.write(at, code.constant(0xAAAAAAAA, UINT32).splat(4), shared=True)
    code.start_copy(at, source, words[4].to(INT32))
    code.commit_copies()
    code.await_copies(0)
    code.barrier()
    return code.read(at ^ 16 * 33, UINT32, 4, shared=True).lanes()


def test_cp_async_fills_what_it_does_not_read_with_zeros(device):
    words = random_words(8)
    words[:, 4] = np.arange(THREADS) % 17
    expected = words.view(np.uint8)[:, :16] * (np.arange(16) < words[:, 4:5])
    found = run(device, copy_some_bytes, words, 4)
    np.testing.assert_array_equal(found.view(np.uint8), expected[np.arange(THREADS) ^ 33])


def copy_in_groups(code, words, source, groups, pending):
    places = [code.thread * 64 + 16 * n for n in range(4)]
    for at in places:
        code.write(at, code.constant(0, UINT32).splat(4), shared=True)
    for group in groups:
        for n in group:
            code.start_copy(places[n], source + 16 * n, code.constant(16, INT32))
        code.commit_copies()
    code.start_copy(places[3], source + 48, code.constant(16, INT32))
    code.await_copies(pending)
    early = [code.read(at, UINT32, shared=True) for at in places]
    code.commit_copies()
    code.await_copies(0)
    return early + [code.read(at, UINT32, shared=True) for at in places]


@pytest.mark.parametrize(
    ("groups", "pending", "arrived"),
    [
        (((0,), (1,), (2,)), 0, 3),
        (((0,), (1,), (2,)), 1, 2),
        (((0,), (1,), (2,)), 2, 1),
        (((0, 1), (2,)), 1, 2),
        (((0, 1), (2,)), 2, 0),
        # An empty group counts.
        (((0,), (1, 2), ()), 1, 3),
    ],
)
def test_cp_async_waits_for_all_but_the_latest_groups(device, groups, pending, arrived):
    words = random_words(16)
    early, late = np.hsplit(run(device, copy_in_groups, words, 8, groups, pending), 2)
    np.testing.assert_array_equal(late, words[:, ::4])
    np.testing.assert_array_equal(early[:, :arrived], late[:, :arrived])
    if isinstance(device, Simulator):
        # A card may be quicker. The simulator must not be, or it would hide a missing wait.
        assert (early != late)[:, arrived:].all()


def shuffle(code, words, _):
    return [code.swap_word(words[0], code.constant(distance, INT64)) for distance in range(32)]


def test_shfl_bfly(device):
    words = random_words(1)
    expected = words[np.arange(THREADS)[:, None] ^ np.arange(32), 0]
    np.testing.assert_array_equal(run(device, shuffle, words, 32), expected)


def widen(code, words, _):
    return code.from_float16(code.vector(words).to(UINT16)).lanes()


def narrow(code, words, _):
    return code.to_float16(code.vector(words).bits_as(FLOAT32)).to(UINT32).lanes()


@pytest.mark.parametrize("width", [1, 4])
def test_every_float16_widens_exactly(device, width):
    bits = np.arange(1 << 16, dtype=np.uint32).reshape(-1, width)
    found = run(device, widen, bits, width).view(np.float32)
    assert_same_floats(found, bits.astype(np.uint16).view(np.float16).astype(np.float32))


@pytest.mark.parametrize("width", [1, 4])
def test_float16_rounds_to_the_nearest_with_ties_to_even(device, width):
    """Each float16, the tie above it, and the float32 on either side of that tie."""
    exact = np.arange(0x7C00, dtype=np.uint16).view(np.float16).astype(np.float32)
    ties = (exact + np.r_[exact[1:], np.float32(65536)]) / 2
    special = np.resize(np.float32([np.inf, np.nan, 1e30, 1e-30, 1e-45]), 4 * THREADS)
    x = np.r_[exact, ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf), special]
    x = np.r_[x, -x].reshape(-1, width)
    found = run(device, narrow, x, width).astype(np.uint16).view(np.float16)
    with np.errstate(over="ignore"):
        assert_same_floats(found, x.astype(np.float16))


def qualified(instruction):
    """Its name and its qualifiers. Those of `ldmatrix` may come in any order."""
    return sorted(parts) if "ldmatrix" in (parts := instruction.split(".")) else parts


@pytest.mark.parametrize(
    ("body", "count", "settings", "expected"),
    [
        (multiply, 10, [FLOAT16], "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"),
        (multiply, 10, [BFLOAT16], "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32"),
        (multiply, 10, [FLOAT32], "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32"),
        (multiply, 10, [INT8], "mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32"),
        (load_rows, 5, [False], "ldmatrix.sync.aligned.x4.m8n8.shared.b16"),
        (load_rows, 5, [True], "ldmatrix.sync.aligned.x4.trans.m8n8.shared.b16"),
        (round_to_tf32, 1, [], "cvt.rna.tf32.f32"),
        (copy_some_bytes, 8, [], "cp.async.cg.shared.global"),
        (shuffle, 1, [], "shfl.sync.bfly.b32"),
        (widen, 1, [], "cvt.f32.f16"),
        (narrow, 1, [], "cvt.rn.f16.f32"),
    ],
)
def test_a_card_is_given_the_instruction_that_was_simulated(body, count, settings, expected):
    text = ptx.ptx_of(Entry(Probe(body, count, tuple(settings)), 2), (8, 0))
    instructions = re.findall(r"^\s*([a-z][\w.]+)\s+([^;\n]*);", text, re.MULTILINE)
    operands = next(x for name, x in instructions if qualified(name) == qualified(expected))
    # These instructions take an offset in shared memory, and not a generic address.
    assert "cvta.shared" not in text
    if body is shuffle:
        assert operands.endswith(", 31, 0xffffffff")
    if body is multiply:
        # The sums come last, and each operand is the word that the kernel read for it.
        loads = re.findall(r"ld\.global\S+\s+(%\w+), \[%rd\d+\+?(\d*)\]", text)
        words = {register: int(offset or 0) // 4 for register, offset in loads}
        assert [words[x] for x in re.findall(r"%\w+", operands)[4:]] == list(range(10))

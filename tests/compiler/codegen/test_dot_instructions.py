"""Each instruction set's narrow products: run on this host by a model of it, and assembled."""

import re

import llvmlite.binding as llvm
import pytest
from llvmlite import ir

from sporule_compiler.codegen.code import Code, Register
from sporule_compiler.codegen.cpu import dots
from sporule_compiler.codegen.cpu.contraction import MultiplyBlock
from sporule_compiler.codegen.cpu.factors import Factors
from sporule_compiler.codegen.cpu.few_rows import FewRows
from sporule_compiler.codegen.cpu.packing import Packing
from sporule_compiler.codegen.cpu.quantized import QuantizedContraction
from sporule_compiler.codegen.target import Target, host_target
from sporule_runtime.dtypes import BFLOAT16, FLOAT32, INT8, INT16, INT32, INT64, UINT8, UINT32
from tests.fresh_process import run_code
from tests.hosts import narrow_products

X86, ARM = "x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu"
AVX2 = "ssse3 avx avx2 fma f16c"
AVX512 = f"{AVX2} avx512f avx512bw avx512vl"
# The triple, the features, and the instructions that the kernels must hold.
PROCESSORS = {
    "haswell": (X86, AVX2, "vpmaddwd vpmaddubsw"),
    "alderlake": (X86, f"{AVX2} avxvnni", "vpdpbusd"),
    "skylake-avx512": (X86, AVX512, "vpmaddwd vpmaddubsw"),
    "znver4": (X86, f"{AVX512} avx512vnni avx512bf16", "vpdpbusd vdpbf16ps"),
    "cortex-a72": (ARM, "neon", "mla"),
    "neoverse-v1": (ARM, "neon dotprod bf16", "sdot bfdot bfmmla"),
}


def sums_of(products, count):
    first, *others = (products.shuffle(range(n, products.width, count)) for n in range(count))
    return sum(others, first)


def integer_model(name, dtype, *operands):
    """The instructions as their manuals describe them."""
    *sums, a, b = operands
    if "pmaddw" in name or "pmadd.wd" in name:
        return sums_of(a.to(INT32) * b.to(INT32), 2)
    a = a if "sdot" in name else a.bits_as(UINT8)
    products = a.to(INT32) * b.bits_as(INT8).to(INT32)
    if sums:
        return sums[0] + sums_of(products, 4)
    return a.code.lesser(a.code.greater(sums_of(products, 2), -32768), 32767).to(INT16)


def pair_model(name, sums, a, b):
    if "bfmmla" in name:
        for n in (0, 1):
            rows, columns = a.shuffle([n, n, n + 2, n + 2]), b.shuffle([n, n + 2, n, n + 2])
            sums = pair_model("bfdot", sums, rows, columns)
        return sums
    for shift in (0, 16):
        terms = ((x.bits_as(UINT32) << shift & 0xFFFF0000).bits_as(FLOAT32) for x in (a, b))
        sums = sums.code.fma(*terms, sums)
    return sums


def run_as(name):
    """In a new process. LLVM compiles for the host, and splits vectors that are too wide for it."""
    from sporule._core.state import process

    triple, features, _ = PROCESSORS[name]
    target = Target(triple, f"a model on {host_target()}", frozenset(features.split()))
    process.options = process.options._replace(target=target)
    dots._intrinsic, dots._of_pairs, Code.pause = integer_model, pair_model, lambda self: None
    narrow_products.quantized_products()
    if target.multiplies_bfloat16 or name == "skylake-avx512":
        narrow_products.half_products([BFLOAT16])
        narrow_products.half_products_over_two_axes()
        narrow_products.half_convolutions()


@pytest.mark.parametrize(
    "check",
    ["quantized_products", "half_products", "half_products_over_two_axes", "half_convolutions"],
)
def test_on_this_host(check):
    getattr(narrow_products, check)()


@pytest.mark.parametrize("name", PROCESSORS)
def test_on_a_model_of_the_instructions(name):
    run_code(f"from tests.compiler.codegen.test_dot_instructions import run_as; run_as({name!r})")


@pytest.mark.parametrize("name", PROCESSORS)
def test_the_instructions_are_in_the_machine_code(name):
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    triple, features, instructions = PROCESSORS[name]
    target = Target(triple, name, frozenset(features.split()))
    machine = llvm.Target.from_triple(triple).create_target_machine(name, opt=1)
    routines, pairs = (
        [QuantizedContraction(8), QuantizedContraction(4)],
        Factors(BFLOAT16, BFLOAT16),
    )
    if target.multiplies_bfloat16:
        routines += [MultiplyBlock(pairs), FewRows(pairs, Packing.DEPTH)]
    assembly = ""
    for routine in routines:
        module, word = ir.Module(), ir.IntType(64)
        kind = ir.FunctionType(ir.VoidType(), [word] * len(routine.parameters))
        function = ir.Function(module, kind, "routine")
        code = Code(ir.IRBuilder(function.append_basic_block()), target)
        routine.emit(code, *(Register(code, argument, INT64) for argument in function.args))
        code.builder.ret_void()
        parsed = llvm.parse_assembly(str(module))
        parsed.verify()
        assembly += machine.emit_assembly(parsed)
    assert set(instructions.split()) <= set(re.findall(r"\w+", assembly))

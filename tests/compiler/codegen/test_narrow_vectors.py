"""Kernels for other processors: an older x86 can run here, and the others' tile shapes can."""

import re

import llvmlite.binding as llvm
import pytest
from llvmlite import ir

from sporule import grad, jit, nn, ops
from sporule_compiler.codegen import routines
from sporule_compiler.codegen.code import Code, Register
from sporule_compiler.codegen.target import Target, host_target
from sporule_runtime.dtypes import INT64
from tests.fresh_process import run_code

HASWELL = {"avx", "avx2", "bmi", "bmi2", "f16c", "fma", "sse2", "sse3", "sse4.1", "sse4.2", "ssse3"}


@pytest.mark.skipif(not host_target().features >= HASWELL, reason="the host cannot run AVX2 code")
def test_kernels_for_avx2():
    code = """
        from sporule_compiler.codegen.target import host_target
        from tests.compiler.codegen import test_contractions as contractions
        from tests.compiler.schedule import test_fusion_and_memory as fusion
        from tests.compiler.codegen import test_vector_maths as maths

        assert (host_target().vector_bytes, host_target().vector_registers) == (32, 16)
        for name in maths.FUNCTIONS:
            maths.test_units_in_the_last_place(name)
        maths.test_the_kernel_draws_the_bits_of_threefry()
        for name in ("views", "softmax", "layer norm", "product, bias and relu"):
            fusion.test_number_of_kernels(name)
        contractions.test_products_of_sizes_around_every_tile((False, True))
        contractions.test_products_in_other_types("FLOAT16")
        contractions.test_a_convolution_of_unknown_sizes(stride=2)
    """
    features = ",".join(f"+{feature}" for feature in sorted(HASWELL))
    run_code(code, NUMBA_CPU_NAME="haswell", NUMBA_CPU_FEATURES=features)


@pytest.mark.parametrize("feature", ["avx512f", "neon"])
def test_the_tiles_of_other_processors(feature):
    """LLVM still compiles for the host, and splits the vectors that are too wide for it."""
    code = f"""
        from sporule_compiler.codegen import code
        from sporule_compiler.codegen.target import Target, host_target
        from sporule_compiler.pipeline import options

        triple = "x86_64" if {feature!r} == "avx512f" else "aarch64"
        target = Target(triple, f"shapes on {{host_target()}}", frozenset({{{feature!r}}}))
        options.host_target = lambda: target
        # The host may lack that processor's instruction for spinning.
        code.Code.pause = lambda self: None

        from tests.compiler.codegen import test_contractions as contractions
        from tests.compiler.codegen import test_winograd as winograd

        contractions.test_products_of_known_sizes([(3, 5, 7), (3, 7, 19)])
        contractions.test_a_convolution_of_unknown_sizes(stride=1)
        for case in winograd.CASES.values():
            winograd.test_whole_numbers_come_out_exactly(*case)
    """
    run_code(code)


def test_kernels_compile_for_neon():
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    target = Target("aarch64-unknown-linux-gnu", "neoverse-n1", frozenset({"neon"}))
    machine = llvm.Target.from_triple(target.triple).create_target_machine(target.cpu, "+neon")
    layers = nn.Conv2d(4, 4, 3, group=4), nn.Conv2d(4, 5, 3), nn.GELU(), nn.MaxPool2d(2, 2)
    network = nn.SequentialCell(*layers, nn.Flatten(), nn.Softmax())
    jit(grad(lambda x: network(x.astype("float32")) ** 2))(ops.ones((2, 4, 6, 6), "float16"))

    wide = nn.Conv2d(16, 16, 3)
    jit(grad(wide, 0, wide.trainable_params()))(ops.ones((1, 16, 6, 6)))

    # One of each kind, and the latest: other tests may have left thousands.
    compiled = [routine for routine, _ in routines._addresses]
    assembly = ""
    for routine in {*{type(x): x for x in compiled}.values(), *compiled[-30:]}:
        module, word = ir.Module(), ir.IntType(64)
        kind = ir.FunctionType(ir.VoidType(), [word] * len(routine.parameters))
        function = ir.Function(module, kind, "routine")
        code = Code(ir.IRBuilder(function.append_basic_block()), target)
        routine.emit(code, *(Register(code, argument, INT64) for argument in function.args))
        code.builder.ret_void()
        assembly += machine.emit_assembly(llvm.parse_assembly(str(module)))
    assert re.search(r"fmla\s+v\d+\.4s", assembly)

"""Runs some of the compiler's tests again, on kernels built for an older processor."""

import pytest

from sporule_runtime import host
from tests.fresh_process import run_code

HASWELL = {"avx", "avx2", "bmi", "bmi2", "f16c", "fma", "sse2", "sse3", "sse4.1", "sse4.2", "ssse3"}


@pytest.mark.skipif(not host.target().features >= HASWELL, reason="the host cannot run AVX2 code")
def test_kernels_for_avx2():
    code = """
        from sporule_runtime import host
        from tests.compiler import test_contractions as contractions
        from tests.compiler import test_fusion_and_memory as fusion
        from tests.compiler import test_vector_maths as maths

        assert (host.target().vector_bytes, host.target().vector_registers) == (32, 16)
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

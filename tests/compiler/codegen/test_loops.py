"""Loop nests that the CPU does not run one by one in the plain order."""

import numpy as np
import pytest

import sporule as ms
from sporule import Tensor, nn, ops


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.float16, np.int8])
@pytest.mark.parametrize(
    "shape", [(1, 9, 7), (1, 701, 333), (5, 33, 1025), (3, 20011, 6), (2, 0, 9)]
)
def test_a_transpose_reaches_each_element_once(shape, dtype, threads, use_threads):
    use_threads(threads)
    values = np.random.default_rng(0).integers(-50, 50, shape).astype(dtype)
    x, turned = Tensor(values), values.swapaxes(1, 2)
    total = Tensor(turned.copy())
    total += x.swapaxes(1, 2)
    np.testing.assert_array_equal(total.asnumpy(), 2 * turned)
    x.swapaxes(1, 2).add_(total)
    np.testing.assert_array_equal(x.asnumpy(), 3 * values)


def test_small_kernels_of_parameters_share_one_step(tmp_path):
    generator, widths = np.random.default_rng(0), range(3, 24)
    norms = [nn.BatchNorm1d(width + 1) for width in widths]
    network = nn.SequentialCell(
        [x for n, norm in zip(widths, norms) for x in (nn.Dense(n, n + 1), norm)]
    )
    x, compiled = ops.ones((5, 3)), ms.jit(lambda x: network(x))
    for _ in range(2):
        for norm in norms:
            norm.moving_variance.set_data(
                Tensor(generator.uniform(0.5, 2, norm.gamma.shape), ms.float32)
            )
        np.testing.assert_array_equal(compiled(x).asnumpy(), network(x).asnumpy())
    with ms.Profiler(output_path=str(tmp_path)) as profiler:
        compiled(x)
    assert "small kernels" in profiler.table() and "elementwise" not in profiler.table()

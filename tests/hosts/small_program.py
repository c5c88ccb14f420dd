"""Checks a kernel of each kind against NumPy, on two threads, for hosts too slow for the suite.

The argument says what the kernel cache is: `cold` if it is empty, or `warm` after a cold run.
"""

import platform
import sys

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal

import sporule
from sporule import Tensor, nn, ops

random = np.random.default_rng(0)


def normal(*shape):
    return random.standard_normal(shape, np.float32)


def elementwise():
    # Enough to share between threads, with a tail that fills no vector.
    x, y = normal(200_003), normal(200_003)
    fused = sporule.jit(lambda x, y: ops.tanh(x) * y + ops.exp(ops.minimum(x, y)))
    expected = np.tanh(x) * y + np.exp(np.minimum(x, y))
    assert_allclose(fused(Tensor(x), Tensor(y)).asnumpy(), expected, rtol=1e-5, atol=1e-5)
    halves = x.astype(np.float16)
    assert_array_equal((Tensor(halves) * Tensor(halves)).asnumpy(), halves * halves)


def reduction():
    x = normal(301, 1001)
    total = Tensor(x).sum(axis=1).asnumpy()
    assert_allclose(total, x.sum(1, np.float64), rtol=1e-5, atol=1e-4)
    assert_array_equal(Tensor(x[:5]).sum(axis=1).asnumpy(), total[:5])


def product():
    left, right = normal(131, 150), normal(150, 77)
    result = ops.matmul(Tensor(left), Tensor(right)).asnumpy()
    assert_allclose(result, left.astype(np.float64) @ right, rtol=1e-5, atol=1e-4)


def convolution():
    # Few channels take the kernel of products, and many take Winograd's.
    for channels in (3, 16):
        x, weight = normal(2, channels, 13, 11), normal(16, channels, 3, 3)
        windows = sliding_window_view(x.astype(np.float64), (3, 3), (2, 3))
        expected = np.einsum("nchwij,ocij->nohw", windows, weight)
        result = ops.conv2d(Tensor(x), Tensor(weight)).asnumpy()
        assert_allclose(result, expected, rtol=1e-5, atol=1e-4)


def gradient_step():
    x, target, weight, bias = normal(32, 20), normal(32, 5), normal(5, 20), normal(5)
    network = nn.Dense(20, 5, weight_init=Tensor(weight), bias_init=Tensor(bias))
    optimizer = nn.SGD(network.trainable_params(), learning_rate=0.1)
    step = nn.TrainOneStepCell(nn.WithLossCell(network, nn.MSELoss()), optimizer)
    sporule.set_context(mode=sporule.GRAPH_MODE)
    loss = step(Tensor(x), Tensor(target))
    error = x.astype(np.float64) @ weight.T + bias - target
    change = 0.1 * 2 * error / error.size
    assert_allclose(loss.asnumpy(), np.mean(error**2), rtol=1e-5)
    assert_allclose(network.weight.asnumpy(), weight - change.T @ x, rtol=1e-5, atol=1e-6)
    assert_allclose(network.bias.asnumpy(), bias - change.sum(0), rtol=1e-5, atol=1e-6)


def main(start):
    sporule.set_context(runtime_num_threads=2)
    for check in (elementwise, reduction, product, convolution, gradient_step):
        check()
        print(f"{platform.machine()}, {start}: {check.__name__} agrees with NumPy", flush=True)
    compiled = sporule.stats()["kernels_compiled"]
    print(f"{platform.machine()}, {start}: {compiled} kernels compiled")
    assert {"cold": compiled > 0, "warm": compiled == 0 and "numba" not in sys.modules}[start]


if __name__ == "__main__":
    main(sys.argv[1])

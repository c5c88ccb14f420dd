"""Holds the products of 16-bit floats and of quantised weights against NumPy.

Each instruction set has its own path for these, so other tests run this file for other processors.
"""

import itertools

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal

import sporule as ms
from sporule import Tensor, nn, ops

random = np.random.default_rng(0)


def decoded(layer):
    """A Dense layer's weight but for its columns' scales, as the manual describes the layout."""
    codes, scales = layer.weight_codes.asnumpy(), layer.weight_scales.asnumpy()
    bits = codes.shape[2]
    codes = np.concatenate([codes & 15, codes >> 4], axis=2) if bits == 4 else codes
    blocks = (codes - 2.0 ** (bits - 1)) * scales.astype(float)[:, :, None, :, None]
    return np.moveaxis(blocks, 3, 1).reshape(16 * len(codes), -1)[: layer.out_channels]


def quantized_product(layer, x):
    column_scales = layer.weight_column_scales.asnumpy().astype(np.float32)
    padded = np.pad(x, [(0, 0), (0, len(column_scales) - x.shape[1])]) * column_scales
    blocks = padded.reshape(len(x), -1, 32)
    pairs = blocks.reshape(len(x), -1, 2, 4, 2, 2)
    a, b, c, d = np.moveaxis(np.abs(pairs).sum(-1), 3, 0)
    sizes = [pairs, pairs.sum(-1), (a + b + (c + d)) * np.float32(0.51)]
    sizes = np.abs(np.concatenate([x.reshape(*blocks.shape[:2], -1) for x in sizes], 2))
    steps = sizes.max(2, keepdims=True) / np.float32(127)
    rounded = np.rint(blocks * (1 / steps)) * steps.astype(float)
    return rounded.reshape(padded.shape) @ decoded(layer).T


def quantized_products():
    for bits, (depth, columns) in itertools.product((8, 4), [(1, 1), (96, 16), (250, 133)]):
        # Weights and inputs of one size and sign would show a sum that saturates or wraps.
        weight = random.standard_normal((columns, depth), np.float32)
        x = random.standard_normal((17, depth), np.float32)
        weight[:, :32], x[:2, :32] = -np.abs(weight[:, :1]), [[1], [-1]]
        weight[:, 0] *= -1
        layer = ms.quantize(nn.Dense(depth, columns, Tensor(weight), has_bias=False), bits)
        whole = layer(Tensor(x)).asnumpy()
        assert_allclose(whole, quantized_product(layer, x), rtol=1e-5, atol=1e-5)
        for rows in (1, 2, 4, 6):
            assert_array_equal(layer(Tensor(x[:rows])).asnumpy(), whole[:rows])


def whole_numbers(shape, dtype):
    """Their sums are exact in any order."""
    return Tensor(random.integers(-3, 4, shape), dtype)


def laid_out(x, layout):
    if layout == "strided":
        return ops.stack([x, x * np.nan], -1)[..., 0]
    return x.T.contiguous().T if layout == "turned" else x


def half_products(dtypes=(ms.bfloat16, ms.float16)):
    layouts = [("plain", "plain"), ("plain", "turned"), ("turned", "plain"), ("strided", "strided")]
    for dtype, (rows, depth, columns) in itertools.product(dtypes, [(29, 531, 83), (7, 16, 9)]):
        a, b = whole_numbers((rows, depth), dtype), whole_numbers((depth, columns), dtype)
        exact = Tensor(a.asnumpy().astype(float) @ b.asnumpy().astype(float), dtype).asnumpy()
        c, d = (Tensor(random.standard_normal(x.shape), dtype) for x in (a, b))
        # The float32 sums show any change of order. A NaN must stay in its row.
        c[-1, 0] = np.nan
        sums = ms.jit(lambda x, y: ops.matmul(x.float(), y.float()))
        whole = sums(c, d).asnumpy()
        assert_allclose(whole, c.asnumpy().astype(float) @ d.asnumpy().astype(float), atol=1e-4)
        for left, right in layouts:
            assert_array_equal((laid_out(a, left) @ laid_out(b, right)).asnumpy(), exact)
        for count, product in itertools.product((1, 2, 3), [sums, ms.jit(turned_sums)]):
            other = d if product is sums else d.T.contiguous()
            assert_array_equal(product(c[:count], other).asnumpy(), whole[:count])


def half_products_over_two_axes():
    # A block of depth then starts in the middle of a run of adjacent terms.
    a, b = (whole_numbers((9, rows, 32), ms.bfloat16) for rows in (20, 24))
    exact = np.einsum("bik,bjk->ij", a.asnumpy().astype(float), b.asnumpy().astype(float))
    assert_array_equal(ops.einsum("bik,bjk->ij", a, b).asnumpy(), Tensor(exact, a.dtype).asnumpy())


def turned_sums(x, y):
    return ops.matmul(x.float(), y.float().T)


def half_convolutions():
    for channels, taps in ((3, 3), (6, 2), (16, 3)):
        x = whole_numbers((2, channels, 7, 9), ms.bfloat16)
        weight = whole_numbers((19, channels, taps, taps), ms.bfloat16)
        windows = sliding_window_view(x.asnumpy().astype(float), (taps, taps), (2, 3))
        exact = np.einsum("nchwij,ocij->nohw", windows, weight.asnumpy().astype(float))
        assert_array_equal(ops.conv2d(x, weight).asnumpy(), Tensor(exact, ms.bfloat16).asnumpy())


def main():
    quantized_products()
    half_products([ms.bfloat16])
    half_products_over_two_axes()
    half_convolutions()
    print("Narrow products agree with NumPy.")


if __name__ == "__main__":
    main()

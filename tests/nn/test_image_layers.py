"""Measures of images, fractional pools, and embeddings that are pooled by field."""

import numpy as np
import pytest
from scipy import signal

import sporule as ms
from sporule import Tensor, nn, ops
from tests.ops.harness import run
from tests.ops.records.warping import fractional

A = np.random.default_rng(0).random((2, 2, 8, 10), np.float32)
B = A * A
both_modes = pytest.mark.parametrize("way", ["pynative", "graph"])


def similarity(a, b):
    bell = signal.windows.gaussian(3, 1.5)
    window = np.outer(bell, bell)[None, None] / bell.sum() ** 2
    x, y, xx, yy, xy = (signal.correlate(z, window, "valid") for z in (a, b, a * a, b * b, a * b))
    structure = (2 * (xy - x * y) + 0.03**2) / (xx - x * x + yy - y * y + 0.03**2)
    brightness = (2 * x * y + 0.01**2) / (x * x + y * y + 0.01**2)
    return (brightness * structure).mean((2, 3)), structure.mean((2, 3))


@both_modes
def test_measures(way):
    halves = (x.reshape(2, 2, 4, 2, 5, 2).mean((3, 5)) for x in (A, B))
    scales = similarity(A, B)[1] ** 0.3 * similarity(*halves)[0] ** 0.7
    for layer, expected in (
        (nn.PSNR(2), 10 * np.log10(4 / ((A - B) ** 2).mean((1, 2, 3)))),
        (nn.SSIM(filter_size=3), similarity(A, B)[0].mean(1)),
        (nn.MSSSIM(power_factors=(0.3, 0.7), filter_size=3), scales.mean(1)),
    ):
        np.testing.assert_allclose(run(layer, [A, B], way)[0], expected, 1e-5)
        with pytest.raises(ValueError, match="one shape"):
            run(layer, [A, B[:1]], way)


def test_central_crop():
    np.testing.assert_array_equal(nn.CentralCrop(0.5)(Tensor(A)).asnumpy(), A[..., 2:6, 2:8])


@both_modes
def test_fractional_pools(way):
    samples = np.full((2, 2, 2), 0.8, np.float32)
    layer = nn.FractionalMaxPool2d(2, 4, return_indices=True, _random_samples=Tensor(samples[:1]))
    values, places = fractional(A, samples, 2, 4)
    np.testing.assert_equal(run(layer, [A], way), [values, places])
    (gradient,) = run(ms.grad(lambda x: layer(x)[0]), [A], way)
    np.testing.assert_allclose((gradient * A).sum((2, 3)), values.sum((2, 3)), 1e-6)
    drawn = nn.FractionalMaxPool3d(1, output_ratio=0.5, return_indices=True)
    values, places = run(drawn, [A], way)
    assert values.shape == (2, 1, 4, 5)
    np.testing.assert_equal(values, np.stack([x.flat[at] for x, at in zip(A, places)]))


@both_modes
@pytest.mark.parametrize("flag", [False, True])
def test_random_bins(flag, way):
    op = ops.FractionalMaxPool([1.0, 1.5, 2.5, 1.0], flag, flag, deterministic=True)
    x = np.moveaxis(A, 1, 3)
    found = pooled, rows, columns = run(op, [x], way)
    np.testing.assert_equal(run(op, [x], way), found)
    assert (rows[0], sorted(np.diff(rows))) == (0, [1, 1, 2, 2, 2])
    assert (columns[0], sorted(np.diff(columns))) == (0, [2, 2, 3, 3])
    for i, j in np.ndindex(5, 4):
        seen = x[:, rows[i] : rows[i + 1] + flag, columns[j] : columns[j + 1] + flag]
        np.testing.assert_equal(pooled[:, i, j], seen.max((1, 2)))


@both_modes
@pytest.mark.parametrize(
    ("operator", "expected"),
    [("SUM", [-4, -1.5, 0]), ("MEAN", [-0.8, -3, 0]), ("MAX", [2, -1.5, 0])],
)
def test_fields(operator, expected, way):
    table = Tensor([[1.0], [-2.0], [-3.0], [4.0]])
    layer = nn.MultiFieldEmbeddingLookup(4, 1, 3, table, operator=operator)
    inputs = np.int32([[0, 1, 2, 3]]), np.float32([[2, 3, 0.5, 0]]), np.int32([[0, 0, 1, 1]])
    np.testing.assert_allclose(run(layer, inputs, way)[0][0, :, 0], expected, 1e-6)

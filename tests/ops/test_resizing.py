"""The corners of interpolation."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import sporule as ms
from sporule import Tensor, ops
from tests.contexts import within_context
from tests.ops.harness import Network

SQUARES = [0, 1, 4, 9]


def image(row, rank=2):
    return Tensor(np.float32(row).reshape(*[1] * (rank + 1), -1))


def grid(columns):
    return Tensor(np.float32([[[[x, 0] for x in columns]]]))


@pytest.mark.parametrize(
    ("mode", "factor", "expected"),
    [
        ("nearest", 1.2, SQUARES),
        ("nearest", 2.2, [0, 0, 1, 1, 4, 4, 9, 9]),
        ("nearest", 1.7, [0, 0, 1, 1, 4, 4]),
        ("nearest-exact", 1.2, [0, 1, 4, 4]),
        ("bilinear", 1.2, SQUARES),
        ("bilinear", 0.3, [3.5 / 3 + 1 / 3]),
        ("bicubic", 1.2, SQUARES),
        ("area", 1.2, SQUARES),
    ],
)
def test_a_factor_places_the_pixels_unless_the_size_says_it_all(mode, factor, expected):
    found = ops.interpolate(image(SQUARES), scale_factor=(1.0, factor), mode=mode)
    assert_allclose(found.asnumpy().ravel(), expected, 1e-6)


@pytest.mark.parametrize(
    ("mode", "size", "expected"),
    [
        ("bilinear", 4, [1, np.inf, 2, np.nan]),
        ("bicubic", 4, [1, np.inf, 2, np.nan]),
        ("bilinear", 7, [1, np.inf, np.inf, np.inf, 2, np.nan, np.nan]),
        ("bilinear", 1, [1]),
    ],
)
def test_a_pixel_with_no_weight_spoils_nothing(mode, size, expected):
    found = ops.interpolate(image([1, np.inf, 2, np.nan]), (1, size), None, mode, True)
    assert_array_equal(found.asnumpy().ravel(), expected)


def test_nearest_pixels_of_a_long_axis_are_exact():
    size, count = 100_003, 70_001
    found = ops.interpolate(image(np.arange(size), 1), count)
    assert_array_equal(found.asnumpy().ravel(), np.arange(count) * size // count)


@pytest.mark.parametrize("factor", [0.3, 0.7, 1.01])
def test_one_trace_resizes_every_size_as_eager_code_does(factor):
    def resize(x):
        return ops.interpolate(x, scale_factor=factor, mode="linear")

    network = Network(resize)
    network.set_inputs(Tensor(shape=[1, 1, None], dtype=ms.float32))
    inputs = [image(np.arange(size) ** 2, 1) for size in (10, 90, 100, 170)]
    with within_context(mode=ms.GRAPH_MODE):
        network(image(range(8), 1))
        before = ms.stats()["graphs_traced"]
        results = list(map(network, inputs))
        assert ms.stats()["graphs_traced"] == before
    for x, found in zip(inputs, results):
        assert found.shape[2] == math.floor(x.shape[2] * factor)
        assert_allclose(found.asnumpy(), resize(x).asnumpy(), 1e-6)


@pytest.mark.parametrize("padding", ["border", "reflection"])
def test_a_grid_on_the_outermost_pixels_has_no_slope(padding):
    def total(points):
        return ops.grid_sample(image([1, 4, 9, 16]), points, padding_mode=padding).sum()

    slopes = ms.grad(total)(grid([-0.75, -0.25, 0.5, 0.75]))
    assert slopes[..., 0].flatten().tolist() == [0, 10, 14, 0]


def test_a_grid_reads_a_pixel_beside_an_infinite_one():
    points = grid([-1, 0, 1, np.inf])
    found = ops.grid_sample(image([1, np.inf, 2]), points, "bilinear", "border", True)
    assert found.flatten().tolist() == [1, np.inf, 2, 2]

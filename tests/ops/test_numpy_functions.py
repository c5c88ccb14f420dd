"""Functions of `numpy` that are compositions of ops, each against NumPy's own."""

import numpy as np
import pytest

import sporule as ms
from sporule import Tensor

from .harness import leaves, run

X = np.float32([[3, 1, 2.5, 7], [0, 5, 4, -6], [8, 1, -2, 9]])
HOLED = np.float32([[3, np.nan, 2, 1], [7, 5, np.nan, np.nan], [1, 2, 4, 8]])
# Each is run with NumPy and with Sporule as `n`.
CALLS = {
    "fabs": lambda n, x: n.positive(n.fabs(x)),
    "empty_like": lambda n, x: n.empty_like(x, shape=(2, 0)),
    "diagflat": lambda n, x: (n.diagflat(x[0], 1), n.tri(2, 3, -1), n.vander(x[0], 3)),
    "logspace": lambda n, x: (n.logspace(0, x[0], 3, False, 2, axis=1), n.geomspace(-1, -8, 4)),
    "indices": lambda n, x: (n.indices((2, 3)), n.indices((2, 3), sparse=True), n.ix_(*x[:2])),
    "grids": lambda n, x: (n.mgrid[:2, 0:1:3j], n.ogrid[1:4, :2], n.mgrid[1:6:2]),
    "atleast": lambda n, x: (n.atleast_1d(x[0, 0], x), n.atleast_2d(x[0]), n.atleast_3d(x[0], x)),
    "broadcast": lambda n, x: (n.broadcast_arrays(x[0], x[:, :1]), n.rollaxis(x[None], 0, 2)),
    "stacks": lambda n, x: (n.hstack((x, x)), n.hstack(x), n.dstack((x, x)), n.append(x, 1)),
    "splits": lambda n, x: (n.array_split(x, 3, 1), n.hsplit(x, 2), n.vsplit(x, [1])),
    "flips": lambda n, x: (n.fliplr(x), n.flipud(x), n.dsplit(x[None], 2)),
    "take": lambda n, x: [n.take(x, [-1, 3], 1, mode=mode) for mode in ("wrap", "raise")],
    "take_clipped": lambda n, x: n.take(x, [-9, 1, 9], 1, mode="clip"),
    "choose": lambda n, x: n.choose([0, 5, 1, -1], [x[0], x], mode="clip"),
    "piecewise": lambda n, x: n.piecewise(x, [x > 2, x > 5], [lambda y: -y, 1, 9]),
    "argwhere": lambda n, x: (n.argwhere(x > 4), n.diag_indices(2, 3)),
    "triangles": lambda n, x: (n.tril_indices_from(x, -1), n.triu_indices_from(x, 1)),
    "unravel": lambda n, x: [n.unravel_index([1, 5], (2, 3), order) for order in "CF"],
    "ravel": lambda n, x: n.ravel_multi_index(([1, 4], [2, 0]), (2, 3), "wrap", "F"),
    "isin": lambda n, x: (n.isin(x, [9, 1, 20]), n.isin(x, x[0], invert=True)),
    "sets": lambda n, x: (n.intersect1d(x, x[2], return_indices=True), n.setdiff1d(x, x[0])),
    "along": lambda n, x: n.apply_along_axis(lambda y: n.outer(y, y[:2]), 0, x),
    "over": lambda n, x: n.apply_over_axes(n.sum, x, [0, 1]),
    "cbrt": lambda n, x: (n.cbrt(x), n.divmod(x, 2)),
    "equal": lambda n, x: (n.array_equal(x, x), n.array_equal(x, x[0]), n.array_equiv(x, x[None])),
    "multi_dot": lambda n, x: getattr(n, "linalg", n).multi_dot([x[0], x.T, x, x.T]),
    "diff": lambda n, x: (n.diff(x, 2, prepend=1), n.ediff1d(x, [1, 2], 3)),
    "gradient": lambda n, x: (n.gradient(x, 2), n.gradient(x, [0, 1, 3, 7], axis=1, edge_order=2)),
    "unwrap": lambda n, x: n.unwrap(x),
    "interp": lambda n, x: n.interp(x, [0, 2, 5, 7], x[0], left=-1),
    "convolve": lambda n, x: [n.convolve(x[0, :2], x[1], m) for m in ("full", "same", "valid")],
    "correlate": lambda n, x: (n.correlate(x[0, :2], x[1], "same"), n.correlate(x[1], x[0, :2])),
    "ptp": lambda n, x: (n.ptp(x, 1), n.count_nonzero(x, 0)),
    "average": lambda n, x: (n.average(x), n.average(x, 0, [1, 2, 4], True)),
    "cov": lambda n, x: (n.cov(x, x, False, True), n.corrcoef(x), n.corrcoef(x[0], x[1])),
    "digitize": lambda n, x: (n.digitize(x, [1, 4]), n.digitize(x, [4, 1], True)),
    "histogram": lambda n, x: (n.histogram(x, 4), n.histogram(x, [0, 1, 7], None, density=True)),
    "histogram2d": lambda n, x: n.histogram2d(x[0], x[1], (2, 3), weights=x[2]),
    "histogramdd": lambda n, x: n.histogramdd(x.T, 2, [(0, 7), (0, 5), (-2, 8)]),
    "signs": lambda n, x: (n.copysign(2.0, x), n.heaviside(x, 0.5), n.signbit(x), n.isposinf(x)),
    "angles": lambda n, x: (n.radians(x), n.deg2rad(x), n.rad2deg(x), n.isneginf(x)),
    "powers": lambda n, x: (n.exp2(x), n.float_power(x, 2), n.logaddexp(x, x), n.logaddexp2(x, x)),
    "divisors": lambda n, x: (n.gcd([12, 9], [8, 6]), n.lcm([12, 9], [8, 6])),
    "products": lambda n, x: (n.inner(x, x), n.kron(x, [1, 2]), n.cross(x, x[:, :1], axis=0)),
    "windows": lambda n, x: (n.bartlett(5), n.blackman(5), n.hamming(1), n.hanning(4)),
    "polyadd": lambda n, x: (n.polyadd(x[0], [1, 2]), n.polysub([1], x[0]), n.polymul(x[0], x[2])),
    "polyval": lambda n, x: (n.polyval(x[0], x), n.polyder(x[0], 2), n.polyint(x[0], 2, [1, 2])),
}


def assert_agrees(function, array, way):
    found = leaves(run(lambda x: function(ms.numpy, x), [array], way))
    for actual, wanted in zip(found, leaves(function(np, array)), strict=True):
        assert actual.shape == np.shape(wanted)
        np.testing.assert_allclose(actual, wanted, 1e-5, 1e-6)


@pytest.mark.parametrize("way", ["pynative", "graph", "dynamic"])
@pytest.mark.parametrize("name", CALLS)
def test_results_are_numpys(name, way):
    assert_agrees(CALLS[name], X, way)


@pytest.mark.parametrize("name", ["sum", "cumsum", "max", "min", "mean", "var", "std"])
def test_nan_is_left_out(name):
    assert_agrees(lambda n, x: getattr(n, f"nan{name}")(x, 1), HOLED, "graph")


def test_names_that_numpy_has_dropped():
    x, n = Tensor(X), ms.numpy
    assert n.trapz(x, dx=2).tolist() == np.trapezoid(X, dx=2).tolist()
    assert n.in1d(x, [1]).tolist() == (X.ravel() == 1).tolist()
    assert n.sometrue(x > 7, 1).tolist() == [False, False, True]
    assert n.asfarray([1], ms.int32).dtype is ms.float32


def test_functions_that_give_no_tensor():
    n = ms.numpy
    assert n.promote_types(ms.int8, "uint8") is ms.int16
    assert n.result_type(Tensor(X), ms.int64, 1) is ms.float32
    assert (n.isscalar(1.5), n.isscalar(Tensor(1.5))) == (True, False)
    assert n.array_str(Tensor(X)) == str(X)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda n, x: n.take(x, 0, mode="near"), "'mode'"),
        (lambda n, x: n.array_split(x, 0), "positive"),
        (lambda n, x: n.average(x, 0, [1, 2]), "'weights'"),
        (lambda n, x: n.histogram(x, [2, 1]), "ascending"),
        (lambda n, x: n.gradient(x, edge_order=3), "'edge_order'"),
        (lambda n, x: n.convolve(x, x), "vector"),
    ],
)
def test_bad_calls(function, message):
    with pytest.raises(ValueError, match=message):
        function(ms.numpy, Tensor(X))

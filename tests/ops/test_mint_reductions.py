"""The reductions of `mint`: their overloads, and the shapes and dtypes that PyTorch gives."""

import numpy as np
import pytest

import sporule as ms
from sporule import Tensor, mint, ops

from .harness import WAYS, leaves, run

X = np.float32([[3, 1, 2, 7], [0, 5, 4, -6]])
N = X.astype(np.int32)
CALLS = {
    "sum": (lambda x: mint.sum(x.int(), [0, 1], True), N.sum(keepdims=True)),
    "mean": (lambda x: mint.mean(x.int(), dim=1, dtype=ms.float32), X.mean(1)),
    "prod": (lambda x: mint.prod(x.int(), 1), N.prod(1)),
    "nansum": (lambda x: mint.nansum(x.int(), 1), N.sum(1)),
    "truth": (lambda x: (mint.all(x, 1), mint.any(x)), (X.all(1), X.any())),
    "count": (lambda x: (mint.count_nonzero(x), x.count_nonzero(dim=1)), (7, [4, 3])),
    "amax": (lambda x: (mint.amax(x, 1), mint.amin(x)), (X.max(1), X.min())),
    "max": (lambda x: (mint.max(x), mint.max(x, dim=1)), (X.max(), X.max(1), X.argmax(1))),
    "min": (lambda x: (mint.min(x, -x), mint.min(x, other=-x)), (-abs(X), -abs(X))),
    "argmax": (lambda x: mint.argmax(x, keepdim=True), X.argmax(keepdims=True)),
    "argmin": (lambda x: mint.argmin(x, -1, True), X.argmin(-1, keepdims=True)),
    "median": (mint.median, np.float32(2)),
    "var": (lambda x: (mint.var(x, 1), mint.std(x, correction=0)), (X.var(1, ddof=1), X.std())),
    "var_mean": (lambda x: mint.var_mean(x, 1), (X.var(1, ddof=1), X.mean(1))),
    "std_mean": (mint.std_mean, (X.std(ddof=1), X.mean())),
    "logsumexp": (lambda x: mint.logsumexp(x.int(), 1), np.logaddexp.reduce(X, 1)),
    "norm": (lambda x: (mint.norm(x), mint.norm(x, 1)), (np.linalg.norm(X), abs(X).sum())),
    "nuclear": (lambda x: mint.norm(x, "nuc"), np.linalg.norm(X, "nuc")),
    "cdist": (lambda x: mint.cdist(x, x, 1), abs(X[:, None] - X).sum(2)),
    "bincount": (lambda x: mint.bincount(x[0].int(), minlength=9), np.bincount(N[0], minlength=9)),
    "weighted": (lambda x: mint.bincount(x[0].int(), x[1].int()), np.bincount(N[0], N[1])),
    "cumsum": (lambda x: mint.cumsum(x.int(), 1), N.cumsum(1)),
    "cumprod": (lambda x: mint.cumprod(x, dim=1), X.cumprod(1)),
    "cov": (
        lambda x: x.cov(fweights=Tensor([1, 2, 1, 3]), aweights=x[0]),
        np.cov(X, fweights=[1, 2, 1, 3], aweights=X[0]).astype(np.float32),
    ),
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("name", CALLS)
def test_values_shapes_and_dtypes(name, way):
    function, expected = CALLS[name]
    expected = expected if isinstance(expected, tuple) else [expected]
    for found, wanted in zip(leaves(run(function, [X], way)), expected, strict=True):
        np.testing.assert_allclose(found, np.asarray(wanted), 1e-5, strict=True)


def test_allclose_gives_a_bool():
    x = Tensor(X)
    assert mint.allclose(x, x + 0.01, atol=0.1) is True
    assert x.allclose(x + 0.01) is False


@pytest.mark.parametrize(
    ("function", "error", "message"),
    [
        (lambda x: mint.mean(x.int()), TypeError, "'mean'.*int32"),
        (lambda x: mint.max(x, 1, other=x), TypeError, "'other'"),
        (lambda x: mint.cdist(x, x, compute_mode="fast"), ValueError, "compute_mode"),
        (lambda x: ops.cov(x, fweights=x), ValueError, "fweights"),
        (lambda x: ops.histc(x / 0), ValueError, "finite"),
        (lambda x: x.quantile(Tensor([2.0])), ValueError, "'q'"),
    ],
)
def test_bad_calls(function, error, message):
    with pytest.raises(error, match=message):
        function(Tensor(X))

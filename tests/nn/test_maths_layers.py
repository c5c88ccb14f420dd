"""The layers that are mathematical functions, against SciPy and NumPy."""

import numpy as np
import pytest
from scipy import special

import sporule as ms
from sporule import Tensor, nn

X, Y = np.float32([0.3, 2, 7.5, 1e6]), np.float32([4, 0.5, 9, 2])
DEFINITE = np.float32([[[4, 1], [1, 3]], [[2, -1], [-1, 5]]])
CASES = {
    "LGamma": ((), [X], special.gammaln),
    "DiGamma": ((), [X], special.digamma),
    "IGamma": ((), [Y, X], special.gammainc),
    "LBeta": ((), [X, Y], special.betaln),
    "MatDet": ((), [DEFINITE], np.linalg.det),
    "MatInverse": ((), [DEFINITE], np.linalg.inv),
    "ReduceLogSumExp": ((0, True), [X], lambda x: special.logsumexp(x, 0, keepdims=True)),
    "Range": ((1, 2.2, 0.5), [], lambda: np.array([1, 1.5, 2])),
}


@pytest.mark.parametrize("name", CASES)
def test_values(name, mode):
    settings, arrays, reference = CASES[name]
    found = getattr(nn, name)(*settings)(*map(Tensor, arrays)).asnumpy()
    expected = reference(*map(np.float64, arrays)).astype(np.float32)
    np.testing.assert_allclose(found, expected, 1e-5, 1e-6, strict=True)


def test_a_range_of_ints():
    assert nn.Range(3)().tolist() == [0, 1, 2]
    assert nn.Range(8, 1, -3)().dtype is ms.int32
    with pytest.raises(ValueError, match="'delta' must be other than 0"):
        nn.Range(1, 2, 0)


def test_a_matrix_that_is_not_positive_definite_is_refused():
    with pytest.raises(ValueError, match="positive definite"):
        nn.MatDet()(Tensor(-DEFINITE))

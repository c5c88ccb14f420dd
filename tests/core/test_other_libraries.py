"""Tensors in NumPy's functions, and through DLPack."""

import numpy as np
import pytest
from sporule.utils.dlpack import from_dlpack, to_dlpack

import sporule as ms
from sporule import Tensor


def test_ufuncs_and_reductions_take_tensors():
    x, total = Tensor([1.0, 4.0]), np.ones(2, np.float32)
    total += x
    np.multiply(total, 2, out=(written := Tensor([0.0, 0.0])))
    found = [np.sqrt(x), np.maximum(x, 2), np.add.reduce(x), np.mean(x), np.max(x, axis=0), written]
    assert [item.tolist() for item in found] == [[1, 2], [2, 4], 5, 2.5, 4, [4, 10]]
    assert type(total) is type(found[0]) is np.ndarray


@pytest.mark.parametrize("wrap", [ms.jit, lambda function: function])
def test_an_operator_with_numpy_on_its_left_is_still_an_op(wrap):
    array, x = np.float32([1, 8]), Tensor([2.0, 4.0])
    found = wrap(lambda x: (array - x, array < x, np.float64(2) * x, np.float64(3) > x))(x)
    assert [item.tolist() for item in found] == [[-1, 4], [True, False], [4, 8], [True, False]]
    assert [item.dtype for item in found] == [ms.float32, ms.bool_] * 2


@pytest.mark.parametrize("dtype", [ms.bfloat16, ms.float16, ms.int8, ms.bool_])
@pytest.mark.parametrize("offer", [to_dlpack, lambda tensor: tensor], ids=["capsule", "protocol"])
def test_dlpack_shares_every_dtype(dtype, offer):
    x = Tensor([[1, 0], [1, 1]], dtype)
    twin = from_dlpack(offer(x.T))
    twin[0, 1] = 0
    assert twin.dtype is dtype and x.astype(ms.int32).tolist() == [[1, 0], [0, 1]]


def test_a_capsule_serves_once():
    ms.from_dlpack(capsule := to_dlpack(Tensor([1.0])))
    with pytest.raises(TypeError, match="not been used"):
        ms.from_dlpack(capsule)


def test_numpy_may_not_cut_a_gradient():
    with pytest.raises(TypeError, match="'exp' would cut the gradient"):
        ms.grad(lambda x: x * np.exp(x))(Tensor(1.0))
    assert ms.grad(lambda x: x * (2 - int(np.isnan(x))))(Tensor(1.0)).item() == 2

"""Making a Tensor, its types, the memory that it shares, and how it prints."""

import copy
import gc
import operator
import pickle

import ml_dtypes
import numpy as np
import pytest

import sporule
from sporule import Tensor
from sporule._core.initializers import One

TITLES = "Bool Int8 Int16 Int32 Int64 UInt8 UInt16 UInt32 UInt64 Float16 BFloat16 Float32 Float64"


@pytest.mark.parametrize(
    ("data", "dtype", "shape"),
    [
        (True, sporule.bool_, ()),
        (1, sporule.int64, ()),
        (1.5, sporule.float32, ()),
        ([1, 2.5], sporule.float32, (2,)),
        ((True, 2), sporule.int64, (2,)),
        ([], sporule.float32, (0,)),
        ([[], []], sporule.float32, (2, 0)),
        ([np.float64(1.5)], sporule.float32, (1,)),
        ([np.ones(2), np.ones(2)], sporule.float32, (2, 2)),
        ([Tensor(1.0), Tensor(2.0)], sporule.float32, (2,)),
        (np.float64(1.5), sporule.float64, ()),
        (np.ones((2, 3)), sporule.float64, (2, 3)),
        (np.arange(3, dtype=">i2"), sporule.int16, (3,)),
        (np.arange(6, dtype=np.uint8).reshape(2, 3).T[::-1], sporule.uint8, (3, 2)),
    ],
)
def test_natural_types(data, dtype, shape):
    for tensor in (Tensor(data), sporule.tensor(data)):
        assert (tensor.dtype, tensor.shape) == (dtype, shape)
        assert tensor.tolist() == np.asarray(data).tolist()


@pytest.mark.parametrize("title", TITLES.split())
def test_every_dtype(title):
    name = title.lower()
    dtype = getattr(sporule, "bool_" if name == "bool" else name)
    numpy_type = ml_dtypes.bfloat16 if name == "bfloat16" else getattr(np, name)
    assert (str(dtype), repr(dtype)) == (title, f"mindspore.{name}")
    assert sporule.dtype_to_nptype(dtype) is numpy_type
    assert sporule.pytype_to_dtype(numpy_type) is dtype
    assert pickle.loads(pickle.dumps(dtype)) is copy.deepcopy(dtype) is dtype
    # Large tensors lie in another kind of storage than small ones.
    for count in (2, 50_000):
        tensor = Tensor(np.arange(count) % 2, dtype)
        array = tensor.asnumpy()
        assert array.dtype == numpy_type and array[-2:].tolist() == [0, 1]
        assert (tensor.itemsize, tensor.nbytes) == (array.itemsize, array.nbytes)
        assert Tensor(array).dtype is Tensor.from_numpy(array).dtype is dtype


def test_other_names_of_dtypes():
    assert (sporule.half, sporule.single) == (sporule.float16, sporule.float32)
    assert (sporule.double, sporule.intc) == (sporule.float64, sporule.int32)
    found = list(map(sporule.pytype_to_dtype, (bool, int, float)))
    assert found == [sporule.bool_, sporule.int64, sporule.float64]


def test_a_given_dtype_converts():
    assert Tensor([-1.7, 1.7], sporule.int32).tolist() == [-1, 1]
    assert Tensor(300, sporule.uint8).item() == 44
    assert Tensor(0.1, sporule.float64).item() == 0.1
    assert Tensor(Tensor([0, 2]), sporule.bool_).tolist() == [False, True]


def test_sizes():
    tensor = Tensor(np.zeros((2, 3, 4), np.float32))
    assert (tensor.ndim, tensor.dim(), tensor.size, tensor.numel()) == (3, 3, 24, 24)
    assert len(tensor) == 2 and [row.shape for row in tensor] == [(3, 4)] * 2


def test_a_shape_with_an_initializer():
    assert Tensor(shape=(2,), dtype=sporule.int8, init=One()).tolist() == [1, 1]


def test_a_shape_alone_describes_an_input():
    described = Tensor(shape=[None, 2], dtype=sporule.float16)
    assert (described.shape, described.dtype) == ((-1, 2), sporule.float16)
    assert Tensor(shape=None, dtype=sporule.float16).shape == (-2,)
    with pytest.raises(ValueError, match="no data"):
        described.asnumpy()


def test_the_constructor_copies_an_array_and_shares_a_tensor():
    array = np.zeros(3, np.float32)
    tensor = Tensor(array)
    assert not np.shares_memory(tensor.asnumpy(), array)
    assert np.shares_memory(Tensor(tensor).asnumpy(), tensor.asnumpy())


@pytest.mark.parametrize("count", [3, 50_000])
def test_asnumpy_shares_and_outlives_the_tensor(count):
    tensor = Tensor(np.zeros(count, np.float32))
    array = tensor.asnumpy()
    array[...] = 2
    assert (tensor + 1).asnumpy().min() == 3
    del tensor
    gc.collect()
    newcomers = [Tensor(np.zeros(count, np.float32)) for _ in range(4)]
    assert array.min() == 2 and len(newcomers) == 4


@pytest.mark.parametrize(
    "view", [lambda x: x, lambda x: x.T, lambda x: x[::-1, 1::2]], ids=["all", "turned", "strided"]
)
def test_from_numpy_shares_both_ways(view, mode):
    array = view(np.arange(12, dtype=np.float32).reshape(3, 4))
    tensor, layer = Tensor.from_numpy(array), sporule.nn.ReLU()
    assert layer(tensor).tolist() == array.tolist()
    array -= 5
    assert layer(tensor).tolist() == np.maximum(array, 0).tolist()
    tensor[0] = 7
    assert set(array[0]) == {7}


@pytest.mark.parametrize(
    "array",
    [
        np.frombuffer(bytes(8), np.float32),
        np.frombuffer(bytearray(9), np.float32, offset=1),
        np.zeros(2, np.dtype(np.float32).newbyteorder()),
        np.lib.stride_tricks.as_strided(np.zeros(1, np.float32), (2,), (0,)),
    ],
    ids=["read-only", "unaligned", "swapped", "repeating"],
)
def test_from_numpy_copies_what_kernels_could_not_write(array):
    tensor = Tensor.from_numpy(array)
    tensor[0] = 1
    assert (tensor.tolist(), array.tolist()) == ([1, 0], [0, 0])


@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_copies_have_their_own_memory(duplicate):
    tensor = Tensor([[1, 2], [3, 4]], sporule.bfloat16)[:, 1]
    twin = duplicate(tensor)
    assert (twin.tolist(), twin.dtype) == ([2, 4], sporule.bfloat16)
    assert not np.shares_memory(twin.asnumpy(), tensor.asnumpy())


def test_python_numbers():
    assert (int(Tensor([2.7])), float(Tensor(2)), bool(Tensor([[0]]))) == (2, 2.0, False)
    assert "abc"[Tensor(1)] == "b"
    assert np.asarray(Tensor([1, 2]), np.float64).tolist() == [1, 2]


def test_printing():
    assert str(Tensor(1.0)) == f"{Tensor(1.0)}" == "1.0"
    assert f"{Tensor(0.12345):.2f}" == "0.12"
    assert str(Tensor([[1.5, 2], [3, 4]])) == "[[1.5 2. ]\n [3.  4. ]]"
    assert repr(Tensor([1, 2])) == "Tensor(shape=[2], dtype=Int64, value= [1, 2])"
    assert repr(Tensor([[1], [2]])) == "Tensor(shape=[2, 1], dtype=Int64, value=\n[[1],\n [2]])"
    assert str(Tensor(shape=[None], dtype=sporule.int8)) == "Tensor(shape=[-1], dtype=Int8)"
    assert "..." in repr(Tensor(np.zeros(10_000)))


@pytest.mark.parametrize(
    ("misuse", "error", "words"),
    [
        (Tensor, TypeError, "input_data"),
        (lambda: Tensor({}), TypeError, "input_data.*dict"),
        (lambda: Tensor([[1], [1, 2]]), TypeError, "rectangular"),
        (lambda: Tensor([None]), TypeError, "input_data"),
        (lambda: Tensor(2**70), TypeError, "input_data"),
        (lambda: Tensor(1, "wide"), TypeError, "dtype.*wide"),
        (lambda: Tensor(1, shape=(2,)), ValueError, "shape"),
        (lambda: Tensor(shape=(-3,), dtype=sporule.int8), ValueError, "shape"),
        (lambda: Tensor(shape=(None,), dtype=sporule.int8, init=One()), ValueError, "shape"),
        (lambda: Tensor.from_numpy([1]), TypeError, "NumPy array"),
        (lambda: bool(Tensor([1, 2])), ValueError, "one number"),
        (lambda: len(Tensor(1)), TypeError, "rank 0"),
        (lambda: operator.index(Tensor(1.0)), TypeError, "integer"),
        (lambda: sporule.dtype_to_nptype(np.int8), TypeError, "dtype"),
        (lambda: sporule.pytype_to_dtype(dict), TypeError, "numeric"),
    ],
)
def test_bad_arguments(misuse, error, words):
    with pytest.raises(error, match=words):
        misuse()


def test_in_looks_at_every_element():
    x = Tensor([[1.0, 2.0], [3.0, 4.0]])
    assert 4 in x and np.float32(1) in x and Tensor([3.0, 0.0]) in x
    assert 5 not in x and Tensor([2.0, 1.0]) not in x and "1" not in x and None not in x
    assert 1 in Tensor(1) and 1 not in x[:0]


def test_round_gives_a_tensor():
    assert round(Tensor([0.5, 1.5, -2.75])).tolist() == [0, 2, -3]
    assert round(Tensor([0.25, 17.0]), -1).tolist() == [0, 20]


def test_lerp_reaches_its_ends_exactly():
    start, end = Tensor([1e8, -np.inf]), Tensor([0.25, 1.0])
    assert start[0].lerp(end[0], 1.0).item() == 0.25
    assert start[1].lerp(end[1], 0.5).item() == -np.inf

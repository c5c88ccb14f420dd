import copy
import pickle

import numpy as np
import pytest

import sporule
from sporule import Parameter, ParameterTuple, Tensor, nn


@pytest.mark.parametrize(
    ("data", "dtype"),
    [
        (1, sporule.int32),
        (1.0, sporule.float32),
        ([1, 2], sporule.int64),
        (np.ones(2), sporule.float64),
        (Tensor([1], sporule.float16), sporule.float16),
    ],
)
def test_types(data, dtype):
    assert Parameter(data).dtype is dtype


def test_a_description_of_known_sizes_gives_zeros():
    parameter = Parameter(Tensor(shape=(1, 2), dtype=sporule.float16))
    assert (parameter.tolist(), parameter.dtype) == ([[0, 0]], sporule.float16)
    with pytest.raises(ValueError, match="holds no data"):
        Parameter(Tensor(shape=(None, 2), dtype=sporule.float16))


def test_a_parameter_is_a_named_tensor_with_memory_of_its_own():
    source = Tensor([1.0, 2.0])
    weight = Parameter(source, "weight")
    assert isinstance(weight, Tensor) and weight.data is weight
    assert not np.shares_memory(weight.asnumpy(), source.asnumpy())
    assert type(weight + 1) is Tensor
    assert str(weight) == "Parameter (name=weight, shape=(2,), dtype=Float32, requires_grad=True)"


@pytest.mark.parametrize("data", [3, np.float32(3), Tensor([3, 3]), np.full(2, 3.0)])
def test_set_data_writes_in_place_and_keeps_the_type(data):
    weight = Parameter([1.0, 2.0])
    shared, earlier = weight.asnumpy(), weight.value()
    assert weight.set_data(data) is weight
    assert (shared.tolist(), weight.dtype) == ([3, 3], sporule.float32)
    assert earlier.tolist() == [1, 2]


def test_a_new_shape_reaches_a_cell_that_has_run(mode):
    layer, x = nn.Dense(2, 1, "ones", has_bias=False), Tensor([[1.0, 2.0]])
    assert layer(x).tolist() == [[3]]
    source = Tensor([[1.0, 0.0], [0.0, 1.0]])
    layer.weight.set_data(source, slice_shape=True)
    source.asnumpy()[...] = 0
    assert layer(x).tolist() == [[1, 2]]


def test_augmented_assignment_writes():
    weight = same = Parameter([1.0, 2.0])
    weight += 1
    weight *= Tensor([2.0, 3.0])
    assert weight is same and same.tolist() == [4, 9]


@pytest.mark.parametrize(
    "duplicate", [Parameter.clone, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_copies(duplicate):
    weight = Parameter([1.0, 2.0], "weight", requires_grad=False)
    twin = duplicate(weight)
    weight.set_data(0)
    assert (type(twin), twin.name, twin.requires_grad) == (Parameter, "weight", False)
    assert twin.tolist() == [1, 2]


def test_a_clone_from_a_tensor_has_memory_of_its_own():
    source = Tensor([3.0, 4.0])
    twin = Parameter([1.0, 2.0]).clone(source)
    assert twin.tolist() == [3, 4]
    assert not np.shares_memory(twin.asnumpy(), source.asnumpy())


def test_a_tuple_clones_under_a_prefix():
    members = ParameterTuple(Parameter([number], name) for number, name in enumerate("ab", 1))
    same, zeros = members.clone("same"), members.clone("empty", init="zeros")
    assert type(same) is type(copy.deepcopy(members)) is ParameterTuple
    assert [(x.name, x.item()) for x in same] == [("same.a", 1), ("same.b", 2)]
    assert [(x.item(), x.dtype) for x in zeros] == [(0, sporule.int64)] * 2
    assert [x.name for x in members] == ["a", "b"]


@pytest.mark.parametrize(
    ("misuse", "error", "words"),
    [
        (lambda: Parameter("text"), TypeError, "str"),
        (lambda: Parameter(1.0, name=1), TypeError, "name"),
        (lambda: Parameter(1.0, requires_grad=1), TypeError, "requires_grad"),
        (lambda: Parameter([1.0], "w").set_data(Tensor([1.0, 2.0])), ValueError, r"\(1,\).*'w'"),
        (lambda: Parameter([1.0]).set_data([1.0]), TypeError, "set_data"),
        (lambda: ParameterTuple([Tensor(1.0)]), TypeError, "Parameter"),
        (lambda: ParameterTuple([]).clone(1), TypeError, "prefix"),
    ],
)
def test_bad_arguments(misuse, error, words):
    with pytest.raises(error, match=words):
        misuse()


def test_an_int_has_32_bits_unless_it_needs_more():
    assert Parameter(3).asnumpy().dtype == np.int32
    assert Parameter(2**40).item() == 2**40


def test_writes_through_data_reach_the_tensor(lenient):
    weight = Parameter(Tensor([1.0, 2.0]))
    weight.data += 1
    weight.data = weight * 2
    assert weight.tolist() == [4, 6]

    @sporule.jit
    def clear(x):
        x.data[0] = 0
        return x + 1

    with pytest.warns(RuntimeWarning, match="writes through '.data'"):
        assert clear(Tensor([1.0, 2.0])).tolist() == [1, 3]

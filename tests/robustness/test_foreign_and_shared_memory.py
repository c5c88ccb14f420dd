"""Memory that a kernel does not have to itself: NumPy's layouts, and tensors that overlap."""

import warnings

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_array_equal

import sporule as ms
from sporule import Parameter, Tensor, ops
from tests.ops.harness import Network, scattered

VALUES = np.arange(15, dtype=np.float32).reshape(3, 5)


def field_of_records(values):
    """Neither its address nor its strides are multiples of the element's size."""
    records = np.zeros(values.shape, [("tag", np.uint8), ("value", values.dtype)])
    records["value"] = values
    return records["value"]


LAYOUTS = {
    "scattered": scattered,
    "field": field_of_records,
    "read-only": lambda x: np.frombuffer(x.tobytes(), x.dtype).reshape(x.shape),
    "windows": lambda x: sliding_window_view(x.ravel()[:7].copy(), 5, writeable=True),
    "imaginary": lambda x: (x * np.complex64(1j)).imag,
    "big-endian floats": lambda x: x.astype(">f4"),
    "big-endian integers": lambda x: x.astype(">i2")[::-1],
    "flags other than one": lambda x: (x * 17).astype(np.uint8).view(bool),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_enters_by_any_door(layout, mode):
    array = LAYOUTS[layout](VALUES)
    network = Network(lambda x: (x + ops.zeros(5)).sum(0))
    # The same Cell has already seen plain memory of this shape.
    network(Tensor(VALUES))
    for door in (Tensor, Tensor.from_numpy, Parameter):
        assert_array_equal(network(door(array)).asnumpy(), array.sum(0), door.__name__)


@pytest.fixture
def fallback(monkeypatch):
    """A graph hands a write to overlapping tensors back to eager code."""
    monkeypatch.setenv("SPORULE_STRICT", "0")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*shares memory with another")
        yield


def add_and_read(target, source):
    target[...] = target + source
    return source * 1


OVERLAPS = {
    "same": (np.s_[:], np.s_[:]),
    "ahead": (np.s_[1:], np.s_[:-1]),
    "behind": (np.s_[:-1], np.s_[1:]),
    "reversed": (np.s_[:], np.s_[::-1]),
    "interleaved": (np.s_[::2], np.s_[1::2]),
}


@pytest.mark.parametrize("overlap", OVERLAPS)
@pytest.mark.parametrize("sliced_by", ["sporule", "numpy"])
def test_arguments_that_overlap(overlap, sliced_by, mode, fallback):
    parts, network = OVERLAPS[overlap], Network(add_and_read)
    memory, model = np.arange(100, dtype=np.float32), np.arange(100, dtype=np.float32)
    # A graph for separate arguments must not serve these.
    network(*(Tensor(memory[part]) for part in parts))
    if sliced_by == "numpy":
        arguments = [Tensor.from_numpy(memory[part]) for part in parts]
    else:
        whole = Tensor.from_numpy(memory)
        arguments = [whole[part] for part in parts]
    expected = add_and_read(*(model[part] for part in parts))
    assert_array_equal(network(*arguments).asnumpy(), expected)
    assert_array_equal(memory, model)


TWINS = {
    "common expression": lambda x: (x * 2, x * 2),
    "identity": lambda x: (x * 1, x + 0),
    "constant": lambda x: (Tensor([1.0, 2.0]), Tensor([1.0, 2.0])),
    "gradients": lambda x: ms.grad(lambda a, b: (a + b).sum(), (0, 1))(x, x),
}


@pytest.mark.parametrize("name", TWINS)
def test_a_write_to_a_result_reaches_nothing_else(name, mode):
    network, x = Network(TWINS[name]), Tensor([1.0, 2.0])
    first, second = network(x)
    expected = first.tolist()
    first[0] = 99
    assert [y.tolist() for y in (second, *network(x))] == [expected] * 3
    assert x.tolist() == [1, 2]


def test_a_parameter_that_is_also_an_argument(mode):
    weight = Parameter(Tensor([1.0, 2.0]))

    def step(x):
        before = x * 1
        ops.assign_add(weight, x)
        return before, x * 1

    network = Network(step)
    assert [y.tolist() for y in network(Tensor([1.0, 1.0]))] == [[1, 1], [1, 1]]
    assert [y.tolist() for y in network(weight)] == [[2, 3], [4, 6]]


def test_a_gradient_uses_values_from_before_a_write(mode):
    def loss(x):
        y = x * 3
        square = y * y
        y[0] = 0
        return (square + y).sum()

    assert ms.grad(Network(loss))(Tensor([1.0, 2.0])).tolist() == [18, 39]

"""Pickles name private modules, so they are the first thing that moving code breaks."""

import inspect
import pickle
from pathlib import Path

import pytest

import sporule as ms
from sporule import Tensor, nn, ops


def test_what_the_first_release_pickled_loads_and_runs(mode):
    saved = pickle.loads((Path(__file__).parent / "pickles" / "0c6f89f.pickle").read_bytes())
    network, x = saved["network"], saved["x"]
    assert network(x).item() == pytest.approx(saved["y"].item())
    assert (saved["op"](x).shape, saved["function"], saved["dtype"]) == (
        (1,) * 4,
        ops.softmax,
        ms.half,
    )
    assert saved["lookup"](Tensor([1])).tolist() == [[1]]
    nn.TrainOneStepCell(network, saved["optimizer"])(x)
    assert network(x).item() < saved["y"].item()


def test_functions_and_methods_pickle():
    for function in (ops.add, ops.softmax, ms.numpy.add, Tensor.sum, Tensor.abs, Tensor.flatten):
        assert pickle.loads(pickle.dumps(function)) is function
    assert pickle.loads(pickle.dumps(Tensor([1, 2]).sum))().item() == 3


def test_inspect_finds_the_source_of_an_op():
    assert "def swapaxes" in inspect.getsource(ops.swapaxes)
    assert "def compute" in inspect.getsource(ops.add)
    assert "class Add" in inspect.getsource(ops.Add)

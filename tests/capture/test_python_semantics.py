"""Ordinary Python on which a graph could quietly part from eager execution."""

import collections
import functools
import sys
import types

import numpy as np
import pytest

import sporule as ms
from sporule import Parameter, ParameterTuple, Tensor, nn, ops
from tests.contexts import within_context


@pytest.fixture(autouse=True)
def graph_mode():
    ms.set_context(mode=ms.GRAPH_MODE)
    yield
    ms.set_context(mode=ms.PYNATIVE_MODE)


def array(x, dtype=np.float32):
    return Tensor(np.array(x, dtype))


def test_value_unused_on_the_taken_path_gives_no_nan_gradient():
    def normalize(x):
        norm = ops.sqrt((x * x).sum())
        if norm > 0:
            return x / norm
        return x

    assert ms.jit(ms.grad(normalize))(array([0, 0])).tolist() == [1, 1]


def test_loop_variable_without_gradient_gives_no_nan_gradient():
    def f(x):
        while x < 4:
            error = ops.sqrt(x - 1)
            x = x * 2
        return x, ops.stop_gradient(error)

    assert ms.jit(ms.grad(f))(array(1)).item() == 4


def test_number_on_one_path_does_not_take_the_other_paths_shape():
    def f(x):
        y = x if x.sum() > 0 else 1
        return (x.sum() * y).sum()

    assert ms.jit(f)(array([-1, -2])).item() == -3


def test_int_on_one_path_and_float_on_the_other():
    def f(x):
        return x * (1 if x.sum() > 0 else 0.5)

    result = ms.jit(f)(array([16777217], np.int32))
    assert (result.dtype, result.tolist()) == (ms.int32, [16777217])


def test_attribute_seen_through_hasattr_is_not_stale():
    class Net(nn.Cell):
        def construct(self, x):
            return x * 2 if hasattr(self, "doubles") else x

    net = Net()
    net(array(1))
    net.doubles = True
    assert net(array(1)).item() == 2


def test_class_attribute_seen_through_getattr_is_not_stale():
    class Net(nn.Cell):
        factor = 2

        def construct(self, x):
            return x * getattr(self, "factor", 1)

    net = Net()
    net(array(1))
    Net.factor = 3
    assert net(array(1)).item() == 3


@pytest.mark.parametrize("kind", [collections.UserDict, collections.ChainMap])
def test_standard_library_mapping_is_not_stale(kind):
    config = kind({"k": 1})
    f = ms.jit(lambda x: x * config["k"])
    f(array(1))
    config["k"] = 2
    assert f(array(1)).item() == 2


def test_module_imported_inside_the_function_is_not_stale(monkeypatch):
    module = types.ModuleType("imported_settings")
    module.K = 1
    monkeypatch.setitem(sys.modules, "imported_settings", module)

    @ms.jit
    def f(x):
        from imported_settings import K

        return x * K

    f(array(1))
    module.K = 2
    assert f(array(1)).item() == 2


@pytest.mark.filterwarnings("ignore:The code at")
def test_try_catches_an_index_error(lenient):
    def f(x, i):
        try:
            return x[i]
        except IndexError:
            return x[0] * 0

    # A GPU would otherwise report it at the next read.
    with within_context(pynative_synchronize=True):
        assert ms.jit(f)(array([1, 2, 3]), array(7, np.int32)).item() == 0


def test_try_catches_a_shape_error_after_sizes_became_symbols():
    @ms.jit
    def f(x):
        try:
            return x.reshape(2, -1)
        except ValueError:
            return x

    assert [f(array(np.ones(n))).shape for n in (2, 4, 3)] == [(2, 1), (2, 2), (3,)]


def test_vmap_of_a_masked_sum():
    assert ms.vmap(lambda x: x[x > 0].sum())(array([[1, -2], [3, 4]])).tolist() == [1, 7]


@pytest.mark.parametrize("mode", [ms.GRAPH_MODE, ms.PYNATIVE_MODE])
def test_gradients_after_a_parameter_is_assigned(mode):
    class Net(nn.Cell):
        def __init__(self):
            super().__init__()
            self.w = Parameter(array(2), name="w")

        def construct(self, x):
            self.w = x * 2
            return self.w * x

    ms.set_context(mode=mode)
    net = Net()
    grad = ops.GradOperation(get_all=True, get_by_list=True)
    (dx,), (dw,) = grad(net, ParameterTuple([net.w]))(array(3))
    assert (dx.item(), dw.item()) == (6, 3)


def test_flag_set_in_a_branch_is_true():
    def f(x):
        found = False
        if x.sum() > 1:
            found = True
        return x + 1 if found is True else x

    assert ms.jit(f)(array([1, 2])).tolist() == [2, 3]


def test_type_of_a_size_stays_int():
    f = ms.jit(lambda x: x * 2 if type(x.shape[0]) is int else x)
    assert [f(array(np.ones(n)))[0].item() for n in (1, 2)] == [2, 2]


def test_mutable_shape_with_minus_one():
    f = ms.jit(lambda x, shape: ops.reshape(x, shape))
    assert f(array(np.ones((2, 3))), ms.mutable((3, -1))).shape == (3, 2)


@pytest.mark.parametrize(
    "f, argument, shape",
    [
        (lambda x, axis: ops.ReduceSum()(x, axis), ms.mutable(1), (2,)),
        (lambda x, axis: ops.ReduceSum()(x, axis), array([1], np.int64), (2,)),
        (lambda x, order: ops.transpose(x, order), ms.mutable((1, 0)), (3, 2)),
    ],
)
def test_mutable_axis_is_captured(f, argument, shape):
    assert ms.jit(f)(array(np.ones((2, 3))), argument).shape == shape


@pytest.mark.parametrize(
    "f",
    [
        lambda x, y: x if any([x > 1, y > 9]) else y,
        lambda x, y: y if all([x > 0, y > 0]) else x,
        lambda x, y: max(x, y, x * y),
        lambda x, y: max([x, y]),
    ],
)
def test_builtins_on_tensors_are_captured(f):
    assert ms.jit(f)(array(1), array(2)).item() == 2


def test_squeeze_of_nonzero_is_captured():
    assert ms.jit(lambda x: ops.nonzero(x > 0).squeeze())(array([1, 1, 0])).tolist() == [0, 1]


def test_gradient_for_a_number_is_not_the_number():
    assert ms.grad(lambda a, x: a * x, 0)(2.0, array(3)) == ()


def test_sens_for_an_output_that_is_a_number():
    grad = ops.GradOperation(sens_param=True)(lambda x: (x * 2, x * x, 3))
    assert grad(array(3), (array(1), array(2), 1)).item() == 14


def test_cached_helper_that_makes_a_tensor():
    @functools.lru_cache
    def table():
        return ops.ones((2,), ms.float32) * 2

    f = ms.jit(lambda x: x * table())
    f(array(1))
    assert f(array([1, 2])).tolist() == [2, 4]


def test_print_under_vmap_keeps_program_order(capsys):
    def f(x):
        print(x)
        print("done")
        return x

    ms.vmap(f)(array([1, 2]))
    assert capsys.readouterr().out.split() == ["1.0", "done", "2.0", "done"]


def test_raise_with_a_tensor_in_its_message_is_captured():
    def f(x):
        if x > 0:
            raise ValueError(f"x must not be positive, but got {x}.")
        return x

    assert ms.jit(f)(array(-1)).item() == -1
    with pytest.raises(ValueError, match=r"but got 2\.0"):
        ms.jit(f)(array(2))


def test_a_graph_follows_the_contents_of_an_axis():
    f = ms.jit(lambda x, axis: ops.ReduceSum()(x, axis))
    x = array(np.ones((2, 3)))
    assert [f(x, array(axis, np.int32)).shape for axis in (0, 1, 0)] == [(3,), (2,), (3,)]


def test_two_floats_from_tensors_stay_apart():
    larger = ms.jit(lambda x: max(x[0].item(), x[1].item()))
    assert [larger(array([1, 2])), larger(array([4, 3]))] == [2, 4]

    def scaled(x):
        return x * (float(x.max()) if x.sum() > 0 else float(x.min()))

    assert ms.jit(scaled)(array([1, 3])).tolist() == [3, 9]
    assert ms.jit(scaled)(array([1, -3])).tolist() == [-3, 9]


def test_a_float_decays_on_some_turns_of_a_loop():
    def decayed(steps):
        rate = 1.0
        for step in range(steps):
            if step % 2 == 1:
                rate *= 0.5
        return rate

    assert ms.jit(decayed)(Tensor(5)) == 0.25

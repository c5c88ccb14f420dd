"""Aliases of dtypes, hints, small utilities, and the initializers of structured weights."""

import numpy as np
import pytest
from mindspore.common import initializer as init

import mindspore as ms
from mindspore import Tensor, nn
from tests.contexts import within_context


def test_aliases_of_dtypes_hide_no_builtin():
    assert (ms.long, ms.cfloat, ms.cdouble) == (ms.int64, ms.complex64, ms.complex128)
    assert (ms.bool, ms.int, ms.dtype.float) == (ms.bool_, ms.int32, ms.float32)
    names = {}
    exec("from mindspore import *\nfrom mindspore.common.dtype import *", names)
    assert "Tensor" in names and not names.keys() & {"bool", "int", "float"}


@pytest.mark.parametrize("is_inside", [False, True])
def test_described_sizes_share_a_graph(is_inside, traced):
    describe = ms.enable_dynamic(x=Tensor(shape=[ms.Symbol(max=8), 2], dtype=ms.float32))

    def total(scale, x):
        return x.sum() * scale

    compiled = ms.jit(describe(total)) if is_inside else describe(ms.jit(total))
    assert [compiled(2, ms.ops.ones((rows, 2))).item() for rows in (2, 3)] == [8, 12]
    assert traced() == 1
    with pytest.raises(ValueError, match="declared"):
        compiled(2, ms.ops.ones((2, 3)))


def test_hints_change_no_result(mode):
    class Block(nn.Cell):
        @ms.lazy_inline(attrs=["size"])
        def __init__(self, size):
            super().__init__()
            self.size = size

        @ms.no_inline
        def construct(self, x):
            return x * ms.constexpr(abs)(self.size)

    assert Block(-2)(Tensor(3.0)).item() == 6


def test_a_tensor_over_a_buffer_shares_it():
    memory = bytearray([1, 2, 3, 4])
    tensor = ms.frombuffer(memory, ms.uint8, 2, 1)
    memory[1] = 9
    assert ms.is_tensor(tensor) and tensor.tolist() == [9, 3]


def test_settings(capsys):
    keys = "deterministic pynative_synchronize max_device_memory mempool_block_size"
    with within_context(**{key: ms.get_context(key) for key in keys.split()}):
        ms.set_deterministic(False)
        ms.runtime.launch_blocking()
        ms.runtime.set_memory(max_size="3.5GB")
        assert list(map(ms.get_context, keys.split())) == ["OFF", True, "3.5GB", "2GB"]
    assert ms.get_current_device().device_target == ms.get_context("device_target")
    assert ms.get_context("jit_syntax_level") == ms.LAX
    ms.run_check()
    assert "correctly" in capsys.readouterr().out


def values(initializer, *shape):
    return init.initializer(initializer, shape).asnumpy()


def test_structured_weights():
    assert np.array_equal(values("identity", 2, 3), np.eye(2, 3))
    ones = np.argwhere(values(init.Dirac(2), 4, 3, 4)).tolist()
    assert ones == [[0, 0, 2], [1, 1, 2], [2, 0, 2], [3, 1, 2]]
    assert (values(init.Sparse(0.25), 10, 3) == 0).sum(0).tolist() == [3, 3, 3]
    wide, tall = values(init.Orthogonal(2.0), 3, 2, 2).reshape(3, 4), values("orthogonal", 4, 3)
    np.testing.assert_allclose([wide @ wide.T / 4, tall.T @ tall], [np.eye(3)] * 2, atol=1e-6)


@pytest.mark.parametrize(
    ("mode", "distribution", "fan"),
    [
        ("fan_in", "truncated_normal", 400),
        ("fan_out", "uniform", 300),
        ("fan_avg", "untruncated_normal", 350),
    ],
)
def test_scaled_variance(mode, distribution, fan):
    drawn = values(init.VarianceScaling(2.0, mode, distribution), 300, 400)
    assert drawn.var() == pytest.approx(2 / fan, rel=0.03)


@pytest.mark.parametrize(
    "act",
    [
        lambda: values("identity", 2),
        lambda: values(init.Dirac(3), 4, 3, 3),
        lambda: init.Sparse(2),
        lambda: ms.Symbol(divisor=2, remainder=2),
        lambda: ms.runtime.set_memory("2MB"),
        lambda: ms.enable_dynamic(y=Tensor(1.0))(lambda x: x),
    ],
)
def test_refusals(act):
    with pytest.raises(ValueError, match="For '"):
        act()


def test_mint_shows_the_names_that_its_modules_import_in_mindspore():
    assert ms.mint.nn.Cell is nn.Cell and ms.mint.functional is ms.mint.nn.functional

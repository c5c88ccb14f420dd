"""The private names of MindSpore's that libraries import."""

import numpy as np
import pytest
from mindspore._c_expression import MSContext
from mindspore._c_expression.amp import AmpLevel, create_amp_strategy
from mindspore.boost.grad_accumulation import gradient_accumulation_op, gradient_clear_op
from mindspore.common.api import _function_forbid_reuse, _pynative_executor
from mindspore.ops.function import nn_func
from mindspore.ops.operations.nn_ops import FlashAttentionScore
from mindspore.train.amp import AMP_BLACK_LIST, AMP_WHITE_LIST, _auto_black_list, _auto_white_list
from mindspore.train.callback._callback import _handle_loss
from mindspore.train.serialization import _load_dismatch_prefix_params, _update_param

import mindspore as ms
from mindspore import Parameter, Tensor, _checkparam, nn, ops


def test_what_is_made_without_gradients_is_a_constant(mode):
    weight = Parameter(Tensor([2.0]))

    @ms._no_grad()
    def tripled(x):
        return x * 3 if x > 0 else x

    def loss(x):
        with ms._no_grad():
            product, view = x * weight, x.reshape(1, 1)
            with ms._no_grad():
                inner = weight * weight
        return x * weight + product + view + inner + tripled(x)

    value, (for_x, for_weight) = ms.value_and_grad(loss, 0, weight)(Tensor([5.0]))
    assert (value.item(), for_x.item(), for_weight.item()) == (44, 2, 5)


def test_a_weight_that_is_written_without_gradients_keeps_its_own(mode):
    weight = Parameter(Tensor([3.0]))

    def loss(x):
        before = weight * weight
        for _ in range(2):
            with ms._no_grad():
                weight[:] = weight + x
        return before + weight * weight * x

    gradient = ms.grad(loss, 0, weight)
    assert [x.item() for x in gradient(Tensor([1.0]))] == [25, 16]
    assert [x.item() for x in gradient(Tensor([1.0]))] == [49, 24]
    assert weight.item() == 7


def test_gradients_resume_after_an_error_and_after_the_executors_switch():
    def loss(x):
        with pytest.raises(KeyError), ms._no_grad():
            raise KeyError
        assert _pynative_executor.enable_grad()
        _pynative_executor.set_enable_grad(False)
        square = x * x
        _pynative_executor.set_enable_grad(True)
        return square * x

    assert ms.grad(loss)(Tensor(3.0)).item() == 9


class Scaled(ms.common._Function):
    @staticmethod
    def forward(ctx, x, factor):
        ctx.save_for_backward(x)
        ctx.factor, constant = factor, x + 1
        ctx.mark_non_differentiable(constant)
        return x * x, constant

    @staticmethod
    def backward(ctx, grad, unused):
        return grad * ctx.saved_tensors[0] * ctx.factor, None


def test_each_call_of_a_function_has_its_own_context(traced):
    gradient = ms.grad(lambda x: Scaled.apply(x, 10)[0] + sum(Scaled.apply(x * 2, 100)))
    assert [gradient(Tensor(x)).item() for x in (1.0, 2.0)] == [410, 820]
    assert traced() == 1
    assert Scaled.apply(Tensor(3.0), 1)[0].item() == 9


def test_settings():
    assert ms.context._get_mode() == ms.get_context("mode")
    assert ms.log._get_logger() is ms.log.logger
    assert MSContext.get_instance().get_ascend_soc_version() == ""
    assert _function_forbid_reuse(len) is len and ops.Tensor is Tensor
    with pytest.raises(NotImplementedError, match="auto_mixed_precision"):
        create_amp_strategy(AmpLevel.AmpO3, ms.float16, [], [])


def test_lists_of_layers_choose_the_precision():
    x = ops.ones((1, 2))
    assert _auto_black_list(nn.Dense(2, 2), AMP_BLACK_LIST, ms.float16)(x).dtype is ms.float16
    layer = _auto_white_list(nn.Dense(2, 2, 1 + 2**-14, 0), AMP_WHITE_LIST, ms.float16)
    assert layer(x).dtype is ms.float32 and layer(x).tolist() == [[2, 2]]


def test_helpers_of_training_loops():
    total, grad = Parameter(Tensor([1.0, 2.0])), Tensor([4.0, 8.0])
    assert gradient_accumulation_op(4, total, grad).tolist() == [2, 4]
    assert _handle_loss(total) == 3 and _handle_loss((grad, total)) is grad
    gradient_clear_op(total)
    assert total.tolist() == [0, 0]


def test_checks_of_arguments():
    assert _checkparam.check_float_range(0.0, 0.0, 1.0, _checkparam.INC_LEFT) == 0
    with pytest.raises(ValueError, match=r"'AdamW', 'eps' must be in \(0, inf\)"):
        _checkparam.check_positive_float(0.0, "eps", "AdamW")
    with pytest.raises(TypeError, match="beta"):
        _checkparam.check_value_type("beta", True, [int])


def test_loading_under_a_prefix():
    layer, missing = nn.Dense(1, 1), ["weight", "bias"]
    _load_dismatch_prefix_params(layer, {"net.bias": Tensor([7.0])}, missing, False)
    assert (missing, layer.bias.item()) == (["weight"], 7)
    with pytest.raises(RuntimeError, match="Float64"):
        _update_param(layer.bias, Tensor([1.0], ms.float64), True)


def test_sizes_and_padding():
    x = ops.ones((1, 1, 3, 4))
    scales = nn_func._interploate_ext_make_tuple(x, 1.5)
    assert nn_func._interpolate_ext_scale_factor_convert_size(x, scales) == (4, 6)
    assert nn_func._inner_pad(Tensor([[True]]), (0, 1)).tolist() == [[True, False]]
    assert nn_func.pad_ext(Tensor([[1.0, 2.0]]), (1, 0), "reflect").tolist() == [[2, 1, 2]]


def test_attention():
    layer, x = nn.MultiheadAttention(4, 2), Tensor(np.sin(np.arange(12.0)), ms.float32)
    x, packed = x.reshape(3, 1, 4), (layer.in_proj_weight, layer.in_proj_bias)
    last = layer.out_proj.weight, layer.out_proj.bias
    found, _ = nn_func.multi_head_attention_forward(
        x, x, x, 4, 2, *packed, None, None, False, 0.0, *last
    )
    np.testing.assert_allclose(found, layer(x, x, x)[0], atol=1e-6)
    for is_same in (False, True):
        parts = nn_func._in_projection_packed(x, x, x, *packed, is_same, is_same)
        heads = FlashAttentionScore(2, scale_value=2**-0.5, input_layout="SBH")(*parts)[3]
        np.testing.assert_allclose(nn_func.linear(heads, *last), found, atol=1e-6)
    assert nn_func._check_qkv_shape(3, 3, 3) and nn_func._inner_dropout(x, 0.5, False) is x
    for check, args in [
        (nn_func._check_qkv_shape, (3, 2, 3)),
        (nn_func._check_kpm_shape, (3, 1)),
        (nn_func._check_attn_mask_shape, (2, (3, 4), (3, 4), 3, (1, 3, 3), 2)),
    ]:
        with pytest.raises(ValueError, match="must"):
            check(*args)

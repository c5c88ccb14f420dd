"""Subclasses of layers call the ops that MindSpore's layers keep as attributes."""

import numpy as np
import pytest

from sporule import Tensor, nn, ops

PADDED = {"stride": 2, "pad_mode": "pad", "padding": 1, "has_bias": True}


def convolve_sequence(layer, x):
    return layer.bias_add(layer.conv2d(x.expand_dims(2), layer.weight), layer.bias).squeeze(2)


def convolve_image(layer, x):
    return layer.bias_add(layer.conv2d(x, layer.weight), layer.bias)


def convolve_volume(layer, x):
    return layer.bias_add(layer.conv3d(x, layer.weight), layer.bias)


def spread_sequence(layer, x):
    spread = layer.conv2d_transpose(x.expand_dims(2), layer.weight, (2, 6, 1, 9))
    return layer.bias_add(spread, layer.bias).squeeze(2)


def spread_image(layer, x):
    return layer.bias_add(layer.conv2d_transpose(x, layer.weight, (2, 6, 9, 9)), layer.bias)


def spread_volume(layer, x):
    return layer.bias_add(layer.conv3d_transpose(x, layer.weight), layer.bias)


def project(layer, x):
    rows = layer.matmul(layer.reshape(x, (-1, 5)), layer.weight)
    result = layer.reshape(layer.bias_add(rows, layer.bias), (*layer.shape_op(x)[:-1], -1))
    return layer.activation(result) if layer.activation_flag else result


def normalize_rows(layer, x):
    result, _, _ = layer.layer_norm(x, layer.gamma, layer.beta)
    return result


def normalize_batch(layer, x):
    normalize = layer.bn_train if layer.use_batch_statistics else layer.bn_infer
    return normalize(x, layer.gamma, layer.beta, layer.moving_mean, layer.moving_variance)[0]


@pytest.mark.parametrize(
    ("kind", "args", "options", "rank", "construct"),
    [
        (nn.Conv1d, (4, 6, 3), PADDED, 3, convolve_sequence),
        (nn.Conv2d, (4, 6, 3), PADDED | {"group": 2}, 4, convolve_image),
        (nn.Conv3d, (4, 6, 3), PADDED, 5, convolve_volume),
        (nn.Conv1dTranspose, (4, 6, 3), PADDED, 3, spread_sequence),
        (nn.Conv2dTranspose, (4, 6, 3), PADDED, 4, spread_image),
        (nn.Conv3dTranspose, (4, 6, 3), PADDED, 5, spread_volume),
        (nn.Dense, (5, 3), {"activation": "relu"}, 3, project),
        (nn.LayerNorm, ((5,),), {"epsilon": 0.5}, 3, normalize_rows),
        (nn.BatchNorm2d, (4, 0.5), {}, 4, normalize_batch),
        (nn.BatchNorm2d, (4, 0.5), {"use_batch_statistics": True}, 4, normalize_batch),
    ],
)
def test_the_ops_have_the_settings_of_their_layer(kind, args, options, rank, construct, mode):
    layer = kind(*args, **options)
    subclassed = type("Subclass", (kind,), {"construct": construct})(*args, **options)
    for target, source in zip(subclassed.get_parameters(), layer.get_parameters()):
        target.set_data(source)
    x = Tensor(np.random.default_rng(0).standard_normal((2, 4, 5, 5, 5)[:rank], np.float32))
    np.testing.assert_allclose(subclassed(x).asnumpy(), layer(x).asnumpy(), atol=1e-5)


def test_a_replaced_op_takes_effect(mode):
    layer, x = nn.Conv2d(1, 1, 3), ops.ones((1, 1, 4, 4))
    assert layer(x).shape == (1, 1, 4, 4)
    layer.conv2d = ops.Conv2D(1, 3, pad_mode="valid")
    assert layer(x).shape == (1, 1, 2, 2)


def test_a_subclass_of_group_norm_can_normalise(mode):
    class Rectified(nn.GroupNorm):
        def construct(self, x):
            return ops.relu(self._cal_output(x))

    found = Rectified(1, 2, eps=0.0)(Tensor([[[1.0], [5.0]]]))
    np.testing.assert_allclose(found.asnumpy(), [[[0], [1]]], atol=1e-6)

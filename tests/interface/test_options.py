"""Options that only some paths through a function would notice."""

import numpy as np
import pytest
from mindspore.ops.operations import _grad_ops
from numpy.testing import assert_allclose, assert_array_equal

import mindspore as ms
from mindspore import Tensor, nn, ops, train
from mindspore import numpy as mnp

VOLUME = Tensor(np.arange(27, dtype=np.float32).reshape(1, 1, 3, 3, 3))


def test_same_padding_counts_in_a_mean_over_three_axes():
    """The last window of the first row holds 2, 5, 11 and 14, and four places of padding."""
    for counts, last in ((True, 4), (False, 8)):
        for pool in (ops.AvgPool3D, nn.AvgPool3d):
            result = pool(2, 1, "same", count_include_pad=counts)(VOLUME)
            assert result.asnumpy()[0, 0, 0, 0].tolist() == [6.5, 7.5, last]
    assert nn.AvgPool1d(2, 1, "same")(Tensor([[[1.0, 2, 3]]])).tolist() == [[[1.5, 2.5, 3]]]


@pytest.mark.parametrize(("pool", "reduce"), [(nn.MaxPool3d, np.max), (nn.AvgPool3d, np.mean)])
def test_channels_may_come_last_in_a_pool_over_three_axes(pool, reduce):
    x = np.random.default_rng(0).normal(size=(1, 2, 2, 2, 4)).astype(np.float32)
    result = pool(2, data_format="NHWC")(Tensor(x)).asnumpy()
    assert_allclose(result, reduce(x, (1, 2, 3), keepdims=True), 1e-5, strict=True)


def test_one_number_as_pad_list_pads_every_side():
    image, weight = ops.ones((1, 1, 3, 3)), ops.ones((1, 1, 3, 3))
    result = ops.Conv2DTranspose(1, 3, pad_list=1)(image, weight, (1, 1, 3, 3))
    assert_array_equal(result.asnumpy()[0, 0], np.outer([2, 3, 2], [2, 3, 2]))


def test_a_mean_has_the_dtype_that_is_asked_for():
    result = mnp.mean(Tensor([1.7, 2.9]), dtype=ms.int32)
    assert (result.dtype, result.item()) == (ms.int32, 2)
    assert mnp.mean(Tensor([2**24 + 1] * 2), dtype=ms.float64).item() == 2**24 + 1


def test_repeat_drops_no_count():
    with pytest.raises(ValueError, match="a count for each of the 5 axes"):
        VOLUME.repeat(2, 3, 4)
    with pytest.raises(ValueError, match="one count"):
        VOLUME.repeat(2, 3, axis=0)


def test_the_size_that_was_resized_to_must_be_the_gradients():
    with pytest.raises(ValueError, match="grad_output"):
        _grad_ops.UpsampleNearest3DGrad()(VOLUME, (1, 1, 2, 2, 2), (4, 4, 4))


def test_a_loss_scale_manager_needs_an_optimizer_to_train():
    model = train.Model(nn.ReLU(), loss_scale_manager=ms.FixedLossScaleManager(8))
    assert model.predict(Tensor([-1.0, 2])).tolist() == [0, 2]
    with pytest.raises(ValueError, match="'loss_scale_manager' needs an 'optimizer'"):
        model.train(1, [(Tensor([1.0]),)])


@pytest.mark.parametrize(
    ("function", "right", "wrong"),
    [
        (ms.set_algo_parameters, {"fully_use_devices": True}, "fully_use_device"),
        (train.LambdaCallback, {"on_train_end": print}, "on_train_ends"),
        (train.LambdaCallback, {"step_end": print}, "__exit__"),
        (lambda **options: nn.RNN(2, 2, **options), {"has_bias": False}, "bias"),
        (lambda **options: train.Model(nn.ReLU(), **options), {"boost_level": "O0"}, "amp"),
    ],
)
def test_a_misspelt_keyword_is_refused(function, right, wrong):
    function(**right)
    with pytest.raises((TypeError, ValueError), match=f"'{wrong}'"):
        function(**{wrong: True})

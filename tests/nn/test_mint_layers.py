"""Layers with PyTorch's arguments, and what records cannot say of embeddings and dropout."""

import pickle

import numpy as np
import pytest

import sporule as ms
from sporule import Tensor, mint, nn, ops
from tests.ops.harness import run
from tests.ops.records.windows import conv2d, conv_transpose2d

F = mint.nn.functional
X = np.random.default_rng(0).normal(size=(2, 4, 4, 6)).astype(np.float32)
both_modes = pytest.mark.parametrize("way", ["pynative", "graph"])


def assert_close(found, expected):
    assert found.shape == expected.shape
    np.testing.assert_allclose(np.asarray(found), np.asarray(expected), 1e-5, 1e-5)


@pytest.mark.parametrize(
    ("layer", "shapes"),
    [
        (lambda: mint.nn.Linear(3, 4), [(4, 3), (4,)]),
        (lambda: mint.nn.Conv1d(4, 6, 3, groups=2), [(6, 2, 3), (6,)]),
        (lambda: mint.nn.Conv3d(4, 6, (1, 2, 3), bias=False), [(6, 4, 1, 2, 3)]),
        (lambda: mint.nn.ConvTranspose2d(4, 6, 3, groups=2), [(4, 3, 3, 3), (6,)]),
        (lambda: mint.nn.Embedding(5, 3), [(5, 3)]),
    ],
)
def test_parameters_have_the_names_that_checkpoints_use(layer, shapes):
    found = {x.name: x.shape for x in pickle.loads(pickle.dumps(layer())).trainable_params()}
    assert found == dict(zip(["weight", "bias"], shapes))


@both_modes
@pytest.mark.parametrize(
    ("mode", "known_as"), [("zeros", "constant"), ("reflect", "reflect"), ("circular", "wrap")]
)
def test_padding_modes(mode, known_as, way):
    layer = mint.nn.Conv2d(4, 2, (2, 3), padding="same", padding_mode=mode)
    padded = np.pad(X, [(0, 0), (0, 0), (0, 1), (1, 1)], known_as)
    assert_close(
        run(layer, [X], way)[0], conv2d(padded, layer.weight.asnumpy(), layer.bias.asnumpy())
    )


def test_an_output_size_chooses_the_output_padding():
    layer, x = mint.nn.ConvTranspose2d(4, 1, 2, stride=2), X[:1, :, :2, :2]
    weights = layer.weight.asnumpy(), layer.bias.asnumpy()
    assert_close(layer(Tensor(x), (5, 4)), conv_transpose2d(x, *weights, 2, 0, (1, 0)))
    with pytest.raises(ValueError, match="output_size"):
        layer(Tensor(x), (6, 4))


def test_a_subclass_can_ask_for_the_output_padding():
    layer = mint.nn.ConvTranspose2d(4, 1, 2, stride=2, output_padding=(0, 1))
    settings = layer.stride, layer.padding, layer.kernel_size, 2, layer.dilation
    assert layer._output_padding(Tensor(X), None, *settings) == (0, 1)


@pytest.mark.parametrize(
    ("layer", "expected"),
    [
        (mint.nn.Identity(3, unused=1), lambda x: x),
        (mint.nn.Flatten(), lambda x: F.flatten(x, 1)),
        (nn.Unflatten(-1, (2, -1)), lambda x: x.reshape(2, 4, 4, 2, 3)),
        (mint.nn.AvgPool2d(2), lambda x: x.reshape(2, 4, 2, 2, 3, 2).mean((3, 5))),
        (mint.nn.AvgPool3d(2), lambda x: F.avg_pool3d(x, 2, 2)),
        (lambda x: mint.nn.AvgPool1d(2)(x[0]), lambda x: F.avg_pool1d(x[0], 2, 2)),
        (mint.nn.MaxPool2d(3, ceil_mode=True), lambda x: ops.max_pool2d(x, 3, ceil_mode=True)),
        (nn.AdaptiveMaxPool3d(1), lambda x: x.amax((1, 2, 3), True)),
        (nn.LPPool2d(2, (4, 6)), lambda x: (x * x).sum((2, 3), keepdims=True).sqrt()),
        (lambda x: mint.nn.ZeroPad2d(1)(input=x), lambda x: F.pad(x, (1,) * 4)),
        (mint.nn.ZeroPad1d(1), lambda x: F.pad(x, (1, 1))),
        (mint.nn.ConstantPad3d(1, 2.0), lambda x: F.pad(x, (1,) * 6, value=2.0)),
        (mint.nn.ReplicationPad1d((2, 0)), lambda x: x[..., [0, 0, 0, 1, 2, 3, 4, 5]]),
        (mint.nn.UpsamplingNearest2d((8, 6)), lambda x: x.repeat_interleave(2, 2)),
        (mint.nn.UpsamplingBilinear2d(2), lambda x: x[..., ::3, ::5]),
        (nn.SequentialCell(nn.PixelUnshuffle(2), mint.nn.PixelShuffle(2)), lambda x: x),
        (nn.ChannelShuffle(2), lambda x: x[:, [0, 2, 1, 3]]),
        (
            nn.SequentialCell(mint.nn.Unfold(2, stride=2), mint.nn.Fold((4, 6), 2, stride=2)),
            lambda x: x,
        ),
        (
            lambda x: mint.nn.MaxUnpool2d(2)(*F.max_pool2d(x, 2, return_indices=True)),
            lambda x: x * (x == F.interpolate(F.max_pool2d(x, 2), scale_factor=2)),
        ),
    ],
)
def test_layers_that_hold_settings(layer, expected):
    assert_close(layer(Tensor(X)), expected(Tensor(X)))


def test_one_recurrent_step():
    cell, x, state = nn.RNNCell(6, 4, False, "relu"), X[0, 0], X[1, 0, :, :4]
    expected = x @ cell.weight_ih.asnumpy().T + state @ cell.weight_hh.asnumpy().T
    assert_close(cell(Tensor(x), Tensor(state)), np.maximum(expected, 0))


@both_modes
@pytest.mark.parametrize(("by_frequency", "expected"), [(False, [2, 1, 0]), (True, [1, 1, 0])])
def test_the_gradient_of_an_embedding(by_frequency, expected, way):
    layer = mint.nn.Embedding(3, 2, padding_idx=-1, scale_grad_by_freq=by_frequency)
    assert (layer.padding_idx, layer.weight[2].tolist()) == (2, [0, 0])
    (gradient,) = run(ms.grad(layer, None, layer.weight), [np.int64([0, 2, 0, 1])], way)
    assert gradient[:, 0].tolist() == expected


@both_modes
def test_max_norm_rewrites_the_rows_that_are_read(way):
    table = Tensor([[3.0, 4.0], [6.0, 8.0], [0.3, 0.4]])
    layer = mint.nn.Embedding(3, 2, max_norm=1.0, _weight=table)
    (gradient,) = run(ms.grad(layer, None, layer.weight), [np.int64([0, 2, 0])], way)
    assert gradient[:, 0].tolist() == [2, 0, 1]
    assert_close(layer.weight, np.array([[0.6, 0.8], [6, 8], [0.3, 0.4]]))


@pytest.mark.parametrize(
    ("layer", "shape", "whole"),
    [
        (mint.nn.Dropout(0.75), (4000, 1), 1),
        (mint.nn.Dropout2d(0.75), (40, 100, 2, 2), (2, 3)),
        (mint.nn.Dropout2d(0.75), (40, 100, 3), 2),
        (nn.Dropout1d(0.75), (4000, 3), 1),
    ],
)
def test_dropout(layer, shape, whole):
    x = ops.ones(shape)
    assert layer(x) is x
    found = layer.set_train()(x).asnumpy()
    assert set(found.flat) == {0, 4} and not np.ptp(found, whole).any()
    assert abs(found.mean() - 1) < 0.15


def test_dropout_of_everything_in_place():
    x = ops.ones(3)
    assert F.dropout(x, 1.0, inplace=True).tolist() == x.tolist() == [0, 0, 0]


@both_modes
def test_a_mask_that_is_drawn_apart(way):
    def dropped(x):
        mask = ops.DropoutGenMask()(x.shape, 0.25)
        return ops.DropoutDoMask()(x, mask, 0.25), mask

    found, mask = run(dropped, [np.ones((40, 100), np.float32)], way)
    assert mask.shape == (512,) and abs(found.mean() - 1) < 0.15
    assert_close(found.ravel(), 4 * np.unpackbits(mask, count=4000, bitorder="little"))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mint.nn.Conv2d(3, 4, 1, groups=2), "in_channels.*groups"),
        (lambda: mint.nn.Conv2d(3, 4, 1, 2, "same"), "stride.*same"),
        (lambda: mint.nn.Embedding(3, 4, 3), "padding_idx"),
        (lambda: mint.nn.Embedding(3, 4, sparse=True), "sparse"),
        (lambda: F.dropout(Tensor(X), 1.5, False), "'p'"),
        (lambda: nn.Unflatten(4, (2,))(Tensor(X)), "axis"),
    ],
)
def test_bad_settings(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@both_modes
def test_convolutions_and_linear_layers_follow_mixed_precision(way):
    for layer in (mint.nn.Conv2d(4, 2, 1), mint.nn.ConvTranspose2d(4, 2, 1), mint.nn.Linear(6, 2)):
        lowered = ms.amp.auto_mixed_precision(nn.SequentialCell(layer), "auto")
        (full,), (found,) = (run(x, [X], way) for x in (pickle.loads(pickle.dumps(layer)), lowered))
        np.testing.assert_array_equal(found, found.astype(np.float16))
        np.testing.assert_allclose(found, full, atol=0.01)

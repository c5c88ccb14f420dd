"""Each layer against NumPy: its values, its gradients, its defaults and its refusals."""

import math

import numpy as np
import pytest

import sporule
from sporule import Tensor, nn, ops


def draw(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(np.float32)


def softmax(x, axis=-1):
    grown = np.exp(x - x.max(axis, keepdims=True))
    return grown / grown.sum(axis, keepdims=True)


def windows(x, taps, stride, sides, dilation=(1, 1), fill=0):
    """(N, C, rows, columns, *taps), for padding above, below, left and right."""
    padded = np.pad(x, [(0, 0), (0, 0), sides[:2], sides[2:]], constant_values=fill)
    reach = [(count - 1) * step + 1 for count, step in zip(taps, dilation)]
    every = np.lib.stride_tricks.sliding_window_view(padded, reach, (2, 3))
    return every[:, :, :: stride[0], :: stride[1], :: dilation[0], :: dilation[1]]


def convolution(stride=(1, 1), sides=(0, 0, 0, 0), dilation=(1, 1), groups=1):
    def reference(x, weight, bias=None):
        patches = np.split(windows(x, weight.shape[2:], stride, sides, dilation), groups, 1)
        pairs = zip(patches, np.split(weight, groups))
        result = np.concatenate([np.einsum("ncxyuv,ocuv->noxy", *pair) for pair in pairs], 1)
        return result if bias is None else result + bias[:, None, None]

    return reference


def pooling(taps, stride=(1, 1), sides=(0, 0, 0, 0), dilation=(1, 1)):
    return lambda x: windows(x, taps, stride, sides, dilation, -np.inf).max((4, 5))


def channels_last(reference):
    return lambda *arrays: np.moveaxis(reference(*(np.moveaxis(x, 3, 1) for x in arrays)), 1, 3)


def normalization(axes, epsilon=1e-7):
    def reference(x, gamma, beta):
        centred = x - x.mean(axes, keepdims=True)
        return centred / np.sqrt(x.var(axes, keepdims=True) + epsilon) * gamma + beta

    return reference


def dense(x, weight, bias=0):
    return x @ weight.T + bias


def tanh_gelu(x):
    return x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))


def exact_gelu(x):
    return x / 2 * (1 + np.vectorize(math.erf)(x / math.sqrt(2)))


ROWS, IMAGES = (3, 5), (2, 4, 6, 7)
# The layer, the shape of its input, and a function of the input and the Parameters.
LAYERS = {
    "relu": (nn.ReLU, ROWS, lambda x: np.maximum(x, 0)),
    "tanh": (nn.Tanh, ROWS, np.tanh),
    "sigmoid": (nn.Sigmoid, ROWS, lambda x: 1 / (1 + np.exp(-x))),
    "gelu": (nn.GELU, ROWS, tanh_gelu),
    "exact gelu": (lambda: nn.GELU(approximate=False), ROWS, exact_gelu),
    "softmax": (nn.Softmax, ROWS, softmax),
    "softmax of columns": (lambda: nn.Softmax(0), ROWS, lambda x: softmax(x, 0)),
    "log softmax": (nn.LogSoftmax, ROWS, lambda x: np.log(softmax(x))),
    "dense": (lambda: nn.Dense(5, 4), ROWS, dense),
    "dense without bias": (lambda: nn.Dense(5, 4, has_bias=False), ROWS, dense),
    "dense of a vector": (lambda: nn.Dense(5, 4), (5,), dense),
    "dense of a stack": (lambda: nn.Dense(5, 4), (2, 3, 5), dense),
    "dense with a named activation": (
        lambda: nn.Dense(5, 4, activation="tanh"),
        ROWS,
        lambda *arrays: np.tanh(dense(*arrays)),
    ),
    "dense with an op": (
        lambda: nn.Dense(5, 4, activation=ops.Tanh()),
        ROWS,
        lambda *arrays: np.tanh(dense(*arrays)),
    ),
    "convolution": (lambda: nn.Conv2d(4, 3, 3), IMAGES, convolution(sides=(1, 1, 1, 1))),
    "convolution with the odd padding last": (
        lambda: nn.Conv2d(4, 3, (3, 2), stride=2),
        IMAGES,
        convolution((2, 2), (0, 1, 0, 1)),
    ),
    "valid convolution with bias": (
        lambda: nn.Conv2d(4, 3, 3, pad_mode="valid", has_bias=True),
        IMAGES,
        convolution(),
    ),
    "padded, dilated and grouped convolution": (
        lambda: nn.Conv2d(4, 6, 2, (1, 2), "pad", (1, 0, 2, 1), (2, 1), group=2),
        IMAGES,
        convolution((1, 2), (1, 0, 2, 1), (2, 1), groups=2),
    ),
    "channels-last convolution": (
        lambda: nn.Conv2d(7, 3, 3, pad_mode="valid", data_format="NHWC"),
        IMAGES,
        channels_last(convolution()),
    ),
    "pooling with a stride of one": (lambda: nn.MaxPool2d(2), IMAGES, pooling((2, 2))),
    "same pooling": (
        lambda: nn.MaxPool2d(3, 2, "same"),
        IMAGES,
        pooling((3, 3), (2, 2), (0, 1, 1, 1)),
    ),
    "pooling that rounds up": (
        lambda: nn.MaxPool2d(3, 2, "pad", 1, ceil_mode=True),
        IMAGES,
        pooling((3, 3), (2, 2), (1, 2, 1, 1)),
    ),
    "dilated pooling of one image": (
        lambda: nn.MaxPool2d(2, 1, "pad", dilation=2),
        IMAGES[1:],
        lambda x: pooling((2, 2), dilation=(2, 2))(x[None])[0],
    ),
    "flatten": (nn.Flatten, IMAGES, lambda x: x.reshape(2, -1)),
    "flatten of some axes": (lambda: nn.Flatten(0, 1), IMAGES, lambda x: x.reshape(8, 6, 7)),
    "layer norm": (lambda: nn.LayerNorm((5,)), ROWS, normalization(-1)),
    "layer norm of two axes": (
        lambda: nn.LayerNorm([5], begin_norm_axis=1, epsilon=1),
        (2, 3, 5),
        normalization((1, 2), 1),
    ),
    "dropout outside training": (nn.Dropout, ROWS, lambda x: x),
    "sequence": (
        lambda: nn.SequentialCell(nn.Dense(5, 4), nn.Tanh(), nn.Dense(4, 2)),
        ROWS,
        lambda x, *weights: dense(np.tanh(dense(x, *weights[:2])), *weights[2:]),
    ),
    "steps one by one": (lambda: nn.TimeDistributed(nn.Dense(5, 4), 1), (2, 3, 5), dense),
    "steps merged into the batch": (
        lambda: nn.TimeDistributed(nn.Dense(5, 4), 1, reshape_with_axis=0),
        (2, 3, 5),
        dense,
    ),
    "steps that come first": (
        lambda: nn.TimeDistributed(nn.Flatten(), 0, reshape_with_axis=1),
        IMAGES,
        lambda x: x.reshape(2, 4, -1),
    ),
    "steps that come last": (
        lambda: nn.TimeDistributed(ops.Softmax(), -1, reshape_with_axis=0),
        (2, 3, 5),
        lambda x: softmax(x, 1),
    ),
}


def prepare(name):
    make, shape, reference = LAYERS[name]
    layer = make()
    for seed, parameter in enumerate(layer.get_parameters(), 1):
        parameter.set_data(Tensor(draw(*parameter.shape, seed=seed)))
    x = Tensor(draw(*shape))
    arrays = [tensor.asnumpy().astype(np.float64) for tensor in (x, *layer.get_parameters())]
    return layer, x, arrays, reference


@pytest.mark.parametrize("name", LAYERS)
def test_values(name, mode):
    layer, x, arrays, reference = prepare(name)
    result, expected = layer(x), reference(*arrays)
    assert (result.shape, result.dtype) == (expected.shape, sporule.float32)
    np.testing.assert_allclose(result.asnumpy(), expected, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("name", LAYERS)
def test_gradients(name, mode):
    layer, x, arrays, reference = prepare(name)
    emphasis = draw(*reference(*arrays).shape, seed=10)
    weights = layer.trainable_params()
    differentiate = sporule.grad(lambda x, scale: layer(x) * scale, 0, weights or None)
    found = differentiate(x, Tensor(emphasis))
    gradients = [found[0], *found[1]] if weights else [found]
    assert len(gradients) == len(arrays)
    for position, gradient in enumerate(gradients):
        direction = draw(*arrays[position].shape, seed=11).astype(np.float64)
        ahead, behind = (
            reference(*(a + step * direction if n == position else a for n, a in enumerate(arrays)))
            for step in (1e-6, -1e-6)
        )
        slope = np.sum((ahead - behind) * emphasis) / 2e-6
        assert gradient.shape == direction.shape
        assert np.sum(gradient.asnumpy() * direction) == pytest.approx(slope, rel=1e-4, abs=1e-5)


def test_pooling_gives_the_place_of_each_winner(mode):
    x = draw(*IMAGES)
    values, places = nn.MaxPool2d(3, 2, "pad", 1, return_indices=True)(Tensor(x))
    np.testing.assert_array_equal(values.asnumpy(), pooling((3, 3), (2, 2), (1, 1, 1, 1))(x))
    found = np.take_along_axis(x.reshape(2, 4, -1), places.asnumpy().reshape(2, 4, -1), 2)
    np.testing.assert_array_equal(found.reshape(values.shape), values.asnumpy())


@pytest.mark.parametrize(
    ("options", "kept"), [({}, 0.5), ({"keep_prob": 0.8}, 0.8), ({"p": 0.8}, 0.2), ({"p": 0}, 1)]
)
def test_dropout_in_training(options, kept, mode):
    sporule.set_seed(0)
    layer, x = nn.Dropout(**options).set_train(), Tensor(np.ones(20_000, np.float32))
    first, second = layer(x).asnumpy(), layer(x).asnumpy()
    assert np.mean(first != 0) == pytest.approx(kept, abs=0.02)
    np.testing.assert_allclose(first[first != 0], 1 / kept, rtol=1e-6)
    assert np.array_equal(first, second) == (kept == 1)


def test_dropout_follows_set_train_after_a_call(mode):
    network, x = nn.SequentialCell(nn.Dropout()), Tensor(np.ones(200, np.float32))
    assert network(x).asnumpy().all()
    assert not network.set_train()(x).asnumpy().all()
    assert network.set_train(False)(x).asnumpy().all()


@pytest.mark.parametrize(
    ("layer", "fan_in"),
    [(lambda: nn.Dense(25, 400), 25), (lambda: nn.Conv2d(8, 400, 3, group=2, has_bias=True), 36)],
)
def test_parameters_start_uniform_within_the_fan_in(layer, fan_in):
    sporule.set_seed(0)
    for parameter in layer().get_parameters():
        values = parameter.asnumpy() * math.sqrt(fan_in)
        assert -1.0001 < values.min() < -0.95 and 0.95 < values.max() < 1.0001


def test_defaults():
    assert nn.Conv2d(2, 2, 3).bias is None
    norm = nn.LayerNorm((2,))
    assert (norm.gamma.tolist(), norm.beta.tolist(), norm.epsilon) == ([1, 1], [0, 0], 1e-7)


def test_given_initial_values_are_copied():
    weight = Tensor(draw(3, 2))
    layer = nn.Dense(2, 3, weight, 0.5)
    assert layer.weight.tolist() == weight.tolist()
    assert layer.bias.tolist() == [0.5] * 3
    assert not np.shares_memory(layer.weight.asnumpy(), weight.asnumpy())


@pytest.mark.parametrize(("dtype", "tolerance"), [("float16", 4e-3), ("float64", 1e-13)])
def test_dense_in_other_types(dtype, tolerance, mode):
    layer, x = nn.Dense(5, 4, dtype=getattr(sporule, dtype)), draw(*ROWS).astype(dtype)
    result = layer(Tensor(x)).asnumpy()
    assert result.dtype == dtype
    expected = dense(x.astype(np.float64), layer.weight.asnumpy(), layer.bias.asnumpy())
    np.testing.assert_allclose(result, expected, atol=tolerance)


def test_activations_by_name():
    assert type(nn.get_activation("logsoftmax")) is nn.LogSoftmax
    assert nn.get_activation(None) is None


@pytest.mark.parametrize(
    ("make", "error", "words"),
    [
        (lambda: nn.Dense(0, 2), ValueError, "'Dense', 'in_channels'.*got 0"),
        (lambda: nn.Dense(2, 2.0), TypeError, "'Dense', 'out_channels'.*an int"),
        (lambda: nn.Dense(2), TypeError, "'Dense'.*out_channels"),
        (lambda: nn.Dense(2, 2, has_bias=1), TypeError, "has_bias"),
        (lambda: nn.Dense(2, 2, Tensor(draw(3, 2))), ValueError, r"weight_init.*\(2, 2\)"),
        (lambda: nn.Dense(2, 2, "unheard"), ValueError, "unheard"),
        (lambda: nn.Dense(2, 2, activation="unheard"), KeyError, "unheard"),
        (lambda: nn.Dense(2, 2, activation=3), TypeError, "activation"),
        (lambda: nn.Conv2d(2, 4, 0), ValueError, "kernel_size"),
        (lambda: nn.Conv2d(2, 4, (1, 2, 3)), ValueError, "kernel_size"),
        (lambda: nn.Conv2d(2, 4, 3, padding=1), ValueError, "padding.*pad_mode"),
        (lambda: nn.Conv2d(2, 4, 3, pad_mode="full"), ValueError, "pad_mode.*full"),
        (lambda: nn.Conv2d(3, 4, 3, group=2), ValueError, "in_channels.*group"),
        (lambda: nn.Conv2d(2, 3, 3, group=2), ValueError, "out_channel.*group"),
        (lambda: nn.MaxPool2d(2.0), TypeError, "kernel_size"),
        (lambda: nn.MaxPool2d(2, padding=1), ValueError, "pad_mode"),
        (lambda: nn.MaxPool2d(2, 1, "pad", 2), ValueError, "padding"),
        (lambda: nn.LayerNorm(3), TypeError, "normalized_shape"),
        (lambda: nn.LayerNorm((3,), epsilon=-1.0), ValueError, "epsilon"),
        (lambda: nn.Dropout(0.0), ValueError, "keep_prob"),
        (lambda: nn.Dropout(p=1.0), ValueError, "'p'"),
        (lambda: nn.GELU("none"), TypeError, "approximate"),
        (lambda: nn.Softmax(1.0), TypeError, "axis"),
        (lambda: nn.TimeDistributed(3, 1), TypeError, "layer"),
        (lambda: nn.TimeDistributed(nn.ReLU(), 1.0), TypeError, "time_axis"),
    ],
)
def test_bad_arguments(make, error, words):
    with pytest.raises(error, match=words):
        make()


@pytest.mark.parametrize(
    ("make", "x", "error"),
    [
        (lambda: nn.Dense(4, 2), Tensor(draw(*ROWS)), ValueError),
        (lambda: nn.Dense(5, 2), Tensor(draw(*ROWS), sporule.float64), TypeError),
        (lambda: nn.Dense(5, 2), draw(*ROWS), TypeError),
        (lambda: nn.Conv2d(3, 2, 3), Tensor(draw(*IMAGES)), ValueError),
        (lambda: nn.Conv2d(4, 2, 7, pad_mode="valid"), Tensor(draw(*IMAGES)), ValueError),
        (lambda: nn.MaxPool2d(2), Tensor(draw(*ROWS)), ValueError),
        (lambda: nn.LayerNorm((3, 5)), Tensor(draw(*ROWS)), ValueError),
        (lambda: nn.Softmax(2), Tensor(draw(*ROWS)), ValueError),
        (lambda: nn.Flatten(2, 1), Tensor(draw(*IMAGES)), ValueError),
        (lambda: nn.TimeDistributed(nn.ReLU(), 2), Tensor(draw(*ROWS)), ValueError),
        (lambda: nn.TimeDistributed(nn.ReLU(), 1, -1), Tensor(draw(*ROWS)), ValueError),
    ],
)
def test_bad_inputs(make, x, error, mode):
    layer = make()
    with pytest.raises(error, match="For '"):
        layer(x)


def test_a_transposed_padding_mask_is_refused(mode):
    x, mask = Tensor(draw(3, 2, 4)), Tensor(np.zeros((3, 2), bool))
    with pytest.raises(ValueError, match=r"MultiheadAttention.*key_padding_mask.*\(2, 3\)"):
        nn.MultiheadAttention(4, 2)(x, x, x, mask)


@pytest.mark.parametrize(
    ("width", "lengths", "cause"),
    [(5, [3, 3], "input_size"), (4, [3], "seq_length"), (4, [3, 4], "length")],
)
def test_a_recurrent_layer_names_itself_and_the_fault(mode, width, lengths, cause):
    with pytest.raises((ValueError, IndexError), match=f"'LSTM'.*{cause}"):
        nn.LSTM(4, 3)(Tensor(draw(3, 2, width)), None, Tensor(lengths))


@pytest.mark.parametrize(("shape", "mean"), [((2, 1, 1, 1), 0.3), ((0, 1, 2, 2), 0)])
def test_instance_norm_tracks_only_the_statistics_that_exist(shape, mean, mode):
    layer = nn.InstanceNorm2d(1).set_train()
    assert not layer(Tensor(np.full(shape, 3, np.float32))).asnumpy().any()
    assert (layer.moving_mean.item(), layer.moving_variance.item()) == pytest.approx((mean, 1))


def test_instance_norm_tracks_a_variance_beyond_float16(mode):
    layer = nn.InstanceNorm2d(1, momentum=1).set_train()
    layer(Tensor(np.float16([[[[-300, 300]]]])))
    assert layer.moving_variance.item() == 180_000

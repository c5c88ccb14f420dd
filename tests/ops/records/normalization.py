import numpy as np

from . import FLOATS, HALVES, ROUGH, Bad, Draw, Sample, record


def layer_norm(x, gamma, beta, begin_norm_axis=1, begin_params_axis=1, epsilon=1e-7):
    axes = tuple(range(x.ndim)[begin_norm_axis:])
    mean, variance = x.mean(axes, keepdims=True), x.var(axes, keepdims=True)
    return (x - mean) / np.sqrt(variance + epsilon) * gamma + beta, mean, variance


record(
    "LayerNorm",
    layer_norm,
    [
        Sample([13, 67], [67], [67]),
        Sample([2, 3, 5], [5], [5], begin_params_axis=-1, epsilon=0.1),
        Sample([2, 3, 5], [3, 5], [3, 5], begin_norm_axis=-1),
        Sample([19], [19], [19], begin_norm_axis=0, begin_params_axis=0),
        Sample([0, 3], [3], [3]),
        Sample([3, 70001], [70001], [70001]),
    ],
    FLOATS,
    bad=[
        Bad(ValueError, "gamma (3,) (1,)", [2, 3], [1], [3]),
        Bad(ValueError, "beta (3,) (2, 3)", [2, 3], [3], [2, 3]),
        Bad(ValueError, "begin_norm_axis", [2, 3], [3], [3], begin_norm_axis=2),
        Bad(TypeError, "epsilon float", [2, 3], [3], [3], epsilon=1),
    ],
    gives=lambda dtype, *inputs: [dtype] + [np.float32 if dtype in HALVES else dtype] * 2,
    cancels=True,
)


def batch_norm(x, scale, bias, mean, variance, is_training=False, epsilon=1e-5, **options):
    x = x if options.get("data_format") == "NHWC" else np.moveaxis(x, 1, -1)
    if is_training:
        mean, variance = (f(x.reshape(-1, x.shape[-1]), 0) for f in (np.mean, np.var))
    y = (x - mean) / np.sqrt(variance + epsilon) * scale + bias
    y = y if options.get("data_format") == "NHWC" else np.moveaxis(y, -1, 1)
    return y, mean, variance, mean, variance


def channels(shape, axis=1, **attributes):
    vector = [shape[axis]]
    return Sample(shape, vector, vector, vector, Draw(vector, (0.5, 2)), **attributes)


record(
    "BatchNorm",
    batch_norm,
    [
        channels([3, 19, 5, 4]),
        channels([3, 19, 5, 4], is_training=True, epsilon=0.1),
        channels([70, 3], is_training=True),
        channels([2, 3, 4, 5], 3, is_training=True, data_format="NHWC"),
    ],
    FLOATS,
    bad=[
        Bad(ValueError, "scale (2,) channels", [4, 3], [2], [3], [3], [3]),
        Bad(ValueError, "momentum", [4, 3], [3], [3], [3], [3], momentum=2.0),
    ],
    gives=lambda dtype, *inputs: [dtype] + [np.float32 if dtype in HALVES else dtype] * 4,
    cancels=True,
    edges=(),
)


def standardized(x, axes, epsilon=1e-5):
    return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + epsilon)


def local_response(x, depth_radius, beta):
    near = abs(np.subtract.outer(*[np.arange(x.shape[1])] * 2)) <= depth_radius
    return x / (1 + np.einsum("nchw,cd->ndhw", x * x, near)) ** beta


record(
    "batch_norm",
    lambda x, mean, variance, scale, bias: batch_norm(x, scale, bias, mean, variance)[0],
    [Sample([3, 5, 4], [5], Draw([5], (0.5, 2)), [5], [5])],
    FLOATS,
    **ROUGH,
)
record(
    "layer_norm",
    lambda x, shape, scale=1, shift=0: standardized(x, (1, 2)) * scale + shift,
    [Sample([2, 3, 5], (3, 5), [3, 5], [3, 5]), Sample([2, 3, 5], (3, 5))],
    FLOATS,
    bad=[Bad(ValueError, "shape", [2, 3], (4,))],
    **ROUGH,
)
record(
    "group_norm",
    lambda x, groups, a, b: (
        standardized(x.reshape(2, groups, -1), 2).reshape(x.shape) * a[:, None] + b[:, None]
    ),
    [Sample([2, 6, 5], 3, [6], [6])],
    FLOATS,
    bad=[Bad(ValueError, "multiple", [2, 5], 3)],
    **ROUGH,
)
record(
    "LRN", local_response, [Sample([2, 6, 3, 2], depth_radius=1, beta=0.75)], FLOATS, "lrn", **ROUGH
)

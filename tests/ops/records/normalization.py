import numpy as np

from . import FLOATS, HALVES, Bad, Sample, record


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

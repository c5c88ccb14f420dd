"""Normalisation layers."""

from __future__ import annotations

from typing import Annotated, Any, ClassVar, Literal

from sporule._core import check, dtypes
from sporule._core.check import Count
from sporule._core.parameter import Parameter
from sporule._core.tensor import Tensor
from sporule._ops.inputs import Variable
from sporule._ops.neural import normalization
from sporule._ops.reductions.basic import EuclideanNorm
from sporule._ops.spellings import entry
from sporule.nn._cell import Cell
from sporule.nn._layers import _parameter
from sporule_compiler import primitives
from sporule_compiler.ir.dimensions import larger
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import cast, reduce_mean
from sporule_runtime.dtypes import FLOATS, INT64


class LayerNorm(Cell):
    """Normalises each sample over its last axes, and then scales and shifts it.

    It computes `(x - mean) / sqrt(variance + epsilon) * gamma + beta`. Unlike in PyTorch, the axes
    come from `begin_norm_axis`, and not from the length of `normalized_shape`.

    Args:
        normalized_shape: The shape of `gamma` and `beta`, which is the input's shape from
            `begin_params_axis` on.
        begin_norm_axis: The first axis of those that the mean and the variance are taken over.
        begin_params_axis: The first axis of those that `gamma` and `beta` span.
        gamma_init: How the scale starts: an Initializer, the name of one, a number or a Tensor.
        beta_init: How the shift starts, with the same choices.
        epsilon: A small number that is added to the variance.
        dtype: The type of the Parameters.

    Inputs:
        input_x: A tensor of shape (..., *normalized_shape).

    Outputs:
        A tensor of the same shape.
    """

    @check.arguments
    def __init__(
        self,
        normalized_shape: Annotated[tuple[int, ...], check.POSITIVE],
        begin_norm_axis: int = -1,
        begin_params_axis: int = -1,
        gamma_init: Any = "ones",
        beta_init: Any = "zeros",
        epsilon: Annotated[check.Real, check.NOT_NEGATIVE] = 1e-7,
        dtype: dtypes.Type = dtypes.float32,
    ) -> None:
        super().__init__()
        self.normalized_shape, self.epsilon = normalized_shape, float(epsilon)
        self.begin_norm_axis, self.begin_params_axis = begin_norm_axis, begin_params_axis
        self.gamma = _parameter("gamma", gamma_init, normalized_shape, dtype)
        self.beta = _parameter("beta", beta_init, normalized_shape, dtype)
        self.layer_norm = normalization.LayerNorm(begin_norm_axis, begin_params_axis, self.epsilon)

    def construct(self, input_x: Tensor) -> Tensor:
        return self.layer_norm(input_x, self.gamma, self.beta)[0]

    def extend_repr(self) -> str:
        return f"{self.normalized_shape}, epsilon={self.epsilon}"


def _vector(name: str, init: Any, size: int, dtype: dtypes.Type, learns: bool) -> Parameter:
    vector = _parameter(name, init, (size,), dtype)
    vector.requires_grad = learns
    return vector


class _BatchNorm(Cell):
    _ranks: ClassVar[tuple[int, int]]

    @check.arguments
    def __init__(
        self,
        num_features: Count,
        eps: check.Positive = 1e-5,
        momentum: check.Chance = 0.9,
        affine: bool = True,
        gamma_init: Any = "ones",
        beta_init: Any = "zeros",
        moving_mean_init: Any = "zeros",
        moving_var_init: Any = "ones",
        use_batch_statistics: bool | None = None,
        data_format: Literal["NCHW", "NHWC", "NCDHW"] = "NCHW",
        dtype: dtypes.Type = dtypes.float32,
    ) -> None:
        super().__init__()
        self.num_features, self.eps, self.momentum = num_features, eps, 1.0 - momentum
        self.use_batch_statistics, self.format = use_batch_statistics, data_format
        self.moving_mean = _vector("mean", moving_mean_init, num_features, dtype, False)
        self.moving_variance = _vector("variance", moving_var_init, num_features, dtype, False)
        self.gamma = _vector("gamma", gamma_init, num_features, dtype, affine)
        self.beta = _vector("beta", beta_init, num_features, dtype, affine)
        self.bn_train = normalization.BatchNorm(True, float(eps), self.momentum, data_format)
        self.bn_infer = normalization.BatchNorm(False, float(eps), self.momentum, data_format)

    def construct(self, x: Tensor) -> Tensor:
        check.rank_for(self.cls_name, x, *self._ranks)
        trains = self.training if self.use_batch_statistics is None else self.use_batch_statistics
        normalize = self.bn_train if trains else self.bn_infer
        return normalize(x, self.gamma, self.beta, self.moving_mean, self.moving_variance)[0]

    def extend_repr(self) -> str:
        return f"{self.num_features}, eps={self.eps}, momentum={1 - self.momentum:.6g}"


class BatchNorm1d(_BatchNorm):
    """`BatchNorm2d` for inputs of shape (batch, channels) or (batch, channels, length)."""

    _ranks = 2, 3


class BatchNorm2d(_BatchNorm):
    """Normalises each channel of a batch of images, and then scales and shifts it.

    It computes `(x - mean) / sqrt(variance + eps) * gamma + beta`. After `set_train()` it uses the
    batch's statistics and updates `moving_mean` and `moving_variance`. Otherwise it uses those
    moving averages. Each of the four Parameters has the shape (num_features,).

    Args:
        num_features: The number of channels.
        eps: A small number that is added to the variance.
        momentum: The weight of the old value in each moving average. PyTorch's `momentum` is 1
            minus this one.
        affine: Whether `gamma` and `beta` are trained.
        gamma_init: How the scale starts: an Initializer, the name of one, a number or a Tensor.
        beta_init: How the shift starts, with the same choices.
        moving_mean_init: How the moving mean starts.
        moving_var_init: How the moving variance starts.
        use_batch_statistics: True always acts as in training, and False never does. None follows
            `set_train`.
        data_format: "NCHW", or "NHWC" if the channels come last.
        dtype: The type of the Parameters.

    Inputs:
        x: A tensor of shape (batch, num_features, height, width).

    Outputs:
        A tensor of the same shape.
    """

    _ranks = 4, 4


class _VolumeNorm(_BatchNorm):
    _ranks = 5, 5


class BatchNorm3d(Cell):
    """`BatchNorm2d` for volumes. As in MindSpore, its Parameters belong to a child, `bn2d`."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__()
        self.bn2d = _VolumeNorm(*args, **kwargs)

    def construct(self, x: Tensor) -> Tensor:
        check.rank_for(self.cls_name, x, 5, 5)
        return self.bn2d(x)


class GroupNorm(Cell):
    """Normalises each group of channels of each sample."""

    @check.arguments
    def __init__(
        self,
        num_groups: Count,
        num_channels: Count,
        eps: check.NotNegative = 1e-5,
        affine: bool = True,
        gamma_init: Any = "ones",
        beta_init: Any = "zeros",
        dtype: dtypes.Type = dtypes.float32,
    ) -> None:
        super().__init__()
        if num_channels % num_groups:
            check.refuse("num_channels", f"a multiple of 'num_groups' ({num_groups})", num_channels)
        self.num_groups, self.num_channels, self.eps = num_groups, num_channels, eps
        self.gamma = _vector("gamma", gamma_init, num_channels, dtype, affine)
        self.beta = _vector("beta", beta_init, num_channels, dtype, affine)

    def _cal_output(self, x: Tensor) -> Tensor:
        """Subclasses that were written for MindSpore call this."""
        return normalization.group_norm(x, self.num_groups, self.gamma, self.beta, self.eps)

    def construct(self, x: Tensor) -> Tensor:
        return self._cal_output(x)


@entry(FLOATS)
def _track_instances(x: Value, mean: Variable, variance: Variable, momentum: check.Chance) -> Value:
    """Move the statistics towards the means of each image's own. Gives the new mean."""
    axes = range(2, x.ndim)
    centres, spreads = normalization._moments(primitives.widen(x), axes)
    pixels = primitives.reduced_count(x, axes)
    pair = (primitives.constant(n, centres.dtype) for n in (pixels, larger(pixels - 1, 1)))
    unbiased = spreads * primitives.divide(*pair)
    # An empty batch has no statistics and one pixel has no variance. A NaN would stay for good.
    for state, each, fewest in (mean, centres, 1), (variance, unbiased, 2):
        old = cast(state.value, each.dtype)
        new = check.shaped("x", primitives.drop_axes(reduce_mean(each, [0]), [0, *axes]), old.shape)
        samples, counted = (primitives.constant(n, INT64) for n in (x.shape[0], pixels))
        moved = old * (1 - momentum) + new * momentum
        moved = primitives.select((samples > 0) & (counted >= fewest), moved, old)
        state.update(cast(moved, state.value.dtype))
    return mean.value


class _InstanceNorm(Cell):
    _rank: ClassVar[int]

    @check.arguments
    def __init__(
        self,
        num_features: Count,
        eps: check.NotNegative = 1e-5,
        momentum: check.Chance = 0.1,
        affine: bool = True,
        gamma_init: Any = "ones",
        beta_init: Any = "zeros",
        dtype: dtypes.Type = dtypes.float32,
    ) -> None:
        super().__init__()
        self.num_features, self.eps, self.momentum = num_features, eps, momentum
        self.moving_mean = _vector("mean", "zeros", num_features, dtype, False)
        self.moving_variance = _vector("variance", "ones", num_features, dtype, False)
        self.gamma = _vector("gamma", gamma_init, num_features, dtype, affine)
        self.beta = _vector("beta", beta_init, num_features, dtype, affine)

    def construct(self, x: Tensor) -> Tensor:
        check.rank_for(self.cls_name, x, self._rank, self._rank)
        if self.training:
            _track_instances(x, self.moving_mean, self.moving_variance, self.momentum)
        return normalization.group_norm(x, self.num_features, self.gamma, self.beta, self.eps)


class InstanceNorm1d(_InstanceNorm):
    """`InstanceNorm2d` for inputs of shape (batch, channels, length)."""

    _rank = 3


class InstanceNorm2d(_InstanceNorm):
    """Normalises each channel of each image by its own statistics.

    Training also tracks their means, of which `momentum` weighs the new. An image of one pixel
    leaves the variance as it is.
    """

    _rank = 4


class InstanceNorm3d(_InstanceNorm):
    """`InstanceNorm2d` for volumes."""

    _rank = 5


class LRN(Cell):
    """`x / (bias + alpha * s) ** beta`, where `s` sums the squares over nearby channels."""

    def __init__(
        self,
        depth_radius: int = 5,
        bias: float = 1.0,
        alpha: float = 1.0,
        beta: float = 0.5,
        norm_region: Literal["ACROSS_CHANNELS"] = "ACROSS_CHANNELS",
    ) -> None:
        super().__init__()
        self.lrn_op = normalization.LRN(depth_radius, bias, alpha, beta, norm_region)

    def construct(self, input_x: Tensor) -> Tensor:
        return self.lrn_op(input_x)


class Norm(Cell):
    """The root of the sum of the squares along some axes, by default all of them."""

    @check.arguments
    def __init__(self, axis: check.Axes = (), keep_dims: bool = False) -> None:
        super().__init__()
        self.axis, self.keep_dims = axis, keep_dims

    def construct(self, x: Tensor) -> Tensor:
        return EuclideanNorm(self.keep_dims)(x, self.axis)

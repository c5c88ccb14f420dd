"""Dense, convolution, pooling, normalisation and dropout layers."""

from __future__ import annotations

import math
from typing import Annotated, Any

from sporule import _check as check
from sporule._check import Count, Counts, Paddings
from sporule.common import dtype as dtypes
from sporule.common._parameter import Parameter
from sporule.common._tensor import Tensor
from sporule.common.initializer import Uniform, initializer
from sporule.nn._activations import get_activation
from sporule.nn._cell import Cell
from sporule.ops import _arrays, _convolution, _normalization, _products, _random
from sporule.ops._convolution import _ImageFormat, _PadMode
from sporule.ops._operator import Operator


def _parameter(
    name: str, init: Any, shape: tuple[int, ...], dtype: dtypes.Type, fan_in: int = 1
) -> Parameter:
    init = Uniform(1 / math.sqrt(fan_in)) if init is None else init
    if isinstance(init, Tensor) and init.shape != shape:
        check.refuse(f"{name}_init", f"of shape {shape}", init.shape)
    return Parameter(initializer(init, shape, dtype), name=name)


class Dense(Cell):
    """`activation(x @ weight.T + bias)`. By default both start uniform in ±1/sqrt(in_channels)."""

    @check.arguments
    def __init__(
        self,
        in_channels: Count,
        out_channels: Count,
        weight_init: Any = None,
        bias_init: Any = None,
        has_bias: bool = True,
        activation: str | Cell | Operator | None = None,
        dtype: dtypes.Type = dtypes.float32,
    ) -> None:
        super().__init__()
        self.in_channels, self.out_channels, self.has_bias = in_channels, out_channels, has_bias
        shape = out_channels, in_channels
        self.weight = _parameter("weight", weight_init, shape, dtype, in_channels)
        self.bias = (
            _parameter("bias", bias_init, shape[:1], dtype, in_channels) if has_bias else None
        )
        self.activation = get_activation(activation) if isinstance(activation, str) else activation

    def construct(self, x: Tensor) -> Tensor:
        result = _products.dense(x, self.weight, self.bias)
        return result if self.activation is None else self.activation(result)

    def extend_repr(self) -> str:
        return f"{self.in_channels}, {self.out_channels}, has_bias={self.has_bias}"


class Conv2d(Cell):
    """By default it keeps the size of the image ("same") and has no bias."""

    @check.arguments
    def __init__(
        self,
        in_channels: Count,
        out_channels: Count,
        kernel_size: Counts,
        stride: Counts = 1,
        pad_mode: _PadMode = "same",
        padding: Paddings = 0,
        dilation: Counts = 1,
        group: Count = 1,
        has_bias: bool = False,
        weight_init: Any = None,
        bias_init: Any = None,
        data_format: _ImageFormat = "NCHW",
        dtype: dtypes.Type = dtypes.float32,
    ) -> None:
        super().__init__()
        if in_channels % group:
            check.refuse("in_channels", f"a multiple of 'group' ({group})", in_channels)
        _convolution._sides("padding", padding, pad_mode)
        self.in_channels, self.out_channels, self.group = in_channels, out_channels, group
        self.kernel_size = taps = check.per_axis("kernel_size", kernel_size, 2)
        self.stride = check.per_axis("stride", stride, 2)
        self.dilation = check.per_axis("dilation", dilation, 2)
        self.pad_mode, self.padding, self.has_bias = pad_mode, padding, has_bias
        self.conv2d = _convolution.Conv2D(
            out_channels, taps, 1, pad_mode, padding, stride, dilation, group, data_format
        )
        self.bias_add = _products.BiasAdd(data_format)
        depth = in_channels // group
        window = (depth, *taps) if data_format == "NCHW" else (*taps, depth)
        fan_in = math.prod(window)
        self.weight = _parameter("weight", weight_init, (out_channels, *window), dtype, fan_in)
        self.bias = (
            _parameter("bias", bias_init, (out_channels,), dtype, fan_in) if has_bias else None
        )

    def construct(self, x: Tensor) -> Tensor:
        result = self.conv2d(x, self.weight)
        return result if self.bias is None else self.bias_add(result, self.bias)

    def extend_repr(self) -> str:
        return (
            f"{self.in_channels}, {self.out_channels}, kernel_size={self.kernel_size}, "
            f"stride={self.stride}, pad_mode={self.pad_mode!r}, has_bias={self.has_bias}"
        )


class MaxPool2d(Cell):
    """The stride is 1 by default. `padding` and the options after it need `pad_mode="pad"`."""

    @check.arguments
    def __init__(
        self,
        kernel_size: Counts = 1,
        stride: Counts = 1,
        pad_mode: _PadMode = "valid",
        padding: Paddings = 0,
        dilation: Counts = 1,
        return_indices: bool = False,
        ceil_mode: bool = False,
        data_format: _ImageFormat = "NCHW",
    ) -> None:
        super().__init__()
        self.kernel_size, self.stride, self.pad_mode = kernel_size, stride, pad_mode
        options = padding, dilation, ceil_mode, return_indices
        self.max_pool: Operator
        if pad_mode == "pad":
            self.max_pool = _convolution._MaxPool2d(kernel_size, stride, *options, data_format)
        elif options != (0, 1, False, False):
            need = "'pad' where 'padding', 'dilation', 'return_indices' or 'ceil_mode' is set"
            check.refuse("pad_mode", need, repr(pad_mode))
        else:
            self.max_pool = _convolution.MaxPool(kernel_size, stride, pad_mode, data_format)

    def construct(self, x: Tensor) -> Any:
        if not isinstance(x, Tensor) or x.ndim != 3:
            return self.max_pool(x)
        result = self.max_pool(x[None])
        return result[0] if isinstance(result, Tensor) else (result[0][0], result[1][0])

    def extend_repr(self) -> str:
        return f"kernel_size={self.kernel_size}, stride={self.stride}, pad_mode={self.pad_mode!r}"


class Flatten(Cell):
    @check.arguments
    def __init__(self, start_dim: int = 1, end_dim: int = -1) -> None:
        super().__init__()
        self.start_dim, self.end_dim = start_dim, end_dim

    def construct(self, x: Tensor) -> Tensor:
        return _arrays.flatten(x, start_dim=self.start_dim, end_dim=self.end_dim)


class LayerNorm(Cell):
    """The axes come from `begin_norm_axis` and `begin_params_axis`, and not from the shape."""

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
        self._operator()

    def _operator(self) -> Operator:
        return _normalization.LayerNorm(self.begin_norm_axis, self.begin_params_axis, self.epsilon)

    def construct(self, input_x: Tensor) -> Tensor:
        return self._operator()(input_x, self.gamma, self.beta)[0]

    def extend_repr(self) -> str:
        return f"{self.normalized_shape}, epsilon={self.epsilon}"


class Dropout(Cell):
    """Acts only after `set_train()`. `p` is the chance to drop, and `keep_prob` that to keep."""

    @check.arguments
    def __init__(
        self,
        keep_prob: check.KeepRate = 0.5,
        p: _random._DropRate | None = None,
        dtype: dtypes.Type = dtypes.float32,
    ) -> None:
        super().__init__()
        self.keep_prob, self.p = keep_prob, p

    def construct(self, x: Tensor) -> Tensor:
        keep_prob = self.keep_prob if self.p is None else 1.0 - self.p
        return _random.Dropout(keep_prob)(x)[0] if self.training and keep_prob != 1 else x

    def extend_repr(self) -> str:
        return f"keep_prob={self.keep_prob}" if self.p is None else f"p={self.p}"

# Written by `make stubs`. Do not edit.
# mypy: disable-error-code=override
"""Operations on tensors: classes such as `MatMul`, and functions such as `matmul`."""
import builtins
from collections.abc import Callable, Sequence
from typing import Any, Literal, Self, SupportsFloat, SupportsIndex, TypeAlias
import numpy as _np
from sporule._core import dtypes as _dtypes
from sporule._core.tensor import Tensor
_DTypeLike: TypeAlias = _dtypes.Type | _np.dtype[Any] | builtins.type[Any] | str
_Number: TypeAlias = SupportsFloat | builtins.complex
import collections.abc
import sporule._core.dtypes
import sporule._core.parameter
import sporule._core.seeds
import sporule._core.sparse_tensors
import sporule._ops.operator
class ACos(sporule._ops.operator.Operator):
    """The inverse cosine."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class Abs(sporule._ops.operator.Operator):
    """Takes the absolute value of each element.

    Args:
        input: A tensor of any shape.

    Returns:
        A tensor of the same shape. Complex numbers give real ones.

    Examples:
        >>> ops.abs(Tensor([-1.0, 2.0])).tolist()
        [1.0, 2.0]
    """
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class Acosh(sporule._ops.operator.Operator):
    """The inverse hyperbolic cosine."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class Adam(sporule._ops.operator.Operator):
    """Adam, with `epsilon` added before the bias is corrected."""
    use_locking: Any; use_nesterov: Any
    def __init__(self, use_locking: bool = False, use_nesterov: bool = False) -> None: ...
    def __call__(self, var: Tensor, m: Tensor, v: Tensor, beta1_power: Tensor | _Number, beta2_power: Tensor | _Number, lr: Tensor | _Number, beta1: Tensor | _Number, beta2: Tensor | _Number, epsilon: Tensor | _Number, gradient: Tensor) -> Any: ...
class AdamWeightDecay(sporule._ops.operator.Operator):
    """Adam with decoupled weight decay, and with no correction of the bias."""
    use_locking: Any
    def __init__(self, use_locking: bool = False) -> None: ...
    def __call__(self, var: Tensor, m: Tensor, v: Tensor, lr: Tensor | _Number, beta1: Tensor | _Number, beta2: Tensor | _Number, epsilon: Tensor | _Number, decay: Tensor | _Number, gradient: Tensor) -> Any: ...
class AdaptiveAvgPool2D(sporule._ops.operator.Operator):
    """The mean of each of so many bins along the last two axes."""
    output_size: Any
    def __init__(self, output_size: SupportsIndex | Sequence[SupportsIndex | None]) -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class AdaptiveAvgPool3D(sporule._ops.operator.Operator):
    """The mean of each of so many bins along the last three axes."""
    output_size: Any
    def __init__(self, output_size: SupportsIndex | Sequence[SupportsIndex | None]) -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class AdaptiveMaxPool2D(sporule._ops.operator.Operator):
    """The largest element of each of so many bins along the last two axes, and its position."""
    output_size: Any
    def __init__(self, output_size: SupportsIndex | Sequence[SupportsIndex | None]) -> None: ...
    def __call__(self, x: Tensor) -> tuple[Tensor, Tensor]: ...
class AdaptiveMaxPool3D(sporule._ops.operator.Operator):
    """The largest element of each of so many bins along the last three axes, and its position."""
    def __init__(self) -> None: ...
    def __call__(self, x: Tensor, output_size: SupportsIndex | Sequence[SupportsIndex | None]) -> tuple[Tensor, Tensor]: ...
class Add(sporule._ops.operator.Operator):
    """Adds element by element, as `input + other` does.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        The sums, in the broadcast shape.

    Examples:
        >>> ops.add(Tensor([1.0, 2.0]), 10).tolist()
        [11.0, 12.0]
    """
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor | _Number, other: Tensor | _Number) -> Tensor: ...
class AddN(sporule._ops.operator.Operator):
    """The sum of tensors of one shape and type."""
    def __init__(self) -> None: ...
    def __call__(self, x: Sequence[Tensor]) -> Tensor: ...
class Addcdiv(sporule._ops.operator.Operator):
    """`input + value * tensor1 / tensor2`."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor | _Number, tensor1: Tensor | _Number, tensor2: Tensor | _Number, value: Tensor | _Number = 1) -> Tensor: ...
class Addcmul(sporule._ops.operator.Operator):
    """`input + value * tensor1 * tensor2`."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor | _Number, tensor1: Tensor | _Number, tensor2: Tensor | _Number, value: Tensor | _Number = 1) -> Tensor: ...
class AdjustHue(sporule._ops.operator.Operator):
    """Adds `delta` to each pixel's hue, of which a whole turn is 1."""
    def __init__(self) -> None: ...
    def __call__(self, image: Tensor, delta: Tensor | _Number) -> Tensor: ...
class AdjustSaturation(sporule._ops.operator.Operator):
    """Multiplies each pixel's saturation by `scale`, and keeps it in [0, 1]."""
    def __init__(self) -> None: ...
    def __call__(self, image: Tensor, scale: Tensor | _Number) -> Tensor: ...
class AffineGrid(sporule._ops.operator.Operator):
    """The points at which `grid_sample` reads, for a batch of affine maps and a result's shape."""
    align_corners: Any
    def __init__(self, align_corners: bool = False) -> None: ...
    def __call__(self, theta: Tensor, output_size: Sequence[SupportsIndex] | Tensor) -> Tensor: ...
class AllGather(sporule._ops.operator.Operator):
    """Gives every rank all their tensors, joined along the first axis."""
    group: Any
    def __init__(self, group: str = 'hccl_world_group') -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class AllGatherV(sporule._ops.operator.Operator):
    """`AllGather` of vectors whose lengths differ, as `output_split_sizes` lists them."""
    group: Any
    def __init__(self, group: str = 'hccl_world_group') -> None: ...
    def __call__(self, input_x: Tensor, output_split_sizes: Sequence[SupportsIndex] | Tensor) -> Tensor: ...
class AllReduce(sporule._ops.operator.Operator):
    """Combines the tensors of all ranks element by element, and gives every rank the result.

    Attributes:
        op: How to combine them, as one of `ReduceOp`. By default they are summed.
        group: The name of the group of ranks that take part, by default all of them.

    Args:
        input_x: This rank's tensor. It has the same shape and dtype on every rank.

    Returns:
        A tensor of the same shape and dtype.
    """
    op: Any; group: Any
    def __init__(self, op: Literal['sum', 'max', 'min', 'prod', 'mean'] | str = 'sum', group: str = 'hccl_world_group') -> None: ...
    def __call__(self, input_x: Tensor) -> Tensor: ...
class Angle(sporule._ops.operator.Operator):
    """The angle of each complex number."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class ApplyAdaMax(sporule._ops.operator.Operator):
    """Adam, with the infinity norm for its second moment."""
    def __init__(self) -> None: ...
    def __call__(self, var: Tensor, m: Tensor, v: Tensor, beta1_power: Tensor | _Number, lr: Tensor | _Number, beta1: Tensor | _Number, beta2: Tensor | _Number, epsilon: Tensor | _Number, grad: Tensor) -> Any: ...
class ApplyAdadelta(sporule._ops.operator.Operator):
    """Adadelta (Zeiler, 2012)."""
    def __init__(self) -> None: ...
    def __call__(self, var: Tensor, accum: Tensor, accum_update: Tensor, lr: Tensor | _Number, rho: Tensor | _Number, epsilon: Tensor | _Number, grad: Tensor) -> Any: ...
class ApplyAdagrad(sporule._ops.operator.Operator):
    """`accum += grad ** 2`, and `var -= lr * grad / sqrt(accum)`."""
    update_slots: Any
    def __init__(self, update_slots: bool = True) -> None: ...
    def __call__(self, var: Tensor, accum: Tensor, lr: Tensor | _Number, grad: Tensor) -> Any: ...
class ApplyAdagradDA(sporule._ops.operator.Operator):
    """Adagrad by dual averaging."""
    use_locking: Any
    def __init__(self, use_locking: bool = False) -> None: ...
    def __call__(self, var: Tensor, gradient_accumulator: Tensor, gradient_squared_accumulator: Tensor, grad: Tensor, lr: Tensor | _Number, l1: Tensor | _Number, l2: Tensor | _Number, global_step: Tensor | _Number) -> Any: ...
class ApplyAdagradV2(sporule._ops.operator.Operator):
    """`ApplyAdagrad`, with `epsilon` added to the root."""
    epsilon: Any; update_slots: Any
    def __init__(self, epsilon: SupportsFloat, update_slots: bool = True) -> None: ...
    def __call__(self, var: Tensor, accum: Tensor, lr: Tensor | _Number, grad: Tensor) -> Any: ...
class ApplyAdamWithAmsgrad(sporule._ops.operator.Operator):
    """Adam, which divides by the largest second moment so far."""
    beta1: Any; beta2: Any; epsilon: Any; use_locking: Any
    def __init__(self, beta1: SupportsFloat = 0.9, beta2: SupportsFloat = 0.999, epsilon: SupportsFloat = 1e-08, use_locking: bool = False) -> None: ...
    def __call__(self, var: Tensor, m: Tensor, v: Tensor, vhat: Tensor, beta1_power: Tensor | _Number, beta2_power: Tensor | _Number, lr: Tensor | _Number, grad: Tensor) -> Any: ...
class ApplyAdamWithAmsgradV2(sporule._ops.operator.Operator):
    """`ApplyAdamWithAmsgrad`, with its settings as inputs."""
    use_locking: Any
    def __init__(self, use_locking: bool = False) -> None: ...
    def __call__(self, var: Tensor, m: Tensor, v: Tensor, vhat: Tensor, beta1_power: Tensor | _Number, beta2_power: Tensor | _Number, lr: Tensor | _Number, beta1: Tensor | _Number, beta2: Tensor | _Number, epsilon: Tensor | _Number, grad: Tensor) -> Any: ...
class ApplyAddSign(sporule._ops.operator.Operator):
    """A step that is longer where the gradient agrees with its average (Bello et al., 2017)."""
    def __init__(self) -> None: ...
    def __call__(self, var: Tensor, m: Tensor, lr: Tensor | _Number, alpha: Tensor | _Number, sign_decay: Tensor | _Number, beta: Tensor | _Number, grad: Tensor) -> Any: ...
class ApplyCenteredRMSProp(sporule._ops.operator.Operator):
    """RMSProp, which divides by the gradient's deviation."""
    use_locking: Any
    def __init__(self, use_locking: bool = False) -> None: ...
    def __call__(self, var: Tensor, mean_gradient: Tensor, mean_square: Tensor, moment: Tensor, grad: Tensor, learning_rate: Tensor | _Number, decay: Tensor | _Number, momentum: Tensor | _Number, epsilon: Tensor | _Number) -> Any: ...
class ApplyFtrl(sporule._ops.operator.Operator):
    """Follow the regularised leader (McMahan et al., 2013)."""
    use_locking: Any
    def __init__(self, use_locking: bool = False) -> None: ...
    def __call__(self, var: Tensor, accum: Tensor, linear: Tensor, grad: Tensor, lr: Tensor | _Number, l1: Tensor | _Number, l2: Tensor | _Number, lr_power: Tensor | _Number) -> Any: ...
class ApplyGradientDescent(sporule._ops.operator.Operator):
    """`var -= alpha * delta`."""
    def __init__(self) -> None: ...
    def __call__(self, var: Tensor, alpha: Tensor | _Number, delta: Tensor) -> Any: ...
class ApplyMomentum(sporule._ops.operator.Operator):
    """`accumulation = accumulation * momentum + gradient`, and a step along that."""
    use_nesterov: Any; use_locking: Any; gradient_scale: Any
    def __init__(self, use_nesterov: bool = False, use_locking: bool = False, gradient_scale: SupportsFloat = 1.0) -> None: ...
    def __call__(self, variable: Tensor, accumulation: Tensor, learning_rate: Tensor | _Number, gradient: Tensor, momentum: Tensor | _Number) -> Any: ...
class ApplyPowerSign(sporule._ops.operator.Operator):
    """`ApplyAddSign`, with the agreement as an exponent."""
    def __init__(self) -> None: ...
    def __call__(self, var: Tensor, m: Tensor, lr: Tensor | _Number, logbase: Tensor | _Number, sign_decay: Tensor | _Number, beta: Tensor | _Number, grad: Tensor) -> Any: ...
class ApplyProximalAdagrad(sporule._ops.operator.Operator):
    """Adagrad, followed by the shrinking for L1 and L2 penalties."""
    use_locking: Any
    def __init__(self, use_locking: bool = False) -> None: ...
    def __call__(self, var: Tensor, accum: Tensor, lr: Tensor | _Number, l1: Tensor | _Number, l2: Tensor | _Number, grad: Tensor) -> Any: ...
class ApplyProximalGradientDescent(sporule._ops.operator.Operator):
    """Gradient descent, followed by the shrinking for L1 and L2 penalties."""
    def __init__(self) -> None: ...
    def __call__(self, var: Tensor, alpha: Tensor | _Number, l1: Tensor | _Number, l2: Tensor | _Number, delta: Tensor) -> Any: ...
class ApplyRMSProp(sporule._ops.operator.Operator):
    """RMSProp with momentum. `epsilon` is added under the root."""
    use_locking: Any
    def __init__(self, use_locking: bool = False) -> None: ...
    def __call__(self, var: Tensor, mean_square: Tensor, moment: Tensor, learning_rate: Tensor | _Number, grad: Tensor, decay: Tensor | _Number, momentum: Tensor | _Number, epsilon: Tensor | _Number) -> Any: ...
class ApproximateEqual(sporule._ops.operator.Operator):
    """Whether the elements differ by less than `tolerance`."""
    tolerance: Any
    def __init__(self, tolerance: SupportsFloat = 1e-05) -> None: ...
    def __call__(self, x: Tensor, y: Tensor) -> Tensor: ...
class ArgMaxWithValue(sporule._ops.operator.Operator):
    """Finds the largest element along an axis, and its position.

    Attributes:
        axis: The axis to search along.
        keep_dims: If True, that axis stays in the results with size 1.

    Args:
        x: A tensor of any shape.

    Returns:
        The int64 positions and then the elements, both in the shape of `x` without `axis`.

    Examples:
        >>> positions, values = ops.ArgMaxWithValue(1)(Tensor([[1.0, 2.0], [4.0, 3.0]]))
        >>> positions.tolist(), values.tolist()
        ([1, 0], [2.0, 4.0])
    """
    axis: Any; keep_dims: Any
    def __init__(self, axis: SupportsIndex = 0, keep_dims: bool = False) -> None: ...
    def __call__(self, x: Tensor) -> tuple[Tensor, Tensor]: ...
class ArgMinWithValue(sporule._ops.operator.Operator):
    """The position of the smallest element along an axis, and that element."""
    axis: Any; keep_dims: Any
    def __init__(self, axis: SupportsIndex = 0, keep_dims: bool = False) -> None: ...
    def __call__(self, x: Tensor) -> tuple[Tensor, Tensor]: ...
class Argmax(sporule._ops.operator.Operator):
    """Finds the position of the first NaN, or else of the first largest element.

    Attributes:
        axis: The axis to search along.
        output_type: The dtype of the result, which is int32 or int64.

    Args:
        x: A tensor of any shape.

    Returns:
        The positions, in the shape of `x` without `axis`.

    Examples:
        >>> ops.Argmax()(Tensor([[1.0, 2.0], [4.0, 3.0]])).tolist()
        [1, 0]
    """
    axis: Any; output_type: Any
    def __init__(self, axis: SupportsIndex = -1, output_type: _DTypeLike = _dtypes.int32) -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class Argmin(sporule._ops.operator.Operator):
    """The position of the first NaN, or else of the first smallest element."""
    axis: Any; output_type: Any
    def __init__(self, axis: SupportsIndex = -1, output_type: _DTypeLike = _dtypes.int32) -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class Asin(sporule._ops.operator.Operator):
    """The inverse sine."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class Asinh(sporule._ops.operator.Operator):
    """The inverse hyperbolic sine."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
from sporule._transforms.debugging import Assert as Assert
class Assign(sporule._ops.operator.Operator):
    """Overwrites a Parameter or a tensor in place.

    Args:
        variable: The Parameter or tensor to write to.
        value: A tensor or number that broadcasts to its shape. No gradient reaches it.

    Returns:
        A copy of the new contents.

    Examples:
        >>> weight = ms.Parameter(Tensor([1.0, 2.0]))
        >>> _ = ops.assign(weight, Tensor([3.0, 4.0]))
        >>> weight.tolist()
        [3.0, 4.0]
    """
    def __init__(self) -> None: ...
    def __call__(self, variable: Tensor, value: Tensor | _Number) -> Any: ...
class AssignAdd(sporule._ops.operator.Operator):
    """Adds `value` to `variable`, and gives a copy of the sum."""
    def __init__(self) -> None: ...
    def __call__(self, variable: Tensor, value: Tensor | _Number) -> Any: ...
class AssignSub(sporule._ops.operator.Operator):
    """Subtracts `value` from `variable`, and gives a copy of the difference."""
    def __init__(self) -> None: ...
    def __call__(self, variable: Tensor, value: Tensor | _Number) -> Any: ...
class Atan(sporule._ops.operator.Operator):
    """The inverse tangent."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class Atan2(sporule._ops.operator.Operator):
    """The angle of the point (`other`, `input`)."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor | _Number, other: Tensor | _Number) -> Tensor: ...
class Atanh(sporule._ops.operator.Operator):
    """The inverse hyperbolic tangent."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class AvgPool(sporule._ops.operator.Operator):
    """The mean of each window. Padding does not count."""
    kernel_size: Any; strides: Any; pad_mode: Any; data_format: Any
    def __init__(self, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, strides: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, pad_mode: Literal['valid', 'same'] | str = 'valid', data_format: Literal['NCHW', 'NHWC'] | str = 'NCHW') -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class AvgPool3D(sporule._ops.operator.Operator):
    """The mean of each window over three axes."""
    kernel_size: Any; strides: Any; pad_mode: Any; pad: Any; ceil_mode: Any; count_include_pad: Any; divisor_override: Any; data_format: Any
    def __init__(self, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, strides: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, pad_mode: Literal['valid', 'same', 'pad'] | str = 'valid', pad: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, ceil_mode: bool = False, count_include_pad: bool = True, divisor_override: SupportsIndex = 0, data_format: Literal['NCDHW'] | str = 'NCDHW') -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class BCEWithLogitsLoss(sporule._ops.operator.Operator):
    """Binary cross-entropy, from logits."""
    reduction: Any
    def __init__(self, reduction: Literal['mean', 'sum', 'none'] | str = 'mean') -> None: ...
    def __call__(self, input: Tensor, target: Tensor, weight: Tensor | None = None, pos_weight: Tensor | None = None) -> Tensor: ...
class BartlettWindow(sporule._ops.operator.Operator):
    """A triangular window."""
    periodic: Any; dtype: Any
    def __init__(self, periodic: bool = True, dtype: _DTypeLike = _dtypes.float32) -> None: ...
    def __call__(self, window_length: SupportsIndex) -> Tensor: ...
class BatchMatMul(sporule._ops.operator.Operator):
    """Multiplies the matrices in the last two axes, and broadcasts the other axes.

    Attributes:
        transpose_a: If True, each matrix of `x1` is transposed first.
        transpose_b: If True, each matrix of `x2` is transposed first.

    Args:
        x1: A tensor of shape `(..., M, K)`, after any transposing.
        x2: A tensor of shape `(..., K, N)`, after any transposing, with the dtype of `x1`.

    Returns:
        A tensor of shape `(..., M, N)`.

    Examples:
        >>> ops.BatchMatMul()(ops.ones((5, 2, 3)), ops.ones((5, 3, 4))).shape
        (5, 2, 4)
    """
    transpose_a: Any; transpose_b: Any
    def __init__(self, transpose_a: bool = False, transpose_b: bool = False) -> None: ...
    def __call__(self, x1: Tensor, x2: Tensor) -> Tensor: ...
class BatchNorm(sporule._ops.operator.Operator):
    """Normalises each channel. In training it uses the batch's statistics, and moves `mean` and
    `variance` towards them by the share `momentum`.

    Also gives the mean and the variance that it used, twice.
    """
    is_training: Any; epsilon: Any; momentum: Any; data_format: Any
    def __init__(self, is_training: bool = False, epsilon: SupportsFloat = 1e-05, momentum: SupportsFloat = 0.1, data_format: Literal['NCHW', 'NHWC', 'NCDHW'] | str = 'NCHW') -> None: ...
    def __call__(self, input_x: Tensor, scale: Tensor, bias: Tensor, mean: Tensor, variance: Tensor) -> tuple[Tensor, ...]: ...
class BatchToSpace(sporule._ops.operator.Operator):
    """`BatchToSpaceND`, for images and square blocks."""
    block_size: Any; crops: Any
    def __init__(self, block_size: SupportsIndex, crops: Sequence[Sequence[SupportsIndex] | Tensor]) -> None: ...
    def __call__(self, input_x: Tensor) -> Tensor: ...
class BatchToSpaceND(sporule._ops.operator.Operator):
    """The inverse of `SpaceToBatchND`."""
    block_shape: Any; crops: Any
    def __init__(self, block_shape: SupportsIndex | Sequence[SupportsIndex] | Tensor, crops: Sequence[Sequence[SupportsIndex] | Tensor]) -> None: ...
    def __call__(self, input_x: Tensor) -> Tensor: ...
class Bernoulli(sporule._ops.operator.Operator):
    """Ones with the chance `p`, and else zeros, like `x`. A seed of -1 is no seed."""
    seed: Any; offset: Any
    def __init__(self, seed: SupportsIndex = -1, offset: SupportsIndex = 0) -> None: ...
    def __call__(self, x: Tensor, p: Any) -> Tensor: ...
class BesselI0(sporule._ops.operator.Operator):
    """The modified Bessel function of the first kind, of order 0."""
    def __init__(self) -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class BesselI0e(sporule._ops.operator.Operator):
    """`BesselI0` times `exp(-abs(x))`."""
    def __init__(self) -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class BesselI1(sporule._ops.operator.Operator):
    """The modified Bessel function of the first kind, of order 1."""
    def __init__(self) -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class BesselI1e(sporule._ops.operator.Operator):
    """`BesselI1` times `exp(-abs(x))`."""
    def __init__(self) -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class BesselJ0(sporule._ops.operator.Operator):
    """The Bessel function of the first kind, of order 0."""
    def __init__(self) -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class BesselJ1(sporule._ops.operator.Operator):
    """The Bessel function of the first kind, of order 1."""
    def __init__(self) -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class BesselK0(sporule._ops.operator.Operator):
    """The modified Bessel function of the second kind, of order 0."""
    def __init__(self) -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class BesselK0e(sporule._ops.operator.Operator):
    """`BesselK0` times `exp(x)`."""
    def __init__(self) -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class BesselK1(sporule._ops.operator.Operator):
    """The modified Bessel function of the second kind, of order 1."""
    def __init__(self) -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class BesselK1e(sporule._ops.operator.Operator):
    """`BesselK1` times `exp(x)`."""
    def __init__(self) -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class BesselY0(sporule._ops.operator.Operator):
    """The Bessel function of the second kind, of order 0."""
    def __init__(self) -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class BesselY1(sporule._ops.operator.Operator):
    """The Bessel function of the second kind, of order 1."""
    def __init__(self) -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class Betainc(sporule._ops.operator.Operator):
    """The regularised incomplete beta function. The gradients for `a` and `b` are NaN."""
    def __init__(self) -> None: ...
    def __call__(self, a: Tensor, b: Tensor, x: Tensor) -> Tensor: ...
class BiasAdd(sporule._ops.operator.Operator):
    """Adds one number to each channel.

    Attributes:
        data_format: Where the channels are: last for "NHWC", and otherwise on axis 1.

    Args:
        x: A tensor with at least two axes and `C` channels.
        b: A vector of shape `(C,)`, with the dtype of `x`.

    Returns:
        A tensor with the shape of `x`.

    Examples:
        >>> ops.bias_add(Tensor([[1.0, 2.0]]), Tensor([10.0, 20.0])).tolist()
        [[11.0, 22.0]]
    """
    data_format: Any
    def __init__(self, data_format: Literal['NCHW', 'NHWC', 'NCDHW'] | str = 'NCHW') -> None: ...
    def __call__(self, x: Tensor, b: Tensor) -> Tensor: ...
class BinaryCrossEntropy(sporule._ops.operator.Operator):
    """Binary cross-entropy, from probabilities."""
    reduction: Any
    def __init__(self, reduction: Literal['mean', 'sum', 'none'] | str = 'mean') -> None: ...
    def __call__(self, logits: Tensor, labels: Tensor, weight: Tensor | None = None) -> Tensor: ...
class Bincount(sporule._ops.operator.Operator):
    """The total weight of each number below `size`. With no weights, each counts 1."""
    def __init__(self) -> None: ...
    def __call__(self, array: Tensor, size: SupportsIndex, weights: Tensor) -> Tensor: ...
class BitwiseAnd(sporule._ops.operator.Operator):
    """`input & other`."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor | _Number, other: Tensor | _Number) -> Tensor: ...
class BitwiseOr(sporule._ops.operator.Operator):
    """`input | other`."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor | _Number, other: Tensor | _Number) -> Tensor: ...
class BitwiseXor(sporule._ops.operator.Operator):
    """`input ^ other`."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor | _Number, other: Tensor | _Number) -> Tensor: ...
class BlackmanWindow(sporule._ops.operator.Operator):
    """A window of two cosines, with low side lobes."""
    periodic: Any; dtype: Any
    def __init__(self, periodic: bool = True, dtype: _DTypeLike = _dtypes.float32) -> None: ...
    def __call__(self, window_length: SupportsIndex) -> Tensor: ...
class BoundingBoxDecode(sporule._ops.operator.Operator):
    """The inverse of `BoundingBoxEncode`, kept inside an image of `max_shape`."""
    max_shape: Any; means: Any; stds: Any; wh_ratio_clip: Any
    def __init__(self, max_shape: Sequence[SupportsFloat], means: Sequence[SupportsFloat] = (0.0, 0.0, 0.0, 0.0), stds: Sequence[SupportsFloat] = (1.0, 1.0, 1.0, 1.0), wh_ratio_clip: SupportsFloat = 0.016) -> None: ...
    def __call__(self, anchor_box: Tensor, deltas: Tensor) -> Tensor: ...
class BoundingBoxEncode(sporule._ops.operator.Operator):
    """The shifts and the logarithms of the scales that take anchors to true boxes."""
    means: Any; stds: Any
    def __init__(self, means: Sequence[SupportsFloat] = (0.0, 0.0, 0.0, 0.0), stds: Sequence[SupportsFloat] = (1.0, 1.0, 1.0, 1.0)) -> None: ...
    def __call__(self, anchor_box: Tensor, groundtruth_box: Tensor) -> Tensor: ...
class Broadcast(sporule._ops.operator.Operator):
    """Gives every rank the tuple of tensors that the group's rank `root_rank` has."""
    root_rank: Any; group: Any
    def __init__(self, root_rank: SupportsIndex, group: str = 'hccl_world_group') -> None: ...
    def __call__(self, input_x: Sequence[Tensor]) -> tuple[Tensor, ...]: ...
class BroadcastTo(sporule._ops.operator.Operator):
    """Repeats axes of size 1, and adds leading axes, to reach a shape.

    Attributes:
        shape: The shape of the result. A size of -1 keeps that of the input.

    Args:
        x: A tensor that broadcasts to `shape`.

    Returns:
        A new tensor of that shape.

    Examples:
        >>> ops.BroadcastTo((2, -1))(Tensor([1.0, 2.0])).tolist()
        [[1.0, 2.0], [1.0, 2.0]]
    """
    shape: Any
    def __init__(self, shape: Sequence[SupportsIndex] | Tensor) -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class Bucketize(sporule._ops.operator.Operator):
    """How many of the ascending boundaries are not above each element."""
    boundaries: Any
    def __init__(self, boundaries: Sequence[SupportsFloat]) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class CTCGreedyDecoder(sporule._ops.operator.Operator):
    """The likeliest class at each step, less the blanks, which are the last class.

    Gives rows (sequence, position), their values, the dense shape, and minus each path's score.
    """
    merge_repeated: Any
    def __init__(self, merge_repeated: bool = True) -> None: ...
    def __call__(self, inputs: Tensor, sequence_length: Tensor) -> tuple[Tensor, ...]: ...
class CTCLoss(sporule._ops.operator.Operator):
    """Each sequence's loss from logits, and its gradient. The last class is the blank.

    The labels are sparse: a row (sequence, position) for each value. A sequence that is too short
    for its labels has an infinite loss, or 0 with `ignore_longer_outputs_than_inputs`.
    """
    preprocess_collapse_repeated: Any; ctc_merge_repeated: Any; ignore_longer_outputs_than_inputs: Any
    def __init__(self, preprocess_collapse_repeated: bool = False, ctc_merge_repeated: bool = True, ignore_longer_outputs_than_inputs: bool = False) -> None: ...
    def __call__(self, x: Tensor, labels_indices: Tensor, labels_values: Tensor, sequence_length: Tensor) -> tuple[Tensor, Tensor]: ...
class CTCLossV2(sporule._ops.operator.Operator):
    """Each sequence's loss from log-probabilities, and the logarithms of the forward variables.

    The targets are padded rows, or lie end to end in a vector.
    """
    blank: Any; reduction: Any; zero_infinity: Any
    def __init__(self, blank: SupportsIndex = 0, reduction: Literal['none'] | str = 'none', zero_infinity: bool = False) -> None: ...
    def __call__(self, log_probs: Tensor, targets: Tensor, input_lengths: Any, target_lengths: Any) -> tuple[Tensor, Tensor]: ...
class Cast(sporule._ops.operator.Operator):
    """Converts a tensor to another dtype. A float becomes an integer by rounding towards zero.

    Args:
        x: The tensor or Python number to convert.
        dst_type: The dtype of the result.

    Returns:
        A new tensor with the shape of `x`.

    Examples:
        >>> ops.cast(Tensor([1.5, -2.5]), ms.int32).tolist()
        [1, -2]
    """
    def __init__(self) -> None: ...
    def __call__(self, x: Any, dst_type: Any) -> Any: ...
class Cauchy(sporule._ops.operator.Operator):
    """Draws of float32 from the Cauchy distribution, whose quartiles are `median ± sigma`."""
    size: Any; median: Any; sigma: Any
    def __init__(self, size: Sequence[SupportsIndex] | Tensor, median: SupportsFloat = 0.0, sigma: SupportsFloat = 1.0) -> None: ...
    def __call__(self) -> Tensor: ...
class Cdist(sporule._ops.operator.Operator):
    """The `p`-norm of the difference of each row of `x1` and each of `x2`."""
    p: Any
    def __init__(self, p: SupportsFloat = 2.0) -> None: ...
    def __call__(self, x1: Tensor, x2: Tensor) -> Tensor: ...
class CeLU(sporule._ops.operator.Operator):
    """`x` where it is positive, and `alpha * (exp(x / alpha) - 1)` elsewhere."""
    alpha: Any
    def __init__(self, alpha: SupportsFloat = 1.0) -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class Ceil(sporule._ops.operator.Operator):
    """Rounds up."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class ChannelShuffle(sporule._ops.operator.Operator):
    """Cuts the channels into groups, and takes one from each group in turn."""
    group: Any
    def __init__(self, group: SupportsIndex) -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class CheckValid(sporule._ops.operator.Operator):
    """Whether each box lies inside an image of (height, width, scale)."""
    def __init__(self) -> None: ...
    def __call__(self, bboxes: Tensor, img_metas: Tensor) -> Tensor: ...
class Cholesky(sporule._ops.operator.Operator):
    """The lower `L` for which `L @ L.mH` is the input, or with `upper` its adjoint.

    A matrix that is not positive definite raises.
    """
    upper: Any
    def __init__(self, upper: bool = False) -> None: ...
    def __call__(self, input_x: Tensor) -> Tensor: ...
class CholeskyInverse(sporule._ops.operator.Operator):
    """The inverse of the matrix that has this Cholesky factor."""
    upper: Any
    def __init__(self, upper: bool = False) -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class CholeskySolve(sporule._ops.operator.Operator):
    """The solution of `A @ x = x1`, where `x2` is the Cholesky factor of `A`."""
    upper: Any
    def __init__(self, upper: bool = False) -> None: ...
    def __call__(self, x1: Tensor, x2: Tensor) -> Tensor: ...
class Coalesce(sporule._ops.operator.Operator):
    """Sums the values that share a column of coordinates. See `ops.coalesce`."""
    def __init__(self) -> None: ...
    def __call__(self, x_indices: Tensor, x_values: Tensor, x_shape: Tensor) -> Any: ...
class Col2Im(sporule._ops.operator.Operator):
    """`fold`, for columns of the shape (batch, channels, places in the window, windows)."""
    kernel_size: Any; dilation: Any; padding: Any; stride: Any
    def __init__(self, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor, dilation: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1) -> None: ...
    def __call__(self, x: Tensor, output_size: Sequence[SupportsIndex] | Tensor) -> Tensor: ...
class CombinedNonMaxSuppression(sporule._ops.operator.Operator):
    """`NonMaxSuppressionV3` for each image and class, merged by score and padded with zeros.

    `boxes` is (images, boxes, classes or 1, 4), and `scores` is (images, boxes, classes). Gives the
    boxes, their scores, their classes, and how many each image has.
    """
    pad_per_class: Any; clip_boxes: Any
    def __init__(self, pad_per_class: bool = False, clip_boxes: bool = True) -> None: ...
    def __call__(self, boxes: Tensor, scores: Tensor, max_output_size_per_class: SupportsIndex, max_total_size: SupportsIndex, iou_threshold: Tensor | _Number, score_threshold: Tensor | _Number) -> tuple[Tensor, ...]: ...
class Complex(sporule._ops.operator.Operator):
    """The complex numbers with these parts."""
    def __init__(self) -> None: ...
    def __call__(self, real: Tensor, imag: Tensor) -> Tensor: ...
class ComplexAbs(sporule._ops.operator.Operator):
    """The size of each complex number."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class Concat(sporule._ops.operator.Operator):
    """Joins tensors along an axis that they already have.

    Attributes:
        axis: The axis to join along.

    Args:
        tensors: A tuple or list of tensors of one dtype, whose shapes differ only along `axis`.

    Returns:
        A tensor whose size along `axis` is the sum of theirs.

    Examples:
        >>> ops.Concat(0)([Tensor([1.0, 2.0]), Tensor([3.0])]).tolist()
        [1.0, 2.0, 3.0]
    """
    axis: Any
    def __init__(self, axis: SupportsIndex = 0) -> None: ...
    def __call__(self, tensors: Sequence[Tensor]) -> Tensor: ...
class Conj(sporule._ops.operator.Operator):
    """The complex conjugates."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class ConjugateTranspose(sporule._ops.operator.Operator):
    """The conjugates, with the axes in the order `perm`."""
    def __init__(self) -> None: ...
    def __call__(self, x: Tensor, perm: Sequence[SupportsIndex] | Tensor) -> Tensor: ...
class Conv2D(sporule._ops.operator.Operator):
    """Slides filters over images, and sums the products in each window.

    Attributes:
        out_channel: The number of filters.
        kernel_size: The height and width of a filter, or one int for both.
        mode: It must be 1, which means that the filters are not flipped.
        pad_mode: "valid" adds no padding, "same" adds enough that each size is only divided by the
            stride, and "pad" adds `pad`.
        pad: The zeros to add at the top, bottom, left and right, or one int for all four.
        stride: The step from one window to the next.
        dilation: The step between the pixels of a window.
        group: The number of groups of channels, each of which has its own filters.
        data_format: The order of the axes of `x`, `w` and the result: "NCHW" or "NHWC".

    Args:
        x: Images of shape `(N, C, H, W)`.
        w: Filters of shape `(out_channel, C / group, *kernel_size)`, with the dtype of `x`.

    Returns:
        Images of shape `(N, out_channel, H_out, W_out)`.

    Examples:
        >>> ops.Conv2D(1, 2)(ops.ones((1, 1, 2, 3)), ops.ones((1, 1, 2, 2))).tolist()
        [[[[4.0, 4.0]]]]
    """
    out_channel: Any; kernel_size: Any; mode: Any; pad_mode: Any; pad: Any; stride: Any; dilation: Any; group: Any; data_format: Any
    def __init__(self, out_channel: SupportsIndex, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor, mode: SupportsIndex = 1, pad_mode: Literal['valid', 'same', 'pad'] | str = 'valid', pad: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, dilation: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, group: SupportsIndex = 1, data_format: Literal['NCHW', 'NHWC'] | str = 'NCHW') -> None: ...
    def __call__(self, x: Tensor, w: Tensor) -> Tensor: ...
class Conv2DTranspose(sporule._ops.operator.Operator):
    """The gradient of `Conv2D` for an input of shape `input_size`."""
    out_channel: Any; kernel_size: Any; pad_mode: Any; pad: Any; pad_list: Any; mode: Any; stride: Any; dilation: Any; group: Any; data_format: Any
    def __init__(self, out_channel: SupportsIndex, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor, pad_mode: Literal['valid', 'same', 'pad'] | str = 'valid', pad: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, pad_list: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, mode: SupportsIndex = 1, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, dilation: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, group: SupportsIndex = 1, data_format: Literal['NCHW', 'NHWC'] | str = 'NCHW') -> None: ...
    def __call__(self, dout: Tensor, weight: Tensor, input_size: Sequence[SupportsIndex] | Tensor) -> Tensor: ...
class Conv3D(sporule._ops.operator.Operator):
    """`Conv2D` over three axes."""
    out_channel: Any; kernel_size: Any; mode: Any; pad_mode: Any; pad: Any; stride: Any; dilation: Any; group: Any; data_format: Any
    def __init__(self, out_channel: SupportsIndex, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor, mode: SupportsIndex = 1, pad_mode: Literal['valid', 'same', 'pad'] | str = 'valid', pad: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, dilation: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, group: SupportsIndex = 1, data_format: Literal['NCDHW'] | str = 'NCDHW') -> None: ...
    def __call__(self, x: Tensor, w: Tensor) -> Tensor: ...
class Conv3DTranspose(sporule._ops.operator.Operator):
    """The transpose of `Conv3D`. The weight is (in_channel, out_channel / group, *kernel_size)."""
    in_channel: Any; out_channel: Any; kernel_size: Any; mode: Any; pad_mode: Any; pad: Any; stride: Any; dilation: Any; group: Any; output_padding: Any; data_format: Any
    def __init__(self, in_channel: SupportsIndex, out_channel: SupportsIndex, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor, mode: SupportsIndex = 1, pad_mode: Literal['valid', 'same', 'pad'] | str = 'valid', pad: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, dilation: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, group: SupportsIndex = 1, output_padding: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, data_format: Literal['NCDHW'] | str = 'NCDHW') -> None: ...
    def __call__(self, x: Tensor, w: Tensor) -> Tensor: ...
class Cos(sporule._ops.operator.Operator):
    """The cosine."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class Cosh(sporule._ops.operator.Operator):
    """The hyperbolic cosine."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class CountNonZero(sporule._ops.operator.Operator):
    """How many elements along some axes, by default all, are not zero, as int64."""
    dims: Any
    def __init__(self, dims: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None) -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class CropAndResize(sporule._ops.operator.Operator):
    """Resizes boxes (y1, x1, y2, x2), in shares of channels-last images, to one size."""
    method: Any; extrapolation_value: Any
    def __init__(self, method: Literal['bilinear', 'nearest', 'bilinear_v2'] | str = 'bilinear', extrapolation_value: SupportsFloat = 0.0) -> None: ...
    def __call__(self, x: Tensor, boxes: Tensor, box_index: Tensor, crop_size: Sequence[SupportsIndex] | Tensor) -> Tensor: ...
class Cross(sporule._ops.operator.Operator):
    """The cross products along an axis of size 3, by default the first such axis."""
    dim: Any
    def __init__(self, dim: SupportsIndex = -65530) -> None: ...
    def __call__(self, input: Tensor, other: Tensor) -> Tensor: ...
class CumProd(sporule._ops.operator.Operator):
    """Running products along an axis. With `exclusive`, each leaves out its own element."""
    exclusive: Any; reverse: Any
    def __init__(self, exclusive: bool = False, reverse: bool = False) -> None: ...
    def __call__(self, x: Tensor, axis: SupportsIndex = ..., *, dim: SupportsIndex = ...) -> Tensor: ...
class CumSum(sporule._ops.operator.Operator):
    """Running sums along an axis. With `exclusive`, each leaves out its own element."""
    exclusive: Any; reverse: Any
    def __init__(self, exclusive: bool = False, reverse: bool = False) -> None: ...
    def __call__(self, x: Tensor, axis: SupportsIndex = ..., *, dim: SupportsIndex = ...) -> Tensor: ...
class Cummax(sporule._ops.operator.Operator):
    """The largest element so far along an axis, and where it last occurred. NaN propagates."""
    axis: Any
    def __init__(self, axis: SupportsIndex) -> None: ...
    def __call__(self, input: Tensor) -> tuple[Tensor, Tensor]: ...
class Cummin(sporule._ops.operator.Operator):
    """The smallest element so far along an axis, and where it last occurred. NaN propagates.

    As in MindSpore, the positions are int32, though those of `Cummax` are int64.
    """
    axis: Any
    def __init__(self, axis: SupportsIndex) -> None: ...
    def __call__(self, input: Tensor) -> tuple[Tensor, Tensor]: ...
class CumulativeLogsumexp(sporule._ops.operator.Operator):
    """`log(cumsum(exp(x)))`, without overflow. With `exclusive`, each leaves out its own term."""
    exclusive: Any; reverse: Any
    def __init__(self, exclusive: bool = False, reverse: bool = False) -> None: ...
    def __call__(self, x: Tensor, axis: SupportsIndex) -> Tensor: ...
from sporule._transforms.custom_ops import Custom as Custom
from sporule._ops.arrays.scalars import DType as DType
class DeformableOffsets(sporule._ops.operator.Operator):
    """Each window's taps, moved and weighed by `offsets`, with the windows laid side by side.

    The channels of `offsets` are (3, deformable_groups, *ksize): across, down, and the weight.
    """
    strides: Any; pads: Any; ksize: Any; dilations: Any; data_format: Any; deformable_groups: Any; modulated: Any
    def __init__(self, strides: SupportsIndex | Sequence[SupportsIndex] | Tensor, pads: SupportsIndex | Sequence[SupportsIndex] | Tensor, ksize: SupportsIndex | Sequence[SupportsIndex] | Tensor, dilations: SupportsIndex | Sequence[SupportsIndex] | Tensor = (1, 1, 1, 1), data_format: Literal['NCHW'] | str = 'NCHW', deformable_groups: SupportsIndex = 1, modulated: bool = True) -> None: ...
    def __call__(self, x: Tensor, offsets: Tensor) -> Tensor: ...
class Dense(sporule._ops.operator.Operator):
    """`input @ weight.T + bias`, over the last axis."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor: ...
from sporule._transforms.composites import Depend as Depend
class DepthToSpace(sporule._ops.operator.Operator):
    """Spreads channels over blocks of pixels. The place in the block is the outer part of each."""
    block_size: Any
    def __init__(self, block_size: SupportsIndex) -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class Diag(sporule._ops.operator.Operator):
    """The tensor of twice the rank that has the input on its diagonal."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class DiagPart(sporule._ops.operator.Operator):
    """The inverse of `Diag`."""
    def __init__(self) -> None: ...
    def __call__(self, input_x: Tensor) -> Tensor: ...
class Digamma(sporule._ops.operator.Operator):
    """The derivative of `Lgamma`."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class Div(sporule._ops.operator.Operator):
    """Divides element by element, as `input / other` does.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        The quotients, in the broadcast shape. Integers give float32.

    Examples:
        >>> ops.Div()(Tensor([1.0, 2.0]), 4).tolist()
        [0.25, 0.5]
    """
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor | _Number, other: Tensor | _Number) -> Tensor: ...
class DivNoNan(sporule._ops.operator.Operator):
    """The quotient, or 0 where the divisor is 0."""
    def __init__(self) -> None: ...
    def __call__(self, x1: Tensor | _Number, x2: Tensor | _Number) -> Tensor: ...
class Dropout(sporule._ops.operator.Operator):
    """Zeroes elements at random and scales up the rest. Also gives the mask, of ones and zeros."""
    keep_prob: Any; Seed0: Any; Seed1: Any
    def __init__(self, keep_prob: SupportsFloat = 0.5, Seed0: SupportsIndex = 0, Seed1: SupportsIndex = 0) -> None: ...
    def __call__(self, x: Tensor) -> tuple[Tensor, Tensor]: ...
class Dropout2D(sporule._ops.operator.Operator):
    """Zeroes whole channels of images at random, and scales up the rest. Also gives the mask."""
    keep_prob: Any
    def __init__(self, keep_prob: SupportsFloat = 0.5) -> None: ...
    def __call__(self, x: Tensor) -> tuple[Tensor, Tensor]: ...
class Dropout3D(sporule._ops.operator.Operator):
    """Zeroes whole channels of volumes at random, and scales up the rest. Also gives the mask."""
    keep_prob: Any
    def __init__(self, keep_prob: SupportsFloat = 0.5) -> None: ...
    def __call__(self, x: Tensor) -> tuple[Tensor, Tensor]: ...
class DropoutDoMask(sporule._ops.operator.Operator):
    """Zeroes the elements that a mask from `DropoutGenMask` drops, and scales up the rest."""
    def __init__(self) -> None: ...
    def __call__(self, x: Tensor, mask: Tensor, keep_prob: Tensor | _Number) -> Tensor: ...
class DropoutGenMask(sporule._ops.operator.Operator):
    """Draws which elements dropout keeps: eight to a uint8, lowest bit first, in blocks of 128."""
    Seed0: Any; Seed1: Any
    def __init__(self, Seed0: SupportsIndex = 0, Seed1: SupportsIndex = 0) -> None: ...
    def __call__(self, shape: Sequence[SupportsIndex] | Tensor, keep_prob: Tensor | _Number) -> Tensor: ...
class DynamicRNN(sporule._ops.operator.Operator):
    """An LSTM whose one weight has rows for the input and the state, and gates i, j, f and o.

    Gives, for each step: the output twice, the memory, the four gates, and tanh of the memory.
    """
    cell_type: Any; direction: Any; cell_depth: Any; use_peephole: Any; keep_prob: Any; cell_clip: Any; num_proj: Any; time_major: Any; activation: Any; forget_bias: Any; is_training: Any
    def __init__(self, cell_type: Literal['LSTM'] | str = 'LSTM', direction: Literal['UNIDIRECTIONAL'] | str = 'UNIDIRECTIONAL', cell_depth: SupportsIndex = 1, use_peephole: bool = False, keep_prob: SupportsFloat = 1.0, cell_clip: SupportsFloat = -1.0, num_proj: SupportsIndex = 0, time_major: bool = True, activation: Literal['tanh'] | str = 'tanh', forget_bias: SupportsFloat = 0.0, is_training: bool = True) -> None: ...
    def __call__(self, x: Tensor, w: Tensor, b: Tensor, seq_length: None, init_h: Tensor, init_c: Tensor) -> tuple[Tensor, ...]: ...
class DynamicShape(sporule._ops.operator.Operator):
    """An older name. The only `dtype` is 9, which is MindSpore's number for int64."""
    dtype: Any
    def __init__(self, dtype: SupportsIndex = 9) -> None: ...
    def __call__(self, input_x: Tensor) -> Tensor: ...
class Eig(sporule._ops.operator.Operator):
    """The complex eigenvalues, and the eigenvectors as columns, or without `compute_v` a zero."""
    compute_v: Any
    def __init__(self, compute_v: bool = False) -> None: ...
    def __call__(self, x: Tensor) -> tuple[Tensor, ...]: ...
class Einsum(sporule._ops.operator.Operator):
    """Sums products as an equation such as "bij,bjk->bik" says."""
    equation: Any
    def __init__(self, equation: str) -> None: ...
    def __call__(self, operands: Sequence[Tensor]) -> Tensor: ...
class Elu(sporule._ops.operator.Operator):
    """`x` where it is positive, and `alpha * (exp(x) - 1)` elsewhere."""
    alpha: Any
    def __init__(self, alpha: SupportsFloat = 1.0) -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class EmbeddingLookup(sporule._ops.operator.Operator):
    """The rows at `indices - offset`. One that is out of range gives zeros."""
    def __init__(self) -> None: ...
    def __call__(self, params: Tensor, indices: Tensor, offset: SupportsIndex) -> Tensor: ...
class Equal(sporule._ops.operator.Operator):
    """Tests `input == other` element by element.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        A bool tensor of the broadcast shape.

    Examples:
        >>> ops.equal(Tensor([1.0, 2.0]), 2).tolist()
        [False, True]
    """
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor | _Number, other: Tensor | _Number) -> Tensor: ...
class EqualCount(sporule._ops.operator.Operator):
    """How many elements are equal, as a vector of one number."""
    def __init__(self) -> None: ...
    def __call__(self, x: Tensor, y: Tensor) -> Tensor: ...
class Erf(sporule._ops.operator.Operator):
    """The error function."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class Erfc(sporule._ops.operator.Operator):
    """`1 - erf(x)`, exact where that is small."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class Erfinv(sporule._ops.operator.Operator):
    """The inverse of `erf`."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class EuclideanNorm(sporule._ops.operator.Operator):
    """The root of the sum of the squares along some axes."""
    keep_dims: Any
    def __init__(self, keep_dims: bool = False) -> None: ...
    def __call__(self, x: Tensor, axis: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = (), *, dim: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = ...) -> Tensor: ...
class Exp(sporule._ops.operator.Operator):
    """Raises `e` to the power of each element.

    Args:
        input: A tensor of any shape.

    Returns:
        A tensor of the same shape. Integers and bools give float32.

    Examples:
        >>> print(ops.exp(Tensor([0.0, 1.0])).asnumpy().round(3))
        [1.    2.718]
    """
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class Expand(sporule._ops.operator.Operator):
    """`BroadcastTo`, with the shape as an input."""
    def __init__(self) -> None: ...
    def __call__(self, x: Tensor, shape: Sequence[SupportsIndex] | Tensor) -> Tensor: ...
class ExpandDims(sporule._ops.operator.Operator):
    """Inserts an axis of size 1.

    Args:
        input_x: A tensor of any shape.
        axis: The position of the new axis in the result. A negative one counts from the end.

    Returns:
        A view of the input with one more axis.

    Examples:
        >>> ops.expand_dims(ops.zeros((2, 3)), -1).shape
        (2, 3, 1)
    """
    def __init__(self) -> None: ...
    def __call__(self, input_x: Tensor, axis: SupportsIndex = ..., *, dim: SupportsIndex = ...) -> Tensor: ...
class Expm1(sporule._ops.operator.Operator):
    """`exp(x) - 1`, exact near zero."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class ExtractImagePatches(sporule._ops.operator.Operator):
    """Each window's elements as channels, with the place in the window as their outer part."""
    ksizes: Any; strides: Any; rates: Any; padding: Any
    def __init__(self, ksizes: SupportsIndex | Sequence[SupportsIndex] | Tensor, strides: SupportsIndex | Sequence[SupportsIndex] | Tensor, rates: SupportsIndex | Sequence[SupportsIndex] | Tensor, padding: Literal['valid', 'same'] | str = 'valid') -> None: ...
    def __call__(self, input_x: Tensor) -> Tensor: ...
class ExtractVolumePatches(sporule._ops.operator.Operator):
    """`ExtractImagePatches` over three axes."""
    kernel_size: Any; strides: Any; padding: Any
    def __init__(self, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor, strides: SupportsIndex | Sequence[SupportsIndex] | Tensor, padding: Literal['valid', 'same'] | str) -> None: ...
    def __call__(self, input_x: Tensor) -> Tensor: ...
class Eye(sporule._ops.operator.Operator):
    """Makes a matrix with ones on its diagonal and zeros elsewhere.

    Args:
        n: The number of rows.
        m: The number of columns, by default `n`.
        dtype: The dtype of the result, by default float32.

    Returns:
        A tensor of shape `(n, m)`.

    Examples:
        >>> ops.eye(2).tolist()
        [[1.0, 0.0], [0.0, 1.0]]
    """
    def __init__(self) -> None: ...
    def __call__(self, n: SupportsIndex, m: SupportsIndex | None = None, dtype: _DTypeLike | None = None) -> Tensor: ...
class FFTWithSize(sporule._ops.operator.Operator):
    """The Fourier transform over the last axes.

    With `real`, the signal is real, and a `onesided` spectrum has only half of the last axis.
    """
    signal_ndim: Any; inverse: Any; real: Any; norm: Any; onesided: Any; signal_sizes: Any
    def __init__(self, signal_ndim: SupportsIndex, inverse: bool, real: bool, norm: Literal['backward', 'forward', 'ortho'] | str = 'backward', onesided: bool = True, signal_sizes: Sequence[SupportsIndex] | Tensor = ()) -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class FastGeLU(sporule._ops.operator.Operator):
    """`x * sigmoid(1.702 * x)`."""
    def __init__(self) -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class Fill(sporule._ops.operator.Operator):
    """Makes a tensor in which every element has the same value.

    Args:
        type: The dtype of the result.
        shape: The shape of the result.
        value: A number, or a tensor with no axes.

    Returns:
        A new tensor of that shape and dtype.

    Examples:
        >>> ops.fill(ms.float32, (2,), 7).tolist()
        [7.0, 7.0]
    """
    def __init__(self) -> None: ...
    def __call__(self, type: _DTypeLike, shape: Sequence[SupportsIndex] | Tensor | SupportsIndex, value: Tensor | _Number) -> Tensor: ...
class FillDiagonal(sporule._ops.operator.Operator):
    """Sets the main diagonal. With `wrap`, that of a tall matrix starts again after a gap."""
    fill_value: Any; wrap: Any
    def __init__(self, fill_value: SupportsFloat, wrap: bool = False) -> None: ...
    def __call__(self, input_x: Tensor) -> Tensor: ...
class FillV2(sporule._ops.operator.Operator):
    """A tensor of one value, in that value's type."""
    def __init__(self) -> None: ...
    def __call__(self, shape: Sequence[SupportsIndex] | Tensor, value: Tensor) -> Tensor: ...
class Flatten(sporule._ops.operator.Operator):
    """Keeps the first axis and merges all the others into one.

    Args:
        x: A tensor of shape `(N, ...)`.

    Returns:
        A matrix with `N` rows.

    Examples:
        >>> ops.Flatten()(ops.zeros((2, 3, 4))).shape
        (2, 12)
    """
    def __init__(self) -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class FloatStatus(sporule._ops.operator.Operator):
    """Tests whether any element is infinite or NaN.

    Args:
        x: A float tensor of any shape.

    Returns:
        A float32 tensor of shape `(1,)`, which holds 1 if so and 0 if not.

    Examples:
        >>> ops.FloatStatus()(Tensor([1.0, float("inf")])).tolist()
        [1.0]
    """
    def __init__(self) -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class Floor(sporule._ops.operator.Operator):
    """Rounds each element down to a whole number.

    Args:
        input: A tensor of any shape.

    Returns:
        A tensor of the same shape and dtype.

    Examples:
        >>> ops.floor(Tensor([1.5, -1.5])).tolist()
        [1.0, -2.0]
    """
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class FloorDiv(sporule._ops.operator.Operator):
    """Division that rounds down."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor | _Number, other: Tensor | _Number) -> Tensor: ...
class FloorMod(sporule._ops.operator.Operator):
    """The remainder that has the divisor's sign."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor | _Number, other: Tensor | _Number) -> Tensor: ...
class Fmax(sporule._ops.operator.Operator):
    """The larger of two elements. A NaN gives way to a number."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor | _Number, other: Tensor | _Number) -> Tensor: ...
from sporule._transforms.control_flow import ForiLoop as ForiLoop
class FractionalMaxPool(sporule._ops.operator.Operator):
    """Cuts channels-last images at random into bins, and gives the largest element of each.

    Also gives the bounds of the rows and of the columns. With `pseudo_random`, long and short bins
    are evenly mixed. With `overlapping`, a bin includes its far bound. With `deterministic`, every
    call cuts alike.
    """
    pooling_ratio: Any; pseudo_random: Any; overlapping: Any; deterministic: Any; seed: Any; seed2: Any
    def __init__(self, pooling_ratio: Sequence[SupportsFloat], pseudo_random: bool = False, overlapping: bool = False, deterministic: bool = False, seed: SupportsIndex = 0, seed2: SupportsIndex = 0) -> None: ...
    def __call__(self, x: Tensor) -> tuple[Tensor, ...]: ...
class FractionalMaxPool3DWithFixedKsize(sporule._ops.operator.Operator):
    """`FractionalMaxPoolWithFixedKsize` over three axes, whose samples are in the axes' order."""
    ksize: Any; output_shape: Any; data_format: Any
    def __init__(self, ksize: SupportsIndex | Sequence[SupportsIndex] | Tensor, output_shape: SupportsIndex | Sequence[SupportsIndex] | Tensor, data_format: Literal['NCDHW', 'NDHWC'] | str = 'NCDHW') -> None: ...
    def __call__(self, x: Tensor, random_samples: Tensor) -> tuple[Tensor, ...]: ...
class FractionalMaxPoolWithFixedKsize(sporule._ops.operator.Operator):
    """The largest element of each of `output_shape` windows, and its position among the pixels.

    `random_samples` shifts each channel's windows. It is (batch, channels, 2): across, then down.
    """
    ksize: Any; output_shape: Any; data_format: Any
    def __init__(self, ksize: SupportsIndex | Sequence[SupportsIndex] | Tensor, output_shape: SupportsIndex | Sequence[SupportsIndex] | Tensor, data_format: Literal['NCHW'] | str = 'NCHW') -> None: ...
    def __call__(self, x: Tensor, random_samples: Tensor) -> tuple[Tensor, ...]: ...
class FusedCastAdamWeightDecay(sporule._ops.operator.Operator):
    """`AdamWeightDecay`, for the gradient over `global_norm`. A norm of almost 0 counts as 1."""
    use_locking: Any
    def __init__(self, use_locking: bool = False) -> None: ...
    def __call__(self, var: Tensor, m: Tensor, v: Tensor, lr: Tensor | _Number, beta1: Tensor | _Number, beta2: Tensor | _Number, epsilon: Tensor | _Number, decay: Tensor | _Number, gradient: Tensor, global_norm: Tensor | _Number) -> Any: ...
class FusedSparseAdam(sporule._ops.operator.Operator):
    """`Adam` on all rows, given the gradient of some."""
    use_locking: Any; use_nesterov: Any
    def __init__(self, use_locking: bool = False, use_nesterov: bool = False) -> None: ...
    def __call__(self, var: Tensor, m: Tensor, v: Tensor, beta1_power: Tensor | _Number, beta2_power: Tensor | _Number, lr: Tensor | _Number, beta1: Tensor | _Number, beta2: Tensor | _Number, epsilon: Tensor | _Number, gradient: Tensor, indices: Tensor) -> Any: ...
class FusedSparseFtrl(sporule._ops.operator.Operator):
    """`ApplyFtrl` on some rows."""
    lr: Any; l1: Any; l2: Any; lr_power: Any; use_locking: Any
    def __init__(self, lr: SupportsFloat, l1: SupportsFloat, l2: SupportsFloat, lr_power: SupportsFloat, use_locking: bool = False) -> None: ...
    def __call__(self, var: Tensor, accum: Tensor, linear: Tensor, grad: Tensor, indices: Tensor) -> Any: ...
class FusedSparseLazyAdam(sporule._ops.operator.Operator):
    """`Adam` on some rows."""
    use_locking: Any; use_nesterov: Any
    def __init__(self, use_locking: bool = False, use_nesterov: bool = False) -> None: ...
    def __call__(self, var: Tensor, m: Tensor, v: Tensor, beta1_power: Tensor | _Number, beta2_power: Tensor | _Number, lr: Tensor | _Number, beta1: Tensor | _Number, beta2: Tensor | _Number, epsilon: Tensor | _Number, gradient: Tensor, indices: Tensor) -> Any: ...
class FusedSparseProximalAdagrad(sporule._ops.operator.Operator):
    """`ApplyProximalAdagrad` on some rows."""
    use_locking: Any
    def __init__(self, use_locking: bool = False) -> None: ...
    def __call__(self, var: Tensor, accum: Tensor, lr: Tensor | _Number, l1: Tensor | _Number, l2: Tensor | _Number, grad: Tensor, indices: Tensor) -> Any: ...
class FusedWeightScaleApplyMomentum(sporule._ops.operator.Operator):
    """`ApplyMomentum` for the gradient `(variable * weight_decay + gradient) * loss_scale`."""
    def __init__(self) -> None: ...
    def __call__(self, weight_decay: Tensor | _Number, loss_scale: Tensor | _Number, variable: Tensor, accumulation: Tensor, learning_rate: Tensor | _Number, gradient: Tensor, momentum: Tensor | _Number) -> Any: ...
class GLU(sporule._ops.operator.Operator):
    """`a * sigmoid(b)`, where `a` and `b` are the halves of the input along an axis."""
    axis: Any
    def __init__(self, axis: SupportsIndex = -1) -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class Gather(sporule._ops.operator.Operator):
    """Takes the slices at some positions along an axis, as `numpy.take` does.

    Attributes:
        batch_dims: How many leading axes `params` and `indices` share as a batch.

    Args:
        params: The tensor to take from.
        indices: An integer tensor of positions. One out of range raises IndexError.
        axis: The axis that the positions lie along.

    Returns:
        A tensor with the shape of `params`, in which `indices.shape[batch_dims:]` replaces `axis`.

    Examples:
        >>> ops.Gather()(Tensor([[1.0, 2.0], [3.0, 4.0]]), Tensor([1, 1, 0]), 0).tolist()
        [[3.0, 4.0], [3.0, 4.0], [1.0, 2.0]]
    """
    batch_dims: Any
    def __init__(self, batch_dims: SupportsIndex = 0) -> None: ...
    def __call__(self, params: Tensor, indices: Tensor, axis: SupportsIndex = 0, *, dim: SupportsIndex = ...) -> Tensor: ...
class GatherD(sporule._ops.operator.Operator):
    """Takes one element for each index, which gives its position along one axis.

    Args:
        input: The tensor to take from.
        dim: The axis that the positions lie along.
        index: An integer tensor with as many axes as `input`.

    Returns:
        A tensor with the shape of `index`.

    Examples:
        >>> ops.gather_elements(Tensor([[1.0, 2.0], [3.0, 4.0]]), 1, Tensor([[1], [0]])).tolist()
        [[2.0], [3.0]]
    """
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor, dim: SupportsIndex, index: Tensor) -> Tensor: ...
class GatherNd(sporule._ops.operator.Operator):
    """Takes the elements or slices at some coordinates.

    Args:
        input_x: The tensor to take from.
        indices: An integer tensor of shape `(..., K)`, whose rows index the first `K` axes.

    Returns:
        A tensor of shape `indices.shape[:-1] + input_x.shape[K:]`.

    Examples:
        >>> ops.gather_nd(Tensor([[1.0, 2.0], [3.0, 4.0]]), Tensor([[0, 1], [1, 0]])).tolist()
        [2.0, 3.0]
    """
    def __init__(self) -> None: ...
    def __call__(self, input_x: Tensor, indices: Tensor) -> Tensor: ...
class Gcd(sporule._ops.operator.Operator):
    """The greatest common divisor."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor | _Number, other: Tensor | _Number) -> Tensor: ...
class GeLU(sporule._ops.operator.Operator):
    """`x` times the normal distribution function, in its approximation by tanh."""
    def __init__(self) -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class Ger(sporule._ops.operator.Operator):
    """The outer product of two vectors."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor, vec2: Tensor) -> Tensor: ...
from sporule._transforms.gradients import GradOperation as GradOperation
class Greater(sporule._ops.operator.Operator):
    """Tests `input > other` element by element.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        A bool tensor of the broadcast shape.

    Examples:
        >>> ops.greater(Tensor([1.0, 2.0]), 1).tolist()
        [False, True]
    """
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor | _Number, other: Tensor | _Number) -> Tensor: ...
class GreaterEqual(sporule._ops.operator.Operator):
    """Tests `input >= other` element by element.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        A bool tensor of the broadcast shape.

    Examples:
        >>> ops.greater_equal(Tensor([1.0, 2.0]), 2).tolist()
        [False, True]
    """
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor | _Number, other: Tensor | _Number) -> Tensor: ...
class GridSampler2D(sporule._ops.operator.Operator):
    """Reads an image at the grid's (x, y) points, which run from -1 to 1 across it."""
    interpolation_mode: Any; padding_mode: Any; align_corners: Any
    def __init__(self, interpolation_mode: Literal['bilinear', 'nearest'] | str = 'bilinear', padding_mode: Literal['zeros', 'border', 'reflection'] | str = 'zeros', align_corners: bool = False) -> None: ...
    def __call__(self, input: Tensor, grid: Tensor) -> Tensor: ...
class GridSampler3D(sporule._ops.operator.Operator):
    """Reads a volume at the grid's (x, y, z) points, which run from -1 to 1 across it."""
    interpolation_mode: Any; padding_mode: Any; align_corners: Any
    def __init__(self, interpolation_mode: Literal['bilinear', 'nearest'] | str = 'bilinear', padding_mode: Literal['zeros', 'border', 'reflection'] | str = 'zeros', align_corners: bool = False) -> None: ...
    def __call__(self, input: Tensor, grid: Tensor) -> Tensor: ...
class HShrink(sporule._ops.operator.Operator):
    """Replaces each element that is within `lambd` of zero with zero."""
    lambd: Any
    def __init__(self, lambd: SupportsFloat = 0.5) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class HSigmoid(sporule._ops.operator.Operator):
    """`relu6(x + 3) / 6`."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class HSwish(sporule._ops.operator.Operator):
    """`x * relu6(x + 3) / 6`."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class HammingWindow(sporule._ops.operator.Operator):
    """A window of one cosine, which swings by `beta` about `alpha`."""
    periodic: Any; alpha: Any; beta: Any; dtype: Any
    def __init__(self, periodic: bool = True, alpha: SupportsFloat = 0.54, beta: SupportsFloat = 0.46, dtype: _DTypeLike = _dtypes.float32) -> None: ...
    def __call__(self, length: SupportsIndex) -> Tensor: ...
class Heaviside(sporule._ops.operator.Operator):
    """1 where the input is positive, `values` where it is zero, and 0 elsewhere."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor | _Number, values: Tensor | _Number) -> Tensor: ...
class Histogram(sporule._ops.operator.Operator):
    """Counts the elements in each of `bins` equal parts of [min, max], in the input's dtype.

    If `min` equals `max`, the range is that of the elements. Narrow integers are counted in int32.
    """
    bins: Any; min: Any; max: Any
    def __init__(self, bins: SupportsIndex = 100, min: SupportsFloat = 0.0, max: SupportsFloat = 0.0) -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class HistogramFixedWidth(sporule._ops.operator.Operator):
    """Counts the elements in equal parts of a range. The end bins also count what lies outside."""
    nbins: Any; dtype: Any
    def __init__(self, nbins: SupportsIndex, dtype: Literal['int32'] | str = 'int32') -> None: ...
    def __call__(self, x: Tensor, range: Tensor) -> Tensor: ...
class HistogramSummary(sporule._ops.operator.Operator):
    """Records the histogram of a tensor under a name."""
    def __init__(self) -> None: ...
    def __call__(self, name: str, value: Tensor) -> None: ...
from sporule._transforms.debugging import HookBackward as HookBackward
from sporule._transforms.composites import HyperMap as HyperMap
class Hypot(sporule._ops.operator.Operator):
    """`sqrt(x1 ** 2 + x2 ** 2)`, without overflow."""
    def __init__(self) -> None: ...
    def __call__(self, x1: Tensor | _Number, x2: Tensor | _Number) -> Tensor: ...
class IOU(sporule._ops.operator.Operator):
    """For each true box and each anchor, their overlap over their union or else the true box."""
    mode: Any
    def __init__(self, mode: Literal['iou', 'iof'] | str = 'iou') -> None: ...
    def __call__(self, anchor_boxes: Tensor, gt_boxes: Tensor) -> Tensor: ...
class Identity(sporule._ops.operator.Operator):
    """Copies a tensor.

    Args:
        input_x: A tensor of any shape.

    Returns:
        A tensor with the same elements, in new memory that is in row-major order.

    Examples:
        >>> ops.identity(Tensor([1.0, 2.0])).tolist()
        [1.0, 2.0]
    """
    def __init__(self) -> None: ...
    def __call__(self, input_x: Tensor) -> Tensor: ...
class IdentityN(sporule._ops.operator.Operator):
    """Copies each of several tensors."""
    def __init__(self) -> None: ...
    def __call__(self, x: Sequence[Tensor]) -> collections.abc.Sequence[Tensor]: ...
class Igamma(sporule._ops.operator.Operator):
    """The lower regularised incomplete gamma function. The gradient for `a` is NaN."""
    def __init__(self) -> None: ...
    def __call__(self, a: Tensor, x: Tensor) -> Tensor: ...
class Igammac(sporule._ops.operator.Operator):
    """The upper regularised incomplete gamma function. The gradient for `a` is NaN."""
    def __init__(self) -> None: ...
    def __call__(self, a: Tensor, x: Tensor) -> Tensor: ...
class Im2Col(sporule._ops.operator.Operator):
    """`unfold`, giving the shape (batch, channels, places in the window, windows)."""
    ksizes: Any; strides: Any; dilations: Any; pads: Any
    def __init__(self, ksizes: SupportsIndex | Sequence[SupportsIndex] | Tensor, strides: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, dilations: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, pads: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0) -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class Imag(sporule._ops.operator.Operator):
    """The imaginary parts."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class ImageSummary(sporule._ops.operator.Operator):
    """Records a batch of images, (count, channels, height, width), under a name."""
    def __init__(self) -> None: ...
    def __call__(self, name: str, value: Tensor) -> None: ...
class InTopK(sporule._ops.operator.Operator):
    """Whether fewer than `k` scores of each row are above that of its target."""
    k: Any
    def __init__(self, k: SupportsIndex) -> None: ...
    def __call__(self, x1: Tensor, x2: Tensor) -> Tensor: ...
class IndexAdd(sporule._ops.operator.Operator):
    """Adds to the slices of a Parameter along an axis. Every index is checked."""
    axis: Any; use_lock: Any; check_index_bound: Any
    def __init__(self, axis: SupportsIndex, use_lock: bool = True, check_index_bound: bool = True) -> None: ...
    def __call__(self, x: Tensor, indices: Tensor, y: Tensor) -> Tensor: ...
class IndexFill(sporule._ops.operator.Operator):
    """A copy, with `value` in the slices along `axis` at some positions."""
    def __init__(self) -> None: ...
    def __call__(self, x: Tensor, axis: SupportsIndex = ..., index: Tensor = ..., value: Tensor | _Number = ..., *, dim: SupportsIndex = ...) -> Tensor: ...
class IndexPut(sporule._ops.operator.Operator):
    """A copy of `x1`, in which `x2` replaces `x1[indices]`, or with `accumulate` is added to it."""
    accumulate: Any
    def __init__(self, accumulate: bool | SupportsIndex = 0) -> None: ...
    def __call__(self, x1: Tensor, x2: Tensor, indices: Sequence[Tensor]) -> Any: ...
class InplaceAdd(sporule._ops.operator.Operator):
    """A copy, with `v` added to the rows at `indices`."""
    indices: Any
    def __init__(self, indices: SupportsIndex | Sequence[SupportsIndex] | Tensor) -> None: ...
    def __call__(self, x: Tensor, v: Tensor) -> Tensor: ...
class InplaceIndexAdd(sporule._ops.operator.Operator):
    """Adds to the slices of a Parameter along an axis."""
    axis: Any
    def __init__(self, axis: SupportsIndex) -> None: ...
    def __call__(self, var: Tensor, indices: Tensor, updates: Tensor) -> Tensor: ...
class InplaceSub(sporule._ops.operator.Operator):
    """A copy, with `v` subtracted from the rows at `indices`."""
    indices: Any
    def __init__(self, indices: SupportsIndex | Sequence[SupportsIndex] | Tensor) -> None: ...
    def __call__(self, x: Tensor, v: Tensor) -> Tensor: ...
class InplaceUpdate(sporule._ops.operator.Operator):
    """A copy, with the rows at `indices` replaced."""
    indices: Any
    def __init__(self, indices: SupportsIndex | Sequence[SupportsIndex] | Tensor) -> None: ...
    def __call__(self, x: Tensor, v: Tensor) -> Tensor: ...
class InplaceUpdateV2(sporule._ops.operator.Operator):
    """`InplaceUpdate`, with the rows as an input: an int, a tuple or a tensor."""
    def __init__(self) -> None: ...
    def __call__(self, x: Tensor, indices: Any, v: Tensor) -> Tensor: ...
from sporule._transforms.debugging import InsertGradientOf as InsertGradientOf
class Invert(sporule._ops.operator.Operator):
    """Flips every bit."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
from sporule._ops.arrays.scalars import InvertPermutation as InvertPermutation
class IsClose(sporule._ops.operator.Operator):
    """Whether `|input - other| <= atol + rtol * |other|`."""
    rtol: Any; atol: Any; equal_nan: Any
    def __init__(self, rtol: SupportsFloat = 1e-05, atol: SupportsFloat = 1e-08, equal_nan: bool = False) -> None: ...
    def __call__(self, input: Any, other: Any) -> Any: ...
class IsFinite(sporule._ops.operator.Operator):
    """Whether each element is neither infinite nor NaN."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class IsInf(sporule._ops.operator.Operator):
    """Whether each element is infinite."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class IsNan(sporule._ops.operator.Operator):
    """Whether each element is NaN."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class KLDivLoss(sporule._ops.operator.Operator):
    """`label * (log(label) - logit)`. "batchmean" divides the sum by the size of the batch."""
    reduction: Any
    def __init__(self, reduction: Literal['mean', 'sum', 'none', 'batchmean'] | str = 'mean') -> None: ...
    def __call__(self, logits: Tensor, labels: Tensor) -> Tensor: ...
class L2Loss(sporule._ops.operator.Operator):
    """Half the sum of the squares."""
    def __init__(self) -> None: ...
    def __call__(self, input_x: Tensor) -> Tensor: ...
class L2Normalize(sporule._ops.operator.Operator):
    """Scales vectors to length 1, by computing `x / sqrt(max(sum(x * x), epsilon))`.

    Attributes:
        axis: The axis that the vectors lie along.
        epsilon: The least squared length to divide by.

    Args:
        x: A float tensor of any shape.

    Returns:
        A tensor of the same shape and dtype.

    Examples:
        >>> print(ops.L2Normalize()(Tensor([3.0, 4.0])))
        [0.6 0.8]
    """
    axis: Any; epsilon: Any
    def __init__(self, axis: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, epsilon: SupportsFloat = 0.0001) -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class LRN(sporule._ops.operator.Operator):
    """`x / (bias + alpha * s) ** beta`, where `s` sums the squares over nearby channels."""
    depth_radius: Any; bias: Any; alpha: Any; beta: Any; norm_region: Any
    def __init__(self, depth_radius: SupportsIndex = 5, bias: SupportsFloat = 1.0, alpha: SupportsFloat = 1.0, beta: SupportsFloat = 0.5, norm_region: Literal['ACROSS_CHANNELS'] | str = 'ACROSS_CHANNELS') -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class LSTM(sporule._ops.operator.Operator):
    """`nn.LSTM` over (time, batch, features), with all its weights in the flat tensor `w`.

    `w` has, for each layer and direction, the weights for the input, the state and the projection.
    Then come their biases, one each or two. Gives the outputs, the last two states, and two zeros
    in place of MindSpore's workspaces.
    """
    input_size: Any; hidden_size: Any; num_layers: Any; has_bias: Any; bidirectional: Any; dropout: Any; proj_size: Any
    def __init__(self, input_size: SupportsIndex, hidden_size: SupportsIndex, num_layers: SupportsIndex, has_bias: bool, bidirectional: bool, dropout: SupportsFloat, proj_size: SupportsIndex = 0) -> None: ...
    def __call__(self, input: Tensor, h: Tensor, c: Tensor, w: Tensor) -> tuple[Tensor, ...]: ...
class LayerNorm(sporule._ops.operator.Operator):
    """Normalises over the axes from `begin_norm_axis` on. Also gives the mean and the variance."""
    begin_norm_axis: Any; begin_params_axis: Any; epsilon: Any
    def __init__(self, begin_norm_axis: SupportsIndex = 1, begin_params_axis: SupportsIndex = 1, epsilon: SupportsFloat = 1e-07) -> None: ...
    def __call__(self, input_x: Tensor, gamma: Tensor, beta: Tensor) -> tuple[Tensor, Tensor, Tensor]: ...
class Lcm(sporule._ops.operator.Operator):
    """The least common multiple."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor | _Number, other: Tensor | _Number) -> Tensor: ...
class LeftShift(sporule._ops.operator.Operator):
    """Moves the bits of `input` up by `other` places."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor | _Number, other: Tensor | _Number) -> Tensor: ...
class Lerp(sporule._ops.operator.Operator):
    """`start + weight * (end - start)`."""
    def __init__(self) -> None: ...
    def __call__(self, start: Tensor | _Number, end: Tensor | _Number, weight: Tensor | _Number) -> Tensor: ...
class Less(sporule._ops.operator.Operator):
    """Tests `input < other` element by element.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        A bool tensor of the broadcast shape.

    Examples:
        >>> ops.less(Tensor([1.0, 2.0]), 2).tolist()
        [True, False]
    """
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor | _Number, other: Tensor | _Number) -> Tensor: ...
class LessEqual(sporule._ops.operator.Operator):
    """Tests `input <= other` element by element.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        A bool tensor of the broadcast shape.

    Examples:
        >>> ops.less_equal(Tensor([1.0, 2.0]), 1).tolist()
        [True, False]
    """
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor | _Number, other: Tensor | _Number) -> Tensor: ...
class Lgamma(sporule._ops.operator.Operator):
    """The logarithm of the size of the gamma function."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class LinSpace(sporule._ops.operator.Operator):
    """`steps` numbers, evenly from `start` to `end`."""
    def __init__(self) -> None: ...
    def __call__(self, start: Tensor | _Number, end: Tensor | _Number, steps: SupportsIndex) -> Tensor: ...
class Log(sporule._ops.operator.Operator):
    """Takes the natural logarithm of each element. A negative real number gives NaN.

    Args:
        input: A tensor of any shape.

    Returns:
        A tensor of the same shape. Integers and bools give float32.

    Examples:
        >>> print(ops.log(Tensor([1.0, 2.0])).asnumpy().round(3))
        [0.    0.693]
    """
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class Log1p(sporule._ops.operator.Operator):
    """`log(1 + x)`, exact near zero."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class LogMatrixDeterminant(sporule._ops.operator.Operator):
    """The sign of each determinant, and the logarithm of its size."""
    def __init__(self) -> None: ...
    def __call__(self, x: Tensor) -> tuple[Tensor, Tensor]: ...
class LogNormalReverse(sporule._ops.operator.Operator):
    """Floats like the input, whose logarithms are normal with this mean and deviation."""
    mean: Any; std: Any
    def __init__(self, mean: SupportsFloat = 1.0, std: SupportsFloat = 2.0) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class LogSoftmax(sporule._ops.operator.Operator):
    """Computes the logarithm of the softmax, without overflow.

    Attributes:
        axis: The axis that the softmax sums over.

    Args:
        logits: A float tensor of any shape.

    Returns:
        A tensor of the same shape and dtype.

    Examples:
        >>> print(ops.LogSoftmax()(Tensor([0.0, 1.0])).asnumpy().round(3))
        [-1.313 -0.313]
    """
    axis: Any
    def __init__(self, axis: SupportsIndex = -1) -> None: ...
    def __call__(self, logits: Tensor) -> Tensor: ...
class LogSpace(sporule._ops.operator.Operator):
    """`base` to `steps` powers, which go evenly from `start` to `end`."""
    steps: Any; base: Any; dtype: Any
    def __init__(self, steps: SupportsIndex = 10, base: SupportsFloat = 10, dtype: _DTypeLike = _dtypes.float32) -> None: ...
    def __call__(self, start: Tensor, end: Tensor) -> Tensor: ...
class LogicalAnd(sporule._ops.operator.Operator):
    """Whether both elements are other than zero."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor | _Number, other: Tensor | _Number) -> Tensor: ...
class LogicalNot(sporule._ops.operator.Operator):
    """Whether each element is zero."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class LogicalOr(sporule._ops.operator.Operator):
    """Whether either element is other than zero."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor | _Number, other: Tensor | _Number) -> Tensor: ...
class LogicalXor(sporule._ops.operator.Operator):
    """Whether exactly one of the two elements is other than zero."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor | _Number, other: Tensor | _Number) -> Tensor: ...
class Logit(sporule._ops.operator.Operator):
    """`log(x / (1 - x))`. Unless `eps` is negative, `x` is first kept that far from 0 and 1."""
    eps: Any
    def __init__(self, eps: SupportsFloat = -1.0) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class LpNorm(sporule._ops.operator.Operator):
    """The `p`-norm along some axes, but at least `epsilon`."""
    axis: Any; p: Any; keep_dims: Any; epsilon: Any
    def __init__(self, axis: SupportsIndex | Sequence[SupportsIndex] | Tensor, p: SupportsIndex = 2, keep_dims: bool = False, epsilon: SupportsFloat = 1e-12) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class Lstsq(sporule._ops.operator.Operator):
    """The shortest `y` for which `x @ y` is nearest to `a`, with a penalty on its squares."""
    fast: Any; l2_regularizer: Any
    def __init__(self, fast: bool = True, l2_regularizer: SupportsFloat = 0.0) -> None: ...
    def __call__(self, x: Tensor, a: Tensor) -> Tensor: ...
class LuSolve(sporule._ops.operator.Operator):
    """The solution of `A @ x = b`, from the packed LU factors of `A` and their pivots."""
    def __init__(self) -> None: ...
    def __call__(self, b: Tensor, LU_data: Tensor, LU_pivots: Tensor) -> Tensor: ...
class LuUnpack(sporule._ops.operator.Operator):
    """`P`, `L` and `U`, from LAPACK's packed factors and its pivots, which count from 1.

    What is not unpacked is empty.
    """
    unpack_data: Any; unpack_pivots: Any
    def __init__(self, unpack_data: bool = True, unpack_pivots: bool = True) -> None: ...
    def __call__(self, LU_data: Tensor, LU_pivots: Tensor) -> tuple[Tensor, ...]: ...
from sporule._transforms.composites import Map as Map
class MaskedFill(sporule._ops.operator.Operator):
    """`value` where the mask is true, and the input elsewhere."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor | _Number, mask: Tensor, value: Tensor | _Number) -> Tensor: ...
class MaskedSelect(sporule._ops.operator.Operator):
    """The elements where the mask is true, after the two are broadcast together."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor, mask: Tensor) -> Tensor: ...
class MatMul(sporule._ops.operator.Operator):
    """Multiplies two matrices.

    Attributes:
        transpose_a: If True, `x1` is transposed first.
        transpose_b: If True, `x2` is transposed first.

    Args:
        x1: A matrix of shape `(M, K)`, after any transposing.
        x2: A matrix of shape `(K, N)`, after any transposing, with the dtype of `x1`.

    Returns:
        A matrix of shape `(M, N)`.

    Examples:
        >>> ops.MatMul()(Tensor([[1.0, 2.0]]), Tensor([[3.0], [4.0]])).tolist()
        [[11.0]]
    """
    transpose_a: Any; transpose_b: Any
    def __init__(self, transpose_a: bool = False, transpose_b: bool = False) -> None: ...
    def __call__(self, x1: Tensor, x2: Tensor) -> Tensor: ...
class MatrixBandPart(sporule._ops.operator.Operator):
    """Keeps so many diagonals below and above the main one. A negative count keeps all."""
    def __init__(self) -> None: ...
    def __call__(self, x: Tensor, lower: SupportsIndex, upper: SupportsIndex) -> Tensor: ...
class MatrixDeterminant(sporule._ops.operator.Operator):
    """The determinant of each matrix."""
    def __init__(self) -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class MatrixDiagPartV3(sporule._ops.operator.Operator):
    """Packs diagonals `k[0]` to `k[1]` of each matrix in rows, the highest first."""
    align: Any
    def __init__(self, align: Literal['RIGHT_LEFT', 'LEFT_RIGHT', 'LEFT_LEFT', 'RIGHT_RIGHT'] | str = 'RIGHT_LEFT') -> None: ...
    def __call__(self, x: Tensor, k: SupportsIndex | Sequence[SupportsIndex] | Tensor, padding_value: Tensor) -> Tensor: ...
class MatrixDiagV3(sporule._ops.operator.Operator):
    """Matrices with these packed diagonals. A size of -1 is the least that holds them."""
    align: Any
    def __init__(self, align: Literal['RIGHT_LEFT', 'LEFT_RIGHT', 'LEFT_LEFT', 'RIGHT_RIGHT'] | str = 'RIGHT_LEFT') -> None: ...
    def __call__(self, x: Tensor, k: SupportsIndex | Sequence[SupportsIndex] | Tensor, num_rows: SupportsIndex, num_cols: SupportsIndex, padding_value: Tensor) -> Tensor: ...
class MatrixInverse(sporule._ops.operator.Operator):
    """The inverse of each matrix, or with `adjoint` of its adjoint. A singular one raises."""
    adjoint: Any
    def __init__(self, adjoint: bool = False) -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class MatrixPower(sporule._ops.operator.Operator):
    """Each matrix to the power `n`. A negative power is that of the inverse."""
    n: Any
    def __init__(self, n: SupportsIndex) -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class MatrixSetDiagV3(sporule._ops.operator.Operator):
    """Replaces diagonals `k[0]` to `k[1]` of each matrix with packed ones."""
    align: Any
    def __init__(self, align: Literal['RIGHT_LEFT', 'LEFT_RIGHT', 'LEFT_LEFT', 'RIGHT_RIGHT'] | str = 'RIGHT_LEFT') -> None: ...
    def __call__(self, x: Tensor, diagonal: Tensor, k: SupportsIndex | Sequence[SupportsIndex] | Tensor) -> Tensor: ...
class MatrixSolve(sporule._ops.operator.Operator):
    """The solution of `matrix @ x = rhs`, or with `adjoint` that for the transposed matrix."""
    adjoint: Any
    def __init__(self, adjoint: bool = False) -> None: ...
    def __call__(self, matrix: Tensor, rhs: Tensor) -> Tensor: ...
class MatrixTriangularSolve(sporule._ops.operator.Operator):
    """The solution of `matrix @ x = rhs` for one triangle of the matrix, or for its adjoint."""
    lower: Any; adjoint: Any
    def __init__(self, lower: bool = True, adjoint: bool = False) -> None: ...
    def __call__(self, matrix: Tensor, rhs: Tensor) -> Tensor: ...
class MaxPool(sporule._ops.operator.Operator):
    """Of equal largest elements in a window, the first takes the whole gradient."""
    kernel_size: Any; strides: Any; pad_mode: Any; data_format: Any
    def __init__(self, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, strides: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, pad_mode: Literal['valid', 'same'] | str = 'valid', data_format: Literal['NCHW', 'NHWC'] | str = 'NCHW') -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class MaxPool3D(sporule._ops.operator.Operator):
    """`MaxPool` over three axes."""
    kernel_size: Any; strides: Any; pad_mode: Any; pad_list: Any; ceil_mode: Any; data_format: Any
    def __init__(self, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, strides: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, pad_mode: Literal['valid', 'same', 'pad'] | str = 'valid', pad_list: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, ceil_mode: bool | None = None, data_format: Literal['NCDHW'] | str = 'NCDHW') -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class MaxPool3DWithArgmax(sporule._ops.operator.Operator):
    """The largest element of each window over three axes, and its position over those."""
    ksize: Any; strides: Any; pads: Any; dilation: Any; ceil_mode: Any; data_format: Any; argmax_type: Any
    def __init__(self, ksize: SupportsIndex | Sequence[SupportsIndex] | Tensor, strides: SupportsIndex | Sequence[SupportsIndex] | Tensor, pads: SupportsIndex | Sequence[SupportsIndex] | Tensor, dilation: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, ceil_mode: bool = False, data_format: Literal['NCDHW'] | str = 'NCDHW', argmax_type: _DTypeLike = _dtypes.int64) -> None: ...
    def __call__(self, x: Tensor) -> tuple[Tensor, Tensor]: ...
class MaxPoolWithArgmax(sporule._ops.operator.Operator):
    """`MaxPool`, and each winner's position over the channels and the pixels."""
    kernel_size: Any; strides: Any; pad_mode: Any; data_format: Any
    def __init__(self, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, strides: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, pad_mode: Literal['valid', 'same'] | str = 'valid', data_format: Literal['NCHW', 'NHWC'] | str = 'NCHW') -> None: ...
    def __call__(self, x: Tensor) -> tuple[Tensor, Tensor]: ...
class MaxPoolWithArgmaxV2(sporule._ops.operator.Operator):
    """The largest element of each window, and its position among the pixels."""
    kernel_size: Any; strides: Any; pads: Any; dilation: Any; ceil_mode: Any; argmax_type: Any
    def __init__(self, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor, strides: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, pads: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, dilation: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, ceil_mode: bool = False, argmax_type: _DTypeLike = _dtypes.int64) -> None: ...
    def __call__(self, x: Tensor) -> tuple[Tensor, Tensor]: ...
class MaxUnpool2D(sporule._ops.operator.Operator):
    """Puts each element where a max pool found it, among zeros. A stride of 0 is `ksize`."""
    ksize: Any; strides: Any; pads: Any; output_shape: Any; data_format: Any
    def __init__(self, ksize: SupportsIndex | Sequence[SupportsIndex] | Tensor, strides: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, pads: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, output_shape: Sequence[SupportsIndex] | Tensor = (), data_format: Literal['NCHW', 'NHWC'] | str = 'NCHW') -> None: ...
    def __call__(self, x: Tensor, argmax: Tensor) -> Tensor: ...
class MaxUnpool3D(sporule._ops.operator.Operator):
    """`MaxUnpool2D` over three axes."""
    ksize: Any; strides: Any; pads: Any; output_shape: Any; data_format: Any
    def __init__(self, ksize: SupportsIndex | Sequence[SupportsIndex] | Tensor, strides: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, pads: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, output_shape: Sequence[SupportsIndex] | Tensor = (), data_format: Literal['NCDHW', 'NDHWC'] | str = 'NCDHW') -> None: ...
    def __call__(self, x: Tensor, argmax: Tensor) -> Tensor: ...
class Maximum(sporule._ops.operator.Operator):
    """Takes the larger of each pair of elements.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        A tensor of the broadcast shape. It holds NaN where either input does.

    Examples:
        >>> ops.maximum(Tensor([1.0, 3.0]), 2).tolist()
        [2.0, 3.0]
    """
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor | _Number, other: Tensor | _Number) -> Tensor: ...
class Median(sporule._ops.operator.Operator):
    """The median along an axis, or of the flattened tensor, and where it is.

    Of two middle elements it is the lower. Unless `ignore_nan` is set, a NaN is the median.
    """
    global_median: Any; axis: Any; keep_dims: Any; ignore_nan: Any
    def __init__(self, global_median: bool = False, axis: SupportsIndex = 0, keep_dims: bool = False, ignore_nan: bool = False) -> None: ...
    def __call__(self, x: Tensor) -> tuple[Tensor, Tensor]: ...
class Meshgrid(sporule._ops.operator.Operator):
    """A grid of each vector. With "xy", the first two axes are swapped."""
    indexing: Any
    def __init__(self, indexing: Literal['xy', 'ij'] | str = 'xy') -> None: ...
    def __call__(self, inputs: Sequence[Tensor]) -> tuple[Tensor, ...]: ...
class Minimum(sporule._ops.operator.Operator):
    """Takes the smaller of each pair of elements.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        A tensor of the broadcast shape. It holds NaN where either input does.

    Examples:
        >>> ops.minimum(Tensor([1.0, 3.0]), 2).tolist()
        [1.0, 2.0]
    """
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor | _Number, other: Tensor | _Number) -> Tensor: ...
class MirrorPad(sporule._ops.operator.Operator):
    """Pads with a mirror image, which repeats the edge if it is "SYMMETRIC"."""
    mode: Any
    def __init__(self, mode: Literal['REFLECT', 'SYMMETRIC'] | str = 'REFLECT') -> None: ...
    def __call__(self, input_x: Tensor, paddings: Sequence[Sequence[SupportsIndex] | Tensor]) -> Tensor: ...
class Mish(sporule._ops.operator.Operator):
    """`x * tanh(softplus(x))`."""
    def __init__(self) -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class Mod(sporule._ops.operator.Operator):
    """The remainder that has the dividend's sign."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor | _Number, other: Tensor | _Number) -> Tensor: ...
from sporule._ops.arrays.scalars import MoveTo as MoveTo
class Mul(sporule._ops.operator.Operator):
    """Multiplies element by element, as `input * other` does.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        The products, in the broadcast shape.

    Examples:
        >>> ops.mul(Tensor([1.0, 2.0]), 10).tolist()
        [10.0, 20.0]
    """
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor | _Number, other: Tensor | _Number) -> Tensor: ...
class MulNoNan(sporule._ops.operator.Operator):
    """The product, or 0 where `y` is 0, even if `x` is infinite or NaN."""
    def __init__(self) -> None: ...
    def __call__(self, x: Tensor | _Number, y: Tensor | _Number) -> Tensor: ...
class MultiMarginLoss(sporule._ops.operator.Operator):
    """Each row's `max(0, margin - x[target] + x[other]) ** p`, as a mean over the classes."""
    p: Any; margin: Any; reduction: Any
    def __init__(self, p: SupportsIndex = 1, margin: SupportsFloat = 1.0, reduction: Literal['mean', 'sum', 'none'] | str = 'mean') -> None: ...
    def __call__(self, x: Tensor, target: Tensor, weight: Tensor | None = None) -> Tensor: ...
class MultilabelMarginLoss(sporule._ops.operator.Operator):
    """`max(0, 1 - x[label] + x[other])`, summed over a row's pairs and divided by its length.

    A row of `target` lists its labels, up to the first negative number. Also gives 1 for each class
    that is a label, and 0 for the others.
    """
    reduction: Any
    def __init__(self, reduction: Literal['mean', 'sum', 'none'] | str = 'mean') -> None: ...
    def __call__(self, x: Tensor, target: Tensor) -> tuple[Tensor, Tensor]: ...
class Multinomial(sporule._ops.operator.Operator):
    """Draws classes, with replacement, in proportion to each row's weights."""
    seed: Any; seed2: Any; dtype: Any
    def __init__(self, seed: SupportsIndex = 0, seed2: SupportsIndex = 0, dtype: _DTypeLike = _dtypes.int32) -> None: ...
    def __call__(self, x: Tensor, num_samples: SupportsIndex) -> Tensor: ...
class MultinomialWithReplacement(sporule._ops.operator.Operator):
    """Draws classes in proportion to each row's weights.

    `seed` and `offset` fix the result, unless both are 0.
    """
    numsamples: Any; replacement: Any
    def __init__(self, numsamples: SupportsIndex, replacement: bool = False) -> None: ...
    def __call__(self, x: Tensor, seed: Any, offset: Any) -> Tensor: ...
from sporule._transforms.composites import MultitypeFuncGraph as MultitypeFuncGraph
class Mvlgamma(sporule._ops.operator.Operator):
    """The logarithm of the multivariate gamma function in `p` dimensions."""
    p: Any
    def __init__(self, p: SupportsIndex) -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class NLLLoss(sporule._ops.operator.Operator):
    """Minus each target's weighted log-probability, and the total of those weights."""
    reduction: Any; ignore_index: Any
    def __init__(self, reduction: Literal['mean', 'sum', 'none'] | str = 'mean', ignore_index: SupportsIndex = -100) -> None: ...
    def __call__(self, logits: Tensor, labels: Tensor, weight: Tensor) -> tuple[Tensor, Tensor]: ...
class NMSWithMask(sporule._ops.operator.Operator):
    """Sorts rows of a box and a score by score, numbers them, and says which to keep.

    A box is dropped if it overlaps a better one that is kept. Here a side is `x2 - x1` long.
    """
    iou_threshold: Any
    def __init__(self, iou_threshold: SupportsFloat = 0.5) -> None: ...
    def __call__(self, bboxes: Tensor) -> tuple[Tensor, Tensor, Tensor]: ...
class NanToNum(sporule._ops.operator.Operator):
    """Replaces NaN with 0 and the infinities with the largest numbers, or with those given."""
    nan: Any; posinf: Any; neginf: Any
    def __init__(self, nan: SupportsFloat | None = None, posinf: SupportsFloat | None = None, neginf: SupportsFloat | None = None) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class Neg(sporule._ops.operator.Operator):
    """`-input`."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class NextAfter(sporule._ops.operator.Operator):
    """The float that follows `x1` in the direction of `x2`."""
    def __init__(self) -> None: ...
    def __call__(self, x1: Tensor | _Number, x2: Tensor | _Number) -> Tensor: ...
class NonMaxSuppressionV3(sporule._ops.operator.Operator):
    """The numbers of the best boxes, less each that overlaps a better one by over the threshold."""
    def __init__(self) -> None: ...
    def __call__(self, boxes: Tensor, scores: Tensor, max_output_size: SupportsIndex, iou_threshold: Tensor | _Number, score_threshold: Tensor | _Number) -> Tensor: ...
class NonMaxSuppressionWithOverlaps(sporule._ops.operator.Operator):
    """`NonMaxSuppressionV3` from a table of overlaps, where to reach the threshold is enough."""
    def __init__(self) -> None: ...
    def __call__(self, overlaps: Tensor, scores: Tensor, max_output_size: SupportsIndex, overlap_threshold: Tensor | _Number, score_threshold: Tensor | _Number) -> Tensor: ...
class NonZero(sporule._ops.operator.Operator):
    """A row of coordinates for each element that is not zero."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class NotEqual(sporule._ops.operator.Operator):
    """Tests `input != other` element by element.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        A bool tensor of the broadcast shape.

    Examples:
        >>> ops.not_equal(Tensor([1.0, 2.0]), 2).tolist()
        [True, False]
    """
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor | _Number, other: Tensor | _Number) -> Tensor: ...
class OneHot(sporule._ops.operator.Operator):
    """Turns each index into a vector that marks that position.

    Attributes:
        axis: The position of the new axis in the result.

    Args:
        indices: An integer tensor of any shape. An index out of range marks nothing.
        depth: The size of the new axis.
        on_value: The value at each marked position: a number, or a tensor with no axes.
        off_value: The value everywhere else.

    Returns:
        A tensor with one more axis than `indices`, in the dtype of the two values.

    Examples:
        >>> ops.OneHot()(Tensor([2, 0]), 3, 1.0, 0.0).tolist()
        [[0.0, 0.0, 1.0], [1.0, 0.0, 0.0]]
    """
    axis: Any
    def __init__(self, axis: SupportsIndex = -1) -> None: ...
    def __call__(self, indices: Tensor, depth: SupportsIndex, on_value: Tensor | _Number, off_value: Tensor | _Number) -> Tensor: ...
class Ones(sporule._ops.operator.Operator):
    """Makes a tensor of ones.

    Args:
        shape: The shape of the result, or the length of a vector.
        dtype: The dtype of the result, by default float32.

    Returns:
        A new tensor of that shape and dtype.

    Examples:
        >>> ops.ones((1, 2)).tolist()
        [[1.0, 1.0]]
    """
    def __init__(self) -> None: ...
    def __call__(self, shape: Sequence[SupportsIndex] | Tensor | SupportsIndex, dtype: _DTypeLike | None = None) -> Tensor: ...
class OnesLike(sporule._ops.operator.Operator):
    """Makes a tensor of ones in the shape of another.

    Args:
        input: The tensor whose shape the result has.
        dtype: The dtype of the result, by default that of `input`.

    Returns:
        A new tensor of ones.

    Examples:
        >>> ops.ones_like(Tensor([3.0, 4.0])).tolist()
        [1.0, 1.0]
    """
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor, dtype: _DTypeLike | None = None) -> Tensor: ...
class Orgqr(sporule._ops.operator.Operator):
    """The first columns of `q`, from the results of `geqrf`."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor, input2: Tensor) -> Tensor: ...
class Ormqr(sporule._ops.operator.Operator):
    """`q @ other`, or `other @ q`, from the results of `geqrf`. `transpose` takes `q.mH`."""
    left: Any; transpose: Any
    def __init__(self, left: bool = True, transpose: bool = False) -> None: ...
    def __call__(self, x: Tensor, tau: Tensor, other: Tensor) -> Tensor: ...
class PReLU(sporule._ops.operator.Operator):
    """Scales what is negative by a weight, which is one number or one for each channel."""
    def __init__(self) -> None: ...
    def __call__(self, x: Tensor, weight: Tensor) -> Tensor: ...
class Pad(sporule._ops.operator.Operator):
    """Pads a tensor with zeros.

    Attributes:
        paddings: For each axis, from the first, how many zeros go before and after.

    Args:
        x: A tensor of any shape.

    Returns:
        A tensor in which each size has grown by its two amounts.

    Examples:
        >>> ops.Pad(((1, 2),))(Tensor([1.0, 2.0])).tolist()
        [0.0, 1.0, 2.0, 0.0, 0.0]
    """
    paddings: Any
    def __init__(self, paddings: Sequence[Sequence[SupportsIndex] | Tensor]) -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class PadV3(sporule._ops.operator.Operator):
    """Pads the last axes. The amounts start with the last, in pairs or else with all the lows."""
    mode: Any; paddings_contiguous: Any
    def __init__(self, mode: Literal['constant', 'reflect', 'edge', 'circular'] | str = 'constant', paddings_contiguous: bool = True) -> None: ...
    def __call__(self, x: Tensor, paddings: Sequence[SupportsIndex] | Tensor, constant_value: Tensor | _Number | None = None) -> Tensor: ...
class Padding(sporule._ops.operator.Operator):
    """Pads a last axis of size 1 with zeros, to `pad_dim_size`."""
    pad_dim_size: Any
    def __init__(self, pad_dim_size: SupportsIndex = 8) -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class PagedAttention(sporule._ops.operator.Operator):
    """Attention to keys and values in caches of (blocks, slots, heads, features).

    A text reads its first `context_lens` slots, from the blocks in its row of `block_tables`. It
    has one query, or else `q_seq_lens` of them, which "TRAPEZOIDAL" makes causal. Masks are added
    to the scores. Caches cannot be quantised.
    """
    head_num: Any; scale_value: Any; kv_head_num: Any; kv_cache_quant_mode: Any; mask_mode: Any; mla_v_dim: Any
    def __init__(self, head_num: SupportsIndex, scale_value: SupportsFloat, kv_head_num: SupportsIndex, kv_cache_quant_mode: Literal['DEFAULT'] | str = 'DEFAULT', mask_mode: Literal['MASK_DEFAULT', 'TRAPEZOIDAL'] | str = 'MASK_DEFAULT', mla_v_dim: SupportsIndex = 0) -> None: ...
    def __call__(self, query: Tensor, key_cache: Tensor, value_cache: Tensor, block_tables: Tensor, context_lens: Tensor, antiquant_scale: None = None, antiquant_offset: None = None, attn_mask: Tensor | None = None, q_seq_lens: Tensor | None = None, alibi_mask: Tensor | None = None) -> Tensor: ...
class PagedAttentionMask(sporule._ops.operator.Operator):
    """`PagedAttention` with one query for each text, and its masks in another order."""
    head_num: Any; scale_value: Any; kv_head_num: Any; kv_cache_quant_mode: Any
    def __init__(self, head_num: SupportsIndex, scale_value: SupportsFloat, kv_head_num: SupportsIndex, kv_cache_quant_mode: Literal['DEFAULT'] | str = 'DEFAULT') -> None: ...
    def __call__(self, query: Tensor, key_cache: Tensor, value_cache: Tensor, block_tables: Tensor, context_lens: Tensor, antiquant_scale: None = None, antiquant_offset: None = None, alibi_mask: Tensor | None = None, attn_mask: Tensor | None = None) -> Tensor: ...
from sporule._transforms.composites import Partial as Partial
class Pdist(sporule._ops.operator.Operator):
    """The `p`-norm of the difference of each row and each later row."""
    p: Any
    def __init__(self, p: SupportsFloat = 2.0) -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class Polar(sporule._ops.operator.Operator):
    """The complex numbers with these sizes and angles."""
    def __init__(self) -> None: ...
    def __call__(self, abs: Tensor, angle: Tensor) -> Tensor: ...
class Polygamma(sporule._ops.operator.Operator):
    """Derivative number `a` of the digamma function."""
    def __init__(self) -> None: ...
    def __call__(self, a: Tensor, x: Tensor) -> Tensor: ...
class PopulationCount(sporule._ops.operator.Operator):
    """How many bits of each element are set."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class Pow(sporule._ops.operator.Operator):
    """Raises each element to a power, as `input ** exponent` does.

    Args:
        input: A tensor or a number.
        exponent: A tensor or a number that broadcasts with `input`.

    Returns:
        The powers, in the broadcast shape.

    Examples:
        >>> ops.pow(Tensor([2.0, 3.0]), 2).tolist()
        [4.0, 9.0]
    """
    def __init__(self) -> None: ...
    def __call__(self, input: Any, exponent: Any) -> Any: ...
class PrimitiveWithCheck(sporule._ops.operator.Operator):
    """A base for ops. A call runs `check_shape` and `check_dtype`, and then `infer_value`."""
    def __init__(self) -> None: ...
    def __call__(self, *inputs: Any) -> Any: ...
class PrimitiveWithInfer(sporule._ops.operator.Operator):
    """A base for ops. `infer_value` gives the result, which must be as `infer_shape` and
    `infer_dtype` say.
    """
    def __init__(self) -> None: ...
    def __call__(self, *inputs: Any) -> Any: ...
from sporule._transforms.composites import Print as Print
from sporule._transforms.custom_ops import PyFunc as PyFunc
class Qr(sporule._ops.operator.Operator):
    """`q` with orthonormal columns and the upper triangular `r`, whose product is the input."""
    full_matrices: Any
    def __init__(self, full_matrices: bool = False) -> None: ...
    def __call__(self, x: Tensor) -> tuple[Tensor, ...]: ...
class ROIAlign(sporule._ops.operator.Operator):
    """The mean of a grid of samples in each bin of each region (image, x1, y1, x2, y2).

    With a `sample_num` of 0, a bin has about one for each pixel. No gradient reaches the regions.
    """
    pooled_height: Any; pooled_width: Any; spatial_scale: Any; sample_num: Any; roi_end_mode: Any
    def __init__(self, pooled_height: SupportsIndex, pooled_width: SupportsIndex, spatial_scale: SupportsFloat, sample_num: SupportsIndex = 2, roi_end_mode: SupportsIndex = 1) -> None: ...
    def __call__(self, features: Tensor, rois: Tensor) -> Tensor: ...
class RaggedRange(sporule._ops.operator.Operator):
    """Several ranges end to end: where each starts and the last ends, and then their numbers."""
    Tsplits: Any
    def __init__(self, Tsplits: _DTypeLike) -> None: ...
    def __call__(self, starts: Tensor, limits: Tensor, deltas: Tensor) -> tuple[Tensor, Tensor]: ...
class RandomCategorical(sporule._ops.operator.Operator):
    """Draws classes, with replacement, from each row's logits. A seed of 0 is no seed."""
    dtype: Any
    def __init__(self, dtype: _DTypeLike = _dtypes.int64) -> None: ...
    def __call__(self, logits: Tensor, num_sample: Any, seed: Any = 0) -> Tensor: ...
class RandomChoiceWithMask(sporule._ops.operator.Operator):
    """The coordinates of `count` true elements, drawn without replacement, and which are real."""
    count: Any; seed: Any; seed2: Any
    def __init__(self, count: SupportsIndex = 256, seed: SupportsIndex = 0, seed2: SupportsIndex = 0) -> None: ...
    def __call__(self, input_x: Tensor) -> tuple[Tensor, Tensor]: ...
class RandomPoisson(sporule._ops.operator.Operator):
    """Poisson counts, of the shape `shape + rate.shape`. They are drawn on the host."""
    seed: Any; seed2: Any; dtype: Any
    def __init__(self, seed: SupportsIndex = 0, seed2: SupportsIndex = 0, dtype: _DTypeLike = _dtypes.int64) -> None: ...
    def __call__(self, shape: Sequence[SupportsIndex] | Tensor, rate: Tensor) -> Tensor: ...
class RandomShuffle(sporule._ops.operator.Operator):
    """The rows in a random order."""
    seed: Any; seed2: Any
    def __init__(self, seed: SupportsIndex = 0, seed2: SupportsIndex = 0) -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class Randperm(sporule._ops.operator.Operator):
    """The numbers below `n` in a random order, padded to `max_length`."""
    max_length: Any; pad: Any; dtype: Any
    def __init__(self, max_length: SupportsIndex = 1, pad: SupportsIndex = -1, dtype: _DTypeLike = _dtypes.int32) -> None: ...
    def __call__(self, n: Tensor) -> Tensor: ...
class Range(sporule._ops.operator.Operator):
    """The numbers from `start` up to `limit`, `delta` apart."""
    maxlen: Any
    def __init__(self, maxlen: SupportsIndex = 1000000) -> None: ...
    def __call__(self, start: Any, limit: Any, delta: Any) -> Tensor: ...
from sporule._ops.arrays.scalars import Rank as Rank
class ReLU(sporule._ops.operator.Operator):
    """Replaces each negative element with zero. A NaN stays.

    Args:
        input: A tensor of any shape.

    Returns:
        A tensor of the same shape and dtype.

    Examples:
        >>> ops.relu(Tensor([-1.0, 2.0])).tolist()
        [0.0, 2.0]
    """
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class ReLU6(sporule._ops.operator.Operator):
    """The input, kept within [0, 6]."""
    def __init__(self) -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class Real(sporule._ops.operator.Operator):
    """The real parts."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class RealDiv(sporule._ops.operator.Operator):
    """Divides element by element and keeps the dtype, so integers round towards zero.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        The quotients, in the broadcast shape.

    Examples:
        >>> ops.RealDiv()(Tensor([7, -7]), 2).tolist()
        [3, -3]
    """
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor | _Number, other: Tensor | _Number) -> Tensor: ...
class Receive(sporule._ops.operator.Operator):
    """The tensor of a `Send` with the same tag.

    The input's values are not read. A gradient by it sends the result's gradient back.
    """
    sr_tag: Any; src_rank: Any; shape: Any; dtype: Any; group: Any; group_back: Any
    def __init__(self, sr_tag: SupportsIndex, src_rank: SupportsIndex, shape: Sequence[SupportsIndex] | Tensor, dtype: _DTypeLike, group: str = 'hccl_world_group', group_back: str = 'hccl_world_group') -> None: ...
    def __call__(self, input_x: Tensor | None = None) -> Tensor: ...
class Reciprocal(sporule._ops.operator.Operator):
    """Computes `1 / input` for each element.

    Args:
        input: A tensor of any shape.

    Returns:
        A tensor of the same shape. Integers and bools give float32.

    Examples:
        >>> ops.reciprocal(Tensor([2.0, 4.0])).tolist()
        [0.5, 0.25]
    """
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class ReduceAll(sporule._ops.operator.Operator):
    """Whether all elements along some axes are other than zero."""
    keep_dims: Any
    def __init__(self, keep_dims: bool = False) -> None: ...
    def __call__(self, x: Tensor, axis: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = (), *, dim: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = ...) -> Tensor: ...
class ReduceAny(sporule._ops.operator.Operator):
    """Whether any element along some axes is other than zero."""
    keep_dims: Any
    def __init__(self, keep_dims: bool = False) -> None: ...
    def __call__(self, x: Tensor, axis: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = (), *, dim: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = ...) -> Tensor: ...
class ReduceMax(sporule._ops.operator.Operator):
    """Finds the largest element along some axes.

    Attributes:
        keep_dims: If True, each reduced axis stays with size 1. Otherwise it is removed.

    Args:
        x: A tensor of any shape.
        axis: An axis or a tuple of axes. None and the empty tuple mean all of them.

    Returns:
        The largest elements, in the dtype of `x`. A NaN counts as the largest.

    Examples:
        >>> ops.ReduceMax()(Tensor([[1.0, 2.0], [3.0, 4.0]]), 1).tolist()
        [2.0, 4.0]
    """
    keep_dims: Any
    def __init__(self, keep_dims: bool = False) -> None: ...
    def __call__(self, x: Tensor, axis: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = (), *, dim: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = ...) -> Tensor: ...
class ReduceMean(sporule._ops.operator.Operator):
    """Averages the elements along some axes.

    Attributes:
        keep_dims: If True, each reduced axis stays with size 1. Otherwise it is removed.

    Args:
        x: A tensor of any shape.
        axis: An axis or a tuple of axes. None and the empty tuple mean all of them.

    Returns:
        The means, in the dtype of `x`. The mean of integers is rounded towards zero.

    Examples:
        >>> ops.ReduceMean(keep_dims=True)(Tensor([[1.0, 2.0], [3.0, 4.0]]), 1).tolist()
        [[1.5], [3.5]]
    """
    keep_dims: Any
    def __init__(self, keep_dims: bool = False) -> None: ...
    def __call__(self, x: Tensor, axis: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = (), *, dim: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = ...) -> Tensor: ...
class ReduceMin(sporule._ops.operator.Operator):
    """The smallest element along some axes. NaN propagates."""
    keep_dims: Any
    def __init__(self, keep_dims: bool = False) -> None: ...
    def __call__(self, x: Tensor, axis: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = (), *, dim: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = ...) -> Tensor: ...
from sporule._ops.training.collectives import ReduceOp as ReduceOp
class ReduceProd(sporule._ops.operator.Operator):
    """The product along some axes."""
    keep_dims: Any
    def __init__(self, keep_dims: bool = False) -> None: ...
    def __call__(self, x: Tensor, axis: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = (), *, dim: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = ...) -> Tensor: ...
class ReduceScatter(sporule._ops.operator.Operator):
    """`AllReduce`, of whose first axis each rank gets an equal part."""
    op: Any; group: Any
    def __init__(self, op: Literal['sum', 'max', 'min', 'prod', 'mean'] | str = 'sum', group: str = 'hccl_world_group') -> None: ...
    def __call__(self, input_x: Tensor) -> Tensor: ...
class ReduceScatterV(sporule._ops.operator.Operator):
    """`ReduceScatter` of a vector, into parts of the lengths `input_split_sizes`."""
    op: Any; group: Any
    def __init__(self, op: Literal['sum', 'max', 'min', 'prod', 'mean'] | str = 'sum', group: str = 'hccl_world_group') -> None: ...
    def __call__(self, input_x: Tensor, input_split_sizes: Sequence[SupportsIndex] | Tensor) -> Tensor: ...
class ReduceStd(sporule._ops.operator.Operator):
    """The standard deviation and the mean along some axes."""
    axis: Any; unbiased: Any; keep_dims: Any
    def __init__(self, axis: SupportsIndex | Sequence[SupportsIndex] | Tensor = (), unbiased: bool = True, keep_dims: bool = False) -> None: ...
    def __call__(self, input_x: Tensor) -> tuple[Tensor, Tensor]: ...
class ReduceSum(sporule._ops.operator.Operator):
    """Sums the elements along some axes.

    Attributes:
        keep_dims: If True, each reduced axis stays with size 1. Otherwise it is removed.
        skip_mode: If True, the empty tuple of axes means none of them, so nothing is summed.

    Args:
        x: A tensor of any shape.
        axis: An axis or a tuple of axes. None and the empty tuple mean all of them.

    Returns:
        The sums, in the dtype of `x`.

    Examples:
        >>> ops.ReduceSum()(Tensor([[1.0, 2.0], [3.0, 4.0]]), 1).tolist()
        [3.0, 7.0]
    """
    keep_dims: Any; skip_mode: Any
    def __init__(self, keep_dims: bool = False, skip_mode: bool = False) -> None: ...
    def __call__(self, x: Tensor, axis: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = (), *, dim: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = ...) -> Tensor: ...
class Renorm(sporule._ops.operator.Operator):
    """Scales down each slice along `dim` whose `p`-norm is above `maxnorm`."""
    p: Any; dim: Any; maxnorm: Any
    def __init__(self, p: SupportsFloat, dim: SupportsIndex, maxnorm: SupportsFloat) -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class Reshape(sporule._ops.operator.Operator):
    """Arranges the same elements in another shape.

    Args:
        input: A tensor of any shape.
        shape: The new sizes. One of them may be -1, which stands for whatever is left.

    Returns:
        A tensor of that shape. It shares the input's memory where the layout allows.

    Examples:
        >>> ops.reshape(ops.zeros((2, 6)), (3, -1)).shape
        (3, 4)
    """
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor, shape: Sequence[SupportsIndex] | Tensor) -> Tensor: ...
class ReshapeAndCache(sporule._ops.operator.Operator):
    """Writes each token's key and value to its slot in caches of (blocks, slots, heads, features).

    A token whose slot is negative is left out. Gives `key`.
    """
    def __init__(self) -> None: ...
    def __call__(self, key: Tensor, value: Tensor | None, key_cache: Tensor, value_cache: Tensor | None, slot_mapping: Tensor) -> Tensor: ...
class ResizeBicubic(sporule._ops.operator.Operator):
    """Resizes images by cubic interpolation."""
    align_corners: Any; half_pixel_centers: Any
    def __init__(self, align_corners: bool = False, half_pixel_centers: bool = False) -> None: ...
    def __call__(self, x: Tensor, size: Sequence[SupportsIndex] | Tensor) -> Tensor: ...
class ResizeBilinear(sporule._ops.operator.Operator):
    """Resizes images by linear interpolation along the height and the width.

    Attributes:
        size: The new height and width.
        align_corners: If True, the corner pixels of the input and the result line up.
        half_pixel_centers: If True, the outer edges line up instead. Only one may be True.

    Args:
        x: Images of shape `(N, C, H, W)`.

    Returns:
        Images of shape `(N, C, *size)`.

    Examples:
        >>> ops.ResizeBilinear((1, 3), align_corners=True)(Tensor([[[[1.0, 2.0]]]])).tolist()
        [[[[1.0, 1.5, 2.0]]]]
    """
    size: Any; align_corners: Any; half_pixel_centers: Any
    def __init__(self, size: Sequence[SupportsIndex] | Tensor, align_corners: bool = False, half_pixel_centers: bool = False) -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class ResizeBilinearV2(sporule._ops.operator.Operator):
    """Resizes images by linear interpolation."""
    align_corners: Any; half_pixel_centers: Any
    def __init__(self, align_corners: bool = False, half_pixel_centers: bool = False) -> None: ...
    def __call__(self, x: Tensor, size: Sequence[SupportsIndex] | Tensor) -> Tensor: ...
class ResizeLinear1D(sporule._ops.operator.Operator):
    """Resizes the last axis by linear interpolation."""
    coordinate_transformation_mode: Any
    def __init__(self, coordinate_transformation_mode: Literal['align_corners', 'half_pixel'] | str = 'align_corners') -> None: ...
    def __call__(self, x: Tensor, size: Sequence[SupportsIndex] | Tensor | SupportsIndex) -> Tensor: ...
class ResizeNearestNeighbor(sporule._ops.operator.Operator):
    """Resizes images by taking the nearest pixel.

    Attributes:
        size: The new height and width.
        align_corners: If True, the corner pixels of the input and the result line up.
        half_pixel_centers: If True, the outer edges line up instead. Only one may be True.

    Args:
        x: Images of shape `(N, C, H, W)`.

    Returns:
        Images of shape `(N, C, *size)`.

    Examples:
        >>> ops.ResizeNearestNeighbor((1, 4))(Tensor([[[[1.0, 2.0]]]])).tolist()
        [[[[1.0, 1.0, 2.0, 2.0]]]]
    """
    size: Any; align_corners: Any; half_pixel_centers: Any
    def __init__(self, size: Sequence[SupportsIndex] | Tensor, align_corners: bool = False, half_pixel_centers: bool = False) -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class ResizeNearestNeighborV2(sporule._ops.operator.Operator):
    """Resizes images by taking the nearest pixel."""
    align_corners: Any; half_pixel_centers: Any
    def __init__(self, align_corners: bool = False, half_pixel_centers: bool = False) -> None: ...
    def __call__(self, x: Tensor, size: Sequence[SupportsIndex] | Tensor) -> Tensor: ...
class ReverseSequence(sporule._ops.operator.Operator):
    """Reverses the first `seq_lengths[i]` elements along `seq_dim` of each item of a batch."""
    seq_dim: Any; batch_dim: Any
    def __init__(self, seq_dim: SupportsIndex, batch_dim: SupportsIndex = 0) -> None: ...
    def __call__(self, x: Tensor, seq_lengths: Tensor) -> Tensor: ...
class ReverseV2(sporule._ops.operator.Operator):
    """Reverses some axes."""
    axis: Any
    def __init__(self, axis: Sequence[SupportsIndex] | Tensor) -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class RightShift(sporule._ops.operator.Operator):
    """Moves the bits of `input` down by `other` places, and keeps the sign."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor | _Number, other: Tensor | _Number) -> Tensor: ...
class Roll(sporule._ops.operator.Operator):
    """Shifts elements along some axes, or along the flattened tensor. They wrap around."""
    shifts: Any; dims: Any
    def __init__(self, shifts: SupportsIndex | Sequence[SupportsIndex] | Tensor, dims: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class Round(sporule._ops.operator.Operator):
    """Rounds to `decimals` places. A tie goes to the even neighbour."""
    decimals: Any
    def __init__(self, decimals: SupportsIndex = 0) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class Rsqrt(sporule._ops.operator.Operator):
    """`1 / sqrt(input)`."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class SGD(sporule._ops.operator.Operator):
    """Descent with momentum. Where `stat` is positive, the momentum starts from the gradient."""
    dampening: Any; weight_decay: Any; nesterov: Any
    def __init__(self, dampening: SupportsFloat = 0.0, weight_decay: SupportsFloat = 0.0, nesterov: bool = False) -> None: ...
    def __call__(self, parameters: Tensor, gradient: Tensor, learning_rate: Tensor | _Number, accum: Tensor, momentum: Tensor | _Number, stat: Tensor) -> Any: ...
class STFT(sporule._ops.operator.Operator):
    """`stft` of a signal that is not padded."""
    n_fft: Any; hop_length: Any; win_length: Any; normalized: Any; onesided: Any; return_complex: Any
    def __init__(self, n_fft: SupportsIndex, hop_length: SupportsIndex, win_length: SupportsIndex, normalized: bool, onesided: bool, return_complex: bool) -> None: ...
    def __call__(self, x: Tensor, window: Tensor) -> Tensor: ...
from sporule._ops.arrays.scalars import ScalarCast as ScalarCast
class ScalarSummary(sporule._ops.operator.Operator):
    """Records one number under a name."""
    def __init__(self) -> None: ...
    def __call__(self, name: str, value: Tensor) -> None: ...
from sporule._ops.arrays.scalars import ScalarToArray as ScalarToArray
from sporule._ops.arrays.scalars import ScalarToTensor as ScalarToTensor
from sporule._transforms.control_flow import Scan as Scan
class ScatterAdd(sporule._ops.operator.Operator):
    """Adds updates to some rows of a Parameter."""
    use_locking: Any
    def __init__(self, use_locking: bool = False) -> None: ...
    def __call__(self, input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor: ...
class ScatterDiv(sporule._ops.operator.Operator):
    """Divides by updates some rows of a Parameter."""
    use_locking: Any
    def __init__(self, use_locking: bool = False) -> None: ...
    def __call__(self, input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor: ...
class ScatterMax(sporule._ops.operator.Operator):
    """Raises to updates some rows of a Parameter."""
    use_locking: Any
    def __init__(self, use_locking: bool = False) -> None: ...
    def __call__(self, input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor: ...
class ScatterMin(sporule._ops.operator.Operator):
    """Lowers to updates some rows of a Parameter."""
    use_locking: Any
    def __init__(self, use_locking: bool = False) -> None: ...
    def __call__(self, input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor: ...
class ScatterMul(sporule._ops.operator.Operator):
    """Multiplies updates into some rows of a Parameter."""
    use_locking: Any
    def __init__(self, use_locking: bool = False) -> None: ...
    def __call__(self, input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor: ...
class ScatterNd(sporule._ops.operator.Operator):
    """Zeros of this shape, with the updates added at their coordinates."""
    def __init__(self) -> None: ...
    def __call__(self, indices: Tensor, updates: Tensor, shape: Sequence[SupportsIndex] | Tensor) -> Tensor: ...
class ScatterNdAdd(sporule._ops.operator.Operator):
    """Adds updates to the slices of a Parameter at some coordinates."""
    use_locking: Any
    def __init__(self, use_locking: bool = False) -> None: ...
    def __call__(self, input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor: ...
class ScatterNdDiv(sporule._ops.operator.Operator):
    """Divides by updates the slices of a Parameter at some coordinates."""
    use_locking: Any
    def __init__(self, use_locking: bool = False) -> None: ...
    def __call__(self, input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor: ...
class ScatterNdMax(sporule._ops.operator.Operator):
    """Raises to updates the slices of a Parameter at some coordinates."""
    use_locking: Any
    def __init__(self, use_locking: bool = False) -> None: ...
    def __call__(self, input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor: ...
class ScatterNdMin(sporule._ops.operator.Operator):
    """Lowers to updates the slices of a Parameter at some coordinates."""
    use_locking: Any
    def __init__(self, use_locking: bool = False) -> None: ...
    def __call__(self, input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor: ...
class ScatterNdMul(sporule._ops.operator.Operator):
    """Multiplies updates into the slices of a Parameter at some coordinates."""
    use_locking: Any
    def __init__(self, use_locking: bool = False) -> None: ...
    def __call__(self, input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor: ...
class ScatterNdSub(sporule._ops.operator.Operator):
    """Subtracts updates from the slices of a Parameter at some coordinates."""
    use_locking: Any
    def __init__(self, use_locking: bool = False) -> None: ...
    def __call__(self, input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor: ...
class ScatterNdUpdate(sporule._ops.operator.Operator):
    """Writes updates to the slices of a Parameter at some coordinates."""
    use_locking: Any
    def __init__(self, use_locking: bool = False) -> None: ...
    def __call__(self, input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor: ...
class ScatterSub(sporule._ops.operator.Operator):
    """Subtracts updates from some rows of a Parameter."""
    use_locking: Any
    def __init__(self, use_locking: bool = False) -> None: ...
    def __call__(self, input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor: ...
class ScatterUpdate(sporule._ops.operator.Operator):
    """Writes updates to some rows of a Parameter."""
    use_locking: Any
    def __init__(self, use_locking: bool = False) -> None: ...
    def __call__(self, input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor: ...
class SeLU(sporule._ops.operator.Operator):
    """The scaled exponential unit of Klambauer et al., 2017."""
    def __init__(self) -> None: ...
    def __call__(self, input_x: Tensor) -> Tensor: ...
class SearchSorted(sporule._ops.operator.Operator):
    """Where each value would go in its sorted row: before its equals, or with `right` after."""
    dtype: Any; right: Any
    def __init__(self, dtype: _DTypeLike = _dtypes.int64, right: bool = False) -> None: ...
    def __call__(self, sorted_sequence: Tensor, values: Tensor) -> Tensor: ...
class Select(sporule._ops.operator.Operator):
    """Chooses each element from one of two inputs.

    Args:
        condition: A bool tensor.
        input: The tensor or number to take where `condition` is true.
        other: The tensor or number to take where it is false.

    Returns:
        A tensor of the shape that all three broadcast to.

    Examples:
        >>> ops.select(Tensor([True, False]), Tensor([1.0, 2.0]), 0).tolist()
        [1.0, 0.0]
    """
    def __init__(self) -> None: ...
    def __call__(self, condition: Tensor, input: Tensor | _Number, other: Tensor | _Number) -> Tensor: ...
class Send(sporule._ops.operator.Operator):
    """Sends a tensor to a `Receive` with the same tag, and returns it.

    Its gradient is the one that the receiver sends back.
    """
    sr_tag: Any; dest_rank: Any; group: Any; group_back: Any
    def __init__(self, sr_tag: SupportsIndex, dest_rank: SupportsIndex, group: str = 'hccl_world_group', group_back: str = 'hccl_world_group') -> None: ...
    def __call__(self, input_x: Tensor) -> Tensor: ...
class Shape(sporule._ops.operator.Operator):
    """Gives the shape of a tensor as a tuple. See `ops.shape`."""
    def __init__(self) -> None: ...
    def __call__(self, input_x: Tensor) -> tuple[Any, ...]: ...
class SiLU(sporule._ops.operator.Operator):
    """`x * sigmoid(x)`."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class Sigmoid(sporule._ops.operator.Operator):
    """Computes `1 / (1 + exp(-input))` for each element.

    Args:
        input: A tensor of any shape.

    Returns:
        A tensor of the same shape. Integers and bools give float32.

    Examples:
        >>> print(ops.sigmoid(Tensor([0.0, 1.0])).asnumpy().round(3))
        [0.5   0.731]
    """
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class SigmoidCrossEntropyWithLogits(sporule._ops.operator.Operator):
    """Computes the binary cross-entropy of each element from its logit.

    Args:
        logits: A float tensor of scores, before the sigmoid.
        label: The wanted probabilities, in the same shape.

    Returns:
        The loss of each element, in the same shape.

    Examples:
        >>> loss = ops.SigmoidCrossEntropyWithLogits()(Tensor([0.0, 2.0]), Tensor([0.0, 1.0]))
        >>> print(loss.asnumpy().round(3))
        [0.693 0.127]
    """
    def __init__(self) -> None: ...
    def __call__(self, logits: Tensor, label: Tensor) -> Tensor: ...
class Sign(sporule._ops.operator.Operator):
    """-1, 0 or 1. NaN stays. A complex number is divided by its size."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class Sin(sporule._ops.operator.Operator):
    """The sine."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class Sinc(sporule._ops.operator.Operator):
    """`sin(pi * x) / (pi * x)`, which is 1 at zero."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class Sinh(sporule._ops.operator.Operator):
    """The hyperbolic sine."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
from sporule._ops.arrays.scalars import Size as Size
class Slice(sporule._ops.operator.Operator):
    """Takes a block out of a tensor.

    Args:
        input_x: A tensor of any shape.
        begin: Where the block starts along each axis.
        size: The length of the block along each axis. A length of -1 reaches to the end.

    Returns:
        A view of the block.

    Examples:
        >>> ops.slice(Tensor([[1.0, 2.0], [3.0, 4.0]]), (1, 0), (1, -1)).tolist()
        [[3.0, 4.0]]
    """
    def __init__(self) -> None: ...
    def __call__(self, input_x: Tensor, begin: Sequence[SupportsIndex] | Tensor, size: Sequence[SupportsIndex] | Tensor) -> Tensor: ...
class SmoothL1Loss(sporule._ops.operator.Operator):
    """The size of the difference, rounded off to a parabola within `beta`."""
    beta: Any; reduction: Any
    def __init__(self, beta: SupportsFloat = 1.0, reduction: Literal['mean', 'sum', 'none'] | str = 'none') -> None: ...
    def __call__(self, logits: Tensor, labels: Tensor) -> Tensor: ...
class SoftMarginLoss(sporule._ops.operator.Operator):
    """`log(1 + exp(-label * logit))`."""
    reduction: Any
    def __init__(self, reduction: Literal['mean', 'sum', 'none'] | str = 'mean') -> None: ...
    def __call__(self, logits: Tensor, labels: Tensor) -> Tensor: ...
class SoftShrink(sporule._ops.operator.Operator):
    """Moves each element towards zero by `lambd`, and no further."""
    lambd: Any
    def __init__(self, lambd: SupportsFloat = 0.5) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class Softmax(sporule._ops.operator.Operator):
    """Computes `exp(x)`, scaled so that it sums to 1 along an axis.

    Attributes:
        axis: The axis, or a tuple of axes, to sum over.

    Args:
        x: A float tensor of any shape.

    Returns:
        A tensor of the same shape and dtype.

    Examples:
        >>> print(ops.Softmax()(Tensor([0.0, 1.0])).asnumpy().round(3))
        [0.269 0.731]
    """
    axis: Any
    def __init__(self, axis: SupportsIndex | Sequence[SupportsIndex] | Tensor = -1) -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class SoftmaxCrossEntropyWithLogits(sporule._ops.operator.Operator):
    """Computes the cross-entropy of each row against a distribution over the classes.

    Args:
        logits: The scores before the softmax, of shape `(N, C)`.
        labels: The wanted probabilities, in the same shape and dtype.

    Returns:
        The losses, of shape `(N,)`, and their gradient for the logits, of shape `(N, C)`.

    Examples:
        >>> cross_entropy = ops.SoftmaxCrossEntropyWithLogits()
        >>> loss, gradient = cross_entropy(Tensor([[0.0, 0.0]]), Tensor([[0.0, 1.0]]))
        >>> print(loss.asnumpy().round(3), gradient.asnumpy().round(3))
        [0.693] [[ 0.5 -0.5]]
    """
    def __init__(self) -> None: ...
    def __call__(self, logits: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]: ...
class Softplus(sporule._ops.operator.Operator):
    """`log(1 + exp(x))`."""
    def __init__(self) -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class Softsign(sporule._ops.operator.Operator):
    """`x / (1 + |x|)`."""
    def __init__(self) -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class Sort(sporule._ops.operator.Operator):
    """The sorted elements along an axis, and where each came from."""
    axis: Any; descending: Any
    def __init__(self, axis: SupportsIndex = -1, descending: bool = False) -> None: ...
    def __call__(self, x: Tensor) -> Any: ...
class SpaceToBatchND(sporule._ops.operator.Operator):
    """Pads the last axes, and makes an item of the batch from each place in a block."""
    block_shape: Any; paddings: Any
    def __init__(self, block_shape: SupportsIndex | Sequence[SupportsIndex] | Tensor, paddings: Sequence[Sequence[SupportsIndex] | Tensor]) -> None: ...
    def __call__(self, input_x: Tensor) -> Tensor: ...
class SpaceToDepth(sporule._ops.operator.Operator):
    """The inverse of `DepthToSpace`."""
    block_size: Any
    def __init__(self, block_size: SupportsIndex) -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class SparseApplyAdagrad(sporule._ops.operator.Operator):
    """`ApplyAdagrad` on some rows."""
    lr: Any; update_slots: Any; use_locking: Any
    def __init__(self, lr: SupportsFloat, update_slots: bool = True, use_locking: bool = False) -> None: ...
    def __call__(self, var: Tensor, accum: Tensor, grad: Tensor, indices: Tensor) -> Any: ...
class SparseApplyAdagradDA(sporule._ops.operator.Operator):
    """`ApplyAdagradDA` on some rows."""
    use_locking: Any
    def __init__(self, use_locking: bool = False) -> None: ...
    def __call__(self, var: Tensor, grad_accum: Tensor, grad_square_accum: Tensor, grad: Tensor, indices: Tensor, lr: Tensor | _Number, l1: Tensor | _Number, l2: Tensor | _Number, global_step: Tensor | _Number) -> Any: ...
class SparseApplyAdagradV2(sporule._ops.operator.Operator):
    """`ApplyAdagradV2` on some rows."""
    lr: Any; epsilon: Any; use_locking: Any; update_slots: Any
    def __init__(self, lr: SupportsFloat, epsilon: SupportsFloat, use_locking: bool = False, update_slots: bool = True) -> None: ...
    def __call__(self, var: Tensor, accum: Tensor, grad: Tensor, indices: Tensor) -> Any: ...
class SparseApplyCenteredRMSProp(sporule._ops.operator.Operator):
    """`ApplyCenteredRMSProp` on some rows."""
    use_locking: Any
    def __init__(self, use_locking: bool = False) -> None: ...
    def __call__(self, var: Tensor, mg: Tensor, ms: Tensor, mom: Tensor, lr: Tensor | _Number, rho: Tensor | _Number, momentum: Tensor | _Number, epsilon: Tensor | _Number, grad: Tensor, indices: Tensor) -> Any: ...
class SparseApplyFtrl(sporule._ops.operator.Operator):
    """`ApplyFtrl` on some rows."""
    lr: Any; l1: Any; l2: Any; lr_power: Any; use_locking: Any
    def __init__(self, lr: SupportsFloat, l1: SupportsFloat, l2: SupportsFloat, lr_power: SupportsFloat, use_locking: bool = False) -> None: ...
    def __call__(self, var: Tensor, accum: Tensor, linear: Tensor, grad: Tensor, indices: Tensor) -> Any: ...
class SparseApplyMomentum(sporule._ops.operator.Operator):
    """`ApplyMomentum` on some rows."""
    use_locking: Any; use_nesterov: Any
    def __init__(self, use_locking: bool = False, use_nesterov: bool = False) -> None: ...
    def __call__(self, var: Tensor, accum: Tensor, lr: Tensor | _Number, grad: Tensor, indices: Tensor, momentum: Tensor | _Number) -> Any: ...
class SparseApplyProximalAdagrad(sporule._ops.operator.Operator):
    """`ApplyProximalAdagrad` on some rows."""
    use_locking: Any
    def __init__(self, use_locking: bool = False) -> None: ...
    def __call__(self, var: Tensor, accum: Tensor, lr: Tensor | _Number, l1: Tensor | _Number, l2: Tensor | _Number, grad: Tensor, indices: Tensor) -> Any: ...
class SparseApplyProximalGradientDescent(sporule._ops.operator.Operator):
    """`ApplyProximalGradientDescent` on some rows."""
    use_locking: Any
    def __init__(self, use_locking: bool = False) -> None: ...
    def __call__(self, var: Tensor, alpha: Tensor | _Number, l1: Tensor | _Number, l2: Tensor | _Number, grad: Tensor, indices: Tensor) -> Any: ...
class SparseApplyRMSProp(sporule._ops.operator.Operator):
    """`ApplyRMSProp` on some rows."""
    rho: Any; momentum: Any; epsilon: Any; use_locking: Any
    def __init__(self, rho: SupportsFloat, momentum: SupportsFloat, epsilon: SupportsFloat, use_locking: bool = False) -> None: ...
    def __call__(self, var: Tensor, ms: Tensor, mom: Tensor, lr: Tensor | _Number, grad: Tensor, indices: Tensor) -> Any: ...
class SparseGatherV2(sporule._ops.operator.Operator):
    """`Gather`. Along the first axis, the gradient of `params` is a RowTensor."""
    batch_dims: Any
    def __init__(self, batch_dims: SupportsIndex = 0) -> None: ...
    def __call__(self, params: Tensor, indices: Tensor, axis: SupportsIndex = 0, *, dim: SupportsIndex = ...) -> Tensor: ...
class SparseSoftmaxCrossEntropyWithLogits(sporule._ops.operator.Operator):
    """The mean loss against the numbers of classes or, with `is_grad`, its gradient."""
    is_grad: Any
    def __init__(self, is_grad: bool = False) -> None: ...
    def __call__(self, logits: Tensor, labels: Tensor) -> Tensor: ...
class SparseToDense(sporule._ops.operator.Operator):
    """Zeros of `sparse_shape`, with each value at its row of coordinates. The last one wins."""
    def __init__(self) -> None: ...
    def __call__(self, indices: Tensor, values: Tensor, sparse_shape: Any) -> Tensor: ...
class Split(sporule._ops.operator.Operator):
    """Cuts a tensor into equal parts along an axis.

    Attributes:
        axis: The axis to cut.
        output_num: The number of parts, which must divide the size of that axis.

    Args:
        x: A tensor with at least one axis.

    Returns:
        A tuple of `output_num` views of the input.

    Examples:
        >>> [part.shape for part in ops.Split(1, 2)(ops.zeros((2, 6)))]
        [(2, 3), (2, 3)]
    """
    axis: Any; output_num: Any
    def __init__(self, axis: SupportsIndex = 0, output_num: SupportsIndex = 1) -> None: ...
    def __call__(self, x: Tensor) -> tuple[Tensor, ...]: ...
class Sqrt(sporule._ops.operator.Operator):
    """Takes the square root of each element. A negative real number gives NaN.

    Args:
        input: A tensor of any shape.

    Returns:
        A tensor of the same shape. Integers and bools give float32.

    Examples:
        >>> ops.sqrt(Tensor([4.0, 9.0])).tolist()
        [2.0, 3.0]
    """
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class Square(sporule._ops.operator.Operator):
    """Multiplies each element by itself.

    Args:
        input: A tensor of any shape.

    Returns:
        A tensor of the same shape and dtype.

    Examples:
        >>> ops.square(Tensor([2.0, -3.0])).tolist()
        [4.0, 9.0]
    """
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class SquareSumAll(sporule._ops.operator.Operator):
    """The sum of the squares of each of two tensors."""
    def __init__(self) -> None: ...
    def __call__(self, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]: ...
class SquaredDifference(sporule._ops.operator.Operator):
    """`abs(x - y) ** 2`, in the type of the inputs."""
    def __init__(self) -> None: ...
    def __call__(self, x: Tensor | _Number, y: Tensor | _Number) -> Tensor: ...
class Squeeze(sporule._ops.operator.Operator):
    """Removes axes of size 1.

    Attributes:
        axis: The axes to remove, by default all of size 1. An axis of another size stays.

    Args:
        x: A tensor of any shape.

    Returns:
        A view of the input without those axes.

    Examples:
        >>> ops.Squeeze(0)(ops.zeros((1, 3, 1))).shape
        (3, 1)
    """
    axis: Any
    def __init__(self, axis: SupportsIndex | Sequence[SupportsIndex] | Tensor = ()) -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class Stack(sporule._ops.operator.Operator):
    """Joins tensors along a new axis.

    Attributes:
        axis: The position of the new axis in the result.

    Args:
        tensors: A tuple or list of tensors of one shape and dtype.

    Returns:
        A tensor with one more axis, whose size is the number of tensors.

    Examples:
        >>> ops.Stack(0)([Tensor([1.0, 2.0]), Tensor([3.0, 4.0])]).tolist()
        [[1.0, 2.0], [3.0, 4.0]]
    """
    axis: Any
    def __init__(self, axis: SupportsIndex = 0) -> None: ...
    def __call__(self, tensors: Sequence[Tensor]) -> Tensor: ...
class StandardLaplace(sporule._ops.operator.Operator):
    """Floats whose density is `exp(-|x|) / 2`."""
    seed: Any; seed2: Any
    def __init__(self, seed: SupportsIndex = 0, seed2: SupportsIndex = 0) -> None: ...
    def __call__(self, shape: Sequence[SupportsIndex] | Tensor) -> Tensor: ...
class StandardNormal(sporule._ops.operator.Operator):
    """Normal floats, of mean 0 and deviation 1."""
    seed: Any; seed2: Any
    def __init__(self, seed: SupportsIndex = 0, seed2: SupportsIndex = 0) -> None: ...
    def __call__(self, shape: Sequence[SupportsIndex] | Tensor) -> Tensor: ...
class StopGradient(sporule._ops.operator.Operator):
    """The same values, through which no gradient passes."""
    def __init__(self) -> None: ...
    def __call__(self, value: Tensor) -> Tensor: ...
class StridedSlice(sporule._ops.operator.Operator):
    """Indexing with slices. Bit `i` of each mask says how item `i` is read."""
    begin_mask: Any; end_mask: Any; ellipsis_mask: Any; new_axis_mask: Any; shrink_axis_mask: Any
    def __init__(self, begin_mask: SupportsIndex = 0, end_mask: SupportsIndex = 0, ellipsis_mask: SupportsIndex = 0, new_axis_mask: SupportsIndex = 0, shrink_axis_mask: SupportsIndex = 0) -> None: ...
    def __call__(self, x: Tensor, begin: Sequence[SupportsIndex] | Tensor, end: Sequence[SupportsIndex] | Tensor, strides: Sequence[SupportsIndex] | Tensor) -> Tensor: ...
class Sub(sporule._ops.operator.Operator):
    """Subtracts element by element, as `input - other` does.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        The differences, in the broadcast shape.

    Examples:
        >>> ops.sub(Tensor([1.0, 2.0]), 10).tolist()
        [-9.0, -8.0]
    """
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor | _Number, other: Tensor | _Number) -> Tensor: ...
class Svd(sporule._ops.operator.Operator):
    """The singular values, and `u` and `v` such that `a = u @ diag(s) @ v.T`.

    Without `compute_uv`, those two are vectors of one zero.
    """
    full_matrices: Any; compute_uv: Any
    def __init__(self, full_matrices: bool = False, compute_uv: bool = True) -> None: ...
    def __call__(self, a: Tensor) -> tuple[Tensor, ...]: ...
class Tan(sporule._ops.operator.Operator):
    """The tangent."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class Tanh(sporule._ops.operator.Operator):
    """Takes the hyperbolic tangent of each element.

    Args:
        input: A tensor of any shape.

    Returns:
        A tensor of the same shape. Integers and bools give float32.

    Examples:
        >>> print(ops.tanh(Tensor([0.0, 1.0])).asnumpy().round(3))
        [0.    0.762]
    """
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
from sporule._core.tensor import Tensor as Tensor
class TensorScatterAdd(sporule._ops.operator.Operator):
    """Adds updates to the slices of a copy at some coordinates."""
    def __init__(self) -> None: ...
    def __call__(self, input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor: ...
class TensorScatterDiv(sporule._ops.operator.Operator):
    """Divides by updates the slices of a copy at some coordinates."""
    def __init__(self) -> None: ...
    def __call__(self, input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor: ...
class TensorScatterElements(sporule._ops.operator.Operator):
    """A copy, in which each update goes to the position along `axis` that its index gives."""
    axis: Any; reduction: Any
    def __init__(self, axis: SupportsIndex = 0, reduction: Literal['none', 'add'] | str = 'none') -> None: ...
    def __call__(self, data: Tensor, indices: Tensor, updates: Tensor) -> Tensor: ...
class TensorScatterMax(sporule._ops.operator.Operator):
    """Raises to updates the slices of a copy at some coordinates."""
    def __init__(self) -> None: ...
    def __call__(self, input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor: ...
class TensorScatterMin(sporule._ops.operator.Operator):
    """Lowers to updates the slices of a copy at some coordinates."""
    def __init__(self) -> None: ...
    def __call__(self, input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor: ...
class TensorScatterMul(sporule._ops.operator.Operator):
    """Multiplies updates into the slices of a copy at some coordinates."""
    def __init__(self) -> None: ...
    def __call__(self, input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor: ...
class TensorScatterSub(sporule._ops.operator.Operator):
    """Subtracts updates from the slices of a copy at some coordinates."""
    def __init__(self) -> None: ...
    def __call__(self, input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor: ...
class TensorScatterUpdate(sporule._ops.operator.Operator):
    """Writes updates to the slices of a copy at some coordinates."""
    def __init__(self) -> None: ...
    def __call__(self, input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor: ...
class TensorShape(sporule._ops.operator.Operator):
    """The shape, as a tensor."""
    def __init__(self) -> None: ...
    def __call__(self, input_x: Tensor) -> Tensor: ...
class TensorSummary(sporule._ops.operator.Operator):
    """Records all of a tensor's values under a name."""
    def __init__(self) -> None: ...
    def __call__(self, name: str, value: Tensor) -> None: ...
from sporule._ops.arrays.scalars import TensorToTuple as TensorToTuple
class Tile(sporule._ops.operator.Operator):
    """Repeats a whole tensor along its axes.

    Args:
        input: A tensor of any shape.
        dims: How many times to repeat each of the last axes. Extra counts add leading axes.

    Returns:
        A tensor in which each size is multiplied by its count.

    Examples:
        >>> ops.tile(Tensor([1.0, 2.0]), (2,)).tolist()
        [1.0, 2.0, 1.0, 2.0]
    """
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor, dims: Sequence[SupportsIndex] | Tensor) -> Tensor: ...
class TopK(sporule._ops.operator.Operator):
    """Finds the `k` largest elements along the last axis.

    Attributes:
        sorted: It has no effect, because the results always come largest first.

    Args:
        input: A tensor of shape `(..., N)`.
        k: How many elements to keep, at most `N`.

    Returns:
        The elements and their int32 positions, both of shape `(..., k)`.

    Examples:
        >>> values, positions = ops.TopK()(Tensor([1.0, 3.0, 2.0]), 2)
        >>> values.tolist(), positions.tolist()
        ([3.0, 2.0], [1, 2])
    """
    sorted: Any
    def __init__(self, sorted: bool = True) -> None: ...
    def __call__(self, input: Tensor, k: SupportsIndex) -> Any: ...
class Trace(sporule._ops.operator.Operator):
    """The sum of a matrix's diagonal."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class Transpose(sporule._ops.operator.Operator):
    """Reorders the axes of a tensor.

    Args:
        x: A tensor of any shape.
        perm: A tuple that names each axis of `x` once.

    Returns:
        A view whose axis `i` is axis `perm[i]` of the input.

    Examples:
        >>> ops.transpose(ops.zeros((2, 3, 4)), (2, 0, 1)).shape
        (4, 2, 3)
    """
    def __init__(self) -> None: ...
    def __call__(self, x: Tensor, perm: Sequence[SupportsIndex] | Tensor) -> Tensor: ...
class Tril(sporule._ops.operator.Operator):
    """Zeroes what lies above a diagonal of each matrix."""
    diagonal: Any
    def __init__(self, diagonal: SupportsIndex = 0) -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class TrilIndices(sporule._ops.operator.Operator):
    """The rows and then the columns of the places on and below a diagonal of a matrix."""
    row: Any; col: Any; offset: Any; dtype: Any
    def __init__(self, row: SupportsIndex, col: SupportsIndex, offset: SupportsIndex = 0, dtype: _DTypeLike = _dtypes.int32) -> None: ...
    def __call__(self) -> Tensor: ...
class TripletMarginLoss(sporule._ops.operator.Operator):
    """`triplet_margin_loss`, with all but its margin fixed."""
    p: Any; swap: Any; eps: Any; reduction: Any
    def __init__(self, p: SupportsFloat = 2, swap: bool = False, eps: SupportsFloat = 1e-06, reduction: Literal['mean', 'sum', 'none'] | str = 'mean') -> None: ...
    def __call__(self, x: Tensor, positive: Tensor, negative: Tensor, margin: Tensor) -> Tensor: ...
class Triu(sporule._ops.operator.Operator):
    """Zeroes what lies below a diagonal of each matrix."""
    diagonal: Any
    def __init__(self, diagonal: SupportsIndex = 0) -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class TriuIndices(sporule._ops.operator.Operator):
    """The rows and then the columns of the places on and above a diagonal of a matrix."""
    row: Any; col: Any; offset: Any; dtype: Any
    def __init__(self, row: SupportsIndex, col: SupportsIndex, offset: SupportsIndex = 0, dtype: _DTypeLike = _dtypes.int32) -> None: ...
    def __call__(self) -> Tensor: ...
class Trunc(sporule._ops.operator.Operator):
    """Rounds towards zero."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor) -> Tensor: ...
class TruncateDiv(sporule._ops.operator.Operator):
    """Division that rounds towards zero."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor | _Number, other: Tensor | _Number) -> Tensor: ...
from sporule._ops.arrays.scalars import TupleToArray as TupleToArray
class Uniform(sporule._ops.operator.Operator):
    """Floats that are uniform in [minval, maxval), in the shape and the type of the input."""
    minval: Any; maxval: Any; seed: Any; offset: Any
    def __init__(self, minval: SupportsFloat = 0.0, maxval: SupportsFloat = 1.0, seed: SupportsIndex = 0, offset: SupportsIndex = 0) -> None: ...
    def __call__(self, x: Tensor) -> Tensor: ...
class UniformInt(sporule._ops.operator.Operator):
    """Integers that are uniform in [minval, maxval)."""
    seed: Any; seed2: Any
    def __init__(self, seed: SupportsIndex = 0, seed2: SupportsIndex = 0) -> None: ...
    def __call__(self, shape: Sequence[SupportsIndex] | Tensor, minval: Tensor | _Number, maxval: Tensor | _Number) -> Tensor: ...
class UniformReal(sporule._ops.operator.Operator):
    """Floats that are uniform in [0, 1)."""
    seed: Any; seed2: Any
    def __init__(self, seed: SupportsIndex = 0, seed2: SupportsIndex = 0) -> None: ...
    def __call__(self, shape: Sequence[SupportsIndex] | Tensor) -> Tensor: ...
class Unique(sporule._ops.operator.Operator):
    """The distinct elements in order of appearance, and where each element is among them."""
    def __init__(self) -> None: ...
    def __call__(self, input_x: Tensor) -> tuple[Tensor, Tensor]: ...
class UniqueConsecutive(sporule._ops.operator.Operator):
    """The first of each run of equal elements or slices, each one's run, and the runs' lengths.

    Of the last two, one that is not asked for is a scalar zero.
    """
    return_inverse: Any; return_counts: Any; dim: Any
    def __init__(self, return_inverse: bool = False, return_counts: bool = False, dim: SupportsIndex | None = None) -> None: ...
    def __call__(self, input: Tensor) -> tuple[Tensor, ...]: ...
class UniqueWithPad(sporule._ops.operator.Operator):
    """`Unique`, with the distinct elements padded to the input's length."""
    def __init__(self) -> None: ...
    def __call__(self, x: Tensor, pad_num: Tensor | _Number) -> tuple[Tensor, Tensor]: ...
class UnravelIndex(sporule._ops.operator.Operator):
    """The coordinates in the shape `dims` of each flat position, with a row for each axis."""
    def __init__(self) -> None: ...
    def __call__(self, indices: Tensor, dims: Sequence[SupportsIndex] | Tensor) -> Tensor: ...
class UnsortedSegmentMax(sporule._ops.operator.Operator):
    """The largest of the slices with each id, or else the lowest finite number."""
    def __init__(self) -> None: ...
    def __call__(self, x: Tensor, segment_ids: Tensor, num_segments: SupportsIndex) -> Tensor: ...
class UnsortedSegmentMin(sporule._ops.operator.Operator):
    """The smallest of the slices with each id, or else the highest finite number."""
    def __init__(self) -> None: ...
    def __call__(self, x: Tensor, segment_ids: Tensor, num_segments: SupportsIndex) -> Tensor: ...
class UnsortedSegmentProd(sporule._ops.operator.Operator):
    """The product of the slices with each id."""
    def __init__(self) -> None: ...
    def __call__(self, x: Tensor, segment_ids: Tensor, num_segments: SupportsIndex) -> Tensor: ...
class UnsortedSegmentSum(sporule._ops.operator.Operator):
    """The sum of the slices with each id. A negative id is left out."""
    def __init__(self) -> None: ...
    def __call__(self, x: Tensor, segment_ids: Tensor, num_segments: SupportsIndex) -> Tensor: ...
class Unstack(sporule._ops.operator.Operator):
    """The slices along an axis."""
    axis: Any; num: Any
    def __init__(self, axis: SupportsIndex = 0, num: SupportsIndex | None = None) -> None: ...
    def __call__(self, x: Tensor) -> tuple[Tensor, ...]: ...
class UpsampleNearest3D(sporule._ops.operator.Operator):
    """Resizes volumes by taking the nearest element, to a size or by a factor for each axis."""
    def __init__(self) -> None: ...
    def __call__(self, x: Tensor, output_size: Sequence[SupportsIndex] | Tensor | None = None, scales: Sequence[SupportsFloat] | None = None) -> Tensor: ...
class UpsampleTrilinear3D(sporule._ops.operator.Operator):
    """Resizes volumes by linear interpolation, to a size or by a factor for each axis."""
    align_corners: Any
    def __init__(self, align_corners: bool = False) -> None: ...
    def __call__(self, x: Tensor, output_size: Sequence[SupportsIndex] | Tensor | None = None, scales: Sequence[SupportsFloat] | None = None) -> Tensor: ...
from sporule._transforms.control_flow import WhileLoop as WhileLoop
class Xdivy(sporule._ops.operator.Operator):
    """The quotient, or 0 where `x` is 0."""
    def __init__(self) -> None: ...
    def __call__(self, x: Tensor | _Number, y: Tensor | _Number) -> Tensor: ...
class Xlogy(sporule._ops.operator.Operator):
    """`input * log(other)`, or 0 where `input` is 0 and `other` is not NaN."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor | _Number, other: Tensor | _Number) -> Tensor: ...
class Zeros(sporule._ops.operator.Operator):
    """Makes a tensor of zeros.

    Args:
        size: The shape of the result, or the length of a vector.
        dtype: The dtype of the result, by default float32.

    Returns:
        A new tensor of that shape and dtype.

    Examples:
        >>> ops.zeros((1, 2)).tolist()
        [[0.0, 0.0]]
    """
    def __init__(self) -> None: ...
    def __call__(self, size: Sequence[SupportsIndex] | Tensor | SupportsIndex, dtype: _DTypeLike | None = None) -> Tensor: ...
class ZerosLike(sporule._ops.operator.Operator):
    """Makes a tensor of zeros in the shape of another.

    Args:
        input: The tensor whose shape the result has.
        dtype: The dtype of the result, by default that of `input`.

    Returns:
        A new tensor of zeros.

    Examples:
        >>> ops.zeros_like(Tensor([3.0, 4.0])).tolist()
        [0.0, 0.0]
    """
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor, dtype: _DTypeLike | None = None) -> Tensor: ...
class Zeta(sporule._ops.operator.Operator):
    """The sum of `(other + k) ** -input` over all `k` from 0. The gradient for `input` is NaN."""
    def __init__(self) -> None: ...
    def __call__(self, input: Tensor | _Number, other: Tensor | _Number) -> Tensor: ...
def adaptive_avg_pool1d(input: Tensor, output_size: SupportsIndex | Sequence[SupportsIndex | None]) -> Tensor:
    """The mean of each of so many bins along each axis. None keeps a size."""
def adaptive_avg_pool2d(input: Tensor, output_size: SupportsIndex | Sequence[SupportsIndex | None]) -> Tensor:
    """The mean of each of so many bins along each axis. None keeps a size."""
def adaptive_avg_pool3d(input: Tensor, output_size: SupportsIndex | Sequence[SupportsIndex | None]) -> Tensor:
    """The mean of each of so many bins along each axis. None keeps a size."""
def adaptive_max_pool1d(input: Tensor, output_size: SupportsIndex | Sequence[SupportsIndex | None], return_indices: bool = False) -> Any:
    """The largest element of each of so many bins along each axis. None keeps a size."""
def adaptive_max_pool2d(input: Tensor, output_size: SupportsIndex | Sequence[SupportsIndex | None], return_indices: bool = False) -> Any:
    """The largest element of each of so many bins along each axis. None keeps a size."""
def adaptive_max_pool3d(input: Tensor, output_size: SupportsIndex | Sequence[SupportsIndex | None], return_indices: bool = False) -> Any:
    """The largest element of each of so many bins along each axis. None keeps a size."""
def add_flags(fn: Any = None, **flags: Any) -> Any:
    """A decorator of hints for MindSpore's compiler, which mean nothing here."""
def addbmm(input: Tensor, batch1: Tensor, batch2: Tensor, beta: SupportsFloat = 1, alpha: SupportsFloat = 1) -> Tensor:
    """`beta * input + alpha * (batch1 @ batch2).sum(0)`."""
def addmm(input: Tensor, mat1: Tensor, mat2: Tensor, beta: SupportsFloat = 1, alpha: SupportsFloat = 1) -> Tensor:
    """`beta * input + alpha * (mat1 @ mat2)`. With a `beta` of 0, the input is not read."""
def addmv(input: Tensor, mat: Tensor, vec: Tensor, beta: SupportsFloat = 1, alpha: SupportsFloat = 1) -> Tensor:
    """`beta * input + alpha * (mat @ vec)`."""
def addr(x: Tensor, vec1: Tensor, vec2: Tensor, beta: SupportsFloat = 1, alpha: SupportsFloat = 1) -> Tensor:
    """`beta * x + alpha * outer(vec1, vec2)`."""
def adjoint(x: Tensor) -> Tensor:
    """The conjugates, with the last two axes swapped."""
def affine_grid(theta: Tensor, size: Any, align_corners: bool = False) -> Tensor:
    """The points at which `grid_sample` reads, for a batch of affine maps and a result's shape."""
def all_gather(tensor_list: Sequence[Tensor], tensor: Tensor, group: str | None = None, async_op: bool = False) -> Any:
    """Write each rank's tensor to its place in every rank's list. Their shapes may differ."""
def all_reduce(tensor: Tensor, op: str = 'sum', group: str | None = None, async_op: bool = False) -> Any:
    """Replace each rank's tensor with all of them, combined by a `ReduceOp`."""
def aminmax(input: Tensor, *, axis: SupportsIndex | None = 0, keepdims: bool = False) -> Any:
    """The smallest and the largest elements along an axis, or with None, of all."""
def approximate_equal(x: Tensor, y: Tensor, tolerance: SupportsFloat = 1e-05) -> Tensor:
    """Whether the elements differ by less than `tolerance`."""
def arange(start: Any = 0, end: Any = None, step: Any = 1, *, dtype: Any = None) -> Tensor:
    """The numbers from `start` up to `end`, `step` apart: int64, or float32 if any is a float."""
def argsort(input: Tensor, axis: SupportsIndex = -1, descending: bool = False, *, dim: Any = None, stable: bool = False) -> Tensor:
    """The positions that sort an axis."""
def argwhere(input: Tensor) -> Tensor:
    """A row of coordinates for each element that is not zero."""
def atleast_1d(inputs: Tensor | Sequence[Tensor]) -> Any:
    """The tensor, or each of several, with a scalar made a vector."""
def atleast_2d(inputs: Tensor | Sequence[Tensor]) -> Any:
    """The tensor, or each of several, with a scalar or a vector made a row."""
def atleast_3d(inputs: Tensor | Sequence[Tensor]) -> Any:
    """The tensor, or each of several, as `atleast_2d` gives it, with a last axis for a matrix."""
def avg_pool1d(input_x: Tensor, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, ceil_mode: bool = False, count_include_pad: bool = True, divisor_override: SupportsIndex | None = 0, pad_mode: Literal['valid', 'same', 'pad'] | str = 'pad') -> Tensor:
    """The mean of each window. The stride is 1 unless it is given."""
def avg_pool2d(input_x: Tensor, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, ceil_mode: bool = False, count_include_pad: bool = True, divisor_override: SupportsIndex | None = 0, pad_mode: Literal['valid', 'same', 'pad'] | str = 'pad') -> Tensor:
    """The mean of each window. The stride is 1 unless it is given."""
def avg_pool3d(input_x: Tensor, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, ceil_mode: bool = False, count_include_pad: bool = True, divisor_override: SupportsIndex | None = 0, pad_mode: Literal['valid', 'same', 'pad'] | str = 'pad') -> Tensor:
    """The mean of each window. The stride is 1 unless it is given."""
def baddbmm(input: Tensor, batch1: Tensor, batch2: Tensor, beta: SupportsFloat = 1, alpha: SupportsFloat = 1) -> Tensor:
    """`addmm` for stacks of matrices."""
def barrier(group: str | None = None, async_op: bool = False, device_ids: Any = None) -> Any:
    """Wait until every rank of the group has come here."""
def bartlett_window(window_length: Any, periodic: bool = True, *, dtype: Any = None) -> Tensor:
    """A triangular window."""
def batch_dot(x1: Tensor, x2: Tensor, axes: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None) -> Tensor:
    """For each item along the first axis, sums products over one other axis of each input."""
def batch_norm(input_x: Tensor, running_mean: Tensor, running_var: Tensor, weight: Tensor | None, bias: Tensor | None, training: bool = False, momentum: SupportsFloat = 0.1, eps: SupportsFloat = 1e-05) -> Tensor:
    """Normalises each channel. In training it also moves the running statistics."""
def batch_to_space_nd(input_x: Tensor, block_shape: Any, crops: Any) -> Tensor:
    """The inverse of `space_to_batch_nd`."""
def bernoulli(input: Tensor, p: Any = 0.5, seed: SupportsIndex | None = None) -> Tensor:
    """Ones with the chance `p`, and else zeros, in the shape and the type of the input.

    As in MindSpore, a seed other than -1 fixes the result of every call.
    """
def bernoulli_(input: Tensor, p: Any = 0.5, *, generator: sporule._core.seeds.Generator | None = None) -> Tensor:
    """Overwrites the input with ones, with the chance `p`, and else zeros."""
def bidense(input1: Tensor, input2: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`input1 @ weight[n] @ input2 + bias[n]`, for each output `n`."""
def binary_cross_entropy(logits: Tensor, labels: Tensor, weight: Tensor | None = None, reduction: Literal['mean', 'sum', 'none'] | str = 'mean') -> Tensor:
    """Binary cross-entropy, from probabilities. 1e-12 is added inside each logarithm."""
def binary_cross_entropy_with_logits(input: Tensor, target: Tensor, weight: Tensor | None = None, pos_weight: Tensor | None = None, reduction: Literal['mean', 'sum', 'none'] | str = 'mean') -> Tensor:
    """Binary cross-entropy, from logits. `pos_weight` scales the term for true targets."""
def bincount(input: Tensor, weights: Tensor | None = None, minlength: SupportsIndex = 0) -> Tensor:
    """How often each number occurs, or its total weight, as float32."""
def blackman_window(window_length: Any, periodic: bool = True, *, dtype: Any = None) -> Tensor:
    """A window of two cosines, with low side lobes."""
def block_diag(*inputs: Tensor) -> Tensor:
    """A matrix with these matrices along its diagonal. A vector is a row."""
def bounding_box_decode(anchor_box: Tensor, deltas: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    """`BoundingBoxDecode`, whose arguments follow the deltas."""
def bounding_box_encode(anchor_box: Tensor, groundtruth_box: Tensor, *args: Any, **kwargs: Any) -> Any:
    """`BoundingBoxEncode`, whose arguments follow the boxes."""
def broadcast(tensor: Tensor, src: SupportsIndex, group: str | None = None, async_op: bool = False) -> Any:
    """Replace each rank's tensor with that of `src`."""
def broadcast_to(input: Tensor, shape: Sequence[Any]) -> Tensor:
    """Repeats axes of size 1, and adds leading axes, to reach a shape. See `ops.BroadcastTo`."""
def bucketize(input: Tensor, boundaries: Tensor | Sequence[SupportsFloat], *, out_int32: bool = True, right: bool = False) -> Tensor:
    """How many ascending boundaries are below each element, or with `right` not above it."""
def cartesian_prod(*inputs: Tensor) -> Tensor:
    """A row for each way to take one element from every vector. One vector is its own result."""
def cdist(x1: Tensor, x2: Tensor, p: SupportsFloat = 2.0) -> Tensor:
    """The `p`-norm of the difference of each row of `x1` and each of `x2`."""
def celu(x: Tensor, alpha: SupportsFloat = 1.0) -> Tensor:
    """`x` where it is positive, and `alpha * (exp(x / alpha) - 1)` elsewhere."""
def channel_shuffle(x: Tensor, groups: SupportsIndex) -> Tensor:
    """Cuts the channels into groups, and takes one from each group in turn."""
def choice_with_mask(input_x: Tensor, count: SupportsIndex = 256, seed: SupportsIndex | None = None) -> Any:
    """The coordinates of `count` true elements, drawn without replacement, and which are real."""
def cholesky(input_x: Tensor, upper: bool = False) -> Tensor:
    """The lower `L` for which `L @ L.mH` is the input, or with `upper` its adjoint."""
def cholesky_inverse(input_x: Tensor, upper: bool = False) -> Tensor:
    """The inverse of the matrix that has this Cholesky factor."""
def cholesky_solve(input: Tensor, input2: Tensor, upper: bool = False) -> Tensor:
    """The solution of `A @ x = input`, where `input2` is the Cholesky factor of `A`."""
def chunk(input: Tensor, chunks: SupportsIndex, axis: SupportsIndex = 0, dim: SupportsIndex | None = None) -> Any:
    """At most `chunks` parts of one size, of which the last may be shorter."""
def clamp(input: Tensor | _Number, min: Tensor | _Number | None = None, max: Tensor | _Number | None = None) -> Tensor:
    """Keeps each element within the bounds, of which one may be None. A NaN bound gives NaN."""
def clamp_(input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    """`clamp`, with the result written over the input, which is returned."""
def clip_by_global_norm(x: Any, clip_norm: Any = 1.0, use_norm: Any = None) -> Any:
    """Scales tensors by one factor, so that the norm of all their elements is at most `clip_norm`.

    Args:
        x: A tuple or list of float tensors, such as a network's gradients.
        clip_norm: The largest Euclidean norm to allow.
        use_norm: It must be None.

    Returns:
        The scaled tensors, each in its own shape and dtype.

    Examples:
        >>> clipped = ops.clip_by_global_norm([Tensor([3.0]), Tensor([4.0])], 2.5)
        >>> [part.tolist() for part in clipped]
        [[1.5], [2.0]]
    """
def clip_by_norm(x: Any, max_norm: Any, norm_type: SupportsFloat = 2.0, error_if_nonfinite: bool = False) -> Any:
    """Scales tensors alike, so that the norm of all their elements is at most `max_norm`."""
def clip_by_value(x: Any, clip_value_min: Any = None, clip_value_max: Any = None) -> Any:
    """Keeps each element within two bounds, of which one may be left out.

    Args:
        x: A tensor, or a tuple or list of tensors.
        clip_value_min: The lower bound, as a number or a tensor.
        clip_value_max: The upper bound, as a number or a tensor.

    Returns:
        A clipped tensor for each one in `x`, in that tensor's dtype.

    Examples:
        >>> ops.clip_by_value(Tensor([-2.0, 0.5, 3.0]), 0, 1).tolist()
        [0.0, 0.5, 1.0]
    """
def coalesce(x_indices: Tensor, x_values: Tensor, x_shape: Tensor) -> tuple[Tensor, ...]:
    """The distinct columns of coordinates in order, the sum of each one's values, and the shape."""
def col2im(input_x: Tensor, output_size: Any, kernel_size: Any, dilation: Any, padding_value: Any, stride: Any) -> Tensor:
    """`fold`, for columns of the shape (batch, channels, places in the window, windows)."""
def column_stack(tensors: Sequence[Tensor]) -> Tensor:
    """Joins matrices side by side. A vector is a column."""
def combinations(input: Tensor, r: SupportsIndex = 2, with_replacement: bool = False) -> Tensor:
    """A row for each way to choose `r` elements of a vector, in the order of `itertools`."""
def concat(tensors: Sequence[Tensor], axis: SupportsIndex = 0) -> Tensor:
    """Joins tensors of one dtype along an axis that they already have. See `ops.Concat`."""
def cond(A: Tensor, p: SupportsFloat | Literal['fro', 'nuc'] | str | None = None) -> Tensor:
    """The condition number of each matrix in the norm `p`, by default 2."""
def constexpr(fn: Callable[..., Any] | None = None, get_instance: bool = True, name: str | None = None, reuse_result: bool = True, check: bool = True) -> Any:
    """Marks a function of plain values. All Python runs while a graph is traced, so it just runs.

    Without `get_instance`, the result has to be called once to give the function.
    """
def conv1d(input: Tensor, weight: Tensor, bias: Tensor | None = None, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, pad_mode: Literal['valid', 'same', 'pad'] | str = 'valid', padding: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, dilation: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, groups: SupportsIndex = 1) -> Tensor:
    """Cross-correlation with a weight of shape (out channels, channels / groups, *window)."""
def conv2d(input: Tensor, weight: Tensor, bias: Tensor | None = None, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, pad_mode: Literal['valid', 'same', 'pad'] | str = 'valid', padding: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, dilation: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, groups: SupportsIndex = 1) -> Tensor:
    """Cross-correlation with a weight of shape (out channels, channels / groups, *window)."""
def conv3d(input: Tensor, weight: Tensor, bias: Tensor | None = None, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, pad_mode: Literal['valid', 'same', 'pad'] | str = 'valid', padding: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, dilation: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, groups: SupportsIndex = 1) -> Tensor:
    """Cross-correlation with a weight of shape (out channels, channels / groups, *window)."""
def conv3d_transpose(inputs: Tensor, weight: Tensor, pad_mode: str = 'valid', padding: Any = 0, stride: Any = 1, dilation: Any = 1, group: SupportsIndex = 1, output_padding: Any = 0) -> Tensor:
    """The transpose of `conv3d`. The weight is (channels, out channels / group, *window)."""
def conv_transpose2d(input: Tensor, weight: Tensor, bias: Tensor | None = None, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, output_padding: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, groups: SupportsIndex = 1, dilation: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1) -> Tensor:
    """The transpose of `conv2d`. The weight is (channels, out channels / groups, *window)."""
def coo2csr(row_indices: Tensor, height: Any) -> Tensor:
    """Where each of `height` rows starts and the last ends, from the values' ascending rows."""
def copysign(x: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """The size of `x` with the sign of `other`."""
def cosine_embedding_loss(input1: Tensor, input2: Tensor, target: Tensor, margin: SupportsFloat = 0.0, reduction: Literal['mean', 'sum', 'none'] | str = 'mean') -> Tensor:
    """`1 - cosine` for a pair of rows whose target is 1, and `max(0, cosine - margin)` for -1."""
def cosine_similarity(x1: Tensor, x2: Tensor, dim: SupportsIndex = 1, eps: SupportsFloat = 1e-08) -> Tensor:
    """The dot product along `dim`, over the product of the norms or else `eps`."""
def count_nonzero(x: Tensor, axis: Any = (), keep_dims: bool = False, dtype: Any = _dtypes.int32) -> Tensor:
    """How many elements along some axes are not zero."""
def cov(input: Tensor, *, correction: SupportsIndex = 1, fweights: Any = None, aweights: Any = None) -> Any:
    """The covariance of each pair of rows, whose columns are the observations.

    `fweights` says how often each was observed, and `aweights` how much each matters.
    """
def crop_and_resize(image: Tensor, boxes: Tensor, box_indices: Tensor, crop_size: Any, method: Any = 'bilinear', extrapolation_value: SupportsFloat = 0.0) -> Tensor:
    """Resizes boxes (y1, x1, y2, x2), in shares of channels-last images, to one size."""
def cross(input: Tensor, other: Tensor, dim: SupportsIndex | None = None) -> Tensor:
    """The cross products along an axis of size 3, by default the first such axis."""
def cross_entropy(input: Tensor, target: Tensor, weight: Tensor | None = None, ignore_index: SupportsIndex = -100, reduction: Literal['mean', 'sum', 'none'] | str = 'mean', label_smoothing: SupportsFloat = 0.0) -> Tensor:
    """From logits along axis 1. A target is the number of a class, or a distribution."""
def csr2coo(indptr: Tensor, nnz: Any) -> Tensor:
    """The row of each of `nnz` values, from where each row starts."""
def ctc_greedy_decoder(inputs: Tensor, sequence_length: Tensor, merge_repeated: bool = True) -> Any:
    """The likeliest class at each step, less the blanks. See `CTCGreedyDecoder`."""
def ctc_loss(log_probs: Tensor, targets: Tensor, input_lengths: Any, target_lengths: Any, blank: SupportsIndex = 0, reduction: Literal['none', 'mean', 'sum'] | str = 'mean', zero_infinity: bool = False) -> tuple[Tensor, Tensor]:
    """`CTCLossV2`, with the losses reduced. For "mean", each is divided by its target's length."""
def cummax(input: Tensor, axis: SupportsIndex) -> Any:
    """The largest element so far along an axis, and where it last occurred."""
def cummin(input: Tensor, axis: SupportsIndex) -> Any:
    """The smallest element so far along an axis, and where it last occurred."""
def cumprod(input: Tensor, dim: SupportsIndex, dtype: Any = None) -> Tensor:
    """Running products along an axis. Integers and bools are multiplied in int64."""
def cumsum(x: Tensor, axis: SupportsIndex | None = None, dtype: Any = None, *, dim: Any = None) -> Tensor:
    """Running sums along an axis, or along the flattened tensor."""
from sporule._transforms.gradients import custom_vjp as custom_vjp
def deformable_conv2d(x: Tensor, weight: Tensor, offsets: Tensor, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor, strides: SupportsIndex | Sequence[SupportsIndex] | Tensor, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor, bias: Tensor | None = None, dilations: SupportsIndex | Sequence[SupportsIndex] | Tensor = (1, 1, 1, 1), groups: SupportsIndex = 1, deformable_groups: SupportsIndex = 1, modulated: bool = True) -> Tensor:
    """Convolution whose taps are moved and weighed by `offsets`. See `ops.DeformableOffsets`."""
def deg2rad(x: Tensor) -> Tensor:
    """Converts angles from degrees to radians."""
def dense_to_sparse_coo(tensor: Tensor) -> sporule._core.sparse_tensors.COOTensor:
    """The elements of a matrix that are not zero, with their int32 coordinates."""
def dense_to_sparse_csr(tensor: Tensor) -> sporule._core.sparse_tensors.CSRTensor:
    """The elements of a matrix that are not zero, stored by rows."""
def depend(value: Any, expr: Any) -> Any:
    """`value`. Effects keep their order without help."""
def derivative(fn: Any, primals: Any, order: SupportsIndex) -> tuple[Any, Any]:
    """The outputs, and their derivative of that order as all the inputs grow together."""
def diag_embed(input: Tensor, offset: SupportsIndex = 0, dim1: SupportsIndex = -2, dim2: SupportsIndex = -1) -> Tensor:
    """Zeros with one more axis, and the input's last axis on a diagonal over two of them."""
def diagflat(input: Tensor, offset: SupportsIndex = 0) -> Tensor:
    """A matrix with all the input's elements on one diagonal."""
def diagonal(input: Tensor, offset: SupportsIndex = 0, dim1: SupportsIndex = 0, dim2: SupportsIndex = 1) -> Tensor:
    """A diagonal over two axes, as the last axis."""
def diagonal_scatter(input: Tensor, src: Tensor, offset: SupportsIndex = 0, dim1: SupportsIndex = 0, dim2: SupportsIndex = 1) -> Tensor:
    """A copy, with `src` in place of what `diagonal` would give."""
def diff(x: Tensor, n: SupportsIndex = 1, axis: SupportsIndex = -1, prepend: Tensor | None = None, append: Tensor | None = None, *, dim: SupportsIndex = ...) -> Tensor:
    """Each element less the one before it, `n` times over. Bools give whether the two differ.

    `prepend` and `append` are first joined to the ends of the axis.
    """
def dist(input: Tensor, other: Tensor, p: SupportsFloat = 2) -> Tensor:
    """The `p`-norm of the difference of two tensors."""
def div(input: Any, other: Any, *, rounding_mode: Literal['trunc', 'floor'] | str | None = None) -> Tensor:
    """The quotient: exact, or rounded towards zero ("trunc") or down ("floor")."""
def dot(input: Tensor, other: Tensor) -> Tensor:
    """`numpy.dot`: sums over the last axis of `input` and the last but one of `other`."""
def dropout(input: Tensor, p: SupportsFloat = 0.5, training: bool = True, seed: SupportsIndex | None = None) -> Tensor:
    """`p` is the chance that an element is dropped. A seed of 0 is no seed."""
def dropout1d(input: Tensor, p: SupportsFloat = 0.5, training: bool = True) -> Tensor:
    """Drops whole channels, with the chance `p`, of one sequence or a batch of them."""
def dropout2d(input: Tensor, p: SupportsFloat = 0.5, training: bool = True) -> Tensor:
    """`p` is the chance that a channel is dropped."""
def dropout3d(input: Tensor, p: SupportsFloat = 0.5, training: bool = True) -> Tensor:
    """`p` is the chance that a channel is dropped."""
def dsplit(input: Tensor, indices_or_sections: SupportsIndex | Sequence[SupportsIndex] | Tensor) -> Any:
    """`tensor_split` along the third axis."""
def dstack(tensors: Sequence[Tensor]) -> Tensor:
    """Joins tensors along their third axis, after `atleast_3d`."""
def dtype(input_x: Tensor) -> sporule._core.dtypes.Type:
    """Gives the dtype of a tensor.

    Args:
        input_x: A tensor of any shape.

    Returns:
        The type of its elements.

    Examples:
        >>> ops.dtype(Tensor([1.0, 2.0])) == ms.float32
        True
    """
def eig(A: Tensor) -> Any:
    """The complex eigenvalues of each matrix, and its eigenvectors as columns."""
def eigvals(A: Tensor) -> Tensor:
    """The complex eigenvalues of each matrix."""
def einsum(equation: str, *operands: Tensor) -> Tensor:
    """Sums products as an equation such as "bij,bjk->bik" says."""
def elu(input_x: Tensor, alpha: SupportsFloat = 1.0) -> Tensor:
    """`x` where it is positive, and `alpha * (exp(x) - 1)` elsewhere."""
def embedding(input: Tensor, weight: Tensor, padding_idx: SupportsIndex | None = None, max_norm: SupportsFloat | None = None, norm_type: SupportsFloat = 2.0, scale_grad_by_freq: bool = False) -> Tensor:
    """The row of `weight` for each id in `input`.

    The row `padding_idx` gets no gradient. With `max_norm`, each row that is read is first scaled
    down to that norm, in `weight` itself. `scale_grad_by_freq` divides a row's gradient by how
    often `input` names it.
    """
def eps(x: Tensor) -> Tensor:
    """The gap between 1 and the next number of this dtype, in the shape of `x`."""
def exp2(input: Tensor) -> Tensor:
    """2 to the power of each element."""
def expand(input_x: Tensor, *size: Any) -> Tensor:
    """`broadcast_to`."""
def expand_as(input: Tensor, other: Tensor) -> Tensor:
    """The input, broadcast to the shape of `other`."""
def fft(input: Tensor, n: SupportsIndex | None = None, dim: SupportsIndex = -1, norm: Literal['backward', 'forward', 'ortho'] | str | None = None) -> Tensor:
    """The Fourier transform, over an axis. The signal is cut or padded to the size given."""
def fft2(input: Tensor, s: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, dim: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = (-2, -1), norm: Literal['backward', 'forward', 'ortho'] | str | None = None) -> Tensor:
    """The Fourier transform, over two axes. The signal is cut or padded to the size given."""
def fftfreq(n: SupportsIndex, d: SupportsFloat = 1.0, dtype: _DTypeLike | None = None) -> Tensor:
    """The frequency of each bin of `fft`, for `n` samples that are `d` apart."""
def fftn(input: Tensor, s: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, dim: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, norm: Literal['backward', 'forward', 'ortho'] | str | None = None) -> Tensor:
    """The Fourier transform, over some axes. The signal is cut or padded to the size given."""
def fftshift(input: Tensor, dim: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None) -> Tensor:
    """Moves the zero frequency to the middle of these axes, by default of all."""
def flash_attention_score(query: Tensor, key: Tensor, value: Tensor, head_num: SupportsIndex, real_shift: Tensor | None = None, drop_mask: Tensor | None = None, padding_mask: Any = None, attn_mask: Tensor | None = None, prefix: Tensor | Sequence[SupportsIndex] | None = None, actual_seq_qlen: Tensor | Sequence[SupportsIndex] | None = None, actual_seq_kvlen: Tensor | Sequence[SupportsIndex] | None = None, keep_prob: SupportsFloat = 1.0, scalar_value: SupportsFloat = 1.0, pre_tokens: SupportsIndex = 2147483647, next_tokens: SupportsIndex = 2147483647, inner_precise: SupportsIndex = 0, input_layout: Literal['BSH', 'BNSD', 'SBH', 'BSND', 'TND'] | str = 'BSH', sparse_mode: SupportsIndex = 0) -> Tensor:
    """Computes `softmax(scalar_value * query @ key.T + real_shift) @ value` for each head.

    Args:
        query: The queries, laid out as `input_layout` says. 16-bit floats are computed in float32.
        key: The keys. They may have fewer heads, each of which then serves several of the query's.
        value: The values, with the shape of `key`.
        head_num: The number of the query's heads.
        real_shift: A bias that broadcasts to `(batch, heads, queries, keys)`.
        drop_mask: Which weights dropout keeps, eight to a uint8, with the lowest bit first. Without
            it, they are drawn at random.
        padding_mask: Must be None.
        attn_mask: Bools or uint8 that broadcast to `(batch, heads, queries, keys)`, and are true
            where attention is forbidden. Modes 2, 3 and 4 require one, but make their own pattern.
        prefix: In mode 5, how many of the first keys each sample shows to all its queries.
        actual_seq_qlen: For the layout "TND", where each text's queries end.
        actual_seq_kvlen: For the layout "TND", where each text's keys end.
        keep_prob: The chance that dropout keeps a weight.
        scalar_value: The scale of the scores.
        pre_tokens: In modes 0 and 4, how far behind the diagonal a key may be.
        next_tokens: In modes 0 and 4, how far ahead of the diagonal a key may be.
        inner_precise: Must be 0.
        input_layout: The order of the batch (B), the tokens (S), the heads (N) and their features
            (D). H is N and D together, and T is the tokens of all the texts, one after another.
        sparse_mode: 0 and 1 apply `attn_mask`. 2 is causal from the upper left, and 3 from the
            lower right. 4 is a band about that last diagonal, and 5 is 3 with a prefix.

    Returns:
        A tensor with the shape and the dtype of `query`.

    Examples:
        >>> x = ops.ones((2, 4, 64))
        >>> ops.flash_attention_score(x, x, x, head_num=4).shape
        (2, 4, 64)
    """
def flatten(input: Tensor, order: Literal['C', 'F'] | str = 'C', *, start_dim: SupportsIndex = 1, end_dim: SupportsIndex = -1) -> Tensor:
    """Merges the axes from `start_dim` to `end_dim`. By default the first axis stays."""
def flip(input: Tensor, dims: Any) -> Tensor:
    """Reverses some axes."""
def fliplr(input: Tensor) -> Tensor:
    """Reverses the second axis."""
def flipud(input: Tensor) -> Tensor:
    """Reverses the first axis."""
def fold(input: Tensor, output_size: Sequence[SupportsIndex] | Tensor | SupportsIndex, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor, dilation: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1) -> Tensor:
    """The transpose of `unfold`: adds each column into its window of an image of `output_size`."""
def frac(x: Tensor) -> Tensor:
    """What is left after rounding towards zero."""
def fractional_max_pool2d(input: Tensor, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor, output_size: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, output_ratio: SupportsFloat | Sequence[SupportsFloat] | None = None, return_indices: bool = False, _random_samples: Tensor | None = None) -> Any:
    """The largest element of each of so many windows, which are placed at random."""
def fractional_max_pool3d(input: Tensor, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor, output_size: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, output_ratio: SupportsFloat | Sequence[SupportsFloat] | None = None, return_indices: bool = False, _random_samples: Tensor | None = None) -> Any:
    """The largest element of each of so many windows, which are placed at random."""
def full(size: Any, fill_value: Any, *, dtype: Any = None) -> Tensor:
    """A tensor of one value."""
def full_like(input: Tensor, fill_value: Any, *, dtype: Any = None) -> Tensor:
    """A tensor of one value, with the shape and the type of another."""
def gather(input_params: Tensor, input_indices: Tensor, axis: SupportsIndex, batch_dims: SupportsIndex = 0) -> Tensor:
    """Takes the slices at some positions along an axis. See `ops.Gather`."""
def gaussian_nll_loss(x: Tensor, target: Tensor, var: Tensor, full: bool = False, eps: SupportsFloat = 1e-06, reduction: Literal['mean', 'sum', 'none'] | str = 'mean') -> Tensor:
    """Minus the log-density of the target, under a normal distribution with the mean `x`.

    The variance counts as at least `eps`, and may lack the last axis. `full` adds the constant.
    """
def gelu(input: Tensor, approximate: Literal['none', 'tanh'] | str = 'none') -> Tensor:
    """`input` times the normal distribution function, exact or approximated by tanh."""
def geqrf(input: Tensor) -> tuple[Tensor, ...]:
    """`r` with the Householder vectors of `q` below its diagonal, and their scales."""
def get_backend(group: str | None = None) -> str:
    """The name of the back end that the job was started with."""
def get_grad(gradients: Any, identifier: SupportsIndex | sporule._core.parameter.Parameter) -> Any:
    """The gradient for a position or a Parameter, among those that `return_ids` labelled."""
def get_process_group_ranks(group: str | None = None) -> list[int]:
    """A group's members, by their ranks in the world."""
def get_rank(group: str | None = None) -> int:
    """This process's place in a group, by default the world. It is 0 outside a job."""
def glu(x: Tensor, axis: SupportsIndex = -1) -> Tensor:
    """`a * sigmoid(b)`, where `a` and `b` are the halves of the input along an axis."""
def grad(fn: Any, grad_position: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = 0, weights: Any = None, has_aux: bool = False, return_ids: bool = False) -> Callable[..., Any]:
    """A function that gives the gradients of the sum of all the outputs of `fn`.

    They are for the arguments at `grad_position`, for `weights`, or a pair of both. With
    `has_aux` only the first output counts, and the others are returned after the gradients.
    """
def grid_sample(input: Tensor, grid: Tensor, mode: Literal['bilinear', 'nearest'] | str = 'bilinear', padding_mode: Literal['zeros', 'border', 'reflection'] | str = 'zeros', align_corners: bool | None = False) -> Tensor:
    """Reads an image or a volume at the grid's points, which run from -1 to 1 across it."""
def group_norm(input: Tensor, num_groups: SupportsIndex, weight: Tensor | None = None, bias: Tensor | None = None, eps: SupportsFloat = 1e-05) -> Tensor:
    """Normalises each group of channels of each sample."""
def gumbel_softmax(logits: Tensor, tau: SupportsFloat = 1.0, hard: bool = False, dim: SupportsIndex = -1) -> Tensor:
    """The softmax of the logits plus Gumbel noise, at the temperature `tau`.

    With `hard`, the result is one-hot, and has the gradient of the soft one.
    """
def hamming_window(window_length: Any, periodic: bool = True, alpha: SupportsFloat = 0.54, beta: SupportsFloat = 0.46, *, dtype: Any = None) -> Tensor:
    """A window of one cosine, which swings by `beta` about `alpha`."""
def hann_window(window_length: Any, periodic: bool = True, *, dtype: Any = None) -> Tensor:
    """A window of one cosine, which falls to zero at its ends. By default it is float64."""
def hardshrink(input: Tensor, lambd: SupportsFloat = 0.5) -> Tensor:
    """Replaces each element that is within `lambd` of zero with zero."""
def hardtanh(input: Tensor, min_val: SupportsFloat = -1.0, max_val: SupportsFloat = 1.0) -> Tensor:
    """The input, kept within the bounds."""
def hfft(input: Tensor, n: SupportsIndex | None = None, dim: SupportsIndex = -1, norm: Literal['backward', 'forward', 'ortho'] | str | None = None) -> Tensor:
    """The real spectrum of half a Hermitian signal, over an axis. The signal is cut or padded to the size given."""
def hfft2(input: Tensor, s: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, dim: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = (-2, -1), norm: Literal['backward', 'forward', 'ortho'] | str | None = None) -> Tensor:
    """The real spectrum of half a Hermitian signal, over two axes. The signal is cut or padded to the size given."""
def hfftn(input: Tensor, s: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, dim: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, norm: Literal['backward', 'forward', 'ortho'] | str | None = None) -> Tensor:
    """The real spectrum of half a Hermitian signal, over some axes. The signal is cut or padded to the size given."""
def hinge_embedding_loss(inputs: Tensor, targets: Tensor, margin: SupportsFloat = 1.0, reduction: Literal['mean', 'sum', 'none'] | str = 'mean') -> Tensor:
    """The input where the target is 1, and `max(0, margin - input)` where it is -1."""
def histc(input: Tensor, bins: SupportsIndex = 100, min: SupportsFloat = 0.0, max: SupportsFloat = 0.0) -> Tensor:
    """Counts the elements in each of `bins` equal parts of [min, max], or of their own range."""
def hsplit(input: Tensor, indices_or_sections: SupportsIndex | Sequence[SupportsIndex] | Tensor) -> Any:
    """`tensor_split` along the second axis, or of a vector."""
def hstack(tensors: Sequence[Tensor]) -> Tensor:
    """Joins tensors along their second axis, or vectors end to end."""
def huber_loss(input: Tensor, target: Tensor, reduction: Literal['mean', 'sum', 'none'] | str = 'mean', delta: SupportsFloat = 1.0) -> Tensor:
    """Half the square of the difference, continued as a straight line beyond `delta`."""
def hypot(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """`sqrt(input ** 2 + other ** 2)`, without overflow."""
def i0(input: Tensor) -> Tensor:
    """The modified Bessel function of the first kind, of order 0."""
def ifft(input: Tensor, n: SupportsIndex | None = None, dim: SupportsIndex = -1, norm: Literal['backward', 'forward', 'ortho'] | str | None = None) -> Tensor:
    """The inverse Fourier transform, over an axis. The signal is cut or padded to the size given."""
def ifft2(input: Tensor, s: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, dim: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = (-2, -1), norm: Literal['backward', 'forward', 'ortho'] | str | None = None) -> Tensor:
    """The inverse Fourier transform, over two axes. The signal is cut or padded to the size given."""
def ifftn(input: Tensor, s: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, dim: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, norm: Literal['backward', 'forward', 'ortho'] | str | None = None) -> Tensor:
    """The inverse Fourier transform, over some axes. The signal is cut or padded to the size given."""
def ifftshift(input: Tensor, dim: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None) -> Tensor:
    """Undoes `fftshift`."""
def ihfft(input: Tensor, n: SupportsIndex | None = None, dim: SupportsIndex = -1, norm: Literal['backward', 'forward', 'ortho'] | str | None = None) -> Tensor:
    """Half the signal with this real spectrum, over an axis. The signal is cut or padded to the size given."""
def ihfft2(input: Tensor, s: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, dim: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = (-2, -1), norm: Literal['backward', 'forward', 'ortho'] | str | None = None) -> Tensor:
    """Half the signal with this real spectrum, over two axes. The signal is cut or padded to the size given."""
def ihfftn(input: Tensor, s: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, dim: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, norm: Literal['backward', 'forward', 'ortho'] | str | None = None) -> Tensor:
    """Half the signal with this real spectrum, over some axes. The signal is cut or padded to the size given."""
def index_add(x: Tensor, indices: Tensor, y: Tensor, axis: SupportsIndex, *flags: bool, **named: bool) -> Any:
    """Adds to the slices of a Parameter along an axis."""
def index_select(input: Tensor, axis: SupportsIndex = ..., index: Tensor = ..., *, dim: SupportsIndex = ...) -> Tensor:
    """The slices along an axis at a vector of positions."""
def inner(input: Tensor, other: Tensor) -> Tensor:
    """Sums products over the last axis of each input. A scalar multiplies the other input."""
def inplace_index_add(var: Tensor, indices: Tensor, updates: Tensor, axis: SupportsIndex) -> Tensor:
    """Adds to the slices of a Parameter along an axis."""
def interpolate(input: Tensor, size: Any = None, scale_factor: SupportsFloat | Sequence[SupportsFloat] | None = None, mode: Literal['nearest', 'nearest-exact', 'linear', 'bilinear', 'bicubic', 'trilinear', 'area'] | str = 'nearest', align_corners: bool | None = None, recompute_scale_factor: bool | None = None) -> Tensor:
    """Resizes the axes after the first two, to a size or by a factor."""
def intopk(x1: Tensor, x2: Tensor, k: SupportsIndex) -> Tensor:
    """Whether fewer than `k` scores of each row are above that of its target."""
def iou(anchor_boxes: Tensor, gt_boxes: Tensor, mode: Any = 'iou') -> Tensor:
    """For each true box and each anchor, their overlap over their union or else the true box."""
def irfft(input: Tensor, n: SupportsIndex | None = None, dim: SupportsIndex = -1, norm: Literal['backward', 'forward', 'ortho'] | str | None = None) -> Tensor:
    """The real signal with this half spectrum, over an axis. The signal is cut or padded to the size given."""
def irfft2(input: Tensor, s: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, dim: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = (-2, -1), norm: Literal['backward', 'forward', 'ortho'] | str | None = None) -> Tensor:
    """The real signal with this half spectrum, over two axes. The signal is cut or padded to the size given."""
def irfftn(input: Tensor, s: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, dim: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, norm: Literal['backward', 'forward', 'ortho'] | str | None = None) -> Tensor:
    """The real signal with this half spectrum, over some axes. The signal is cut or padded to the size given."""
def is_complex(input: Tensor) -> bool:
    """Whether the elements are complex numbers."""
def is_floating_point(input: Tensor) -> bool:
    """Whether the elements are real floats, of any width."""
def is_nonzero(input: Tensor) -> bool:
    """Whether a tensor's one element is other than zero."""
def is_sequence_value_unknown(sequence: Any) -> bool:
    """Whether a shape, say, has an item that only the running graph knows."""
def is_tensor(obj: Any) -> bool:
    """Whether something is a Tensor."""
def isclose(input: Tensor | _Number, other: Tensor | _Number, rtol: SupportsFloat = 1e-05, atol: SupportsFloat = 1e-08, equal_nan: bool = False) -> Tensor:
    """Whether `|input - other| <= atol + rtol * |other|`."""
def isneginf(input: Tensor) -> Tensor:
    """Whether each element is minus infinity."""
def isposinf(input: Tensor) -> Tensor:
    """Whether each element is plus infinity."""
def isreal(input: Tensor) -> Tensor:
    """Whether each element's imaginary part is zero."""
def jacfwd(fn: Any, grad_position: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, has_aux: bool = False) -> Callable[..., Any]:
    """The same as `jacrev`, but best for few inputs."""
def jacrev(fn: Any, grad_position: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, has_aux: bool = False) -> Callable[..., Any]:
    """A function that gives Jacobians, for each output and each input. Best for few outputs."""
def jet(fn: Any, primals: Any, series: Any) -> tuple[Any, Any]:
    """The outputs and their first derivatives along a curve, whose own are the rows of `series`."""
def jvp(fn: Any, inputs: Any, v: Any, has_aux: bool = False) -> tuple[Any, ...]:
    """The outputs, and their derivatives in the direction `v`."""
def kaiser_window(window_length: SupportsIndex, periodic: bool = True, beta: SupportsFloat = 12.0, dtype: _DTypeLike | None = None) -> Tensor:
    """A window of the Bessel function `i0`, which narrows as `beta` grows. By default float64."""
def kl_div(logits: Tensor, labels: Tensor, reduction: Any = 'mean') -> Tensor:
    """`label * (log(label) - logit)`."""
def kron(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """The Kronecker product: a copy of `other` for each element of `input`, scaled by it."""
def l1_loss(input: Tensor, target: Tensor, reduction: Literal['mean', 'sum', 'none'] | str = 'mean') -> Tensor:
    """The size of the difference."""
def laplace(shape: Any, mean: Any, lambda_param: Any, seed: SupportsIndex | None = None) -> Tensor:
    """Laplace floats of scale `lambda_param`. The shape is broadcast with the other two."""
def layer_norm(input: Tensor, normalized_shape: Sequence[SupportsIndex] | Tensor | SupportsIndex, weight: Tensor | None = None, bias: Tensor | None = None, eps: SupportsFloat = 1e-05) -> Tensor:
    """Normalises over the last axes, which have this shape."""
def ldexp(x: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """`x * 2 ** other`."""
def leaky_relu(input: Tensor, alpha: SupportsFloat = 0.2) -> Tensor:
    """Scales what is negative by `alpha`."""
def linearize(fn: Any, inputs: Any) -> tuple[Any, Callable[..., Any]]:
    """The outputs, and a function from tangents of the inputs to those of the outputs."""
def log10(input: Tensor) -> Tensor:
    """The logarithm to base 10."""
def log2(input: Tensor) -> Tensor:
    """The logarithm to base 2, exact at powers of 2."""
def log_softmax(logits: Tensor, axis: SupportsIndex = -1) -> Tensor:
    """Computes the logarithm of the softmax, without overflow. See `ops.LogSoftmax`."""
def logaddexp(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """`log(exp(input) + exp(other))`, without overflow."""
def logaddexp2(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """`log2(2 ** input + 2 ** other)`, without overflow."""
def logcumsumexp(input: Tensor, axis: SupportsIndex) -> Tensor:
    """`log(cumsum(exp(input)))` along an axis, without overflow."""
def logdet(input: Tensor) -> Tensor:
    """The logarithm of each determinant, which is NaN for a negative one."""
def logit(input: Tensor, eps: SupportsFloat | None = None) -> Tensor:
    """The inverse of the sigmoid, of an input that is first kept `eps` away from 0 and 1."""
def logsigmoid(x: Tensor) -> Tensor:
    """`log(sigmoid(x))`."""
def logspace(start: Any, end: Any, steps: SupportsIndex, base: SupportsFloat = 10, *, dtype: Any = _dtypes.float32) -> Tensor:
    """`base` to `steps` powers, which go evenly from `start` to `end`."""
def logsumexp(input: Tensor, dim: SupportsIndex | Sequence[SupportsIndex] | Tensor, keepdim: bool = False) -> Tensor:
    """`log(sum(exp(input)))`, without overflow."""
def lp_pool1d(x: Tensor, norm_type: SupportsFloat, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, ceil_mode: bool = False) -> Tensor:
    """`sum(x ** norm_type) ** (1 / norm_type)` over each window."""
def lp_pool2d(x: Tensor, norm_type: SupportsFloat, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, ceil_mode: bool = False) -> Tensor:
    """`sum(x ** norm_type) ** (1 / norm_type)` over each window."""
def lrn(x: Tensor, depth_radius: SupportsIndex = 5, bias: SupportsFloat = 1.0, alpha: SupportsFloat = 1.0, beta: SupportsFloat = 0.5, norm_region: Any = 'ACROSS_CHANNELS') -> Tensor:
    """`x / (bias + alpha * s) ** beta`, where `s` sums the squares over nearby channels."""
def lstsq(input: Tensor, A: Tensor) -> Tensor:
    """The shortest `y` for which `input @ y` is nearest to `A`."""
def lu_unpack(LU_data: Tensor, LU_pivots: Tensor, unpack_data: bool = True, unpack_pivots: bool = True) -> Any:
    """`P`, `L` and `U`, from packed factors and their pivots. What is not unpacked is None."""
def make_range(*bounds: SupportsIndex) -> builtins.range:
    """Python's `range`."""
def make_tuple(*items: Any) -> tuple[Any, ...]:
    """Its arguments, as a tuple."""
def margin_ranking_loss(input1: Tensor, input2: Tensor, target: Tensor, margin: SupportsFloat = 0.0, reduction: Literal['mean', 'sum', 'none'] | str = 'mean') -> Tensor:
    """`max(0, margin - target * (input1 - input2))`, for targets of 1 or -1."""
def matrix_band_part(x: Tensor, lower: SupportsIndex, upper: SupportsIndex) -> Tensor:
    """Keeps so many diagonals below and above the main one. A negative count keeps all."""
def matrix_diag(x: Tensor, k: Any = 0, num_rows: Any = -1, num_cols: Any = -1, padding_value: Any = 0, align: Any = 'RIGHT_LEFT') -> Tensor:
    """Matrices with these packed diagonals."""
def matrix_diag_part(x: Tensor, k: Any = 0, padding_value: Any = 0, align: Any = 'RIGHT_LEFT') -> Any:
    """Packs diagonals `k[0]` to `k[1]` of each matrix in rows, the highest first."""
def matrix_norm(A: Tensor, ord: Any = 'fro', axis: Any = (-2, -1), keepdims: bool = False, *, dtype: Any = None) -> Tensor:
    """The norm of the matrices over two axes. `ord` is "fro", "nuc", ±1, ±2 or ±inf."""
def matrix_power(input: Tensor, n: SupportsIndex) -> Tensor:
    """Each matrix to the power `n`. A negative power is that of the inverse."""
def matrix_set_diag(x: Tensor, diagonal: Tensor, k: Any = 0, align: Any = 'RIGHT_LEFT') -> Tensor:
    """Replaces diagonals `k[0]` to `k[1]` of each matrix with packed ones."""
def matrix_solve(matrix: Tensor, rhs: Tensor, adjoint: bool = False) -> Tensor:
    """The solution of `matrix @ x = rhs`."""
def max_pool2d(x: Tensor, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, dilation: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, return_indices: bool = False, ceil_mode: bool = False, pad_mode: Literal['valid', 'same', 'pad'] | str = 'pad') -> Any:
    """The largest element of each window. The stride is the window's size unless given."""
def max_pool3d(x: Tensor, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, dilation: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, return_indices: bool = False, ceil_mode: bool = False, pad_mode: Literal['valid', 'same', 'pad'] | str = 'pad') -> Any:
    """The largest element of each window. The stride is the window's size unless given."""
def max_unpool1d(x: Tensor = ..., indices: Tensor = ..., kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor = ..., stride: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, output_size: Sequence[SupportsIndex] | Tensor | None = None, *, input: Tensor = ...) -> Tensor:
    """Puts each element where a max pool found it, among zeros."""
def max_unpool2d(x: Tensor = ..., indices: Tensor = ..., kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor = ..., stride: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, output_size: Sequence[SupportsIndex] | Tensor | None = None, *, input: Tensor = ...) -> Tensor:
    """Puts each element where a max pool found it, among zeros."""
def max_unpool3d(x: Tensor = ..., indices: Tensor = ..., kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor = ..., stride: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, output_size: Sequence[SupportsIndex] | Tensor | None = None, *, input: Tensor = ...) -> Tensor:
    """Puts each element where a max pool found it, among zeros."""
def median(input: Tensor, axis: SupportsIndex = -1, keepdims: bool = False) -> Any:
    """The median along an axis, and where it is. Of two middle elements it is the lower."""
def meshgrid(*inputs: Tensor, indexing: Any = 'xy') -> tuple[Tensor, ...]:
    """A grid of each vector. With "xy", the first two axes are swapped."""
def mirror_pad(input_x: Tensor, paddings: Any, mode: Any) -> Tensor:
    """Pads with a mirror image, which repeats the edge if `mode` is "SYMMETRIC"."""
def mixed_precision_cast(dst_type: Any, input_x: Any) -> Any:
    """Converts each float tensor, however it is nested."""
def move_to(input: Tensor, to: str = 'CPU', blocking: bool = True) -> Tensor:
    """The tensor itself, whose memory moves to whichever side needs it."""
def movedim(x: Tensor, source: SupportsIndex | Sequence[SupportsIndex] | Tensor, destination: SupportsIndex | Sequence[SupportsIndex] | Tensor) -> Tensor:
    """Moves axes to new places, and keeps the others in order."""
def mse_loss(input: Tensor, target: Tensor, reduction: Literal['mean', 'sum', 'none'] | str = 'mean') -> Tensor:
    """The square of the difference."""
def msort(input: Tensor) -> Tensor:
    """The elements, sorted along the first axis."""
def multi_margin_loss(input: Tensor, target: Tensor, p: SupportsIndex = 1, margin: SupportsFloat = 1, weight: Tensor | None = None, reduction: Literal['mean', 'sum', 'none'] | str = 'mean') -> Tensor:
    """Each row's `max(0, margin - x[target] + x[other]) ** p`, as a mean over the classes."""
def multilabel_margin_loss(input: Tensor, target: Tensor, reduction: Any = 'mean') -> Tensor:
    """The loss of `MultilabelMarginLoss` alone."""
def multilabel_soft_margin_loss(input: Tensor, target: Tensor, weight: Any = None, reduction: Literal['mean', 'sum', 'none'] | str = 'mean') -> Tensor:
    """Each row's mean binary cross-entropy, from logits. `weight` is a number or a tensor."""
def multinomial(input: Tensor, num_samples: Any, replacement: bool = True, seed: Any = None) -> Any:
    """Draws classes in proportion to each row's weights."""
def multinomial_with_replacement(x: Tensor, seed: Any, offset: Any, numsamples: SupportsIndex, replacement: bool = False) -> Tensor:
    """Draws classes in proportion to each row's weights. See `MultinomialWithReplacement`."""
def mv(mat: Tensor, vec: Tensor) -> Tensor:
    """The product of a matrix and a vector."""
def mvlgamma(input: Tensor, p: SupportsIndex) -> Tensor:
    """The logarithm of the multivariate gamma function in `p` dimensions."""
def nan_to_num(input: Tensor, nan: SupportsFloat | None = None, posinf: SupportsFloat | None = None, neginf: SupportsFloat | None = None) -> Tensor:
    """Replaces NaN with 0 and the infinities with the largest numbers, or with those given."""
def nanmean(input: Tensor, axis: Any = None, keepdims: bool = False, *, dtype: Any = None) -> Tensor:
    """The mean along some axes of the elements that are not NaN."""
def nanmedian(input: Tensor, axis: SupportsIndex = -1, keepdims: bool = False) -> Any:
    """`median`, of the elements that are not NaN."""
def nansum(input: Tensor, axis: Any = None, keepdims: bool = False, *, dtype: Any = None) -> Tensor:
    """The sum along some axes, in which NaN counts as zero."""
def narrow(input: Tensor, axis: SupportsIndex = ..., start: SupportsIndex = ..., length: SupportsIndex = ..., *, dim: SupportsIndex = ...) -> Tensor:
    """`length` elements along an axis, from `start`."""
def new_group(ranks: Sequence[SupportsIndex] | Tensor | None = None, timeout: Any = None, backend: Literal['hccl', 'mccl', 'nccl'] | str | None = None, pg_options: Any = None, use_local_synchronization: bool = False, group_desc: str | None = None) -> str:
    """The name of a group of these ranks, in rising order. Each of them must call this."""
def nll_loss(inputs: Tensor, target: Tensor, weight: Tensor | None = None, ignore_index: SupportsIndex = -100, reduction: Literal['mean', 'sum', 'none'] | str = 'mean', label_smoothing: SupportsFloat = 0.0) -> Tensor:
    """Minus each target's log-probability. A mean is over the weights of the targets."""
def nonzero(input: Tensor, *, as_tuple: bool = False) -> Any:
    """The coordinates of what is not zero: a row for each element, or a vector for each axis."""
def norm(A: Tensor, ord: SupportsFloat | Literal['fro', 'nuc'] | str | None = None, dim: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, keepdim: bool = False, dtype: _DTypeLike | None = None) -> Tensor:
    """Computes the norm of vectors or, over two axes, of matrices.

    Args:
        A: A tensor of any shape.
        ord: The order of the norm: a number or, for matrices, "fro" or "nuc". By default it is the
            root of the sum of the squares.
        dim: The axis of the vectors or the two axes of the matrices, by default all axes.
        keepdim: If True, each of those axes stays with size 1.
        dtype: The float dtype to convert `A` to first.

    Returns:
        The norms, in the shape of `A` without those axes.

    Examples:
        >>> ops.norm(Tensor([3.0, 4.0])).tolist()
        5.0
    """
def normal(shape: Any, mean: Any, stddev: Any, seed: SupportsIndex | None = None) -> Tensor:
    """Normal floats. The shape is broadcast with those of the mean and the deviation."""
def normal_(input: Tensor, mean: Any = 0, std: Any = 1, *, generator: sporule._core.seeds.Generator | None = None) -> Tensor:
    """Overwrites the input with normal floats."""
def numel(input: Tensor) -> Any:
    """How many elements a tensor has."""
def one_hot(indices: Tensor, depth: Any, on_value: Any = 1, off_value: Any = 0, axis: SupportsIndex = -1) -> Tensor:
    """Turns each index into a vector that marks that position. See `ops.OneHot`."""
def ormqr(input: Tensor, tau: Tensor, other: Tensor, left: bool = True, transpose: bool = False) -> Tensor:
    """`q @ other`, or `other @ q`, from the results of `geqrf`. `transpose` takes `q.mH`."""
def pad(input_x: Tensor, padding: Any, mode: Any = 'constant', value: Any = None) -> Tensor:
    """Pads the last axes, with a pair of amounts for each, from the last."""
def padding(x: Tensor, pad_dim_size: SupportsIndex = 8) -> Tensor:
    """Pads a last axis of size 1 with zeros, to `pad_dim_size`."""
def partial(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Callable[..., Any]:
    """A function with its first arguments filled in."""
def pdist(input: Tensor, p: SupportsFloat = 2.0) -> Tensor:
    """The `p`-norm of the difference of each row and each later row."""
def pinv(x: Tensor, atol: Tensor | _Number | None = None, rtol: Tensor | _Number | None = None, hermitian: bool = False) -> Tensor:
    """The pseudo-inverse. Singular values up to `atol`, or `rtol` of the largest, count as zero.

    With `hermitian`, only the lower triangle is read.
    """
def pixel_shuffle(input: Tensor, upscale_factor: SupportsIndex) -> Tensor:
    """Spreads channels over blocks of pixels. The place in the block is the inner part of each."""
def pixel_unshuffle(input: Tensor, downscale_factor: SupportsIndex) -> Tensor:
    """The inverse of `pixel_shuffle`: gathers blocks of pixels into channels."""
def positive(input: Tensor) -> Tensor:
    """The input itself, as `+input` gives."""
def prim_attr_register(fn: Callable[..., Any]) -> Callable[..., Any]:
    """Decorates a Primitive's `__init__`, so that each argument becomes an attribute."""
def print_(*input_x: Any) -> None:
    """Print each argument on a line, whenever the program gets here."""
def qr(input: Tensor, mode: Literal['reduced', 'complete', 'r'] | str = 'reduced') -> Any:
    """The factors `q` and `r`. "complete" makes `q` square, and "r" leaves it empty."""
def rad2deg(x: Tensor) -> Tensor:
    """Converts angles from radians to degrees."""
def rand(*size: Any, dtype: Any = None, seed: SupportsIndex | None = None) -> Tensor:
    """Floats that are uniform in [0, 1)."""
def rand_like(input: Tensor, seed: SupportsIndex | None = None, *, dtype: Any = None) -> Tensor:
    """`rand`, in the shape and the type of another tensor."""
def randint(low: Any, high: Any, size: Any, seed: SupportsIndex | None = None, *, dtype: Any = None) -> Tensor:
    """Integers that are uniform in [low, high)."""
def randn(*size: Any, dtype: Any = None, seed: SupportsIndex | None = None) -> Tensor:
    """Normal floats, of mean 0 and deviation 1."""
def randn_like(input: Tensor, seed: SupportsIndex | None = None, *, dtype: Any = None) -> Tensor:
    """`randn`, in the shape and the type of another tensor."""
def random_categorical(logits: Tensor, num_sample: Any, seed: Any = 0, dtype: Any = _dtypes.int64) -> Tensor:
    """Draws classes, with replacement, from each row's logits. A seed of 0 is no seed."""
def random_poisson(shape: Any, rate: Tensor, seed: Any = None, dtype: Any = _dtypes.float32) -> Any:
    """Poisson counts, of the shape `shape + rate.shape`. They are drawn on the host."""
def randperm(n: Any, seed: Any = 0, offset: Any = 0, dtype: Any = _dtypes.int64) -> Tensor:
    """The numbers below `n` in a random order. A seed of 0 or -1 is no seed.

    As in MindSpore, another seed fixes the order for each `offset`.
    """
def range(start: Any, end: Any, step: Any, maxlen: SupportsIndex = 1000000) -> Tensor:
    """The numbers from `start` up to `end`, `step` apart."""
def rank(input_x: Tensor) -> int:
    """How many axes a tensor has."""
def ravel(input: Tensor) -> Tensor:
    """All the elements, as a vector."""
def recv(tensor: Tensor, src: SupportsIndex = 0, group: str | None = None, tag: SupportsIndex = 0) -> int:
    """Overwrite a tensor with the next that `src` sends, which must have this tag. Gives 0."""
def renorm(input: Tensor, p: SupportsFloat, axis: SupportsIndex, maxnorm: SupportsFloat) -> Tensor:
    """Scales down each slice along `axis` whose `p`-norm is above `maxnorm`."""
def repeat_elements(x: Tensor, rep: SupportsIndex, axis: SupportsIndex = 0, *, dim: SupportsIndex = ...) -> Tensor:
    """Repeats each element `rep` times along an axis."""
def repeat_interleave(input: Tensor, repeats: Any, axis: Any = None, *, dim: Any = None, output_size: Any = None) -> Tensor:
    """Repeats each element along an axis, or of the flattened tensor, alike or by its own count."""
def reverse_sequence(x: Tensor, seq_lengths: Tensor, seq_dim: SupportsIndex, batch_dim: SupportsIndex = 0) -> Tensor:
    """Reverses the first `seq_lengths[i]` elements along `seq_dim` of each item of a batch."""
def rfft(input: Tensor, n: SupportsIndex | None = None, dim: SupportsIndex = -1, norm: Literal['backward', 'forward', 'ortho'] | str | None = None) -> Tensor:
    """Half the spectrum of a real signal, over an axis. The signal is cut or padded to the size given."""
def rfft2(input: Tensor, s: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, dim: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = (-2, -1), norm: Literal['backward', 'forward', 'ortho'] | str | None = None) -> Tensor:
    """Half the spectrum of a real signal, over two axes. The signal is cut or padded to the size given."""
def rfftfreq(n: SupportsIndex, d: SupportsFloat = 1.0, dtype: _DTypeLike | None = None) -> Tensor:
    """The frequency of each bin of `rfft`, for `n` samples that are `d` apart."""
def rfftn(input: Tensor, s: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, dim: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, norm: Literal['backward', 'forward', 'ortho'] | str | None = None) -> Tensor:
    """Half the spectrum of a real signal, over some axes. The signal is cut or padded to the size given."""
def rms_norm(x: Tensor, gamma: Tensor, epsilon: SupportsFloat = 1e-06) -> tuple[Tensor, Tensor]:
    """Divides by the root mean square over the last axes, which `gamma` spans and scales.

    Also gives the reciprocal of that root, in at least float32.
    """
def roll(input: Tensor, shifts: SupportsIndex | Sequence[SupportsIndex] | Tensor, dims: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None) -> Tensor:
    """Shifts elements along some axes, or along the flattened tensor. They wrap around."""
def rot90(input: Tensor, k: SupportsIndex, dims: Sequence[SupportsIndex] | Tensor) -> Tensor:
    """Turns the plane of two axes by `k` quarters, from the first towards the second."""
def rotary_position_embedding(x: Tensor, cos: Tensor, sin: Tensor, mode: SupportsIndex = 0) -> Tensor:
    """Turns pairs of features: from the two halves in mode 0, and neighbours in mode 1."""
def round(input: Tensor, decimals: SupportsIndex = 0) -> Tensor:
    """Rounds to `decimals` places. A tie goes to the even neighbour."""
def row_stack(tensors: Sequence[Tensor]) -> Tensor:
    """Joins tensors along their first axis. A vector is a row."""
def rrelu(input: Tensor, lower: SupportsFloat = 0.125, upper: SupportsFloat = 0.3333333333333333) -> Tensor:
    """Scales each negative element by a slope of its own, uniform between the bounds."""
def scalar_cast(input_x: Any, input_y: Any) -> Any:
    """A number, or a tensor's one element, as a Python number that this type holds."""
def scalar_to_array(input_x: Any) -> Tensor:
    """A tensor of rank 0: an int32 or a float32."""
def scalar_to_tensor(input_x: Any, dtype: Any = _dtypes.float32) -> Tensor:
    """Makes a tensor from one number.

    Args:
        input_x: A Python number.
        dtype: The dtype of the result.

    Returns:
        A tensor of shape `()`.

    Examples:
        >>> ops.scalar_to_tensor(3).tolist()
        3.0
    """
def searchsorted(sorted_sequence: Tensor, values: Tensor, *, out_int32: bool = False, right: bool = False, side: str | None = None, sorter: Tensor | None = None) -> Tensor:
    """Where each value would go in its sorted row. A `side` of "right" is the same as `right`."""
def select_scatter(input: Tensor, src: Tensor, axis: SupportsIndex = ..., index: SupportsIndex = ..., *, dim: SupportsIndex = ...) -> Tensor:
    """A copy, with `src` in place of the slice at one position of an axis."""
def send(tensor: Tensor, dst: SupportsIndex = 0, group: str | None = None, tag: SupportsIndex = 0) -> None:
    """Send a tensor, and wait until `dst` receives it."""
def sequence_mask(lengths: Tensor, maxlen: SupportsIndex | None = None) -> Tensor:
    """For each length, a row that is true that far. By default the rows are the longest length."""
def shape(input_x: Tensor) -> tuple[Any, ...]:
    """Gives the shape of a tensor.

    Args:
        input_x: A tensor of any shape.

    Returns:
        A tuple with the size of each axis.

    Examples:
        >>> ops.shape(ops.zeros((2, 3)))
        (2, 3)
    """
def shape_mul(input_data: Sequence[Any]) -> Any:
    """The product of the sizes in a shape."""
def shuffle(x: Tensor, seed: SupportsIndex | None = None) -> Tensor:
    """The rows in a random order."""
def signbit(input: Tensor) -> Tensor:
    """Whether each element is negative, as -0.0 is here."""
def size(input_x: Tensor) -> Any:
    """How many elements a tensor has."""
def slice_scatter(input: Tensor, src: Tensor, axis: SupportsIndex = 0, start: SupportsIndex | None = None, end: SupportsIndex | None = None, step: SupportsIndex = 1, *, dim: SupportsIndex = ...) -> Tensor:
    """A copy, with `src` in place of the slice `start:end:step` along an axis."""
def smooth_l1_loss(input: Tensor, target: Tensor, beta: SupportsFloat = 1.0, reduction: Literal['mean', 'sum', 'none'] | str = 'none') -> Tensor:
    """The size of the difference, rounded off to a parabola within `beta`."""
def soft_margin_loss(input: Tensor, target: Tensor, reduction: Any = 'mean') -> Tensor:
    """`log(1 + exp(-target * input))`."""
def softmax(input: Tensor, axis: SupportsIndex | Sequence[SupportsIndex] | Tensor = -1, *, dtype: Any = None) -> Tensor:
    """Computes `exp(input)`, scaled to sum to 1 along an axis. See `ops.Softmax`."""
def softmin(x: Tensor, axis: SupportsIndex | Sequence[SupportsIndex] | Tensor = -1, *, dtype: Any = None) -> Tensor:
    """The softmax of `-x`."""
def softplus(input: Tensor, beta: SupportsFloat = 1, threshold: SupportsFloat = 20) -> Tensor:
    """`log(1 + exp(beta * x)) / beta`, or just `x` where `beta * x` is above the threshold."""
def softshrink(input: Tensor, lambd: SupportsFloat = 0.5) -> Tensor:
    """Moves each element towards zero by `lambd`, and no further."""
def sort(input_x: Tensor, axis: SupportsIndex = -1, descending: bool = False, *, dim: Any = None, stable: bool = False) -> Any:
    """The sorted elements along an axis, and where each came from. It is always stable."""
def space_to_batch_nd(input_x: Tensor, block_size: Any, paddings: Any) -> Tensor:
    """Pads the last axes, and makes an item of the batch from each place in a block."""
def split(tensor: Tensor, split_size_or_sections: SupportsIndex | Sequence[SupportsIndex] | Tensor = ..., axis: SupportsIndex = 0, *, dim: SupportsIndex = ..., split_size: SupportsIndex | Sequence[SupportsIndex] | Tensor = ...) -> tuple[Tensor, ...]:
    """Parts of one size, of which the last may be shorter, or parts of each of several sizes."""
def squeeze(input: Tensor, axis: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, *, dim: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = ...) -> Tensor:
    """Removes those of these axes that have size 1, by default all of them. See `ops.Squeeze`."""
def stack(tensors: Sequence[Tensor], axis: SupportsIndex = 0) -> Tensor:
    """Joins tensors of one shape and dtype along a new axis. See `ops.Stack`."""
def standard_laplace(shape: Any, seed: SupportsIndex | None = None) -> Tensor:
    """Floats whose density is `exp(-|x|) / 2`."""
def standard_normal(shape: Any, seed: SupportsIndex | None = None) -> Tensor:
    """Normal floats, of mean 0 and deviation 1."""
def std(input: Tensor, axis: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, ddof: SupportsIndex | bool = 0, keepdims: bool = False, *, dim: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = ..., keepdim: bool = ..., correction: SupportsIndex | bool = ...) -> Tensor:
    """The root of `var`."""
def std_mean(input: Tensor, axis: Any = None, ddof: SupportsIndex = 0, keepdims: bool = False) -> Any:
    """`std` and `mean`."""
def stft(x: Tensor, n_fft: SupportsIndex, hop_length: SupportsIndex | None = None, win_length: SupportsIndex | None = None, window: Tensor | None = None, center: bool = True, pad_mode: Literal['REFLECT', 'SYMMETRIC', 'CONSTANT'] | str = 'REFLECT', normalized: bool = False, onesided: bool | None = None, return_complex: bool | None = None) -> Tensor:
    """The Fourier transform of each frame of a signal, in the shape `(..., bins, frames)`.

    By default a real signal gives half of the bins, with their two parts along one more axis.
    """
def stop_gradient(value: Any) -> Any:
    """The same values, through which no gradient flows."""
def strided_slice(input_x: Tensor, begin: Any, end: Any, strides: Any, *masks: SupportsIndex, **named_masks: SupportsIndex) -> Tensor:
    """Indexing with slices. The masks are those of `StridedSlice`."""
def sum(input: Tensor, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Tensor:
    """Integers and bools are summed in int64, unless `dtype` says otherwise."""
def svd(input: Tensor, full_matrices: bool = False, compute_uv: bool = True) -> Any:
    """The singular values, and with `compute_uv` also `u` and `v`."""
def swapaxes(input: Tensor, axis0: SupportsIndex, axis1: SupportsIndex) -> Tensor:
    """A view with two axes exchanged."""
def swapdims(input: Tensor, dim0: SupportsIndex, dim1: SupportsIndex) -> Tensor:
    """A view with two axes exchanged."""
def swiglu(input: Tensor, dim: SupportsIndex = -1) -> Tensor:
    """`silu(a) * b`, where `a` and `b` are the halves of the input along an axis."""
def t(input: Tensor) -> Tensor:
    """The transpose of a matrix. A vector stays as it is."""
def tanh_(input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    """`tanh`, with the result written over the input, which is returned."""
def tanhshrink(input: Tensor) -> Tensor:
    """`x - tanh(x)`."""
def tensor_dot(x1: Tensor, x2: Tensor, axes: SupportsIndex | Sequence[SupportsIndex | Sequence[SupportsIndex] | Tensor]) -> Tensor:
    """Sums products over pairs of axes, or over that many last and first ones."""
def tensor_scatter_elements(input_x: Tensor, indices: Tensor, updates: Tensor, axis: SupportsIndex = 0, reduction: Any = 'none') -> Tensor:
    """A copy, in which each update goes to the position along `axis` that its index gives."""
def tensor_split(input: Tensor, indices_or_sections: SupportsIndex | Sequence[SupportsIndex] | Tensor, axis: SupportsIndex = 0, *, dim: SupportsIndex = ...) -> tuple[Tensor, ...]:
    """Cuts at some positions, or into so many parts, of which the first may be longer by one."""
def threshold(input: Tensor, thr: SupportsFloat, value: SupportsFloat) -> Tensor:
    """Replaces each element that is at most `thr` with `value`."""
def top_k(input_x: Tensor, k: Any, sorted: bool = True) -> Any:
    """The `k` largest elements along the last axis, always in order, and where each came from."""
def topk(input: Tensor, k: Any, dim: Any = None, largest: bool = True, sorted: bool = True) -> Any:
    """The `k` largest or smallest elements along an axis, and where each came from."""
def trapz(y: Tensor, x: Tensor | None = None, dx: SupportsFloat = 1.0, dim: SupportsIndex = -1) -> Tensor:
    """The integral along `dim` by the trapezoid rule, with samples at `x` or else `dx` apart."""
def tril(input: Tensor, diagonal: SupportsIndex = 0) -> Tensor:
    """Zeroes what lies above a diagonal of each matrix."""
def tril_indices(row: SupportsIndex, col: SupportsIndex, offset: SupportsIndex = 0, *, dtype: Any = _dtypes.int64) -> Tensor:
    """The rows and then the columns of the places on and below a diagonal of a matrix."""
def triplet_margin_loss(anchor: Tensor, positive: Tensor, negative: Tensor, margin: Any = 1.0, p: SupportsFloat = 2, eps: SupportsFloat = 1e-06, swap: bool = False, reduction: Literal['mean', 'sum', 'none'] | str = 'mean') -> Tensor:
    """`max(0, margin + distance(anchor, positive) - distance(anchor, negative))`.

    A distance is the `p`-norm, along axis 1, of the difference plus `eps`. With `swap`, the
    negative's distance is to whichever of the other two is nearer.
    """
def triu(input: Tensor, diagonal: SupportsIndex = 0) -> Tensor:
    """Zeroes what lies below a diagonal of each matrix."""
def triu_indices(row: SupportsIndex, col: SupportsIndex, offset: SupportsIndex = 0, *, dtype: Any = _dtypes.int64) -> Tensor:
    """The rows and then the columns of the places on and above a diagonal of a matrix."""
def tuple_getitem(items: Any, index: Any) -> Any:
    """An item of a tuple."""
def tuple_len(items: Any) -> int:
    """Python's `len`."""
def tuple_to_array(input_x: Sequence[Any]) -> Tensor:
    """Makes a vector from a tuple of numbers.

    Args:
        input_x: A tuple that holds only ints or only floats.

    Returns:
        An int32 or float32 tensor of shape `(len(input_x),)`.

    Examples:
        >>> ops.tuple_to_array((1, 2)).tolist()
        [1, 2]
    """
def type_as(input: Tensor, other: Tensor) -> Tensor:
    """The input in the type of `other`."""
def unbind(input: Tensor, dim: SupportsIndex = 0) -> tuple[Tensor, ...]:
    """The slices along an axis."""
def unfold(input: Tensor, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor, dilation: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1) -> Tensor:
    """Each window as a column: (batch, channels x places in the window, windows)."""
def uniform(shape: Any, minval: Any, maxval: Any, seed: SupportsIndex | None = None, dtype: Any = _dtypes.float32) -> Tensor:
    """Floats or integers that are uniform in [minval, maxval)."""
def uniform_(input: Tensor, from_: Any = 0, to: Any = 1, *, generator: sporule._core.seeds.Generator | None = None) -> Tensor:
    """Overwrites the input with floats that are uniform in [from_, to)."""
def unique_consecutive(input: Tensor, return_inverse: bool = False, return_counts: bool = False, dim: SupportsIndex | None = None) -> Any:
    """The first of each run of equal elements or slices. Also each one's run, and their lengths."""
def unique_with_pad(x: Tensor, pad_num: Any) -> Any:
    """`unique`, with the distinct elements padded to the input's length."""
def unstack(input_x: Tensor, axis: SupportsIndex = 0) -> tuple[Tensor, ...]:
    """The slices along an axis."""
def value_and_grad(fn: Any, grad_position: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = 0, weights: Any = None, has_aux: bool = False, return_ids: bool = False) -> Callable[..., Any]:
    """As `grad`, but the function gives the outputs of `fn` and then the gradients."""
def vander(x: Tensor, N: SupportsIndex | None = None) -> Tensor:
    """A row of falling powers for each element, from `N - 1`, by default `len(x) - 1`, to 0.

    Integers give int64.
    """
def var(input: Tensor, axis: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, ddof: SupportsIndex | bool = 0, keepdims: bool = False, *, dim: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = ..., keepdim: bool = ..., correction: SupportsIndex | bool = ...) -> Tensor:
    """The variance. The sum of the squares is divided by the count less `ddof`."""
def var_mean(input: Tensor, axis: Any = None, ddof: SupportsIndex = 0, keepdims: bool = False) -> Any:
    """`var` and `mean`."""
def vecdot(x: Tensor | _Number, y: Tensor | _Number, axis: SupportsIndex = -1) -> Tensor:
    """The dot products along an axis of two tensors that broadcast. Integers give int64.

    `x` is conjugated.
    """
def vector_norm(x: Tensor, ord: SupportsFloat = 2, axis: Any = None, keepdims: bool = False, *, dtype: Any = None) -> Tensor:
    """The norm of the elements along some axes, taken as one vector."""
def view_as(input: Tensor, other: Tensor) -> Tensor:
    """The same elements in the shape of `other`."""
def view_as_real(input: Tensor) -> Tensor:
    """A copy of the real and imaginary parts, along a new last axis."""
def vjp(fn: Any, *inputs: Any, weights: Any = None, has_aux: bool = False) -> tuple[Any, ...]:
    """The outputs, and a function from their gradients to those of the inputs and the weights."""
def vmap(fn: Any, in_axes: Any = 0, out_axes: Any = 0) -> Callable[..., Any]:
    """A function that gives what calling `fn` on each row and stacking the results would.

    An axis of None marks an argument or a result that all rows share. With a CellList, each row
    goes to its own Cell.
    """
def vsplit(input: Tensor, indices_or_sections: SupportsIndex | Sequence[SupportsIndex] | Tensor) -> Any:
    """`tensor_split` along the first axis."""
def vstack(inputs: Sequence[Tensor]) -> Tensor:
    """Joins tensors along their first axis. A vector is a row."""
def zero_(input: Tensor) -> Tensor:
    """Overwrites the input with zeros, and returns it."""
AddV2 = Add
from sporule import ops as _C_
C = _C_
Conv2DBackpropInput = Conv2DTranspose
from sporule import ops as _F_
F = _F_
FastGelu = FastGeLU
GatherV2 = Gather
Gelu = GeLU
Inv = Reciprocal
from sporule import ops as _P_
P = _P_
Pack = Stack
from sporule._ops.operator import Operator as _Primitive_
Primitive = _Primitive_
Rint = Round
TensorAdd = Add
TruncateMod = Mod
Unpack = Unstack
def abs(input: Tensor) -> Tensor:
    """Takes the absolute value of each element.

    Args:
        input: A tensor of any shape.

    Returns:
        A tensor of the same shape. Complex numbers give real ones.

    Examples:
        >>> ops.abs(Tensor([-1.0, 2.0])).tolist()
        [1.0, 2.0]
    """
def absolute(input: Tensor) -> Tensor:
    """Takes the absolute value of each element.

    Args:
        input: A tensor of any shape.

    Returns:
        A tensor of the same shape. Complex numbers give real ones.

    Examples:
        >>> ops.abs(Tensor([-1.0, 2.0])).tolist()
        [1.0, 2.0]
    """
def acos(input: Tensor) -> Tensor:
    """The inverse cosine."""
def acosh(input: Tensor) -> Tensor:
    """The inverse hyperbolic cosine."""
def add(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Adds element by element, as `input + other` does.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        The sums, in the broadcast shape.

    Examples:
        >>> ops.add(Tensor([1.0, 2.0]), 10).tolist()
        [11.0, 12.0]
    """
def addcdiv(input: Tensor | _Number, tensor1: Tensor | _Number, tensor2: Tensor | _Number, value: Tensor | _Number = 1) -> Tensor:
    """`input + value * tensor1 / tensor2`."""
def addcmul(input: Tensor | _Number, tensor1: Tensor | _Number, tensor2: Tensor | _Number, value: Tensor | _Number = 1) -> Tensor:
    """`input + value * tensor1 * tensor2`."""
def addn(x: Sequence[Tensor]) -> Tensor:
    """The sum of tensors of one shape and type."""
def all(input: Tensor, axis: Any = None, keep_dims: bool = False, dtype: Any = None, *, keepdims: bool | None = None, dim: Any = None, keepdim: bool | None = None) -> Tensor:
    """Whether all elements along some axes are other than zero. See `ops.ReduceAll`."""
def amax(input: Tensor, *args: Any, initial: Any = None, where: Tensor | None = None, **options: Any) -> Tensor:
    """The extreme along some axes, among `initial` and the elements that `where` picks."""
def amin(input: Tensor, *args: Any, initial: Any = None, where: Tensor | None = None, **options: Any) -> Tensor:
    """The extreme along some axes, among `initial` and the elements that `where` picks."""
def angle(input: Tensor) -> Tensor:
    """The angle of each complex number."""
def any(input: Tensor, axis: Any = None, keep_dims: bool = False, dtype: Any = None, *, keepdims: bool | None = None, dim: Any = None, keepdim: bool | None = None) -> Tensor:
    """Whether any element along some axes is other than zero. See `ops.ReduceAny`."""
def arccos(input: Tensor) -> Tensor:
    """The inverse cosine."""
def arccosh(input: Tensor) -> Tensor:
    """The inverse hyperbolic cosine."""
def arcsin(input: Tensor) -> Tensor:
    """The inverse sine."""
def arcsinh(input: Tensor) -> Tensor:
    """The inverse hyperbolic sine."""
def arctan(input: Tensor) -> Tensor:
    """The inverse tangent."""
def arctan2(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """The angle of the point (`other`, `input`)."""
def arctanh(input: Tensor) -> Tensor:
    """The inverse hyperbolic tangent."""
def argmax(input: Tensor, dim: SupportsIndex | None = None, keepdim: bool = False, *, axis: SupportsIndex | None = None, keepdims: bool | None = None) -> Tensor:
    """Finds the position of the first NaN, or else of the first largest element. See `ops.Argmax`. With no axis, the input is flattened first."""
def argmin(input: Tensor, dim: SupportsIndex | None = None, keepdim: bool = False, *, axis: SupportsIndex | None = None, keepdims: bool | None = None) -> Tensor:
    """The position of the first NaN, or else of the first smallest element. See `ops.Argmin`. With no axis, the input is flattened first."""
def asin(input: Tensor) -> Tensor:
    """The inverse sine."""
def asinh(input: Tensor) -> Tensor:
    """The inverse hyperbolic sine."""
def assign(variable: Tensor, value: Tensor | _Number) -> Any:
    """Overwrites a Parameter or a tensor in place.

    Args:
        variable: The Parameter or tensor to write to.
        value: A tensor or number that broadcasts to its shape. No gradient reaches it.

    Returns:
        A copy of the new contents.

    Examples:
        >>> weight = ms.Parameter(Tensor([1.0, 2.0]))
        >>> _ = ops.assign(weight, Tensor([3.0, 4.0]))
        >>> weight.tolist()
        [3.0, 4.0]
    """
def assign_add(variable: Tensor, value: Tensor | _Number) -> Any:
    """Adds `value` to `variable`, and gives a copy of the sum."""
def assign_sub(variable: Tensor, value: Tensor | _Number) -> Any:
    """Subtracts `value` from `variable`, and gives a copy of the difference."""
def atan(input: Tensor) -> Tensor:
    """The inverse tangent."""
def atan2(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """The angle of the point (`other`, `input`)."""
def atanh(input: Tensor) -> Tensor:
    """The inverse hyperbolic tangent."""
from sporule import ops as _auto_generate_
auto_generate = _auto_generate_
def bessel_i0(x: Tensor) -> Tensor:
    """The modified Bessel function of the first kind, of order 0."""
def bessel_i0e(x: Tensor) -> Tensor:
    """`BesselI0` times `exp(-abs(x))`."""
def bessel_i1(x: Tensor) -> Tensor:
    """The modified Bessel function of the first kind, of order 1."""
def bessel_i1e(x: Tensor) -> Tensor:
    """`BesselI1` times `exp(-abs(x))`."""
def bessel_j0(x: Tensor) -> Tensor:
    """The Bessel function of the first kind, of order 0."""
def bessel_j1(x: Tensor) -> Tensor:
    """The Bessel function of the first kind, of order 1."""
def bessel_k0(x: Tensor) -> Tensor:
    """The modified Bessel function of the second kind, of order 0."""
def bessel_k0e(x: Tensor) -> Tensor:
    """`BesselK0` times `exp(x)`."""
def bessel_k1(x: Tensor) -> Tensor:
    """The modified Bessel function of the second kind, of order 1."""
def bessel_k1e(x: Tensor) -> Tensor:
    """`BesselK1` times `exp(x)`."""
def bessel_y0(x: Tensor) -> Tensor:
    """The Bessel function of the second kind, of order 0."""
def bessel_y1(x: Tensor) -> Tensor:
    """The Bessel function of the second kind, of order 1."""
def bias_add(x: Tensor, b: Tensor) -> Tensor:
    """Adds one number to each channel.

    Attributes:
        data_format: Where the channels are: last for "NHWC", and otherwise on axis 1.

    Args:
        x: A tensor with at least two axes and `C` channels.
        b: A vector of shape `(C,)`, with the dtype of `x`.

    Returns:
        A tensor with the shape of `x`.

    Examples:
        >>> ops.bias_add(Tensor([[1.0, 2.0]]), Tensor([10.0, 20.0])).tolist()
        [[11.0, 22.0]]
    """
def bitwise_and(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """`input & other`."""
def bitwise_left_shift(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Moves the bits of `input` up by `other` places."""
def bitwise_or(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """`input | other`."""
def bitwise_right_shift(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Moves the bits of `input` down by `other` places, and keeps the sign."""
def bitwise_xor(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """`input ^ other`."""
def bmm(x1: Tensor, x2: Tensor) -> Tensor:
    """Multiplies the matrices in the last two axes, and broadcasts the other axes.

    Attributes:
        transpose_a: If True, each matrix of `x1` is transposed first.
        transpose_b: If True, each matrix of `x2` is transposed first.

    Args:
        x1: A tensor of shape `(..., M, K)`, after any transposing.
        x2: A tensor of shape `(..., K, N)`, after any transposing, with the dtype of `x1`.

    Returns:
        A tensor of shape `(..., M, N)`.

    Examples:
        >>> ops.BatchMatMul()(ops.ones((5, 2, 3)), ops.ones((5, 3, 4))).shape
        (5, 2, 4)
    """
def cast(x: Any, dst_type: Any) -> Any:
    """Converts a tensor to another dtype. A float becomes an integer by rounding towards zero.

    Args:
        x: The tensor or Python number to convert.
        dst_type: The dtype of the result.

    Returns:
        A new tensor with the shape of `x`.

    Examples:
        >>> ops.cast(Tensor([1.5, -2.5]), ms.int32).tolist()
        [1, -2]
    """
def cat(tensors: Sequence[Tensor], axis: SupportsIndex = 0) -> Tensor:
    """Joins tensors of one dtype along an axis that they already have. See `ops.Concat`."""
def ceil(input: Tensor) -> Tensor:
    """Rounds up."""
def check_valid(bboxes: Tensor, img_metas: Tensor) -> Tensor:
    """Whether each box lies inside an image of (height, width, scale)."""
def clip(input: Tensor | _Number, min: Tensor | _Number | None = None, max: Tensor | _Number | None = None) -> Tensor:
    """Keeps each element within the bounds, of which one may be None. A NaN bound gives NaN."""
from sporule import ops as _composite_
composite = _composite_
def conj(input: Tensor) -> Tensor:
    """The complex conjugates."""
def cos(input: Tensor) -> Tensor:
    """The cosine."""
def cosh(input: Tensor) -> Tensor:
    """The hyperbolic cosine."""
def deepcopy(input_x: Tensor) -> Tensor:
    """Copies a tensor.

    Args:
        input_x: A tensor of any shape.

    Returns:
        A tensor with the same elements, in new memory that is in row-major order.

    Examples:
        >>> ops.identity(Tensor([1.0, 2.0])).tolist()
        [1.0, 2.0]
    """
def dense(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`input @ weight.T + bias`, over the last axis."""
def det(x: Tensor) -> Tensor:
    """The determinant of each matrix."""
def diag(input: Tensor) -> Tensor:
    """The tensor of twice the rank that has the input on its diagonal."""
def digamma(input: Tensor) -> Tensor:
    """The derivative of `Lgamma`."""
def divide(input: Any, other: Any, *, rounding_mode: Literal['trunc', 'floor'] | str | None = None) -> Tensor:
    """The quotient: exact, or rounded towards zero ("trunc") or down ("floor")."""
def dyn_shape(input_x: Tensor) -> Tensor:
    """The shape, as a tensor."""
def eq(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Tests `input == other` element by element.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        A bool tensor of the broadcast shape.

    Examples:
        >>> ops.equal(Tensor([1.0, 2.0]), 2).tolist()
        [False, True]
    """
def equal(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Tests `input == other` element by element.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        A bool tensor of the broadcast shape.

    Examples:
        >>> ops.equal(Tensor([1.0, 2.0]), 2).tolist()
        [False, True]
    """
def erf(input: Tensor) -> Tensor:
    """The error function."""
def erfc(input: Tensor) -> Tensor:
    """`1 - erf(x)`, exact where that is small."""
def erfinv(input: Tensor) -> Tensor:
    """The inverse of `erf`."""
def exp(input: Tensor) -> Tensor:
    """Raises `e` to the power of each element.

    Args:
        input: A tensor of any shape.

    Returns:
        A tensor of the same shape. Integers and bools give float32.

    Examples:
        >>> print(ops.exp(Tensor([0.0, 1.0])).asnumpy().round(3))
        [1.    2.718]
    """
def expand_dims(input_x: Tensor, axis: SupportsIndex = ..., *, dim: SupportsIndex = ...) -> Tensor:
    """Inserts an axis of size 1.

    Args:
        input_x: A tensor of any shape.
        axis: The position of the new axis in the result. A negative one counts from the end.

    Returns:
        A view of the input with one more axis.

    Examples:
        >>> ops.expand_dims(ops.zeros((2, 3)), -1).shape
        (2, 3, 1)
    """
def expm1(input: Tensor) -> Tensor:
    """`exp(x) - 1`, exact near zero."""
def eye(n: SupportsIndex, m: SupportsIndex | None = None, dtype: _DTypeLike | None = None) -> Tensor:
    """Makes a matrix with ones on its diagonal and zeros elsewhere.

    Args:
        n: The number of rows.
        m: The number of columns, by default `n`.
        dtype: The dtype of the result, by default float32.

    Returns:
        A tensor of shape `(n, m)`.

    Examples:
        >>> ops.eye(2).tolist()
        [[1.0, 0.0], [0.0, 1.0]]
    """
def fast_gelu(x: Tensor) -> Tensor:
    """`x * sigmoid(1.702 * x)`."""
def fill(type: _DTypeLike, shape: Sequence[SupportsIndex] | Tensor | SupportsIndex, value: Tensor | _Number) -> Tensor:
    """Makes a tensor in which every element has the same value.

    Args:
        type: The dtype of the result.
        shape: The shape of the result.
        value: A number, or a tensor with no axes.

    Returns:
        A new tensor of that shape and dtype.

    Examples:
        >>> ops.fill(ms.float32, (2,), 7).tolist()
        [7.0, 7.0]
    """
def float_power(input: Tensor | _Number, exponent: Tensor | _Number) -> Tensor:
    """`input ** exponent`, in double precision."""
def floor(input: Tensor) -> Tensor:
    """Rounds each element down to a whole number.

    Args:
        input: A tensor of any shape.

    Returns:
        A tensor of the same shape and dtype.

    Examples:
        >>> ops.floor(Tensor([1.5, -1.5])).tolist()
        [1.0, -2.0]
    """
def floor_div(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Division that rounds down."""
def floor_divide(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Division that rounds down."""
def floor_mod(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """The remainder that has the divisor's sign."""
def floordiv(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Division that rounds down."""
def floormod(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """The remainder that has the divisor's sign."""
def fmax(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """The larger of two elements. A NaN gives way to a number."""
def fmod(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """The remainder that has the dividend's sign."""
from sporule import ops as _function_
function = _function_
from sporule import ops as _functional_
functional = _functional_
def gather_d(input: Tensor, dim: SupportsIndex, index: Tensor) -> Tensor:
    """Takes one element for each index, which gives its position along one axis.

    Args:
        input: The tensor to take from.
        dim: The axis that the positions lie along.
        index: An integer tensor with as many axes as `input`.

    Returns:
        A tensor with the shape of `index`.

    Examples:
        >>> ops.gather_elements(Tensor([[1.0, 2.0], [3.0, 4.0]]), 1, Tensor([[1], [0]])).tolist()
        [[2.0], [3.0]]
    """
def gather_elements(input: Tensor, dim: SupportsIndex, index: Tensor) -> Tensor:
    """Takes one element for each index, which gives its position along one axis.

    Args:
        input: The tensor to take from.
        dim: The axis that the positions lie along.
        index: An integer tensor with as many axes as `input`.

    Returns:
        A tensor with the shape of `index`.

    Examples:
        >>> ops.gather_elements(Tensor([[1.0, 2.0], [3.0, 4.0]]), 1, Tensor([[1], [0]])).tolist()
        [[2.0], [3.0]]
    """
def gather_nd(input_x: Tensor, indices: Tensor) -> Tensor:
    """Takes the elements or slices at some coordinates.

    Args:
        input_x: The tensor to take from.
        indices: An integer tensor of shape `(..., K)`, whose rows index the first `K` axes.

    Returns:
        A tensor of shape `indices.shape[:-1] + input_x.shape[K:]`.

    Examples:
        >>> ops.gather_nd(Tensor([[1.0, 2.0], [3.0, 4.0]]), Tensor([[0, 1], [1, 0]])).tolist()
        [2.0, 3.0]
    """
def gcd(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """The greatest common divisor."""
def ge(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Tests `input >= other` element by element.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        A bool tensor of the broadcast shape.

    Examples:
        >>> ops.greater_equal(Tensor([1.0, 2.0]), 2).tolist()
        [False, True]
    """
def ger(input: Tensor, vec2: Tensor) -> Tensor:
    """The outer product of two vectors."""
def greater(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Tests `input > other` element by element.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        A bool tensor of the broadcast shape.

    Examples:
        >>> ops.greater(Tensor([1.0, 2.0]), 1).tolist()
        [False, True]
    """
def greater_equal(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Tests `input >= other` element by element.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        A bool tensor of the broadcast shape.

    Examples:
        >>> ops.greater_equal(Tensor([1.0, 2.0]), 2).tolist()
        [False, True]
    """
def gt(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Tests `input > other` element by element.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        A bool tensor of the broadcast shape.

    Examples:
        >>> ops.greater(Tensor([1.0, 2.0]), 1).tolist()
        [False, True]
    """
def hardsigmoid(input: Tensor) -> Tensor:
    """`relu6(x + 3) / 6`."""
def hardswish(input: Tensor) -> Tensor:
    """`x * relu6(x + 3) / 6`."""
def heaviside(input: Tensor | _Number, values: Tensor | _Number) -> Tensor:
    """1 where the input is positive, `values` where it is zero, and 0 elsewhere."""
def identity(input_x: Tensor) -> Tensor:
    """Copies a tensor.

    Args:
        input_x: A tensor of any shape.

    Returns:
        A tensor with the same elements, in new memory that is in row-major order.

    Examples:
        >>> ops.identity(Tensor([1.0, 2.0])).tolist()
        [1.0, 2.0]
    """
def igamma(a: Tensor, x: Tensor) -> Tensor:
    """The lower regularised incomplete gamma function. The gradient for `a` is NaN."""
def igammac(a: Tensor, x: Tensor) -> Tensor:
    """The upper regularised incomplete gamma function. The gradient for `a` is NaN."""
def imag(input: Tensor) -> Tensor:
    """The imaginary parts."""
def index_fill(x: Tensor, axis: SupportsIndex = ..., index: Tensor = ..., value: Tensor | _Number = ..., *, dim: SupportsIndex = ...) -> Tensor:
    """A copy, with `value` in the slices along `axis` at some positions."""
def inplace_add(x: Tensor, v: Tensor, indices: Any) -> Tensor:
    """A copy, with `v` added to the rows at `indices`."""
def inplace_sub(x: Tensor, v: Tensor, indices: Any) -> Tensor:
    """A copy, with `v` subtracted from the rows at `indices`."""
def inplace_update(x: Tensor, v: Tensor, indices: Any) -> Tensor:
    """A copy, with the rows at `indices` replaced."""
def inv(input: Tensor) -> Tensor:
    """Computes `1 / input` for each element.

    Args:
        input: A tensor of any shape.

    Returns:
        A tensor of the same shape. Integers and bools give float32.

    Examples:
        >>> ops.reciprocal(Tensor([2.0, 4.0])).tolist()
        [0.5, 0.25]
    """
def inverse(x: Tensor) -> Tensor:
    """The inverse of each matrix, or with `adjoint` of its adjoint. A singular one raises."""
def invert(input: Tensor) -> Tensor:
    """Flips every bit."""
def isfinite(input: Tensor) -> Tensor:
    """Whether each element is neither infinite nor NaN."""
def isinf(input: Tensor) -> Tensor:
    """Whether each element is infinite."""
def isnan(input: Tensor) -> Tensor:
    """Whether each element is NaN."""
def lcm(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """The least common multiple."""
def le(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Tests `input <= other` element by element.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        A bool tensor of the broadcast shape.

    Examples:
        >>> ops.less_equal(Tensor([1.0, 2.0]), 1).tolist()
        [True, False]
    """
def lerp(start: Tensor | _Number, end: Tensor | _Number, weight: Tensor | _Number) -> Tensor:
    """`start + weight * (end - start)`."""
def less(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Tests `input < other` element by element.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        A bool tensor of the broadcast shape.

    Examples:
        >>> ops.less(Tensor([1.0, 2.0]), 2).tolist()
        [True, False]
    """
def less_equal(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Tests `input <= other` element by element.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        A bool tensor of the broadcast shape.

    Examples:
        >>> ops.less_equal(Tensor([1.0, 2.0]), 1).tolist()
        [True, False]
    """
def lgamma(input: Tensor) -> Tensor:
    """The logarithm of the size of the gamma function."""
def linspace(start: Tensor | _Number, end: Tensor | _Number, steps: SupportsIndex) -> Tensor:
    """`steps` numbers, evenly from `start` to `end`."""
def log(input: Tensor) -> Tensor:
    """Takes the natural logarithm of each element. A negative real number gives NaN.

    Args:
        input: A tensor of any shape.

    Returns:
        A tensor of the same shape. Integers and bools give float32.

    Examples:
        >>> print(ops.log(Tensor([1.0, 2.0])).asnumpy().round(3))
        [0.    0.693]
    """
def log1p(input: Tensor) -> Tensor:
    """`log(1 + x)`, exact near zero."""
def log_matrix_determinant(x: Tensor) -> tuple[Tensor, Tensor]:
    """The sign of each determinant, and the logarithm of its size."""
def logical_and(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Whether both elements are other than zero."""
def logical_not(input: Tensor) -> Tensor:
    """Whether each element is zero."""
def logical_or(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Whether either element is other than zero."""
def logical_xor(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Whether exactly one of the two elements is other than zero."""
def lt(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Tests `input < other` element by element.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        A bool tensor of the broadcast shape.

    Examples:
        >>> ops.less(Tensor([1.0, 2.0]), 2).tolist()
        [True, False]
    """
def lu_solve(b: Tensor, LU_data: Tensor, LU_pivots: Tensor) -> Tensor:
    """The solution of `A @ x = b`, from the packed LU factors of `A` and their pivots."""
def masked_fill(input: Tensor | _Number, mask: Tensor, value: Tensor | _Number) -> Tensor:
    """`value` where the mask is true, and the input elsewhere."""
def masked_select(input: Tensor, mask: Tensor) -> Tensor:
    """The elements where the mask is true, after the two are broadcast together."""
def matmul(input: Tensor, other: Tensor) -> Tensor:
    """Multiplies matrices, stacks of matrices or vectors, as `input @ other` does.

    Args:
        input: A tensor of shape `(..., M, K)`, or a vector that counts as one row.
        other: A tensor of shape `(..., K, N)` and the same dtype, or a vector that counts as one
            column.

    Returns:
        A tensor of shape `(..., M, N)`, without the axis that a vector lacks.

    Examples:
        >>> ops.matmul(Tensor([[1.0, 2.0]]), Tensor([3.0, 4.0])).tolist()
        [11.0]
    """
def matrix_determinant(x: Tensor) -> Tensor:
    """The determinant of each matrix."""
def max(input: Tensor, axis: SupportsIndex | None = None, keepdims: bool = False, *, initial: Any = None, where: Tensor | None = None) -> Any:
    """The extreme values, and where they are. With no axis, the position is given as 0."""
def maximum(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Takes the larger of each pair of elements.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        A tensor of the broadcast shape. It holds NaN where either input does.

    Examples:
        >>> ops.maximum(Tensor([1.0, 3.0]), 2).tolist()
        [2.0, 3.0]
    """
def mean(input: Tensor, axis: Any = None, keep_dims: bool = False, dtype: Any = None, *, keepdims: bool | None = None, dim: Any = None, keepdim: bool | None = None) -> Tensor:
    """Averages the elements along some axes. See `ops.ReduceMean`."""
def min(input: Tensor, axis: SupportsIndex | None = None, keepdims: bool = False, *, initial: Any = None, where: Tensor | None = None) -> Any:
    """The extreme values, and where they are. With no axis, the position is given as 0."""
def minimum(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Takes the smaller of each pair of elements.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        A tensor of the broadcast shape. It holds NaN where either input does.

    Examples:
        >>> ops.minimum(Tensor([1.0, 3.0]), 2).tolist()
        [1.0, 2.0]
    """
def mish(x: Tensor) -> Tensor:
    """`x * tanh(softplus(x))`."""
def mm(x1: Tensor, x2: Tensor) -> Tensor:
    """Multiplies two matrices.

    Attributes:
        transpose_a: If True, `x1` is transposed first.
        transpose_b: If True, `x2` is transposed first.

    Args:
        x1: A matrix of shape `(M, K)`, after any transposing.
        x2: A matrix of shape `(K, N)`, after any transposing, with the dtype of `x1`.

    Returns:
        A matrix of shape `(M, N)`.

    Examples:
        >>> ops.MatMul()(Tensor([[1.0, 2.0]]), Tensor([[3.0], [4.0]])).tolist()
        [[11.0]]
    """
def moveaxis(x: Tensor, source: SupportsIndex | Sequence[SupportsIndex] | Tensor, destination: SupportsIndex | Sequence[SupportsIndex] | Tensor) -> Tensor:
    """Moves axes to new places, and keeps the others in order."""
def mul(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Multiplies element by element, as `input * other` does.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        The products, in the broadcast shape.

    Examples:
        >>> ops.mul(Tensor([1.0, 2.0]), 10).tolist()
        [10.0, 20.0]
    """
def multiply(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Multiplies element by element, as `input * other` does.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        The products, in the broadcast shape.

    Examples:
        >>> ops.mul(Tensor([1.0, 2.0]), 10).tolist()
        [10.0, 20.0]
    """
def ne(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Tests `input != other` element by element.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        A bool tensor of the broadcast shape.

    Examples:
        >>> ops.not_equal(Tensor([1.0, 2.0]), 2).tolist()
        [True, False]
    """
def neg(input: Tensor) -> Tensor:
    """`-input`."""
def negative(input: Tensor) -> Tensor:
    """`-input`."""
def nextafter(x1: Tensor | _Number, x2: Tensor | _Number) -> Tensor:
    """The float that follows `x1` in the direction of `x2`."""
def not_equal(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Tests `input != other` element by element.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        A bool tensor of the broadcast shape.

    Examples:
        >>> ops.not_equal(Tensor([1.0, 2.0]), 2).tolist()
        [True, False]
    """
def ones(shape: Sequence[SupportsIndex] | Tensor | SupportsIndex, dtype: _DTypeLike | None = None) -> Tensor:
    """Makes a tensor of ones.

    Args:
        shape: The shape of the result, or the length of a vector.
        dtype: The dtype of the result, by default float32.

    Returns:
        A new tensor of that shape and dtype.

    Examples:
        >>> ops.ones((1, 2)).tolist()
        [[1.0, 1.0]]
    """
def ones_like(input: Tensor, dtype: _DTypeLike | None = None) -> Tensor:
    """Makes a tensor of ones in the shape of another.

    Args:
        input: The tensor whose shape the result has.
        dtype: The dtype of the result, by default that of `input`.

    Returns:
        A new tensor of ones.

    Examples:
        >>> ops.ones_like(Tensor([3.0, 4.0])).tolist()
        [1.0, 1.0]
    """
from sporule import ops as _operations_
operations = _operations_
def orgqr(input: Tensor, input2: Tensor) -> Tensor:
    """The first columns of `q`, from the results of `geqrf`."""
def outer(input: Tensor, vec2: Tensor) -> Tensor:
    """The outer product of two vectors."""
def permute(x: Tensor, perm: Sequence[SupportsIndex] | Tensor) -> Tensor:
    """Reorders the axes of a tensor.

    Args:
        x: A tensor of any shape.
        perm: A tuple that names each axis of `x` once.

    Returns:
        A view whose axis `i` is axis `perm[i]` of the input.

    Examples:
        >>> ops.transpose(ops.zeros((2, 3, 4)), (2, 0, 1)).shape
        (4, 2, 3)
    """
def polar(abs: Tensor, angle: Tensor) -> Tensor:
    """The complex numbers with these sizes and angles."""
def polygamma(a: Tensor, x: Tensor) -> Tensor:
    """Derivative number `a` of the digamma function."""
def population_count(input: Tensor) -> Tensor:
    """How many bits of each element are set."""
def pow(input: Any, exponent: Any) -> Any:
    """Raises each element to a power, as `input ** exponent` does.

    Args:
        input: A tensor or a number.
        exponent: A tensor or a number that broadcasts with `input`.

    Returns:
        The powers, in the broadcast shape.

    Examples:
        >>> ops.pow(Tensor([2.0, 3.0]), 2).tolist()
        [4.0, 9.0]
    """
def pows(input: Any, exponent: Any) -> Any:
    """Raises each element to a power, as `input ** exponent` does.

    Args:
        input: A tensor or a number.
        exponent: A tensor or a number that broadcasts with `input`.

    Returns:
        The powers, in the broadcast shape.

    Examples:
        >>> ops.pow(Tensor([2.0, 3.0]), 2).tolist()
        [4.0, 9.0]
    """
def prelu(x: Tensor, weight: Tensor) -> Tensor:
    """Scales what is negative by a weight, which is one number or one for each channel."""
from sporule import ops as _primitive_
primitive = _primitive_
def prod(input: Tensor, axis: Any = None, keep_dims: bool = False, dtype: Any = None, *, keepdims: bool | None = None, dim: Any = None, keepdim: bool | None = None) -> Tensor:
    """The product along some axes. See `ops.ReduceProd`."""
def real(input: Tensor) -> Tensor:
    """The real parts."""
def reciprocal(input: Tensor) -> Tensor:
    """Computes `1 / input` for each element.

    Args:
        input: A tensor of any shape.

    Returns:
        A tensor of the same shape. Integers and bools give float32.

    Examples:
        >>> ops.reciprocal(Tensor([2.0, 4.0])).tolist()
        [0.5, 0.25]
    """
def reduce_max(input: Tensor, *args: Any, initial: Any = None, where: Tensor | None = None, **options: Any) -> Tensor:
    """The extreme along some axes, among `initial` and the elements that `where` picks."""
def reduce_mean(input: Tensor, axis: Any = None, keep_dims: bool = False, dtype: Any = None, *, keepdims: bool | None = None, dim: Any = None, keepdim: bool | None = None) -> Tensor:
    """Averages the elements along some axes. See `ops.ReduceMean`."""
def reduce_min(input: Tensor, *args: Any, initial: Any = None, where: Tensor | None = None, **options: Any) -> Tensor:
    """The extreme along some axes, among `initial` and the elements that `where` picks."""
def reduce_prod(input: Tensor, axis: Any = None, keep_dims: bool = False, dtype: Any = None, *, keepdims: bool | None = None, dim: Any = None, keepdim: bool | None = None) -> Tensor:
    """The product along some axes. See `ops.ReduceProd`."""
def reduce_sum(input: Tensor, axis: Any = None, keep_dims: bool = False, dtype: Any = None, *, keepdims: bool | None = None, dim: Any = None, keepdim: bool | None = None) -> Tensor:
    """Sums the elements along some axes. See `ops.ReduceSum`."""
def relu(input: Tensor) -> Tensor:
    """Replaces each negative element with zero. A NaN stays.

    Args:
        input: A tensor of any shape.

    Returns:
        A tensor of the same shape and dtype.

    Examples:
        >>> ops.relu(Tensor([-1.0, 2.0])).tolist()
        [0.0, 2.0]
    """
def relu6(x: Tensor) -> Tensor:
    """The input, kept within [0, 6]."""
def remainder(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """The remainder that has the divisor's sign."""
def reshape(input: Tensor, shape: Sequence[SupportsIndex] | Tensor) -> Tensor:
    """Arranges the same elements in another shape.

    Args:
        input: A tensor of any shape.
        shape: The new sizes. One of them may be -1, which stands for whatever is left.

    Returns:
        A tensor of that shape. It shares the input's memory where the layout allows.

    Examples:
        >>> ops.reshape(ops.zeros((2, 6)), (3, -1)).shape
        (3, 4)
    """
def reshape_(input: Tensor, shape: Sequence[SupportsIndex] | Tensor) -> Tensor:
    """Arranges the same elements in another shape.

    Args:
        input: A tensor of any shape.
        shape: The new sizes. One of them may be -1, which stands for whatever is left.

    Returns:
        A tensor of that shape. It shares the input's memory where the layout allows.

    Examples:
        >>> ops.reshape(ops.zeros((2, 6)), (3, -1)).shape
        (3, 4)
    """
def reverse(input: Tensor, dims: Any) -> Tensor:
    """Reverses some axes."""
def rsqrt(input: Tensor) -> Tensor:
    """`1 / sqrt(input)`."""
def scatter(input: Tensor, axis: SupportsIndex = ..., index: Tensor = ..., src: Tensor | _Number = ..., *, dim: SupportsIndex = ..., value: Tensor | _Number = ...) -> Tensor:
    """A copy, in which each element of `src` goes to the place along `axis` of its index."""
def scatter_add(input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """Adds updates to some rows of a Parameter."""
def scatter_div(input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """Divides by updates some rows of a Parameter."""
def scatter_max(input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """Raises to updates some rows of a Parameter."""
def scatter_min(input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """Lowers to updates some rows of a Parameter."""
def scatter_mul(input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """Multiplies updates into some rows of a Parameter."""
def scatter_nd(indices: Tensor, updates: Tensor, shape: Sequence[SupportsIndex] | Tensor) -> Tensor:
    """Zeros of this shape, with the updates added at their coordinates."""
def scatter_nd_add(input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """Adds updates to the slices of a Parameter at some coordinates."""
def scatter_nd_div(input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """Divides by updates the slices of a Parameter at some coordinates."""
def scatter_nd_max(input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """Raises to updates the slices of a Parameter at some coordinates."""
def scatter_nd_min(input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """Lowers to updates the slices of a Parameter at some coordinates."""
def scatter_nd_mul(input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """Multiplies updates into the slices of a Parameter at some coordinates."""
def scatter_nd_sub(input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """Subtracts updates from the slices of a Parameter at some coordinates."""
def scatter_nd_update(input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """Writes updates to the slices of a Parameter at some coordinates."""
def scatter_sub(input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """Subtracts updates from some rows of a Parameter."""
def scatter_update(input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """Writes updates to some rows of a Parameter."""
def select(condition: Tensor, input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Chooses each element from one of two inputs.

    Args:
        condition: A bool tensor.
        input: The tensor or number to take where `condition` is true.
        other: The tensor or number to take where it is false.

    Returns:
        A tensor of the shape that all three broadcast to.

    Examples:
        >>> ops.select(Tensor([True, False]), Tensor([1.0, 2.0]), 0).tolist()
        [1.0, 0.0]
    """
def selu(input_x: Tensor) -> Tensor:
    """The scaled exponential unit of Klambauer et al., 2017."""
def sgn(input: Tensor) -> Tensor:
    """-1, 0 or 1. NaN stays. A complex number is divided by its size."""
def shape_(input_x: Tensor) -> tuple[Any, ...]:
    """Gives the shape of a tensor.

    Args:
        input_x: A tensor of any shape.

    Returns:
        A tuple with the size of each axis.

    Examples:
        >>> ops.shape(ops.zeros((2, 3)))
        (2, 3)
    """
def sigmoid(input: Tensor) -> Tensor:
    """Computes `1 / (1 + exp(-input))` for each element.

    Args:
        input: A tensor of any shape.

    Returns:
        A tensor of the same shape. Integers and bools give float32.

    Examples:
        >>> print(ops.sigmoid(Tensor([0.0, 1.0])).asnumpy().round(3))
        [0.5   0.731]
    """
def sign(input: Tensor) -> Tensor:
    """-1, 0 or 1. NaN stays. A complex number is divided by its size."""
def silu(input: Tensor) -> Tensor:
    """`x * sigmoid(x)`."""
def sin(input: Tensor) -> Tensor:
    """The sine."""
def sinc(input: Tensor) -> Tensor:
    """`sin(pi * x) / (pi * x)`, which is 1 at zero."""
def sinh(input: Tensor) -> Tensor:
    """The hyperbolic sine."""
def slice(input_x: Tensor, begin: Sequence[SupportsIndex] | Tensor, size: Sequence[SupportsIndex] | Tensor) -> Tensor:
    """Takes a block out of a tensor.

    Args:
        input_x: A tensor of any shape.
        begin: Where the block starts along each axis.
        size: The length of the block along each axis. A length of -1 reaches to the end.

    Returns:
        A view of the block.

    Examples:
        >>> ops.slice(Tensor([[1.0, 2.0], [3.0, 4.0]]), (1, 0), (1, -1)).tolist()
        [[3.0, 4.0]]
    """
def slogdet(x: Tensor) -> tuple[Tensor, Tensor]:
    """The sign of each determinant, and the logarithm of its size."""
def soft_shrink(input: Tensor, lambd: SupportsFloat = 0.5) -> Tensor:
    """Moves each element towards zero by `lambd`, and no further."""
def softsign(x: Tensor) -> Tensor:
    """`x / (1 + |x|)`."""
def sqrt(input: Tensor) -> Tensor:
    """Takes the square root of each element. A negative real number gives NaN.

    Args:
        input: A tensor of any shape.

    Returns:
        A tensor of the same shape. Integers and bools give float32.

    Examples:
        >>> ops.sqrt(Tensor([4.0, 9.0])).tolist()
        [2.0, 3.0]
    """
def square(input: Tensor) -> Tensor:
    """Multiplies each element by itself.

    Args:
        input: A tensor of any shape.

    Returns:
        A tensor of the same shape and dtype.

    Examples:
        >>> ops.square(Tensor([2.0, -3.0])).tolist()
        [4.0, 9.0]
    """
def sub(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Subtracts element by element, as `input - other` does.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        The differences, in the broadcast shape.

    Examples:
        >>> ops.sub(Tensor([1.0, 2.0]), 10).tolist()
        [-9.0, -8.0]
    """
def subtract(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Subtracts element by element, as `input - other` does.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        The differences, in the broadcast shape.

    Examples:
        >>> ops.sub(Tensor([1.0, 2.0]), 10).tolist()
        [-9.0, -8.0]
    """
def tan(input: Tensor) -> Tensor:
    """The tangent."""
def tanh(input: Tensor) -> Tensor:
    """Takes the hyperbolic tangent of each element.

    Args:
        input: A tensor of any shape.

    Returns:
        A tensor of the same shape. Integers and bools give float32.

    Examples:
        >>> print(ops.tanh(Tensor([0.0, 1.0])).asnumpy().round(3))
        [0.    0.762]
    """
def tensor_add(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Adds element by element, as `input + other` does.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        The sums, in the broadcast shape.

    Examples:
        >>> ops.add(Tensor([1.0, 2.0]), 10).tolist()
        [11.0, 12.0]
    """
def tensor_div(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Divides element by element, as `input / other` does.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        The quotients, in the broadcast shape. Integers give float32.

    Examples:
        >>> ops.Div()(Tensor([1.0, 2.0]), 4).tolist()
        [0.25, 0.5]
    """
def tensor_exp(input: Tensor) -> Tensor:
    """Raises `e` to the power of each element.

    Args:
        input: A tensor of any shape.

    Returns:
        A tensor of the same shape. Integers and bools give float32.

    Examples:
        >>> print(ops.exp(Tensor([0.0, 1.0])).asnumpy().round(3))
        [1.    2.718]
    """
def tensor_expm1(input: Tensor) -> Tensor:
    """`exp(x) - 1`, exact near zero."""
def tensor_floordiv(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Division that rounds down."""
def tensor_ge(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Tests `input >= other` element by element.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        A bool tensor of the broadcast shape.

    Examples:
        >>> ops.greater_equal(Tensor([1.0, 2.0]), 2).tolist()
        [False, True]
    """
def tensor_gt(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Tests `input > other` element by element.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        A bool tensor of the broadcast shape.

    Examples:
        >>> ops.greater(Tensor([1.0, 2.0]), 1).tolist()
        [False, True]
    """
def tensor_le(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Tests `input <= other` element by element.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        A bool tensor of the broadcast shape.

    Examples:
        >>> ops.less_equal(Tensor([1.0, 2.0]), 1).tolist()
        [True, False]
    """
def tensor_lt(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Tests `input < other` element by element.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        A bool tensor of the broadcast shape.

    Examples:
        >>> ops.less(Tensor([1.0, 2.0]), 2).tolist()
        [True, False]
    """
def tensor_mod(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """The remainder that has the divisor's sign."""
def tensor_mul(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Multiplies element by element, as `input * other` does.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        The products, in the broadcast shape.

    Examples:
        >>> ops.mul(Tensor([1.0, 2.0]), 10).tolist()
        [10.0, 20.0]
    """
def tensor_pow(input: Any, exponent: Any) -> Any:
    """Raises each element to a power, as `input ** exponent` does.

    Args:
        input: A tensor or a number.
        exponent: A tensor or a number that broadcasts with `input`.

    Returns:
        The powers, in the broadcast shape.

    Examples:
        >>> ops.pow(Tensor([2.0, 3.0]), 2).tolist()
        [4.0, 9.0]
    """
def tensor_range(start: Any, end: Any, step: Any, maxlen: SupportsIndex = 1000000) -> Tensor:
    """The numbers from `start` up to `end`, `step` apart."""
def tensor_scatter_add(input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """Adds updates to the slices of a copy at some coordinates."""
def tensor_scatter_div(input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """Divides by updates the slices of a copy at some coordinates."""
def tensor_scatter_max(input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """Raises to updates the slices of a copy at some coordinates."""
def tensor_scatter_min(input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """Lowers to updates the slices of a copy at some coordinates."""
def tensor_scatter_mul(input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """Multiplies updates into the slices of a copy at some coordinates."""
def tensor_scatter_sub(input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """Subtracts updates from the slices of a copy at some coordinates."""
def tensor_scatter_update(input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """Writes updates to the slices of a copy at some coordinates."""
def tensor_slice(input_x: Tensor, begin: Sequence[SupportsIndex] | Tensor, size: Sequence[SupportsIndex] | Tensor) -> Tensor:
    """Takes a block out of a tensor.

    Args:
        input_x: A tensor of any shape.
        begin: Where the block starts along each axis.
        size: The length of the block along each axis. A length of -1 reaches to the end.

    Returns:
        A view of the block.

    Examples:
        >>> ops.slice(Tensor([[1.0, 2.0], [3.0, 4.0]]), (1, 0), (1, -1)).tolist()
        [[3.0, 4.0]]
    """
def tensor_sub(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Subtracts element by element, as `input - other` does.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        The differences, in the broadcast shape.

    Examples:
        >>> ops.sub(Tensor([1.0, 2.0]), 10).tolist()
        [-9.0, -8.0]
    """
def tile(input: Tensor, dims: Sequence[SupportsIndex] | Tensor) -> Tensor:
    """Repeats a whole tensor along its axes.

    Args:
        input: A tensor of any shape.
        dims: How many times to repeat each of the last axes. Extra counts add leading axes.

    Returns:
        A tensor in which each size is multiplied by its count.

    Examples:
        >>> ops.tile(Tensor([1.0, 2.0]), (2,)).tolist()
        [1.0, 2.0, 1.0, 2.0]
    """
def trace(input: Tensor) -> Tensor:
    """The sum of a matrix's diagonal."""
def transpose(x: Tensor, perm: Sequence[SupportsIndex] | Tensor) -> Tensor:
    """Reorders the axes of a tensor.

    Args:
        x: A tensor of any shape.
        perm: A tuple that names each axis of `x` once.

    Returns:
        A view whose axis `i` is axis `perm[i]` of the input.

    Examples:
        >>> ops.transpose(ops.zeros((2, 3, 4)), (2, 0, 1)).shape
        (4, 2, 3)
    """
def true_divide(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Divides element by element, as `input / other` does.

    Args:
        input: A tensor or a number.
        other: A tensor or a number that broadcasts with `input`.

    Returns:
        The quotients, in the broadcast shape. Integers give float32.

    Examples:
        >>> ops.Div()(Tensor([1.0, 2.0]), 4).tolist()
        [0.25, 0.5]
    """
def trunc(input: Tensor) -> Tensor:
    """Rounds towards zero."""
def truncate_div(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Division that rounds towards zero."""
def truncate_mod(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """The remainder that has the dividend's sign."""
def unique(input_x: Tensor) -> tuple[Tensor, Tensor]:
    """The distinct elements in order of appearance, and where each element is among them."""
def unsorted_segment_max(x: Tensor, segment_ids: Tensor, num_segments: SupportsIndex) -> Tensor:
    """The largest of the slices with each id, or else the lowest finite number."""
def unsorted_segment_min(x: Tensor, segment_ids: Tensor, num_segments: SupportsIndex) -> Tensor:
    """The smallest of the slices with each id, or else the highest finite number."""
def unsorted_segment_prod(x: Tensor, segment_ids: Tensor, num_segments: SupportsIndex) -> Tensor:
    """The product of the slices with each id."""
def unsorted_segment_sum(x: Tensor, segment_ids: Tensor, num_segments: SupportsIndex) -> Tensor:
    """The sum of the slices with each id. A negative id is left out."""
def unsqueeze(input_x: Tensor, axis: SupportsIndex = ..., *, dim: SupportsIndex = ...) -> Tensor:
    """Inserts an axis of size 1.

    Args:
        input_x: A tensor of any shape.
        axis: The position of the new axis in the result. A negative one counts from the end.

    Returns:
        A view of the input with one more axis.

    Examples:
        >>> ops.expand_dims(ops.zeros((2, 3)), -1).shape
        (2, 3, 1)
    """
def upsample(input: Tensor, size: Any = None, scale_factor: SupportsFloat | Sequence[SupportsFloat] | None = None, mode: Literal['nearest', 'nearest-exact', 'linear', 'bilinear', 'bicubic', 'trilinear', 'area'] | str = 'nearest', align_corners: bool | None = None, recompute_scale_factor: bool | None = None) -> Tensor:
    """Resizes the axes after the first two, to a size or by a factor."""
def where(condition: Tensor, input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """Chooses each element from one of two inputs.

    Args:
        condition: A bool tensor.
        input: The tensor or number to take where `condition` is true.
        other: The tensor or number to take where it is false.

    Returns:
        A tensor of the shape that all three broadcast to.

    Examples:
        >>> ops.select(Tensor([True, False]), Tensor([1.0, 2.0]), 0).tolist()
        [1.0, 0.0]
    """
def xdivy(x: Tensor | _Number, y: Tensor | _Number) -> Tensor:
    """The quotient, or 0 where `x` is 0."""
def xlogy(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """`input * log(other)`, or 0 where `input` is 0 and `other` is not NaN."""
def zeros(size: Sequence[SupportsIndex] | Tensor | SupportsIndex, dtype: _DTypeLike | None = None) -> Tensor:
    """Makes a tensor of zeros.

    Args:
        size: The shape of the result, or the length of a vector.
        dtype: The dtype of the result, by default float32.

    Returns:
        A new tensor of that shape and dtype.

    Examples:
        >>> ops.zeros((1, 2)).tolist()
        [[0.0, 0.0]]
    """
def zeros_like(input: Tensor, dtype: _DTypeLike | None = None) -> Tensor:
    """Makes a tensor of zeros in the shape of another.

    Args:
        input: The tensor whose shape the result has.
        dtype: The dtype of the result, by default that of `input`.

    Returns:
        A new tensor of zeros.

    Examples:
        >>> ops.zeros_like(Tensor([3.0, 4.0])).tolist()
        [0.0, 0.0]
    """
def zeta(input: Tensor | _Number, other: Tensor | _Number) -> Tensor:
    """The sum of `(other + k) ** -input` over all `k` from 0. The gradient for `input` is NaN."""

# Written by `make stubs`. Do not edit.
# mypy: disable-error-code=override
"""Layers and losses, with PyTorch's arguments."""
import builtins
from collections.abc import Callable, Sequence
from typing import Any, Literal, Self, SupportsFloat, SupportsIndex, TypeAlias
import numpy as _np
from sporule._core import dtypes as _dtypes
from sporule._core.tensor import Tensor
_DTypeLike: TypeAlias = _dtypes.Type | _np.dtype[Any] | builtins.type[Any] | str
_Number: TypeAlias = SupportsFloat | builtins.complex
import sporule.mint.nn
import sporule.mint.nn._layers.activations
import sporule.mint.nn._layers.convolutions
import sporule.mint.nn._layers.dense
import sporule.mint.nn._layers.images
import sporule.mint.nn._layers.losses
import sporule.mint.nn._layers.norms
import sporule.mint.nn._layers.pools
import sporule.nn
from sporule.mint.nn._layers.pools import AdaptiveAvgPool1d as AdaptiveAvgPool1d
from sporule.mint.nn._layers.pools import AdaptiveAvgPool2d as AdaptiveAvgPool2d
from sporule.mint.nn._layers.pools import AdaptiveAvgPool3d as AdaptiveAvgPool3d
from sporule.mint.nn._layers.pools import AdaptiveMaxPool1d as AdaptiveMaxPool1d
from sporule.mint.nn._layers.pools import AdaptiveMaxPool2d as AdaptiveMaxPool2d
class AvgPool1d(sporule.mint.nn._layers.pools.AvgPool1d, sporule.mint.nn.AvgPool2d):
    """`AvgPool2d` over one axis."""
    def __init__(self, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, ceil_mode: bool = False, count_include_pad: bool = True, divisor_override: SupportsIndex | None = None) -> None: ...
class AvgPool2d(sporule.mint.nn._layers.pools.AvgPool2d):
    """The mean of each window. The stride is the window's size unless given."""
    def __init__(self, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, ceil_mode: bool = False, count_include_pad: bool = True, divisor_override: SupportsIndex | None = None) -> None: ...
class AvgPool3d(sporule.mint.nn._layers.pools.AvgPool3d, sporule.mint.nn.AvgPool2d):
    """`AvgPool2d` over three axes."""
    def __init__(self, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, ceil_mode: bool = False, count_include_pad: bool = True, divisor_override: SupportsIndex | None = None) -> None: ...
class BCELoss(sporule.mint.nn._layers.losses.BCELoss):
    """Binary cross-entropy, from probabilities."""
    def __init__(self, weight: Tensor | None = None, reduction: Literal['mean', 'sum', 'none'] | str = 'mean') -> None: ...
class BCEWithLogitsLoss(sporule.mint.nn._layers.losses.BCEWithLogitsLoss):
    """Binary cross-entropy, from logits. `pos_weight` scales the term for true targets."""
    def __init__(self, weight: Tensor | None = None, reduction: Literal['mean', 'sum', 'none'] | str = 'mean', pos_weight: Tensor | None = None) -> None: ...
class BatchNorm1d(sporule.mint.nn._layers.norms.BatchNorm1d):
    """`BatchNorm2d` for inputs of shape (batch, channels) or (batch, channels, length)."""
    def __init__(self, num_features: SupportsIndex, eps: SupportsFloat = 1e-05, momentum: SupportsFloat | None = 0.1, affine: bool = True, track_running_stats: bool = True, dtype: _DTypeLike | None = None) -> None: ...
class BatchNorm2d(sporule.mint.nn._layers.norms.BatchNorm2d):
    """Normalises each channel of a batch of images, and applies `weight` and `bias`.

    Training uses the batch's statistics, and moves `running_mean` and `running_var` towards them by
    the share `momentum`. With a momentum of None, all batches count alike. Evaluation uses the
    running statistics, if they are tracked.
    """
    def __init__(self, num_features: SupportsIndex, eps: SupportsFloat = 1e-05, momentum: SupportsFloat | None = 0.1, affine: bool = True, track_running_stats: bool = True, dtype: _DTypeLike | None = None) -> None: ...
class BatchNorm3d(sporule.mint.nn._layers.norms.BatchNorm3d):
    """`BatchNorm2d` for volumes."""
    def __init__(self, num_features: SupportsIndex, eps: SupportsFloat = 1e-05, momentum: SupportsFloat | None = 0.1, affine: bool = True, track_running_stats: bool = True, dtype: _DTypeLike | None = None) -> None: ...
from sporule.nn._cell import Cell as Cell
class ConstantPad1d(sporule.mint.nn._layers.images.ConstantPad1d, sporule.nn.ConstantPad1d, sporule.nn.ConstantPad2d):
    """Pads the last axis with a value."""
    def __init__(self, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor, value: SupportsFloat) -> None: ...
class ConstantPad2d(sporule.mint.nn._layers.images.ConstantPad2d, sporule.nn.ConstantPad2d):
    """Pads the last two axes with a value."""
    def __init__(self, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor, value: SupportsFloat) -> None: ...
class ConstantPad3d(sporule.mint.nn._layers.images.ConstantPad3d, sporule.nn.ConstantPad3d, sporule.nn.ConstantPad2d):
    """Pads the last three axes with a value."""
    def __init__(self, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor, value: SupportsFloat) -> None: ...
class Conv1d(sporule.mint.nn._layers.convolutions.Conv1d):
    """Convolution over one axis. `weight` is (out_channels, in_channels / groups, kernel_size)."""
    def __init__(self, in_channels: SupportsIndex, out_channels: SupportsIndex, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor | Literal['same', 'valid'] | str = 0, dilation: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, groups: SupportsIndex = 1, bias: bool = True, padding_mode: Literal['zeros', 'reflect', 'replicate', 'circular'] | str = 'zeros', dtype: _DTypeLike | None = None) -> None: ...
class Conv2d(sporule.mint.nn._layers.convolutions.Conv2d):
    """Convolution over two axes. `weight` is (out_channels, in_channels / groups, *kernel_size)."""
    def __init__(self, in_channels: SupportsIndex, out_channels: SupportsIndex, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor | Literal['same', 'valid'] | str = 0, dilation: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, groups: SupportsIndex = 1, bias: bool = True, padding_mode: Literal['zeros', 'reflect', 'replicate', 'circular'] | str = 'zeros', dtype: _DTypeLike | None = None) -> None: ...
class Conv3d(sporule.mint.nn._layers.convolutions.Conv3d):
    """`Conv2d` over three axes."""
    def __init__(self, in_channels: SupportsIndex, out_channels: SupportsIndex, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor | Literal['same', 'valid'] | str = 0, dilation: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, groups: SupportsIndex = 1, bias: bool = True, padding_mode: Literal['zeros', 'reflect', 'replicate', 'circular'] | str = 'zeros', dtype: _DTypeLike | None = None) -> None: ...
class ConvTranspose2d(sporule.mint.nn._layers.convolutions.ConvTranspose2d):
    """The transpose of `Conv2d`. `weight` is (in_channels, out_channels / groups, *kernel_size).

    A call's `output_size` takes the place of `output_padding`.
    """
    def __init__(self, in_channels: SupportsIndex, out_channels: SupportsIndex, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, output_padding: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, groups: SupportsIndex = 1, bias: bool = True, dilation: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, padding_mode: Literal['zeros'] | str = 'zeros', dtype: _DTypeLike | None = None) -> None: ...
class CosineEmbeddingLoss(sporule.mint.nn._layers.losses.CosineEmbeddingLoss):
    """`1 - cosine` for a pair of rows whose target is 1, and `max(0, cosine - margin)` for -1."""
    def __init__(self, margin: SupportsFloat = 0.0, reduction: Literal['mean', 'sum', 'none'] | str = 'mean') -> None: ...
class CrossEntropyLoss(sporule.mint.nn._layers.losses.CrossEntropyLoss):
    """From logits along axis 1. A target is the number of a class, or a distribution."""
    def __init__(self, weight: Tensor | None = None, ignore_index: SupportsIndex = -100, reduction: Literal['mean', 'sum', 'none'] | str = 'mean', label_smoothing: SupportsFloat = 0.0) -> None: ...
class Dropout(sporule.mint.nn._layers.dense.Dropout):
    """After `set_train()`, zeroes each element with the chance `p`, and scales up the others."""
    def __init__(self, p: SupportsFloat = 0.5, inplace: bool = False) -> None: ...
class Dropout2d(sporule.mint.nn._layers.dense.Dropout2d, sporule.mint.nn.Dropout):
    """`Dropout` of whole channels."""
    def __init__(self, p: SupportsFloat = 0.5, inplace: bool = False) -> None: ...
class ELU(sporule.mint.nn._layers.activations.ELU):
    """`x` where it is positive, and `alpha * (exp(x) - 1)` elsewhere."""
    def __init__(self, alpha: SupportsFloat = 1.0, inplace: bool = False) -> None: ...
class Embedding(sporule.mint.nn._layers.dense.Embedding):
    """Looks up a row of `weight` for each id. `ops.embedding` describes the options.

    The rows start as `_weight`, or else standard normal, with zeros at `padding_idx`.
    """
    def __init__(self, num_embeddings: SupportsIndex, embedding_dim: SupportsIndex, padding_idx: SupportsIndex | None = None, max_norm: SupportsFloat | None = None, norm_type: SupportsFloat = 2.0, scale_grad_by_freq: bool = False, sparse: bool = False, _weight: Tensor | None = None, _freeze: bool = False, dtype: _DTypeLike | None = None) -> None: ...
class Flatten(sporule.mint.nn._layers.dense.Flatten, sporule.nn.Flatten):
    """Merges the axes from `start_dim` to `end_dim`."""
    def __init__(self, start_dim: SupportsIndex = 1, end_dim: SupportsIndex = -1) -> None: ...
class Fold(sporule.mint.nn._layers.pools.Fold):
    """The transpose of `Unfold`: adds each column into its window of an image of `output_size`."""
    def __init__(self, output_size: SupportsIndex | Sequence[SupportsIndex] | Tensor, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor, dilation: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1) -> None: ...
class GELU(sporule.mint.nn._layers.activations.GELU):
    """`x` times the normal distribution function, exact or approximated by tanh."""
    def __init__(self, approximate: Literal['none', 'tanh'] | str = 'none') -> None: ...
class GLU(sporule.mint.nn._layers.activations.GLU):
    """`a * sigmoid(b)`, where `a` and `b` are the halves of the input along `dim`."""
    def __init__(self, dim: SupportsIndex = -1) -> None: ...
class GroupNorm(sporule.mint.nn._layers.norms.GroupNorm):
    """Normalises each group of channels of each sample. `affine` trains `weight` and `bias`."""
    def __init__(self, num_groups: SupportsIndex, num_channels: SupportsIndex, eps: SupportsFloat = 1e-05, affine: bool = True, dtype: _DTypeLike | None = None) -> None: ...
class Hardshrink(sporule.mint.nn._layers.activations.Hardshrink):
    """Replaces each element that is within `lambd` of zero with zero."""
    def __init__(self, lambd: SupportsFloat = 0.5) -> None: ...
from sporule.mint.nn._layers.activations import Hardsigmoid as Hardsigmoid
from sporule.mint.nn._layers.activations import Hardswish as Hardswish
class Hardtanh(sporule.mint.nn._layers.activations.Hardtanh):
    """The input, kept within the bounds."""
    def __init__(self, min_val: SupportsFloat = -1.0, max_val: SupportsFloat = 1.0, inplace: bool = False) -> None: ...
from sporule.mint.nn._layers.dense import Identity as Identity
class KLDivLoss(sporule.mint.nn._layers.losses.KLDivLoss):
    """`target * (log(target) - input)`. With `log_target`, the target is given as its logarithm."""
    def __init__(self, reduction: Literal['mean', 'sum', 'none', 'batchmean'] | str = 'mean', log_target: bool = False) -> None: ...
class L1Loss(sporule.mint.nn._layers.losses.L1Loss):
    """The size of the difference."""
    def __init__(self, reduction: Literal['mean', 'sum', 'none'] | str = 'mean') -> None: ...
class LayerNorm(sporule.mint.nn._layers.norms.LayerNorm):
    """Normalises over the last axes, which have this shape, and applies `weight` and `bias`."""
    def __init__(self, normalized_shape: SupportsIndex | Sequence[SupportsIndex] | Tensor, eps: SupportsFloat = 1e-05, elementwise_affine: bool = True, bias: bool = True, dtype: _DTypeLike | None = None) -> None: ...
class Linear(sporule.mint.nn._layers.dense.Linear, sporule.nn.Linear, sporule.nn.Dense):
    """`input @ weight.T + bias`, where `weight` has the shape (out_features, in_features)."""
    def __init__(self, in_features: SupportsIndex, out_features: SupportsIndex, bias: bool = True, weight_init: Any = None, bias_init: Any = None, dtype: Any = None) -> None: ...
from sporule.mint.nn._layers.activations import LogSigmoid as LogSigmoid
class LogSoftmax(sporule.mint.nn._layers.activations.LogSoftmax):
    """The logarithm of the softmax. See `mint.nn.functional.log_softmax`."""
    def __init__(self, dim: SupportsIndex | None = None) -> None: ...
class MSELoss(sporule.mint.nn._layers.losses.MSELoss):
    """The square of the difference."""
    def __init__(self, reduction: Literal['mean', 'sum', 'none'] | str = 'mean') -> None: ...
class MaxPool2d(sporule.mint.nn._layers.pools.MaxPool2d):
    """The largest element of each window. The stride is the window's size unless given."""
    def __init__(self, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, dilation: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, return_indices: bool = False, ceil_mode: bool = False) -> None: ...
class MaxUnpool2d(sporule.mint.nn._layers.pools.MaxUnpool2d, sporule.nn.MaxUnpool2d):
    """Puts each element back where a max pool found it, among zeros."""
    def __init__(self, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0) -> None: ...
from sporule.mint.nn._layers.activations import Mish as Mish
class NLLLoss(sporule.mint.nn._layers.losses.NLLLoss):
    """Minus each target's log-probability. A mean is over the weights of the targets."""
    def __init__(self, weight: Tensor | None = None, ignore_index: SupportsIndex = -100, reduction: Literal['mean', 'sum', 'none'] | str = 'mean') -> None: ...
class PReLU(sporule.mint.nn._layers.activations.PReLU):
    """Scales what is negative by a learned `weight`: one number, or one for each channel."""
    def __init__(self, num_parameters: SupportsIndex = 1, init: SupportsFloat = 0.25, dtype: _DTypeLike | None = None) -> None: ...
class PixelShuffle(sporule.mint.nn._layers.images.PixelShuffle, sporule.nn.PixelShuffle):
    """Spreads channels over blocks of pixels."""
    def __init__(self, upscale_factor: SupportsIndex) -> None: ...
from sporule.mint.nn._layers.activations import ReLU as ReLU
from sporule.mint.nn._layers.activations import ReLU6 as ReLU6
class ReflectionPad1d(sporule.mint.nn._layers.images.ReflectionPad1d, sporule.nn.ReflectionPad1d, sporule.nn.ReflectionPad2d):
    """Pads the last axis with a mirror image."""
    def __init__(self, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor) -> None: ...
class ReflectionPad2d(sporule.mint.nn._layers.images.ReflectionPad2d, sporule.nn.ReflectionPad2d):
    """Pads the last two axes with a mirror image."""
    def __init__(self, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor) -> None: ...
class ReflectionPad3d(sporule.mint.nn._layers.images.ReflectionPad3d, sporule.nn.ReflectionPad3d, sporule.nn.ReflectionPad2d):
    """Pads the last three axes with a mirror image."""
    def __init__(self, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor) -> None: ...
class ReplicationPad1d(sporule.mint.nn._layers.images.ReplicationPad1d, sporule.nn.ReplicationPad1d, sporule.nn.ReplicationPad2d):
    """Pads the last axis with the edge's elements."""
    def __init__(self, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor) -> None: ...
class ReplicationPad2d(sporule.mint.nn._layers.images.ReplicationPad2d, sporule.nn.ReplicationPad2d):
    """Pads the last two axes with the edge's elements."""
    def __init__(self, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor) -> None: ...
class ReplicationPad3d(sporule.mint.nn._layers.images.ReplicationPad3d, sporule.nn.ReplicationPad3d, sporule.nn.ReplicationPad2d):
    """Pads the last three axes with the edge's elements."""
    def __init__(self, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor) -> None: ...
from sporule.mint.nn._layers.activations import SELU as SELU
from sporule.mint.nn._layers.activations import SiLU as SiLU
from sporule.mint.nn._layers.activations import Sigmoid as Sigmoid
class SmoothL1Loss(sporule.mint.nn._layers.losses.SmoothL1Loss):
    """The size of the difference, rounded off to a parabola within `beta`."""
    def __init__(self, reduction: Literal['mean', 'sum', 'none'] | str = 'mean', beta: SupportsFloat = 1.0) -> None: ...
class SoftMarginLoss(sporule.mint.nn._layers.losses.SoftMarginLoss):
    """`log(1 + exp(-target * input))`."""
    def __init__(self, reduction: Literal['mean', 'sum', 'none'] | str = 'mean') -> None: ...
class Softmax(sporule.mint.nn._layers.activations.Softmax):
    """`exp(x)`, scaled to sum to 1 along `dim`. See `mint.nn.functional.softmax`."""
    def __init__(self, dim: SupportsIndex | None = None) -> None: ...
class Softshrink(sporule.mint.nn._layers.activations.Softshrink):
    """Moves each element towards zero by `lambd`, and no further."""
    def __init__(self, lambd: SupportsFloat = 0.5) -> None: ...
class SyncBatchNorm(sporule.mint.nn._layers.norms.SyncBatchNorm):
    """Batch norm that trains on the statistics of a whole group of ranks, by default all."""
    def __init__(self, num_features: SupportsIndex, eps: SupportsFloat = 1e-05, momentum: SupportsFloat | None = 0.1, affine: bool = True, track_running_stats: bool = True, process_group: str | None = None, dtype: _DTypeLike | None = None) -> None: ...
from sporule.mint.nn._layers.activations import Tanh as Tanh
class Threshold(sporule.mint.nn._layers.activations.Threshold):
    """Replaces each element that is at most `threshold` with `value`."""
    def __init__(self, threshold: SupportsFloat, value: SupportsFloat, inplace: bool = False) -> None: ...
class Unfold(sporule.mint.nn._layers.pools.Unfold):
    """Each window as a column: (batch, channels x places in the window, windows)."""
    def __init__(self, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor, dilation: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1) -> None: ...
from sporule.mint.nn._layers.images import Upsample as Upsample
from sporule.mint.nn._layers.images import UpsamplingBilinear2d as UpsamplingBilinear2d
from sporule.mint.nn._layers.images import UpsamplingNearest2d as UpsamplingNearest2d
class ZeroPad1d(sporule.mint.nn._layers.images.ZeroPad1d):
    """Pads the last axis with zeros."""
    def __init__(self, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor) -> None: ...
class ZeroPad2d(sporule.mint.nn._layers.images.ZeroPad2d, sporule.nn.ZeroPad2d):
    """Pads the last two axes with zeros."""
    def __init__(self, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor) -> None: ...
class ZeroPad3d(sporule.mint.nn._layers.images.ZeroPad3d):
    """Pads the last three axes with zeros."""
    def __init__(self, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor) -> None: ...
from sporule._ops.neural.losses import cross_entropy as cross_entropy
from sporule.mint.nn._layers.images import upsample_bilinear2d_op as upsample_bilinear2d_op
from sporule.mint.nn._layers.images import upsample_nearest2d_op as upsample_nearest2d_op
from . import functional as functional
from sporule.mint.nn._functions.losses import kl_div as _kl_div_ext_
kl_div_ext = _kl_div_ext_
from sporule.mint.nn._functions.losses import mse_loss as _mse_loss_ext_
mse_loss_ext = _mse_loss_ext_

# Written by `make stubs`. Do not edit.
# mypy: disable-error-code=override
"""Cells: layers, containers, losses, optimizers and the training step. Also the metrics."""
import builtins
from collections.abc import Callable, Sequence
from typing import Any, Literal, Self, SupportsFloat, SupportsIndex, TypeAlias
import numpy as _np
from sporule._core import dtypes as _dtypes
from sporule._core.tensor import Tensor
_DTypeLike: TypeAlias = _dtypes.Type | _np.dtype[Any] | builtins.type[Any] | str
_Number: TypeAlias = SupportsFloat | builtins.complex
import sporule._core.parameter
import sporule._ops.operator
import sporule.nn
import sporule.nn._activations
import sporule.nn._cell
import sporule.nn._containers
import sporule.nn._convolutions
import sporule.nn._fields
import sporule.nn._image_metrics
import sporule.nn._images
import sporule.nn._layers
import sporule.nn._losses
import sporule.nn._margin_losses
import sporule.nn._maths
import sporule.nn._metrics
import sporule.nn._norms
import sporule.nn._optimizer
import sporule.nn._optimizers
import sporule.nn._parallel
import sporule.nn._pooling
import sporule.nn._recurrent
import sporule.nn._schedules
import sporule.nn._score_metrics
import sporule.nn._training
import sporule.nn._transformer
import sporule.nn._wrappers
class ASGD(sporule.nn._optimizers.ASGD, sporule.nn.Optimizer):
    """Gradient descent that also keeps, in `ax`, the mean of the weights after step `t0`."""
    def __init__(self, params: Any, learning_rate: Any = 0.1, lambd: SupportsFloat = 0.0001, alpha: SupportsFloat = 0.75, t0: SupportsFloat = 1000000.0, weight_decay: SupportsFloat | sporule.nn._cell.Cell = 0.0) -> None: ...
class Accuracy(sporule.nn._metrics.Accuracy):
    """The share of the samples whose best class, or whose every label, is right."""
    def __init__(self, eval_type: Literal['classification', 'multilabel'] | str = 'classification') -> None: ...
class AdaMax(sporule.nn._optimizers.AdaMax, sporule.nn.Optimizer):
    """Adam, with the infinity norm for its second moment."""
    def __init__(self, params: Any, learning_rate: Any = 0.001, beta1: SupportsFloat = 0.9, beta2: SupportsFloat = 0.999, eps: SupportsFloat = 1e-08, weight_decay: SupportsFloat | sporule.nn._cell.Cell = 0.0, loss_scale: SupportsFloat = 1.0) -> None: ...
class Adadelta(sporule.nn._optimizers.Adadelta, sporule.nn.Optimizer):
    """Adadelta (Zeiler, 2012)."""
    def __init__(self, params: Any, learning_rate: Any = 1.0, rho: SupportsFloat = 0.9, epsilon: SupportsFloat = 1e-06, loss_scale: SupportsFloat = 1.0, weight_decay: SupportsFloat | sporule.nn._cell.Cell = 0.0) -> None: ...
class Adagrad(sporule.nn._optimizers.Adagrad, sporule.nn.Optimizer):
    """Adagrad. The sum of the squares starts at `accum`."""
    def __init__(self, params: Any, accum: SupportsFloat = 0.1, learning_rate: Any = 0.001, update_slots: bool = True, loss_scale: SupportsFloat = 1.0, weight_decay: SupportsFloat | sporule.nn._cell.Cell = 0.0) -> None: ...
class Adam(sporule.nn._optimizers.Adam, sporule.nn.Optimizer):
    """The Adam optimizer (Kingma and Ba, 2015).

    Calling it with the gradients updates the Parameters in place. Unlike in PyTorch, `eps` is added
    before the bias of the second moment is corrected.

    Args:
        params: The Parameters to update, or a list of groups of them as `Optimizer` describes.
        learning_rate: A number, a list with a number for each step, or a Cell that is given the
            step.
        beta1: The decay of the gradients' moving average, in (0, 1).
        beta2: The decay of the squared gradients' moving average, in (0, 1).
        eps: A small number that is added to the denominator.
        use_locking: It has no effect.
        use_nesterov: Whether to use Nesterov's momentum.
        weight_decay: The L2 penalty: this multiple of a Parameter is added to its gradient. Outside
            a group, Parameters with "beta" or "gamma" in their names are skipped. `AdamWeightDecay`
            has decoupled decay.
        loss_scale: A number that the gradients are divided by, to undo a fixed loss scale.
        use_amsgrad: Whether to divide by the largest second moment so far, as AMSGrad does.
        use_lazy: Whether to leave alone the rows of a sparse table that were not looked up, and
            their moments.
        use_offload: It has no effect.

    Inputs:
        gradients: A tensor for each Parameter, in the order of `parameters` and of the same shape.

    Outputs:
        True.
    """
    def __init__(self, params: Any, learning_rate: Any = 0.001, beta1: SupportsFloat = 0.9, beta2: SupportsFloat = 0.999, eps: SupportsFloat = 1e-08, use_locking: bool = False, use_nesterov: bool = False, weight_decay: SupportsFloat | sporule.nn._cell.Cell = 0.0, loss_scale: SupportsFloat = 1.0, use_amsgrad: bool = False, *, use_lazy: bool = False, use_offload: bool = False) -> None: ...
class AdamWeightDecay(sporule.nn._optimizers.AdamWeightDecay, sporule.nn.Optimizer):
    """Adam with decoupled weight decay, and with no correction of the bias."""
    def __init__(self, params: Any, learning_rate: Any = 0.001, beta1: SupportsFloat = 0.9, beta2: SupportsFloat = 0.999, eps: SupportsFloat = 1e-06, weight_decay: SupportsFloat | sporule.nn._cell.Cell = 0.0) -> None: ...
from sporule.nn._pooling import AdaptiveAvgPool1d as AdaptiveAvgPool1d
from sporule.nn._pooling import AdaptiveAvgPool2d as AdaptiveAvgPool2d
from sporule.nn._pooling import AdaptiveAvgPool3d as AdaptiveAvgPool3d
from sporule.nn._pooling import AdaptiveMaxPool1d as AdaptiveMaxPool1d
from sporule.nn._pooling import AdaptiveMaxPool2d as AdaptiveMaxPool2d
from sporule.nn._pooling import AdaptiveMaxPool3d as AdaptiveMaxPool3d
class AvgPool1d(sporule.nn._pooling.AvgPool1d, sporule.nn.AvgPool2d):
    """`AvgPool2d` over one axis."""
    def __init__(self, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, pad_mode: Literal['valid', 'same', 'pad'] | str = 'valid', padding: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, ceil_mode: bool = False, count_include_pad: bool = True, divisor_override: SupportsIndex | None = None, data_format: Literal['NCHW', 'NHWC'] | str = 'NCHW') -> None: ...
class AvgPool2d(sporule.nn._pooling.AvgPool2d):
    """The mean of each window. The stride is 1 by default, and "same" does not count padding."""
    def __init__(self, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, pad_mode: Literal['valid', 'same', 'pad'] | str = 'valid', padding: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, ceil_mode: bool = False, count_include_pad: bool = True, divisor_override: SupportsIndex | None = None, data_format: Literal['NCHW', 'NHWC'] | str = 'NCHW') -> None: ...
class AvgPool3d(sporule.nn._pooling.AvgPool3d, sporule.nn.AvgPool2d):
    """`AvgPool2d` over three axes, where `count_include_pad` applies to "same" too."""
    def __init__(self, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, pad_mode: Literal['valid', 'same', 'pad'] | str = 'valid', padding: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, ceil_mode: bool = False, count_include_pad: bool = True, divisor_override: SupportsIndex | None = None, data_format: Literal['NCHW', 'NHWC'] | str = 'NCHW') -> None: ...
class BCELoss(sporule.nn._losses.BCELoss, sporule.nn.LossBase):
    """Binary cross-entropy, from probabilities."""
    def __init__(self, weight: Tensor | None = None, reduction: Literal['mean', 'sum', 'none'] | str = 'mean') -> None: ...
class BCEWithLogitsLoss(sporule.nn._losses.BCEWithLogitsLoss, sporule.nn.LossBase):
    """Binary cross-entropy, from logits."""
    def __init__(self, reduction: Literal['mean', 'sum', 'none'] | str = 'mean', weight: Tensor | None = None, pos_weight: Tensor | None = None) -> None: ...
class BatchNorm1d(sporule.nn._norms.BatchNorm1d):
    """`BatchNorm2d` for inputs of shape (batch, channels) or (batch, channels, length)."""
    def __init__(self, num_features: SupportsIndex, eps: SupportsFloat = 1e-05, momentum: SupportsFloat = 0.9, affine: bool = True, gamma_init: Any = 'ones', beta_init: Any = 'zeros', moving_mean_init: Any = 'zeros', moving_var_init: Any = 'ones', use_batch_statistics: bool | None = None, data_format: Literal['NCHW', 'NHWC', 'NCDHW'] | str = 'NCHW', dtype: _DTypeLike = _dtypes.float32) -> None: ...
class BatchNorm2d(sporule.nn._norms.BatchNorm2d):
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
    def __init__(self, num_features: SupportsIndex, eps: SupportsFloat = 1e-05, momentum: SupportsFloat = 0.9, affine: bool = True, gamma_init: Any = 'ones', beta_init: Any = 'zeros', moving_mean_init: Any = 'zeros', moving_var_init: Any = 'ones', use_batch_statistics: bool | None = None, data_format: Literal['NCHW', 'NHWC', 'NCDHW'] | str = 'NCHW', dtype: _DTypeLike = _dtypes.float32) -> None: ...
from sporule.nn._norms import BatchNorm3d as BatchNorm3d
class BiDense(sporule.nn._layers.BiDense):
    """`input1 @ weight[n] @ input2 + bias[n]`, for each output `n`."""
    def __init__(self, in1_channels: SupportsIndex, in2_channels: SupportsIndex, out_channels: SupportsIndex, weight_init: Any = None, bias_init: Any = None, has_bias: bool = True, dtype: _DTypeLike = _dtypes.float32) -> None: ...
class BleuScore(sporule.nn._score_metrics.BleuScore):
    """BLEU (Papineni et al., 2002). `update` takes lists of words, and each one's references."""
    def __init__(self, n_gram: SupportsIndex = 4, smooth: bool = False) -> None: ...
class CELU(sporule.nn._activations.CELU):
    """`x` where it is positive, and `alpha * (exp(x / alpha) - 1)` elsewhere."""
    def __init__(self, alpha: SupportsFloat = 1.0) -> None: ...
class CTCLoss(sporule.nn._losses.CTCLoss, sporule.nn.LossBase):
    """The loss of connectionist temporal classification, from log-probabilities.

    They have the shape (time, batch, class), or (time, class) for one sequence. The targets are
    padded rows, or lie end to end in a vector.
    """
    def __init__(self, blank: SupportsIndex = 0, reduction: Literal['mean', 'sum', 'none'] | str = 'mean', zero_infinity: bool = False) -> None: ...
from sporule.nn._cell import Cell as Cell
from sporule.nn._containers import CellDict as CellDict
from sporule.nn._containers import CellList as CellList
class CentralCrop(sporule.nn._images.CentralCrop):
    """Keeps about this share of the height and of the width, with equal margins."""
    def __init__(self, central_fraction: SupportsFloat) -> None: ...
class ChannelShuffle(sporule.nn._wrappers.ChannelShuffle):
    """Cuts the channels into groups, and takes one from each group in turn."""
    def __init__(self, groups: SupportsIndex) -> None: ...
class ClipByNorm(sporule.nn._wrappers.ClipByNorm):
    """Scales a tensor, or each of its slices along `axis`, down to a norm of `clip_norm`."""
    def __init__(self, axis: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None) -> None: ...
class ConfusionMatrix(sporule.nn._score_metrics.ConfusionMatrix):
    """Counts each true class, by row, against each predicted class, by column.

    Predictions are classes, scores for each class, or chances that `threshold` makes 0 or 1.
    """
    def __init__(self, num_classes: SupportsIndex, normalize: Literal['no_norm', 'target', 'prediction', 'all'] | str = 'no_norm', threshold: SupportsFloat = 0.5) -> None: ...
class ConfusionMatrixMetric(sporule.nn._metrics.ConfusionMatrixMetric):
    """A rate of binary predictions. `skip_channel=False` leaves out the first channel.

    With `calculation_method`, it is the mean of each sample's rate, and not the rate of all.
    """
    def __init__(self, skip_channel: bool = True, metric_name: str = 'sensitivity', calculation_method: bool = False, decrease: Literal['mean'] | str = 'mean') -> None: ...
class ConstantPad1d(sporule.nn._wrappers.ConstantPad1d, sporule.nn.ConstantPad2d):
    """Pads the last axis with a value."""
    def __init__(self, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor, value: SupportsFloat) -> None: ...
class ConstantPad2d(sporule.nn._wrappers.ConstantPad2d):
    """Pads with a value: left, right, top and bottom."""
    def __init__(self, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor, value: SupportsFloat) -> None: ...
class ConstantPad3d(sporule.nn._wrappers.ConstantPad3d, sporule.nn.ConstantPad2d):
    """Pads the last three axes with a value."""
    def __init__(self, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor, value: SupportsFloat) -> None: ...
class Conv1d(sporule.nn._convolutions.Conv1d):
    """Convolution over one axis. By default it keeps the length, and has no bias."""
    def __init__(self, in_channels: SupportsIndex, out_channels: SupportsIndex, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, pad_mode: Literal['valid', 'same', 'pad'] | str = 'same', padding: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, dilation: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, group: SupportsIndex = 1, has_bias: bool = False, weight_init: Any = None, bias_init: Any = None, dtype: _DTypeLike = _dtypes.float32) -> None: ...
class Conv1dTranspose(sporule.nn._convolutions.Conv1dTranspose, sporule.nn.Conv1d):
    """The transpose of `Conv1d`. By default it multiplies the length by the stride."""
    def __init__(self, in_channels: SupportsIndex, out_channels: SupportsIndex, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, pad_mode: Literal['valid', 'same', 'pad'] | str = 'same', padding: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, dilation: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, group: SupportsIndex = 1, has_bias: bool = False, weight_init: Any = None, bias_init: Any = None, dtype: _DTypeLike = _dtypes.float32) -> None: ...
class Conv2d(sporule.nn._convolutions.Conv2d):
    """A convolution over the height and width of a batch of images.

    Unlike in PyTorch, by default it pads to keep the image's size and has no bias.

    Args:
        in_channels: The number of channels in the input.
        out_channels: The number of channels in the output.
        kernel_size: The size of the window, as an int or as (height, width).
        stride: The step between windows, as an int or a pair.
        pad_mode: "same" pads as the output's size needs, "valid" does not pad, and "pad" pads by
            `padding`.
        padding: The zeros on each side, as an int, as (vertical, horizontal) or as (top, bottom,
            left, right). It must be 0 unless `pad_mode` is "pad".
        dilation: The step between the elements of a window, as an int or a pair.
        group: The number of groups of channels that are convolved separately. It must divide both
            `in_channels` and `out_channels`.
        has_bias: Whether the layer adds a bias.
        weight_init: How `weight`, of shape (out_channels, in_channels / group, *kernel_size),
            starts: an Initializer, the name of one, a number or a Tensor. By default it is uniform
            in ±1/sqrt(n), where n is the number of weights of one output channel.
        bias_init: How `bias`, of shape (out_channels,), starts. It has the same choices and the
            same default.
        data_format: "NCHW", or "NHWC" to have the channels last in the input, the output and the
            weight.
        dtype: The type of the Parameters.

    Inputs:
        x: A tensor of shape (batch, in_channels, height, width).

    Outputs:
        A tensor of shape (batch, out_channels, new height, new width). With "same", a new size is
            `ceil(size / stride)`. Otherwise it is `(padded size - dilation * (kernel_size - 1) - 1)
            // stride + 1`.
    """
    def __init__(self, in_channels: SupportsIndex, out_channels: SupportsIndex, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, pad_mode: Literal['valid', 'same', 'pad'] | str = 'same', padding: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, dilation: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, group: SupportsIndex = 1, has_bias: bool = False, weight_init: Any = None, bias_init: Any = None, data_format: Literal['NCHW', 'NHWC'] | str = 'NCHW', dtype: _DTypeLike = _dtypes.float32) -> None: ...
class Conv2dBnAct(sporule.nn._convolutions.Conv2dBnAct):
    """`Conv2d`, and optionally batch norm and an activation."""
    def __init__(self, in_channels: SupportsIndex, out_channels: SupportsIndex, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, pad_mode: Literal['valid', 'same', 'pad'] | str = 'same', padding: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, dilation: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, group: SupportsIndex = 1, has_bias: bool = False, weight_init: Any = 'normal', bias_init: Any = 'zeros', has_bn: bool = False, momentum: SupportsFloat = 0.997, eps: SupportsFloat = 1e-05, activation: Any = None, alpha: SupportsFloat = 0.2, after_fake: bool = True) -> None: ...
class Conv2dTranspose(sporule.nn._convolutions.Conv2dTranspose):
    """The transpose of `Conv2d`. By default it multiplies each size by the stride."""
    def __init__(self, in_channels: SupportsIndex, out_channels: SupportsIndex, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, pad_mode: Literal['valid', 'same', 'pad'] | str = 'same', padding: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, output_padding: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, dilation: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, group: SupportsIndex = 1, has_bias: bool = False, weight_init: Any = None, bias_init: Any = None, dtype: _DTypeLike = _dtypes.float32) -> None: ...
class Conv3d(sporule.nn._convolutions.Conv3d):
    """Convolution over three axes. By default it keeps their sizes, and has no bias."""
    def __init__(self, in_channels: SupportsIndex, out_channels: SupportsIndex, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, pad_mode: Literal['valid', 'same', 'pad'] | str = 'same', padding: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, dilation: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, group: SupportsIndex = 1, has_bias: bool = False, weight_init: Any = None, bias_init: Any = None, data_format: Literal['NCDHW'] | str = 'NCDHW', dtype: _DTypeLike = _dtypes.float32) -> None: ...
class Conv3dTranspose(sporule.nn._convolutions.Conv3dTranspose):
    """The transpose of `Conv3d`. By default it multiplies each size by the stride."""
    def __init__(self, in_channels: SupportsIndex, out_channels: SupportsIndex, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, pad_mode: Literal['valid', 'same', 'pad'] | str = 'same', padding: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, dilation: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, group: SupportsIndex = 1, output_padding: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, has_bias: bool = False, weight_init: Any = None, bias_init: Any = None, data_format: Literal['NCDHW'] | str = 'NCDHW', dtype: _DTypeLike = _dtypes.float32) -> None: ...
class CosineDecayLR(sporule.nn._schedules.CosineDecayLR):
    """A rate that falls along half a cosine, and then stays."""
    def __init__(self, min_lr: SupportsFloat, max_lr: SupportsFloat, decay_steps: SupportsIndex) -> None: ...
class CosineEmbeddingLoss(sporule.nn._margin_losses.CosineEmbeddingLoss, sporule.nn.LossBase):
    """`1 - cosine` for a pair of rows whose label is 1, and `max(0, cosine - margin)` for -1."""
    def __init__(self, margin: SupportsFloat = 0.0, reduction: Literal['mean', 'sum', 'none'] | str = 'mean') -> None: ...
class CosineSimilarity(sporule.nn._score_metrics.CosineSimilarity):
    """The cosine, or the "dot" product, of each two rows of a matrix."""
    def __init__(self, similarity: Literal['cosine', 'dot'] | str = 'cosine', reduction: Literal['none', 'sum', 'mean'] | str = 'none', zero_diagonal: bool = True) -> None: ...
class CrossEntropyLoss(sporule.nn._losses.CrossEntropyLoss, sporule.nn.LossBase):
    """The cross-entropy between the softmax of the logits and the labels.

    Args:
        weight: A weight for each class, of shape (classes,). By default every class weighs 1.
        ignore_index: A class index whose samples add nothing to the loss or to its gradient.
        reduction: "mean", "sum" or "none". With class indices, the mean divides by the total weight
            of the labels that are not ignored.
        label_smoothing: The share of each label, from 0 to 1, that is spread evenly over all the
            classes.

    Inputs:
        logits: Unnormalised scores of shape (batch, classes) or (batch, classes, *others).
        labels: Integer class indices, in the shape of `logits` without its class axis. They may
            instead be probabilities, in the shape of `logits`.

    Outputs:
        A scalar. If `reduction` is "none", it has the shape of `logits` without its class axis.
    """
    def __init__(self, weight: Tensor | None = None, ignore_index: SupportsIndex = -100, reduction: Literal['mean', 'sum', 'none'] | str = 'mean', label_smoothing: SupportsFloat = 0.0) -> None: ...
class Dense(sporule.nn._layers.Dense):
    """A fully connected layer, which computes `activation(x @ weight.T + bias)`.

    Args:
        in_channels: The size of the input's last axis.
        out_channels: The size of the output's last axis.
        weight_init: How `weight`, of shape (out_channels, in_channels), starts: an Initializer, the
            name of one, a number or a Tensor. By default it is uniform in ±1/sqrt(in_channels).
        bias_init: How `bias`, of shape (out_channels,), starts. It has the same choices and the
            same default.
        has_bias: Whether the layer adds a bias.
        activation: A Cell, an op or a name such as "relu", which is applied to the result.
        dtype: The type of the Parameters.

    Inputs:
        x: A tensor of shape (..., in_channels).

    Outputs:
        A tensor of shape (..., out_channels).
    """
    def __init__(self, in_channels: SupportsIndex, out_channels: SupportsIndex, weight_init: Any = None, bias_init: Any = None, has_bias: bool = True, activation: str | sporule.nn._cell.Cell | sporule._ops.operator.Operator | None = None, dtype: _DTypeLike = _dtypes.float32) -> None: ...
class DenseBnAct(sporule.nn._convolutions.DenseBnAct):
    """`Dense`, and optionally batch norm and an activation."""
    def __init__(self, in_channels: SupportsIndex, out_channels: SupportsIndex, weight_init: Any = 'normal', bias_init: Any = 'zeros', has_bias: bool = True, has_bn: bool = False, momentum: SupportsFloat = 0.9, eps: SupportsFloat = 1e-05, activation: Any = None, alpha: SupportsFloat = 0.2, after_fake: bool = True) -> None: ...
from sporule.nn._maths import DiGamma as DiGamma
class Dice(sporule.nn._image_metrics.Dice):
    """The sum of the batches' Dice coefficients, over the number of samples."""
    def __init__(self, smooth: SupportsFloat = 1e-05) -> None: ...
class DistributedGradReducer(sporule.nn._parallel.DistributedGradReducer):
    """Sums the gradients of `parameters` over the ranks. With `mean`, it divides by `degree`.

    By default those are `gradients_mean` and the group's size. Under `parameter_broadcast`, making
    it gives all ranks the first one's Parameters.
    """
    def __init__(self, parameters: Sequence[sporule._core.parameter.Parameter], mean: bool | None = None, degree: SupportsIndex | None = None, fusion_type: SupportsIndex = 1, group: str = 'hccl_world_group') -> None: ...
class Dropout(sporule.nn._layers.Dropout):
    """Zeroes elements at random while training, and divides the others by the chance to keep one.

    It acts only after `set_train()`, and otherwise gives its input. Unlike in PyTorch, the first
    argument is the chance to keep an element, so pass `p` by name.

    Args:
        keep_prob: The chance to keep an element, in (0, 1]. It is used only if `p` is None.
        p: The chance to drop an element, in [0, 1).
        dtype: It has no effect, because the result has the type of the input.

    Inputs:
        x: A float tensor of any shape.

    Outputs:
        A tensor of the same shape.
    """
    def __init__(self, keep_prob: SupportsFloat = 0.5, p: SupportsFloat | None = None, dtype: _DTypeLike = _dtypes.float32) -> None: ...
class Dropout1d(sporule.nn._wrappers.Dropout1d):
    """Drops whole channels of sequences, with the chance `p`, after `set_train()`."""
    def __init__(self, p: SupportsFloat = 0.5) -> None: ...
class Dropout2d(sporule.nn._layers.Dropout2d):
    """Drops whole channels of images, with the chance `p`, after `set_train()`."""
    def __init__(self, p: SupportsFloat = 0.5) -> None: ...
class Dropout3d(sporule.nn._layers.Dropout3d, sporule.nn.Dropout2d):
    """Drops whole channels of volumes, with the chance `p`, after `set_train()`."""
    def __init__(self, p: SupportsFloat = 0.5) -> None: ...
class DynamicLossScaleUpdateCell(sporule.nn._training.DynamicLossScaleUpdateCell, sporule.nn.FixedLossScaleUpdateCell):
    """Lowers the loss scale at an overflow, and raises it after `scale_window` steps with none."""
    def __init__(self, loss_scale_value: SupportsFloat, scale_factor: SupportsFloat, scale_window: SupportsIndex) -> None: ...
class ELU(sporule.nn._activations.ELU):
    """`x` where it is positive, and `alpha * (exp(x) - 1)` elsewhere."""
    def __init__(self, alpha: SupportsFloat = 1.0) -> None: ...
class Embedding(sporule.nn._layers.Embedding):
    """Looks up a learned vector for each id.

    Args:
        vocab_size: The number of rows in the table.
        embedding_size: The length of each row.
        use_one_hot: It has no effect, because a lookup gives the same result.
        embedding_table: How the table, of shape (vocab_size, embedding_size), starts: an
            Initializer, the name of one, a number or a Tensor.
        dtype: The type of the table.
        padding_idx: A row that starts as zeros. Unlike in PyTorch, it still gets a gradient.

    Inputs:
        ids: An integer tensor of any shape. An id beyond the table raises IndexError.

    Outputs:
        A tensor of shape (*ids.shape, embedding_size).
    """
    def __init__(self, vocab_size: SupportsIndex, embedding_size: SupportsIndex, use_one_hot: bool = False, embedding_table: Any = 'normal', dtype: _DTypeLike = _dtypes.float32, padding_idx: SupportsIndex | None = None) -> None: ...
class EmbeddingLookup(sporule.nn._layers.EmbeddingLookup, sporule.nn.Embedding):
    """`Embedding`, whose rows may be scaled down to `max_norm`.

    With `sparse`, the table's gradient is a RowTensor.
    """
    def __init__(self, vocab_size: SupportsIndex, embedding_size: SupportsIndex, param_init: Any = 'normal', target: Literal['CPU', 'DEVICE'] | str = 'CPU', slice_mode: str = 'batch_slice', manual_shapes: Any = None, max_norm: SupportsFloat | None = None, sparse: bool = True, dtype: _DTypeLike = _dtypes.float32) -> None: ...
class ExponentialDecayLR(sporule.nn._schedules.ExponentialDecayLR):
    """A rate that is multiplied by `decay_rate` in every `decay_steps` steps."""
    def __init__(self, learning_rate: SupportsFloat, decay_rate: SupportsFloat, decay_steps: SupportsIndex, is_stair: bool = False) -> None: ...
from sporule.nn._metrics import F1 as F1
class FTRL(sporule.nn._optimizers.FTRL, sporule.nn.Optimizer):
    """Follow the regularised leader (McMahan et al., 2013).

    It leaves alone the rows of a sparse table that were not looked up.
    """
    def __init__(self, params: Any, initial_accum: SupportsFloat = 0.1, learning_rate: Any = 0.001, lr_power: SupportsFloat = -0.5, l1: SupportsFloat = 0.0, l2: SupportsFloat = 0.0, use_locking: bool = False, loss_scale: SupportsFloat = 1.0, weight_decay: SupportsFloat | sporule.nn._cell.Cell = 0.0) -> None: ...
from sporule.nn._activations import FastGelu as FastGelu
class Fbeta(sporule.nn._metrics.Fbeta):
    """The F-score of each class, in which recall counts `beta` times as much as precision."""
    def __init__(self, beta: SupportsFloat) -> None: ...
class FixedLossScaleUpdateCell(sporule.nn._training.FixedLossScaleUpdateCell):
    """Keeps the loss scale as it is."""
    def __init__(self, loss_scale_value: SupportsFloat) -> None: ...
class Flatten(sporule.nn._wrappers.Flatten):
    """Merges the axes from `start_dim` to `end_dim`."""
    def __init__(self, start_dim: SupportsIndex = 1, end_dim: SupportsIndex = -1) -> None: ...
from sporule.nn._derivatives import ForwardValueAndGrad as ForwardValueAndGrad
class FractionalMaxPool2d(sporule.nn._pooling.FractionalMaxPool2d):
    """The largest element of each of so many windows, which are placed at random."""
    def __init__(self, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor, output_size: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, output_ratio: Any = None, return_indices: bool = False, _random_samples: Tensor | None = None) -> None: ...
class FractionalMaxPool3d(sporule.nn._pooling.FractionalMaxPool3d, sporule.nn.FractionalMaxPool2d):
    """`FractionalMaxPool2d` over three axes."""
    def __init__(self, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor, output_size: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, output_ratio: Any = None, return_indices: bool = False, _random_samples: Tensor | None = None) -> None: ...
from sporule.nn._activations import GELU as GELU
class GLU(sporule.nn._activations.GLU):
    """`a * sigmoid(b)`, where `a` and `b` are the halves of the input along an axis."""
    def __init__(self, axis: SupportsIndex = -1) -> None: ...
class GRU(sporule.nn._recurrent.GRU):
    """Gated recurrent units."""
    def __init__(self, input_size: SupportsIndex, hidden_size: SupportsIndex, num_layers: SupportsIndex = 1, has_bias: bool = True, batch_first: bool = False, dropout: SupportsFloat = 0.0, bidirectional: bool = False, dtype: _DTypeLike = _dtypes.float32) -> None: ...
class GRUCell(sporule.nn._recurrent.GRUCell):
    """One step of `GRU`."""
    def __init__(self, input_size: SupportsIndex, hidden_size: SupportsIndex, has_bias: bool = True, dtype: _DTypeLike = _dtypes.float32) -> None: ...
class GaussianNLLLoss(sporule.nn._losses.GaussianNLLLoss, sporule.nn.LossBase):
    """Minus the log-density of the labels, under normal distributions about the logits."""
    def __init__(self, *, full: bool = False, eps: SupportsFloat = 1e-06, reduction: Literal['mean', 'sum', 'none'] | str = 'mean') -> None: ...
class GradAccumulationCell(sporule.nn._training.GradAccumulationCell):
    """The sum of the network's results for `micro_size` equal parts of the batch."""
    def __init__(self, network: sporule.nn._cell.Cell, micro_size: SupportsIndex) -> None: ...
from sporule.nn._graph_cell import GraphCell as GraphCell
class GroupNorm(sporule.nn._norms.GroupNorm):
    """Normalises each group of channels of each sample."""
    def __init__(self, num_groups: SupportsIndex, num_channels: SupportsIndex, eps: SupportsFloat = 1e-05, affine: bool = True, gamma_init: Any = 'ones', beta_init: Any = 'zeros', dtype: _DTypeLike = _dtypes.float32) -> None: ...
class HShrink(sporule.nn._activations.HShrink):
    """Replaces each element that is within `lambd` of zero with zero."""
    def __init__(self, lambd: SupportsFloat = 0.5) -> None: ...
from sporule.nn._activations import HSigmoid as HSigmoid
from sporule.nn._activations import HSwish as HSwish
class Hardtanh(sporule.nn._activations.Hardtanh):
    """The input, kept within the bounds."""
    def __init__(self, min_val: SupportsFloat = -1.0, max_val: SupportsFloat = 1.0) -> None: ...
class HausdorffDistance(sporule.nn._image_metrics.HausdorffDistance):
    """The largest distance, or a `percentile`, from a point of one surface to the other."""
    def __init__(self, distance_metric: Literal['euclidean', 'chessboard', 'taxicab'] | str = 'euclidean', percentile: SupportsFloat | None = None, directed: bool = False, crop: bool = True) -> None: ...
class HingeEmbeddingLoss(sporule.nn._margin_losses.HingeEmbeddingLoss, sporule.nn.LossBase):
    """The logit where the label is 1, and `max(0, margin - logit)` where it is -1."""
    def __init__(self, margin: SupportsFloat = 1.0, reduction: Literal['mean', 'sum', 'none'] | str = 'mean') -> None: ...
class HuberLoss(sporule.nn._losses.HuberLoss, sporule.nn.LossBase):
    """Half the square of the difference, continued as a straight line beyond `delta`."""
    def __init__(self, reduction: Literal['mean', 'sum', 'none'] | str = 'mean', delta: SupportsFloat = 1.0) -> None: ...
from sporule.nn._maths import IGamma as IGamma
from sporule.nn._wrappers import Identity as Identity
class InstanceNorm1d(sporule.nn._norms.InstanceNorm1d):
    """`InstanceNorm2d` for inputs of shape (batch, channels, length)."""
    def __init__(self, num_features: SupportsIndex, eps: SupportsFloat = 1e-05, momentum: SupportsFloat = 0.1, affine: bool = True, gamma_init: Any = 'ones', beta_init: Any = 'zeros', dtype: _DTypeLike = _dtypes.float32) -> None: ...
class InstanceNorm2d(sporule.nn._norms.InstanceNorm2d):
    """Normalises each channel of each image by its own statistics.

    Training also tracks their means, of which `momentum` weighs the new. An image of one pixel
    leaves the variance as it is.
    """
    def __init__(self, num_features: SupportsIndex, eps: SupportsFloat = 1e-05, momentum: SupportsFloat = 0.1, affine: bool = True, gamma_init: Any = 'ones', beta_init: Any = 'zeros', dtype: _DTypeLike = _dtypes.float32) -> None: ...
class InstanceNorm3d(sporule.nn._norms.InstanceNorm3d):
    """`InstanceNorm2d` for volumes."""
    def __init__(self, num_features: SupportsIndex, eps: SupportsFloat = 1e-05, momentum: SupportsFloat = 0.1, affine: bool = True, gamma_init: Any = 'ones', beta_init: Any = 'zeros', dtype: _DTypeLike = _dtypes.float32) -> None: ...
class InverseDecayLR(sporule.nn._schedules.InverseDecayLR, sporule.nn.ExponentialDecayLR):
    """The rate over `1 + decay_rate * step / decay_steps`."""
    def __init__(self, learning_rate: SupportsFloat, decay_rate: SupportsFloat, decay_steps: SupportsIndex, is_stair: bool = False) -> None: ...
from sporule.nn._derivatives import Jvp as Jvp
class KLDivLoss(sporule.nn._losses.KLDivLoss, sporule.nn.LossBase):
    """`label * (log(label) - logit)`. "batchmean" divides the sum by the size of the batch."""
    def __init__(self, reduction: Literal['mean', 'sum', 'none', 'batchmean'] | str = 'mean') -> None: ...
class L1Loss(sporule.nn._losses.L1Loss, sporule.nn.LossBase):
    """The absolute difference between the predictions and the labels, by default its mean."""
    def __init__(self, reduction: Literal['mean', 'sum', 'none'] | str | None = 'mean') -> None: ...
class L1Regularizer(sporule.nn._wrappers.L1Regularizer):
    """`scale * sum(abs(weights))`."""
    def __init__(self, scale: SupportsFloat) -> None: ...
from sporule.nn._maths import LBeta as LBeta
from sporule.nn._maths import LGamma as LGamma
class LPPool1d(sporule.nn._pooling.LPPool1d, sporule.nn.LPPool2d):
    """`LPPool2d` over one axis."""
    def __init__(self, norm_type: SupportsFloat, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, ceil_mode: bool = False) -> None: ...
class LPPool2d(sporule.nn._pooling.LPPool2d):
    """`sum(x ** norm_type) ** (1 / norm_type)` over each window."""
    def __init__(self, norm_type: SupportsFloat, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, ceil_mode: bool = False) -> None: ...
class LRN(sporule.nn._norms.LRN):
    """`x / (bias + alpha * s) ** beta`, where `s` sums the squares over nearby channels."""
    def __init__(self, depth_radius: SupportsIndex = 5, bias: SupportsFloat = 1.0, alpha: SupportsFloat = 1.0, beta: SupportsFloat = 0.5, norm_region: Literal['ACROSS_CHANNELS'] | str = 'ACROSS_CHANNELS') -> None: ...
class LSTM(sporule.nn._recurrent.LSTM):
    """Long short-term memory. Its state is a pair: the output and the memory."""
    def __init__(self, input_size: SupportsIndex, hidden_size: SupportsIndex, num_layers: SupportsIndex = 1, has_bias: bool = True, batch_first: bool = False, dropout: SupportsFloat = 0.0, bidirectional: bool = False, dtype: _DTypeLike = _dtypes.float32) -> None: ...
class LSTMCell(sporule.nn._recurrent.LSTMCell, sporule.nn.GRUCell):
    """One step of `LSTM`."""
    def __init__(self, input_size: SupportsIndex, hidden_size: SupportsIndex, has_bias: bool = True, dtype: _DTypeLike = _dtypes.float32) -> None: ...
class Lamb(sporule.nn._optimizers.Lamb, sporule.nn.AdamWeightDecay, sporule.nn.Optimizer):
    """Adam, with each step scaled to the norm of its Parameter (You et al., 2019)."""
    def __init__(self, params: Any, learning_rate: Any = 0.001, beta1: SupportsFloat = 0.9, beta2: SupportsFloat = 0.999, eps: SupportsFloat = 1e-06, weight_decay: SupportsFloat | sporule.nn._cell.Cell = 0.0) -> None: ...
class LayerNorm(sporule.nn._norms.LayerNorm):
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
    def __init__(self, normalized_shape: Sequence[SupportsIndex] | Tensor, begin_norm_axis: SupportsIndex = -1, begin_params_axis: SupportsIndex = -1, gamma_init: Any = 'ones', beta_init: Any = 'zeros', epsilon: SupportsFloat = 1e-07, dtype: _DTypeLike = _dtypes.float32) -> None: ...
class LazyAdam(sporule.nn._optimizers.LazyAdam, sporule.nn.Adam, sporule.nn.Optimizer):
    """`Adam` with `use_lazy`."""
    def __init__(self, params: Any, learning_rate: Any = 0.001, beta1: SupportsFloat = 0.9, beta2: SupportsFloat = 0.999, eps: SupportsFloat = 1e-08, use_locking: bool = False, use_nesterov: bool = False, weight_decay: SupportsFloat | sporule.nn._cell.Cell = 0.0, loss_scale: SupportsFloat = 1.0) -> None: ...
class LeakyReLU(sporule.nn._activations.LeakyReLU):
    """Scales what is negative by `alpha`."""
    def __init__(self, alpha: SupportsFloat = 0.2) -> None: ...
from sporule.nn._schedules import LearningRateSchedule as LearningRateSchedule
class Linear(sporule.nn._layers.Linear, sporule.nn.Dense):
    """`Dense`, with PyTorch's arguments."""
    def __init__(self, in_features: SupportsIndex, out_features: SupportsIndex, bias: bool = True, weight_init: Any = None, bias_init: Any = None, dtype: Any = None) -> None: ...
from sporule.nn._activations import LogSigmoid as LogSigmoid
class LogSoftmax(sporule.nn._activations.LogSoftmax):
    """The logarithm of `Softmax`."""
    def __init__(self, axis: SupportsIndex = -1) -> None: ...
from sporule.nn._metrics import Loss as Loss
class LossBase(sporule.nn._losses.LossBase):
    """The base of losses. `get_loss` applies the reduction."""
    def __init__(self, reduction: Literal['mean', 'sum', 'none'] | str | None = 'mean') -> None: ...
from sporule.nn._metrics import MAE as MAE
class MAELoss(sporule.nn._losses.MAELoss, sporule.nn.LossBase):
    """The absolute difference between the predictions and the labels, by default its mean."""
    def __init__(self, reduction: Literal['mean', 'sum', 'none'] | str | None = 'mean') -> None: ...
from sporule.nn._metrics import MSE as MSE
class MSELoss(sporule.nn._losses.MSELoss, sporule.nn.LossBase):
    """The squared difference between the predictions and the labels, by default its mean."""
    def __init__(self, reduction: Literal['mean', 'sum', 'none'] | str | None = 'mean') -> None: ...
class MSSSIM(sporule.nn._images.MSSSIM, sporule.nn.SSIM):
    """`SSIM` over scales that halve, each of which is raised to its power factor."""
    def __init__(self, max_val: SupportsFloat = 1.0, power_factors: Sequence[SupportsFloat] = (0.0448, 0.2856, 0.3001, 0.2363, 0.1333), filter_size: SupportsIndex = 11, filter_sigma: SupportsFloat = 1.5, k1: SupportsFloat = 0.01, k2: SupportsFloat = 0.03) -> None: ...
class MarginRankingLoss(sporule.nn._margin_losses.MarginRankingLoss, sporule.nn.LossBase):
    """`max(0, margin - target * (input1 - input2))`, for targets of 1 or -1."""
    def __init__(self, margin: SupportsFloat = 0.0, reduction: Literal['mean', 'sum', 'none'] | str = 'mean') -> None: ...
from sporule.nn._maths import MatDet as MatDet
from sporule.nn._maths import MatInverse as MatInverse
from sporule.nn._wrappers import MatMul as MatMul
class MaxPool1d(sporule.nn._pooling.MaxPool1d, sporule.nn.MaxPool2d):
    """`MaxPool2d` over one axis."""
    def __init__(self, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, pad_mode: Literal['valid', 'same', 'pad'] | str = 'valid', padding: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, dilation: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, return_indices: bool = False, ceil_mode: bool = False, data_format: Literal['NCHW', 'NHWC'] | str = 'NCHW') -> None: ...
class MaxPool2d(sporule.nn._pooling.MaxPool2d):
    """Takes the largest element of each window of an image.

    The stride is 1 by default. `padding`, `dilation`, `return_indices` and `ceil_mode` need
    `pad_mode="pad"`.
    """
    def __init__(self, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, pad_mode: Literal['valid', 'same', 'pad'] | str = 'valid', padding: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, dilation: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, return_indices: bool = False, ceil_mode: bool = False, data_format: Literal['NCHW', 'NHWC'] | str = 'NCHW') -> None: ...
class MaxPool3d(sporule.nn._pooling.MaxPool3d, sporule.nn.MaxPool2d):
    """`MaxPool2d` over three axes."""
    def __init__(self, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, pad_mode: Literal['valid', 'same', 'pad'] | str = 'valid', padding: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, dilation: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, return_indices: bool = False, ceil_mode: bool = False, data_format: Literal['NCHW', 'NHWC'] | str = 'NCHW') -> None: ...
class MaxUnpool1d(sporule.nn._pooling.MaxUnpool1d, sporule.nn.MaxUnpool2d):
    """`MaxUnpool2d` over one axis."""
    def __init__(self, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0) -> None: ...
class MaxUnpool2d(sporule.nn._pooling.MaxUnpool2d):
    """Puts each element back where a max pool found it, among zeros."""
    def __init__(self, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0) -> None: ...
class MaxUnpool3d(sporule.nn._pooling.MaxUnpool3d, sporule.nn.MaxUnpool2d):
    """`MaxUnpool2d` over three axes."""
    def __init__(self, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0) -> None: ...
class MeanSurfaceDistance(sporule.nn._image_metrics.MeanSurfaceDistance):
    """The mean distance from the predicted surface to the true one, or the mean of both ways."""
    def __init__(self, symmetric: bool = False, distance_metric: Literal['euclidean', 'chessboard', 'taxicab'] | str = 'euclidean') -> None: ...
from sporule.nn._metrics import Metric as Metric
from sporule.nn._activations import Mish as Mish
class Momentum(sporule.nn._optimizers.Momentum, sporule.nn.Optimizer):
    """`moment = moment * momentum + gradient`, and then `weight -= learning_rate * moment`."""
    def __init__(self, params: Any, learning_rate: Any, momentum: SupportsFloat, weight_decay: SupportsFloat | sporule.nn._cell.Cell = 0.0, loss_scale: SupportsFloat = 1.0, use_nesterov: bool = False) -> None: ...
class MultiFieldEmbeddingLookup(sporule.nn._fields.MultiFieldEmbeddingLookup, sporule.nn.EmbeddingLookup, sporule.nn.Embedding):
    """Looks up rows, weighs them, and pools those of each field. An empty field gives zeros.

    The ids, their weights and their fields are each (batch, length). "MEAN" divides by the sum of
    the weights, and "MAX" leaves out rows whose weight is zero.
    """
    def __init__(self, vocab_size: SupportsIndex, embedding_size: SupportsIndex, field_size: SupportsIndex, param_init: Any = 'normal', target: Literal['CPU', 'DEVICE'] | str = 'CPU', slice_mode: str = 'batch_slice', feature_num_list: Any = None, max_norm: SupportsFloat | None = None, sparse: bool = True, operator: Literal['SUM', 'MEAN', 'MAX'] | str = 'SUM', dtype: _DTypeLike = _dtypes.float32) -> None: ...
class MultiLabelSoftMarginLoss(sporule.nn._losses.MultiLabelSoftMarginLoss, sporule.nn.LossBase):
    """Each row's mean binary cross-entropy, from logits."""
    def __init__(self, weight: Tensor | _Number | None = None, reduction: Literal['mean', 'sum', 'none'] | str = 'mean') -> None: ...
class MultiMarginLoss(sporule.nn._margin_losses.MultiMarginLoss, sporule.nn.LossBase):
    """Each row's `max(0, margin - x[target] + x[other]) ** p`, as a mean over the classes."""
    def __init__(self, p: SupportsIndex = 1, margin: SupportsFloat = 1.0, reduction: Literal['mean', 'sum', 'none'] | str = 'mean', weight: Tensor | None = None) -> None: ...
class MultiheadAttention(sporule.nn._transformer.MultiheadAttention):
    """Scaled dot-product attention with several heads, and projections before and after it.

    A true element of a boolean mask forbids attention, and a float mask is added to the scores. A
    query that may attend to no key gives NaN.
    """
    def __init__(self, embed_dim: SupportsIndex, num_heads: SupportsIndex, dropout: SupportsFloat = 0.0, has_bias: bool = True, add_bias_kv: bool = False, add_zero_attn: bool = False, kdim: SupportsIndex | None = None, vdim: SupportsIndex | None = None, batch_first: bool = False, dtype: _DTypeLike = _dtypes.float32) -> None: ...
class MultilabelMarginLoss(sporule.nn._margin_losses.MultilabelMarginLoss, sporule.nn.LossBase):
    """The loss of `ops.MultilabelMarginLoss`, where a row of `target` lists its labels."""
    def __init__(self, reduction: Literal['mean', 'sum', 'none'] | str | None = 'mean') -> None: ...
class NLLLoss(sporule.nn._losses.NLLLoss, sporule.nn.CrossEntropyLoss, sporule.nn.LossBase):
    """The negative log-likelihood of the labels, from log-probabilities along axis 1."""
    def __init__(self, weight: Tensor | None = None, ignore_index: SupportsIndex = -100, reduction: Literal['mean', 'sum', 'none'] | str = 'mean', label_smoothing: SupportsFloat = 0.0) -> None: ...
class NaturalExpDecayLR(sporule.nn._schedules.NaturalExpDecayLR, sporule.nn.ExponentialDecayLR):
    """The rate times `exp(-decay_rate * step)`. With `is_stair`, it moves every `decay_steps`."""
    def __init__(self, learning_rate: SupportsFloat, decay_rate: SupportsFloat, decay_steps: SupportsIndex, is_stair: bool = False) -> None: ...
class Norm(sporule.nn._norms.Norm):
    """The root of the sum of the squares along some axes, by default all of them."""
    def __init__(self, axis: SupportsIndex | Sequence[SupportsIndex] | Tensor = (), keep_dims: bool = False) -> None: ...
class OcclusionSensitivity(sporule.nn._image_metrics.OcclusionSensitivity):
    """How far a class's score falls when the surroundings of each point are set to `pad_val`.

    `update` takes the network, a batch of one image, and the class. `b_box` has the first and the
    last index to try along each of the image's axes, where a negative one sets no bound.
    """
    def __init__(self, pad_val: SupportsFloat = 0.0, margin: SupportsIndex | Sequence[SupportsIndex] | Tensor = 2, n_batch: SupportsIndex = 128, b_box: Sequence[SupportsIndex] | Tensor | None = None) -> None: ...
class OneHot(sporule.nn._wrappers.OneHot):
    """A new axis of size `depth`, with `on_value` at each index."""
    def __init__(self, axis: SupportsIndex = -1, depth: SupportsIndex = 1, on_value: SupportsFloat = 1.0, off_value: SupportsFloat = 0.0, dtype: _DTypeLike = _dtypes.float32) -> None: ...
class Optimizer(sporule.nn._optimizer.Optimizer):
    """The base class. The learning rate is a number, one number for each step, or a Cell that
    is given the step. Weight decay skips the Parameters with "beta" or "gamma" in their names.

    `parameters` may be groups: dicts of "params" with their own "lr", "weight_decay" and
    "grad_centralization", and one dict of "order_params". In a group, no name is skipped.
    """
    def __init__(self, learning_rate: Any, parameters: Any, weight_decay: SupportsFloat | sporule.nn._cell.Cell = 0.0, loss_scale: SupportsFloat = 1.0) -> None: ...
class PReLU(sporule.nn._activations.PReLU):
    """Scales what is negative by a learned weight for each channel."""
    def __init__(self, channel: SupportsIndex = 1, w: Tensor | _Number | Sequence[SupportsFloat] = 0.25) -> None: ...
class PSNR(sporule.nn._images.PSNR):
    """The peak signal-to-noise ratio of each pair of images, in decibels."""
    def __init__(self, max_val: SupportsFloat = 1.0) -> None: ...
class Pad(sporule.nn._wrappers.Pad):
    """Pads with zeros or a mirror image. There is a pair of amounts for each axis."""
    def __init__(self, paddings: Sequence[Sequence[SupportsIndex] | Tensor], mode: Literal['CONSTANT', 'REFLECT', 'SYMMETRIC'] | str = 'CONSTANT') -> None: ...
from sporule.nn._wrappers import ParameterUpdate as ParameterUpdate
class Perplexity(sporule.nn._score_metrics.Perplexity):
    """One over the geometric mean of the chances, along the last axis, of the true labels."""
    def __init__(self, ignore_label: SupportsIndex | None = None) -> None: ...
class PixelShuffle(sporule.nn._wrappers.PixelShuffle):
    """Spreads channels over blocks of pixels."""
    def __init__(self, upscale_factor: SupportsIndex) -> None: ...
class PixelUnshuffle(sporule.nn._wrappers.PixelUnshuffle):
    """Gathers blocks of pixels into channels."""
    def __init__(self, downscale_factor: SupportsIndex) -> None: ...
class PoissonNLLLoss(sporule.nn._losses.PoissonNLLLoss, sporule.nn.LossBase):
    """Minus the log-chance of the target counts, from rates or, by default, their logarithms.

    `full` adds Stirling's approximation of `log(target!)`. `eps` is added inside a logarithm.
    """
    def __init__(self, log_input: bool = True, full: bool = False, eps: SupportsFloat = 1e-08, reduction: Literal['mean', 'sum', 'none'] | str = 'mean') -> None: ...
class PolynomialDecayLR(sporule.nn._schedules.PolynomialDecayLR):
    """A rate that falls as a power of the time left. `update_decay_steps` keeps adding time."""
    def __init__(self, learning_rate: SupportsFloat, end_learning_rate: SupportsFloat, decay_steps: SupportsIndex, power: SupportsFloat, update_decay_steps: bool = False) -> None: ...
class Precision(sporule.nn._metrics.Precision, sporule.nn.Fbeta):
    """For each class, the share of its predictions that are right."""
    def __init__(self, eval_type: Literal['classification'] | str = 'classification') -> None: ...
class ProximalAdagrad(sporule.nn._optimizers.ProximalAdagrad, sporule.nn.Optimizer):
    """Adagrad, followed by the shrinking for L1 and L2 penalties.

    It leaves alone the rows of a sparse table that were not looked up.
    """
    def __init__(self, params: Any, accum: SupportsFloat = 0.1, learning_rate: Any = 0.001, l1: SupportsFloat = 0.0, l2: SupportsFloat = 0.0, use_locking: bool = False, loss_scale: SupportsFloat = 1.0, weight_decay: SupportsFloat | sporule.nn._cell.Cell = 0.0) -> None: ...
from sporule.nn._losses import RMSELoss as RMSELoss
class RMSProp(sporule.nn._optimizers.RMSProp, sporule.nn.Optimizer):
    """RMSProp. The mean square starts at 1."""
    def __init__(self, params: Any, learning_rate: Any = 0.1, decay: SupportsFloat = 0.9, momentum: SupportsFloat = 0.0, epsilon: SupportsFloat = 1e-10, use_locking: bool = False, centered: bool = False, loss_scale: SupportsFloat = 1.0, weight_decay: SupportsFloat | sporule.nn._cell.Cell = 0.0) -> None: ...
class RNN(sporule.nn._recurrent.RNN):
    """Elman's recurrent layer."""
    def __init__(self, *args: Any, nonlinearity: Literal['tanh', 'relu'] | str = 'tanh', **kwargs: Any) -> None: ...
class RNNCell(sporule.nn._recurrent.RNNCell, sporule.nn.GRUCell):
    """One step of `RNN`."""
    def __init__(self, input_size: SupportsIndex, hidden_size: SupportsIndex, has_bias: bool = True, nonlinearity: Literal['tanh', 'relu'] | str = 'tanh', dtype: _DTypeLike = _dtypes.float32) -> None: ...
class ROC(sporule.nn._score_metrics.ROC):
    """The rates of false and of true positives at each threshold, and those thresholds.

    With a score for each class, each is a list with an array for each class against the rest.
    """
    def __init__(self, class_num: SupportsIndex | None = None, pos_label: SupportsIndex | None = None) -> None: ...
class RReLU(sporule.nn._activations.RReLU):
    """Scales each negative element by a random slope, whether or not the Cell is training."""
    def __init__(self, lower: SupportsFloat = 0.125, upper: SupportsFloat = 0.3333333333333333) -> None: ...
class Range(sporule.nn._maths.Range):
    """The numbers from `start` to before `limit`, as int32 or float32. A lone bound is `limit`."""
    def __init__(self, start: SupportsFloat, limit: SupportsFloat | None = None, delta: SupportsFloat = 1) -> None: ...
from sporule.nn._activations import ReLU as ReLU
from sporule.nn._activations import ReLU6 as ReLU6
class Recall(sporule.nn._metrics.Recall, sporule.nn.Precision, sporule.nn.Fbeta):
    """For each class, the share of its samples that are found."""
    def __init__(self, eval_type: Literal['classification'] | str = 'classification') -> None: ...
class ReduceLogSumExp(sporule.nn._maths.ReduceLogSumExp):
    """`log(sum(exp(x)))` along some axes, without overflow. An empty tuple means all of them."""
    def __init__(self, axis: SupportsIndex | Sequence[SupportsIndex] | Tensor, keep_dims: bool = False) -> None: ...
class ReflectionPad1d(sporule.nn._wrappers.ReflectionPad1d, sporule.nn.ReflectionPad2d):
    """Pads the last axis with a mirror image."""
    def __init__(self, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor) -> None: ...
class ReflectionPad2d(sporule.nn._wrappers.ReflectionPad2d):
    """Pads with a mirror image: left, right, top and bottom."""
    def __init__(self, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor) -> None: ...
class ReflectionPad3d(sporule.nn._wrappers.ReflectionPad3d, sporule.nn.ReflectionPad2d):
    """Pads the last three axes with a mirror image."""
    def __init__(self, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor) -> None: ...
class ReplicationPad1d(sporule.nn._wrappers.ReplicationPad1d, sporule.nn.ReplicationPad2d):
    """Pads the last axis with its edge's elements."""
    def __init__(self, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor) -> None: ...
class ReplicationPad2d(sporule.nn._wrappers.ReplicationPad2d):
    """Pads with the edge's elements: left, right, top and bottom."""
    def __init__(self, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor) -> None: ...
class ReplicationPad3d(sporule.nn._wrappers.ReplicationPad3d, sporule.nn.ReplicationPad2d):
    """Pads the last three axes with their edges' elements."""
    def __init__(self, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor) -> None: ...
from sporule.nn._wrappers import ResizeBilinear as ResizeBilinear
class RootMeanSquareDistance(sporule.nn._image_metrics.RootMeanSquareDistance, sporule.nn.MeanSurfaceDistance):
    """`MeanSurfaceDistance`, as the root of the mean of the squares."""
    def __init__(self, symmetric: bool = False, distance_metric: Literal['euclidean', 'chessboard', 'taxicab'] | str = 'euclidean') -> None: ...
class Rprop(sporule.nn._optimizers.Rprop, sporule.nn.Optimizer):
    """Steps that grow while a gradient keeps its sign, and shrink when it changes."""
    def __init__(self, params: Any, learning_rate: Any = 0.1, etas: Sequence[SupportsFloat] = (0.5, 1.2), step_sizes: Sequence[SupportsFloat] = (1e-06, 50.0), weight_decay: SupportsFloat | sporule.nn._cell.Cell = 0.0) -> None: ...
class SGD(sporule.nn._optimizers.SGD, sporule.nn.Optimizer):
    """Gradient descent. The first step's gradient is not dampened."""
    def __init__(self, params: Any, learning_rate: Any = 0.1, momentum: SupportsFloat = 0.0, dampening: SupportsFloat = 0.0, weight_decay: SupportsFloat | sporule.nn._cell.Cell = 0.0, nesterov: bool = False, loss_scale: SupportsFloat = 1.0) -> None: ...
class SSIM(sporule.nn._images.SSIM):
    """The structural similarity of each pair of images (Wang and others, 2004)."""
    def __init__(self, max_val: SupportsFloat = 1.0, filter_size: SupportsIndex = 11, filter_sigma: SupportsFloat = 1.5, k1: SupportsFloat = 0.01, k2: SupportsFloat = 0.03) -> None: ...
from sporule.nn._activations import SeLU as SeLU
from sporule.nn._containers import SequentialCell as SequentialCell
from sporule.nn._activations import SiLU as SiLU
from sporule.nn._activations import Sigmoid as Sigmoid
class SmoothL1Loss(sporule.nn._losses.SmoothL1Loss, sporule.nn.LossBase):
    """The absolute difference, made quadratic below `beta`. By default it is not reduced."""
    def __init__(self, beta: SupportsFloat = 1.0, reduction: Literal['mean', 'sum', 'none'] | str = 'none') -> None: ...
class SoftMarginLoss(sporule.nn._losses.SoftMarginLoss, sporule.nn.LossBase):
    """`log(1 + exp(-label * logit))`."""
    def __init__(self, reduction: Literal['mean', 'sum', 'none'] | str | None = 'mean') -> None: ...
class SoftShrink(sporule.nn._activations.SoftShrink):
    """Moves each element towards zero by `lambd`, and no further."""
    def __init__(self, lambd: SupportsFloat = 0.5) -> None: ...
class Softmax(sporule.nn._activations.Softmax):
    """`exp(x)`, scaled to add up to 1 along an axis."""
    def __init__(self, axis: SupportsIndex | Sequence[SupportsIndex] | Tensor = -1) -> None: ...
from sporule.nn._activations import Softmax2d as Softmax2d
class SoftmaxCrossEntropyWithLogits(sporule.nn._losses.SoftmaxCrossEntropyWithLogits, sporule.nn.LossBase):
    """The cross-entropy of a softmax over the logits. By default it is not reduced.

    With `sparse`, a label is the index of a class. Otherwise it is a distribution over the classes.
    """
    def __init__(self, sparse: bool = False, reduction: Literal['mean', 'sum', 'none'] | str | None = 'none') -> None: ...
class Softmin(sporule.nn._activations.Softmin):
    """The softmax of `-x`."""
    def __init__(self, axis: SupportsIndex | Sequence[SupportsIndex] | Tensor = -1) -> None: ...
from sporule.nn._activations import Softsign as Softsign
from sporule.nn._sparse import SparseTensorDenseMatmul as SparseTensorDenseMatmul
from sporule.nn._sparse import SparseToDense as SparseToDense
class SyncBatchNorm(sporule.nn._parallel.SyncBatchNorm):
    """Batch norm whose statistics are those of all ranks' samples.

    `process_groups` instead divides the ranks into lists that each keep their own.
    """
    def __init__(self, num_features: SupportsIndex, eps: SupportsFloat = 1e-05, momentum: SupportsFloat = 0.9, affine: bool = True, gamma_init: Any = 'ones', beta_init: Any = 'zeros', moving_mean_init: Any = 'zeros', moving_var_init: Any = 'ones', use_batch_statistics: bool | None = None, process_groups: Sequence[Sequence[SupportsIndex] | Tensor] | None = None, dtype: _DTypeLike = _dtypes.float32) -> None: ...
from sporule.nn._activations import Tanh as Tanh
from sporule.nn._activations import Tanhshrink as Tanhshrink
class Threshold(sporule.nn._activations.Threshold):
    """Replaces each element that is at most `threshold` with `value`."""
    def __init__(self, threshold: SupportsFloat, value: SupportsFloat) -> None: ...
class TimeDistributed(sporule.nn._containers.TimeDistributed):
    """Applies `layer` to each step along `time_axis`.

    With `reshape_with_axis`, the steps are merged into that axis and the layer is called once.
    """
    def __init__(self, layer: Any, time_axis: SupportsIndex, reshape_with_axis: SupportsIndex | None = None) -> None: ...
from sporule.nn._metrics import Top1CategoricalAccuracy as Top1CategoricalAccuracy
from sporule.nn._metrics import Top5CategoricalAccuracy as Top5CategoricalAccuracy
class TopKCategoricalAccuracy(sporule.nn._metrics.TopKCategoricalAccuracy):
    """The share of the samples whose class is among the best `k`."""
    def __init__(self, k: SupportsIndex) -> None: ...
class TrainOneStepCell(sporule.nn._training.TrainOneStepCell):
    """Computes the loss and its gradients, scaled by `sens`, and lets the optimizer apply them.

    Returns the loss, and with `return_grad` also the gradients by name. If it is made under
    DATA_PARALLEL, it sums the gradients over the ranks.
    """
    def __init__(self, network: sporule.nn._cell.Cell, optimizer: Any, sens: SupportsFloat | None = None, return_grad: bool = False) -> None: ...
from sporule.nn._training import TrainOneStepWithLossScaleCell as TrainOneStepWithLossScaleCell
class Transformer(sporule.nn._transformer.Transformer):
    """An encoder and a decoder."""
    def __init__(self, d_model: SupportsIndex = 512, nhead: SupportsIndex = 8, num_encoder_layers: SupportsIndex = 6, num_decoder_layers: SupportsIndex = 6, dim_feedforward: SupportsIndex = 2048, dropout: SupportsFloat = 0.1, activation: Any = 'relu', custom_encoder: sporule.nn._cell.Cell | None = None, custom_decoder: sporule.nn._cell.Cell | None = None, layer_norm_eps: SupportsFloat = 1e-05, batch_first: bool = False, norm_first: bool = False, dtype: _DTypeLike = _dtypes.float32) -> None: ...
class TransformerDecoder(sporule.nn._transformer.TransformerDecoder, sporule.nn.TransformerEncoder):
    """Copies of a decoder layer, one after another."""
    def __init__(self, decoder_layer: sporule.nn._cell.Cell, num_layers: SupportsIndex, norm: sporule.nn._cell.Cell | None = None) -> None: ...
class TransformerDecoderLayer(sporule.nn._transformer.TransformerDecoderLayer):
    """`TransformerEncoderLayer`, with attention to a memory between its two blocks."""
    def __init__(self, d_model: SupportsIndex, nhead: SupportsIndex, dim_feedforward: SupportsIndex = 2048, dropout: SupportsFloat = 0.1, activation: Any = 'relu', layer_norm_eps: SupportsFloat = 1e-05, batch_first: bool = False, norm_first: bool = False, dtype: _DTypeLike = _dtypes.float32) -> None: ...
class TransformerEncoder(sporule.nn._transformer.TransformerEncoder):
    """Copies of an encoder layer, one after another."""
    def __init__(self, encoder_layer: sporule.nn._cell.Cell, num_layers: SupportsIndex, norm: sporule.nn._cell.Cell | None = None) -> None: ...
class TransformerEncoderLayer(sporule.nn._transformer.TransformerEncoderLayer):
    """Self-attention and a feed-forward block, each with a residual and a layer norm."""
    def __init__(self, d_model: SupportsIndex, nhead: SupportsIndex, dim_feedforward: SupportsIndex = 2048, dropout: SupportsFloat = 0.1, activation: Any = 'relu', layer_norm_eps: SupportsFloat = 1e-05, batch_first: bool = False, norm_first: bool = False, dtype: _DTypeLike = _dtypes.float32) -> None: ...
from sporule.nn._wrappers import Tril as Tril
class TripletMarginLoss(sporule.nn._margin_losses.TripletMarginLoss, sporule.nn.LossBase):
    """`ops.triplet_margin_loss` as a layer. A call may give a margin of its own."""
    def __init__(self, p: SupportsFloat = 2, swap: bool = False, eps: SupportsFloat = 1e-06, reduction: Literal['mean', 'sum', 'none'] | str = 'mean', margin: Tensor | _Number = 1.0) -> None: ...
class TripletMarginWithDistanceLoss(sporule.nn._margin_losses.TripletMarginWithDistanceLoss, sporule.nn.LossBase):
    """`TripletMarginLoss` for any function of two tensors, by default the Euclidean distance."""
    def __init__(self, distance_function: Callable[..., Any] | None = None, swap: bool = False, reduction: Literal['mean', 'sum', 'none'] | str = 'mean', margin: SupportsFloat = 1.0) -> None: ...
class Unflatten(sporule.nn._wrappers.Unflatten):
    """Cuts an axis into several, of which one may have the size -1."""
    def __init__(self, axis: SupportsIndex, unflattened_size: Sequence[SupportsIndex] | Tensor) -> None: ...
class Unfold(sporule.nn._wrappers.Unfold):
    """Each window's elements as channels. Each setting is (1, down, across, 1)."""
    def __init__(self, ksizes: Sequence[SupportsIndex] | Tensor, strides: Sequence[SupportsIndex] | Tensor, rates: Sequence[SupportsIndex] | Tensor, padding: Literal['valid', 'same'] | str = 'valid') -> None: ...
from sporule.nn._wrappers import Upsample as Upsample
from sporule.nn._derivatives import Vjp as Vjp
class WarmUpLR(sporule.nn._schedules.WarmUpLR):
    """A rate that rises evenly from zero, and then stays."""
    def __init__(self, learning_rate: SupportsFloat, warmup_steps: SupportsIndex) -> None: ...
from sporule.nn._training import WithEvalCell as WithEvalCell
from sporule.nn._training import WithGradCell as WithGradCell
from sporule.nn._training import WithLossCell as WithLossCell
class ZeroPad2d(sporule.nn._wrappers.ZeroPad2d):
    """Pads with zeros: left, right, top and bottom."""
    def __init__(self, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor) -> None: ...
from sporule.nn._score_metrics import auc as auc
def cosine_decay_lr(min_lr: SupportsFloat, max_lr: SupportsFloat, total_step: SupportsIndex, step_per_epoch: SupportsIndex, decay_epoch: SupportsIndex) -> list[float]:
    """A rate that falls along half a cosine, and then stays."""
def exponential_decay_lr(learning_rate: SupportsFloat, decay_rate: SupportsFloat, total_step: SupportsIndex, step_per_epoch: SupportsIndex, decay_epoch: SupportsIndex, is_stair: bool = False) -> list[float]:
    """A rate that is multiplied by `decay_rate` in every `decay_epoch` epochs."""
from sporule.nn._activations import get_activation as get_activation
from sporule.nn._metric_names import get_metric_fn as get_metric_fn
def inverse_decay_lr(learning_rate: SupportsFloat, decay_rate: SupportsFloat, total_step: SupportsIndex, step_per_epoch: SupportsIndex, decay_epoch: SupportsIndex, is_stair: bool = False) -> list[float]:
    """The rate over `1 + decay_rate * epoch / decay_epoch`."""
from sporule.nn._metric_names import names as names
def natural_exp_decay_lr(learning_rate: SupportsFloat, decay_rate: SupportsFloat, total_step: SupportsIndex, step_per_epoch: SupportsIndex, decay_epoch: SupportsIndex, is_stair: bool = False) -> list[float]:
    """The rate times `exp(-decay_rate * epoch)`. With `is_stair`, it moves every `decay_epoch`."""
def piecewise_constant_lr(milestone: Sequence[SupportsIndex] | Tensor, learning_rates: Sequence[SupportsFloat]) -> list[float]:
    """Each rate, up to its milestone."""
def polynomial_decay_lr(learning_rate: SupportsFloat, end_learning_rate: SupportsFloat, total_step: SupportsIndex, step_per_epoch: SupportsIndex, decay_epoch: SupportsIndex, power: SupportsFloat, update_decay_epoch: bool = False) -> list[float]:
    """A rate that falls as a power of the time left. `update_decay_epoch` keeps adding time."""
from sporule.nn._metrics import rearrange_inputs as rearrange_inputs
def warmup_lr(learning_rate: SupportsFloat, total_step: SupportsIndex, step_per_epoch: SupportsIndex, warmup_epoch: SupportsIndex) -> list[float]:
    """A rate that rises evenly from zero, and then stays."""
_Loss = LossBase
from sporule import nn as _cell_
cell = _cell_
from sporule import nn as _dynamic_lr_
dynamic_lr = _dynamic_lr_
from sporule import nn as _grad_
grad = _grad_
from sporule import nn as _layer_
layer = _layer_
from sporule import nn as _learning_rate_schedule_
learning_rate_schedule = _learning_rate_schedule_
from sporule import nn as _loss_
loss = _loss_
from sporule import nn as _metrics_
metrics = _metrics_
from sporule import nn as _optim_
optim = _optim_
from . import utils as utils
from sporule import nn as _wrap_
wrap = _wrap_

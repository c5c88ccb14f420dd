# Written by `make stubs`. Do not edit.
# mypy: disable-error-code=override
"""The functions behind layers, with PyTorch's arguments."""
import builtins
from collections.abc import Callable, Sequence
from typing import Any, Literal, Self, SupportsFloat, SupportsIndex, TypeAlias
import numpy as _np
from sporule._core import dtypes as _dtypes
from sporule._core.tensor import Tensor
_DTypeLike: TypeAlias = _dtypes.Type | _np.dtype[Any] | builtins.type[Any] | str
_Number: TypeAlias = SupportsFloat | builtins.complex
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
def avg_pool1d(input: Tensor, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, ceil_mode: bool = False, count_include_pad: bool = True) -> Tensor:
    """The mean of each window. The stride is the window's size unless given."""
def avg_pool2d(input: Tensor, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, ceil_mode: bool = False, count_include_pad: bool = True, divisor_override: SupportsIndex | None = None) -> Tensor:
    """The mean of each window. The stride is the window's size unless given."""
def avg_pool3d(input: Tensor, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, ceil_mode: bool = False, count_include_pad: bool = True, divisor_override: SupportsIndex | None = None) -> Tensor:
    """The mean of each window. The stride is the window's size unless given."""
def batch_norm(input: Tensor, running_mean: Tensor | None, running_var: Tensor | None, weight: Tensor | None = None, bias: Tensor | None = None, training: bool = False, momentum: SupportsFloat = 0.1, eps: SupportsFloat = 1e-05) -> Tensor:
    """Normalises each channel. In training it moves the running statistics, if there are any."""
def binary_cross_entropy(input: Tensor, target: Tensor, weight: Tensor | None = None, reduction: Literal['mean', 'sum', 'none'] | str = 'mean') -> Tensor:
    """Binary cross-entropy, from probabilities. Each logarithm counts as at least -100."""
def binary_cross_entropy_with_logits(input: Tensor, target: Tensor, weight: Tensor | None = None, reduction: Any = 'mean', pos_weight: Tensor | None = None) -> Tensor:
    """Binary cross-entropy, from logits. `pos_weight` scales the term for true targets."""
def broadcast_to(input: Tensor, shape: Sequence[Any]) -> Tensor:
    """Repeats axes of size 1, and adds leading axes, to reach a shape. See `ops.BroadcastTo`."""
def clamp(input: Tensor | _Number, min: Tensor | _Number | None = None, max: Tensor | _Number | None = None) -> Tensor:
    """Keeps each element within the bounds, of which one may be None. A NaN bound gives NaN."""
def conv1d(input: Tensor, weight: Tensor, bias: Tensor | None = None, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor | Literal['same', 'valid'] | str = 0, dilation: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, groups: SupportsIndex = 1) -> Tensor:
    """Cross-correlation with a weight of shape (out channels, channels / groups, *window)."""
def conv2d(input: Tensor, weight: Tensor, bias: Tensor | None = None, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor | Literal['same', 'valid'] | str = 0, dilation: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, groups: SupportsIndex = 1) -> Tensor:
    """Cross-correlation with a weight of shape (out channels, channels / groups, *window)."""
def conv3d(input: Tensor, weight: Tensor, bias: Tensor | None = None, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor | Literal['same', 'valid'] | str = 0, dilation: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, groups: SupportsIndex = 1) -> Tensor:
    """Cross-correlation with a weight of shape (out channels, channels / groups, *window)."""
def conv_transpose2d(input: Tensor, weight: Tensor, bias: Tensor | None = None, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, output_padding: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, groups: SupportsIndex = 1, dilation: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1) -> Tensor:
    """The transpose of `conv2d`. The weight is (channels, out channels / groups, *window)."""
def cosine_embedding_loss(input1: Tensor, input2: Tensor, target: Tensor, margin: SupportsFloat = 0.0, reduction: Literal['mean', 'sum', 'none'] | str = 'mean') -> Tensor:
    """`1 - cosine` for a pair of rows whose target is 1, and `max(0, cosine - margin)` for -1."""
def cross_entropy(input: Tensor, target: Tensor, weight: Tensor | None = None, ignore_index: SupportsIndex = -100, reduction: Literal['mean', 'sum', 'none'] | str = 'mean', label_smoothing: SupportsFloat = 0.0) -> Tensor:
    """From logits along axis 1. A target is the number of a class, or a distribution."""
def dropout(input: Tensor, p: SupportsFloat = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """Zeroes each element with the chance `p`, and divides the others by `1 - p`."""
def dropout2d(input: Tensor, p: SupportsFloat = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """`dropout` of whole channels, which are on the second of three or four axes."""
def elu(input: Tensor, alpha: SupportsFloat = 1.0, inplace: bool = False) -> Tensor:
    """`x` where it is positive, and `alpha * (exp(x) - 1)` elsewhere."""
def elu_(input: Tensor, alpha: SupportsFloat = 1.0) -> Tensor:
    """`elu`, in place."""
def embedding(input: Tensor, weight: Tensor, padding_idx: SupportsIndex | None = None, max_norm: SupportsFloat | None = None, norm_type: SupportsFloat = 2.0, scale_grad_by_freq: bool = False) -> Tensor:
    """The row of `weight` for each id in `input`.

    The row `padding_idx` gets no gradient. With `max_norm`, each row that is read is first scaled
    down to that norm, in `weight` itself. `scale_grad_by_freq` divides a row's gradient by how
    often `input` names it.
    """
def flatten(input: Tensor, start_dim: SupportsIndex = 0, end_dim: SupportsIndex = -1) -> Tensor:
    """Merges the axes from `start_dim` to `end_dim`, by default all."""
def fold(input: Tensor, output_size: Sequence[SupportsIndex] | Tensor | SupportsIndex, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor, dilation: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1) -> Tensor:
    """The transpose of `unfold`: adds each column into its window of an image of `output_size`."""
def gelu(input: Tensor, approximate: Literal['none', 'tanh'] | str = 'none') -> Tensor:
    """`input` times the normal distribution function, exact or approximated by tanh."""
def glu(input: Tensor, dim: SupportsIndex = -1) -> Tensor:
    """`a * sigmoid(b)`, where `a` and `b` are the halves of the input along `dim`."""
def grid_sample(input: Tensor, grid: Tensor, mode: Literal['bilinear', 'nearest'] | str = 'bilinear', padding_mode: Literal['zeros', 'border', 'reflection'] | str = 'zeros', align_corners: bool | None = False) -> Tensor:
    """Reads an image or a volume at the grid's points, which run from -1 to 1 across it."""
def group_norm(input: Tensor, num_groups: SupportsIndex, weight: Tensor | None = None, bias: Tensor | None = None, eps: SupportsFloat = 1e-05) -> Tensor:
    """Normalises each group of channels of each sample."""
def hardshrink(input: Tensor, lambd: SupportsFloat = 0.5) -> Tensor:
    """Replaces each element that is within `lambd` of zero with zero."""
def hardtanh(input: Tensor, min_val: SupportsFloat = -1.0, max_val: SupportsFloat = 1.0, inplace: bool = False) -> Tensor:
    """The input, kept within the bounds."""
def hardtanh_(input: Tensor, min_val: SupportsFloat = -1, max_val: SupportsFloat = 1) -> Tensor:
    """`hardtanh`, in place."""
def inplace_silu(input: Tensor) -> Tensor:
    """`silu`, in place."""
def interpolate(input: Tensor, size: Any = None, scale_factor: SupportsFloat | Sequence[SupportsFloat] | None = None, mode: Literal['nearest', 'nearest-exact', 'linear', 'bilinear', 'bicubic', 'trilinear', 'area'] | str = 'nearest', align_corners: bool | None = None, recompute_scale_factor: bool | None = None) -> Tensor:
    """Resizes the axes after the first two, to a size or by a factor. "bicubic" is PyTorch's."""
def kl_div(input: Tensor, target: Tensor, reduction: Literal['mean', 'sum', 'none', 'batchmean'] | str = 'mean', log_target: bool = False) -> Tensor:
    """`target * (log(target) - input)`. With `log_target`, the target is given as its logarithm."""
def l1_loss(input: Tensor, target: Tensor, reduction: Any = 'mean') -> Tensor:
    """The size of the difference, in the common dtype of the two."""
def layer_norm(input: Tensor, normalized_shape: Sequence[SupportsIndex] | Tensor | SupportsIndex, weight: Tensor | None = None, bias: Tensor | None = None, eps: SupportsFloat = 1e-05) -> Tensor:
    """Normalises over the last axes, which have this shape."""
def leaky_relu(input: Tensor, negative_slope: SupportsFloat = 0.01) -> Tensor:
    """Scales what is negative by `negative_slope`."""
def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`input @ weight.T + bias`. The weight may be a vector, and the bias broadcasts."""
def log_softmax(input: Tensor, dim: SupportsIndex | None = None, *, dtype: Any = None) -> Tensor:
    """The logarithm of `softmax`, without overflow."""
def logsigmoid(input: Tensor) -> Tensor:
    """`log(sigmoid(x))`."""
def max_pool2d(input: Tensor, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, dilation: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, ceil_mode: bool = False, return_indices: bool = False) -> Any:
    """The largest element of each window. The stride is the window's size unless given."""
def max_unpool2d(x: Tensor = ..., indices: Tensor = ..., kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor = ..., stride: SupportsIndex | Sequence[SupportsIndex] | Tensor | None = None, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, output_size: Sequence[SupportsIndex] | Tensor | None = None, *, input: Tensor = ...) -> Tensor:
    """Puts each element where a max pool found it, among zeros."""
def mish(input: Tensor) -> Tensor:
    """`x * tanh(softplus(x))`."""
def mse_loss(input: Tensor, target: Tensor, reduction: Any = 'mean') -> Tensor:
    """The square of the difference, in the common dtype of the two."""
def nll_loss(input: Tensor, target: Tensor, weight: Tensor | None = None, ignore_index: SupportsIndex = -100, reduction: Any = 'mean') -> Tensor:
    """Minus each target's log-probability. A mean is over the weights of the targets."""
def norm_ext(input: Tensor, p: Any = 'fro', dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Tensor:
    """The `p`-norm of the elements along some axes, or with "nuc", the nuclear norm of matrices."""
def normalize(input: Tensor, p: SupportsFloat = 2.0, dim: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, eps: SupportsFloat = 1e-12) -> Tensor:
    """Divides each vector along `dim` by its `p`-norm, or by `eps` if that is larger."""
def one_hot(tensor: Tensor, num_classes: SupportsIndex = -1) -> Tensor:
    """For each class, an int64 vector that marks it. By default the largest class is the last."""
def pad(input: Tensor, pad: Any, mode: str = 'constant', value: Any = None) -> Tensor:
    """Pads the last axes, with a pair of amounts for each, from the last. A negative one crops."""
def pixel_shuffle(input: Tensor, upscale_factor: SupportsIndex) -> Tensor:
    """Spreads channels over blocks of pixels. The place in the block is the inner part of each."""
def prelu(input: Tensor, weight: Tensor) -> Tensor:
    """Scales what is negative by a weight, which is one number or one for each channel."""
def relu(input: Tensor, inplace: bool = False) -> Tensor:
    """`max(x, 0)`."""
def relu6(input: Tensor, inplace: bool = False) -> Tensor:
    """The input, kept within [0, 6]."""
def relu_(input: Tensor) -> Tensor:
    """`relu`, in place."""
def selu(input: Tensor) -> Tensor:
    """The scaled exponential unit of Klambauer et al., 2017."""
def sigmoid_(input: Tensor) -> Tensor:
    """`sigmoid`, in place."""
def silu(input: Tensor, inplace: bool = False) -> Tensor:
    """`x * sigmoid(x)`."""
def smooth_l1_loss(input: Tensor, target: Tensor, reduction: Any = 'mean', beta: SupportsFloat = 1.0) -> Tensor:
    """The size of the difference, rounded off to a parabola within `beta`."""
def soft_margin_loss(input: Tensor, target: Tensor, reduction: Any = 'mean') -> Tensor:
    """`log(1 + exp(-target * input))`."""
def softmax(input: Tensor, dim: SupportsIndex | None = None, dtype: Any = None) -> Tensor:
    """`exp(x)` in the type `dtype`, scaled to sum to 1 along `dim`.

    By default `dim` is 0 for a rank of 0, 1 or 3, and 1 for any other.
    """
def softplus(input: Tensor, beta: SupportsFloat = 1, threshold: SupportsFloat = 20) -> Tensor:
    """`log(1 + exp(beta * x)) / beta`, or just `x` where `beta * x` is above the threshold."""
def softshrink(input: Tensor, lambd: SupportsFloat = 0.5) -> Tensor:
    """Moves each element towards zero by `lambd`, and no further."""
def threshold(input: Tensor, threshold: SupportsFloat, value: SupportsFloat, inplace: bool = False) -> Tensor:
    """Replaces each element that is at most `threshold` with `value`."""
def threshold_(input: Tensor, threshold: SupportsFloat, value: SupportsFloat) -> Tensor:
    """`threshold`, in place."""
def unfold(input: Tensor, kernel_size: SupportsIndex | Sequence[SupportsIndex] | Tensor, dilation: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1, padding: SupportsIndex | Sequence[SupportsIndex] | Tensor = 0, stride: SupportsIndex | Sequence[SupportsIndex] | Tensor = 1) -> Tensor:
    """Each window as a column: (batch, channels x places in the window, windows)."""
def upsample(input: Tensor, size: Any = None, scale_factor: Any = None, mode: Literal['nearest', 'nearest-exact', 'linear', 'bilinear', 'bicubic', 'trilinear', 'area'] | str = 'nearest', align_corners: bool | None = None) -> Tensor:
    """An older name of `interpolate`."""
def elu_ext(input: Tensor, alpha: SupportsFloat = 1.0, inplace: bool = False) -> Tensor:
    """`x` where it is positive, and `alpha * (exp(x) - 1)` elsewhere."""
def hardsigmoid(input: Tensor) -> Tensor:
    """`relu6(x + 3) / 6`."""
def hardswish(input: Tensor) -> Tensor:
    """`x * relu6(x + 3) / 6`."""
def inplace_elu(input: Tensor, alpha: SupportsFloat = 1.0) -> Tensor:
    """`elu`, in place."""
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
def silu_func(input: Tensor) -> Tensor:
    """`x * sigmoid(x)`."""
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

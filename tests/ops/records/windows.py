"""Convolutions, pools and folds under PyTorch's arguments, and their neighbours."""

import numpy as np

from . import FLOATS, NUMBERS, ROUGH, Bad, Sample, positions, positive, record
from .convolution import convolve, correlate, padded_pool, pair, taps, transposed, windows
from .images import binned, cubic, resize

F = "mint.nn.functional."
IMAGE, VOLUME = [2, 4, 5, 6], [1, 2, 3, 4, 5]


def conv2d(x, w, bias=None, stride=1, padding=0, dilation=1, groups=1):
    if x.ndim == 3:
        return conv2d(x[None], w, bias, stride, padding, dilation, groups)[0]
    sides = ("same", 0) if padding == "same" else ("pad", np.repeat(pair(padding), 2))
    y = convolve(x, w, len(w), w.shape[2:], *sides, groups, stride=stride, dilation=dilation)
    return y if bias is None else y + bias[:, None, None]


def conv_transpose2d(x, w, bias, stride=1, padding=0, output_padding=0, groups=1, dilation=1):
    reach = (pair(w.shape[2:]) - 1) * pair(dilation) + 1
    sizes = (pair(x.shape) - 1) * pair(stride) + reach - 2 * pair(padding) + pair(output_padding)

    def forward(y):
        return conv2d(y, w, None, stride, padding, dilation, groups)[
            ..., : x.shape[2], : x.shape[3]
        ]

    return transposed(forward, x, (len(x), len(bias), *sizes)) + bias[:, None, None]


record(
    F + "conv2d",
    conv2d,
    [
        Sample(IMAGE, [6, 2, 2, 3], [6], stride=2, padding=(1, 2), groups=2),
        Sample([2, 5, 4], [3, 2, 2, 2], padding="same", dilation=(1, 2)),
    ],
    NUMBERS,
    "mint.conv2d",
    [Bad(ValueError, "stride same", IMAGE, [3, 4, 2, 2], stride=2, padding="same")],
    **ROUGH,
)
record(
    "mint.conv_tbc",
    lambda x, w, b, pad: correlate(x.transpose(1, 2, 0), w.T, pad=pad).transpose(2, 0, 1) + b,
    [Sample([5, 2, 3], [2, 3, 4], [4], pad=1)],
    NUMBERS,
    **ROUGH,
)
record(F + "conv3d", correlate, [Sample(VOLUME, [2, 2, 2, 2, 2], padding=1)], NUMBERS, **ROUGH)
record(
    "conv_transpose2d",
    conv_transpose2d,
    [
        Sample([1, 4, 2, 3], [4, 1, 3, 2], [2], stride=2, padding=1, output_padding=1, groups=2),
        Sample([1, 1, 2, 2], [1, 2, 2, 2], [2], output_padding=(1, 0), dilation=2),
    ],
    NUMBERS,
    F + "conv_transpose2d",
    [Bad(ValueError, "output_padding stride", IMAGE, [4, 1, 2, 2], output_padding=1)],
    **ROUGH,
)
record(
    F + "avg_pool2d",
    lambda x, kernel_size, padding: taps(x, [(padding,) * 2] * 2, 0, *[kernel_size] * 2).mean(0),
    [Sample(IMAGE, kernel_size=2, padding=1)],
    FLOATS,
    bad=[Bad(ValueError, "divisor_override", IMAGE, 2, divisor_override=0)],
    **ROUGH,
)
record(
    F + "max_pool2d",
    lambda x, size, **options: padded_pool(x, size, size, "pad", **options),
    [Sample(IMAGE, 2, ceil_mode=True)],
    NUMBERS,
    edges=(),
)
for rank in (1, 2):
    record(
        f"lp_pool{rank}d",
        lambda x, p, size: (
            (windows(x**p, (size,) * (x.ndim - 2), size))
            .sum(tuple(range(2 - x.ndim, 0)))
            .__pow__(1 / p)
        ),
        [Sample(positive(IMAGE[: rank + 2]), 3, 2)],
        FLOATS,
        bad=[Bad(ValueError, "norm_type zero", IMAGE[: rank + 2], 0, 2)],
        **ROUGH,
    )
record(
    "AdaptiveAvgPool3D",
    lambda x, output_size: binned(np.mean, x, output_size),
    [Sample(VOLUME, output_size=(2, 2, 1))],
    FLOATS,
    **ROUGH,
)
record(
    "AdaptiveMaxPool2D",
    lambda x, output_size: padded_pool(x, 2, 2, "pad", return_indices=True),
    [Sample([1, 2, 4, 6], output_size=(2, 3))],
    NUMBERS,
    edges=(),
)


def columns(x, kernel_size, dilation=1, padding=0, stride=1):
    seen = taps(x, np.repeat(pair(padding), 2).reshape(2, 2), 0, kernel_size, stride, dilation)
    return np.moveaxis(seen, 0, 2).reshape(*x.shape[:2], len(seen), -1)


def fold(x, sizes, *window):
    shape = len(x), x.shape[1] // pair(window[0]).prod(), *sizes
    return transposed(lambda y: columns(y, *window).reshape(x.shape), x, shape)


def col2im(x, *others):
    return fold(x.reshape(len(x), -1, x.shape[3]), *others)


record(
    "fold",
    fold,
    [Sample([2, 8, 9], (4, 5), 2, (1, 2), 1, 2)],
    FLOATS,
    f".fold {F}fold",
    [Bad(ValueError, "input shape", [1, 4, 5], (3, 3), 2)],
    **ROUGH,
)
record("col2im", col2im, [Sample([1, 2, 4, 4], (3, 3), 2, 1, 0, 1)], FLOATS, ".col2im", **ROUGH)
record(
    "Col2Im",
    lambda x, sizes, kernel_size: col2im(x, sizes, kernel_size),
    [Sample([1, 2, 4, 4], (3, 3), kernel_size=2)],
    FLOATS,
    **ROUGH,
)
record(
    "Im2Col",
    lambda x, ksizes, strides, pads: columns(x, ksizes, 1, pads, strides),
    [Sample(IMAGE, ksizes=(2, 3), strides=2, pads=(1, 0))],
    NUMBERS,
)
record(
    F + "unfold",
    lambda x, size: columns(x[None], size).reshape(len(x) * size**2, -1),
    [Sample([2, 3, 4], 2)],
    NUMBERS,
    ".unfold",
)


def unpool(x, places, sizes):
    result = np.zeros((*x.shape[:2], np.prod(sizes)), x.dtype)
    np.put_along_axis(result, *(y.reshape(*x.shape[:2], -1) for y in (places, x)), 2)
    return result.reshape(*x.shape[:2], *sizes)


for rank in (1, 2, 3):
    shape = [1, 2, *[2] * rank]
    places = np.arange(2 ** (rank + 1))[::-1].reshape(shape) % 4**rank
    record(
        f"max_unpool{rank}d",
        lambda x, at, size, output_size: unpool(x, at, output_size),
        [Sample(shape, places, 2, output_size=(5,) * rank)],
        NUMBERS,
        bad=[
            Bad(ValueError, "output_size stride", shape, places, 2, output_size=(9,) * rank),
            Bad(IndexError, "index", shape, places + 64, 2),
        ],
    )
record(
    "MaxUnpool3D",
    lambda x, at, ksize: unpool(x, at, (4, 4, 4)),
    [Sample(shape, places, ksize=2)],
    NUMBERS,
)
record(
    "MaxUnpool2D",
    lambda x, at, **_: np.moveaxis(unpool(*(np.moveaxis(y, 3, 1) for y in (x, at)), (4, 2)), 1, 3),
    [Sample([1, 2, 1, 3], np.arange(6).reshape(1, 2, 1, 3), ksize=2, data_format="NHWC")],
    NUMBERS,
)


def bicubic(x, size, mode):
    for axis, count in enumerate(size, 2):
        length = x.shape[axis]
        at, near = (np.arange(count) + 0.5) * length / count - 0.5, np.arange(-2, length + 2)
        distances = at[:, None] - near
        weights = np.where(abs(distances) < 2, cubic(distances, -0.75), 0)
        x = np.moveaxis(np.tensordot(weights, x.take(near, axis, mode="clip"), (1, axis)), 0, axis)
    return x


SMALL = [1, 2, 3, 4]
record(
    F + "interpolate",
    bicubic,
    [Sample(SMALL, (5, 3), mode="bicubic")],
    FLOATS,
    F + "upsample",
    **ROUGH,
)
record(
    "ResizeBicubic",
    lambda x, size, **options: resize("cubic", x, size, **options),
    [Sample(SMALL, (5, 3), align_corners=True)],
    FLOATS,
    **ROUGH,
)
record(
    "UpsampleNearest3D",
    lambda x, *_: x.repeat(2, 2).repeat(3, 4),
    [Sample(VOLUME, (6, 4, 15)), Sample(VOLUME, None, (2.0, 1.0, 3.0))],
    bad=[Bad(ValueError, "output_size scales", VOLUME)],
)
record(
    "UpsampleTrilinear3D",
    lambda x, size: resize("linear", x, size, half_pixel_centers=True),
    [Sample(VOLUME, (4, 3, 6))],
    FLOATS,
    **ROUGH,
)
record(
    "pixel_unshuffle",
    lambda x, n: np.stack([x[:, i::n, j::n] for i, j in np.ndindex(n, n)], 1).reshape(-1, 2, 3),
    [Sample([3, 4, 6], 2)],
    bad=[Bad(ValueError, "height multiple", [1, 3, 4], 2)],
)
SHUFFLED = [0, 3, 1, 4, 2, 5]
record("ChannelShuffle", lambda x, group: x[:, SHUFFLED], [Sample([2, 6, 3], group=2)])
record("channel_shuffle", lambda x, groups: x[:, SHUFFLED], [Sample([2, 6, 3], 2)])
record(
    "BatchToSpace",
    lambda x, **_: x.reshape(2, 2, 1, 2, 3).transpose(2, 3, 0, 4, 1).reshape(1, 1, 4, 6)[:, :, 1:],
    [Sample([4, 1, 2, 3], block_size=2, crops=((1, 0), (0, 0)))],
)
record(
    "mirror_pad",
    lambda x, sides, mode: np.pad(x, sides, mode.lower()),
    [Sample([3, 4], ((1, 0), (2, 2)), "SYMMETRIC")],
    edges=(),
)
record(
    "bidense",
    lambda a, b, w, bias: np.einsum("ni,oij,nj->no", a, w, b) + bias,
    [Sample([2, 3], [2, 4], [5, 3, 4], [5])],
    NUMBERS,
    **ROUGH,
)
record(
    F + "linear",
    lambda x, w, bias: x @ w.T + bias,
    [Sample([2, 3], [4, 3], [4]), Sample([2, 3], [3], [])],
    NUMBERS,
    **ROUGH,
)
record(
    F + "one_hot",
    lambda x, count=None: np.eye(count or x.max() + 1, dtype=np.int64)[x],
    [Sample(positions((2, 3), 4), 5), Sample(positions((5,), 3))],
    bad=[Bad(IndexError, "class", np.int32([3]), 3)],
)
IDS = positions((2, 3), 5)
record(
    "embedding",
    lambda ids, table, **_: table[ids],
    [
        Sample(IDS, [5, 3], padding_idx=-1, max_norm=100.0, scale_grad_by_freq=True),
        Sample(IDS, [5, 3]),
    ],
    FLOATS,
    F + "embedding",
    [Bad(ValueError, "weight matrix", IDS, [5]), Bad(IndexError, "-1", np.int32([-1]), [5, 3])],
    differentiable=False,
    edges=(),
)

import itertools

import numpy as np

from . import NUMBERS, ROUGH, Bad, Draw, Sample, record


def pair(setting):
    return np.broadcast_to(setting, 2) if np.ndim(setting) == 0 else np.array(setting[-2:])


def same_padding(sizes, kernel, stride, dilation=1):
    reach = (pair(kernel) - 1) * pair(dilation) + 1
    total = np.maximum(reach - 1 - (np.array(sizes) - 1) % pair(stride), 0)
    return np.transpose([total // 2, total - total // 2])


def taps(x, padding, fill, kernel, stride, dilation=1):
    """What each tap of the kernel sees, stacked on a new first axis."""
    x = np.pad(x, [(0, 0), (0, 0), *padding], constant_values=np.array(fill, x.dtype))
    (down, across), spread = pair(stride), pair(dilation)
    height, width = x.shape[2:] - (pair(kernel) - 1) * spread
    corners = itertools.product(*(np.arange(n) * step for n, step in zip(pair(kernel), spread)))
    return np.stack([x[..., i : i + height : down, j : j + width : across] for i, j in corners])


def either_format(reference):
    def in_format(*images, data_format="NCHW", **attributes):
        if data_format == "NCHW":
            return reference(*images, **attributes)
        return np.moveaxis(reference(*(np.moveaxis(x, 3, 1) for x in images), **attributes), 1, 3)

    return in_format


def convolve(x, w, out_channel, kernel_size, pad_mode="valid", pad=0, group=1, **steps):
    window = kernel_size, steps.get("stride", 1), steps.get("dilation", 1)
    sides = np.broadcast_to(pad, 4).reshape(2, 2)
    seen = taps(x, same_padding(x.shape[2:], *window) if pad_mode == "same" else sides, 0, *window)
    groups = zip(np.split(seen, group, 2), np.split(w.reshape(*w.shape[:2], len(seen)), group))
    return np.concatenate([np.einsum("tnchw,oct->nohw", *parts) for parts in groups], 1)


def lowest(x):
    return -np.inf if x.dtype == float else np.iinfo(x.dtype).min


def pool(x, kernel_size=1, strides=1, pad_mode="valid"):
    sides = same_padding(x.shape[2:], kernel_size, strides) * (pad_mode == "same")
    return taps(x, sides, lowest(x), kernel_size, strides).max(0)


def padded_pool(x, kernel_size, stride, pad_mode, padding=0, dilation=1, **flags):
    sizes, before, step = np.array(x.shape[2:]), pair(padding), pair(stride)
    reach = (pair(kernel_size) - 1) * pair(dilation) + 1
    last = (np.ceil if flags.get("ceil_mode") else np.floor)((sizes + 2 * before - reach) / step)
    last = last.astype(int) - (last * step >= sizes + before)
    sides = np.transpose([before, np.maximum(last * step + reach - sizes - before, 0)])
    values = taps(x, sides, lowest(x), kernel_size, stride, dilation)
    if not flags.get("return_indices"):
        return values.max(0)
    numbers = np.broadcast_to(np.arange(sizes.prod()).reshape(sizes), x.shape)
    places = taps(numbers, sides, -1, kernel_size, stride, dilation)
    wins = ((values == values.max(0)) | (values != values)) & (places >= 0)
    return values.max(0), np.take_along_axis(places, wins.argmax(0)[None], 0)[0]


def layer(image, weight, **attributes):
    kernel = weight[1:3] if attributes.get("data_format") == "NHWC" else weight[2:]
    return Sample(image, weight, out_channel=weight[0], kernel_size=tuple(kernel), **attributes)


IMAGE, WEIGHT = [1, 2, 4, 4], [3, 2, 3, 3]
FITTING = {"out_channel": 3, "kernel_size": 3}

record(
    "Conv2D",
    either_format(convolve),
    [
        layer([2, 3, 8, 9], [5, 3, 3, 2], pad_mode="same", stride=2),
        layer([2, 4, 7, 9], [6, 2, 2, 3], pad_mode="pad", pad=(1, 0, 2, 3), group=2, dilation=2),
        layer([1, 3, 9, 8], [3, 1, 3, 3], stride=(3, 1), dilation=(1, 2), group=3),
        layer([2, 19, 7, 6], [19, 1, 3, 2], pad_mode="same", group=19),
        layer(
            [2, 7, 6, 19], [19, 3, 3, 1], pad_mode="same", stride=2, group=19, data_format="NHWC"
        ),
        layer([2, 6, 5, 3], [4, 3, 2, 3], pad_mode="same", data_format="NHWC"),
        layer([2, 3, 5, 5], [4, 3, 1, 1], stride=(1, 1, 3, 3)),
        layer([0, 2, 4, 4], WEIGHT),
        layer([3, 17, 19, 21], [35, 17, 3, 3], pad_mode="pad", pad=1),
    ],
    NUMBERS,
    bad=[
        Bad(ValueError, "channels (1, 5, 4, 4)", [1, 5, 4, 4], WEIGHT, **FITTING),
        Bad(ValueError, "window (3, 3) (2, 4)", [1, 2, 2, 4], WEIGHT, **FITTING),
        Bad(ValueError, "rank 4", [2, 4, 4], WEIGHT, **FITTING),
        Bad(ValueError, "kernel_size (3, 2, 2, 2)", IMAGE, [3, 2, 2, 2], **FITTING),
        Bad(ValueError, "pad pad_mode", IMAGE, WEIGHT, **FITTING, pad=1),
        Bad(ValueError, "stride positive", IMAGE, WEIGHT, **FITTING, stride=0),
        Bad(ValueError, "out_channel group", IMAGE, WEIGHT, **FITTING, group=2),
        Bad(TypeError, "float32 float64", IMAGE, Draw(WEIGHT, dtype=np.float64), **FITTING),
    ],
    cancels=True,
)
record(
    "MaxPool",
    either_format(pool),
    [
        Sample([2, 3, 8, 9], kernel_size=3, strides=2, pad_mode="same"),
        Sample([2, 3, 7, 9], kernel_size=(2, 3), strides=(3, 1)),
        Sample([2, 6, 5, 3], kernel_size=2, data_format="NHWC"),
        Sample(IMAGE),
        Sample([0, 2, 4, 4], kernel_size=2),
        Sample([3, 17, 39, 41], kernel_size=2, strides=2),
    ],
    NUMBERS,
    bad=[
        Bad(ValueError, "window (5, 5) (4, 4)", IMAGE, kernel_size=5),
        Bad(ValueError, "rank 4", [4, 4]),
        Bad(ValueError, "strides positive", IMAGE, strides=0),
        Bad(ValueError, "pad_mode 'pad'", IMAGE, pad_mode="pad"),
    ],
)
PADDED = {"kernel_size": 3, "stride": 2, "pad_mode": "pad"}
record(
    "nn.MaxPool2d",
    padded_pool,
    [
        Sample([2, 3, 8, 9], **PADDED, padding=1, ceil_mode=True, return_indices=True),
        Sample([1, 2, 8, 9], **PADDED, padding=(1, 0), dilation=2),
        Sample([1, 2, 5, 6], kernel_size=2, stride=3, pad_mode="pad", padding=1, ceil_mode=True),
        Sample([1, 2, 2, 6], **PADDED, ceil_mode=True),
    ],
    NUMBERS,
    bad=[Bad(ValueError, "padding half", IMAGE, **PADDED, padding=2)],
)
record(
    "max_pool2d",
    lambda x, size, stride=None, **rest: padded_pool(x, size, stride or size, "pad", **rest),
    [Sample([2, 3, 8, 9], 3, 2, padding=1), Sample([1, 2, 5, 6], 2, ceil_mode=True)],
    NUMBERS,
)


def windows(x, kernel, stride=1, padding=0, fill=0):
    """(N, C, *positions, *taps), over any number of axes."""
    axes = range(2, x.ndim)
    kernel, stride, padding = (np.broadcast_to(n, len(axes)) for n in (kernel, stride, padding))
    x = np.pad(x, [(0, 0)] * 2 + [(n, n) for n in padding], constant_values=fill)
    seen = np.lib.stride_tricks.sliding_window_view(x, kernel, axes)
    return seen[:, :, *(slice(None, None, n) for n in stride)]


def correlate(x, w, bias=None, stride=1, pad=0, padding=0, **options):
    seen, rank = windows(x, w.shape[2:], stride, pad or padding), x.ndim - 2
    result = np.tensordot(seen, w, ([1, *range(-rank, 0)], [1, *range(-rank, 0)]))
    return np.moveaxis(result if bias is None else result + bias, -1, 1)


def transposed(forward, grad, shape):
    """The transpose of a linear function, from what it does to each unit vector."""
    units = np.eye(np.prod(shape), dtype=grad.dtype).reshape(-1, *shape)
    return np.array([(forward(unit) * grad).sum(dtype=grad.dtype) for unit in units]).reshape(shape)


STEPPED = {"stride": 2, "pad_mode": "pad"}
VOLUME, CUBE = [2, 2, 4, 5, 3], [3, 2, 2, 3, 3]
record("Conv3D", correlate, [layer(VOLUME, CUBE, **STEPPED, pad=1)], NUMBERS, **ROUGH)
for rank in (1, 2, 3):
    samples = [Sample(VOLUME[: rank + 2], CUBE[: rank + 2], [3], **STEPPED, padding=1)]
    record(f"conv{rank}d", correlate, samples, NUMBERS, **ROUGH)
record(
    "Conv2DTranspose",
    lambda grad, w, shape, **options: transposed(lambda x: convolve(x, w, **options), grad, shape),
    [
        Sample(
            [2, 4, 3, 2],
            [4, 1, 3, 3],
            (2, 2, 5, 4),
            out_channel=4,
            kernel_size=3,
            pad_mode="same",
            stride=2,
            group=2,
        ),
        Sample([1, 3, 2, 2], WEIGHT, tuple(IMAGE), **FITTING),
    ],
    NUMBERS,
    bad=[Bad(ValueError, "shape", [1, 3, 3, 2], WEIGHT, tuple(IMAGE), **FITTING)],
    **ROUGH,
)
record(
    "conv3d_transpose",
    lambda grad, w, stride: transposed(
        lambda x: correlate(x, w, stride=stride), grad, (1, 2, 4, 5, 5)
    ),
    [Sample([1, 3, 2, 2, 2], CUBE, stride=2)],
    NUMBERS,
    **ROUGH,
)
record(
    "Conv3DTranspose",
    lambda grad, w, **options: transposed(
        lambda x: correlate(x, w, **options), grad, (1, 2, 3, 4, 4)
    ),
    [
        Sample(
            [1, 3, 2, 2, 2],
            CUBE,
            in_channel=3,
            out_channel=2,
            kernel_size=(2, 3, 3),
            **STEPPED,
            pad=1,
            output_padding=1,
        )
    ],
    NUMBERS,
    **ROUGH,
)
record(
    "_ops.neural.convolution._convolve_transposed",
    lambda grad, w, *_: transposed(lambda x: correlate(x, w, stride=2, pad=1), grad, (1, 2, 6)),
    [Sample([1, 3, 3], [3, 2, 3], 2, "pad", 1, 1, 1, 1)],
    NUMBERS,
    **ROUGH,
)
record(
    "ops.operations._grad_ops.Conv2DBackpropFilter",
    lambda grad, x, shape, **options: transposed(lambda w: convolve(x, w, **options), grad, shape),
    [Sample([1, 3, 2, 2], IMAGE, tuple(WEIGHT), **FITTING)],
    NUMBERS,
    **ROUGH,
)

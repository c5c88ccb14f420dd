import functools

import numpy as np
from scipy import ndimage

from . import (
    ALL,
    FLOATS,
    NUMBERS,
    ROUGH,
    Bad,
    Draw,
    Sample,
    record,
)
from .convolution import same_padding, taps, transposed, windows

VOLUME, IMAGE = [2, 2, 4, 5, 6], [2, 3, 7, 8]
CUBES = {"kernel_size": 3, "strides": 2, "pad_mode": "pad"}


def flat_windows(x, *window, fill=0):
    seen = windows(x, *window, fill=fill)
    return seen.reshape(*seen.shape[: x.ndim], -1)


def largest(x, *window, counted=None):
    """The largest of each window, and its position over the last `counted` axes."""
    sizes = x.shape[-(counted or x.ndim - 2) :]
    numbers = np.broadcast_to(np.arange(np.prod(sizes)).reshape(sizes), x.shape)
    values = flat_windows(x.astype(float), *window, fill=-np.inf)
    at = np.take_along_axis(flat_windows(numbers, *window), values.argmax(-1)[..., None], -1)
    return values.max(-1).astype(x.dtype), at[..., 0]


def average(x, *window, count_include_pad=True):
    counts = flat_windows(np.ones_like(x), *window, fill=count_include_pad).sum(-1)
    return flat_windows(x, *window).sum(-1) / counts


def same_average(x, kernel_size, strides, pad_mode):
    window = same_padding(x.shape[2:], kernel_size, strides), 0, kernel_size, strides
    return taps(x, *window).sum(0) / taps(np.ones_like(x), *window).sum(0)


def with_argmax(x, kernel_size, strides):
    values, places = largest(x, kernel_size, strides, counted=3)
    return values, places.astype(np.int32)


NO_TIES = {"dtypes": NUMBERS, "edges": ()}
record(
    "MaxPool3D",
    lambda x, **_: largest(x, 3, 2, 1)[0],
    [Sample(VOLUME, **CUBES, pad_list=1)],
    **NO_TIES,
)
record(
    "max_pool3d",
    lambda x, *window, **_: largest(x, *window),
    [Sample(VOLUME, 2, 2, 1, return_indices=True)],
    **NO_TIES,
)
record(
    "nn.MaxPool1d",
    lambda x, **_: largest(x, 3, 2)[0],
    [Sample([2, 3, 9], kernel_size=3, stride=2)],
    **NO_TIES,
)
record("MaxPoolWithArgmax", with_argmax, [Sample(IMAGE, kernel_size=2, strides=2)], **NO_TIES)
record(
    "MaxPoolWithArgmaxV2",
    lambda x, **_: largest(x, 3, 3, 1),
    [Sample(IMAGE, kernel_size=3, pads=1)],
    **NO_TIES,
)
record(
    "MaxPool3DWithArgmax",
    lambda x, **_: largest(x, 2, 2),
    [Sample(VOLUME, ksize=2, strides=2, pads=0)],
    **NO_TIES,
)
record(
    "AvgPool",
    same_average,
    [Sample(IMAGE, kernel_size=3, strides=2, pad_mode="same")],
    FLOATS,
    **ROUGH,
)
record(
    "AvgPool3D",
    lambda x, **_: average(x, 3, 2, 1),
    [Sample(VOLUME, **CUBES, pad=1)],
    FLOATS,
    **ROUGH,
)


def binned(reduce, x, sizes):
    for axis, count in enumerate(sizes, 2):
        size = x.shape[axis]
        bins = (range(n * size // count, -(-(n + 1) * size // count)) for n in range(count))
        x = np.stack([reduce(x.take(members, axis), axis) for members in bins], axis)
    return x


for rank in (1, 2, 3):
    shape, sizes = VOLUME[: rank + 2], (3, 1, 3)[:rank]
    record(
        f"avg_pool{rank}d",
        average,
        [Sample(shape, 3, 2, 1, count_include_pad=False), Sample(shape, 2, 2)],
        FLOATS,
        **ROUGH,
    )
    record(
        f"adaptive_avg_pool{rank}d",
        functools.partial(binned, np.mean),
        [Sample(shape, sizes)],
        FLOATS,
        **ROUGH,
    )
    record(
        f"adaptive_max_pool{rank}d",
        functools.partial(binned, np.max),
        [Sample(shape, sizes)],
        NUMBERS,
    )
record(
    "AdaptiveAvgPool2D",
    lambda x, output_size: binned(np.mean, x, (7, 5)),
    [Sample(IMAGE, output_size=(None, 5))],
    FLOATS,
    "nn.AdaptiveAvgPool2d",
    **ROUGH,
)
record(
    "AdaptiveMaxPool3D",
    lambda x, sizes: [
        part.astype(kind) for part, kind in zip(largest(x, (2, 5, 2), 2), (x.dtype, np.int32))
    ],
    [Sample(VOLUME, (2, 1, 3))],
    **NO_TIES,
)


def patches(x, *window):
    seen = np.moveaxis(flat_windows(x, *window), -1, 1)
    return seen.reshape(len(x), -1, *seen.shape[3:])


record(
    "ExtractImagePatches",
    lambda x, **_: patches(x, (2, 3), 2),
    [Sample(IMAGE, ksizes=(1, 1, 2, 3), strides=2, rates=1)],
    NUMBERS,
)
record(
    "ExtractVolumePatches",
    lambda x, **_: patches(x, 2, 2),
    [Sample(VOLUME, kernel_size=2, strides=2, padding="VALID")],
    NUMBERS,
)
record(
    "unfold",
    lambda x, *_: np.moveaxis(flat_windows(x, 2, 3, 1), -1, 2).reshape(2, 12, -1),
    [Sample(IMAGE, 2, 1, 1, 3)],
    NUMBERS,
)


def cubic(distance, a):
    x = abs(distance)
    return np.where(x <= 1, (a + 2) * x**3 - (a + 3) * x**2 + 1, a * (x**3 - 5 * x**2 + 8 * x - 4))


def resize(method, x, size, align_corners=False, half_pixel_centers=False):
    for axis, count in enumerate(size, 2):
        old, steps, half = x.shape[axis], np.arange(count), 0.5 * half_pixel_centers
        at = (
            steps * (old - 1) / (count - 1)
            if align_corners
            else (steps + half) * old / count - half
        )
        if method == "nearest":
            x = x.take(np.floor(at + 0.5 * (align_corners or half_pixel_centers)).astype(int), axis)
            continue
        weights = np.zeros((count, old))
        for tap in (0, 1) if method == "linear" else (-1, 0, 1, 2):
            place = np.floor(at).astype(int) + tap
            share = 1 - abs(at - place)
            if method == "cubic":
                inside = (place >= 0) & (place < old)
                share = (
                    cubic(at - place, -0.75) if align_corners else cubic(at - place, -0.5) * inside
                )
            np.add.at(weights, (steps, place.clip(0, old - 1)), share)
        weights /= weights.sum(1, keepdims=True)
        x = np.moveaxis(np.tensordot(x, weights, (axis, 1)), -1, axis)
    return x


GRIDS = [{"half_pixel_centers": True}, {"align_corners": True}, {}]
for method, name, dtypes in [
    ("nearest", "ResizeNearestNeighbor", ALL),
    ("linear", "ResizeBilinear", FLOATS),
]:
    reference = functools.partial(resize, method)
    record(
        f"{name}V2", reference, [Sample(IMAGE, (9, 5), **grid) for grid in GRIDS], dtypes, **ROUGH
    )
    record(name, reference, [Sample(IMAGE, size=(14, 8))], dtypes, **ROUGH)
record(
    "ResizeLinear1D",
    lambda x, size: resize("linear", x, size, True),
    [Sample([2, 3, 5], (8,))],
    FLOATS,
    **ROUGH,
)


def interpolate(x, size=None, scale_factor=None, mode="nearest", align_corners=False):
    size = size or [scale_factor * n for n in x.shape[2:]]
    if mode == "area":
        return binned(np.mean, x, size)
    method = "cubic" if mode == "bicubic" else "nearest" if "nearest" in mode else "linear"
    return resize(method, x, size, align_corners, not align_corners and mode != "nearest")


record(
    "interpolate",
    interpolate,
    [
        Sample(IMAGE, size=(9, 5), mode="bicubic"),
        Sample(VOLUME, size=(3, 7, 4), mode="trilinear", align_corners=True),
        Sample(IMAGE, size=(13, 5), mode="bicubic", align_corners=True),
        Sample(IMAGE, scale_factor=2),
        Sample(IMAGE, size=(3, 3), mode="area"),
    ],
    FLOATS,
    "nn.Upsample",
    [Bad(ValueError, "size scale_factor", IMAGE), Bad(ValueError, "rank", IMAGE, 3, mode="linear")],
    **ROUGH,
)


def between(image, *at, order=1, mode="grid-constant"):
    return np.array(
        [ndimage.map_coordinates(x.astype(float), at, order=order, mode=mode) for x in image]
    )


def grid_sample(x, grid, interpolation_mode="bilinear", padding_mode="zeros", align_corners=False):
    sizes = np.array(x.shape[2:])
    at = (grid[..., ::-1] + 1) / 2 * (sizes - align_corners) - 0.5 * (not align_corners)
    mode = {"zeros": "grid-constant", "border": "nearest"}.get(
        padding_mode, "mirror" if align_corners else "reflect"
    )
    order = int(interpolation_mode == "bilinear")
    return np.array(
        [between(image, *np.moveaxis(a, -1, 0), order=order, mode=mode) for image, a in zip(x, at)]
    )


GRID, GRID_3D = Draw([2, 3, 5, 2], (-1.4, 1.4)), Draw([2, 2, 3, 2, 3], (-1.2, 1.2))
PADDINGS = [
    {},
    {"padding_mode": "reflection", "align_corners": True},
    {"padding_mode": "reflection"},
    {"padding_mode": "border", "interpolation_mode": "nearest"},
]
record("GridSampler2D", grid_sample, [Sample(IMAGE, GRID, **x) for x in PADDINGS], FLOATS, **ROUGH)
record("GridSampler3D", grid_sample, [Sample(VOLUME, GRID_3D)], FLOATS, "grid_sample", **ROUGH)


def roi_align(x, regions, pooled_height, pooled_width, spatial_scale, sample_num=2):
    pooled = []
    for image, left, top, right, bottom in regions:
        axes, counts = [], []
        for start, end, bins in ((top, bottom, pooled_height), (left, right, pooled_width)):
            step = max((end + 1 - start) * spatial_scale, 1) / bins
            counts.append(count := sample_num or int(np.ceil(step)))
            axes.append(start * spatial_scale + (np.arange(bins * count) + 0.5) * step / count)
        found = between(x[int(image)], *np.meshgrid(*axes, indexing="ij"), mode="nearest")
        pooled.append(
            found.reshape(-1, pooled_height, counts[0], pooled_width, counts[1]).mean((2, 4))
        )
    return np.array(pooled)


REGIONS = np.float32([[1, 0.5, 1, 11, 12], [0, 4, 2.5, 6, 5]])
POOLED = {"pooled_height": 2, "pooled_width": 3, "spatial_scale": 0.5}
FLOAT32_ONLY = {"differentiable": False, **ROUGH}


def crop_and_resize(x, boxes, images, size):
    crops = []
    for box, image in zip(boxes, x[images]):
        axes = [np.linspace(box[n], box[n + 2], size[n]) * (x.shape[n + 1] - 1) for n in (0, 1)]
        crops.append(
            between(np.moveaxis(image, 2, 0), *np.meshgrid(*axes, indexing="ij"), mode="constant")
        )
    return np.moveaxis(np.float32(crops), 1, 3)


record(
    "ROIAlign",
    roi_align,
    [Sample(IMAGE, REGIONS, **POOLED), Sample(IMAGE, REGIONS, **POOLED, sample_num=0)],
    FLOATS,
    **FLOAT32_ONLY,
)
BOXES = np.float32([[0.1, 0.2, 0.9, 0.7], [0.8, -0.3, 0.2, 0.6]])
record(
    "CropAndResize",
    crop_and_resize,
    [Sample([2, 5, 6, 3], BOXES, np.int32([1, 0]), (3, 4))],
    NUMBERS,
    "crop_and_resize",
    **FLOAT32_ONLY,
)

ANCHORS = np.float32([[0, 0, 9, 9], [5, 5, 14, 19], [20, 0, 29, 4]])
TRUTHS = np.float32([[0, 0, 9, 19], [5, 5, 14, 19], [10, 0, 29, 9]])
DELTAS = np.array(
    [[0, 0.5, 0, np.log(2)], [0, 0, 0, 0], [-0.5, 0.5, np.log(2), np.log(2)]], np.float32
)
OVERLAPS = np.float32([[1 / 2, 75 / 275, 0], [25 / 225, 1, 0], [0, 25 / 325, 1 / 4]])
record("IOU", lambda *_: OVERLAPS, [Sample(ANCHORS, TRUTHS)], spellings="iou", **FLOAT32_ONLY)
record(
    "CheckValid",
    lambda *_: np.array([True, False, False]),
    [Sample(ANCHORS, np.float32([9, 12, 2]))],
    spellings="check_valid",
)
record(
    "BoundingBoxEncode",
    lambda *_: DELTAS,
    [Sample(ANCHORS, TRUTHS)],
    spellings="bounding_box_encode",
    **FLOAT32_ONLY,
)
record(
    "BoundingBoxDecode",
    lambda *_, max_shape: np.float32(np.minimum(TRUTHS, [28, 16, 28, 16])),
    [Sample(ANCHORS, DELTAS, max_shape=(16, 28))],
    spellings="bounding_box_decode",
    **FLOAT32_ONLY,
)
SCORED = np.float32(
    [[0, 0, 10, 10, 0.5], [0, 4, 10, 14, 0.7], [0, 2, 10, 12, 0.9], [0, 6, 10, 16, 0.6]]
)
record(
    "NMSWithMask",
    lambda x: (
        np.float32(x[[2, 1, 3, 0]]),
        np.arange(4, dtype=np.int32),
        np.array([True, False, True, False]),
    ),
    [Sample(SCORED)],
    **FLOAT32_ONLY,
)


def linear_gradient(name, forward, shape, *samples, dtypes=NUMBERS):
    record(
        f"ops.operations._grad_ops.{name}",
        lambda grad, *_, **options: transposed(forward, grad, shape),
        samples,
        dtypes,
        **ROUGH,
    )


SMALL, nearest = (1, 2, 3, 4), functools.partial(resize, "nearest")
linear_gradient(
    "ResizeNearestNeighborGrad", lambda x: nearest(x, (5, 3)), SMALL, Sample([1, 2, 5, 3], (3, 4))
)
linear_gradient(
    "ResizeBilinearGrad",
    lambda x: resize("linear", x, (5, 3)),
    SMALL,
    Sample([1, 2, 5, 3], list(SMALL)),
    dtypes=FLOATS,
)
linear_gradient(
    "UpsampleNearest3DGrad",
    lambda x: nearest(x, (3, 4, 5)),
    (1, *SMALL),
    Sample([1, 1, 3, 4, 5], (1, *SMALL), (3, 4, 5)),
)
linear_gradient("SliceGrad", lambda x: x[1:, :2], (3, 4), Sample([2, 2], [3, 4], (1, 0), (2, 2)))
linear_gradient(
    "StridedSliceGrad", lambda x: x[3:0:-2], (4, 2), Sample([2, 2], (4, 2), (3,), (0,), (-2,))
)
linear_gradient(
    "PadV3Grad", lambda x: np.pad(x, [(0, 0), (2, 1)], "reflect"), (2, 4), Sample([2, 7], (2, 1))
)

"""Warps, colours, suppression of boxes, fractional pools, and the ops of paged attention."""

import colorsys

import numpy as np
from scipy import ndimage, special

from . import FLOATS, NUMBERS, ROUGH, Bad, Draw, Sample, record
from .convolution import correlate
from .images import FLOAT32_ONLY


def affine_grid(theta, size, align_corners=False):
    axes = [np.linspace(-1, 1, n) * (1 if align_corners else 1 - 1 / n) for n in size[2:]]
    points = np.stack([*np.meshgrid(*axes, indexing="ij")[::-1], np.ones(size[2:])], -1)
    return np.einsum("...j,nij->n...i", points, theta)


record("affine_grid", affine_grid, [Sample([2, 2, 3], (2, 1, 3, 4))], FLOATS, **ROUGH)
record(
    "AffineGrid",
    affine_grid,
    [Sample([1, 3, 4], (1, 1, 2, 3, 2), align_corners=True)],
    FLOATS,
    bad=[Bad(ValueError, "theta shape", [1, 3, 3], (1, 1, 2, 2))],
    **ROUGH,
)


def deformed(x, offsets, strides, pads, ksize, deformable_groups=1):
    moves = offsets.reshape(len(x), 3, deformable_groups, *ksize, *offsets.shape[2:])
    i, j, row, column = np.indices(moves.shape[3:])
    result = np.zeros((*x.shape[:2], *i.shape))
    for n, c in np.ndindex(x.shape[:2]):
        across, down, weight = moves[n, :, c * deformable_groups // x.shape[1]]
        at = row * strides[2] + i - pads[0] + down, column * strides[3] + j - pads[2] + across
        result[n, c] = ndimage.map_coordinates(x[n, c], at, order=1, mode="grid-constant") * weight
    return result.transpose(0, 1, 4, 2, 5, 3).reshape(*x.shape[:2], -1, ksize[1] * i.shape[3])


STEPS, PADS = (1, 1, 2, 1), (1, 0, 0, 0)
record(
    "DeformableOffsets",
    deformed,
    [
        Sample(
            [1, 4, 3, 4],
            Draw([1, 24, 2, 3], (-1, 1)),
            strides=STEPS,
            pads=PADS,
            ksize=(2, 2),
            deformable_groups=2,
        )
    ],
    FLOATS,
    **ROUGH,
)
record(
    "deformable_conv2d",
    lambda x, w, offsets, size, *steps: correlate(deformed(x, offsets, *steps, size), w, stride=2),
    [Sample([1, 2, 3, 4], [3, 2, 2, 2], Draw([1, 12, 2, 3], (-1, 1)), (2, 2), STEPS, PADS)],
    FLOATS,
    **ROUGH,
)


def recoloured(change):
    def reference(image, amount):
        def pixel(rgb):
            return colorsys.hsv_to_rgb(*change(*colorsys.rgb_to_hsv(*rgb), amount))

        return np.apply_along_axis(pixel, -1, image)

    return reference


for name, change, amount in (
    ("AdjustHue", lambda h, s, v, delta: ((h + delta) % 1, s, v), -0.25),
    ("AdjustSaturation", lambda h, s, v, scale: (h, min(s * scale, 1), v), 1.5),
):
    record(name, recoloured(change), [Sample([3, 5, 3], amount)], FLOATS, domain=(0.1, 1), **ROUGH)

SCORES = np.float32([0.75, 0.875, 0.5, 0.25])
BOXES = np.float32([[0, 0, 0.5, 0.5], [0.5, 0.625, 0, 0], [0.625, 0.625, 2, 2], [3, 3, 4, 4]])
record(
    "NonMaxSuppressionV3",
    lambda boxes, scores, most, *_: np.int32([1, 2][:most]),
    [Sample(BOXES, SCORES, most, 0.5, 0.25) for most in (9, 1)],
    bad=[Bad(ValueError, "iou_threshold", BOXES, SCORES, 2, 1.5, 0.0)],
    **FLOAT32_ONLY,
)


def greedy(overlaps, scores, most, threshold, least):
    kept = []
    for n in np.argsort(-scores):
        if scores[n] > least and all(overlaps[n, kept] < threshold):
            kept.append(n)
    return np.int32(kept[:most])


record(
    "NonMaxSuppressionWithOverlaps",
    greedy,
    [Sample([7, 7], [7], 3, 1.0, -1.0)],
    FLOATS,
    differentiable=False,
    edges=(),
)
record(
    "CombinedNonMaxSuppression",
    lambda *_, pad_per_class: (
        np.stack([*BOXES[[1, 0, 2]].clip(0, 1), np.zeros(4)])[None],
        np.array([[0.875, 0.625, 0.5, 0]]),
        np.array([[0.0, 1, 0, 0]]),
        np.int32([3]),
    ),
    [
        Sample(
            BOXES[None, :, None],
            np.float32([np.transpose([SCORES, [0.625, 0.5, 0, 0]])]),
            *(2, 9, 0.5, 0.25),
            pad_per_class=True,
        )
    ],
    gives=lambda *_: [np.float32] * 3 + [np.int32],
    **FLOAT32_ONLY,
)


def fractional(x, samples, ksize, output_shape):
    rank = x.ndim - 2
    values, places = np.zeros((2, *x.shape[:2], *[output_shape] * rank))
    numbers = np.arange(np.prod(x.shape[2:])).reshape(x.shape[2:])
    for n, c, *at in np.ndindex(values.shape):
        window = []
        for i, size, u in zip(at, x.shape[2:], samples[n, c, :: -1 if rank == 2 else 1]):
            step = (size - ksize) / (output_shape - 1)
            start = int((i + u) * step) - int(u * step) if i < output_shape - 1 else size - ksize
            window.append(slice(start, start + ksize))
        seen = x[n, c, *window]
        values[n, c, *at], places[n, c, *at] = seen.max(), numbers[*window].flat[seen.argmax()]
    return values.astype(x.dtype), places.astype(np.int64)


for name, shape in (("", [1, 2, 9, 7]), ("3D", [1, 1, 7, 6, 9])):
    shifts = np.resize(np.float32([0.1, 0.8, 0.45]), (*shape[:2], len(shape) - 2))
    record(
        f"FractionalMaxPool{name}WithFixedKsize",
        fractional,
        [Sample(shape, shifts, ksize=2, output_shape=4)],
        NUMBERS,
        bad=[Bad(ValueError, "size least", shape, shifts, ksize=2, output_shape=9)],
        edges=(),
        differentiable=False,
    )


def rotary(x, cos, sin, mode=0):
    half = x.shape[-1] // 2
    pairs = (np.s_[..., ::2], np.s_[..., 1::2]) if mode else (np.s_[..., :half], np.s_[..., half:])
    turned = np.empty_like(x)
    turned[pairs[0]], turned[pairs[1]] = -x[pairs[1]], x[pairs[0]]
    return x * cos + turned * sin


record(
    "rotary_position_embedding",
    rotary,
    [Sample([1, 2, 3, 6], [1, 1, 3, 6], [1, 1, 3, 6], mode=mode) for mode in (0, 1)],
    FLOATS,
    bad=[Bad(ValueError, "multiple", [3], [3], [3])],
    **ROUGH,
)


def paged(query, keys, values, tables, lengths, bias, scale):
    result = np.zeros_like(query)
    for token, head in np.ndindex(query.shape[:2]):
        group, length = head * keys.shape[2] // query.shape[1], lengths[token]
        k, v = (np.concatenate(x[tables[token]])[:length, group] for x in (keys, values))
        scores = k @ query[token, head] * scale + bias[token, head, 0, :length]
        result[token, head] = special.softmax(scores) @ v
    return result


CACHE, TABLES, LENGTHS = [3, 2, 2, 3], np.int32([[2, 0], [1, -1]]), np.int32([3, 2])
HEADS = {"head_num": 4, "scale_value": 0.5, "kv_head_num": 2}
record(
    "PagedAttention",
    lambda *x, **_: paged(*x[:3], TABLES[[0, 0, 1]], [2, 3, 2], np.zeros((3, 4, 1, 4)), 0.5),
    [
        Sample(
            [3, 4, 3],
            CACHE,
            CACHE,
            TABLES,
            LENGTHS,
            None,
            None,
            None,
            np.int32([2, 1]),
            **HEADS,
            mask_mode="TRAPEZOIDAL",
        )
    ],
    FLOATS,
    **ROUGH,
)
record(
    "PagedAttentionMask",
    lambda *x, **_: paged(*x[:5], x[7], 0.5),
    [Sample([2, 4, 3], CACHE, CACHE, TABLES, LENGTHS, None, None, [2, 4, 1, 3], **HEADS)],
    FLOATS,
    **ROUGH,
)


def cached(key, value, *caches):
    caches = [x.copy() for x in caches[:2]]
    for cache, new in zip(caches, (key, value)):
        cache[2, 1], cache[0, 0] = new[0], new[2]
    return key, caches


record(
    "ReshapeAndCache",
    cached,
    [Sample([3, 2, 3], [3, 2, 3], CACHE, CACHE, np.int32([5, -1, 0]))],
    NUMBERS,
    states=(2, 3),
    differentiable=False,
)


def lstm(x, h, c, w, hidden_size, num_layers, bidirectional, proj_size=0, **_):
    directions, gates, width = 1 + bidirectional, 4 * hidden_size, h.shape[2]
    rest, biases = list(w.flat), w.ravel()[-len(h) * gates :].reshape(len(h), gates)
    h, c = h.copy(), c.copy()

    def matrix(*shape):
        return np.reshape([rest.pop(0) for _ in range(np.prod(shape))], shape)

    for layer in range(num_layers):
        output = np.zeros((*x.shape[:2], directions, width))
        for back in range(directions):
            n, given, own = (
                layer * directions + back,
                matrix(gates, x.shape[2]),
                matrix(gates, width),
            )
            projection = matrix(width, hidden_size) if proj_size else np.eye(width)
            for t in range(len(x))[:: 1 - 2 * back]:
                i, f, g, o = np.split(x[t] @ given.T + h[n] @ own.T + biases[n], 4, 1)
                c[n] = special.expit(f) * c[n] + special.expit(i) * np.tanh(g)
                output[t, :, back] = h[n] = special.expit(o) * np.tanh(c[n]) @ projection.T
        x = output.reshape(*x.shape[:2], -1)
    return x, h, c, np.zeros((1, 1)), np.zeros((1, 1))


SIZES = {"input_size": 3, "hidden_size": 2, "has_bias": True, "dropout": 0.0}
ONE, ONE_STATE = {**SIZES, "num_layers": 1, "bidirectional": False}, [1, 2, 2]
record(
    "LSTM",
    lstm,
    [
        Sample([3, 2, 3], [1, 2, 1], ONE_STATE, [42, 1, 1], **ONE, proj_size=1),
        Sample(
            [3, 2, 3], [4, 2, 2], [4, 2, 2], [208, 1, 1], **SIZES, num_layers=2, bidirectional=True
        ),
    ],
    FLOATS,
    bad=[Bad(ValueError, "w elements", [3, 2, 3], ONE_STATE, ONE_STATE, [9, 1, 1], **ONE)],
    domain=(-1, 1),
    **ROUGH,
)

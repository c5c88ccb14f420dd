import numpy as np

from . import (
    ALL,
    NUMBERS,
    ROUGH,
    Bad,
    Draw,
    Sample,
    positions,
    record,
)

record(
    "Tile",
    np.tile,
    [Sample([2, 3], (2, 1, 5)), Sample([2, 19], (2,)), Sample([3], (0,))],
    ALL,
    "tile .tile numpy.tile",
)
record(
    "repeat_elements",
    np.repeat,
    [Sample([3, 19], 2, 0), Sample([3, 5], 3, -1)],
    ALL,
    "repeat_interleave .repeat_interleave numpy.repeat",
)
record(
    "repeat_interleave",
    np.repeat,
    [Sample([4, 5], np.int32([2, 0, 3, 0]), 0), Sample([2, 3], 2)],
    bad=[Bad(ValueError, "negative", [2], np.int32([3, -1]), 0)],
)
record(
    ".repeat",
    lambda x, *counts, axis=None: np.tile(x, counts) if axis is None else x.repeat(*counts, axis),
    [Sample([2, 3], 2, 4), Sample([2, 3], 2, axis=1)],
)
record("ReverseV2", np.flip, [Sample([3, 2, 19], axis=(0, -1))], ALL, "numpy.flip")
record("flip", np.flip, [Sample([3, 19], (1,))], ALL, ".flip")
record(
    "roll",
    np.roll,
    [Sample([3, 19], (4, -5), (0, 1)), Sample([2, 3], 1), Sample([0, 3], 1, 0)],
    ALL,
    ".roll numpy.roll",
)
record(
    "ReverseSequence",
    lambda x, lengths, seq_dim: np.array(
        [[*row[:n][::-1], *row[n:]] for row, n in zip(x, lengths)]
    ),
    [Sample([3, 5, 2], np.int32([5, 0, 3]), seq_dim=1)],
    ALL,
    "reverse_sequence .reverse_sequence",
    [Bad(IndexError, "length 6", [1, 5], np.int32([6]), seq_dim=1)],
)
record(
    "Slice",
    lambda x, *_: x[1:, 2:19],
    [Sample([3, 20], (1, 2), (-1, 17))],
    ALL,
    "slice",
    [Bad(ValueError, "axis", [3], (2,), (2,))],
)
record("narrow", lambda x, *_: x[:, -5:-2], [Sample([3, 20], 1, -5, 3)], ALL, ".narrow")
MASKS = {"begin_mask": 1, "ellipsis_mask": 2, "new_axis_mask": 4, "shrink_axis_mask": 8}
STRIDED = (9, 0, 0, -1), (0, 0, 0, 0), (-2, 1, 1, 1)
record(
    "StridedSlice",
    lambda x, *_, **masks: x[:0:-2, ..., None, -1],
    [Sample([6, 5, 3], *STRIDED, **MASKS)],
    ALL,
    "strided_slice",
)
record(
    "Unstack",
    lambda x, axis=0: list(np.moveaxis(x, axis, 0)),
    [Sample([5, 3], axis=1)],
    ALL,
    "unstack",
)
record("unbind", list, [Sample([3, 5])], ALL, ".unbind")
record("chunk", lambda x, *_: np.split(x, [3, 6], 1), [Sample([2, 7], 3, 1)], ALL, ".chunk")
record(
    "expand",
    lambda x, shape: np.broadcast_to(x, shape),
    [Sample([3, 1], (2, 3, 5))],
    ALL,
    ".expand",
)
record("movedim", np.moveaxis, [Sample([2, 3, 4], (0, 2), (1, 0))], ALL, ".movedim")
record("t", np.transpose, [Sample([2, 3])], ALL, ".t numpy.transpose")
record("ravel", np.ravel, [Sample([2, 3])], ALL, ".ravel")


def regrouped(cut, order, shape):
    return lambda x, *_, **options: x.reshape(cut).transpose(order).reshape(shape)


DEEP, FLAT = [2, 12, 3, 5], [2, 3, 6, 10]
record(
    "DepthToSpace",
    regrouped((2, 2, 2, 3, 3, 5), (0, 3, 4, 1, 5, 2), FLAT),
    [Sample(DEEP, block_size=2)],
    bad=[Bad(ValueError, "multiple", FLAT, block_size=2)],
)
record(
    "pixel_shuffle",
    regrouped((2, 3, 2, 2, 3, 5), (0, 1, 4, 2, 5, 3), FLAT),
    [Sample(DEEP, upscale_factor=2)],
    ALL,
    "nn.PixelShuffle",
)
record(
    "SpaceToDepth",
    regrouped((2, 3, 3, 2, 5, 2), (0, 3, 5, 1, 2, 4), DEEP),
    [Sample(FLAT, block_size=2)],
)
to_batch = regrouped((2, 3, 2, 2, 2, 3), (3, 5, 0, 1, 2, 4), (12, 3, 2, 2))
to_space = regrouped((2, 3, 2, 3, 2, 2), (2, 3, 4, 0, 5, 1), (2, 3, 4, 6))
BLOCKS, MARGINS = (2, 3), ((1, 0), (0, 2))


def padded_to_batch(x, *_, **options):
    return to_batch(np.pad(x, ((0, 0), (0, 0), *MARGINS)))


def cropped_space(x, *_, **options):
    return to_space(x)[..., 1:, :4]


record(
    "SpaceToBatchND", padded_to_batch, [Sample([2, 3, 3, 4], block_shape=BLOCKS, paddings=MARGINS)]
)
record("space_to_batch_nd", padded_to_batch, [Sample([2, 3, 3, 4], BLOCKS, MARGINS)])
record(
    "BatchToSpaceND",
    cropped_space,
    [Sample([12, 3, 2, 2], block_shape=BLOCKS, crops=MARGINS)],
    ALL,
    "batch_to_space_nd",
)


def pad(x, amounts, value=0, mode="constant"):
    pairs = [(0, 0)] * (x.ndim - len(amounts) // 2) + np.reshape(amounts, (-1, 2))[::-1].tolist()
    options = {"constant_values": x.dtype.type(value)} if mode == "constant" else {}
    return np.pad(x, pairs, {"circular": "wrap", "replicate": "edge"}.get(mode, mode), **options)


record(
    "Pad",
    lambda x, paddings: np.pad(x, paddings),
    [Sample([3, 19], paddings=MARGINS)],
    ALL,
    "nn.Pad",
    [Bad(ValueError, "paddings", [3], paddings=MARGINS)],
)
record(
    "MirrorPad",
    lambda x, pairs, mode: np.pad(x, pairs, mode.lower()),
    [Sample([3, 5], MARGINS, mode=mode) for mode in ("REFLECT", "SYMMETRIC")],
)
record(
    "PadV3",
    pad,
    [
        Sample([3, 19], (1, 2, 0, 3), 1),
        *(Sample([2, 3, 4], (3, 1, 0, 2), mode=mode) for mode in ("reflect", "edge", "circular")),
    ],
    bad=[Bad(ValueError, "reflect least", [2], (2, 0), mode="reflect")],
)
record("pad", pad, [Sample([3, 5], (1, 2), value=1), Sample([3, 5], (1, 2), mode="replicate")])
record("Padding", lambda x: pad(x, (0, 7)), [Sample([3, 1])], ALL, "padding")
record(
    "numpy.pad",
    np.pad,
    [Sample([3, 4], 2, constant_values=((1, 0), (0, 1))), Sample([3, 4], (1, 2), mode="wrap")],
)

record("full", lambda shape, x: np.full(shape, x, np.int64), [Sample((2, 3), 7)])
record(
    "full_like",
    np.full_like,
    [Sample([2, 3], 1)],
    ALL,
    ".fill numpy.full_like",
    differentiable=False,
)
record(
    "arange",
    lambda *ends: np.arange(*ends),
    [Sample(19), Sample(7, -3, -4), Sample(0.5, 2, 0.4), Sample(3, 1)],
    gives=lambda _, *ends: np.float32 if 0.5 in ends else np.int64,
)
record(
    "Range",
    np.arange,
    [Sample(1, 9, 3), Sample(2, 2, -1)],
    ALL,
    "range tensor_range",
    [Bad(ValueError, "delta -1", 0, 4, -1)],
)
record(
    "LinSpace", np.linspace, [Sample([], [], 19), Sample([], [], 1)], NUMBERS, "linspace", **ROUGH
)
record(
    "OneHot",
    lambda at, depth, on, off, axis=-1: np.moveaxis(
        np.where(at[..., None] == np.arange(depth), on, off), -1, axis
    ),
    [Sample(positions((2, 7), 6, -1), 5, [], []), Sample(positions(7, 5), 5, [], [], axis=0)],
    ALL,
    "one_hot",
)
record(
    "sequence_mask",
    lambda x, most=3: np.arange(most) < x[:, None],
    [Sample(np.int32([1, 3, 0])), Sample(np.int32([2]), 4)],
)
record(
    "Meshgrid",
    lambda xs, **options: np.meshgrid(*xs, **options),
    [Sample([[2], [3], [4]]), Sample([[2], [3]], indexing="ij")],
)
record("meshgrid", np.meshgrid, [Sample([2], [3])], ALL, "numpy.meshgrid")

for name, *samples in [
    ("concatenate", Sample([[2, 3], [2, 1]], 1), Sample([[2, 3], [4]], None)),
    ("column_stack", Sample([[3], [3, 2]])),
    ("vstack", Sample([[3], [2, 3]])),
    ("diag", Sample([3], 1), Sample([3, 4], -1)),
    ("split", Sample([2, 6], (1, 4), 1), Sample([4], 2)),
    ("rot90", Sample([2, 3, 4], 3, (1, 2))),
    ("expand_dims", Sample([2, 3], (0, -1))),
    ("reshape", Sample([2, 3], -1)),
    ("copy", Sample([3])),
    ("take_along_axis", Sample([3, 5], positions((1, 4), 5), 1)),
    ("where", Sample(Draw([5], dtype=np.bool_), [5], [2, 1])),
    ("argmax", Sample([3, 5], 1)),
]:
    record(f"numpy.{name}", getattr(np, name), samples)
record(
    "Roll",
    lambda x, shifts, dims: np.roll(x, shifts, dims),
    [Sample([3, 19], shifts=(4, -5), dims=(0, 1))],
    ALL,
    "roll",
)
record(
    "rot90",
    np.rot90,
    [Sample([2, 3, 4], k, (2, 0)) for k in (1, 2, -1, 4)],
    ALL,
    ".rot90 numpy.rot90",
    [Bad(ValueError, "dims different", [2, 3], 1, (0, -2))],
)
record("column_stack", np.column_stack, [Sample([[3], [3, 2]])], ALL, "numpy.column_stack")
record("Expand", np.broadcast_to, [Sample([3, 1], (2, 3, 4))])
record(
    "expand_as",
    lambda x, like: np.broadcast_to(x, like.shape),
    [Sample([3, 1], [2, 3, 4])],
    ALL,
    ".expand_as",
)
record(
    "view_as",
    lambda x, like: x.reshape(like.shape),
    [Sample([3, 4], [2, 6])],
    ALL,
    ".view_as .reshape_as",
)
record(
    "type_as",
    lambda x, like: x.astype(like.dtype),
    [Sample([3, 4], np.bool_([True]))],
    ALL,
    ".type_as",
)
record("FillV2", lambda shape, x: np.full(shape, x), [Sample((2, 3), [])])
record(
    ".select",
    lambda x, dim, index: x.take(index, dim),
    [Sample([2, 3, 4], 1, -1), Sample([3], 0, 1)],
    bad=[Bad(IndexError, "3", [2, 3], 1, 3)],
)

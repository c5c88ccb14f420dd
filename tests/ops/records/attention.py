import numpy as np
from scipy import special

from . import FLOATS, ROUGH, Bad, Sample, record

GENERATOR = np.random.default_rng(0)
LAYOUTS = {"BSH": (0, 2, 1, 3), "BSND": (0, 2, 1, 3), "SBH": (1, 2, 0, 3), "BNSD": (0, 1, 2, 3)}
COMPRESSED = np.triu(np.ones((16, 16), bool), 1)


def scattered(*shape):
    return (GENERATOR.random(shape) < 0.3) & (np.arange(shape[-1]) > 0)


def attention(query, key, value, padding_mask=None, mask=None, unmasked=0, weights="none"):
    scores = query @ key.swapaxes(-1, -2)
    for given in (x for x in (padding_mask, mask) if x is not None):
        scores[..., : scores.shape[-1] - unmasked] += np.where(given, -np.inf, 0)
    found = special.softmax(scores, -1)
    return found @ value, *{"none": [], "each": [found], "mean": [found.mean(1)]}[weights]


record(
    "_ops.attention._MultiheadAttention",
    attention,
    [
        Sample(
            [2, 3, 4, 5],
            *[[2, 3, 7, 5]] * 2,
            scattered(2, 1, 1, 6),
            scattered(4, 6),
            unmasked=1,
            weights="mean",
        ),
        Sample(*[[1, 2, 4, 5]] * 3),
        Sample(*[[2, 2, 4, 5]] * 3, None, scattered(2, 2, 4, 4), weights="each"),
    ],
    FLOATS,
    domain=(-1, 1),
    **ROUGH,
)


def flash(query, key, value, head_num, *masks, input_layout="BSH", **options):
    if input_layout == "TND":
        ends = options.pop("actual_seq_qlen"), *[options.pop("actual_seq_kvlen")] * 2
        texts = zip(*(np.split(x[None], at[:-1], 1) for x, at in zip((query, key, value), ends)))
        return np.hstack(
            [flash(*text, head_num, *masks, input_layout="BSND", **options) for text in texts]
        )[0]
    size = query.shape[-1] // (head_num if query.ndim == 3 else 1)
    order = LAYOUTS[input_layout]
    parts = (x.reshape(*x.shape[:2], -1, size).transpose(order) for x in (query, key, value))
    result = flash_by_head(
        *(np.repeat(x, head_num // x.shape[1], 1) for x in parts), *masks, **options
    )
    return result.transpose(np.argsort(order)).reshape(query.shape)


def flash_by_head(
    query,
    key,
    value,
    real_shift=None,
    drop_mask=None,
    padding_mask=None,
    attn_mask=False,
    prefix=(),
    keep_prob=1,
    scalar_value=1,
    pre_tokens=99,
    next_tokens=99,
    sparse_mode=0,
):
    scores = query @ key.swapaxes(-1, -2) * scalar_value + (0 if real_shift is None else real_shift)
    rows, columns = scores.shape[-2:]

    def up_to(diagonal):
        return np.tri(rows, columns, diagonal + (columns - rows if sparse_mode > 2 else 0), bool)

    band = up_to(next_tokens) & ~up_to(-pre_tokens - 1)
    shown = np.arange(columns) < np.reshape(prefix, (-1, 1, 1, 1))
    allowed = [band, True, up_to(0), up_to(0), band, up_to(0) | shown][sparse_mode]
    if sparse_mode in (0, 1, 5):
        allowed = allowed & np.logical_not(attn_mask)
    weights = special.softmax(np.where(allowed, scores, -1e300), -1)
    if drop_mask is not None:
        weights = weights * np.unpackbits(drop_mask, -1, bitorder="little") / keep_prob
    return weights @ value


UNUSED = None, None, None
BY_HEAD = [2, 4, 5, 3], [2, 2, 8, 3], [2, 2, 8, 3], 4
PACKED = {"input_layout": "TND", "actual_seq_qlen": (2, 3, 6), "actual_seq_kvlen": (4, 5, 9)}


def by_head(real_shift=None, drop_mask=None, attn_mask=None, **options):
    return Sample(*BY_HEAD, real_shift, drop_mask, None, attn_mask, input_layout="BNSD", **options)


record(
    "flash_attention_score",
    flash,
    [
        Sample([2, 5, 12], *[[2, 7, 6]] * 2, 4, *UNUSED, scattered(2, 1, 5, 7), scalar_value=0.5),
        Sample(*[[5, 2, 12]] * 3, 3, *UNUSED, COMPRESSED, input_layout="SBH", sparse_mode=2),
        Sample(*[[2, 5, 3, 4]] * 3, 3, input_layout="BSND"),
        by_head(attn_mask=COMPRESSED, sparse_mode=3),
        by_head(attn_mask=COMPRESSED, sparse_mode=4, pre_tokens=2, next_tokens=1),
        by_head(attn_mask=np.zeros((5, 8), np.uint8), pre_tokens=1, next_tokens=2),
        by_head(attn_mask=np.ones((5, 8), bool), sparse_mode=1),
        by_head(attn_mask=scattered(2, 1, 5, 8), sparse_mode=5, prefix=(6, 3)),
        by_head(
            drop_mask=GENERATOR.integers(256, size=(2, 4, 5, 1), dtype=np.uint8), keep_prob=0.5
        ),
        by_head(real_shift=[1, 4, 5, 8]),
        Sample([6, 4, 3], *[[9, 2, 3]] * 2, 4, **PACKED),
        Sample([6, 4, 3], *[[9, 2, 3]] * 2, 4, *UNUSED, COMPRESSED, **PACKED, sparse_mode=3),
    ],
    FLOATS,
    bad=[
        Bad(
            ValueError,
            "head_num multiple 3",
            [2, 4, 5, 3],
            *[[2, 3, 8, 3]] * 2,
            4,
            input_layout="BNSD",
        ),
        Bad(ValueError, "attn_mask sparse_mode", *[[2, 5, 12]] * 3, 4, sparse_mode=2),
        Bad(ValueError, "actual_seq_qlen TND", *[[2, 5, 12]] * 3, 5, input_layout="TND"),
        Bad(ValueError, "input_layout", *[[2, 5, 12]] * 3, 4, input_layout="HSB"),
    ],
    domain=(-1, 1),
    **ROUGH,
)

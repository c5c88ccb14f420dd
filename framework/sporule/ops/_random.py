"""Random ops. An element's bits follow from a key and its position, on any device."""

from __future__ import annotations

import math
from typing import Annotated, Any, ClassVar

import numpy as np

from sporule import _check as check
from sporule._check import Size, Sizes
from sporule.common import dtype as public
from sporule.common._seed import global_key, new_key
from sporule.common._tensor import Tensor, method
from sporule.ops._activations import _shifted
from sporule.ops._arrays import _unpacked, zeros
from sporule.ops._assignment import _Overwrite
from sporule.ops._creation import arange
from sporule.ops._operator import Indices, Operand, Operator, Variable, entry
from sporule.ops._selection import _unravelled
from sporule.ops._sorting import _count_below
from sporule_compiler import primitives
from sporule_compiler.effects import on_host
from sporule_compiler.ir.dimensions import Shape
from sporule_compiler.ir.graph import Data, TensorType, Value
from sporule_compiler.primitives import cast, select
from sporule_runtime.dtypes import (
    BOOL,
    FLOAT32,
    FLOAT64,
    FLOATS,
    INT32,
    INT64,
    INTEGERS,
    NUMBERS,
    UINT64,
    DType,
    arithmetic_dtype,
    float_limits,
)

# Odd, so a key comes round again only after 2**64 draws.
_KEY_STEP = 0x9E3779B97F4A7C15
_Seed = Annotated[int, check.NOT_NEGATIVE]
_DropRate = Annotated[check.Real, check.Limit("in [0, 1)", lambda number: 0 <= number < 1)]


def _draw_bits(key: Variable, shape: Shape) -> Value:
    counters = primitives.iota(shape, tuple(range(len(shape))), UINT64)
    bits = primitives.random_bits(key.value, counters)
    key.assign(key.value + _KEY_STEP)
    return bits


def _uniform(key: Variable, shape: Shape, dtype: DType = FLOAT32) -> Value:
    """In [0, 1), on a grid that the type holds exactly."""
    check.sizes("shape", shape)
    check.dtype("dtype", dtype, FLOATS)
    digits, bits = float_limits(dtype)[1], _draw_bits(key, shape)
    if digits > 32:
        bits = cast(bits, UINT64) * (1 << 32) + cast(_draw_bits(key, shape), UINT64)
    width = 8 * bits.dtype.itemsize
    top = primitives.bitwise_and(bits, -(1 << width - digits))
    return cast(cast(top, arithmetic_dtype(dtype)) * 2.0**-width, dtype)


def _normal(key: Variable, shape: Shape, dtype: DType = FLOAT32) -> Value:
    check.dtype("dtype", dtype, FLOATS)
    radius, angle = (_uniform(key, shape, arithmetic_dtype(dtype)) for _ in range(2))
    size = primitives.sqrt(primitives.log(1 - radius) * -2)
    return cast(size * primitives.cos(angle * (2 * math.pi)), dtype)


def _permutation(key: Variable, shape: Shape) -> Value:
    # Each byte of a key is a pass of the sort. With six, a billion keys have under 2,000 ties.
    high, low = (cast(_draw_bits(key, shape), UINT64) for _ in range(2))
    return primitives.sorting_order(high * (1 << 16) + primitives.bitwise_and(low, (1 << 16) - 1))


class _Random(Operator):
    """With a seed that is not zero, an op has a stream of its own. The body is given its key."""

    _seeds: ClassVar[tuple[str, ...]] = ("seed", "seed2")
    _always_read = ("_stream",)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        seeds = [getattr(self, name) for name in self._seeds]
        vars(self)["_stream"] = new_key(*seeds) if any(seeds) else None

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        stream = vars(self)["_stream"]
        return super().__call__(global_key if stream is None else stream, *args, **kwargs)


class _Seeded(_Random):
    seed: _Seed = 0
    seed2: _Seed = 0


def _key(seed: int | None) -> Tensor:
    """A function that is given a seed draws the same numbers on every call."""
    return global_key if seed is None else new_key(check.convert("seed", seed, _Seed))


def _dropped(key: Variable, x: Value, keep_prob: float, shape: Shape) -> tuple[Value, Value]:
    kept = _draw_bits(key, shape) <= max(round(keep_prob * 2**32) - 1, 0)
    mask = primitives.broadcast_to(cast(kept, x.dtype), x.shape)
    scaled = cast(primitives.widen(x) * (1 / keep_prob), x.dtype)
    # Asking the mask means that an eager gradient need not draw the bits again.
    return primitives.select(primitives.equal(mask, 0), 0, scaled), mask


class Dropout(_Random, dtypes=FLOATS):
    """Zeroes elements at random and scales up the rest. Also gives the mask, of ones and zeros."""

    keep_prob: check.KeepRate = 0.5
    Seed0: int = 0
    Seed1: int = 0

    _seeds = ("Seed0", "Seed1")

    def compute(self, key: Variable, x: Value) -> tuple[Value, Value]:
        return _dropped(key, x, self.keep_prob, x.shape)


class Dropout2D(_Random, dtypes=FLOATS):
    """Zeroes whole channels of images at random, and scales up the rest. Also gives the mask."""

    keep_prob: check.KeepRate = 0.5

    _seeds = ()
    _rank: ClassVar[int] = 2

    def compute(self, key: Variable, x: Value) -> tuple[Value, Value]:
        check.rank("x", x, self._rank + 2, self._rank + 2)
        result, mask = _dropped(key, x, self.keep_prob, x.shape[:2] + (1,) * self._rank)
        return result, cast(mask, BOOL)


class Dropout3D(Dropout2D):
    """Zeroes whole channels of volumes at random, and scales up the rest. Also gives the mask."""

    _rank = 3


@check.arguments
def dropout(
    input: Tensor, p: _DropRate = 0.5, training: bool = True, seed: int | None = None
) -> Tensor:
    """`p` is the chance that an element is dropped."""
    return Dropout(1.0 - p, seed or 0)(input)[0] if training and p else input


@check.arguments
def dropout2d(input: Tensor, p: _DropRate = 0.5, training: bool = True) -> Tensor:
    """`p` is the chance that a channel is dropped."""
    return Dropout2D(1.0 - p)(input)[0] if training and p else input


@check.arguments
def dropout3d(input: Tensor, p: _DropRate = 0.5, training: bool = True) -> Tensor:
    """`p` is the chance that a channel is dropped."""
    return Dropout3D(1.0 - p)(input)[0] if training and p else input


class UniformReal(_Seeded):
    """Floats that are uniform in [0, 1)."""

    def compute(self, key: Variable, shape: Sizes) -> Value:
        return _uniform(key, shape)


class StandardNormal(_Seeded):
    """Normal floats, of mean 0 and deviation 1."""

    def compute(self, key: Variable, shape: Sizes) -> Value:
        return _normal(key, shape)


class UniformInt(_Seeded, dtypes=INTEGERS):
    """Integers that are uniform in [minval, maxval)."""

    def compute(self, key: Variable, shape: Sizes, minval: Operand, maxval: Operand) -> Value:
        low, high = cast(minval, INT64), cast(maxval, INT64)
        span = high - low + primitives.insist(low < high, "'minval' must be below 'maxval'.")
        steps = cast(_uniform(key, shape, FLOAT64) * cast(span, FLOAT64), INT64)
        return cast(low + primitives.minimum(steps, span - 1), minval.dtype)


class Uniform(_Random, dtypes=FLOATS):
    """Floats that are uniform in [minval, maxval), in the shape and the type of the input."""

    minval: float = 0.0
    maxval: float = 1.0
    seed: _Seed = 0
    offset: _Seed = 0

    _seeds = ("seed", "offset")

    def compute(self, key: Variable, x: Value) -> Value:
        return _uniform(key, x.shape, x.dtype) * (self.maxval - self.minval) + self.minval


class Bernoulli(Operator):
    """Ones with the chance `p`, and else zeros, like `x`. A seed of -1 is no seed."""

    seed: Annotated[int, check.Limit("-1 or more", lambda seed: seed >= -1)] = -1
    offset: _Seed = 0

    _always_read = ("_stream",)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        vars(self)["_stream"] = None if self.seed == -1 else new_key(self.seed, self.offset)

    def __call__(self, x: Tensor, p: Any) -> Tensor:
        stream = vars(self)["_stream"]
        return _flipped(global_key if stream is None else stream, x, p)


class RandomShuffle(_Seeded):
    """The rows in a random order."""

    def compute(self, key: Variable, x: Value) -> Value:
        return primitives.take(x, _permutation(key, x.shape[:1]), 0) if x.ndim else x


class Randperm(_Random):
    """The numbers below `n` in a random order, padded to `max_length`."""

    max_length: check.Count = 1
    pad: int = -1
    dtype: public.Type = public.int32

    _seeds = ()

    def compute(self, key: Variable, n: Indices) -> Value:
        count = primitives.check_index(
            check.shaped("n", n, (1,)), self.max_length + 1, False, "length"
        )
        is_used = primitives.iota((self.max_length,), (0,)) < count
        order = primitives.sorting_order(select(is_used, _uniform(key, is_used.shape, FLOAT64), 2))
        return cast(select(is_used, order, self.pad), self.dtype.numpy)


@entry(NUMBERS)
def _choose(weights: Value, key: Variable, count: Size, replaces: bool, dtype: DType) -> Value:
    check.rank("input", weights, 1, 2)
    check.at_least("'num_samples'", count, 1)
    rows, last = cast(primitives.stop_gradient(weights), FLOAT64), weights.ndim - 1
    usable = primitives.reduce_sum(cast(rows > 0, INT64), [last])
    is_sound = primitives.reduce_min((rows >= 0) & (rows < math.inf), [last])
    is_sound = is_sound & (usable >= primitives.constant(1 if replaces else count, INT64))
    need = "weights must be finite and not negative, and enough of them must be positive."
    fault = primitives.insist(is_sound, need)
    if replaces:
        totals = primitives.running_sum(rows)
        draws = _uniform(key, (*rows.shape[:-1], count), FLOAT64) * primitives.reduce_max(
            totals, [last]
        )
        found = _count_below(totals, draws, or_equal=True)
    else:
        # Each class arrives after an exponential wait, and the first to arrive are chosen.
        waits = -primitives.log(1 - _uniform(key, rows.shape, FLOAT64)) / rows
        check.at_least("the count of classes", rows.shape[-1], count)
        found = primitives.slice_axis(primitives.sorting_order(waits), last, 0, count)
    return cast(found + fault, dtype)


class Multinomial(_Seeded, dtypes=NUMBERS):
    """Draws classes, with replacement, in proportion to each row's weights."""

    dtype: public.Type = public.int32

    def compute(self, key: Variable, x: Value, num_samples: Size) -> Value:
        return _choose(x, key, num_samples, True, self.dtype.numpy)


class RandomCategorical(Operator, dtypes=FLOATS):
    """Draws classes, with replacement, from each row's logits. A seed of 0 is no seed."""

    dtype: public.Type = public.int64

    def __call__(self, logits: Tensor, num_sample: Any, seed: Any = 0) -> Tensor:
        return super().__call__(logits, _key(int(seed) or None), num_sample)

    def compute(self, logits: Value, key: Variable, num_sample: Size) -> Value:
        check.rank("logits", logits, 2, 2)
        weights = primitives.exp(_shifted(cast(logits, FLOAT64), (1,)))
        return _choose(weights, key, num_sample, True, self.dtype.numpy)


class RandomChoiceWithMask(_Random, dtypes=[BOOL]):
    """The coordinates of `count` true elements, drawn without replacement, and which are real."""

    count: check.Count = 256
    seed: _Seed = 0
    seed2: _Seed = 0

    def compute(self, key: Variable, input_x: Value) -> tuple[Value, Value]:
        check.rank("input_x", input_x, 1)
        flat = primitives.reshape(input_x, (input_x.size,))
        draws = select(flat, _uniform(key, flat.shape, FLOAT64), 2)
        order = primitives.pad_to(primitives.sorting_order(draws), (0,), (self.count,))
        is_real = primitives.iota(order.shape, (0,)) < primitives.reduce_sum(cast(flat, INT64), [0])
        columns = _unravelled(select(is_real, order, 0), input_x.shape)
        rows = primitives.concatenate([primitives.reshape(x, (self.count, 1)) for x in columns], 1)
        return cast(rows, INT32), is_real


@entry()
def _draw(key: Variable, shape: Sizes, dtype: DType | None, is_normal: bool) -> Value:
    return (_normal if is_normal else _uniform)(key, shape, dtype or FLOAT32)


@entry(NUMBERS)
def _poisson(rate: Value, key: Variable, shape: Sizes, dtype: DType) -> Value:
    def draw(rates: Data, seed: Data) -> Data:
        return np.random.default_rng(seed).poisson(rates.astype(float))

    rates = primitives.broadcast_to(rate, shape + rate.shape)
    return on_host(draw, [TensorType(rates.shape, dtype)], rates, _draw_bits(key, (2,)))[0]


class RandomPoisson(_Seeded, dtypes=NUMBERS):
    """Poisson counts, of the shape `shape + rate.shape`. They are drawn on the host."""

    dtype: public.Type = public.int64

    def compute(self, key: Variable, shape: Sizes, rate: Value) -> Value:
        return _poisson(rate, key, shape, self.dtype.numpy)


def rand(*size: Any, dtype: Any = None, seed: int | None = None) -> Tensor:
    """Floats that are uniform in [0, 1)."""
    return _draw(_key(seed), _unpacked(size), dtype, False)


def randn(*size: Any, dtype: Any = None, seed: int | None = None) -> Tensor:
    """Normal floats, of mean 0 and deviation 1."""
    return _draw(_key(seed), _unpacked(size), dtype, True)


def rand_like(input: Tensor, seed: int | None = None, *, dtype: Any = None) -> Tensor:
    """`rand`, in the shape and the type of another tensor."""
    return rand(input.shape, dtype=dtype or input.dtype, seed=seed)


def randn_like(input: Tensor, seed: int | None = None, *, dtype: Any = None) -> Tensor:
    """`randn`, in the shape and the type of another tensor."""
    return randn(input.shape, dtype=dtype or input.dtype, seed=seed)


def standard_normal(shape: Any, seed: int | None = None) -> Tensor:
    """Normal floats, of mean 0 and deviation 1."""
    return randn(shape, seed=seed)


def normal(shape: Any, mean: Any, stddev: Any, seed: int | None = None) -> Tensor:
    """Normal floats. The shape is broadcast with those of the mean and the deviation."""
    return randn_like(zeros(shape) + mean + stddev, seed) * stddev + mean


def randint(
    low: Any, high: Any, size: Any, seed: int | None = None, *, dtype: Any = None
) -> Tensor:
    """Integers that are uniform in [low, high)."""
    draw = UniformInt() if seed is None else UniformInt(seed, 1)
    return draw(size, low, high).to(dtype or public.int64)


def uniform(
    shape: Any, minval: Any, maxval: Any, seed: int | None = None, dtype: Any = public.float32
) -> Tensor:
    """Floats or integers that are uniform in [minval, maxval)."""
    if dtype not in public.float_type:
        return randint(minval, maxval, shape, seed, dtype=dtype)
    return rand_like(zeros(shape, dtype) + minval + maxval, seed) * (maxval - minval) + minval


def _flipped(key: Tensor, like: Tensor, p: Any) -> Tensor:
    p = p if isinstance(p, Tensor) else check.convert("p", p, check.Chance)
    return (_draw(key, like.shape, None, False) < p).to(like.dtype)


@method()
def bernoulli(input: Tensor, p: Any = 0.5, seed: int | None = None) -> Tensor:
    """Ones with the chance `p`, and else zeros, in the shape and the type of the input."""
    return _flipped(_key(None if seed == -1 else seed), input, p)


def randperm(n: Any, seed: int = 0, offset: int = 0, dtype: Any = public.int64) -> Tensor:
    """The numbers below `n` in a random order. A seed of 0 or -1 is no seed."""
    return RandomShuffle(max(seed, 0), offset)(
        arange(n.item() if isinstance(n, Tensor) else n, dtype=dtype)
    )


def shuffle(x: Tensor, seed: int | None = None) -> Tensor:
    """The rows in a random order."""
    return (RandomShuffle() if seed is None else RandomShuffle(seed, 1))(x)


@method()
def multinomial(input: Tensor, num_samples: Any, replacement: bool = True, seed: Any = None) -> Any:
    """Draws classes in proportion to each row's weights."""
    return _choose(input, _key(seed), num_samples, replacement, INT32 if replacement else INT64)


def random_poisson(shape: Any, rate: Tensor, seed: Any = None, dtype: Any = public.float32) -> Any:
    """Poisson counts, of the shape `shape + rate.shape`. They are drawn on the host."""
    return _poisson(rate, _key(seed), shape, dtype)


@method()
def random_categorical(
    logits: Tensor, num_sample: Any, seed: Any = 0, dtype: Any = public.int64
) -> Tensor:
    """Draws classes, with replacement, from each row's logits. A seed of 0 is no seed."""
    return RandomCategorical(dtype)(logits, num_sample, seed)


@method("uniform")
@check.arguments
def _uniform_like(self: Tensor, from_: Any = 0.0, to: Any = 1.0, generator: None = None) -> Tensor:
    """Floats that are uniform in [from_, to), in the shape and the type of this tensor."""
    return rand_like(self) * (to - from_) + from_


@method()
@check.arguments
def uniform_(input: Tensor, from_: Any = 0, to: Any = 1, *, generator: None = None) -> Tensor:
    """Overwrites the input with floats that are uniform in [from_, to)."""
    return _Overwrite()(input, _uniform_like(input, from_, to))


@method()
@check.arguments
def normal_(input: Tensor, mean: Any = 0, std: Any = 1, *, generator: None = None) -> Tensor:
    """Overwrites the input with normal floats."""
    return _Overwrite()(input, randn_like(input) * std + mean)


@method()
@check.arguments
def bernoulli_(input: Tensor, p: Any = 0.5, *, generator: None = None) -> Tensor:
    """Overwrites the input with ones, with the chance `p`, and else zeros."""
    return _Overwrite()(input, bernoulli(input, p))

"""Random ops. An element's bits follow from a key and its position, on any device."""

from __future__ import annotations

import math
from typing import Annotated, Any, ClassVar

import numpy as np

from sporule._core import check
from sporule._core import dtypes as public
from sporule._core.check import Size, Sizes
from sporule._core.seeds import global_key, new_key, stream_of
from sporule._core.tensor import Tensor
from sporule._ops.arrays.creation import arange
from sporule._ops.arrays.selection import _unravelled
from sporule._ops.arrays.shapes import _unpacked, zeros
from sporule._ops.arrays.sorting import _count_below
from sporule._ops.inputs import Indices, Operand, Variable
from sporule._ops.neural.activations import _shifted
from sporule._ops.operator import Operator
from sporule._ops.promotion import common_dtype
from sporule._ops.random.draws import (
    _draw_bits,
    _floats_between,
    _integers_between,
    _normal,
    _permutation,
    _uniform,
    _whole_numbers,
)
from sporule._ops.spellings import entry, method
from sporule_compiler import primitives
from sporule_compiler.ir.dimensions import Shape
from sporule_compiler.ir.graph import Data, TensorType, Value
from sporule_compiler.primitives import cast, select
from sporule_compiler.transforms.effects import on_host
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
)

_Seed = Annotated[int, check.NOT_NEGATIVE]
_DropRate = Annotated[check.Real, check.Limit("in [0, 1)", lambda number: 0 <= number < 1)]


class _Random(Operator):
    """With a seed that is not zero, an op has a stream of its own. The body is given its key."""

    _seeds: ClassVar[tuple[str, ...]] = ("seed", "seed2")
    _always_read = ("_stream",)
    _supplied_inputs = 1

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
    """Functions that are given one seed share a stream, which `set_seed` starts again."""
    return global_key if seed is None else stream_of(check.convert("seed", seed, _Seed))


def _drawn(operator: Operator, seed: int | None, *args: Any) -> Any:
    """Call a random op on the stream of a function's seed, in place of its own."""
    return Operator.__call__(operator, _key(seed), *args)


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
    """`p` is the chance that an element is dropped. A seed of 0 is no seed."""
    own = seed % (1 << 64) if seed else None
    return _drawn(Dropout(1.0 - p), own, input)[0] if training and p else input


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
        return _integers_between(key, shape, minval, maxval, minval.dtype)


class _Integers(Operator, dtypes=INTEGERS):
    def _common_dtype(self, operands: dict[str, DType | type]) -> DType:
        # A Python int must not wrap around in the type of the other bound.
        dtype = common_dtype(operands)
        return INT64 if dtype in INTEGERS - {UINT64} else dtype

    def compute(
        self, key: Variable, shape: Sizes, low: Operand, high: Operand, dtype: DType
    ) -> Value:
        return _integers_between(key, shape, low, high, dtype)


class _Floats(Operator):
    def _common_dtype(self, operands: dict[str, DType | type]) -> DType:
        return FLOAT64

    def compute(
        self, key: Variable, shape: Sizes, low: Operand, high: Operand, dtype: DType
    ) -> Value:
        return _floats_between(key, shape, low, high, dtype)


class Uniform(_Random, dtypes=FLOATS):
    """Floats that are uniform in [minval, maxval), in the shape and the type of the input."""

    minval: float = 0.0
    maxval: float = 1.0
    seed: _Seed = 0
    offset: _Seed = 0

    _seeds = ("seed", "offset")

    def compute(self, key: Variable, x: Value) -> Value:
        low, high = (primitives.constant(bound, FLOAT64) for bound in (self.minval, self.maxval))
        return _floats_between(key, x.shape, low, high, x.dtype)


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


def _check_count(name: str, count: Any, dtype: Any) -> None:
    dtype = check.convert("dtype", dtype, DType)
    if isinstance(count, int) and count - 1 > (most := _whole_numbers(dtype)[1]):
        check.refuse(name, f"at most {most + 1} for {dtype}", count)


class Randperm(_Random):
    """The numbers below `n` in a random order, padded to `max_length`."""

    max_length: check.Count = 1
    pad: int = -1
    dtype: public.Type = public.int32

    _seeds = ()

    def _validate(self) -> None:
        _check_count("max_length", self.max_length, self.dtype)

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
    fault = primitives.runtime_assert(is_sound, need)
    if replaces:
        if weights.dtype == FLOAT64:
            # Their total could overflow.
            rows = rows / primitives.reduce_max(rows, [last])
        totals = primitives.running_sum(rows)
        draws = _uniform(key, (*rows.shape[:-1], count), FLOAT64) * primitives.reduce_max(
            totals, [last]
        )
        found = _count_below(totals, draws, or_equal=True)
    else:
        # Each class arrives after an exponential wait, and the first to arrive are chosen.
        waits = -primitives.log(1 - _uniform(key, rows.shape, FLOAT64)) / rows
        waits = select(rows > 0, waits, math.nan)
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
    return _Integers()(_key(seed), size, low, high, dtype or public.int64)


def uniform(
    shape: Any, minval: Any, maxval: Any, seed: int | None = None, dtype: Any = public.float32
) -> Tensor:
    """Floats or integers that are uniform in [minval, maxval)."""
    if dtype not in public.float_type:
        return randint(minval, maxval, shape, seed, dtype=dtype)
    # The default type gives way to bounds that have more digits.
    if dtype is public.float32 and public.float64 in (
        bound.dtype for bound in (minval, maxval) if isinstance(bound, Tensor)
    ):
        dtype = public.float64
    return _Floats()(_key(seed), _unpacked((shape,)), minval, maxval, dtype)


def _flipped(key: Tensor, like: Tensor, p: Any) -> Tensor:
    p = p if isinstance(p, Tensor) else check.convert("p", p, check.Chance)
    return (_draw(key, like.shape, None, False) < p).to(like.dtype)


@method()
def bernoulli(input: Tensor, p: Any = 0.5, seed: int | None = None) -> Tensor:
    """Ones with the chance `p`, and else zeros, in the shape and the type of the input.

    As in MindSpore, a seed other than -1 fixes the result of every call.
    """
    return Bernoulli(-1 if seed is None else seed)(input, p)


@check.arguments
def randperm(n: Any, seed: Any = 0, offset: Any = 0, dtype: Any = public.int64) -> Tensor:
    """The numbers below `n` in a random order. A seed of 0 or -1 is no seed.

    As in MindSpore, another seed fixes the order for each `offset`.
    """
    count = n.item() if isinstance(n, Tensor) else n
    _check_count("n", count, dtype or public.int64)
    return RandomShuffle(max(seed, 0), offset)(arange(count, dtype=dtype))


def shuffle(x: Tensor, seed: int | None = None) -> Tensor:
    """The rows in a random order."""
    return _drawn(RandomShuffle(), seed, x)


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

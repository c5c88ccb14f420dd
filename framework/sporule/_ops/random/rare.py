"""Laplace, Cauchy and log-normal draws, and further spellings of choices."""

from __future__ import annotations

import math
from typing import Annotated, Any

from sporule._core import check
from sporule._core.check import Sizes
from sporule._core.seeds import global_key, new_key
from sporule._core.tensor import Tensor
from sporule._ops.arrays.shapes import zeros
from sporule._ops.inputs import Variable
from sporule._ops.operator import Operator
from sporule._ops.random.distributions import (
    RandomChoiceWithMask,
    _choose,
    _drawn,
    _Random,
    _Seeded,
)
from sporule._ops.random.draws import _normal, _uniform
from sporule._ops.spellings import method
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import cast, cos, exp, log, sin
from sporule_runtime.dtypes import FLOAT32, FLOAT64, FLOATS, INT64, NUMBERS


class StandardLaplace(_Seeded):
    """Floats whose density is `exp(-|x|) / 2`."""

    def compute(self, key: Variable, shape: Sizes) -> Value:
        # The difference of two exponential waits.
        return log((1 - _uniform(key, shape)) / (1 - _uniform(key, shape)))


def standard_laplace(shape: Any, seed: int | None = None) -> Tensor:
    """Floats whose density is `exp(-|x|) / 2`."""
    return _drawn(StandardLaplace(), seed, shape)


def laplace(shape: Any, mean: Any, lambda_param: Any, seed: int | None = None) -> Tensor:
    """Laplace floats of scale `lambda_param`. The shape is broadcast with the other two."""
    whole = (zeros(shape) + mean + lambda_param).shape
    return standard_laplace(whole, seed) * lambda_param + mean


class Cauchy(_Random):
    """Draws of float32 from the Cauchy distribution, whose quartiles are `median ± sigma`."""

    size: Annotated[tuple[int, ...], check.NOT_NEGATIVE]
    median: check.Real = 0.0
    sigma: check.Positive = 1.0

    _seeds = ()

    def compute(self, key: Variable) -> Value:
        angles = (_uniform(key, self.size, FLOAT64) - 0.5) * math.pi
        return cast(sin(angles) / cos(angles) * self.sigma + self.median, FLOAT32)


@method("cauchy")
def _cauchy(self: Tensor, median: float = 0.0, sigma: float = 1.0) -> Tensor:
    """Draws of float32 from the Cauchy distribution, in the shape of this tensor."""
    return Cauchy(self.shape, median, sigma)()


class LogNormalReverse(_Random, dtypes=FLOATS, wide=True):
    """Floats like the input, whose logarithms are normal with this mean and deviation."""

    mean: check.Real = 1.0
    std: check.Positive = 2.0

    _seeds = ()

    def compute(self, key: Variable, input: Value) -> Value:
        return exp(_normal(key, input.shape, input.dtype) * self.std + self.mean)


@method("log_normal")
def _log_normal(self: Tensor, mean: float = 1.0, std: float = 2.0) -> Tensor:
    """Floats like this tensor, whose logarithms are normal with this mean and deviation."""
    return LogNormalReverse(mean, std)(self)


def choice_with_mask(input_x: Tensor, count: int = 256, seed: int | None = None) -> Any:
    """The coordinates of `count` true elements, drawn without replacement, and which are real."""
    return _drawn(RandomChoiceWithMask(count), seed, input_x)


class MultinomialWithReplacement(Operator, dtypes=NUMBERS):
    """Draws classes in proportion to each row's weights.

    `seed` and `offset` fix the result, unless both are 0.
    """

    numsamples: check.Count
    replacement: bool = False

    def __call__(self, x: Tensor, seed: Any, offset: Any) -> Tensor:
        seeds = int(seed), int(offset)
        return super().__call__(x, new_key(*seeds) if any(seeds) else global_key)

    def compute(self, x: Value, key: Variable) -> Value:
        return _choose(x, key, self.numsamples, self.replacement, INT64)


def multinomial_with_replacement(
    x: Tensor, seed: Any, offset: Any, numsamples: int, replacement: bool = False
) -> Tensor:
    """Draws classes in proportion to each row's weights. See `MultinomialWithReplacement`."""
    return MultinomialWithReplacement(numsamples, replacement)(x, seed, offset)

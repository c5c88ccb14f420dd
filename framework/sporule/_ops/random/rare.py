"""Laplace draws, and further spellings of choices."""

from __future__ import annotations

from typing import Any

from sporule._core.check import Sizes
from sporule._core.seeds import new_key
from sporule._core.tensor import Tensor
from sporule._ops.arrays.shapes import zeros
from sporule._ops.inputs import Variable
from sporule._ops.random.distributions import RandomChoiceWithMask, _choose, _drawn, _Seeded
from sporule._ops.random.draws import _uniform
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import log
from sporule_runtime.dtypes import INT64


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


def choice_with_mask(input_x: Tensor, count: int = 256, seed: int | None = None) -> Any:
    """The coordinates of `count` true elements, drawn without replacement, and which are real."""
    return _drawn(RandomChoiceWithMask(count), seed, input_x)


def multinomial_with_replacement(
    x: Tensor, seed: Any, offset: Any, numsamples: int, replacement: bool = False
) -> Tensor:
    """Draws classes in proportion to each row's weights. `seed` and `offset` fix the result."""
    return _choose(x, new_key(int(seed), int(offset)), numsamples, replacement, INT64)

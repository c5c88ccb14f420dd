"""Initial values for Parameters. They come from NumPy's global state, which `set_seed` sets."""

from __future__ import annotations

import copy
import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray

from sporule._core import check, dtypes
from sporule._core.check import Real
from sporule._core.graph_breaks import GraphBreak
from sporule._core.state import state
from sporule._core.tensor import Tensor
from sporule_runtime.dtypes import FLOATS, DType, float_limits
from sporule_runtime.memory import Array, ArrayLayout
from sporule_runtime.system import after_fork

__all__ = [
    *("Constant", "HeNormal", "HeUniform", "Initializer", "Normal", "One", "TruncatedNormal"),
    *("Uniform", "XavierNormal", "XavierUniform", "Zero", "Dirac", "Identity", "Orthogonal"),
    *("Sparse", "VarianceScaling", "initializer"),
]

_Spread = Annotated[Real, check.NOT_NEGATIVE]
_GAINS = {"tanh": 5 / 3, "relu": math.sqrt(2)} | dict.fromkeys(
    ("linear", "sigmoid", *(f"conv{t}{n}d" for t in ("", "_transpose") for n in (1, 2, 3))), 1.0
)


def _generator() -> Any:
    if state.trace is not None:
        raise GraphBreak("an initializer draws from NumPy's random generator")
    return np.random


def _free_generator() -> None:
    """A forked child lacks any thread that held the generator's lock. A copy has a new lock."""
    bits = np.random.mtrand.get_bit_generator()
    if bits.lock.acquire(blocking=False):
        bits.lock.release()
    else:
        np.random.mtrand.set_bit_generator(copy.deepcopy(bits))


after_fork(_free_generator)


def _assign_within(arr: NDArray[Any], draws: Any, low: float, high: float, closed: bool) -> None:
    """Fill `arr`, and move back inside the bounds whatever its type rounded out of them."""
    _assignment(arr, draws)
    if arr.dtype not in FLOATS:
        return
    most = float_limits(arr.dtype)[0]
    first, last = np.array([max(low, -most), min(high, most)]).astype(arr.dtype)
    if float(first) < low:
        first = np.nextafter(first, arr.dtype.type(math.inf))
    if float(last) > high or not closed:
        last = np.nextafter(last, arr.dtype.type(-math.inf))
    if first <= last:
        np.clip(arr, first, last, out=arr)


def _assignment(arr: NDArray[Any], num: Any) -> NDArray[Any]:
    """Fill `arr` in place. Users' own initializers import this."""
    arr[...] = num
    return arr


def _calculate_fan_in_and_fan_out(shape: Sequence[int]) -> tuple[int, int]:
    if len(shape) < 2:
        raise ValueError(f"Fans are defined for a shape of rank 2 or more, but got {shape}.")
    window = math.prod(shape[2:])
    return shape[1] * window, shape[0] * window


class Initializer:
    """The base class. A subclass fills the array that `_initialize` is given."""

    def __init__(self, **kwargs: Any) -> None:
        self._kwargs = kwargs

    def _initialize(self, arr: NDArray[Any]) -> None:
        raise NotImplementedError(f"{type(self).__name__} must define '_initialize'.")

    def __call__(self, arr: NDArray[Any]) -> None:
        self._initialize(arr)


class Constant(Initializer):
    """Fills with a number, or with an array that broadcasts to the shape."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def _initialize(self, arr: NDArray[Any]) -> None:
        _assignment(arr, self.value)


class Zero(Constant):
    """Fills with zeros."""

    def __init__(self) -> None:
        super().__init__(0)


class One(Constant):
    """Fills with ones."""

    def __init__(self) -> None:
        super().__init__(1)


class Uniform(Initializer):
    """Uniform in [-scale, scale)."""

    @check.arguments
    def __init__(self, scale: _Spread = 0.07) -> None:
        self.scale = scale

    def _initialize(self, arr: NDArray[Any]) -> None:
        if arr.dtype in FLOATS and self.scale > float_limits(arr.dtype)[0]:
            raise ValueError(f"For 'Uniform', 'scale' must fit {arr.dtype}, but got {self.scale}.")
        bounds = -self.scale, self.scale
        _assign_within(arr, _generator().uniform(*bounds, arr.shape), *bounds, closed=False)


class Normal(Initializer):
    """Normal, with the standard deviation `sigma`."""

    @check.arguments
    def __init__(self, sigma: _Spread = 0.01, mean: Real = 0.0) -> None:
        self.sigma, self.mean = sigma, mean

    def _initialize(self, arr: NDArray[Any]) -> None:
        _assignment(arr, _generator().normal(self.mean, self.sigma, arr.shape))


class TruncatedNormal(Initializer):
    """Normal, within [a, b]. The bounds are values, and not counts of deviations."""

    @check.arguments
    def __init__(
        self, sigma: _Spread = 0.01, mean: Real = 0.0, a: Real = -2.0, b: Real = 2.0
    ) -> None:
        if not a <= b:
            check.refuse("b", f"at least 'a' ({a})", b)
        self.sigma, self.mean, self.a, self.b = sigma, mean, a, b

    def _initialize(self, arr: NDArray[Any]) -> None:
        draws = _generator().normal(self.mean, self.sigma, arr.size)
        outside = np.flatnonzero((draws < self.a) | (draws > self.b))
        if self.sigma:
            draws[outside] = self._draw_inside(outside.size)
        _assign_within(arr, draws.clip(self.a, self.b).reshape(arr.shape), self.a, self.b, True)

    def _draw_inside(self, count: int) -> NDArray[Any]:
        """Inverts the distribution, because drawing again might never hit a distant interval."""
        # Probabilities near zero keep their digits and those near one do not, so the interval is
        # mirrored into the lower tail.
        scale = -self.sigma if self.a > self.mean else self.sigma
        ends = ((bound - self.mean) / scale for bound in (self.a, self.b))
        low, high = sorted(math.erfc(-end / math.sqrt(2)) / 2 for end in ends)
        chances = _generator().uniform(low, high, count).clip(math.ulp(0), math.nextafter(1, 0))
        return self.mean + scale * np.fromiter(map(NormalDist().inv_cdf, chances), float, count)


class _Scaled(Initializer):
    """Has a mean of zero, and a deviation that follows from the shape."""

    _is_uniform = False

    def _deviation(self, fan_in: int, fan_out: int) -> float:
        raise NotImplementedError

    def _initialize(self, arr: NDArray[Any]) -> None:
        fans = _calculate_fan_in_and_fan_out(arr.shape)
        deviation = self._deviation(*fans) if arr.size else 0.0
        (Uniform(math.sqrt(3) * deviation) if self._is_uniform else Normal(deviation))(arr)


class XavierNormal(_Scaled):
    """Normal, with the deviation `gain * sqrt(2 / (fan_in + fan_out))`."""

    @check.arguments
    def __init__(self, gain: _Spread = 1) -> None:
        self.gain = gain

    def _deviation(self, fan_in: int, fan_out: int) -> float:
        return self.gain * math.sqrt(2 / (fan_in + fan_out))


class XavierUniform(XavierNormal):
    """Uniform within `gain * sqrt(6 / (fan_in + fan_out))` of zero."""

    _is_uniform = True


class HeNormal(_Scaled):
    """Normal, with the deviation `gain / sqrt(fan)`. The gain follows from `nonlinearity`."""

    @check.arguments
    def __init__(
        self,
        negative_slope: Real = 0,
        mode: Literal["fan_in", "fan_out"] = "fan_in",
        nonlinearity: str = "leaky_relu",
    ) -> None:
        if nonlinearity != "leaky_relu" and nonlinearity not in _GAINS:
            check.refuse("nonlinearity", f"one of {['leaky_relu', *_GAINS]}", repr(nonlinearity))
        self.negative_slope, self.mode, self.nonlinearity = negative_slope, mode, nonlinearity

    def _deviation(self, fan_in: int, fan_out: int) -> float:
        gain = _GAINS.get(self.nonlinearity, math.sqrt(2 / (1 + self.negative_slope**2)))
        return gain / math.sqrt(fan_in if self.mode == "fan_in" else fan_out)


class HeUniform(HeNormal):
    """Uniform within `gain * sqrt(3 / fan)` of zero. The gain follows from `nonlinearity`."""

    _is_uniform = True


class VarianceScaling(Initializer):
    """Has the variance `scale / fan`. A truncated normal ends at two of its deviations."""

    @check.arguments
    def __init__(
        self,
        scale: check.Positive = 1.0,
        mode: Literal["fan_in", "fan_out", "fan_avg"] = "fan_in",
        distribution: Literal[
            "truncated_normal", "untruncated_normal", "uniform"
        ] = "truncated_normal",
    ) -> None:
        self.scale, self.mode, self.distribution = scale, mode, distribution

    def _initialize(self, arr: NDArray[Any]) -> None:
        fan_in, fan_out = _calculate_fan_in_and_fan_out(arr.shape)
        fan = {"fan_in": fan_in, "fan_out": fan_out}.get(self.mode, (fan_in + fan_out) / 2)
        deviation = math.sqrt(self.scale / max(fan, 1))
        if self.distribution == "truncated_normal":
            unit = NormalDist()
            # Cutting off the tails narrows it by this much.
            wider = deviation / math.sqrt(1 - 4 * unit.pdf(2) / (2 * unit.cdf(2) - 1))
            TruncatedNormal(wider, 0.0, -2 * wider, 2 * wider)(arr)
        elif self.distribution == "uniform":
            Uniform(math.sqrt(3) * deviation)(arr)
        else:
            Normal(deviation)(arr)


def _require_rank(owner: Initializer, arr: NDArray[Any], is_right: bool, need: str) -> None:
    if not is_right:
        name = type(owner).__name__
        raise ValueError(f"For '{name}', the shape must be of rank {need}, but got {arr.shape}.")


class Identity(Initializer):
    """A matrix with ones on its diagonal."""

    def _initialize(self, arr: NDArray[Any]) -> None:
        _require_rank(self, arr, arr.ndim == 2, "2")
        _assignment(arr, np.eye(*arr.shape))


class Dirac(Initializer):
    """A convolution's weight that copies its input channels, within each of `groups`."""

    @check.arguments
    def __init__(self, groups: check.Count = 1) -> None:
        self.groups = groups

    def _initialize(self, arr: NDArray[Any]) -> None:
        _require_rank(self, arr, 3 <= arr.ndim <= 5, "3, 4 or 5")
        outputs, inputs, *window = arr.shape
        if outputs % self.groups:
            raise ValueError(f"For 'Dirac', 'groups' ({self.groups}) must divide {outputs}.")
        _assignment(arr, 0)
        copies = np.tile(np.eye(outputs // self.groups, inputs), (self.groups, 1))
        arr[(..., *(size // 2 for size in window))] = copies


class Orthogonal(Initializer):
    """A random matrix with orthonormal rows or columns, times `gain`. Later axes count as one."""

    @check.arguments
    def __init__(self, gain: Real = 1.0) -> None:
        self.gain = gain

    def _initialize(self, arr: NDArray[Any]) -> None:
        _require_rank(self, arr, arr.ndim >= 2, "2 or more")
        draws = _generator().normal(size=(len(arr), math.prod(arr.shape[1:])))
        is_wide = draws.shape[0] < draws.shape[1]
        basis, triangle = np.linalg.qr(draws.T if is_wide else draws)
        # Without the signs, some bases would be likelier than others.
        basis *= np.sign(np.diagonal(triangle)) * self.gain
        _assignment(arr, (basis.T if is_wide else basis).reshape(arr.shape))


class Sparse(Initializer):
    """A normal matrix, with the fraction `sparsity` of each column set to zero."""

    @check.arguments
    def __init__(self, sparsity: Real, sigma: _Spread = 0.01) -> None:
        if not 0 <= sparsity <= 1:
            check.refuse("sparsity", "in [0, 1]", sparsity)
        self.sparsity, self.sigma = sparsity, sigma

    def _initialize(self, arr: NDArray[Any]) -> None:
        _require_rank(self, arr, arr.ndim == 2, "2")
        Normal(self.sigma)(arr)
        zeros = math.ceil(self.sparsity * len(arr))
        for column in arr.T:
            column[_generator().permutation(len(arr))[:zeros]] = 0


_NAMED: dict[str, type[Initializer]] = {"zeros": Zero, "ones": One} | {
    name.lower(): globals()[name] for name in __all__[1:-1] if name not in ("Initializer", "Sparse")
}


def _initial_values(init: Any, shape: tuple[int, ...], dtype: DType) -> Array:
    if isinstance(init, str):
        kind = _NAMED.get(init.lower().replace("_", ""))
        if kind is None:
            raise ValueError(f"An initializer's name must be one of {list(_NAMED)}, not {init!r}.")
        init = kind()
    elif isinstance(init, int | float | np.number):
        init = Constant(init)
    if not isinstance(init, Initializer):
        raise TypeError(f"'init' must be an Initializer, a name or a number, but got {init!r}.")
    array = Array.lasting_zeros(ArrayLayout.of(shape, dtype))
    if type(init) is not Zero:
        init(array.numpy())
    return array


@check.arguments
def initializer(
    init: Any, shape: check.Paddings | None = None, dtype: dtypes.Type = dtypes.float32
) -> Tensor:
    """A tensor filled by an Initializer, its name, or a number. A Tensor stays as it is."""
    sizes = (shape,) if isinstance(shape, int) else shape
    if not isinstance(init, Tensor):
        return Tensor(dtype=dtype, shape=sizes or (), init=init)
    if sizes is not None and sizes != init.shape:
        check.refuse("init", f"of shape {sizes}", init.shape)
    return init


Tensor._initial_values = _initial_values

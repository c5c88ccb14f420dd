"""Complex numbers and Fourier transforms. The transforms run on the host."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal

import numpy as np

from sporule._core import check
from sporule._core.check import Axes, Counts
from sporule._ops.arrays.shapes import Transpose
from sporule._ops.operator import Operator
from sporule._ops.spellings import entry, function_of
from sporule_compiler import primitives
from sporule_compiler.ir.dimensions import Dim
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import cast, conjugate, parts, replaced
from sporule_compiler.transforms.effects import on_host
from sporule_runtime import dtypes
from sporule_runtime.dtypes import ANY, FLOAT32, FLOAT64

_Norm = Literal["backward", "forward", "ortho"]


class Complex(Operator, dtypes=(FLOAT32, FLOAT64)):
    """The complex numbers with these parts."""

    def compute(self, real: Value, imag: Value) -> Value:
        return primitives.make_complex(real, imag)


class Real(Operator, dtypes=ANY):
    """The real parts."""

    def compute(self, input: Value) -> Value:
        return parts(input)[0]


class Imag(Operator, dtypes=ANY):
    """The imaginary parts."""

    def compute(self, input: Value) -> Value:
        return parts(input)[1]


class Conj(Operator, dtypes=ANY):
    """The complex conjugates."""

    def compute(self, input: Value) -> Value:
        return conjugate(input)


class Angle(Operator, dtypes=dtypes.COMPLEX):
    """The angle of each complex number."""

    def compute(self, input: Value) -> Value:
        return primitives.atan2(*reversed(parts(input)))


class ConjugateTranspose(Operator, dtypes=ANY):
    """The conjugates, with the axes in the order `perm`."""

    def compute(self, x: Value, perm: tuple[int, ...]) -> Value:
        return conjugate(Transpose().compute(x, perm))


real = function_of(Real(), "real")
imag = function_of(Imag(), "imag")
conj = function_of(Conj(), "conj")
angle = function_of(Angle(), "angle")


def _unscaled(x: Value, axes: Sequence[int], inverse: bool) -> Value:
    transform = np.fft.ifftn if inverse else np.fft.fftn
    run = functools.partial(transform, axes=axes, norm="forward" if inverse else "backward")
    (result,) = on_host(run, [x.type], x)
    return primitives.with_gradient(
        lambda grad, *_: [_unscaled(grad, axes, not inverse)], result, x
    )


def _fourier(x: Value, axes: Sequence[int], inverse: bool, norm: str | None) -> Value:
    is_double = x.dtype in (FLOAT64, dtypes.COMPLEX128)
    result = _unscaled(cast(x, dtypes.COMPLEX128 if is_double else dtypes.COMPLEX64), axes, inverse)
    if norm != "ortho" and inverse == (norm == "forward"):
        return result
    count = primitives.constant(primitives.reduced_count(x, axes), dtypes.part_dtype(result.dtype))
    count = primitives.sqrt(count) if norm == "ortho" else count
    return primitives.make_complex(*(part / count for part in parts(result)))


def _resized(x: Value, axis: int, size: Dim) -> Value:
    return primitives.pad_to(x, (0,) * x.ndim, replaced(x.shape, axis, size))


def _over_axes(name: str, inverse: bool, default: Axes | None) -> Callable[..., Any]:
    def body(
        input: Value, s: Counts | None = None, dim: Axes | None = default, norm: _Norm | None = None
    ) -> Value:
        check.rank("input", input, 1)
        sizes = (s,) if isinstance(s, int) else s
        given = (dim,) if isinstance(dim, int) else dim or range(-len(sizes or input.shape), 0)
        axes = [check.axis("dim", axis, input.ndim) for axis in given]
        if sizes and len(sizes) != len(axes):
            check.refuse("s", f"{len(axes)} sizes, one for each axis", s)
        for axis, size in zip(axes, sizes or ()):
            input = _resized(input, axis, size)
        return _fourier(input, axes, inverse, norm)

    transform = "inverse Fourier transform" if inverse else "Fourier transform"
    body.__name__ = name
    body.__doc__ = f"The {transform} over axes that are cut or padded."
    return entry(ANY)(body)


fft2 = _over_axes("fft2", inverse=False, default=(-2, -1))
ifft2 = _over_axes("ifft2", inverse=True, default=(-2, -1))
fftn = _over_axes("fftn", inverse=False, default=None)
ifftn = _over_axes("ifftn", inverse=True, default=None)


def fft(input: Any, n: int | None = None, dim: int = -1, norm: str | None = None) -> Any:
    """The Fourier transform along an axis, which is first cut or padded to `n`."""
    return fftn(input, n, dim, norm)


def ifft(input: Any, n: int | None = None, dim: int = -1, norm: str | None = None) -> Any:
    """The inverse Fourier transform along an axis, which is first cut or padded to `n`."""
    return ifftn(input, n, dim, norm)


class FFTWithSize(Operator, dtypes=ANY):
    """The Fourier transform over the last axes.

    With `real`, the signal is real, and a `onesided` spectrum has only half of the last axis.
    """

    signal_ndim: Annotated[int, check.Limit("1, 2 or 3", lambda count: 1 <= count <= 3)]
    inverse: bool
    real: bool
    norm: _Norm = "backward"
    onesided: bool = True
    signal_sizes: tuple[int, ...] = ()

    def compute(self, x: Value) -> Value:
        check.rank("x", x, self.signal_ndim)
        axes, last = range(x.ndim - self.signal_ndim, x.ndim), x.ndim - 1
        halved = self.real and self.onesided
        if halved and self.inverse:
            if leading := self.signal_sizes[-self.signal_ndim : -1]:
                x = check.shaped("x", x, (*x.shape[: last - len(leading)], *leading, x.shape[-1]))
            size = self.signal_sizes[-1] if self.signal_sizes else 2 * (x.shape[-1] - 1)
            x = _resized(_resized(x, last, size // 2 + 1), last, size)
            # Each bin that has a mirror image stands for that too.
            doubled = primitives.iota((size,), (0,)) * 2
            mirrored = (doubled > 0) & (doubled < primitives.constant(size, doubled.dtype))
            x = primitives.select(mirrored, x + x, x)
        result = _fourier(x, axes, self.inverse, self.norm)
        if self.real and self.inverse:
            return parts(result)[0]
        return _resized(result, last, x.shape[-1] // 2 + 1) if halved else result

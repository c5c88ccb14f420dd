"""Fourier transforms, which run on the host."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal

import numpy as np

from sporule._core import check
from sporule._core.check import Axes, Count, Counts, Real, Size
from sporule._ops.algebra.complex_numbers import view_as_real
from sporule._ops.operator import Operator
from sporule._ops.spellings import entry
from sporule_compiler import primitives
from sporule_compiler.ir.dimensions import Dim, larger
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import cast, parts, replaced
from sporule_compiler.transforms.effects import on_host
from sporule_runtime import dtypes
from sporule_runtime.dtypes import ALL, ANY, FLOAT32, FLOAT64, DType

_Norm = Literal["backward", "forward", "ortho"]


def _unscaled(x: Value, axes: Sequence[int], inverse: bool) -> Value:
    transform = np.fft.ifftn if inverse else np.fft.fftn
    run = functools.partial(transform, axes=axes, norm="forward" if inverse else "backward")
    (result,) = on_host(run, [x.type], x)
    return primitives.with_gradient(
        lambda grad, *_: [_unscaled(grad, axes, not inverse)], result, x
    )


def _as_complex(x: Value) -> Value:
    is_double = x.dtype in (FLOAT64, dtypes.COMPLEX128)
    return cast(x, dtypes.COMPLEX128 if is_double else dtypes.COMPLEX64)


def _fourier(x: Value, axes: Sequence[int], inverse: bool, norm: str | None) -> Value:
    result = _unscaled(_as_complex(x), axes, inverse)
    if norm != "ortho" and inverse == (norm == "forward"):
        return result
    count = primitives.constant(primitives.reduced_count(x, axes), dtypes.part_dtype(result.dtype))
    count = primitives.sqrt(count) if norm == "ortho" else count
    return primitives.make_complex(*(part / count for part in parts(result)))


def _resized(x: Value, axis: int, size: Dim) -> Value:
    return primitives.pad_to(x, (0,) * x.ndim, replaced(x.shape, axis, size))


def _whole_spectrum(half: Value, axis: int, size: Dim) -> Value:
    """A spectrum of `size` bins whose transform has the same real part as the symmetric one."""
    x = _resized(_resized(half, axis, size // 2 + 1), axis, size)
    # Each bin that has a mirror image stands for that too.
    doubled = primitives.iota((size, *[1] * (x.ndim - 1 - axis)), (0,)) * 2
    mirrored = (doubled > 0) & (doubled < primitives.constant(size, doubled.dtype))
    return primitives.select(mirrored, x + x, x)


def _family(
    name: str, text: str, inverse: bool, halved: Literal["input", "result"] | None = None
) -> list[Callable[..., Any]]:
    """A transform along one axis, two and any. What is `halved` has half of the last of them."""

    def over_any(
        input: Value, s: Counts | None = None, dim: Axes | None = None, norm: _Norm | None = None
    ) -> Value:
        check.rank("input", input, 1)
        sizes: Sequence[Dim] | None = (s,) if isinstance(s, int) else s
        given = (dim,) if isinstance(dim, int) else dim or range(-len(sizes or input.shape), 0)
        axes = [check.axis("dim", axis, input.ndim) for axis in given]
        if sizes and len(sizes) != len(axes):
            check.refuse("s", f"{len(axes)} sizes, one for each axis", s)
        last = axes[-1]
        if halved == "input":
            size = sizes[-1] if sizes else 2 * (input.shape[last] - 1)
            check.at_least("the length of the result", size, 1)
            input = _whole_spectrum(_as_complex(input), last, size)
        for axis, size in zip(axes, sizes or ()):
            input = _resized(input, axis, size)
        result = _fourier(input, axes, inverse, norm)
        if halved == "result":
            return _resized(result, last, input.shape[last] // 2 + 1)
        return parts(result)[0] if halved else result

    def over_two(
        input: Value,
        s: Counts | None = None,
        dim: Axes | None = (-2, -1),
        norm: _Norm | None = None,
    ) -> Value:
        return over_any(input, s, dim, norm)

    def over_one(
        input: Value, n: Count | None = None, dim: int = -1, norm: _Norm | None = None
    ) -> Value:
        return over_any(input, n, dim, norm)

    bodies: dict[str, Callable[..., Value]] = {"": over_one, "2": over_two, "n": over_any}
    for (suffix, body), where in zip(bodies.items(), ("an axis", "two axes", "some axes")):
        body.__name__ = name + suffix
        body.__doc__ = f"{text}, over {where}. The signal is cut or padded to the size given."
    return [entry(ALL if halved == "result" else ANY)(body) for body in bodies.values()]


fft, fft2, fftn = _family("fft", "The Fourier transform", False)
ifft, ifft2, ifftn = _family("ifft", "The inverse Fourier transform", True)
rfft, rfft2, rfftn = _family("rfft", "Half the spectrum of a real signal", False, "result")
irfft, irfft2, irfftn = _family("irfft", "The real signal with this half spectrum", True, "input")
hfft, hfft2, hfftn = _family("hfft", "The real spectrum of half a Hermitian signal", False, "input")
ihfft, ihfft2, ihfftn = _family("ihfft", "Half the signal with this real spectrum", True, "result")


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
            x = _whole_spectrum(x, last, size)
        result = _fourier(x, axes, self.inverse, self.norm)
        if self.real and self.inverse:
            return parts(result)[0]
        return _resized(result, last, x.shape[-1] // 2 + 1) if halved else result


def _frequencies(steps: Value, n: Size, d: Real, dtype: DType | None) -> Value:
    check.at_least("'n'", n, 1)
    check.dtype("dtype", dtype or FLOAT32, dtypes.FLOATS | dtypes.COMPLEX)
    return cast(steps / (primitives.constant(n, FLOAT64) * d), dtype or FLOAT32)


@entry()
def fftfreq(n: Size, d: Real = 1.0, dtype: DType | None = None) -> Value:
    """The frequency of each bin of `fft`, for `n` samples that are `d` apart."""
    steps, count = primitives.iota((larger(n, 0),), (0,), FLOAT64), primitives.constant(n, FLOAT64)
    return _frequencies(primitives.select(steps * 2 < count, steps, steps - count), n, d, dtype)


@entry()
def rfftfreq(n: Size, d: Real = 1.0, dtype: DType | None = None) -> Value:
    """The frequency of each bin of `rfft`, for `n` samples that are `d` apart."""
    return _frequencies(primitives.iota((larger(n, 0) // 2 + 1,), (0,), FLOAT64), n, d, dtype)


def _halves_swapped(x: Value, dim: Axes | None, extra: int) -> Value:
    """The first half of an odd axis has `extra` elements more than half of the even ones."""
    for axis in check.axes("dim", dim, x.ndim)[: x.ndim]:
        first = (x.shape[axis] + extra) // 2
        x = primitives.concatenate(
            primitives.split(x, axis, [first, x.shape[axis] - first])[::-1], axis
        )
    return x


@entry(ANY)
def fftshift(input: Value, dim: Axes | None = None) -> Value:
    """Moves the zero frequency to the middle of these axes, by default of all."""
    return _halves_swapped(input, dim, 1)


@entry(ANY)
def ifftshift(input: Value, dim: Axes | None = None) -> Value:
    """Undoes `fftshift`."""
    return _halves_swapped(input, dim, 0)


def _padded(x: Value, margin: int, mode: str) -> Value:
    last = x.ndim - 1
    if mode == "CONSTANT":
        margins = (*[0] * last, margin)
        return primitives.pad(x, margins, margins)
    skipped = int(mode == "REFLECT")
    check.at_least("the length of 'x'", x.shape[last], margin + skipped)
    starts = skipped, x.shape[last] - margin - skipped
    left, right = (
        primitives.flip(primitives.slice_axis(x, last, at, margin), [last]) for at in starts
    )
    return primitives.concatenate([left, x, right], last)


_SIGNALS = {FLOAT32, FLOAT64, *dtypes.COMPLEX}


@entry(_SIGNALS)
def stft(
    x: Value,
    n_fft: Count,
    hop_length: Count | None = None,
    win_length: Count | None = None,
    window: Value | None = None,
    center: bool = True,
    pad_mode: Literal["REFLECT", "SYMMETRIC", "CONSTANT"] = "REFLECT",
    normalized: bool = False,
    onesided: bool | None = None,
    return_complex: bool | None = None,
) -> Value:
    """The Fourier transform of each frame of a signal, in the shape `(..., bins, frames)`.

    By default a real signal gives half of the bins, with their two parts along one more axis.
    """
    check.rank("x", x, 1, 2)
    hop, width, last = hop_length or max(n_fft // 4, 1), win_length or n_fft, x.ndim - 1
    check.at_least("'n_fft'", n_fft, width)
    window = primitives.full((width,), 1, x.dtype) if window is None else window
    window = primitives.pad_to(
        check.shaped("window", window, (width,)), ((n_fft - width) // 2,), (n_fft,)
    )
    dtype = np.result_type(x.dtype, window.dtype)
    if onesided and dtype in dtypes.COMPLEX:
        check.refuse("onesided", "False for a complex signal or window", onesided)
    x = _padded(x, n_fft // 2, pad_mode) if center else x
    check.at_least("the length of 'x'", x.shape[last], n_fft)
    grid = n_fft, (x.shape[last] - n_fft) // hop + 1
    frames = primitives.take(
        x, primitives.iota(grid, (0,)) + primitives.iota(grid, (1,)) * hop, last
    )
    frames = cast(frames, dtype) * primitives.reshape(cast(window, dtype), (n_fft, 1))
    result = _fourier(frames, [last], False, "ortho" if normalized else None)
    if onesided or (onesided is None and dtype not in dtypes.COMPLEX):
        result = _resized(result, last, n_fft // 2 + 1)
    is_complex = dtype in dtypes.COMPLEX if return_complex is None else return_complex
    return result if is_complex else view_as_real(result)


class STFT(Operator, dtypes=_SIGNALS):
    """`stft` of a signal that is not padded."""

    n_fft: Count
    hop_length: Count
    win_length: Count
    normalized: bool
    onesided: bool
    return_complex: bool

    def compute(self, x: Value, window: Value) -> Value:
        sizes = self.n_fft, self.hop_length, self.win_length
        options = self.normalized, self.onesided, self.return_complex
        return stft(x, *sizes, window, False, "CONSTANT", *options)

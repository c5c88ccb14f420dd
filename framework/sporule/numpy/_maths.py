"""Elementwise functions, products, differences and interpolation."""

import math
from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from sporule._core import check
from sporule._core import dtypes as _dtypes
from sporule._core.numbers import kind_of
from sporule._core.tensor import Tensor
from sporule._core.tensor import named as _named
from sporule._ops.spellings import spelling
from sporule.numpy._arrays import _floats, _ops, _promoted, array, asarray
from sporule.numpy._creation import arange, full
from sporule.numpy._indexing import searchsorted, take
from sporule.numpy._shapes import atleast_1d, broadcast_arrays, concatenate, flip


def round(a: Any, decimals: int = 0) -> Tensor:
    """Rounds to `decimals` places. A tie goes to the even neighbour."""
    return _ops.round(asarray(a), decimals)


def tensordot(a: Tensor, b: Tensor, axes: Any = 2) -> Tensor:
    """Sums products over pairs of axes."""
    return _ops.tensor_dot(a, b, axes)


def _converted(result: Tensor, dtype: Any) -> Tensor:
    return result if dtype is None else result.to(dtype)


def _operand(x: Any) -> Any:
    """A number stays one, so that it takes the dtype of the tensor beside it."""
    return x if x is None or kind_of(x) else asarray(x)


def _from_ops(name: str, count: int) -> Callable[..., Tensor]:
    """The function of `ops` that has this name, for `count` arrays or numbers."""
    op = getattr(_ops, name)

    def unary(x: Any, dtype: Any = None) -> Tensor:
        return _converted(op(asarray(x)), dtype)

    def binary(x1: Any, x2: Any, dtype: Any = None) -> Tensor:
        return _converted(op(_operand(x1), _operand(x2)), dtype)

    function: Callable[..., Tensor] = unary if count == 1 else binary
    summary = (op.__doc__ or "").partition("\n")[0]
    function.__doc__ = f"{summary} This is `ops.{name}`, with the result converted to `dtype`."
    return _named(name, function)


_UNARY = """
    abs absolute arccos arccosh arcsin arcsinh arctan arctanh ceil cos cosh deg2rad exp exp2 expm1
    floor invert isfinite isinf isnan isneginf isposinf log log10 log1p log2 logical_not negative
    rad2deg ravel reciprocal sign signbit sin sinh sqrt square tan tanh trunc
"""
_BINARY = """
    add arctan2 bitwise_and bitwise_or bitwise_xor copysign divide dot equal floor_divide fmod gcd
    greater greater_equal heaviside hypot lcm less less_equal logaddexp logaddexp2 logical_and
    logical_or logical_xor matmul maximum minimum multiply not_equal outer remainder subtract
    true_divide
"""
_SAME = """
    broadcast_to cumsum isclose linspace moveaxis ones ones_like squeeze stack
    std swapaxes tril triu var zeros zeros_like
"""
for _count, _names in (1, _UNARY), (2, _BINARY):
    globals().update({name: _from_ops(name, _count) for name in _names.split()})
for _name in _SAME.split():
    spelling(f"numpy.{_name}")(getattr(_ops, _name))
power, mod = _from_ops("pow", 2), _from_ops("remainder", 2)
fix, bitwise_not, radians = (_from_ops(name, 1) for name in ("trunc", "invert", "deg2rad"))
around = round


def clip(x: Any, xmin: Any = None, xmax: Any = None, dtype: Any = None) -> Tensor:
    """The elements, kept within the bounds."""
    return _converted(_ops.clip(asarray(x), _operand(xmin), _operand(xmax)), dtype)


def rint(x: Any, decimals: int = 0, *, dtype: Any = None) -> Tensor:
    """`round`, with the result converted to `dtype`."""
    return _converted(round(x, decimals), dtype)


def positive(a: Any, dtype: Any = None) -> Tensor:
    """A copy."""
    return array(a, dtype)


def fabs(x: Any, dtype: Any = None) -> Tensor:
    """The absolute value, as a float."""
    return _converted(_floats(x).abs(), dtype)


def cbrt(x: Any, dtype: Any = None) -> Tensor:
    """The cube root, which has the sign of `x`."""
    x = _floats(x)
    return (x.sign() * x.double().abs() ** (1 / 3)).to(dtype or x.dtype)


def divmod(x1: Any, x2: Any, dtype: Any = None) -> tuple[Tensor, Tensor]:
    """`floor_divide` and `remainder`."""
    x1, x2 = asarray(x1), _operand(x2)
    return _converted(x1 // x2, dtype), _converted(x1 % x2, dtype)


def float_power(x1: Any, x2: Any, dtype: Any = None) -> Tensor:
    """`power`, in floats."""
    return _converted(_floats(x1) ** _floats(x2), dtype)


def inner(a: Any, b: Any) -> Tensor:
    """Sums products over the last axis of each."""
    return _ops.inner(*_promoted(a, b))


def kron(a: Any, b: Any) -> Tensor:
    """The Kronecker product."""
    return _ops.kron(*_promoted(a, b))


@check.arguments
def cross(
    a: Any, b: Any, axisa: int = -1, axisb: int = -1, axisc: int = -1, axis: int | None = None
) -> Tensor:
    """The cross products of vectors of size 2 or 3. Two of size 2 give only the last component."""
    axes = (axisa, axisb, axisc) if axis is None else (axis,) * 3
    pair = [x.movedim(n, -1) for x, n in zip(_promoted(a, b), axes)]
    for name, x in zip("ab", pair):
        if x.shape[-1] not in (2, 3):
            check.refuse(name, "made of vectors of size 2 or 3", x.shape[-1])
    found = _ops.cross(*broadcast_arrays(*(_ops.pad(x, (0, 3 - x.shape[-1])) for x in pair)), -1)
    return found[..., 2] if all(x.shape[-1] == 2 for x in pair) else found.movedim(-1, axes[2])


def array_equal(a1: Any, a2: Any, equal_nan: bool = False) -> Tensor:
    """Whether the shapes and the elements are the same."""
    x, y = asarray(a1), asarray(a2)
    if x.shape != y.shape:
        return Tensor(False)
    return ((x == y) | (x != x) & (y != y) if equal_nan else x == y).all()


def array_equiv(a1: Any, a2: Any) -> Tensor:
    """Whether the two broadcast together, and the elements are then the same."""
    x, y = asarray(a1), asarray(a2)
    fits = all(n == m or 1 in (n, m) for n, m in zip(x.shape[::-1], y.shape[::-1]))
    return (x == y).all() if fits else Tensor(False)


@check.arguments
def multi_dot(arrays: Any) -> Tensor:
    """The product of a chain of matrices, in the cheapest order. The ends may be vectors."""
    chain = _promoted(*arrays)
    check.at_least("the count of 'arrays'", len(chain), 2)
    for place, x in enumerate(chain):
        check.rank("arrays", x, 1 if place in (0, len(chain) - 1) else 2, 2)
    sizes = [chain[0].shape[0] if chain[0].ndim == 2 else 1, *(x.shape[0] for x in chain[1:])]
    sizes.append(chain[-1].shape[1] if chain[-1].ndim == 2 else 1)
    # For each run of matrices, the least count of multiplications and where to cut it for that.
    best = {(start, start + 1): (0, 0) for start in range(len(chain))}
    for length in range(2, len(chain) + 1):
        for start in range(len(chain) - length + 1):
            end = start + length
            outer = int(sizes[start] * sizes[end])
            best[start, end] = min(
                (best[start, cut][0] + best[cut, end][0] + outer * int(sizes[cut]), cut)
                for cut in range(start + 1, end)
            )

    def product(start: int, end: int) -> Tensor:
        cut = best[start, end][1]
        return product(start, cut) @ product(cut, end) if cut else chain[start]

    return product(0, len(chain))


@check.arguments
def diff(a: Any, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None) -> Tensor:
    """Each element less the one before it, `n` times over, after the ends are joined on."""
    a = asarray(a)
    check.rank("a", a, 1)
    axis = check.axis("axis", axis, a.ndim)
    edge = (*a.shape[:axis], 1, *a.shape[axis + 1 :])
    ends = [None if x is None else asarray(x) for x in (prepend, append)]
    return _ops.diff(a, n, axis, *(x if x is None or x.ndim else full(edge, x) for x in ends))


def ediff1d(ary: Any, to_end: Any = None, to_begin: Any = None) -> Tensor:
    """The differences of the flattened tensor, with further elements at either end."""
    gaps = diff(asarray(ary).ravel())
    parts = [asarray(x, gaps.dtype) for x in (to_begin, gaps, to_end) if x is not None]
    return concatenate(parts, None)


def trapz(y: Any, x: Any = None, dx: float = 1.0, axis: int = -1) -> Tensor:
    """The integral by the trapezoid rule, with samples at `x` or else `dx` apart."""
    return _ops.trapz(_floats(y), None if x is None else _floats(x), dx, axis)


def _slopes(f: Tensor, spacing: Any, edge_order: int) -> Tensor:
    """Along the last axis, from the parabola through each sample and its neighbours."""
    count = f.shape[-1]
    check.at_least("for this 'edge_order', the size of the axis", count, edge_order + 1)
    places = asarray(spacing, _dtypes.float64)
    if places.ndim and places.shape != (count,):
        check.refuse("varargs", f"numbers, or vectors of {count} coordinates", places.shape)
    gaps = (diff(places) if places.ndim else places.broadcast_to((count - 1,))).to(f.dtype)
    chords = diff(f) / gaps
    bends = diff(chords) / (gaps[:-1] + gaps[1:])
    first, last = chords[..., :1], chords[..., -1:]
    if edge_order == 2:
        first, last = first - bends[..., :1] * gaps[0], last + bends[..., -1:] * gaps[-1]
    return concatenate([first, chords[..., :-1] + bends * gaps[:-1], last], -1)


@check.arguments
def gradient(f: Any, *varargs: Any, axis: Any = None, edge_order: int = 1) -> Any:
    """The slope along each axis. `varargs` are the axes' spacings or coordinates."""
    f = _floats(f)
    check.rank("f", f, 1)
    if edge_order not in (1, 2):
        check.refuse("edge_order", "1 or 2", edge_order)
    axes = np.lib.array_utils.normalize_axis_tuple(range(f.ndim) if axis is None else axis, f.ndim)
    spacings = (varargs or (1,)) * (len(axes) if len(varargs) < 2 else 1)
    if len(spacings) != len(axes):
        check.refuse("varargs", f"one spacing, or one for each of {len(axes)} axes", len(varargs))
    found = [
        _slopes(f.movedim(n, -1), spacing, edge_order).movedim(-1, n)
        for n, spacing in zip(axes, spacings)
    ]
    return found if found[1:] else found[0]


def unwrap(p: Any, discont: float = math.pi, axis: int = -1) -> Tensor:
    """Adds whole turns to angles, to shorten each jump that is longer than `discont`."""
    p = _floats(p)
    first = p.narrow(axis, 0, 1)
    jumps = diff(p, axis=axis, prepend=first)
    turns = jumps.sign() * (jumps.abs() / math.tau - 0.5).ceil()
    return p - _ops.select(jumps.abs() < discont, 0, turns).cumsum(axis) * math.tau


@check.arguments
def interp(x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None) -> Tensor:
    """Interpolates linearly among points, whose `xp` ascend. Outside, the end values hold."""
    x, xp, fp = _promoted(_floats(x), xp, fp)
    if xp.ndim != 1 or xp.shape != fp.shape or not xp.size:
        check.refuse("fp", f"a vector that is not empty, like 'xp' {xp.shape}", fp.shape)
    after = searchsorted(xp, x, "right")
    start, low = take(xp, after - 1), take(fp, after - 1)
    width = take(xp, after) - start
    # Outside the points both neighbours are the same, and an infinite `x` must not make a NaN.
    share = (x.clamp(xp[0], xp[-1]) - start) / _ops.select(width == 0, 1, width)
    found = low + share * (take(fp, after) - low)
    found = found if left is None else _ops.select(x < xp[0], left, found)
    return found if right is None else _ops.select(x > xp[-1], right, found)


_Overlap = Literal["full", "same", "valid"]


def _signals(a: Any, v: Any) -> list[Tensor]:
    signals = [atleast_1d(x) for x in _promoted(a, v)]
    for name, x in zip("av", signals):
        if x.ndim != 1 or not x.size:
            check.refuse(name, "a vector that is not empty", x.shape)
    return signals


@check.arguments
def convolve(a: Any, v: Any, mode: _Overlap = "full") -> Tensor:
    """The convolution of two vectors: all of it, as much as the longer, or where they overlap."""
    short, long = sorted(_signals(a, v), key=lambda x: int(x.size))
    reach = short.size - 1
    margins = {"full": (reach, reach), "same": (reach - reach // 2, reach // 2), "valid": (0, 0)}
    padded = _ops.pad(long, margins[mode])
    places = arange(padded.size - reach)[:, None] + arange(short.size)
    return (padded[places] * flip(short)).sum(1, short.dtype)


@check.arguments
def correlate(a: Any, v: Any, mode: _Overlap = "valid") -> Tensor:
    """The dot product of `v` with `a` at each shift. `mode` is that of `convolve`."""
    a, v = _signals(a, v)
    v = v.conj() if v.dtype in _dtypes.complex_type else v
    if a.size < v.size:
        return flip(convolve(v, flip(a), mode))
    return convolve(a, flip(v), mode)

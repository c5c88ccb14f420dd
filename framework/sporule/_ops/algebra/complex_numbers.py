"""Complex numbers."""

from __future__ import annotations

from sporule._core import check
from sporule._core.tensor import Tensor
from sporule._ops.arrays.shapes import Transpose
from sporule._ops.elementwise.arithmetic import Abs
from sporule._ops.operator import Operator
from sporule._ops.spellings import entry, function_of
from sporule_compiler import primitives
from sporule_compiler.ir.graph import Value
from sporule_compiler.primitives import conjugate, parts
from sporule_runtime import dtypes
from sporule_runtime.dtypes import ANY, FLOAT32, FLOAT64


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


class ComplexAbs(Abs, dtypes=dtypes.COMPLEX):
    """The size of each complex number."""


class Polar(Operator, dtypes=(FLOAT32, FLOAT64)):
    """The complex numbers with these sizes and angles."""

    def compute(self, abs: Value, angle: Value) -> Value:
        check.same_dtype(abs=abs, angle=angle)
        return primitives.make_complex(abs * primitives.cos(angle), abs * primitives.sin(angle))


polar = function_of(Polar())


@entry(dtypes.COMPLEX)
def view_as_real(input: Value) -> Value:
    """A copy of the real and imaginary parts, along a new last axis."""
    pair = [primitives.reshape(part, (*input.shape, 1)) for part in parts(input)]
    return primitives.concatenate(pair, input.ndim)


@entry(ANY, "adjoint")
def adjoint(x: Value) -> Value:
    """The conjugates, with the last two axes swapped."""
    check.rank("x", x, 2)
    return conjugate(primitives.swap_last_axes(x))


def _hermitian(self: Tensor) -> Tensor:
    """The conjugate transpose of a matrix."""
    check.rank_for("H", self, 2, 2)
    return adjoint(self)


Tensor.H, Tensor.mH = property(_hermitian), property(adjoint)  # type: ignore[assignment]

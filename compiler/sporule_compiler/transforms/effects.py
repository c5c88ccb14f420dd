"""The host calls that have no regions: they read a tensor, print, raise or run Python."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from sporule_compiler.ir.dimensions import Dim, new_symbol
from sporule_compiler.ir.graph import Data, TensorType, Value
from sporule_compiler.ir.regions import Driver, HostCall, Runner
from sporule_compiler.ir.scope import scope
from sporule_compiler.primitives import stop_gradient
from sporule_runtime.dtypes import BOOL, INT64

# A size from data may be negative, and a symbol may not, so it is the difference of two.
_SIGNS = (1, -1)


class ReadSize(Driver):
    """Reads an integer scalar, and gives empty tensors whose shapes carry it as a size."""

    @staticmethod
    def shapes(size: int) -> list[tuple[int, int]]:
        return [(max(sign * size, 0), 0) for sign in _SIGNS]

    def run(self, runner: Runner, tensors: Sequence[Any]) -> list[Any]:
        shapes = self.shapes(runner.read(tensors[0]).item())
        return [runner.write(np.empty(shape, BOOL)) for shape in shapes]


def size_from(value: Value, is_count: bool = False) -> Dim:
    """A size that is the content of an integer scalar. A count is known not to be negative."""
    positive, negative = new_symbol(), new_symbol()
    results = tuple(TensorType((size, 0), BOOL) for size in (positive, negative))
    HostCall(results, ReadSize()).apply(value)
    return positive if is_count else positive - negative


class Nonzero(ReadSize):
    def run(self, runner: Runner, tensors: Sequence[Any]) -> list[Any]:
        return [runner.write(np.flatnonzero(runner.read(tensors[0])))]


def true_positions(mask: Value) -> Value:
    """Where the true elements are, counted in row-major order.

    Their number stops the graph anyway, and the host finds them in no more memory than they take.
    """
    return HostCall((TensorType((new_symbol(),), INT64),), Nonzero()).apply(mask)[0]


class PrintCall(Driver):
    """Shows tensors to the outside world, once for each time that the program gets here."""

    is_effect = prints = True

    def __init__(self, action: Callable[[list[Data]], None]) -> None:
        self.action = action

    def run(self, runner: Runner, tensors: Sequence[Any]) -> list[Any]:
        data = list(map(runner.read, tensors))
        runner.perform_effect(lambda: self.action(data))
        return []


class Raise(Driver):
    is_effect = True

    def __init__(self, error: Exception) -> None:
        self.error, self.traceback = error, error.__traceback__

    def failure(self) -> BaseException:
        return self.error.with_traceback(self.traceback)

    def run(self, runner: Runner, tensors: Sequence[Any]) -> list[Any]:
        raise self.failure()


class Mispredicted(BaseException):
    """Raised when the graph was traced for the other outcome of the decision with this number."""

    def __init__(self, number: int) -> None:
        self.number = number


class Assume(Driver):
    """Stops the program, before it has changed any state, unless the operand is as expected."""

    is_effect = True

    def __init__(self, number: int, expected: bool) -> None:
        self.number, self.expected = number, expected

    def failure(self) -> BaseException:
        return Mispredicted(self.number)

    def run(self, runner: Runner, tensors: Sequence[Any]) -> list[Any]:
        if bool(runner.read(tensors[0])) != self.expected:
            raise self.failure()
        return []


class Callback(Driver):
    """Any Python function on arrays. `name` says what it is, for errors."""

    is_effect = True

    def __init__(self, function: Callable[[list[Data]], Sequence[Data]], name: str) -> None:
        self.function, self.name = function, name

    def run(self, runner: Runner, tensors: Sequence[Any]) -> list[Any]:
        return list(map(runner.write, self.function(list(map(runner.read, tensors)))))

    def gradient(self, count: int, seeded: tuple[int, ...], wanted: tuple[int, ...]) -> Driver:
        raise NotImplementedError(f"{self.name} runs as plain Python, so it has no gradient.")


class _PureCallback(Callback):
    is_effect = False


def on_host(
    function: Callable[..., Any], results: Sequence[TensorType], *operands: Value
) -> list[Value]:
    """A pure function of arrays, for the long tail that has no kernels. It has no gradient."""
    origin = scope.origin

    def run(arrays: list[Data]) -> list[Data]:
        try:
            with np.errstate(all="ignore"):
                found = function(*arrays)
        except ValueError as error:
            raise ValueError(origin.error_message(f"{error}")) from None
        found = found if isinstance(found, tuple | list) else [found]
        return [np.asarray(x).astype(type.dtype) for x, type in zip(found, results)]

    call = HostCall(tuple(results), _PureCallback(run, origin.operator))
    return call.apply(*map(stop_gradient, operands))

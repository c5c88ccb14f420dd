"""The ways to add to the op table.

A class or a function that a family's module defines under a public name is in `ops` already. These
make functions from ops, and give any function more names.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection
from typing import Any, TypeVar

from sporule._core.errors import public
from sporule._core.tensor import Tensor
from sporule._ops import table
from sporule._ops.operator import Operator, explain_error
from sporule_compiler.ir.graph import Value
from sporule_runtime.dtypes import DType

Function = TypeVar("Function", bound=Callable[..., Any])


def spelling(*paths: str) -> Callable[[Function], Function]:
    """Give a function these public names, such as "numpy.add" or "Tensor.add"."""

    def add(function: Function) -> Function:
        for path in paths:
            table.add(path, function)
        return function

    return add


def method(*names: str) -> Callable[[Function], Function]:
    """Make a function a method of Tensor too, under its own name or under these."""

    def add(function: Function) -> Function:
        return spelling(*(f"Tensor.{name}" for name in names or [function.__name__]))(function)

    return add


def function_of(operator: Operator, *methods: str) -> Callable[..., Tensor]:
    """The op as a function of its inputs, which is also each of these methods of Tensor."""

    def function(*args: Any, **kwargs: Any) -> Tensor:
        try:
            return operator._dispatch(*args, **kwargs)
        except Exception as error:
            explain_error(operator, error, args, kwargs)
            raise

    if type(operator).__call__ is not Operator.__call__:
        function = public(operator.name, operator.__call__)
    function.__module__, function.__qualname__ = type(operator).__module__, "<locals>"
    function.__doc__, function.__name__ = operator.__doc__, operator.name
    return _standing_for(operator, function, methods)


def entry(
    dtypes: Collection[DType] | None = None, methods: str = "", **options: Any
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Make an op that has no class, from its body. Another body may call it with values.

    `options` are those of an Operator's class statement.
    """

    def define(body: Callable[..., Any]) -> Callable[..., Any]:
        members = {"compute": staticmethod(body), "__module__": body.__module__}
        operator = type(f"_{body.__name__}", (Operator,), members, dtypes=dtypes, **options)()

        @functools.wraps(body, assigned=("__module__", "__name__", "__qualname__", "__doc__"))
        def function(*args: Any, **kwargs: Any) -> Any:
            try:
                if args and type(args[0]) is Value:
                    return body(*args, **kwargs)
                return operator._dispatch(*args, **kwargs)
            except Exception as error:
                explain_error(operator, error, args, kwargs)
                raise

        return _standing_for(operator, function, methods.split())

    return define


def _standing_for(operator: Operator, function: Function, methods: Collection[str]) -> Function:
    # `help` and `inspect` follow `__wrapped__` to the op's signature.
    vars(function).update(_operator=operator, __wrapped__=operator)
    return method(*methods)(function) if methods else function

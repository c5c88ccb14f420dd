"""Ops that users write."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np

from sporule._capture.statements import capturing
from sporule._core import check
from sporule._core import dtypes as public
from sporule._core.state import FullyGuarded, Unguarded
from sporule._core.tensor import Tensor
from sporule._ops.inputs import Tree
from sporule._ops.operator import Attributed, Operator
from sporule._transforms.gradients import _with_bprop
from sporule_compiler import primitives
from sporule_compiler.ir.graph import Data, TensorType, Value
from sporule_compiler.ir.regions import HostCall
from sporule_compiler.ir.scope import Origin, originating
from sporule_compiler.transforms.effects import Callback
from sporule_runtime.dtypes import BOOL, DType


class _Python(Unguarded):
    """A function that runs whenever the graph does, so that what it reads ties no trace."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function

    def run(
        self, arrays: Sequence[Data], shapes: Sequence[Any], dtypes: Sequence[Any]
    ) -> list[Data]:
        result = self.function(*(array.copy() for array in arrays))
        parts = [] if result is None else result if isinstance(result, tuple | list) else [result]
        found = [np.asarray(part).astype(dtype) for part, dtype in zip(parts, dtypes)]
        if [np.shape(part) for part in parts] != list(shapes):
            raise ValueError(
                f"For '{self.function.__name__}', the results must have the shapes {list(shapes)}, "
                f"but got {[np.shape(part) for part in parts]}."
            )
        return found


class _CallPython(Operator):
    def compute(
        self,
        function: _Python,
        inputs: Tree,
        shapes: tuple[check.Sizes, ...],
        dtypes: tuple[DType, ...],
    ) -> list[Value]:
        def run(arrays: list[Data]) -> list[Data]:
            given, size_carriers = arrays[: len(inputs)], arrays[len(inputs) :]
            return function.run(given, [x.shape[:-1] for x in size_carriers], dtypes)

        size_carriers = [primitives.full((*shape, 0), 0, BOOL) for shape in shapes]
        call = HostCall(tuple(map(TensorType, shapes, dtypes)), Callback(run, "A custom op"))
        return call.apply(*inputs, *size_carriers)


def _require_tensors(owner: str, inputs: Sequence[Any]) -> None:
    for position, x in enumerate(inputs):
        if not isinstance(x, Tensor):
            with originating(Origin(owner)):
                check.refuse(f"inputs[{position}]", "a Tensor", check.describe(x), TypeError)


class Custom(FullyGuarded, Attributed):
    """An op of your own.

    With no `out_shape`, `func` is a body in existing ops, which fuse like any others. Otherwise it
    is a function of NumPy arrays, and `out_shape` and `out_dtype` describe its results, or are
    functions of the inputs' shapes and dtypes that do. `bprop(*inputs, out, dout)` gives the
    gradients.
    """

    @check.arguments
    def __init__(
        self,
        func: Callable[..., Any],
        out_shape: Any = None,
        out_dtype: Any = None,
        func_type: Literal["pyfunc"] = "pyfunc",
        bprop: Callable[..., Any] | None = None,
        reg_info: Any = None,
    ) -> None:
        if (out_shape is None) != (out_dtype is None):
            check.refuse("out_dtype", "given where 'out_shape' is, and only there", out_dtype)
        self.func = func if out_shape is None else _Python(func)
        self.out_shape, self.out_dtype, self.bprop = out_shape, out_dtype, bprop

    def __call__(self, *inputs: Tensor) -> Any:
        if isinstance(self.func, _Python):
            _require_tensors("Custom", inputs)
            shapes, dtypes = (
                rule(*(getattr(x, name) for x in inputs)) if callable(rule) else rule
                for rule, name in ((self.out_shape, "shape"), (self.out_dtype, "dtype"))
            )
            if isinstance(dtypes, public.Type):
                (result,) = _CallPython()(self.func, inputs, (shapes,), (dtypes,))
            else:
                result = _CallPython()(self.func, inputs, shapes, dtypes)
        else:
            result = capturing(self.func)(*inputs)
        return result if self.bprop is None else _with_bprop(self, self.bprop, result, inputs, ())


class PyFunc(FullyGuarded, Attributed):
    """Calls a function of NumPy arrays whenever the graph gets here. Gives a tuple of results."""

    def __init__(
        self,
        fn: Callable[..., Any],
        in_types: Sequence[Any],
        in_shapes: Sequence[Any],
        out_types: Sequence[Any],
        out_shapes: Sequence[Any],
        stateful: bool = True,
    ) -> None:
        self.fn, self.out_types, self.out_shapes = _Python(fn), tuple(out_types), tuple(out_shapes)

    def __call__(self, *inputs: Tensor) -> Any:
        _require_tensors("PyFunc", inputs)
        return _CallPython()(self.fn, inputs, self.out_shapes, self.out_types)

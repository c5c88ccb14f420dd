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
from sporule._transforms.numba_kernels import NumbaKernels, _CallNumba, launch_sizes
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


def _is_function(rule: Any) -> bool:
    """NumPy's scalar types can be called too."""
    return callable(rule) and public.recognize(rule) is None


class Custom(FullyGuarded, Attributed):
    """An op of your own.

    With no `out_shape`, `func` is a body in existing ops, which fuse like any others. Otherwise it
    is a function of NumPy arrays, and `out_shape` and `out_dtype` describe its results, or are
    functions of the inputs' shapes and dtypes that do. `bprop(*inputs, out, dout)` gives the
    gradients.

    With `func_type="numba"`, `func` is an `@njit` function, a `@cuda.jit` kernel, or a dict of one
    for "CPU" and one for "GPU". It is given the inputs and then the outputs, which hold zeros. On a
    GPU it has a thread for each element of the first output, rounded up to blocks of 256. Otherwise
    `grid` is `(blocks, threads)`, or a function of the inputs' shapes that gives that.
    """

    @check.arguments
    def __init__(
        self,
        func: Any,
        out_shape: Any = None,
        out_dtype: Any = None,
        func_type: Literal["pyfunc", "numba"] = "pyfunc",
        bprop: Callable[..., Any] | None = None,
        reg_info: Any = None,
        *,
        grid: Any = None,
    ) -> None:
        if (out_shape is None) != (out_dtype is None):
            check.refuse("out_dtype", "given where 'out_shape' is, and only there", out_dtype)
        if func_type == "numba":
            if out_shape is None:
                check.refuse("out_shape", "given for a Numba kernel", out_shape)
            func = NumbaKernels(func)
        elif not callable(func):
            check.refuse("func", "callable", check.describe(func), TypeError)
        elif out_shape is not None:
            func = _Python(func)
        if grid is not None and not (isinstance(func, NumbaKernels) and func.on_gpu):
            check.refuse("grid", "left out where there is no @cuda.jit kernel", repr(grid))
        self.func, self.grid = func, grid
        self.out_shape, self.out_dtype, self.bprop = out_shape, out_dtype, bprop

    def __call__(self, *inputs: Tensor) -> Any:
        if isinstance(self.func, _Python | NumbaKernels):
            _require_tensors("Custom", inputs)
            shapes, dtypes, grid = (
                rule(*(getattr(x, name) for x in inputs)) if _is_function(rule) else rule
                for rule, name in (
                    (self.out_shape, "shape"),
                    (self.out_dtype, "dtype"),
                    (self.grid, "shape"),
                )
            )
            is_lone = public.recognize(dtypes) is not None
            described = ((shapes,), (dtypes,)) if is_lone else (shapes, dtypes)
            if isinstance(self.func, _Python):
                result = _CallPython()(self.func, inputs, *described)
            else:
                with originating(Origin("Custom")):
                    sizes = () if grid is None else launch_sizes(grid)
                    if is_lone:
                        check.convert("out_shape", shapes, check.Sizes)
                result = _CallNumba()(self.func, inputs, *described, sizes)
            result = result[0] if is_lone else result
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

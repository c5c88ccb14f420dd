"""Users' own Numba kernels, as `ops.Custom` calls them."""

from __future__ import annotations

import inspect
import math
from typing import Any

from sporule._core import check
from sporule._core.state import Unguarded
from sporule._ops.inputs import Tree
from sporule._ops.operator import Operator
from sporule_compiler import primitives
from sporule_compiler.ir.constraints import ErrorTemplate, require
from sporule_compiler.ir.dimensions import ceiling_quotient, product
from sporule_compiler.ir.graph import TensorType, Value
from sporule_compiler.ir.regions import HostCall
from sporule_compiler.transforms.kernel_calls import KernelCall
from sporule_runtime.abi import THREADS
from sporule_runtime.dtypes import BOOL, FLOAT32, HALVES, DType

# CUDA's limits on a grid's sizes and on a block's, and on the threads in a block.
_MOST_IN_GRID, _MOST_THREADS = (2**31 - 1, 65535, 65535, 1024, 1024, 64), 1024
# A grid with no blocks is not launched.
_LEAST_IN_GRID = 0, 0, 0, 1, 1, 1


def _device_of(kernel: Any) -> str | None:
    if not hasattr(kernel, "py_func"):
        return None
    return "GPU" if "cuda" in type(kernel).__module__.split(".") else "CPU"


class NumbaKernels(Unguarded):
    """Numba freezes what a kernel reads when it compiles it, so that ties no trace."""

    def __init__(self, func: Any) -> None:
        kernels = func if isinstance(func, dict) else {_device_of(func): func}
        if not kernels or any(
            not device or _device_of(x) != device for device, x in kernels.items()
        ):
            wanted = "an @njit function, a @cuda.jit kernel, or {'CPU': ..., 'GPU': ...} of those"
            check.refuse("func", wanted, repr(func), TypeError)
        self.on_cpu, self.on_gpu = kernels.get("CPU"), kernels.get("GPU")


def launch_sizes(grid: Any) -> tuple[Any, ...]:
    """The three sizes of a grid and the three of a block, from what Numba takes in brackets."""
    pair = grid if isinstance(grid, tuple | list) else ()
    parts = [tuple(x) if isinstance(x, tuple | list) else (x,) for x in pair]
    if len(parts) != 2 or not all(1 <= len(part) <= 3 for part in parts):
        check.refuse("grid", "a pair (blocks, threads), each of one to three sizes", repr(grid))
    return tuple(size for part in parts for size in (*part, 1, 1)[:3])


def _check_grid(sizes: tuple[Any, ...]) -> None:
    message = ErrorTemplate(
        "a grid of {} with blocks of {} is beyond CUDA's limits.", sizes[:3], sizes[3:]
    )
    for size, least, most in zip(sizes, _LEAST_IN_GRID, _MOST_IN_GRID):
        require(size - least, ">=", message)
        require(most - size, ">=", message)
    require(_MOST_THREADS - math.prod(sizes[3:]), ">=", message)


def _check_parameters(kernel: Any, inputs: int, outputs: int) -> None:
    signature = inspect.signature(kernel.py_func)
    try:
        signature.bind(*range(inputs + outputs))
    except TypeError:
        wanted = f"a kernel of {inputs + outputs} arrays, for {inputs} in and {outputs} out"
        check.refuse("func", wanted, f"{kernel.py_func.__name__}{signature}", TypeError)


class _CallNumba(Operator):
    name = "Custom"

    def compute(
        self,
        kernels: NumbaKernels,
        inputs: Tree,
        out_shape: tuple[check.Sizes, ...],
        out_dtype: tuple[DType, ...],
        grid: check.Sizes,
    ) -> list[Value]:
        if not out_shape or len(out_shape) != len(out_dtype):
            wanted = f"one dtype for each of {len(out_shape)} shapes, and not none"
            check.refuse("out_dtype", wanted, out_dtype)
        for shape in out_shape:
            check.sizes("out_shape", shape)
        for dtype in (*(x.dtype for x in inputs), *out_dtype):
            if dtype.kind == "c":
                check.refuse("tensors", "of bools, integers or floats", dtype, TypeError)
        for kernel in filter(None, (kernels.on_cpu, kernels.on_gpu)):
            _check_parameters(kernel, len(inputs), len(out_shape))
        blocks = ceiling_quotient(product(out_shape[0]), THREADS)
        _check_grid(sizes := grid or launch_sizes((blocks, THREADS)))
        carriers = [primitives.full((*shape, 0), 0, BOOL) for shape in (*out_shape, sizes)]
        # Numba has no bfloat16, and no float16 on a CPU.
        dtypes = [FLOAT32 if dtype in HALVES else dtype for dtype in out_dtype]
        driver = KernelCall(kernels.on_cpu, kernels.on_gpu, len(inputs), dtypes)
        call = HostCall(tuple(map(TensorType, out_shape, dtypes)), driver)
        results = call.apply(*map(primitives.widen, inputs), *carriers)
        return list(map(primitives.cast, results, out_dtype))

"""Users' own Numba kernels, as `ops.Custom` calls them."""

from __future__ import annotations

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
from sporule_runtime.dtypes import BOOL, HALVES, DType

# CUDA's limits on a grid's sizes and on a block's, and on the threads in a block.
_MOST_IN_GRID, _MOST_THREADS = (2**31 - 1, 65535, 65535, 1024, 1024, 64), 1024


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


class _CallNumba(Operator):
    def compute(
        self,
        kernels: NumbaKernels,
        inputs: Tree,
        shapes: tuple[check.Sizes, ...],
        dtypes: tuple[DType, ...],
        grid: check.Sizes,
    ) -> list[Value]:
        if not shapes or len(shapes) != len(dtypes):
            check.refuse(
                "out_dtype", f"one dtype for each of {len(shapes)} shapes, and not none", dtypes
            )
        for dtype in (*(x.dtype for x in inputs), *dtypes):
            if dtype in HALVES or dtype.kind == "c":
                wanted = "of bools, integers, float32 or float64"
                check.refuse("tensors", wanted, dtype, TypeError)
        sizes: tuple[Any, ...] = grid or (
            ceiling_quotient(product(shapes[0]), THREADS),
            1,
            1,
            THREADS,
            1,
            1,
        )
        message = ErrorTemplate(
            "a grid of {} with blocks of {} is beyond CUDA's limits.", sizes[:3], sizes[3:]
        )
        threads = math.prod(sizes[3:])
        for room in (
            threads - 1,
            _MOST_THREADS - threads,
            *(a - b for a, b in zip(_MOST_IN_GRID, sizes)),
        ):
            require(room, ">=", message)
        carriers = [primitives.full((*shape, 0), 0, BOOL) for shape in (*shapes, sizes)]
        driver = KernelCall(kernels.on_cpu, kernels.on_gpu, len(inputs), dtypes)
        return HostCall(tuple(map(TensorType, shapes, dtypes)), driver).apply(*inputs, *carriers)

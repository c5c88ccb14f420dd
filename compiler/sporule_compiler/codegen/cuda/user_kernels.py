"""Wraps a user's `@cuda.jit` kernel so that it finds its arrays as ours do, or simulates it."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import math
import threading
import types
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sporule_compiler.codegen.code import Register
from sporule_compiler.codegen.cuda import ptx
from sporule_compiler.codegen.cuda.code import CHUNK, DeviceCode
from sporule_compiler.codegen.cuda.kernels import DeviceKernel, Entry
from sporule_compiler.codegen.cuda.teams import lanes_before
from sporule_compiler.codegen.kernels import Words
from sporule_runtime.abi import THREADS, Frame, Launched
from sporule_runtime.dtypes import UINT8, DType

GRID_WORDS = 6


@dataclass(frozen=True)
class Clear(DeviceKernel):
    """Its arguments are an address and a number of bytes. A thread zeroes a chunk."""

    def emit(self, code: DeviceCode, words: Words) -> None:
        address, nbytes = words.address(), words.take()
        first = (code.block_index * THREADS + code.thread_index) * CHUNK
        with code.when(first < nbytes):
            zeros = code.constant(0, UINT8).splat(CHUNK)
            code.store(address, first, zeros, lanes_before(nbytes, first, CHUNK))


@dataclass(frozen=True)
class UserKernel(DeviceKernel):
    """Its arguments are its grid and its block, and then each array's address and sizes."""

    function: Any
    # The rank and the dtype of each array.
    forms: tuple[tuple[int, DType], ...]

    def emit(self, code: DeviceCode, words: Words) -> None:
        raise NotImplementedError("Numba compiles its body, so `user_ptx` builds it.")


@contextlib.contextmanager
def _compiling_for(capability: ptx.Capability) -> Iterator[None]:
    """Numba asks its own driver for the card whenever one function calls another."""
    card = types.SimpleNamespace(compute_capability=capability)
    with ptx.compiling():
        from numba.cuda import dispatcher

        usual, dispatcher.get_current_device = dispatcher.get_current_device, lambda: card
        try:
            yield
        finally:
            dispatcher.get_current_device = usual


def _array(context: Any, code: ptx.PtxCode, kind: Any, itemsize: int, words: Words) -> Any:
    array, address = context.make_array(kind)(context, code.builder), words.address()
    shape, one = [words.take() for _ in range(kind.ndim)], code.constant(itemsize)
    strides: list[Register] = [math.prod(shape[n + 1 :], start=one) for n in range(kind.ndim)]
    data = code.builder.inttoptr(address.llvm, array.data.type)
    sizes, steps = ([x.llvm for x in registers] for registers in (shape, strides))
    context.populate_array(
        array, data=data, shape=sizes, strides=steps, itemsize=one.llvm, meminfo=None
    )
    return array._getvalue()


def user_ptx(entry: Entry, capability: ptx.Capability) -> str:
    kernel = entry.kernel
    assert isinstance(kernel, UserKernel)
    with _compiling_for(capability):
        from numba import cuda
        from numba.cuda import types as kinds
        from numba.cuda.extending import intrinsic
        from numba.cuda.np.numpy_support import from_dtype

        arrays = [kinds.Array(from_dtype(dtype), rank, "C") for rank, dtype in kernel.forms]
        given_kind = kinds.UniTuple(kinds.int64, entry.parameters)
        opened = kinds.Tuple([kinds.boolean, kinds.Tuple(arrays)])

        def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            code = ptx.PtxCode(builder, 0)
            runs, words = entry.open(code, ptx.words_in(code, arguments[0]))
            for _ in range(GRID_WORDS):
                words.take()
            made = [
                _array(context, code, x, form[1].itemsize, words)
                for x, form in zip(arrays, kernel.forms)
            ]
            return context.make_tuple(
                builder, opened, [runs.llvm, context.make_tuple(builder, opened[1], made)]
            )

        unpack = intrinsic(lambda context, given: (opened(given_kind), lower))
        options = getattr(kernel.function, "targetoptions", {})
        fastmath, bounds = options.get("fastmath", False), options.get("launch_bounds")
        body = cuda.jit(device=True, fastmath=fastmath)(kernel.function.py_func)

        def user_kernel(given: Any) -> None:
            runs, arguments = unpack(given)
            if runs:
                body(*arguments)

        return cuda.compile_ptx(
            user_kernel,
            kinds.void(given_kind),
            cc=capability,
            fastmath=fastmath,
            launch_bounds=bounds,
        )[0]


class _SimulatedCuda:
    """What the module `cuda` is to a kernel that Numba's simulator runs."""

    def __getattr__(self, name: str) -> Any:
        from numba.cuda.simulator.kernel import _get_kernel_context

        return getattr(_get_kernel_context(), name)


def _as_python(function: Any, names: set[str]) -> Any:
    """A copy of a function that uses the simulator, as do the device functions that it names.

    All the names that they mention are added to `names`.
    """
    from numba import cuda

    names.update(function.__code__.co_names)

    def converted(value: Any) -> Any:
        if hasattr(type(value), "py_func") or "py_func" in getattr(value, "__dict__", ()):
            return value if value.py_func is function else _as_python(value.py_func, names)
        return _SimulatedCuda() if value is cuda else value

    scope = function.__globals__
    named = {name: converted(scope[name]) for name in function.__code__.co_names if name in scope}
    cells = tuple(types.CellType(converted(x.cell_contents)) for x in function.__closure__ or ())
    return types.FunctionType(function.__code__, scope | named, None, function.__defaults__, cells)


def _words_at(address: int) -> Any:
    return ctypes.cast(address, ctypes.POINTER(ctypes.c_int64))


def _run_in_turn(body: Callable[[], None], grid: Sequence[int], block: Sequence[int]) -> None:
    """The simulator finds a thread's indices on the thread of Python that runs it."""
    from numba.cuda.simulator.kernel import _push_kernel_context
    from numba.cuda.simulator.kernelapi import Dim3, FakeCUDAModule

    thread: Any = threading.current_thread()
    with _push_kernel_context(FakeCUDAModule(grid, block, 0)):
        for outer in np.ndindex(*grid[::-1]):
            thread.blockIdx = Dim3(*outer[::-1])
            for thread.thread_id, inner in enumerate(np.ndindex(*block[::-1])):
                thread.threadIdx = Dim3(*inner[::-1])
                body()


def simulate(
    entry: Entry, grid: Sequence[int], block: Sequence[int], given: NDArray[np.int64]
) -> None:
    """Numba's own simulator runs it. Only a kernel with barriers needs all its threads at once."""
    from numba.cuda.simulator.kernel import FakeCUDAKernel

    kernel, (status, frame, *words) = entry.kernel, given.tolist()
    assert isinstance(kernel, UserKernel)
    if _words_at(status)[Frame.ERROR]:
        return
    if entry.reads_table:
        words = _words_at(words[0])[len(Launched) : len(Launched) + entry.words]
    arrays, rest = [], words[GRID_WORDS:]
    for rank, dtype in kernel.forms:
        (slot, offset, *shape), rest = rest[: 2 + rank], rest[2 + rank :]
        memory: Any = ctypes.c_char * (math.prod(shape) * dtype.itemsize)
        arrays.append(
            np.ndarray(shape, dtype, memory.from_address(_words_at(frame)[slot] + offset))
        )
    body = _as_python(kernel.function.py_func, names := set[str]())
    if any(name.startswith("sync") for name in names):
        FakeCUDAKernel(body, False)[tuple(grid), tuple(block)](*arrays)
    else:
        _run_in_turn(functools.partial(body, *arrays), grid, block)

"""The Tensor. Its arithmetic, indexing and methods are the ops' own, and are attached by them."""

from __future__ import annotations

import contextlib
import functools
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from sporule._core import channels_last, dlpack, dtypes
from sporule._core import state as tracing
from sporule._core.copies import LateCopy
from sporule._core.graph_breaks import GraphBreak
from sporule._core.slots import Slot
from sporule._core.state import process, state
from sporule._core.tensor_methods import TensorMethods
from sporule_compiler.ir.dimensions import product
from sporule_compiler.ir.graph import Value
from sporule_runtime.cuda import sharing
from sporule_runtime.cuda.device import Device
from sporule_runtime.dtypes import FLOAT32, DType
from sporule_runtime.memory import Array

_new = object.__new__
_NOT_SAVED = "_gradient_hooks", "_channels_last", "_late", "_deferred", "_loans"

Function = TypeVar("Function", bound=Callable[..., Any])


class Declaration(NamedTuple):
    """What `Tensor(shape=..., dtype=...)` says about an input. None stands for any size or rank."""

    shape: tuple[int | None, ...] | None
    dtype: DType


@dataclass
class _Deferred:
    """An initializer that has not run yet. All the tensors that wait for it get the same values."""

    init: Any
    shape: tuple[int, ...]
    dtype: DType

    @functools.cached_property
    def values(self) -> NDArray[Any]:
        return Tensor._initial_values(self.init, self.shape, self.dtype).numpy()


def _refuse(name: str, need: str, got: object, error: type[Exception] = TypeError) -> Exception:
    return error(f"For 'Tensor', '{name}' must be {need}, but got {got}.")


def _as_numpy(data: Any) -> tuple[NDArray[Any], DType]:
    """The data, and the type that it has unless one is asked for."""
    need = "a number, a NumPy array, a Tensor or a nested list of those"
    if not isinstance(data, np.ndarray | np.generic | bool | int | float | complex | list | tuple):
        raise _refuse("input_data", need, type(data).__name__)
    try:
        values = np.asarray(data)
    except ValueError as error:
        raise _refuse("input_data", "rectangular", f"a ragged list ({error})") from None
    found = dtypes.recognize(values.dtype)
    if found is None:
        raise _refuse("input_data", need, f"elements of type {values.dtype}")
    from_python = not isinstance(data, np.ndarray | np.generic)
    return values, FLOAT32 if from_python and found is dtypes.float64 else found.numpy


def _gpu_to_share() -> Device | None:
    return process.options.device if state.trace is None else None


def _holds_tensors(data: Any) -> bool:
    if isinstance(data, list | tuple):
        return any(map(_holds_tensors, data))
    return isinstance(data, Tensor | tracing.SymbolicNumber)


class Tensor(TensorMethods):
    """An n-dimensional array. `Tensor(array)` copies; `from_numpy` and `asnumpy` share memory.

    Given only a `shape` and a `dtype`, it holds no data and describes an input for `set_inputs`.
    """

    # One of these is set: the memory in either layout, the place in a trace, the description,
    # or what will fill the memory: an initializer or a copy.
    _array: Array | None = None
    _channels_last: Array | None = None
    _slot: Slot | None = None
    _declaration: Declaration | None = None
    _deferred: _Deferred | None = None
    _late: LateCopy | None = None

    _gradient_hooks: tuple[Any, ...] = ()
    # The op table and the initializers are built on this class, and attach these.
    _assemble: ClassVar[Callable[[Any, dtypes.Type | None], Tensor]]
    _initial_values: ClassVar[Callable[[Any, tuple[int, ...], DType], Array]]

    def __init__(
        self,
        input_data: Any = None,
        dtype: Any = None,
        shape: Sequence[int | None] | None = None,
        init: Any = None,
        const_arg: bool = False,
    ) -> None:
        wanted = dtypes.recognize(dtype)
        if dtype is not None and wanted is None:
            raise _refuse("dtype", "a dtype", repr(dtype))
        if input_data is None:
            if wanted is None:
                raise _refuse("input_data", "given, or else a 'dtype' and a 'shape'", None)
            self._declare(shape, wanted, init)
        elif shape is not None or init is not None:
            raise _refuse("input_data", "None where 'shape' or 'init' is given", "data", ValueError)
        elif isinstance(input_data, Tensor) or (state.trace and _holds_tensors(input_data)):
            source = Tensor._assemble(input_data, wanted)
            self._array, self._slot = None if source._slot else memory_of(source), source._slot
        else:
            values, natural = _as_numpy(input_data)
            self._hold(Array.copy_of(values, wanted.numpy if wanted else natural))

    def _hold(self, array: Array) -> None:
        self._array = array
        if self._deferred:
            self._deferred = None
        if state.trace is not None:
            state.trace.add_literal(self)

    def _parts(self) -> tuple[Any, Any, Sequence[Tensor]] | None:
        """If it is more than its elements: what rebuilds it, from which label and tensors."""
        return (_with_hooks, self._gradient_hooks, [self]) if self._gradient_hooks else None

    def _missing_memory(self) -> Array:
        if image := self._channels_last:
            copy = channels_last.row_major(image)
            # Another thread may have been quicker.
            self._array, self._channels_last = self._array or copy, None
        if late := self._late:
            self._array, self._late = late(), None
        if deferred := self._deferred:
            trace, state.trace = state.trace, None
            try:
                self._hold(Array.copy_of(deferred.values, deferred.dtype))
            finally:
                state.trace = trace
        if self._array:
            return self._array
        if self._declaration is not None:
            raise ValueError(f"{self!r} only describes an input, and holds no data.")
        # A cache of the user's may have kept a table that depends on no input.
        assert self._slot is not None
        with contextlib.suppress(GraphBreak):
            data = self._slot.trace.evaluate(self._slot.read())
            self._array, self._slot = Array.copy_of(data, data.dtype), None
            return self._array
        raise RuntimeError(
            f"{self!r} was made while a graph was traced, and has no data outside it."
        )

    def _declare(self, shape: Any, dtype: dtypes.Type, init: Any) -> None:
        if shape is not None:
            sizes = shape if isinstance(shape, tuple | list) else (shape,)
            shape = tuple(None if size is None else operator.index(size) for size in sizes)
            shape = None if shape == (-2,) else tuple(None if n == -1 else n for n in shape)
        if any(size is not None and size < 0 for size in shape or ()):
            raise _refuse("shape", "made of sizes and None", shape, ValueError)
        if init is None:
            self._declaration = Declaration(shape, dtype.numpy)
        elif shape is None or None in shape:
            raise _refuse("shape", "fully known where 'init' is given", shape, ValueError)
        elif state.defers_initializers and state.trace is None:
            self._deferred = _Deferred(init, shape, dtype.numpy)
        else:
            self._hold(Tensor._initial_values(init, shape, dtype.numpy))

    @staticmethod
    def from_numpy(array: NDArray[Any]) -> Tensor:
        """A tensor that shares the array's memory, or a copy where kernels could not use that."""
        if not isinstance(array, np.ndarray):
            raise _refuse("array", "a NumPy array", type(array).__name__)
        values, dtype = _as_numpy(array)
        usable = values.flags.writeable and values.flags.aligned and values.dtype.isnative
        repeats = any(step == 0 and size > 1 for step, size in zip(values.strides, values.shape))
        is_skewed = any(step % values.itemsize for step in values.strides)
        if state.trace is not None or repeats or is_skewed or not usable:
            return Tensor(values, dtype)
        return wrap(Array.sharing(values))

    @property
    def shape(self) -> tuple[Any, ...]:
        """The size of each axis. A description has -1 for any size, and is (-2,) for any rank."""
        if array := self._channels_last or self._late or self._array:
            return array.layout.shape
        if self._slot is not None:
            return tuple(map(self._slot.trace.number, self._slot.value.shape))
        if self._deferred:
            return self._deferred.shape
        assert self._declaration is not None
        shape = self._declaration.shape
        return (-2,) if shape is None else tuple(-1 if size is None else size for size in shape)

    @property
    def dtype(self) -> dtypes.Type:
        """The type of the elements."""
        array = self._channels_last or self._late or self._array
        source = array.layout if array else self._slot.value if self._slot else None
        described = source or self._declaration or self._deferred
        assert described is not None
        return dtypes._BY_NUMPY[described.dtype]

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self.shape)

    @property
    def size(self) -> Any:
        """The number of elements."""
        return product(self.shape)

    @property
    def itemsize(self) -> int:
        """The bytes that one element takes."""
        return self.dtype.numpy.itemsize

    @property
    def nbytes(self) -> Any:
        """The bytes that all the elements take."""
        return self.size * self.itemsize

    def numel(self) -> Any:
        """The number of elements."""
        return self.size

    def dim(self) -> int:
        """The number of axes."""
        return self.ndim

    def init_data(self) -> Tensor:
        """The tensor itself: an initializer has run by the time that its tensor is read."""
        return self

    def asnumpy(self) -> NDArray[Any]:
        """A NumPy array that shares this tensor's memory."""
        if state.trace is not None:
            return state.trace.known_data(self)
        return (self._array or memory_of(self)).numpy()

    numpy = asnumpy

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.asnumpy(), dtype, copy=copy)

    def __dlpack__(self, **options: Any) -> Any:
        gpu = _gpu_to_share()
        if gpu is None or not dlpack.wants_device(options):
            return dlpack.export_array(self.asnumpy(), **options)
        array = memory_of(self.copy() if options.get("copy") else self)
        return dlpack.export_from_device(gpu, array, isinstance(self, Encoded), **options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return dlpack.place_of(_gpu_to_share())

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        gpu = _gpu_to_share()
        if gpu is None or self._declaration or isinstance(self, Encoded):
            raise AttributeError("Only a tensor with memory on a GPU has a CUDA Array Interface.")
        loan = sharing.lend(gpu, array := memory_of(self), None)
        # The reader keeps only the tensor, which may be given other memory later.
        vars(self).setdefault("_loans", {})[array] = loan
        return loan.interface() | {"stream": gpu.stream}

    def value(self) -> Tensor:
        """The present contents, as a Tensor that later writes leave alone."""
        return self.copy()

    def is_floating_point(self) -> bool:
        """Whether the elements are real floats, of any width."""
        return self.dtype in dtypes.float_type

    def tolist(self) -> Any:
        """The elements as nested lists of Python numbers, or one number at rank 0."""
        return self.asnumpy().tolist()

    def item(self) -> Any:
        """The one element, as a Python number."""
        if self.size != 1:
            raise ValueError(f"A Tensor of shape {self.shape} does not hold exactly one number.")
        if state.trace is not None:
            return state.trace.number(state.trace.read(self))
        return self.asnumpy().item()

    def __bool__(self) -> bool:
        return bool(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __index__(self) -> int:
        if self.dtype.numpy.kind not in "iub":
            raise TypeError(f"Only an integer Tensor can be an index, but got {self.dtype}.")
        return int(self.item())

    def __len__(self) -> int:
        if not self.ndim:
            raise TypeError("A Tensor of rank 0 has no length.")
        return int(self.shape[0])

    def __iter__(self) -> Iterator[Tensor]:
        return (self[position] for position in range(len(self)))

    def __hash__(self) -> int:
        if self._slot is not None and self._slot.source is not None:
            self._slot.trace.hashes_arguments = True
        return id(self)

    def __str__(self) -> str:
        return repr(self) if self._declaration else str(self.asnumpy())

    def __format__(self, specification: str) -> str:
        return format(self.item() if specification else str(self), specification)

    def __repr__(self) -> str:
        head = f"Tensor(shape={list(self.shape)}, dtype={self.dtype}"
        array = memory_of(self) if self._late else self._channels_last or self._array
        if array is None:
            return f"{head})"
        values = np.array2string(array.numpy(), separator=", ")
        return f"{head}, value={chr(10) if self.ndim > 1 else ' '}{values})"

    def __getstate__(self) -> dict[str, Any]:
        kept = {name: x for name, x in vars(self).items() if name not in _NOT_SAVED}
        return kept | {"_array": None if self._declaration else self.asnumpy().copy()}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        vars(self).update(saved, _array=None, _slot=None)
        if (values := saved["_array"]) is not None:
            self._hold(Array.copy_of(values, values.dtype))


class Encoded(Tensor):
    """A tensor with no memory of its own. Ops take its `_parts`, and decode them as they go."""

    def _parts(self) -> tuple[Any, Any, Sequence[Tensor]]:
        raise NotImplementedError

    def _decoded(self, *parts: Value) -> Value:
        raise NotImplementedError


def read_only_error() -> TypeError:
    return TypeError("A quantised weight cannot be written to. Load a checkpoint instead.")


def tensor(
    input_data: Any = None,
    dtype: Any = None,
    shape: Sequence[int | None] | None = None,
    init: Any = None,
    const_arg: bool = False,
) -> Tensor:
    """The same as `Tensor(...)`."""
    return Tensor(input_data, dtype, shape, init, const_arg)


from_numpy = Tensor.from_numpy


def from_dlpack(source: Any) -> Tensor:
    """A tensor that shares the memory of another library's or of a capsule, on the host or a GPU.

    The source may have `__cuda_array_interface__` instead. Memory that is read-only is copied.
    """
    found = dlpack.import_array(source, process.options.device)
    if isinstance(found, np.ndarray):
        return Tensor.from_numpy(found)
    if state.trace is not None:
        return Tensor(found.array.numpy())
    return wrap(found.array) if found.is_writable else wrap(found.array).copy()


def wrap(array: Array) -> Tensor:
    result = _new(Tensor)
    result._array = array
    return result


def memory_of(tensor: Tensor) -> Array:
    return tensor._array or tensor._missing_memory()


def _with_hooks(hooks: tuple[Any, ...], tensor: Tensor) -> Tensor:
    tensor._gradient_hooks = hooks
    return tensor


def named(name: str, function: Function) -> Function:
    """Give what a factory made the name that users call it by, which Python's errors then show."""
    if "<locals>" in getattr(function, "__qualname__", ""):
        function.__qualname__ = name
    return function

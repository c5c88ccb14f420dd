"""What a tensor says of its memory and its device, and the methods that change those."""

from __future__ import annotations

from typing import Any

from sporule._core import check
from sporule._core import dtypes as public
from sporule._core.graph_breaks import GraphBreak
from sporule._core.state import settings, state
from sporule._core.tensor import Tensor, memory_of, wrap
from sporule._ops.arrays.shapes import cast
from sporule._ops.spellings import entry, method
from sporule_compiler import primitives
from sporule_compiler.ir.graph import Value
from sporule_runtime.dtypes import ANY
from sporule_runtime.memory import Array


def _require_eager(action: str) -> None:
    if state.trace is not None:
        raise GraphBreak(f"it {action}")


def _replace_memory(tensor: Tensor, array: Array) -> None:
    tensor._channels_last = tensor._late = None
    tensor._hold(array)


@entry(ANY)
def _detached(input: Value) -> Value:
    return primitives.stop_gradient(input)


def _data(self: Tensor) -> Tensor:
    """A view of the elements that passes no gradient. A graph cannot write through it."""
    if state.trace is not None:
        copy = _detached(self)
        state.trace.slot_of(copy).write_error = lambda: GraphBreak("it writes through '.data'")
        return copy
    # A tape knows an array by its identity, so it takes this one for a constant.
    array = memory_of(self)
    return wrap(Array(array.storage, array.address, array.layout))


def _set_data(self: Tensor, data: Tensor) -> None:
    if not isinstance(data, Tensor):
        raise TypeError(f"For 'Tensor', 'data' must be a Tensor, but got {check.describe(data)}.")
    if data.dtype is self.dtype and data.shape == self.shape:
        self.assign_value(data)
    else:
        _require_eager("changes the shape or the dtype of a tensor")
        _replace_memory(self, memory_of(data.copy()))


def _device(self: Tensor) -> str:
    """Where ops on this tensor run: "CPU", or a card such as "GPU:0"."""
    target = settings["device_target"]
    return "CPU" if target == "CPU" else f"{target}:{settings['device_id']}"


@method("stride")
@check.arguments
def _stride(self: Tensor, dim: int | None = None) -> Any:
    """How many elements apart neighbours lie in memory: a list for all axes, or an int for one."""
    _require_eager("reads the strides of a tensor")
    strides = list(memory_of(self).layout.strides)
    if dim is None:
        return strides
    check.rank("self", self, 1)
    return strides[check.axis("dim", dim, self.ndim)]


def _strides(self: Tensor) -> tuple[int, ...]:
    """How many bytes apart neighbours along each axis lie in memory."""
    return tuple(step * self.itemsize for step in _stride(self))


def _transposed_matrices(self: Tensor) -> Tensor:
    """A view with the last two axes exchanged."""
    check.rank_for("mT", self, 2, check.MOST_AXES)
    return self.swapaxes(-1, -2)


@method("is_contiguous")
def _is_contiguous(self: Tensor) -> bool:
    """Whether the memory is in row-major order, so that `contiguous` would make no copy."""
    if state.trace is not None:
        return state.trace.contiguous(self) is self
    return memory_of(self).layout.is_dense


@method("data_ptr")
def _address(self: Tensor) -> int:
    """The address of the first element in the host's memory."""
    _require_eager("reads the address of a tensor")
    return self.asnumpy().ctypes.data


@method("get_bytes")
def _bytes(self: Tensor) -> bytes:
    """The bytes of the elements, in row-major order."""
    return self.asnumpy().tobytes()


@method("type")
def _type(self: Tensor, dtype: Any = None, non_blocking: bool = False) -> Any:
    """This tensor in another dtype. Given none, the name of its own."""
    return str(self.dtype) if dtype is None else self.astype(dtype, copy=False)


@method("set_dtype")
@check.arguments
def _set_dtype(self: Tensor, dtype: public.Type) -> public.Type:
    """Converts this very tensor, and returns the dtype. Its views keep the old memory."""
    if dtype is not self.dtype:
        _require_eager("changes the dtype of a tensor")
        with state.eagerly((), state.falling_back):
            _replace_memory(self, memory_of(cast(self, dtype)))
    return dtype


@method("requires_grad_")
@check.arguments
def _set_requires_grad(self: Tensor, requires_grad: bool = True) -> Tensor:
    """Sets `requires_grad`, which says whether a Parameter is trained, and returns this tensor."""
    setattr(self, "requires_grad", requires_grad)  # noqa: B010
    return self


@method("set_const_arg")
@check.arguments
def _set_const_arg(self: Tensor, const_arg: bool = True) -> Tensor:
    """Returns this tensor. A graph takes it as an input either way."""
    return self


for _name, _property in {
    "data": property(_data, _set_data),
    "device": property(_device),
    "strides": property(_strides),
    "mT": property(_transposed_matrices),
}.items():
    setattr(Tensor, _name, _property)

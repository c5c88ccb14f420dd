"""Tensors that a network owns and updates."""

from __future__ import annotations

import copy
import numbers
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sporule._core import dtypes
from sporule._core.initializers import initializer
from sporule._core.state import Versioned, note_mutation, state
from sporule._core.tensor import Tensor, memory_of
from sporule_runtime.memory import Array, ArrayLayout

UNNAMED = "Parameter"


class Parameter(Tensor, Versioned):
    """A tensor with a name. Assigning to it, and `+=` and its kin, change it in place."""

    requires_grad = True
    # Whether a sparse lookup reads it, and whether it is float32 state for a narrower weight.
    _is_sparse = _widened = False
    # Whether it can never be trained, and whether loading may not change it either.
    _is_frozen = _is_constant = False
    _always_read = ("requires_grad", "_gradient_hooks", "_is_sparse")

    def __init__(
        self,
        default_input: Any,
        name: str | None = None,
        requires_grad: bool = True,
        layerwise_parallel: bool = False,
        parallel_optimizer: bool = True,
    ) -> None:
        # MindSpore gives a Python int 32 bits here, and 64 in a Tensor.
        is_small = type(default_input) is int and -(2**31) <= default_input < 2**31
        dtype = dtypes.int32 if is_small else None
        is_tensor = isinstance(default_input, Tensor)
        if is_tensor and default_input._deferred:
            self._deferred = default_input._deferred
        elif is_tensor and default_input._declaration and min(default_input.shape, default=0) >= 0:
            self._hold_copy(np.zeros(default_input.shape, default_input.dtype.numpy))
        else:
            source = default_input if is_tensor else Tensor(default_input, dtype)
            self._hold_copy(source.asnumpy())
        self.name = UNNAMED if name is None else name
        self.requires_grad = requires_grad
        self.layerwise_parallel = layerwise_parallel
        self.parallel_optimizer = parallel_optimizer

    def _hold_copy(self, values: NDArray[Any]) -> None:
        array = Array.lasting_zeros(ArrayLayout.of(values.shape, values.dtype))
        # Pages that are never written take no memory, as in a network that awaits its weights.
        if not values.flags.c_contiguous or values.reshape(-1).view(np.bool_).any():
            np.copyto(array.numpy(), values)
        self._hold(array)

    def _hold(self, array: Array) -> None:
        array.storage.packed = {}
        super()._hold(array)

    def _skip_initializer(self) -> None:
        """All its elements are about to be written."""
        if self._deferred and state.trace is None:
            self._hold(Array.lasting_zeros(ArrayLayout.of(self.shape, self.dtype.numpy)))

    def __setattr__(self, name: str, value: Any) -> None:
        kind = {"name": str, "requires_grad": bool}.get(name, object)
        if not isinstance(value, kind):
            raise TypeError(
                f"For 'Parameter', '{name}' must be a {kind.__name__}, but got {value!r}."
            )
        super().__setattr__(name, False if name == "requires_grad" and self._is_frozen else value)
        note_mutation()

    @property
    def data(self) -> Self:
        """The Parameter itself."""
        return self

    @data.setter
    def data(self, data: Tensor) -> None:
        vars(Tensor)["data"].fset(self, data)

    def set_data(self, data: Any, slice_shape: bool = False) -> Self:
        """Overwrite the contents. With `slice_shape`, the shape may change."""
        if isinstance(data, numbers.Number):
            self[...] = data
            return self
        if isinstance(data, np.ndarray):
            data = Tensor(data)
        if not isinstance(data, Tensor):
            raise TypeError(
                f"For 'set_data', 'data' must be a Tensor or a number, but got {data!r}."
            )
        if data.shape == self.shape:
            if data is not self:
                self._skip_initializer()
            self.assign_value(data)
        elif slice_shape and state.trace is None:
            self._hold(memory_of(data.astype(self.dtype)))
        else:
            raise ValueError(
                f"For 'set_data', 'data' must have the shape {self.shape} of the Parameter "
                f"'{self.name}', but got {data.shape}."
            )
        return self

    def clone(self, init: Any = "same") -> Self:
        """A Parameter of the same name with its own memory, copied or filled by `init`."""
        twin = copy.copy(self)
        if not (isinstance(init, str) and init == "same"):
            values = initializer(init, self.shape, self.dtype).asnumpy()
            twin._hold_copy(values.astype(self.dtype.numpy, copy=False))
        return twin

    def __repr__(self) -> str:
        return (
            f"Parameter (name={self.name}, shape={self.shape}, dtype={self.dtype}, "
            f"requires_grad={self.requires_grad})"
        )

    __str__ = __repr__


class ParameterTuple(tuple[Parameter, ...]):
    """A tuple of Parameters. A Cell that holds one owns its members."""

    def __new__(cls, iterable: Iterable[Parameter]) -> Self:
        members = super().__new__(cls, iterable)
        for member in members:
            if not isinstance(member, Parameter):
                raise TypeError(
                    f"For 'ParameterTuple', each item must be a Parameter, but got {member!r}."
                )
        return members

    def clone(self, prefix: str, init: Any = "same") -> ParameterTuple:
        """A clone of each member, with `prefix` and a dot before its name."""
        if not isinstance(prefix, str):
            raise TypeError(f"For 'clone', 'prefix' must be a str, but got {prefix!r}.")
        twins = ParameterTuple(member.clone(init) for member in self)
        for twin in twins:
            twin.name = f"{prefix}.{twin.name}"
        return twins

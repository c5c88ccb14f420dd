"""Conversion to tensors, and the dtypes that they combine in."""

import functools
from typing import Any

import numpy as np

from sporule import ops
from sporule._core import dtypes as _dtypes
from sporule._core.tensor import Tensor
from sporule._ops.promotion import promote

_ops: Any = ops


def array(obj: Any, dtype: Any = None, copy: bool = True, ndmin: int = 0) -> Tensor:
    """A tensor of this data."""
    result = Tensor(obj, dtype)
    if dtype is None and not isinstance(obj, Tensor | np.ndarray):
        result = result.to(_dtypes.int32 if result.dtype is _dtypes.int64 else result.dtype)
    result = result.copy() if copy and isinstance(obj, Tensor) else result
    return result.reshape((1,) * (ndmin - result.ndim) + result.shape)


def asarray(a: Any, dtype: Any = None) -> Tensor:
    """`array`, which does not copy a tensor."""
    return array(a, dtype, copy=False)


def copy(a: Any) -> Tensor:
    """A copy."""
    return array(a)


def size(a: Any, axis: int | None = None) -> Any:
    """The count of elements, in all or along an axis."""
    return asarray(a).size if axis is None else asarray(a).shape[axis]


def _floats(a: Any, dtype: Any = None) -> Tensor:
    """A tensor to compute fractions in: integers and bools become `dtype`, if that is a float."""
    x = asarray(a)
    if dtype is not None and _dtypes.recognize(dtype) in _dtypes.float_type:
        return x.to(dtype)
    return x if x.is_floating_point() or x.dtype in _dtypes.complex_type else x.float()


def _promoted(*arrays: Any) -> list[Tensor]:
    tensors = list(map(asarray, arrays))
    dtype = result_type(*tensors)
    return [x.to(dtype) for x in tensors]


def asfarray(a: Any, dtype: Any = _dtypes.float32) -> Tensor:
    """A tensor of floats. A dtype that is no float stands for float32."""
    return asarray(a, dtype if _dtypes.recognize(dtype) in _dtypes.float_type else _dtypes.float32)


def result_type(*arrays_and_dtypes: Any) -> Any:
    """The dtype that ops would combine these tensors, numbers and dtypes in."""
    if not arrays_and_dtypes:
        raise ValueError("For 'result_type', at least one tensor or dtype must be given.")
    dtypes = [(_dtypes.recognize(x) or asarray(x).dtype).numpy for x in arrays_and_dtypes]
    return _dtypes.recognize(functools.reduce(promote, dtypes))


def promote_types(type1: Any, type2: Any) -> Any:
    """The dtype that ops would combine these two in."""
    return result_type(type1, type2)


def isscalar(element: Any) -> bool:
    """Whether this is a number or a string. No tensor is."""
    return isinstance(element, bool | int | float | complex | str | np.generic)


def array_str(a: Tensor) -> str:
    """The elements as text."""
    return str(asarray(a).asnumpy())

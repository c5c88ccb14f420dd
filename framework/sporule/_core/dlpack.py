"""DLPack, by way of NumPy. NumPy lacks bfloat16, so that passes through it marked as uint16."""

from __future__ import annotations

import ctypes
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sporule_runtime.dtypes import BFLOAT16, UINT16

_HOST = 1, 0
# DLPack's codes for kinds of element.
_UNSIGNED, _BRAIN_FLOAT = 1, 4
# Where a capsule of each name has its DLTensor, in which the dtype follows 20 bytes of fields.
_TENSOR_OFFSETS = {b"dltensor": 0, b"dltensor_versioned": 32}
_TYPE_OFFSET = 20


def _python(name: str, result: Any, *arguments: Any) -> Any:
    return ctypes.PYFUNCTYPE(result, *arguments)((name, ctypes.pythonapi))


def _name_of(capsule: Any) -> bytes | None:
    is_valid = _python("PyCapsule_IsValid", ctypes.c_int, ctypes.py_object, ctypes.c_char_p)
    return next((name for name in _TENSOR_OFFSETS if is_valid(capsule, name)), None)


def _type_in(capsule: Any) -> Any:
    """The code and the bits of a capsule's elements, in place."""
    if (name := _name_of(capsule)) is None:
        raise TypeError(
            "For 'from_dlpack', the source must have '__dlpack__' or be a DLPack capsule that has "
            f"not been used, but got {capsule!r}."
        )
    pointer = _python("PyCapsule_GetPointer", ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    address = pointer(capsule, name) + _TENSOR_OFFSETS[name] + _TYPE_OFFSET
    return (ctypes.c_uint8 * 2).from_address(address)


def export_array(array: NDArray[Any], **options: Any) -> Any:
    if array.dtype != BFLOAT16:
        return array.__dlpack__(**options)
    capsule = array.view(UINT16).__dlpack__(**options)
    _type_in(capsule)[0] = _BRAIN_FLOAT
    return capsule


class _Offer:
    """What `numpy.from_dlpack` takes, for another library's tensor or for a bare capsule."""

    def __init__(self, source: Any) -> None:
        self._source, self.is_bfloat16 = source, False

    def __dlpack__(self, **options: Any) -> Any:
        source = self._source
        capsule = source.__dlpack__(**options) if hasattr(source, "__dlpack__") else source
        self.is_bfloat16 = (kind := _type_in(capsule))[:] == [_BRAIN_FLOAT, 16]
        self.is_versioned = _name_of(capsule) != b"dltensor"
        if self.is_bfloat16:
            kind[0] = _UNSIGNED
        return capsule

    def __dlpack_device__(self) -> tuple[int, int]:
        return _HOST


class _Writable:
    def __init__(self, array: NDArray[Any]) -> None:
        self.array = array
        self.__array_interface__ = array.__array_interface__ | {"data": (array.ctypes.data, False)}


def import_array(source: Any) -> NDArray[Any]:
    array = np.from_dlpack(offer := _Offer(source))
    # An older capsule cannot say that it is read-only, and NumPy then assumes that it is. One that
    # a user hands over is meant to be shared.
    if not offer.is_versioned and not hasattr(source, "__dlpack__"):
        array = np.asarray(_Writable(array))
    return array.view(BFLOAT16) if offer.is_bfloat16 else array

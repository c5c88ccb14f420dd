"""DLPack, by way of NumPy, which makes and owns the capsules.

NumPy lacks bfloat16, so that passes through it marked as uint16. A GPU's memory passes marked as
the host's, in an array whose elements must never be read.
"""

from __future__ import annotations

import ctypes
import operator
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sporule_runtime.cuda import sharing
from sporule_runtime.cuda.device import Device
from sporule_runtime.dtypes import ANY, BFLOAT16, UINT16, DType
from sporule_runtime.memory import Array, ArrayLayout

# DLPack's codes for kinds of device, and for kinds of element.
_CPU, _CUDA = 1, 2
_UNSIGNED, _BRAIN_FLOAT = 1, 4
_HOST = _CPU, 0
_PLAIN, _VERSIONED = b"dltensor", b"dltensor_versioned"
# A versioned capsule has its flags and then its DLTensor at these offsets.
_FLAGS_OFFSET, _TENSOR_OFFSET = 24, 32
_IS_COPIED = 2
# The stream that a reader names if it wants no waiting.
_NO_STREAM = -1


class _Head(ctypes.Structure):
    """The first fields of a DLTensor."""

    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
    )


def _python(name: str, result: Any, *arguments: Any) -> Any:
    return ctypes.PYFUNCTYPE(result, *arguments)((name, ctypes.pythonapi))


def _name_of(capsule: Any) -> bytes | None:
    is_valid = _python("PyCapsule_IsValid", ctypes.c_int, ctypes.py_object, ctypes.c_char_p)
    return next((name for name in (_PLAIN, _VERSIONED) if is_valid(capsule, name)), None)


def _address_in(capsule: Any, name: bytes) -> int:
    pointer = _python("PyCapsule_GetPointer", ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    return pointer(capsule, name)


def _head_of(capsule: Any) -> _Head:
    if (name := _name_of(capsule)) is None:
        raise TypeError(
            "For 'from_dlpack', the source must have '__dlpack__' or '__cuda_array_interface__', "
            f"or be a DLPack capsule that has not been used, but got {capsule!r}."
        )
    return _Head.from_address(_address_in(capsule, name) + _TENSOR_OFFSET * (name == _VERSIONED))


class _Described:
    """What `numpy.asarray` takes, for memory that `owner` keeps."""

    def __init__(self, interface: dict[str, Any], owner: object) -> None:
        self.__array_interface__, self._owner = interface, owner


def place_of(gpu: Device | None) -> tuple[int, int]:
    """The simulator's memory is the host's, and must not be taken for a card's."""
    return _HOST if gpu is None or gpu.stream is None else (_CUDA, gpu.ordinal)


def wants_device(options: Mapping[str, Any]) -> bool:
    """A reader that can use a GPU names a stream. NumPy names none, and gets the host's copy."""
    place = options.get("dl_device")
    return "stream" in options if place is None else tuple(place) != _HOST


def export_array(array: NDArray[Any], **options: Any) -> Any:
    if options.get("dl_device") is not None:
        # A reader that asks for the host may have named a stream because the tensor is on a GPU.
        options.pop("stream", None)
    if array.dtype != BFLOAT16:
        return array.__dlpack__(**options)
    capsule = array.view(UINT16).__dlpack__(**options)
    _head_of(capsule).code = _BRAIN_FLOAT
    return capsule


def export_from_device(
    gpu: Device,
    array: Array,
    is_read_only: bool,
    *,
    stream: int | None = None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
) -> Any:
    """With `copy`, the array is a copy already."""
    place = place_of(gpu)
    if dl_device is not None and tuple(dl_device) != place:
        raise BufferError(f"A tensor on DLPack's device {place} cannot be shared on {dl_device}.")
    stream = operator.index(stream or sharing.LEGACY_STREAM)
    if stream < _NO_STREAM:
        raise ValueError(f"For '__dlpack__', 'stream' must be -1 or more, but got {stream}.")
    loan = sharing.lend(gpu, array, None if stream == _NO_STREAM else stream)
    is_bfloat16 = array.layout.dtype == BFLOAT16
    interface = loan.interface() | {"data": (loan.pointer, is_read_only and not copy)}
    described = _Described(interface | ({"typestr": UINT16.str} if is_bfloat16 else {}), loan)
    options: dict[str, Any] = {"max_version": max_version} if max_version else {}
    capsule = np.asarray(described).__dlpack__(**options)
    head = _head_of(capsule)
    head.data, (head.device_type, head.device_id) = loan.pointer, place
    if is_bfloat16:
        head.code = _BRAIN_FLOAT
    if copy and _name_of(capsule) == _VERSIONED:
        flags = ctypes.c_uint64.from_address(_address_in(capsule, _VERSIONED) + _FLAGS_OFFSET)
        flags.value |= _IS_COPIED
    return capsule


class Borrowed(NamedTuple):
    """Another library's memory on the GPU."""

    array: Array
    is_writable: bool


class _Offer:
    """What `numpy.from_dlpack` takes, for another library's tensor or for a bare capsule."""

    def __init__(self, source: Any, gpu: Device | None) -> None:
        self._source, self._gpu = source, gpu
        self._marked: tuple[Any, _Head, bytes] | None = None

    def __dlpack__(self, **options: Any) -> Any:
        capsule = source = self._source
        if hasattr(source, "__dlpack__"):
            if hasattr(source, "__dlpack_device__") and self._is_gpu(*source.__dlpack_device__()):
                options["stream"] = self._gpu and self._gpu.stream
            capsule = source.__dlpack__(**options)
        head = _head_of(capsule)
        gpu = self._gpu
        is_simulated = gpu is not None and gpu.stream is None and gpu.holds(head.data or 0)
        self.is_on_gpu = self._is_gpu(head.device_type, head.device_id) or is_simulated
        self.is_bfloat16 = (head.code, head.bits) == (_BRAIN_FLOAT, 16)
        self.is_versioned = _name_of(capsule) == _VERSIONED
        self._marked = capsule, head, bytes(head)
        if self.is_bfloat16:
            head.code = _UNSIGNED
        if self.is_on_gpu:
            head.device_type, head.device_id = _HOST
        return capsule

    def __dlpack_device__(self) -> tuple[int, int]:
        return _HOST

    def _is_gpu(self, kind: int, number: int) -> bool:
        if kind == _CUDA and (kind, number) != place_of(self._gpu):
            raise ValueError(
                f"For 'from_dlpack', the source is on GPU {number}, but Sporule is not using that "
                f"card. Call set_context(device_target='GPU', device_id={number}) first."
            )
        return kind == _CUDA

    def restore(self) -> None:
        """Take the false marks off, for the capsule's deleter or for its next reader."""
        if self._marked:
            _, head, original = self._marked
            ctypes.memmove(ctypes.addressof(head), original, len(original))


def import_array(source: Any, gpu: Device | None) -> NDArray[Any] | Borrowed:
    has_protocol = hasattr(source, "__dlpack__")
    if not has_protocol and (interface := getattr(source, "__cuda_array_interface__", None)):
        is_bfloat16 = interface["typestr"] == BFLOAT16.str
        dtype = BFLOAT16 if is_bfloat16 else np.dtype(interface["typestr"])
        return _borrow(gpu, interface, dtype, source)
    offer = _Offer(source, gpu)
    try:
        array = np.from_dlpack(offer)
    finally:
        offer.restore()
    interface, dtype = array.__array_interface__, BFLOAT16 if offer.is_bfloat16 else array.dtype
    # An older capsule cannot say that it is read-only, and NumPy then assumes that it is. One that
    # a user hands over is meant to be shared.
    if not offer.is_versioned and not has_protocol:
        interface["data"] = array.ctypes.data, False
    # The array is hidden before anything can fail, or a debugger could print its elements.
    described = _Described(interface, array)
    del array
    if offer.is_on_gpu:
        return _borrow(gpu, interface, dtype, described)
    return np.asarray(described).view(dtype)


def _borrow(
    gpu: Device | None, interface: Mapping[str, Any], dtype: DType, owner: object
) -> Borrowed:
    if gpu is None:
        raise ValueError(
            "For 'from_dlpack', the source is on a GPU, but Sporule is not using one. "
            "Call set_context(device_target='GPU') first."
        )
    if dtype not in ANY or interface.get("mask") is not None:
        got = "a mask" if dtype in ANY else f"elements of type {dtype}"
        raise TypeError(f"For 'from_dlpack', the source must hold plain numbers, but has {got}.")
    (pointer, is_read_only), shape = interface["data"], tuple(map(int, interface["shape"]))
    steps = [int(step) for step in interface.get("strides") or ()]
    if any(offset % dtype.itemsize for offset in (pointer or 0, *steps)):
        raise ValueError(
            "For 'from_dlpack', the source's address and strides on the GPU must be multiples of "
            f"its elements' {dtype.itemsize} bytes."
        )
    layout = ArrayLayout.of(shape, dtype, tuple(step // dtype.itemsize for step in steps) or None)
    repeats = any(step == 0 and size > 1 for step, size in zip(steps, shape))
    array = sharing.borrow(gpu, pointer, layout, owner, interface.get("stream"))
    return Borrowed(array, not is_read_only and not repeats)

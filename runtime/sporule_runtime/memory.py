"""Storages, the strided arrays that view them, and the allocator."""

from __future__ import annotations

import bisect
import ctypes
import functools
import itertools
import math
import weakref
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Protocol

import numpy as np
from numpy.typing import NDArray

from sporule_runtime import system
from sporule_runtime.blocks import pool, unread
from sporule_runtime.dtypes import DType

# Smaller blocks come from malloc, which reuses them without page faults.
_POOLED_FROM = 4096
_MAPPED_FROM = 1 << 18

# The devices that may hold mirrors of storages.
devices: list[object] = []
_new = object.__new__


def row_major_strides(shape: Sequence[int]) -> tuple[int, ...]:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


class ArrayLayout:
    """A shape, a dtype and strides in elements. Equal layouts are one object, so they hash fast."""

    __slots__ = ("__weakref__", "dtype", "is_dense", "nbytes", "new_storage", "shape", "strides")
    # A WeakValueDictionary runs Python code when an entry dies, which could swallow Ctrl-C.
    _known: ClassVar[dict[object, weakref.ref[ArrayLayout]]] = {}

    def __init__(self, shape: tuple[int, ...], dtype: DType, strides: tuple[int, ...] | None):
        self.shape = shape
        self.dtype = dtype
        self.is_dense = strides is None
        self.strides = row_major_strides(shape) if strides is None else strides
        self.nbytes = nbytes = math.prod(shape) * dtype.itemsize
        is_small = nbytes < _POOLED_FROM
        self.new_storage = (
            _small_storage(nbytes) if is_small else functools.partial(allocate, nbytes)
        )

    @staticmethod
    def of(
        shape: tuple[int, ...], dtype: DType, strides: tuple[int, ...] | None = None
    ) -> ArrayLayout:
        if strides is not None:
            pairs = zip(shape, strides, row_major_strides(shape))
            if 0 in shape or all(size == 1 or given == dense for size, given, dense in pairs):
                strides = None
        key = (shape, dtype, strides)
        known = ArrayLayout._known.get(key)
        layout = None if known is None else known()
        if layout is None:
            layout = ArrayLayout(shape, dtype, strides)
            ArrayLayout._known[key] = weakref.ref(
                layout, functools.partial(ArrayLayout._known.pop, key)
            )
        return layout

    def __str__(self) -> str:
        return f"a {self.dtype} tensor of shape {self.shape}"

    def allocation_error(self) -> MemoryError:
        return MemoryError(f"Cannot allocate {self.nbytes:,} bytes for {self}.")


class Mirror(Protocol):
    """A storage's copy on a device."""

    def share_with_host(self, storage: Storage) -> None:
        """Bring the host's memory up to date, and let the host change it."""

    def move_to_host(self, storage: Storage) -> None:
        """Make the host's memory the only copy."""


class Storage:
    """Memory at a fixed address.

    What a device computes has addresses on the host too, which take no memory until it is read.
    """

    address: int
    nbytes: int
    # Whether NumPy can view this very object.
    is_buffer = False
    mirror: Mirror | None = None
    loans: Sequence[weakref.ref[NDArray[Any]]] = ()
    # A Parameter's storage keeps the packed copies that products make of it, until it changes.
    packed: dict[object, Storage | None] | None = None
    # What is yet to copy the contents, and must do so before they change.
    copiers: Sequence[weakref.ref[Callable[[], object]]] = ()

    __hash__ = object.__hash__

    def finish_copies(self) -> None:
        for reference in self.copiers:
            if copier := reference():
                copier()
        self.copiers = ()

    def touch(self) -> None:
        """Note that the contents have changed, or may."""
        if self.packed is not None:
            self.packed = {}

    def lend(self, values: NDArray[Any]) -> NDArray[Any]:
        """Note an array over this memory. NumPy's views of it keep it alive."""
        if self.copiers:
            self.finish_copies()
        loans = [weakref.ref(values)]
        self.loans = [x for x in self.loans if x() is not None] + loans if self.loans else loans
        if self.packed is not None:
            self.touch()
        return values

    def is_lent(self) -> bool:
        """Whether NumPy can read or change the memory unseen."""
        return any(loan() is not None for loan in self.loans)


class _NumpyStorage(Storage):
    """The memory of a NumPy array."""

    def __init__(self, owner: NDArray[Any], address: int, nbytes: int) -> None:
        self.owner, self.address, self.nbytes = owner, address, nbytes


def _small_storage(nbytes: int) -> Callable[[], Storage]:
    # Each size is a class that lives for good, so changing shapes must share a few.
    step = 8 if nbytes < 128 else 128
    return _small_class(nbytes + step - 1 & -step)


@functools.cache
def _small_class(nbytes: int) -> Callable[[], Storage]:
    """One object is both the storage and its memory, because small ops are mostly overhead."""
    members = {"nbytes": nbytes, "is_buffer": True, "address": property(ctypes.addressof)}
    return type("Small", (Storage, ctypes.c_int64 * (nbytes + 7 >> 3)), members)


def allocate(nbytes: int, is_temporary: bool = False) -> Storage:
    """`is_temporary` promises that the memory is let go when the present call ends."""
    if nbytes < _POOLED_FROM:
        return _small_storage(nbytes)()
    storage = Storage()
    storage.address, storage.nbytes = pool.lease(storage, nbytes, is_temporary), nbytes
    return storage


def reserve(layout: ArrayLayout) -> Storage:
    """A storage for a device to fill."""
    if layout.nbytes < _POOLED_FROM:
        return layout.new_storage()
    storage = Storage()
    storage.address, storage.nbytes = unread.lease(storage, layout.nbytes, False), layout.nbytes
    return storage


class _Export:
    """Lends an Array's memory to NumPy, and keeps its block out of the pool meanwhile."""

    def __init__(self, array: Array) -> None:
        layout, itemsize = array.layout, array.layout.dtype.itemsize
        self.storage = array.storage
        self.__array_interface__ = {
            "version": 3,
            "data": (array.address, False),
            "shape": layout.shape,
            "strides": None if layout.is_dense else tuple(s * itemsize for s in layout.strides),
            "typestr": f"|V{itemsize}",
        }


class Array:
    """A strided view of a storage. It never changes, though the memory behind it may."""

    __slots__ = ("address", "layout", "storage")

    def __init__(self, storage: Storage, address: int, layout: ArrayLayout) -> None:
        self.storage = storage
        self.address = address
        self.layout = layout

    @staticmethod
    def empty(layout: ArrayLayout) -> Array:
        try:
            storage = layout.new_storage()
        except (MemoryError, ValueError):
            raise layout.allocation_error() from None
        # Every op comes here, and calling the constructor would cost more than the allocation.
        array = _new(Array)
        array.storage, array.address, array.layout = storage, storage.address, layout
        return array

    @staticmethod
    def lasting_zeros(layout: ArrayLayout) -> Array:
        """For a weight. Nothing of its size is likely to follow, so the pool does not keep it."""
        if layout.nbytes < _MAPPED_FROM:
            array = Array.empty(layout)
            ctypes.memset(array.address, 0, layout.nbytes)
            return array
        try:
            memory = np.frombuffer(system.map_zeros(layout.nbytes), np.uint8)
        except (OSError, OverflowError):
            raise layout.allocation_error() from None
        storage = _NumpyStorage(memory, memory.ctypes.data, layout.nbytes)
        pool.count(storage, layout.nbytes)
        return Array(storage, storage.address, layout)

    @staticmethod
    def copy_of(values: NDArray[Any], dtype: DType) -> Array:
        array = Array.empty(ArrayLayout.of(values.shape, dtype))
        np.copyto(array.numpy(), values, casting="unsafe")
        return array

    @staticmethod
    def sharing(values: NDArray[Any]) -> Array:
        """View the memory of `values`, which must be aligned and in native byte order."""
        strides = tuple(stride // values.itemsize for stride in values.strides)
        layout = ArrayLayout.of(values.shape, values.dtype, strides)
        low, high = np.lib.array_utils.byte_bounds(values)
        storage = _NumpyStorage(values, low, high - low if values.size else 0)
        return Array(storage, storage.lend(values).ctypes.data, layout)

    def numpy(self) -> NDArray[Any]:
        """A NumPy array that shares this memory."""
        layout, storage = self.layout, self.storage
        if layout.is_dense and storage.is_buffer:
            offset = self.address - storage.address
            memory: Any = storage
            values = storage.lend(np.ndarray(layout.shape, layout.dtype, memory, offset))
        else:
            values = storage.lend(np.asarray(_Export(self))).view(layout.dtype)
        # It is lent first, so that another thread's call does not take the sharing to be over.
        if mirror := storage.mirror:
            mirror.share_with_host(storage)
        return values

    def span(self) -> tuple[int, int]:
        """The range of addresses that holds every element."""
        layout = self.layout
        if layout.is_dense:
            return self.address, self.address + layout.nbytes
        itemsize = layout.dtype.itemsize
        reaches = [
            (size - 1) * stride * itemsize for size, stride in zip(layout.shape, layout.strides)
        ]
        low = self.address + sum(reach for reach in reaches if reach < 0)
        return low, low + sum(map(abs, reaches)) + itemsize


def overlap(a: Array, b: Array) -> bool:
    """Whether the spans meet. Interleaved views that share no element count as meeting."""
    (a_start, a_end), (b_start, b_end) = a.span(), b.span()
    return max(a_start, b_start) < min(a_end, b_end)


class AddressRanges:
    """The addresses that some arrays span."""

    def __init__(self, arrays: Sequence[Array]) -> None:
        self.arrays = arrays
        spans = sorted(array.span() for array in arrays if array.layout.nbytes)
        self._starts = [start for start, _ in spans]
        self._reaches = list(itertools.accumulate((end for _, end in spans), max))

    def meets(self, array: Array) -> bool:
        start, end = array.span()
        before = bisect.bisect_left(self._starts, end)
        return before > 0 and self._reaches[before - 1] > start < end

    def meets_more_than_itself(self, arrays: Sequence[Array]) -> bool:
        """Whether its own arrays meet each other, or any other of `arrays`."""
        own = set(self.arrays)
        crossing = any(start < reach for start, reach in zip(self._starts[1:], self._reaches))
        return crossing or any(self.meets(array) for array in arrays if array not in own)

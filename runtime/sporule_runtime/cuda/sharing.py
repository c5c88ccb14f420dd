"""Device memory that another library can read and write too.

Sporule's stream is in order with CUDA's legacy default stream, so work there needs nothing more.
Any other stream is put in order with it once, as the memory changes hands.
"""

from __future__ import annotations

import ctypes
import weakref
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sporule_runtime.blocks import unread
from sporule_runtime.cuda.device import Allocation, Device, lock
from sporule_runtime.memory import Array, ArrayLayout, Storage

# The number that DLPack, the CUDA Array Interface and the driver all give that stream.
LEGACY_STREAM = 1
_PAGE_BYTES = 4096


class Loan:
    """The place of an array on a device, which stays valid for as long as this object lives."""

    def __init__(self, array: Array, mirror: _Shared) -> None:
        self._kept, self.layout = (array, mirror), array.layout
        offset = array.address - array.storage.address
        self.pointer = mirror.pointer + offset if array.layout.nbytes else 0

    def interface(self) -> dict[str, Any]:
        """The keys that NumPy's array interface and CUDA's have in common."""
        layout, itemsize = self.layout, self.layout.dtype.itemsize
        return {
            "version": 3,
            "data": (self.pointer, False),
            "shape": layout.shape,
            "strides": None if layout.is_dense else tuple(n * itemsize for n in layout.strides),
            "typestr": layout.dtype.str,
        }


class _Shared(Allocation):
    """A mirror that may change unseen, so every read copies it.

    The host's copy may be stale, and only the elements that the host has changed go back.
    """

    __slots__ = ("_itemsize", "_own", "_seen", "loans")

    def __init__(self, device: Device, storage: Storage, pointer: int, itemsize: int) -> None:
        super().__init__(device, 0)
        self.pointer, self._itemsize = pointer, np.gcd(itemsize, storage.nbytes)
        self.loans: list[weakref.ref[Loan]] = []
        # The mirror whose place this takes, unless the memory is the other library's.
        self._own = own = storage.mirror if isinstance(storage.mirror, Allocation) else None
        self.is_shared = own is not None and own.is_shared
        self._seen = self._on_host(storage).copy() if self.is_shared else None
        storage.mirror = self
        device.note_shared(storage)

    def _on_host(self, storage: Storage) -> NDArray[np.uint8]:
        memory: Any = (ctypes.c_char * storage.nbytes).from_address(storage.address)
        return np.frombuffer(memory, np.uint8).reshape(-1, self._itemsize)

    def follow_host(self, storage: Storage) -> None:
        host, is_lent = self._on_host(storage), storage.is_lent()
        if (changed := (host != self._seen).any(1)).any():
            merged = np.empty_like(host)
            self.device.download(merged.ctypes.data, self.pointer, storage.nbytes)
            merged[changed] = host[changed]
            self.device.upload(self.pointer, merged.ctypes.data, storage.nbytes)
            self._seen = host.copy()
        self.is_shared, self._seen = is_lent, self._seen if is_lent else None

    def share_with_host(self, storage: Storage, is_urgent: bool = False) -> None:
        with lock:
            self.device.enter()
            if not is_urgent:
                self.device.check()
            if self.is_shared:
                self.follow_host(storage)
            seen = np.empty_like(self._on_host(storage))
            if storage.nbytes:
                self.device.download(seen.ctypes.data, self.pointer, storage.nbytes)
            self._on_host(storage)[...], self._seen, self.is_shared = seen, seen, True
            storage.touch()
            if self._own and not is_urgent and not any(loan() for loan in self.loans):
                self._own.note_read(storage)
                storage.mirror = self._own

    def move_to_host(self, storage: Storage) -> None:
        """It stays the mirror while the other library has it."""
        with lock:
            self.share_with_host(storage)
            if self._own and storage.mirror is self._own:
                storage.mirror = None


def lend(device: Device, array: Array, stream: int | None) -> Loan:
    """Share an array. Later work on the borrower's `stream` waits for all that is queued here."""
    storage = array.storage
    storage.finish_copies()
    with lock:
        device.enter()
        device.check()
        mirror = device.mirror_of(storage)
        if not isinstance(mirror, _Shared):
            mirror = _Shared(device, storage, mirror.pointer, array.layout.dtype.itemsize)
        loan = Loan(array, mirror)
        mirror.loans = [*(x for x in mirror.loans if x()), weakref.ref(loan)]
        if stream not in (None, LEGACY_STREAM, device.stream):
            device.order(device.stream, stream)
            device.keep_for_other_streams(loan, mirror)
    return loan


def borrow(
    device: Device, pointer: int, layout: ArrayLayout, owner: object, stream: int | None = None
) -> Array:
    """View the memory that `owner` keeps, once the work that `stream` has queued is done."""
    if not layout.nbytes:
        return Array.empty(layout)
    start, end = Array(Storage(), pointer, layout).span()
    with lock:
        device.enter()
        if not device.holds(pointer):
            raise ValueError(f"The memory of {layout} is not on GPU {device.ordinal}.")
        if stream not in (None, LEGACY_STREAM, device.stream):
            device.order(stream, device.stream)
        # Ops can tell that two tensors overlap only if they have one storage.
        for storage, mirror in device.shared():
            if mirror.pointer <= start and end <= mirror.pointer + storage.nbytes:
                return Array(storage, storage.address + pointer - mirror.pointer, layout)
        # A storage is copied whole, so it must not be a byte longer than the memory.
        storage = Storage()
        storage.nbytes = end - start
        storage.address = unread.lease(storage, max(storage.nbytes, _PAGE_BYTES), False)
        device.keep_for_our_stream(_Shared(device, storage, start, layout.dtype.itemsize), owner)
    return Array(storage, storage.address + pointer - start, layout)

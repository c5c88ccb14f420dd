"""What programs need of a GPU, and the copies of storages that it holds."""

from __future__ import annotations

import ctypes
import threading
import weakref
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from sporule_runtime import system
from sporule_runtime.abi import SERIAL, THREADS, Frame
from sporule_runtime.blocks import Usage
from sporule_runtime.cuda.failures import Period
from sporule_runtime.memory import Storage, devices
from sporule_runtime.release_queue import ReleaseQueue

# Held while work is queued, and while a storage moves.
lock = system.fork_safe(threading.RLock())
# Up to this size, what NumPy was shown is remembered. More would be as slow to compare as to send.
_MOST_REMEMBERED = 4 << 20


class Function(NamedTuple):
    """A kernel that has been loaded."""

    handle: Any
    shared_bytes: int = 0
    # If it reads its words from the table, the blocks that fill the card. Otherwise 0.
    filling: int = 0
    # Whether its first six words are its grid and the shape of a block, as a user's kernel's are.
    has_own_grid: bool = False


class Call(NamedTuple):
    """A launch. `arguments` is the address of a pointer to each of the kernel's parameters."""

    function: Function
    grid: tuple[int, ...]
    arguments: int
    block: tuple[int, ...] = (THREADS, 1, 1)


class Device(ABC):
    """A GPU with one stream, on which work runs asynchronously and in order."""

    ordinal = 0
    multiprocessors: int
    # The driver's number for the stream, if there is a driver.
    stream: int | None = None

    def __init__(self) -> None:
        devices.append(self)
        # The kernels that have been loaded, each with its handle.
        self.functions: dict[object, Function] = {}
        # Whether each call waits, so that a bad index is reported by that call.
        self.is_blocking = False
        self.period, self._status = Period(), 0
        self._usage = Usage()
        # An owner may be freed on any thread, and during a capture, so these wait for `enter`.
        self._leases, self._graphs = ReleaseQueue(self._release), ReleaseQueue(self.discard)
        # The memory that is shared with other libraries: theirs, ours, and the storages of both.
        self._borrowed = ReleaseQueue[object](self.keep_for_queued_work)
        self._lent = ReleaseQueue[object](lambda _: self.synchronize_all_streams())
        self._shared: list[weakref.ref[Storage]] = []

    def enter(self) -> None:
        """Get ready for calls from this thread."""
        self._lent.collect()
        self._borrowed.collect()
        self._leases.collect()
        self._graphs.collect()

    @property
    def status(self) -> int:
        """The head of a frame, where kernels note the first failure. It stays until it is read."""
        if not self._status:
            self._clear(status := self.allocate(8 * len(Frame)))
            self._status = status
        return self._status

    def _clear(self, status: int) -> None:
        zeros = np.zeros(len(Frame), np.int64)
        self.upload(status, zeros.ctypes.data, zeros.nbytes)

    def check(self) -> None:
        """Wait for the calls that may have failed, and raise the error of the first that did."""
        period = self.period
        if not period.may_have_failed:
            return
        head = np.empty(len(Frame), np.int64)
        self.download(head.ctypes.data, self.status, head.nbytes)
        if head[Frame.ERROR]:
            # In this order, a Ctrl-C between any two lines does not lose the failure.
            period.fail(*head[[SERIAL, Frame.ERROR, Frame.BAD_INDEX]].tolist())
            self._clear(self.status)
        self.period = Period()
        period.close()
        if period.error:
            raise period.error()

    def wait(self) -> None:
        with lock:
            self.enter()
            for storage, mirror in self.shared():
                if mirror.is_shared:
                    mirror.follow_host(storage)
            self.synchronize()
            self.check()

    def lease(self, owner: object, nbytes: int) -> int:
        """Memory that lasts as long as `owner`."""
        pointer = self.allocate(nbytes)
        self._leases.watch(owner, (pointer, nbytes))
        self._usage.allocated += nbytes
        self._usage.reserved = max(self._usage.reserved, self._usage.allocated)
        self._usage.note_peaks()
        return pointer

    def _release(self, memory: tuple[int, int]) -> None:
        pointer, nbytes = memory
        self._usage.allocated -= nbytes
        self.free(pointer)

    def graph_for(self, owner: object, calls: Sequence[Call]) -> Any:
        """Capture these launches as a graph that lasts as long as `owner`."""
        graph = self.capture(calls)
        self._graphs.watch(owner, graph)
        return graph

    def note_shared(self, storage: Storage) -> None:
        others = [x for x in self._shared if (known := x()) is not None and known is not storage]
        self._shared = [*others, weakref.ref(storage)]

    def shared(self) -> list[tuple[Storage, Allocation]]:
        """The storages here that another library has been given, or gave, with their mirrors."""
        pairs = ((x, x.mirror) for x in (known() for known in self._shared) if x is not None)
        return [(x, y) for x, y in pairs if isinstance(y, Allocation) and y.device is self]

    def keep_for_our_stream(self, user: object, memory: object) -> None:
        """Keep `memory` while `user` lives, and until the work that is queued by then is done."""
        self._borrowed.watch(user, memory)

    def keep_for_other_streams(self, user: object, memory: object) -> None:
        """The same, for work on a stream that may have been destroyed by then."""
        self._lent.watch(user, memory)

    def usage(self) -> Usage:
        with lock:
            self.enter()
            self._count_reserved()
        return self._usage

    def _count_reserved(self) -> None:
        self._usage.reserved = max(self.reserved_bytes(), self._usage.allocated)
        self._usage.note_peaks()

    def reserved_bytes(self) -> int:
        """What the device has set aside for this process, if it keeps freed memory for reuse."""
        return 0

    def empty(self) -> None:
        """Give back the memory that is not in use."""
        with lock:
            self.enter()

    def mirror_of(self, storage: Storage) -> Allocation:
        """The storage's copy here, brought up to date."""
        mirror = storage.mirror
        if not (isinstance(mirror, Allocation) and mirror.device is self):
            if mirror is not None:
                mirror.move_to_host(storage)
                if storage.mirror is not None:
                    raise RuntimeError(
                        "A tensor cannot move to another GPU while another library shares it."
                    )
                self.enter()
            mirror = storage.mirror = Allocation(self, storage.nbytes)
            mirror.is_shared = True
        if mirror.is_shared:
            mirror.follow_host(storage)
        mirror.period.require_computed(mirror.serial)
        return mirror

    @abstractmethod
    def allocate(self, nbytes: int) -> int:
        """A pointer to new device memory. Raises MemoryError if there is no room."""

    @abstractmethod
    def free(self, pointer: int) -> None: ...

    @abstractmethod
    def upload(self, pointer: int, address: int, nbytes: int) -> None:
        """Copy to the device. The host's memory may change once this returns."""

    @abstractmethod
    def download(self, address: int, pointer: int, nbytes: int) -> None:
        """Copy to the host, and wait until the data has arrived."""

    @abstractmethod
    def synchronize(self) -> None: ...

    @abstractmethod
    def synchronize_all_streams(self) -> None: ...

    @abstractmethod
    def order(self, first: int | None, second: int | None) -> None:
        """Make later work on the second stream wait for all that the first has queued."""

    @abstractmethod
    def keep_for_queued_work(self, memory: object) -> None: ...

    @abstractmethod
    def holds(self, pointer: int) -> bool:
        """Whether some library has allocated that address on this device."""

    @abstractmethod
    def launch(self, call: Call) -> None: ...

    @abstractmethod
    def capture(self, calls: Sequence[Call]) -> Any:
        """A graph of these launches, with the arguments that they have now. None of them runs."""

    @abstractmethod
    def replay(self, graph: Any) -> None: ...

    @abstractmethod
    def discard(self, graph: Any) -> None: ...


class Allocation:
    """Memory on a device. As a storage's mirror, it `is_dirty` once a kernel has written to it.

    It `is_shared` while the host's copy may be changed unseen.
    """

    __slots__ = (
        *("__weakref__", "device", "pointer", "is_dirty", "is_shared", "remembered"),
        *("period", "serial"),
    )

    def __init__(self, device: Device, nbytes: int) -> None:
        self.device, self.pointer = device, 0
        self.is_dirty = self.is_shared = False
        # The host's bytes when they were last known to be the same as these.
        self.remembered: bytes | None = None
        # The call that computes it, if any does.
        self.period, self.serial = device.period, 0
        if nbytes:
            self.pointer = device.lease(self, nbytes)

    def share_with_host(self, storage: Storage, is_urgent: bool = False) -> None:
        """Unless it `is_urgent`, a failure of an earlier call is raised instead."""
        with lock:
            if self.is_dirty:
                self.device.enter()
                if not is_urgent:
                    self.device.check()
                    self.period.require_computed(self.serial)
                if storage.nbytes:
                    self.device.download(storage.address, self.pointer, storage.nbytes)
            if self.is_dirty or not self.is_shared:
                self.note_read(storage)

    def note_read(self, storage: Storage) -> None:
        """Note that the host's copy is the same as this one, and may change from now on."""
        self.remembered, self.is_dirty, self.is_shared = _contents(storage), False, True

    def move_to_host(self, storage: Storage) -> None:
        with lock:
            self.share_with_host(storage)
            if storage.mirror is self:
                storage.mirror = None

    def follow_host(self, storage: Storage) -> None:
        is_lent = storage.is_lent()
        contents = _contents(storage) if is_lent or self.remembered is not None else None
        if storage.nbytes and (contents is None or contents != self.remembered):
            self.device.upload(self.pointer, storage.address, storage.nbytes)
        self.is_shared, self.remembered = is_lent, contents if is_lent else None


def _contents(storage: Storage) -> bytes | None:
    is_small = storage.nbytes <= _MOST_REMEMBERED
    return ctypes.string_at(storage.address, storage.nbytes) if is_small else None

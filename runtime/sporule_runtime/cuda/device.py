"""What programs need of a GPU, and the copies of storages that it holds."""

from __future__ import annotations

import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

from sporule_runtime import system
from sporule_runtime.blocks import Usage
from sporule_runtime.memory import Storage, devices
from sporule_runtime.release_queue import ReleaseQueue

# Held while work is queued, and while a storage moves.
lock = system.fork_safe(threading.RLock())


class Call(NamedTuple):
    """A launch. `arguments` is the address of a pointer to each of the kernel's words."""

    function: Any
    blocks: int
    arguments: int


class Device(ABC):
    """A GPU with one stream, on which work runs asynchronously and in order."""

    # How many cards the machine has.
    cards = 1
    multiprocessors: int

    def __init__(self) -> None:
        devices.append(self)
        # The kernels that have been loaded, each with its handle.
        self.functions: dict[object, Any] = {}
        self._usage = Usage()
        # An owner may be freed on any thread, and during a capture, so these wait for `enter`.
        self._leases, self._graphs = ReleaseQueue(self._release), ReleaseQueue(self.discard)

    def enter(self) -> None:
        """Get ready for calls from this thread."""
        self._leases.collect()
        self._graphs.collect()

    def lease(self, owner: object, nbytes: int) -> int:
        """Memory that lasts as long as `owner`."""
        pointer = self.allocate(nbytes)
        self._leases.watch(owner, (pointer, nbytes))
        self._usage.reserved = self._usage.allocated = self._usage.allocated + nbytes
        self._usage.note_peaks()
        return pointer

    def _release(self, memory: tuple[int, int]) -> None:
        pointer, nbytes = memory
        self._usage.reserved = self._usage.allocated = self._usage.allocated - nbytes
        self.free(pointer)

    def graph_for(self, owner: object, calls: Sequence[Call]) -> Any:
        """Capture these launches as a graph that lasts as long as `owner`."""
        graph = self.capture(calls)
        self._graphs.watch(owner, graph)
        return graph

    def usage(self) -> Usage:
        with lock:
            self.enter()
        return self._usage

    def empty(self) -> None:
        """Give back the memory that is not in use."""
        with lock:
            self.enter()

    def mirror_of(self, storage: Storage) -> Allocation:
        """The storage's copy here. One that NumPy can change is copied for each use."""
        mirror = storage.mirror
        if isinstance(mirror, Allocation) and mirror.device is self:
            return mirror
        if mirror is not None:
            mirror.move_to_host(storage)
            self.enter()
        copy = Allocation(self, storage.nbytes)
        if storage.nbytes:
            self.upload(copy.pointer, storage.address, storage.nbytes)
        if storage.is_lent():
            # Another library's memory may be pinned, and a copy from that is still under way.
            self.synchronize()
        else:
            storage.mirror = copy
        return copy

    @abstractmethod
    def allocate(self, nbytes: int) -> int:
        """A pointer to new device memory. Raises MemoryError if there is no room."""

    @abstractmethod
    def free(self, pointer: int) -> None: ...

    @abstractmethod
    def upload(self, pointer: int, address: int, nbytes: int) -> None:
        """Copy to the device. Host memory that is not pinned may change once this returns."""

    @abstractmethod
    def download(self, address: int, pointer: int, nbytes: int) -> None:
        """Copy to the host, and wait until the data has arrived."""

    @abstractmethod
    def synchronize(self) -> None: ...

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
    """Memory on a device. As a storage's mirror, it `is_dirty` once a kernel has written to it."""

    __slots__ = ("__weakref__", "device", "is_dirty", "pointer")

    def __init__(self, device: Device, nbytes: int, is_dirty: bool = False) -> None:
        self.device, self.is_dirty, self.pointer = device, is_dirty, 0
        if nbytes:
            self.pointer = device.lease(self, nbytes)

    def move_to_host(self, storage: Storage) -> None:
        with lock:
            if self.is_dirty and storage.nbytes:
                self.device.enter()
                self.device.download(storage.address, self.pointer, storage.nbytes)
            self.is_dirty = False
            if storage.mirror is self:
                storage.mirror = None

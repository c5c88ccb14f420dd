"""A real card, through NVIDIA's bindings of the driver API."""

from __future__ import annotations

import collections
import ctypes
import functools
import importlib.util
import os
from collections.abc import Sequence
from typing import Any

from sporule_runtime import system
from sporule_runtime.blocks import ALIGNMENT
from sporule_runtime.cuda.device import Call, Device, lock

# Tensor cores take bfloat16 from this capability on, and the extra assembles for CUDA 13.
_OLDEST_CARD = (8, 0)
_OLDEST_DRIVER = 13_000
# Uploads pass through blocks of pinned memory. Once all are in use, they wait for the card.
_PINNED_BYTES, _MOST_PINNED = 4 << 20, 64
# A kernel may have more shared memory than this only if it asks.
_USUAL_SHARED_BYTES = 48 << 10


class GpuUnavailableError(RuntimeError):
    def __init__(self, reason: str) -> None:
        super().__init__(f"No usable GPU: {reason}.")


def _bindings() -> Any:
    missing = GpuUnavailableError("the 'cuda' extra is not installed (pip install 'sporule[cuda]')")
    if importlib.util.find_spec("numba_cuda") is None:
        raise missing
    try:
        from cuda.bindings import driver
    except ImportError:
        raise missing from None
    return driver


def _call(api: Any, name: str, *arguments: Any) -> Any:
    status, *results = getattr(api, name)(*arguments)
    if status.value:
        raise RuntimeError(f"The GPU failed in {name}, with {status.name}.")
    return results[0] if results else None


def count_cards() -> int:
    """Start the driver. That takes no memory on any card."""
    api = _bindings()
    try:
        (status,) = api.cuInit(0)
    except RuntimeError:
        raise GpuUnavailableError("NVIDIA's driver is not installed") from None
    if status.name == "CUDA_ERROR_NO_DEVICE":
        raise GpuUnavailableError("the driver finds no card")
    if status.value:
        raise GpuUnavailableError(f"the driver does not start ({status.name})")
    if _call(api, "cuDriverGetVersion") < _OLDEST_DRIVER:
        raise GpuUnavailableError("the driver is too old for CUDA 13, which needs version 580")
    return _call(api, "cuDeviceGetCount")


class Card(Device):
    def __init__(self, ordinal: int) -> None:
        if ordinal >= (count := count_cards()):
            raise GpuUnavailableError(
                f"device_id is {ordinal}, and the driver finds {count} card(s)"
            )
        self._api, self._process, self.ordinal = _bindings(), os.getpid(), ordinal
        self._call = functools.partial(_call, self._api)
        self._device = self._call("cuDeviceGet", ordinal)
        self.capability: tuple[int, int] = (
            self._attribute("COMPUTE_CAPABILITY_MAJOR"),
            self._attribute("COMPUTE_CAPABILITY_MINOR"),
        )
        if self.capability < _OLDEST_CARD:
            found, oldest = ("{}.{}".format(*pair) for pair in (self.capability, _OLDEST_CARD))
            raise GpuUnavailableError(
                f"the card has compute capability {found}, and {oldest} is needed"
            )
        self.multiprocessors = self._attribute("MULTIPROCESSOR_COUNT")
        # Each block's address, and an event that follows its last copy. The newest is being filled.
        self._pinned, self._filled = collections.deque[tuple[int, Any]](), _PINNED_BYTES
        # Other libraries' memory that no tensor has any more, with an event after its last use.
        self._parting = collections.deque[tuple[object, Any]]()
        try:
            self._open()
        except RuntimeError as error:
            raise GpuUnavailableError(
                f"the card cannot be used ({str(error).rstrip('.')})"
            ) from None
        # This comes last, because the CPU's small ops are slower once there is a device.
        super().__init__()

    def _open(self) -> None:
        api, flags = self._api, self._api.CUstream_flags
        self._context = self._call("cuDevicePrimaryCtxRetain", self._device)
        self._call("cuCtxSetCurrent", self._context)
        # This kind stays in order with the legacy default stream, which other libraries use.
        self._stream = self._call("cuStreamCreate", flags.CU_STREAM_DEFAULT.value)
        self.stream = int(self._stream)
        # On that kind, their work in another thread would break a capture.
        self._capturing = self._call("cuStreamCreate", flags.CU_STREAM_NON_BLOCKING.value)
        # Otherwise the pool gives its memory back at every synchronisation.
        self._pool = self._call("cuDeviceGetDefaultMemPool", self._device)
        threshold = api.CUmemPool_attribute.CU_MEMPOOL_ATTR_RELEASE_THRESHOLD
        self._call("cuMemPoolSetAttribute", self._pool, threshold, api.cuuint64_t(2**64 - 1))

    def _attribute(self, name: str) -> int:
        attribute = getattr(self._api.CUdevice_attribute, f"CU_DEVICE_ATTRIBUTE_{name}")
        return self._call("cuDeviceGetAttribute", attribute, self._device)

    def enter(self) -> None:
        if os.getpid() != self._process:
            raise RuntimeError(
                "CUDA does not work in a forked child. Start processes with the 'spawn' method."
            )
        self._call("cuCtxSetCurrent", self._context)
        super().enter()
        self._return_borrowed()

    def _return_borrowed(self) -> None:
        while self._parting and self._has_passed(self._parting[0][1]):
            self._call("cuEventDestroy", self._parting.popleft()[1])

    def _new_event(self) -> Any:
        return self._call("cuEventCreate", self._api.CUevent_flags.CU_EVENT_DISABLE_TIMING.value)

    def _has_passed(self, event: Any) -> bool:
        return not self._api.cuEventQuery(event)[0].value

    def keep_for_queued_work(self, memory: object) -> None:
        self._call("cuEventRecord", event := self._new_event(), self._stream)
        self._parting.append((memory, event))

    def order(self, first: int | None, second: int | None) -> None:
        event = self._new_event()
        try:
            self._call("cuEventRecord", event, self._api.CUstream(first))
            self._call("cuStreamWaitEvent", self._api.CUstream(second), event, 0)
        finally:
            self._call("cuEventDestroy", event)

    def holds(self, pointer: int) -> bool:
        attribute = self._api.CUpointer_attribute.CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL
        status, ordinal = self._api.cuPointerGetAttribute(attribute, pointer)
        return not status.value and ordinal == self.ordinal

    def allocate(self, nbytes: int) -> int:
        for is_retry in (False, True):
            try:
                if is_retry:
                    # What the pool keeps may be in pieces that are all too small.
                    self._trim()
                return int(self._call("cuMemAllocAsync", nbytes, self._stream))
            except RuntimeError as error:
                if "OUT_OF_MEMORY" not in str(error):
                    raise
        raise MemoryError(f"The GPU has no room for {nbytes:,} more bytes.")

    def reserved_bytes(self) -> int:
        current = self._api.CUmemPool_attribute.CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT
        return int(self._call("cuMemPoolGetAttribute", self._pool, current))

    def free(self, pointer: int) -> None:
        self._call("cuMemFreeAsync", pointer, self._stream)

    def empty(self) -> None:
        with lock:
            super().empty()
            self._trim()

    def _trim(self) -> None:
        # Memory is free only once the work that was queued before its release is done.
        self.synchronize()
        # The pool shrinks only here, so no peak is missed.
        self._count_reserved()
        self._call("cuMemPoolTrimTo", self._pool, 0)

    def upload(self, pointer: int, address: int, nbytes: int) -> None:
        """A copy from memory that is not pinned may wait for all the work before it."""
        for done in range(0, nbytes, _PINNED_BYTES):
            size = min(nbytes - done, _PINNED_BYTES)
            if self._filled + size > _PINNED_BYTES:
                self._next_pinned()
            staged = self._pinned[-1][0] + self._filled
            self._filled += size + ALIGNMENT - 1 & -ALIGNMENT
            ctypes.memmove(staged, address + done, size)
            self._call("cuMemcpyHtoDAsync", pointer + done, staged, size, self._stream)

    def _next_pinned(self) -> None:
        pinned = self._pinned
        if pinned:
            self._call("cuEventRecord", pinned[-1][1], self._stream)
        if len(pinned) == _MOST_PINNED:
            self._call("cuEventSynchronize", pinned[0][1])
        if pinned and self._has_passed(pinned[0][1]):
            pinned.rotate(-1)
        else:
            address = int(self._call("cuMemHostAlloc", _PINNED_BYTES, 0))
            pinned.append((address, self._new_event()))
        self._filled = 0

    def download(self, address: int, pointer: int, nbytes: int) -> None:
        self._call("cuMemcpyDtoHAsync", address, pointer, nbytes, self._stream)
        self.synchronize()

    def synchronize(self) -> None:
        self._call("cuStreamSynchronize", self._stream)
        self._return_borrowed()

    def synchronize_all_streams(self) -> None:
        self._call("cuCtxSynchronize")

    def load(self, symbol: bytes, cubin: bytes, shared_bytes: int = 0) -> Any:
        handle = self._call("cuModuleGetFunction", self._call("cuModuleLoadData", cubin), symbol)
        if shared_bytes > _USUAL_SHARED_BYTES:
            most = self._api.CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
            self._call("cuFuncSetAttribute", handle, most, shared_bytes)
        return handle

    def launch(self, call: Call) -> None:
        self._launch(call, self._stream)

    def _launch(self, call: Call, stream: Any) -> None:
        function, grid, arguments, block = call
        shape = *grid, *block, function.shared_bytes
        self._call("cuLaunchKernel", function.handle, *shape, stream, arguments, 0)

    def capture(self, calls: Sequence[Call]) -> Any:
        mode = self._api.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_THREAD_LOCAL
        # Until a capture ends, the driver refuses most calls from this thread.
        with system.deferring_signals():
            self._call("cuStreamBeginCapture", self._capturing, mode)
            try:
                for call in calls:
                    self._launch(call, self._capturing)
            except BaseException:
                # The first error is the one to tell.
                status, graph = self._api.cuStreamEndCapture(self._capturing)
                if not status.value:
                    self._api.cuGraphDestroy(graph)
                raise
            graph = self._call("cuStreamEndCapture", self._capturing)
            try:
                return self._call("cuGraphInstantiate", graph, 0)
            finally:
                self._call("cuGraphDestroy", graph)

    def replay(self, graph: Any) -> None:
        self._call("cuGraphLaunch", graph, self._stream)

    def discard(self, graph: Any) -> None:
        self._call("cuGraphExecDestroy", graph)

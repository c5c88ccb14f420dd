"""A real card, through NVIDIA's bindings of the driver API."""

from __future__ import annotations

import collections
import ctypes
import importlib.util
import os
from collections.abc import Sequence
from typing import Any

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


class Card(Device):
    def __init__(self, ordinal: int) -> None:
        super().__init__()
        self._api, self._process = _bindings(), os.getpid()
        self._device = self._find(ordinal)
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
        self._pinned = collections.deque[tuple[int, Any]]()
        api, self._filled = self._api, _PINNED_BYTES
        try:
            self._context = self._call("cuDevicePrimaryCtxRetain", self._device)
            self.enter()
            flags = api.CUstream_flags.CU_STREAM_NON_BLOCKING
            self._stream = self._call("cuStreamCreate", flags.value)
            # Otherwise the pool gives its memory back at every synchronisation.
            self._pool = pool = self._call("cuDeviceGetDefaultMemPool", self._device)
            threshold = api.CUmemPool_attribute.CU_MEMPOOL_ATTR_RELEASE_THRESHOLD
            self._call("cuMemPoolSetAttribute", pool, threshold, api.cuuint64_t(2**64 - 1))
        except RuntimeError as error:
            raise GpuUnavailableError(
                f"the card cannot be used ({str(error).rstrip('.')})"
            ) from None

    def _find(self, ordinal: int) -> Any:
        try:
            (status,) = self._api.cuInit(0)
        except RuntimeError:
            raise GpuUnavailableError("NVIDIA's driver is not installed") from None
        if status.name == "CUDA_ERROR_NO_DEVICE":
            raise GpuUnavailableError("the driver finds no card")
        if status.value:
            raise GpuUnavailableError(f"the driver does not start ({status.name})")
        if self._call("cuDriverGetVersion") < _OLDEST_DRIVER:
            raise GpuUnavailableError("the driver is too old for CUDA 13, which needs version 580")
        self.cards = count = self._call("cuDeviceGetCount")
        if ordinal >= count:
            raise GpuUnavailableError(
                f"device_id is {ordinal}, and the driver finds {count} card(s)"
            )
        return self._call("cuDeviceGet", ordinal)

    def _attribute(self, name: str) -> int:
        attribute = getattr(self._api.CUdevice_attribute, f"CU_DEVICE_ATTRIBUTE_{name}")
        return self._call("cuDeviceGetAttribute", attribute, self._device)

    def _call(self, name: str, *arguments: Any) -> Any:
        status, *results = getattr(self._api, name)(*arguments)
        if status.value:
            raise RuntimeError(f"The GPU failed in {name}, with {status.name}.")
        return results[0] if results else None

    def enter(self) -> None:
        if os.getpid() != self._process:
            raise RuntimeError(
                "CUDA does not work in a forked child. Start processes with the 'spawn' method."
            )
        self._call("cuCtxSetCurrent", self._context)
        super().enter()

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
        if pinned and not self._api.cuEventQuery(pinned[0][1])[0].value:
            pinned.rotate(-1)
        else:
            flags = self._api.CUevent_flags.CU_EVENT_DISABLE_TIMING.value
            address = int(self._call("cuMemHostAlloc", _PINNED_BYTES, 0))
            pinned.append((address, self._call("cuEventCreate", flags)))
        self._filled = 0

    def download(self, address: int, pointer: int, nbytes: int) -> None:
        self._call("cuMemcpyDtoHAsync", address, pointer, nbytes, self._stream)
        self.synchronize()

    def synchronize(self) -> None:
        self._call("cuStreamSynchronize", self._stream)

    def load(self, symbol: bytes, cubin: bytes, shared_bytes: int = 0) -> Any:
        handle = self._call("cuModuleGetFunction", self._call("cuModuleLoadData", cubin), symbol)
        if shared_bytes > _USUAL_SHARED_BYTES:
            most = self._api.CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
            self._call("cuFuncSetAttribute", handle, most, shared_bytes)
        return handle

    def launch(self, call: Call) -> None:
        function, grid, arguments, block = call
        shape = *grid, *block, function.shared_bytes
        self._call("cuLaunchKernel", function.handle, *shape, self._stream, arguments, 0)

    def capture(self, calls: Sequence[Call]) -> Any:
        mode = self._api.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_THREAD_LOCAL
        self._call("cuStreamBeginCapture", self._stream, mode)
        try:
            for call in calls:
                self.launch(call)
        except BaseException:
            # The stream is of no use until its capture ends. The first error is the one to tell.
            status, graph = self._api.cuStreamEndCapture(self._stream)
            if not status.value:
                self._api.cuGraphDestroy(graph)
            raise
        graph = self._call("cuStreamEndCapture", self._stream)
        try:
            return self._call("cuGraphInstantiate", graph, 0)
        finally:
            self._call("cuGraphDestroy", graph)

    def replay(self, graph: Any) -> None:
        self._call("cuGraphLaunch", graph, self._stream)

    def discard(self, graph: Any) -> None:
        self._call("cuGraphExecDestroy", graph)
